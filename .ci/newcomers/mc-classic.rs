//! Photons from a black body, a year of insurance claims, and an option on an average price.

use std::f64::consts::PI;

use mc_classic::prelude::*;
use mc_classic::samplers::NumericalInversion;

fn check(name: &str, estimate: &Estimate, exact: f64) {
    println!("{name}: {estimate}, and exactly {exact:.5}");
    assert!((estimate.value() - exact).abs() < 5.0 * estimate.standard_error());
    assert!(estimate.relative_error() < 0.01);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Planck's law, with energies in units of kT.
    let photons = |energy: f64| energy * energy / energy.exp_m1();
    let power = integrate(&[(0.0, f64::INFINITY)], |x| x[0] * photons(x[0])).run()?;
    check("radiated power", &power, PI.powi(4) / 15.0);

    let spectrum = NumericalInversion::new(photons, 0.0, f64::INFINITY)?;
    let mut energies = vec![0.0; 20_000];
    spectrum.fill(&mut SimdRng::seed_from_u64(1), &mut energies);
    let mean = Accumulator::from_iter(energies).estimate()?;
    let zeta_3 = 1.202_056_903_159_594;
    check("photon energy", &mean, PI.powi(4) / (30.0 * zeta_3));

    // An insurer pays what each claim costs above an excess of 1.
    let (claims, cost) = (Poisson::new(3.0)?, Exp::new(0.5)?);
    let year = simulate(|rng| {
        let count = claims.sample(rng);
        (0..count).map(|_| (cost.sample(rng) - 1.0).max(0.0)).sum()
    });
    check("payout", &year.seed(1).run()?, 6.0 * (-0.5_f64).exp());

    // A call at 1 on the geometric mean of 12 monthly prices, whose logarithm is normal.
    let months: Vec<f64> = (1..=12).map(|month| f64::from(month) / 12.0).collect();
    let call = expect(Brownian::new(&months)?, |path| {
        ((0.2 * path.iter().sum::<f64>() / 12.0).exp() - 1.0).max(0.0)
    });
    let call = call.method(Method::Sobol).relative_tolerance(1e-3).run()?;
    let variance: f64 = 0.04 * 13.0 * 25.0 / (6.0 * 144.0);
    let exact = (variance / 2.0).exp() * StandardNormal.cdf(variance.sqrt()) - 0.5;
    check("call", &call, exact);
    Ok(())
}
