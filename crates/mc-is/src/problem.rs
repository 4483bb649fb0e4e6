//! A target and a function, evaluated on a proposal's draws.

use mc_classic::{Evaluator, Integrand, MAX_DIMENSION, Points, Proposal, Target, check, target};

use crate::Error;
use crate::draws::Draws;
use crate::rows::{any, gather, places, scatter};
use crate::session::{BELOW_INFINITY, FINITE, Outcome, Session};

const NO_WEIGHT: f64 = f64::NEG_INFINITY;

/// Without a target the measure is volume, and without a function the draws get no values.
#[derive(Debug, Default)]
pub(crate) struct Problem<'a> {
    target: Option<Evaluator<'a>>,
    function: Option<Evaluator<'a>>,
}

impl<'a> Problem<'a> {
    pub fn with_target(self, target: impl Target + 'a) -> Self {
        let target = Some(Evaluator::new(target::log_density_of(target)).recorded_as("target"));
        Self { target, ..self }
    }

    pub fn with_function(self, function: impl Integrand + 'a) -> Self {
        let function = Some(Evaluator::new(function).recorded_as("function"));
        Self { function, ..self }
    }

    pub fn has_target(&self) -> bool {
        self.target.is_some()
    }

    pub fn outputs(&self) -> usize {
        self.function.as_ref().map_or(0, Evaluator::outputs)
    }

    pub fn output_names(&self) -> &[String] {
        self.function.as_ref().map_or(&[], Evaluator::output_names)
    }

    /// Checks that the problem suits a proposal of this dimension.
    pub fn check(&self, dimension: usize) -> Result<(), Error> {
        check::dimension(dimension, MAX_DIMENSION)?;
        let parts = [
            ("the target's dimension", &self.target),
            ("the function's dimension", &self.function),
        ];
        for (name, part) in parts {
            let given = part.as_ref().map_or(dimension, Evaluator::dimension);
            check::size(name, given, dimension)?;
        }
        Ok(())
    }

    pub fn functions(&self) -> Vec<&Evaluator<'a>> {
        self.target.iter().chain(&self.function).collect()
    }

    /// Replaces `draws` by `len` from `proposal`, and evaluates them.
    pub fn fill(
        &self,
        session: &mut Session<'_, '_>,
        proposal: &dyn Proposal,
        len: u64,
        draws: &mut Draws,
    ) -> Outcome {
        draws.renew(session, proposal, len);
        self.evaluate(session, draws)
    }

    /// As [`evaluate`](Self::evaluate), in growing slices if the run may be stopped between the
    /// target and the function, which would leave no draw whole.
    pub fn evaluate_gradually(&self, session: &mut Session<'_, '_>, draws: &mut Draws) -> Outcome {
        if !(self.has_target() && session.runner.is_watched()) {
            return self.evaluate(session, draws);
        }
        let (mut slices, mut outcome, mut start) = (Vec::new(), Ok(()), 0);
        while outcome.is_ok() && start < draws.len() {
            let end = draws.len().min(start + (start / 4).max(16));
            let mut slice = draws.slice(start..end);
            outcome = self.evaluate(session, &mut slice);
            slices.push(slice);
            start = end;
        }
        *draws = Draws::join(draws.dimension, &slices);
        outcome
    }

    /// Adds the target's log density to the weights and finds the function's values. After a
    /// failure it leaves just the draws before it.
    ///
    /// A draw without weight goes no further, since a function need not exist there. One that
    /// fails and is passed over loses its weight.
    pub fn evaluate(&self, session: &mut Session<'_, '_>, draws: &mut Draws) -> Outcome {
        let (mut outcome, first) = (Ok(()), draws.first);
        let parts = [(&self.target, BELOW_INFINITY), (&self.function, FINITE)];
        for (is_target, (part, allowed)) in [true, false].into_iter().zip(parts) {
            let (Some(part), len @ 1..) = (part, draws.len()) else {
                continue;
            };
            let mut values = std::mem::take(&mut draws.values);
            values.clear();
            values.resize(len * part.outputs(), 0.0);
            let called = if any(&draws.log_weights, |log| log == NO_WEIGHT) {
                let live = places(&draws.log_weights, |log| log != NO_WEIGHT);
                let coordinates = gather(&draws.coordinates, len, &live);
                let points = Points::new(&coordinates, draws.dimension);
                let mut found = vec![0.0; live.len() * part.outputs()];
                let number = |index: usize| first + live[index] as u64;
                let called = session.call((part, allowed), points, &number, &mut found);
                if !live.is_empty() {
                    scatter(&found, &live, &mut values, len);
                }
                called
            } else {
                let number = |index: usize| first + index as u64;
                session.call((part, allowed), draws.points(), &number, &mut values)
            };
            if any(&values, f64::is_nan) {
                for place in places(&values, f64::is_nan) {
                    (values[place], draws.log_weights[place % len]) = (0.0, NO_WEIGHT);
                }
            }
            if is_target {
                for (log_weight, &log_density) in draws.log_weights.iter_mut().zip(&values) {
                    *log_weight = if log_density == NO_WEIGHT {
                        NO_WEIGHT
                    } else {
                        *log_weight + log_density
                    };
                }
                values.clear();
            }
            draws.values = values;
            draws.cut_at(&called);
            // The function's failure can only be earlier than the target's.
            outcome = called.and(outcome);
        }
        outcome
    }
}
