//! VEGAS.

use std::f64::consts::PI;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use mc_is::prelude::*;

use crate::problems::*;
use crate::support::*;

fn peak(x: &[f64], centre: f64) -> f64 {
    (-100.0 * x.iter().map(|x| (x - centre).powi(2)).sum::<f64>()).exp()
}

#[test]
fn the_genz_families_agree() {
    for problem in genz() {
        let found = problem.integral().run().unwrap();
        assert_agrees(&found.estimate, problem.exact, 0.004 * problem.exact.abs());
        assert_eq!(
            (found.estimate.evaluations(), found.passes.len()),
            (100_000, 5)
        );
    }
}

#[test]
fn neither_of_two_peaks_on_the_diagonal_is_lost() {
    for (dimension, evaluations, error) in [
        (2, 5000, 0.01),
        (4, 30_000, 0.02),
        (8, 100_000, 0.1),
        (8, 1_000_000, 0.02),
    ] {
        let exact = 3.0 * (PI / 100.0).powi(dimension / 2);
        let two = |x: &[f64]| peak(x, 1.0 / 3.0) + 2.0 * peak(x, 2.0 / 3.0);
        let found = vegas(&vec![(0.0, 1.0); dimension as usize], two)
            .evaluations(evaluations)
            .run();
        assert_agrees(&found.unwrap().estimate, exact, error * exact);
    }
}

#[test]
fn passes_that_see_only_zeros_carry_no_false_weight() {
    // A learning pass of 200 points sees nothing six times in seven.
    let corner = |seed| {
        vegas(&[(0.0, 1.0); 2], |x| f64::from(x[0] + x[1] < 0.04))
            .evaluations(8000)
            .seed(seed)
    };
    let values: Accumulator = (0..200)
        .map(|seed| corner(seed).run().unwrap().estimate.value())
        .collect();
    assert_agrees(&values.estimate().unwrap(), 8e-4, 2e-5);
    assert_agrees(
        &corner(0).evaluations(100_000).run().unwrap().estimate,
        8e-4,
        4e-6,
    );

    let nothing = vegas(&[(0.0, 2.0)], |_| 0.0).run().unwrap().estimate;
    assert_eq!(nothing.warnings(), [Warning::NoHits]);
    assert!((6e-5..2e-4).contains(&nothing.interval().1));
}

#[test]
fn a_constant_is_exact() {
    let found = vegas(&[(0.0, 2.0), (-1.0, 3.0), (0.0, 0.5)], |_| -1.7)
        .run()
        .unwrap();
    assert_eq!(
        (found.estimate.value(), found.estimate.standard_error()),
        (-6.8, 0.0)
    );
    assert_eq!(found.estimate.warnings(), [Warning::NoVariation]);
}

#[test]
fn any_scale_and_infinite_sides_work() {
    let bounds = [(f64::NEG_INFINITY, f64::INFINITY), (0.0, f64::INFINITY)];
    for scale in [1e-280, 1.0, -1e280] {
        let found = vegas(&bounds, |x| {
            scale * (-(x[0] - 20.0).powi(2) - x[1] / 50.0).exp()
        })
        .run()
        .unwrap();
        assert_agrees(&found.estimate.scaled(1.0 / scale), 50.0 * PI.sqrt(), 0.2);
    }
}

#[test]
fn infinite_variance_and_passes_that_disagree_warn() {
    let singular = vegas(&[(0.0, 1.0)], |x| x[0].powf(-0.9))
        .run()
        .unwrap()
        .estimate;
    assert!(
        singular
            .warnings()
            .iter()
            .any(|warning| matches!(warning, Warning::HeavyTail { .. }))
    );

    let calls = AtomicU64::new(0);
    let drifting = vegas(&[(0.0, 1.0); 3], |x| {
        x[0] + 1e-7 * calls.fetch_add(1, Relaxed) as f64
    });
    let found = drifting.threads(1).run().unwrap();
    let reduced_chi_square = found.reduced_chi_square;
    assert!(
        found
            .estimate
            .warnings()
            .contains(&Warning::Inconsistent { reduced_chi_square })
    );
}

#[test]
#[ignore = "many seeds"]
fn intervals_are_honest_on_the_genz_families() {
    assert_honest(genz().iter().map(|problem| {
        let run = |seed| {
            problem
                .integral()
                .seed(seed)
                .threads(1)
                .run()
                .unwrap()
                .estimate
        };
        (problem.name.clone(), Study::new(200, problem.exact, run))
    }));
}
