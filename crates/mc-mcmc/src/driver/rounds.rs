//! The loop that every sampler runs in: groups of chains advance apart and meet at round ends.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mc_diag::{Draws, Trace, Undefined};
use mc_run::Runner;

use super::plan::{MAX_CHAINS, MAX_VALUES, Plan};
use crate::error::{check_count, check_positive, check_size};
use crate::{Error, Fit, RunWarning};

/// A way to advance chains. Chains that share vector registers form a group; otherwise a group is
/// one chain.
pub(crate) trait Sampler: Sync + Sized {
    /// Everything about a group that changes, its streams included.
    type Group: Send;
    type State;
    type Tuned;

    /// The number of chains, given the user's choice.
    fn chains(&self, asked: Option<usize>) -> Result<usize, Error>;

    /// The draws of each chain unless the user chose.
    fn default_draws(&self) -> usize {
        1000
    }

    /// The chains in each group but the last.
    fn group_size(&self) -> usize {
        1
    }

    /// Finds the starts of `chains`.
    fn start(&self, chains: Range<usize>, runner: &mut Runner<'_>) -> Result<Self::Group, Error>;

    /// The names of a row's statistics, and of the variables that follow them.
    fn names(&self, first: &Self::Group) -> (Vec<String>, Vec<String>);

    /// Called before warm-up and after each of its rounds, with the steps `done` and those that
    /// the user `asked` for. Returns the next round's steps, or 0 to begin sampling.
    fn pool(
        &mut self,
        groups: &mut [Self::Group],
        done: usize,
        asked: Option<usize>,
    ) -> Result<usize, Error>;

    /// Takes `steps` warm-up steps in each chain.
    fn warm_up(
        &self,
        group: &mut Self::Group,
        steps: usize,
        runner: &mut Runner<'_>,
    ) -> Result<(), Error>;

    /// The steps for each draw unless the user chose. It is asked after warm-up.
    fn default_thin(&self, _groups: &[Self::Group]) -> usize {
        1
    }

    /// Appends `draws` rows to each chain's buffer, which has room for them, taking `thin` steps
    /// for each.
    fn sample(
        &self,
        group: &mut Self::Group,
        draws: usize,
        thin: usize,
        rows: &mut [Vec<f64>],
        runner: &mut Runner<'_>,
    ) -> Result<(), Error>;

    /// Adds the sampler's warnings and final states to the draws.
    fn finish(self, groups: Vec<Self::Group>, draws: Draws) -> Fit<Self::State, Self::Tuned>;
}

/// Starts, warms up and samples.
pub(crate) fn run<M: Sampler>(
    plan: &Plan,
    mut sampler: M,
    runner: &mut Runner<'_>,
) -> Result<Fit<M::State, M::Tuned>, Error> {
    let chains = check_count("chains", sampler.chains(plan.chains)?, 1, MAX_CHAINS)?;
    check_count("thin", plan.thin.unwrap_or(1), 1, usize::MAX)?;
    check_positive("the target ESS", plan.target_ess.unwrap_or(1.0))?;
    let layout = Layout {
        chains,
        group_size: sampler.group_size(),
    };

    let mut started: Vec<_> = (0..chains.div_ceil(layout.group_size))
        .map(|_| None)
        .collect();
    layout.each_group(runner, &mut started, |runner, chains, slot| {
        *slot = Some(sampler.start(chains, runner)?);
        Ok(())
    })?;
    let mut groups: Vec<M::Group> = started.into_iter().flatten().collect();
    let mut store = Store::new(plan, sampler.names(&groups[0]), chains)?;
    let limit = store.draw_limit(plan, sampler.default_draws())?;

    let mut done = 0;
    while let steps @ 1.. = sampler.pool(&mut groups, done, plan.warmup)? {
        layout.each_group(runner, &mut groups, |runner, _, group| {
            sampler.warm_up(group, steps, runner)
        })?;
        done += steps;
    }

    let thin = plan.thin.unwrap_or_else(|| sampler.default_thin(&groups));
    let mut kept = 0;
    let mut unmet = plan.target_ess;
    let (least, mut limit) = (limit, limit);
    let tops_up = plan.tops_up && plan.draws.is_none() && unmet.is_none();
    if tops_up {
        limit *= (600 / thin).clamp(1, 16);
    }
    while kept < limit {
        let draws = round_length(kept).min(limit - kept);
        store.reserve(if unmet.is_some() { draws } else { limit - kept });
        let work = groups
            .iter_mut()
            .zip(store.rows.chunks_mut(layout.group_size));
        let outcome = layout.each_group(runner, work, |runner, _, (group, rows)| {
            sampler.sample(group, draws, thin, rows, runner)
        });
        if let Err(error) = outcome {
            return Err(store.salvage(error, kept, layout));
        }
        kept += draws;
        if tops_up && kept >= least && store.reaches_ess(1000.0) {
            break;
        }
        if unmet
            .take_if(|&mut target| store.reaches_ess(target))
            .is_some()
        {
            break;
        }
    }

    let mut draws = Draws::new(store.names, store.rows)?;
    if let Some(target) = unmet {
        draws = draws.with_warning(RunWarning::EssNotReached {
            target,
            draws: kept,
        });
    }
    Ok(sampler.finish(groups, draws))
}

/// The draws in the round that follows `kept` of them. Rounds grow, so that all the checks of a
/// stopping rule cost a few times the last.
fn round_length(kept: usize) -> usize {
    (kept / 4).max(125)
}

#[derive(Clone, Copy)]
struct Layout {
    chains: usize,
    group_size: usize,
}

impl Layout {
    /// Calls `task` with each group's chains and item, and blames those chains for an error or a
    /// panic.
    fn each_group<I: IntoIterator<IntoIter: Send>>(
        self,
        runner: &mut Runner<'_>,
        items: I,
        task: impl Fn(&mut Runner<'_>, Range<usize>, I::Item) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        runner.try_for_each(items.into_iter().enumerate(), |runner, (group, item)| {
            let first = group * self.group_size;
            let chains = first..self.chains.min(first + self.group_size);
            catching(|| task(runner, chains.clone(), item)).map_err(|error| error.in_chains(chains))
        })
    }
}

