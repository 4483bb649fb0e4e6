//! The driver, the gradient-free kernels and sequential Monte Carlo.

#![allow(clippy::disallowed_methods)]

mod allocation;
mod black_box;
mod extremes;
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
use support::{assert_moments, assert_refused, run_warnings};

fn normal(rng: &mut AnyRng<'_>) -> f64 {
    rng.sample(StandardNormal)
}

fn seeded(seed: u64) -> AnyRng<'static> {
    SimdRng::seed_from_u64(seed).into()
}

fn standard_normal(x: &[f64]) -> f64 {
    -0.5 * x.iter().map(|x| x * x).sum::<f64>()
}
