//! How many draws to take, in which replicates, and when to stop.

use std::f64::consts::SQRT_2;

use mc_run::{Runner, Workspaces};

use super::problem::{Domain, Problem, Sampling};
use crate::designs::{Design, MOST_BITS};
use crate::error::check_count;
use crate::estimate::MAX_CORRELATED;
use crate::{
    Accumulation, Accumulator, Error, Estimate, Estimates, FailedEvaluation, Method, Warning,
};

const DEFAULT_EVALUATIONS: u64 = 1 << 16;
const DEFAULT_BUDGET: u64 = 100_000_000;
const MOST_EVALUATIONS: u64 = 1_000_000_000_000_000;
/// The draws at which a tolerance is first checked.
const FIRST_CHECK: u64 = 2048;
/// The fewest replicates, before one more for each control.
const REPLICATES: u64 = 16;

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
    sampling: Sampling<'p, 'a>,
    options: &'p Options,
    blank: Accumulator,
    /// The number of draws, or their budget.
    draws: u64,
    /// Absolute and relative.
    tolerance: Option<(f64, f64)>,
    /// What turns a mean into an integral.
    volume: Estimate,
}

/// One independent randomisation of a point set, and its values so far.
struct Replicate {
    design: Design,
    values: Accumulation,
    complete: bool,
}

