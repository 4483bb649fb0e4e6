//! Turning weighted draws into equally weighted ones.

use mc_rng::prelude::*;
use mc_simd::slice;

/// How [`Weights::resample`](crate::Weights::resample) picks n draws. Under each, a draw of
/// normalised weight w is picked nw times on average.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resampling {
    /// Independent picks, which add the most noise.
    Multinomial,
    /// One independent pick in each n-th of the total weight.
    Stratified,
    /// Evenly spaced picks from one random offset, so each count is nw rounded down or up.
    #[default]
    Systematic,
    /// The whole part of each nw for certain, and independent picks for the rest.
    Residual,
}

impl Resampling {
    /// `count` indices in rising order. Some weight must be positive.
    pub(crate) fn pick(self, weights: &[f64], count: usize, rng: &mut dyn Rng) -> Vec<usize> {
        let total = slice::sum(weights);
        let spacing = total / count as f64;
        match self {
            Self::Multinomial => {
                // Running sums of exponentials are sorted uniforms, up to their total.
                let mut sums = vec![0.0; count + 1];
                Open01.fill(rng, &mut sums);
                slice::ln(&mut sums);
                let mut sum = 0.0;
                for value in &mut sums {
                    sum -= *value;
                    *value = sum;
                }
                let scale = total / sum;
                locate(weights, sums[..count].iter().map(|sum| sum * scale))
            }
            Self::Stratified => {
                let mut offsets = vec![0.0f64; count];
                StandardUniform.fill(rng, &mut offsets);
                locate(
                    weights,
                    (0..count).map(|k| (k as f64 + offsets[k]) * spacing),
                )
            }
            Self::Systematic => {
                let offset: f64 = rng.random();
                locate(weights, (0..count).map(|k| (k as f64 + offset) * spacing))
            }
            Self::Residual => {
                let mut picks = Vec::with_capacity(count);
                let mut remainders = Vec::with_capacity(weights.len());
                for (index, weight) in weights.iter().enumerate() {
                    let expected = weight / spacing;
                    let copies = expected as usize;
                    picks.extend(std::iter::repeat_n(index, copies));
                    remainders.push(expected - copies as f64);
                }
                if picks.len() < count {
                    picks.extend(Self::Multinomial.pick(&remainders, count - picks.len(), rng));
                    // A merge of two sorted runs.
                    picks.sort();
                }
                picks
            }
        }
    }
}

/// The index whose stretch of the running total holds each of the rising `positions`.
fn locate(weights: &[f64], positions: impl Iterator<Item = f64>) -> Vec<usize> {
    // Rounding can put a position past the total.
    let last = weights
        .iter()
        .rposition(|&weight| weight > 0.0)
        .unwrap_or(0);
    let (mut index, mut end) = (0, weights[0]);
    positions
        .map(|position| {
            while end <= position && index < last {
                index += 1;
                end += weights[index];
            }
            index
        })
        .collect()
}
