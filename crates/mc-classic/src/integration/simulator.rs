//! Running a user's simulation, which draws as many numbers as it likes.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use mc_rng::AnyRng;
use mc_run::{Runner, Workspaces};

use crate::evaluator::copy_columns;
use crate::{FailedEvaluation, Failure};

/// Fills a table of each output in turn, from one generator.
type Simulate<'a> = dyn Fn(&mut AnyRng<'_>, &mut [f64]) -> Result<(), Failure> + Sync + 'a;

pub(super) struct Simulator<'a> {
    pub outputs: usize,
    pub names: Vec<String>,
    simulate: Box<Simulate<'a>>,
}

/// Runs that share a stream cannot be spread over threads, and a stream for each would be slow.
/// So a stream serves at most one in this many of the runs before it.
const SHARE: u64 = 32;

impl<'a> Simulator<'a> {
    pub fn scalar<W: Send + 'a>(
        workspace: impl Fn() -> W + Sync + 'a,
        simulate: impl Fn(&mut W, &mut AnyRng<'_>) -> f64 + Sync + 'a,
    ) -> Self {
        let workspaces = Workspaces::new();
        let simulate = move |rng: &mut AnyRng<'_>, values: &mut [f64]| {
            workspaces.with(&workspace, |workspace| {
                values.fill_with(|| simulate(workspace, rng))
            });
            Ok(())
        };
        Self {
            outputs: 1,
            names: Vec::new(),
            simulate: Box::new(simulate),
        }
    }

    pub fn general<W: Send + 'a>(
        names: Vec<String>,
        workspace: impl Fn() -> W + Sync + 'a,
        simulate: impl Fn(&mut W, &mut AnyRng<'_>, &mut [f64]) -> Result<(), Failure> + Sync + 'a,
    ) -> Self {
        let (workspaces, outputs) = (Workspaces::new(), names.len());
        let simulate = move |rng: &mut AnyRng<'_>, values: &mut [f64]| {
            let len = values.len() / outputs;
            workspaces.with(
                || (workspace(), vec![0.0; outputs]),
                |(workspace, row)| {
                    (0..len).try_for_each(|index| {
                        row.fill(0.0);
                        simulate(workspace, rng, row).map_err(|failure| failure.at(index))?;
                        copy_columns(row, values, index, outputs);
                        Ok(())
                    })
                },
            )
        };
        Self {
            outputs,
            names,
            simulate: Box::new(simulate),
        }
    }

    /// Writes the first output of each of `runs`, then the second, and so on.
    pub fn run(
        &self,
        runner: &mut Runner<'_>,
        runs: Range<u64>,
        values: &mut [f64],
    ) -> Result<(), FailedEvaluation> {
        let stream_len = |first: u64| (1 << (first / SHARE).max(1).ilog2()).min(runs.end - first);
        let run_stream = |runner: &mut Runner<'_>, first: u64, values: &mut [f64]| {
            (self.simulate)(&mut runner.rng(&[first]), values).map_err(|failure| FailedEvaluation {
                index: first - runs.start + failure.index().unwrap_or(0) as u64,
                point: Vec::new(),
                failure,
            })
        };
        if runs.start + stream_len(runs.start) == runs.end {
            return run_stream(runner, runs.start, values);
        }
        let next = |&first: &u64| Some(first + stream_len(first)).filter(|&next| next < runs.end);
        let values = Mutex::new(values);
        runner.try_for_each(
            std::iter::successors(Some(runs.start), next),
            |runner, first| {
                let mut part = vec![0.0; stream_len(first) as usize * self.outputs];
                let outcome = run_stream(runner, first, &mut part);
                let mut values = values.lock().unwrap_or_else(PoisonError::into_inner);
                copy_columns(
                    &part,
                    &mut values,
                    (first - runs.start) as usize,
                    self.outputs,
                );
                outcome
            },
        )
    }
}
