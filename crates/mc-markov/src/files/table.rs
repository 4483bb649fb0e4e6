//! Delimited text as a table: its separator, its header, and its body without titles or notes.

use std::ops::{Deref, Range};

use memchr::memchr;

use super::cell::number;
use super::grid::{Grid, Row};
use super::malformed;
use crate::Result;

/// Rows, and cells of each, in which to look for the separator and the header.
pub(super) const SAMPLE: usize = 40;

pub(super) struct Table<'a> {
    grid: Grid<'a>,
    rows: Vec<Row>,
    /// The row of words above the body, if there is one.
    pub header: Option<Row>,
    /// Whether the header is a comment, and so may be only a remark.
    pub header_is_comment: bool,
    width: usize,
    /// Whether 1,234 might mean a thousand and more.
    large_numbers: bool,
}

impl<'a> Deref for Table<'a> {
    type Target = Grid<'a>;

    fn deref(&self) -> &Grid<'a> {
        &self.grid
    }
}

/// The candidate that cuts the most numbers from the `first_rows`, or else a comma.
fn separator<'a>(candidates: &[u8], first_rows: impl Fn(u8) -> (Grid<'a>, Vec<Row>)) -> u8 {
    let (mut separator, mut best) = (b',', 0);
    for &candidate in candidates.iter().filter(|_| candidates != b",") {
        let (grid, rows) = first_rows(candidate);
        // A stray quote shows that a candidate has cut into a quoted name.
        let clean = |row: Row| candidate == b',' || !grid.cells(row).any(|cell| cell.contains('"'));
        let numbers = rows
            .iter()
            .filter(|&&row| grid.cells(row).nth(1).is_some() && clean(row))
            .flat_map(|&row| grid.cells(row).filter(|cell| !cell.is_empty()).take(SAMPLE))
            .filter(|cell| number(cell).is_some())
            .count();
        // Names may hold spaces and digits, so spaces separate only where nothing else does.
        if numbers > best && (candidate != b' ' || 2 * best < rows.len()) {
            (separator, best) = (candidate, numbers);
        }
    }
    separator
}

impl<'a> Table<'a> {
    pub fn new(text: &'a str, large_numbers: bool) -> Result<Self> {
        let occurs = |byte: &u8| memchr(*byte, text.as_bytes()).is_some();
        let cut = if occurs(&b'"') {
            Grid::quoted
        } else {
            Grid::plain
        };
        let candidates: Vec<u8> = b"\t;|, ".iter().copied().filter(occurs).collect();
        let separator = separator(&candidates, |candidate| cut(text, candidate, SAMPLE));
        let (grid, rows) = cut(text, separator, usize::MAX);
        let mut table = Self {
            grid,
            rows,
            header: None,
            header_is_comment: false,
            width: 0,
            large_numbers,
        };
        table.find_body()?;
        Ok(table)
    }

    fn filled(&self, row: Row) -> usize {
        self.cells(row).filter(|cell| !cell.is_empty()).count()
    }

    fn has_number(&self, row: Row) -> bool {
        self.cells(row).any(|cell| number(cell).is_some())
    }

    fn find_body(&mut self) -> Result<()> {
        let mut rows = std::mem::take(&mut self.rows);
        let comment = |row: Row| self.cell(row, 0).starts_with('#');
        // A state's name may start with #, but then numbers alone follow it.
        let remark = |row: Row| match self.cell(row, 0) {
            first if first.starts_with('#') => {
                first == "#" || first.starts_with("# ") || !self.has_number(row)
            }
            _ => self.filled(row) == 1 && !self.has_number(row),
        };
        let Some(mut first) = rows
            .iter()
            .position(|&row| !remark(row) && self.has_number(row))
        else {
            return Err(malformed(
                rows.last().map_or(1, |row| row.line),
                "the file holds no rows of numbers",
            ));
        };
        // The header is a row of words that no title above it is wider than, and that no row of
        // numbers above it is as wide as. Failing that it is the last comment, as NumPy writes it.
        let alone = rows.len() == first + 1;
        let (mut header, mut needed) = (None, if alone { 1 } else { 2 });
        for (at, &row) in rows.iter().enumerate().take(SAMPLE.min(rows.len() - 1)) {
            if comment(row) || self.filled(row) < needed {
                continue;
            }
            if self.has_number(row) {
                needed = self.filled(row) + 1;
            } else {
                (header, needed) = (Some(at), self.filled(row));
            }
        }
        first = header.map_or(first, |at| at + 1);
        let header = header
            .map(|at| rows[at])
            .or_else(|| rows[..first].last().copied().filter(|&row| comment(row)));
        let header_is_comment = header.is_some_and(comment);
        rows.drain(..first);
        let mut width = 0;
        rows.retain(|&row| {
            let extent = self.extent(row);
            // Spares most rows the closer look.
            let kept = extent > 1 && self.starts_plainly(row) || !remark(row);
            width = width.max(if kept { extent } else { 0 });
            kept
        });
        if rows.is_empty() {
            return Err(malformed(
                header.map_or(1, |row| row.line),
                "no rows of numbers follow the header",
            ));
        }
        // Columns that are blank throughout are a margin.
        let indent = |&row: &Row| self.cells(row).take_while(|cell| cell.is_empty()).count();
        let has_margin = rows.iter().all(|row| indent(row) > 0);
        let indents = rows.iter().chain(&header).map(indent);
        let margin = if has_margin {
            indents.min().unwrap_or(0)
        } else {
            0
        };
        if margin > 0 {
            rows.iter_mut()
                .for_each(|row| *row = self.indented(*row, margin));
        }
        self.header =
            header.map(|row| self.indented(row, margin + usize::from(self.cell(row, 0) == "#")));
        (self.header_is_comment, self.rows, self.width) = (header_is_comment, rows, width - margin);
        Ok(())
    }

    /// Refuses commas in the numbers of these rows and columns if all could be marking thousands.
    pub fn check_commas(&self, rows: &[Row], columns: Range<usize>) -> Result<()> {
        if !(self.large_numbers && self.has_commas()) {
            return Ok(());
        }
        let cells = rows.iter().flat_map(|&row| {
            let cells = self.cells(row).take(columns.end).skip(columns.start);
            cells.map(move |cell| (row.line, cell))
        });
        let mut with_commas =
            cells.filter(|(_, cell)| cell.contains(',') && number(cell).is_some());
        let could_group = |cell: &str| {
            let (before, after) = cell
                .trim_start_matches('-')
                .split_once(',')
                .unwrap_or_default();
            before.len() <= 3 && !before.starts_with('0') && after.len() == 3
        };
        match with_commas.next() {
            Some((line, cell))
                if could_group(cell) && with_commas.all(|(_, cell)| could_group(cell)) =>
            {
                Err(malformed(
                    line,
                    format!(
                        "the comma in {cell} may mark decimals or thousands; use a decimal point and no grouping"
                    ),
                ))
            }
            _ => Ok(()),
        }
    }

    /// The rows under the header. There is at least one.
    pub fn body(&self) -> &[Row] {
        &self.rows
    }

    /// The columns of the body, up to the last that is used.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn column(&self, rows: &[Row], column: usize) -> impl Iterator<Item = &str> + Clone {
        rows.iter().map(move |&row| self.cell(row, column))
    }

    /// The header's words, without the mark of a comment.
    pub fn words(&self, header: Row) -> Vec<&str> {
        let mut words: Vec<&str> = self.cells(header).take(self.extent(header)).collect();
        if let (Some(first), true) = (words.first_mut(), self.header_is_comment) {
            *first = first.trim_start_matches(['#', ' ']);
        }
        words
    }
}
