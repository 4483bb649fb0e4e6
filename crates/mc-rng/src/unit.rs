//! Turning random bits into evenly spaced floats.

use mc_simd::{Lanes, Simd, Words, dispatch};
use rand::Rng;
use rand::distr::{Distribution, Open01, OpenClosed01, StandardUniform};

use crate::bulk::{BLOCK, BulkDistribution, FEW, fill_half_words, fill_words};

/// Uniform on \[0, 1), from the high 53 bits of each word.
#[inline(always)]
pub fn half_open_lanes<S: Simd>(words: Words<S>) -> Lanes<S> {
    Lanes::from_integers(words >> 11) * (f64::EPSILON / 2.0)
}

/// Uniform on (0, 1) and symmetric about ½, from the high 52 bits of each word.
#[inline(always)]
pub fn open_lanes<S: Simd>(words: Words<S>) -> Lanes<S> {
    Lanes::from_bits((words >> 12) | 1f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
}

/// The values min(`start` + `width`·u, `last`), where u is a multiple of ε/2 in \[0, 1).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid<F> {
    pub(crate) start: F,
    pub(crate) width: F,
    pub(crate) last: F,
    /// 1, or 2 where the other fields are halved because the width would overflow.
    pub(crate) factor: F,
}

macro_rules! grid {
    ($float:ty, $word:ty, $signed:ty, $next_word:ident, $fill_words:ident) => {
        impl Grid<$float> {
            const STEP: $float = <$float>::EPSILON / 2.0;

            /// The top bits as a multiple of `STEP`.
            #[inline(always)]
            fn unit(word: $word) -> $float {
                (word >> (<$word>::BITS - <$float>::MANTISSA_DIGITS)) as $signed as $float * Self::STEP
            }

            /// The same value without converting an integer, which few processors do in lanes.
            /// The last bit lowers the 1 that is subtracted by one `STEP`.
            #[inline(always)]
            fn unit_in_bulk(word: $word) -> $float {
                let top = word >> (<$word>::BITS - <$float>::MANTISSA_DIGITS);
                let one = <$float>::to_bits(1.0);
                <$float>::from_bits(one | top >> 1) - <$float>::from_bits(one - (top & 1))
            }

            #[inline(always)]
            fn at(&self, unit: $float) -> $float {
                let value = self.start + self.width * unit;
                self.factor * if value < self.last { value } else { self.last }
            }

            #[inline]
            pub(crate) fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> $float {
                self.at(Self::unit(rng.$next_word()))
            }

            /// Reads `values` as random words and replaces them by draws.
            fn convert(self, values: &mut [$float]) {
                dispatch!(_ => for value in values {
                    *value = self.at(Self::unit_in_bulk(value.to_bits()));
                });
            }

            pub(crate) fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [$float]) {
                if out.len() < FEW {
                    return out.fill_with(|| self.sample(rng));
                }
                for block in out.chunks_mut(BLOCK) {
                    $fill_words(rng, bytemuck::cast_slice_mut(block));
                    self.convert(block);
                }
            }

            /// Reads `values` as random words and replaces them by multiples of `STEP`, after
            /// setting the bits of `odd`, plus `offset`.
            fn convert_unit(values: &mut [$float], odd: bool, offset: $float) {
                let odd = <$word>::from(odd) << (<$word>::BITS - <$float>::MANTISSA_DIGITS);
                dispatch!(_ => for value in values {
                    *value = Self::unit_in_bulk(value.to_bits() | odd) + offset;
                });
            }
        }

        grid!(@unit $float, $fill_words, StandardUniform, false, 0.0);
        grid!(@unit $float, $fill_words, Open01, true, 0.0);
        grid!(@unit $float, $fill_words, OpenClosed01, false, Grid::<$float>::STEP);
    };
    (@unit $float:ty, $fill_words:ident, $law:ty, $odd:expr, $offset:expr) => {
        impl BulkDistribution<$float> for $law {
            fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [$float]) {
                if out.len() < FEW {
                    return out.fill_with(|| self.sample(rng));
                }
                for block in out.chunks_mut(BLOCK) {
                    $fill_words(rng, bytemuck::cast_slice_mut(block));
                    Grid::<$float>::convert_unit(block, $odd, $offset);
                }
            }
        }
    };
}

grid!(f64, u64, i64, next_u64, fill_words);
grid!(f32, u32, i32, next_u32, fill_half_words);

macro_rules! whole_range {
    ($($integer:ty),*) => {$(
        impl BulkDistribution<$integer> for StandardUniform {
            fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [$integer]) {
                rng.fill_bytes(bytemuck::cast_slice_mut(out));
                for value in out {
                    *value = <$integer>::from_le(*value);
                }
            }
        }
    )*};
}

whole_range!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);

impl BulkDistribution<bool> for StandardUniform {}
