//! Metropolis and Metropolis-Hastings on states of any type.

use std::fmt;

use mc_rng::AnyRng;

use crate::density::at_proposal;
use crate::error::check_log_density;
use crate::resumable::Resumable;
use crate::{Acceptance, Density, Error, Kernel, Step};

/// Proposes y from x with your own law Q(x, ·), and moves there with a probability that leaves
/// the target π invariant: by default min(1, r), where r = π(y)Q(y, x) / (π(x)Q(x, y)).
///
/// A step copies the state and evaluates the [`Density`] once. For a large state that changes a
/// little at a time use [`InPlace`](crate::InPlace), and for real vectors a kernel that tunes
/// itself, such as [`RandomWalk`](crate::RandomWalk). Draws carry the log density as `lp__`.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// // A geometric law on 0, 1, 2, …, whose mean is 1.
/// let target = density::from_fn(|&k: &i64| match k {
///     0.. => -std::f64::consts::LN_2 * k as f64,
///     _ => f64::NEG_INFINITY,
/// });
/// let walk = Metropolis::new(|&x: &i64, y, rng| *y = if rng.random() { x + 1 } else { x - 1 });
///
/// let fit = Driver::new(walk, target, [0, 1, 5, 20]).draws(20_000).seed(1).run()?;
/// let mean = fit.trace("x")?.estimate()?;
/// assert!((mean.value() - 1.0).abs() < 5.0 * mean.standard_error());
/// # Ok::<(), Error>(())
/// ```
///
/// A proposal where the density fails or is NaN is rejected, and the summary counts it.
#[derive(Clone)]
pub struct Metropolis<S, P> {
    propose: P,
    acceptance: Acceptance<S>,
    log_density: Option<f64>,
    proposal: Option<S>,
}

impl<S> Metropolis<S, ()> {
    /// The kernel whose proposal `propose(x, y, rng)` is symmetric: Q(x, y) = Q(y, x). It gets `y`
    /// as a copy of `x`, so it need change only what moves.
    pub fn new(
        mut propose: impl FnMut(&S, &mut S, &mut AnyRng<'_>) + Clone,
    ) -> Metropolis<S, impl FnMut(&S, &mut S, &mut AnyRng<'_>) -> f64 + Clone> {
        Self::hastings(move |from, to, rng| {
            propose(from, to, rng);
            0.0
        })
    }

    /// The kernel with any proposal. `propose(x, y, rng)` sets `y`, and returns
    /// ln Q(y, x) − ln Q(x, y): the way back over the way there.
    pub fn hastings<P>(propose: P) -> Metropolis<S, P>
    where
        P: FnMut(&S, &mut S, &mut AnyRng<'_>) -> f64,
    {
        Metropolis {
            propose,
            acceptance: Acceptance::Metropolis,
            log_density: None,
            proposal: None,
        }
    }
}

impl<S, P> Metropolis<S, P> {
    /// Accepts by Barker's rule or by your own.
    #[must_use]
    pub fn with_acceptance(self, acceptance: Acceptance<S>) -> Self {
        Self { acceptance, ..self }
    }

    /// The last proposal, accepted or not.
    pub fn last_proposal(&self) -> Option<&S> {
        self.proposal.as_ref()
    }
}

impl<S: Clone, T: Density<S> + ?Sized, P> Kernel<S, T> for Metropolis<S, P>
where
    P: FnMut(&S, &mut S, &mut AnyRng<'_>) -> f64,
{
    #[inline]
    fn step(&mut self, target: &mut T, state: &mut S, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        let current = match self.log_density {
            Some(known) => known,
            None => *self
                .log_density
                .insert(check_log_density(target.log_density(state)?)?),
        };
        let proposal = self.proposal.get_or_insert_with(|| state.clone());
        proposal.clone_from(state);
        let correction = (self.propose)(state, proposal, rng);
        let proposed = at_proposal(target.log_density(proposal))?;
        // Outside the support, the way back need not have a density.
        let log_ratio = match proposed {
            f64::NEG_INFINITY => proposed,
            _ => proposed - current + correction,
        };
        let step = self.acceptance.decide(state, proposal, log_ratio, rng)?;
        if step.accepted {
            state.clone_from(proposal);
            self.log_density = Some(proposed);
        }
        Ok(step)
    }

    fn refresh(&mut self, target: &mut T, state: &S) -> Result<(), Error> {
        self.log_density = None;
        let log_density = target.log_density(state)?;
        self.resume(target, state, log_density)
    }

    fn cached_log_density(&self) -> Option<f64> {
        self.log_density
    }

    fn resume(&mut self, _: &mut T, _: &S, log_density: f64) -> Result<(), Error> {
        self.log_density = Some(check_log_density(log_density)?);
        Ok(())
    }

    fn statistic_names(&self) -> Vec<String> {
        vec!["lp__".into()]
    }

    fn statistics(&self, values: &mut [f64]) {
        values.fill(self.log_density.unwrap_or(f64::NAN));
    }
}

impl<S, P> Resumable for Metropolis<S, P> {
    type Saved = Option<f64>;

    fn save(&self) -> Option<f64> {
        self.log_density
    }

    fn restore(&mut self, log_density: Option<f64>) -> Result<(), Error> {
        self.log_density = log_density;
        Ok(())
    }
}

impl<S, P> fmt::Debug for Metropolis<S, P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Metropolis")
            .field("acceptance", &self.acceptance)
            .field("log_density", &self.log_density)
            .finish_non_exhaustive()
    }
}
