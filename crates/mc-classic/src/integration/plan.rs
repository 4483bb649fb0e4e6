//! What every method of integration shares: checked options, the tolerance, and the result.

use mc_run::{Runner, Workspaces};

use super::problem::{Domain, Problem, Sampling};
use super::replicated::REPLICATES;
use crate::designs::{Design, MOST_BITS};
use crate::estimate::MAX_CORRELATED;
use crate::{
    Accumulation, Accumulator, Error, Estimate, Estimates, FailedEvaluation, Method, Warning, check,
};

const DEFAULT_EVALUATIONS: u64 = 1 << 16;
const DEFAULT_BUDGET: u64 = 100_000_000;
const MOST_EVALUATIONS: u64 = 1_000_000_000_000_000;
/// The draws at which a tolerance is first checked.
pub(super) const FIRST_CHECK: u64 = 2048;
/// A run that could go on stops only with this many draws for each unit of squared skewness. A
/// sample that has missed the rare large values understates both its skewness and its error, so
/// this is stricter than the rule for a warning.
const DRAWS_PER_SQUARED_SKEWNESS: f64 = 200.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub evaluations: Option<u64>,
    pub method: Method,
    pub absolute_tolerance: Option<f64>,
    pub relative_tolerance: Option<f64>,
    pub antithetic: bool,
    pub controls: Vec<f64>,
    pub all_outputs: bool,
}

/// A problem whose options have been checked.
pub(super) struct Plan<'p, 'a> {
    pub sampling: Sampling<'p, 'a>,
    pub options: &'p Options,
    pub blank: Accumulator,
    pub block_len: usize,
    /// The number of draws, or their budget.
    pub draws: u64,
    /// Absolute and relative.
    pub tolerance: Option<(f64, f64)>,
    /// What turns a mean into an integral.
    volume: Estimate,
}

impl<'p, 'a> Plan<'p, 'a> {
    pub fn new(problem: &'p Problem<'a>, options: &'p Options) -> Result<Self, Error> {
        let blank = Accumulator::with_outputs(problem.outputs())?;
        let (outputs, controls) = (problem.outputs() as u64, options.controls.len() as u64);
        if controls >= outputs {
            return Err(Error::Unsupported {
                option: "`controls`",
                needs: "an output to estimate, followed by one for each known value",
            });
        }
        if controls > 0 {
            check::count(
                "the number of outputs, with controls,",
                outputs,
                2,
                MAX_CORRELATED as u64,
            )?;
        }
        check::elements("controls", &options.controls, "finite", f64::is_finite)?;
        if outputs - controls > 1 && !options.all_outputs {
            return Err(Error::Unsupported {
                option: "a run with several outputs",
                needs: "`all_outputs()`",
            });
        }
        if (options.method != Method::Plain || options.antithetic)
            && problem.uniform_dimension().is_none()
        {
            return Err(Error::Unsupported {
                option: if options.antithetic {
                    "antithetic sampling"
                } else {
                    "a method other than Plain"
                },
                needs: "a box or a law that is a Transform of uniforms, such as Independent",
            });
        }

        let (absolute, relative) = (options.absolute_tolerance, options.relative_tolerance);
        for (name, tolerance) in [
            ("absolute_tolerance", absolute),
            ("relative_tolerance", relative),
        ] {
            if let Some(value) = tolerance {
                check::positive(name, value)?;
            }
        }
        let tolerance = absolute
            .or(relative)
            .map(|_| (absolute.unwrap_or(0.0), relative.unwrap_or(0.0)));

        let sampling = Sampling {
            problem,
            antithetic: options.antithetic,
            buffers: Workspaces::new(),
        };
        let per_draw = sampling.evaluations_per_draw();
        let evaluations = options.evaluations.unwrap_or(if tolerance.is_some() {
            DEFAULT_BUDGET
        } else {
            DEFAULT_EVALUATIONS
        });
        let most = match options.method {
            Method::Plain => MOST_EVALUATIONS,
            _ if tolerance.is_some() => MOST_EVALUATIONS,
            _ => per_draw * (REPLICATES << MOST_BITS),
        };
        let draws =
            check::count("evaluations", evaluations, per_draw * (2 + controls), most)? / per_draw;
        let volume = match problem {
            Problem::Points(Domain::Region(region), _) => region.volume(),
            _ => Estimate::new(1.0, 0.0, 0),
        };
        Ok(Self {
            sampling,
            options,
            blank,
            block_len: problem.block_len(options.method),
            draws,
            tolerance,
            volume,
        })
    }

    pub fn run(&self, runner: &mut Runner<'_>) -> Result<Estimates, Error> {
        let estimates = match self.options.method {
            Method::Plain => self.run_plain(runner)?,
            _ => self.run_replicated(runner)?,
        };
        Ok(estimates.map(|_, estimate| match self.tolerance {
            Some(_) if !self.is_met_by(&estimate, 1.0) => {
                estimate.with_warning(Warning::ToleranceNotMet)
            }
            _ => estimate,
        }))
    }

