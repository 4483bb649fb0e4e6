//! Each mistake must be an error that names its variable.

use mc_model::prelude::*;
use mc_rng::prelude::*;

/// Checks the message of a model that has the parameters `z`, a vector of 3, and `s`.
#[track_caller]
fn check(expected: &str, write: impl for<'m> FnOnce(&'m Model, Var<'m>, Var<'m>)) {
    let m = Model::new();
    write(
        &m,
        m.sample_vector("z", 3, normal(0.0, 1.0)),
        m.sample("s", half_normal(1.0)),
    );
    let message = m.compile().unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn shapes_must_match() {
    check(
        "`*` needs shapes that broadcast, with the same groups, got `z` (a vector of 3) and unnamed data (a vector of 2)",
        |_, z, _| _ = z * [1.0, 2.0],
    );
    check(
        "the mean of `y` needs to broadcast to the variable's shape, got an expression of `z` (a vector of 3) and `y` (a vector of 2)",
        |m, z, s| m.observe("y", [1.0, 2.0], normal(z + 1.0, s)),
    );
    check("and `y` (a scalar)", |m, z, s| {
        m.observe("y", 1.0, normal(z, s))
    });
    check("`matmul` needs", |m, z, _| _ = m.identity(2).matmul(z));
    check(
        "`cholesky` needs a square matrix, got `z` (a vector of 3)",
        |_, z, _| _ = z.cholesky(),
    );
    check(
        "`at` needs a vector or a matrix, got `s` (a scalar)",
        |_, _, s| _ = s.at(0),
    );
    check(
        "`x` needs rows of one length, got rows of 1 and of 2",
        |m, _, _| _ = m.data("x", vec![vec![1.0], vec![1.0, 2.0]]),
    );
    check("the law of `w` needs a vector", |m, _, _| {
        _ = m.sample("w", dirichlet(1.0))
    });
    check(
        "with the same groups, got `a` (a vector of 2) and `b`",
        |m, _, _| {
            _ = m.sample_vector("a", &Groups::new(["x", "y"]), flat())
                + m.sample_vector("b", &Groups::new(["y", "x"]), flat());
        },
    );
}

#[test]
fn indices_must_be_in_range() {
    check("an index into `z` must be below 3, got 3", |_, z, _| {
        _ = z.at(3)
    });
    check(
        "an index into an expression of `z` must be below 3, got 7",
        |_, z, _| _ = z.exp().take(&[0, 7]),
    );
    check("must be below 3, got 3", |_, z, _| _ = z.slice(1..=3));
    check("`a` has no group `Polk`", |m, _, _| {
        _ = m
            .sample_vector("a", &Groups::new(["polk"]), flat())
            .take(&Groups::new(["Polk"]))
    });
    check(
        "`y` must be a category, counted from 0 and below 3, got 3 at index 1",
        |m, z, _| m.observe("y", [1, 3], categorical_logit(z)),
    );
}

#[test]
fn data_must_be_numbers_in_the_support() {
    check("`y` must be a number, got NaN at index 1", |m, _, s| {
        m.observe("y", [1.0, f64::NAN], normal(0.0, s))
    });
    check("`y` must be finite, got inf", |m, _, s| {
        m.observe("y", f64::INFINITY, normal(0.0, s))
    });
    check(
        "the data combined with `s` must be a number, got NaN at index 0",
        |_, _, s| _ = [f64::NAN, 1.0] * s,
    );
    check("`y` is NaN whatever the parameters are", |m, _, s| {
        m.observe(
            "y",
            [1.0, 2.0],
            normal(s * m.data("x", [1.0, -1.0]).ln(), 1.0),
        )
    });
    check(
        "`y` must be a whole number in the support of its poisson law (from 0 to inf), got 1.5 at index 1",
        |m, _, s| m.observe("y", [1.0, 1.5], poisson(s)),
    );
    check("got -1", |m, _, s| m.observe("y", -1, poisson(s)));
    check("binomial_logit law, got 4 at index 1", |m, _, s| {
        m.observe("y", [4, 4], binomial_logit([5, 3], s))
    });
    check(
        "log_normal law (between 0 and inf), got 0 at index 0",
        |m, _, s| m.observe("y", [0.0, 1.0], log_normal(0.0, s)),
    );
    check("normal law (from 2 to inf), got 1", |m, _, s| {
        m.observe("y", 1.0, normal(0.0, s).above(2.0))
    });
    check(
        "the sum of `y` must be 1 within 1e-8, got 0.9",
        |m, _, s| m.observe("y", [0.4, 0.5], dirichlet(s)),
    );
    check(
        "the std_dev of `y` must be finite and positive, got 0 at index 2",
        |m, z, _| m.observe("y", [1, 2, 3], normal(z, [1, 1, 0])),
    );
    check(
        "the upper bound of `x` must be above the lower one, got 1",
        |m, _, _| _ = m.sample("x", uniform(2.0, 1.0)),
    );
    check("the covariance of `x` must be symmetric", |m, _, _| {
        _ = m.sample("x", multi_normal(0.0, [[1.0, 0.0], [0.5, 1.0]]))
    });
    check("`x` is not positive definite", |m, _, _| {
        _ = m.sample("x", multi_normal(0.0, [[1.0, 2.0], [2.0, 1.0]]))
    });
}

#[test]
fn names_and_roles_are_checked() {
    check("`a` has a group whose label is empty", |m, _, _| {
        _ = m.sample_vector("a", &Groups::new(["x", ""]), flat())
    });
    check("names must differ, got `z` twice", |m, _, s| {
        _ = m.report("z", s)
    });
    check("got `lp__`", |m, _, s| _ = m.report("lp__", s));
    check("`k` has a discrete prior", |m, _, s| {
        _ = m.sample("k", poisson(s))
    });
    check("`y` must be data", |m, z, _| {
        m.observe("y", z.exp(), normal(0.0, 1.0))
    });
    check("`y` depends on a prediction", |m, _, s| {
        m.observe("y", 1.0, normal(m.predict("new", normal(0.0, s)), 1.0))
    });
    check("`x` has a mixture or a law of vectors", |m, _, _| {
        _ = m.sample("x", dirichlet([1, 1]).above(0.1))
    });
    check(
        "the parameters up to `x` must have at most 10000000 elements",
        |m, _, _| _ = m.sample_matrix("x", usize::MAX, 2, flat()),
    );
    check("must have at most 268435456 elements", |m, _, _| {
        _ = m.identity(1 << 20)
    });
    assert_eq!(
        Model::new().compile().unwrap_err().to_string(),
        "a model needs at least one parameter, got none"
    );
}

#[test]
fn a_variable_of_another_model_is_refused_by_both() {
    let (first, second) = (Model::new(), Model::new());
    let x = first.sample("x", flat());
    second.sample("y", normal(x, 1.0));
    for model in [&first, &second] {
        assert_eq!(
            model.compile().unwrap_err().to_string(),
            "`x` belongs to another model"
        );
    }
}

/// Statements and operations on whatever shapes and values come up, empty ones included.
#[test]
fn no_sequence_of_calls_panics() {
    let mut compiled = 0;
    for seed in 0..6000 {
        let (m, mut rng) = (Model::new(), SimdRng::seed_from_u64(seed));
        let mut vars = vec![m.sample("s", half_normal(1.0))];
        for step in 0..4 {
            let [rows, columns] = [0; 2].map(|_| rng.random_range(0..4usize));
            let value =
                [0.0, 1.0, 1.0, 2.0, 0.5, -1.0, 1e300, f64::INFINITY][rng.random_range(0..8)];
            let data = m.concat([vec![value; rows * columns]]);
            vars.push(
                [m.concat([value]).at(0), data, data.reshape(rows, columns)]
                    [rng.random_range(0..3)],
            );
            let [a, b, c] = [0; 3].map(|_| vars[rng.random_range(0..vars.len())]);
            let laws = [
                flat(),
                normal(a, b),
                uniform(a, b),
                normal(a, 1.0).above(b).ordered(),
                poisson(a).right_censored(b),
                binomial(a, b),
                dirichlet(a),
                lkj_cholesky(a),
                multi_normal(a, b),
                multinomial(a, b),
                categorical(a),
                ordered_logistic(a, b),
                mixture([(a, normal(b, 1.0))]),
            ];
            let (law, name) = (
                laws[rng.random_range(0..laws.len())].clone(),
                format!("v{step}"),
            );
            vars.push(match rng.random_range(0..16) {
                0 => m.sample(&name, law),
                1 => m.sample_vector(&name, rows, law),
                2 => m.sample_matrix(&name, rows, columns, law),
                3 => m.predict(&name, law),
                4 => m.impute(&name, &[None, Some(value), None][..rows], law),
                5 => m.report(&name, m.log_density(c, law)),
                6 | 7 => {
                    m.observe(&name, c, law);
                    c
                }
                8 => m.report(&name, a.matmul(b)),
                9 => m.report(&name, a.solve_lower_transposed(b)),
                10 => m.report(&name, a.softmax() + a.cumulative_sum()),
                11 => m.report(&name, m.stack([a, b]).take(&[1, 0][..rows.min(2)])),
                12 => m.report(&name, a.slice(rows..columns)),
                13 => m.report(&name, a.less(b).select(c, a)),
                14 => m.sample_matrix(&name, rows, columns, normal(0.0, 1.0)),
                _ => m.sample_vector(&name, rows, exponential(1.0)),
            });
        }
        if let Ok(model) = m.compile() {
            compiled += 1;
            crate::support::with_gradients(&model, &vec![0.1; mc_model::Target::dimension(&model)]);
            if let Ok(draws) = model.prior_predictive(3).threads(1).run() {
                model.log_likelihood(&draws).ok();
            }
        }
    }
    assert!(compiled > 50, "only {compiled} models were valid");
}
