//! The conventions of names.

pub(crate) fn is_statistic(name: &str) -> bool {
    name.ends_with("__")
}

/// The positions of the statistics, and then of the variables.
pub(crate) fn statistics_first(names: &[impl AsRef<str>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|&position| !is_statistic(names[position].as_ref()));
    order
}

/// `m` and `2,3` for `m[2,3]`.
pub(crate) fn split_element(name: &str) -> Option<(&str, &str)> {
    name.strip_suffix(']')?
        .split_once('[')
        .filter(|(stem, _)| !stem.is_empty())
}

/// `b` for `b[2]` and for `b`.
pub(crate) fn stem(name: &str) -> &str {
    split_element(name).map_or(name, |(stem, _)| stem)
}

/// Percent-encodes control characters, `%`, and those for which `escape` holds at their offset.
pub(crate) fn escaped(name: &str, escape: impl Fn(usize, char) -> bool) -> String {
    let mut text = String::with_capacity(name.len());
    for (offset, character) in name.char_indices() {
        if character.is_control() || character == '%' || escape(offset, character) {
            let bytes = name[offset..].bytes().take(character.len_utf8());
            text.extend(bytes.map(percent_encoding::percent_encode_byte));
        } else {
            text.push(character);
        }
    }
    text
}
