//! Autocorrelation and effective sample size against closed forms.

use mc_diag::{Error, Trace, Undefined, autocorrelation, ess_from_autocorrelation};
use mc_rng::prelude::*;

use crate::{ar1, assert_close};

#[test]
fn known_correlations_give_the_exact_ess() {
    let weather = ess_from_autocorrelation(10, |lag| 0.2f64.powi(lag as i32)).unwrap();
    assert!((weather - 6.95652).abs() < 5e-6);
    for n in [1, 2, 10, 1_000_000] {
        let expected = n as f64 / (1.0 + (n - 1) as f64 * 0.25);
        assert_close(
            ess_from_autocorrelation(n, |_| 0.25).unwrap(),
            expected,
            1e-9,
        );
    }
    assert_close(
        ess_from_autocorrelation(1_000_000, |_| 0.25).unwrap(),
        4.0,
        1e-5,
    );
    assert!(ess_from_autocorrelation(100, |lag| (-0.5f64).powi(lag as i32)).unwrap() > 100.0);
    assert!(ess_from_autocorrelation(10, |lag| (-1f64).powi(lag as i32)).unwrap() > 1e14);
}

#[test]
fn impossible_correlations_are_refused() {
    let error = ess_from_autocorrelation(5, |lag| lag as f64).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the autocorrelation at lag 2 must be between -1 and 1, got 2"
    );
    assert!(matches!(
        ess_from_autocorrelation(5, |_| f64::NAN),
        Err(Error::Correlation { .. })
    ));
    assert!(matches!(
        ess_from_autocorrelation(5, |_| -1.0),
        Err(Error::NegativeVariance { .. })
    ));
    assert!(ess_from_autocorrelation(0, |_| 0.0).is_err());
}

#[test]
fn a_two_state_chain_has_geometric_autocorrelation() {
    // Leaving the states with probabilities 0.3 and 0.5 makes the second eigenvalue 0.2.
    let mut rng = SimdRng::seed_from_u64(1);
    let mut wet = false;
    let step = |_| {
        wet ^= rng.random::<f64>() < if wet { 0.5 } else { 0.3 };
        f64::from(wet)
    };
    let path: Vec<f64> = (0..400_000).map(step).collect();
    // Bartlett's formula puts each standard error below 1.1/√n.
    for (lag, rho) in autocorrelation(&path, 4).unwrap().into_iter().enumerate() {
        assert!(
            (rho - 0.2f64.powi(lag as i32)).abs() < 5.5 / 400_000f64.sqrt(),
            "{lag}: {rho}"
        );
    }
    // The estimate's relative variance is about 2(2M + 1)/n for a window of M < 20 lags.
    let ess = Trace::new([&path]).ess_mean().unwrap();
    assert_close(ess, 400_000.0 * 0.8 / 1.2, 5.0 * (82.0 / 400_000f64).sqrt());
}

#[test]
fn transformed_lags_match_their_definition() {
    for length in [129, 256, 257, 1000] {
        let series = ar1(2, 0.99, 1, length).remove(0);
        let mean = series.iter().sum::<f64>() / length as f64;
        let sum = |lag: usize| -> f64 {
            series
                .iter()
                .zip(&series[lag..])
                .map(|(a, b)| (a - mean) * (b - mean))
                .sum()
        };
        let rho = autocorrelation(&series, usize::MAX).unwrap();
        assert_eq!(rho.len(), length);
        for (lag, rho) in rho.iter().enumerate() {
            assert!(
                (rho - sum(lag) / sum(0)).abs() < 1e-12,
                "length {length}, lag {lag}"
            );
        }
    }
}

#[test]
fn autocorrelation_says_why_it_is_undefined() {
    assert_eq!(
        autocorrelation(&[], 3),
        Err(Undefined::TooShort {
            draws: 0,
            needed: 2
        })
    );
    assert_eq!(autocorrelation(&[0.1; 7], 3), Err(Undefined::Constant));
    assert!(matches!(
        autocorrelation(&[0.0, f64::NAN], 3),
        Err(Undefined::NotFinite { draw: 1, .. })
    ));
}

/// The share of replicates whose mean is within 1.96 claimed errors of zero.
fn coverage(lengths: [usize; 4], error: impl Fn(&Trace<'_>) -> f64) -> f64 {
    let covers = |&seed: &u64| {
        let chains = ar1(seed, 0.8, 4, 2000);
        let trace = Trace::new(
            chains
                .iter()
                .zip(lengths)
                .map(|(chain, length)| &chain[..length]),
        );
        trace.mean().unwrap().abs() < 1.96 * error(&trace)
    };
    (0..1000).filter(covers).count() as f64 / 1000.0
}

#[test]
fn the_standard_error_covers_and_one_that_ignores_correlation_does_not() {
    let allowed = 5.0 * (0.95 * 0.05 / 1000f64).sqrt();
    for lengths in [[1000; 4], [2000, 900, 150, 10]] {
        let honest = coverage(lengths, |trace| trace.mcse_mean().unwrap());
        assert!((honest - 0.95).abs() < allowed, "{lengths:?}: {honest}");
    }
    let naive = coverage([1000; 4], |trace| trace.sd().unwrap() / 4000f64.sqrt());
    assert!(naive < 0.95 - allowed, "{naive}");
}

#[test]
fn an_estimate_warns_of_slow_mixing_and_of_heavy_tails() {
    use mc_diag::EstimateWarning::{Correlated, HeavyTail};

    let chains = ar1(1, 0.5, 4, 5000);
    let trace = Trace::new(&chains);
    let estimate = trace.estimate().unwrap();
    assert_eq!(
        [Ok(estimate.value()), Ok(estimate.standard_error())],
        [trace.mean(), trace.mcse_mean()]
    );
    assert_eq!(estimate.warnings(), []);

    assert_eq!(
        Trace::new(ar1(1, 0.99, 4, 500))
            .estimate()
            .unwrap()
            .warnings(),
        [Correlated]
    );
    // Near zero a normal is nearly uniform, so its reciprocal has the tails of a Cauchy.
    let heavy = Trace::new(crate::mapped(&chains, f64::recip))
        .estimate()
        .unwrap();
    assert!(matches!(heavy.warnings(), [HeavyTail { .. }]), "{heavy}");
}

#[test]
fn more_lags_than_could_be_summed_are_refused() {
    let error = mc_diag::ess_from_autocorrelation(usize::MAX, |_| 0.0).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("draws must be from 1 to 4294967295")
    );
}
