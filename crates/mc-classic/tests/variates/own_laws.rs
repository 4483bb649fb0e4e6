//! Inversion in its four forms, and Box-Muller.

use std::f64::consts::{PI, TAU};

use mc_classic::Error;
use mc_classic::prelude::*;
use mc_classic::samplers::*;

use crate::checks::{assert_close, assert_frequency, both_ways, matches_cdf, matches_law, rng};

const DRAWS: usize = 50_000;
const INF: f64 = f64::INFINITY;

#[test]
fn a_quantile_function_gives_its_law() -> Result<(), Error> {
    for draws in both_ways(&Inversion::new(|u| -(-u).ln_1p())?, DRAWS) {
        matches_law(&draws, &Exp1).unwrap();
        let uniforms: Vec<f64> = draws.iter().map(|&x| Exp1.cdf(x)).collect();
        assert!(mc_classic::uniformity::kolmogorov_smirnov(&uniforms)?.p_value > 1e-6);
    }
    assert!(Inversion::new(|u| -u).is_err() && Inversion::new(|u| (u - 0.5).sqrt()).is_err());
    Ok(())
}

/// Atoms of ¼ at −1 and of ½ at 0.1, nothing from there to 2, and the rest uniform on (2, 3).
fn mixed_cdf(x: f64) -> f64 {
    0.25 * f64::from(x >= -1.0) + 0.5 * f64::from(x >= 0.1) + 0.25 * (x - 2.0).clamp(0.0, 1.0)
}

fn check_mixed(law: &(impl BulkDistribution<f64> + Quantile)) {
    assert_eq!(
        [0.1, 0.25, 0.26, 0.75, 0.875].map(|p| law.quantile(p))[..4],
        [-1.0, -1.0, 0.1, 0.1]
    );
    assert_close(law.quantile(0.875), 2.5, 1e-15, "the continuous part");
    for draws in both_ways(law, 10_000) {
        assert_frequency(&draws, |&x| x == -1.0, 0.25);
        assert_frequency(&draws, |&x| x == 0.1, 0.5);
        matches_cdf(&draws, &[1.9, 2.2, 2.9], mixed_cdf).unwrap();
    }
}

#[test]
fn atoms_and_gaps_are_inverted_exactly() -> Result<(), Error> {
    check_mixed(&CdfInversion::new(mixed_cdf, -INF, INF)?);
    check_mixed(&CdfInversion::new(mixed_cdf, -1.0, 3.0)?);
    check_mixed(&TableInversion::interpolated(
        &[-1.0, 0.1, 0.1, 2.0, 3.0],
        &[0.25, 0.25, 0.75, 0.75, 1.0],
    )?);

    let table = TableInversion::discrete(&[9.0, 3.0, -5.0, 1.0, 7.0], &[0.0, 1.0, 0.0, 2.0, 1.0])?;
    assert_eq!(
        [0.0, 0.5, 0.51, 0.75, 1.0].map(|p| table.quantile(p)),
        [1.0, 1.0, 3.0, 3.0, 7.0]
    );
    Ok(())
}

#[test]
fn a_table_gives_its_cdf_and_density() -> Result<(), Error> {
    let mixed =
        TableInversion::interpolated(&[-1.0, 0.1, 0.1, 2.0, 3.0], &[0.25, 0.25, 0.75, 0.75, 1.0])?;
    let densities = [
        (-INF, 0.0),
        (-1.0, 0.25),
        (0.0, 0.0),
        (0.1, 0.5),
        (1.0, 0.0),
        (2.0, 0.25),
        (2.5, 0.25),
        (3.0, 0.25),
        (INF, 0.0),
    ];
    for (x, density) in densities {
        assert_eq!(mixed.cdf(x), mixed_cdf(x), "at {x}");
        assert!(
            (mixed.log_density(x).exp() - density).abs() < 1e-15,
            "at {x}"
        );
    }
    let repeated = TableInversion::discrete(&[1.0, 3.0, 1.0], &[1.0, 1.0, 2.0])?;
    assert_close(
        repeated.log_density(1.0),
        0.75f64.ln(),
        1e-15,
        "a repeated value",
    );
    Ok(())
}

#[test]
fn a_smooth_cdf_takes_few_calls_at_any_scale() -> Result<(), Error> {
    for (mean, std_dev) in [(0.0, 1.0), (1e6, 1e-3), (0.0, 1e-200), (-1e250, 1e249)] {
        let (normal, calls) = (Normal::new(mean, std_dev)?, std::cell::Cell::new(0));
        let cdf = |x| {
            calls.update(|calls| calls + 1);
            normal.cdf(x)
        };
        let law = CdfInversion::new(cdf, -INF, INF)?;
        calls.set(0);
        matches_law(&both_ways(&law, 2000)[1], &normal).unwrap();
        assert!(calls.get() < 25 * 4000, "{} calls", calls.get());
    }
    // This formula is NaN at f64::MAX.
    let logistic = CdfInversion::new(|x| x.exp() / (1.0 + x.exp()), -INF, INF)?;
    assert_close(logistic.quantile(0.9), 9f64.ln(), 1e-14, "logistic");
    Ok(())
}

