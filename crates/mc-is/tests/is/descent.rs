//! Gradient descent over a family of proposals.

use mc_is::Error;
use mc_is::prelude::*;
use mc_is::special::normal_survival;

use crate::support::*;

fn means(theta: &[f64]) -> Result<Independent, Error> {
    let start = Independent::new(StandardNormal, 0);
    theta
        .iter()
        .try_fold(start, |law, &mean| Ok(law.and(Normal::new(mean, 1.0)?, 1)))
}

fn tail(threshold: f64) -> Descent<'static> {
    descend(means, &[0.0], standard_log_density, move |x| {
        f64::from(x[0] > threshold)
    })
}

#[test]
fn the_best_shift_for_a_normal_tail_is_found() {
    let (best, exact) = (4.119_68f64, normal_survival(4.0));
    let found = tail(4.0).evaluations(1_000_000).run().unwrap();
    // The mean of 60,000 hits whose spread is 0.12.
    assert_close(found.parameters[0], best, 0.003);
    assert_agrees(&found.estimate, exact, 0.004 * exact);
    let second_moment = found.estimate.standard_error().powi(2) * 5e5 + exact * exact;
    assert_close(
        second_moment / ((best * best).exp() * normal_survival(4.0 + best)),
        1.0,
        0.02,
    );
}

#[test]
fn a_tail_that_the_start_never_hits_is_found() {
    for threshold in [6.0, 12.0, 20.0] {
        let exact = normal_survival(threshold);
        assert_agrees(
            &tail(threshold).run().unwrap().estimate,
            exact,
            0.03 * exact,
        );
    }
    let never = descend(means, &[0.0], standard_log_density, |_| 0.0)
        .run()
        .unwrap();
    assert_eq!(
        (never.parameters, never.estimate.warnings()),
        (vec![0.0], &[Warning::NoHits][..])
    );
}

#[test]
fn a_plain_step_follows_the_gradient_and_stalls_on_a_rare_event() {
    // The second moment's slope at 0 is −φ(threshold).
    let path = tail(1.0).step_size(0.5).steps(1).run().unwrap().path;
    assert_close(path[1][0], 0.5 * standard_log_density(&[1.0]).exp(), 0.006);
    assert!(tail(4.0).step_size(0.5).run().unwrap().parameters[0] < 0.1);
}

#[test]
fn bounded_parameters_in_any_units_are_found() {
    for unit in [1e-9, 1.0, 1e9] {
        // P(X > 20) for X ~ Exp(1) has its least variance at the rate (21 − √401)/20.
        let family = |theta: &[f64]| Ok(Independent::new(Exp::new(theta[0] / unit)?, 1));
        let found = descend(family, &[unit], |x| -x[0], |x| f64::from(x[0] > 20.0))
            .run()
            .unwrap();
        assert_close(
            found.parameters[0] / unit,
            (21.0 - 401f64.sqrt()) / 20.0,
            1e-3,
        );
        assert_agrees(&found.estimate, (-20f64).exp(), 0.03 * (-20f64).exp());
    }
}

#[test]
fn many_parameters_are_found_together() {
    let sum = |x: &[f64]| f64::from(x.iter().sum::<f64>() > 20.0);
    let found = descend(means, &[0.0; 16], standard_log_density, sum)
        .run()
        .unwrap();
    assert_agrees(
        &found.estimate,
        normal_survival(5.0),
        0.013 * normal_survival(5.0),
    );

    // The product of N(0, 1) and this bump is a multiple of N(2.4, 0.2), which has no variance.
    let both = |theta: &[f64]| Ok(Independent::new(Normal::new(theta[0], theta[1])?, 1));
    let found = descend(both, &[0.0, 1.0], standard_log_density, |x| {
        (-2.0 * (x[0] - 3.0).powi(2)).exp()
    });
    let found = found.run().unwrap();
    assert_close(found.parameters[0], 2.4, 0.02);
    assert_close(found.parameters[1].abs(), 0.2f64.sqrt(), 0.02);
}