    /// Whether the estimate is reliably within `slack` times the tolerance.
    fn is_met_by(&self, estimate: &Estimate, slack: f64) -> bool {
        let unreliable = |warning: &Warning| {
            matches!(warning, Warning::HeavyTail { .. } | Warning::Skewed { .. })
        };
        self.tolerance
            .is_some_and(|(absolute, relative)| estimate.reach_over(absolute, relative) <= slack)
            && !estimate.warnings().iter().any(unreliable)
    }

    pub fn is_met(&self, estimates: &Estimates, slack: f64) -> bool {
        estimates
            .iter()
            .all(|estimate| self.is_met_by(estimate, slack))
    }

    pub fn may_stop(&self, estimates: &Estimates, all: &Accumulator) -> bool {
        let is_settled = |output| {
            let skewness = all.skewness(output);
            all.count() as f64 >= DRAWS_PER_SQUARED_SKEWNESS * skewness * skewness
        };
        self.is_met(estimates, 1.0) && (0..estimates.len()).all(is_settled)
    }

    /// Takes `values` some way towards `draws` draws, the first of which is point `start` of the
    /// design. Returns whether it got there.
    pub fn advance(
        &self,
        runner: &mut Runner<'_>,
        design: &Design,
        start: u64,
        values: &mut Accumulation,
        draws: u64,
    ) -> Result<bool, FailedEvaluation> {
        values.advance(runner, draws, |runner, draws, accumulator| {
            self.sampling
                .push(runner, design, start, draws, accumulator)
        })
    }

    /// Tells the observer that `done` of at most `most` draws gave these estimates.
    pub fn report(&self, runner: &Runner<'_>, done: u64, most: u64, estimates: Option<&Estimates>) {
        runner.report(|progress| {
            let forecast =
                self.tolerance
                    .zip(estimates)
                    .map(|((absolute, relative), estimates)| {
                        let excess = estimates
                            .iter()
                            .map(|estimate| estimate.reach_over(absolute, relative))
                            .fold(1.1, f64::max);
                        (done as f64 * excess * excess) as u64
                    });
            let per_draw = self.sampling.evaluations_per_draw();
            progress.done = done * per_draw;
            progress.total = Some(forecast.unwrap_or(most).min(most).max(done) * per_draw);
            if let Some([first, ..]) = estimates.map(|estimates| &estimates[..]) {
                progress.estimate = Some((first.value(), first.standard_error()));
            }
        });
    }

    /// The result of a run that has made `draws` draws, and has finished or else `failed`.
    pub fn conclude(
        &self,
        runner: &Runner<'_>,
        failed: Option<FailedEvaluation>,
        estimates: Result<Estimates, Error>,
        draws: u64,
    ) -> Result<Estimates, Error> {
        self.report(
            runner,
            draws,
            if failed.is_some() { self.draws } else { draws },
            estimates.as_ref().ok(),
        );
        let Some(failed) = failed else {
            return estimates;
        };
        let partial = estimates
            .ok()
            .map(|estimates| estimates.map(|_, estimate| estimate.with_warning(Warning::Partial)));
        match failed.failure.stop() {
            Some(stop) => partial.ok_or(mc_run::Error::Stopped(stop).into()),
            None => Err(Error::Evaluation {
                failed: Box::new(failed),
                partial: partial.map(Box::new),
            }),
        }
    }

    /// The reported outputs, from `all` the values and, if there are any, their replicates' means.
    pub fn estimates(
        &self,
        all: &Accumulator,
        replicate_means: Option<&Accumulator>,
        draws: u64,
    ) -> Result<Estimates, Error> {
        let all = all.settled()?;
        let independent = replicate_means.unwrap_or(&all);
        check::count(
            "the number of draws",
            independent.count(),
            2 + self.options.controls.len() as u64,
            u64::MAX,
        )?;
        let estimates = independent.means().map(|output, mut mean| {
            if replicate_means.is_some() && self.options.controls.is_empty() {
                mean = all.allowing_for_a_step(output, mean);
            }
            let estimate = all.checked(output, mean).times(&self.volume);
            let estimate = estimate
                .with_evaluations(draws.max(all.count()) * self.sampling.evaluations_per_draw());
            if estimate.relative_error() == 0.0 {
                estimate.with_warning(Warning::NoVariation)
            } else {
                estimate
            }
        });
        Ok(estimates
            .with_names(self.sampling.problem.names())
            .controlled(&self.options.controls, independent.count()))
    }
}

/// Without the feature there is nothing to resume, save or share.
#[cfg(not(feature = "checkpoint"))]
impl Plan<'_, '_> {
    pub fn resume<S>(
        &self,
        _: &mut Runner<'_>,
        _: &[(&str, u64)],
        _: impl FnOnce(&S) -> Option<u64>,
    ) -> Result<Option<S>, Error> {
        Ok(None)
    }

    pub fn save<S>(&self, _: &Runner<'_>, _: &S, _: bool) {}

    pub fn is_shared(&self, _: &Runner<'_>) -> bool {
        false
    }
}
