//! The crate's error type, and the checks that raise it.

use mc_classic::{Error as Invalid, Estimate, FailedEvaluation};

use crate::WeightedSample;

/// Why an input was refused or a run could not finish.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, a size or an element of a list breaks its rule.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// No draw has any weight.
    #[error(
        "at least one log weight must be above -inf, got none among {draws} draws; \
         draw where the target is positive"
    )]
    NoWeight {
        /// How many draws there were.
        draws: u64,
    },
    /// Your function failed, or gave NaN or an infinity that it may not.
    #[error("{failed}")]
    Evaluation {
        /// Where and why.
        failed: Box<FailedEvaluation>,
        /// The estimate of each output from the work before the failure, if there was enough.
        /// For an expectation it is the self-normalised one, and for a sample the normaliser.
        partial: Vec<Estimate>,
        /// The draws before the failure, from a method that keeps them.
        sample: Option<Box<WeightedSample>>,
    },
    /// An entry of the matrix for cross-validation is not finite.
    #[error(
        "the log likelihood must be finite, got {value} for draw {draw} and observation {observation}"
    )]
    LogLikelihood {
        /// Its row.
        draw: usize,
        /// Its column.
        observation: usize,
        /// What it was.
        value: f64,
    },
    /// The run could not start, a checkpoint or another rank failed, or the run was stopped before
    /// it had anything to return.
    #[error(transparent)]
    Run(#[from] mc_run::Error),
}

impl From<mc_rng::Error> for Error {
    fn from(error: mc_rng::Error) -> Self {
        Self::Invalid(error.into())
    }
}

/// The most numbers that a stored sample may hold: 8 GB of them.
pub(crate) const MAX_STORED: u64 = 1 << 30;

/// `value`, if it `holds` to `rule`.
pub(crate) fn check(
    name: &'static str,
    rule: &'static str,
    value: f64,
    holds: bool,
) -> Result<f64, Error> {
    if holds {
        Ok(value)
    } else {
        Err(Invalid::Parameter { name, rule, value }.into())
    }
}

pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<f64, Error> {
    let holds = value > 0.0 && value.is_finite();
    check(name, "finite and positive", value, holds)
}

/// Refuses the first of `values` that is not `allowed`.
#[inline]
pub(crate) fn check_each(
    name: &'static str,
    rule: &'static str,
    values: &[f64],
    allowed: impl Fn(f64) -> bool,
) -> Result<(), Error> {
    match values.iter().position(|&value| !allowed(value)) {
        None => Ok(()),
        Some(index) => Err(Error::Invalid(Invalid::Element {
            name,
            index,
            rule,
            value: values[index],
        })),
    }
}

pub(crate) fn check_count(
    name: &'static str,
    value: u64,
    allowed: std::ops::RangeInclusive<u64>,
) -> Result<(), Error> {
    let (least, most) = (*allowed.start(), *allowed.end());
    allowed
        .contains(&value)
        .then_some(())
        .ok_or(Error::Invalid(Invalid::Count {
            name,
            least,
            most,
            value,
        }))
}

pub(crate) fn check_size(name: &'static str, value: usize, expected: usize) -> Result<(), Error> {
    (value == expected)
        .then_some(())
        .ok_or(Error::Invalid(Invalid::Mismatch {
            name,
            expected,
            value,
        }))
}

pub(crate) fn check_dimension(dimension: usize, most: usize) -> Result<(), Error> {
    check_count("the dimension", dimension as u64, 1..=most as u64)
}
