//! Slice sampling along learnt directions.

use std::sync::Arc;

use mc_classic::check;
use mc_rng::AnyRng;
use mc_simd::ln;
use serde::{Deserialize, Serialize};

use super::kernel::{Adaptive, adaptive_kernel};
use super::line::{self, Growth, WIDTH};
use super::mover::{Mover, StepSize};
use super::shape::Shape;
use super::site::Site;
use super::window::Pooled;
use crate::{Density, Error, Kernel, Step};

/// Slice sampling on real vectors, by stepping out and shrinking.
///
/// A step updates d directions in turn, which warm-up makes uncorrelated. Each update draws a
/// level under the density at x, steps an interval outwards until both ends are below that level,
/// and draws from the interval, shrinking it towards x after each miss.
///
/// That takes about five evaluations, never rejects, and adjusts to the local scale. It so suits a
/// block of a [`Gibbs`](crate::Gibbs) scan, whose conditional law changes at every step. The
/// [warm-up](crate::AdaptiveMixture#warm-up) is that of the other gradient-free kernels.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// let laplace = target::from_fn(1, |x| -(x[0] - 300.0).abs());
/// let fit = Driver::on_target(Slice::adaptive(), laplace).seed(1).run()?;
/// assert!((fit.trace("x[1]")?.mean()? - 300.0).abs() < 0.15);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Slice(Adaptive<Sweeps>);

impl Slice {
    /// The kernel that tunes itself in warm-up.
    pub fn adaptive() -> Self {
        Self(Adaptive::new(None))
    }

    /// The kernel that is never tuned. It moves along the axes, and steps out by `width` up to
    /// 100 times.
    ///
    /// # Errors
    ///
    /// If `width` is not finite and positive.
    pub fn new(width: f64) -> Result<Self, Error> {
        Ok(Self(Adaptive::new(Some(check::positive("width", width)?))))
    }
}

adaptive_kernel!(Slice);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Sweeps {
    shape: Arc<Shape>,
    width: StepSize,
    /// The mean length of the last sweep's final intervals.
    length: f64,
}

impl Mover for Sweeps {
    fn first_window(_: usize) -> usize {
        40
    }

    fn patience(_: usize) -> f64 {
        20.0
    }

    fn unit_size(_: usize) -> f64 {
        WIDTH
    }

    fn new(shape: Shape) -> Self {
        Self {
            shape: Arc::new(shape),
            width: StepSize::new(WIDTH),
            length: WIDTH,
        }
    }

    fn suits(&self, dimension: usize) -> bool {
        self.shape.suits(dimension)
    }

    #[inline]
    fn step<T: Density<Vec<f64>> + ?Sized>(
        &mut self,
        site: &mut Site<'_, T>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        let dimension = self.shape.dimension();
        let mut total = 0.0;
        site.propose();
        for direction in 0..dimension {
            total += line::update(
                site,
                &self.shape,
                direction,
                self.width.value,
                Growth::Even,
                rng,
            )?;
        }
        self.length = total / dimension as f64;
        Ok(Step::ACCEPTED)
    }

    fn adapt(&mut self, _: &Step) {
        self.width.nudge(ln(self.length / self.width.value));
    }

    fn fit(movers: &mut [&mut Self], pooled: &Pooled) -> Result<(), Error> {
        let shape = pooled.refit(&movers[0].shape)?;
        for mover in movers {
            mover.shape = Arc::clone(&shape);
            mover.width.loosen();
        }
        Ok(())
    }
}
