//! A chain's position and its target, as the moves see them.

use mc_rng::AnyRng;

use super::shape::Column;
use crate::density::at_proposal;
use crate::{Acceptance, Density, Error, Step};

/// The target behind a pointer, so that warm-up compiles once for all targets.
pub(super) type AnyDensity<'a> = dyn Density<Vec<f64>> + 'a;

pub(super) struct Site<'a, T: ?Sized = AnyDensity<'a>> {
    pub(super) target: &'a mut T,
    pub(super) position: &'a mut [f64],
    pub(super) log_density: f64,
    pub(super) proposal: &'a mut Vec<f64>,
    /// Proposals at which the target failed or gave NaN.
    pub(super) undefined: u64,
}

impl<T: Density<Vec<f64>> + ?Sized> Site<'_, T> {
    /// Sets the proposal to the position, and lends it out to be moved.
    #[inline]
    pub(super) fn propose(&mut self) -> &mut [f64] {
        copy(self.proposal, self.position);
        self.proposal
    }

    /// The log density at the proposal: −∞ where it has none.
    #[inline]
    pub(super) fn evaluate(&mut self) -> Result<f64, Error> {
        let is_finite = self
            .proposal
            .iter()
            .fold(true, |finite, x| finite & x.is_finite());
        self.evaluate_if(is_finite)
    }

    /// The log density at `distance` times `column` from the position. The proposal must equal the
    /// position in the coordinates that the column leaves out.
    #[inline(always)]
    pub(super) fn evaluate_along(
        &mut self,
        column: Column<'_>,
        distance: f64,
    ) -> Result<f64, Error> {
        let mut is_finite = true;
        let mut shift = |y: &mut f64, x: &f64, entry: &f64| {
            *y = x + distance * entry;
            is_finite &= y.is_finite();
        };
        match column {
            Column::Axis(axis, entry) => {
                shift(&mut self.proposal[axis], &self.position[axis], &entry)
            }
            Column::Dense(entries) => {
                for ((y, x), entry) in self.proposal.iter_mut().zip(&*self.position).zip(entries) {
                    shift(y, x, entry);
                }
            }
        }
        self.evaluate_if(is_finite)
    }

    #[inline(always)]
    fn evaluate_if(&mut self, is_finite: bool) -> Result<f64, Error> {
        if !is_finite {
            return Ok(f64::NEG_INFINITY);
        }
        let log_density = at_proposal(self.target.log_density(self.proposal))?;
        if log_density.is_nan() {
            super::cold_path();
            self.undefined += 1;
            return Ok(f64::NEG_INFINITY);
        }
        Ok(log_density)
    }

    /// Moves to a proposal that [`evaluate_along`](Self::evaluate_along) made.
    #[inline]
    pub(super) fn accept_along(&mut self, column: Column<'_>, log_density: f64) {
        match column {
            Column::Axis(axis, _) => self.position[axis] = self.proposal[axis],
            Column::Dense(_) => self.position.copy_from_slice(self.proposal),
        }
        self.log_density = log_density;
    }

    /// The Metropolis-Hastings test, where `correction` is ln Q(y, x) − ln Q(x, y).
    #[inline(always)]
    pub(super) fn test(&mut self, correction: f64, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        let proposed = self.evaluate()?;
        if proposed == f64::NEG_INFINITY {
            return Ok(Step::new(false, 0.0));
        }
        let log_ratio = proposed - self.log_density + correction;
        let step = Acceptance::Metropolis.decide(&(), &(), log_ratio, rng)?;
        if step.accepted {
            copy(self.position, self.proposal);
            self.log_density = proposed;
        }
        Ok(step)
    }
}

/// As `copy_from_slice`. For a few values that call would cost more than the copy, and its wide
/// loads would wait for the stores that made them.
#[inline(always)]
fn copy(to: &mut [f64], from: &[f64]) {
    const FEW: usize = 4;
    match to.len() {
        1 => to[0] = from[0],
        // A loop of unknown length would be turned back into the call.
        len @ 2..=FEW => {
            for place in 0..FEW {
                to[place.min(len - 1)] = from[place.min(len - 1)];
            }
        }
        _ => to.copy_from_slice(from),
    }
}
