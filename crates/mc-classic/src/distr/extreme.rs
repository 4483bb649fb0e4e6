//! The Gumbel, Fréchet, Weibull and Pareto laws: monotone maps of one exponential variate.

use mc_simd::{exp, ln, ln_1p, slice};
use rand::Rng;

use super::bulk::map;
use super::derive::{cdf_and_quantile, fill_by_blocks, log_density};
use super::exponential::standard_quantiles;
use super::{Distribution, check_location_and_scale, point_mass_log_density, ziggurat};
use crate::Error;
use crate::check::{finite, positive, require};
use crate::special::tails::Tails;

/// Gives a law its draws, tails and quantiles from the methods `of_exponential`, its slice form
/// `of_exponentials` and its inverse `exponential_at`. `$falling` says whether the map decreases.
macro_rules! map_of_exponential {
    ($law:ty, falling: $falling:literal) => {
        impl $law {
            fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], _: &mut [f64]) {
                ziggurat::fill_exponential(rng, out, 1.0);
                self.of_exponentials(out);
            }

            fn tails(&self, x: f64) -> Tails {
                Tails::from_ln_upper(-self.exponential_at(x)).swapped_if($falling)
            }

            fn point(&self, wanted: Tails) -> f64 {
                self.of_exponential(wanted.swapped_if($falling).ln_upper().abs())
            }
        }

        impl Distribution<f64> for $law {
            #[inline]
            fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
                self.of_exponential(ziggurat::exponential(rng))
            }
        }

        fill_by_blocks!($law);
        cdf_and_quantile!(
            $law,
            fn quantiles(&self, probabilities: &mut [f64]) {
                if $falling {
                    slice::ln(probabilities);
                    map(probabilities, |ln_p| {
                        if ln_p > 0.0 { f64::NAN } else { ln_p.abs() }
                    });
                } else {
                    standard_quantiles(probabilities);
                }
                self.of_exponentials(probabilities);
            }
        );
    };
}

/// The map from y to scale·e^(y/shape), which overflows only when its result does.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Growth<F> {
    scale: F,
    shape: F,
}

impl Growth<f64> {
    #[inline]
    fn new(scale: f64, shape: f64) -> Result<Self, Error> {
        Ok(Self {
            scale: positive("scale", scale)?,
            shape: require(shape > 0.0, "shape", "positive", shape)?,
        })
    }

    #[inline]
    fn is_constant(&self) -> bool {
        self.shape == f64::INFINITY
    }

    #[inline(always)]
    fn half_exponent(&self, y: f64) -> f64 {
        let y = if self.is_constant() {
            y.clamp(-1.0, 1.0)
        } else {
            y
        };
        0.5 * y / self.shape
    }

    #[inline]
    fn at(&self, y: f64) -> f64 {
        let root = exp(self.half_exponent(y));
        self.scale * root * root
    }

    fn apply(self, values: &mut [f64]) {
        map(values, |y| self.half_exponent(y));
        slice::exp(values);
        map(values, |root| self.scale * root * root);
    }

    /// The y that gives `x`, or −∞ if `x` is below every value.
    fn inverse(&self, x: f64) -> f64 {
        let (x, scale) = (x.max(0.0), self.scale);
        if self.is_constant() {
            return f64::INFINITY.copysign(x - scale);
        }
        self.shape
            * match x / scale {
                0.5..2.0 => ln_1p((x - scale) / scale),
                ratio if ratio.is_normal() => ln(ratio),
                _ => ln(x) - ln(scale),
            }
    }
}

/// The Gumbel law of maxima, with CDF exp(−e^−z) in z = (x − location)/scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gumbel<F = f64> {
    location: F,
    scale: F,
}

impl Gumbel {
    /// The law with its mode at `location`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `scale` is not positive, or draws would overflow.
    #[inline]
    pub fn new(location: f64, scale: f64) -> Result<Self, Error> {
        check_location_and_scale(location, scale)?;
        Ok(Self { location, scale })
    }

