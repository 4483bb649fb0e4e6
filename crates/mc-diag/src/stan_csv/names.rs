//! Between the names of draws and the headings of a file.

const STAN_STATISTICS: [&str; 7] = [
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
    if let Some(name) = heading.strip_prefix('\'').filter(|name| !name.is_empty()) {
        return name.into();
    }
    if let Some(name) = STAN_STATISTICS
        .iter()
        .find(|name| name.eq_ignore_ascii_case(heading))
    {
        return (*name).into();
    }
    match heading.split_once('.') {
        Some((stem, indices)) if are_indices(indices, '.') => {
            format!("{stem}[{}]", indices.replace('.', ","))
        }
        _ => heading.into(),
    }
}

/// `m.2.3` for `m[2,3]`. A name that a reader or a spreadsheet would take for something else gets
/// an apostrophe before it.
pub(super) fn heading_of(name: &str) -> String {
    let name = name.replace(char::is_control, " ");
    let heading = match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
        Some((stem, indices)) if are_indices(indices, ',') && !stem.contains('.') => {
            format!("{stem}.{}", indices.replace(',', "."))
        }
        _ => name.clone(),
    };
    let is_plain = heading.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && heading.parse::<f64>().is_err()
        && name_of(&heading) == name;
    if is_plain {
        heading
    } else {
        format!("'{name}")
    }
}
