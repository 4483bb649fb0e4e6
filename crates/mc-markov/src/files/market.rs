//! Matrix Market files. Nothing is reserved on the word of the header.

use super::cell::entry;
use super::{Format, Parsed, malformed};
use crate::Result;
use crate::limits::{check_states, check_transitions};
use crate::matrix::Matrix;

pub(super) fn has_banner(text: &str) -> bool {
    let start = text.trim_start().trim_start_matches('%').get(..12);
    start.is_some_and(|word| word.eq_ignore_ascii_case("MatrixMarket"))
}

pub(super) fn parse(text: &str) -> Result<Parsed> {
    let mut lines = (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty());
    let (first, banner) = lines.next().unwrap_or((1, ""));
    let banner = banner.to_lowercase();
    let (sparse, symmetric) = match *banner.split_whitespace().collect::<Vec<_>>() {
        [
            _,
            "matrix",
            layout @ ("coordinate" | "array"),
            "real" | "double" | "integer",
            symmetry @ ("general" | "symmetric"),
        ] => (layout == "coordinate", symmetry == "symmetric"),
        _ => {
            let reason = format!(
                "the banner must be %%MatrixMarket matrix, then coordinate or array, real or integer, \
                 and general or symmetric; got {banner:.80}"
            );
            return Err(malformed(first, reason));
        }
    };
    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let (size_line, sizes) = lines.next().unwrap_or((first, ""));
    let counts: Option<Vec<usize>> = sizes
        .split_whitespace()
        .map(|count| count.parse().ok())
        .collect();
    let (size, expected) = match (counts.as_deref(), sparse) {
        (Some(&[rows, columns, entries]), true) if rows == columns => (rows, entries),
        (Some(&[rows, columns]), false) if rows == columns => {
            check_states(rows)?;
            (
                rows,
                if symmetric {
                    rows * (rows + 1) / 2
                } else {
                    rows * rows
                },
            )
        }
        _ => {
            let entries = if sparse {
                ", then the number of entries"
            } else {
                ""
            };
            let reason = format!(
                "the sizes must be equal numbers of rows and columns{entries}; got {sizes:.80?}"
            );
            return Err(malformed(size_line, reason));
        }
    };
    check_states(size)?;
    check_transitions(expected)?;

    // An array lists each column in turn; a symmetric one starts each at the diagonal.
    let mut places =
        (0..size).flat_map(|to| (if symmetric { to } else { 0 }..size).map(move |from| (from, to)));
    let (mut triplets, mut first_lines, mut decimals, mut found) = (Vec::new(), Vec::new(), 0, 0);
    for (line, text) in lines {
        found += 1;
        if found > expected {
            return Err(malformed(
                line,
                format!(
                    "there are more entries than the {expected} that line {size_line} promises"
                ),
            ));
        }
        let mut fields = text.split_ascii_whitespace();
        let mut index = || {
            let field = fields.next().unwrap_or("");
            let index = field
                .parse::<usize>()
                .ok()
                .filter(|index| (1..=size).contains(index));
            index.map(|index| index - 1).ok_or_else(|| {
                malformed(
                    line,
                    format!("an index must be from 1 to {size}, got {field:.40?}"),
                )
            })
        };
        let (from, to) = if sparse {
            (index()?, index()?)
        } else {
            places.next().unwrap_or_default()
        };
        let value = entry(
            fields.next().unwrap_or(""),
            line,
            if sparse { 2 } else { 0 },
            from == to,
        )?;
        if let Some(extra) = fields.next() {
            return Err(malformed(
                line,
                format!("a line holds one entry, but {extra:.40?} follows it"),
            ));
        }
        decimals = decimals.max(value.decimals);
        triplets.push((from as u32, to as u32, value.value));
        if symmetric && from != to {
            triplets.push((to as u32, from as u32, value.value));
        }
        if first_lines.len() <= from {
            first_lines.resize(from + 1, size_line);
        }
        if first_lines[from] == size_line {
            first_lines[from] = line;
        }
    }
    if found < expected {
        return Err(malformed(
            size_line,
            format!("this line promises {expected} entries, but the file ends after {found}"),
        ));
    }
    first_lines.resize(size, size_line);
    let matrix = Matrix::from_triplets(size, &triplets);
    let matrix = if sparse { matrix } else { matrix.to_dense() };
    Ok(Parsed {
        matrix,
        format: Format::MatrixMarket,
        names: None,
        lines: first_lines,
        decimals,
        misspelling: None,
    })
}
