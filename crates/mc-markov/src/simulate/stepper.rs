//! One step of a chain, from the alias table of its row.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use mc_classic::distr::weighted::{AliasColumn, build_alias, pick_alias};

use crate::matrix::{Matrix, Pattern};

/// An alias table for each row, laid out as the matrix is.
///
/// A short walk on a large chain would not repay them. So each step makes its own row's table,
/// until those have cost as much as all would.
#[derive(Default)]
pub(crate) struct AliasTables {
    all: OnceLock<Vec<AliasColumn>>,
    /// In entries.
    spent: AtomicUsize,
}

impl AliasTables {
    /// A stepper that will take about so many steps.
    pub(super) fn stepper<'a>(&'a self, matrix: &'a Matrix, steps: f64) -> Stepper<'a> {
        let is_brief = 4.0 * steps < matrix.size() as f64 && self.all.get().is_none();
        Stepper {
            tables: (!is_brief).then(|| self.all(matrix)),
            pattern: matrix.pattern(),
            states: matrix.size(),
            source: (self, matrix),
        }
    }

    fn all(&self, matrix: &Matrix) -> &[AliasColumn] {
        self.all.get_or_init(|| {
            let (mut tables, mut scratch) = (Vec::with_capacity(matrix.stored()), Vec::new());
            for row in 0..matrix.size() {
                let (start, weights) = (tables.len(), matrix.values(row));
                tables.resize(start + weights.len(), AliasColumn::default());
                if matrix.row(row).next().is_some() {
                    build_alias(weights, &mut tables[start..], &mut scratch);
                }
            }
            tables
        })
    }

    /// A step before it is known that all the tables are wanted.
    #[cold]
    fn next(&self, matrix: &Matrix, state: usize, word: u64) -> usize {
        /// Making a table at all costs as much as this many entries.
        const OVERHEAD: usize = 8;
        let weights = matrix.values(state);
        let is_repaid = || {
            self.spent
                .fetch_add(weights.len() + OVERHEAD, Ordering::Relaxed)
                > matrix.stored()
        };
        if self.all.get().is_some() || is_repaid() {
            return self.stepper(matrix, f64::INFINITY).next(state, word);
        }
        let mut table = vec![AliasColumn::default(); weights.len()];
        build_alias(weights, &mut table, &mut Vec::new());
        let place = pick_alias(&table, word);
        (matrix.pattern()).map_or(place, |pattern| pattern.row(state)[place] as usize)
    }
}

/// Turns a state and a random word into the next state.
#[derive(Clone, Copy)]
pub(super) struct Stepper<'a> {
    pub tables: Option<&'a [AliasColumn]>,
    pub pattern: Option<&'a Pattern>,
    states: usize,
    source: (&'a AliasTables, &'a Matrix),
}

impl Stepper<'_> {
    #[inline(always)]
    pub fn next(&self, state: usize, word: u64) -> usize {
        match (self.tables, self.pattern) {
            (Some(tables), None) => pick_alias(&tables[state * self.states..][..self.states], word),
            (Some(tables), Some(pattern)) => {
                let span = pattern.span(state);
                pattern.columns[span.start + pick_alias(&tables[span], word)] as usize
            }
            (None, _) => self.source.0.next(self.source.1, state, word),
        }
    }
}
