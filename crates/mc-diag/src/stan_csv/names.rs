//! Between the names of draws and the headings of a file.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::names::{escaped, split_element};

/// Stan's names for the statistics of a NUTS draw, in the order of its files.
pub const STATISTICS: [&str; 7] = [
    "lp__",
    "accept_stat__",
    "stepsize__",
    "treedepth__",
    "n_leapfrog__",
    "divergent__",
    "energy__",
];

/// Stan counts from 1, and its readers misplace any other index.
fn are_indices(list: &str, separator: char) -> bool {
    let is_index = |index: &str| {
        index.starts_with(|first| first != '0') && index.bytes().all(|byte| byte.is_ascii_digit())
    };
    list.split(separator).all(is_index)
}

/// `m[2,3]` for `m.2.3`.
pub(super) fn name_of(heading: &str) -> String {
    if let Some(name) = STATISTICS
        .iter()
        .find(|name| name.eq_ignore_ascii_case(heading))
    {
        return (*name).into();
    }
    let name = match heading.split_once('.') {
        Some((stem, indices)) if are_indices(indices, '.') => {
            let mut name = String::with_capacity(heading.len() + 1);
            name.extend([stem, "["]);
            name.extend(
                indices
                    .chars()
                    .map(|mark| if mark == '.' { ',' } else { mark }),
            );
            name + "]"
        }
        _ => heading.into(),
    };
    match percent_decode_str(&name).decode_utf8() {
        Ok(Cow::Owned(decoded)) => decoded,
        _ => name,
    }
}

/// `m.2.3` for `m[2,3]`, with whatever a reader or a spreadsheet would misread percent-encoded.
/// Quotes would not do, since Stan and ArviZ cut the header at every comma and point.
pub(super) fn heading_of(name: &str) -> String {
    let (stem, indices) = match split_element(name) {
        Some((stem, indices)) if are_indices(indices, ',') => {
            (stem, format!(".{}", indices.replace(',', ".")))
        }
        _ => (name, String::new()),
    };
    let starts_well = stem.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && stem.parse::<f64>().is_err()
        && STATISTICS
            .iter()
            .all(|known| *known == stem || !known.eq_ignore_ascii_case(stem));
    let escape = |offset, character| {
        matches!(
            character,
            '.' | ',' | ';' | '"' | '=' | char::REPLACEMENT_CHARACTER
        ) || offset == 0 && !starts_well
            || offset >= stem.trim_end().len()
    };
    escaped(stem, escape) + &indices
}
