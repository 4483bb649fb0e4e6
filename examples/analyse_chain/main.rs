//! Reports on the chain in a CSV or Matrix Market file.
//!
//! ```text
//! cargo run --release --example analyse_chain -- FILE [--json] [--rates]
//! ```

mod json;
mod report;

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mc_markov::{Chain, Loaded, RateChain, Time};

const USAGE: &str = "usage: analyse_chain FILE [--json] [--rates]

FILE     a CSV matrix, a CSV list of from, to and value, or a Matrix Market file
--json   print one JSON object instead of a report
--rates  the entries are the rates of a chain in continuous time";

/// Questions about every pair of states take cubic time, so larger chains go without them.
const MOST_FOR_PAIRS: usize = 2000;

fn main() -> ExitCode {
    let (flags, files): (Vec<PathBuf>, Vec<PathBuf>) = std::env::args_os()
        .skip(1)
        .map(PathBuf::from)
        .partition(|word| word.to_string_lossy().starts_with("--"));
    let has = |flag: &str| flags.iter().any(|given| given.as_os_str() == flag);
    let (json, rates) = (has("--json"), has("--rates"));
    if has("--help") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let ([file], true) = (
        &files[..],
        flags.len() == usize::from(json) + usize::from(rates),
    ) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    let Err(error) = analyse(file, json, rates) else {
        return ExitCode::SUCCESS;
    };
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error}");
    if error.to_string().contains("RateChain") {
        eprintln!("to analyse rates, pass --rates");
    }
    ExitCode::FAILURE
}

fn analyse(file: &Path, json: bool, rates: bool) -> Result<(), Box<dyn Error>> {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut out = BufWriter::new(io::stdout().lock());
    match (rates, json) {
        (false, false) => {
            let loaded = Chain::read(file)?;
            report::write(&mut out, &name, &loaded, || {
                loaded.chain.mixing_time(0.25).map(|steps| steps as f64)
            })?;
        }
        (true, false) => {
            let loaded = RateChain::read(file)?;
            report::write(&mut out, &name, &loaded, || loaded.chain.mixing_time(0.25))?;
        }
        (false, true) => writeln!(out, "{}", json::discrete(&name, &Chain::read(file)?))?,
        (true, true) => writeln!(out, "{}", json::continuous(&name, &RateChain::read(file)?))?,
    }
    Ok(out.flush()?)
}

/// What reading had to mend, if anything.
fn rounding_note<T: Time>(loaded: &Loaded<T>) -> Option<String> {
    let rescaled = loaded.rescaled?;
    let remedy = if T::CONTINUOUS {
        "given a new diagonal"
    } else {
        "rescaled to sum to 1"
    };
    Some(format!(
        "The file is rounded: {} of its rows missed by up to {:.1e}, and were {remedy}.",
        rescaled.rows, rescaled.largest_gap
    ))
}
