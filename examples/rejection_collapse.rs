//! Rejection sampling collapses as the dimension grows, even when the proposal is nearly right.
//!
//! The target is N(0, 0.99² I) and the proposal N(0, I), so the best bound accepts 0.99ᵈ. The
//! unit ball, proposed from its cube, fares far worse.

use mc_classic::prelude::*;
use mc_classic::samplers::Rejection;
use mc_classic::special::ln_unit_ball_volume;
use mc_classic::{Error, Estimate};

/// The acceptance rate on the way to 10,000 draws, or until the budget ends.
fn rate(sampler: Rejection<'_>) -> Result<Estimate, Error> {
    match sampler.draws(10_000).max_proposals(1_000_000).seed(1).run() {
        Ok(draws) => Ok(draws.acceptance_rate()),
        Err(Error::Budget { partial, .. }) => Ok(partial.acceptance_rate()),
        Err(error) => Err(error),
    }
}

fn main() -> Result<(), Error> {
    let square = |x: &[f64]| x.iter().map(|x| x * x).sum::<f64>();

    println!("A normal 1% narrower than its proposal\n    d  exact      accepted");
    let sigma = 0.99f64;
    for dimension in [1, 10, 100, 300, 1000] {
        let proposal = Independent::new(StandardNormal, dimension);
        // The unnormalised target is 1 at the origin, where its ratio to the proposal peaks.
        let log_bound = -(dimension as f64) * StandardNormal.log_density(0.0);
        let log_density = |x: &[f64]| -square(x) / (2.0 * sigma * sigma);
        let rate = rate(rejection_sample(proposal, log_density, log_bound))?;
        println!(
            "{dimension:5}  {:<9.3e}  {rate:#}",
            sigma.powi(dimension as i32)
        );
    }

    println!("\nThe ball from its cube\n    d  exact      accepted");
    for dimension in [2, 5, 10, 15, 20] {
        let cube = Independent::new(Uniform::new(-1.0, 1.0)?, dimension);
        let log_bound = dimension as f64 * 2f64.ln();
        let log_density = |x: &[f64]| {
            if square(x) <= 1.0 {
                0.0
            } else {
                f64::NEG_INFINITY
            }
        };
        let rate = rate(rejection_sample(cube, log_density, log_bound))?;
        println!(
            "{dimension:5}  {:<9.3e}  {rate:#}",
            (ln_unit_ball_volume(dimension) - log_bound).exp()
        );
    }
    println!("\n`Ball::new(d)` draws from the ball directly, in any dimension.");
    Ok(())
}
