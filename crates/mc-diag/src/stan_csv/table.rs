//! Cutting a file into comments, rows and cells.

use std::io::{self, Read};

use csv::StringRecord;
use memchr::{memchr, memchr2_iter};

use super::comments::{Comments, comment, is_padding};

/// The lines of a file that are neither comments nor blank.
pub(super) struct Table<'a> {
    /// Each with its number in the file.
    pub lines: Vec<(usize, &'a str)>,
    /// The file's last line, if no line break follows it.
    pub unterminated: Option<usize>,
    pub separator: u8,
}

/// The lines of a text, whichever of the three endings they have.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut next = 0;
    let ends = memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    ends.filter_map(move |end| {
        let line = text.get(next..end)?;
        next = end + 1 + usize::from(text[end..].starts_with("\r\n"));
        Some(line)
    })
}

impl<'a> Table<'a> {
    /// Comments are taken out before the CSV parser runs, since a quote in one would swallow rows.
    pub fn separate(file: &'a str) -> (Self, Comments) {
        let (mut kept, mut comments, mut last) = (Vec::new(), Comments::default(), 0);
        for (number, line) in (1..).zip(lines(file)) {
            if let Some(comment) = comment(line) {
                comments.add(number, comment);
            } else if !matches!(line.trim_end_matches(is_padding), "" | "sep=") {
                kept.push((number, line));
            }
            last = number;
        }
        let table = Self {
            separator: separator(&kept[..kept.len().min(100)]),
            lines: kept,
            unterminated: (!file.ends_with(['\n', '\r'])).then_some(last),
        };
        (table, comments)
    }

    pub fn records(&self) -> Records<'_> {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .delimiter(self.separator);
        Records {
            reader: builder.from_reader(Joined {
                lines: &self.lines,
                done: 0,
            }),
            record: StringRecord::new(),
            lines: &self.lines,
        }
    }
}

/// A tab or semicolon if most of the `opening` lines have one outside quotes, or else a comma.
fn separator(opening: &[(usize, &str)]) -> u8 {
    let in_most_lines = |&separator: &u8| {
        let occurs = |text: &str| memchr(separator, text.as_bytes()).is_some();
        let has_it =
            |(_, line): &&(usize, &str)| occurs(line) && line.split('"').step_by(2).any(occurs);
        2 * opening.iter().filter(has_it).count() > opening.len()
    };
    [b'\t', b';']
        .into_iter()
        .find(in_most_lines)
        .unwrap_or(b',')
}

/// Lines as one text, with a line break after each.
struct Joined<'a> {
    lines: &'a [(usize, &'a str)],
    /// The bytes of the first that have been read.
    done: usize,
}

impl Read for Joined<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let [(_, line), later @ ..] = self.lines else {
            return Ok(0);
        };
        let count = line.as_bytes()[self.done..]
            .chain(&b"\n"[..])
            .read(buffer)?;
        self.done += count;
        if self.done > line.len() {
            (self.lines, self.done) = (later, 0);
        }
        Ok(count)
    }
}

/// The rows of a table with their line numbers, read into one buffer.
pub(super) struct Records<'a> {
    reader: csv::Reader<Joined<'a>>,
    record: StringRecord,
    lines: &'a [(usize, &'a str)],
}

impl Records<'_> {
    pub fn next(&mut self) -> Option<(usize, &StringRecord)> {
        let index = self.reader.position().line() as usize - 1;
        let found = self.reader.read_record(&mut self.record);
        let found = found.expect("text in memory, with rows of any length, has no errors");
        found.then(|| (self.lines[index].0, &self.record))
    }
}
