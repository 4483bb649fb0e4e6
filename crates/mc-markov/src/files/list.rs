//! A table with a row for each move.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::cell::{counting, entry, number, simplified, unprotected, whole};
use super::table::Table;
use super::{Format, Parsed, malformed};
use crate::limits::{check_states, check_transitions};
use crate::matrix::Matrix;
use crate::{Error, Result};

const FROM: &[&str] = &[
    "from", "source", "src", "origin", "start", "current", "row", "i",
];
const TO: &[&str] = &[
    "to",
    "target",
    "dst",
    "dest",
    "destination",
    "end",
    "next",
    "col",
    "column",
    "j",
];
const VALUE: &[&str] = &["probability", "prob", "p", "rate", "value", "weight", "x"];

/// The columns of from, to and value, if the header names at least the first two.
fn named_columns(table: &Table) -> Option<[usize; 3]> {
    let words: Vec<String> = table
        .words(table.header?)
        .into_iter()
        .map(|word| simplified(word).replace("state", ""))
        .collect();
    // R may leave the column of row numbers out of the header.
    let shift =
        usize::from(table.width() == words.len() + 1 && counting(table.column(table.body(), 0)));
    let find = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| words.iter().position(|word| word == name))
    };
    let (from, to) = (find(FROM)?, find(TO)?);
    let mut others = (0..words.len()).filter(|&at| at != from && at != to && !words[at].is_empty());
    let value = find(VALUE).or_else(|| others.next().filter(|_| others.next().is_none()))?;
    Some([from, to, value].map(|column| column + shift))
}

/// The columns of from, to and value by their position, after any column of row numbers.
fn placed_columns(table: &Table) -> Option<[usize; 3]> {
    match table.width() {
        3 => Some([0, 1, 2]),
        4 if counting(table.column(table.body(), 0)) => Some([1, 2, 3]),
        _ => None,
    }
}

pub(super) fn has_header(table: &Table) -> bool {
    named_columns(table).is_some()
}

/// Whether the first two columns could both hold states: whole numbers, or else words.
pub(super) fn could_be(table: &Table) -> bool {
    let Some([from, to, _]) = placed_columns(table) else {
        return false;
    };
    let labels = || {
        table
            .column(table.body(), from)
            .chain(table.column(table.body(), to))
    };
    let has_word = |column| {
        table
            .column(table.body(), column)
            .any(|label| !label.is_empty() && number(label).is_none())
    };
    let has_corner = table
        .header
        .is_some_and(|header| table.cell(header, 0).is_empty());
    let square_with_names = table.width() == table.body().len() + 1 && (has_corner || from > 0);
    !square_with_names
        && (labels().all(|label| whole(label).is_some()) || has_word(from) && has_word(to))
}

pub(super) fn parse(table: &Table) -> Result<Parsed> {
    let body = table.body();
    let Some([from, to, value]) = named_columns(table).or_else(|| placed_columns(table)) else {
        let reason = format!(
            "a list needs the columns from, to and value, got {} unnamed ones",
            table.width()
        );
        return Err(malformed(body[0].line, reason));
    };
    check_transitions(body.len())?;
    // Every state that is left comes before those that are only entered.
    let mentions = || {
        [from, to].into_iter().flat_map(|column| {
            body.iter()
                .map(move |&row| (table.cell(row, column), row.line))
        })
    };
    if let Some((_, line)) = mentions().find(|(label, _)| label.is_empty()) {
        return Err(malformed(
            line,
            "a move needs a state to leave and a state to enter",
        ));
    }
    if let Some(header) = table.header.filter(|_| !has_header(table))
        && mentions().any(|(label, _)| {
            [from, to]
                .iter()
                .any(|&column| label == table.cell(header, column))
        })
    {
        // That row names a state, so it is a move without a value rather than a header.
        entry(table.cell(header, value), header.line, value, false)?;
    }
    let States {
        of_mention,
        names,
        lines,
    } = match mentions().map(|(label, _)| whole(label)).collect() {
        Some(numbers) => States::numbered(numbers, mentions().map(|(_, line)| line)),
        None => States::named(mentions()),
    };
    check_states(lines.len())?;
    let (mut triplets, mut decimals) = (Vec::with_capacity(body.len()), 0);
    for ((&row, &from), &to) in body.iter().zip(&of_mention).zip(&of_mention[body.len()..]) {
        let found = entry(table.cell(row, value), row.line, value, from == to)?;
        triplets.push((from, to, found.value));
        decimals = decimals.max(found.decimals);
    }
    Ok(Parsed {
        matrix: Matrix::from_triplets(lines.len(), triplets),
        format: Format::List,
        misspelling: names
            .as_ref()
            .and_then(|names| misspelling(names, &of_mention, &lines)),
        names,
        lines,
        decimals,
    })
}

/// A name that is used once, and is another but for its case or a full stop.
fn misspelling(names: &[String], of_mention: &[u32], lines: &[usize]) -> Option<Error> {
    let mut uses = vec![0_u8; names.len()];
    for &state in of_mention {
        uses[state as usize] = uses[state as usize].saturating_add(1);
    }
    let key = |state: usize| names[state].trim_end_matches('.').to_lowercase();
    let once: HashMap<String, usize> = (0..names.len())
        .filter(|&state| uses[state] == 1)
        .map(|state| (key(state), state))
        .collect();
    if once.is_empty() {
        return None;
    }
    let twin = |other: usize| {
        Some((
            *once.get(&key(other)).filter(|&&state| state != other)?,
            other,
        ))
    };
    let (state, other) = (0..names.len()).find_map(twin)?;
    let reason = format!(
        "{:?} occurs once and looks like {:?}; spell them alike, or give it a move to itself to keep both",
        names[state], names[other]
    );
    Some(malformed(lines[state], reason))
}

struct States {
    of_mention: Vec<u32>,
    names: Option<Vec<String>>,
    lines: Vec<usize>,
}

impl States {
    /// In numerical order. Unless the numbers count from 0, they are kept as names.
    fn numbered(numbers: Vec<u64>, mention_lines: impl Iterator<Item = usize>) -> Self {
        let mut distinct = numbers.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let (first, span) = (distinct[0], distinct[distinct.len() - 1] - distinct[0]);
        let unbroken = span == distinct.len() as u64 - 1;
        let state = |&number: &u64| match unbroken {
            true => (number - first) as u32,
            false => distinct.partition_point(|&other| other < number) as u32,
        };
        let of_mention: Vec<u32> = numbers.iter().map(state).collect();
        let mut lines = vec![0; distinct.len()];
        for (&state, line) in of_mention.iter().zip(mention_lines) {
            if lines[state as usize] == 0 {
                lines[state as usize] = line;
            }
        }
        let names = (!unbroken || first > 0).then(|| distinct.iter().map(u64::to_string).collect());
        Self {
            of_mention,
            names,
            lines,
        }
    }

    /// In order of first mention.
    fn named<'a>(mentions: impl Iterator<Item = (&'a str, usize)>) -> Self {
        let mut first_lines = IndexMap::new();
        let state = |(label, line)| {
            let mention = first_lines.entry(unprotected(label));
            let state = mention.index() as u32;
            mention.or_insert(line);
            state
        };
        let of_mention = mentions.map(state).collect();
        let names = first_lines.keys().map(|&name| name.to_owned()).collect();
        Self {
            of_mention,
            names: Some(names),
            lines: first_lines.into_values().collect(),
        }
    }
}
