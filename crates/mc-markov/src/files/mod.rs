//! Reading and writing chains.

mod cell;
mod grid;
mod list;
mod market;
mod square;
mod table;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memchr::{memchr, memmem};

use self::table::Table;
use crate::limits::at_most;
use crate::matrix::Matrix;
use crate::number::{largest, sum};
use crate::{
    DEFAULT_MEMORY_LIMIT, Discrete, Error, MarkovChain, Result, SUM_TOLERANCE, Time, check,
};

/// The layout of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// CSV with a row and a column for each state, with or without names. It is read as dense.
    Matrix,
    /// CSV with a line for each move: from, to, and probability or rate. It is read as sparse.
    List,
    /// Matrix Market, which has no names. Its coordinate form is sparse, and its array form dense.
    MatrixMarket,
}

/// A chain that was read from a file, and what reading did to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded<T: Time = Discrete> {
    /// The chain, with the file's names.
    pub chain: MarkovChain<T>,
    /// The file's layout.
    pub format: Format,
    /// Present if the file's numbers were rounded, so that rows had to be mended.
    pub rescaled: Option<Rescaled>,
}

/// Rows that missed their sum by no more than rounding explains. Probabilities were scaled to sum
/// to 1; rates were kept, and the diagonal was recomputed from them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rescaled {
    /// How many rows.
    pub rows: usize,
    /// The most by which one missed.
    pub largest_gap: f64,
}

/// A matrix as a file gave it, before its rows are checked.
struct Parsed {
    matrix: Matrix,
    format: Format,
    names: Option<Vec<String>>,
    /// The first line that mentions each state.
    lines: Vec<usize>,
    /// The finest decimal place that any entry shows.
    decimals: i32,
    /// What to report if a name that looks like a slip for another turns out to matter.
    misspelling: Option<Error>,
}

fn malformed(line: usize, reason: impl Into<String>) -> Error {
    Error::Parse {
        line,
        reason: reason.into(),
    }
}

