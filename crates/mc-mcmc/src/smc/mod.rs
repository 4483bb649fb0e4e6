//! Sequential Monte Carlo with adaptive tempering.

mod annealing;
mod population;
mod stages;
mod tempered;

use std::fmt;
use std::ops::Deref;

use mc_classic::{Estimate, Law, Proposal, Target, check, target};
use mc_diag::Draws;
use mc_rng::Rng;
use mc_run::{Runner, Settings};

use self::annealing::Movers;
use self::tempered::Start;
pub use self::tempered::Tempered;
use crate::error::{MOST_LISTED, check_count};
use crate::parameter::{BoundedMixture, Parameters};
use crate::recorder::target_names;
use crate::resumable::{Codec, Resumable, resumable_methods};
use crate::{AdaptiveMixture, Error, Kernel, MAX_VALUES, Parameter, density};

/// Draws from a posterior with several modes, and its evidence Z = ∫ prior × likelihood, by
/// sequential Monte Carlo.
///
/// Particles drawn from the prior follow prior × likelihoodᵝ as β rises from 0 to 1. Each stage
/// raises β as far as keeps 70% of the ESS, resamples, and moves the particles with a kernel until
/// they have forgotten where they were. The mean weights of the stages multiply to Z.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// // Only x² is measured, so the posterior has modes at ±3.
/// let x = Parameter::between("x", -10.0, 10.0);
/// let fit = Smc::from_fn([x], |x| -0.5 * ((x[0] * x[0] - 9.0) / 0.1).powi(2)).seed(1).run()?;
///
/// let exact = 2.0 * (0.1 / 6.0) * std::f64::consts::TAU.sqrt() / 20.0;
/// assert!((fit.evidence().value() - exact).abs() < 5.0 * fit.evidence().standard_error());
/// assert!(fit.trace("x")?.mean()?.abs() < 0.3);
/// # Ok::<(), Error>(())
/// ```
///
/// The particles live on 16 islands that do not mix until the last stage. The error of the
/// evidence comes from the islands' spread, and they are the chains of the draws, so R-hat shows
/// when they disagree on the modes. Keep the likelihood's constants if you compare models.
///
/// A run costs the particles times the stages times a few moves, spread over all cores. A mode
/// that is far narrower than the rest, with no slope leading to it, can be missed; no error bar
/// shows that.
#[derive(Clone)]
pub struct Smc<P, L, K = AdaptiveMixture> {
    prior: P,
    likelihood: L,
    kernel: K,
    codec: Codec<K>,
    options: Options,
}

#[derive(Clone, Debug)]
struct Options {
    settings: Settings,
    particles: usize,
    ess_fraction: f64,
    max_moves: Option<usize>,
    parameters: Option<Parameters>,
    /// What is wrong with them.
    fault: Option<mc_classic::Error>,
    has_whole_target: bool,
}

impl<P: Proposal, L: Target> Smc<P, L> {
    /// Starts from `prior`, such as an [`Independent`](mc_classic::Independent) law of continuous
    /// coordinates. The log density of `likelihood` is the log likelihood, and is evaluated only
    /// inside the prior's support. The draws are what it reports.
    pub fn new(prior: P, likelihood: L) -> Self {
        let options = Options {
            settings: Settings::default(),
            particles: 4000,
            ess_fraction: 0.7,
            max_moves: None,
            parameters: None,
            fault: None,
            has_whole_target: false,
        };
        Self {
            prior,
            likelihood,
            kernel: AdaptiveMixture::new(),
            codec: Codec::absent(),
            options,
        }
    }

    /// Samples a whole `target`, such as a compiled model, and finds its integral: for a model, its
    /// evidence. The particles start from `start`, which must cover the target and should be wider,
    /// such as Student's t laws on the target's own coordinates.
    pub fn on_target(start: P, target: L) -> Self {
        let mut smc = Self::new(start, target);
        smc.options.has_whole_target = true;
        smc
    }
}

impl Smc<(), ()> {
    /// Starts from the priors of `parameters`. Each needs a prior, or two finite bounds.
    pub fn from_fn(
        parameters: impl IntoIterator<Item = Parameter>,
        log_likelihood: impl Fn(&[f64]) -> f64 + Send + Sync,
    ) -> Smc<impl Proposal + Clone, impl Target, BoundedMixture> {
        let (parameters, fault) = Parameters::new(parameters);
        let likelihood = target::from_fn(parameters.dimension(), log_likelihood);
        let mut smc = Smc::new(parameters.clone(), likelihood).kernel(parameters.kernel());
        (smc.options.parameters, smc.options.fault) = (Some(parameters), fault);
        smc
    }
}

impl<P: Proposal, L: Target, K> Smc<P, L, K> {
    mc_run::settings_methods!(options.settings);
    mc_run::long_run_methods!(options.settings);

    /// Sets the number of particles, which is 4,000 by default and at least 64. It is rounded up
    /// to a multiple of 16.
    #[must_use]
    pub fn particles(mut self, particles: usize) -> Self {
        self.options.particles = particles;
        self
    }

