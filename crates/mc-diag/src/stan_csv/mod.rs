//! Reading and writing Stan CSV, the files of CmdStan: one for each chain.
//!
//! ```
//! use mc_diag::{Draws, stan_csv};
//!
//! let draws = Draws::new(["lp__", "b[1]"], [[-0.5, 0.1, -0.7, 1e-300], [-0.6, 0.3, -0.9, 0.4]])?;
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! let paths = stan_csv::write(&draws, folder.join("fit"))?; // fit_1.csv, fit_2.csv
//! assert_eq!(stan_csv::read(&paths)?.draws, draws);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The format
//!
//! ```text
//! # max_depth = 10
//! lp__,divergent__,mu,b.1,m.2.3
//! -7.25,0,4.1,NaN,-inf
//! ```
//!
//! | In the file | In [`Draws`] |
//! |---|---|
//! | A line that starts with `#`, anywhere | A comment |
//! | `lp__`, or any name that ends in `__` | A statistic |
//! | `b.1`, `m.2.3` | `b[1]`, `m[2,3]` |
//! | `alpha[Hennepin]`, or any other name | The same name |
//! | `a[St%2E Louis]`, `%3Dx` | `a[St. Louis]`, `=x`: what Stan, ArviZ or a spreadsheet would misread is percent-encoded |
//! | `NaN`, `inf`, `-inf`, in any letter case | Those values; all others round-trip bit for bit |
//! | `# max_depth = 10` | [`Draws::max_tree_depth`] |
//! | `# warning: …` | One of [`Draws::sampler_warnings`] |
//! | The rows above `# Adaptation terminated`, or as many as `save_warmup`, `num_warmup` and `thin` imply | [`Run::warm_up`], left out of the draws |
//!
//! # Files that a spreadsheet has saved
//!
//! These read like the original: commas, semicolons or tabs between cells; decimal commas; quoted
//! cells and comments; any line ending; UTF-8, or UTF-16 with a byte-order mark; empty rows and
//! trailing columns; a title above the header; row numbers in an unnamed first column; and columns
//! in another order. A column of remarks is left out, with a warning.
//!
//! Whatever has lost its value is a [`Problem`] that names the line: an empty cell, an error such
//! as `#NAME?`, or a number such as `1,234` that could be read two ways. Digits that a spreadsheet
//! rounded away cannot be noticed.
//!
//! A file is read whole, which takes about twice its size in memory.

mod chain;
mod comments;
mod header;
mod names;
mod numbers;
mod problem;
mod table;
mod writing;

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

pub use names::STATISTICS;
pub use problem::{FileWarning, Problem};
pub use writing::{ChainWriter, Mark, chain_path, write};

use crate::columns::Columns;
use crate::{Draws, Error};
use chain::Chain;

/// What the files of one run hold.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// The draws after warm-up, with any [`FileWarning`] attached.
    pub draws: Draws,
    /// The warm-up draws, which are empty unless they were saved.
    pub warm_up: Draws,
    /// The columns of the first file, in order.
    pub columns: Vec<Column>,
}

/// The two names of a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its name in the draws, such as `b[1]`.
    pub name: String,
    /// Its name in the file, such as `b.1`.
    pub heading: String,
}

/// Reads one file for each chain.
///
/// # Errors
///
/// If there are no paths, or a file cannot be read, has a [`Problem`], or has other columns than
/// the first.
pub fn read(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Run, Error> {
    let paths: Vec<_> = paths
        .into_iter()
        .map(|path| path.as_ref().to_owned())
        .collect();
    let read_all = |runner: &mut mc_run::Runner<'_>| {
        runner.map(paths.len(), |_, chain| Chain::read(&paths[chain]))
    };
    let chains = mc_run::Settings::new(0, (paths.len() == 1).then_some(1)).run(read_all)?;
    let mut chains: Vec<Chain> = chains.into_iter().collect::<Result<_, _>>()?;
    let columns = std::mem::take(&mut chains.first_mut().ok_or(Error::NoFiles)?.columns);

    let (mut warnings, mut seen) = (Vec::new(), HashSet::default());
    for index in 0..chains.len() {
        if index > 0 {
            chains[index].arrange(&columns, &paths[0], &paths[index])?;
        }
        let rows = &chains[index].rows;
        let twin = chains[..index]
            .iter()
            .position(|earlier| same_bits(&earlier.rows, rows));
        let copy = twin
            .filter(|_| !rows.is_empty())
            .map(|twin| FileWarning::SameDraws {
                path: paths[index].clone(),
                earlier: paths[twin].clone(),
            });
        for warning in chains[index].warnings.drain(..).chain(copy) {
            if seen.insert(warning.clone()) {
                warnings.push(warning);
            }
        }
    }

    let names = Arc::new(Columns::new(columns.iter().map(|column| &column.name))?);
    let max_tree_depth = chains.iter().filter_map(|chain| chain.max_tree_depth).min();
    let warm_up = Draws::from_rows(
        Arc::clone(&names),
        chains.iter().map(|chain| &chain.warm_up),
    )?;
    let draws = Draws::from_rows(names, chains.into_iter().map(|chain| chain.rows))?;
    let draws = max_tree_depth
        .into_iter()
        .fold(draws, Draws::with_max_tree_depth);
    let draws = warnings.into_iter().fold(draws, Draws::with_warning);
    Ok(Run {
        draws,
        warm_up,
        columns,
    })
}

fn same_bits(a: &[f64], b: &[f64]) -> bool {
    a.iter()
        .map(|value| value.to_bits())
        .eq(b.iter().map(|value| value.to_bits()))
}
