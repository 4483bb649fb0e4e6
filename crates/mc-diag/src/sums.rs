//! Centring and sums of products that keep their digits.

use mc_simd::dispatch;
use mc_simd::slice::dot;

/// Σ xᵢ·xᵢ₊ₗ, which is 0 for a lag beyond the end.
pub(crate) fn lagged_products(values: &[f64], lag: usize) -> f64 {
    let count = values.len().saturating_sub(lag);
    dot(&values[..count], &values[values.len() - count..])
}

/// Σ term(x), in an order that is the same at every SIMD level.
#[inline(always)]
fn sum_of(values: &[f64], term: impl Fn(f64) -> f64 + Copy) -> f64 {
    const STRANDS: usize = 32;
    let (groups, rest) = values.as_chunks::<STRANDS>();
    let rest: f64 = rest.iter().map(|&value| term(value)).sum();
    if groups.is_empty() {
        return rest;
    }
    let sums = dispatch!(_ => {
        let mut sums = [0.0; STRANDS];
        for group in groups {
            for strand in 0..STRANDS {
                sums[strand] += term(group[strand]);
            }
        }
        sums
    });
    sums.iter().sum::<f64>() + rest
}

/// The power of two at or below the largest size among the values, and at least the least normal
/// number. It is infinite if one of them is not finite.
pub(crate) fn unit(values: &[f64]) -> f64 {
    const EXPONENT: u32 = 0x7ff << 20;
    let largest = dispatch!(_ => {
        let mut largest = 1 << 20;
        for value in values {
            largest = u32::max(largest, (value.to_bits() >> 32) as u32 & EXPONENT);
        }
        largest
    });
    f64::from_bits(u64::from(largest) << 32)
}

/// The mean of finite values, from which it measures them in a unit that keeps even
/// their fourth powers in range.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Centre {
    /// A power of two, so that dividing by it is exact.
    pub unit: f64,
    per_unit: f64,
    /// Summing distances from one value keeps the digits of a small spread at a large offset.
    origin: f64,
    shift: f64,
}

impl Centre {
    /// Takes at least one value, and their [`unit()`] or another that suits them.
    pub fn new(values: &[f64], unit: f64) -> Self {
        let per_unit = 1.0 / unit;
        let origin = values[0] * per_unit;
        let total = sum_of(
            values,
            #[inline(always)]
            move |value| value * per_unit - origin,
        );
        Self {
            unit,
            per_unit,
            origin,
            shift: total / values.len() as f64,
        }
    }

    pub fn mean(self) -> f64 {
        (self.origin + self.shift) * self.unit
    }

    /// A value less the mean, in units.
    #[inline(always)]
    pub fn deviation(self, value: f64) -> f64 {
        value * self.per_unit - self.origin - self.shift
    }

    pub fn deviations(self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.deviation(value)).collect()
    }

    /// The sum of squared deviations, in squared units.
    pub fn squares(self, values: &[f64]) -> f64 {
        sum_of(
            values,
            #[inline(always)]
            move |value| self.deviation(value) * self.deviation(value),
        )
    }
}
