//! Detailed balance and time reversal.

use crate::matrix::Matrix;
use crate::number::{Number, Wide, largest, normalise};
use crate::solve::{Block, Reach};
use crate::{Error, MarkovChain, Result, Time, check};

/// The relative gap between two opposite flows that is put down to rounding.
const FLOW_TOLERANCE: f64 = 1e-10;

/// # Reversibility
impl<T: Time> MarkovChain<T> {
    /// The largest |law(x) P(x, y) − law(y) P(y, x)|, with rates in place of P in continuous
    /// time. If it is 0, the law is in detailed balance, and so is stationary.
    ///
    /// # Errors
    ///
    /// If `law` is not a law on the chain's states.
    pub fn detailed_balance_gap(&self, law: &[f64]) -> Result<f64> {
        check::law(law, self.states())?;
        let matrix = self.matrix();
        let gap = |(from, to, weight): (usize, usize, f64)| {
            law[from] * weight - law[to] * matrix.get(to, from)
        };
        if matrix.is_sparse() {
            return Ok(largest(matrix.entries().map(gap)));
        }
        let below_diagonal = |from: usize| {
            let (out, back) = (&matrix.values(from)[..from], matrix.view().col(from));
            let flows = out.iter().zip(back.iter()).zip(law);
            largest(flows.map(|((out, back), mass)| (law[from] * out - mass * back).abs()))
        };
        Ok(largest((0..self.states()).map(below_diagonal)))
    }

    /// Whether the stationary laws are in detailed balance. Each pair of opposite flows, however
    /// small, must agree to 1e-10 of itself. Takes time linear in the stored entries.
    pub fn is_reversible(&self) -> bool {
        let mut classes = self
            .classes()
            .closed()
            .filter(|class| class.states.len() > 1);
        classes.all(|class| balanced_law(&self.class_block(class).weights).is_some())
    }

    /// The stationary chain run backwards: P*(x, y) = π(y) P(y, x) / π(x).
    ///
    /// It is right even where π is too small for an `f64`.
    ///
    /// # Errors
    ///
    /// If a state is transient, or π needed iteration and is not accurate enough.
    pub fn reversed(&self) -> Result<Self> {
        if let Some(class) = self.classes().iter().find(|class| !class.closed) {
            return Err(Error::Transient {
                state: class.states[0],
            });
        }
        let mut law = vec![Wide::ZERO; self.states()];
        for class in self.classes().iter() {
            let within = self.class_block(class).ratios()?;
            class
                .states
                .iter()
                .zip(within)
                .for_each(|(&state, mass)| law[state] = mass);
        }
        let reversed = self.matrix().transposed().map(
            |from, to, weight| (law[to] * weight.into() / law[from]).to_f64(),
            |state| self.matrix().get(state, state),
        );
        let strays = |&state: &usize| {
            let (before, after) = (self.matrix().leaving(state), reversed.leaving(state));
            after.is_nan() || (before - after).abs() > FLOW_TOLERANCE * before
        };
        if let Some(state) = (0..self.states()).find(strays) {
            let reason = format!("it is inaccurate at state {state}; raise the memory limit");
            return Err(Error::NotConverged {
                what: "the stationary law",
                reason,
            });
        }
        Ok(self.derived(reversed))
    }
}

impl Block<'_> {
    /// The stationary law of the moves within the block, accurate at any size.
    pub(crate) fn ratios(&self) -> Result<Vec<Wide>> {
        if let Some(law) = balanced_law(&self.weights) {
            return Ok(law);
        }
        let law = self.stationary(Reach::Double)?.values;
        if law.iter().all(|mass| mass.to_f64() > 1e-300) {
            return Ok(law);
        }
        Ok(self.stationary(Reach::Unlimited)?.values)
    }
}

/// The law in detailed balance with irreducible weights, if there is one. Balance along a spanning
/// tree fixes it, and the other moves then test it.
pub(crate) fn balanced_law(weights: &Matrix) -> Option<Vec<Wide>> {
    let mut law = vec![Wide::ZERO; weights.size()];
    law[0] = Wide::ONE;
    let (mut queue, mut next) = (vec![0], 0);
    while let Some(&from) = queue.get(next) {
        next += 1;
        for (to, forward) in weights.moves(from) {
            let back = weights.get(to, from);
            if back == 0.0 {
                return None;
            }
            let balanced = law[from] * forward.into() / back.into();
            if law[to] == Wide::ZERO {
                law[to] = balanced;
                queue.push(to);
            } else if ((balanced / law[to]).to_f64() - 1.0).abs() > FLOW_TOLERANCE {
                return None;
            }
        }
    }
    normalise(&mut law);
    Some(law)
}