#[test]
fn a_wrong_cdf_or_table_is_refused() {
    let message = |cdf: fn(f64) -> f64| CdfInversion::new(cdf, 0.0, 1.0).unwrap_err().to_string();
    assert_eq!(
        message(|x| x / 2.0),
        "cdf must be 1 above the support, got 0.5 at 1.0"
    );
    assert!(message(|x| x + 0.3 * (TAU * 2.0 * x).sin()).contains("never falling"));
    assert!(message(|x| if (0.4..0.6).contains(&x) { f64::NAN } else { x }).contains("NaN"));
    assert!(CdfInversion::new(|_| 0.5, -INF, INF).is_err());

    let message = |points, cdf| {
        TableInversion::interpolated(points, cdf)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        message(&[0.0, 1.0], &[0.0, 0.9]),
        "the last of cdf must be 1, got 0.9"
    );
    assert_eq!(
        message(&[1.0, 0.0], &[0.0, 1.0]),
        "points[1] must be finite and not below the one before, got 0.0"
    );
    assert!(TableInversion::discrete(&[1.0], &[1.0, 2.0]).is_err());
}

#[test]
fn box_muller_gives_independent_normals() -> Result<(), Error> {
    for draws in both_ways(&BoxMuller, 4 * DRAWS) {
        matches_law(&draws, &StandardNormal).unwrap();
    }
    let mut rng = rng();
    let pairs: Vec<(f64, f64)> = (0..DRAWS)
        .map(|_| BoxMuller::transform(rng.random(), rng.random()))
        .collect();
    let radii: Vec<f64> = pairs.iter().map(|(x, y)| x.hypot(*y)).collect();
    matches_cdf(&radii, &[0.1, 1.0, 2.0, 3.5], |r| {
        1.0 - (-r * r / 2.0).exp()
    })
    .unwrap();
    assert_frequency(
        &pairs,
        |&(x, y)| x > 1.0 && y < 0.5,
        StandardNormal.survival(1.0) * StandardNormal.cdf(0.5),
    );
    assert!(BoxMuller::transform(0.0, 0.0).0.is_finite());
    Ok(())
}

/// The largest |u − F(quantile(u))| over an even grid and both tails.
fn u_error(law: &NumericalInversion, cdf: impl Fn(f64) -> f64) -> f64 {
    let tails = (0..600)
        .map(|step| 0.95f64.powi(step))
        .flat_map(|u| [u, 1.0 - u]);
    let even = (0..30_011).map(|step| f64::from(step) / 30_011.0);
    let probabilities: Vec<f64> = even.chain(tails).collect();
    let mut in_bulk = probabilities.clone();
    law.quantiles(&mut in_bulk);
    let errors = probabilities.into_iter().zip(in_bulk).map(|(u, x)| {
        assert_eq!(x, law.quantile(u));
        (cdf(x) - u).abs()
    });
    errors.fold(0.0, f64::max)
}

#[test]
fn numerical_inversion_is_right_to_ten_digits() -> Result<(), Error> {
    fn check(law: impl LogDensity + Cdf + std::fmt::Debug, low: f64, high: f64) {
        let inverse =
            NumericalInversion::from_log_density(|x| law.log_density(x) - 900.0, low, high);
        let inverse = inverse.unwrap_or_else(|error| panic!("{law:?}: {error}"));
        let error = u_error(&inverse, |x| law.cdf(x));
        assert!(error <= 1e-10, "{law:?}: {error:e}");
        assert!((inverse.log_integral() + 900.0).abs() < 1e-10, "{law:?}");
    }
    for (mean, std_dev) in [
        (0.0, 1.0),
        (1e6, 1.0),
        (3.0, 1e-4),
        (0.0, 1e-100),
        (1e100, 1e99),
    ] {
        check(Normal::new(mean, std_dev)?, -INF, INF);
    }
    check(Cauchy::new(2.0, 1.0)?, -INF, INF);
    check(StudentT::new(0.3)?, -INF, INF);
    check(Laplace::new(0.3, 1.0)?, -INF, INF);
    check(Exp::new(2.0)?, -INF, INF);
    check(Gamma::new(0.2, 1.0)?, 0.0, INF);
    check(Gamma::new(5.0, 1.0)?, 0.0, INF);
    check(LogNormal::new(0.0, 8.0)?, 0.0, INF);
    check(Pareto::new(1.5, 0.5)?, 1.5, INF);
    check(Beta::new(0.5, 3.0)?, 0.0, 1.0);
    check(Beta::new(2.0, 1.5)?, -3.0, 7.0);
    check(Uniform::new(0.3, 0.7)?, 0.0, 1.0);
    check(Triangular::new(-1.0, 2.0, 0.123)?, -1e300, 1e300);

    let steps = NumericalInversion::new(|x| (x * 50.0).floor() % 2.0, 0.0, 1.0)?;
    let cdf = |x: f64| ((x * 25.0).floor() + (2.0 * (x * 25.0).fract() - 1.0).max(0.0)) / 25.0;
    assert!(u_error(&steps, cdf) <= 1e-10);
    let waves = NumericalInversion::new(|x| 1.0 + (200.0 * x).cos(), 0.0, PI)?;
    assert!(u_error(&waves, |x| (x + (200.0 * x).sin() / 200.0) / PI) <= 1e-10);
    let overflowing = NumericalInversion::new(|x| x.exp() / (1.0 + x.exp()).powi(2), -INF, INF)?;
    assert!(u_error(&overflowing, |x| 1.0 / (1.0 + (-x).exp())) <= 1e-10);
    Ok(())
}

