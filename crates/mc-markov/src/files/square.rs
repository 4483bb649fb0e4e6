//! A table that holds a square matrix, with or without names along its edges.

use foldhash::{HashMap, HashSet};

use super::cell::{counting, entry, number, simplified, unprotected, whole};
use super::grid::Row;
use super::table::Table;
use super::{Format, Parsed, malformed};
use crate::Result;
use crate::limits::Resources;
use crate::matrix::Matrix;

pub(super) fn parse(table: &Table) -> Result<Parsed> {
    let (header, body) = match table.header {
        Some(header) if !table.header_is_comment || !starts_with_header(table) => {
            (Some(header), table.body())
        }
        _ if starts_with_header(table) => (Some(table.body()[0]), &table.body()[1..]),
        _ => (None, table.body()),
    };
    let size = body.len();
    let mut words =
        header.map(|header| Vec::from_iter(table.words(header).into_iter().map(unprotected)));
    words.take_if(|words| table.header_is_comment && ![size, table.width()].contains(&words.len()));
    let width = table.width().max(words.as_ref().map_or(0, Vec::len));

    let labels: Vec<&str> = table.column(body, 0).map(unprotected).collect();
    let named = labels
        .iter()
        .any(|label| !label.is_empty() && number(label).is_none());
    let repeated = words.as_ref().is_some_and(|words| {
        matching(&labels, &words[words.len().saturating_sub(size)..]).is_some()
    });
    let labelled = width == size + 1 && (named || repeated || counting(labels.iter().copied()));
    let skipped = usize::from(labelled);
    let len = |row: Row| table.cells(row).count();
    if let Some(&row) = body.iter().find(|&&row| len(row) < table.width()) {
        let longest = body
            .iter()
            .find(|&&row| table.extent(row) == table.width())
            .unwrap_or(&row);
        let reason = format!(
            "this row has {} cells, but line {} has {}",
            len(row),
            longest.line,
            table.width()
        );
        return Err(malformed(row.line, reason));
    }
    if width != size + skipped
        || named && !labelled && labels.iter().all(|label| number(label).is_none())
    {
        let is_text = |&(column, cell): &(usize, &str)| {
            column > 0 && !cell.is_empty() && number(cell).is_none()
        };
        let text = |&row: &Row| Some((row.line, table.cells(row).enumerate().find(is_text)?));
        if let Some((line, (column, cell))) = body.iter().find_map(text) {
            let reason = format!(
                "column {} holds the text {cell:.40?}; a matrix has its names in the first column, and no remarks",
                column + 1
            );
            return Err(malformed(line, reason));
        }
        let columns = width - usize::from(named);
        let reason = format!(
            "the matrix must be square, but has {size} rows and {columns} columns of numbers; \
             look for a missing row, or one of totals"
        );
        return Err(malformed(body[0].line, reason));
    }
    let line = header.unwrap_or(body[0]).line;
    let columns = words.map(|words| match words.len().checked_sub(size) {
        Some(corner) => Ok(words[corner..].to_vec()),
        None => Err(malformed(
            line,
            format!(
                "the header names {} states, but there are {size}",
                words.len()
            ),
        )),
    });
    let (names, order) = reconcile(labelled.then_some(labels), columns.transpose()?, line)?;

    table.check_commas(body, skipped..width)?;
    // Cells left out at the ends of rows are zeros, so a small file can describe a large matrix.
    Resources::default().check_table("a dense matrix", size, size)?;
    let (mut values, mut decimals) = (vec![0.0; size * size], 0);
    for (from, &row) in body.iter().enumerate() {
        for (place, cell) in (0..size).zip(table.cells(row).skip(skipped)) {
            let to = order.as_ref().map_or(place, |order| order[place]);
            if !cell.is_empty() {
                let found = entry(cell, row.line, skipped + place, from == to)?;
                values[from * size + to] = found.value;
                decimals = decimals.max(found.decimals);
            }
        }
    }
    let lines = body.iter().map(|row| row.line).collect();
    let names = names.map(|names| names.into_iter().map(str::to_owned).collect());
    Ok(Parsed {
        matrix: Matrix::dense(size, values),
        format: Format::Matrix,
        names,
        lines,
        decimals,
        misspelling: None,
    })
}

