//! Special functions against values computed with mpmath to 60 digits.

use mc_classic::special::*;
use serde_json::Value;

use crate::checks::assert_close;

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

#[test]
fn the_two_expansions_agree_where_they_meet() {
    let (below, above) = (4e6f64.next_down(), 4e6);
    for z in [-30.0, -5.0, -0.3, 0.0, 1e-3, 2.0, 30.0] {
        let x = above + z * 2e3;
        assert_close(gamma_cdf(x, below), gamma_cdf(x, above), 2e-10, z);
        assert_close(gamma_survival(x, below), gamma_survival(x, above), 2e-10, z);
        let x = 0.25 + z * 1e-4;
        assert_close(
            beta_cdf(x, below, 1.2e7),
            beta_cdf(x, above, 1.2e7),
            2e-10,
            z,
        );
    }
}

#[test]
fn lopsided_parameters_reach_their_limits() {
    // Q(a, x) → a·E₁(x) as a → 0.
    assert_close(
        gamma_survival(0.5, 1e-200),
        0.559_773_594_776_160_8e-200,
        1e-13,
        "tiny shape",
    );
    assert_close(
        beta_survival(3e-200, 2.5, 1e200),
        gamma_survival(3.0, 2.5),
        1e-12,
        "huge b",
    );
    assert_close(
        student_t_cdf(-5.0, 1e18),
        normal_cdf(-5.0),
        1e-12,
        "huge nu",
    );
    assert_close(
        ln_beta(1e300, 1.0),
        -(1e300f64.ln()),
        1e-15,
        "B(a, 1) = 1/a",
    );
    assert!(gamma_cdf(1.0, -1.0).is_nan() && beta_quantile(1.5, 1.0, 1.0).is_nan());
}
