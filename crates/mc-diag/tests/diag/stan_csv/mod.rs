//! Stan CSV files. Those in `fixtures/cmdstan` are CmdStan 2.39's output for `small.stan`, two of
//! them saved again by LibreOffice 7.4 and Gnumeric 1.12.

mod reading;
mod writing;

use mc_diag::Draws;
use mc_diag::stan_csv::FileWarning;

/// Every column's name and bits, with one pattern for all NaNs.
fn contents(draws: &Draws) -> Vec<(&str, Vec<u64>)> {
    let bits = |x: &f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
    let names = draws.statistic_names().iter().chain(draws.names());
    names
        .map(|name| {
            (
                name.as_str(),
                draws
                    .trace(name)
                    .unwrap()
                    .pooled()
                    .iter()
                    .map(bits)
                    .collect(),
            )
        })
        .collect()
}

fn file_warnings(draws: &Draws) -> Vec<&FileWarning> {
    draws
        .sampler_warnings()
        .iter()
        .map(|warning| warning.downcast_ref().unwrap())
        .collect()
}
