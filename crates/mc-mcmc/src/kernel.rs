//! One step of a Markov chain.

use mc_rng::AnyRng;
use serde::{Deserialize, Serialize};

use crate::Error;

/// The statistic that marks a diverged trajectory.
pub(crate) const DIVERGENT: &str = "divergent__";

/// A random update of a state `S` that leaves the target `T` invariant.
///
/// Only [`step`](Self::step) is required. A [`Driver`](crate::Driver) clones the kernel and the
/// target for each chain, so a kernel may keep scratch space, a cached density and its tuning in
/// `self`. One that knows its own target takes `()` for `T`.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// /// Leaves the uniform law on (0, 1) invariant.
/// #[derive(Clone)]
/// struct Halve;
///
/// impl Kernel<f64> for Halve {
///     fn step(&mut self, _: &mut (), x: &mut f64, rng: &mut AnyRng) -> Result<Step, Error> {
///         *x = (*x + if rng.random() { 1.0 } else { 0.0 }) / 2.0;
///         Ok(Step::ACCEPTED)
///     }
/// }
///
/// let fit = Driver::new(Halve, (), [0.3; 4]).seed(1).run()?;
/// assert!((fit.trace("x")?.mean()? - 0.5).abs() < 0.04);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot update a `{S}` under the target `{T}`",
    note = "kernels on real vectors take states of type `Vec<f64>`; for a part of another state, use `Block::field`"
)]
pub trait Kernel<S, T: ?Sized = ()> {
    /// Updates `state` once.
    ///
    /// # Errors
    ///
    /// If the chain cannot go on. A rejection is not an error.
    fn step(&mut self, target: &mut T, state: &mut S, rng: &mut AnyRng<'_>) -> Result<Step, Error>;

    /// Recomputes whatever the kernel remembers of the state and the target.
    ///
    /// The driver calls this on each start, and a scan before each block. When you step by hand,
    /// call it after anything else has changed the state or the target.
    ///
    /// # Errors
    ///
    /// If the chain cannot be at `state`.
    fn refresh(&mut self, _target: &mut T, _state: &S) -> Result<(), Error> {
        Ok(())
    }

    /// The target's log density at the state that the last step left, if the kernel knows it. A
    /// scan hands it to the next block's [`resume`](Self::resume).
    fn cached_log_density(&self) -> Option<f64> {
        None
    }

    /// [`refresh`](Self::refresh) at a state whose log density is known, which may save an
    /// evaluation.
    ///
    /// # Errors
    ///
    /// As [`refresh`](Self::refresh).
    fn resume(&mut self, target: &mut T, state: &S, _log_density: f64) -> Result<(), Error> {
        self.refresh(target, state)
    }

    /// How many warm-up steps a driver takes in all, unless it is told a number. It asks again
    /// after each round, so a kernel that has more to learn can raise its answer.
    fn default_warmup(&self, _state: &S) -> usize {
        1000
    }

    /// How many steps a driver takes for each draw, unless it is told a number. It asks after
    /// warm-up.
    fn default_thin(&self) -> usize {
        1
    }

    /// Updates `state` once during warm-up, when the kernel may also learn from the step.
    ///
    /// # Errors
    ///
    /// As [`step`](Self::step).
    fn warmup_step(
        &mut self,
        target: &mut T,
        state: &mut S,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.step(target, state, rng)
    }

    /// Lets the kernels of all chains, in chain order, share what they have learnt.
    ///
    /// It is called before warm-up and after each of its rounds. Tuning must be final after the
    /// call for which [`Warmup::is_over`].
    ///
    /// # Errors
    ///
    /// If what was learnt shows that the target cannot be sampled.
    fn pool(_kernels: &mut [&mut Self], _warmup: Warmup) -> Result<(), Error>
    where
        Self: Sized,
    {
        Ok(())
    }

    /// Tunes the kernel to a `population` of draws from the target, in place of a warm-up.
    /// Sequential Monte Carlo calls this at each temperature, with the mean `acceptance`
    /// probability of the steps since the last call.
    ///
    /// # Errors
    ///
    /// If the population does not suit the kernel.
    fn tune_to(&mut self, _population: &[S], _acceptance: Option<f64>) -> Result<(), Error> {
        Ok(())
    }

    /// The names of the kernel's own per-draw statistics, each ending in `__`.
    fn statistic_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// Writes those statistics for the last step.
    fn statistics(&self, _values: &mut [f64]) {}
}

/// What happened in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// Whether a proposal was accepted.
    pub accepted: bool,
    /// The probability that it would be. For a step of many proposals, the mean or the share.
    pub acceptance_probability: f64,
    /// How many proposals were rejected because the target failed or gave NaN.
    pub undefined: u64,
}

impl Step {
    /// A step that cannot be rejected, such as a draw from a conditional law.
    pub const ACCEPTED: Self = Self::new(true, 1.0);

    /// A proposal at which the target failed or gave NaN.
    pub const UNDEFINED: Self = Self {
        undefined: 1,
        ..Self::new(false, 0.0)
    };

    /// A step whose proposal had a density.
    pub const fn new(accepted: bool, acceptance_probability: f64) -> Self {
        Self {
            accepted,
            acceptance_probability,
            undefined: 0,
        }
    }
}

/// The sum of several steps.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) steps: u64,
    pub(crate) accepted: bool,
    pub(crate) acceptance: f64,
    pub(crate) undefined: u64,
}

impl Tally {
    #[inline]
    pub(crate) fn add(&mut self, step: Step) {
        self.steps += 1;
        self.accepted |= step.accepted;
        self.acceptance += step.acceptance_probability;
        self.undefined += step.undefined;
    }

    /// The steps as one.
    #[inline]
    pub(crate) fn total(self) -> Step {
        let mean = match self.steps {
            0 | 1 => self.acceptance,
            steps => self.acceptance / steps as f64,
        };
        Step {
            undefined: self.undefined,
            ..Step::new(self.accepted, mean)
        }
    }
}

/// How far warm-up has come, in steps of each chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warmup {
    /// The steps taken.
    pub done: usize,
    /// The steps in all.
    pub total: usize,
}

impl Warmup {
    /// A round of warm-up has `total` steps over this number, rounded up.
    pub const ROUNDS: usize = 40;

    /// Whether sampling comes next.
    pub fn is_over(&self) -> bool {
        self.done >= self.total
    }

    /// The length of the next round, which is 0 once warm-up is over.
    pub(crate) fn next_round(&self) -> usize {
        self.total
            .div_ceil(Self::ROUNDS)
            .min(self.total.saturating_sub(self.done))
    }
}
