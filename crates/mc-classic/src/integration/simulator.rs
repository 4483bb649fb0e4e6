//! Running a user's simulation, which draws as many numbers as it likes.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use mc_rng::{AnyRng, SimdRng};
use mc_run::{Runner, Workspaces};

use crate::evaluator::{Pace, copy_columns, fill_shared};
#[cfg(feature = "checkpoint")]
use crate::evaluator::{Record, column};
use crate::points::write_column;
use crate::{FailedEvaluation, Failure};

/// Fills a table of each output in turn, from one generator.
type Simulate<'a> = dyn Fn(&mut AnyRng<'_>, &mut [f64]) -> Result<(), Failure> + Send + Sync + 'a;

pub(super) struct Simulator<'a> {
    pub outputs: usize,
    pub names: Vec<String>,
    simulate: Box<Simulate<'a>>,
    pace: Pace,
    #[cfg(feature = "checkpoint")]
    record: Record,
}

/// Runs that share a stream cannot be spread over threads, and a stream for each would be slow.
/// So a stream serves at most one in this many of the runs before it.
const SHARE: u64 = 32;

impl<'a> Simulator<'a> {
    fn new(outputs: usize, names: Vec<String>, simulate: Box<Simulate<'a>>) -> Self {
        Self {
            outputs,
            names,
            simulate,
            pace: Pace::new(),
            #[cfg(feature = "checkpoint")]
            record: Record::new("simulation"),
        }
    }

