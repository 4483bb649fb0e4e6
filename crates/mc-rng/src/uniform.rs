//! Uniform floats and integers in a range.

use core::fmt::Debug;

use mc_simd::dispatch;
use num_traits::{AsPrimitive, Num};
use rand::Rng;
use rand::distr::Distribution;

use crate::bulk::{BulkDistribution, FEW, fill_half_words, fill_words};
use crate::unit::Grid;
use crate::{Error, Number};

/// The uniform law on a range of floats or integers.
///
/// Integers are exactly uniform. Floats lie on an even grid of 2⁵³ points (2²⁴ for `f32`), and
/// rounding never gives a bound that the range excludes.
///
/// ```
/// use mc_rng::prelude::*;
///
/// let mut rng = SimdRng::seed_from_u64(1);
/// let mut cards = [0u8; 5];
/// Uniform::new(0, 52)?.fill(&mut rng, &mut cards);
/// assert!(cards.iter().all(|&card| card < 52));
///
/// let error = Uniform::new(2.0, 1.0).unwrap_err();
/// assert_eq!(error.to_string(), "low must be below high, got 2.0 and 1.0");
/// # Ok::<(), mc_rng::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uniform<T: UniformNumber> {
    low: T,
    high: T,
    inclusive: bool,
    sampler: T::Sampler,
}

impl<T: UniformNumber> Uniform<T> {
    /// The law on `low..high`.
    ///
    /// # Errors
    ///
    /// If a bound is not finite, or `low` is not below `high`.
    #[inline]
    pub fn new(low: T, high: T) -> Result<Self, Error> {
        Self::checked(low, high, false)
    }

    /// The law on `low..=high`.
    ///
    /// # Errors
    ///
    /// If a bound is not finite, or `low` is above `high`.
    #[inline]
    pub fn new_inclusive(low: T, high: T) -> Result<Self, Error> {
        Self::checked(low, high, true)
    }

    #[inline]
    fn checked(low: T, high: T, inclusive: bool) -> Result<Self, Error> {
        for (name, bound) in [("low", low), ("high", high)] {
            if let Number::Float(value) = bound.number()
                && !value.is_finite()
            {
                return Err(Error::NonFiniteBound { name, value });
            }
        }
        if low > high || (low == high && !inclusive) {
            return Err(Error::EmptyRange {
                low: low.number(),
                high: high.number(),
                inclusive,
            });
        }
        Ok(Self {
            low,
            high,
            inclusive,
            sampler: T::sampler(low, high, inclusive),
        })
    }

    /// The lower bound.
    pub fn low(&self) -> T {
        self.low
    }

    /// The upper bound, as it was given.
    pub fn high(&self) -> T {
        self.high
    }

    /// Whether the upper bound can be drawn.
    pub fn is_inclusive(&self) -> bool {
        self.inclusive
    }
}

impl<T: UniformNumber> TryFrom<core::ops::Range<T>> for Uniform<T> {
    type Error = Error;

    fn try_from(range: core::ops::Range<T>) -> Result<Self, Error> {
        Self::new(range.start, range.end)
    }
}

impl<T: UniformNumber> TryFrom<core::ops::RangeInclusive<T>> for Uniform<T> {
    type Error = Error;

    fn try_from(range: core::ops::RangeInclusive<T>) -> Result<Self, Error> {
        Self::new_inclusive(*range.start(), *range.end())
    }
}

impl<T: UniformNumber> Distribution<T> for Uniform<T> {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        T::sample(&self.sampler, rng)
    }
}

impl<T: UniformNumber> BulkDistribution<T> for Uniform<T> {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [T]) {
        T::fill(&self.sampler, rng, out);
    }
}

/// The types that [`Uniform`] draws: `f32`, `f64` and the integers of up to 64 bits.
pub trait UniformNumber: Num + PartialOrd + Debug + AsPrimitive<f64> + Sealed {}

impl<T: Num + PartialOrd + Debug + AsPrimitive<f64> + Sealed> UniformNumber for T {}

pub trait Sealed: Copy {
    type Sampler: Copy + Debug + PartialEq + Send + Sync;