/// Whether the first row of the body names the columns, though some of those names are numbers.
fn starts_with_header(table: &Table) -> bool {
    let (first, rest): (Row, _) = (table.body()[0], &table.body()[1..]);
    let cells: Vec<&str> = table.cells(first).take(table.extent(first)).collect();
    let could_name = |cells: &[&str]| {
        let label =
            |cell: &&str| !cell.is_empty() && (whole(cell).is_some() || number(cell).is_none());
        cells.len() == rest.len() && cells.iter().all(label) && matching(cells, cells).is_some()
    };
    let labels: Vec<&str> = table.column(rest, 0).collect();
    match table.width().checked_sub(rest.len()) {
        _ if rest.is_empty() => false,
        Some(0) => could_name(&cells),
        Some(1) if table.cells(first).count() == rest.len() => matching(&labels, &cells).is_some(),
        Some(1) if cells[0].is_empty() => {
            could_name(&cells[1..]) && table.extent(rest[0]) > 1
                || rest.len() > 1 && labels == cells[1..] && matching(&labels, &labels).is_some()
        }
        // A word in the corner, unless it is a slip in a table of nothing but numbers.
        Some(1) => {
            number(cells[0]).is_none()
                && (could_name(&cells[1..])
                    || matching(&labels, &cells[1..]).is_some()
                    || labels.iter().any(|label| number(label).is_none()))
        }
        _ => false,
    }
}

/// The row that each column names, if they name the same distinct states.
fn matching(rows: &[&str], columns: &[&str]) -> Option<Vec<usize>> {
    let by = |key: fn(&str) -> String| {
        let mut places: HashMap<String, usize> = rows.iter().map(|row| key(row)).zip(0..).collect();
        // R puts an X before a name that does not start with a letter.
        let mut place = |column: &str| {
            places
                .remove(&key(column))
                .or_else(|| places.remove(&key(column.strip_prefix('X')?)))
        };
        columns
            .iter()
            .map(|column| place(column))
            .collect::<Option<Vec<usize>>>()
    };
    (rows.len() == columns.len()).then(|| by(str::to_owned).or_else(|| by(simplified)))?
}

type Names<'a> = Option<Vec<&'a str>>;

/// The states' names, and the state of each column if that is not simply its place.
fn reconcile<'a>(
    rows: Names<'a>,
    columns: Names<'a>,
    line: usize,
) -> Result<(Names<'a>, Option<Vec<usize>>)> {
    let informative = |labels: &Vec<&str>| !counting(labels.iter().copied());
    let (Some(rows), Some(columns)) = (&rows, &columns) else {
        return Ok((rows.or(columns).filter(informative), None));
    };
    if let Some(order) = matching(rows, columns) {
        let own_numbers = rows
            .iter()
            .zip(0..)
            .all(|(row, number)| whole(row) == Some(number));
        return Ok(((!own_numbers).then(|| rows.clone()), Some(order)));
    }
    if informative(rows) && informative(columns) {
        // Edges that share no name, such as "rain today" and "rain tomorrow", go by position.
        let known: HashSet<String> = rows.iter().map(|row| simplified(row)).collect();
        let is_known = |column: &&&str| known.contains(&simplified(column));
        if columns.iter().any(|column| is_known(&column)) {
            let reason = match columns.iter().find(|column| !is_known(column)) {
                Some(column) => format!("a column is named {column:?}, but no row is"),
                None => "two columns have the same name".to_owned(),
            };
            return Err(malformed(line, reason));
        }
    }
    Ok((
        [rows, columns]
            .into_iter()
            .find(|labels| informative(labels))
            .cloned(),
        None,
    ))
}
