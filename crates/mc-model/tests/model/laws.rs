//! Each law's density must integrate to 1, Jacobian included, and agree with its draws.

use mc_model::prelude::*;
use mc_model::{Law, Target};

use crate::support::*;

const DRAWS: usize = 20_000;

/// The mass of a model's density, and the mean of atan of each reported value, by the trapezoid
/// rule in t, where a coordinate is sinh t.
fn quadrature(model: &CompiledModel, reach: f64) -> (f64, Vec<f64>) {
    let dimension = model.dimension() as u32;
    let nodes = [4001usize, 301, 61][dimension as usize - 1];
    let step = 2.0 * reach.asinh() / (nodes - 1) as f64;
    let t =
        |axis: u32, index: usize| (index / nodes.pow(axis) % nodes) as f64 * step - reach.asinh();
    let count = nodes.pow(dimension);
    let points: Vec<f64> = (0..dimension)
        .flat_map(|axis| (0..count).map(move |index| t(axis, index).sinh()))
        .collect();
    let volume = |index| {
        (0..dimension)
            .map(|axis| step * t(axis, index).cosh())
            .product::<f64>()
    };
    let weights: Vec<f64> = log_densities(model, &points)
        .iter()
        .enumerate()
        .map(|(index, value)| value.exp() * volume(index))
        .collect();
    let mean = |values: &[f64]| {
        values
            .iter()
            .zip(&weights)
            .filter(|pair| *pair.1 > 0.0)
            .map(|(x, weight)| x.atan() * weight)
            .sum()
    };
    (
        weights.iter().sum(),
        reported(model, &points).chunks(count).map(mean).collect(),
    )
}

/// The largest number of standard errors between the draws' means of atan and `means`.
fn worst_z(model: &CompiledModel, means: &[f64]) -> f64 {
    let draws = model
        .prior_predictive(DRAWS)
        .seed(1)
        .threads(1)
        .run()
        .unwrap();
    let scores = draws
        .pooled()
        .columns()
        .into_iter()
        .zip(means)
        .map(|(column, mean)| {
            let values = column.mapv(f64::atan);
            (values.mean().unwrap() - mean).abs() / (values.std(1.0) / (DRAWS as f64).sqrt() + 1e-4)
        })
        .collect::<Vec<_>>();
    assert!(scores.len() == means.len() && scores.iter().all(|z| z.is_finite()));
    scores.into_iter().fold(0.0, f64::max)
}

#[track_caller]
fn check_prior(reach: f64, tolerance: f64, write: impl FnOnce(&Model) -> Var<'_>) {
    let model = compiled(|m| _ = write(m));
    let (mass, means) = quadrature(&model, reach);
    assert!((mass - 1.0).abs() < tolerance, "{model:?} has mass {mass}");
    assert!(worst_z(&model, &means) < 5.0, "{model:?} has other draws");
    assert_gradient(&model, &spread(1, model.dimension()));
}

