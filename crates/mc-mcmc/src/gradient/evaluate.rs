//! The target and its gradient at one point.

use crate::error::{check_coordinates, check_log_density};
use crate::{Error, Failure};

/// Writes the gradient at a point, and returns the log density.
pub(crate) type Evaluate<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<f64, Failure> + 'a;

/// The log density at a chain's own position, with the gradient written. All must be finite.
pub(crate) fn evaluate_start(
    evaluate: &mut Evaluate<'_>,
    position: &[f64],
    gradient: &mut [f64],
) -> Result<f64, Error> {
    check_coordinates("position", position)?;
    let log_density = check_log_density(evaluate(position, gradient)?)?;
    check_coordinates("gradient", gradient)?;
    Ok(log_density)
}

/// The log density, with NaN for a recoverable failure.
#[inline]
pub(crate) fn or_nan(outcome: Result<f64, Failure>) -> Result<f64, Error> {
    match outcome {
        Err(failure) if failure.is_fatal() => Err(failure.into()),
        outcome => Ok(outcome.unwrap_or(f64::NAN)),
    }
}
