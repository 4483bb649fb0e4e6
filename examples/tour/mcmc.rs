//! MCMC: by hand, without a gradient, and on a model.

use std::f64::consts::TAU;

use mc_mcmc::prelude::*;

use crate::{Outcome, Tour};

/// The effects of coaching in eight schools, and their standard errors (Rubin, 1981).
const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

pub fn run(tour: &mut Tour) -> Outcome<()> {
    tour.section("mc-mcmc");
    tour.check(
        "Aligned bonds in a ring of 200 spins, Barker",
        0.5f64.tanh(),
        || {
            let field =
                |spins: &[f64], site: usize| spins[(site + 1) % 200] + spins[(site + 199) % 200];
            let flips = InPlace::sweep(0..200, |spins: &mut Vec<f64>, site, _, trial| {
                if trial.accepts(-spins[site] * field(spins, site)) {
                    spins[site] *= -1.0;
                }
            });
            let bonds = Driver::new(
                flips.with_acceptance(Acceptance::Barker),
                (),
                vec![vec![1.0; 200]; 4],
            )
            .record(["bond"], |spins, values| {
                values[0] = (0..200)
                    .map(|site| spins[site] * field(spins, site))
                    .sum::<f64>()
                    / 400.0;
            });
            Ok(bonds.draws(5000).seed(1).run()?.trace("bond")?.estimate()?)
        },
    )?;
    tour.check(
        "Chance of heads after 7 in 10, no gradient",
        8.0 / 12.0,
        || {
            let coin = sample_fn([Parameter::between("p", 0.0, 1.0)], |p| {
                7.0 * p[0].ln() + 3.0 * (1.0 - p[0]).ln()
            });
            Ok(coin.seed(1).run()?.trace("p")?.estimate()?)
        },
    )?;
    tour.check(
        "Evidence of two far modes, SMC",
        0.4 * TAU.sqrt() / 20.0,
        || {
            let modes = Smc::from_fn([Parameter::between("x", -10.0, 10.0)], |x| {
                -0.5 * ((x[0].abs() - 5.0) / 0.2).powi(2)
            });
            Ok(modes.seed(1).run()?.evidence().clone())
        },
    )?;

    let mut summary = String::new();
    tour.check(
        "Mean effect in eight schools, NUTS on a model",
        mean_effect(),
        || {
            use mc_mcmc::model::prelude::*;

            let m = Model::new();
            let mu = m.sample("mu", normal(0.0, 5.0));
            let tau = m.sample("tau", half_cauchy(5.0));
            let z = m.sample_vector("z", 8, normal(0.0, 1.0));
            let theta = m.report("theta", mu + tau * z);
            m.observe("effect", EFFECTS, normal(theta, ERRORS));

            let fit = mc_mcmc::sample(&m.compile()?).seed(1).run()?;
            summary = fit.summary().to_string();
            Ok(fit.trace("mu")?.estimate()?)
        },
    )?;
    println!("\n{summary}");
    Ok(())
}

/// The posterior mean of mu. Given tau all else is normal, which leaves one integral, taken here
/// over the quantiles of tau's prior.
fn mean_effect() -> f64 {
    let (mut weighted, mut mass) = (0.0, 0.0);
    for step in 0..10_000 {
        let tau = 5.0 * (TAU / 4.0 * (f64::from(step) + 0.5) / 10_000.0).tan();
        let (mut precision, mut pull, mut log_weight) = (1.0 / 25.0, 0.0, 0.0);
        for (effect, error) in EFFECTS.into_iter().zip(ERRORS) {
            let variance = error * error + tau * tau;
            precision += 1.0 / variance;
            pull += effect / variance;
            log_weight -= 0.5 * (effect * effect / variance + variance.ln());
        }
        let weight = (log_weight + 0.5 * (pull * pull / precision - precision.ln())).exp();
        weighted += weight * pull / precision;
        mass += weight;
    }
    weighted / mass
}
