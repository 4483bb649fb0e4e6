//! Metropolis-Hastings guided by a fitted mixture.

use std::sync::Arc;

use mc_classic::distr::{BulkDistribution, ChiSquared, Distribution, StandardNormal};
use mc_rng::{AnyRng, RngExt};
use mc_simd::{exp, ln, sqrt};
use serde::{Deserialize, Serialize};

use super::fitting::{self, Component, MOST_COMPONENTS};
use super::shape::{MAX_DENSE, Shape};
use super::site::Site;
use super::walker::{Mover, StepSize, Walker, walker_kernel};
use super::window::Sample;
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
///
/// Above 200 dimensions only the scales of the axes are learnt, and no d × d matrix is made. A
/// target that is far from normal in more than a few dozen dimensions needs a gradient.
#[derive(Clone, Debug)]
pub struct AdaptiveMixture(Walker<Guided>);

impl AdaptiveMixture {
    /// The kernel that tunes itself in warm-up.
    pub fn new() -> Self {
        Self(Walker::new(None))
    }

    /// The last proposal, accepted or not.
    pub fn last_proposal(&self) -> &[f64] {
        &self.0.proposal
    }
}

impl Default for AdaptiveMixture {
    fn default() -> Self {
        Self::new()
    }
}

walker_kernel!(
    AdaptiveMixture,
    fn default_thin(&self) -> usize {
        (self.0.period / 2.0).round().clamp(1.0, 500.0) as usize
    }
);

/// The mixture q. Its first part is the guard.
#[derive(Debug, Serialize, Deserialize)]
struct Guide(Vec<Part>);

#[derive(Debug, Serialize, Deserialize)]
struct Part {
    component: Component,
    log_peak: f64,
}

impl Guide {
    fn new(whole: Shape, mut components: Vec<Component>) -> Arc<Self> {
        const GUARD_WEIGHT: f64 = 0.07;
        let total: f64 = components.iter().map(|component| component.weight).sum();
        components
            .iter_mut()
            .for_each(|component| component.weight *= (1.0 - GUARD_WEIGHT) / total);
        components.insert(
            0,
            Component {
                shape: whole,
                weight: GUARD_WEIGHT,
                freedom: 1.0,
            },
        );
        let part = |component: Component| Part {
            log_peak: component.log_peak(),
            component,
        };
        Arc::new(Self(components.into_iter().map(part).collect()))
    }

    /// Returns ln q(x), and writes numbers in proportion to each part's share of it.
    fn log_density(&self, x: &[f64], z: &mut [f64], shares: &mut [f64]) -> f64 {
        for (
            Part {
                component,
                log_peak,
                ..
            },
            share,
        ) in self.0.iter().zip(&mut *shares)
        {
            *share = log_peak - component.log_fall(component.shape.whiten(x, z));
        }
        let top = shares.iter().copied().fold(f64::MIN, f64::max);
        shares
            .iter_mut()
            .for_each(|share| *share = exp(*share - top));
        top + ln(shares.iter().sum::<f64>())
    }

    /// A part, with a probability in proportion to its weight.
    fn pick(&self, weights: impl Iterator<Item = f64> + Clone, rng: &mut AnyRng<'_>) -> &Part {
        let mut left = rng.random::<f64>() * weights.clone().sum::<f64>();
        let mut parts = self.0.iter().zip(weights);
        let found = parts.find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        found.map_or(&self.0[0], |(part, _)| part)
    }
}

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
    /// ln q at the position.
    log_guide: Option<f64>,
    /// The parts' shares of q at the position, and at the proposal.
    shares: [Vec<f64>; 2],
    z: Vec<f64>,
    noise: Vec<f64>,
}

