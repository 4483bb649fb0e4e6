//! Any [`Kernel`] as a sampler.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use mc_classic::check;
use mc_diag::Draws;
use mc_rng::{AnyRng, SimdRng};
use mc_run::{Identity, Runner};
use serde::{Deserialize, Serialize};

use super::{Sampler, Starts, Stream};
use crate::error::catching;
use crate::kernel::{DIVERGENT, Tally};
use crate::resumable::{Codec, check_saved, decode, encode};
use crate::{Error, Kernel, Recorder, RunWarning, Warmup};

/// What each chain gets a clone of, and where the chains begin.
pub(super) struct Template<'a, K, T, S, R> {
    /// Behind a lock, so that scratch space need not be `Sync`.
    pub(super) parts: Mutex<(K, T, R)>,
    pub(super) starts: Starts<'a, S>,
    pub(super) chains: usize,
    pub(super) codecs: (Codec<K>, Codec<S>),
}

/// Aligned so that chains on different threads never write to one cache line.
#[derive(Clone)]
#[repr(align(128))]
pub(super) struct Chain<K, T, S, R> {
    kernel: K,
    target: T,
    recorder: R,
    state: S,
    stream: Stream,
    counts: Counts,
    /// Room for the kernel's. A draw has those, the acceptance probability and the variables.
    statistics: Vec<f64>,
    variables: usize,
    divergence_column: Option<usize>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Counts {
    /// Of the steps since the last draw.
    tally: Tally,
    diverged: bool,
    /// Of the steps before it.
    undefined: u64,
}

impl<K: Kernel<S, T>, T, S, R: Recorder<S>> Chain<K, T, S, R> {
    /// The numbers in a draw.
    fn width(&self) -> usize {
        self.statistics.len() + 1 + self.variables
    }

    /// Takes `steps`, and appends their draws to `rows`, those before a failure or a panic too.
    fn sample(
        &mut self,
        steps: Range<u64>,
        thin: u64,
        rows: &mut Vec<f64>,
        rng: &mut AnyRng<'_>,
    ) -> Result<(), Error> {
        // Rows are zeroed a few at a time, and so are still in the cache when they are written.
        let draws_at_a_time = (4096 / self.width() as u64).max(1);
        let (mut start, mut filled) = (steps.start, rows.len());
        let outcome = catching(|| {
            while start < steps.end {
                let end = steps.end.min(start.saturating_add(draws_at_a_time * thin));
                rows.resize(
                    filled + (end / thin - start / thin) as usize * self.width(),
                    0.0,
                );
                self.fill(start..end, thin, rows, &mut filled, rng)?;
                start = end;
            }
            Ok(())
        });
        rows.truncate(filled);
        outcome
    }

