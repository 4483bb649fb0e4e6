//! Tests of `mc-diag` through its public API.

#![allow(clippy::disallowed_methods)]

mod correlation;
mod draws;
mod hard_cases;
#[cfg(feature = "plot")]
mod plots;
mod properties;
mod reference;
mod running;
mod stan_csv;
mod summary;
#[cfg(feature = "zarr")]
mod zarr;

use mc_diag::Draws;
use mc_rng::prelude::*;

/// Stationary AR(1) chains with standard normal marginals.
fn ar1(seed: u64, rho: f64, chains: usize, length: usize) -> Vec<Vec<f64>> {
    let mut rng = SimdRng::seed_from_u64(seed);
    let mut normal = || mc_simd::normal_quantile(rng.random::<f64>().max(1e-300));
    let mut chain = || {
        let mut x = normal();
        let step = |_| {
            x = rho * x + (1.0 - rho * rho).sqrt() * normal();
            x
        };
        (0..length).map(step).collect()
    };
    (0..chains).map(|_| chain()).collect()
}

fn mapped(chains: &[Vec<f64>], map: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
    chains
        .iter()
        .map(|chain| chain.iter().map(|&x| map(x)).collect())
        .collect()
}

/// Draws from named columns, each indexed by chain and draw.
fn draws_of(columns: &[(&str, Vec<Vec<f64>>)]) -> Draws {
    let rows = |(chain, first): (usize, &Vec<f64>)| -> Vec<f64> {
        let row = |draw: usize| columns.iter().map(move |(_, column)| column[chain][draw]);
        (0..first.len()).flat_map(row).collect()
    };
    Draws::new(
        columns.iter().map(|(name, _)| *name),
        columns[0].1.iter().enumerate().map(rows),
    )
    .unwrap()
}

#[track_caller]
fn assert_close(got: f64, expected: f64, relative: f64) {
    assert!(
        (got - expected).abs() <= relative * expected.abs(),
        "got {got}, expected {expected}"
    );
}
