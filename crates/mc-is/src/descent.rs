//! Choosing a proposal from a parametric family by gradient descent on the variance.

use mc_classic::{
    Accumulator, Estimate, Integrand, Points, Proposal, Target, check, integrand, target,
};
use mc_run::{Identity, Runner};
use mc_simd::{exp, ln, slice};

use crate::draws::Draws;
use crate::importance::checked;
use crate::options::{Opaque, Options, run_methods};
use crate::problem::Problem;
use crate::rows::{add_scaled, any, centre, combine, dots, gather, norm, places, product, scale};
use crate::session::{Outcome, Session};
use crate::{Error, Failures, Weights};

const STEPS: usize = 32;
/// The furthest that a default step moves the proposal, in its own standard deviations.
const LONGEST_STEP: f64 = 1.5;
/// After a step with no hits the draws are spread by this factor more, up to [`WIDEST`].
const WIDENING: f64 = 1.6;
const WIDEST: f64 = 200.0;
/// The most numbers that one step's draws and scores may take.
const STEP_NUMBERS: usize = 1 << 23;

type Family<'a> = dyn Fn(&[f64]) -> Result<Box<dyn Proposal + 'a>, Error> + Send + Sync + 'a;

/// The integral of `function` against the density `exp(log_density)`, from the member of a
/// `family` of proposals that gradient descent finds to have the least variance.
///
/// `family` makes the proposal for a list of parameters, starting at `start`; an error marks
/// parameters that are out of bounds. No derivatives are needed. With a normalised density the
/// integral is an expectation.
///
/// ```
/// use mc_is::prelude::*;
///
/// // P(Z > 4) = 3.167e-5, from a normal proposal whose mean is to be found.
/// let shifted = |theta: &[f64]| Ok(Independent::new(Normal::new(theta[0], 1.0)?, 1));
/// let log_density = |x: &[f64]| StandardNormal.log_density(x[0]);
/// let found = descend(shifted, &[0.0], log_density, |x| f64::from(x[0] > 4.0)).run()?;
/// assert!((found.parameters[0] - 4.12).abs() < 0.02);
/// assert!((found.estimate.value() - 3.167_124e-5).abs() < 5.0 * found.estimate.standard_error());
/// # Ok::<(), mc_is::Error>(())
/// ```
pub fn descend<'a, P: Proposal + 'a>(
    family: impl Fn(&[f64]) -> Result<P, Error> + Send + Sync + 'a,
    start: &[f64],
    log_density: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
    function: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> Descent<'a> {
    // If the start is refused, the run says so.
    let dimension = family(start).map_or(1, |proposal| proposal.dimension());
    let target = target::from_fn(dimension, log_density);
    Descent::new(
        family,
        start,
        target,
        integrand::from_fn(dimension, function),
    )
}

/// The gradient descent of [`descend`], ready to be given options and run.
///
/// The second moment of fw, with w the weight, has the gradient −E\[f²w² ∇ln q\]. That scales as
/// the square of the answer, so no fixed step suits a rare event. The default is a Newton step on
/// the moment's logarithm, which depends on neither the size of f nor the units of the parameters.
/// While f is 0 at every draw, the draws are spread further about their centre.
///
/// At most half of the evaluations go to the descent, and the estimate comes from the rest.
#[derive(Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Descent<'a> {
    family: Opaque<Family<'a>>,
    start: Vec<f64>,
    problem: Problem<'a>,
    steps: usize,
    step_size: Option<f64>,
    options: Options,
}

/// The result of [`descend`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Descended {
    /// The plain importance-sampling estimate, from fresh draws.
    pub estimate: Estimate,
    /// The parameters that they were drawn with: the mean of the last quarter of the path.
    pub parameters: Vec<f64>,
    /// The parameters at the start, and after each step.
    pub path: Vec<Vec<f64>>,
    /// The evaluations that were passed over.
    pub failures: Failures,
}

