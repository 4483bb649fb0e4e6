//! A table with a row for each move.

use foldhash::HashMap;

use super::cell::{counting, entry, number, simplified, unprotected, whole};
use super::grid::Row;
use super::table::{SAMPLE, Table};
use super::{Format, Parsed, malformed};
use crate::chain::Names;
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
    let opening = &table.body()[..table.body().len().min(SAMPLE)];
    let labels = || table.column(opening, from).chain(table.column(opening, to));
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
    table.check_commas(body, value..value + 1)?;
    let columns = [from, to, value];
    if let Some(header) = table.header.filter(|_| !has_header(table)) {
        let words = &pick(table, header, columns)[..2];
        let shares_a_word = |&row: &Row| {
            pick(table, row, columns)[..2]
                .iter()
                .any(|label| words.contains(label))
        };
        if body.iter().any(shares_a_word) {
            // That row names a state, so it is a move without a value rather than a header.
            entry(table.cell(header, value), header.line, value, false)?;
        }
    }
    // Numbers that leave few gaps need no hashing.
    let most = 2 * body.len() as u64;
    let small_number = |label| {
        whole(label)
            .filter(|&number| number <= most)
            .map(|number| number as usize)
    };
    let (moves, names) = match Moves::read(table, columns, small_number)? {
        Some(mut moves) => {
            let mentioned = (0..)
                .zip(&moves.mentions)
                .map(|(number, mention)| (mention.count > 0).then_some(number));
            let names = moves.order_by_number(mentioned.collect());
            (moves, names)
        }
        None => Moves::read_labelled(table, columns)?,
    };
    let lines: Vec<usize> = moves
        .mentions
        .iter()
        .map(|mention| mention.line as usize)
        .collect();
    check_states(lines.len())?;
    Ok(Parsed {
        matrix: Matrix::from_triplets(lines.len(), &moves.triplets),
        format: Format::List,
        misspelling: names
            .as_ref()
            .and_then(|names| misspelling(names, &moves.mentions)),
        names,
        lines,
        decimals: moves.decimals,
    })
}

/// Three cells of a row, which are blank past its end.
#[inline]
fn pick<'a>(table: &'a Table<'_>, row: Row, columns: [usize; 3]) -> [&'a str; 3] {
    let mut cells = table.cells(row);
    if columns == [0, 1, 2] {
        return columns.map(|_| cells.next().unwrap_or(""));
    }
    columns.map(|column| table.cell(row, column))
}

/// Where a state first occurs, and how often. Being left comes before being entered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    only_entered: bool,
    line: u32,
    count: u8,
}

impl Mention {
    const NONE: Self = Self {
        only_entered: true,
        line: u32::MAX,
        count: 0,
    };

    fn and(self, other: Self) -> Self {
        Self {
            count: self.count.saturating_add(other.count),
            ..self.min(other)
        }
    }
}

#[derive(Default)]
struct Moves {
    triplets: Vec<(u32, u32, f64)>,
    /// One for each state.
    mentions: Vec<Mention>,
    decimals: i32,
}

impl Moves {
    /// The moves, unless `state_of` has no number for one of the labels.
    fn read<'a>(
        table: &'a Table<'_>,
        columns: [usize; 3],
        mut state_of: impl FnMut(&'a str) -> Option<usize>,
    ) -> Result<Option<Self>> {
        let mut moves = Self::default();
        moves.triplets.reserve(table.body().len());
        for &row in table.body() {
            let [from, to, value] = pick(table, row, columns);
            if from.is_empty() || to.is_empty() {
                return Err(malformed(
                    row.line,
                    "a move needs a state to leave and a state to enter",
                ));
            }
            let Some((from, to)) = state_of(from).zip(state_of(to)) else {
                return Ok(None);
            };
            if moves.mentions.len() <= from.max(to) {
                moves.mentions.resize(from.max(to) + 1, Mention::NONE);
            }
            for (state, only_entered) in [(from, false), (to, true)] {
                let mention = Mention {
                    only_entered,
                    line: row.line as u32,
                    count: 1,
                };
                moves.mentions[state] = moves.mentions[state].and(mention);
            }
            let found = entry(value, row.line, columns[2], from == to)?;
            moves.triplets.push((from as u32, to as u32, found.value));
            moves.decimals = moves.decimals.max(found.decimals);
        }
        Ok(Some(moves))
    }

    /// The moves among states with any labels, and the states' names.
    fn read_labelled(
        table: &Table<'_>,
        columns: [usize; 3],
    ) -> Result<(Self, Option<Vec<String>>)> {
        let mut labels = Names::default();
        let state_of = |label| Some(labels.insert_full(unprotected(label)).0);
        let mut moves = Self::read(table, columns, state_of)?.unwrap_or_default();
        if let Some(numbers) = labels.iter().map(|label| whole(label).map(Some)).collect() {
            let names = moves.order_by_number(numbers);
            return Ok((moves, names));
        }
        let order = moves.order_by(moves.mentions.iter().copied().map(Some).collect());
        let names = order.into_iter().map(|(_, state)| labels[state].to_owned());
        Ok((moves, Some(names.collect())))
    }

    /// Puts the states in numerical order. Unless the numbers count from 0, they become names.
    fn order_by_number(&mut self, numbers: Vec<Option<u64>>) -> Option<Vec<String>> {
        let numbers = self.order_by(numbers).into_iter().map(|(number, _)| number);
        let are_places = numbers.clone().eq(0..numbers.len() as u64);
        (!are_places).then(|| numbers.map(|number| number.to_string()).collect())
    }

    /// Renumbers the states by their keys. It merges those that share one, and drops those that
    /// have none. Returns each new state's key and old number.
    fn order_by<K: Ord + Copy>(&mut self, keys: Vec<Option<K>>) -> Vec<(K, usize)> {
        let keyed = keys
            .into_iter()
            .zip(0..)
            .filter_map(|(key, state)| Some((key?, state)));
        let mut order: Vec<(K, usize)> = keyed.collect();
        order.sort();
        let (mut places, mut mentions) = (vec![0; self.mentions.len()], Vec::new());
        for same in order.chunk_by(|a, b| a.0 == b.0) {
            same.iter()
                .for_each(|&(_, state)| places[state] = mentions.len() as u32);
            let each = same.iter().map(|&(_, state)| self.mentions[state]);
            mentions.push(each.fold(Mention::NONE, Mention::and));
        }
        if !places.iter().copied().eq(0..places.len() as u32) {
            for (from, to, _) in &mut self.triplets {
                (*from, *to) = (places[*from as usize], places[*to as usize]);
            }
        }
        self.mentions = mentions;
        order.dedup_by_key(|&mut (key, _)| key);
        order
    }
}

/// A name that is used once, and is another but for its case or a full stop.
fn misspelling(names: &[String], mentions: &[Mention]) -> Option<Error> {
    let key = |state: usize| names[state].trim_end_matches('.').to_lowercase();
    let once: HashMap<String, usize> = (0..names.len())
        .filter(|&state| mentions[state].count == 1)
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
    Some(malformed(mentions[state].line as usize, reason))
}