/// Turns a panic in `task` into an error.
pub(crate) fn catching<T>(task: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    fn describe(payload: Box<dyn Any + Send>) -> Error {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Error::Panic {
            message: text.unwrap_or("a value that is not text").into(),
        }
    }
    catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|payload| Err(describe(payload)))
}

/// The rows of every chain so far.
struct Store {
    names: Vec<String>,
    /// The columns of the variables, with the last one found short of its ESS first.
    variables: Vec<usize>,
    rows: Vec<Vec<f64>>,
}

impl Store {
    fn new(
        plan: &Plan,
        (mut names, mut variables): (Vec<String>, Vec<String>),
        chains: usize,
    ) -> Result<Self, Error> {
        if let Some(chosen) = &plan.names {
            check_size("the number of names", chosen.len(), variables.len())?;
            variables.clone_from(chosen);
        }
        mc_diag::check_names(&variables)?;
        names.append(&mut variables);
        mc_diag::check_names(&names)?;
        let variables = (0..names.len())
            .filter(|&column| !names[column].ends_with("__"))
            .collect();
        Ok(Self {
            names,
            variables,
            rows: vec![Vec::new(); chains],
        })
    }

    /// The most draws that each chain will keep.
    fn draw_limit(&self, plan: &Plan, default: usize) -> Result<usize, Error> {
        const OPEN_ENDED_DRAWS: usize = 100_000;
        const OPEN_ENDED_VALUES: usize = 1 << 27;
        let fitting = |values: usize| values / self.names.len() / self.rows.len();
        let default = match plan.target_ess {
            Some(_) => fitting(OPEN_ENDED_VALUES)
                .min(OPEN_ENDED_DRAWS)
                .max(default),
            None => default,
        };
        let name = "draws, with this many chains and variables,";
        check_count(name, plan.draws.unwrap_or(default), 0, fitting(MAX_VALUES))
    }

    fn reserve(&mut self, draws: usize) {
        for rows in &mut self.rows {
            rows.reserve_exact(draws * self.names.len());
        }
    }

    /// Whether some variable varies, and all that do have this ESS in the bulk and the tails.
    fn reaches_ess(&mut self, target: f64) -> bool {
        let mut any_varies = false;
        for place in 0..self.variables.len() {
            let (column, width) = (self.variables[place], self.names.len());
            let trace = Trace::new(
                self.rows
                    .iter()
                    .map(|rows| rows[column..].iter().step_by(width)),
            );
            let reached = match trace.ess_bulk() {
                Err(Undefined::Constant) => continue,
                // A variable with few values may have no tail to speak of.
                Ok(bulk) => bulk >= target && !trace.ess_tail().is_ok_and(|tail| tail < target),
                Err(_) => false,
            };
            if !reached {
                self.variables.swap(0, place);
                return false;
            }
            any_varies = true;
        }
        any_varies
    }

    /// Puts the draws made so far into `error`. Later groups are cut back to the `kept` draws of
    /// the last whole round, since how far they came depends on the threads.
    fn salvage(mut self, mut error: Error, kept: usize, layout: Layout) -> Error {
        if let Error::Chain {
            chains, partial, ..
        } = &mut error
        {
            let width = self.names.len();
            let later = chains.end.next_multiple_of(layout.group_size);
            for (chain, rows) in self.rows.iter_mut().enumerate() {
                let whole = if chain < later {
                    rows.len() / width
                } else {
                    kept
                };
                rows.truncate(whole * width);
            }
            let draws = Draws::new(self.names, self.rows).ok();
            *partial = draws.filter(|draws| !draws.is_empty()).map(Box::new);
        }
        error
    }
}
