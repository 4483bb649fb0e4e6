//! Integrals and expectations from a fixed proposal, in bounded memory.

use mc_classic::{
    Accumulator, Estimate, Estimates, Integrand, MAX_OUTPUTS, Proposal, Target, Warning, block_len,
    check, integrand, target,
};
use mc_run::{Identity, Runner};

use crate::draws::Draws;
use crate::options::{Opaque, Options, run_methods};
use crate::problem::Problem;
use crate::session::Session;
use crate::{Error, Failures};

/// Each output may need two rows of an accumulator, which keeps the covariances of 128.
const MAX_EXPECTATIONS: usize = 63;

/// The integral of `function` over all space: the mean of f/q over draws from the proposal q.
///
/// It is unbiased if q is positive wherever f is not 0, and best when q is near a multiple of |f|.
/// The estimate keeps its logarithm and relative error where it is too small for an `f64`.
///
/// ```
/// use mc_is::prelude::*;
///
/// // The volume of the unit ball in 50 dimensions.
/// let proposal = Independent::new(Normal::new(0.0, (1.0 / 60.0f64).sqrt())?, 50);
/// let inside = |x: &[f64]| f64::from(x.iter().map(|x| x * x).sum::<f64>() <= 1.0);
/// let volume = importance_integral(proposal, inside).seed(1).run()?.estimate;
/// assert!((volume.value() - 1.730_219e-13).abs() < 5.0 * volume.standard_error());
/// assert!(volume.relative_error() < 0.01);
/// # Ok::<(), mc_is::Error>(())
/// ```
pub fn importance_integral<'a>(
    proposal: impl Proposal + 'a,
    function: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> Importance<'a, Integral> {
    let function = integrand::from_fn(proposal.dimension(), function);
    Importance::integral(proposal, function)
}

/// The expectation of `function` under the target with this log density, which may lack its
/// normalising constant. `function` is called only where the target is positive.
///
/// ```
/// use mc_is::prelude::*;
///
/// // The variance of the law ∝ exp(−|x|).
/// let proposal = Independent::new(Cauchy::new(0.0, 1.0)?, 1);
/// let found = importance_expectation(proposal, |x| -x[0].abs(), |x| x[0] * x[0]).run()?;
/// let variance = found.self_normalised;
/// assert!((variance.value() - 2.0).abs() < 5.0 * variance.standard_error());
/// assert!((found.normaliser.value() - 2.0).abs() < 0.02);
/// # Ok::<(), mc_is::Error>(())
/// ```
pub fn importance_expectation<'a>(
    proposal: impl Proposal + 'a,
    log_density: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
    function: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> Importance<'a, Expectation> {
    let dimension = proposal.dimension();
    let target = target::from_fn(dimension, log_density);
    Importance::expectation(proposal, target, integrand::from_fn(dimension, function))
}

/// The result of [`importance_integral`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Integral<E = Estimate> {
    /// The integral; [`Estimates`] of each output after `all_outputs`.
    pub estimate: E,
    /// The evaluations that were passed over.
    pub failures: Failures,
}

/// The result of [`importance_expectation`]: both estimators of μ = E f, from the same N draws.
///
/// Below, w is the target's density over the proposal's, W is w over its mean, and Y = fW.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expectation {
    /// Σfw/N. It is unbiased, but estimates μ only if the target's density is normalised.
    pub plain: Estimate,
    /// Σfw/Σw, which needs no normalising constant.
    pub self_normalised: Estimate,
    /// Σw/N, the target's normalising constant over the proposal's.
    pub normaliser: Estimate,
    /// Kong's effective sample size, (Σw)²/Σw².
    pub ess: f64,
    /// The self-normalised estimate's bias to first order, −(Cov(Y, W) − μ Var W)/N.
    pub bias: f64,
    /// Its mean squared error to first order, E\[W²(f − μ)²\]/N.
    pub mean_squared_error: f64,
    /// Whether that is below the plain estimate's, as it is when μ(2 Cov(Y, W) − μ Var W) > 0.
    pub self_normalised_wins: bool,
    /// The evaluations that were passed over.
    pub failures: Failures,
}

/// Importance sampling from a fixed proposal, ready to be given options and run.
///
/// [`importance_integral`] and [`importance_expectation`] make one from closures;
/// [`integral`](Self::integral) and [`expectation`](Self::expectation) take functions that work on
/// blocks, may fail or have several outputs. Memory does not grow with the evaluations.
#[derive(Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Importance<'a, Output> {
    proposal: Opaque<dyn Proposal + 'a>,
    problem: Problem<'a>,
    options: Options,
    all_outputs: bool,
    finish: fn(&Totals) -> Result<Output, Error>,
}