    /// Takes `steps`, and writes their draws after the `filled` part of `rows`.
    fn fill(
        &mut self,
        steps: Range<u64>,
        thin: u64,
        rows: &mut [f64],
        filled: &mut usize,
        rng: &mut AnyRng<'_>,
    ) -> Result<(), Error> {
        let width = self.width();
        let Self {
            kernel,
            target,
            recorder,
            state,
            statistics,
            ..
        } = self;
        let (mut counts, mut until_draw) = (self.counts, thin - steps.start % thin);
        for _ in steps {
            counts.tally.add(kernel.step(target, state, rng)?);
            // Thinning must not hide a divergence.
            if let Some(column) = self.divergence_column {
                kernel.statistics(statistics);
                counts.diverged |= statistics[column] != 0.0;
            }
            until_draw -= 1;
            if until_draw == 0 {
                let (own, rest) = rows[*filled..][..width].split_at_mut(statistics.len());
                kernel.statistics(own);
                if let Some(column) = self.divergence_column {
                    own[column] = counts.diverged.into();
                }
                rest[0] = counts.tally.total().acceptance_probability;
                recorder.record(state, &mut rest[1..])?;
                *filled += width;
                let undefined = counts.undefined.saturating_add(counts.tally.undefined);
                (counts, until_draw) = (
                    Counts {
                        undefined,
                        ..Counts::default()
                    },
                    thin,
                );
            }
        }
        self.counts = counts;
        Ok(())
    }
}

impl<K, T, S, R> Sampler for Template<'_, K, T, S, R>
where
    K: Kernel<S, T> + Clone + Send,
    T: Clone + Send,
    S: Clone + Send + Sync,
    R: Recorder<S> + Clone + Send,
{
    type Chain = Chain<K, T, S, R>;
    type State = S;
    type Tuned = K;

    fn chains(&self) -> usize {
        self.chains
    }

    fn start(&self, chain: usize, runner: &mut Runner<'_>) -> Result<Self::Chain, Error> {
        let (mut kernel, mut target, mut recorder) = self
            .parts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        let mut stream = Stream::new(runner, chain);
        let describe = |state: &S| {
            let mut values = vec![0.0; recorder.names(state).len()];
            recorder
                .record(state, &mut values)
                .map_or(Vec::new(), |()| values)
        };
        let check = |state: &S| kernel.refresh(&mut target, state);
        let state = stream.with(runner, |rng| self.starts.find(chain, rng, check, describe))?;
        let names = kernel.statistic_names();
        Ok(Chain {
            statistics: vec![0.0; names.len()],
            variables: recorder.names(&state).len(),
            divergence_column: names.iter().position(|name| name == DIVERGENT),
            counts: Counts::default(),
            kernel,
            target,
            recorder,
            state,
            stream,
        })
    }

    fn names(&self, first: &Self::Chain) -> (Vec<String>, Vec<String>) {
        let mut statistics = first.kernel.statistic_names();
        statistics.push("accept_stat__".into());
        (statistics, first.recorder.names(&first.state))
    }

    fn pool(
        &mut self,
        chains: &mut [Self::Chain],
        done: usize,
        asked: Option<usize>,
    ) -> Result<usize, Error> {
        for (number, chain) in chains.iter().enumerate() {
            check::size(
                "the number of variables",
                chain.variables,
                chains[0].variables,
            )
            .map_err(|error| Error::from(error).in_chains(number..number + 1))?;
        }
        let progress = |first: &Self::Chain| Warmup {
            done,
            total: asked.unwrap_or_else(|| self.expected_warmup(first)),
        };
        let warmup = progress(&chains[0]);
        let mut kernels: Vec<&mut K> = chains.iter_mut().map(|chain| &mut chain.kernel).collect();
        K::pool(&mut kernels, warmup)?;
        // A kernel that now wants less than it has had still gets its last call.
        Ok(if warmup.is_over() {
            0
        } else {
            progress(&chains[0]).next_round().max(1)
        })
    }

    fn expected_warmup(&self, first: &Self::Chain) -> usize {
        first.kernel.default_warmup(&first.state)
    }

    fn warm_up(
        &self,
        batch: &mut [Self::Chain],
        steps: usize,
        runner: &mut Runner<'_>,
    ) -> Result<(), Error> {
        let Chain {
            kernel,
            target,
            state,
            stream,
            ..
        } = &mut batch[0];
        stream.with(runner, |rng| {
            (0..steps).try_for_each(|_| kernel.warmup_step(target, state, rng).map(drop))
        })
    }

    fn default_thin(&self, first: &Self::Chain) -> usize {
        first.kernel.default_thin().max(1)
    }

    fn sample(
        &self,
        batch: &mut [Self::Chain],
        steps: Range<u64>,
        thin: usize,
        rows: &mut [Vec<f64>],
        runner: &mut Runner<'_>,
    ) -> Result<(), Error> {
        let mut stream = std::mem::take(&mut batch[0].stream);
        // Neighbouring chains' buffers have their lengths in one cache line.
        let mut own_rows = std::mem::take(&mut rows[0]);
        let sample = |rng: &mut AnyRng<'_>| batch[0].sample(steps, thin as u64, &mut own_rows, rng);
        let outcome = stream.with(runner, sample);
        (batch[0].stream, rows[0]) = (stream, own_rows);
        outcome
    }

    fn finish(self, chains: Vec<Self::Chain>, mut draws: Draws) -> (Draws, Vec<S>, K) {
        if let count @ 1.. = chains.iter().fold(0, |count, chain| {
            chain.counts.undefined.saturating_add(count)
        }) {
            draws = draws.with_warning(RunWarning::Undefined { count });
        }
        let tuned = chains[0].kernel.clone();
        (
            draws,
            chains.into_iter().map(|chain| chain.state).collect(),
            tuned,
        )
    }

    fn identity(&self) -> Identity {
        Identity::new("MCMC with a kernel")
    }

    /// The draw after a few steps, which shows a change in any closure, even with no density.
    fn fingerprint(&self, first: &Self::Chain) -> Result<Vec<f64>, Error> {
        const STEPS: u64 = 8;
        let mut row = Vec::new();
        first.clone().sample(
            0..STEPS,
            STEPS,
            &mut row,
            &mut SimdRng::stream(0, &[]).into(),
        )?;
        Ok(row)
    }

    fn save_chain(&self, chain: &Self::Chain) -> Result<Vec<u8>, Error> {
        let (kernel, state) = (
            (self.codecs.0.save)(&chain.kernel)?,
            (self.codecs.1.save)(&chain.state)?,
        );
        encode(&(kernel, state, &chain.stream, chain.counts))
    }

    fn restore_chain(&self, chain: &mut Self::Chain, bytes: &[u8]) -> Result<(), Error> {
        let (kernel, state): (Vec<u8>, Vec<u8>);
        (kernel, state, chain.stream, chain.counts) = decode(bytes)?;
        let Tally {
            steps, undefined, ..
        } = chain.counts.tally;
        check_saved(chain.stream.is_seeded() && steps.max(undefined) < 1 << 62)?;
        (self.codecs.0.restore)(&mut chain.kernel, &kernel)?;
        (self.codecs.1.restore)(&mut chain.state, &state)
    }

    fn log_density(&self, chain: &Self::Chain) -> Result<Option<f64>, Error> {
        let mut kernel = chain.kernel.clone();
        kernel.refresh(&mut chain.target.clone(), &chain.state)?;
        Ok(kernel.cached_log_density())
    }
}
