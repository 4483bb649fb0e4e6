//! A chain that snaps, the area of a narrow resonance, and a curved posterior.

use std::f64::consts::TAU;

use mc_is::prelude::*;

fn check(name: &str, estimate: &Estimate, exact: f64) {
    println!("{name}: {estimate}, and exactly {exact:.4e}");
    assert!((estimate.value() - exact).abs() < 5.0 * estimate.standard_error());
    assert!(estimate.relative_error() < 0.05);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A load of 20 hangs from four links. Any one may be the weakest, so there are four regions.
    let links = Independent::new(Weibull::new(100.0, 12.0)?, 4);
    let margin = |x: &[f64]| x.iter().copied().fold(f64::INFINITY, f64::min) - 20.0;
    let snaps = rare_event(links, margin).evaluations(30_000).run()?;
    let exact = -(-4.0 * 0.2_f64.powi(12)).exp_m1();
    check("snaps", &snaps.estimate, exact);

    // Breit-Wigner peaks of half-width 0.01 at 0.3, in each of three energies.
    let peak = |x: &f64| 0.01 / ((x - 0.3).powi(2) + 1e-4);
    let area = vegas(&[(0.0, 1.0); 3], |x| x.iter().map(peak).product()).run()?;
    let exact = (70_f64.atan() + 30_f64.atan()).powi(3);
    check("area", &area.estimate, exact);

    // x is standard normal, and y is within about 0.5 of x².
    let banana = |x: &[f64]| -0.5 * x[0].powi(2) - 2.0 * (x[1] - x[0].powi(2)).powi(2);
    let sample = adaptive_sample(2, banana).evaluations(20_000).run()?.sample;
    check("normaliser", &sample.weights().normaliser(), 0.5 * TAU);
    check("mean of y", &sample.expectation(|x| x[1])?, 1.0);
    Ok(())
}
