//! The generators and uniform laws, through the public API.

mod lcg;
mod streams;
mod uniform;

use quickcheck::{Gen, QuickCheck, Testable};

fn check(property: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(300, 1))
        .quickcheck(property);
}

/// Whether the Kolmogorov-Smirnov distance from the uniform law is below 2.7/√n, which fails
/// about once in a million for true uniforms.
fn looks_uniform(mut values: Vec<f64>) -> bool {
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let gap =
        |(rank, value): (usize, &f64)| (value - (rank as f64 + 0.5) / count).abs() + 0.5 / count;
    values
        .iter()
        .enumerate()
        .map(gap)
        .all(|gap| gap < 2.7 / count.sqrt())
}
