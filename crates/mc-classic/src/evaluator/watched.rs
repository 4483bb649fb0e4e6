//! Evaluating in calls short enough to be counted, stopped and saved.

#[cfg(feature = "checkpoint")]
use mc_run::Probe;
use mc_run::Runner;

use super::{Evaluator, copy_columns};
#[cfg(feature = "checkpoint")]
use super::{Record, column};
use crate::{FailedEvaluation, Points};

impl Evaluator<'_> {
    /// As [`piece`](Self::piece), looking at the run between calls if it is watched.
    pub(super) fn watched(
        &self,
        runner: &mut Runner<'_>,
        points: Points<'_>,
        offset: usize,
        values: &mut [f64],
        mut passed: Option<&mut Vec<FailedEvaluation>>,
    ) -> Result<(), FailedEvaluation> {
        if !runner.is_watched() {
            return self.piece(points, offset, values, passed);
        }
        let (len, mut start, mut scratch) = (points.len(), 0, Vec::new());
        while start < len {
            if let Some(stop) = runner.stopped() {
                return Err(FailedEvaluation::stopped((offset + start) as u64, stop));
            }
            let part = points.slice(start..len.min(start.saturating_add(self.pace.len())));
            #[cfg(feature = "checkpoint")]
            let part = match self.recall(runner, part) {
                Ok(saved) => {
                    copy_columns(&saved, values, start, self.outputs);
                    runner.advance(1);
                    start += 1;
                    continue;
                }
                Err(unknown) => unknown,
            };
            scratch.resize(
                if part.len() == len {
                    0
                } else {
                    part.len() * self.outputs
                },
                0.0,
            );
            let table = if part.len() == len {
                &mut *values
            } else {
                &mut scratch
            };
            let (outcome, _each) = self.pace.time(runner, part.len(), |_| {
                self.piece(part, offset + start, table, passed.as_deref_mut())
            });
            #[cfg(feature = "checkpoint")]
            if outcome.is_ok() {
                self.keep(runner, part, table, _each);
            }
            copy_columns(&scratch, values, start, self.outputs);
            outcome?;
            runner.advance(part.len() as u64);
            start += part.len();
        }
        Ok(())
    }
}

#[cfg(feature = "checkpoint")]
impl Evaluator<'_> {
    /// Lets a checkpoint keep some of this function's evaluations under `name`, which no other
    /// function of the run may have: a few to tell whether it has changed, and all the slow ones
    /// since the state was last saved.
    #[must_use]
    pub fn recorded_as(self, name: &'static str) -> Self {
        Self {
            record: Some(Record::new(name)),
            ..self
        }
    }

    /// Evaluates again the points that a resumed checkpoint has stored. Call it after resuming.
    ///
    /// # Errors
    ///
    /// If a value has changed.
    pub fn check_probes(&self, runner: &Runner<'_>) -> Result<(), mc_run::Error> {
        let Some(record) = &self.record else {
            return Ok(());
        };
        record.check(runner, |point| {
            if point.len() != self.dimension {
                return Err(crate::Failure::fatal(format!(
                    "the point has {} coordinates",
                    point.len()
                )));
            }
            let mut values = vec![0.0; self.outputs];
            (self.evaluate)(Points::single(point), &mut values).map(|()| values)
        })
    }

    /// The remembered values of the first of `points`, or else the points before the first that
    /// has any.
    fn recall<'p>(&self, runner: &Runner<'_>, points: Points<'p>) -> Result<Vec<f64>, Points<'p>> {
        let Some(record) = self.record.as_ref().filter(|_| runner.is_recalling()) else {
            return Err(points);
        };
        let saved = |index| {
            runner
                .recall(record.name, &points.point(index))
                .filter(|saved| saved.len() == self.outputs)
        };
        saved(0).ok_or_else(|| {
            points.slice(
                0..(1..points.len())
                    .find(|&index| saved(index).is_some())
                    .unwrap_or(points.len()),
            )
        })
    }

    fn keep(
        &self,
        runner: &Runner<'_>,
        points: Points<'_>,
        values: &[f64],
        each: std::time::Duration,
    ) {
        let Some(record) = &self.record else { return };
        let probe = |index| Probe {
            input: points.point(index),
            output: column(values, index, points.len()),
        };
        record.offer(
            runner,
            each,
            self.dimension + self.outputs,
            (0..points.len()).map(probe),
        );
        if Record::is_slow(runner, each) {
            let sound = (0..points.len()).map(probe).filter(Record::is_sound);
            sound.for_each(|probe| runner.remember(record.name, &probe.input, probe.output));
        }
    }
}
