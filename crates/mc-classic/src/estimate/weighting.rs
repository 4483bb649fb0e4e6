//! Multiplying values by weights that are given as logarithms.

use mc_simd::{LANES, Lanes, Real, dispatch, map_lanes};

use super::split_exp;

/// Each row of `table` times the weights, and the power of two that each row is in units of.
pub(super) fn weigh(table: &[f64], log_weights: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (mut weighted, mut exponents) = (Vec::with_capacity(table.len()), Vec::new());
    let (mut weights, mut log_unit) = (Vec::new(), f64::NAN);
    for row in table.chunks_exact(log_weights.len()) {
        let largest = largest_that_counts(row, log_weights);
        let (factor, exponent) = split_exp(largest);
        // Rows without zeros share a unit, and so their exponentials.
        if std::mem::replace(&mut log_unit, largest) != largest {
            log_weights.clone_into(&mut weights);
            dispatch!(simd => map_lanes(simd, &mut weights, #[inline(always)] |log| {
                (log - largest).at_most(log.constant(0.0)).exp() * (factor / 4.0)
            }));
        }
        weighted.extend(
            row.iter()
                .zip(&weights)
                .map(|(value, weight)| value * weight),
        );
        exponents.push(exponent + 2.0);
    }
    (weighted, exponents)
}

/// A weight on a value of 0 must not set the scale, or the others could underflow.
fn largest_that_counts(values: &[f64], log_weights: &[f64]) -> f64 {
    const NONE: f64 = f64::NEG_INFINITY;
    let largest = dispatch!(simd => {
        let none = Lanes::splat(simd, NONE);
        let mut largest = none;
        for (values, log_weights) in values.chunks(LANES).zip(log_weights.chunks(LANES)) {
            let is_zero = Lanes::load(simd, values, 0.0).equal(none.constant(0.0));
            largest = largest.at_least(Lanes::select(is_zero, none, Lanes::load(simd, log_weights, NONE)));
        }
        largest.to_array()
    });
    largest.into_iter().fold(f64::MIN, f64::max)
}
