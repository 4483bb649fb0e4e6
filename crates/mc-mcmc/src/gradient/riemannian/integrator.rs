//! The generalised leapfrog integrator.

use std::fmt;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, Par};
use mc_classic::prelude::*;
use mc_rng::AnyRng;
use mc_simd::ln;
use ndarray::{Array2, Array3};

use super::{Ending, Metric};
use crate::Error;
use crate::gradient::evaluate::{Evaluate, evaluate_start, or_nan};

/// The metric at one point.
struct Local {
    matrix: Array2<f64>,
    /// The lower triangular R with G = RRᵀ, and its inverse.
    factor: Mat<f64>,
    inverse_factor: Mat<f64>,
    memory: MemBuffer,
}

impl Local {
    fn new(dimension: usize) -> Self {
        let needs = cholesky_in_place_scratch::<f64>(dimension, Par::Seq, Default::default());
        Self {
            matrix: Array2::zeros((dimension, dimension)),
            factor: Mat::zeros(dimension, dimension),
            inverse_factor: Mat::zeros(dimension, dimension),
            memory: MemBuffer::new(needs),
        }
    }

    /// Factors G at `position`. Returns whether it is symmetric and positive definite there.
    fn factor_at(&mut self, metric: &Metric<'_>, position: &[f64]) -> bool {
        self.matrix.fill(0.0);
        (metric.matrix)(position, self.matrix.view_mut());
        let (matrix, mut symmetric) = (&self.matrix, true);
        for ((i, j), &value) in matrix.indexed_iter() {
            let size = matrix[[i, i]].abs() + matrix[[j, j]].abs();
            symmetric &= (value - matrix[[j, i]]).abs() <= 1e-8 * size;
            self.factor[(i, j)] = value;
        }
        let (stack, factor) = (MemStack::new(&mut self.memory), self.factor.as_mut());
        let outcome = cholesky_in_place(
            factor,
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        );
        invert_lower_triangular(self.inverse_factor.as_mut(), self.factor.as_ref(), Par::Seq);
        symmetric && outcome.is_ok()
    }

    /// Writes G⁻¹p, and returns pᵀG⁻¹p.
    fn velocity(&self, momentum: &[f64], velocity: &mut [f64]) -> f64 {
        multiply(&self.inverse_factor, momentum, velocity);
        let squared = dot(velocity, velocity);
        for axis in 0..velocity.len() {
            velocity[axis] = dot(
                &self.inverse_factor.col_as_slice(axis)[axis..],
                &velocity[axis..],
            );
        }
        squared
    }
}

