//! Metropolis-Hastings guided by a fitted mixture.

use std::sync::Arc;

use mc_classic::distr::{BulkDistribution, ChiSquared, Distribution, StandardNormal};
use mc_rng::{AnyRng, RngExt};
use mc_simd::{exp, ln, sqrt};
use serde::{Deserialize, Serialize};

use super::guide::{Cover, Guide};
use super::kernel::{Adaptive, adaptive_kernel};
use super::mover::{Mover, StepSize};
use super::shape::{MAX_DENSE, Shape};
use super::site::Site;
use super::window::Pooled;
use crate::{Density, Error, Kernel, Step};

/// The default kernel for a density with no gradient: Metropolis-Hastings guided by a mixture q of
/// Student's t laws, which warm-up fits to the target.
///
/// A step evaluates the density once. It proposes either an independent draw from q, or a local
/// move z′ = √(1 − ρ²)·z + ρ·noise in the standard coordinates of a component that covers x. Both
/// leave q invariant, so the ratio is π(y)q(x) / (π(x)q(y)). Where q fits, nearly every step is a
/// fresh draw, and chains jump between the modes that any of them has found. Where it does not, ρ
/// shrinks and the kernel becomes a random walk shaped by the nearest component. A wide Cauchy
/// component guards the tails.
///
/// Draws are thinned by the autocorrelation seen in warm-up, by at most 500, unless you set
/// [`thin`](crate::Driver::thin). See [`sample_fn`](crate::sample_fn) for an example.
///
/// # Warm-up
///
/// Each chain first finds the bulk of the target by slice sampling, and its local shape by second
/// differences. A step of that search takes about six evaluations, and d² more now and then. The
/// chains then step in growing windows, and the kernel is refitted to their pooled draws after
/// each. By default warm-up lasts until a window has an ESS of 200 + 20d, or that is out of reach.
/// Once the fit has several components, warm-up lingers in the target's far ends, so that the
/// mixture covers places that too few draws would reach.
///
/// Above 200 dimensions only the scales of the axes are learnt, and no d × d matrix is made. A
/// target that is far from normal in more than a few dozen dimensions needs a gradient.
#[derive(Clone, Debug)]
pub struct AdaptiveMixture(Adaptive<Guided>);

impl AdaptiveMixture {
    /// The kernel that tunes itself in warm-up.
    pub fn new() -> Self {
        Self(Adaptive::new(None))
    }
}

impl Default for AdaptiveMixture {
    fn default() -> Self {
        Self::new()
    }
}

