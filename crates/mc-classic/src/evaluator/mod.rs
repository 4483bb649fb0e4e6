//! Evaluating an integrand on a block, over as many threads as are free.

mod pace;
#[cfg(feature = "checkpoint")]
mod record;
mod table;
mod watched;

use std::fmt;
use std::sync::{Mutex, PoisonError};

use mc_run::{Runner, Workspaces};

pub(crate) use self::pace::Pace;
#[cfg(feature = "checkpoint")]
pub(crate) use self::record::Record;
use self::table::Outcome;
pub(crate) use self::table::{column, copy_columns, fill_shared};
use crate::{FailedEvaluation, Failure, Integrand, Points};

/// An [`Integrand`] with its workers' scratch space, for those who write an estimator.
///
/// It spreads one block over the runner's threads and ranks, so that a slow function uses every
/// core, and traces a failure or a NaN to its point. Infinite values pass. It counts the run's
/// progress, and when the run is stopped it fails with a [`Failure::stop`].
pub struct Evaluator<'a> {
    dimension: usize,
    outputs: usize,
    names: Vec<String>,
    evaluate: Box<Evaluate<'a>>,
    scratch: Workspaces<Vec<f64>>,
    pace: Pace,
    #[cfg(feature = "checkpoint")]
    record: Option<Record>,
}

type Evaluate<'a> = dyn Fn(Points<'_>, &mut [f64]) -> Result<(), Failure> + Send + Sync + 'a;

/// Pieces for each thread when a block is spread: enough to even out unequal costs.
const PIECES_PER_THREAD: usize = 8;

impl<'a> Evaluator<'a> {
    /// Takes charge of `integrand`.
    pub fn new(integrand: impl Integrand + 'a) -> Self {
        let workspaces = Workspaces::new();
        Self {
            dimension: integrand.dimension(),
            outputs: integrand.outputs(),
            names: integrand.output_names(),
            evaluate: Box::new(move |points, values| {
                workspaces.with(
                    || integrand.workspace(),
                    |workspace| integrand.evaluate(workspace, points, values),
                )
            }),
            scratch: Workspaces::new(),
            pace: Pace::new(),
            #[cfg(feature = "checkpoint")]
            record: None,
        }
    }

    /// The number of coordinates of a point.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The number of values at a point.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// A name for each output, or none.
    pub fn output_names(&self) -> &[String] {
        &self.names
    }

    /// Writes the first output at every point to `values`, then the second, and so on.
    ///
    /// # Errors
    ///
    /// The earliest point that failed or gave NaN, with its index in the block. The values of
    /// the points before it are written.
    ///
    /// # Panics
    ///
    /// If the sizes of `points` or `values` do not suit the integrand.
    pub fn evaluate(
        &self,
        runner: &mut Runner<'_>,
        points: Points<'_>,
        values: &mut [f64],
    ) -> Result<(), FailedEvaluation> {
        self.share(runner, points, values, false).map(|_| ())
    }

    /// Like [`evaluate`](Self::evaluate), but goes on past recoverable failures. It leaves NaN
    /// as their values and lists them in order.
    ///
    /// # Errors
    ///
    /// The earliest fatal failure.
    ///
    /// # Panics
    ///
    /// If the sizes of `points` or `values` do not suit the integrand.
    pub fn evaluate_past_failures(
        &self,
        runner: &mut Runner<'_>,
        points: Points<'_>,
        values: &mut [f64],
    ) -> Result<Vec<FailedEvaluation>, FailedEvaluation> {
        self.share(runner, points, values, true)
    }

    fn share(
        &self,
        runner: &mut Runner<'_>,
        points: Points<'_>,
        values: &mut [f64],
        go_on: bool,
    ) -> Outcome {
        assert_eq!(
            (points.dimension(), values.len()),
            (self.dimension, points.len() * self.outputs)
        );
        fill_shared(
            runner,
            (values, self.outputs),
            points.len(),
            |point| point,
            |runner, range, values| {
                self.spread(
                    runner,
                    points.slice(range.clone()),
                    range.start,
                    values,
                    go_on,
                )
            },
        )
    }