impl<'a> Descent<'a> {
    /// As [`descend`], for any [`Target`] and any [`Integrand`] with one output.
    pub fn new<P: Proposal + 'a>(
        family: impl Fn(&[f64]) -> Result<P, Error> + Send + Sync + 'a,
        start: &[f64],
        target: impl Target + 'a,
        function: impl Integrand + 'a,
    ) -> Self {
        Self {
            family: Opaque(Box::new(move |parameters| {
                Ok(Box::new(family(parameters)?))
            })),
            start: start.to_vec(),
            problem: Problem::default()
                .with_target(target)
                .with_function(function),
            steps: STEPS,
            step_size: None,
            options: Options::needing(8 * STEPS as u64),
        }
    }

    /// Sets the number of steps, 32 by default. Each needs at least 8 evaluations.
    pub fn steps(mut self, steps: usize) -> Self {
        self.steps = steps;
        self.options.least = (steps as u64).saturating_mul(8);
        self
    }

    /// Takes plain steps of `step_size` times the variance's gradient, in place of Newton steps.
    pub fn step_size(mut self, step_size: f64) -> Self {
        self.step_size = Some(step_size);
        self
    }

    run_methods!(Descended);

    fn execute(&self, runner: &mut Runner<'_>) -> Result<Descended, Error> {
        check::count(
            "the number of parameters",
            self.start.len() as u64,
            1,
            10_000,
        )?;
        check::elements("start", &self.start, "finite", f64::is_finite)?;
        check::count("steps", self.steps as u64, 1, 1_000_000)?;
        check::size("the number of outputs", self.problem.outputs(), 1)?;
        self.step_size
            .map(|size| check::positive("step_size", size))
            .transpose()?;
        self.options.check()?;
        let mut proposal = self.member(&self.start)?;
        let identity = || {
            let identity = Identity::new("gradient descent").with("start", &self.start);
            identity
                .with("steps", self.steps)
                .with("step_size", self.step_size)
        };
        let mut session =
            Session::open(runner, &self.options, identity, &self.problem.functions())?;
        let (mut path, mut total) = (vec![self.start.clone()], Accumulator::new());
        let outcome = self.descend(&mut session, &mut proposal, &mut path, &mut total);

        let late = &path[path.len() - 1 - path.len() / 4..];
        let mut parameters = combine(&late.concat(), &vec![1.0 / late.len() as f64; late.len()]);
        match self.member(&parameters) {
            Ok(averaged) => proposal = averaged,
            Err(_) => parameters.clone_from(&late[late.len() - 1]),
        }
        let outcome = outcome.and_then(|()| {
            let fill = |session: &mut Session<'_, '_>, len, draws: &mut Draws| {
                self.problem.fill(session, &*proposal, len, draws)
            };
            session.finish_with(proposal.dimension(), 1, &mut total, &fill)
        });
        session.close(outcome);
        let found = total
            .estimate()
            .map_err(Error::from)
            .map(|estimate| Descended {
                estimate: session.mark(checked(estimate)),
                parameters,
                path,
                failures: session.failures.clone(),
            });
        session.conclude(found, |found| (vec![found.estimate.clone()], None))
    }

    /// Takes the steps from `proposal`, adding to `path`. `latest` keeps the last step's draws.
    fn descend(
        &self,
        session: &mut Session<'_, '_>,
        proposal: &mut Box<dyn Proposal + 'a>,
        path: &mut Vec<Vec<f64>>,
        latest: &mut Accumulator,
    ) -> Outcome {
        let room = (STEP_NUMBERS / (proposal.dimension() + self.start.len())).clamp(4, 1 << 16);
        let batch = (session.planned / 2 / self.steps as u64).min(room as u64);
        let mut differences: Vec<f64> =
            self.start.iter().map(|x| 1e-5 * x.abs().max(1.0)).collect();
        let mut width = 1.0;
        for step in 0..self.steps {
            let own = Draws::new(session, &**proposal, batch);
            let (mut draws, log_ratios) = widened(&own, &**proposal, width);
            let outcome = self.problem.evaluate(session, &mut draws);
            if width == 1.0 && (outcome.is_ok() || step == 0) {
                *latest = draws.summed(&draws.values);
            }
            outcome?;
            session.report(|| latest.estimate().ok());
            // Each draw's part in the second moment under the proposal itself.
            let parts = (draws.values.iter().zip(&draws.log_weights).zip(log_ratios)).map(
                |((value, log_weight), log_ratio)| 2.0 * (ln(value.abs()) + log_weight) + log_ratio,
            );
            let mut parameters = path[step].clone();
            if let Ok(parts) = Weights::new(parts.collect::<Vec<_>>()) {
                let change = self.change(&parameters, &mut differences, &own, &draws, &parts);
                if let Some(moved) = self.moved(&parameters, change) {
                    (parameters, *proposal) = moved;
                }
                width = (width / WIDENING).max(1.0);
            } else {
                width = if width < WIDEST {
                    width * WIDENING
                } else {
                    1.0
                };
            }
            path.push(parameters);
        }
        Ok(())
    }

    fn member(&self, parameters: &[f64]) -> Result<Box<dyn Proposal + 'a>, Error> {
        let proposal = (self.family.0)(parameters)?;
        self.problem.check(proposal.dimension())?;
        Ok(proposal)
    }

    /// The parameters after `change`, halved until the family accepts them, and their proposal.
    fn moved(
        &self,
        parameters: &[f64],
        change: Vec<f64>,
    ) -> Option<(Vec<f64>, Box<dyn Proposal + 'a>)> {
        let at = |share: f64| {
            let mut moved = parameters.to_vec();
            add_scaled(&mut moved, share, &change);
            let proposal = moved
                .iter()
                .all(|x| x.is_finite())
                .then(|| self.member(&moved).ok())??;
            Some((moved, proposal))
        };
        // Going at most half way to a bound keeps a scale from collapsing in one step.
        let mut shares = std::iter::successors(Some(1.0), |share| Some(share / 2.0)).take(40);
        at(shares.find(|share| at(2.0 * share).is_some())?)
    }

    /// The step, given the proposal's `own` draws, those evaluated, and their `parts`.
    fn change(
        &self,
        parameters: &[f64],
        differences: &mut [f64],
        own: &Draws,
        draws: &Draws,
        parts: &Weights,
    ) -> Vec<f64> {
        let hits = places(parts.log_weights(), f64::is_finite);
        let shares = gather(&parts.normalised(), draws.len(), &hits);
        let both = Draws::join(
            own.dimension,
            [
                own,
                &Draws {
                    values: Vec::new(),
                    ..draws.select(&hits)
                },
            ],
        );
        let (mut own_scores, mut hit_scores, mut units) = (Vec::new(), Vec::new(), Vec::new());
        for (index, difference) in differences.iter_mut().enumerate() {
            let mut scores = self.scores(parameters, index, difference, both.points(), own.len());
            // In these units each parameter has a Fisher information of 1.
            let size = norm(&scores[..own.len()]) / (own.len() as f64).sqrt();
            units.push(if size > 0.0 { size } else { 1.0 });
            scale(&mut scores, 1.0 / units[index]);
            own_scores.extend_from_slice(&scores[..own.len()]);
            hit_scores.extend_from_slice(&scores[own.len()..]);
        }
        let downhill = centre(&mut hit_scores, &shares);
        if let Some(step_size) = self.step_size {
            let mut change = product(&downhill, &units);
            scale(&mut change, step_size * exp(parts.log_normaliser()));
            return change;
        }

        // In an exponential family, the Hessian of the moment's logarithm is the Fisher
        // information plus the covariance of the scores under `parts`.
        let count = parameters.len() as f64;
        let fisher = |direction: &[f64]| {
            let mut image = dots(&own_scores, &combine(&own_scores, direction));
            add_scaled(&mut image, count, direction);
            scale(&mut image, 1.0 / (own.len() as f64 + count));
            image
        };
        let mut change = solve(&downhill, |direction| {
            let mut image = dots(
                &hit_scores,
                &product(&combine(&hit_scores, direction), &shares),
            );
            add_scaled(&mut image, 1.0, &fisher(direction));
            image
        });
        // With few hits for many parameters, most of the step is noise.
        let length = slice::dot(&change, &fisher(&change)).sqrt();
        let trust = parts.ess() / (parts.ess() + count);
        let share = trust.min(LONGEST_STEP / length);
        change
            .iter_mut()
            .zip(units)
            .for_each(|(change, unit)| *change *= share / unit);
        change
    }

    /// ∂ ln q/∂θ at each point for one parameter, by central differences. It tunes `difference`
    /// on the first `typical` points, so that the parameter may be in any units.
    fn scores(
        &self,
        parameters: &[f64],
        index: usize,
        difference: &mut f64,
        points: Points<'_>,
        typical: usize,
    ) -> Vec<f64> {
        let logs = |offset: f64| {
            let mut moved = parameters.to_vec();
            moved[index] += offset;
            let mut logs = vec![0.0; points.len()];
            self.member(&moved).ok()?.log_densities(points, &mut logs);
            Some((moved[index], logs))
        };
        let mut gaps = vec![0.0; points.len()];
        for _ in 0..8 {
            let side = |offset: f64| logs(offset).or_else(|| logs(0.0));
            let (Some((high, above)), Some((low, below))) = (side(*difference), side(-*difference))
            else {
                break;
            };
            // Where the support moves with the parameter, there is no slope to follow.
            let gap =
                |(above, below): (&f64, f64)| Some(above - below).filter(|gap| gap.is_finite());
            gaps = above
                .iter()
                .zip(below)
                .map(|pair| gap(pair).unwrap_or(0.0))
                .collect();
            let size = norm(&gaps[..typical]) / (typical as f64).sqrt();
            if high > low {
                scale(&mut gaps, 1.0 / (high - low));
            }
            if (1e-6..1e-2).contains(&size) {
                break;
            }
            let factor = if high > low {
                (1e-4 / size).clamp(1e-6, 1e4)
            } else {
                1e-3
            };
            *difference = (*difference * factor).clamp(1e-200, 1e200);
        }
        gaps
    }
}

