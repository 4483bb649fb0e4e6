//! Reasons to distrust an estimate.

use std::fmt;

/// A reason to distrust an estimate or its error bar. Its message says what to do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub enum Warning {
    /// Every value was 0, so the interval is an upper bound.
    NoHits,
    /// Every value was the same, so the error is 0 only if the function is constant.
    NoVariation,
    /// A Pareto fit to the most extreme values found a tail too heavy for the error bar.
    HeavyTail {
        /// The fitted shape. Moments of order 1/k and above are infinite.
        pareto_k: f64,
    },
    /// There are too few draws to fit a tail, or a handful of them hold nearly all the weight.
    TailNotEstimable,
    /// A few large values dominate, so the mean is not yet near normal.
    Skewed {
        /// The sample skewness.
        skewness: f64,
    },
    /// The budget ended before the tolerance was met with an error bar that can be trusted.
    ToleranceNotMet,
    /// A control variate's mean is far from the value given as known.
    ControlMismatch {
        /// How far.
        standard_errors: f64,
    },
    /// The series is too short beside its correlation time.
    Correlated,
    /// Passes that should agree differ by more than their errors allow.
    Inconsistent {
        /// Chi-square over its degrees of freedom, which should be near 1.
        reduced_chi_square: f64,
    },
    /// The method's adaptation did not finish within its budget.
    NotConverged,
    /// Some evaluations failed and the run went on.
    FailedEvaluations {
        /// How many.
        count: u64,
    },
    /// The run stopped early, and this is the work done until then.
    Partial,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoHits => formatter.write_str(
                "every value was 0, and the bound holds for values of at most 1; \
                 take more draws or use importance sampling",
            ),
            Self::NoVariation => formatter.write_str(
                "every value was the same; a region of probability below 3/draws could differ unseen",
            ),
            Self::HeavyTail { pareto_k } => write!(
                formatter,
                "the error bar is unreliable, as the values have a heavy tail (Pareto k = {pareto_k:.2}); \
                 draw more often where they are large"
            ),
            Self::TailNotEstimable => formatter.write_str(
                "too few draws carry weight to check the error bar; take more draws or improve the proposal",
            ),
            Self::Skewed { skewness } => write!(
                formatter,
                "the interval may be too narrow, as a few large values dominate (skewness {skewness:.1}); \
                 take more draws"
            ),
            Self::ToleranceNotMet => formatter
                .write_str("the budget ended before the tolerance was safely met; allow more evaluations"),
            Self::ControlMismatch { standard_errors } => write!(
                formatter,
                "a control is {standard_errors:.0} standard errors from its known value; check that value"
            ),
            Self::Correlated => formatter
                .write_str("the error bar is too small, as the series is short beside its correlation time; run longer"),
            Self::Inconsistent { reduced_chi_square } => write!(
                formatter,
                "the passes disagree (chi-square {reduced_chi_square:.1} per degree of freedom); \
                 allow more evaluations"
            ),
            Self::NotConverged => formatter.write_str("the adaptation did not finish; allow more evaluations"),
            Self::FailedEvaluations { count } => write!(formatter, "{count} evaluations failed"),
            Self::Partial => formatter.write_str("the run stopped early; this is the work done until then"),
        }
    }
}
