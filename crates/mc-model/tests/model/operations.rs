//! The values of operations, on parameters and on data.

use mc_classic::distr::formula;
use mc_model::ndarray::array;
use mc_model::prelude::*;
use mc_model::{Failure, Points, Target};

use crate::support::*;

type Operation = for<'m> fn(&'m Model, Var<'m>) -> Var<'m>;

/// Checks `operation` of a parameter at `x`, and of `x` as data, which is folded.
#[track_caller]
fn check(x: &[f64], operation: Operation, expected: &[f64]) {
    let model = compiled(|m| {
        m.report(
            "traced",
            operation(m, m.sample_vector("x", x.len(), flat())),
        );
        m.report("folded", operation(m, m.data("data", x)));
    });
    assert_close(
        &reported(&model, x)[x.len()..],
        &[expected, expected].concat(),
        1e-14,
    );
}

#[test]
fn functions_match_the_standard_library() {
    let x = [0.03, 0.4, 0.99];
    macro_rules! same {
        ($($name:ident),*) => { $(check(&x, |_, x| x.$name(), &x.map(f64::$name));)* };
    }
    same!(
        abs, sqrt, exp, exp_m1, ln, ln_1p, sin, cos, tan, atan, sinh, cosh, tanh
    );
    check(&x, |_, x| x.ln_gamma(), &x.map(libm::lgamma));
    check(
        &x,
        |_, x| (-x).powf(3) + x.powf(x) + x.powi(-2),
        &x.map(|x| -x * x * x + x.powf(x) + x.powi(-2)),
    );
    check(&x, |_, x| x.logit().logistic(), &x);
    check(
        &x,
        |_, x| x.normal_cdf(),
        &x.map(mc_classic::special::normal_cdf),
    );
    check(&x, |_, x| x.max(0.1).min(0.5), &[0.1, 0.4, 0.5]);
    check(&[0.0, 2.0], |_, x| x.powf([0.0, 0.5]), &[1.0, 2f64.sqrt()]);
    check(
        &[-800.0, 0.0, 800.0],
        |_, x| x.tanh() + x.softplus(),
        &[-1.0, 2f64.ln(), 801.0],
    );
    check(
        &x,
        |_, x| formula::skew_normal(x, x, x)(-x),
        &x.map(|x| formula::skew_normal(x, x, x)(-x)),
    );
}

#[test]
fn arrays_are_indexed_and_summed() {
    let x = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    check(
        &x,
        |m, x| m.concat([x.slice(4..), x.at(0), x.take(&[2, 2])]),
        &[5.0, 6.0, 1.0, 3.0, 3.0],
    );
    check(
        &x,
        |m, x| m.stack([x.sum(), x.mean(), x.dot(x), x.slice(..0).sum()]),
        &[21.0, 3.5, 91.0, 0.0],
    );
    check(
        &x,
        |_, x| x.reshape(2, 3).transpose().take(&[2, 0]),
        &[3.0, 6.0, 1.0, 4.0],
    );
    check(
        &x,
        |_, x| x.reshape(2, 3).cumulative_sum(),
        &[1.0, 3.0, 6.0, 4.0, 9.0, 15.0],
    );
    check(
        &x,
        |_, x| (x.reshape(2, 3) * [1, 0, 2]).row_sums(),
        &[7.0, 16.0],
    );
    check(
        &x,
        |_, x| x.slice(..2).as_column() - x.slice(3..),
        &[-3.0, -4.0, -5.0, -2.0, -3.0, -4.0],
    );
    check(
        &[900.0, 900.0, -900.0],
        |_, x| x.softmax() + x.log_sum_exp(),
        &[0.5, 0.5, 0.0].map(|p| p + 900.0 + 2f64.ln()),
    );
}

#[test]
fn matrices_are_multiplied_and_factorised() {
    let a = [4.0, 2.0, 2.0, 10.0];
    check(
        &a,
        |_, a| {
            a.reshape(2, 2)
                .matmul(array![[1.0, 0.0, 1.0], [2.0, 1.0, 0.0]])
        },
        &[8.0, 2.0, 4.0, 22.0, 10.0, 2.0],
    );
    check(&a, |_, a| a.reshape(2, 2).cholesky(), &[2.0, 0.0, 1.0, 3.0]);
    check(
        &a,
        |_, a| a.reshape(2, 2).cholesky().solve_lower([2.0, 7.0]),
        &[1.0, 2.0],
    );
    check(
        &a,
        |_, a| {
            a.reshape(2, 2)
                .cholesky()
                .solve_lower_transposed([4.0, 6.0])
        },
        &[1.0, 2.0],
    );
    let expected: Vec<f64> = (0..40)
        .flat_map(|row| [4.0 + 2.0 * row as f64, 2.0 + 10.0 * row as f64])
        .collect();
    check(
        &a,
        |m, a| m.stack((0..40).map(|row| [1, row])).matmul(a.reshape(2, 2)),
        &expected,
    );
}

