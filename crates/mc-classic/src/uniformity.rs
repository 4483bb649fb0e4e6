//! Statistical tests for a sequence of uniforms.
//!
//! Each asks whether values could be independent draws from the uniform law on \[0, 1\]. To test
//! draws of another continuous law, first map them through its CDF.
//!
//! ```
//! use mc_classic::prelude::*;
//! use mc_classic::uniformity::{kolmogorov_smirnov, serial};
//!
//! // RANDU looks fine one value at a time, but its triples lie on 15 planes.
//! let randu: Vec<f64> = Lcg::randu(1)?.take(300_000).collect();
//! assert!(kolmogorov_smirnov(&randu)?.p_value > 0.001);
//! assert!(serial(&randu, 3, 20)?.p_value < 1e-100);
//! # Ok::<(), mc_classic::Error>(())
//! ```

use alloc::vec;
use core::fmt;

use mc_simd::{exp, ln, sqrt};

use crate::distr::{Binomial, LogDensity};
use crate::special::{LN_SQRT_2_PI, gamma_survival};
use crate::{Error, check};

/// What a test found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The test's statistic.
    pub statistic: f64,
    /// The chance that independent uniforms give a statistic at least as large. A value near 0
    /// rejects the sequence, and one very near 1 means that it is too even to be random.
    pub p_value: f64,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { statistic, p_value } = self;
        write!(formatter, "statistic {statistic:.4}, p-value {p_value:.2e}")
    }
}

fn check_values(values: &[f64], least: u64) -> Result<(), Error> {
    check::count("the number of values", values.len() as u64, least, u64::MAX)?;
    check::elements("values", values, "from 0 to 1", |u| {
        (0.0..=1.0).contains(&u)
    })
}

/// The Kolmogorov-Smirnov test. The statistic is the largest gap between the values' own CDF and
/// the uniform one.
///
/// The p-value is within 0.005 of the exact one, and below 0.1 within 1% of itself.
///
/// # Errors
///
/// If there are fewer than 10 values, or one is outside \[0, 1\].
pub fn kolmogorov_smirnov(values: &[f64]) -> Result<Outcome, Error> {
    check_values(values, 10)?;
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let n = values.len() as f64;
    let gap = |(below, u): (usize, &f64)| (u - below as f64 / n).max((below + 1) as f64 / n - u);
    let statistic = sorted.iter().enumerate().map(gap).fold(0.0, f64::max);

    // Kolmogorov's limit, at a point shifted to allow for n.
    let root = sqrt(n);
    let x = root * statistic + 1.0 / (6.0 * root) + (root * statistic - 1.0) / (4.0 * n);
    let p_value = match kolmogorov_survival(x) {
        ..0.11 if n < 1e6 => 2.0 * one_sided_survival(values.len() as u64, statistic),
        limit => limit,
    };
    Ok(Outcome { statistic, p_value })
}

/// From whichever of Kolmogorov's two series converges fast.
fn kolmogorov_survival(x: f64) -> f64 {
    let terms = (1..=5).map(f64::from);
    if x < 1.0 {
        let rate = core::f64::consts::PI * core::f64::consts::PI / (2.0 * x * x);
        1.0 - terms
            .map(|k| exp(LN_SQRT_2_PI - ln(x) - (k - 0.5) * (k - 0.5) * rate))
            .sum::<f64>()
    } else {
        2.0 * terms
            .rev()
            .fold(0.0, |rest, k| exp(-2.0 * k * k * x * x) - rest)
    }
}

/// The exact chance that the CDF of n uniforms is somewhere `gap` above the diagonal.
fn one_sided_survival(n: u64, gap: f64) -> f64 {
    let term = |k: u64| {
        let p = gap + k as f64 / n as f64;
        Some(gap / p * exp(Binomial::new(n, p).ok()?.log_density(k)))
    };
    (0..n).map_while(term).sum()
}

/// Pearson's chi-square test on the counts in so many equal `bins`.
///
/// # Errors
///
/// If there are fewer than 2 bins or than 5 values for each, or a value is outside \[0, 1\].
pub fn chi_square(values: &[f64], bins: usize) -> Result<Outcome, Error> {
    serial(values, 1, bins)
}

/// The serial test: chi-square on tuples of `dimension` successive values that do not overlap,
/// with each axis cut into so many `bins`. It sees dependence that no test of single values can.
///
/// # Errors
///
/// If `dimension` is not from 1 to 32, there are fewer than 2 bins or than 5 tuples for each
/// cell, or a value is outside \[0, 1\].
pub fn serial(values: &[f64], dimension: usize, bins: usize) -> Result<Outcome, Error> {
    const TUPLES_PER_CELL: u64 = 5;
    check::count("dimension", dimension as u64, 1, 32)?;
    let cells = check::count("bins", bins as u64, 2, u64::MAX)?.saturating_pow(dimension as u32);
    check_values(
        values,
        cells.saturating_mul(TUPLES_PER_CELL * dimension as u64),
    )?;

    let mut counts = vec![0u64; cells as usize];
    let bin = |u: f64| ((u * bins as f64) as usize).min(bins - 1);
    for tuple in values.chunks_exact(dimension) {
        counts[tuple.iter().fold(0, |cell, &u| cell * bins + bin(u))] += 1;
    }
    let expected = (values.len() / dimension) as f64 / cells as f64;
    let excesses = counts.iter().map(|&count| count as f64 - expected);
    let statistic = excesses.map(|excess| excess * excess).sum::<f64>() / expected;
    let p_value = gamma_survival(0.5 * statistic, 0.5 * (cells - 1) as f64);
    Ok(Outcome { statistic, p_value })
}
