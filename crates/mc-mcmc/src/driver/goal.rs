//! How many draws a run keeps, and when it asks whether they are enough.

use super::plan::{MAX_VALUES, Plan, Storage};
use crate::Error;
use crate::error::check_count;

/// The draws of each chain.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) least: usize,
    pub(super) most: usize,
    /// The ESS that ends the run between the two.
    pub(super) ess: Option<f64>,
}

impl Goal {
    /// The goal for `chains` whose rows have `width` numbers.
    pub(super) fn new(
        plan: &Plan,
        chains: usize,
        width: usize,
        thin: usize,
    ) -> Result<Self, Error> {
        let fitting = |values: usize| match plan.storage {
            Storage::Memory => values / width / chains,
            _ => usize::MAX >> 1,
        };
        let usual = 4000usize.div_ceil(chains).max(500);
        let open_ended = fitting(1 << 27).min(100_000).max(usual);
        let (least, most, ess) = match (plan.draws, plan.target_ess) {
            (draws, Some(ess)) => (1, draws.unwrap_or(open_ended), Some(ess)),
            (None, None) if plan.tops_up => (
                usual,
                open_ended.min(usual * (600 / thin).clamp(1, 16)),
                Some(1000.0),
            ),
            (draws, None) => (draws.unwrap_or(usual), draws.unwrap_or(usual), None),
        };
        let name = "draws, with this many chains and variables in memory,";
        check_count(name, most, 0, fitting(MAX_VALUES))?;
        Ok(Self { least, most, ess })
    }

    /// The end of the round that goes on from `kept` draws. Rounds grow, so that all the checks of
    /// the ESS cost a few times the last.
    pub(super) fn round_end(&self, kept: usize) -> usize {
        let mut end = 0;
        while end <= kept {
            end += (end / 4).max(125);
        }
        let least = if kept < self.least && self.least > 1 {
            self.least
        } else {
            end
        };
        end.min(least).min(self.most)
    }

    /// The ESS to check for at exactly `kept` draws, if any.
    pub(super) fn check_at(&self, kept: usize) -> Option<f64> {
        self.ess
            .filter(|_| kept >= self.least && self.round_end(kept - 1) == kept)
    }
}
