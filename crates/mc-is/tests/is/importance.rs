//! Plain and self-normalised estimates from a fixed proposal.

use std::f64::consts::{E, PI};

use mc_is::ndarray::{Array2, array};
use mc_is::prelude::*;
use mc_is::special::{gamma_cdf, ln_unit_ball_volume};
use mc_is::{Error, Expectation};

use crate::problems::squares;
use crate::support::*;

fn ball_variance(dimension: usize) -> f64 {
    1.0 / (dimension as f64 + (2.0 * dimension as f64).sqrt())
}

fn ball_proposal(dimension: usize) -> Independent {
    normal(0.0, ball_variance(dimension).sqrt(), dimension)
}

fn ball_volume(dimension: usize, evaluations: u64) -> Estimate {
    let volume = importance_integral(ball_proposal(dimension), |x| f64::from(squares(x) <= 1.0));
    volume.evaluations(evaluations).run().unwrap().estimate
}

/// The mean of x + `offset` under N(0, 1), from N(`shift`, 1).
fn shifted(shift: f64, offset: f64) -> Importance<'static, Expectation> {
    importance_expectation(normal(shift, 1.0, 1), standard_log_density, move |x| {
        x[0] + offset
    })
}

#[test]
fn the_ball_volume_table_holds() {
    let table = [
        (50, 0.016_667, 1.730_219_245_836e-13, 0.002_83),
        (60, 0.014_094, 3.096_250_615_297e-18, 0.002_99),
        (70, 0.012_220, 2.432_276_232_034e-23, 0.003_13),
        (100, 0.008_761, 2.368_202_101_883e-40, 0.003_49),
    ];
    for (dimension, variance, exact, relative_error) in table {
        assert_close(ball_variance(dimension), variance, 5e-7);
        let volume = ball_volume(dimension, 1_000_000);
        assert_agrees(&volume, exact, 0.004 * exact);
        assert_close(volume.relative_error() / relative_error, 1.0, 0.015);
        assert_eq!(volume.warnings(), []);
    }
}

#[test]
fn volumes_below_the_range_of_a_float_keep_their_logarithm_and_error() {
    for dimension in [300, 1000] {
        let volume = ball_volume(dimension, 30_000);
        assert!((0.01..0.06).contains(&volume.relative_error()), "{volume}");
        assert_close(
            volume.log_value(),
            ln_unit_ball_volume(dimension),
            5.0 * volume.relative_error(),
        );
    }
}

#[test]
fn the_squared_norm_concentrates_and_the_weights_spread() {
    let everywhere = importance_sample(ball_proposal(50), |_| 0.0)
        .evaluations(200_000)
        .run()
        .unwrap();
    let norms: Vec<f64> = everywhere
        .points()
        .outer_iter()
        .map(|x| x.dot(&x))
        .collect();
    let mean = |of: fn(f64) -> f64| {
        norms
            .iter()
            .map(|&norm| of(norm))
            .collect::<Accumulator>()
            .estimate()
            .unwrap()
    };
    assert_agrees(&mean(|norm| 60.0 * norm), 50.0, 0.03);
    assert_agrees(&mean(|norm| (60.0 * norm - 50.0).powi(2)), 100.0, 0.4);
    assert_agrees(
        &mean(|norm| f64::from(norm <= 1.0)),
        gamma_cdf(30.0, 25.0),
        1e-3,
    );
    assert_close(gamma_cdf(30.0, 25.0), 0.84, 0.005);

    // The largest weight in the ball, over that at the mean norm and over the median one.
    let mut pairs: Vec<_> = norms
        .iter()
        .zip(everywhere.weights().log_weights())
        .collect();
    pairs.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let at = |norm: f64| pairs[pairs.partition_point(|pair| *pair.0 <= norm) - 1].1;
    assert_close((at(1.0) - at(50.0 / 60.0)).exp(), 148.0, 1.0);
    // The median's standard error moves the ratio by 1.4%.
    assert_close((at(1.0) - pairs[100_000].1).exp(), 207.0, 15.0);
}

#[test]
fn the_optimal_proposal_has_the_least_variance() {
    // Under Exp(1), x has the optimal proposal Gamma(2, 1), with no variance left.
    let gamma = Independent::new(Gamma::new(2.0, 1.0).unwrap(), 1);
    let exact = importance_integral(gamma, |x| x[0] * (-x[0]).exp())
        .run()
        .unwrap()
        .estimate;
    assert_close(exact.value(), 1.0, 1e-13);
    assert!(exact.standard_error() < 1e-15);

    // With both signs, c² − μ² is left: here c = 4 and μ = 2, from the proposal |f|π/c.
    let signed = |x: &[f64]| if x[0] < 0.75 { 4.0 } else { -4.0 };
    let least = importance_integral(Independent::new(Uniform::new(0.0, 1.0).unwrap(), 1), signed);
    let least = least.run().unwrap().estimate;
    assert_agrees(&least, 2.0, 0.012);
    assert_close(least.standard_error().powi(2) * 1e5, 12.0, 0.25);
}

