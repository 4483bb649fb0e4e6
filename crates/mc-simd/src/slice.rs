//! Lane functions and sums over whole slices.
//!
//! An element's result depends neither on its position nor on the length of the slice.

use crate::{LANES, Lanes, Real, Simd, dispatch, map_lanes};

macro_rules! in_place {
    ($($name:ident $what:literal),*) => {$(
        #[doc = concat!("Replaces each value x by ", $what, ".")]
        pub fn $name(values: &mut [f64]) {
            dispatch!(simd => map_lanes(simd, values, #[inline(always)] |x| crate::$name(x)));
        }
    )*};
}

in_place!(exp "eˣ", ln "ln x", normal_quantile "the standard normal quantile Φ⁻¹(x)");

/// Independent running results, which hide the latency of an addition.
const STRANDS: usize = 4;

/// Folds `left` and `right`, of equal length, into running results that start at `start`.
/// `step` must leave its result unchanged when both arguments are `padding`.
#[inline(always)]
fn fold<S: Simd>(
    simd: S,
    [left, right]: [&[f64]; 2],
    start: f64,
    padding: f64,
    step: impl Fn(Lanes<S>, Lanes<S>, Lanes<S>) -> Lanes<S>,
) -> [Lanes<S>; STRANDS] {
    let mut strands = [Lanes::splat(simd, start); STRANDS];
    let (left, left_rest) = left.as_chunks::<{ STRANDS * LANES }>();
    let (right, right_rest) = right.as_chunks::<{ STRANDS * LANES }>();
    for (left, right) in left.iter().zip(right) {
        for (index, strand) in strands.iter_mut().enumerate() {
            let a = Lanes::load(simd, &left[index * LANES..], padding);
            let b = Lanes::load(simd, &right[index * LANES..], padding);
            *strand = step(*strand, a, b);
        }
    }
    for (left, right) in left_rest.chunks(LANES).zip(right_rest.chunks(LANES)) {
        let a = Lanes::load(simd, left, padding);
        strands[0] = step(strands[0], a, Lanes::load(simd, right, padding));
    }
    strands
}

#[inline(always)]
fn total<S: Simd>([a, b, c, d]: [Lanes<S>; STRANDS]) -> f64 {
    ((a + b) + (c + d)).sum()
}

/// The sum of the values, in a fixed order.
pub fn sum(values: &[f64]) -> f64 {
    dispatch!(simd => total(fold(simd, [values; 2], 0.0, 0.0, #[inline(always)] |sum, x, _| sum + x)))
}

/// Σ aᵢbᵢ, in a fixed order.
///
/// # Panics
///
/// If the lengths differ.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len(), "a dot product needs equal lengths");
    dispatch!(simd => total(fold(simd, [a, b], 0.0, 0.0, #[inline(always)] |sum, x, y| x.mul_add(y, sum))))
}

/// The largest value that is not NaN, or −∞ if there is none.
pub fn max(values: &[f64]) -> f64 {
    const NONE: f64 = f64::NEG_INFINITY;
    dispatch!(simd => {
        let [a, b, c, d] = fold(simd, [values; 2], NONE, NONE, #[inline(always)] |most, x, _| most.at_least(x));
        a.at_least(b).at_least(c.at_least(d)).to_array().into_iter().fold(NONE, f64::at_least)
    })
}

/// ln Σ eˣ, without overflow. It is −∞ for no values, and NaN if any value is.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let largest = max(values);
    let shift = if largest.is_finite() { largest } else { 0.0 };
    let scaled = dispatch!(simd => {
        let mut sum = Lanes::splat(simd, 0.0);
        for group in values.chunks(LANES) {
            sum += (Lanes::load(simd, group, f64::NEG_INFINITY) - shift).exp();
        }
        sum.sum()
    });
    shift + crate::ln(scaled)
}
