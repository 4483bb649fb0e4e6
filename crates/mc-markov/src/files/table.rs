//! Delimited text as a table: its separator, its header, and its body without titles or notes.

use csv::{ReaderBuilder, StringRecord};

use super::cell::number;
use super::malformed;
use crate::Result;

/// Rows, and cells of each, in which to look for the separator and the header.
const SAMPLE: usize = 40;

/// A row that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub line: usize,
    start: usize,
    /// Its cells, blank ones included.
    pub len: usize,
}

pub(super) struct Table {
    /// Every cell, row after row.
    cells: StringRecord,
    rows: Vec<Row>,
    /// The row of words above the body, if there is one.
    pub header: Option<Row>,
    /// Whether the header is a comment, and so may be only a remark.
    pub header_is_comment: bool,
    width: usize,
}

impl Table {
    /// With `large_numbers`, 1,234 might mean a thousand and more.
    pub fn new(text: &str, large_numbers: bool) -> Result<Self> {
        let sample = |separator| Self::split(text, separator, SAMPLE);
        let (mut separator, mut best) = (b',', 0);
        for candidate in [b'\t', b';', b'|', b',', b' '] {
            let table = sample(candidate);
            // A stray quote shows that a candidate has cut into a quoted name.
            let clean =
                |row: Row| candidate == b',' || !table.cells(row).any(|cell| cell.contains('"'));
            let split = table.rows.iter().filter(|&&row| row.len > 1 && clean(row));
            let numbers = split
                .flat_map(|&row| {
                    table
                        .cells(row)
                        .filter(|cell| !cell.is_empty())
                        .take(SAMPLE)
                })
                .filter(|cell| number(cell).is_some())
                .count();
            // Names may hold spaces and digits, so spaces separate only where nothing else does.
            if numbers > best && (candidate != b' ' || 2 * best < table.rows.len()) {
                (separator, best) = (candidate, numbers);
            }
        }
        let mut table = Self::split(text, separator, usize::MAX);
        table.find_body()?;
        if large_numbers {
            table.check_commas()?;
        }
        Ok(table)
    }

    fn split(text: &str, separator: u8, most_rows: usize) -> Self {
        let mut reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .from_reader(text.as_bytes());
        let (mut cells, mut rows, mut record) =
            (StringRecord::new(), Vec::new(), StringRecord::new());
        // Valid text in memory, with rows of any length, cannot fail to be read.
        while rows.len() < most_rows && reader.read_record(&mut record).unwrap_or(false) {
            if record.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            let line = record.position().map_or(1, |at| {
                let blank = text.as_bytes()[at.byte() as usize..]
                    .iter()
                    .take_while(|&&byte| byte == b'\n');
                at.line() as usize + blank.count()
            });
            let start = cells.len();
            for cell in record
                .iter()
                .filter(|cell| separator != b' ' || !cell.is_empty())
            {
                // A space before a quote hides it from the reader.
                let quoted = cell
                    .strip_prefix(' ')
                    .and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"'));
                cells.push_field(quoted.unwrap_or(cell).trim());
            }
            rows.push(Row {
                line,
                start,
                len: cells.len() - start,
            });
        }
        Self {
            cells,
            rows,
            header: None,
            header_is_comment: false,
            width: 0,
        }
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
        let remark = |row: Row| match comment(row) {
            true => {
                self.cell(row, 0).len() == 1
                    || self.cell(row, 0).starts_with("# ")
                    || !self.has_number(row)
            }
            false => !self.has_number(row) && self.filled(row) == 1,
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
        rows.retain(|&row| !remark(row));
        if rows.is_empty() {
            return Err(malformed(
                header.map_or(1, |row| row.line),
                "no rows of numbers follow the header",
            ));
        }
        // Columns that are blank throughout are a margin.
        let indent = |&row: &Row| self.cells(row).take_while(|cell| cell.is_empty()).count();
        let margin = rows.iter().chain(&header).map(indent).min().unwrap_or(0);
        let inside = |row: Row, margin: usize| Row {
            start: row.start + margin,
            len: row.len - margin,
            ..row
        };
        self.header = header.map(|row| inside(row, margin + usize::from(self.cell(row, 0) == "#")));
        self.header_is_comment = header_is_comment;
        self.rows = rows.into_iter().map(|row| inside(row, margin)).collect();
        self.width = self
            .rows
            .iter()
            .map(|&row| self.extent(row))
            .max()
            .unwrap_or(0);
        Ok(())
    }

    /// Refuses commas in numbers if all of them could be marking thousands.
    fn check_commas(&self) -> Result<()> {
        let cells = || {
            self.rows
                .iter()
                .flat_map(|&row| self.cells(row).map(move |cell| (row.line, cell)))
        };
        let mut with_commas =
            cells().filter(|(_, cell)| cell.contains(',') && number(cell).is_some());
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

    /// A row's cells, up to the last that is not blank.
    pub fn extent(&self, row: Row) -> usize {
        (0..row.len)
            .rfind(|&column| !self.cell(row, column).is_empty())
            .map_or(0, |last| last + 1)
    }

    /// A cell, which is blank past the end of its row.
    #[inline]
    pub fn cell(&self, row: Row, column: usize) -> &str {
        if column < row.len {
            &self.cells[row.start + column]
        } else {
            ""
        }
    }

    pub fn cells(&self, row: Row) -> impl Iterator<Item = &str> + Clone {
        (0..row.len).map(move |column| self.cell(row, column))
    }

    pub fn column<'a>(
        &'a self,
        rows: &'a [Row],
        column: usize,
    ) -> impl Iterator<Item = &'a str> + Clone {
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
