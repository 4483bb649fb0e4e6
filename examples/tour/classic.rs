//! Generators, variates and integrals.

use std::f64::consts::PI;

use mc_classic::prelude::*;
use mc_classic::samplers::NumericalInversion;
use mc_classic::special::ln_unit_ball_volume;

use crate::{Outcome, Tour};

/// The mean of `function` over a million bulk draws.
fn mean_of(law: impl BulkDistribution<f64>, function: impl Fn(f64) -> f64) -> Outcome<Estimate> {
    let mut draws = vec![0.0; 1_000_000];
    law.fill(&mut SimdRng::seed_from_u64(1), &mut draws);
    Ok(draws
        .into_iter()
        .map(function)
        .collect::<Accumulator>()
        .estimate()?)
}

pub fn generators(tour: &mut Tour) -> Outcome<()> {
    tour.section("mc-rng");
    tour.check("Mean square of SimdRng's uniforms", 1.0 / 3.0, || {
        mean_of(StandardUniform, |u| u * u)
    })?;
    tour.check("Area of the unit disc, on MINSTD", PI, || {
        Ok(hit_or_miss(&[(-1.0, 1.0); 2], |x| x[0].hypot(x[1]) < 1.0)
            .run_with(&mut Lcg::minstd(1)?)?)
    })
}

pub fn integrals(tour: &mut Tour) -> Outcome<()> {
    tour.section("mc-classic");
    tour.check("Buffon's needle crosses a line", 2.0 / PI, || {
        let throw =
            simulate(|rng| f64::from(1.0 - (PI * rng.random::<f64>()).sin() <= rng.random()));
        Ok(throw.evaluations(1_000_000).seed(1).run()?)
    })?;
    tour.check("Mean of a normal beyond 38", 38.026_279_466_576, || {
        mean_of(TruncatedNormal::new(0.0, 1.0, 38.0, f64::INFINITY)?, |x| x)
    })?;
    tour.check("Fourth moment of a density ∝ exp(−x⁴)", 0.25, || {
        mean_of(
            NumericalInversion::new(|x| (-x.powi(4)).exp(), -5.0, 5.0)?,
            |x| x.powi(4),
        )
    })?;
    tour.check(
        "Rejection rate, N(0, 0.9²) in 20 dimensions",
        0.9f64.powi(20),
        || {
            let log_density =
                |x: &[f64]| x.iter().map(|x| StandardNormal.log_density(x / 0.9)).sum();
            let rejection =
                rejection_sample(Independent::new(StandardNormal, 20), log_density, 0.0);
            Ok(rejection.draws(10_000).seed(1).run()?.acceptance_rate())
        },
    )?;
    tour.check(
        "Ball in 10 dimensions, hit or miss",
        ln_unit_ball_volume(10).exp(),
        || {
            let ball = hit_or_miss(&[(-1.0, 1.0); 10], |x| {
                x.iter().map(|x| x * x).sum::<f64>() < 1.0
            });
            Ok(ball.evaluations(1_000_000).seed(1).run()?)
        },
    )?;
    for (name, method) in [
        ("independent points", Method::Plain),
        ("Sobol points", Method::Sobol),
    ] {
        tour.check(
            &format!("∫cos Σx on [0, 1]⁶, {name}"),
            3f64.cos() * (2.0 * 0.5f64.sin()).powi(6),
            || {
                let wave = integrate(&[(0.0, 1.0); 6], |x| x.iter().sum::<f64>().cos());
                Ok(wave.method(method).evaluations(1 << 20).seed(1).run()?)
            },
        )?;
    }
    // Spitzer's identity gives the mean of a random walk's maximum.
    let times: Vec<f64> = (1..=64).map(|step| f64::from(step) / 64.0).collect();
    let exact = times
        .iter()
        .map(|time| 1.0 / (64.0 * (2.0 * PI * time).sqrt()))
        .sum();
    tour.check("Maximum of a Brownian path, to 0.1%", exact, || {
        let maximum = expect(Brownian::new(&times)?, |path| {
            path.iter().copied().fold(0.0, f64::max)
        });
        Ok(maximum
            .method(Method::Sobol)
            .relative_tolerance(1e-3)
            .seed(1)
            .run()?)
    })
}
