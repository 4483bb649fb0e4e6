//! R-hat and effective sample size of chains cut in half.

use std::ops::Range;

use crate::autocorrelation::LagSums;
use crate::sums::{Centre, lagged_products};

/// The shortest chain whose halves both have a variance.
pub(crate) const SHORTEST_CHAIN: usize = 4;

/// Where each half chain lies among the pooled draws. An odd chain's middle draw is in neither
/// half, and a chain that is too short has none.
pub(crate) fn halves(lengths: &[usize]) -> Vec<Range<usize>> {
    let mut halves = Vec::with_capacity(2 * lengths.len());
    let mut start = 0;
    for &length in lengths {
        let (half, end) = (length / 2, start + length);
        if length >= SHORTEST_CHAIN {
            halves.extend([start..start + half, end - half..end]);
        }
        start = end;
    }
    halves
}

/// Half chains, each centred on its own mean, and their variances.
///
/// Each half counts in proportion to its length. For equal lengths that gives the formulas of
/// Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
#[derive(Clone, Debug)]
pub(crate) struct Split {
    values: Vec<f64>,
    halves: Vec<Range<usize>>,
    count: f64,
    /// W, the variance within a half.
    within: f64,
    /// V, which adds the variance between halves.
    total: f64,
}

impl Split {
    /// Takes pooled values of moderate size, from chains of which at least one is long enough.
    pub fn new(mut values: Vec<f64>, lengths: &[usize]) -> Self {
        let halves = halves(lengths);
        let mut squares = 0.0;
        let mut sizes_and_means = Vec::with_capacity(halves.len());
        for half in &halves {
            let half = &mut values[half.clone()];
            let centre = Centre::new(half, 1.0);
            half.iter_mut()
                .for_each(|value| *value = centre.deviation(*value));
            sizes_and_means.push((half.len() as f64, centre.mean()));
            squares += lagged_products(half, 0);
        }
        let count: f64 = sizes_and_means.iter().map(|(size, _)| size).sum();
        let weighted_mean = |of: &dyn Fn(f64) -> f64| {
            sizes_and_means
                .iter()
                .map(|&(size, mean)| size * of(mean))
                .sum::<f64>()
                / count
        };
        // Measured from one of the means, so that equal means have a spread of exactly zero.
        let origin = sizes_and_means[0].1;
        let grand_mean = origin + weighted_mean(&|mean| mean - origin);
        let spread = weighted_mean(&|mean| (mean - grand_mean) * (mean - grand_mean));
        let parts = halves.len() as f64;
        let within = squares / (count - parts);
        let total = squares / count + spread * parts / (parts - 1.0);
        Self {
            values,
            halves,
            count,
            within,
            total,
        }
    }

    /// A function of varying draws can be constant, such as the indicator of not exceeding their
    /// maximum. It shows neither disagreement nor correlation.
    fn is_constant(&self) -> bool {
        self.total == 0.0
    }

    pub fn rhat(&self) -> Option<f64> {
        (!self.is_constant()).then(|| (self.total / self.within).sqrt())
    }

    /// Geyer's initial monotone sequence estimator.
    pub fn ess(&self) -> f64 {
        if self.is_constant() {
            return self.count;
        }
        let halves: Vec<&[f64]> = self
            .halves
            .iter()
            .map(|half| &self.values[half.clone()])
            .collect();
        let longest = halves.iter().map(|half| half.len()).max().unwrap_or(0);
        let mut sums = LagSums::new(&halves);
        let mut rho = |lag| match lag {
            0 => 1.0,
            _ => 1.0 - (self.within - sums.at(lag) / self.count) / self.total,
        };
        let (mut time, mut least_pair) = (-1.0, f64::INFINITY);
        for lag in (0..).step_by(2) {
            let even = rho(lag);
            let pair = even + rho(lag + 1);
            if pair <= 0.0 || lag + 4 >= longest {
                if even > 0.0 || pair >= 0.0 {
                    time += even;
                }
                break;
            }
            least_pair = least_pair.min(pair);
            time += 2.0 * least_pair;
        }
        // Antithetic chains give a time near zero, which is mostly noise.
        self.count / f64::max(time, 1.0 / libm::log10(self.count))
    }
}
