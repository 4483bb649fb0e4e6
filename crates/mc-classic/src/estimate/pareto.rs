//! Fitting a generalised Pareto law to the excesses of a tail.

use mc_simd::{LANES, Lanes, Real, dispatch, ln, slice};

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
        let grid: Vec<f64> = (0..size)
            .map(|index| {
                1.0 / largest
                    + (1.0 - (size as f64 / (index as f64 + 0.5)).sqrt()) / (3.0 * quartile)
            })
            .collect();
        let mut weights: Vec<f64> = grid
            .iter()
            .map(|&b| {
                let k = shape_given(b, excesses, mean, largest);
                // At b = 0 the law is exponential, and −b/k is one over the mean.
                let rate = if k == 0.0 { 1.0 / mean } else { -b / k };
                count * (ln(rate) - k - 1.0)
            })
            .collect();
        let most = slice::max(&weights);
        weights.iter_mut().for_each(|weight| *weight -= most);
        slice::exp(&mut weights);

        let b = slice::dot(&grid, &weights) / slice::sum(&weights);
        let k = shape_given(b, excesses, mean, largest);
        let fit = Self {
            shape: (count * k + 5.0) / (count + 10.0),
            scale: -k / b,
        };
        (fit.shape.is_finite() && fit.scale.is_finite()).then_some(fit)
    }
}

/// The mean of ln(1 − by), which is the likeliest shape for this b.
fn shape_given(b: f64, excesses: &[f64], mean: f64, largest: f64) -> f64 {
    const FACTORS: usize = 16;
    // One logarithm can serve many factors, unless they are so near 1 that forming them loses
    // digits, or so large that their product overflows.
    let can_multiply = b.abs() * mean > 0.01 && b.abs() * largest < 1e18;
    let sum = dispatch!(simd => {
        let mut sum = Lanes::splat(simd, 0.0);
        if can_multiply {
            for chunk in excesses.chunks(FACTORS * LANES) {
                let mut product = sum.constant(1.0);
                for group in chunk.chunks(LANES) {
                    product *= Lanes::load(simd, group, 0.0).mul_add(sum.constant(-b), sum.constant(1.0));
                }
                sum += product.ln();
            }
        } else {
            for group in excesses.chunks(LANES) {
                sum += (Lanes::load(simd, group, 0.0) * -b).ln_1p();
            }
        }
        sum.sum()
    });
    sum / excesses.len() as f64
}
