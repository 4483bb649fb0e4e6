//! Samples the test posteriors in a folder with default settings, and fails if one misses its
//! reference.
//!
//! ```text
//! cargo run --release --example posteriors -- DIR [--hand-written]
//! ```
//!
//! The models are those written in `mc-model`, or with the flag their hand-written twins.

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use mc_mcmc::{Draws, Summary, target};
use mc_posteriors::{Measured, Posterior};

/// The draws, or `None` if there is no model for this posterior.
fn sample(posterior: &Posterior, by_hand: bool) -> Result<Option<Draws>, Box<dyn Error>> {
    if !by_hand {
        return Ok(Some(
            mc_mcmc::sample(&posterior.compiled()?)
                .seed(1)
                .run()?
                .into_draws(),
        ));
    }
    let Some(model) = posterior.hand_written()? else {
        return Ok(None);
    };
    let density = target::from_gradient_fn(model.dimension(), |x, gradient| {
        model.log_density_and_gradient(x, gradient)
    });
    let target = target::reporting(density, model.names(), |x, out| model.to_natural(x, out));
    Ok(Some(mc_mcmc::sample(&target).seed(1).run()?.into_draws()))
}

fn measure(summary: &Summary, name: &str) -> Option<Measured> {
    let row = summary.row(name)?.clone();
    Some(Measured {
        mean: row.mean.ok()?,
        sd: row.sd.ok()?,
        mcse_mean: row.mcse_mean.ok()?,
        ess_bulk: row.ess_bulk.ok()?,
    })
}

/// Prints a line for the posterior, with any misses and warnings. Returns whether it passed.
fn check(posterior: &Posterior, by_hand: bool) -> Result<bool, Box<dyn Error>> {
    let (name, started) = (posterior.name, Instant::now());
    let Some(draws) = sample(posterior, by_hand).map_err(|error| format!("{name}: {error}"))?
    else {
        println!("{name:<50} not run: it has no hand-written gradient");
        return Ok(true);
    };
    let (seconds, summary) = (started.elapsed().as_secs_f64(), draws.summary());
    let reference = posterior.reference.as_ref();
    let misses = reference.map(|reference| reference.check(|name| measure(&summary, name)));
    let verdict = match misses.as_deref() {
        None => "no reference",
        Some([]) => "matches",
        Some(_) => "MISSES",
    };
    let ess = summary.least_ess().unwrap_or(0.0);
    println!("{name:<50} {seconds:>7.3} {ess:>9.0}  {verdict}");
    for miss in misses.iter().flatten() {
        println!("    {miss}");
    }
    for warning in summary.warnings() {
        println!("    warning: {warning}");
    }
    Ok(misses.is_none_or(|misses| misses.is_empty()))
}

fn run() -> Result<bool, Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (folder, by_hand) = match &arguments[..] {
        [folder] => (folder, false),
        [folder, flag] if flag == "--hand-written" => (folder, true),
        _ => return Err("usage: posteriors DIR [--hand-written]".into()),
    };
    let posteriors = Posterior::load_all(folder)?;
    println!("{:<50} seconds least ESS", "posterior");
    let mut verdicts = posteriors.iter().map(|posterior| check(posterior, by_hand));
    verdicts.try_fold(true, |all, passed| Ok(all & passed?))
}

fn main() -> ExitCode {
    match run() {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => eprintln!("error: a posterior missed its reference"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}
