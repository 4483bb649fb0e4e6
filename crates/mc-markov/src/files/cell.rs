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
#[inline]
pub(super) fn number(cell: &str) -> Option<Decimal> {
    plain(cell).or_else(|| typed(cell.strip_prefix('\'').unwrap_or(cell)))
}

/// A number as a person or a spreadsheet may spell it.
fn typed(cell: &str) -> Option<Decimal> {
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

#[inline]
fn plain(text: &str) -> Option<Decimal> {
    let value: f64 = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    let (digits, mut decimals) = places(text);
    // Digits past those of an `f64`, as NumPy prints them, say nothing of how it was rounded.
    if digits > 17 && !text.starts_with("0.0") {
        let mut buffer = ryu::Buffer::new();
        decimals = places(buffer.format(value).trim_end_matches(".0")).1;
    }
    Some(Decimal { value, decimals })
}

/// The digits after the point, and the decimal place of the last.
#[inline]
fn places(text: &str) -> (usize, i32) {
    const LONGEST_EXPONENT: usize = "e-0308".len();
    let (bytes, tail) = (text.as_bytes(), text.len().saturating_sub(LONGEST_EXPONENT));
    let mark = (tail..text.len()).find(|&at| bytes[at].eq_ignore_ascii_case(&b'e'));
    let point = bytes.iter().position(|&byte| byte == b'.');
    let digits = point.map_or(0, |point| mark.unwrap_or(text.len()) - point - 1);
    let exponent: i16 = mark
        .and_then(|mark| text[mark + 1..].parse().ok())
        .unwrap_or(0);
    (digits, digits.min(400) as i32 - i32::from(exponent))
}

/// The number in a cell that must hold an entry of the matrix.
#[inline]
pub(super) fn entry(cell: &str, line: usize, column: usize, diagonal: bool) -> Result<Decimal> {
    let reason = match number(cell) {
        Some(found) if found.value >= 0.0 || diagonal => return Ok(found),
        Some(_) => format!("must not be negative, got {cell}"),
        None => format!("must be a finite number, got {cell:.40?}"),
    };
    Err(malformed(line, format!("column {} {reason}", column + 1)))
}

/// A label that is a state's number. One such as 007 is a name.
#[inline]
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
