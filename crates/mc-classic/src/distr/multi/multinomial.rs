//! The multinomial law.

use alloc::vec::Vec;

use rand::Rng;

use super::{MultiDistribution, assert_len, draws_vectors};
use crate::Error;
use crate::distr::successes::Successes;
use crate::distr::weighted::largest_weight;
use crate::distr::{Binomial, LogDensity};

/// The multinomial law: how many of n independent trials fall in each category.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let counts = Multinomial::new(100, &[0.2, 0.3, 0.5])?.sample(&mut SimdRng::seed_from_u64(1));
/// assert_eq!(counts.iter().sum::<u64>(), 100);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Multinomial {
    n: u64,
    forks: Vec<Fork>,
}

/// A trial that has passed the earlier categories either stops in this one or goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Fork {
    /// The chance of the rarer outcome, which has the digits.
    p: f64,
    stopping_is_rarer: bool,
}

impl Fork {
    /// Turns the count of the rarer outcome into the count that stops, and back.
    fn flip(&self, trials: u64, count: u64) -> u64 {
        if self.stopping_is_rarer {
            count
        } else {
            trials - count
        }
    }
}

impl Multinomial {
    /// The law for `n` trials, with probabilities in proportion to `weights`.
    ///
    /// # Errors
    ///
    /// If there are no weights, one is negative or not finite, or all are 0.
    pub fn new(n: u64, weights: &[f64]) -> Result<Self, Error> {
        let (largest, mut later) = (largest_weight(weights)?, 0.0);
        let fork = |weight: &f64| {
            let (own, rest) = (weight / largest, later);
            later += own;
            let p = if later > 0.0 {
                own.min(rest) / later
            } else {
                0.0
            };
            Fork {
                p,
                stopping_is_rarer: own <= rest,
            }
        };
        let mut forks: Vec<_> = weights.iter().rev().map(fork).collect();
        forks.reverse();
        Ok(Self { n, forks })
    }
}

impl MultiDistribution<u64> for Multinomial {
    fn sample_len(&self) -> usize {
        self.forks.len()
    }

    fn sample_to_slice<R: Rng + ?Sized>(&self, rng: &mut R, output: &mut [u64]) {
        assert_len(output, self.forks.len());
        let mut left = self.n;
        for (count, fork) in output.iter_mut().zip(&self.forks) {
            let rarer = if left == 0 {
                0
            } else {
                Successes::binomial(left, fork.p).sample(rng)
            };
            *count = fork.flip(left, rarer);
            left -= *count;
        }
    }
}

draws_vectors!(Multinomial, u64);

impl LogDensity<&[u64]> for Multinomial {
    fn log_density(&self, counts: &[u64]) -> f64 {
        let total: u128 = counts.iter().map(|&count| u128::from(count)).sum();
        if counts.len() != self.forks.len() || total != self.n.into() {
            return f64::NEG_INFINITY;
        }
        let (mut left, mut sum) = (self.n, 0.0);
        for (&count, fork) in counts.iter().zip(&self.forks) {
            sum += Binomial::unchecked(left, fork.p).log_density(fork.flip(left, count));
            left -= count;
        }
        sum
    }
}
