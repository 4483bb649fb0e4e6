//! Weights that change between draws.

use alloc::vec;
use alloc::vec::Vec;

use mc_simd::ln;
use num_traits::AsPrimitive;
use rand::distr::uniform::{SampleBorrow, SampleUniform};
use rand::{Rng, RngExt};

use super::{check_index, check_weight, ln_share};
use crate::Error;
use crate::distr::{BulkDistribution, Distribution, LogDensity};

/// Draws an index in proportion to weights that can change, in time that grows as log n.
///
/// Sums are recomputed, never adjusted, so rounding does not build up however often the weights
/// change, and a weight of 0 is never drawn.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let mut rates = WeightedTreeIndex::new([1.0, 2.0])?;
/// rates.update(0, 0.0)?;
/// assert_eq!(rates.try_sample(&mut SimdRng::seed_from_u64(1))?, 1);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WeightedTreeIndex<W = f64> {
    weights: Vec<W>,
    /// A complete binary tree: node i is the sum of nodes 2i and 2i + 1, and the second half
    /// holds the weights times `scale`, then zeros.
    sums: Vec<f64>,
    /// 1, unless the weights' total overflows.
    scale: f64,
}

impl<W: AsPrimitive<f64>> WeightedTreeIndex<W> {
    /// The law on the indices of `weights`, which may be floats or integers. They may be none, or
    /// all 0, until the first draw.
    ///
    /// # Errors
    ///
    /// If a weight is negative or not finite.
    pub fn new<I>(weights: I) -> Result<Self, Error>
    where
        I: IntoIterator<Item: SampleBorrow<W>>,
        W: SampleUniform,
    {
        let weights: Vec<W> = weights.into_iter().map(|weight| *weight.borrow()).collect();
        for (index, weight) in weights.iter().enumerate() {
            check_weight(index, weight.as_())?;
        }
        let mut tree = Self {
            weights,
            sums: Vec::new(),
            scale: 1.0,
        };
        tree.rebuild();
        Ok(tree)
    }

    fn rebuild(&mut self) {
        let leaves = self.len().next_power_of_two();
        self.sums = vec![0.0; 2 * leaves];
        for scale in [1.0, SHRUNK] {
            self.scale = scale;
            for (leaf, weight) in self.sums[leaves..].iter_mut().zip(&self.weights) {
                *leaf = weight.as_() * scale;
            }
            for node in (1..leaves).rev() {
                self.sums[node] = self.sums[2 * node] + self.sums[2 * node + 1];
            }
            if self.total().is_finite() {
                break;
            }
        }
    }

    fn set_leaf(&mut self, index: usize, weight: f64) {
        let mut node = self.sums.len() / 2 + index;
        if node >= self.sums.len() {
            return self.rebuild();
        }
        self.sums[node] = weight * self.scale;
        while node > 1 {
            node /= 2;
            self.sums[node] = self.sums[2 * node] + self.sums[2 * node + 1];
        }
        if self.total().is_infinite() || (self.scale == SHRUNK && self.total() < 1.0) {
            self.rebuild();
        }
    }

    /// The weight at `index`.
    ///
    /// # Panics
    ///
    /// If there is none.
    pub fn get(&self, index: usize) -> W {
        self.weights[index]
    }

    /// Removes the last weight.
    pub fn pop(&mut self) -> Option<W> {
        let weight = self.weights.pop()?;
        self.set_leaf(self.len(), 0.0);
        Some(weight)
    }

    /// Adds a weight at the end.
    ///
    /// # Errors
    ///
    /// If it is negative or not finite.
    pub fn push(&mut self, weight: W) -> Result<(), Error> {
        let value = check_weight(self.len(), weight.as_())?;
        self.weights.push(weight);
        self.set_leaf(self.len() - 1, value);
        Ok(())
    }

    /// Changes the weight at `index`.
    ///
    /// # Errors
    ///
    /// If there is no such index, or `weight` is negative or not finite.
    pub fn update(&mut self, index: usize, weight: W) -> Result<(), Error> {
        check_index(index, self.len())?;
        let value = check_weight(index, weight.as_())?;
        self.weights[index] = weight;
        self.set_leaf(index, value);
        Ok(())
    }
}

/// The scale that keeps any total finite.
const SHRUNK: f64 = 1.0 / (1u128 << 64) as f64;

impl<W> WeightedTreeIndex<W> {
    /// The number of weights.
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// Whether there are no weights.
    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    /// Whether some weight is positive, so that an index can be drawn.
    pub fn is_valid(&self) -> bool {
        self.total() > 0.0
    }

    fn total(&self) -> f64 {
        self.sums.get(1).copied().unwrap_or(0.0)
    }

    /// Draws an index.
    ///
    /// # Errors
    ///
    /// If no weight is positive.
    pub fn try_sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<usize, Error> {
        if !self.is_valid() {
            return Err(Error::ZeroWeights { count: self.len() });
        }
        // Lifting a tiny total keeps the target from rounding to a few subnormal values.
        let lift = if self.total() < 1e-200 {
            1.0 / SHRUNK
        } else {
            1.0
        };
        let (mut target, mut node) = (rng.random::<f64>() * (self.total() * lift), 1);
        while let Some(&[left, right]) = self.sums.get(2 * node..2 * node + 2) {
            let go_right = (target >= left * lift) & (right > 0.0);
            target -= f64::from(go_right) * (left * lift);
            node = 2 * node + usize::from(go_right);
        }
        Ok(node - self.sums.len() / 2)
    }
}

/// `sample` panics if no weight is positive; [`try_sample`](Self::try_sample) does not.
impl<W> Distribution<usize> for WeightedTreeIndex<W> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> usize {
        self.try_sample(rng).expect("some weight is positive")
    }
}

impl<W> BulkDistribution<usize> for WeightedTreeIndex<W> {}

impl<W: AsPrimitive<f64>> LogDensity<usize> for WeightedTreeIndex<W> {
    fn log_density(&self, index: usize) -> f64 {
        ln_share(&self.weights, index, ln(self.total()) - ln(self.scale))
    }
}