    /// Evaluates `points`, which start at `offset` in their block, on the runner's threads.
    fn spread(
        &self,
        runner: &mut Runner<'_>,
        points: Points<'_>,
        offset: usize,
        values: &mut [f64],
        go_on: bool,
    ) -> Outcome {
        let len = points.len();
        if runner.threads() == 1 || len <= 1 {
            let mut failed = Vec::new();
            return self
                .watched(runner, points, offset, values, go_on.then_some(&mut failed))
                .map(|()| failed);
        }
        let (longest, is_watched) = (
            len.div_ceil(PIECES_PER_THREAD * runner.threads()),
            runner.is_watched(),
        );
        // A stop keeps only the work before the first unfinished piece.
        let piece_len = || {
            if is_watched {
                longest.min(self.pace.len())
            } else {
                longest
            }
        };
        let shared = Mutex::new((values, Vec::new()));
        let pieces = std::iter::successors(Some(0..piece_len()), |last| {
            (last.end < len).then(|| last.end..len.min(last.end + piece_len()))
        });
        runner.try_for_each(pieces, |runner, range| {
            self.scratch.with(Vec::new, |scratch| {
                scratch.resize(range.len() * self.outputs, 0.0);
                let (mut failed, start) = (Vec::new(), range.start);
                let outcome = self.watched(
                    runner,
                    points.slice(range),
                    offset + start,
                    scratch,
                    go_on.then_some(&mut failed),
                );
                let (values, all_failed) =
                    &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
                copy_columns(scratch, values, start, self.outputs);
                all_failed.append(&mut failed);
                outcome
            })
        })?;
        let (_, mut failed) = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        failed.sort_by_key(|failed| failed.index);
        Ok(failed)
    }

    /// Evaluates `points`, which start at `offset` in their block, on this thread. Recoverable
    /// failures go to `passed` if there is one.
    fn piece(
        &self,
        points: Points<'_>,
        offset: usize,
        values: &mut [f64],
        mut passed: Option<&mut Vec<FailedEvaluation>>,
    ) -> Result<(), FailedEvaluation> {
        let len = points.len();
        let goes_on = passed.is_some();
        let mut report = |index: usize, failure: Failure| {
            let failed = FailedEvaluation {
                index: (offset + index) as u64,
                point: points.point(index),
                failure,
            };
            match &mut passed {
                Some(passed) if !failed.failure.is_fatal() => passed.push(failed),
                _ => return Err(failed),
            }
            Ok(())
        };

        // Without failures this is one call. After one, the rest is evaluated apart.
        let (mut start, mut step, mut rest) = (0, len, Vec::new());
        while start < len {
            let part = points.slice(start..len.min(start + step));
            let outcome = if part.len() == len {
                (self.evaluate)(part, values)
            } else {
                rest.resize(part.len() * self.outputs, 0.0);
                let outcome = (self.evaluate)(part, &mut rest);
                copy_columns(&rest, values, start, self.outputs);
                outcome
            };
            let end = match outcome.as_ref().map_err(Failure::index) {
                Ok(()) => start + part.len(),
                Err(Some(index)) if index < part.len() => start + index,
                Err(_) if part.len() == 1 => start,
                Err(_) => {
                    step = 1;
                    continue;
                }
            };
            // Infinities of both signs also give NaN here, and then the search finds nothing.
            let has_nan = |output: &[f64]| mc_simd::slice::sum(&output[start..end]).is_nan();
            if values.chunks_exact(len).any(has_nan) {
                for index in start..end {
                    if values[index..]
                        .iter()
                        .step_by(len)
                        .any(|value| value.is_nan())
                    {
                        report(index, Failure::not_finite(f64::NAN))?;
                    }
                }
            }
            start = end;
            if let Err(failure) = outcome {
                if goes_on {
                    values[start..]
                        .iter_mut()
                        .step_by(len)
                        .for_each(|value| *value = f64::NAN);
                }
                report(start, failure)?;
                start += 1;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Evaluator<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Evaluator")
            .field("dimension", &self.dimension)
            .field("outputs", &self.outputs)
            .finish_non_exhaustive()
    }
}
