//! The log-normal law.

use mc_simd::{exp, ln, ln_1p, slice, sqrt};
use rand::Rng;

use super::derive::{cdf_and_quantile, fill_by_blocks, log_density};
use super::{BulkDistribution, Distribution, Normal, point_mass_log_density};
use crate::Error;
use crate::check::{NO_OVERFLOW, finite, not_negative, positive};
use crate::special::tails::Tails;

/// The law of eˣ for a normal x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogNormal<F = f64>(Normal<F>);

impl LogNormal {
    /// The law whose logarithm has mean `mu` and standard deviation `sigma`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or the logarithms would overflow.
    #[inline]
    pub fn new(mu: f64, sigma: f64) -> Result<Self, Error> {
        Normal::new(finite("mu", mu)?, finite("sigma", sigma)?)
            .map(Self)
            .map_err(|_| Error::parameter("sigma", NO_OVERFLOW, sigma))
    }

    /// The law with this `mean`, and a standard deviation of `cv` times it.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `mean` is not positive, or `cv` is negative.
    pub fn from_mean_cv(mean: f64, cv: f64) -> Result<Self, Error> {
        let variance = match not_negative("cv", cv)? {
            1e150.. => 2.0 * ln(cv),
            _ => ln_1p(cv * cv),
        };
        Self::new(ln(positive("mean", mean)?) - 0.5 * variance, sqrt(variance))
    }

    /// exp(`mu` + `sigma`·`zscore`).
    #[inline]
    pub fn from_zscore(&self, zscore: f64) -> f64 {
        exp(self.0.from_zscore(zscore))
    }

    fn is_constant(&self) -> bool {
        self.0.std_dev() == 0.0
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], _: &mut [f64]) {
        if self.is_constant() {
            return out.fill(self.from_zscore(0.0));
        }
        self.0.fill(rng, out);
        slice::exp(out);
    }

    fn tails(&self, x: f64) -> Tails {
        if self.is_constant() {
            return Tails::outside(x < self.from_zscore(0.0));
        }
        self.0.tails(ln(x.max(0.0)))
    }

    fn point(&self, wanted: Tails) -> f64 {
        exp(self.0.point(wanted))
    }

    fn careful_log_density(&self, x: f64) -> f64 {
        point_mass_log_density(self.from_zscore(0.0), x)
    }
}

impl Distribution<f64> for LogNormal {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        exp(self.0.sample(rng))
    }
}

fill_by_blocks!(LogNormal);
log_density!(LogNormal, |law| log_normal(law.0.mean(), law.0.std_dev().abs()) unless law.is_constant());
cdf_and_quantile!(
    LogNormal,
    fn quantiles(&self, probabilities: &mut [f64]) {
        self.0.quantiles(probabilities);
        slice::exp(probabilities);
    },
    fn at_normal_scores(&self, scores: &mut [f64]) {
        self.0.at_normal_scores(scores);
        slice::exp(scores);
    }
);
