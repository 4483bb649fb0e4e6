//! The default call for a target with a gradient.

use std::fmt;

use mc_classic::{GradientTarget, MAX_DIMENSION, check};
use mc_rng::{AnyRng, Rng};

use super::sampler::{CHAINS, GradientSampler};
use super::{Algorithm, MAX_DENSE_DIMENSION, MassForm, MassMatrix, Options};
use crate::driver::{Plan, Starts, plan_methods};
use crate::error::check_count;
use crate::recorder::target_names;
use crate::{Error, Fit};

/// Samples a target that has a gradient, by NUTS, with nothing to tune.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// // A normal with means 3 and 0, and standard deviations 1 and 100.
/// let target = target::from_gradient_fn(2, |x, gradient| {
///     let (a, b) = (x[0] - 3.0, x[1] / 100.0);
///     gradient[0] = -a;
///     gradient[1] = -b / 100.0;
///     -0.5 * (a * a + b * b)
/// });
/// let fit = mc_mcmc::sample(&target).names(["a", "b"]).seed(1).run()?;
/// println!("{}", fit.summary());
/// assert!(fit.summary().warnings().is_empty());
/// assert!((fit.trace("a")?.mean()? - 3.0).abs() < 0.1);
/// # Ok::<(), Error>(())
/// ```
///
/// Every coordinate should range over all the reals. Sample the logarithm of a positive
/// parameter, add the log Jacobian, and name the natural values with
/// [`target::reporting`](crate::target::reporting); a compiled model does all that for you.
///
/// # What it does
///
/// Eight chains start uniformly in (−2, 2), trying again where the density or its gradient is not
/// finite, and keep 500 draws each. The gradient is [checked](crate::check_gradient) before and
/// after warm-up.
///
/// Warm-up lasts until the chains agree: some 60 steps on an easy target, and about 1,000 at most,
/// unless [`warmup`](Sample::warmup) fixes the number. From the draws and gradients of all the
/// chains it learns a mass matrix, whose [form](MassForm) is the one that best predicts draws
/// that were held out; above 1,000 dimensions it is never dense. It sets the step size for an
/// acceptance rate of 0.8, and raises that as far as 0.99 while trajectories diverge. A warm-up of
/// under 20 steps tunes the step size alone.
///
/// If a warm-up of its own length finds that the chains agree but mix slowly, each draw takes up
/// to 10 steps, so that most of the draws are effective. [`thin`](Sample::thin) overrides
/// that.
///
/// The chains share those settings but never their positions, so one that sits in another mode
/// shows in R-hat. Only if a random start leads to a mode with under e⁻⁷⁵ of the others' mass
/// does the chain start again, and the summary then says so. No sampler of this kind can see a
/// mode that no chain finds.
///
/// # The draws' statistics
///
/// | Name | Holds |
/// |---|---|
/// | `lp__` | The log density |
/// | `accept_stat__` | The mean acceptance probability over the trajectory |
/// | `stepsize__`, `treedepth__`, `n_leapfrog__` | The step size, doublings and gradients |
/// | `divergent__` | 1 if the energy rose by 1,000, or the target failed or gave NaN |
/// | `energy__` | The Hamiltonian at the draw |
///
/// A thinned draw has the mean acceptance probability, the greatest depth and all the gradients of
/// its steps, and is divergent if any was.
///
/// # Reproducibility
///
/// One seed gives the same bits on any number of threads. They are the same on every processor
/// too with [`MassForm::Diagonal`]; the other forms are fitted through faer, whose rounding may
/// differ between processors.
#[must_use = "call `run` to sample"]
pub fn sample<'a, T: GradientTarget>(target: T) -> Sample<'a, T> {
    Sample {
        starts: Starts::dispersed(target.dimension()),
        target,
        plan: Plan::default(),
        options: Options::new(Algorithm::Nuts),
        mass: MassMatrix::default(),
        checks_gradient: true,
    }
}

/// The options of [`sample`].
#[derive(Clone)]
pub struct Sample<'a, T> {
    target: T,
    starts: Starts<'a, Vec<f64>>,
    plan: Plan,
    options: Options,
    mass: MassMatrix,
    checks_gradient: bool,
}

/// What the warm-up of [`sample`] chose; see [`Fit::tuned`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// Each chain's step size. They are equal unless a chain could not move with the others'.
    pub step_sizes: Vec<f64>,
    /// The mass matrix of every chain.
    pub mass_matrix: MassMatrix,
    /// The acceptance rate that the step size was set for.
    pub target_acceptance: f64,
    /// The warm-up steps of each chain.
    pub warmup_steps: usize,
    /// The steps for each draw, unless you set [`thin`](Sample::thin).
    pub thin: usize,
}

