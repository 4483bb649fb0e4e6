//! Evaluating an integrand on a block, over as many threads as are free.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use mc_run::{Runner, Workspaces};

use crate::{FailedEvaluation, Failure, Integrand, Points};

/// An [`Integrand`] with its workers' scratch space, for those who write an estimator.
///
/// It spreads one block over the runner's threads, so that a slow function uses every core, and
/// traces a failure or a NaN to its point. Infinite values pass.
pub struct Evaluator<'a> {
    dimension: usize,
    outputs: usize,
    names: Vec<String>,
    evaluate: Box<Evaluate<'a>>,
    scratch: Workspaces<Vec<f64>>,
}

type Evaluate<'a> = dyn Fn(Points<'_>, &mut [f64]) -> Result<(), Failure> + Sync + 'a;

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
        self.spread(runner, points, values, false).map(|_| ())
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
        self.spread(runner, points, values, true)
    }

    fn spread(
        &self,
        runner: &mut Runner<'_>,
        points: Points<'_>,
        values: &mut [f64],
        go_on: bool,
    ) -> Result<Vec<FailedEvaluation>, FailedEvaluation> {
        let len = points.len();
        assert_eq!(
            (points.dimension(), values.len()),
            (self.dimension, len * self.outputs)
        );
        if runner.threads() == 1 || len <= 1 {
            let mut failed = Vec::new();
            return self
                .piece(points, 0, values, go_on.then_some(&mut failed))
                .map(|()| failed);
        }
        let piece_len = len.div_ceil(PIECES_PER_THREAD * runner.threads());
        let shared = Mutex::new((values, Vec::new()));
        runner.try_for_each((0..len).step_by(piece_len), |_, start| {
            let piece = points.slice(start..len.min(start + piece_len));
            self.scratch.with(Vec::new, |scratch| {
                scratch.resize(piece.len() * self.outputs, 0.0);
                let mut failed = Vec::new();
                let outcome = self.piece(piece, start, scratch, go_on.then_some(&mut failed));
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
            let has_nan = |output: &[f64]| {
                output[start..end]
                    .iter()
                    .fold(false, |any, x| any | x.is_nan())
            };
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

/// Copies a table of `rows` rows into a wider one, from its column `start` on.
pub(crate) fn copy_columns(narrow: &[f64], wide: &mut [f64], start: usize, rows: usize) {
    let (narrow_len, wide_len) = (narrow.len() / rows, wide.len() / rows);
    for (from, to) in narrow
        .chunks_exact(narrow_len)
        .zip(wide.chunks_exact_mut(wide_len))
    {
        to[start..][..narrow_len].copy_from_slice(from);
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
