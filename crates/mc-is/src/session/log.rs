//! What a checkpoint holds: the outcome of each step that called the user's functions.
//!
//! A method is a deterministic program apart from those calls. So it resumes by running again from
//! its start, with each finished step answered from the log, and needs no saved state of its own.

use mc_classic::Points;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Log {
    /// The evaluations that the first run was given, which fix the sizes of its rounds.
    pub planned: u64,
    /// The evaluations that the latest run was given.
    pub budget: u64,
    steps: Vec<Step>,
    /// How many steps this run has passed.
    #[serde(skip)]
    passed: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Step {
    /// The number of its first evaluation, and how many it has, in all or in each block.
    pub span: (u64, u64),
    /// A checksum of its points, or 0 for a step in blocks.
    pub checksum: u64,
    pub outcome: Vec<u8>,
}

impl Log {
    pub fn new(budget: u64) -> Self {
        Self {
            planned: budget,
            budget,
            ..Self::default()
        }
    }

    /// The next step, if the saved run took it. An extended run does its last, short step afresh.
    pub fn next(&self, span: (u64, u64)) -> Option<&Step> {
        self.steps.get(self.passed).filter(|step| step.span == span)
    }

    /// Puts `step` in the place of the next one and all after it.
    pub fn write(&mut self, step: Step) {
        self.steps.truncate(self.passed);
        self.steps.push(step);
    }

    pub fn pass(&mut self) {
        self.passed += 1;
    }
}

pub(super) fn checksum(points: Points<'_>) -> u64 {
    let mix = |sum: u64, x: &f64| sum.rotate_left(7).wrapping_add(x.to_bits());
    points.coordinates().flatten().fold(0, mix) | 1
}