    fn number(self) -> Number;
    fn sampler(low: Self, high: Self, inclusive: bool) -> Self::Sampler;
    fn sample<R: Rng + ?Sized>(sampler: &Self::Sampler, rng: &mut R) -> Self;
    fn fill<R: Rng + ?Sized>(sampler: &Self::Sampler, rng: &mut R, out: &mut [Self]);
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Sealed for $float {
            type Sampler = Grid<$float>;

            #[inline]
            fn number(self) -> Number {
                Number::Float(self.into())
            }

            #[inline]
            fn sampler(low: Self, high: Self, inclusive: bool) -> Grid<$float> {
                let factor = if (high - low).is_finite() { 1.0 } else { 2.0 };
                let (start, end) = (low / factor, high / factor);
                let last = if inclusive { end } else { end.next_down() };
                Grid { start, width: end - start, last, factor }
            }

            #[inline]
            fn sample<R: Rng + ?Sized>(grid: &Grid<$float>, rng: &mut R) -> Self {
                grid.sample(rng)
            }

            fn fill<R: Rng + ?Sized>(grid: &Grid<$float>, rng: &mut R, out: &mut [Self]) {
                grid.fill(rng, out);
            }
        }
    )*};
}

floats!(f32, f64);

/// The integers `low` + k for k in `0..=reach`, in wrapping arithmetic.
///
/// k is the high half of word × count. Rejecting the words whose low half is among the top
/// (2⁶⁴ mod count) leaves equally many words for each k.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    low: u64,
    reach: u64,
}

/// Below this count, 32-bit words are rejected less than once in 4,096 draws.
const NARROW: u64 = 1 << 20;
const SCRATCH: usize = 256;

impl Span {
    /// The draw for `word`, or for later words if it is rejected.
    #[inline(always)]
    fn at<R: Rng + ?Sized>(&self, mut word: u64, rng: &mut R) -> u64 {
        let Some(count) = self.reach.checked_add(1) else {
            return word;
        };
        loop {
            let product = u128::from(word) * u128::from(count);
            // The first test settles nearly every draw without a division.
            let headroom = !(product as u64);
            if headroom >= count || headroom >= count.wrapping_neg() % count {
                return self.low.wrapping_add((product >> 64) as u64);
            }
            word = rng.next_u64();
        }
    }

    fn fill<T: Copy + 'static, R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [T])
    where
        u64: AsPrimitive<T>,
    {
        if out.len() < FEW {
            out.fill_with(|| self.at(rng.next_u64(), rng).as_());
        } else if self.reach < NARROW {
            let mut words = [0; 2 * SCRATCH];
            for block in out.chunks_mut(words.len()) {
                let words = &mut words[..block.len()];
                fill_half_words(rng, words);
                let any_rejected = scale_half_words(words, self.reach as u32 + 1);
                for (value, &k) in block.iter_mut().zip(&*words) {
                    *value = self.low.wrapping_add(k.into()).as_();
                }
                if any_rejected {
                    for (value, _) in block
                        .iter_mut()
                        .zip(&*words)
                        .filter(|(_, k)| **k == REJECTED)
                    {
                        *value = self.at(rng.next_u64(), rng).as_();
                    }
                }
            }
        } else {
            let mut words = [0; SCRATCH];
            for block in out.chunks_mut(words.len()) {
                fill_words(rng, &mut words[..block.len()]);
                for (value, &word) in block.iter_mut().zip(&words) {
                    *value = self.at(word, rng).as_();
                }
            }
        }
    }
}

const REJECTED: u32 = u32::MAX;

/// Replaces each word by a draw below `count` or by `REJECTED`, and says if any was rejected.
fn scale_half_words(words: &mut [u32], count: u32) -> bool {
    let surplus = count.wrapping_neg() % count;
    dispatch!(_ => {
        let mut any_rejected = false;
        for word in words {
            let product = u64::from(*word) * u64::from(count);
            let rejected = !(product as u32) < surplus;
            any_rejected |= rejected;
            *word = if rejected { REJECTED } else { (product >> 32) as u32 };
        }
        any_rejected
    })
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Sealed for $integer {
            type Sampler = Span;

            #[inline]
            fn number(self) -> Number {
                Number::Integer(self as i128)
            }

            #[inline]
            fn sampler(low: Self, high: Self, inclusive: bool) -> Span {
                let reach = (high as u64).wrapping_sub(low as u64) - u64::from(!inclusive);
                Span { low: low as u64, reach }
            }

            #[inline]
            fn sample<R: Rng + ?Sized>(span: &Span, rng: &mut R) -> Self {
                span.at(rng.next_u64(), rng) as Self
            }

            fn fill<R: Rng + ?Sized>(span: &Span, rng: &mut R, out: &mut [Self]) {
                span.fill(rng, out);
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
