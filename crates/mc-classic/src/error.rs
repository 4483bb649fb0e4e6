//! The crate's error type.

#[cfg(feature = "std")]
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// Why an input was refused or a run could not finish.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter breaks its rule.
    #[error("{name} must be {rule}, got {value:?}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// What it must be.
        rule: &'static str,
        /// What it was.
        value: f64,
    },
    /// One element of a list breaks its rule.
    #[error("{name}[{index}] must be {rule}, got {value:?}")]
    Element {
        /// The list.
        name: &'static str,
        /// The element's place, from 0.
        index: usize,
        /// What it must be.
        rule: &'static str,
        /// What it was.
        value: f64,
    },
    /// One entry of a matrix breaks its rule.
    #[error("{name}[{row}, {column}] must be {rule}, got {value:?}")]
    Entry {
        /// The matrix.
        name: &'static str,
        /// The entry's row, from 0.
        row: usize,
        /// The entry's column, from 0.
        column: usize,
        /// What it must be.
        rule: &'static str,
        /// What it was.
        value: f64,
    },
    /// A pair of bounds is not a range.
    #[error("{name} must be {rule}, got ({low:?}, {high:?})")]
    Range {
        /// The pair: `(low, high)`, or for a box such as `bounds[2]`.
        name: String,
        /// What it must be.
        rule: &'static str,
        /// Its first bound.
        low: f64,
        /// Its second bound.
        high: f64,
    },
    /// A count or size is outside its limits.
    #[error("{name} must be {}, got {value}", limits(*least, *most))]
    Count {
        /// What is counted.
        name: &'static str,
        /// The least allowed.
        least: u64,
        /// The most allowed.
        most: u64,
        /// What it was.
        value: u64,
    },
    /// Two sizes that must agree do not.
    #[error("{name} must be {expected}, got {value}")]
    Mismatch {
        /// The size that is wrong.
        name: &'static str,
        /// What it must be.
        expected: usize,
        /// What it was.
        value: usize,
    },
    /// An option does not apply to this problem.
    #[error("{option} needs {needs}")]
    Unsupported {
        /// The option.
        option: &'static str,
        /// What it needs.
        needs: &'static str,
    },
    /// No weight is positive, so there is nothing to draw.
    #[error("at least one weight must be positive, got {count} that are all 0")]
    ZeroWeights {
        /// How many weights there are.
        count: usize,
    },
    /// The density, CDF or quantile function that you gave breaks its rule.
    #[error("{name} must be {rule}, got {value:?} at {point:?}")]
    Function {
        /// The function.
        name: &'static str,
        /// What it must be.
        rule: &'static str,
        /// Where it is not.
        point: f64,
        /// Its value there.
        value: f64,
    },
    /// A rejection sampler's envelope is below its target.
    #[error(
        "the envelope must cover the target, but at {:?}{} log_bound would have to be {needed:?}",
        &point[..point.len().min(20)],
        if point.len() > 20 { " (the first 20 coordinates)" } else { "" }
    )]
    Envelope {
        /// Where.
        point: Vec<f64>,
        /// The log of the target over the proposal there.
        needed: f64,
    },
    /// A rejection sampler used up its proposals.
    #[cfg(feature = "std")]
    #[error(
        "only {} of {wanted} draws were accepted in the budget of {} proposals; \
         tighten the envelope or raise max_proposals",
        partial.points().nrows(),
        partial.proposals()
    )]
    Budget {
        /// The draws asked for.
        wanted: usize,
        /// The draws so far, and their acceptance rate.
        partial: Box<crate::samplers::Accepted>,
    },
    /// A generator's or a uniform range's parameter was refused.
    #[error(transparent)]
    Rng(#[from] mc_rng::Error),
    /// The run could not start.
    #[cfg(feature = "std")]
    #[error(transparent)]
    Run(#[from] mc_run::Error),
    /// The integrand or simulation failed, or gave a value that is not finite.
    #[cfg(feature = "std")]
    #[error("{failed}")]
    Evaluation {
        /// Where and why.
        failed: Box<crate::FailedEvaluation>,
        /// The estimates from the work before the failure, if there was enough.
        partial: Option<Box<crate::Estimates>>,
    },
}

fn limits(least: u64, most: u64) -> String {
    match most {
        u64::MAX => format!("at least {least}"),
        _ => format!("from {least} to {most}"),
    }
}

impl Error {
    #[inline]
    pub(crate) fn parameter(name: &'static str, rule: &'static str, value: f64) -> Self {
        Self::Parameter { name, rule, value }
    }

    pub(crate) fn function(name: &'static str, rule: &'static str, point: f64, value: f64) -> Self {
        Self::Function {
            name,
            rule,
            point,
            value,
        }
    }
}
