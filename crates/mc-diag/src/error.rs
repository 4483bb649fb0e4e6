//! The crate's error type.

use std::path::PathBuf;

use crate::Undefined;
use crate::stan_csv::Problem;

/// What can go wrong in building, querying, reading or writing draws.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no names, and so nothing to store.
    #[error("draws need at least one name, got none")]
    NoNames,
    /// A name is empty.
    #[error("name {index} (counting from 0) is empty")]
    EmptyName {
        /// Its position.
        index: usize,
    },
    /// Two columns have one name.
    #[error("names must differ, got `{name}` twice")]
    RepeatedName {
        /// The name.
        name: String,
    },
    /// A chain's values do not make whole draws.
    #[error(
        "{} has {values} values, expected one for each of the {names} names in every draw",
        chain.map_or("the slice".into(), |chain| format!("chain {chain}"))
    )]
    ChainShape {
        /// The chain, if there are several.
        chain: Option<usize>,
        /// How many values it has.
        values: usize,
        /// How many names there are.
        names: usize,
    },
    /// Columns do not hold one value for each name and draw.
    #[error(
        "the columns have {values} values, expected one for each of {names} names and {draws} draws"
    )]
    ColumnShape {
        /// How many values there are.
        values: usize,
        /// How many names there are.
        names: usize,
        /// How many draws the chains have in all.
        draws: usize,
    },
    /// The draws of an array or a running chain do not match the names.
    #[error("a draw has {columns} values, expected one for each of the {names} names")]
    DrawShape {
        /// How many values a draw has.
        columns: usize,
        /// How many names there are.
        names: usize,
    },
    /// A count is 0 or too large.
    #[error("{name} must be from 1 to {most}, got {value}")]
    Count {
        /// What is counted.
        name: &'static str,
        /// The count asked for.
        value: usize,
        /// The limit.
        most: usize,
    },
    /// Nothing has the name asked for.
    #[error("nothing is named `{name}`; the variables are {known}")]
    UnknownName {
        /// The name asked for.
        name: String,
        /// The first few names that exist, the most alike first.
        known: String,
    },
    /// The elements of a vector or matrix have other variables among them.
    #[error(
        "the elements of `{name}` are not next to each other; take them one by one with `trace`"
    )]
    ScatteredElements {
        /// The name asked for.
        name: String,
    },
    /// There is no chain with the index asked for.
    #[error("chain index must be below {chains}, got {chain}")]
    UnknownChain {
        /// The index asked for.
        chain: usize,
        /// How many chains there are.
        chains: usize,
    },
    /// A rectangular view was asked of chains that differ in length.
    #[error(
        "chains of lengths {lengths:?} do not form a rectangle; cut them to the shortest with `window`, or take them one by one"
    )]
    UnequalChains {
        /// The length of each chain.
        lengths: Vec<usize>,
    },
    /// Two sets of draws that go together differ in their chains.
    #[error(
        "the log likelihood must have chains of lengths {expected:?}, as the draws do, got {lengths:?}"
    )]
    DifferentDraws {
        /// The lengths given.
        lengths: Vec<usize>,
        /// Those of the draws.
        expected: Vec<usize>,
    },
    /// A plot would be empty.
    #[error("there are no {missing} to plot")]
    NothingToPlot {
        /// What there is none of.
        missing: &'static str,
    },
    /// A correlation is outside [−1, 1].
    #[error("the autocorrelation at lag {lag} must be between -1 and 1, got {value}")]
    Correlation {
        /// The lag.
        lag: usize,
        /// The value given.
        value: f64,
    },
    /// No stationary series has these autocorrelations.
    #[error(
        "these autocorrelations give the mean a negative variance, {factor} times that of independent draws"
    )]
    NegativeVariance {
        /// The ratio of the two variances.
        factor: f64,
    },
    /// No files were given to read.
    #[error("a file for at least one chain is needed, got none")]
    NoFiles,
    /// A file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file could not be written, or exists already.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file differs from what it held at a [`Mark`](crate::stan_csv::Mark).
    #[error("{} does not start with the {draws} draws that were written to it; restore it, or start the run again", path.display())]
    ChangedFile {
        /// The file.
        path: PathBuf,
        /// The draws before the mark.
        draws: u64,
    },
    /// A file is not Stan CSV.
    #[error("{}: {problem}", path.display())]
    Csv {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, and where.
        problem: Problem,
    },
    /// The threads asked for could not be used.
    #[error(transparent)]
    Run(#[from] mc_run::Error),
    /// A statistic has no value.
    #[error(transparent)]
    Undefined(#[from] Undefined),
}

pub(crate) fn require_count(name: &'static str, value: usize, most: usize) -> Result<(), Error> {
    if !(1..=most).contains(&value) {
        return Err(Error::Count { name, value, most });
    }
    Ok(())
}

/// Lists the first few names and counts the rest.
pub(crate) fn list_names(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}
