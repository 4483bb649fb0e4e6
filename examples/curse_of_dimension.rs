//! A grid against random points, with about a million evaluations each, as the dimension grows.

use std::f64::consts::FRAC_PI_2;

use mc_classic::prelude::*;

/// Its mean over the unit cube is 1 in every dimension.
fn function(x: &[f64]) -> f64 {
    let waves: f64 = x
        .iter()
        .map(|x| FRAC_PI_2 * (2.0 * FRAC_PI_2 * x).sin())
        .sum();
    waves / x.len() as f64
}

fn main() -> Result<(), mc_classic::Error> {
    println!("dimension  cells a side  error of the grid  error of Monte Carlo");
    for (dimension, cells) in [
        (1, 1_000_000),
        (2, 1000),
        (3, 100),
        (6, 10),
        (10, 4),
        (20, 2),
    ] {
        let cube = vec![(0.0, 1.0); dimension];
        let grid = riemann_sum(&cube, cells, function).run()?;
        let random = integrate(&cube, function)
            .evaluations(grid.evaluations())
            .seed(1)
            .run()?;
        let errors = [grid.value(), random.value()].map(|value| (value - 1.0).abs());
        println!(
            "{dimension:>9}  {cells:>12}  {:>17.1e}  {:>20.1e}",
            errors[0], errors[1]
        );
    }

    let cube = vec![(0.0, 1.0); 1000];
    if let Err(error) = riemann_sum(&cube, 2, function).run() {
        println!("\nIn 1,000 dimensions there is no grid: {error}");
    }
    println!(
        "Monte Carlo still gives {}",
        integrate(&cube, function).evaluations(10_000).run()?
    );
    Ok(())
}
