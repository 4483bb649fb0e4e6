//! Random-walk Metropolis that learns its covariance.

use std::sync::Arc;

use mc_classic::check;
use mc_classic::distr::{BulkDistribution, StandardNormal};
use mc_rng::{AnyRng, RngExt};
use mc_simd::{LANES, exp, sqrt};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::kernel::{Adaptive, adaptive_kernel};
use super::mover::{Mover, StepSize};
use super::shape::{MAX_DENSE, Shape};
use super::site::Site;
use super::window::Pooled;
use crate::{Density, Error, Kernel, Step};

/// Random-walk Metropolis on real vectors: y = x + a normal step, whose covariance and size
/// warm-up learns.
///
/// A step evaluates the density once, and on a normal target about 3d steps make one effective
/// draw. [`AdaptiveMixture`](crate::AdaptiveMixture) usually needs far fewer, and shares this
/// kernel's [warm-up](crate::AdaptiveMixture#warm-up). The size is tuned to accept 44% of
/// proposals in one dimension, falling to 23% in many.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// let ridge = target::from_fn(2, |x| -0.5 * (x[0].powi(2) + (100.0 * (x[1] - x[0])).powi(2)));
/// let fit = Driver::on_target(RandomWalk::adaptive(), ridge).thin(10).seed(1).run()?;
/// assert!((fit.trace("x[2]")?.sd()? - 1.0).abs() < 0.1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RandomWalk(Adaptive<NormalSteps>);

impl RandomWalk {
    /// The kernel that tunes itself in warm-up.
    pub fn adaptive() -> Self {
        Self(Adaptive::new(None))
    }

    /// The kernel that is never tuned, and whose steps have the standard deviation `step_size` in
    /// each coordinate.
    ///
    /// # Errors
    ///
    /// If `step_size` is not finite and positive.
    pub fn new(step_size: f64) -> Result<Self, Error> {
        Ok(Self(Adaptive::new(Some(check::positive(
            "step_size",
            step_size,
        )?))))
    }

    /// The covariance of a step, once the kernel has met a state of at most 200 coordinates.
    pub fn step_covariance(&self) -> Option<Array2<f64>> {
        let mover = self
            .0
            .mover
            .as_ref()
            .filter(|mover| mover.noise.len() <= MAX_DENSE)?;
        let (covariance, size) = (mover.shape.covariance(), mover.size.value);
        Some(Array2::from_shape_fn(covariance.shape(), |entry| {
            size * size * covariance[entry]
        }))
    }
}

adaptive_kernel!(RandomWalk);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct NormalSteps {
    shape: Arc<Shape>,
    size: StepSize,
    noise: Vec<f64>,
}

impl NormalSteps {
    fn excess(&self, acceptance: f64) -> f64 {
        acceptance - (0.234 + 0.206 / self.noise.len() as f64)
    }
}

impl Mover for NormalSteps {
    fn first_window(dimension: usize) -> usize {
        100 + 20 * dimension.min(MAX_DENSE)
    }

    fn patience(dimension: usize) -> f64 {
        (20 + 10 * dimension.min(MAX_DENSE)) as f64
    }

    fn unit_size(dimension: usize) -> f64 {
        2.38 / sqrt(dimension as f64)
    }

    fn new(shape: Shape) -> Self {
        let size = StepSize::new(Self::unit_size(shape.dimension()));
        Self {
            noise: vec![0.0; shape.dimension()],
            shape: Arc::new(shape),
            size,
        }
    }

    fn suits(&self, dimension: usize) -> bool {
        self.shape.suits(dimension) && self.noise.len() == dimension
    }

    #[inline]
    fn step<T: Density<Vec<f64>> + ?Sized>(
        &mut self,
        site: &mut Site<'_, T>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        let size = self.size.value;
        match self.shape.scales() {
            Some(scales) => {
                let steps = site.proposal.iter_mut().zip(&*site.position).zip(scales);
                // A few draws are quicker one by one, as they are needed.
                if scales.len() < 2 * LANES {
                    steps.for_each(|((y, x), scale)| {
                        *y = x + scale * (size * rng.sample::<f64, _>(StandardNormal))
                    });
                } else {
                    StandardNormal.fill(rng, &mut self.noise);
                    steps
                        .zip(&self.noise)
                        .for_each(|(((y, x), scale), z)| *y = x + scale * (size * z));
                }
            }
            None => {
                StandardNormal.fill(rng, &mut self.noise);
                self.noise.iter_mut().for_each(|z| *z *= size);
                self.shape.displace(&self.noise, site.propose());
            }
        }
        site.test(0.0, rng)
    }

    fn adapt(&mut self, step: &Step) {
        self.size.nudge(self.excess(step.acceptance_probability));
    }

    fn adapt_to_mean(&mut self, acceptance: f64) {
        self.size.value *= exp(2.5 * self.excess(acceptance));
    }

    fn fit(movers: &mut [&mut Self], pooled: &Pooled) -> Result<(), Error> {
        let shape = pooled.refit(&movers[0].shape)?;
        for mover in movers {
            mover.shape = Arc::clone(&shape);
            mover.size.loosen();
        }
        Ok(())
    }
}
