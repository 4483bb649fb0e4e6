//! What can be wrong with a generator's or a range's parameters.

use core::fmt;

/// A parameter that was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bound of a uniform range is NaN or infinite.
    #[error("{name} must be finite, got {value}")]
    NonFiniteBound {
        /// `low` or `high`.
        name: &'static str,
        /// The bound.
        value: f64,
    },
    /// A uniform range holds no number.
    #[error("low must be {} high, got {low} and {high}", if *inclusive { "at most" } else { "below" })]
    EmptyRange {
        /// The lower bound.
        low: Number,
        /// The upper bound.
        high: Number,
        /// Whether the upper bound belongs to the range.
        inclusive: bool,
    },
    /// A congruential generator's modulus is outside 2 to 2⁶⁴.
    #[error("modulus must be from 2 to 2^64, got {modulus}")]
    Modulus {
        /// The modulus.
        modulus: u128,
    },
    /// A congruential generator's parameter is not below its modulus.
    #[error("{name} must be below the modulus {modulus}, got {value}")]
    NotBelowModulus {
        /// `multiplier`, `increment` or `seed`.
        name: &'static str,
        /// The parameter.
        value: u64,
        /// The modulus.
        modulus: u128,
    },
    /// A congruential generator with no increment would stay at 0.
    #[error("seed must not be 0 when the increment is 0, as every output would be 0")]
    ZeroSeed,
}

/// A bound of any numeric type, as an [`Error`] reports it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A bound of an integer type.
    Integer(i128),
    /// A bound of a floating-point type.
    Float(f64),
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}
