//! An arithmetic Asian call on 252 dates, priced to a cent by each way of reducing variance.

use std::time::Instant;

use mc_classic::prelude::*;
use mc_classic::simd::slice;

const SPOT: f64 = 100.0;
const STRIKE: f64 = 100.0;
const RATE: f64 = 0.05;
const VOLATILITY: f64 = 0.2;
const DATES: usize = 252;
const DRIFT: f64 = RATE - VOLATILITY * VOLATILITY / 2.0;
const TOLERANCE: f64 = 0.01;

fn time(date: usize) -> f64 {
    (date + 1) as f64 / DATES as f64
}

/// The discounted payoff on the arithmetic mean and, as a control, that on the geometric mean.
struct Payoffs {
    with_control: bool,
}

impl Integrand for Payoffs {
    type Workspace = Vec<f64>;

    fn dimension(&self) -> usize {
        DATES
    }

    fn outputs(&self) -> usize {
        1 + usize::from(self.with_control)
    }

    fn workspace(&self) -> Vec<f64> {
        Vec::new()
    }

    fn evaluate(
        &self,
        growth: &mut Vec<f64>,
        paths: Points<'_>,
        payoffs: &mut [f64],
    ) -> Result<(), Failure> {
        payoffs.fill(0.0);
        let (arithmetic, geometric) = payoffs.split_at_mut(paths.len());
        let add = |means: &mut [f64], terms: &[f64]| {
            means
                .iter_mut()
                .zip(terms)
                .for_each(|(mean, term)| *mean += term * (1.0 / DATES as f64));
        };
        for (date, motion) in paths.coordinates().enumerate() {
            growth.clear();
            growth.extend(motion.iter().map(|w| DRIFT * time(date) + VOLATILITY * w));
            add(geometric, growth);
            slice::exp(growth);
            add(arithmetic, growth);
        }
        slice::exp(geometric);
        let discount = (-RATE).exp();
        payoffs
            .iter_mut()
            .for_each(|mean| *mean = discount * (SPOT * *mean - STRIKE).max(0.0));
        Ok(())
    }
}

/// The geometric mean is log-normal, so its option has a closed form.
fn geometric_price() -> f64 {
    let n = DATES as f64;
    let mean = SPOT.ln() + DRIFT * (n + 1.0) / (2.0 * n);
    let spread = VOLATILITY * ((n + 1.0) * (2.0 * n + 1.0) / 6.0).sqrt() / n;
    let z = (mean - STRIKE.ln()) / spread;
    let forward = (mean + spread * spread / 2.0).exp();
    (-RATE).exp() * (forward * StandardNormal.cdf(z + spread) - STRIKE * StandardNormal.cdf(z))
}

fn main() -> Result<(), mc_classic::Error> {
    let paths = Brownian::new(&(0..DATES).map(time).collect::<Vec<_>>())?;
    let plain = || {
        MonteCarlo::under(
            &paths,
            Payoffs {
                with_control: false,
            },
        )
    };
    let controlled =
        || MonteCarlo::under(&paths, Payoffs { with_control: true }).controls(&[geometric_price()]);

    println!(
        "The price to ±{TOLERANCE} at 95%:\n{:<22}{:<20}{:>10}{:>12}",
        "method", "price", "paths", "time"
    );
    for (name, run) in [
        ("plain", plain()),
        ("antithetic", plain().antithetic()),
        ("stratified", plain().method(Method::Stratified)),
        ("Latin hypercube", plain().method(Method::LatinHypercube)),
        ("control variate", controlled()),
        ("Sobol", plain().method(Method::Sobol)),
        ("Sobol and control", controlled().method(Method::Sobol)),
    ] {
        let started = Instant::now();
        let price = run.absolute_tolerance(TOLERANCE).seed(1).run()?;
        println!(
            "{name:<22}{price:<20}{:>10}{:>12.1?}",
            price.evaluations(),
            started.elapsed()
        );
    }
    Ok(())
}
