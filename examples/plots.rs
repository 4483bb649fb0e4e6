//! Draws the seven plots for the eight schools model, whose data are from Rubin (1981).
//!
//! ```text
//! cargo run --release --features plot --example plots -- NEW_FOLDER
//! ```
//!
//! The trace, rank and pairs plots show the centred form of the model, whose funnel makes NUTS
//! diverge. The others show the non-centred form, which samples well.

use std::path::PathBuf;

use mc_mcmc::Draws;
use mc_mcmc::diag::plot;
use mc_mcmc::model::prelude::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn eight_schools(centred: bool) -> Outcome<Draws> {
    let effects = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

    let m = Model::new();
    let mu = m.sample("mu", normal(0.0, 5.0));
    let tau = m.sample("tau", half_cauchy(5.0));
    m.report("log_tau", tau.ln());
    let theta = if centred {
        m.sample_vector("theta", 8, normal(mu, tau))
    } else {
        m.report(
            "theta",
            mu + tau * m.sample_vector("z", 8, normal(0.0, 1.0)),
        )
    };
    m.observe("effect", effects, normal(theta, errors));
    Ok(mc_mcmc::sample(&m.compile()?).seed(1).run()?.into_draws())
}

fn main() -> Outcome<()> {
    let folder = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .ok_or("usage: plots NEW_FOLDER")?,
    );
    std::fs::create_dir_all(&folder)?;

    let (funnel, healthy) = (eight_schools(true)?, eight_schools(false)?);
    let shared = healthy.select(["mu", "tau"])?;
    for (name, plot) in [
        ("trace", plot::trace(&funnel.select(["mu", "log_tau"])?)?),
        ("rank", plot::rank(&funnel.select(["mu", "log_tau"])?)?),
        (
            "pairs",
            plot::pairs(&funnel.select(["theta[1]", "log_tau"])?)?,
        ),
        ("density", plot::density(&shared)?),
        ("autocorrelation", plot::autocorrelation(&shared)?),
        ("convergence", plot::convergence(&shared)?),
        (
            "forest",
            plot::forest(&healthy.select(["mu", "tau", "theta"])?)?,
        ),
    ] {
        let path = folder.join(format!("{name}.svg"));
        plot.save(&path)?;
        println!("{}", path.display());
    }
    Ok(())
}
