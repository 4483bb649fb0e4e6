//! The driver, the gradient-free kernels and sequential Monte Carlo.

#![allow(clippy::disallowed_methods)]

mod allocation;
mod black_box;
mod finite;
mod invariance;
mod long_runs;
mod properties;
mod reproducibility;
mod running;
mod smc;
#[path = "../support/mod.rs"]
mod support;

use mc_mcmc::prelude::*;
use mc_mcmc::{Draws, RunWarning};

fn normal(rng: &mut AnyRng<'_>) -> f64 {
    rng.sample(StandardNormal)
}

fn seeded(seed: u64) -> AnyRng<'static> {
    SimdRng::seed_from_u64(seed).into()
}

fn standard_normal(x: &[f64]) -> f64 {
    -0.5 * x.iter().map(|x| x * x).sum::<f64>()
}

/// Checks a mean and a standard deviation to five of their standard errors, which must be small.
#[track_caller]
fn assert_moments(draws: &Draws, name: &str, mean: f64, sd: f64) {
    let trace = draws.trace(name).unwrap();
    let found = [
        (trace.mean(), trace.mcse_mean(), mean),
        (trace.sd(), trace.mcse_sd(), sd),
    ];
    for (value, error, exact) in found {
        let (value, error) = (value.unwrap(), error.unwrap());
        assert!(
            error < 0.1 * sd,
            "{name} has the error {error} beside the spread {sd}"
        );
        assert!(
            (value - exact).abs() < 5.0 * error,
            "{name}: {value} ± {error}, not {exact}"
        );
    }
}

fn run_warnings(draws: &Draws) -> Vec<RunWarning> {
    let warnings = draws.sampler_warnings().iter();
    warnings
        .filter_map(|warning| warning.downcast_ref().cloned())
        .collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
