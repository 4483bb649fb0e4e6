//! Weighted indices by a search of the running sums.

use alloc::vec::Vec;

use mc_simd::ln;
use num_traits::{AsPrimitive, Zero};
use rand::distr::uniform::{SampleBorrow, SampleUniform};
use rand::{Rng, RngExt};

use super::{check_index, largest_weight, ln_share, unit_factor};
use crate::Error;
use crate::distr::{BulkDistribution, Distribution, LogDensity};

/// Draws an index in proportion to its weight, in time that grows as log n.
///
/// It is the quickest to set up, so it suits weights that serve a few draws.
/// [`WeightedAliasIndex`](super::WeightedAliasIndex) is faster for many.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightedIndex<W = f64> {
    weights: Vec<W>,
    /// The running sums of the weights times `factor`.
    sums: Vec<f64>,
    factor: f64,
}

impl<W: AsPrimitive<f64>> WeightedIndex<W> {
    /// The law on the indices of `weights`, which may be floats or integers.
    ///
    /// # Errors
    ///
    /// If there are no weights, one is negative or not finite, or all are 0.
    pub fn new<I>(weights: I) -> Result<Self, Error>
    where
        I: IntoIterator<Item: SampleBorrow<W>>,
        W: SampleUniform,
    {
        Self::of(weights.into_iter().map(|weight| *weight.borrow()).collect())
    }

    fn of(weights: Vec<W>) -> Result<Self, Error> {
        let (factor, mut sum) = (unit_factor(largest_weight(&weights)?), 0.0);
        let add = |weight: &W| {
            sum += weight.as_() * factor;
            sum
        };
        Ok(Self {
            sums: weights.iter().map(add).collect(),
            weights,
            factor,
        })
    }

    /// Gives each listed index its new weight, in time that grows as n.
    ///
    /// # Errors
    ///
    /// If an index or a weight is refused, or all weights would be 0. Nothing then changes.
    pub fn update_weights(&mut self, new_weights: &[(usize, &W)]) -> Result<(), Error> {
        let mut weights = self.weights.clone();
        for &(index, &weight) in new_weights {
            check_index(index, weights.len())?;
            weights[index] = weight;
        }
        *self = Self::of(weights)?;
        Ok(())
    }

    /// The weight at `index`, if there is one.
    pub fn weight(&self, index: usize) -> Option<W> {
        self.weights.get(index).copied()
    }

    /// Every weight in turn.
    pub fn weights(&self) -> impl ExactSizeIterator<Item = W> + Clone {
        self.weights.iter().copied()
    }

    /// The sum of the weights, added up afresh in their own type.
    pub fn total_weight(&self) -> W
    where
        W: Zero,
    {
        self.weights().fold(W::zero(), |sum, weight| sum + weight)
    }
}

impl<W> Distribution<usize> for WeightedIndex<W> {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> usize {
        let last = self.sums.len() - 1;
        let target = rng.random::<f64>() * self.sums[last];
        self.sums[..last].partition_point(|&sum| sum <= target)
    }
}

impl<W> BulkDistribution<usize> for WeightedIndex<W> {}

impl<W: AsPrimitive<f64>> LogDensity<usize> for WeightedIndex<W> {
    fn log_density(&self, index: usize) -> f64 {
        ln_share(
            &self.weights,
            index,
            ln(self.sums[self.sums.len() - 1]) - ln(self.factor),
        )
    }
}
