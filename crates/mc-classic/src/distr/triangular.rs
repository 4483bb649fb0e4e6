//! The triangular law.

use core::f64::consts::LN_2;

use mc_simd::{Real, dispatch, ln, sqrt};
use rand::{Rng, RngExt};

use super::bulk::map;
use super::derive::{cdf_and_quantile, fill_by_blocks};
use super::{
    BulkDistribution, Distribution, LogDensity, StandardUniform, choose, point_mass_log_density,
};
use crate::Error;
use crate::check::{finite, require};
use crate::special::tails::Tails;

/// The law whose density rises in a line from `min` to `mode` and falls in a line to `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangular<F = f64> {
    min: F,
    max: F,
    mode: F,
    /// The masses below and above the mode.
    sides: Tails,
}

/// The width of a range that holds `mode`.
pub(super) fn check_span(min: f64, max: f64, mode: f64) -> Result<f64, Error> {
    require(
        finite("min", min)? <= finite("max", max)?,
        "max",
        "at least min",
        max,
    )?;
    require((min..=max).contains(&mode), "mode", "from min to max", mode)?;
    finite("max - min", max - min)
}

impl Triangular {
    /// The law on \[`min`, `max`\] with its peak at `mode`.
    ///
    /// # Errors
    ///
    /// If the range is not finite, or `min` ≤ `mode` ≤ `max` fails.
    #[inline]
    pub fn new(min: f64, max: f64, mode: f64) -> Result<Self, Error> {
        let sides = match check_span(min, max, mode)? {
            0.0 => Tails::from_lower(1.0),
            width => Tails {
                lower: (mode - min) / width,
                upper: (max - mode) / width,
            },
        };
        Ok(Self {
            min,
            max,
            mode,
            sides,
        })
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], _: &mut [f64]) {
        StandardUniform.fill(rng, out);
        let law = *self;
        dispatch!(_ => map(out, #[inline(always)] |u| law.quick_point(Tails::from_lower(u))));
    }

    fn tails(&self, x: f64) -> Tails {
        if x < self.min || x >= self.max {
            return Tails::outside(x < self.min);
        }
        let rising = x < self.mode;
        let end = if rising { self.min } else { self.max };
        let sides = self.sides.swapped_if(!rising);
        let (outer, inner) = (
            (x - end) / (self.mode - end),
            (self.mode - x) / (self.mode - end),
        );
        let tails = Tails {
            lower: sides.lower * outer * outer,
            upper: (sides.upper + sides.lower * inner * (1.0 + outer)).min(1.0),
        };
        tails.swapped_if(!rising)
    }

    /// [`quick_point`](Self::quick_point), but measured from the mode where that is nearer.
    fn point(&self, wanted: Tails) -> f64 {
        let rising = self.sides.reaches(wanted) && self.sides.lower > 0.0;
        let (own, sides) = (wanted.swapped_if(!rising), self.sides.swapped_if(!rising));
        let root = sqrt(own.lower / sides.lower);
        if root > 0.5 && sides.upper < 0.5 {
            let end = if rising { self.min } else { self.max };
            self.mode + (end - self.mode) * ((own.upper - sides.upper) / sides.lower / (1.0 + root))
        } else {
            self.quick_point(wanted)
        }
    }

    #[inline(always)]
    fn quick_point(&self, wanted: Tails) -> f64 {
        let (width, rising) = (self.max - self.min, wanted.lower < self.sides.lower);
        let product = choose(
            rising,
            wanted.lower * self.sides.lower,
            wanted.upper * self.sides.upper,
        );
        let distance = width * sqrt(product);
        choose(
            rising,
            (self.min + distance).at_most(self.max),
            (self.max - distance).at_least(self.min),
        )
    }
}

impl Distribution<f64> for Triangular {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.quick_point(Tails::from_lower(rng.random()))
    }
}

impl LogDensity for Triangular {
    fn log_density(&self, x: f64) -> f64 {
        if x < self.min || x > self.max || self.min == self.max {
            return point_mass_log_density(self.mode, x);
        }
        let end = if x < self.mode { self.min } else { self.max };
        let height = if x == self.mode {
            1.0
        } else {
            (x - end) / (self.mode - end)
        };
        ln(height) + LN_2 - ln(self.max - self.min)
    }
}

fill_by_blocks!(Triangular);
cdf_and_quantile!(Triangular);
