//! The rate of a radioactive source from its counts, found three ways, and its evidence.

use mc_mcmc::model::prelude::*;
use mc_mcmc::prelude::*;

const COUNTS: [u32; 5] = [4, 11, 2, 19, 7];
const MINUTES: [f64; 5] = [1.0, 3.0, 0.5, 5.0, 2.5];

fn check(name: &str, estimate: &Estimate, exact: f64) {
    println!("{name}: {estimate}, and exactly {exact:.4e}");
    assert!((estimate.value() - exact).abs() < 5.0 * estimate.standard_error());
    assert!(estimate.relative_error() < 0.05);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // An exponential prior of rate 0.2 gives a gamma posterior of shape 1 + 43 and rate 0.2 + 12.
    let exact_mean = 44.0 / 12.2;

    let m = Model::new();
    let rate = m.sample("rate", exponential(0.2));
    m.observe("counts", COUNTS, poisson(rate * MINUTES));
    let fit = sample(&m.compile()?).seed(1).run()?;
    println!("{}", fit.summary());
    assert!(fit.summary().warnings().is_empty());
    check("by NUTS", &fit.trace("rate")?.estimate()?, exact_mean);

    let prior = Parameter::with_prior("rate", Exp::new(0.2)?);
    let log_likelihood = |x: &[f64]| 43.0 * x[0].ln() - 12.0 * x[0];
    let fit = sample_fn([prior.clone()], log_likelihood).seed(1).run()?;
    check("no gradient", &fit.trace("rate")?.estimate()?, exact_mean);

    let fit = Smc::from_fn([prior], log_likelihood).seed(1).run()?;
    check("by SMC", &fit.trace("rate")?.estimate()?, exact_mean);
    let gamma_integral: f64 = (1..=43).map(|k| f64::from(k) / 12.2).product();
    check("evidence", fit.evidence(), 0.2 * gamma_integral / 12.2);
    Ok(())
}
