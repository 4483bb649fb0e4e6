//! Student's t and Fisher's F: ratios with a chi-squared variate below the line.

use mc_simd::{dispatch, exp, ln, ln_1p, slice, sqrt};
use rand::Rng;

use super::bulk::{combine, map};
use super::derive::{cdf_and_quantile, fill_by_blocks, log_density};
use super::unit_gamma::UnitGamma;
use super::{Distribution, LARGE_SHAPE, LogDensity, half_degrees, log_density_at_zero, ziggurat};
use crate::Error;
use crate::special::beta::{Split, guess_odds};
use crate::special::tails::Tails;
use crate::special::{ln_beta, student_t};

/// Student's t law.
///
/// With very few degrees of freedom the law passes `f64::MAX`, and so often a draw is infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StudentT<F = f64> {
    nu: F,
    half: UnitGamma,
}

impl StudentT {
    /// The law with `nu` degrees of freedom. Infinitely many give the standard normal.
    ///
    /// # Errors
    ///
    /// If `nu` is not positive.
    #[inline]
    pub fn new(nu: f64) -> Result<Self, Error> {
        let nu = if nu > 1e300 { 1e300 } else { nu };
        let half = UnitGamma::new(half_degrees("nu", nu)?);
        Ok(Self { nu, half })
    }

    #[inline(always)]
    fn undamped(z: f64, core: f64, root_shape: f64) -> f64 {
        z * root_shape / sqrt(core)
    }

    /// The mean logarithm of the damping's inverse fourth root, which overflows after the draw.
    #[inline]
    fn mean_ln_lift(&self) -> f64 {
        0.5 / self.nu
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], scratch: &mut [f64]) {
        ziggurat::fill_normal(rng, out, 0.0, 1.0);
        self.half.fill_cores(rng, scratch);
        let root = sqrt(self.half.shape);
        dispatch!(_ => combine(out, scratch, #[inline(always)] |z, core| Self::undamped(z, core, root)));
        if self.half.is_damped() {
            ziggurat::fill_exponential(rng, scratch, self.mean_ln_lift());
            slice::exp(scratch);
            combine(out, scratch, |t, lift| t * lift * lift);
        }
    }

    fn tails(&self, t: f64) -> Tails {
        student_t::tails(t, self.nu)
    }

    fn point(&self, wanted: Tails) -> f64 {
        student_t::point(wanted, self.nu)
    }

    fn careful_log_density(&self, t: f64) -> f64 {
        let ln_fall = match t / self.nu * t {
            f64::INFINITY => 2.0 * ln(t.abs()) - ln(self.nu),
            odds => ln_1p(odds),
        };
        -ln_beta(0.5, self.half.shape) - 0.5 * ln(self.nu) - (self.half.shape + 0.5) * ln_fall
    }
}

impl Distribution<f64> for StudentT {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let t = Self::undamped(
            ziggurat::normal(rng),
            self.half.core(rng),
            sqrt(self.half.shape),
        );
        if !self.half.is_damped() {
            return t;
        }
        let lift = exp(ziggurat::exponential(rng) * self.mean_ln_lift());
        t * lift * lift
    }
}

fill_by_blocks!(StudentT);
log_density!(StudentT, |law| student_t(law.nu, 0.0, 1.0) unless !(1.0..LARGE_SHAPE).contains(&law.nu));
cdf_and_quantile!(StudentT);

/// Fisher's F law: the ratio of two chi-squared variates, each over its degrees of freedom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FisherF<F = f64> {
    above: UnitGamma,
    below: UnitGamma,
    /// The logarithm of the part of n/m that belongs with the dampings.
    ln_shift: F,
}

impl FisherF {
    /// The law with `m` degrees of freedom above the line and `n` below.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite and positive.
    #[inline]
    pub fn new(m: f64, n: f64) -> Result<Self, Error> {
        let (a, b) = (half_degrees("m", m)?, half_degrees("n", n)?);
        let (above, below) = (UnitGamma::new(a), UnitGamma::new(b));
        let ln_damped = |gamma: UnitGamma| {
            if gamma.is_damped() {
                ln(gamma.shape)
            } else {
                0.0
            }
        };
        let ln_shift = ln_damped(below) - ln_damped(above);
        Ok(Self {
            above,
            below,
            ln_shift,
        })
    }

    #[inline]
    fn is_damped(&self) -> bool {
        self.above.is_damped() || self.below.is_damped()
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], scratch: &mut [f64]) {
        if self.is_damped() {
            self.above
                .fill_ln_damping_ratios(&self.below, rng, out, scratch);
            map(out, |ln_ratio| ln_ratio + self.ln_shift);
            slice::exp(out);
        } else {
            out.fill(1.0);
        }
        let [above_unit, below_unit] = self.core_units();
        self.above.fill_cores(rng, scratch);
        combine(out, scratch, |x, core| x * (core * above_unit));
        self.below.fill_cores(rng, scratch);
        combine(out, scratch, |x, core| x / (core * below_unit));
    }

    /// The factors that bring the two cores near 1.
    #[inline]
    fn core_units(&self) -> [f64; 2] {
        [self.above, self.below].map(|gamma| {
            if gamma.is_damped() {
                1.0
            } else {
                1.0 / gamma.shape
            }
        })
    }

    /// mx/(mx + n), which is Beta(m/2, n/2).
    fn split(&self, x: f64) -> Split {
        let (a, b) = (self.above.shape, self.below.shape);
        let odds = if (a / b).is_normal() {
            x * (a / b)
        } else {
            0.0
        };
        Split::from_odds(odds, ln(x) + ln(a) - ln(b))
    }

    fn tails(&self, x: f64) -> Tails {
        self.split(x.max(0.0))
            .tails(self.above.shape, self.below.shape)
    }

    fn point(&self, wanted: Tails) -> f64 {
        let (a, b) = (self.above.shape, self.below.shape);
        wanted.solve(guess_odds(wanted, a, b) * (b / a), |x| {
            let split = self.split(x);
            (split.tails(a, b), exp(split.ln_kernel(a, b)))
        })
    }
}

impl Distribution<f64> for FisherF {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let [above_unit, below_unit] = self.core_units();
        let ratio = self.above.core(rng) * above_unit / (self.below.core(rng) * below_unit);
        if !self.is_damped() {
            return ratio;
        }
        ratio * exp(self.above.ln_damping_ratio(&self.below, rng) + self.ln_shift)
    }
}

impl LogDensity for FisherF {
    fn log_density(&self, x: f64) -> f64 {
        match x {
            0.0 => log_density_at_zero(self.above.shape, 0.0),
            ..0.0 | f64::INFINITY => f64::NEG_INFINITY,
            _ => self.split(x).ln_kernel(self.above.shape, self.below.shape) - ln(x),
        }
    }
}

fill_by_blocks!(FisherF);
cdf_and_quantile!(FisherF);
