//! The Cauchy, Laplace and logistic laws: symmetric, with a location and a scale.

use core::f64::consts::PI;

use mc_simd::{exp, ln, ln_1p, slice};
use rand::Rng;

use super::bulk::{combine, map};
use super::derive::{cdf_and_quantile, fill_by_blocks, log_density};
use super::{Distribution, check_location_and_scale, ziggurat};
use crate::Error;
use crate::check::{finite, positive};
use crate::special::tails::Tails;

/// Gives a law `tails` and `point` from its standard upper tail and that tail's inverse.
macro_rules! symmetric {
    ($law:ty, $formula:ident, |$z:ident| $survival:expr, |$q:ident| $distance:expr) => {
        impl $law {
            fn tails(&self, x: f64) -> Tails {
                let $z = match (x - self.location).abs() {
                    f64::INFINITY => (0.5 * x - 0.5 * self.location).abs() / self.scale * 2.0,
                    distance => distance / self.scale,
                };
                Tails::from_upper($survival).swapped_if(x < self.location)
            }

            fn point(&self, wanted: Tails) -> f64 {
                let $q = wanted.lower.min(wanted.upper);
                let distance: f64 = $distance;
                self.location + self.scale * distance.copysign(wanted.lower - wanted.upper)
            }
        }

        fill_by_blocks!($law);
        log_density!($law, |law| $formula(law.location, law.scale));
        cdf_and_quantile!($law);
    };
}

/// The Cauchy law, with density ∝ 1/(1 + z²) in z = (x − median)/scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cauchy<F = f64> {
    location: F,
    scale: F,
}

impl Cauchy {
    /// The law whose quartiles are `median` ± `scale`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or `scale` is not positive.
    #[inline]
    pub fn new(median: f64, scale: f64) -> Result<Self, Error> {
        Ok(Self {
            location: finite("median", median)?,
            scale: positive("scale", scale)?,
        })
    }

    #[inline(always)]
    fn of_normals(&self, first: f64, second: f64) -> f64 {
        self.location + self.scale * (first / second)
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], others: &mut [f64]) {
        ziggurat::fill_normal(rng, out, 0.0, 1.0);
        ziggurat::fill_normal(rng, others, 0.0, 1.0);
        combine(out, others, |first, second| self.of_normals(first, second));
    }
}

impl Distribution<f64> for Cauchy {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.of_normals(ziggurat::normal(rng), ziggurat::normal(rng))
    }
}

symmetric!(
    Cauchy,
    cauchy,
    |z| libm::atan2(1.0, z) / PI,
    |q| if q < 0.25 {
        1.0 / libm::tan(PI * q)
    } else {
        libm::tan(PI * (0.5 - q))
    }
);

/// The Laplace law, with density ∝ e^−|z| in z = (x − location)/scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Laplace {
    location: f64,
    scale: f64,
}

impl Laplace {
    /// The law with mean `location` and variance 2·`scale`².
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `scale` is not positive, or draws would overflow.
    #[inline]
    pub fn new(location: f64, scale: f64) -> Result<Self, Error> {
        check_location_and_scale(location, scale)?;
        Ok(Self { location, scale })
    }

    #[inline(always)]
    fn of_exponentials(&self, first: f64, second: f64) -> f64 {
        self.location + self.scale * (first - second)
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], others: &mut [f64]) {
        ziggurat::fill_exponential(rng, out, 1.0);
        ziggurat::fill_exponential(rng, others, 1.0);
        combine(out, others, |first, second| {
            self.of_exponentials(first, second)
        });
    }
}

impl Distribution<f64> for Laplace {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.of_exponentials(ziggurat::exponential(rng), ziggurat::exponential(rng))
    }
}

symmetric!(Laplace, laplace, |z| 0.5 * exp(-z), |q| -ln(2.0 * q));

/// The logistic law, with CDF 1/(1 + e^−z) in z = (x − location)/scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Logistic {
    location: f64,
    scale: f64,
}

impl Logistic {
    /// The law with mean `location` and variance (π·`scale`)²/3.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `scale` is not positive, or draws would overflow.
    #[inline]
    pub fn new(location: f64, scale: f64) -> Result<Self, Error> {
        check_location_and_scale(location, scale)?;
        Ok(Self { location, scale })
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], others: &mut [f64]) {
        ziggurat::fill_exponential(rng, out, 1.0);
        ziggurat::fill_exponential(rng, others, 1.0);
        combine(out, others, |first, second| first / second);
        slice::ln(out);
        map(out, |z| self.location + self.scale * z);
    }
}

impl Distribution<f64> for Logistic {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.location + self.scale * ln(ziggurat::exponential(rng) / ziggurat::exponential(rng))
    }
}

symmetric!(
    Logistic,
    logistic,
    |z| exp(-z) / (1.0 + exp(-z)),
    |q| if q < 0.25 {
        ln_1p(-q) - ln(q)
    } else {
        ln_1p((1.0 - 2.0 * q) / q)
    }
);
