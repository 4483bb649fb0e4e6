//! Points kept with their weights.

use std::convert::Infallible;

use mc_classic::{Estimate, Proposal, Target, Warning, block_len, check, target};
use mc_rng::Rng;
use mc_run::{Identity, Runner};
use ndarray::{Array2, ArrayView2, Axis};

use crate::draws::Draws;
use crate::error::MAX_STORED;
use crate::options::{Opaque, Options, run_methods};
use crate::problem::Problem;
use crate::session::Session;
use crate::{Error, Failures, Resampling, Weights};

/// Points with their [`Weights`], which together stand for a target.
///
/// [`importance_sample`] and [`adaptive_sample`](crate::adaptive_sample) make one, and
/// [`new`](Self::new) takes draws from anywhere else.
#[derive(Clone, Debug)]
pub struct WeightedSample {
    /// A row for each coordinate.
    coordinates: Array2<f64>,
    weights: Weights,
    failures: Failures,
}

impl WeightedSample {
    /// The sample with a row of `points` for each weight.
    ///
    /// # Errors
    ///
    /// If the counts differ, or the points have no coordinates.
    pub fn new(points: ArrayView2<'_, f64>, weights: Weights) -> Result<Self, Error> {
        check::dimension(points.ncols(), mc_classic::MAX_DIMENSION)?;
        check::size(
            "the number of points",
            points.nrows(),
            weights.log_weights().len(),
        )?;
        Ok(Self {
            coordinates: points.t().as_standard_layout().into_owned(),
            weights,
            failures: Failures::default(),
        })
    }

    /// The sample of a closed run. `strata` gives the sizes of the groups of draws that each come
    /// from one law, and `caveat` is for every estimate to carry.
    pub(crate) fn from_draws(
        session: &Session<'_, '_>,
        draws: Draws,
        strata: Vec<usize>,
        caveat: Option<Warning>,
    ) -> Result<Self, Error> {
        let shape = (draws.dimension, draws.len());
        Ok(Self {
            coordinates: Array2::from_shape_vec(shape, draws.coordinates)
                .expect("a column for each draw"),
            weights: Weights::new(draws.log_weights)?
                .of_run(strata, session.warnings().chain(caveat).collect()),
            failures: session.failures.clone(),
        })
    }

    /// What an error carries of the work so far.
    pub(crate) fn work(&self) -> (Vec<Estimate>, Option<&Self>) {
        (vec![self.weights.normaliser()], Some(self))
    }

    /// The points, a row for each.
    pub fn points(&self) -> ArrayView2<'_, f64> {
        self.coordinates.t()
    }

    /// The weights, which give the normaliser, the effective sample size and k-hat.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// The evaluations that were passed over. Their points have no weight.
    pub fn failures(&self) -> &Failures {
        &self.failures
    }

    /// The same points with [Pareto-smoothed](Weights::smoothed) weights.
    #[must_use]
    pub fn smoothed(self) -> Self {
        let weights = self.weights.smoothed();
        Self { weights, ..self }
    }

    /// The self-normalised estimate of the mean of `function` under the target.
    ///
    /// # Errors
    ///
    /// If its value at a point with weight is not finite.
    pub fn expectation(&self, function: impl FnMut(&[f64]) -> f64) -> Result<Estimate, Error> {
        self.weights.expectation(&self.values(function))
    }

    /// A [quantile](Weights::quantile) of `function` under the target.
    ///
    /// # Errors
    ///
    /// If `probability` is outside \[0, 1\], or as for [`expectation`](Self::expectation).
    pub fn quantile(
        &self,
        function: impl FnMut(&[f64]) -> f64,
        probability: f64,
    ) -> Result<Estimate, Error> {
        self.weights.quantile(&self.values(function), probability)
    }

    /// `count` points picked in proportion to their weights, a row for each, in random order.
    ///
    /// # Errors
    ///
    /// If they would have more than 2³⁰ coordinates in all.
    pub fn resample<R: Rng + ?Sized>(
        &self,
        scheme: Resampling,
        count: usize,
        rng: &mut R,
    ) -> Result<Array2<f64>, Error> {
        use mc_rng::rand::seq::SliceRandom;
        let most = MAX_STORED / self.coordinates.nrows() as u64;
        check::count("the number of draws to pick", count as u64, 0, most)?;
        let mut picks = self.weights.resample(scheme, count, rng)?;
        picks.shuffle(rng);
        Ok(self
            .points()
            .select(Axis(0), &picks)
            .as_standard_layout()
            .into_owned())
    }

    fn values(&self, mut function: impl FnMut(&[f64]) -> f64) -> Vec<f64> {
        let coordinates = self
            .coordinates
            .as_slice()
            .expect("the rows are contiguous");
        let points = mc_classic::Points::new(coordinates, self.coordinates.nrows());
        let mut values = vec![0.0; points.len()];
        let Ok(()) = points.try_for_each(&mut Vec::new(), |index, point| {
            if self.weights.log_weights()[index] > f64::NEG_INFINITY {
                values[index] = function(point);
            }
            Ok::<_, Infallible>(())
        });
        values
    }
}

