//! Effective draws for each call of a density that has no gradient.
//!
//! Our calls include warm-up. emcee has no default warm-up, so its burn-in is not counted, and it
//! runs as long as its autocorrelation needs.

use std::sync::atomic::{AtomicU64, Ordering};

use harness::{Better, Python, json, median, report};
use mc_mcmc::{Parameter, sample_fn};

/// An autoregression with the correlation 0.95, whose standard deviations fall from 10.
fn correlated(x: &[f64]) -> f64 {
    let z = |axis: usize| x[axis] * (axis + 1) as f64 / 10.0;
    let innovations =
        (1..x.len()).map(|axis| (z(axis) - 0.95 * z(axis - 1)).powi(2) / (1.0 - 0.95 * 0.95));
    -0.5 * (z(0).powi(2) + innovations.sum::<f64>())
}

/// A normal whose first standard deviation is 10, bent into a banana.
fn curved(x: &[f64]) -> f64 {
    let bent = x[1] + 0.03 * (x[0] * x[0] - 100.0);
    -0.5 * (x[0] * x[0] / 100.0 + bent * bent + x[2..].iter().map(|x| x * x).sum::<f64>())
}

/// The first coordinate has the mean 0 and the standard deviation 10 in every target.
fn check(mean: f64, sd: f64, ess: f64) {
    let error = 10.0 / ess.sqrt();
    assert!(
        mean.abs() < 5.0 * error && (sd - 10.0).abs() < 5.0 * error,
        "{mean} and {sd}"
    );
}

fn ours(log_density: fn(&[f64]) -> f64, dimension: usize, seed: u64) -> f64 {
    let calls = AtomicU64::new(0);
    let parameters = (1..=dimension).map(|index| Parameter::real(format!("x[{index}]")));
    let counted = |x: &[f64]| {
        calls.fetch_add(1, Ordering::Relaxed);
        log_density(x)
    };
    let fit = sample_fn(parameters, counted)
        .seed(seed)
        .threads(1)
        .run()
        .expect("the target is proper");
    let ess = fit.summary().least_ess().expect("the chains moved");
    let first = fit.trace("x[1]").expect("it is a parameter");
    check(
        first.mean().expect("there are draws"),
        first.sd().expect("there are draws"),
        ess,
    );
    1000.0 * ess / calls.into_inner() as f64
}

pub fn compare() {
    let mut python = Python::start(concat!(env!("CARGO_MANIFEST_DIR"), "/black_box.py"));
    let problems = [
        ("correlated", correlated as fn(&[f64]) -> f64, 5, 3000),
        ("correlated", correlated, 20, 8000),
        ("curved", curved, 5, 12_000),
        ("curved", curved, 20, 20_000),
    ];
    let mut means = [1.0; 2];
    for (name, log_density, dimension, steps) in problems {
        let mut emcee = |kind: &str, seed: u64| {
            let arguments = json!({"target": name, "dimension": dimension, "move": kind, "steps": steps, "seed": seed});
            let answer = python.call("ensemble", arguments).1;
            let [mean, sd, ess, calls] =
                [0, 1, 2, 3].map(|index| answer[index].as_f64().expect("a number"));
            check(mean, sd, ess);
            1000.0 * ess / calls
        };
        let kind = if emcee("stretch", 0) > emcee("evolution", 0) {
            "stretch"
        } else {
            "evolution"
        };
        let peer = median((1..=5).map(|seed| emcee(kind, seed)).collect());
        let ours = median(
            (1..=5)
                .map(|seed| ours(log_density, dimension, seed))
                .collect(),
        );
        eprintln!(
            "black-box: {name} in {dimension} dimensions: {ours:.2} against {peer:.2} ({kind})"
        );
        means = [means[0] * ours, means[1] * peer];
    }
    let [ours, peer] = means.map(|product: f64| product.powf(1.0 / problems.len() as f64));
    report(
        "black-box",
        ours,
        peer,
        "ESS/1000 calls",
        "emcee",
        Better::Higher,
    );
}