impl Guided {
    fn follow(&mut self, guide: Arc<Guide>) {
        self.shares = [(); 2].map(|()| vec![0.0; guide.0.len()]);
        (self.guide, self.is_pooled) = (guide, true);
        self.log_guide = None;
        self.size.loosen();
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
            guide: Guide::new(
                shape.clone(),
                vec![Component {
                    shape,
                    weight: 1.0,
                    freedom: 12.0,
                }],
            ),
            size: StepSize::new((2.38 / sqrt(dimension as f64)).min(1.0)),
            is_pooled: false,
            jump_acceptance: 0.5,
            last: Kind::Jump,
            log_guide: None,
            shares: [vec![0.0; 2], vec![0.0; 2]],
            z: vec![0.0; dimension],
            noise: vec![0.0; dimension],
        }
    }

    fn suits(&self, dimension: usize) -> bool {
        let parts = &self.guide.0;
        (2..=MOST_COMPONENTS + 1).contains(&parts.len())
            && parts
                .iter()
                .all(|part| part.component.shape.suits(dimension))
            && self.shares.iter().all(|shares| shares.len() == parts.len())
            && [self.z.len(), self.noise.len()] == [dimension; 2]
    }

    fn step(&mut self, site: &mut Site<'_>, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        let Self {
            guide,
            shares: [here, there],
            z,
            noise,
            ..
        } = self;
        let log_guide = *self
            .log_guide
            .get_or_insert_with(|| guide.log_density(site.position, z, here));
        StandardNormal.fill(rng, noise);
        if rng.random::<f64>() < self.jump_acceptance.clamp(0.1, 0.85) {
            self.last = Kind::Jump;
            let Part { component, .. } =
                guide.pick(guide.0.iter().map(|part| part.component.weight), rng);
            let spread = sqrt(component.freedom / ChiSquared::new(component.freedom)?.sample(rng));
            noise.iter_mut().for_each(|noise| *noise *= spread);
            site.proposal.copy_from_slice(&component.shape.mean);
            component.shape.displace(noise, site.proposal);
        } else {
            let (kind, shortening) = match rng.random::<f64>() {
                ..0.1 => (Kind::Short, 0.04),
                ..0.45 if self.size.value > 0.5 => (Kind::Short, 0.25),
                ..0.2 => (Kind::Short, 0.25),
                _ => (Kind::Local, 1.0),
            };
            self.last = kind;
            // Given the part and the divisor that made x, z is normal, and this move keeps it so.
            let Part { component, .. } = guide.pick(here.iter().copied(), rng);
            let square = component.shape.whiten(site.position, z);
            let size = self.size.value * shortening;
            let divisor = ChiSquared::new(component.freedom + z.len() as f64)?.sample(rng);
            let spread = size * sqrt((component.freedom + square) / divisor);
            let pull = size * size / (1.0 + sqrt(1.0 - size * size));
            noise
                .iter_mut()
                .zip(&*z)
                .for_each(|(noise, z)| *noise = spread * *noise - pull * z);
            component.shape.displace(noise, site.propose());
        }
        let proposed = guide.log_density(site.proposal, z, there);
        if !proposed.is_finite() {
            return Ok(Step::new(false, 0.0));
        }
        let step = site.test(log_guide - proposed, rng)?;
        if step.accepted {
            self.log_guide = Some(proposed);
            std::mem::swap(here, there);
        }
        Ok(step)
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

    fn fit(movers: &mut [&mut Self], sample: &Sample) -> Result<(), Error> {
        // Before the first fit each chain has its own guide, and so each mode its component.
        let mut guides: Vec<&Arc<Guide>> = movers.iter().map(|mover| &mover.guide).collect();
        let is_pooled = movers.iter().any(|mover| mover.is_pooled);
        if is_pooled {
            guides.truncate(1);
        }
        let spacing = guides.len().div_ceil(MOST_COMPONENTS);
        let parts = guides
            .iter()
            .step_by(spacing)
            .flat_map(|guide| &guide.0[1..]);
        let previous = parts.map(|part| part.component.clone()).collect();

        let whole = &guides[0].0[0].component.shape;
        let components = fitting::fit(sample, whole, previous, is_pooled);
        components
            .iter()
            .try_for_each(|component| component.shape.check_bounded())?;
        let whole = match &components[..] {
            [only] => only.shape.clone(),
            _ => Arc::unwrap_or_clone(sample.refit(whole)?),
        };
        let guide = Guide::new(whole, components);
        movers
            .iter_mut()
            .for_each(|mover| mover.follow(Arc::clone(&guide)));
        Ok(())
    }

    fn is_intricate(&self) -> bool {
        self.guide.0.len() > 2
    }

    fn forget(&mut self) {
        self.log_guide = None;
    }
}
