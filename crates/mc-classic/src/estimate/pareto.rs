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
        let largest = slice::max(excesses);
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
                let k = shape_given(b, excesses);
                // At b = 0 the law is exponential, and −b/k is one over the mean.
                let rate = if k == 0.0 {
                    count / slice::sum(excesses)
                } else {
                    -b / k
                };
                count * (ln(rate) - k - 1.0)
            })
            .collect();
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
    // (1 + s)(1 + t) − 1 = s + t + st keeps its digits for small terms of one sign, so one
    // logarithm can serve eight of them, while their product is far from 0 and from overflow.
    const FACTORS: usize = 8;
    let sum = dispatch!(simd => {
        let mut sum = Lanes::splat(simd, 0.0);
        for chunk in excesses.chunks(FACTORS * LANES) {
            let mut product = Lanes::splat(simd, 0.0);
            for group in chunk.chunks(LANES) {
                let term = Lanes::load(simd, group, 0.0) * -b;
                let joined = product.mul_add(term, product + term);
                if Lanes::any(joined.less(sum.constant(-0.99)) | sum.constant(1e100).less(joined)) {
                    sum += product.ln_1p();
                    product = term;
                } else {
                    product = joined;
                }
            }
            sum += product.ln_1p();
        }
        sum.sum()
    });
    sum / excesses.len() as f64
}
