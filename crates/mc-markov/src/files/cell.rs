//! What one cell of a file means.

use super::malformed;
use crate::Result;

/// A number, and the finest decimal place that it shows.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    pub value: f64,
    pub decimals: i32,
}

/// Reads 0.25, 0,25, 2.5e-1, 25% or 1/4.
pub(super) fn number(cell: &str) -> Option<Decimal> {
    let cell = cell.strip_prefix('\'').unwrap_or(cell);
    if let Some(found) = plain(cell) {
        return Some(found);
    }
    if !cell.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let cell = cell.replace(',', ".").replace('−', "-");
    if let Some(percent) = cell.strip_suffix('%').map(str::trim_end) {
        // Moving the point in the text keeps 7% exactly 0.07.
        let divided = || {
            plain(percent).map(|d| Decimal {
                value: d.value / 100.0,
                decimals: d.decimals + 2,
            })
        };
        return plain(&format!("{percent}e-2")).or_else(divided);
    }
    match cell.split_once('/') {
        Some((top, bottom)) => {
            let value = plain(top.trim())?.value / plain(bottom.trim())?.value;
            value.is_finite().then_some(Decimal { value, decimals: 0 })
        }
        None => plain(&cell),
    }
}

fn plain(text: &str) -> Option<Decimal> {
    let value: f64 = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    let (digits, mut decimals) = places(text);
    // Digits past those of an `f64`, as NumPy prints them, say nothing of how it was rounded.
    if digits > 17 && !text.starts_with("0.0") {
        decimals = places(&format!("{value:e}")).1;
    }
    Some(Decimal { value, decimals })
}

/// The digits after the point, and the decimal place of the last.
fn places(text: &str) -> (usize, i32) {
    let find = |mark: u8| {
        text.bytes()
            .position(|byte| byte.to_ascii_lowercase() == mark)
    };
    let end = find(b'e').unwrap_or(text.len());
    let digits = find(b'.').map_or(0, |point| end - point - 1);
    let exponent: i16 = text
        .get(end + 1..)
        .and_then(|exponent| exponent.parse().ok())
        .unwrap_or(0);
    (digits, digits.min(400) as i32 - i32::from(exponent))
}

/// The number in a cell that must hold an entry of the matrix.
pub(super) fn entry(cell: &str, line: usize, column: usize, diagonal: bool) -> Result<Decimal> {
    match number(cell) {
        Some(found) if found.value >= 0.0 || diagonal => Ok(found),
        Some(_) => Err(malformed(
            line,
            format!("column {} must not be negative, got {cell}", column + 1),
        )),
        None => Err(malformed(
            line,
            format!(
                "column {} must be a finite number, got {cell:.40?}",
                column + 1
            ),
        )),
    }
}

/// A label that is a state's number. One such as 007 is a name.
pub(super) fn whole(cell: &str) -> Option<u64> {
    if matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    let exact = |value: &f64| (0.0..1e15).contains(value) && value.fract() == 0.0;
    cell.parse().ok().or_else(|| {
        cell.parse()
            .ok()
            .filter(exact)
            .map(|value: f64| value as u64)
    })
}

/// Whether labels only count their rows or columns, from 0 or 1, perhaps after R's V or X.
pub(super) fn counting<'a>(labels: impl Iterator<Item = &'a str> + Clone) -> bool {
    let count = |label: &str| whole(label.strip_prefix(['V', 'X']).unwrap_or(label));
    (0..2).any(|first| {
        labels
            .clone()
            .zip(first..)
            .all(|(label, number)| count(label) == Some(number))
    })
}

/// A label without the case and punctuation that programs and people change.
pub(super) fn simplified(label: &str) -> String {
    label
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether this text would be taken for a formula or a comment, but for any apostrophes before it.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.trim_start().starts_with(['=', '+', '-', '@', '#']) && plain(bare).is_none()
}

/// A name as it is written, so that a spreadsheet shows it as text.
pub(super) fn protected(name: String) -> String {
    if is_formula(&name) {
        format!("'{name}")
    } else {
        name
    }
}

pub(super) fn unprotected(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| is_formula(rest))
        .unwrap_or(cell)
}
