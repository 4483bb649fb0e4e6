//! A run of independent randomisations of a point set, in rounds of doubling size.
//!
//! Sobol points go on from where the last round ended. The other sets are not nested, so each
//! round starts afresh, and only a run to a tolerance has more than one.

use std::f64::consts::SQRT_2;

use mc_run::Runner;

use super::plan::{FIRST_CHECK, Plan};
use crate::designs::{Design, MOST_BITS};
use crate::{Accumulation, Accumulator, Error, Estimates, FailedEvaluation, Method};

/// The fewest replicates, before one more for each control. A run to a tolerance has twice as
/// many, since it decides by their error.
pub(super) const REPLICATES: u64 = 16;
/// Sobol replicates of more than 2^this points get there by rounds, so that a run that is stopped
/// has a result and one that has finished can be extended.
const FIRST_SOBOL_BITS: u32 = 12;
/// Replicates of this many blocks keep every thread busy by themselves.
const LONG_REPLICATE: u64 = 64;

#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
struct State {
    /// This round takes each replicate to 2^`bits` points.
    bits: u32,
    /// The draws of earlier rounds that this one does not build on.
    discarded: u64,
    /// Each replicate at the end of the last round.
    earlier: Vec<Accumulator>,
    /// This round's draws of the first replicate and, once it is finished, of the others.
    current: Vec<Accumulation>,
}

struct Rounds<'r, 'p, 'a> {
    plan: &'r Plan<'p, 'a>,
    replicates: u64,
    is_nested: bool,
    state: State,
}

impl Plan<'_, '_> {
    pub(super) fn run_replicated(&self, runner: &mut Runner<'_>) -> Result<Estimates, Error> {
        let is_nested = self.options.method == Method::Sobol;
        let fewest = self.options.controls.len() as u64
            + REPLICATES * if self.tolerance.is_some() { 2 } else { 1 };
        let bits_within = |draws: u64| (draws / fewest).max(1).ilog2();
        let (replicates, bits) = match bits_within(self.draws) {
            _ if self.tolerance.is_some() && self.draws > FIRST_CHECK => {
                (fewest, bits_within(FIRST_CHECK))
            }
            bits => (
                self.draws >> bits,
                if is_nested {
                    bits.min(FIRST_SOBOL_BITS)
                } else {
                    bits
                },
            ),
        };
        let fresh = Accumulation::new(&self.blank, self.block_len);
        let fits = |state: &State| {
            (bits..=MOST_BITS).contains(&state.bits)
                && state.earlier.len() as u64 == if state.bits == bits { 0 } else { replicates }
                && [1, replicates].contains(&(state.current.len() as u64))
                && state.earlier.iter().all(|values| values.fits(&self.blank))
                && state.current.iter().all(|values| values.fits(&fresh))
        };
        let sizes = [
            ("the number of replicates", replicates),
            ("the first size of a replicate", 1 << bits),
        ];
        let resumed = self.resume(runner, &sizes, |state| {
            fits(state).then(|| state.discarded.saturating_add(replicates << state.bits))
        })?;
        let state = resumed.unwrap_or(State {
            bits,
            discarded: 0,
            earlier: Vec::new(),
            current: vec![fresh],
        });
        Rounds {
            plan: self,
            replicates,
            is_nested,
            state,
        }
        .run(runner)
    }
}

