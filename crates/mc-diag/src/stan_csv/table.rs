//! Cutting a file into comments, rows and cells.

use csv::StringRecord;

use super::comments::{Comments, comment, is_padding};

/// The lines of a file that are neither comments nor blank.
pub(super) struct Table {
    text: String,
    /// The number in the file of each line of `text`.
    lines: Vec<usize>,
    /// The file's last line, if no line break follows it.
    pub unterminated: Option<usize>,
    separator: u8,
}

impl Table {
    /// Comments are taken out before the CSV parser runs, since a quote in one would swallow rows.
    pub fn separate(file: &str) -> (Self, Comments) {
        let (mut text, mut lines) = (String::with_capacity(file.len()), Vec::new());
        let (mut comments, mut last) = (Comments::default(), 0);
        for (number, line) in (1..).zip(file.lines().flat_map(|line| line.split('\r'))) {
            if let Some(comment) = comment(line) {
                comments.add(number, comment);
            } else if !line.chars().all(is_padding) && line.trim_end_matches(is_padding) != "sep=" {
                text.extend([line, "\n"]);
                lines.push(number);
            }
            last = number;
        }
        let separator = separator(&text);
        let unterminated = (!file.ends_with(['\n', '\r'])).then_some(last);
        (
            Self {
                text,
                lines,
                unterminated,
                separator,
            },
            comments,
        )
    }

    pub fn records(&self) -> Records<'_> {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .delimiter(self.separator);
        Records {
            reader: builder.from_reader(self.text.as_bytes()),
            record: StringRecord::new(),
            lines: &self.lines,
        }
    }
}

/// A tab or semicolon if most of the opening lines have one outside quotes, or else a comma.
fn separator(table: &str) -> u8 {
    let opening = || table.lines().take(100);
    let in_most_lines = |&separator: &u8| {
        let has_it = |line: &&str| {
            line.split('"')
                .step_by(2)
                .any(|part| part.contains(char::from(separator)))
        };
        2 * opening().filter(has_it).count() > opening().count()
    };
    [b'\t', b';']
        .into_iter()
        .find(in_most_lines)
        .unwrap_or(b',')
}

/// The rows of a table with their line numbers, read into one buffer.
pub(super) struct Records<'a> {
    reader: csv::Reader<&'a [u8]>,
    record: StringRecord,
    lines: &'a [usize],
}

impl Records<'_> {
    pub fn next(&mut self) -> Option<(usize, &StringRecord)> {
        let index = self.reader.position().line() as usize - 1;
        let found = self.reader.read_record(&mut self.record);
        let found = found.expect("text in memory, with rows of any length, has no errors");
        found.then(|| (self.lines[index], &self.record))
    }
}