impl<'a, T: GradientTarget> Sample<'a, T> {
    plan_methods!(plan);
    mc_run::checkpoint_methods!(plan.settings);

    /// Replaces the starts by one for each chain, or by one for all.
    #[must_use]
    pub fn starts(mut self, starts: impl IntoIterator<Item: Into<Vec<f64>>>) -> Self {
        self.starts = Starts::given(starts.into_iter().map(Into::into));
        self
    }

    /// Replaces the starts by random ones. A chain calls `draw` again, up to 200 times, while the
    /// density or its gradient there is not finite.
    #[must_use]
    pub fn random_starts(
        mut self,
        draw: impl Fn(&mut AnyRng<'_>) -> Vec<f64> + Send + Sync + 'a,
    ) -> Self {
        self.starts = Starts::drawn(draw);
        self
    }

    /// Draws with another kernel than NUTS.
    #[must_use]
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.options.algorithm = algorithm;
        self
    }

    /// Fixes the acceptance rate that the step size is set for, above 0 and below 1. A higher one
    /// means shorter steps and fewer divergences. For MALA the default is 0.574.
    #[must_use]
    pub fn target_acceptance(mut self, rate: f64) -> Self {
        self.options.target_acceptance = Some(rate);
        self
    }

    /// Limits a trajectory to 2^`depth` steps, with a depth from 1 to
    /// [`MAX_TREE_DEPTH`](crate::MAX_TREE_DEPTH). The default is 10.
    #[must_use]
    pub fn max_tree_depth(mut self, depth: u32) -> Self {
        self.options.max_tree_depth = depth;
        self
    }

    /// Fixes the form of the mass matrix that is learnt. A simpler one is used if there are too
    /// few warm-up draws, or if a low-rank one finds no direction to correct.
    #[must_use]
    pub fn mass_form(mut self, form: MassForm) -> Self {
        self.options.mass_form = Some(form);
        self
    }

    /// Uses this mass matrix, and learns only the step size. That takes few steps, so start near
    /// the bulk of the target or set [`warmup`](Self::warmup).
    #[must_use]
    pub fn mass_matrix(mut self, mass: MassMatrix) -> Self {
        (self.mass, self.options.keeps_mass) = (mass, true);
        self
    }

    /// Says whether to check the gradient, as is done by default. An approximate gradient still
    /// gives exact draws, but more slowly.
    #[must_use]
    pub fn check_gradient(mut self, check: bool) -> Self {
        self.checks_gradient = check;
        self
    }

    /// Runs the chains from the seed, on threads. Eight chains of a target that works in lanes
    /// share one thread.
    ///
    /// # Errors
    ///
    /// If an option or a name is refused, a chain has no usable start ([`Error::Start`]), the
    /// gradient is wrong ([`Error::WrongGradient`]), the target seems improper, or it fails or
    /// panics ([`Error::Chain`], which holds the draws made so far).
    pub fn run(self) -> Result<Fit<Vec<f64>, Tuning>, Error>
    where
        T: Send,
    {
        let (plan, sampler) = self.split()?;
        plan.run(sampler)
    }

    /// Runs the chains on this thread, each on a stream that is seeded from `rng`.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run).
    pub fn run_with<R: Rng + ?Sized>(self, rng: &mut R) -> Result<Fit<Vec<f64>, Tuning>, Error> {
        let (plan, sampler) = self.split()?;
        plan.run_with(sampler, rng)
    }

    fn split(self) -> Result<(Plan, GradientSampler<'a, T>), Error> {
        let (name, most) = match self.options.mass_form {
            Some(MassForm::Dense) => (
                "the dimension, for a dense mass matrix,",
                MAX_DENSE_DIMENSION,
            ),
            _ => ("the dimension", MAX_DIMENSION),
        };
        let dimension = check_count(name, self.target.dimension(), 1, most)?;
        let names = target_names(&self.target).len();
        check::size(
            "the number of the target's names",
            names,
            self.target.outputs(),
        )?;
        let may_restart = matches!(self.starts, Starts::Drawn(_));
        let options = Options {
            may_restart,
            ..self.options
        };
        let tuning = (options.checked()?, self.mass.sized(dimension)?);
        let chains = self.starts.chains(self.plan.chains, CHAINS)?;
        let sampler = GradientSampler::new(
            self.target,
            (self.starts, chains),
            tuning,
            self.checks_gradient,
        );
        Ok((self.plan, sampler))
    }
}

impl<T> fmt::Debug for Sample<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Sample")
            .field("starts", &self.starts)
            .field("plan", &self.plan)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
