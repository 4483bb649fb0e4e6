//! Importance sampling, from a given proposal and from one that it finds.

use std::f64::consts::PI;

use mc_is::prelude::*;
use mc_is::special::{gamma_survival, ln_unit_ball_volume};

use crate::{Outcome, Tour};

pub fn run(tour: &mut Tour) -> Outcome<()> {
    tour.section("mc-is");
    for dimension in [50, 60, 70, 100] {
        tour.check(
            &format!("Ball in {dimension} dimensions, 10⁶ draws"),
            ln_unit_ball_volume(dimension).exp(),
            || {
                let variance = 1.0 / (dimension as f64 + (2.0 * dimension as f64).sqrt());
                let proposal = Independent::new(Normal::new(0.0, variance.sqrt())?, dimension);
                let inside = |x: &[f64]| f64::from(x.iter().map(|x| x * x).sum::<f64>() <= 1.0);
                Ok(importance_integral(proposal, inside)
                    .evaluations(1_000_000)
                    .seed(1)
                    .run()?
                    .estimate)
            },
        )?;
    }
    tour.check(
        "Variance of a law ∝ exp(−|x|), self-normalised",
        2.0,
        || {
            let proposal = Independent::new(Cauchy::new(0.0, 1.0)?, 1);
            Ok(
                importance_expectation(proposal, |x| -x[0].abs(), |x| x[0] * x[0])
                    .seed(1)
                    .run()?
                    .self_normalised,
            )
        },
    )?;
    tour.check(
        "P(Z > 4), proposal by gradient descent",
        StandardNormal.survival(4.0),
        || {
            let shifted = |mean: &[f64]| Ok(Independent::new(Normal::new(mean[0], 1.0)?, 1));
            let tail = descend(
                shifted,
                &[0.0],
                |x| StandardNormal.log_density(x[0]),
                |x| f64::from(x[0] > 4.0),
            );
            Ok(tail.seed(1).run()?.estimate)
        },
    )?;
    tour.check(
        "A narrow peak in 8 dimensions, VEGAS",
        (PI / 100.0).powi(4),
        || {
            let peak =
                |x: &[f64]| (-100.0 * x.iter().map(|x| (x - 0.4).powi(2)).sum::<f64>()).exp();
            Ok(vegas(&[(0.0, 1.0); 8], peak).seed(1).run()?.estimate)
        },
    )?;
    tour.check(
        "Twenty exponential loads pass 60",
        gamma_survival(60.0, 20.0),
        || {
            let loads = Independent::new(Exp::new(1.0)?, 20);
            Ok(rare_event(loads, |x| 60.0 - x.iter().sum::<f64>())
                .seed(1)
                .run()?
                .estimate)
        },
    )
}
