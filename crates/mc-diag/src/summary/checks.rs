//! The rules that turn diagnostics into warnings.

use std::collections::BTreeMap;

use super::Row;
use crate::draws::common_length;
use crate::split::SHORTEST_CHAIN;
use crate::trace::{LARGEST_RHAT, LEAST_ESS_PER_CHAIN};
use crate::{Draws, Undefined, Warning, bfmi};

/// The threshold of CmdStan's `diagnose` tool.
const LEAST_BFMI: f64 = 0.3;

// Among many variables that mix well, a few pass the limit on R-hat slightly by chance.
const ROWS_PER_CHANCE_RHAT: usize = 100;
const LARGEST_CHANCE_RHAT: f64 = 1.02;

/// Every warning: causes first, then their symptoms.
pub(super) fn warnings(draws: &Draws, rows: &[Row]) -> Vec<Warning> {
    let lengths = draws.chain_lengths();
    let long_chains = lengths
        .iter()
        .filter(|&&length| length >= SHORTEST_CHAIN)
        .count();
    let mut warnings: Vec<_> = draws
        .sampler_warnings()
        .iter()
        .cloned()
        .map(Warning::Sampler)
        .collect();
    match long_chains {
        0 => warnings.push(Warning::TooShort {
            draws: lengths.iter().copied().max().unwrap_or(0),
        }),
        1 => warnings.push(Warning::OneChain),
        _ => {}
    }
    let run_lengths = draws.run_lengths();
    if common_length(run_lengths).is_err() {
        warnings.push(Warning::UnequalChains {
            lengths: run_lengths.to_vec(),
        });
    }
    warnings.extend(
        [divergences(draws), tree_depth(draws), low_bfmi(draws)]
            .into_iter()
            .flatten(),
    );
    warnings.extend(undefined(rows));
    warnings.extend(high_rhat(rows));
    warnings.extend(low_ess(rows, LEAST_ESS_PER_CHAIN * long_chains as f64));
    warnings
}

/// How many draws have a statistic at its limit, if any do.
fn count_from(draws: &Draws, statistic: &str, limit: f64) -> Option<usize> {
    let count = match draws.total(statistic) {
        Some(total) => total
            .peaks
            .iter()
            .filter(|(peak, _)| *peak >= limit)
            .map(|(_, times)| times)
            .sum(),
        None => draws
            .find(statistic)?
            .values()
            .iter()
            .filter(|&&value| value >= limit)
            .count(),
    };
    (count > 0).then_some(count)
}

fn divergences(draws: &Draws) -> Option<Warning> {
    let count = count_from(draws, "divergent__", 1.0)?;
    Some(Warning::Divergences {
        count,
        draws: draws.run_lengths().iter().sum(),
    })
}

fn tree_depth(draws: &Draws) -> Option<Warning> {
    let limit = draws.max_tree_depth()?;
    let count = count_from(draws, "treedepth__", limit.into())?;
    Some(Warning::TreeDepth {
        count,
        draws: draws.run_lengths().iter().sum(),
        limit,
    })
}

fn low_bfmi(draws: &Draws) -> Option<Warning> {
    let by_chain = match draws.total("energy__") {
        Some(total) => total.bfmi.clone(),
        None => draws
            .find("energy__")?
            .chains()
            .map(|energy| bfmi(energy).ok())
            .collect(),
    };
    let (chains, values): (Vec<usize>, Vec<f64>) = (0..)
        .zip(by_chain)
        .filter_map(|(chain, value)| Some((chain, value?)))
        .filter(|&(_, value)| value < LEAST_BFMI)
        .unzip();
    let least = values.into_iter().reduce(f64::min)?;
    Some(Warning::LowBfmi { chains, least })
}

fn undefined(rows: &[Row]) -> Vec<Warning> {
    let (mut not_finite, mut constant) = (Vec::new(), Vec::new());
    let mut stuck = BTreeMap::<usize, Vec<String>>::new();
    for row in rows {
        let group = match row.mean.and(row.mcse_mean) {
            Err(Undefined::NotFinite { .. }) => &mut not_finite,
            // A flat target, or a simulation with no density, has a constant log density.
            Err(Undefined::Constant) if row.is_variable() => &mut constant,
            Err(Undefined::StuckChain { chain }) => stuck.entry(chain).or_default(),
            _ => continue,
        };
        group.push(row.name.clone());
    }
    let mut warnings: Vec<_> = stuck
        .into_iter()
        .map(|(chain, variables)| Warning::StuckChain { chain, variables })
        .collect();
    if !not_finite.is_empty() {
        warnings.push(Warning::NotFinite {
            variables: not_finite,
        });
    }
    if !constant.is_empty() {
        warnings.push(Warning::Constant {
            variables: constant,
        });
    }
    warnings
}

/// The names of the rows that have a fault, by falling size of it, and the largest size.
fn worst_first(rows: &[Row], fault: impl Fn(&Row) -> Option<f64>) -> Option<(Vec<String>, f64)> {
    let mut faults: Vec<_> = rows
        .iter()
        .filter_map(|row| Some((row, fault(row)?)))
        .collect();
    faults.sort_by(|a, b| b.1.total_cmp(&a.1));
    let largest = faults.first()?.1;
    Some((
        faults.iter().map(|(row, _)| row.name.clone()).collect(),
        largest,
    ))
}

fn high_rhat(rows: &[Row]) -> Option<Warning> {
    let too_high = |row: &Row| row.rhat.ok().filter(|&rhat| rhat > LARGEST_RHAT);
    let (variables, largest) = worst_first(rows, too_high)?;
    let by_chance =
        largest <= LARGEST_CHANCE_RHAT && variables.len() <= rows.len() / ROWS_PER_CHANCE_RHAT;
    (!by_chance).then_some(Warning::HighRhat { variables, largest })
}

fn low_ess(rows: &[Row], wanted: f64) -> Option<Warning> {
    let negated = |row: &Row| {
        row.least_ess()
            .ok()
            .filter(|&ess| ess < wanted)
            .map(|ess| -ess)
    };
    let (variables, largest) = worst_first(rows, negated)?;
    Some(Warning::LowEss {
        variables,
        least: -largest,
        wanted,
    })
}
