//! One generator type for seeded runs and for runs on the caller's generator.

use core::convert::Infallible;
use core::fmt;

use rand::{Rng, TryRng};

use crate::SimdRng;

/// The generator that a method hands to your simulation: a stream of the run's seed, or the
/// generator that you passed to `run_with`.
///
/// It is one concrete type, so a closure needs no annotation and serves both kinds of run. Use
/// it like any [`Rng`], and write your own functions to take `&mut impl Rng`.
pub struct AnyRng<'a>(Source<'a>);

#[expect(
    clippy::large_enum_variant,
    reason = "a stream is made for each block, without allocating"
)]
enum Source<'a> {
    Owned(SimdRng),
    Borrowed(&'a mut dyn Rng),
}

impl<'a> AnyRng<'a> {
    /// Draws from `rng`, taking exactly the words that are asked for.
    #[inline]
    pub fn borrowing(rng: &'a mut dyn Rng) -> Self {
        Self(Source::Borrowed(rng))
    }

    /// The stream that it was made from, or `None` if it borrows a generator.
    #[inline]
    pub fn into_owned(self) -> Option<SimdRng> {
        match self.0 {
            Source::Owned(rng) => Some(rng),
            Source::Borrowed(_) => None,
        }
    }
}

impl From<SimdRng> for AnyRng<'_> {
    #[inline]
    fn from(rng: SimdRng) -> Self {
        Self(Source::Owned(rng))
    }
}

impl TryRng for AnyRng<'_> {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        match &mut self.0 {
            Source::Owned(rng) => rng.try_next_u32(),
            Source::Borrowed(rng) => rng.try_next_u32(),
        }
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        match &mut self.0 {
            Source::Owned(rng) => rng.try_next_u64(),
            Source::Borrowed(rng) => rng.try_next_u64(),
        }
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        match &mut self.0 {
            Source::Owned(rng) => rng.try_fill_bytes(bytes),
            Source::Borrowed(rng) => rng.try_fill_bytes(bytes),
        }
    }
}

impl fmt::Debug for AnyRng<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AnyRng").finish_non_exhaustive()
    }
}
