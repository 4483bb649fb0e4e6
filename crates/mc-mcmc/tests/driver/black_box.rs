//! The default call, on hard targets.

use std::sync::atomic::{AtomicUsize, Ordering};

use mc_mcmc::Draws;
use mc_mcmc::prelude::*;

use crate::{assert_moments, assert_refused, standard_normal};

fn reals(count: usize) -> impl Iterator<Item = Parameter> {
    (0..count).map(|index| Parameter::real(format!("x{index}")))
}

#[track_caller]
fn assert_clean(draws: &Draws) {
    let summary = draws.summary();
    assert!(summary.warnings().is_empty(), "{summary}");
}

#[test]
fn bounds_and_priors_are_kept() -> Result<(), Error> {
    let parameters = [
        Parameter::between("rate", 0.0, 1.0),
        Parameter::positive("time"),
        Parameter::with_prior("count", Gamma::new(0.5, 2.0)?),
        Parameter::between("debt", f64::NEG_INFINITY, -3.0),
        Parameter::between("fine", -1e12, 1e12),
    ];
    let fit = sample_fn(parameters, |x| {
        assert!(
            0.0 < x[0]
                && x[0] < 1.0
                && x[1] > 0.0
                && x[2] > 0.0
                && x[3] < -3.0
                && x[4].abs() < 1e12
        );
        -0.5 * (x[0] * (1.0 - x[0])).ln() - x[1] / 1e4 - x[2] / 2.0
            + x[3]
            + standard_normal(&[(x[4] - 1.0) * 1e6])
    })
    .run()?;
    assert_clean(&fit);
    assert_moments(&fit, "rate", 0.5, 0.125f64.sqrt());
    assert_moments(&fit, "time", 1e4, 1e4);
    assert_moments(&fit, "count", 0.5, 0.5f64.sqrt());
    assert_moments(&fit, "debt", -4.0, 1.0);
    assert_moments(&fit, "fine", 1.0, 1e-6);
    Ok(())
}

#[test]
fn bad_parameters_and_starts_are_refused() {
    let run = |parameter| sample_fn([parameter], standard_normal).run();
    assert_refused(
        run(Parameter::between("p", 1.0, 0.0)),
        "the bounds of p must be a lower and a higher number, got (1.0, 0.0)",
    );
    assert_refused(
        run(Parameter::between("p", f64::NAN, 0.0)),
        "got (NaN, 0.0)",
    );
    assert_refused(run(Parameter::real("")), "empty");
    assert_refused(
        sample_fn([], standard_normal).run(),
        "the list of parameters needs a Parameter for each",
    );
    let outside = sample_fn([Parameter::positive("sigma")], |_| unreachable!()).starts([vec![0.0]]);
    assert_refused(
        outside.run(),
        "sigma must lie strictly between 0.0 and inf, got 0.0",
    );
    assert_refused(
        try_sample_fn(reals(1), |_| Err(Failure::fatal("no licence"))).run(),
        "chain 0 failed: no licence",
    );
}

#[test]
fn scales_from_a_millionth_to_a_million_around_a_far_mode() -> Result<(), Error> {
    let scales: Vec<f64> = (-3..=3).map(|power| 100f64.powi(power)).collect();
    let log_density = |x: &[f64]| {
        x.iter()
            .zip(&scales)
            .map(|(x, scale)| -0.5 * ((x - 1e6) / scale).powi(2))
            .sum()
    };
    let target = target::from_fn(7, log_density);
    let names: Vec<String> = (0..7).map(|index| format!("x{index}")).collect();
    for draws in [
        sample_fn(reals(7), log_density).run()?.into_draws(),
        Driver::on_target(RandomWalk::adaptive(), &target)
            .names(&names)
            .thin(10)
            .run()?
            .into_draws(),
        Driver::on_target(Slice::adaptive(), &target)
            .names(&names)
            .run()?
            .into_draws(),
    ] {
        names
            .iter()
            .zip(&scales)
            .for_each(|(name, &scale)| assert_moments(&draws, name, 1e6, scale));
    }
    Ok(())
}

#[test]
fn a_line_through_uncentred_years() -> Result<(), Error> {
    // The intercept and the slope have the correlation −0.999996.
    let years = || (2000..2020).map(f64::from);
    let fit = sample_fn(reals(2), |b| {
        years()
            .map(|year| -0.5 * (3.0 * year - 5000.0 - b[0] - b[1] * year).powi(2))
            .sum()
    })
    .run()?;
    assert_clean(&fit);
    assert_moments(&fit, "x1", 3.0, 1.0 / 665f64.sqrt());
    Ok(())
}

#[test]
fn a_normal_target_takes_few_calls() -> Result<(), Error> {
    let calls = AtomicUsize::new(0);
    let fit = sample_fn(reals(10), |x| {
        calls.fetch_add(1, Ordering::Relaxed);
        -0.5 * (x[0] * x[0]
            + x.windows(2)
                .map(|pair| (pair[1] - pair[0]).powi(2))
                .sum::<f64>())
    })
    .run()?;
    assert_clean(&fit);
    assert_moments(&fit, "x9", 0.0, 10f64.sqrt());
    // The best random walk gives 0.03 effective draws a call, after its warm-up.
    assert!(fit.summary().least_ess().unwrap() > 0.05 * calls.into_inner() as f64);
    Ok(())
}

