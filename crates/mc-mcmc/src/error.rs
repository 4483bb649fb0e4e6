//! The crate's error type.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mc_classic::{Error as Invalid, Failure, check};
use mc_diag::Draws;

/// Why an input was refused or a run could not finish. Chains and coordinates count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, a size or an element of a list breaks its rule.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The log density is not finite at a chain's own state, or is +∞ anywhere.
    #[error("the log density must be finite, got {value}")]
    LogDensity {
        /// What it was.
        value: f64,
    },
    /// A coordinate of a chain's own state, or of the gradient there, is not finite.
    #[error("coordinate {coordinate} of the {of} must be finite, got {value}")]
    Coordinate {
        /// `"position"` or `"gradient"`.
        of: &'static str,
        /// Which coordinate.
        coordinate: usize,
        /// What it was.
        value: f64,
    },
    /// A matrix breaks its rule.
    #[error("{name} must be {fault}")]
    Matrix {
        /// The matrix.
        name: &'static str,
        /// What it must be, and how it fails to.
        fault: String,
    },
    /// The gradient does not belong to the log density.
    #[error(
        "coordinate {coordinate} of the gradient is {given:?}, but differences of the log density \
         give {estimated:?}{}; correct it, or turn the check off if it is meant to be approximate",
        describe_start(1, point)
    )]
    WrongGradient {
        /// Which coordinate.
        coordinate: usize,
        /// What the target gave.
        given: f64,
        /// What finite differences gave.
        estimated: f64,
        /// Where.
        point: Vec<f64>,
    },
    /// The search for a step size found none.
    #[error(
        "the search for a step size reached {step_size:.0e}; {}",
        if *step_size > 1.0 {
            "the target seems flat, and so improper: give every parameter a proper prior"
        } else {
            "the log density or its gradient seems undefined or discontinuous around the chain"
        }
    )]
    StepSize {
        /// The last one tried.
        step_size: f64,
    },
    /// A coordinate ran away during warm-up.
    #[error(
        "the density does not fall off along coordinate {coordinate}, so the target seems \
         improper; give that parameter a proper prior"
    )]
    Improper {
        /// Which coordinate.
        coordinate: usize,
    },
    /// A named parameter ran away.
    #[error(
        "the density does not fall off along {name}, so the target seems improper; give that \
         parameter a proper prior or bounds"
    )]
    ImproperParameter {
        /// The parameter.
        name: String,
    },
    /// A start lies on or outside a parameter's bounds.
    #[error("{name} must lie strictly between {lower:?} and {upper:?}, got {value:?}")]
    OutOfBounds {
        /// The parameter.
        name: String,
        /// Its lower bound.
        lower: f64,
        /// Its upper bound.
        upper: f64,
        /// What it was.
        value: f64,
    },
    /// A parameter has no law to draw from.
    #[error(
        "the evidence needs a prior or two finite bounds for every parameter; {name} has neither"
    )]
    NoPrior {
        /// The parameter.
        name: String,
    },
    /// Sequential Monte Carlo could not get from the prior to the posterior.
    #[error("tempering stopped at the power {power:?} of the likelihood, as {reason}")]
    Tempering {
        /// The power reached.
        power: f64,
        /// Why, and what to do.
        reason: &'static str,
    },
    /// Your acceptance rule would not leave the target invariant.
    #[error(
        "an acceptance rule must give a(x, y) = r·a(y, x), got {forward:?} and {backward:?} \
         where ln r is {log_ratio:?}"
    )]
    Unbalanced {
        /// The probability of accepting the move.
        forward: f64,
        /// The probability of accepting its reverse.
        backward: f64,
        /// The move's log ratio.
        log_ratio: f64,
    },
    /// The system would not give the memory for the draws.
    #[error(
        "the draws need {bytes} bytes, which the system refused; thin them, or use summarise_only or stream_to"
    )]
    Memory {
        /// What was asked for.
        bytes: u64,
    },
    /// A file of draws is in the way.
    #[error("{} exists; move it, choose another stem, or allow the run to overwrite it", path.display())]
    Exists {
        /// The file.
        path: std::path::PathBuf,
    },
    /// A kernel or a state could not be saved or restored.
    #[error("a chain could not be saved or restored: {reason}")]
    Saved {
        /// Why not.
        reason: String,
    },
    /// Your target or update reported a failure.
    #[error("{0}")]
    Failure(Failure),
    /// A chain has no usable start.
    #[error(
        "chain {chain} cannot start{}: {cause}; give a start inside the support",
        describe_start(*attempts, point)
    )]
    Start {
        /// Which chain.
        chain: usize,
        /// How many starts were tried.
        attempts: usize,
        /// The last of them, as it would have been recorded.
        point: Vec<f64>,
        /// What was wrong with it.
        cause: Box<Error>,
    },
    /// A chain met an error.
    #[error("{} failed: {cause}", describe_chains(chains))]
    Chain {
        /// The chain, or the group that was being evaluated together.
        chains: Range<usize>,
        /// What went wrong.
        cause: Box<Error>,
        /// The draws made before that, if there were any.
        partial: Option<Box<Draws>>,
    },
    /// Your code panicked. This is the cause of an [`Error::Chain`].
    #[error("panicked with `{message}`")]
    Panic {
        /// The panic's message.
        message: String,
    },
    /// The names were refused, or a statistic of the draws has no value.
    #[error(transparent)]
    Draws(Box<mc_diag::Error>),
    /// Importance weights were refused.
    #[error(transparent)]
    Weights(Box<mc_is::Error>),
    /// A model was refused.
    #[error(transparent)]
    Model(Box<mc_model::Error>),
    /// A finite chain was refused.
    #[error(transparent)]
    Markov(Box<mc_markov::Error>),
    /// The threads, a checkpoint or another rank failed.
    #[error(transparent)]
    Run(#[from] mc_run::Error),
}

