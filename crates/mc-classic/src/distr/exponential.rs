//! The exponential law.

use rand::Rng;

use super::bulk::SHORT;
use super::derive::{cdf_and_quantile, log_density, same_law};
use super::{BulkDistribution, Distribution, REACH, ziggurat};
use crate::Error;
use crate::check::{NO_OVERFLOW_INVERSE, require};
use crate::special::tails::Tails;

/// The exponential law with mean 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Exp1;

/// The exponential law, with density λe^(−λx) for x ≥ 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exp<F = f64> {
    lambda: F,
    mean: F,
}

impl Exp {
    const STANDARD: Self = Self {
        lambda: 1.0,
        mean: 1.0,
    };

    /// The law with rate `lambda`, and so with mean 1/`lambda`. An infinite rate gives 0.
    ///
    /// # Errors
    ///
    /// If `lambda` is not positive, or so small that draws would overflow.
    #[inline]
    pub fn new(lambda: f64) -> Result<Self, Error> {
        require(lambda > 0.0, "lambda", "positive", lambda)?;
        require(
            lambda >= REACH / f64::MAX,
            "lambda",
            NO_OVERFLOW_INVERSE,
            lambda,
        )?;
        let mean = 1.0 / lambda;
        Ok(Self { lambda, mean })
    }

    fn tails(&self, x: f64) -> Tails {
        if x < 0.0 || self.mean == 0.0 {
            return Tails::outside(x < 0.0);
        }
        Tails::from_ln_upper(-self.lambda * x)
    }

    fn point(&self, wanted: Tails) -> f64 {
        if self.mean == 0.0 {
            0.0
        } else {
            -wanted.ln_upper() / self.lambda
        }
    }

    fn careful_log_density(&self, x: f64) -> f64 {
        super::point_mass_log_density(0.0, x)
    }
}

/// Replaces each probability p by the standard exponential quantile, −ln(1 − p).
pub(super) fn standard_quantiles(probabilities: &mut [f64]) {
    use mc_simd::{Lanes, Real, dispatch, map_lanes};
    dispatch!(simd => map_lanes(simd, probabilities, #[inline(always)] |p| {
        Lanes::select(p.less(p.constant(0.0)), p.constant(f64::NAN), -(-p).ln_1p())
    }));
}

log_density!(Exp, |law| exponential(law.lambda) unless law.mean == 0.0);
cdf_and_quantile!(
    Exp,
    fn quantiles(&self, probabilities: &mut [f64]) {
        standard_quantiles(probabilities);
        let largest = if self.mean == 0.0 { 1.0 } else { f64::INFINITY };
        for x in probabilities {
            *x = x.clamp(0.0, largest) * self.mean;
        }
    }
);

impl Distribution<f64> for Exp {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        ziggurat::exponential(rng) * self.mean
    }
}

impl BulkDistribution<f64> for Exp {
    fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [f64]) {
        if out.len() < SHORT {
            return out.fill_with(|| self.sample(rng));
        }
        ziggurat::fill_exponential(&mut rng, out, self.mean);
    }
}

impl Distribution<f64> for Exp1 {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        ziggurat::exponential(rng)
    }
}

impl BulkDistribution<f64> for Exp1 {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [f64]) {
        Exp::STANDARD.fill(rng, out);
    }
}

same_law!(Exp1, f64, |_law| Exp::STANDARD);