impl<'a> Importance<'a, Integral> {
    /// The integral of any [`Integrand`], as in [`importance_integral`].
    pub fn integral(proposal: impl Proposal + 'a, function: impl Integrand + 'a) -> Self {
        Self::new(
            proposal,
            Problem::default().with_function(function),
            |totals| {
                Ok(Integral {
                    estimate: totals.means[0].clone(),
                    failures: totals.failures.clone(),
                })
            },
        )
    }

    /// Makes the run return the integral of every output. It is needed with more than one.
    pub fn all_outputs(self) -> Importance<'a, Integral<Estimates>> {
        self.finishing_all(|totals| {
            Ok(Integral {
                estimate: totals.means.clone(),
                failures: totals.failures.clone(),
            })
        })
    }
}

impl<'a> Importance<'a, Expectation> {
    /// The expectation of any [`Integrand`] under any [`Target`], as in
    /// [`importance_expectation`].
    pub fn expectation(
        proposal: impl Proposal + 'a,
        target: impl Target + 'a,
        function: impl Integrand + 'a,
    ) -> Self {
        let problem = Problem::default()
            .with_target(target)
            .with_function(function);
        Self::new(proposal, problem, |totals| totals.expectation(0))
    }

    /// Makes the run return the expectation of every output. It is needed with more than one.
    /// For more than 63, keep the draws with [`importance_sample`](crate::importance_sample).
    pub fn all_outputs(self) -> Importance<'a, Vec<Expectation>> {
        self.finishing_all(|totals| {
            (0..totals.centres.len())
                .map(|output| totals.expectation(output))
                .collect()
        })
    }
}

impl<'a, Output: Send> Importance<'a, Output> {
    run_methods!(Output);

    fn new(
        proposal: impl Proposal + 'a,
        problem: Problem<'a>,
        finish: fn(&Totals) -> Result<Output, Error>,
    ) -> Self {
        Self {
            proposal: Opaque(Box::new(proposal)),
            problem,
            options: Options::needing(2),
            all_outputs: false,
            finish,
        }
    }

    fn finishing_all<All>(self, finish: fn(&Totals) -> Result<All, Error>) -> Importance<'a, All> {
        Importance {
            proposal: self.proposal,
            problem: self.problem,
            options: self.options,
            all_outputs: true,
            finish,
        }
    }

    fn execute(&self, runner: &mut Runner<'_>) -> Result<Output, Error> {
        if !self.all_outputs {
            check::size(
                "the number of outputs without `all_outputs`",
                self.problem.outputs(),
                1,
            )?;
        }
        let (proposal, problem) = (&*self.proposal.0, &self.problem);
        let (dimension, outputs) = (proposal.dimension(), problem.outputs());
        let most = if problem.has_target() {
            MAX_EXPECTATIONS
        } else {
            MAX_OUTPUTS
        };
        check::count("the number of outputs", outputs as u64, 1, most as u64)?;
        problem.check(dimension)?;
        self.options.check()?;
        let identity = || Identity::new("importance sampling");
        let mut session = Session::open(runner, &self.options, identity, &problem.functions())?;

        let (mut first, len) = (
            Draws::default(),
            session.budget.min(block_len(dimension) as u64),
        );
        first.renew(&mut session, proposal, len);
        let outcome = problem.evaluate_gradually(&mut session, &mut first);
        let centres = if problem.has_target() {
            centres(&first, outputs)
        } else {
            Vec::new()
        };
        let extra_rows = centres.iter().filter(|&&centre| centre != 0.0).count();
        let mut total =
            Accumulator::with_outputs(outputs + usize::from(problem.has_target()) + extra_rows)?;
        add_rows(&mut first, &centres);
        total.push_weighted_block(&first.values, &first.log_weights);
        let totals = |means: Estimates, failures| Totals {
            means,
            centres: centres.clone(),
            failures,
        };
        let running = |total: &Accumulator| {
            totals(total.estimates().ok()?, Failures::default())
                .main()
                .into_iter()
                .next()
        };
        let outcome = outcome.and_then(|()| {
            session.accumulate(dimension, &mut total, &running, &|session, len, draws| {
                let outcome = problem.fill(session, proposal, len, draws);
                add_rows(draws, &centres);
                outcome
            })
        });
        session.close(outcome);

        let found = total.estimates().map(|means| {
            let means = means.with_names(problem.output_names());
            totals(
                means.map(|_, mean| session.mark(checked(mean))),
                session.failures.clone(),
            )
        });
        (self.finish)(&session.conclude(found.map_err(Error::from), |found| (found.main(), None))?)
    }
}

