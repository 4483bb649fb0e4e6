//! Points whose coordinates are independent.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use mc_rng::{AnyRng, BulkDistribution};
use num_traits::AsPrimitive;

use crate::distr::{LogDensity, Quantile};
use crate::{Law, Points, Proposal, Transform};

/// The law of a point whose coordinates are independent, each with a distribution of its own.
///
/// A distribution of counts gives whole numbers as `f64`. For a coordinate that is 0 or 1, use
/// `Binomial::new(1, p)`.
///
/// ```
/// use mc_classic::prelude::*;
///
/// // Two normal loads and one exponential one.
/// let loads = Independent::new(Normal::new(10.0, 2.0)?, 2).and(Exp::new(0.5)?, 1);
/// let total = expect(loads, |x| x[0] + x[1] + x[2]).seed(1).run()?;
/// assert!((total.value() - 22.0).abs() < 5.0 * total.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone)]
pub struct Independent {
    /// Each distribution, and how many coordinates in a row have it.
    runs: Vec<(Arc<dyn Marginal>, usize)>,
    dimension: usize,
}

/// A univariate distribution that can be a coordinate of an [`Independent`] law: any with bulk
/// draws, a density and a quantile. `T` is `f64`, or `u64` for counts.
pub trait Univariate<T: Number>:
    BulkDistribution<T> + LogDensity<T> + Quantile<T> + Send + Sync + 'static
{
}

impl<T: Number, D> Univariate<T> for D where
    D: BulkDistribution<T> + LogDensity<T> + Quantile<T> + Send + Sync + 'static
{
}

impl Independent {
    /// `count` coordinates that each have `distribution`.
    pub fn new<T: Number>(distribution: impl Univariate<T>, count: usize) -> Self {
        Self {
            runs: Vec::new(),
            dimension: 0,
        }
        .and(distribution, count)
    }

    /// The same law, followed by `count` coordinates that each have `distribution`.
    #[must_use]
    pub fn and<T: Number>(mut self, distribution: impl Univariate<T>, count: usize) -> Self {
        self.runs
            .push((Arc::new(Typed(distribution, PhantomData)), count));
        self.dimension = self.dimension.saturating_add(count);
        self
    }

    /// Replaces a block of standard normal points, stored coordinate by coordinate, by points of
    /// this law with the same ranks. Both tails keep their digits.
    pub fn map_normals(&self, points: &mut [f64]) {
        self.each_run(points, |marginal, values| marginal.at_normal_scores(values));
    }

    fn each_run(&self, mut points: &mut [f64], mut visit: impl FnMut(&dyn Marginal, &mut [f64])) {
        let len = points.len() / self.dimension.max(1);
        for (marginal, count) in &self.runs {
            let (run, rest) = points.split_at_mut(count * len);
            visit(&**marginal, run);
            points = rest;
        }
    }
}

impl Law for Independent {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]) {
        self.each_run(points, |marginal, values| marginal.fill(rng, values));
    }

    fn as_transform(&self) -> Option<&dyn Transform> {
        Some(self)
    }
}

impl Transform for Independent {
    fn transform(&self, points: &mut [f64]) {
        self.each_run(points, |marginal, values| marginal.quantiles(values));
    }
}

impl Proposal for Independent {
    fn log_densities(&self, points: Points<'_>, log_densities: &mut [f64]) {
        log_densities.fill(0.0);
        let (len, mut first) = (points.len(), 0);
        for (marginal, count) in &self.runs {
            let axes = first..first + count;
            first += count;
            if (1..=BATCH / 8).contains(&len) && *count > 1 {
                add_in_batches(&**marginal, points, axes, log_densities);
            } else {
                axes.for_each(|axis| {
                    marginal.add_log_densities(points.coordinate(axis), log_densities)
                });
            }
        }
    }
}

/// The values that one call takes where a coordinate has few, since a law prepares for each call.
const BATCH: usize = 512;

fn add_in_batches(
    marginal: &dyn Marginal,
    points: Points<'_>,
    axes: Range<usize>,
    sums: &mut [f64],
) {
    let (len, mut values) = (points.len(), [0.0; BATCH]);
    for first in axes.clone().step_by(BATCH / len) {
        let values = &mut values[..len * (BATCH / len).min(axes.end - first)];
        for (row, axis) in values.chunks_exact_mut(len).zip(first..) {
            row.copy_from_slice(points.coordinate(axis));
        }
        let terms = &mut [0.0; BATCH][..values.len()];
        marginal.add_log_densities(values, terms);
        for row in terms.chunks_exact(len) {
            sums.iter_mut()
                .zip(row)
                .for_each(|(sum, term)| *sum += term);
        }
    }
}

impl fmt::Debug for Independent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Independent")
            .field("dimension", &self.dimension)
            .finish_non_exhaustive()
    }
}

trait Marginal: Send + Sync {
    fn fill(&self, rng: &mut AnyRng<'_>, values: &mut [f64]);
    fn add_log_densities(&self, points: &[f64], sums: &mut [f64]);
    fn quantiles(&self, probabilities: &mut [f64]);
    fn at_normal_scores(&self, scores: &mut [f64]);
}

struct Typed<D, T>(D, PhantomData<fn() -> T>);

impl<T: Number, D: Univariate<T>> Marginal for Typed<D, T> {
    fn fill(&self, rng: &mut AnyRng<'_>, values: &mut [f64]) {
        // The draws are made in the values' own memory.
        self.0.fill(rng, bytemuck::cast_slice_mut(values));
        values
            .iter_mut()
            .for_each(|value| *value = bytemuck::cast::<f64, T>(*value).as_());
    }

    fn add_log_densities(&self, points: &[f64], sums: &mut [f64]) {
        T::add_log_densities(&self.0, points, sums);
    }

    fn quantiles(&self, probabilities: &mut [f64]) {
        self.0.quantiles(probabilities);
    }

    fn at_normal_scores(&self, scores: &mut [f64]) {
        self.0.at_normal_scores(scores);
    }
}

/// The type of a coordinate's draws.
#[diagnostic::on_unimplemented(
    message = "a coordinate must be drawn as `f64` or `u64`, not `{Self}`",
    note = "in place of `Bernoulli::new(p)`, use `Binomial::new(1, p)`"
)]
pub trait Number: AsPrimitive<f64> + bytemuck::Pod {
    fn add_log_densities(law: &dyn LogDensity<Self>, points: &[f64], sums: &mut [f64]);
}

impl Number for f64 {
    fn add_log_densities(law: &dyn LogDensity, points: &[f64], sums: &mut [f64]) {
        law.add_log_densities(points, sums);
    }
}

impl Number for u64 {
    fn add_log_densities(law: &dyn LogDensity<u64>, points: &[f64], sums: &mut [f64]) {
        for (sum, &x) in sums.iter_mut().zip(points) {
            let count = x as u64;
            *sum += if count as f64 == x {
                law.log_density(count)
            } else {
                f64::NEG_INFINITY
            };
        }
    }
}
