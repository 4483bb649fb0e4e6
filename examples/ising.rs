//! The Ising model on a square lattice, against Onsager's energy and Yang's magnetisation.

use std::f64::consts::{FRAC_PI_2, PI};
use std::hint::select_unpredictable;

use mc_mcmc::prelude::*;

const SIDE: usize = 64;
const SITES: usize = SIDE * SIDE;

/// The sum of the four neighbours of a site, on a torus.
fn field(spins: &[i8], site: usize) -> i8 {
    let row = site - site % SIDE;
    spins[(site + SIDE) % SITES]
        + spins[(site + SITES - SIDE) % SITES]
        + spins[row + (site + 1) % SIDE]
        + spins[row + (site + SIDE - 1) % SIDE]
}

/// The energy and the magnetisation of a site, in the infinite lattice.
fn exact(beta: f64) -> (f64, f64) {
    let (sinh, tanh) = ((2.0 * beta).sinh(), (2.0 * beta).tanh());
    let modulus = 2.0 * sinh / (1.0 + sinh * sinh);
    let means = (0..10).fold(
        (1.0, (1.0 - modulus * modulus).sqrt()),
        |(a, b): (f64, f64), _| ((a + b) / 2.0, (a * b).sqrt()),
    );
    let elliptic = FRAC_PI_2 / means.0;
    let energy = -(1.0 + 2.0 / PI * (2.0 * tanh * tanh - 1.0) * elliptic) / tanh;
    (energy, (1.0 - sinh.powi(-4)).max(0.0).powf(0.125))
}

fn main() -> Result<(), Error> {
    println!(
        "{:>5}  {:>20} {:>8}  {:>20} {:>8}",
        "beta", "energy", "exact", "|magnetisation|", "exact"
    );
    for beta in [0.3, 0.4, 0.5, 0.6] {
        // A flip gives its own −ΔE, and is made in place with no branch to mispredict.
        let sweep = InPlace::sweep(0..SITES, |spins: &mut Vec<i8>, site, _, trial| {
            let spin = spins[site];
            let accepted = trial.accepts(-2 * spin * field(spins, site));
            spins[site] = select_unpredictable(accepted, -spin, spin);
        });
        let fit = Driver::new(
            sweep.with_inverse_temperature(beta)?,
            (),
            vec![vec![1; SITES]; 4],
        )
        .record(["energy", "magnetisation"], |spins, values| {
            let bonds = (0..SITES).map(|site| i32::from(spins[site] * field(spins, site)));
            values[0] = -f64::from(bonds.sum::<i32>()) / 2.0 / SITES as f64;
            values[1] = spins.iter().map(|&spin| f64::from(spin)).sum::<f64>().abs() / SITES as f64;
        })
        .draws(5000)
        .seed(1)
        .run()?;

        let (energy, magnetisation) = exact(beta);
        let found = |name| Ok::<_, Error>(fit.trace(name)?.estimate()?.to_string());
        println!(
            "{beta:>5}  {:>20} {energy:>8.4}  {:>20} {magnetisation:>8.4}",
            found("energy")?,
            found("magnetisation")?
        );
    }
    println!("Below beta = 0.4407 a finite lattice keeps a small magnetisation.");
    Ok(())
}