#[test]
fn bias_error_and_effective_size_match_their_closed_forms() {
    let (shift, offset, draws) = (0.5f64, 2.0, 2e6);
    let growth = (shift * shift).exp();
    let found = shifted(shift, offset)
        .evaluations(draws as u64)
        .run()
        .unwrap();
    assert_agrees(&found.plain, offset, 1e-3);
    assert_agrees(&found.self_normalised, offset, 1e-3);
    assert_agrees(&found.normaliser, 1.0, 1e-3);
    assert_close(
        found.normaliser.standard_error().powi(2) * draws / (growth - 1.0),
        1.0,
        0.015,
    );
    assert_close(draws / found.ess / growth, 1.0, 0.005);
    assert_close(found.bias * draws / (shift * growth), 1.0, 0.02);
    assert_close(
        found.mean_squared_error * draws / (growth * (1.0 + shift * shift)),
        1.0,
        0.02,
    );
    // What Kong's approximation leaves out is shift².
    assert_close(
        found.mean_squared_error * found.ess - 1.0,
        shift * shift,
        0.02,
    );

    // The covariance of fw and w, from the errors of the two.
    let both = integrand::from_vector_fn(1, ["fw", "w"], |x, out| {
        out[1] = standard_log_density(x).exp();
        out[0] = out[1] * (x[0] + offset);
    });
    let both = Importance::integral(normal(shift, 1.0, 1), both)
        .all_outputs()
        .evaluations(draws as u64);
    let both = both.run().unwrap().estimate;
    let covariance =
        both.correlation(0, 1).unwrap() * both[0].standard_error() * both[1].standard_error();
    assert_close(
        covariance * draws,
        growth * (offset - shift) - offset,
        0.005,
    );
}

#[test]
fn the_bias_is_real_and_the_plain_estimate_has_none() {
    let mut means = Accumulator::with_outputs(2).unwrap();
    let mut rng = SimdRng::seed_from_u64(1);
    let run = shifted(0.5, 0.0).evaluations(20);
    for _ in 0..20_000 {
        let found = run.run_with(&mut rng).unwrap();
        means.push_outputs(&[found.plain.value(), found.self_normalised.value()]);
    }
    let means = means.estimates().unwrap();
    assert_agrees(&means[0], 0.0, 0.0025);
    assert_agrees(&means[1], 0.5 * 0.25f64.exp() / 20.0, 0.0025);
    assert!(!agrees(&means[1], 0.0));
}

#[test]
fn the_rule_names_the_better_estimator_for_either_sign_of_the_mean() {
    for offset in [-3.0, -1.0, 1.0, 2.0, 6.0] {
        let without_the_mean = 2.0 * (E * (offset - 1.0) - offset) - offset * (E - 1.0);
        let found = shifted(1.0, offset).run().unwrap();
        assert_eq!(
            found.self_normalised_wins,
            offset * without_the_mean > 0.0,
            "{offset}"
        );
        assert!(offset != -1.0 || found.self_normalised_wins && without_the_mean < 0.0);
    }
}

#[test]
fn a_constant_in_the_log_density_moves_only_the_normaliser() {
    let with = |constant: f64| {
        let found = importance_expectation(
            normal(0.0, 2.0, 1),
            |x| constant - x[0] * x[0] / 2.0,
            |x| x[0] * x[0],
        );
        found.run().unwrap()
    };
    let (plain, tiny) = (with(0.0), with(-1500.0));
    assert_agrees(&plain.normaliser, (2.0 * PI).sqrt(), 0.01);
    assert_agrees(&plain.self_normalised, 1.0, 0.01);
    assert_close(
        tiny.self_normalised.value(),
        plain.self_normalised.value(),
        1e-11,
    );
    assert_close(tiny.ess, plain.ess, 1e-6);
    assert_close(tiny.bias / plain.bias, 1.0, 1e-9);
    assert_close(
        tiny.normaliser.log_value() + 1500.0,
        plain.normaliser.log_value(),
        1e-11,
    );
}

