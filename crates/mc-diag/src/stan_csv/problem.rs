//! What can be wrong with a file.

use std::path::PathBuf;

/// Why a file is not Stan CSV. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// There is nothing but comments and blank lines.
    #[error("there is no header and no draw")]
    Empty,
    /// The first row holds numbers, not names.
    #[error("line {line} holds numbers, but a row of column names must come first")]
    NoHeader {
        /// The line.
        line: usize,
    },
    /// The header is not text in an encoding that is read.
    #[error("the header on line {line} is not UTF-8 text; save the file as CSV in UTF-8")]
    Encoding {
        /// The line.
        line: usize,
    },
    /// Two columns have one name.
    #[error("column names must differ, got `{name}` twice on line {line}")]
    RepeatedName {
        /// The header's line.
        line: usize,
        /// The name.
        name: String,
    },
    /// A value has no name above it.
    #[error("line {line} has `{text}` in column {column}, which has no name in the header")]
    Unnamed {
        /// The line.
        line: usize,
        /// The column.
        column: usize,
        /// The cell.
        text: String,
    },
    /// A cell is empty, or its row ends early.
    #[error("line {line} has no value for `{heading}`; write NaN where there is none")]
    Missing {
        /// The line.
        line: usize,
        /// The column's name in the file.
        heading: String,
    },
    /// A cell does not hold a number.
    #[error(
        "`{heading}` on line {line} must be a number, NaN or inf, got `{text}`{}",
        hint(heading, text)
    )]
    NotANumber {
        /// The line.
        line: usize,
        /// The column's name in the file.
        heading: String,
        /// The cell.
        text: String,
    },
    /// The file does not show whether a comma or point marks decimals or thousands.
    #[error(
        "`{text}` on line {line} could have a decimal mark or a thousands separator; \
         save the file with one kind of decimal mark and no digit grouping"
    )]
    AmbiguousNumber {
        /// The line.
        line: usize,
        /// The cell.
        text: String,
    },
    /// Warm-up draws were saved, and nothing says where they end.
    #[error(
        "warm-up draws were saved, but nothing says how many; restore the comment \
         `# num_warmup = …` or `# Adaptation terminated`"
    )]
    UnknownWarmUp,
    /// This file and the first have different columns.
    #[error("every chain must have the same columns, but only one of this file and {} has `{heading}`", first.display())]
    DifferentColumns {
        /// The first file.
        first: PathBuf,
        /// A column that one of the two lacks.
        heading: String,
    },
}

fn hint(heading: &str, text: &str) -> &'static str {
    if text == heading {
        "; the header is repeated, and each chain needs a file of its own"
    } else if text == "#NAME?" {
        "; a spreadsheet may have taken -inf for a formula"
    } else if text.matches(['.', ',']).count() > 1 {
        "; a spreadsheet may have grouped its digits or taken it for a date"
    } else {
        ""
    }
}

/// What [`read`](super::read) attaches to the draws, to be repeated in their summary.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum FileWarning {
    /// The file ends in the middle of a row, which was left out.
    #[error("{} ends in the middle of line {line}, which was left out; if the run is still going, read it again later", path.display())]
    UnfinishedRow {
        /// The file.
        path: PathBuf,
        /// The line, counting from 1.
        line: usize,
    },
    /// The file has fewer draws than its settings promise.
    #[error("{} has {draws} of the {expected} draws in its settings; if it was cut short, check its last row and run it again", path.display())]
    MissingDraws {
        /// The file.
        path: PathBuf,
        /// How many it has.
        draws: usize,
        /// How many it should have.
        expected: usize,
    },
    /// A column holds text and no number, and was left out.
    #[error("the column `{heading}` holds text and no number, so it was left out")]
    TextColumn {
        /// Its name in the file.
        heading: String,
    },
    /// Two files hold the same draws.
    #[error("{} has the same draws as {}, which flatters R-hat and ESS; leave one out, and give each chain its own id", path.display(), earlier.display())]
    SameDraws {
        /// The later file.
        path: PathBuf,
        /// The earlier one.
        earlier: PathBuf,
    },
    /// The rows come from an optimiser or an approximation.
    #[error(
        "the rows come from Stan's `{method}` method, not MCMC, so R-hat and ESS do not show how near the posterior they are; check them against `sample`"
    )]
    NotMcmc {
        /// The method.
        method: String,
    },
    /// A sampler's warning was saved in the file.
    #[error("{message}")]
    Saved {
        /// Its text.
        message: String,
    },
}