#[test]
fn numerical_inversion_finds_far_bumps() -> Result<(), Error> {
    let bump = |x: f64| (-x * x / 2.0).exp();
    let cdf = |x| (StandardNormal.cdf(x) + StandardNormal.cdf(x - 50.0)) / 2.0;
    for (low, high) in [(-10.0, 60.0), (-INF, INF)] {
        let law = NumericalInversion::new(|x| bump(x) + bump(x - 50.0), low, high)?;
        assert!(u_error(&law, cdf) <= 1e-10);
        let (least, greatest) = law.range();
        assert!((-10.0..-6.0).contains(&least) && (56.0..=60.0).contains(&greatest));
        for draws in both_ways(&law, DRAWS) {
            matches_cdf(&draws, &[-2.0, 0.0, 25.0, 51.0], cdf).unwrap();
        }
    }
    let lone = NumericalInversion::new(|x| bump(x - 123_456.0), -INF, INF)?;
    assert_close(lone.quantile(0.5), 123_456.0, 1e-13, "a lone far bump");
    Ok(())
}

#[test]
fn a_density_that_cannot_be_inverted_says_why() {
    let refusal = |density: fn(f64) -> f64, low, high, expected: &str| {
        let message = NumericalInversion::new(density, low, high)
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    };
    refusal(
        |x| x,
        -1.0,
        1.0,
        "density must be at least 0, got -1.0 at -1.0",
    );
    refusal(|_| 0.0, 0.0, 1.0, "positive somewhere");
    refusal(|_| 1.0, 0.0, INF, "finite integral");
    refusal(|x| 1.0 / x, 1.0, INF, "finite integral");
    refusal(|x| 1.0 / x, 0.0, 1.0, "finite beside its mass");
    refusal(|x| x.exp(), -INF, INF, "finite beside its mass");
    refusal(
        |x| if x > 0.5 { f64::NAN } else { 1.0 },
        0.0,
        1.0,
        "got NaN",
    );
    refusal(
        |x| (-(x - 1e9).powi(2)).exp(),
        1e9 - 9.0,
        1e9 + 9.0,
        "more floats",
    );
    refusal(|x| 2.0 + (1e9 * x).sin(), 0.0, 1.0, "smooth enough");
    refusal(|_| 1.0, 1.0, 0.0, "ends above its start, got (1.0, 0.0)");
}

#[test]
fn an_inverted_law_has_a_density_and_serves_in_expectations() -> Result<(), Error> {
    let exact = Gamma::new(3.0, 1.0)?;
    let law = NumericalInversion::new(|x| x * x * (-x).exp(), 0.0, INF)?;
    for x in (1..200).map(|step| exact.quantile(f64::from(step) / 200.0)) {
        assert!((law.cdf(x) - exact.cdf(x)).abs() <= 1e-10, "{x}");
        assert!(
            (law.log_density(x) - exact.log_density(x)).abs() < 3e-6,
            "{x}"
        );
    }
    assert!(
        both_ways(&law, DRAWS)[1]
            .iter()
            .all(|&x| law.log_density(x).is_finite())
    );
    assert_eq!(
        [-1.0, 1e3, INF].map(|x| (law.cdf(x), law.log_density(x))),
        [(0.0, -INF), (1.0, -INF), (1.0, -INF)]
    );

    let table = TableInversion::discrete(&[1.0, 5.0], &[1.0, 1.0])?;
    for mean in [
        expect(&table, |x| x[0]).run()?,
        expect(Independent::new(law, 1), |x| x[0]).run()?,
    ] {
        assert!(
            (mean.value() - 3.0).abs() < 5.0 * mean.standard_error().min(0.02),
            "{mean}"
        );
    }
    Ok(())
}