impl<'p, 'a> Plan<'p, 'a> {
    pub fn new(problem: &'p Problem<'a>, options: &'p Options) -> Result<Self, Error> {
        let blank = Accumulator::with_outputs(problem.outputs())?;
        let (outputs, controls) = (problem.outputs() as u64, options.controls.len() as u64);
        check_count("the number of controls", controls, 0, outputs - 1)?;
        if controls > 0 {
            check_count(
                "the number of outputs, with controls,",
                outputs,
                2,
                MAX_CORRELATED as u64,
            )?;
        }
        if let Some(index) = options.controls.iter().position(|known| !known.is_finite()) {
            return Err(Error::Element {
                name: "controls",
                index,
                rule: "finite",
                value: options.controls[index],
            });
        }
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
            if let Some(value) = tolerance.filter(|value| !(value.is_finite() && *value > 0.0)) {
                return Err(Error::Parameter {
                    name,
                    rule: "finite and positive",
                    value,
                });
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
            check_count("evaluations", evaluations, per_draw * (2 + controls), most)? / per_draw;
        let volume = match problem {
            Problem::Points(Domain::Region(region), _) => region.volume(),
            _ => Estimate::new(1.0, 0.0, 0),
        };
        Ok(Self {
            sampling,
            options,
            blank,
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
        self.tolerance.is_some_and(|(absolute, relative)| {
            estimate.is_within(slack * absolute, slack * relative)
        }) && !estimate.warnings().iter().any(unreliable)
    }

    fn is_met(&self, estimates: &Estimates, slack: f64) -> bool {
        estimates
            .iter()
            .all(|estimate| self.is_met_by(estimate, slack))
    }

    fn may_stop(&self, estimates: &Estimates, all: &Accumulator) -> bool {
        let is_settled = |output| {
            let skewness = all.skewness(output);
            all.count() as f64 >= DRAWS_PER_SQUARED_SKEWNESS * skewness * skewness
        };
        self.is_met(estimates, 1.0) && (0..estimates.len()).all(is_settled)
    }

    fn extend(
        &self,
        runner: &mut Runner<'_>,
        design: &Design,
        values: &mut Accumulation,
        draws: u64,
    ) -> Result<(), FailedEvaluation> {
        values.extend(runner, draws, |runner, draws, accumulator| {
            self.sampling.push(runner, design, draws, accumulator)
        })
    }

    fn run_plain(&self, runner: &mut Runner<'_>) -> Result<Estimates, Error> {
        let mut values = Accumulation::new(&self.blank, self.sampling.problem.block_len());
        let mut draws = if self.tolerance.is_some() {
            FIRST_CHECK
        } else {
            self.draws
        };
        loop {
            let outcome = self.extend(
                runner,
                &Design::Independent,
                &mut values,
                draws.min(self.draws),
            );
            let all = values.total();
            let estimates = self.estimates(&all, None, all.count());
            if let Err(failed) = outcome {
                return Err(stopped(failed, estimates));
            }
            let estimates = estimates?;
            if draws >= self.draws || self.may_stop(&estimates, &all) {
                return Ok(estimates);
            }
            draws = (draws + draws / 4).next_multiple_of(FIRST_CHECK);
        }
    }

    /// To reach a tolerance the replicates grow. Sobol points go on from where they were; the
    /// other sets are not nested, so they start afresh.
    fn run_replicated(&self, runner: &mut Runner<'_>) -> Result<Estimates, Error> {
        let fewest = REPLICATES + self.options.controls.len() as u64;
        let bits_within = |draws: u64| (draws / fewest).max(1).ilog2().min(MOST_BITS);
        let nested = self.options.method == Method::Sobol;
        let mut bits = bits_within(if self.tolerance.is_some() {
            self.draws.min(FIRST_CHECK)
        } else {
            self.draws
        });
        let count = if self.tolerance.is_some() && self.draws > FIRST_CHECK {
            fewest
        } else {
            self.draws >> bits
        };
        // No later size may cut a block of the first, or its points would be evaluated twice.
        let block_len = match self.sampling.problem.block_len() {
            len if nested && self.tolerance.is_some() => len.min(1 << bits),
            len => len,
        };

        let (mut replicates, mut discarded, mut last) = (Vec::new(), 0, None);
        loop {
            let mut round = runner.stage(if nested { 0 } else { bits.into() });
            if replicates.is_empty() {
                let dimension = self.sampling.problem.uniform_dimension().unwrap_or(0);
                let mut rng = round.rng(&[]);
                for _ in 0..count {
                    let design = Design::new(self.options.method, dimension, bits, &mut rng)?;
                    replicates.push(Replicate {
                        design,
                        values: Accumulation::new(&self.blank, block_len),
                        complete: false,
                    });
                }
            }
            let outcome = self.extend_replicates(&mut round, &mut replicates, 1 << bits, block_len);

            let (mut all, mut means) = (self.blank.clone(), self.blank.clone());
            for replicate in replicates.iter().take_while(|replicate| replicate.complete) {
                let values = replicate.values.total();
                means.push_mean_of(&values);
                all.merge(values);
            }
            let spent = discarded + all.count();
            let estimates = self.estimates(&all, Some(&means), spent);
            if let Err(failed) = outcome {
                return Err(stopped(failed, last.map_or(estimates, Ok)));
            }
            let estimates = estimates?;
            if !nested {
                discarded = spent;
                replicates.clear();
            }
            bits += 1;
            // An error from so few replicates is noisy, and stopping the first time that it looks
            // small would pick out the low ones. So the size before must have foreseen it.
            let foreseen =
                last.is_some_and(|last| self.is_met(&last, SQRT_2)) || self.is_met(&estimates, 0.5);
            if self.tolerance.is_none()
                || (foreseen && self.may_stop(&estimates, &all))
                || bits > MOST_BITS
                || discarded + (count << bits) > self.draws
            {
                return Ok(estimates);
            }
            last = Some(estimates);
        }
    }

    fn extend_replicates(
        &self,
        runner: &mut Runner<'_>,
        replicates: &mut [Replicate],
        draws: u64,
        block_len: usize,
    ) -> Result<(), FailedEvaluation> {
        let extend = |runner: &mut Runner<'_>, (number, replicate): (u64, &mut Replicate)| {
            let outcome = self.extend(
                &mut runner.stage(number),
                &replicate.design,
                &mut replicate.values,
                draws,
            );
            replicate.complete = outcome.is_ok();
            let before = number * draws * self.sampling.evaluations_per_draw();
            outcome.map_err(|failed| FailedEvaluation {
                index: before + failed.index,
                ..failed
            })
        };
        let fresh = !replicates[0].complete;
        let (first, others) = replicates.split_at_mut(1);
        others
            .iter_mut()
            .for_each(|replicate| replicate.complete = false);
        extend(runner, (0, &mut first[0]))?;
        if fresh {
            // The first replicate shows the others which values are too ordinary to keep.
            let values = Accumulation::new(&first[0].values.total(), block_len);
            others
                .iter_mut()
                .for_each(|replicate| replicate.values = values.clone());
        }
        let numbered = others
            .iter_mut()
            .enumerate()
            .map(|(index, replicate)| (index as u64 + 1, replicate));
        runner.try_for_each(numbered, extend)
    }

    /// The reported outputs, from `all` the values and, if there are any, their replicates' means.
    fn estimates(
        &self,
        all: &Accumulator,
        replicate_means: Option<&Accumulator>,
        draws: u64,
    ) -> Result<Estimates, Error> {
        let all = all.settled()?;
        let independent = replicate_means.unwrap_or(&all);
        check_count(
            "the number of draws",
            independent.count(),
            2 + self.options.controls.len() as u64,
            u64::MAX,
        )?;
        let estimates = independent.means().map(|output, mean| {
            let estimate = all.checked(output, mean).times(&self.volume);
            let estimate = estimate.with_evaluations(draws * self.sampling.evaluations_per_draw());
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

fn stopped(failed: FailedEvaluation, partial: Result<Estimates, Error>) -> Error {
    let marked = partial
        .map(|estimates| estimates.map(|_, estimate| estimate.with_warning(Warning::Partial)));
    Error::Evaluation {
        failed: Box::new(failed),
        partial: marked.ok().map(Box::new),
    }
}
