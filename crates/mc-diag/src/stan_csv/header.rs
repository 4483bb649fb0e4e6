//! Finding a table's header, and reading rows by it.

use csv::StringRecord;
use memchr::memchr_iter;

use super::names::name_of;
use super::numbers::{Marks, parse};
use super::table::Table;
use super::{Column, Problem};
use crate::{Error, check_names};

pub(super) struct Header {
    pub line: usize,
    pub columns: Vec<Column>,
    /// The cell that holds each column.
    places: Vec<usize>,
    /// The cells that have a name, remarks included.
    named: Vec<usize>,
}

impl Header {
    /// The header is the fullest row above the numbers; any before it are titles.
    pub fn find(table: &Table) -> Result<Self, Problem> {
        let mut fullest = Err(Problem::Empty);
        let (mut records, mut most) = (table.records(), 0);
        while let Some((line, record)) = records.next() {
            let cells = || record.iter().map(str::trim).filter(|cell| !cell.is_empty());
            let filled = cells().count();
            if 2 * cells().filter_map(parse).count() > filled {
                fullest = fullest.or(Err(Problem::NoHeader { line }));
                break;
            }
            if filled > most {
                (fullest, most) = (Ok((line, record.clone())), filled);
            }
        }
        let (line, record) = fullest?;
        if record
            .as_slice()
            .contains([char::REPLACEMENT_CHARACTER, '\0'])
        {
            return Err(Problem::Encoding { line });
        }
        let headings = record
            .iter()
            .map(str::trim)
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty());
        let column = |(place, heading): (usize, &str)| {
            (
                place,
                Column {
                    name: name_of(heading),
                    heading: heading.into(),
                },
            )
        };
        let (places, columns): (Vec<_>, Vec<_>) = headings.map(column).unzip();
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        if let Err(Error::RepeatedName { name }) = check_names(&names) {
            return Err(Problem::RepeatedName { line, name });
        }
        Ok(Self {
            line,
            columns,
            named: places.clone(),
            places,
        })
    }

    /// Every row, if each is just a number for each column, as samplers write them. That is far
    /// quicker than [`read_row`](Self::read_row), which gives the same values.
    pub fn read_bare_rows(&self, table: &Table<'_>) -> Option<Vec<f64>> {
        let (lines, width) = (self.lines_below(table), self.columns.len());
        let spans_lines = |column: &Column| column.heading.contains('\n');
        if self.places.last() != Some(&(width - 1)) || self.columns.iter().any(spans_lines) {
            return None;
        }
        // No more than the text could hold, whatever the header says.
        let most: usize = lines.iter().map(|(_, line)| line.len() / 2 + 1).sum();
        let mut values = Vec::with_capacity(most.min(lines.len().saturating_mul(width)));
        for (_, line) in lines {
            let (mut start, before) = (0, values.len());
            for end in memchr_iter(table.separator, line.as_bytes()).chain([line.len()]) {
                values.push(line[start..end].parse().ok()?);
                start = end + 1;
            }
            if values.len() != before + width {
                return None;
            }
        }
        Some(values)
    }

    pub fn lines_below<'t>(&self, table: &'t Table<'_>) -> &'t [(usize, &'t str)] {
        &table.lines[table.lines.partition_point(|&(line, _)| line <= self.line)..]
    }

    /// Forgets the columns that hold text and never a number, and returns their headings.
    pub fn leave_out_remarks(&mut self, table: &Table) -> Vec<String> {
        // Whether each column that has had no number yet has had text. Clean files empty this in
        // one row.
        let mut suspects: Vec<(usize, bool)> =
            self.places.iter().map(|&place| (place, false)).collect();
        let mut records = table.records();
        while let Some((line, record)) = records.next().filter(|_| !suspects.is_empty()) {
            if line > self.line && table.unterminated != Some(line) {
                suspects.retain_mut(|(place, has_text)| {
                    let text = record.get(*place).unwrap_or("").trim();
                    *has_text |= text.starts_with(char::is_alphabetic);
                    parse(text).is_none()
                });
            }
        }
        if suspects.len() == self.places.len() {
            return Vec::new();
        }
        suspects.retain(|&(_, has_text)| has_text);
        let is_remark = |place: &usize| suspects.binary_search(&(*place, true)).is_ok();
        let mut places = self.places.iter();
        let remarks = self
            .columns
            .extract_if(.., |_| places.next().is_some_and(is_remark));
        let headings = remarks.map(|column| column.heading).collect();
        self.places.retain(|place| !is_remark(place));
        headings
    }

    /// Whether writing stopped before the row's last number was begun, or at its sign or exponent.
    pub fn is_cut_short(&self, record: &StringRecord) -> bool {
        let last = self.places.last().and_then(|&place| record.get(place));
        last.is_none_or(|text| text.is_empty() || text.ends_with(['-', '+', 'e']))
    }

    pub fn read_row(
        &self,
        line: usize,
        record: &StringRecord,
        marks: &mut Marks,
        values: &mut Vec<f64>,
    ) -> Result<(), Problem> {
        // R and pandas write row numbers in a first column that has no name.
        let is_stray = |&(place, text): &(usize, &str)| {
            place > 0 && !text.trim().is_empty() && self.named.binary_search(&place).is_err()
        };
        if record.len() != self.named.len()
            && let Some((place, text)) = record.iter().enumerate().find(is_stray)
        {
            return Err(Problem::Unnamed {
                line,
                column: place + 1,
                text: excerpt(text),
            });
        }
        for (&place, column) in self.places.iter().zip(&self.columns) {
            let text = record.get(place).unwrap_or("").trim();
            let Some(value) = parse(text) else {
                let heading = excerpt(&column.heading);
                return Err(match text {
                    "" => Problem::Missing { line, heading },
                    _ => Problem::NotANumber {
                        line,
                        heading,
                        text: excerpt(text),
                    },
                });
            };
            marks.observe(line, text);
            values.push(value);
        }
        Ok(())
    }
}

/// Enough of a cell to find it by. One with an unclosed quote runs to the end of the file.
fn excerpt(text: &str) -> String {
    text.chars()
        .take_while(|&character| character != '\n')
        .take(80)
        .collect()
}
