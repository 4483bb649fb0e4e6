//! Finding a step size: a coarse search in each chain, then corrections from all of them.

use mc_simd::{exp, ln, normal_quantile};
use serde::{Deserialize, Serialize};

use super::median;
use crate::Error;

/// No proper target has a scale beyond this, or below its reciprocal.
pub(super) const LARGEST_SCALE: f64 = 1e100;

/// Doubles or halves a step size until single leapfrog steps are only just accurate.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Search {
    step_size: f64,
    may_grow: bool,
    has_grown: bool,
}

impl Search {
    /// For a target whose scale is unknown.
    pub(super) const OPEN: Self = Self {
        step_size: 1.0,
        may_grow: true,
        has_grown: false,
    };

    /// For a fitted mass matrix, under which no target allows much more than a standard normal.
    pub(super) fn fitted(dimension: usize) -> Self {
        Self {
            step_size: (1.6 / (dimension as f64).sqrt().sqrt()).min(1.0),
            may_grow: false,
            has_grown: false,
        }
    }

    pub(crate) fn step_size(&self) -> f64 {
        self.step_size
    }

    /// Takes the acceptance probability of one step, and says whether to try another.
    pub(crate) fn goes_on(&mut self, acceptance: f64) -> Result<bool, Error> {
        const ACCURATE: f64 = 0.6;
        if acceptance > ACCURATE {
            self.has_grown = self.may_grow;
            if self.may_grow {
                self.step_size *= 2.0;
            }
        } else {
            self.may_grow = false;
            self.step_size /= if acceptance > 0.0 || self.has_grown {
                2.0
            } else {
                4.0
            };
        }
        if !(LARGEST_SCALE.recip()..=LARGEST_SCALE).contains(&self.step_size) {
            let step_size = self.step_size;
            return Err(Error::StepSize { step_size });
        }
        Ok(self.may_grow || acceptance <= ACCURATE && !self.has_grown)
    }
}

/// The step size that would give the `target` acceptance rate, from the rate that one gave.
///
/// The energy error is nearly normal, with a spread σ that grows as the square of the step size,
/// and the acceptance rate is 2Φ(−σ/2).
pub(super) fn extrapolate(step_size: f64, acceptance: f64, target: f64) -> f64 {
    let spread = |rate: f64| normal_quantile(1.0 - rate.clamp(1e-4, 1.0 - 1e-6) / 2.0);
    step_size * (spread(target) / spread(acceptance)).sqrt()
}

/// Moves `step_sizes` a share `gain` of the way to their common best value, given each chain's
/// own `wishes`. Returns the factor by which the typical one was off.
///
/// A chain that needs a much smaller step than the rest keeps its own, so that it goes on moving
/// in a narrow mode, and shows that mode in the draws.
pub(super) fn pool(step_sizes: &mut [f64], wishes: &[f64], gain: f64, most_growth: f64) -> f64 {
    const APART: f64 = 2.5;
    let typical = median(wishes.iter().copied());
    let is_apart = |wish: f64| wish * APART < typical;
    let (mut count, mut spreads) = (0.0, 0.0);
    for &wish in wishes.iter().filter(|&&wish| !is_apart(wish)) {
        count += 1.0;
        spreads += (typical / wish) * (typical / wish);
    }
    let wish = typical * (count / spreads).sqrt();
    let current = median(step_sizes.iter().copied());
    let common = current * exp(gain * ln(wish / current)).min(most_growth);
    for (step_size, &own) in step_sizes.iter_mut().zip(wishes) {
        let next = if is_apart(own) {
            own.min(common)
        } else {
            common
        };
        *step_size = next.max(LARGEST_SCALE.recip());
    }
    wish / current
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(mut search: Search, acceptance: impl Fn(f64) -> f64) -> Result<f64, Error> {
        while search.goes_on(acceptance(search.step_size()))? {}
        Ok(search.step_size())
    }

    #[test]
    fn the_search_ends_just_below_the_limit_of_accuracy() {
        for limit in [3e-9, 0.7, 1.5, 5e20] {
            let found = search(Search::OPEN, |step| f64::from(step < limit)).unwrap();
            assert!(found < limit && limit <= 4.0 * found, "{found} for {limit}");
        }
        assert_eq!(search(Search::fitted(1), |_| 1.0).unwrap(), 1.0);
    }

    #[test]
    fn the_search_ends_when_every_step_or_none_is_accurate() {
        for acceptance in [0.0, 1.0] {
            let outcome = search(Search::OPEN, |_| acceptance);
            assert!(matches!(outcome, Err(Error::StepSize { .. })));
        }
    }

    #[test]
    fn only_a_chain_that_is_far_off_keeps_its_own_step_size() {
        let mut step_sizes = [1.0; 4];
        pool(&mut step_sizes, &[0.8, 0.1, 0.8, 0.8], 1.0, 2.0);
        let rounded = step_sizes.map(|step| (step * 1e9).round() / 1e9);
        assert_eq!(rounded, [0.8, 0.1, 0.8, 0.8]);
    }
}
