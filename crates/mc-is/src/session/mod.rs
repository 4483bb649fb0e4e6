//! One run of any method: calling the user's functions, and being watched, stopped, saved and
//! shared among ranks.

mod blocks;
mod log;

use mc_classic::{Estimate, Evaluator, FailedEvaluation, Failure, Points, Warning};
use mc_run::{CheckpointFault, Identity, Merge, Runner, Stop};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::blocks::Part;
use self::log::{Log, Step, checksum};
use crate::options::Options;
use crate::rows::any;
use crate::{Error, Failures, WeightedSample};

/// Why the work ended early, if it did: a failed evaluation, or a stop.
pub(crate) type Outcome<T = ()> = Result<T, FailedEvaluation>;

/// The values that a function may give, ends included.
pub(crate) type Allowed = (f64, f64);
pub(crate) const FINITE: Allowed = (f64::MIN, f64::MAX);
pub(crate) const BELOW_INFINITY: Allowed = (f64::NEG_INFINITY, f64::MAX);
pub(crate) const ANY_NUMBER: Allowed = (f64::NEG_INFINITY, f64::INFINITY);

/// Each evaluation of a run has a number, and a block of points draws from the stream that its
/// first number names.
pub(crate) struct Session<'s, 'r> {
    pub runner: &'s mut Runner<'r>,
    /// The numbers given out so far.
    pub used: u64,
    /// How many of those no evaluation was made for.
    unused: u64,
    pub budget: u64,
    /// What to size the adaptation by: the budget, or the first one of a run that was extended.
    pub planned: u64,
    pub keep_going: bool,
    pub failures: Failures,
    /// The functions that are called at each point; progress counts each.
    functions: u64,
    log: Option<Log>,
    fault: Option<mc_run::Error>,
    halt: Option<FailedEvaluation>,
}

