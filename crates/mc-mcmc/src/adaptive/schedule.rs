//! When the windows of a warm-up end, and how long it should be.

use serde::{Deserialize, Serialize};

use super::MOST_STEPS;
use super::search::Search;
use super::shape::MAX_DENSE;
use super::window::{Mixing, Window};
use crate::MAX_CHAINS;

/// The schedule of one warm-up. Every chain holds the same. It counts the kernel's own steps,
/// which in a random scan are fewer than the driver's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Schedule {
    dimension: usize,
    chains: usize,
    /// The length that the open window should reach.
    length: usize,
    windows: usize,
    /// The windows that reached the needed ESS.
    good_windows: usize,
    pub(super) is_settled: bool,
    /// The steps in all that would be enough, as far as can be told.
    pub(super) wanted: usize,
}

impl Schedule {
    /// The schedule whose first window has `length` steps.
    pub(super) fn new(dimension: usize, chains: usize, length: usize) -> Self {
        let mut schedule = Self {
            dimension,
            chains,
            length,
            windows: 0,
            good_windows: 0,
            is_settled: false,
            wanted: 0,
        };
        schedule.extend_search(Search::stage_length(dimension));
        schedule
    }

    pub(super) fn suits(&self, dimension: usize) -> bool {
        let counts = [self.length, self.windows, self.good_windows, self.wanted];
        self.dimension == dimension
            && (1..=MAX_CHAINS).contains(&self.chains)
            && self.length > 0
            && counts.iter().all(|&count| count < MOST_STEPS)
    }

    /// The most draws that a window keeps over all chains.
    pub(super) fn points(&self) -> usize {
        match self.dimension {
            ..=MAX_DENSE => (80 * self.dimension).max(4096),
            _ => ((1 << 22) / self.dimension).clamp(256, 4096),
        }
    }

    fn capacity(&self) -> usize {
        self.points().div_ceil(self.chains).max(16)
    }

    /// The ESS from which a window gives a good fit.
    fn needed_ess(&self) -> f64 {
        let needed = if self.dimension > MAX_DENSE {
            400
        } else {
            200 + 20 * self.dimension
        };
        needed.min(self.points() / 4) as f64
    }

    /// The steps left after the last fit, to tune a step size to it.
    fn last_steps(&self) -> usize {
        (self.length / 8).clamp(20, 300)
    }

    pub(super) fn open_window(&self) -> Window {
        Window::new(self.length, self.capacity())
    }

    /// Leaves room for a search that has taken `steps` to go on.
    pub(super) fn extend_search(&mut self, steps: usize) {
        self.wanted = self
            .wanted
            .max(2 * steps.min(MOST_STEPS / 4) + 2 * self.length);
    }

    /// Whether no fit would be in time after the next `round`, with so many steps `left`.
    pub(super) fn is_last_chance(&self, left: usize, round: usize) -> bool {
        left.saturating_sub(round) <= self.last_steps()
    }

    /// Whether to fit to a window of `steps`, with so many steps `left` and in a `round`.
    pub(super) fn should_close(&self, steps: usize, left: usize, round: usize) -> bool {
        let enough = if self.is_last_chance(left, round) {
            (self.length / 3).max(20)
        } else {
            self.length
        };
        steps >= enough && left >= self.last_steps() / 2
    }

    /// Plans the next window after `steps` in all. Warm-up gives up on its ESS when an effective
    /// draw takes more than `patience` steps. An intricate fit gets more windows, since each one
    /// reaches further into tails that the last did not cover.
    pub(super) fn close_window(
        &mut self,
        steps: usize,
        mixing: &Mixing,
        patience: f64,
        is_intricate: bool,
    ) {
        let needed = self.needed_ess();
        let is_hopeless = (self.length * self.chains) as f64 >= patience * needed / 2.0;
        self.windows += 1;
        let last_steps = self.last_steps();

        // Draws kept much further apart than the period would make it look longer than it is.
        let longest = self.capacity() as f64 * (mixing.period / 2.0).max(1.0);
        self.length = (1.5 * self.length as f64).min(longest).max(20.0) as usize;
        if !self.is_settled {
            self.good_windows += usize::from(mixing.ess >= needed);
            let is_good =
                self.windows >= 2 && self.good_windows >= if is_intricate { 4 } else { 1 };
            self.is_settled = is_good || (self.windows >= 6 && is_hopeless) || self.windows >= 40;
            self.wanted = match self.is_settled {
                true => steps + last_steps,
                false => (steps + self.length + self.last_steps()) * 11 / 10,
            };
        }
    }
}
