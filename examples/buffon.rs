//! Buffon's needle: π from how often a dropped needle crosses a line.

use std::f64::consts::PI;

use mc_classic::prelude::*;

fn main() -> Result<(), mc_classic::Error> {
    // The needle's length over the spacing of the lines. It crosses with probability 2R/π.
    const RATIO: f64 = 1.0;
    for throws in [1_000, 100_000, 10_000_000] {
        let crossings = simulate(|rng| {
            let (position, turn): (f64, f64) = rng.random();
            f64::from(1.0 - RATIO * (PI * turn).sin() <= position)
        });
        let p = crossings.evaluations(throws).seed(1).run()?;
        // A reciprocal keeps its relative error.
        let pi = 2.0 * RATIO / p.value();
        let pi = Estimate::new(pi, pi * p.relative_error(), throws);
        println!("{throws:>10} throws: crossings {p:<20} π = {pi}");
    }
    Ok(())
}
