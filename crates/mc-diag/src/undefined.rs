//! Why a statistic of some draws has no value.

use crate::sums::unit;

/// Why a statistic of some draws has no value. Chains and draws count from 0.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Undefined {
    /// There are too few draws.
    #[error("at least {needed} draws are needed, got {draws}")]
    TooShort {
        /// How many there are: in the longest chain, for a diagnostic.
        draws: usize,
        /// How many the statistic needs.
        needed: usize,
    },
    /// A draw is NaN or infinite.
    #[error("draw {draw} of chain {chain} is {value}, not a finite number")]
    NotFinite {
        /// The first chain with such a draw.
        chain: usize,
        /// Its position in the chain.
        draw: usize,
        /// The draw.
        value: f64,
    },
    /// Every draw has the same value.
    #[error("every draw has the same value")]
    Constant,
    /// A chain never leaves a value that no moving chain takes.
    #[error("chain {chain} never moves")]
    StuckChain {
        /// The first such chain.
        chain: usize,
    },
    /// R-hat compares chains, and there is only one.
    #[error("at least two chains are needed, got one")]
    OneChain,
    /// The probability asked for is outside [0, 1].
    #[error("probability must be between 0 and 1, got {probability}")]
    Probability {
        /// The value given.
        probability: f64,
    },
}

pub(crate) fn require_draws(draws: usize, needed: usize) -> Result<(), Undefined> {
    if draws < needed {
        return Err(Undefined::TooShort { draws, needed });
    }
    Ok(())
}

/// The [`unit()`] of a chain's values, if they are finite.
pub(crate) fn finite_unit(chain: usize, values: &[f64]) -> Result<f64, Undefined> {
    let unit = unit(values);
    let faulty = || values.iter().position(|value| !value.is_finite());
    match unit.is_infinite().then(faulty).flatten() {
        None => Ok(unit),
        Some(draw) => Err(Undefined::NotFinite {
            chain,
            draw,
            value: values[draw],
        }),
    }
}

pub(crate) fn require_probability(probability: f64) -> Result<(), Undefined> {
    if !(0.0..=1.0).contains(&probability) {
        return Err(Undefined::Probability { probability });
    }
    Ok(())
}