/// Each continuous law, with arguments that are `one` times a number.
fn continuous(one: Var<'_>) -> Vec<Law<'_>> {
    vec![
        normal(one * 0.5, one * 2.0),
        log_normal(one * -0.3, one * 0.8),
        cauchy(one * 0.4, one * 0.5),
        student_t(one * 3.0, one * 0.2, one * 1.5),
        laplace(one * 0.5, one * 0.7),
        logistic(one * -1.0, one * 0.6),
        gumbel(one * 0.3, one * 1.2),
        uniform(one * -1.0, one * 3.0),
        exponential(one * 1.5),
        gamma_rate(one * 2.5, one * 3.0),
        gamma_scale(one * 0.7, one * 2.0),
        inverse_gamma(one * 3.0, one * 2.0),
        beta(one * 2.0, one * 3.5),
        weibull(one * 1.5, one * 0.8),
        pareto(one * 0.1, one * 1.5),
        half_normal(one * 2.0),
        half_cauchy(one * 2.0),
        half_student_t(one * 4.0, one * 2.0),
    ]
}

fn counts(one: Var<'_>) -> Vec<Law<'_>> {
    vec![
        bernoulli(one * 0.3),
        bernoulli_logit(one * 0.7),
        binomial(9, one * 0.3),
        binomial_logit(7, one * -0.4),
        poisson(one * 2.5),
        poisson_log(one * 1.2),
        negative_binomial(one * 3.0, one * 1.5),
        negative_binomial_log(one * 0.5, one * 4.0),
    ]
}

const CONTINUOUS: usize = 18;
const COUNTS: usize = 8;

#[test]
fn continuous_priors_are_normalised_and_match_their_draws() {
    type Bound = for<'m> fn(Law<'m>) -> Law<'m>;
    let bounds: [Bound; 4] = [
        |law| law,
        |law| law.above(0.9),
        |law| law.below(0.3),
        |law| law.between(0.2, 0.7),
    ];
    for (index, bound) in (0..CONTINUOUS).flat_map(|index| bounds.map(|bound| (index, bound))) {
        // The Laplace density has a kink, which slows the rule down.
        let tolerance = if index == 4 { 1e-4 } else { 1e-8 };
        check_prior(1e12, tolerance, |m| {
            m.sample(
                &format!("law {index}"),
                bound(continuous(m.data("one", 1.0)).remove(index)),
            )
        });
    }
}

#[test]
fn a_far_tail_can_be_a_prior() {
    check_prior(1e3, 1e-8, |m| {
        m.sample("x", normal(0.0, 1.0).between(30.0, 31.0))
    });
    check_prior(1e3, 1e-8, |m| {
        m.sample("x", normal(0.0, 1.0).between(-31.0, -30.0))
    });
}

#[test]
fn constrained_vectors_are_normalised_and_match_their_draws() {
    check_prior(40.0, 1e-6, |m| {
        m.sample_vector("x", 2, logistic(1.0, 1.0).ordered())
    });
    check_prior(40.0, 1e-6, |m| {
        m.sample_vector("x", 2, gamma_rate(2.0, 1.0).ordered())
    });
    check_prior(40.0, 1e-6, |m| {
        m.sample_vector("x", 2, normal(0.0, 1.0).below(0.5).ordered())
    });
    check_prior(20.0, 1e-3, |m| {
        m.sample_vector("x", 3, beta(2.0, 3.0).ordered())
    });
    check_prior(40.0, 1e-6, |m| {
        m.sample(
            "x",
            normal([0.0, 1.0], 1.0).between([-1.0, 0.5], [1.0, f64::INFINITY]),
        )
    });
    check_prior(20.0, 1e-6, |m| {
        m.sample("x", dirichlet([1.0, 2.0, 3.0, 4.0]))
    });
    check_prior(40.0, 1e-6, |m| {
        m.sample("x", dirichlet([[1.0, 3.0], [2.0, 0.8]]))
    });
    check_prior(40.0, 1e-6, |m| {
        m.sample("x", multi_normal([1.0, -1.0], [[2.0, 0.9], [0.9, 1.0]]))
    });
    check_prior(40.0, 1e-6, |m| {
        m.sample(
            "x",
            mixture([(1.0, normal(-1.0, 1.0)), (3.0, logistic(2.0, 0.5))]),
        )
    });
    check_prior(40.0, 1e-6, |m| {
        m.sample("x", uniform(0.0, m.sample("limit", gamma_rate(3.0, 1.0))))
    });
    check_prior(10.0, 1e-6, |m| {
        let factor = m.sample_matrix("factor", 3, 3, lkj_cholesky(1.7));
        m.report("squares", factor.matmul(factor.transpose()).square())
    });
}

#[test]
fn correlations_have_the_marginal_law_of_lkj() {
    // Each correlation has variance 1/(2η + K − 1).
    let model = compiled(|m| {
        let factor = m.sample_matrix("factor", 4, 4, lkj_cholesky(2.0));
        m.report("r", factor.matmul(factor.transpose()));
    });
    let draws = model.prior_predictive(DRAWS).run().unwrap();
    let squares = draws.elements("r").unwrap().mapv(|r| r * r);
    for (index, column) in squares.columns().into_iter().enumerate() {
        let expected = if index % 5 == 0 { 1.0 } else { 1.0 / 7.0 };
        assert!(
            (column.mean().unwrap() - expected).abs()
                <= 5.0 * column.std(1.0) / (DRAWS as f64).sqrt() + 1e-12
        );
    }
}

#[test]
fn the_check_catches_another_law() {
    let with_rate = |rate: f64| compiled(|m| _ = m.sample("x", gamma_rate(2.0, rate)));
    assert!(worst_z(&with_rate(1.06), &quadrature(&with_rate(1.0), 1e3).1) > 5.0);
}

/// The probabilities of `outcomes` must sum to 1 and match the frequencies of draws.
#[track_caller]
fn check_counts(outcomes: usize, law: impl Fn(Var<'_>) -> Law<'_>) {
    let k: Vec<usize> = (0..outcomes).collect();
    let model = compiled(|m| {
        let one = m.sample("one", uniform(1.0 - 1e-12, 1.0 + 1e-12));
        m.report("chance", m.log_density(&k, law(one)).exp());
        m.predict("k", law(one));
    });
    let chances = &reported(&model, &[0.0])[1..];
    assert_close(&[chances.iter().sum()], &[1.0], 1e-10);
    let draws = model.prior_predictive(DRAWS).threads(1).run().unwrap();
    for (k, chance) in chances.iter().enumerate().take(12) {
        let count = draws
            .elements("k")
            .unwrap()
            .iter()
            .filter(|&&drawn| drawn == k as f64)
            .count() as f64;
        let expected = chance * DRAWS as f64;
        assert!(
            (count - expected).abs() <= 5.0 * expected.sqrt() + 3.0 * f64::from(expected > 0.0),
            "{count} of {k} against {expected}"
        );
    }
}

#[test]
fn laws_of_counts_are_normalised_and_match_their_draws() {
    for index in 0..COUNTS {
        check_counts(90, |one| counts(one).remove(index));
        check_counts(90, |one| counts(one).remove(index).above(1));
        check_counts(90, |one| counts(one).remove(index).below(2));
        check_counts(90, |one| {
            counts(one)
                .remove(index)
                .between(if index < 2 { 0 } else { 5 }, 7)
        });
    }
    check_counts(40, |one| {
        mixture([(one, bernoulli(0.0)), (one * 3.0, poisson(one * 4.0))])
    });
    check_counts(3, |one| categorical(one * [1.0, 0.0, 3.0]));
    check_counts(3, |one| categorical_logit(one * [1.0, -1.0, 0.5]));
    check_counts(4, |one| ordered_logistic(one * 0.4, one * [-1.0, 0.0, 2.0]));
}

#[test]
fn laws_of_rows_match_closed_forms() {
    let model = compiled(|m| {
        let one = m.sample("one", flat());
        m.report(
            "counts",
            m.log_density(
                [[1, 0, 2], [0, 0, 1]],
                multinomial([3, 1], one * [2.0, 0.0, 6.0]),
            ),
        );
        m.report(
            "rows",
            m.log_density([1, 0], categorical(one * [[1.0, 3.0], [2.0, 3.0]])),
        );
        m.report(
            "normal",
            m.log_density(
                [[2.0, 7.0], [0.0, 0.0]],
                multi_normal_cholesky(0.0, one * [[2.0, 0.0], [1.0, 3.0]]),
            ),
        );
    });
    let peak = 2.0 * ln_normal(0.0, 0.0, 1.0) - 6f64.ln();
    let expected = [3.0 * 0.25 * 0.75 * 0.75, 0.75, 0.75, 0.4].map(f64::ln);
    assert_close(
        &reported(&model, &[1.0])[1..],
        &[&expected[..], &[peak - 2.5, peak]].concat(),
        1e-14,
    );
}

#[test]
fn censored_rows_have_the_mass_that_truncation_divides_by() {
    // Truncation's normalisers are checked by quadrature above.
    for index in 0..CONTINUOUS + COUNTS {
        let [x, end] = if index < CONTINUOUS {
            [0.45, 0.8]
        } else {
            [1.0, 3.0]
        };
        let model = compiled(|m| {
            let one = m.sample("one", flat());
            let law = || {
                continuous(one)
                    .into_iter()
                    .chain(counts(one))
                    .nth(index)
                    .unwrap()
            };
            let censored = law()
                .left_censored([0, 1, 0, 0])
                .right_censored([0, 0, 1, 0])
                .interval_censored([x, x, x, end]);
            m.report("censored", m.log_density([x; 4], censored.clone()));
            let [plain, below, above, between] =
                [law(), law().below(x), law().above(x), law().between(x, end)]
                    .map(|law| m.log_density(x, law));
            m.report(
                "expected",
                m.stack([plain, plain - below, plain - above, plain - between]),
            );
            m.observe("y", [x; 4], censored);
        });
        let values = reported(&model, &[1.0]);
        assert_close(&values[1..5], &values[5..], 1e-12);
        assert_gradient(&model, &[1.0]);
    }
}

#[test]
fn link_forms_and_tails_survive_the_extremes() {
    let model = compiled(|m| {
        let big = m.sample("big", flat());
        let at = |k: f64, law| m.log_density(k, law);
        m.report(
            "terms",
            m.stack([
                at(0.0, bernoulli_logit(big)),
                at(0.0, bernoulli(big.logistic())),
                at(2.0, binomial_logit(3, big)),
                at(1.0, poisson_log(-big)),
                at(1.0, negative_binomial_log(-big, 2.0)),
                at(0.0, categorical_logit(big * [0.0, 1.0])),
                at(0.0, ordered_logistic(big, [0.0])),
                at(1.0, gamma_rate(2.0, big).right_censored(true)),
                at(0.0, bernoulli(big.normal_cdf())),
            ]),
        );
    });
    let values = reported(&model, &[2000.0]);
    let expected =
        [0.0, 0.0, 3f64.ln(), 0.0, 0.0, 0.0, 0.0, 2001f64.ln()].map(|rest| rest - 2000.0);
    assert_close(&values[1..9], &expected, 1e-9);
    assert_eq!(values[9], mc_simd::normal_ln_cdf(-2000.0));
}

#[test]
fn an_argument_out_of_range_gives_zero_density() {
    type Statement = for<'m> fn(&'m Model, Var<'m>);
    let statements: [Statement; 7] = [
        |m, x| m.observe("y", [1.0, 2.0], normal(0.0, x)),
        |m, x| m.observe("y", [0, 0], poisson(x * [1.0, 2.0])),
        |m, x| m.observe("y", [1, 1], bernoulli(1.0 - x)),
        |m, x| m.observe("y", 1.0, gamma_rate(x, 1.0)),
        |m, x| m.observe("y", [0.5, 0.5], dirichlet(x)),
        |m, x| {
            m.observe(
                "y",
                1.0,
                mixture([(1.0, normal(0.0, x)), (1.0, normal(0.0, 1.0))]),
            )
        },
        |m, x| m.observe("y", 0.2, uniform(-1.0, x)),
    ];
    for statement in statements {
        let values = log_densities(
            &compiled(|m| statement(m, m.sample("x", flat()))),
            &[0.4, -0.4],
        );
        assert!(
            values[0].is_finite() && values[1] == f64::NEG_INFINITY,
            "{values:?}"
        );
    }
}
