//! Estimates and integrals, through the public API.

#![allow(clippy::disallowed_methods)]

mod accumulators;
#[cfg(feature = "checkpoint")]
mod checkpoints;
mod coverage;
mod designs;
mod failures;
mod methods;
mod paths;
mod reproducibility;
mod stopping;
mod textbook;

use mc_classic::prelude::*;
use quickcheck::{Gen, QuickCheck, Testable};

const METHODS: [Method; 4] = [
    Method::Plain,
    Method::Sobol,
    Method::LatinHypercube,
    Method::Stratified,
];

fn check(property: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .quickcheck(property);
}

/// Asserts that `exact` is within five standard errors, and that the error is at most `cap`.
#[track_caller]
fn assert_agrees(estimate: &Estimate, exact: f64, cap: f64) {
    assert!(
        (estimate.value() - exact).abs() <= 5.0 * estimate.standard_error(),
        "{estimate} misses {exact}"
    );
    assert!(estimate.standard_error() <= cap, "{estimate} is too noisy");
}

#[track_caller]
fn assert_close(value: f64, expected: f64, relative: f64) {
    assert!(
        (value - expected).abs() <= relative * expected.abs(),
        "{value:e} is not {expected:e}"
    );
}
