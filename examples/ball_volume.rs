//! The volume of the unit ball in up to 1,000 dimensions, where no uniform point of its cube would
//! ever land in it.

use std::time::Instant;

use mc_is::prelude::*;
use mc_is::special::ln_unit_ball_volume;

fn main() -> Result<(), mc_is::Error> {
    println!("dimension  variance  estimate                 over exact  seconds");
    for dimension in [50, 60, 70, 100, 300, 1000] {
        // The squared norm is near d ± √(2d) variances, so about 84% of these draws hit.
        let variance = 1.0 / (dimension as f64 + (2.0 * dimension as f64).sqrt());
        let proposal = Independent::new(Normal::new(0.0, variance.sqrt())?, dimension);
        let inside = |x: &[f64]| f64::from(x.iter().map(|x| x * x).sum::<f64>() <= 1.0);

        let started = Instant::now();
        let volume = importance_integral(proposal, inside)
            .evaluations(1_000_000)
            .run()?
            .estimate;
        let seconds = started.elapsed().as_secs_f64();
        let ratio = volume
            .clone()
            .scaled_by_exp(-ln_unit_ball_volume(dimension))
            .value();
        println!("{dimension:9}  {variance:.6}  {volume:23}  {ratio:10.4}  {seconds:7.2}");
    }
    Ok(())
}