    /// Sets the share of the ESS that a stage keeps, from 0.1 to 0.99. The default is 0.7; more
    /// gives more stages and a smaller error.
    #[must_use]
    pub fn ess_fraction(mut self, fraction: f64) -> Self {
        self.options.ess_fraction = fraction;
        self
    }

    /// Sets the most moves of a particle in one stage, which is 64(d + 4) by default. If they are
    /// too few, the result warns of it.
    #[must_use]
    pub fn max_moves(mut self, moves: usize) -> Self {
        self.options.max_moves = Some(moves);
        self
    }

    /// Moves the particles with another kernel, which sees them on your own scale. It is tuned at
    /// each stage by [`Kernel::tune_to`].
    pub fn kernel<Q>(self, kernel: Q) -> Smc<P, L, Q> {
        Smc {
            prior: self.prior,
            likelihood: self.likelihood,
            kernel,
            codec: Codec::absent(),
            options: self.options,
        }
    }

    /// Checks the options, and returns the names of a draw.
    fn check(&self) -> Result<Vec<String>, Error> {
        let Options {
            particles,
            ess_fraction,
            max_moves,
            ref parameters,
            ..
        } = self.options;
        self.options.fault.clone().map_or(Ok(()), Err)?;
        let dimension = check_count(
            "the number of parameters",
            self.prior.dimension(),
            1,
            MOST_LISTED,
        )?;
        check::size(
            "the dimension of the likelihood",
            self.likelihood.dimension(),
            dimension,
        )?;
        // A particle has a few copies alive at a time, and each has its overhead.
        check_count(
            "particles",
            particles,
            64,
            MAX_VALUES / (4 * (dimension.max(self.likelihood.outputs().min(MAX_VALUES)) + 6)),
        )?;
        check_count("max_moves", max_moves.unwrap_or(1), 1, usize::MAX)?;
        let is_usable = (0.1..=0.99).contains(&ess_fraction);
        check::require(is_usable, "ess_fraction", "from 0.1 to 0.99", ess_fraction)?;
        let mut names = match parameters {
            Some(parameters) => parameters
                .check_proper()
                .map(|()| parameters.names().collect())?,
            None => target_names(&self.likelihood),
        };
        mc_diag::check_names(&names)?;
        names.insert(0, "lp__".into());
        mc_diag::check_names(&names)?;
        Ok(names)
    }
}

impl<P: Proposal, L: Target, K> Smc<P, L, K>
where
    K: for<'a> Kernel<Vec<f64>, Tempered<'a, &'a L>> + Clone + Send,
{
    /// Runs from the seed, on threads.
    ///
    /// # Errors
    ///
    /// If an option, a name or a parameter is refused, the likelihood fails fatally or panics, or
    /// tempering cannot reach the posterior ([`Error::Tempering`]); if a checkpoint or another
    /// rank fails; or if the run is stopped before it has drawn from the prior. Stopped later, it
    /// returns its current stage with a warning.
    pub fn run(self) -> Result<SmcFit, Error> {
        let settings = self.options.settings.clone();
        settings.try_run(move |runner| self.anneal(runner))
    }

    /// Runs on this thread, drawing from `rng`.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run).
    pub fn run_with<R: Rng + ?Sized>(self, rng: &mut R) -> Result<SmcFit, Error> {
        let settings = self.options.settings.clone();
        settings.run_with(rng, |runner| self.anneal(runner))
    }

    fn anneal(self, runner: &mut Runner<'_>) -> Result<SmcFit, Error> {
        let names = self.check()?;
        let start = Start {
            law: &self.prior,
            divides: self.options.has_whole_target,
        };
        Movers::new(start, density::from_target(&self.likelihood), self.kernel).run(
            &self.options,
            names,
            &self.codec,
            runner,
        )
    }
}

impl<P, L, K: Resumable> Smc<P, L, K> {
    resumable_methods!(options.settings);

    fn storable(self) -> Self {
        Self {
            codec: Codec::new(),
            ..self
        }
    }
}

impl<P, L, K> fmt::Debug for Smc<P, L, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Smc")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

/// The result of [`Smc`]. It dereferences to its [`Draws`], which have equal weights.
#[derive(Clone, Debug)]
pub struct SmcFit {
    draws: Draws,
    evidence: Estimate,
    powers: Vec<f64>,
}

impl SmcFit {
    /// The evidence. Its `log_value` is ln Z, whose standard error is its `relative_error`.
    pub fn evidence(&self) -> &Estimate {
        &self.evidence
    }

    /// The power of the likelihood at each stage, from 0 to 1.
    pub fn powers(&self) -> &[f64] {
        &self.powers
    }

    /// The last particles, with one chain for each island.
    pub fn draws(&self) -> &Draws {
        &self.draws
    }

    /// The draws, without the rest.
    pub fn into_draws(self) -> Draws {
        self.draws
    }
}

impl Deref for SmcFit {
    type Target = Draws;

    fn deref(&self) -> &Draws {
        &self.draws
    }
}
