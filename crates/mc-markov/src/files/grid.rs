//! Cutting delimited text into rows and cells.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};
use memchr::{memchr, memchr_iter};

/// A row that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub line: usize,
    /// Its place in the text, which the limit on a file keeps within 32 bits.
    start: u32,
    end: u32,
}

/// Text in which every separator ends a cell, so that cells can be cut as they are needed.
pub(super) struct Grid<'a> {
    text: Cow<'a, str>,
    separator: u8,
}

impl<'a> Grid<'a> {
    /// The first rows of text that has no quotes.
    pub fn plain(text: &'a str, separator: u8, most_rows: usize) -> (Self, Vec<Row>) {
        let grid = Self {
            text: text.into(),
            separator,
        };
        let mut next = 0;
        let ends = memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
        let rows = ends.zip(1..).map(|(end, line)| Row {
            line,
            start: std::mem::replace(&mut next, end + 1) as u32,
            end: end as u32,
        });
        let rows = rows
            .filter(|&row| grid.content(row).is_some())
            .take(most_rows)
            .collect();
        (grid, rows)
    }

    /// The first rows of any text without a NUL, which then separates the unquoted cells.
    pub fn quoted(text: &'a str, separator: u8, most_rows: usize) -> (Self, Vec<Row>) {
        let mut reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .from_reader(text.as_bytes());
        let (mut bare, mut rows, mut record) = (String::new(), Vec::new(), StringRecord::new());
        // Valid text in memory, with rows of any length, cannot fail to be read.
        while rows.len() < most_rows && reader.read_record(&mut record).unwrap_or(false) {
            if record.as_slice().trim_start().is_empty() {
                continue;
            }
            let line = record.position().map_or(1, |at| {
                let blank = text.as_bytes()[at.byte() as usize..]
                    .iter()
                    .take_while(|&&byte| byte == b'\n');
                at.line() as usize + blank.count()
            });
            let start = bare.len() as u32;
            for cell in record
                .iter()
                .filter(|cell| separator != b' ' || !cell.is_empty())
            {
                // A space before a quote hides it from the reader.
                let quoted = cell
                    .strip_prefix(' ')
                    .and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"'));
                bare.push_str(quoted.unwrap_or(cell));
                bare.push('\0');
            }
            rows.push(Row {
                line,
                start,
                end: bare.len() as u32 - 1,
            });
        }
        (
            Self {
                text: bare.into(),
                separator: 0,
            },
            rows,
        )
    }

    #[inline]
    fn text(&self, row: Row) -> &str {
        &self.text[row.start as usize..row.end as usize]
    }

    /// A row without the blank cells at its end, unless all are blank.
    #[inline]
    fn content(&self, row: Row) -> Option<&str> {
        let is_blank = |c: char| c == char::from(self.separator) || c.is_whitespace();
        Some(self.text(row).trim_end_matches(is_blank)).filter(|text| !text.is_empty())
    }

    /// Whether a row starts with a letter or a digit.
    #[inline]
    pub fn starts_plainly(&self, row: Row) -> bool {
        self.text.as_bytes()[row.start as usize].is_ascii_alphanumeric()
    }

    /// Whether some cell may hold a comma.
    pub fn has_commas(&self) -> bool {
        self.separator != b',' && memchr(b',', self.text.as_bytes()).is_some()
    }

    /// A row's cells, blank ones included.
    #[inline]
    pub fn cells(&self, row: Row) -> Cells<'_> {
        Cells {
            rest: Some(self.text(row)),
            separator: self.separator,
        }
    }

    /// A cell, which is blank past the end of its row.
    #[inline]
    pub fn cell(&self, row: Row, column: usize) -> &str {
        self.cells(row).nth(column).unwrap_or("")
    }

    /// The number of a row's cells, up to the last that is not blank.
    pub fn extent(&self, row: Row) -> usize {
        Cells {
            rest: self.content(row),
            separator: self.separator,
        }
        .count()
    }

    /// A row without its first cells.
    pub fn indented(&self, row: Row, margin: usize) -> Row {
        let mut cells = self.cells(row);
        cells.by_ref().take(margin).for_each(drop);
        Row {
            start: row.end - cells.rest.map_or(0, str::len) as u32,
            ..row
        }
    }
}

/// The trimmed cells of a row. Where spaces separate them, a run of spaces counts as one.
#[derive(Clone)]
pub(super) struct Cells<'a> {
    rest: Option<&'a str>,
    separator: u8,
}

impl<'a> Iterator for Cells<'a> {
    type Item = &'a str;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a str> {
        let mut cell = self.rest.take()?;
        if self.separator == b' ' {
            cell = Some(cell.trim_start_matches(' ')).filter(|rest| !rest.is_empty())?;
        }
        if let Some(end) = memchr(self.separator, cell.as_bytes()) {
            (cell, self.rest) = (&cell[..end], Some(&cell[end + 1..]));
        }
        // Most cells need no trimming, and looking at two bytes is quicker.
        Some(match cell.as_bytes() {
            [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => cell,
            _ => cell.trim(),
        })
    }

    fn count(self) -> usize {
        match self.rest {
            Some(rest) if self.separator != b' ' => {
                1 + memchr_iter(self.separator, rest.as_bytes()).count()
            }
            _ => self.fold(0, |count, _| count + 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use mc_rng::{RngExt, SeedableRng, SimdRng};

    use super::*;

    #[test]
    fn text_without_quotes_is_cut_as_the_csv_reader_cuts_it() {
        const PIECES: [&str; 8] = ["1", "é", ",", ",", " ", "\t", "\n", "\u{a0}"];
        let contents = |(grid, rows): (Grid<'_>, Vec<Row>)| {
            let row = |row: Row| {
                let (cells, sizes) = (grid.cells(row), (grid.extent(row), grid.cells(row).count()));
                (row.line, sizes, Vec::from_iter(cells.map(str::to_owned)))
            };
            Vec::from_iter(rows.into_iter().map(row))
        };
        let mut rng = SimdRng::seed_from_u64(1);
        for &separator in b", \t".iter().cycle().take(1500) {
            let text: String = (0..12).map(|_| PIECES[rng.random_range(0..8)]).collect();
            assert_eq!(
                contents(Grid::plain(&text, separator, 9)),
                contents(Grid::quoted(&text, separator, 9)),
                "{text:?}"
            );
        }
    }
}