adaptive_kernel!(
    AdaptiveMixture,
    fn default_thin(&self) -> usize {
        (self.0.period / 2.0).round().clamp(1.0, 500.0) as usize
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    Jump,
    Local,
    /// A local move made shorter, for places where the target is narrower than q.
    Short,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Guided {
    guide: Arc<Guide>,
    /// Whether all chains have this guide.
    is_pooled: bool,
    /// ρ.
    size: StepSize,
    /// A running mean of the acceptance probability of jumps.
    jump_acceptance: f64,
    last: Kind,
    /// Of the position.
    cover: Option<Cover>,
    /// The parts' shares of q at the position, and at the proposal.
    shares: [Vec<f64>; 2],
    z: Vec<f64>,
    noise: Vec<f64>,
}

impl Guided {
    fn follow(&mut self, guide: Arc<Guide>) {
        self.shares = [(); 2].map(|()| vec![0.0; guide.len()]);
        (self.guide, self.is_pooled) = (guide, true);
        self.cover = None;
        self.size.loosen();
    }

    /// A step whose ratio, beside the target's, has the logarithm `correction(here, there)`.
    #[inline]
    fn step_by<T: Density<Vec<f64>> + ?Sized>(
        &mut self,
        site: &mut Site<'_, T>,
        rng: &mut AnyRng<'_>,
        correction: impl Fn(Cover, Cover) -> f64,
    ) -> Result<Step, Error> {
        let [here, there] = self.propose(site.position, site.proposal, rng)?;
        if !there.log_density.is_finite() {
            return Ok(Step::new(false, 0.0));
        }
        let step = site.test(correction(here, there), rng)?;
        if step.accepted {
            self.cover = Some(there);
            self.shares.swap(0, 1);
        }
        Ok(step)
    }

    /// Writes a proposal, and returns how the guide covers the position and the proposal.
    fn propose(
        &mut self,
        position: &[f64],
        proposal: &mut [f64],
        rng: &mut AnyRng<'_>,
    ) -> Result<[Cover; 2], Error> {
        let Self {
            guide,
            shares: [here, there],
            z,
            noise,
            ..
        } = self;
        let cover = *self
            .cover
            .get_or_insert_with(|| guide.cover(position, z, here));
        StandardNormal.fill(rng, noise);
        if rng.random::<f64>() < self.jump_acceptance.clamp(0.1, 0.85) {
            self.last = Kind::Jump;
            let component = guide.pick(guide.components().map(|component| component.weight), rng);
            let spread = sqrt(component.freedom / ChiSquared::new(component.freedom)?.sample(rng));
            noise.iter_mut().for_each(|noise| *noise *= spread);
            proposal.copy_from_slice(&component.shape.mean);
            component.shape.displace(noise, proposal);
        } else {
            let (kind, shortening) = match rng.random::<f64>() {
                ..0.1 => (Kind::Short, 0.04),
                ..0.45 if self.size.value > 0.5 => (Kind::Short, 0.25),
                ..0.2 => (Kind::Short, 0.25),
                _ => (Kind::Local, 1.0),
            };
            self.last = kind;
            // Given the part and the divisor that made x, z is normal, and this move keeps it so.
            let component = guide.pick(here.iter().copied(), rng);
            let square = component.shape.whiten(position, z);
            let size = self.size.value * shortening;
            let divisor = ChiSquared::new(component.freedom + z.len() as f64)?.sample(rng);
            let spread = size * sqrt((component.freedom + square) / divisor);
            let pull = size * size / (1.0 + sqrt(1.0 - size * size));
            noise
                .iter_mut()
                .zip(&*z)
                .for_each(|(noise, z)| *noise = spread * *noise - pull * z);
            proposal.copy_from_slice(position);
            component.shape.displace(noise, proposal);
        }
        Ok([cover, guide.cover(proposal, z, there)])
    }
}

impl Mover for Guided {
    const FITS_MODES: bool = true;

    fn first_window(dimension: usize) -> usize {
        40 + 8 * dimension.min(MAX_DENSE)
    }

    fn patience(_: usize) -> f64 {
        700.0
    }

    fn new(shape: Shape) -> Self {
        let dimension = shape.dimension();
        Self {
            guide: Guide::single(shape),
            size: StepSize::new((2.38 / sqrt(dimension as f64)).min(1.0)),
            is_pooled: false,
            jump_acceptance: 0.5,
            last: Kind::Jump,
            cover: None,
            shares: [vec![0.0; 2], vec![0.0; 2]],
            z: vec![0.0; dimension],
            noise: vec![0.0; dimension],
        }
    }

    fn suits(&self, dimension: usize) -> bool {
        self.guide.suits(dimension)
            && self
                .shares
                .iter()
                .all(|shares| shares.len() == self.guide.len())
            && [self.z.len(), self.noise.len()] == [dimension; 2]
    }

    fn step<T: Density<Vec<f64>> + ?Sized>(
        &mut self,
        site: &mut Site<'_, T>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.step_by(site, rng, |here, there| {
            here.log_density - there.log_density
        })
    }

    fn explore(&mut self, site: &mut Site<'_>, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        self.step_by(site, rng, |here, there| {
            here.log_density - there.log_density + ln(there.boost / here.boost)
        })
    }

    fn adapt(&mut self, step: &Step) {
        match self.last {
            Kind::Jump => {
                self.jump_acceptance += (step.acceptance_probability - self.jump_acceptance) / 30.0
            }
            Kind::Local => self.size.nudge(step.acceptance_probability - 0.25),
            Kind::Short => {}
        }
        self.size.value = self.size.value.min(1.0);
    }

    fn adapt_to_mean(&mut self, acceptance: f64) {
        self.size.value = (self.size.value * exp(5.0 * (acceptance - 0.2))).min(1.0);
    }

    fn fit(movers: &mut [&mut Self], pooled: &Pooled) -> Result<(), Error> {
        let guides: Vec<&Guide> = movers.iter().map(|mover| &*mover.guide).collect();
        let guide = Guide::fit(&guides, movers.iter().any(|mover| mover.is_pooled), pooled)?;
        movers
            .iter_mut()
            .for_each(|mover| mover.follow(Arc::clone(&guide)));
        Ok(())
    }

    fn is_intricate(&self) -> bool {
        self.guide.len() > 2
    }

    fn forget(&mut self) {
        self.cover = None;
    }
}
