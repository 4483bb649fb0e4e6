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

/// `value`, if it lies in `least..=most`.
pub(crate) fn check_count(
    name: &'static str,
    value: u64,
    least: u64,
    most: u64,
) -> Result<u64, Error> {
    if (least..=most).contains(&value) {
        Ok(value)
    } else {
        Err(Error::Count {
            name,
            least,
            most,
            value,
        })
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

/// The rule for a parameter that sets the size of the draws.
pub(crate) const NO_OVERFLOW: &str = "small enough that draws do not overflow";

/// The rule for a parameter whose smallness makes draws large.
pub(crate) const NO_OVERFLOW_INVERSE: &str = "large enough that draws do not overflow";

/// `value`, if its `rule` `holds`.
#[inline]
pub(crate) fn require(
    holds: bool,
    name: &'static str,
    rule: &'static str,
    value: f64,
) -> Result<f64, Error> {
    if holds {
        Ok(value)
    } else {
        Err(Error::parameter(name, rule, value))
    }
}

#[inline]
pub(crate) fn finite(name: &'static str, value: f64) -> Result<f64, Error> {
    require(value.is_finite(), name, "finite", value)
}

#[inline]
pub(crate) fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    require(
        value > 0.0 && value < f64::INFINITY,
        name,
        "finite and positive",
        value,
    )
}

#[inline]
pub(crate) fn probability(name: &'static str, value: f64) -> Result<f64, Error> {
    require((0.0..=1.0).contains(&value), name, "from 0 to 1", value)
}

/// Checks the ends of a range, which may be infinite.
pub(crate) fn ordered(low: f64, high: f64) -> Result<(), Error> {
    require(low < f64::INFINITY, "low", "a number or -inf", low)?;
    require(high > low, "high", "above low", high).map(drop)
}

#[inline]
pub(crate) fn not_negative(name: &'static str, value: f64) -> Result<f64, Error> {
    require(
        (0.0..f64::INFINITY).contains(&value),
        name,
        "finite and not negative",
        value,
    )
}

/// Checks that the `rule` `holds` for every element of the list `name`.
pub(crate) fn check_elements(
    name: &'static str,
    values: &[f64],
    rule: &'static str,
    holds: fn(f64) -> bool,
) -> Result<(), Error> {
    match values.iter().position(|&value| !holds(value)) {
        Some(index) => Err(Error::Element {
            name,
            index,
            rule,
            value: values[index],
        }),
        None => Ok(()),
    }
}

/// Checks that the size `name` has the `expected` value.
pub(crate) fn check_same_length(
    name: &'static str,
    value: usize,
    expected: usize,
) -> Result<(), Error> {
    if value == expected {
        Ok(())
    } else {
        Err(Error::Mismatch {
            name,
            expected,
            value,
        })
    }
}