/// The weighted means of a run. With a target, the outputs are followed by 1, and then by each
/// output that has a centre, less that centre.
struct Totals {
    means: Estimates,
    /// For each output, a value near all its others if they are far from 0, and otherwise 0. The
    /// error of a ratio would lose its digits without it. Empty without a target.
    centres: Vec<f64>,
    failures: Failures,
}

impl Totals {
    /// The integral, or the self-normalised expectation, of each output.
    fn main(&self) -> Vec<Estimate> {
        if self.centres.is_empty() {
            return self.means.to_vec();
        }
        let found = (0..self.centres.len()).flat_map(|output| self.expectation(output));
        found.map(|found| found.self_normalised).collect()
    }

    fn expectation(&self, output: usize) -> Result<Expectation, Error> {
        let (weight_row, centre) = (self.centres.len(), self.centres[output]);
        let normaliser = self.means[weight_row].clone();
        let draws = normaliser.evaluations();
        if normaliser.warnings().contains(&Warning::NoHits) {
            return Err(Error::NoWeight { draws });
        }
        let centred_so_far = self.centres[..=output]
            .iter()
            .filter(|&&centre| centre != 0.0)
            .count();
        let row = if centre == 0.0 {
            output
        } else {
            weight_row + centred_so_far
        };
        let weight_error = normaliser.relative_error();
        let ess = draws as f64 / (1.0 + weight_error * weight_error * (draws - 1) as f64);
        let error_of = |row: usize| {
            self.means[row]
                .clone()
                .scaled_by_exp(-normaliser.log_value())
                .standard_error()
        };

        let ratio = self.means.ratio(row, weight_row)?;
        let covariance = self.means.correlation(row, weight_row)? * error_of(row) * weight_error;
        let bias = ratio.value() * weight_error * weight_error - covariance;
        let self_normalised = if ratio.warnings().contains(&Warning::NoHits) {
            let flat = if centre == 0.0 {
                Estimate::no_hits(ess as u64).with_evaluations(draws)
            } else {
                Estimate::new(centre, 0.0, draws).with_warning(Warning::NoVariation)
            };
            with_checks_of(flat, &normaliser)
        } else if centre == 0.0 {
            ratio
        } else {
            let shifted = Estimate::new(centre + ratio.value(), ratio.standard_error(), draws);
            with_checks_of(shifted.with_degrees_of_freedom((draws - 1) as f64), &ratio)
        };
        let error = self_normalised.standard_error();
        Ok(Expectation {
            plain: self.means[output].clone(),
            self_normalised_wins: error < error_of(output),
            mean_squared_error: error * error,
            failures: self.failures.clone(),
            self_normalised,
            normaliser,
            ess,
            bias,
        })
    }
}

/// The centre of each output, judged from the first draws that have weight.
fn centres(draws: &Draws, outputs: usize) -> Vec<f64> {
    let centre = |output: usize| {
        let pairs = draws
            .values
            .iter()
            .skip(output * draws.len())
            .zip(&draws.log_weights);
        let mut values = pairs
            .filter(|pair| *pair.1 > f64::NEG_INFINITY)
            .map(|pair| *pair.0);
        let first = values.next()?;
        values
            .all(|value| (value - first).abs() < 0.5 * first.abs())
            .then_some(first)
    };
    (0..outputs)
        .map(|output| centre(output).unwrap_or(0.0))
        .collect()
}

/// Appends the rows that [`Totals`] needs beside the outputs.
fn add_rows(draws: &mut Draws, centres: &[f64]) {
    let len = draws.len();
    if !centres.is_empty() {
        draws.values.resize(draws.values.len() + len, 1.0);
    }
    for (output, centre) in centres
        .iter()
        .enumerate()
        .filter(|(_, centre)| **centre != 0.0)
    {
        let start = draws.values.len();
        draws
            .values
            .extend_from_within(output * len..(output + 1) * len);
        draws.values[start..]
            .iter_mut()
            .for_each(|value| *value -= centre);
    }
}

/// A mean of weighted values, with a warning if they varied but were too few to fit a tail.
pub(crate) fn checked(mean: Estimate) -> Estimate {
    if mean.evaluations() < 25 && mean.pareto_k().is_none() && mean.warnings().is_empty() {
        mean.with_warning(Warning::TailNotEstimable)
    } else {
        mean
    }
}

/// `estimate` with the tail shape and the warnings of `other`, apart from its being constant.
pub(crate) fn with_checks_of(estimate: Estimate, other: &Estimate) -> Estimate {
    let warnings = other
        .warnings()
        .iter()
        .filter(|&warning| *warning != Warning::NoVariation);
    warnings.cloned().fold(
        estimate.with_pareto_k(other.pareto_k()),
        Estimate::with_warning,
    )
}
