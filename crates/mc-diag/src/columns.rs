//! The names of some draws' columns, and finding columns by them.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::hash_table::{Entry, HashTable};

use crate::Error;
use crate::error::list_names;
use crate::names::{is_statistic, statistics_first, stem};

/// Checks names as [`Draws::new`](crate::Draws::new) will, so that a sampler can refuse them before
/// it runs.
///
/// # Errors
///
/// If there are none, or one is empty or repeated.
pub fn check_names(names: &[impl AsRef<str>]) -> Result<(), Error> {
    index(names, &RandomState::default()).map(drop)
}

/// The position of each name, if they pass [`check_names`].
fn index(names: &[impl AsRef<str>], hasher: &RandomState) -> Result<HashTable<usize>, Error> {
    if names.is_empty() {
        return Err(Error::NoNames);
    }
    let (mut positions, name_at) = (HashTable::with_capacity(names.len()), |at: usize| {
        names[at].as_ref()
    });
    for (index, name) in names.iter().map(AsRef::as_ref).enumerate() {
        if name.is_empty() {
            return Err(Error::EmptyName { index });
        }
        let rehash = |&other: &usize| hasher.hash_one(name_at(other));
        match positions.entry(
            hasher.hash_one(name),
            |&other| name_at(other) == name,
            rehash,
        ) {
            Entry::Vacant(entry) => entry.insert(index),
            Entry::Occupied(_) => return Err(Error::RepeatedName { name: name.into() }),
        };
    }
    Ok(positions)
}

/// The statistics, then the variables.
pub(crate) struct Columns {
    pub names: Vec<String>,
    pub statistic_count: usize,
    /// Where each column's name stood in the list that was given.
    pub sources: Vec<usize>,
    hasher: RandomState,
    by_name: HashTable<usize>,
    by_stem: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Columns {
    pub fn new(names: impl IntoIterator<Item: Into<String>>) -> Result<Self, Error> {
        let mut names: Vec<String> = names.into_iter().map(Into::into).collect();
        let (hasher, sources) = (RandomState::default(), statistics_first(&names));
        let mut by_name = index(&names, &hasher)?;
        if !sources.is_sorted() {
            names.sort_by_key(|name| !is_statistic(name));
            by_name = index(&names, &hasher)?;
        }
        Ok(Self {
            statistic_count: names.partition_point(|name| is_statistic(name)),
            names,
            sources,
            hasher,
            by_name,
            by_stem: OnceLock::new(),
        })
    }

    pub fn variables(&self) -> Range<usize> {
        self.statistic_count..self.names.len()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let same = |&column: &usize| self.names[column] == name;
        self.by_name.find(self.hasher.hash_one(name), same).copied()
    }

    /// The variables `name` and `name[…]`, of which there is at least one.
    pub fn elements(&self, name: &str) -> Result<&[usize], Error> {
        let by_stem = self.by_stem.get_or_init(|| {
            let mut by_stem = HashMap::<String, Vec<usize>>::default();
            let (columns, stem_of) = (Vec::from_iter(self.variables()), |at: usize| {
                stem(&self.names[at])
            });
            for run in columns.chunk_by(|&a, &b| stem_of(a) == stem_of(b)) {
                by_stem
                    .entry(stem_of(run[0]).into())
                    .or_default()
                    .extend(run);
            }
            by_stem
        });
        by_stem
            .get(name)
            .map(Vec::as_slice)
            .ok_or_else(|| self.unknown(name))
    }

    pub fn unknown(&self, name: &str) -> Error {
        let mut known: Vec<&String> = self.names[self.variables()].iter().collect();
        known.sort_by_key(|known| !stem(known).eq_ignore_ascii_case(stem(name)));
        Error::UnknownName {
            name: name.into(),
            known: list_names(&known),
        }
    }
}

impl PartialEq for Columns {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl std::fmt::Debug for Columns {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Columns").finish_non_exhaustive()
    }
}