impl<'s, 'r> Session<'s, 'r> {
    /// Starts a run, or resumes it from its checkpoint.
    pub fn open(
        runner: &'s mut Runner<'r>,
        options: &Options,
        identity: impl FnOnce() -> Identity,
        functions: &[&Evaluator<'_>],
    ) -> Result<Self, Error> {
        let budget = options.evaluations;
        let sizes = || {
            Vec::from_iter(
                functions
                    .iter()
                    .map(|function| (function.dimension(), function.outputs())),
            )
        };
        let saved = runner.resume::<Log>(|| {
            let identity = identity().with("each function's dimension and outputs", sizes());
            identity.with("keep_going", options.keep_going)
        })?;
        functions
            .iter()
            .try_for_each(|function| function.check_probes(runner))?;
        let mut log = saved.unwrap_or_else(|| Log::new(budget));
        if log.budget > budget {
            let fault = CheckpointFault::ChangedSetting {
                name: "evaluations, which may only grow,".into(),
                saved: log.budget.to_string(),
                now: budget.to_string(),
            };
            return Err(runner.refuse_checkpoint(fault).into());
        }
        if !(options.least..=budget).contains(&log.planned) {
            return Err(runner
                .refuse_checkpoint(unfit("its plan does not suit its budget"))
                .into());
        }
        log.budget = budget;
        let mut session = Self::task(runner, 0, options.keep_going);
        (session.budget, session.planned) = (budget, log.planned);
        session.functions = functions.len() as u64;
        session.log = session.runner.has_checkpoint().then_some(log);
        session.report(|| None);
        Ok(session)
    }

    /// A session for one block, whose first evaluation has the number `used`.
    fn task(runner: &'s mut Runner<'r>, used: u64, keep_going: bool) -> Self {
        Self {
            runner,
            used,
            unused: 0,
            budget: 0,
            planned: 0,
            keep_going,
            failures: Failures::default(),
            functions: 1,
            log: None,
            fault: None,
            halt: None,
        }
    }

    /// Gives out `count` numbers, and returns the first.
    pub fn take(&mut self, count: u64) -> u64 {
        self.used += count;
        self.used - count
    }

    /// Evaluates `points`, leaving NaN where a failure is passed over. `number` gives a point's
    /// number. After an error, the values before the failed point are written.
    pub fn call(
        &mut self,
        (function, (least, most)): (&Evaluator<'_>, Allowed),
        points: Points<'_>,
        number: &dyn Fn(usize) -> u64,
        values: &mut [f64],
    ) -> Outcome {
        let len = points.len();
        if len == 0 {
            return Ok(());
        }
        let numbered = |failed: FailedEvaluation| FailedEvaluation {
            index: number(failed.index as usize),
            ..failed
        };
        let is_refused = |value: f64| (value < least) | (value > most);
        let (span, sum) = (
            (number(0), len as u64),
            self.log.as_ref().map_or(0, |_| checksum(points)),
        );
        let fits = |(saved, _): &(Vec<f64>, Failures)| {
            saved.len() == values.len() && !any(saved, is_refused)
        };
        if let Some((saved, failures)) = self.recall(span, sum, fits)? {
            values.copy_from_slice(&saved);
            self.pass(failures);
            return Ok(());
        }

        let outcome = match self.keep_going {
            true => function.evaluate_past_failures(self.runner, points, values),
            false => function
                .evaluate(self.runner, points, values)
                .map(|()| Vec::new()),
        };
        let written = outcome
            .as_ref()
            .map_or_else(|failed| failed.index as usize, |_| len);
        let mut failed = Vec::new();
        for index in 0..if any(values, is_refused) { written } else { 0 } {
            for value in values[index..]
                .iter_mut()
                .step_by(len)
                .filter(|value| is_refused(**value))
            {
                let failure = Failure::not_finite(std::mem::replace(value, f64::NAN));
                failed.push(FailedEvaluation {
                    index: index as u64,
                    point: points.point(index),
                    failure,
                });
            }
        }
        if !self.keep_going && !failed.is_empty() {
            return Err(numbered(failed.swap_remove(0)));
        }
        failed.extend(outcome.map_err(numbered)?);
        // One point can fail in several outputs.
        failed.sort_by_key(|failed| failed.index);
        failed.dedup_by_key(|failed| failed.index);
        let failures = Failures::of(failed.into_iter().map(numbered).collect());
        self.write(span, sum, &(&*values, &failures));
        self.pass(failures);
        Ok(())
    }

    /// Tells the observer how far the run has come.
    pub fn report(&self, estimate: impl FnOnce() -> Option<Estimate>) {
        self.runner.report(|progress| {
            progress.done = self.used * self.functions;
            progress.total = Some(self.budget * self.functions);
            let running = estimate().map(|estimate| (estimate.value(), estimate.standard_error()));
            progress.estimate = running.or(progress.estimate);
        });
    }

    /// Ends the work, saving the run.
    pub fn close(&mut self, outcome: Outcome) {
        // A save after a failure would drop the slow evaluations that the runner has kept singly.
        let has_failed = outcome
            .as_ref()
            .is_err_and(|halt| halt.failure.stop().is_none());
        if let (Some(log), false) = (&self.log, has_failed) {
            self.runner.save(log);
        }
        match outcome {
            Ok(()) => self.budget = self.used,
            Err(halt) => (self.used, self.halt) = (halt.index, Some(halt)),
        }
    }

    /// What every estimate of a closed run must warn of.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.failures
            .warning()
            .into_iter()
            .chain(self.halt.as_ref().map(|_| Warning::Partial))
    }

    /// `estimate`, with the cost and the warnings of a closed run.
    pub fn mark(&self, estimate: Estimate) -> Estimate {
        self.warnings().fold(
            estimate.with_evaluations(self.used.saturating_sub(self.unused)),
            Estimate::with_warning,
        )
    }

    /// What a closed run returns, given what was `found`. `work` picks out of that what an error
    /// should carry.
    pub fn conclude<T>(
        self,
        found: Result<T, Error>,
        work: impl Fn(&T) -> (Vec<Estimate>, Option<&WeightedSample>),
    ) -> Result<T, Error> {
        self.report(|| work(found.as_ref().ok()?).0.into_iter().next());
        match (self.fault, self.halt) {
            (Some(fault), _) => Err(fault.into()),
            (None, None) => found,
            (None, Some(halt)) => match halt.failure.stop() {
                Some(stop) => found.map_err(|_| mc_run::Error::Stopped(stop).into()),
                None => {
                    let (partial, sample) = found.as_ref().map(work).unwrap_or_default();
                    let sample = sample.cloned().map(Box::new);
                    Err(Error::Evaluation {
                        failed: Box::new(halt),
                        partial,
                        sample,
                    })
                }
            },
        }
    }

    /// The saved outcome of the next step, if there is one.
    fn recall<T: DeserializeOwned>(
        &mut self,
        span: (u64, u64),
        checksum: u64,
        fits: impl FnOnce(&T) -> bool,
    ) -> Outcome<Option<T>> {
        let Some(step) = self.log.as_ref().and_then(|log| log.next(span)) else {
            return Ok(None);
        };
        let reason = match postcard::from_bytes(&step.outcome).ok().filter(fits) {
            _ if step.checksum != checksum => {
                "its points are not this run's, so the proposal, the inputs, the box or the kind of processor has changed"
            }
            None => "its sizes do not suit the problem",
            saved => return Ok(saved),
        };
        self.fault = Some(self.runner.refuse_checkpoint(unfit(reason)));
        Err(FailedEvaluation::stopped(span.0, Stop::Fault))
    }

    /// Logs the outcome of the next step so far, and saves the run if that is due.
    fn write(&mut self, span: (u64, u64), checksum: u64, outcome: &impl Serialize) {
        if let Some(log) = &mut self.log {
            let outcome = postcard::to_stdvec(outcome).expect("plain data can be encoded");
            log.write(Step {
                span,
                checksum,
                outcome,
            });
            if self.runner.save_is_due() {
                self.runner.save(log);
            }
        }
    }

    /// Ends a step that had these failures.
    fn pass(&mut self, failures: Failures) {
        self.failures.merge(failures);
        self.log.iter_mut().for_each(Log::pass);
    }
}

fn unfit(reason: &str) -> CheckpointFault {
    CheckpointFault::Contents {
        reason: reason.into(),
    }
}