/// `own` draws moved `width` times as far from their mean and still weighted by one over the
/// proposal's density, with the log of that density over the one that they now have.
fn widened(own: &Draws, proposal: &dyn Proposal, width: f64) -> (Draws, Vec<f64>) {
    let (mut draws, mut log_ratios) = (own.clone(), vec![0.0; own.len()]);
    if width > 1.0 {
        let means = centre(
            &mut draws.coordinates,
            &vec![1.0 / own.len() as f64; own.len()],
        );
        for (row, mean) in draws.coordinates.chunks_exact_mut(own.len()).zip(means) {
            row.iter_mut().for_each(|x| *x = mean + width * *x);
        }
        proposal.log_densities(draws.points(), &mut log_ratios);
        let log_volume = own.dimension as f64 * ln(width);
        for (log_weight, log) in draws.log_weights.iter_mut().zip(&mut log_ratios) {
            (*log_weight, *log) = match log.is_finite() {
                true => (-*log, *log + *log_weight + log_volume),
                false => (f64::NEG_INFINITY, 0.0),
            };
        }
    }
    (draws, log_ratios)
}

/// The x with `apply(x)` = `right`, by conjugate gradients. A rough answer is still downhill.
fn solve(right: &[f64], apply: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let (mut solution, mut residual, mut direction) =
        (vec![0.0; right.len()], right.to_vec(), right.to_vec());
    for _ in 0..right.len().min(30) {
        let squares = slice::dot(&residual, &residual);
        if squares <= 1e-6 * slice::dot(right, right) || any(&residual, f64::is_nan) {
            break;
        }
        let image = apply(&direction);
        let length = squares / slice::dot(&direction, &image);
        add_scaled(&mut solution, length, &direction);
        add_scaled(&mut residual, -length, &image);
        scale(&mut direction, slice::dot(&residual, &residual) / squares);
        add_scaled(&mut direction, 1.0, &residual);
    }
    solution
}
