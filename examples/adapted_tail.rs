//! P(Z > 4), from a normal proposal whose mean is found by gradient descent on the variance.

use mc_is::prelude::*;
use mc_is::special::normal_survival;

fn main() -> Result<(), mc_is::Error> {
    let shifted = |theta: &[f64]| Ok(Independent::new(Normal::new(theta[0], 1.0)?, 1));
    let beyond = |x: &[f64]| f64::from(x[0] > 4.0);
    let found = descend(
        shifted,
        &[0.0],
        |x| StandardNormal.log_density(x[0]),
        beyond,
    )
    .run()?;
    for (step, theta) in found.path.iter().enumerate().take(10) {
        println!("step {step}: mean {:.3}", theta[0]);
    }
    println!("final mean {:.3}; the best is 4.120", found.parameters[0]);
    println!("adapted  {}", found.estimate);
    println!(
        "plain    {:#}",
        expect(shifted(&[0.0])?, beyond)
            .evaluations(100_000)
            .run()?
    );
    println!("exact    {:.4e}", normal_survival(4.0));
    Ok(())
}