#[test]
fn a_failed_factorisation_gives_zero_density() {
    let model = compiled(|m| {
        let r = m.sample("r", flat());
        m.observe(
            "y",
            [0.1, 0.2],
            multi_normal(0.0, m.identity(2) * (1.0 - r) + r),
        );
    });
    let values = log_densities(&model, &[0.5, 1.5]);
    assert!(values[0].is_finite() && values[1] == f64::NEG_INFINITY);
}

#[test]
fn labels_carry_through_to_names() {
    let (counties, others) = (
        Groups::new(["Polk", "Hennepin", "Polk"]),
        Groups::new(["Hennepin"]),
    );
    let model = compiled(|m| {
        let z = m.sample_vector("z", &counties, flat());
        m.report("alpha", 2.0 * z);
        m.report("rows", m.concat([z.take(&counties), z.take(&others)]));
        m.report("both", z.as_column() * [1, 10]);
    });
    let names = "z[Polk] z[Hennepin] alpha[Polk] alpha[Hennepin] rows[1] rows[2] rows[3] rows[4] \
                 both[Polk,1] both[Polk,2] both[Hennepin,1] both[Hennepin,2]";
    assert_eq!(model.output_names().join(" "), names);
    assert_eq!(
        reported(&model, &[1.0, 2.0]),
        [1.0, 2.0, 2.0, 4.0, 1.0, 2.0, 1.0, 2.0, 1.0, 10.0, 2.0, 20.0]
    );
}

#[test]
fn gaps_become_parameters() {
    let model = compiled(|m| {
        let x = m.impute(
            "x",
            &[Some(1.0), None, Some(3.0), None],
            normal([0.0, 1.0, 2.0, 3.0], 2.0),
        );
        m.report("whole", x);
        m.impute("complete", &[Some(0.5)], uniform(0.0, 1.0));
    });
    assert_eq!(model.output_names()[..2], ["x[2]", "x[4]"]);
    assert_eq!(reported(&model, &[7.0, 9.0])[2..], [1.0, 7.0, 3.0, 9.0]);
    let expected: f64 = [1.0, 6.0, 1.0, 6.0]
        .map(|gap| ln_normal(gap, 0.0, 2.0))
        .iter()
        .sum();
    assert_close(&[log_density(&model, &[7.0, 9.0])], &[expected], 1e-15);
}

#[test]
fn a_function_sees_only_real_points_and_its_failure_names_one() {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let model = compiled(|m| {
        let result = m.sample("x", flat()).apply(1, |x, values, _| {
            CALLS.fetch_add(1, Ordering::Relaxed);
            values[0] = x[0];
            if x[0] < 9.0 {
                Ok(())
            } else {
                Err(Failure::recoverable("too far"))
            }
        });
        m.add_log_prior("term", result);
    });
    let (x, mut values): (Vec<f64>, _) = ((0..11).map(f64::from).collect(), [0.0; 11]);
    let failure = model
        .log_density(&mut model.workspace(), Points::new(&x, 1), &mut values)
        .unwrap_err();
    assert_eq!(
        (failure.index(), failure.to_string()),
        (Some(9), "too far".into())
    );
    assert_eq!((&values[..9], CALLS.load(Ordering::Relaxed)), (&x[..9], 11));
}

#[test]
fn data_may_stand_on_the_left_in_any_form() {
    let rows = mc_model::ndarray::array![[1.0, 2.0]];
    let model = compiled(|m| {
        let x = m.sample("x", flat());
        m.add_log_prior(
            "sum",
            [1, 2] * x + vec![1.0, 2.0] * x + rows.row(0) * x + rows.view() * x,
        );
    });
    assert_eq!(log_density(&model, &[0.5]), 6.0);
}

#[test]
fn what_outlives_a_model_can_be_shown_cloned_and_shared() {
    use mc_model::{Error, Predictive, Workspace};
    fn ordinary<T: std::fmt::Debug + Clone + Send + Sync>() {}
    ordinary::<(CompiledModel, Workspace, Predictive<'_>, Groups, Error)>();
}
