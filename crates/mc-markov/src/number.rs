//! The two kinds of number that solvers work in, and the loops over slices of them.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// 2 to a power from −1022 to 1023.
#[inline]
pub(crate) const fn two_to(power: i32) -> f64 {
    f64::from_bits(((power + 1023) as u64) << 52)
}

/// `f64` or [`Wide`].
pub(crate) trait Number:
    Copy
    + PartialEq
    + Send
    + Sync
    + From<f64>
    + Into<Wide>
    + AddAssign
    + Add<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const ZERO: Self;

    fn from_wide(value: Wide) -> Self;
}

impl Number for f64 {
    const ZERO: Self = 0.0;

    #[inline]
    fn from_wide(value: Wide) -> Self {
        value.to_f64()
    }
}

impl Number for Wide {
    const ZERO: Self = Self {
        exponent: i64::MIN / 4,
        mantissa: 0.0,
    };

    #[inline]
    fn from_wide(value: Wide) -> Self {
        value
    }
}

/// A number with the digits of an `f64` that cannot overflow or underflow:
/// `mantissa × 2^(512 × exponent)`, where the mantissa lies within a factor of 2²⁵⁶ of 1.
///
/// The coarse exponent is usually the same in both terms of a sum, which keeps sums cheap. The
/// derived order is right for numbers that are not negative.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Wide {
    exponent: i64,
    mantissa: f64,
}

impl Wide {
    pub const ONE: Self = Self {
        exponent: 0,
        mantissa: 1.0,
    };
    /// Smaller than any probability that a chain can give rise to.
    pub const VANISHING: Self = Self {
        exponent: -(1 << 40),
        mantissa: 1.0,
    };

    #[inline]
    fn new(mantissa: f64, exponent: i64) -> Self {
        let size = mantissa.abs();
        if (two_to(-256)..two_to(256)).contains(&size) {
            Self { exponent, mantissa }
        } else if size == 0.0 {
            Self::ZERO
        } else if size < 1.0 {
            Self {
                exponent: exponent - 1,
                mantissa: mantissa * two_to(512),
            }
        } else {
            Self {
                exponent: exponent + 1,
                mantissa: mantissa * two_to(-512),
            }
        }
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        let (up, down) = (two_to(512), two_to(-512));
        match self.exponent {
            0 => self.mantissa,
            1 => self.mantissa * up,
            2 => self.mantissa * up * up,
            3.. => self.mantissa * f64::INFINITY,
            -1 => self.mantissa * down,
            -2 => self.mantissa * down * down,
            _ => 0.0,
        }
    }

    #[inline]
    pub fn abs(self) -> Self {
        Self {
            mantissa: self.mantissa.abs(),
            ..self
        }
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    pub fn sqrt(self) -> Self {
        let odd = if self.exponent & 1 == 1 {
            two_to(512)
        } else {
            1.0
        };
        Self::new((self.mantissa * odd).sqrt(), self.exponent >> 1)
    }
}

impl From<f64> for Wide {
    #[inline]
    fn from(value: f64) -> Self {
        let once = Self::new(value, 0);
        Self::new(once.mantissa, once.exponent)
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        match self.exponent - other.exponent {
            0 => Self::new(self.mantissa + other.mantissa, self.exponent),
            1 => Self::new(self.mantissa + other.mantissa * two_to(-512), self.exponent),
            -1 => Self::new(
                self.mantissa * two_to(-512) + other.mantissa,
                other.exponent,
            ),
            2.. => self,
            _ => other,
        }
    }
}

impl AddAssign for Wide {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + Self {
            mantissa: -other.mantissa,
            ..other
        }
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(
            self.mantissa * other.mantissa,
            self.exponent + other.exponent,
        )
    }
}

impl Div for Wide {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        Self::new(
            self.mantissa / other.mantissa,
            self.exponent - other.exponent,
        )
    }
}

pub(crate) fn widen(values: &[f64]) -> Vec<Wide> {
    values.iter().map(|&value| value.into()).collect()
}

pub(crate) fn narrow(values: &[Wide]) -> Vec<f64> {
    values.iter().map(|value| value.to_f64()).collect()
}

/// A pairwise sum, whose error hardly grows with the length.
#[inline]
pub(crate) fn sum<T: Number>(values: &[T]) -> T {
    if values.len() > 256 {
        return sum_halves(values);
    }
    let (fours, rest) = values.as_chunks::<4>();
    let mut totals = [T::ZERO; 4];
    for four in fours {
        totals = std::array::from_fn(|lane| totals[lane] + four[lane]);
    }
    let [a, b, c, d] = totals;
    rest.iter()
        .fold((a + c) + (b + d), |total, &value| total + value)
}

fn sum_halves<T: Number>(values: &[T]) -> T {
    let (first, second) = values.split_at(values.len() / 2);
    sum(first) + sum(second)
}

/// The sum of products, over the length of `left`.
#[inline]
pub(crate) fn dot<T: Number>(left: &[T], right: &[T]) -> T {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<4>(), right[..left.len()].as_chunks::<4>());
    let mut totals = [T::ZERO; 4];
    for (x, y) in left.iter().zip(right) {
        totals = std::array::from_fn(|lane| totals[lane] + x[lane] * y[lane]);
    }
    let [a, b, c, d] = totals;
    let rest = left_rest.iter().zip(right_rest);
    rest.fold((a + c) + (b + d), |total, (&x, &y)| total + x * y)
}

/// Adds `factor × values` to the start of `out`.
#[inline]
pub(crate) fn add_scaled<T: Number>(out: &mut [T], factor: T, values: &[T]) {
    if factor != T::ZERO {
        for (out, &value) in out.iter_mut().zip(values) {
            *out += factor * value;
        }
    }
}

#[inline]
pub(crate) fn scale<T: Number>(values: &mut [T], factor: T) {
    for value in values {
        *value = *value * factor;
    }
}

/// Scales `values` to sum to 1.
pub(crate) fn normalise<T: Number>(values: &mut [T]) {
    let total = sum(values);
    for value in values {
        *value = *value / total;
    }
}

/// The largest of some numbers, or 0.
pub(crate) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_arithmetic_has_the_bits_of_f64_within_its_range() {
        let values = [
            0.0,
            5e-324,
            1e-300,
            3e-78,
            1e-77,
            0.1,
            1.0,
            -7.0,
            1.2e77,
            1e200,
            f64::MAX,
        ];
        for a in values {
            assert_eq!(Wide::from(a).to_f64(), a);
            assert_eq!(Wide::from(a).abs().sqrt().to_f64(), a.abs().sqrt());
            for b in values {
                let (x, y) = (Wide::from(a), Wide::from(b));
                assert_eq!((x + y).to_f64(), a + b);
                assert_eq!((x - y).to_f64(), a - b);
                assert_eq!((x * y).to_f64(), a * b);
                assert_eq!(x.abs() < y.abs(), a.abs() < b.abs());
                assert!(b == 0.0 || (x / y).to_f64() == a / b);
            }
        }
    }

    #[test]
    fn wide_numbers_come_back_from_far_outside_that_range() {
        let tiny = Wide::from(1e-300);
        let far = (0..1000).fold(Wide::ONE, |x, _| x * tiny);
        assert_eq!(far.to_f64(), 0.0);
        let back = (0..1000).fold(far + far, |x, _| x / tiny).to_f64();
        assert!((back - 2.0).abs() < 1e-12);
    }
}
