//! The mixture q that guides [`AdaptiveMixture`](crate::AdaptiveMixture), and how it is refitted.

use std::sync::Arc;

use mc_rng::{AnyRng, RngExt};
use mc_simd::{exp, ln, sqrt};
use serde::{Deserialize, Serialize};

use super::fitting::{self, Component, MOST_COMPONENTS};
use super::shape::Shape;
use super::window::Pooled;
use crate::Error;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Guide {
    /// The first is the guard: a Cauchy law with the shape of the whole target.
    parts: Vec<Part>,
    /// The factor of [`remoteness`] in a [boost](Cover::boost).
    eagerness: f64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Part {
    component: Component,
    log_peak: f64,
}

/// What a guide makes of a point.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Cover {
    /// ln q.
    pub(super) log_density: f64,
    /// The factor by which warm-up raises the target there.
    ///
    /// The ends of a curved ridge hold too little mass to earn a component, and chains seldom go
    /// where no component leads. Raised, they draw both. The factor is bounded, so the raised
    /// target is proper.
    pub(super) boost: f64,
}

/// The largest boost, and the mass that boosts may add to the target's. With these, chains reach
/// four standard deviations along a sharply curved ridge.
const MOST_BOOST: f64 = 300.0;
const ADDED_MASS: f64 = 0.3;

/// Grows from 0 as a whitened ‖z‖² passes what a normal in this dimension gives.
fn remoteness(square: f64, dimension: usize) -> f64 {
    let deviations = (square - dimension as f64) / sqrt(2.0 * dimension as f64);
    let excess = (deviations - 1.0).max(0.0);
    (excess * excess).min(MOST_BOOST)
}

impl Guide {
    /// The guide for a target that looks like a normal of this shape.
    pub(super) fn single(shape: Shape) -> Arc<Self> {
        let only = Component {
            shape: shape.clone(),
            weight: 1.0,
            freedom: 12.0,
        };
        Self::new(shape, vec![only], 0.0)
    }

    fn new(whole: Shape, mut components: Vec<Component>, eagerness: f64) -> Arc<Self> {
        const GUARD_WEIGHT: f64 = 0.07;
        let total: f64 = components.iter().map(|component| component.weight).sum();
        for component in &mut components {
            component.weight *= (1.0 - GUARD_WEIGHT) / total;
        }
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
        Arc::new(Self {
            parts: components.into_iter().map(part).collect(),
            eagerness,
        })
    }

    /// The number of components, the guard included.
    pub(super) fn len(&self) -> usize {
        self.parts.len()
    }

    pub(super) fn suits(&self, dimension: usize) -> bool {
        (2..=MOST_COMPONENTS + 1).contains(&self.len())
            && self
                .components()
                .all(|component| component.shape.suits(dimension))
    }

    pub(super) fn components(&self) -> impl Iterator<Item = &Component> + Clone {
        self.parts.iter().map(|part| &part.component)
    }

    /// Also writes numbers in proportion to each component's share of q(x).
    pub(super) fn cover(&self, x: &[f64], z: &mut [f64], shares: &mut [f64]) -> Cover {
        for (component, share) in self.components().zip(&mut *shares) {
            *share = component.shape.whiten(x, z);
        }
        let boost = self.boost(shares[0]);
        for (part, share) in self.parts.iter().zip(&mut *shares) {
            *share = part.log_peak - part.component.log_fall(*share);
        }
        let top = shares.iter().copied().fold(f64::MIN, f64::max);
        shares
            .iter_mut()
            .for_each(|share| *share = exp(*share - top));
        Cover {
            log_density: top + ln(shares.iter().sum::<f64>()),
            boost,
        }
    }

    fn boost(&self, square: f64) -> f64 {
        1.0 + self.eagerness * remoteness(square, self.parts[0].component.shape.dimension())
    }

    /// A component, with a probability in proportion to its weight.
    pub(super) fn pick(
        &self,
        weights: impl Iterator<Item = f64> + Clone,
        rng: &mut AnyRng<'_>,
    ) -> &Component {
        let mut left = rng.random::<f64>() * weights.clone().sum::<f64>();
        let found = self.components().zip(weights).find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        found.map_or(&self.parts[0].component, |(component, _)| component)
    }

    /// The guide for points that were drawn under `guides`: one that all chains shared if
    /// `is_pooled`, or else one for each chain, and so a component for each mode.
    pub(super) fn fit(
        guides: &[&Self],
        is_pooled: bool,
        pooled: &Pooled,
    ) -> Result<Arc<Self>, Error> {
        let (first, points) = (guides[0], pooled.points.as_ref());
        let spacing = if is_pooled {
            guides.len()
        } else {
            guides.len().div_ceil(MOST_COMPONENTS)
        };
        let spaced = guides.iter().step_by(spacing);
        let previous = spaced
            .flat_map(|guide| guide.components().skip(1))
            .cloned()
            .collect();

        let whole = &first.parts[0].component.shape;
        let components = fitting::fit(pooled, whole, previous);
        for component in &components {
            component.shape.check_bounded()?;
        }
        if let [only] = &components[..]
            && first.eagerness == 0.0
        {
            return Ok(Self::new(only.shape.clone(), components, 0.0));
        }
        // The components keep the boost, and so cover the ends. The whole is the target's own.
        let weights: Vec<f64> = whole
            .squares(points)
            .into_iter()
            .map(|square| first.boost(square).recip())
            .collect();
        let whole = whole.refit(points, &weights, pooled.ess);
        whole.check_bounded()?;
        if !pooled.is_from_warmup || components.len() == 1 {
            return Ok(Self::new(whole, components, 0.0));
        }
        let remote = whole
            .squares(points)
            .into_iter()
            .zip(&weights)
            .map(|(square, weight)| weight * remoteness(square, points.nrows()));
        let mean_remoteness = remote.sum::<f64>() / weights.iter().sum::<f64>();
        Ok(Self::new(
            whole,
            components,
            (ADDED_MASS / mean_remoteness).min(1.0),
        ))
    }
}
