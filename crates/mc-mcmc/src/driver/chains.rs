//! Any [`Kernel`] as a sampler whose groups are single chains.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use mc_diag::Draws;
use mc_rng::AnyRng;
use mc_run::Runner;

use super::{Sampler, Starts, Stream};
use crate::error::check_size;
use crate::kernel::Tally;
use crate::{Error, Fit, Kernel, Recorder, RunWarning, Warmup};

/// What each chain gets a clone of, and where the chains begin.
pub(super) struct Template<'a, K, T, S, R> {
    /// Behind a lock, so that scratch space need not be `Sync`.
    pub(super) parts: Mutex<(K, T, R)>,
    pub(super) starts: Starts<'a, S>,
    pub(super) chains: usize,
}

/// Aligned so that chains on different threads never write to one cache line.
#[repr(align(128))]
pub(super) struct Chain<K, T, S, R> {
    kernel: K,
    target: T,
    recorder: R,
    state: S,
    stream: Stream,
    /// The numbers of the kernel's statistics and of the variables.
    widths: (usize, usize),
    undefined: u64,
}

impl<K, T, S, R> Sampler for Template<'_, K, T, S, R>
where
    K: Kernel<S, T> + Clone + Send,
    T: Clone + Send,
    S: Clone + Send + Sync,
    R: Recorder<S> + Clone + Send,
{
    type Group = Chain<K, T, S, R>;
    type State = S;
    type Tuned = K;

    fn chains(&self, _: Option<usize>) -> Result<usize, Error> {
        Ok(self.chains)
    }

    fn default_draws(&self) -> usize {
        4000usize.div_ceil(self.chains).max(500)
    }

    fn start(&self, chains: Range<usize>, runner: &mut Runner<'_>) -> Result<Self::Group, Error> {
        let (mut kernel, mut target, mut recorder) = self
            .parts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        let mut stream = Stream::new(runner, chains.start);
        let describe = |state: &S| {
            let mut values = vec![0.0; recorder.names(state).len()];
            recorder
                .record(state, &mut values)
                .map_or(Vec::new(), |()| values)
        };
        let state = stream.with(runner, |rng| {
            self.starts.find(
                chains.start,
                rng,
                |state| kernel.refresh(&mut target, state),
                describe,
            )
        })?;
        let widths = (kernel.statistic_names().len(), recorder.names(&state).len());
        Ok(Chain {
            kernel,
            target,
            recorder,
            state,
            stream,
            widths,
            undefined: 0,
        })
    }

    fn names(&self, first: &Self::Group) -> (Vec<String>, Vec<String>) {
        let mut statistics = first.kernel.statistic_names();
        statistics.push("accept_stat__".into());
        (statistics, first.recorder.names(&first.state))
    }

    fn pool(
        &mut self,
        chains: &mut [Self::Group],
        done: usize,
        asked: Option<usize>,
    ) -> Result<usize, Error> {
        for (number, chain) in chains.iter().enumerate() {
            check_size(
                "the number of variables",
                chain.widths.1,
                chains[0].widths.1,
            )
            .map_err(|error| error.in_chains(number..number + 1))?;
        }
        let progress = |first: &Self::Group| Warmup {
            done,
            total: asked.unwrap_or_else(|| first.kernel.default_warmup(&first.state)),
        };
        let warmup = progress(&chains[0]);
        let mut kernels: Vec<&mut K> = chains.iter_mut().map(|chain| &mut chain.kernel).collect();
        K::pool(&mut kernels, warmup)?;
        // A kernel that now wants less than it has had still gets its last call.
        Ok(match warmup.is_over() {
            true => 0,
            false => progress(&chains[0]).next_round().max(1),
        })
    }

    fn default_thin(&self, chains: &[Self::Group]) -> usize {
        chains[0].kernel.default_thin().max(1)
    }

    fn warm_up(
        &self,
        chain: &mut Self::Group,
        steps: usize,
        runner: &mut Runner<'_>,
    ) -> Result<(), Error> {
        let Chain {
            kernel,
            target,
            state,
            stream,
            ..
        } = chain;
        stream.with(runner, |rng| {
            (0..steps).try_for_each(|_| kernel.warmup_step(target, state, rng).map(drop))
        })
    }

    fn sample(
        &self,
        chain: &mut Self::Group,
        draws: usize,
        thin: usize,
        rows: &mut [Vec<f64>],
        runner: &mut Runner<'_>,
    ) -> Result<(), Error> {
        let Chain {
            kernel,
            target,
            recorder,
            state,
            stream,
            widths,
            undefined,
        } = chain;
        let mut row = vec![0.0; widths.0 + 1 + widths.1];
        let mut draw = |rng: &mut AnyRng<'_>, rows: &mut Vec<f64>| {
            let mut tally = Tally::default();
            for _ in 0..thin {
                tally.add(kernel.step(target, state, rng)?);
            }
            *undefined += tally.undefined;
            row.fill(0.0);
            kernel.statistics(&mut row[..widths.0]);
            row[widths.0] = tally.total().acceptance_probability;
            recorder.record(state, &mut row[widths.0 + 1..])?;
            rows.extend_from_slice(&row);
            Ok(())
        };
        stream.with(runner, |rng| {
            (0..draws).try_for_each(|_| draw(rng, &mut rows[0]))
        })
    }

    fn finish(self, chains: Vec<Self::Group>, mut draws: Draws) -> Fit<S, K> {
        if let count @ 1.. = chains.iter().map(|chain| chain.undefined).sum() {
            draws = draws.with_warning(RunWarning::Undefined { count });
        }
        let tuned = chains[0].kernel.clone();
        Fit {
            draws,
            states: chains.into_iter().map(|chain| chain.state).collect(),
            tuned,
        }
    }
}
