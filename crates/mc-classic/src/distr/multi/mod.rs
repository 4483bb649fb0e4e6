//! Distributions of vectors.
//!
//! `sample` returns a `Vec`, and [`MultiDistribution::sample_to_slice`] writes one draw without
//! allocating. For many draws of floats at once, use [`Law`](crate::Law).

mod dirichlet;
#[cfg(feature = "multivariate")]
mod elliptical;
mod multinomial;
mod sphere;

use rand::Rng;

pub use dirichlet::Dirichlet;
#[cfg(feature = "multivariate")]
pub use elliptical::{MultivariateNormal, MultivariateT};
pub use multinomial::Multinomial;
pub use sphere::{Ball, Sphere, UnitBall, UnitCircle, UnitDisc, UnitSphere};

/// A distribution whose draws are vectors of one length.
pub trait MultiDistribution<T> {
    /// The length of a draw.
    fn sample_len(&self) -> usize;

    /// Writes one draw.
    ///
    /// # Panics
    ///
    /// If the length of `output` is not [`sample_len`](Self::sample_len).
    fn sample_to_slice<R: Rng + ?Sized>(&self, rng: &mut R, output: &mut [T]);
}

#[inline]
#[track_caller]
fn assert_len<T>(vector: &[T], len: usize) {
    assert_eq!(vector.len(), len, "a vector must have the law's dimension");
}

/// Implements `Distribution` and `BulkDistribution` for vectors from `MultiDistribution`.
macro_rules! draws_vectors {
    ($law:ty, $element:ty) => {
        impl $crate::distr::Distribution<alloc::vec::Vec<$element>> for $law {
            fn sample<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> alloc::vec::Vec<$element> {
                let mut draw = alloc::vec![<$element>::default(); self.sample_len()];
                self.sample_to_slice(rng, &mut draw);
                draw
            }
        }

        impl $crate::distr::BulkDistribution<alloc::vec::Vec<$element>> for $law {
            fn fill<R: rand::Rng + ?Sized>(&self, rng: &mut R, out: &mut [alloc::vec::Vec<$element>]) {
                for draw in out {
                    draw.resize(self.sample_len(), <$element>::default());
                    self.sample_to_slice(rng, draw);
                }
            }
        }
    };
}

use draws_vectors;

/// The sum of the squared coordinates of each point of a block.
#[cfg(feature = "std")]
fn squared_norms(points: &[f64], dimension: usize) -> Vec<f64> {
    let mut sums = vec![0.0; points.len() / dimension];
    for coordinate in points.chunks_exact(sums.len().max(1)) {
        super::bulk::combine(&mut sums, coordinate, |sum, x| sum + x * x);
    }
    sums
}

/// Multiplies each point of a block by its factor.
#[cfg(feature = "std")]
fn scale_points(points: &mut [f64], factors: &[f64]) {
    for coordinate in points.chunks_exact_mut(factors.len().max(1)) {
        super::bulk::combine(coordinate, factors, |x, factor| x * factor);
    }
}
