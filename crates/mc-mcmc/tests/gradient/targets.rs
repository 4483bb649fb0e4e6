//! Targets with known answers, and checks against them.

use std::cell::Cell;

use mc_mcmc::prelude::*;
use mc_mcmc::{Draws, GradientTarget, Points, Target};

pub use crate::support::{assert_refused, run_warnings};

/// Independent normals with these means and standard deviations.
pub fn normals(laws: Vec<(f64, f64)>) -> impl GradientTarget {
    target::from_gradient_fn(laws.len(), move |x, gradient| {
        let mut log_density = 0.0;
        for ((x, slope), (mean, sd)) in x.iter().zip(gradient).zip(&laws) {
            let z = (x - mean) / sd;
            *slope = -z / sd;
            log_density -= 0.5 * z * z;
        }
        log_density
    })
}

pub fn standard(dimension: usize) -> impl GradientTarget {
    normals(vec![(0.0, 1.0); dimension])
}

/// Standard normals in which neighbours have this correlation.
pub fn chained(dimension: usize, correlation: f64) -> impl GradientTarget {
    let precision = 1.0 / (1.0 - correlation * correlation);
    target::from_gradient_fn(dimension, move |x, gradient| {
        gradient[0] = -x[0];
        let mut log_density = -0.5 * x[0] * x[0];
        for axis in 1..x.len() {
            let error = x[axis] - correlation * x[axis - 1];
            gradient[axis] -= precision * error;
            gradient[axis - 1] += correlation * precision * error;
            log_density -= 0.5 * precision * error * error;
        }
        log_density
    })
}

/// Standard normals in which all pairs have this correlation.
pub fn exchangeable(dimension: usize, correlation: f64) -> impl GradientTarget {
    let share = correlation / (1.0 + (dimension - 1) as f64 * correlation);
    target::from_gradient_fn(dimension, move |x, gradient| {
        let common = share * x.iter().sum::<f64>();
        let mut log_density = 0.0;
        for (x, slope) in x.iter().zip(gradient) {
            *slope = (common - x) / (1.0 - correlation);
            log_density += 0.5 * x * *slope;
        }
        log_density
    })
}

/// v ~ N(0, `sd`²), then the other coordinates ~ N(0, eᵛ).
pub fn funnel(dimension: usize, sd: f64) -> impl GradientTarget {
    target::from_gradient_fn(dimension, move |x, gradient| {
        let (precision, half) = ((-x[0]).exp(), (dimension - 1) as f64 / 2.0);
        let mut squares = 0.0;
        for axis in 1..dimension {
            gradient[axis] = -x[axis] * precision;
            squares += 0.5 * x[axis] * x[axis] * precision;
        }
        gradient[0] = -x[0] / (sd * sd) - half + squares;
        -0.5 * (x[0] / sd).powi(2) - half * x[0] - squares
    })
}

/// A mixture of two normals on the line, each given by its log weight, mean and sd.
pub fn two_modes(modes: [(f64, f64, f64); 2]) -> impl GradientTarget {
    target::from_gradient_fn(1, move |x, gradient| {
        let terms =
            modes.map(|(weight, mean, sd)| weight - sd.ln() - 0.5 * ((x[0] - mean) / sd).powi(2));
        let total = mc_mcmc::classic::simd::log_add_exp(terms[0], terms[1]);
        for (term, (_, mean, sd)) in terms.iter().zip(modes) {
            gradient[0] -= (term - total).exp() * (x[0] - mean) / (sd * sd);
        }
        total
    })
}

/// A target that asks for eight points at a time.
pub struct InLanes<T>(pub T);

impl<T: Target> Target for InLanes<T> {
    type Workspace = T::Workspace;

    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn workspace(&self) -> T::Workspace {
        self.0.workspace()
    }

    fn log_density(
        &self,
        workspace: &mut T::Workspace,
        points: Points<'_>,
        values: &mut [f64],
    ) -> Result<(), Failure> {
        self.0.log_density(workspace, points, values)
    }

    fn lanes(&self) -> usize {
        8
    }
}

impl<T: GradientTarget> GradientTarget for InLanes<T> {
    fn log_density_and_gradient(
        &self,
        workspace: &mut T::Workspace,
        points: Points<'_>,
        values: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), Failure> {
        CALLS.set(CALLS.get() + 1);
        self.0
            .log_density_and_gradient(workspace, points, values, gradients)
    }
}

thread_local! {
    /// The calls to [`InLanes`] on this thread.
    pub static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// Asserts each variable's mean and sd to five standard errors, which must be small.
#[track_caller]
pub fn assert_moments(draws: &Draws, law: impl Fn(usize) -> (f64, f64)) {
    for (axis, (name, _)) in draws.traces().enumerate() {
        let (mean, sd) = law(axis);
        crate::support::assert_moments(draws, name, mean, sd);
    }
}

pub fn mean_of(draws: &Draws, name: &str) -> f64 {
    draws.trace(name).unwrap().mean().unwrap()
}