impl Rounds<'_, '_, '_> {
    fn run(mut self, runner: &mut Runner<'_>) -> Result<Estimates, Error> {
        let plan = self.plan;
        let dimension = plan.sampling.problem.uniform_dimension().unwrap_or(0);
        let mut designs = Vec::new();
        self.report(runner, None);
        loop {
            let bits = self.state.bits;
            let mut round = runner.stage(if self.is_nested { 0 } else { bits.into() });
            if designs.is_empty() || !self.is_nested {
                let mut rng = round.rng(&[]);
                let design = |_| Design::new(plan.options.method, dimension, bits, &mut rng);
                designs = (0..self.replicates).map(design).collect::<Result<_, _>>()?;
            }
            if let Err(failed) = self.finish_round(&mut round, &designs) {
                plan.save(runner, &self.state, true);
                return plan.conclude(runner, Some(failed), self.partial_estimates(), self.spent());
            }

            let finished = self.finished();
            let discarded = if self.is_nested { 0 } else { self.spent() };
            let is_last =
                bits == MOST_BITS || discarded + (self.replicates << (bits + 1)) > plan.draws;
            let needs_estimates = is_last || plan.tolerance.is_some() || runner.is_watched();
            let summary = needs_estimates
                .then(|| self.estimates(&finished))
                .transpose()?;
            let mut so_far = None;
            if let Some((estimates, all)) = summary {
                if is_last || (plan.may_stop(&estimates, &all) && self.was_foreseen(&estimates)) {
                    plan.save(runner, &self.state, true);
                    return plan.conclude(runner, None, Ok(estimates), self.spent());
                }
                self.report(runner, Some(&estimates));
                so_far = Some(all);
            }
            // The values so far show which later ones are too ordinary to keep.
            let kept = self
                .is_nested
                .then(|| so_far.unwrap_or_else(|| self.merged(&finished)));
            let like = kept.as_ref().unwrap_or(&plan.blank);
            let current = vec![Accumulation::new(like, plan.block_len)];
            self.state = State {
                bits: bits + 1,
                discarded,
                earlier: finished,
                current,
            };
            plan.save(runner, &self.state, false);
        }
    }

    /// An error from a few replicates is noisy, and stopping the first time that it looks small
    /// would pick out the low ones. So it must be small by far, or follow from the last round's.
    fn was_foreseen(&self, estimates: &Estimates) -> bool {
        self.plan.is_met(estimates, 0.5)
            || self
                .estimates(&self.state.earlier)
                .is_ok_and(|(last, _)| self.plan.is_met(&last, SQRT_2))
    }

    /// The number of this round's first point in a replicate, and how many it adds.
    fn span(&self) -> (u64, u64) {
        let end = 1 << self.state.bits;
        let start = if self.is_nested && !self.state.earlier.is_empty() {
            end / 2
        } else {
            0
        };
        (start, end - start)
    }

    fn spent(&self) -> u64 {
        // What threads did beyond the first unfinished replicate depends on their timing.
        let draws = || self.state.current.iter().map(Accumulation::draws);
        let finished = draws().take_while(|&draws| draws == self.span().1).count();
        let this_round: u64 = draws().take(finished + 1).sum();
        self.state.discarded + self.replicates * self.span().0 + this_round
    }

    fn report(&self, runner: &Runner<'_>, estimates: Option<&Estimates>) {
        let size = 1 << (self.plan.draws / self.replicates).ilog2();
        self.plan
            .report(runner, self.spent(), self.replicates * size, estimates);
    }

    fn finish_round(
        &mut self,
        runner: &mut Runner<'_>,
        designs: &[Design],
    ) -> Result<(), FailedEvaluation> {
        let (plan, (start, len)) = (self.plan, self.span());
        let block_len = plan.block_len;
        let before = self.state.discarded + self.replicates * start;
        let advance = |runner: &mut Runner<'_>, number: usize, values: &mut Accumulation| {
            let before = (before + number as u64 * len) * plan.sampling.evaluations_per_draw();
            let outcome = plan.advance(
                &mut runner.stage(number as u64),
                &designs[number],
                start,
                values,
                len,
            );
            outcome.map_err(|failed| FailedEvaluation {
                index: before + failed.index,
                ..failed
            })
        };
        // Only the leading runner can pause or use other ranks, so it takes the replicates in turn.
        let in_turn = plan.is_shared(runner) || len >= LONG_REPLICATE * block_len as u64;
        for number in 0..if in_turn { designs.len() } else { 1 } {
            while !advance(runner, number, &mut self.state.current[number])? {
                if runner.pause_is_due() {
                    self.report(runner, self.partial_estimates().as_ref().ok());
                    plan.save(runner, &self.state, false);
                }
            }
            if self.state.current.len() == 1 {
                // The first replicate shows the others which values are too ordinary to keep.
                let others = Accumulation::new(&self.state.current[0].total(), block_len);
                self.state.current.resize(designs.len(), others);
            }
        }
        runner.try_for_each(
            self.state.current.iter_mut().enumerate(),
            |runner, (number, values)| {
                while !advance(runner, number, values)? {}
                Ok(())
            },
        )
    }

    /// All the draws of each replicate, up to the first that has not finished this round.
    fn finished(&self) -> Vec<Accumulator> {
        let (start, len) = self.span();
        let finished = self
            .state
            .current
            .iter()
            .take_while(|values| values.draws() == len);
        let whole = finished.enumerate().map(|(number, values)| {
            let mut values = values.total();
            if start > 0 {
                values.merge(self.state.earlier[number].clone());
            }
            values
        });
        whole.collect()
    }

    fn merged(&self, replicates: &[Accumulator]) -> Accumulator {
        let mut all = self.plan.blank.clone();
        replicates
            .iter()
            .for_each(|values| all.merge(values.clone()));
        all
    }

    /// The estimates from these replicates, and all their values.
    fn estimates(&self, replicates: &[Accumulator]) -> Result<(Estimates, Accumulator), Error> {
        let (all, mut means) = (self.merged(replicates), self.plan.blank.clone());
        replicates
            .iter()
            .for_each(|values| means.push_mean_of(values));
        Ok((self.plan.estimates(&all, Some(&means), self.spent())?, all))
    }

    /// The best that can be said in the middle of a round.
    fn partial_estimates(&self) -> Result<Estimates, Error> {
        let finished = self.finished();
        let best = if 2 * finished.len() >= self.state.earlier.len() {
            &finished
        } else {
            &self.state.earlier
        };
        self.estimates(best)
            .map(|(estimates, _)| estimates)
            .or_else(|error| match self.plan.options.method {
                // Some of the strata are no sample of the whole.
                Method::Stratified => Err(error),
                // Taking evenly spread points as independent overstates their error.
                _ => self
                    .plan
                    .estimates(&self.state.current[0].total(), None, self.spent()),
            })
    }
}
