//! A chain's position and its target, as the moves see them.

use mc_classic::Failure;
use mc_rng::AnyRng;

use crate::density::at_proposal;
use crate::{Acceptance, Error, Step};

/// The target behind a pointer, so that the moves compile once for all targets.
pub(super) type LogDensity<'a> = dyn FnMut(&Vec<f64>) -> Result<f64, Failure> + 'a;

pub(super) struct Site<'a> {
    pub(super) target: &'a mut LogDensity<'a>,
    pub(super) position: &'a mut [f64],
    pub(super) log_density: f64,
    pub(super) proposal: &'a mut Vec<f64>,
    /// Proposals at which the target failed or gave NaN.
    pub(super) undefined: u64,
}

impl Site<'_> {
    /// Sets the proposal to the position, and lends it out to be moved.
    #[inline]
    pub(super) fn propose(&mut self) -> &mut [f64] {
        self.proposal.copy_from_slice(self.position);
        self.proposal
    }

    /// The log density at the proposal: −∞ where it has none.
    #[inline]
    pub(super) fn evaluate(&mut self) -> Result<f64, Error> {
        if !self
            .proposal
            .iter()
            .fold(true, |finite, x| finite & x.is_finite())
        {
            return Ok(f64::NEG_INFINITY);
        }
        let log_density = at_proposal((self.target)(self.proposal))?;
        if log_density.is_nan() {
            self.undefined += 1;
            return Ok(f64::NEG_INFINITY);
        }
        Ok(log_density)
    }

    /// Moves to the proposal.
    #[inline]
    pub(super) fn accept(&mut self, log_density: f64) {
        self.position.copy_from_slice(self.proposal);
        self.log_density = log_density;
    }

    /// The Metropolis-Hastings test, where `correction` is ln Q(y, x) − ln Q(x, y).
    #[inline]
    pub(super) fn test(&mut self, correction: f64, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        let proposed = self.evaluate()?;
        if proposed == f64::NEG_INFINITY {
            return Ok(Step::new(false, 0.0));
        }
        let log_ratio = proposed - self.log_density + correction;
        let step = Acceptance::Metropolis.decide(&(), &(), log_ratio, rng)?;
        if step.accepted {
            self.accept(proposed);
        }
        Ok(step)
    }
}
