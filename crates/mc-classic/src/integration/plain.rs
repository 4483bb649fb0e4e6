//! A run of independent draws.

use mc_run::Runner;

use super::plan::{FIRST_CHECK, Plan};
use crate::designs::Design;
use crate::{Accumulation, Error, Estimates};

#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
struct State {
    values: Accumulation,
    /// The draws at which the tolerance is next checked.
    next_check: u64,
}

impl Plan<'_, '_> {
    pub(super) fn run_plain(&self, runner: &mut Runner<'_>) -> Result<Estimates, Error> {
        let fresh = Accumulation::new(&self.blank, self.block_len);
        let fits = |state: &State| state.values.fits(&fresh) && state.next_check >= FIRST_CHECK;
        let resumed = self.resume(runner, &[], |state| {
            fits(state).then(|| state.values.draws())
        })?;
        let mut state = resumed.unwrap_or(State {
            values: fresh,
            next_check: FIRST_CHECK,
        });
        self.report(runner, state.values.draws(), self.draws, None);
        loop {
            let draws = if self.tolerance.is_some() {
                state.next_check.min(self.draws)
            } else {
                self.draws
            };
            let outcome = self.advance(runner, &Design::Independent, 0, &mut state.values, draws);
            let is_paused = matches!(outcome, Ok(false));
            if is_paused && !runner.pause_is_due() {
                continue;
            }
            let all = state.values.total();
            let estimates = self.estimates(&all, None, all.count());
            let is_over = |estimates| draws == self.draws || self.may_stop(estimates, &all);
            if !is_paused && (outcome.is_err() || estimates.as_ref().map_or(true, is_over)) {
                self.save(runner, &state, true);
                return self.conclude(runner, outcome.err(), estimates, all.count());
            }
            if !is_paused {
                state.next_check = (draws + draws / 4).next_multiple_of(FIRST_CHECK);
            }
            self.report(runner, all.count(), self.draws, estimates.as_ref().ok());
            self.save(runner, &state, false);
        }
    }
}
