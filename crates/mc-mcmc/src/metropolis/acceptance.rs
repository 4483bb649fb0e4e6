//! The rules that turn a proposal's ratio into a probability of accepting it.

use std::fmt;
use std::sync::Arc;

use mc_classic::check;
use mc_classic::distr::{BulkDistribution, Exp1, Open01};
use mc_rng::{AnyRng, RngExt};
use mc_simd::exp;

use crate::{Error, Step};

/// The probability a of accepting a move from x to y, given r = π(y)Q(y, x) / (π(x)Q(x, y)).
///
/// Every rule with a(x, y) = r·a(y, x) leaves π invariant. Metropolis's is the largest, and gives
/// the smallest error bars.
#[derive(Default)]
#[non_exhaustive]
pub enum Acceptance<S = ()> {
    /// a = min(1, r).
    #[default]
    Metropolis,
    /// a = 0.95·min(1, r). No move is certain, so moves made in a fixed order cannot cycle.
    Lazy,
    /// a = r/(1 + r). For a choice between two states this is the heat bath.
    Barker,
    /// A rule from [`Acceptance::from_fn`].
    #[non_exhaustive]
    Custom(Arc<Rule<S>>),
}

/// The share of Metropolis's moves that the lazy rule takes, and its logarithm.
const LAZY_SHARE: f64 = 0.95;
const LN_LAZY_SHARE: f64 = -0.051_293_294_387_550_58;

type Rule<S> = dyn Fn(&S, &S, f64) -> f64 + Send + Sync;

impl<S> Acceptance<S> {
    /// The rule a = `probability(x, y, ln r)`. Moves in place pass `()` for both states.
    ///
    /// Each use also asks about the reverse move, and fails unless both answers are probabilities
    /// and a(x, y) = r·a(y, x) to nine digits.
    pub fn from_fn(probability: impl Fn(&S, &S, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(Arc::new(probability))
    }

    /// The probability of accepting a move whose log ratio is not NaN.
    #[inline(always)]
    pub(crate) fn probability(&self, from: &S, to: &S, log_ratio: f64) -> Result<f64, Error> {
        match self {
            Self::Metropolis => Ok(metropolis_probability(log_ratio)),
            Self::Lazy => Ok(LAZY_SHARE * metropolis_probability(log_ratio)),
            Self::Barker => Ok(1.0 / (1.0 + exp(-log_ratio))),
            // A rule need not be defined where one of the two moves is impossible.
            Self::Custom(_) if log_ratio.is_infinite() => Ok(f64::from(log_ratio > 0.0)),
            Self::Custom(rule) => check_balance(
                rule(from, to, log_ratio),
                rule(to, from, -log_ratio),
                log_ratio,
            ),
        }
    }

    /// Accepts or rejects a move.
    #[inline(always)]
    pub(crate) fn decide(
        &self,
        from: &S,
        to: &S,
        log_ratio: f64,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        if log_ratio.is_nan() {
            return Ok(Step::UNDEFINED);
        }
        let probability = self.probability(from, to, log_ratio)?;
        let accepted = match self {
            // This need not wait for the probability, so a mispredicted choice shows sooner.
            Self::Metropolis => -log_ratio < rng.sample(Exp1),
            _ => rng.random::<f64>() < probability,
        };
        Ok(Step::new(accepted, probability))
    }

    /// Draws numbers that are at least −ln r with this rule's probability. Made in bulk, they leave
    /// one comparison for each move. A rule of the user's own gets uniforms.
    #[inline]
    pub(crate) fn fill_allowances(&self, rng: &mut AnyRng<'_>, allowances: &mut [f64]) {
        match self {
            Self::Metropolis => Exp1.fill(rng, allowances),
            // An exponential that has passed −ln 0.95 is an exponential again from there.
            Self::Lazy => {
                Exp1.fill(rng, allowances);
                for value in allowances {
                    let rest = *value + LN_LAZY_SHARE;
                    *value = if rest < 0.0 { f64::NEG_INFINITY } else { rest };
                }
            }
            Self::Barker => {
                Open01.fill(rng, allowances);
                allowances.iter_mut().for_each(|u| *u /= 1.0 - *u);
                mc_simd::slice::ln(allowances);
            }
            Self::Custom(_) => Open01.fill(rng, allowances),
        }
    }
}

#[inline]
fn metropolis_probability(log_ratio: f64) -> f64 {
    exp(log_ratio.min(0.0))
}

fn check_balance(forward: f64, backward: f64, log_ratio: f64) -> Result<f64, Error> {
    const DIGITS: f64 = 1e-9;
    // A rule written as a difference from 1 is right only to this.
    const ROUNDING: f64 = 4.0 * f64::EPSILON;
    for probability in [forward, backward] {
        check::probability("an acceptance probability", probability)?;
    }
    let left = forward * metropolis_probability(-log_ratio);
    let right = backward * metropolis_probability(log_ratio);
    if (left - right).abs() > DIGITS * left.max(right) + ROUNDING {
        return Err(Error::Unbalanced {
            forward,
            backward,
            log_ratio,
        });
    }
    Ok(forward)
}

impl<S> Clone for Acceptance<S> {
    fn clone(&self) -> Self {
        match self {
            Self::Metropolis => Self::Metropolis,
            Self::Lazy => Self::Lazy,
            Self::Barker => Self::Barker,
            Self::Custom(rule) => Self::Custom(Arc::clone(rule)),
        }
    }
}

impl<S> fmt::Debug for Acceptance<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Metropolis => "Metropolis",
            Self::Lazy => "Lazy",
            Self::Barker => "Barker",
            Self::Custom(_) => "Custom",
        })
    }
}
