//! Reading one chain's file.

use std::path::Path;

use foldhash::HashMap;

use super::header::Header;
use super::numbers::Marks;
use super::table::Table;
use super::{Column, FileWarning, Problem};
use crate::Error;

pub(super) struct Chain {
    pub columns: Vec<Column>,
    pub warm_up: Vec<f64>,
    /// Draw after draw, with a value for each column.
    pub rows: Vec<f64>,
    pub max_tree_depth: Option<u32>,
    pub warnings: Vec<FileWarning>,
}

impl Chain {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|source| Error::Read {
            path: path.into(),
            source,
        })?;
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        Self::parse(&text, path).map_err(|problem| Error::Csv {
            path: path.into(),
            problem,
        })
    }

    fn parse(text: &str, path: &Path) -> Result<Self, Problem> {
        let (table, comments) = Table::separate(text);
        let (mut header, mut warnings) = (Header::find(&table)?, Vec::new());
        let (mut rows, lines) = match header.read_bare_rows(&table) {
            Some(rows) => (
                rows,
                header
                    .lines_below(&table)
                    .iter()
                    .map(|&(line, _)| line)
                    .collect(),
            ),
            None => read_rows(&table, &mut header, path, &mut warnings)?,
        };
        let width = header.columns.len();
        let above_end = comments
            .adaptation_end
            .map(|end| lines.partition_point(|&line| line < end));

        let warm_up_rows = comments.warm_up_rows(rows.len() / width, above_end)?;
        let warm_up = rows.drain(..warm_up_rows * width).collect();
        let draws = rows.len() / width;
        if let Some(expected) = comments
            .expected_draws()
            .filter(|&expected| draws < expected)
        {
            warnings.push(FileWarning::MissingDraws {
                path: path.into(),
                draws,
                expected,
            });
        }
        if let Some(method @ ("optimize" | "variational" | "pathfinder" | "laplace")) =
            comments.get("method")
        {
            warnings.push(FileWarning::NotMcmc {
                method: method.into(),
            });
            if method == "variational" {
                // Its first row is the approximation's mean, not a draw.
                rows.drain(..width.min(rows.len()));
            }
        }
        let max_tree_depth = comments.max_tree_depth();
        warnings.extend(
            comments
                .warnings
                .into_iter()
                .map(|message| FileWarning::Saved { message }),
        );
        Ok(Self {
            columns: header.columns,
            warm_up,
            rows,
            max_tree_depth,
            warnings,
        })
    }

    /// Puts the values of this file, at `path`, in the order of the `columns` of the file `first`.
    pub fn arrange(&mut self, columns: &[Column], first: &Path, path: &Path) -> Result<(), Error> {
        if self.columns == columns {
            return Ok(());
        }
        let places = |wanted: &[Column], among: &[Column]| -> Result<Vec<usize>, Error> {
            let place_of: HashMap<_, _> =
                among.iter().map(|column| &column.name).zip(0..).collect();
            let place = |Column { name, heading }: &Column| {
                place_of.get(name).copied().ok_or_else(|| Error::Csv {
                    path: path.into(),
                    problem: Problem::DifferentColumns {
                        first: first.into(),
                        heading: heading.clone(),
                    },
                })
            };
            wanted.iter().map(place).collect()
        };
        let sources = places(columns, &self.columns)?;
        places(&self.columns, columns)?;
        for values in [&mut self.warm_up, &mut self.rows] {
            let rows = values.chunks_exact(sources.len());
            *values = rows
                .flat_map(|row| sources.iter().map(|&source| row[source]))
                .collect();
        }
        Ok(())
    }
}

/// The values of rows in any spelling, and the line of each row.
fn read_rows(
    table: &Table<'_>,
    header: &mut Header,
    path: &Path,
    warnings: &mut Vec<FileWarning>,
) -> Result<(Vec<f64>, Vec<usize>), Problem> {
    let remarks = header.leave_out_remarks(table).into_iter();
    warnings.extend(remarks.map(|heading| FileWarning::TextColumn { heading }));
    let (mut rows, mut lines, mut marks) = (Vec::new(), Vec::new(), Marks::default());
    let mut records = table.records();
    while let Some((line, record)) = records.next() {
        if line <= header.line {
            continue;
        }
        if table.unterminated == Some(line) && header.is_cut_short(record) {
            warnings.push(FileWarning::UnfinishedRow {
                path: path.into(),
                line,
            });
            break;
        }
        header.read_row(line, record, &mut marks, &mut rows)?;
        lines.push(line);
    }
    marks.check()?;
    Ok((rows, lines))
}
