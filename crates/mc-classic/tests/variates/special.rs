//! Special functions against values computed with mpmath to 60 digits.

use mc_classic::special::*;
use serde_json::Value;

/// The rows of one table. A truth value is 0 or 1, and a missing bound is +∞.
pub fn table<const N: usize>(name: &str) -> Vec<[f64; N]> {
    let tables: Value = serde_json::from_str(include_str!("../fixtures/special.json")).unwrap();
    let number = |cell: &Value| match cell {
        Value::Bool(truth) => f64::from(*truth),
        cell => cell.as_f64().unwrap_or(f64::INFINITY),
    };
    let rows = tables[name]["rows"].as_array().unwrap();
    rows.iter()
        .map(|row| std::array::from_fn(|column| number(&row[column])))
        .collect()
}

#[track_caller]
pub fn assert_close(ours: f64, expected: f64, tolerance: f64, case: impl std::fmt::Debug) {
    let allowed = if expected == 0.0 {
        1e-12
    } else {
        tolerance * expected.abs()
    };
    assert!(
        ours == expected || (ours - expected).abs() <= allowed,
        "{case:?}: got {ours:e}, expected {expected:e}"
    );
}

#[test]
fn normal_matches_the_reference() {
    for [x, cdf, ln_cdf] in table("normal_cdf") {
        assert_close(normal_cdf(x), cdf, 1e-12, x);
        assert_close(normal_survival(-x), cdf, 1e-12, x);
        assert_close(normal_ln_cdf(x), ln_cdf, 1e-12, x);
    }
    for [p, x] in table("normal_quantile") {
        assert_close(normal_quantile(p), x, 1e-12, p);
    }
}

#[test]
fn gamma_matches_the_reference() {
    for row @ [shape, x, cdf, survival] in table("gamma_cdf") {
        assert_close(gamma_cdf(x, shape), cdf, 1e-11, row);
        assert_close(gamma_survival(x, shape), survival, 1e-11, row);
    }
    for row @ [shape, p, upper, x] in table("gamma_quantile") {
        let quantile = [gamma_quantile, gamma_upper_quantile][upper as usize];
        assert_close(quantile(p, shape), x, 1e-11, row);
    }
}

#[test]
fn beta_matches_the_reference() {
    for row @ [a, b, x, cdf, survival] in table("beta_cdf") {
        assert_close(beta_cdf(x, a, b), cdf, 1e-11, row);
        assert_close(beta_survival(x, a, b), survival, 1e-11, row);
    }
    for row @ [a, b, p, x] in table("beta_quantile") {
        assert_close(beta_quantile(p, a, b), x, 1e-11, row);
        assert!(
            (beta_upper_quantile(p, b, a) - (1.0 - x)).abs() < 1e-12,
            "{row:?}"
        );
    }
}

#[test]
fn student_t_matches_the_reference() {
    for row @ [nu, t, cdf] in table("student_t_cdf") {
        assert_close(student_t_cdf(t, nu), cdf, 1e-11, row);
    }
    for row @ [nu, p, t] in table("student_t_quantile") {
        assert_close(student_t_quantile(p, nu), t, 1e-11, row);
    }
}

#[test]
fn ball_volume_matches_the_reference() {
    for [dimension, ln_volume] in table("unit_ball") {
        assert_close(
            ln_unit_ball_volume(dimension as usize),
            ln_volume,
            1e-12,
            dimension,
        );
    }
}