#[test]
fn values_far_from_zero_keep_their_error() {
    let (near, far) = (
        shifted(0.5, 0.0).run().unwrap(),
        shifted(0.5, 1e9).run().unwrap(),
    );
    assert_close(
        far.self_normalised.value() - 1e9,
        near.self_normalised.value(),
        1e-6,
    );
    assert_close(far.mean_squared_error / near.mean_squared_error, 1.0, 1e-6);
    assert_close(far.bias / near.bias, 1.0, 1e-6);
}

#[test]
fn outputs_share_their_draws_and_are_only_asked_where_the_target_is() {
    let outputs = || {
        integrand::from_vector_fn(1, ["root", "constant", "never"], |x, out| {
            out.copy_from_slice(&[x[0].sqrt(), 7.0, 0.0]);
        })
    };
    let half_line = || target::from_fn(1, |x| f64::from(x[0] > 0.0).ln() - x[0]);
    let wide = || Independent::new(Cauchy::new(0.0, 1.0).unwrap(), 1);
    let found = Importance::expectation(wide(), half_line(), outputs())
        .all_outputs()
        .run()
        .unwrap();
    assert_agrees(&found[0].self_normalised, PI.sqrt() / 2.0, 0.003);
    assert_eq!(
        (
            found[1].self_normalised.value(),
            found[1].mean_squared_error
        ),
        (7.0, 0.0)
    );
    assert_close(
        found[2].self_normalised.interval().1 * found[2].ess,
        3.0,
        0.01,
    );
    assert_refused(
        Importance::expectation(wide(), half_line(), outputs()).run(),
        "all_outputs",
    );
}

#[test]
fn poor_proposals_warn() {
    let narrow = importance_expectation(normal(0.0, 0.4, 1), standard_log_density, |x| x[0])
        .run()
        .unwrap();
    for estimate in [narrow.plain, narrow.self_normalised, narrow.normaliser] {
        assert!(
            estimate
                .warnings()
                .iter()
                .any(|warning| matches!(warning, Warning::HeavyTail { .. }))
        );
    }
    assert_ne!(
        shifted(12.0, 0.0).run().unwrap().self_normalised.warnings(),
        []
    );
    assert_ne!(
        shifted(0.5, 0.0)
            .evaluations(10)
            .run()
            .unwrap()
            .self_normalised
            .warnings(),
        []
    );
    let nowhere =
        importance_expectation(normal(0.0, 1.0, 1), |_| f64::NEG_INFINITY, |x| x[0]).run();
    assert!(matches!(nowhere, Err(Error::NoWeight { draws: 100_000 })));
}

#[test]
fn the_balance_heuristic_covers_what_each_proposal_misses() {
    let density = |x: &[f64]| {
        standard_log_density(&[x[0] - 9.0]).exp() + 2.0 * standard_log_density(&[x[0] + 9.0]).exp()
    };
    let right = normal(9.0, 1.5, 1);
    let left = MultivariateT::new(&[-9.0], &array![[1.0]], 5.0).unwrap();
    let both = Mixture::new([(3.0, &right as &dyn Proposal), (5.0, &left), (0.0, &left)]).unwrap();
    assert_agrees(
        &importance_integral(both, density).run().unwrap().estimate,
        3.0,
        0.004,
    );
    assert!(!agrees(
        &importance_integral(&right, density).run().unwrap().estimate,
        3.0
    ));
    assert_refused(
        Mixture::new([(1.0, right), (1.0, normal(0.0, 1.0, 2))]),
        "must be 1, got 2",
    );
}

#[test]
fn a_kept_sample_gives_quantiles_and_plain_draws() {
    let sample = importance_sample(normal(1.0, 2.0, 2), standard_log_density)
        .run()
        .unwrap();
    assert_agrees(&sample.quantile(|x| x[1], 0.975).unwrap(), 1.959_964, 0.01);
    let draws = sample
        .resample(Resampling::Residual, 2000, &mut SimdRng::seed_from_u64(1))
        .unwrap();
    let mean: Accumulator = draws.outer_iter().map(|x| x.dot(&x)).collect();
    assert_agrees(&mean.estimate().unwrap(), 2.0, 0.05);

    let copy = WeightedSample::new(sample.points(), sample.weights().clone()).unwrap();
    assert_eq!(
        copy.expectation(squares).unwrap(),
        sample.expectation(squares).unwrap()
    );
    assert_agrees(&copy.smoothed().expectation(squares).unwrap(), 2.0, 0.01);
    assert_refused(
        WeightedSample::new(Array2::zeros((3, 2)).view(), sample.weights().clone()),
        "got 3",
    );
}
