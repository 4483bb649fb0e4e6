//! The chance that a particle gets through a shield 20 mean free paths thick, about 10⁻⁸.
//!
//! It enters head on. Each collision absorbs it or, half of the time, scatters it evenly.

use std::time::Instant;

use mc_is::prelude::*;

const THICKNESS: f64 = 20.0;
const SCATTERING: f64 = 0.5;
/// How strongly the weighted particle is drawn inwards.
const PULL: f64 = 0.9;

/// 1 if a particle that follows the physics gets through.
fn analogue(rng: &mut impl Rng) -> f64 {
    let (mut depth, mut cosine) = (0.0, 1.0);
    loop {
        let flight: f64 = Exp1.sample(rng);
        depth += cosine * flight;
        if !(0.0..THICKNESS).contains(&depth) || !rng.random_bool(SCATTERING) {
            return f64::from(depth >= THICKNESS);
        }
        cosine = 2.0 * rng.random::<f64>() - 1.0;
    }
}

/// The weight with which a particle gets through if it is never absorbed, flies at the rate
/// 1 − PULL × cosine, and takes cosines in proportion to one over that rate.
fn weighted(rng: &mut impl Rng) -> f64 {
    let spread = ((1.0 + PULL) / (1.0 - PULL)).ln();
    let (mut depth, mut rate, mut weight) = (0.0, 1.0 - PULL, 1.0);
    loop {
        let flight: f64 = Exp1.sample(rng);
        depth += (1.0 - rate) / PULL * flight / rate;
        if !(0.0..THICKNESS).contains(&depth) {
            // The exponential factors of all the flights depend only on the depth gained.
            return f64::from(depth > 0.0) * weight * (-PULL * THICKNESS).exp();
        }
        weight *= SCATTERING / rate;
        rate = (1.0 - PULL) * (spread * rng.random::<f64>()).exp();
        weight *= spread * rate / (2.0 * PULL);
    }
}

fn main() -> Result<(), mc_is::Error> {
    let started = Instant::now();
    let found = simulate(|rng| weighted(rng)).evaluations(3_000_000).run()?;
    let time = started.elapsed();
    let plain = simulate(|rng| analogue(rng))
        .evaluations(1 << 40)
        .time_limit(time)
        .run()?;

    println!("In {time:.2?} each:");
    let percent = 100.0 * found.relative_error();
    println!(
        "weighted  {found}, which is {percent:.3}%, from {} particles",
        found.evaluations()
    );
    println!(
        "analogue  {plain:#}, from {} particles",
        plain.evaluations()
    );
    println!("exact     1.04797e-8, by discrete ordinates");
    assert!(
        (found.value() - 1.047_965_834e-8).abs() < 5.0 * found.standard_error() && percent < 0.1
    );
    Ok(())
}
