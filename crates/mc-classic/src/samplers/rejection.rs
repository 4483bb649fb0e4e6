//! Rejection sampling in any dimension.

use std::fmt;

use mc_rng::Rng;
use mc_run::{Runner, Settings, Workspaces};
use mc_simd::sqrt;
use ndarray::{Array2, ArrayView2};

use crate::check::{self, finite};
use crate::distr::{BulkDistribution, Exp1};
use crate::{
    Error, Estimate, Evaluator, MAX_DIMENSION, Points, Proposal, Target, Warning, block_len, target,
};

/// The most coordinates that a run may return: 32 GiB.
const MAX_VALUES: u64 = 1 << 32;
/// The most blocks between two looks at the count of draws.
const WAVE: usize = 512;

/// Exact, independent draws from a density π̃ ≤ K·q: propose x from q, and keep it with
/// probability π̃(x)/(K·q(x)).
///
/// `log_density` need not be normalised, and `log_bound` is ln K: at least the largest value of
/// `log_density` minus the proposal's log density.
///
/// The share kept is ∫π̃/K, which falls exponentially with the dimension unless q is very near
/// the target. Every proposal checks the bound, since one that is too low would silently give
/// another law.
///
/// ```
/// use mc_classic::prelude::*;
///
/// // The density 6x(1 − x) is at most 1.5 times the uniform one.
/// let uniform = Independent::new(Uniform::new(0.0, 1.0)?, 1);
/// let log_density = |x: &[f64]| (6.0 * x[0] * (1.0 - x[0])).ln();
/// let sampler = rejection_sample(uniform, log_density, 1.5f64.ln());
/// let draws = sampler.draws(10_000).seed(1).run()?;
///
/// assert_eq!(draws.points().nrows(), 10_000);
/// let rate = draws.acceptance_rate();
/// assert!((rate.value() - 1.0 / 1.5).abs() < 5.0 * rate.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
pub fn rejection_sample<'a>(
    proposal: impl Proposal + 'a,
    log_density: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
    log_bound: f64,
) -> Rejection<'a> {
    let target = target::from_fn(proposal.dimension(), log_density);
    Rejection::new(proposal, target, log_bound)
}

/// The sampling of [`rejection_sample`], ready to be given options and run.
#[must_use = "nothing happens until `run` is called"]
pub struct Rejection<'a> {
    target: Evaluator<'a>,
    proposal: Box<dyn Proposal + 'a>,
    log_bound: f64,
    draws: usize,
    max_proposals: Option<u64>,
    settings: Settings,
}

/// The draws of a [`Rejection`] run, and what they cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Accepted {
    points: Array2<f64>,
    /// Includes any beyond the number asked for.
    accepted: u64,
    proposals: u64,
    is_partial: bool,
}

impl Accepted {
    /// The draws, one in each row.
    pub fn points(&self) -> ArrayView2<'_, f64> {
        self.points.view()
    }

    /// The draws, one in each row.
    pub fn into_points(self) -> Array2<f64> {
        self.points
    }

    /// How many points were proposed.
    pub fn proposals(&self) -> u64 {
        self.proposals
    }

    /// Whether the run was cancelled or ran out of time or proposals. The draws are then fewer
    /// than were asked for, but as exact.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The share of proposals that were accepted. Times K, it estimates the target's integral.
    pub fn acceptance_rate(&self) -> Estimate {
        let trials = self.proposals as f64;
        let estimate = match self.accepted as f64 / trials.max(1.0) {
            0.0 => Estimate::no_hits(self.proposals),
            rate => Estimate::new(rate, sqrt(rate * (1.0 - rate) / trials), self.proposals),
        };
        if self.is_partial {
            estimate.with_warning(Warning::Partial)
        } else {
            estimate
        }
    }
}

impl<'a> Rejection<'a> {
    /// As [`rejection_sample`], for any [`Target`], which may work on blocks or fail.
    pub fn new(proposal: impl Proposal + 'a, target: impl Target + 'a, log_bound: f64) -> Self {
        Self {
            target: Evaluator::new(target::log_density_of(target)),
            proposal: Box::new(proposal),
            log_bound,
            draws: 1000,
            max_proposals: None,
            settings: Settings::default(),
        }
    }

    /// Sets the number of draws, which is 1,000 by default. More draws from one seed extend
    /// fewer.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets the budget. The default is 100 proposals for each draw, or 10⁸ over the dimension if
    /// that is more.
    pub fn max_proposals(self, max_proposals: u64) -> Self {
        Self {
            max_proposals: Some(max_proposals),
            ..self
        }
    }

    mc_run::settings_methods!(settings);
    mc_run::long_run_methods!(settings);

    /// Draws from the seed, on threads.
    ///
    /// # Errors
    ///
    /// [`Error::Envelope`] with a point at which the bound fails; [`Error::Budget`] with the draws
    /// so far; the point where the target failed or gave NaN; or a setting that is refused, such
    /// as more than 2³² coordinates in all.
    pub fn run(&self) -> Result<Accepted, Error> {
        self.settings.try_run(|runner| self.run_on(runner))
    }