/// Reads no more than shows that the limit is passed.
fn read_all(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected.min(DEFAULT_MEMORY_LIMIT) as usize + 1);
    reader
        .take(DEFAULT_MEMORY_LIMIT + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// # Files
///
/// The crate's front page describes [what is accepted](crate#read-and-write-files).
impl<T: Time> MarkovChain<T> {
    /// Reads a file in any [`Format`], which is told from its contents.
    ///
    /// # Errors
    ///
    /// As [`read_from`](Self::read_from).
    pub fn read(path: impl AsRef<Path>) -> Result<Loaded<T>> {
        let path = path.as_ref();
        let bytes = File::open(path).and_then(|file| read_all(&file, file.metadata()?.len()));
        let bytes = bytes.map_err(|error| Error::Io {
            kind: error.kind(),
            message: format!("cannot read {}: {error}", path.display()),
        })?;
        Self::parse(&bytes, None)
    }

    /// Reads a chain in the given format, or with `None`, in whichever the contents show.
    ///
    /// ```
    /// let text = "from,to,probability\nrain,sun,1\nsun,rain,0.25\nsun,sun,0.75\n";
    /// let chain = mc_markov::Chain::read_from(text.as_bytes(), None)?.chain;
    /// assert_eq!(chain.stationary()?[chain.state("rain")?], 0.2);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If reading fails, or the contents pass 3 GiB, are malformed or ambiguous, or are not a valid
    /// chain. The error gives the line.
    pub fn read_from(reader: impl Read, format: Option<Format>) -> Result<Loaded<T>> {
        Self::parse(&read_all(reader, 0)?, format)
    }

    fn parse(bytes: &[u8], format: Option<Format>) -> Result<Loaded<T>> {
        let (mut text, _, _) = encoding_rs::UTF_8.decode(bytes);
        let size = bytes.len().max(text.len()) as f64;
        at_most(
            "the file",
            size,
            DEFAULT_MEMORY_LIMIT as f64,
            "bytes or more",
        )?;
        if memchr(b'\r', text.as_bytes()).is_some() {
            text = Vec::from_iter(text.lines())
                .join("\n")
                .replace('\r', "\n")
                .into();
        }
        let find = |mark: &str| memmem::find(text.as_bytes(), mark.as_bytes());
        if let Some(at) = find("\u{FFFD}").or_else(|| find("\0")) {
            let line = 1 + text[..at].matches('\n').count();
            return Err(malformed(
                line,
                "this is not UTF-8 text; save the file as CSV UTF-8",
            ));
        }
        match format {
            Some(Format::MatrixMarket) => Self::load(market::parse(&text)?),
            None if market::has_banner(&text) => Self::load(market::parse(&text)?),
            _ => Self::load_table(&Table::new(&text, T::CONTINUOUS)?, format),
        }
    }

    fn load_table(table: &Table, format: Option<Format>) -> Result<Loaded<T>> {
        let as_matrix = || square::parse(table).and_then(Self::load);
        let as_list = || list::parse(table).and_then(Self::load);
        let looks_square = || {
            table.body().len() == table.width()
                && table
                    .column(table.body(), 1)
                    .any(|cell| cell::number(cell).is_some())
        };
        match format {
            Some(Format::List) => as_list(),
            Some(_) => as_matrix(),
            None if list::has_header(table) => {
                as_list().or_else(|error| as_matrix().or(Err(error)))
            }
            None if !list::could_be(table) => as_matrix(),
            None if table.header.is_none() && table.body().len() > table.width() + 1 => as_list(),
            None => match (as_matrix(), as_list()) {
                (Ok(_), Ok(_)) => Err(malformed(
                    table.body()[0].line,
                    "this is valid both as a matrix and as a list of moves; \
                     add the states' names, or the header from,to,value",
                )),
                (Ok(loaded), _) | (_, Ok(loaded)) => Ok(loaded),
                (Err(error), _) if looks_square() => Err(error),
                (_, Err(error)) => Err(error),
            },
        }
    }

    fn load(parsed: Parsed) -> Result<Loaded<T>> {
        /// The most by which rounding may be blamed for a row of probabilities missing 1.
        const MOST_ROUNDING: f64 = 0.01;
        let Parsed {
            mut matrix,
            format,
            names,
            lines,
            decimals,
            misspelling,
        } = parsed;
        let locate = |error: Error| match error.row() {
            Some(row) => misspelling.clone().unwrap_or_else(|| {
                let name = names
                    .as_ref()
                    .map_or_else(|| row.to_string(), |names| names[row].clone());
                Error::FileRow {
                    line: lines[row],
                    name,
                    cause: Box::new(error),
                }
            }),
            None => error,
        };
        let rounding = |entries: usize| 0.5 * libm::exp10(-f64::from(decimals)) * entries as f64;
        let slack = |entries| rounding(entries).min(MOST_ROUNDING) + 1e-14;
        let gap = |row: usize| match T::CONTINUOUS {
            true if matrix.get(row, row) >= 0.0 => None,
            true => Some(sum(matrix.values(row)).abs())
                .filter(|gap| *gap > SUM_TOLERANCE * matrix.leaving(row)),
            false => Some((sum(matrix.values(row)) - 1.0).abs()).filter(|gap| *gap > SUM_TOLERANCE),
        };
        let gaps: Vec<f64> = (0..matrix.size()).filter_map(gap).collect();
        let rescaled = (!gaps.is_empty()).then(|| Rescaled {
            rows: gaps.len(),
            largest_gap: largest(gaps),
        });
        if T::CONTINUOUS {
            // Rates have no sum that would show whether the two names are one state.
            misspelling.clone().map_or(Ok(()), Err)?;
            check::not_probabilities(&matrix, &slack)?;
            matrix = check::rates(&matrix, &rounding).map_err(locate)?;
        } else {
            check::probabilities(&matrix, &slack).map_err(locate)?;
            if rescaled.is_some() {
                matrix.normalise_rows();
            }
        }
        let mut chain = Self::unchecked(matrix);
        if let Some(names) = names {
            chain = chain.with_names(names)?;
        }
        Ok(Loaded {
            chain,
            format,
            rescaled,
        })
    }
}
