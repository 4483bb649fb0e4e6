//! One step of a Markov chain.

use mc_rng::AnyRng;

use crate::Error;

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

    /// How many warm-up steps a driver takes unless it is told a number.
    fn default_warmup(&self, _state: &S) -> usize {
        1000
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
    fn pool(_kernels: &mut [&mut Self], _warmup: Warmup) -> Result<(), Error> {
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
    /// The probability that it would be. For a step of many proposals, the share that were.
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

/// How far warm-up has come, in steps of each chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warmup {
    /// The steps taken.
    pub done: usize,
    /// The steps in all.
    pub total: usize,
}

impl Warmup {
    /// Warm-up is cut into this many rounds of nearly equal length, or into single steps.
    pub const ROUNDS: usize = 40;

    /// Whether sampling comes next.
    pub fn is_over(&self) -> bool {
        self.done >= self.total
    }

    /// The length of the next round, which is 0 once warm-up is over.
    pub(crate) fn next_round(&self) -> usize {
        (1..=Self::ROUNDS as u128)
            .map(|round| (self.total as u128 * round / Self::ROUNDS as u128) as usize)
            .find(|&end| end > self.done)
            .map_or(0, |end| end - self.done)
    }
}
