//! Plain against self-normalised weights: neither always wins.
//!
//! The mean of x + c under N(0, 1) is c. Adding a constant leaves the self-normalised error alone,
//! while the plain estimate takes on c times the noise of the weights.

use mc_is::prelude::*;

fn main() -> Result<(), mc_is::Error> {
    let proposal = Independent::new(Normal::new(1.0, 1.0)?, 1);
    let log_density = |x: &[f64]| StandardNormal.log_density(x[0]);
    println!("   c  plain             self-normalised   its bias  Kong's ESS  better");
    for offset in [-3.0, -1.0, 1.0, 2.0, 10.0] {
        let found = importance_expectation(&proposal, log_density, |x| x[0] + offset).run()?;
        let better = if found.self_normalised_wins {
            "self-normalised"
        } else {
            "plain"
        };
        println!(
            "{offset:4}  {:#16}  {:#16}  {:8.1e}  {:10.0}  {better}",
            found.plain, found.self_normalised, found.bias, found.ess
        );
    }
    Ok(())
}
