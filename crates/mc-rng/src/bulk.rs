//! Drawing many values at once.

use rand::Rng;
use rand::distr::Distribution;

/// Words drawn at a time, so that they are still in the first-level cache when converted.
pub(crate) const BLOCK: usize = 1024;

/// Fewer draws than this are quicker one at a time.
pub(crate) const FEW: usize = 16;

/// A distribution that can fill a slice.
///
/// To give your own [`Distribution`] a `fill` that calls `sample` in a loop, write
/// `impl BulkDistribution<f64> for Mine {}`.
pub trait BulkDistribution<T>: Distribution<T> {
    /// Fills `out` with independent draws.
    ///
    /// They have the law of `sample`, but not its bits.
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [T]) {
        for value in out {
            *value = self.sample(rng);
        }
    }
}

impl<T, D: BulkDistribution<T> + ?Sized> BulkDistribution<T> for &D {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [T]) {
        (**self).fill(rng, out);
    }
}

/// Fills `words` with random bits in one call to the generator. Bulk samplers start here.
#[inline]
pub fn fill_words<R: Rng + ?Sized>(rng: &mut R, words: &mut [u64]) {
    rng.fill_bytes(bytemuck::cast_slice_mut(words));
    for word in words {
        *word = u64::from_le(*word);
    }
}

/// [`fill_words`] for 32-bit words.
#[inline]
pub(crate) fn fill_half_words<R: Rng + ?Sized>(rng: &mut R, words: &mut [u32]) {
    rng.fill_bytes(bytemuck::cast_slice_mut(words));
    for word in words {
        *word = u32::from_le(*word);
    }
}
