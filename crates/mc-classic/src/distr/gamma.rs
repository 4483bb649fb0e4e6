//! The gamma law, its logarithm, and the chi-squared law.

use mc_simd::{exp, ln, ln_gamma, slice, sqrt};
use rand::Rng;

use super::bulk::{combine, map};
use super::derive::{cdf_and_quantile, fill_by_blocks, log_density, same_law};
use super::unit_gamma::{DEPTH_UNIT, UnitGamma};
use super::{
    BulkDistribution, Distribution, LARGE_SHAPE, LogDensity, NORMAL_REACH, REACH, half_degrees,
    ziggurat,
};
use crate::Error;
use crate::check::{NO_OVERFLOW, NO_OVERFLOW_INVERSE, positive, require};
use crate::special::gamma;
use crate::special::tails::Tails;

/// The gamma law, with density ∝ x^(shape − 1)·e^(−x/scale) for x ≥ 0.
///
/// With a very small shape most draws round to 0; [`LogGamma`] keeps them.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let mut waits = vec![0.0; 100_000];
/// Gamma::new(3.0, 2.0)?.fill(&mut SimdRng::seed_from_u64(1), &mut waits);
/// assert!((waits.iter().sum::<f64>() / 1e5 - 6.0).abs() < 0.06);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gamma<F = f64> {
    unit: UnitGamma,
    scale: F,
}

impl Gamma {
    /// The law with mean `shape` × `scale`. The scale is 1/rate.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite and positive, or draws would overflow.
    #[inline]
    pub fn new(shape: f64, scale: f64) -> Result<Self, Error> {
        if !(shape > 0.0 && scale > 0.0 && (shape + REACH) * scale < 0.5 * f64::MAX) {
            Self::check(shape, scale)?;
        }
        let unit = UnitGamma::new(shape);
        Ok(Self { unit, scale })
    }

    #[cold]
    fn check(shape: f64, scale: f64) -> Result<f64, Error> {
        let reach = positive("shape", shape)? + NORMAL_REACH * sqrt(shape) + REACH;
        let fits = (reach * positive("scale", scale)?).is_finite();
        require(fits, "scale", NO_OVERFLOW, scale)
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], dampings: &mut [f64]) {
        self.unit.fill_cores(rng, out);
        if !self.unit.is_damped() {
            return map(out, |core| core * self.scale);
        }
        ziggurat::fill_exponential(rng, dampings, -0.5 / self.unit.shape);
        slice::exp(dampings);
        combine(out, dampings, |core, root| self.damped(core, root));
    }

    /// Takes the damping's square root, which a large scale can lift back from underflow.
    #[inline(always)]
    fn damped(&self, core: f64, root: f64) -> f64 {
        core * self.scale * root * root
    }

    fn tails(&self, x: f64) -> Tails {
        let unit = x / self.scale;
        if x > 0.0 && unit < f64::MIN_POSITIVE {
            return gamma::tails_at_ln(ln(x) - ln(self.scale), self.unit.shape);
        }
        gamma::tails(unit, self.unit.shape)
    }

    fn point(&self, wanted: Tails) -> f64 {
        match gamma::point(wanted, self.unit.shape) {
            ..f64::MIN_POSITIVE => exp(gamma::ln_point(wanted, self.unit.shape) + ln(self.scale)),
            unit => unit * self.scale,
        }
    }

    fn careful_log_density(&self, x: f64) -> f64 {
        let unit = x / self.scale;
        if unit <= 0.0 || unit == f64::INFINITY {
            return f64::NEG_INFINITY;
        }
        gamma::ln_kernel(unit, self.unit.shape) - ln(x)
    }
}

impl Distribution<f64> for Gamma {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        if self.unit.is_damped() {
            let root = exp(ziggurat::exponential(rng) * (-0.5 / self.unit.shape));
            self.damped(self.unit.core(rng), root)
        } else {
            self.unit.core(rng) * self.scale
        }
    }
}

fill_by_blocks!(Gamma);
log_density!(Gamma, |law| gamma(law.unit.shape, law.scale) unless law.unit.shape > LARGE_SHAPE);
cdf_and_quantile!(Gamma);

/// The law of the logarithm of a [`Gamma`] draw, which is finite even where that draw underflows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogGamma {
    unit: UnitGamma,
    ln_scale: f64,
}

impl LogGamma {
    /// The law of ln X, where X is gamma with mean `shape` × `scale`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite and positive, or `shape` is so small that draws would
    /// overflow.
    #[inline]
    pub fn new(shape: f64, scale: f64) -> Result<Self, Error> {
        let fits = positive("shape", shape)? >= REACH / f64::MAX;
        require(fits, "shape", NO_OVERFLOW_INVERSE, shape)?;
        Ok(Self {
            unit: UnitGamma::new(shape),
            ln_scale: ln(positive("scale", scale)?),
        })
    }

    #[inline]
    fn join(&self, ln_core: f64, depth: f64) -> f64 {
        ln_core - depth * DEPTH_UNIT + self.ln_scale
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], depths: &mut [f64]) {
        self.unit.fill_cores(rng, out);
        slice::ln(out);
        self.unit.fill_depths(rng, depths);
        combine(out, depths, |ln_core, depth| self.join(ln_core, depth));
    }

    fn tails(&self, x: f64) -> Tails {
        gamma::tails_at_ln(x - self.ln_scale, self.unit.shape)
    }

    fn point(&self, wanted: Tails) -> f64 {
        gamma::ln_point(wanted, self.unit.shape) + self.ln_scale
    }
}

impl Distribution<f64> for LogGamma {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.join(ln(self.unit.core(rng)), self.unit.depth(rng))
    }
}

impl LogDensity for LogGamma {
    fn log_density(&self, x: f64) -> f64 {
        let (ln_unit, shape) = (x - self.ln_scale, self.unit.shape);
        match exp(ln_unit) {
            f64::INFINITY => f64::NEG_INFINITY,
            ..f64::MIN_POSITIVE => shape * ln_unit - ln_gamma(shape),
            unit => gamma::ln_kernel(unit, shape),
        }
    }
}

fill_by_blocks!(LogGamma);
cdf_and_quantile!(LogGamma);

/// The chi-squared law: for whole k, that of the sum of k squared standard normals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChiSquared<F = f64>(Gamma<F>);

impl ChiSquared {
    /// The law with `k` degrees of freedom.
    ///
    /// # Errors
    ///
    /// If `k` is not finite and positive.
    #[inline]
    pub fn new(k: f64) -> Result<Self, Error> {
        let unit = UnitGamma::new(half_degrees("k", k)?);
        Ok(Self(Gamma { unit, scale: 2.0 }))
    }
}

impl Distribution<f64> for ChiSquared {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.0.sample(rng)
    }
}

impl BulkDistribution<f64> for ChiSquared {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [f64]) {
        self.0.fill(rng, out);
    }
}

same_law!(ChiSquared, f64, |law| law.0);
