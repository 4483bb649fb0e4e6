//! Summarises Stan CSV files, one for each chain.
//!
//! ```text
//! cargo run --release --example diagnose -- [--json] FILE...
//! ```
//!
//! With `--json` it prints an object from each column's name in the file to its draws and
//! diagnostics, with `null` for what is undefined, and sends the warnings to standard error.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use mc_diag::stan_csv::{self, Run};
use mc_diag::{Trace, Undefined, autocorrelation};
use serde_json::{Value, json};

const USAGE: &str = "usage: diagnose [--json] FILE...  (Stan CSV, one file for each chain)";

fn main() -> ExitCode {
    match diagnose() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let kind = error.downcast_ref().map(io::Error::kind);
            if kind != Some(io::ErrorKind::BrokenPipe) {
                eprintln!("error: {error}");
            }
            ExitCode::FAILURE
        }
    }
}

fn diagnose() -> Result<(), Box<dyn Error>> {
    let mut output = BufWriter::new(io::stdout().lock());
    let (mut paths, mut as_json) = (Vec::new(), false);
    for argument in std::env::args_os().skip(1) {
        match argument.to_str() {
            Some("--json") => as_json = true,
            Some("--help" | "-h") => return Ok(writeln!(output, "{USAGE}")?),
            Some(option) if option.starts_with("--") => {
                return Err(format!("unknown option {option}\n{USAGE}").into());
            }
            _ => paths.push(argument),
        }
    }
    if paths.is_empty() {
        return Err(format!("no file was given\n{USAGE}").into());
    }

    let run = stan_csv::read(paths)?;
    let warm_up = run.warm_up.len();
    if run.draws.is_empty() {
        return Err("the files hold no draws after the header and any warm-up".into());
    }
    let summary = run.draws.summary();
    if as_json {
        summary
            .warnings()
            .iter()
            .for_each(|warning| eprintln!("warning: {warning}"));
        write_json(&run, &mut output)?;
    } else {
        if warm_up > 0 {
            writeln!(output, "{warm_up} warm-up draws left out")?;
        }
        writeln!(output, "{summary}")?;
    }
    Ok(output.flush()?)
}

/// One column a line, in the order of the file.
fn write_json(run: &Run, output: &mut impl Write) -> Result<(), Box<dyn Error>> {
    for (index, column) in run.columns.iter().enumerate() {
        let before = if index == 0 { '{' } else { ',' };
        let entry = diagnostics(&column.heading, &run.draws.trace(&column.name)?);
        write!(output, "{before}\n  {}: {entry}", json!(column.heading))?;
    }
    Ok(writeln!(output, "\n}}")?)
}

fn diagnostics(name: &str, trace: &Trace<'_>) -> Value {
    let at_each = |statistic: &dyn Fn(f64) -> Result<f64, Undefined>| {
        [0.05, 0.5, 0.95].map(|probability| statistic(probability).ok())
    };
    let chains: Vec<&[f64]> = trace.chains().collect();
    json!({
        "name": name,
        "draws": chains,
        "mean": trace.mean().ok(),
        "sd": trace.sd().ok(),
        "rhat_rank": trace.rhat().ok(),
        "rhat_split": trace.rhat_split().ok(),
        "ess_bulk": trace.ess_bulk().ok(),
        "ess_tail": trace.ess_tail().ok(),
        "ess_mean": trace.ess_mean().ok(),
        "mcse_mean": trace.mcse_mean().ok(),
        "mcse_sd": trace.mcse_sd().ok(),
        "quantile": at_each(&|probability| trace.quantile(probability)),
        "ess_quantile": at_each(&|probability| trace.ess_quantile(probability)),
        "mcse_quantile": at_each(&|probability| trace.mcse_quantile(probability)),
        "hdi_50": trace.hdi(0.5).ok(),
        "hdi_94": trace.hdi(0.94).ok(),
        "autocorr": autocorrelation(chains[0], 10).ok(),
    })
}