    pub fn scalar<W: Send + 'a>(
        workspace: impl Fn() -> W + Send + Sync + 'a,
        simulate: impl Fn(&mut W, &mut AnyRng<'_>) -> f64 + Send + Sync + 'a,
    ) -> Self {
        let workspaces = Workspaces::new();
        let simulate = move |rng: &mut AnyRng<'_>, values: &mut [f64]| {
            workspaces.with(&workspace, |workspace| {
                values.fill_with(|| simulate(workspace, rng))
            });
            Ok(())
        };
        Self::new(1, Vec::new(), Box::new(simulate))
    }

    pub fn general<W: Send + 'a>(
        names: Vec<String>,
        workspace: impl Fn() -> W + Send + Sync + 'a,
        simulate: impl Fn(&mut W, &mut AnyRng<'_>, &mut [f64]) -> Result<(), Failure> + Send + Sync + 'a,
    ) -> Self {
        let (workspaces, outputs) = (Workspaces::new(), names.len());
        let simulate = move |rng: &mut AnyRng<'_>, values: &mut [f64]| {
            let len = values.len() / outputs;
            workspaces.with(
                || (workspace(), Vec::new()),
                |(workspace, tile)| {
                    (0..len).try_for_each(|index| {
                        write_column(tile, (values, outputs, len), index, |column| {
                            simulate(workspace, rng, column).map_err(|failure| failure.at(index))
                        })
                    })
                },
            )
        };
        Self::new(outputs, names, Box::new(simulate))
    }

    /// Writes the first output of each of `runs`, then the second, and so on. A failure's index
    /// counts from the first of them.
    pub fn run(
        &self,
        runner: &mut Runner<'_>,
        runs: Range<u64>,
        values: &mut [f64],
    ) -> Result<(), FailedEvaluation> {
        let next = |&first: &u64| {
            (first < runs.end).then(|| runs.end.min(first + (1 << (first / SHARE).max(1).ilog2())))
        };
        // Where each stream starts, and then the end.
        let cuts: Vec<u64> = std::iter::successors(Some(runs.start), next).collect();
        let column = |stream: usize| (cuts[stream] - runs.start) as usize;
        let outcome = fill_shared(
            runner,
            (values, self.outputs),
            cuts.len() - 1,
            column,
            |runner, streams, values| {
                let run_stream = |runner: &mut Runner<'_>, stream: usize, values: &mut [f64]| {
                    self.run_stream(runner, cuts[stream], values)
                        .map_err(|failure| FailedEvaluation {
                            index: (column(stream) + failure.index().unwrap_or(0)) as u64,
                            point: Vec::new(),
                            failure,
                        })
                };
                if streams.len() == 1 {
                    return run_stream(runner, streams.start, values).map(|()| Vec::new());
                }
                let (values, origin) = (Mutex::new(values), column(streams.start));
                let outcome = runner.try_for_each(streams, |runner, stream| {
                    let mut part = vec![0.0; (column(stream + 1) - column(stream)) * self.outputs];
                    let outcome = run_stream(runner, stream, &mut part);
                    let mut values = values.lock().unwrap_or_else(PoisonError::into_inner);
                    copy_columns(&part, &mut values, column(stream) - origin, self.outputs);
                    outcome
                });
                outcome.map(|()| Vec::new())
            },
        );
        outcome.map(|_| ())
    }

    /// Fills `values` with the runs of the stream that starts at run number `first`.
    fn run_stream(
        &self,
        runner: &mut Runner<'_>,
        first: u64,
        values: &mut [f64],
    ) -> Result<(), Failure> {
        if !runner.is_watched() {
            return (self.simulate)(&mut runner.rng(&[first]), values);
        }
        #[cfg(feature = "checkpoint")]
        let (len, name) = (values.len() / self.outputs, self.record.name);
        #[cfg(feature = "checkpoint")]
        if runner.is_recalling()
            && let Some(saved) = runner.recall(name, &[first as f64])
            && saved.len() == values.len()
        {
            values.copy_from_slice(&saved);
            runner.advance(len as u64);
            return Ok(());
        }
        let _each = self.run_watched(runner, first, values)?;
        #[cfg(feature = "checkpoint")]
        {
            if Record::is_slow(runner, _each) {
                runner.remember(name, &[first as f64], values.to_vec());
            }
            let probe = || mc_run::Probe {
                input: vec![first as f64],
                output: column(values, 0, len),
            };
            self.record
                .offer(runner, _each, 1 + self.outputs, std::iter::once_with(probe));
        }
        Ok(())
    }

    /// Goes through a stream in calls short enough to be counted and stopped. Returns the time
    /// of a run.
    fn run_watched(
        &self,
        runner: &mut Runner<'_>,
        first: u64,
        values: &mut [f64],
    ) -> Result<Duration, Failure> {
        let len = values.len() / self.outputs;
        let mut stream = runner
            .seed()
            .map(|seed| AnyRng::from(SimdRng::stream(seed, &[first])));
        let (mut done, mut each, mut part) = (0, Duration::ZERO, Vec::new());
        while done < len {
            runner
                .stopped()
                .map_or(Ok(()), |stop| Err(Failure::stopped(stop).at(done)))?;
            let count = self.pace.len().min(len - done);
            let table = if count == len {
                &mut *values
            } else {
                resized(&mut part, count * self.outputs)
            };
            let outcome;
            (outcome, each) = self.pace.time(runner, count, |runner| match &mut stream {
                Some(stream) => (self.simulate)(stream, table),
                None => (self.simulate)(&mut runner.rng(&[]), table),
            });
            if count < len {
                copy_columns(&part, values, done, self.outputs);
            }
            outcome.map_err(|failure| {
                let index = done + failure.index().unwrap_or(0);
                failure.at(index)
            })?;
            runner.advance(count as u64);
            done += count;
        }
        Ok(each)
    }

    /// Repeats the runs that a resumed checkpoint has stored.
    #[cfg(feature = "checkpoint")]
    pub fn check_probes(&self, runner: &Runner<'_>) -> Result<(), mc_run::Error> {
        self.record.check(runner, |input| {
            let key: Vec<u64> = input.iter().map(|&first| first as u64).collect();
            let (mut rng, mut values) = (
                SimdRng::stream(runner.seed().unwrap_or(0), &key).into(),
                vec![0.0; self.outputs],
            );
            (self.simulate)(&mut rng, &mut values).map(|()| values)
        })
    }
}

fn resized(buffer: &mut Vec<f64>, len: usize) -> &mut [f64] {
    buffer.resize(len, 0.0);
    buffer
}
