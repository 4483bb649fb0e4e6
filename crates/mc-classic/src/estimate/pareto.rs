//! Fitting a generalised Pareto law to the excesses of a tail.

use std::f64::consts::LN_2;

use mc_simd::{LANES, Lanes, Real, dispatch, map_lanes, slice};

/// A generalised Pareto law fitted to the amounts by which values exceed a threshold.
///
/// The fit is Zhang and Stephens's posterior mean, with the shape pulled towards ½ by ten
/// notional observations, as in Pareto-smoothed importance sampling.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParetoFit {
    /// The shape k. The tail falls as x^(−1/k), and is bounded if k is negative.
    pub shape: f64,
    /// The scale σ.
    pub scale: f64,
}

impl ParetoFit {
    /// Fits positive `excesses` in any order, and reorders them. There is no fit to fewer than
    /// five, or where it does not come out finite.
    pub fn new(excesses: &mut [f64]) -> Option<Self> {
        if excesses.len() < 5 {
            return None;
        }
        let count = excesses.len() as f64;
        let (mean, largest) = (slice::sum(excesses) / count, slice::max(excesses));
        let quartile = *excesses
            .select_nth_unstable_by((excesses.len() + 2) / 4 - 1, f64::total_cmp)
            .1;

        // A grid of b = −k/σ, weighted by the profile likelihood.
        let size = 30 + excesses.len().isqrt();
        let node = |index: usize| {
            1.0 / largest + (1.0 - (size as f64 / (index as f64 + 0.5)).sqrt()) / (3.0 * quartile)
        };
        let grid: Vec<f64> = (0..size).map(node).collect();
        let mut shapes = grid.clone();
        shapes_by_products(&mut shapes, excesses);
        for (k, &b) in shapes.iter_mut().zip(&grid) {
            // Factors too near 1 lose digits as they are formed, and huge ones overflow.
            if !(b.abs() * mean > 1e-4 && b.abs() * largest < 1e18) {
                *k = shape_given(b, excesses);
            }
        }
        // At b = 0 the law is exponential, and −b/k is one over the mean.
        let rate = |(b, &k): (&f64, &f64)| if k == 0.0 { 1.0 / mean } else { -b / k };
        let mut weights: Vec<f64> = grid.iter().zip(&shapes).map(rate).collect();
        slice::ln(&mut weights);
        for (weight, k) in weights.iter_mut().zip(shapes) {
            *weight = count * (*weight - k - 1.0);
        }
        let most = slice::max(&weights);
        weights.iter_mut().for_each(|weight| *weight -= most);
        slice::exp(&mut weights);

        let b = slice::dot(&grid, &weights) / slice::sum(&weights);
        let k = shape_given(b, excesses);
        let fit = Self {
            shape: (count * k + 5.0) / (count + 10.0),
            scale: -k / b,
        };
        (fit.shape.is_finite() && fit.scale.is_finite()).then_some(fit)
    }
}

/// The mean of ln(1 − by), which is the likeliest shape for this b.
fn shape_given(b: f64, excesses: &[f64]) -> f64 {
    let sum = dispatch!(simd => {
        let mut sum = Lanes::splat(simd, 0.0);
        for group in excesses.chunks(LANES) {
            sum += (Lanes::load(simd, group, 0.0) * -b).ln_1p();
        }
        sum.sum()
    });
    sum / excesses.len() as f64
}

/// Replaces each b by [`shape_given`] it, from one logarithm of the product of its factors.
fn shapes_by_products(grid: &mut [f64], excesses: &[f64]) {
    /// The factors that are multiplied before their exponent is set aside.
    const FACTORS: usize = 16;
    let (whole, rest) = excesses.as_chunks::<FACTORS>();
    let last = [std::array::from_fn(|index| {
        rest.get(index).copied().unwrap_or(0.0)
    })];
    dispatch!(simd => map_lanes(simd, grid, #[inline(always)] |b| {
        let (slope, one) = (-b, b.constant(1.0));
        let (mut mantissa, mut exponent) = (one, b.constant(0.0));
        for chunks in [whole, &last] {
            for chunk in chunks {
                let mut product = slope.mul_add(b.constant(chunk[0]), one);
                for &excess in &chunk[1..] {
                    product *= slope.mul_add(b.constant(excess), one);
                }
                let parts = (mantissa * product).split_exponent();
                (mantissa, exponent) = (parts.0, exponent + parts.1);
            }
        }
        exponent.mul_add(b.constant(LN_2), mantissa.ln()) / excesses.len() as f64
    }));
}
