//! Everything that can go wrong, with the thing, the rule and the value.

use crate::check::SUM_TOLERANCE;

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a chain could not be built, or a question about it could not be answered.
///
/// States and rows count from 0, and the lines of a file from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// There are no states.
    #[error("a chain needs at least one state, got none")]
    Empty,
    /// A row has the wrong length.
    #[error("the matrix must be square, but row {row} of {rows} has length {entries}")]
    NotSquare {
        row: usize,
        rows: usize,
        entries: usize,
    },
    /// An entry is negative, infinite or NaN.
    #[error("entry ({from}, {to}) must be finite and non-negative, got {value:?}")]
    Entry { from: usize, to: usize, value: f64 },
    /// A row of probabilities does not sum to 1.
    #[error("row {row} of the transition matrix sums to {}, expected 1 within {SUM_TOLERANCE:e}{}", Short(*sum),
        if *sum == 0.0 { "; an absorbing state needs a move to itself" } else { "" })]
    RowSum { row: usize, sum: f64 },
    /// The columns have the sums that the rows should have.
    #[error(
        "row {row} of the matrix sums to {}, but every column sums to {expected}; \
         transpose it, so that each row holds the moves out of one state", Short(*sum)
    )]
    Transposed { row: usize, sum: f64, expected: f64 },
    /// Rates or counts were given as probabilities.
    #[error(
        "row {row} of the transition matrix sums to {}, expected 1; if the entries are rates, \
         build a RateChain, and if they are counts or weights, use Chain::from_weights", Short(*sum)
    )]
    NotProbabilities { row: usize, sum: f64 },
    /// Probabilities were given as rates.
    #[error("every row sums to 1, so these are probabilities, not rates; build a Chain")]
    NotRates,
    /// A generator's diagonal disagrees with the rest of its row.
    #[error("entry ({row}, {row}) of the generator must be 0 or minus the row's other rates, {}, got {value:?}", Short(-*rates))]
    Diagonal { row: usize, value: f64, rates: f64 },
    /// The weights or rates out of a state have no usable total.
    #[error("the weights out of state {state} must have a finite, positive total, got {total:?}")]
    Total { state: usize, total: f64 },
    /// A state's number is past the last.
    #[error("state must be below {states}, the number of states, got {state}")]
    State { state: usize, states: usize },
    /// No state has this name.
    #[error("no state is named {name:?}")]
    UnknownName { name: String },
    /// A name is blank or used twice.
    #[error("state names must be distinct and not blank, got {name:?} for state {state}")]
    Name { state: usize, name: String },
    /// An argument does not have one entry for each state.
    #[error("{what} must have one entry for each of the {states} states, got {entries}")]
    Length {
        what: &'static str,
        states: usize,
        entries: usize,
    },
    /// One entry of an argument is out of range.
    #[error("entry {state} of {what} must be {rule}, got {value:?}")]
    Element {
        what: &'static str,
        state: usize,
        rule: &'static str,
        value: f64,
    },
    /// An argument is out of range.
    #[error("{name} must be {rule}, got {value:?}")]
    Parameter {
        name: &'static str,
        rule: &'static str,
        value: f64,
    },
    /// The question needs a single stationary law.
    #[error(
        "the chain has {classes} closed classes, so its stationary law is not unique; \
         stationary_laws gives one for each"
    )]
    NotUnique { classes: usize },
    /// The question needs every state to be recurrent.
    #[error("every state must be recurrent, but state {state} is transient")]
    Transient { state: usize },
    /// The question needs the chain to converge.
    #[error("the chain has period {period}, so its law never settles; its lazy chain's does")]
    Periodic { period: usize },
    /// The data say nothing about where a state leads.
    #[error(
        "no move out of state {name:?} was observed (unobserved states: {states}); \
         chain_absorbing_unobserved makes them absorbing"
    )]
    Unobserved {
        state: usize,
        name: String,
        states: usize,
    },
    /// An input, an answer or the work for it passes a limit.
    #[error("{what} needs {} {unit}, and the limit is {}", Short(*needed), Short(*limit))]
    TooLarge {
        what: &'static str,
        needed: f64,
        limit: f64,
        unit: &'static str,
    },
    /// An iteration used up its budget.
    #[error("{what} did not converge: {reason}")]
    NotConverged { what: &'static str, reason: String },
    /// A file breaks its format, or can be read in two ways.
    #[error("line {line}: {reason}")]
    Parse { line: usize, reason: String },
    /// A file is well formed, but the moves out of one state are not valid.
    #[error("line {line}, state {name:?}: {cause}")]
    FileRow {
        line: usize,
        name: String,
        cause: Box<Error>,
    },
    /// The successors that a function gave for one state are not valid.
    #[error("in the successors of {state}: {cause}")]
    Successors { state: String, cause: Box<Error> },
    /// Reading or writing failed.
    #[error("{message}")]
    Io {
        kind: std::io::ErrorKind,
        message: String,
    },
    /// The threads could not start.
    #[error(transparent)]
    Run(#[from] mc_run::Error),
}

impl Error {
    /// The row of the matrix that is at fault, if one is.
    pub(crate) fn row(&self) -> Option<usize> {
        match *self {
            Self::RowSum { row, .. }
            | Self::NotProbabilities { row, .. }
            | Self::Diagonal { row, .. }
            | Self::Entry { from: row, .. }
            | Self::Total { state: row, .. } => Some(row),
            _ => None,
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io {
            kind: error.kind(),
            message: error.to_string(),
        }
    }
}

/// Prints twelve digits by default, so that a sum of 0.97 is not shown as 0.9700000000000001.
pub(crate) struct Short(pub f64);

impl std::fmt::Display for Short {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let digits = formatter.precision().unwrap_or(12);
        let rounded = round_probability(self.0, digits).unwrap_or_else(|| {
            format!("{:.*e}", digits - 1, self.0)
                .parse()
                .unwrap_or(self.0)
        });
        if rounded == 0.0 || (1e-5..1e7).contains(&rounded.abs()) {
            write!(formatter, "{rounded}")
        } else {
            write!(formatter, "{rounded:e}")
        }
    }
}

/// Rounds by an exact power of ten, which is quicker than printing and parsing. It declines a tie,
/// since the product may have been rounded onto it.
fn round_probability(value: f64, digits: usize) -> Option<f64> {
    if !(1e-5..=1.0).contains(&value) {
        return None;
    }
    let least = 10_u64.pow(digits as u32 - 1) as f64;
    let mut scale = least;
    while value * scale < least {
        scale *= 10.0;
    }
    let whole = (value * scale).round();
    (whole - value * scale != 0.5).then(|| whole / scale)
}

#[cfg(test)]
mod tests {
    use super::Short;

    #[test]
    fn a_probability_is_rounded_as_printing_rounds_it() {
        for value in (1..=64_000).map(|step| f64::from(step) / 64_000.0) {
            for digits in [4, 12] {
                let expected: f64 = format!("{value:.*e}", digits - 1).parse().unwrap();
                assert_eq!(format!("{:.digits$}", Short(value)), expected.to_string());
            }
        }
    }
}
