//! The evaluations that a run passed over.

use mc_classic::{FailedEvaluation, Warning};
use mc_run::Merge;
use serde::{Deserialize, Serialize};

/// The evaluations that failed in a run that was asked to keep going.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failures {
    /// How many failed.
    pub count: u64,
    /// The first of them, with their inputs: up to 1,000, or 100,000 coordinates in all.
    pub listed: Vec<FailedEvaluation>,
}

impl Failures {
    pub(crate) fn of(listed: Vec<FailedEvaluation>) -> Self {
        let mut failures = Self::default();
        failures.merge(Self {
            count: listed.len() as u64,
            listed,
        });
        failures
    }

    pub(crate) fn warning(&self) -> Option<Warning> {
        (self.count > 0).then_some(Warning::FailedEvaluations { count: self.count })
    }
}

impl Merge for Failures {
    fn merge(&mut self, later: Self) {
        self.count = self.count.saturating_add(later.count);
        if let Some(failed) = later.listed.first() {
            let room = (100_000 / failed.point.len().max(1)).clamp(1, 1000);
            self.listed.extend(
                later
                    .listed
                    .into_iter()
                    .take(room.saturating_sub(self.listed.len())),
            );
        }
    }
}
