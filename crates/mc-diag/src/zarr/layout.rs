//! From the names of scalars to arrays with labelled axes.

use std::collections::{HashMap, HashSet};

use crate::names::{escaped, split_element};

/// A scalar, vector or matrix.
pub(super) struct Variable<'a> {
    /// Its name in the store.
    pub name: String,
    /// The labels along each of its own axes.
    pub axes: Vec<Vec<&'a str>>,
    /// The names of its elements, with the last axis running fastest.
    pub elements: Vec<&'a str>,
}

/// The variables that these names make, in order of first appearance.
pub(super) fn variables<'a>(names: &[&'a str]) -> Vec<Variable<'a>> {
    let taken: HashSet<&str> = names.iter().copied().collect();
    // Elements stay scalars if a scalar has their array's name.
    let as_element = |name: &'a str| split_element(name).filter(|(stem, _)| !taken.contains(stem));
    let (stems, owners) = distinct(
        names
            .iter()
            .map(|&name| as_element(name).map_or(name, |(stem, _)| stem)),
    );
    let mut members = vec![Vec::new(); stems.len()];
    for (&name, owner) in names.iter().zip(owners) {
        members[owner].push(name);
    }
    let variable = |(stem, elements): (&str, Vec<&'a str>)| {
        let labels: Vec<&str> = elements
            .iter()
            .filter_map(|name| Some(as_element(name)?.1))
            .collect();
        let (axes, elements) = match grid(&labels) {
            Some((axes, order)) => (
                axes,
                order.into_iter().map(|index| elements[index]).collect(),
            ),
            None if labels.is_empty() => (Vec::new(), elements),
            None => (vec![labels], elements),
        };
        Variable {
            name: node_name(stem),
            axes,
            elements,
        }
    };
    stems.into_iter().zip(members).map(variable).collect()
}

/// If labels such as `2,3` fill a grid, its axes and the labels' row-major order.
fn grid<'a>(labels: &[&'a str]) -> Option<(Vec<Vec<&'a str>>, Vec<usize>)> {
    // NumPy 1 allows 32 axes, and chains and draws take two.
    const MOST_AXES: usize = 30;
    let parts: Vec<Vec<&str>> = labels
        .iter()
        .map(|label| label.split(',').collect())
        .collect();
    let rank = parts.first()?.len();
    if rank > MOST_AXES || parts.iter().any(|parts| parts.len() != rank) {
        return None;
    }
    let along = |axis: usize| distinct(parts.iter().map(|parts| parts[axis]));
    let (axes, indices): (Vec<_>, Vec<_>) = (0..rank).map(along).unzip();
    let size = axes
        .iter()
        .try_fold(1, |size, axis| axis.len().checked_mul(size));
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_cached_key(|&label| Vec::from_iter(indices.iter().map(|axis| axis[label])));
    (size == Some(labels.len())).then_some((axes, order))
}

/// The distinct items in order of first appearance, and each item's place among them.
fn distinct<'a>(items: impl Iterator<Item = &'a str>) -> (Vec<&'a str>, Vec<usize>) {
    let (mut found, mut place_of) = (Vec::new(), HashMap::new());
    let place = |item| {
        *place_of.entry(item).or_insert_with(|| {
            found.push(item);
            found.len() - 1
        })
    };
    let places = items.map(place).collect();
    (found, places)
}

/// A name that is one folder, and that neither Zarr nor an axis has taken.
fn node_name(name: &str) -> String {
    let is_reserved = matches!(name, "chain" | "draw" | "zarr.json")
        || name.starts_with("__")
        || name.starts_with('.')
        || name
            .rsplit_once("_dim_")
            .is_some_and(|(_, axis)| axis.parse::<usize>().is_ok());
    escaped(name, |offset, character| {
        "/\\:*?\"<>|".contains(character) || offset == 0 && is_reserved
    })
}
