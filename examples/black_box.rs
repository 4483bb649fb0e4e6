//! Fits a decay curve with no gradient, and weighs it against a constant by the evidence.

use mc_mcmc::prelude::*;

const NOISE: f64 = 0.3;

fn main() -> Result<(), Error> {
    // Twenty measurements of 3·exp(−0.2·t).
    let (mut rng, noise) = (SimdRng::seed_from_u64(1), Normal::new(0.0, NOISE)?);
    let times = (0..20).map(f64::from);
    let data: Vec<_> = times
        .map(|time| (time, 3.0 * (-0.2 * time).exp() + noise.sample(&mut rng)))
        .collect();
    let log_likelihood = |height: f64, rate: f64| -> f64 {
        data.iter()
            .map(|(time, value)| noise.log_density(value - height * (-rate * time).exp()))
            .sum()
    };

    let height = Parameter::between("height", 0.0, 10.0);
    let parameters = [
        height.clone(),
        Parameter::with_prior("rate", Exp::new(1.0)?),
    ];
    let fit = sample_fn(parameters.clone(), |x| log_likelihood(x[0], x[1]))
        .seed(1)
        .run()?;
    println!("{}", fit.summary());

    let decay = Smc::from_fn(parameters, |x| log_likelihood(x[0], x[1]))
        .seed(1)
        .run()?;
    let constant = Smc::from_fn([height], |x| log_likelihood(x[0], 0.0))
        .seed(2)
        .run()?;
    for (model, fit) in [("a decay", decay), ("a constant", constant)] {
        let evidence = fit.evidence();
        println!(
            "log evidence for {model}: {:.2} ± {:.2}",
            evidence.log_value(),
            evidence.relative_error()
        );
    }
    Ok(())
}