/// Large errors are boxed, since every step returns a `Result`.
macro_rules! boxed_from {
    ($($variant:ident: $source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(source: $source) -> Self {
                Self::$variant(Box::new(source))
            }
        }
    )*};
}

boxed_from!(Draws: mc_diag::Error, Markov: mc_markov::Error, Model: mc_model::Error, Weights: mc_is::Error);

impl From<mc_rng::Error> for Error {
    fn from(error: mc_rng::Error) -> Self {
        Self::Invalid(error.into())
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

impl From<mc_diag::Undefined> for Error {
    fn from(undefined: mc_diag::Undefined) -> Self {
        mc_diag::Error::from(undefined).into()
    }
}

impl Error {
    /// Whether the fault lies with one point, so that another start may do.
    pub(crate) fn is_local(&self) -> bool {
        match self {
            Self::LogDensity { .. } | Self::Coordinate { .. } | Self::OutOfBounds { .. } => true,
            Self::Failure(failure) => !failure.is_fatal(),
            _ => false,
        }
    }

    /// Blames `chains`, unless the error names its chain already or has none.
    pub(crate) fn in_chains(self, chains: Range<usize>) -> Self {
        match self {
            Self::Start { .. } | Self::Chain { .. } | Self::Invalid(Invalid::Range { .. }) => self,
            cause => Self::Chain {
                chains,
                cause: Box::new(cause),
                partial: None,
            },
        }
    }
}

fn describe_start(attempts: usize, point: &[f64]) -> String {
    const SHOWN: usize = 8;
    let more = if point.len() > SHOWN { " …" } else { "" };
    let shown = &point[..point.len().min(SHOWN)];
    match (attempts, shown) {
        (1, []) => String::new(),
        (1, _) => format!(" at {shown:?}{more}"),
        (_, []) => format!(" in {attempts} attempts"),
        _ => format!(" in {attempts} attempts, the last at {shown:?}{more}"),
    }
}

fn describe_chains(chains: &Range<usize>) -> String {
    match chains.len() {
        1 => format!("chain {}", chains.start),
        _ => format!("one of chains {} to {}", chains.start, chains.end - 1),
    }
}

/// [`check::count`] for a `usize`.
#[inline]
pub(crate) fn check_count(
    name: &'static str,
    value: usize,
    least: usize,
    most: usize,
) -> Result<usize, Invalid> {
    check::count(name, value as u64, least as u64, most as u64).map(|_| value)
}

/// Refuses the first of `values` that is not finite and positive.
pub(crate) fn check_all_positive(name: &'static str, values: &[f64]) -> Result<(), Invalid> {
    check::elements(name, values, "finite and positive", |value| {
        value > 0.0 && value.is_finite()
    })
}

/// The most parameters, bounds, coordinates of a block, or blocks of a scan.
pub(crate) const MOST_LISTED: usize = 1 << 20;

/// The `items`, unless there are more than `most`. An endless list must not exhaust the memory.
pub(crate) fn collect_at_most<T>(
    name: &'static str,
    items: impl IntoIterator<Item = T>,
    most: usize,
) -> Result<Vec<T>, Invalid> {
    let items = items.into_iter();
    check_count(name, items.size_hint().0, 0, most)?;
    let items: Vec<T> = items.take(most + 1).collect();
    check_count(name, items.len(), 0, most).map(|_| items)
}

/// Refuses a position or gradient with a coordinate that is not finite.
#[inline]
pub(crate) fn check_coordinates(of: &'static str, values: &[f64]) -> Result<(), Error> {
    match values.iter().position(|value| !value.is_finite()) {
        Some(coordinate) => Err(Error::Coordinate {
            of,
            coordinate,
            value: values[coordinate],
        }),
        None => Ok(()),
    }
}

/// The log density at a chain's own state, which must be finite.
#[inline]
pub(crate) fn check_log_density(value: f64) -> Result<f64, Error> {
    if !value.is_finite() {
        return Err(Error::LogDensity { value });
    }
    Ok(value)
}

/// Turns a panic in `task` into an error.
pub(crate) fn catching<T>(task: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    fn describe(payload: Box<dyn Any + Send>) -> Error {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Error::Panic {
            message: text.unwrap_or("a value that is not text").into(),
        }
    }
    catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|payload| Err(describe(payload)))
}
