//! Centring and sums of products that keep their digits.

use mc_simd::slice::{dot, sum};

/// Σ xᵢ·xᵢ₊ₗ, which is 0 for a lag beyond the end.
pub(crate) fn lagged_products(values: &[f64], lag: usize) -> f64 {
    let count = values.len().saturating_sub(lag);
    dot(&values[..count], &values[values.len() - count..])
}

/// Subtracts the mean from values, of which there is at least one, and returns it.
pub(crate) fn centre(values: &mut [f64]) -> f64 {
    // Summing distances from one value keeps the digits of a small spread at a large offset.
    let origin = values[0];
    values.iter_mut().for_each(|value| *value -= origin);
    let shift = sum(values) / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= shift);
    origin + shift
}

/// Finite values less their mean, in a unit that keeps even their fourth powers in range.
#[derive(Clone, Debug)]
pub(crate) struct Deviations {
    pub mean: f64,
    /// A power of two, so that dividing by it is exact.
    pub unit: f64,
    pub values: Vec<f64>,
}

impl Deviations {
    pub fn new(values: &[f64]) -> Self {
        const EXPONENT: u64 = 0x7ff << 52;
        let exponents = values.iter().map(|value| value.to_bits() & EXPONENT);
        let unit = f64::from_bits(exponents.fold(f64::MIN_POSITIVE.to_bits(), u64::max));
        let per_unit = 1.0 / unit;
        let mut values: Vec<f64> = values.iter().map(|value| value * per_unit).collect();
        Self {
            mean: centre(&mut values) * unit,
            unit,
            values,
        }
    }

    /// The sum of squares, in squared units.
    pub fn squares(&self) -> f64 {
        lagged_products(&self.values, 0)
    }
}