#[test]
fn an_improper_target_is_an_error_or_a_warning() -> Result<(), Error> {
    assert_refused(
        sample_fn(reals(2), |x| -x[0] * x[0]).run(),
        "along x1, so the target seems improper",
    );
    assert_refused(sample_fn(reals(1), |x| x[0]).run(), "improper");
    assert_refused(
        sample_fn([Parameter::positive("s")], |_| 0.0).run(),
        "improper",
    );
    assert_refused(
        sample_fn([Parameter::positive("s")], |x| -x[0].ln()).run(),
        "improper",
    );
    let ridge = sample_fn(reals(2), |x| -(x[0] - x[1]).powi(2))
        .warmup(2000)
        .thin(5)
        .run();
    assert!(ridge.map_or(true, |fit| !fit.summary().warnings().is_empty()));
    Ok(())
}

/// A quarter of the mass lies around −10 and the rest around 10, in the first coordinate.
fn two_modes(x: &[f64]) -> f64 {
    let side = |centre: f64, weight: f64| weight.ln() - 2.0 * (x[0] - centre).powi(2);
    side(-10.0, 0.25).max(side(10.0, 0.75)) + standard_normal(&x[1..])
}

#[test]
fn far_modes_get_their_weights_or_a_warning() -> Result<(), Error> {
    let fit = sample_fn(reals(4), two_modes).run()?;
    assert_clean(&fit);
    assert_moments(&fit, "x0", 5.0, 75.25f64.sqrt());

    let starts = [-10.0, 10.0, 10.0, 10.0].map(|x| vec![x, 0.0]);
    let walk = Driver::on_target(RandomWalk::adaptive(), target::from_fn(2, two_modes))
        .starts(starts)
        .run()?;
    assert!(
        walk.summary()
            .warnings()
            .iter()
            .any(|warning| matches!(warning, Warning::HighRhat { .. }))
    );
    Ok(())
}

#[test]
fn recorded_numbers_take_their_own_names() -> Result<(), Error> {
    let fit = sample_fn(reals(1), standard_normal)
        .record(["square"], |x, values| values[0] = x[0] * x[0])
        .run()?;
    assert_moments(&fit, "square", 1.0, 2f64.sqrt());
    Ok(())
}

/// A normal with the standard deviation 10, bent so that x₁ falls by 80 over three of them.
fn banana(x: &[f64]) -> f64 {
    standard_normal(&[x[0] / 10.0, x[1] + 0.1 * x[0] * x[0] - 10.0]) + standard_normal(&x[2..])
}

#[test]
#[ignore = "many seeds"]
fn chains_reach_the_ends_of_a_curved_ridge() -> Result<(), Error> {
    const SEEDS: u64 = 12;
    // Of the draws, beyond three standard deviations.
    const SHARE: f64 = 0.0027;
    let (mut shares, mut variance) = (0.0, 0.0);
    for seed in 0..SEEDS {
        let fit = sample_fn(reals(10), banana).seed(seed).run()?;
        let first = fit.trace("x0")?;
        let beyond = first.pooled().iter().filter(|x| x.abs() > 30.0).count();
        shares += beyond as f64 / first.pooled().len() as f64;
        variance += SHARE / fit.summary().least_ess().unwrap();
    }
    assert!(
        (shares - SEEDS as f64 * SHARE).abs() < 5.0 * variance.sqrt(),
        "{shares} in {SEEDS} runs"
    );
    Ok(())
}

/// Whether the first variable has this mean and spread, or else the summary warns.
fn is_right_or_warned(draws: &Draws, mean: f64, sd: f64) -> bool {
    let trace = draws.trace("x0").unwrap();
    !draws.summary().warnings().is_empty()
        || ((trace.mean().unwrap() - mean).abs() < 5.0 * trace.mcse_mean().unwrap()
            && (trace.sd().unwrap() / sd - 1.0).abs() < 0.1)
}

#[test]
#[ignore = "many seeds"]
fn funnels_bananas_and_modes_are_never_wrong_in_silence() -> Result<(), Error> {
    let funnel = |x: &[f64]| {
        -x[0] * x[0] / 18.0 - 0.5 * x[0] * (x.len() - 1) as f64
            + standard_normal(&x[1..]) * (-x[0]).exp()
    };
    for (seed, dimension) in (0..6).zip([2, 5, 10].into_iter().cycle()) {
        let run = |log_density: &(dyn Fn(&[f64]) -> f64 + Sync)| {
            sample_fn(reals(dimension), log_density).seed(seed).run()
        };
        assert!(
            is_right_or_warned(&*run(&funnel)?, 0.0, 3.0),
            "funnel {seed}"
        );
        assert!(
            is_right_or_warned(&*run(&banana)?, 0.0, 10.0),
            "banana {seed}"
        );
        assert!(
            is_right_or_warned(&*run(&two_modes)?, 5.0, 75.25f64.sqrt()),
            "modes {seed}"
        );
    }
    Ok(())
}