    #[inline]
    fn of_exponential(&self, e: f64) -> f64 {
        self.location - self.scale * ln(e)
    }

    fn of_exponentials(self, values: &mut [f64]) {
        slice::ln(values);
        map(values, |ln_e| self.location - self.scale * ln_e);
    }

    fn exponential_at(&self, x: f64) -> f64 {
        exp((self.location - x) / self.scale)
    }
}

map_of_exponential!(Gumbel, falling: true);
log_density!(Gumbel, |law| gumbel(law.location, law.scale));

/// The Fréchet law, with CDF exp(−z^−shape) in z = (x − location)/scale > 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frechet<F = f64> {
    location: F,
    growth: Growth<F>,
}

impl Frechet {
    /// The law above `location`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or `scale` or `shape` is not positive.
    #[inline]
    pub fn new(location: f64, scale: f64, shape: f64) -> Result<Self, Error> {
        Ok(Self {
            location: finite("location", location)?,
            growth: Growth::new(scale, positive("shape", shape)?)?,
        })
    }

    #[inline]
    fn of_exponential(&self, e: f64) -> f64 {
        self.location + self.growth.at(-ln(e))
    }

    fn of_exponentials(self, values: &mut [f64]) {
        slice::ln(values);
        map(values, |ln_e| -ln_e);
        self.growth.apply(values);
        map(values, |excess| self.location + excess);
    }

    fn exponential_at(&self, x: f64) -> f64 {
        exp(-self.growth.inverse(x - self.location))
    }
}

map_of_exponential!(Frechet, falling: true);
log_density!(Frechet, |law| frechet(
    law.location,
    law.growth.scale,
    law.growth.shape
));

/// The Weibull law, with survival function exp(−(x/scale)^shape) for x ≥ 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weibull<F = f64>(Growth<F>);

impl Weibull {
    /// The law with this `scale` and `shape`, in that order.
    ///
    /// # Errors
    ///
    /// If a parameter is not positive, or `scale` is infinite.
    #[inline]
    pub fn new(scale: f64, shape: f64) -> Result<Self, Error> {
        Growth::new(scale, shape).map(Self)
    }

    #[inline]
    fn of_exponential(&self, e: f64) -> f64 {
        self.0.at(ln(e))
    }

    fn of_exponentials(&self, values: &mut [f64]) {
        slice::ln(values);
        self.0.apply(values);
    }

    fn exponential_at(&self, x: f64) -> f64 {
        exp(self.0.inverse(x))
    }

    fn careful_log_density(&self, x: f64) -> f64 {
        point_mass_log_density(self.0.scale, x)
    }
}

map_of_exponential!(Weibull, falling: false);
log_density!(Weibull, |law| weibull(law.0.scale, law.0.shape) unless law.0.is_constant());

/// The Pareto law, with survival function (scale/x)^shape for x ≥ scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pareto<F = f64>(Growth<F>);

impl Pareto {
    /// The law whose least value is `scale`.
    ///
    /// # Errors
    ///
    /// If a parameter is not positive, or `scale` is infinite.
    #[inline]
    pub fn new(scale: f64, shape: f64) -> Result<Self, Error> {
        Growth::new(scale, shape).map(Self)
    }

    #[inline]
    fn of_exponential(&self, e: f64) -> f64 {
        self.0.at(e)
    }

    fn of_exponentials(&self, values: &mut [f64]) {
        self.0.apply(values);
    }

    fn exponential_at(&self, x: f64) -> f64 {
        self.0.inverse(x).max(0.0)
    }

    fn careful_log_density(&self, x: f64) -> f64 {
        point_mass_log_density(self.0.scale, x)
    }
}

map_of_exponential!(Pareto, falling: false);
log_density!(Pareto, |law| pareto(law.0.scale, law.0.shape) unless law.0.is_constant());
