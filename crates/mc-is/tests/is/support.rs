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

pub fn normal(mean: f64, std_dev: f64, dimension: usize) -> Independent {
    Independent::new(Normal::new(mean, std_dev).unwrap(), dimension)
}

pub fn standard_log_density(x: &[f64]) -> f64 {
    x.iter().map(|&x| StandardNormal.log_density(x)).sum()
}

/// How the estimates from many seeds stand to the truth.
#[derive(Debug)]
pub struct Study {
    /// The share whose 95% interval covers it or that warn.
    pub honest: f64,
    pub warned: f64,
    /// The root mean square of the true errors, relative to the truth.
    pub error: f64,
    /// The same of the reported errors, over that of the true ones.
    pub calibration: f64,
}

impl Study {
    pub fn new(runs: u64, exact: f64, run: impl Fn(u64) -> Estimate) -> Self {
        let estimates: Vec<Estimate> = (0..runs).map(run).collect();
        let mean =
            |of: &dyn Fn(&Estimate) -> f64| estimates.iter().map(of).sum::<f64>() / runs as f64;
        let warns = |estimate: &Estimate| !estimate.warnings().is_empty();
        let covers =
            |estimate: &Estimate| (estimate.interval().0..=estimate.interval().1).contains(&exact);
        let error = mean(&|estimate| (estimate.value() / exact - 1.0).powi(2)).sqrt();
        Self {
            honest: mean(&|estimate| f64::from(covers(estimate) || warns(estimate))),
            warned: mean(&|estimate| f64::from(warns(estimate))),
            calibration: mean(&|estimate| (estimate.standard_error() / exact).powi(2)).sqrt()
                / error,
            error,
        }
    }
}

/// Intervals must cover or warn in 85% of the runs of each study and 92% of all, mostly without
/// warning, and the reported errors must be within a factor of 1.5 of the true ones.
#[track_caller]
pub fn assert_honest(studies: impl IntoIterator<Item = (String, Study)>) {
    let studies: Vec<_> = studies
        .into_iter()
        .inspect(|study| println!("{study:.4?}"))
        .collect();
    for (name, study) in &studies {
        assert!(study.honest >= 0.85, "{name}: {study:?}");
        assert!(
            (1.0 / 1.5..=1.5).contains(&study.calibration),
            "{name}: {study:?}"
        );
    }
    let mean = |of: fn(&Study) -> f64| {
        studies.iter().map(|named| of(&named.1)).sum::<f64>() / studies.len() as f64
    };
    assert!(mean(|study| study.honest) >= 0.92 && mean(|study| study.warned) < 0.2);
}
