use std::f64::consts::PI;

use mc_classic::prelude::*;

use crate::{assert_agrees, assert_close};

#[test]
fn a_riemann_sum_keeps_its_bound_with_any_points() {
    let function = |x: &[f64]| (x[0] + 2.0 * x[1] + 2.0 * x[2]).sin();
    let exact = 2.5f64.sin() * 2.0 * 0.5f64.sin() * 1f64.sin().powi(2);
    for cells in [1, 4, 30] {
        let grid = || riemann_sum(&[(0.0, 1.0); 3], cells, function);
        for sum in [grid().run().unwrap(), grid().random_points().run().unwrap()] {
            assert_eq!(sum.evaluations(), cells.pow(3));
            assert_close(
                sum.error_bound(3.0),
                3.0 * 3f64.sqrt() / cells as f64,
                1e-14,
            );
            assert!((sum.value() - exact).abs() < sum.error_bound(3.0));
        }
    }
    // The midpoint rule is off by exactly (b − a)h²/12 on x².
    assert_close(
        riemann_sum(&[(1.0, 4.0)], 3000, |x| x[0] * x[0])
            .run()
            .unwrap()
            .value(),
        21.0 - 0.25e-6,
        1e-14,
    );
}

#[test]
fn a_grid_in_a_thousand_dimensions_is_refused_at_once() {
    let error = riemann_sum(&[(0.0, 1.0); 1000], 2, |_| 1.0)
        .run()
        .unwrap_err();
    let mc_classic::Error::Parameter { value: cells, .. } = error else {
        panic!("{error}")
    };
    // 2²⁶⁶ computers, each doing 2⁴⁰ cells a second for 2⁵⁸ seconds, would start over this often.
    assert_close(cells / 2f64.powi(266 + 40 + 58), 2.85e191, 1e-3);
}

#[test]
fn the_error_is_sigma_over_root_n_in_any_dimension() {
    for dimension in [1, 8, 9, 300] {
        let sum = integrate(&vec![(0.0, 1.0); dimension], |x| x.iter().sum())
            .evaluations(20_001)
            .run()
            .unwrap();
        let error = (dimension as f64 / 12.0 / 20_001.0).sqrt();
        assert_agrees(&sum, dimension as f64 / 2.0, 1.025 * error);
        assert!(sum.standard_error() > 0.975 * error && sum.evaluations() == 20_001);
    }
}

#[test]
fn buffons_needle_gives_pi_with_the_known_variance() {
    for ratio in [1.0, 0.5] {
        let throw = MonteCarlo::simulation(
            ["needle", "crossing"],
            || (),
            |(), rng, out| {
                let (u, v): (f64, f64) = rng.random();
                out.copy_from_slice(&[2.0 * ratio, f64::from(1.0 - ratio * (PI * v).sin() <= u)]);
                Ok(())
            },
        );
        let means = throw.evaluations(1_000_000).all_outputs().run().unwrap();
        let (p, pi) = (2.0 * ratio / PI, means.ratio(0, 1).unwrap());
        assert_agrees(means.named("crossing").unwrap(), p, 5e-4);
        assert_agrees(&pi, PI, 0.005);
        assert_eq!(pi.warnings(), []);
        let variance = if ratio == 1.0 {
            5.633
        } else {
            PI * PI * (1.0 - p) / p
        };
        assert_close(pi.standard_error().powi(2) * 1e6, variance, 0.025);
    }
}

#[test]
fn hit_or_miss_finds_a_small_ball_and_bounds_a_large_one() {
    let ball = |dimension| {
        hit_or_miss(&vec![(-1.0, 1.0); dimension], |x| {
            x.iter().map(|x| x * x).sum::<f64>() < 1.0
        })
        .run()
        .unwrap()
    };
    assert_agrees(&ball(5), 8.0 * PI * PI / 15.0, 0.05);

    let missed = ball(20);
    assert_eq!(
        (missed.value(), missed.warnings()),
        (0.0, &[Warning::NoHits][..])
    );
    assert_eq!(missed.interval().0, 0.0);
    assert_close(missed.interval().1, 2f64.powi(20) * 3.0 / 65_536.0, 2e-3);
    assert!(missed.standard_error() > 0.0 && missed.interval().1 > 0.025_806_9);
}

#[test]
fn the_ball_fills_a_vanishing_share_of_its_cube() {
    let share =
        |d: usize| (mc_classic::special::ln_unit_ball_volume(d) - d as f64 * 2f64.ln()).exp();
    assert_close(share(20) * 2f64.powi(20), 0.025_806_9, 2e-6);
    assert_close(share(20), 2.461_14e-8, 2e-6);
    assert_close(share(50), 1.536_74e-28, 4e-6);
}
