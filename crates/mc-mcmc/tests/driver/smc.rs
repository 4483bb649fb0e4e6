//! Sequential Monte Carlo, against evidences in closed form.

use std::f64::consts::TAU;

use mc_mcmc::prelude::*;
use mc_mcmc::{RunWarning, SmcFit};

use crate::{assert_moments, assert_refused, run_warnings, standard_normal};

fn log_normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - (sd * TAU.sqrt()).ln()
}

fn prior(dimension: usize) -> Independent {
    Independent::new(Normal::new(0.0, 3.0).unwrap(), dimension)
}

/// Each coordinate is measured as 1 ± 0.1.
fn measured(x: &[f64]) -> f64 {
    x.iter().map(|&x| log_normal(1.0, x, 0.1)).sum()
}

fn log_evidence(dimension: usize) -> f64 {
    dimension as f64 * log_normal(1.0, 0.0, 9.01f64.sqrt())
}

#[track_caller]
fn assert_evidence(fit: &SmcFit, log_exact: f64) {
    let (found, error) = (fit.evidence().log_value(), fit.evidence().relative_error());
    assert!(
        error < 0.15 && (found - log_exact).abs() < 5.0 * error,
        "{found} ± {error}, not {log_exact}"
    );
    assert!(fit.evidence().warnings().is_empty() && run_warnings(fit).is_empty());
}

#[test]
fn each_kernel_finds_a_conjugate_posterior() -> Result<(), Error> {
    let likelihood = target::from_fn(3, |x| measured(x) - 1500.0);
    let smc = Smc::new(prior(3), &likelihood).particles(1000);
    let scan = Gibbs::systematic()
        .blocks((0..3).map(|axis| Block::coordinates([axis], Slice::adaptive())));
    for fit in [
        smc.clone().run()?,
        smc.clone().kernel(RandomWalk::adaptive()).run()?,
        smc.kernel(scan).run()?,
    ] {
        assert_evidence(&fit, log_evidence(3) - 1500.0);
        assert_moments(&fit, "x[2]", 9.0 / 9.01, (0.09f64 / 9.01).sqrt());
        assert!(
            fit.powers().is_sorted() && fit.powers()[0] == 0.0 && fit.powers().last() == Some(&1.0)
        );
    }
    Ok(())
}

#[test]
fn a_whole_target_gives_its_integral_with_and_without_its_gradient() -> Result<(), Error> {
    let target = target::from_gradient_fn(2, |x, gradient| {
        gradient
            .iter_mut()
            .zip(x)
            .for_each(|(slope, x)| *slope = 100.0 * (1.0 - x));
        measured(x) + 7.0
    });
    let smc = Smc::on_target(prior(2), &target).particles(1000);
    for fit in [smc.clone().run()?, smc.kernel(Hmc::adaptive()).run()?] {
        assert_evidence(&fit, 7.0);
        assert_moments(&fit, "x[1]", 1.0, 0.1);
    }
    Ok(())
}

#[test]
fn modes_of_different_widths_get_their_weights() -> Result<(), Error> {
    let parameters = (0..4).map(|axis| Parameter::between(format!("x{axis}"), -10.0, 10.0));
    let fit = Smc::from_fn(parameters, |x| {
        let mode = |weight: f64, centre, sd| {
            weight.ln() + x.iter().map(|&x| log_normal(x, centre, sd)).sum::<f64>()
        };
        mode(0.2, -5.0, 0.3).max(mode(0.8, 5.0, 0.1))
    })
    .run()?;
    assert_evidence(&fit, -4.0 * 20f64.ln());
    assert_moments(&fit, "x0", 3.0, 16.026f64.sqrt());
    Ok(())
}

#[test]
fn priors_with_bounds_and_a_likelihood_that_is_mostly_zero() -> Result<(), Error> {
    // Seven events in a time of 2, from a rate with a vague prior.
    let rate = Parameter::with_prior("rate", Gamma::new(0.05, 10.0)?);
    let fit = Smc::from_fn([rate], |x| 7.0 * x[0].ln() - 2.0 * x[0]).run()?;
    let ln_gamma = mc_mcmc::classic::special::ln_gamma;
    assert_evidence(
        &fit,
        ln_gamma(7.05) - ln_gamma(0.05) - 0.05 * 10f64.ln() - 7.05 * 2.1f64.ln(),
    );
    assert_moments(&fit, "rate", 7.05 / 2.1, 7.05f64.sqrt() / 2.1);

    let below = |limit: f64| {
        Smc::from_fn([Parameter::between("u", 0.0, 1.0)], move |x| {
            if x[0] < limit { 0.0 } else { f64::NEG_INFINITY }
        })
        .run()
    };
    assert_evidence(&below(0.05)?, 0.05f64.ln());
    assert_eq!(below(2.0)?.evidence().value(), 1.0);
    assert!(run_warnings(&*below(0.002)?).contains(&RunWarning::FewParticles));
    assert_refused(below(0.0), "0 or undefined at every draw from the prior");
    Ok(())
}

#[test]
fn trouble_is_reported() -> Result<(), Error> {
    let likelihood = target::from_fn(2, measured);
    let smc = || Smc::new(prior(2), &likelihood).particles(200);
    assert_refused(smc().particles(5).run(), "particles must be from 64");
    assert_refused(
        smc().particles(usize::MAX).run(),
        "particles must be from 64",
    );
    assert_refused(
        smc().ess_fraction(1.0).run(),
        "ess_fraction must be from 0.1 to 0.99, got 1.0",
    );
    assert_refused(
        Smc::new(prior(3), &likelihood).run(),
        "the dimension of the likelihood must be 3, got 2",
    );
    assert_refused(
        Smc::from_fn([Parameter::positive("s")], standard_normal).run(),
        "s has neither",
    );
    assert_refused(
        Smc::new(prior(1), target::from_fn(1, |_| panic!("no data"))).run(),
        "panicked with `no data`",
    );

    let crawling = smc().kernel(RandomWalk::new(1e-4)?).max_moves(4).run()?;
    assert!(matches!(
        run_warnings(&crawling)[0],
        RunWarning::Unmixed { moves: 4, .. }
    ));
    assert!(!crawling.evidence().warnings().is_empty());
    Ok(())
}

#[test]
#[ignore = "many seeds"]
fn the_interval_of_the_evidence_covers() -> Result<(), Error> {
    const RUNS: u64 = 200;
    let (likelihood, exact) = (target::from_fn(4, measured), log_evidence(4).exp());
    let (mut covered, mut ratios) = (0, Accumulator::new());
    for seed in 0..RUNS {
        let fit = Smc::new(prior(4), &likelihood)
            .particles(800)
            .seed(seed)
            .run()?;
        let (low, high) = fit.evidence().interval();
        covered += u64::from((low..high).contains(&exact));
        ratios.push(fit.evidence().value() / exact);
    }
    // 190 are expected, with the standard deviation 3.
    assert!(covered >= 176, "{covered}");
    let ratio = ratios.estimate()?;
    assert!(
        (ratio.value() - 1.0).abs() < 5.0 * ratio.standard_error(),
        "{ratio}"
    );
    Ok(())
}