    /// Draws from `rng`, on this thread.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_with<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Accepted, Error> {
        self.settings.run_with(rng, |runner| self.run_on(runner))
    }

    fn run_on(&self, runner: &mut Runner<'_>) -> Result<Accepted, Error> {
        let dimension = self.proposal.dimension();
        check::dimension(dimension, MAX_DIMENSION)?;
        check::size("the target's dimension", self.target.dimension(), dimension)?;
        finite("log_bound", self.log_bound)?;
        let wanted = check::count("draws", self.draws as u64, 1, MAX_VALUES / dimension as u64)?;
        let usual = (100 * wanted).max(100_000_000 / dimension as u64);
        let budget = check::count(
            "max_proposals",
            self.max_proposals.unwrap_or(usual),
            1,
            u64::MAX,
        )?;

        let (mut values, mut accepted, mut proposals, mut next_block) = (Vec::new(), 0, 0, 0);
        let scratch = Workspaces::new();
        let mut stopped = false;
        while accepted < wanted && proposals < budget && !stopped {
            // Enough proposals to finish at the rate so far, unless that rate is still a guess.
            let needed =
                (wanted - accepted) as f64 * (proposals + 1) as f64 / (accepted + 1) as f64;
            let forecast = budget.min(proposals.saturating_add(needed.ceil() as u64));
            runner.report(|progress| progress.total = Some(forecast));
            let (mut wave, mut planned) = (Vec::new(), proposals);
            while planned < forecast.min(4 * proposals + wanted) && wave.len() < WAVE {
                let block = Block::new(next_block, dimension, planned, budget);
                (planned, next_block) = (planned + block.used as u64, next_block + 1);
                wave.push((block, None));
            }
            match runner.try_for_each(&mut wave, |runner, (block, kept)| {
                *kept = Some(scratch.with(Vec::new, |scratch| self.sift(runner, block, scratch))?);
                Ok(())
            }) {
                Err(Error::Evaluation { failed, .. }) if failed.failure.stop().is_some() => {
                    stopped = true
                }
                outcome => outcome?,
            }
            for (block, kept) in wave
                .into_iter()
                .map_while(|(block, kept)| Some((block, kept?)))
            {
                proposals += block.used as u64;
                values.extend(kept);
            }
            accepted = (values.len() / dimension) as u64;
        }

        values.truncate(self.draws * dimension);
        let points = Array2::from_shape_vec((values.len() / dimension, dimension), values);
        let points = points.expect("whole points were kept");
        let outcome = Accepted {
            points,
            accepted,
            proposals,
            is_partial: accepted < wanted,
        };
        if outcome.is_partial && !stopped {
            return Err(Error::Budget {
                wanted: self.draws,
                partial: Box::new(outcome),
            });
        }
        Ok(outcome)
    }

    /// Proposes one block, and returns the points that are accepted, one after another.
    fn sift(
        &self,
        runner: &mut Runner<'_>,
        block: &Block,
        scratch: &mut Vec<f64>,
    ) -> Result<Vec<f64>, Error> {
        let dimension = self.proposal.dimension();
        scratch.resize((dimension + 3) * block.len, 0.0);
        let (coordinates, rest) = scratch.split_at_mut(dimension * block.len);
        let (exponentials, rest) = rest.split_at_mut(block.len);
        let (log_targets, log_proposals) = rest[..2 * block.used].split_at_mut(block.used);

        let mut rng = runner.rng(&[block.number]);
        self.proposal.sample_points(&mut rng, coordinates);
        Exp1.fill(&mut rng, exponentials);
        let points = Points::new(coordinates, dimension).slice(0..block.used);
        self.proposal.log_densities(points, log_proposals);
        self.target
            .evaluate(runner, points, log_targets)
            .map_err(|mut failed| {
                failed.index += block.first;
                Error::Evaluation {
                    failed: Box::new(failed),
                    partial: None,
                }
            })?;

        let (mut chosen, mut count) = (vec![0; block.used], 0);
        for index in 0..block.used {
            let (target, needed) = (
                log_targets[index],
                log_targets[index] - log_proposals[index],
            );
            // A bound that touches the target may dip below it by rounding.
            let rounding = 1e-12 * (1.0 + target.abs().min(1e12) + self.log_bound.abs());
            if needed > self.log_bound + rounding {
                return Err(Error::Envelope {
                    point: points.point(index),
                    needed,
                });
            }
            chosen[count] = index;
            count += usize::from(self.log_bound - needed < exponentials[index]);
        }
        let mut kept = vec![0.0; count * dimension];
        for (axis, coordinate) in points.coordinates().enumerate() {
            for (row, &index) in kept.chunks_exact_mut(dimension).zip(&chosen) {
                row[axis] = coordinate[index];
            }
        }
        Ok(kept)
    }
}

struct Block {
    number: u64,
    /// The place of its first proposal in the run.
    first: u64,
    len: usize,
    /// How many of its proposals the budget allows.
    used: usize,
}

impl Block {
    /// The first blocks are short, so that a few draws from a slow target cost few calls.
    fn new(number: u64, dimension: usize, first: u64, budget: u64) -> Self {
        let len = block_len(dimension).min(8 << number.min(16));
        let used = (budget - first).min(len as u64) as usize;
        Self {
            number,
            first,
            len,
            used,
        }
    }
}

impl fmt::Debug for Rejection<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Rejection")
            .field("log_bound", &self.log_bound)
            .field("draws", &self.draws)
            .finish_non_exhaustive()
    }
}
