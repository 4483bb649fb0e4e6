//! What one evaluation of the density buys under Metropolis, Barker and HMC, as dimension grows.

use mc_mcmc::Draws;
use mc_mcmc::prelude::*;

const LEAPFROG_STEPS: usize = 5;

fn report(method: &str, draws: &Draws, evaluations_a_draw: usize) -> Result<(), Error> {
    let trace = draws.trace("x[1]")?;
    let evaluations = (draws.len() * evaluations_a_draw) as f64;
    println!(
        "{:>9}  {method:<10}  {:>10.2}  {:>20.1}  {}",
        draws.names().len(),
        draws.trace("accept_stat__")?.mean()?,
        1000.0 * trace.ess_bulk()? / evaluations,
        trace.estimate()?,
    );
    Ok(())
}

fn main() -> Result<(), Error> {
    println!("dimension  method      acceptance  ESS per 1,000 calls  mean (exactly 0)");
    for dimension in [1, 10, 100] {
        let normal = target::from_gradient_fn(dimension, |x, gradient| {
            gradient
                .iter_mut()
                .zip(x)
                .for_each(|(slope, x)| *slope = -x);
            -0.5 * x.iter().map(|x| x * x).sum::<f64>()
        });

        let steps = Normal::new(0.0, 2.4 / (dimension as f64).sqrt())?;
        let walk = Metropolis::new(|_: &Vec<f64>, y, rng| {
            y.iter_mut().for_each(|y| *y += steps.sample(rng))
        });
        for (method, rule) in [
            ("Metropolis", Acceptance::Metropolis),
            ("Barker", Acceptance::Barker),
        ] {
            let driver = Driver::on_target(walk.clone().with_acceptance(rule), &normal);
            let fit = driver
                .warmup(5000)
                .draws(2000)
                .thin(dimension)
                .seed(1)
                .run()?;
            report(method, &fit, dimension)?;
        }

        let fit = Driver::on_target(Hmc::new(0.3, LEAPFROG_STEPS)?, &normal)
            .seed(1)
            .run()?;
        report("HMC", &fit, LEAPFROG_STEPS)?;
    }
    Ok(())
}
