//! The normal law.

use num_traits::{AsPrimitive, float::FloatCore};
use rand::Rng;

use super::bulk::{BLOCK, SHORT, map};
use super::derive::{cdf_and_quantile, log_density, same_law};
use super::{BulkDistribution, Distribution, NORMAL_REACH, ziggurat};
use crate::Error;
use crate::check::{NO_OVERFLOW, finite, not_negative};
use crate::special::tails::Tails;

/// The normal law with mean 0 and standard deviation 1, in `f64` or `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StandardNormal;

/// The normal law, in `f64` or `f32`.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let height = Normal::new(170.0, 10.0)?;
/// let mut people = vec![0.0; 10_000];
/// height.fill(&mut SimdRng::seed_from_u64(1), &mut people);
/// let tall = people.iter().filter(|&&x| x > 180.0).count() as f64 / 1e4;
/// assert!((tall - height.survival(180.0)).abs() < 0.02);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal<F = f64> {
    mean: F,
    std_dev: F,
}

impl<F: FloatCore + Into<f64>> Normal<F> {
    /// The law of `mean` + `std_dev`·Z. A `std_dev` of 0 gives a constant, and its sign does not
    /// change the law.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or draws would overflow.
    #[inline]
    pub fn new(mean: F, std_dev: F) -> Result<Self, Error> {
        let (centre, spread): (f64, f64) = (mean.into(), std_dev.into());
        if centre.abs() + NORMAL_REACH * spread.abs() <= F::max_value().into() {
            return Ok(Self { mean, std_dev });
        }
        finite("mean", centre)?;
        finite("std_dev", spread)?;
        Err(Error::parameter("std_dev", NO_OVERFLOW, spread))
    }

    /// The law whose standard deviation is `cv` times its mean.
    ///
    /// # Errors
    ///
    /// If `cv` is negative, or [`new`](Self::new) refuses the result.
    pub fn from_mean_cv(mean: F, cv: F) -> Result<Self, Error> {
        not_negative("cv", cv.into())?;
        Self::new(mean, cv * mean)
    }

    /// `mean` + `std_dev`·`zscore`.
    #[inline]
    pub fn from_zscore(&self, zscore: F) -> F {
        self.mean + self.std_dev * zscore
    }

    /// The mean.
    pub fn mean(&self) -> F {
        self.mean
    }

    /// The standard deviation, with the sign that it was given.
    pub fn std_dev(&self) -> F {
        self.std_dev
    }
}

impl Normal {
    pub(super) fn tails(&self, x: f64) -> Tails {
        if self.std_dev == 0.0 {
            return Tails::outside(x < self.mean);
        }
        Tails::normal((x - self.mean) / self.std_dev.abs())
    }

    pub(super) fn point(&self, wanted: Tails) -> f64 {
        self.at_score(wanted.normal_score())
    }

    fn at_score(&self, z: f64) -> f64 {
        let z = if self.std_dev == 0.0 {
            z.clamp(-1.0, 1.0)
        } else {
            z
        };
        self.mean + self.std_dev.abs() * z
    }

    fn careful_log_density(&self, x: f64) -> f64 {
        super::point_mass_log_density(self.mean, x)
    }
}

log_density!(Normal, |law| normal(law.mean, law.std_dev.abs()) unless law.std_dev == 0.0);
cdf_and_quantile!(
    Normal,
    fn quantiles(&self, probabilities: &mut [f64]) {
        mc_simd::slice::normal_quantile(probabilities);
        self.at_normal_scores(probabilities);
    },
    fn at_normal_scores(&self, scores: &mut [f64]) {
        map(scores, |z| self.at_score(z));
    }
);

impl<F: FloatCore + 'static> Distribution<F> for Normal<F>
where
    f64: AsPrimitive<F>,
{
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> F {
        self.mean + self.std_dev * ziggurat::normal(rng).as_()
    }
}

impl BulkDistribution<f64> for Normal<f64> {
    fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [f64]) {
        if out.len() < SHORT {
            return out.fill_with(|| self.sample(rng));
        }
        ziggurat::fill_normal(&mut rng, out, self.mean, self.std_dev);
    }
}

impl BulkDistribution<f32> for Normal<f32> {
    fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [f32]) {
        if out.len() < SHORT {
            return out.fill_with(|| self.sample(rng));
        }
        let mut wide = [0.0; BLOCK];
        for block in out.chunks_mut(BLOCK) {
            let wide = &mut wide[..block.len()];
            ziggurat::fill_normal(&mut rng, wide, self.mean.into(), self.std_dev.into());
            for (value, wide) in block.iter_mut().zip(wide) {
                *value = *wide as f32;
            }
        }
    }
}

macro_rules! standard {
    ($($float:ty),*) => {$(
        impl Distribution<$float> for StandardNormal {
            #[inline]
            fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> $float {
                ziggurat::normal(rng) as $float
            }
        }

        impl BulkDistribution<$float> for StandardNormal {
            fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [$float]) {
                Normal::<$float> { mean: 0.0, std_dev: 1.0 }.fill(rng, out);
            }
        }
    )*};
}

standard!(f32, f64);
same_law!(StandardNormal, f64, |_law| Normal {
    mean: 0.0,
    std_dev: 1.0
});
