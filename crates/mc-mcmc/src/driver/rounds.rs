//! The loop that every sampler runs in: chains advance apart, and meet at the ends of rounds.
//!
//! Every rank holds every chain. It advances its own share, and receives the rest.

use std::iter;
use std::ops::Range;

use mc_classic::check;
use mc_run::Runner;
use serde::{Deserialize, Serialize};

use super::goal::Goal;
use super::plan::{MAX_CHAINS, Plan};
use super::store::Store;
use super::{Pace, Sampler};
use crate::error::{catching, check_count};
use crate::{Error, Fit, RunWarning};

/// How far every chain has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Place {
    pub(super) warmed: usize,
    /// Where the current round of warm-up ends.
    pub(super) round_end: usize,
    /// The steps for each draw, once sampling has begun.
    pub(super) thin: Option<usize>,
    /// The steps since warm-up.
    pub(super) steps: u64,
}

impl Place {
    pub(super) fn draws(&self) -> u64 {
        self.steps / self.thin.unwrap_or(1) as u64
    }
}

pub(super) struct Run<'a, M: Sampler> {
    pub(super) plan: &'a Plan,
    pub(super) sampler: M,
    pub(super) chains: Vec<M::Chain>,
    pub(super) store: Store,
    pub(super) place: Place,
    pace: Pace,
}

/// Starts or resumes, warms up and samples.
pub(super) fn run<M: Sampler>(
    plan: &Plan,
    sampler: M,
    runner: &mut Runner<'_>,
) -> Result<Fit<M::State, M::Tuned>, Error> {
    let mut run = Run::start(plan, sampler, runner)?;
    run.resume(runner)?;
    if run.place.thin.is_none() {
        run.store.check_files(plan.overwrite)?;
        run.warm_up(runner)?;
    }
    let mut warning = None;
    if let Some(thin) = run.place.thin {
        run.store.open_files(run.sampler.max_tree_depth())?;
        warning = run.sample(thin, runner)?;
    } else if let Some(stop) = runner.stopped() {
        warning = Some(RunWarning::Partial { stop });
    }
    run.save(runner)?;

    let Run {
        sampler,
        chains,
        mut store,
        ..
    } = run;
    let mut draws = store.take_draws()?;
    if let Some(limit) = sampler.max_tree_depth() {
        draws = draws.with_max_tree_depth(limit);
    }
    let draws = warning
        .into_iter()
        .fold(draws, mc_diag::Draws::with_warning);
    let (draws, states, tuned) = sampler.finish(chains, draws);
    store.close_files(&draws)?;
    Ok(Fit {
        draws,
        states,
        tuned,
    })
}

