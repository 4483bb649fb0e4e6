//! Uniform points on spheres and in balls.
//!
//! With Z standard normal and E exponential, Z/‖Z‖ is uniform on the sphere, and Z/√(‖Z‖² + 2E)
//! in the ball: its radius has the law of U^(1/d).

use mc_simd::{ln, sqrt};
use rand::Rng;

use super::{MultiDistribution, assert_len, draws_vectors};
use crate::distr::bulk::BLOCK;
use crate::distr::{BulkDistribution, Distribution, LogDensity, StandardNormal, ziggurat};
use crate::special::ln_unit_ball_volume;
use crate::{Error, MAX_DIMENSION, check};

/// The uniform law on the surface of the unit sphere, in any dimension.
///
/// Its density is taken over the sphere's area.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let direction = Sphere::new(100)?.sample(&mut SimdRng::seed_from_u64(1));
/// assert!((direction.iter().map(|x| x * x).sum::<f64>() - 1.0).abs() < 1e-14);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere(usize);

/// The uniform law inside the unit ball, in any dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ball(usize);

#[inline]
fn squared_norm(point: &[f64]) -> f64 {
    point.iter().map(|x| x * x).sum()
}

/// Turns normals into a point of the sphere, or of the ball if `padding` is 2E.
#[inline(always)]
fn normalise(point: &mut [f64], padding: f64) {
    let norm = sqrt(squared_norm(point) + padding);
    point.iter_mut().for_each(|x| *x /= norm);
}

macro_rules! round {
    ($law:ident, solid: $solid:literal) => {
        impl $law {
            /// The law of points with so many coordinates.
            ///
            /// # Errors
            ///
            /// If `dimension` is 0 or above [`MAX_DIMENSION`].
            pub fn new(dimension: usize) -> Result<Self, Error> {
                check::dimension(dimension, MAX_DIMENSION)?;
                Ok(Self(dimension))
            }

            #[inline(always)]
            fn padding<R: Rng + ?Sized>(rng: &mut R) -> f64 {
                if $solid {
                    2.0 * ziggurat::exponential(rng)
                } else {
                    0.0
                }
            }
        }

        impl MultiDistribution<f64> for $law {
            fn sample_len(&self) -> usize {
                self.0
            }

            fn sample_to_slice<R: Rng + ?Sized>(&self, rng: &mut R, output: &mut [f64]) {
                assert_len(output, self.0);
                StandardNormal.fill(rng, output);
                normalise(output, Self::padding(rng));
            }
        }

        draws_vectors!($law, f64);

        #[cfg(feature = "std")]
        impl crate::Law for $law {
            fn dimension(&self) -> usize {
                self.0
            }

            fn sample_points(&self, rng: &mut mc_rng::AnyRng<'_>, points: &mut [f64]) {
                ziggurat::fill_normal(rng, points, 0.0, 1.0);
                let mut factors = super::squared_norms(points, self.0);
                factors
                    .iter_mut()
                    .for_each(|square| *square += Self::padding(rng));
                factors
                    .iter_mut()
                    .for_each(|square| *square = 1.0 / sqrt(*square));
                super::scale_points(points, &factors);
            }

            fn as_transform(&self) -> Option<&dyn crate::Transform> {
                Some(self)
            }
        }

        #[cfg(feature = "std")]
        impl crate::Transform for $law {
            fn transform(&self, points: &mut [f64]) {
                transform(points, self.0, $solid);
            }
        }
    };
}

round!(Sphere, solid: false);
round!(Ball, solid: true);

/// The normals' own length, through its chi-squared CDF, supplies a ball's radius.
#[cfg(feature = "std")]
fn transform(points: &mut [f64], dimension: usize, solid: bool) {
    mc_simd::slice::normal_quantile(points);
    let mut factors = super::squared_norms(points, dimension);
    let d = dimension as f64;
    for (factor, first) in factors.iter_mut().zip(points.iter_mut()) {
        let square = *factor;
        let radius = match solid {
            true => mc_simd::exp(ln(crate::special::gamma_cdf(0.5 * square, 0.5 * d)) / d),
            false => 1.0,
        };
        // The centre of the cube has no direction, so it gets the first axis.
        (*first, *factor) = if square == 0.0 {
            (1.0, radius)
        } else {
            (*first, radius / sqrt(square))
        };
    }
    super::scale_points(points, &factors);
}

/// How far rounding may put a squared norm from 1.
const ROUNDING: f64 = 1e-12;

impl LogDensity<&[f64]> for Sphere {
    fn log_density(&self, point: &[f64]) -> f64 {
        match point.len() == self.0 && (squared_norm(point) - 1.0).abs() <= ROUNDING {
            true => -ln(self.0 as f64) - ln_unit_ball_volume(self.0),
            false => f64::NEG_INFINITY,
        }
    }
}

impl LogDensity<&[f64]> for Ball {
    fn log_density(&self, point: &[f64]) -> f64 {
        match point.len() == self.0 && squared_norm(point) <= 1.0 + ROUNDING {
            true => -ln_unit_ball_volume(self.0),
            false => f64::NEG_INFINITY,
        }
    }
}

#[cfg(feature = "std")]
impl crate::Proposal for Ball {
    fn log_densities(&self, points: crate::Points<'_>, log_densities: &mut [f64]) {
        use crate::distr::bulk::{combine, map};
        log_densities.fill(0.0);
        for coordinate in points.coordinates() {
            combine(log_densities, coordinate, |sum, x| sum + x * x);
        }
        let inside = -ln_unit_ball_volume(self.0);
        map(log_densities, |square| {
            if square <= 1.0 + ROUNDING {
                inside
            } else {
                f64::NEG_INFINITY
            }
        });
    }
}

macro_rules! fixed {
    ($($(#[$doc:meta])* $name:ident: $law:ident($dimension:literal);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name;

        impl Distribution<[f64; $dimension]> for $name {
            #[inline]
            fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> [f64; $dimension] {
                let mut point = core::array::from_fn(|_| ziggurat::normal(rng));
                normalise(&mut point, $law::padding(rng));
                point
            }
        }

        impl BulkDistribution<[f64; $dimension]> for $name {
            fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [[f64; $dimension]]) {
                for block in out.chunks_mut(BLOCK) {
                    ziggurat::fill_normal(&mut rng, block.as_flattened_mut(), 0.0, 1.0);
                    block.iter_mut().for_each(|point| normalise(point, $law::padding(rng)));
                }
            }
        }

        impl LogDensity<[f64; $dimension]> for $name {
            fn log_density(&self, point: [f64; $dimension]) -> f64 {
                $law($dimension).log_density(&point[..])
            }
        }
    )*};
}

fixed! {
    /// The uniform law on the unit circle.
    UnitCircle: Sphere(2);
    /// The uniform law inside the unit circle.
    UnitDisc: Ball(2);
    /// The uniform law on the unit sphere in three dimensions.
    UnitSphere: Sphere(3);
    /// The uniform law inside the unit sphere in three dimensions.
    UnitBall: Ball(3);
}