/// Draws from `proposal`, kept with their weights for the target with this log density, which
/// may lack its normalising constant.
///
/// ```
/// use mc_is::prelude::*;
///
/// // The law ∝ x exp(−x) has the median 1.678.
/// let proposal = Independent::new(Exp::new(0.5)?, 1);
/// let sample = importance_sample(proposal, |x| x[0].ln() - x[0]).run()?;
/// let median = sample.quantile(|x| x[0], 0.5)?;
/// assert!((median.value() - 1.678_347).abs() < 5.0 * median.standard_error());
/// # Ok::<(), mc_is::Error>(())
/// ```
pub fn importance_sample<'a>(
    proposal: impl Proposal + 'a,
    log_density: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> Sampling<'a> {
    let target = target::from_fn(proposal.dimension(), log_density);
    Sampling::new(proposal, target)
}

/// The making of a [`WeightedSample`] from a fixed proposal, ready to be given options and run.
/// It keeps every draw, up to 2³⁰ coordinates in all.
#[derive(Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Sampling<'a> {
    proposal: Opaque<dyn Proposal + 'a>,
    problem: Problem<'a>,
    options: Options,
}

impl<'a> Sampling<'a> {
    /// As [`importance_sample`], for any [`Target`].
    pub fn new(proposal: impl Proposal + 'a, target: impl Target + 'a) -> Self {
        Self {
            proposal: Opaque(Box::new(proposal)),
            problem: Problem::default().with_target(target),
            options: Options::needing(1),
        }
    }

    run_methods!(WeightedSample);

    fn execute(&self, runner: &mut Runner<'_>) -> Result<WeightedSample, Error> {
        let proposal = &*self.proposal.0;
        let dimension = proposal.dimension();
        self.problem.check(dimension)?;
        self.options.check_stored(dimension)?;
        let identity = || Identity::new("a weighted sample");
        let mut session =
            Session::open(runner, &self.options, identity, &self.problem.functions())?;
        let (mut draws, mut wave, mut outcome) = (Draws::default(), Draws::default(), Ok(()));
        draws.make_room(dimension, 0, session.budget);
        // A wave stays in cache from its drawing to its evaluation, and keeps the threads busy.
        while outcome.is_ok() && session.used < session.budget {
            let count = (session.budget - session.used).min(8 * block_len(dimension) as u64);
            outcome = self.problem.fill(&mut session, proposal, count, &mut wave);
            draws.put(&wave);
            session.report(|| None);
        }
        draws.cut_at(&outcome);
        session.close(outcome);
        let strata = vec![draws.len()];
        let sample = WeightedSample::from_draws(&session, draws, strata, None);
        session.conclude(sample, WeightedSample::work)
    }
}