impl<'a, M: Sampler> Run<'a, M> {
    fn start(plan: &'a Plan, sampler: M, runner: &mut Runner<'_>) -> Result<Self, Error> {
        plan.fault.clone().map_or(Ok(()), Err)?;
        let count = check_count("chains", sampler.chains(), 1, MAX_CHAINS)?;
        check_count("thin", plan.thin.unwrap_or(1), 1, u32::MAX as usize)?;
        check::positive("the target ESS", plan.target_ess.unwrap_or(1.0))?;

        check::count("warmup", plan.warmup.unwrap_or(0) as u64, 0, 1 << 40)?;

        // The first chain shows how large they all are, before the rest take their memory.
        let start = |chain, runner: &mut Runner<'_>| {
            blaming(chain..chain + 1, || sampler.start(chain, runner))
        };
        let first = start(0, runner)?;
        let store = Store::new(plan, sampler.names(&first), count, is_first_rank(runner))?;
        let mut started: Vec<_> = iter::once(Some(first))
            .chain((1..count).map(|_| None))
            .collect();
        runner.try_for_each(
            started.iter_mut().enumerate().skip(1),
            |runner, (chain, slot)| start(chain, runner).map(|started| *slot = Some(started)),
        )?;
        let chains = started.into_iter().flatten().collect();
        let run = Self {
            plan,
            sampler,
            chains,
            store,
            place: Place::default(),
            pace: Pace::new(),
        };
        run.goal().map(|_| run)
    }

    pub(super) fn goal(&self) -> Result<Goal, Error> {
        Goal::new(
            self.plan,
            self.chains.len(),
            self.store.names.len(),
            self.place.thin.unwrap_or(1),
        )
    }

    /// Goes on until sampling can begin or the run is stopped.
    fn warm_up(&mut self, runner: &mut Runner<'_>) -> Result<(), Error> {
        loop {
            let Place {
                warmed, round_end, ..
            } = self.place;
            if warmed == round_end {
                match catching(|| {
                    self.sampler
                        .pool(&mut self.chains, warmed, self.plan.warmup)
                })? {
                    0 => break,
                    steps => self.place.round_end += steps,
                }
            }
            if !self.goes_on(runner)? {
                return Ok(());
            }
            let steps = self.pace.piece(
                runner,
                warmed as u64,
                (self.place.round_end - warmed) as u64,
            );
            self.advance(runner, steps, |sampler, batch, _, runner| {
                sampler.warm_up(batch, steps as usize, runner)
            })?;
            self.place.warmed += steps as usize;
        }
        self.store.check_files(self.plan.overwrite)?;
        self.place.thin = Some(
            self.plan
                .thin
                .unwrap_or_else(|| self.sampler.default_thin(&self.chains[0])),
        );
        // A run killed from here on must know that the files are its own.
        if self.store.has_files() {
            self.save(runner)?;
        }
        Ok(())
    }

    /// Goes on until the goal is met, or else says why it was not.
    fn sample(
        &mut self,
        thin: usize,
        runner: &mut Runner<'_>,
    ) -> Result<Option<RunWarning>, Error> {
        let goal = self.goal()?;
        loop {
            let (done, kept) = (self.place.steps, self.place.draws() as usize);
            if let Some(ess) = goal
                .check_at(kept)
                .filter(|_| done.is_multiple_of(thin as u64))
                && self.store.reaches_ess(ess)?
            {
                return Ok(None);
            }
            if kept >= goal.most {
                return Ok(self
                    .plan
                    .target_ess
                    .map(|target| RunWarning::EssNotReached {
                        target,
                        draws: kept,
                    }));
            }
            if !self.goes_on(runner)? {
                return Ok(runner.stopped().map(|stop| RunWarning::Partial { stop }));
            }

            let end = goal
                .round_end(kept)
                .min(kept.saturating_add(self.store.room()));
            self.store.reserve(end.max(goal.least) - kept)?;
            let steps = self.pace.piece(
                runner,
                done,
                (end as u64).saturating_mul(thin as u64) - done,
            );
            let old = self.store.kept.rows[0].len();
            let outcome = self.advance(runner, steps, |sampler, batch, rows, runner| {
                sampler.sample(batch, done..done + steps, thin, rows, runner)
            });
            if let Err(error) = outcome {
                return Err(self.salvage(error, old, runner));
            }
            self.store.absorb(old, runner)?;
            self.place.steps += steps;
        }
    }

    /// Reports, saves if that is due, and says whether the run may take another piece.
    fn goes_on(&mut self, runner: &Runner<'_>) -> Result<bool, Error> {
        if runner.save_is_due() {
            self.save(runner)?;
        }
        self.report(runner);
        Ok(runner.stopped().is_none())
    }

    pub(super) fn report(&self, runner: &Runner<'_>) {
        runner.report(|progress| {
            let Place {
                warmed,
                round_end,
                thin,
                steps,
            } = self.place;
            let expected = || {
                self.plan
                    .warmup
                    .unwrap_or_else(|| self.sampler.expected_warmup(&self.chains[0]))
            };
            let warmup = if thin.is_some() {
                warmed
            } else {
                expected().max(round_end)
            };
            let kept = self.place.draws() as usize;
            let draws = self
                .goal()
                .map_or(0, |goal| goal.round_end(kept).max(goal.least));
            let sampling =
                (draws as u64).saturating_mul(thin.or(self.plan.thin).unwrap_or(1) as u64);
            let in_all = |warmup: usize, steps: u64| {
                steps
                    .saturating_add(warmup as u64)
                    .saturating_mul(self.chains.len() as u64)
            };
            progress.done = in_all(warmed, steps);
            progress.total = Some(in_all(warmup, sampling));
            progress.divergences = self.store.kept.divergences;
        });
    }

    /// Takes one piece of `steps` in every chain, calling `task` on each batch.
    fn advance(
        &mut self,
        runner: &mut Runner<'_>,
        steps: u64,
        task: impl Fn(&M, &mut [M::Chain], &mut [Vec<f64>], &mut Runner<'_>) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let Self {
            sampler,
            chains,
            store,
            pace,
            ..
        } = self;
        let (sampler, rows) = (&*sampler, &mut store.kept.rows);
        let (old, is_shared) = (rows[0].len(), runner.rank_among().is_some());
        let is_brief = pace.is_brief(steps, runner);
        let others = pace.share(runner, steps, chains.len(), |runner, own| {
            let (chains, rows) = (&mut chains[own.clone()], &mut rows[own.clone()]);
            let size = sampler.batch_size(own.len().max(1), runner.threads());
            let mut batches = chains
                .chunks_mut(size)
                .zip(rows.chunks_mut(size))
                .enumerate();
            let take =
                |runner: &mut Runner<'_>, (index, (batch, rows)): (usize, (&mut [M::Chain], _))| {
                    let first = own.start + index * size;
                    blaming(first..first + batch.len(), || {
                        task(sampler, batch, rows, runner)
                    })
                };
            match is_brief {
                true => batches.try_for_each(|batch| take(runner, batch))?,
                false => runner.try_for_each(batches, take)?,
            }
            let pack = |(chain, rows): (&M::Chain, &Vec<f64>)| {
                Ok((sampler.save_chain(chain)?, rows[old..].to_vec()))
            };
            chains
                .iter()
                .zip(&*rows)
                .filter(|_| is_shared)
                .map(pack)
                .collect::<Result<Vec<_>, Error>>()
        })?;
        for (chain, (bytes, new)) in others
            .into_iter()
            .flat_map(|(part, packed)| part.zip(packed))
        {
            sampler.restore_chain(&mut chains[chain], &bytes)?;
            rows[chain].extend(new);
        }
        Ok(())
    }

    /// Puts the draws made so far into `error`, and into the files.
    fn salvage(&mut self, mut error: Error, old: usize, runner: &mut Runner<'_>) -> Error {
        if let Error::Chain {
            chains, partial, ..
        } = &mut error
        {
            self.store.cut_back(chains.end, old);
            let draws = self
                .store
                .absorb(old, runner)
                .and_then(|()| self.store.take_draws());
            *partial = draws.ok().filter(|draws| !draws.is_empty()).map(Box::new);
        }
        error
    }
}

pub(super) fn is_first_rank(runner: &Runner<'_>) -> bool {
    runner.rank_among().is_none_or(|(rank, _)| rank == 0)
}

/// Blames `chains` for an error or a panic in `task`.
fn blaming<T>(chains: Range<usize>, task: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catching(task).map_err(|error| error.in_chains(chains))
}
