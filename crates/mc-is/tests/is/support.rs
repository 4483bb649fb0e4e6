//! Checks and problems that several test modules share.

use mc_is::prelude::*;
use serde_json::Value;

pub fn numbers(list: &Value) -> Vec<f64> {
    let list = list.as_array().unwrap();
    list.iter().map(|x| x.as_f64().unwrap()).collect()
}

/// Whether `estimate` is within five standard errors of `exact`.
pub fn agrees(estimate: &Estimate, exact: f64) -> bool {
    (estimate.value() - exact).abs() <= 5.0 * estimate.standard_error()
}

/// The cap on the error keeps noise from passing.
#[track_caller]
pub fn assert_agrees(estimate: &Estimate, exact: f64, largest_error: f64) {
    assert!(agrees(estimate, exact), "{estimate} is not {exact:e}");
    assert!(
        estimate.standard_error() <= largest_error,
        "{estimate} is too rough"
    );
}

#[track_caller]
pub fn assert_close(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value:e} is not {expected:e}"
    );
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T, mc_is::Error>, message: &str) {
    let error = outcome.err().expect("the input was accepted").to_string();
    assert!(error.contains(message), "{error}");
}