/// The lower triangle of `matrix` times `vector`.
fn multiply(matrix: &Mat<f64>, vector: &[f64], product: &mut [f64]) {
    product.fill(0.0);
    for (axis, value) in vector.iter().enumerate() {
        for (sum, entry) in product.iter_mut().zip(matrix.col_as_slice(axis)).skip(axis) {
            *sum += entry * value;
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A point, with all that the force there needs.
struct Place {
    position: Vec<f64>,
    log_density: f64,
    /// −∇(V + ½ log det G), the part of the force that does not depend on the momentum.
    pull: Vec<f64>,
    local: Local,
    derivatives: Array3<f64>,
}

impl Place {
    fn new(dimension: usize) -> Self {
        Self {
            position: vec![0.0; dimension],
            log_density: 0.0,
            pull: vec![0.0; dimension],
            local: Local::new(dimension),
            derivatives: Array3::zeros((dimension, dimension, dimension)),
        }
    }

    /// Completes a place whose `pull` holds the gradient of the log density. Returns whether the
    /// metric is usable there.
    fn survey(&mut self, metric: &Metric<'_>, scratch: &mut Local) -> bool {
        if !self.local.factor_at(metric, &self.position) {
            return false;
        }
        self.derivatives.fill(0.0);
        (metric.derivatives)(&self.position, self.derivatives.view_mut());
        let column =
            |axis: usize, from: usize| &self.local.inverse_factor.col_as_slice(axis)[from..];
        for ((i, j), entry) in scratch.matrix.indexed_iter_mut() {
            *entry = dot(column(i, i.max(j)), column(j, i.max(j)));
        }
        let inverse = entries(&scratch.matrix);
        let derivatives = entries(&self.derivatives).chunks_exact(inverse.len());
        for (pull, derivative) in self.pull.iter_mut().zip(derivatives) {
            *pull -= 0.5 * dot(inverse, derivative);
        }
        self.pull.iter().all(|pull| pull.is_finite())
    }

    /// How far apart two positions, or two momenta, are in the metric's units, beyond rounding.
    fn distance(&self, a: &[f64], b: &[f64], are_positions: bool) -> f64 {
        let gap = |(axis, (a, b)): (usize, (&f64, &f64))| {
            let unit = self.local.matrix[[axis, axis]].sqrt();
            let gap = (a - b).abs() - 4.0 * f64::EPSILON * a.abs();
            let gap = if gap < 0.0 { 0.0 } else { gap };
            if are_positions {
                gap * unit
            } else {
                gap / unit
            }
        };
        a.iter().zip(b).enumerate().map(gap).sum()
    }

    /// Writes `base` − `half`·∇ₓH(x, `momentum`).
    fn kick(
        &self,
        half: f64,
        base: &[f64],
        momentum: &[f64],
        velocity: &mut [f64],
        out: &mut [f64],
    ) {
        self.local.velocity(momentum, velocity);
        let dimension = velocity.len();
        let derivatives = entries(&self.derivatives).chunks_exact(dimension * dimension);
        for (axis, derivative) in derivatives.enumerate() {
            let rows = derivative.chunks_exact(dimension).zip(&*velocity);
            let bend: f64 = rows.map(|(row, speed)| speed * dot(row, velocity)).sum();
            out[axis] = base[axis] + half * (self.pull[axis] + 0.5 * bend);
        }
    }
}

fn entries<D: ndarray::Dimension>(array: &ndarray::Array<f64, D>) -> &[f64] {
    array.as_slice().expect("an owned array in standard order")
}

/// Solves the two implicit equations of a step.
struct Solver {
    /// The solution: p½ and x′.
    momentum: Vec<f64>,
    position: Vec<f64>,
    next: Vec<f64>,
    velocities: [Vec<f64>; 2],
    local: Local,
}

/// Iteration stops at a change of this size, in the units that the metric sets.
const CONVERGED: f64 = 1e-9;
const MOST_ITERATIONS: usize = 100;

impl Solver {
    /// Returns whether both iterations converged.
    fn solve(&mut self, metric: &Metric<'_>, from: &Place, momentum: &[f64], half: f64) -> bool {
        let [velocity, new_velocity] = &mut self.velocities;
        self.momentum.copy_from_slice(momentum);
        let has_momentum = iterate(&mut self.momentum, &mut self.next, |guess, next| {
            from.kick(half, momentum, guess, velocity, next);
            from.distance(guess, next, false)
        });
        if !has_momentum {
            return false;
        }
        from.local.velocity(&self.momentum, velocity);
        let drift = |new_velocity: &[f64], out: &mut [f64]| {
            for (axis, out) in out.iter_mut().enumerate() {
                *out = from.position[axis] + half * (velocity[axis] + new_velocity[axis]);
            }
        };
        drift(velocity, &mut self.position);
        iterate(&mut self.position, &mut self.next, |guess, next| {
            if !self.local.factor_at(metric, guess) {
                return f64::NAN;
            }
            self.local.velocity(&self.momentum, new_velocity);
            drift(new_velocity, next);
            from.distance(guess, next, true)
        })
    }
}

/// Repeats `improve`, which writes the next guess and returns the change, until that is small.
fn iterate(
    guess: &mut Vec<f64>,
    next: &mut Vec<f64>,
    mut improve: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> bool {
    for _ in 0..MOST_ITERATIONS {
        let change = improve(guess, next);
        std::mem::swap(guess, next);
        if change < CONVERGED || !change.is_finite() {
            return change < CONVERGED;
        }
    }
    false
}

/// The state of a trajectory. It is scratch space, so a clone starts empty.
pub(super) struct Space {
    here: Place,
    momentum: Vec<f64>,
    /// The position and the half-step momentum that the reverse step must come back to.
    left: Vec<f64>,
    returned: Vec<f64>,
    solver: Solver,
}

impl Space {
    pub(super) fn new(dimension: usize) -> Self {
        let zeros = || vec![0.0; dimension];
        Self {
            here: Place::new(dimension),
            momentum: zeros(),
            left: zeros(),
            returned: zeros(),
            solver: Solver {
                momentum: zeros(),
                position: zeros(),
                next: zeros(),
                velocities: [zeros(), zeros()],
                local: Local::new(dimension),
            },
        }
    }

    /// Puts the trajectory's start at `state`.
    pub(super) fn start(
        &mut self,
        metric: &Metric<'_>,
        evaluate: &mut Evaluate<'_>,
        state: &[f64],
    ) -> Result<(), Error> {
        let here = &mut self.here;
        here.position.copy_from_slice(state);
        here.log_density = evaluate_start(evaluate, state, &mut here.pull)?;
        if !here.survey(metric, &mut self.solver.local) {
            return Err(Error::Matrix {
                name: "the metric",
                fault: format!(
                    "symmetric and positive definite, with finite derivatives, at {state:?}"
                ),
            });
        }
        Ok(())
    }

    pub(super) fn draw_momentum(&mut self, rng: &mut AnyRng<'_>) {
        StandardNormal.fill(rng, &mut self.returned);
        multiply(&self.here.local.factor, &self.returned, &mut self.momentum);
    }

    pub(super) fn position(&self) -> &[f64] {
        &self.here.position
    }

    pub(super) fn log_density(&self) -> f64 {
        self.here.log_density
    }

    pub(super) fn energy(&mut self) -> f64 {
        let local = &self.here.local;
        let log_root: f64 = (0..self.momentum.len())
            .map(|axis| ln(local.factor[(axis, axis)]))
            .sum();
        log_root - self.here.log_density
            + 0.5 * local.velocity(&self.momentum, &mut self.solver.next)
    }

    /// Takes one generalised leapfrog step of twice `half`.
    pub(super) fn leapfrog(
        &mut self,
        metric: &Metric<'_>,
        evaluate: &mut Evaluate<'_>,
        half: f64,
    ) -> Result<Ending, Error> {
        const RETURNED: f64 = 1e4 * CONVERGED;
        let Self { here, solver, .. } = self;
        if !solver.solve(metric, here, &self.momentum, half) {
            return Ok(Ending::Unconverged);
        }
        self.left.copy_from_slice(&here.position);
        self.returned.copy_from_slice(&solver.momentum);
        here.position.copy_from_slice(&solver.position);
        here.log_density = or_nan(evaluate(&here.position, &mut here.pull))?;
        if here.log_density == f64::NEG_INFINITY {
            return Ok(Ending::Divergent);
        }
        if !here.log_density.is_finite() || !here.survey(metric, &mut solver.local) {
            return Ok(Ending::Undefined);
        }
        here.kick(
            half,
            &self.returned,
            &self.returned,
            &mut solver.next,
            &mut self.momentum,
        );

        // Detailed balance needs the step to fail in both directions or in neither.
        let is_reversible = solver.solve(metric, here, &self.momentum, -half)
            && here.distance(&solver.momentum, &self.returned, false) < RETURNED
            && here.distance(&solver.position, &self.left, true) < RETURNED;
        Ok(if is_reversible {
            Ending::Whole
        } else {
            Ending::Unconverged
        })
    }
}

impl Clone for Space {
    fn clone(&self) -> Self {
        let mut space = Self::new(self.momentum.len());
        space.here.position.clone_from(&self.here.position);
        space
    }
}

impl fmt::Debug for Space {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Space").finish_non_exhaustive()
    }
}
