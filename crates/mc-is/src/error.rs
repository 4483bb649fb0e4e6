//! The crate's error type.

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
