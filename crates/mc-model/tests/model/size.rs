//! Memory, as the measure of how building and evaluating grow.

use allocation_counter::measure;
use mc_model::prelude::*;
use mc_model::{GradientTarget, Points, Target};

use crate::support::*;

#[test]
fn a_million_observations_take_under_ten_times_their_data() {
    const LEN: usize = 1_000_000;
    let (x, y) = (spread(1, LEN), spread(2, LEN));
    let k: Vec<usize> = y.iter().map(|y| (y.abs() * 50.0) as usize).collect();
    let flags: Vec<bool> = y.iter().map(|&y| y > 0.3).collect();
    type Statement<'a> = &'a dyn for<'m> Fn(&'m Model, [Var<'m>; 3]);
    // Each with its number of data columns.
    let statements: [(u64, Statement<'_>); 7] = [
        (2, &|m, [a, b, s]| m.observe("y", &y, normal(a + b * &x, s))),
        (2, &|m, [a, b, _]| {
            m.observe("y", &flags, bernoulli_logit(a + b * &x))
        }),
        (2, &|m, [a, b, s]| {
            m.observe("y", &k, negative_binomial_log(a + b * &x, s))
        }),
        (1, &|m, [a, b, s]| {
            m.observe("y", &y, mixture([(0.5, normal(a, s)), (0.5, normal(b, s))]))
        }),
        (2, &|m, [a, _, s]| {
            m.observe("y", &y, normal(a, s).right_censored(&flags))
        }),
        (2, &|m, [a, _, s]| {
            m.observe(
                "y",
                &y,
                student_t(4.0, m.sample_vector("g", 50, normal(a, 1.0)).take(&k), s),
            )
        }),
        (1, &|m, [a, _, _]| {
            m.add_log_prior("two passes", (a * &x).softmax().square().sum().ln())
        }),
    ];
    for (index, (columns, statement)) in statements.into_iter().enumerate() {
        let usage = measure(|| {
            let model = compiled(|m| {
                statement(
                    m,
                    [
                        m.sample("a", flat()),
                        m.sample("b", flat()),
                        m.sample("s", half_normal(1.0)),
                    ],
                )
            });
            assert!(with_gradients(&model, &vec![0.1; model.dimension()]).0[0].is_finite());
        });
        assert!(
            usage.bytes_max < 10 * 8 * columns * LEN as u64,
            "model {index} took {} bytes",
            usage.bytes_max
        );
    }
}

#[test]
fn building_a_recursion_grows_linearly() {
    let bytes = |steps: usize| {
        let y = spread(1, steps);
        let usage = measure(|| {
            compiled(|m| {
                let (rho, shocks) = (
                    m.sample("rho", uniform(-1.0, 1.0)),
                    m.sample_matrix("shocks", steps, 2, normal(0.0, 1.0)),
                );
                let mut state = shocks.at(0);
                let path = shocks.iter().map(|shock| {
                    state = (rho * state + shock).softmax();
                    state.at(0)
                });
                m.observe("y", &y, normal(m.stack(path), 1.0));
            });
        });
        usage.bytes_total as f64
    };
    assert!(bytes(8000) < 9.0 * bytes(1000));
}

#[test]
fn only_the_first_evaluation_allocates() {
    let model = compiled(|m| {
        let factor = m.sample_matrix("factor", 3, 3, lkj_cholesky(2.0));
        let x = m
            .sample("x", multi_normal_cholesky(0.0, factor))
            .apply(1, |_, _, _| Ok(()));
        m.observe(
            "y",
            spread(1, 300),
            student_t(4.0, x.at(0), factor.sum()).above(-2.0),
        );
    });
    let (mut workspace, x) = (model.workspace(), spread(2, 6 * 9));
    let (mut values, mut gradients, mut reported) =
        ([0.0; 9], x.clone(), vec![0.0; 9 * model.outputs()]);
    // Nine points are a whole group and a lone one.
    let mut evaluate = || {
        let points = Points::new(&x, 6);
        model
            .log_density(&mut workspace, points, &mut values)
            .unwrap();
        model
            .log_density_and_gradient(&mut workspace, points, &mut values, &mut gradients)
            .unwrap();
        model.report(&mut workspace, points, &mut reported);
    };
    evaluate();
    assert_eq!(measure(evaluate).count_total, 0);
}
