//! A periodic chain: its law never settles, but its averages and its lazy chain do.

use mc_markov::{Chain, Result, total_variation};

fn main() -> Result<()> {
    let flip = Chain::from_rows(&[[0.0, 1.0], [1.0, 0.0]])?;
    let (start, law) = (flip.point_mass(0)?, flip.stationary()?);
    println!("stationary law {:?}", law.values);
    if let Err(error) = flip.mixing_time(0.25) {
        println!("no mixing time: {error}");
    }

    println!("\ndistance from the stationary law\nsteps     law  average    lazy");
    for steps in [1, 2, 3, 11, 101, 1001] {
        println!(
            "{steps:5}  {:.4}   {:.4}  {:.4}",
            total_variation(&flip.evolve(&start, steps)?, &law)?,
            total_variation(&flip.cesaro_average(&start, steps)?, &law)?,
            total_variation(&flip.lazy().evolve(&start, steps)?, &law)?,
        );
    }
    Ok(())
}
