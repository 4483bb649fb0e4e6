//! The eight schools model by NUTS, with a hand-written gradient. The data are from Rubin (1981).
//!
//! Each school measured the effect θ of coaching, with a known error. The effects are taken as
//! θ = μ + τz with z standard normal, μ ~ N(0, 5) and τ ~ half-Cauchy(5). Sampling z and log τ,
//! rather than θ and τ, removes both the funnel and the bound.

use mc_mcmc::prelude::*;

const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

/// The coordinates are μ, log τ and the eight z.
fn log_density(x: &[f64], gradient: &mut [f64]) -> f64 {
    let (mu, tau) = (x[0], x[1].exp());
    // The last term is the log Jacobian of τ.
    let mut total = -mu * mu / 50.0 - (tau * tau / 25.0).ln_1p() + x[1];
    gradient[0] = -mu / 25.0;
    gradient[1] = 1.0 - 2.0 * tau * tau / (25.0 + tau * tau);
    for (school, z) in x[2..].iter().enumerate() {
        let residual = (EFFECTS[school] - mu - tau * z) / ERRORS[school];
        total -= 0.5 * (z * z + residual * residual);
        let pull = residual / ERRORS[school];
        gradient[0] += pull;
        gradient[1] += pull * tau * z;
        gradient[2 + school] = pull * tau - z;
    }
    total
}

fn main() -> Result<(), Error> {
    let thetas = (1..=8).map(|school| format!("theta[{school}]"));
    let names = ["mu".into(), "tau".into()].into_iter().chain(thetas);
    let density = target::from_gradient_fn(10, log_density);
    let posterior = target::reporting(density, names, |x, values| {
        let (mu, tau) = (x[0], x[1].exp());
        (values[0], values[1]) = (mu, tau);
        for (theta, z) in values[2..].iter_mut().zip(&x[2..]) {
            *theta = mu + tau * z;
        }
    });

    let fit = mc_mcmc::sample(&posterior).seed(1).run()?;
    println!("{}", fit.summary());
    let tuning = fit.tuned();
    println!(
        "Warm-up took {} steps, and set the step size {:.2} for an acceptance rate of {}.",
        tuning.warmup_steps, tuning.step_sizes[0], tuning.target_acceptance
    );
    Ok(())
}
