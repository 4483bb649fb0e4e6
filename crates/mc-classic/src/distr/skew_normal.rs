//! The skew normal law.

use rand::Rng;

use super::bulk::combine;
use super::derive::{fill_by_blocks, log_density};
use super::{Distribution, NORMAL_REACH, ziggurat};
use crate::Error;
use crate::check::{NO_OVERFLOW, finite, positive, require};

/// The skew normal law, with density ∝ φ(z)Φ(shape·z) in z = (x − location)/scale.
///
/// Its CDF has no closed form; [`NumericalInversion`](crate::samplers::NumericalInversion) gives
/// its quantiles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SkewNormal<F = f64> {
    location: F,
    scale: F,
    shape: F,
    /// The weights of a half-normal and of a normal variate.
    weights: [F; 2],
}

impl SkewNormal {
    /// The law that is normal at `shape` 0 and leans right for a positive one.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `scale` is not positive, or draws would overflow.
    #[inline]
    pub fn new(location: f64, scale: f64, shape: f64) -> Result<Self, Error> {
        let reach = finite("location", location)?.abs() + NORMAL_REACH * positive("scale", scale)?;
        require(reach.is_finite(), "scale", NO_OVERFLOW, scale)?;
        let length = libm::hypot(1.0, finite("shape", shape)?);
        let weights = [shape / length, 1.0 / length];
        Ok(Self {
            location,
            scale,
            shape,
            weights,
        })
    }

    /// The location.
    pub fn location(&self) -> f64 {
        self.location
    }

    /// The scale.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// The shape.
    pub fn shape(&self) -> f64 {
        self.shape
    }

    #[inline(always)]
    fn of_normals(&self, first: f64, second: f64) -> f64 {
        self.location + self.scale * (self.weights[0] * first.abs() + self.weights[1] * second)
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], others: &mut [f64]) {
        ziggurat::fill_normal(rng, out, 0.0, 1.0);
        ziggurat::fill_normal(rng, others, 0.0, 1.0);
        combine(out, others, |first, second| self.of_normals(first, second));
    }
}

impl Distribution<f64> for SkewNormal {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.of_normals(ziggurat::normal(rng), ziggurat::normal(rng))
    }
}

fill_by_blocks!(SkewNormal);
log_density!(SkewNormal, |law| skew_normal(
    law.location,
    law.scale,
    law.shape
));
