//! The ways to build a chain.

use std::fmt::Debug;
use std::hash::Hash;

use ndarray::{CowArray, Ix2};

use crate::chain::Names;
use crate::limits::{check_states, check_transitions};
use crate::matrix::{Matrix, SparseRows};
use crate::number::sum;
use crate::{Chain, Error, MarkovChain, Result, Time, check};

/// # Building
///
/// In discrete time each row must sum to 1 within [`SUM_TOLERANCE`](crate::SUM_TOLERANCE). In
/// continuous time the entries off the diagonal are rates. A negative diagonal must balance them,
/// as a generator's does; it may also be left out, and a rate from a state to itself has no effect.
impl<T: Time> MarkovChain<T> {
    /// A dense chain from the rows of its matrix.
    ///
    /// ```
    /// let weather = mc_markov::Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?;
    /// let machine = mc_markov::RateChain::from_rows(&[[-0.1, 0.1], [2.0, -2.0]])?;
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the matrix is empty or not square, or an entry or a row breaks the rules above.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        let size = rows.len();
        let lengths = rows.iter().map(|row| row.as_ref().len());
        if let Some((row, entries)) = lengths.enumerate().find(|&(_, entries)| entries != size) {
            return Err(Error::NotSquare {
                row,
                rows: size,
                entries,
            });
        }
        let mut values = Vec::with_capacity(size * size);
        rows.iter()
            .for_each(|row| values.extend_from_slice(row.as_ref()));
        Self::from_dense(size, values)
    }

    /// A dense chain from an array, a reference to one or a view. An owned array is not copied.
    ///
    /// # Errors
    ///
    /// As [`from_rows`](Self::from_rows).
    pub fn from_array<'a>(array: impl Into<CowArray<'a, f64, Ix2>>) -> Result<Self> {
        let array = array.into();
        let (rows, entries) = array.dim();
        if rows != entries {
            return Err(Error::NotSquare {
                row: 0,
                rows,
                entries,
            });
        }
        if !array.is_standard_layout() {
            return Self::from_dense(rows, array.iter().copied().collect());
        }
        let (mut values, offset) = array.into_owned().into_raw_vec_and_offset();
        values.drain(..offset.unwrap_or(0));
        values.truncate(rows * rows);
        Self::from_dense(rows, values)
    }

    fn from_dense(size: usize, values: Vec<f64>) -> Result<Self> {
        check_states(size)?;
        let is_plain = |row: &[f64]| {
            row.iter()
                .fold(true, |all, x| all & (0.0..=f64::MAX).contains(x))
        };
        for (from, row) in values
            .chunks(size)
            .enumerate()
            .filter(|(_, row)| !is_plain(row))
        {
            row.iter()
                .enumerate()
                .try_for_each(|(to, &value)| check::entry(from, to, value))?;
        }
        let matrix = Matrix::dense(size, values);
        if T::CONTINUOUS {
            check::not_probabilities(&matrix, &|_| 0.0)?;
        }
        Self::checked(matrix)
    }

    /// A sparse chain from (from, to, probability or rate), in any order. Repeats add up.
    ///
    /// ```
    /// let flip = mc_markov::Chain::from_triplets(2, [(0, 1, 1.0), (1, 0, 1.0)])?;
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a state is not below `states`, an entry or a row breaks the rules above, or the chain
    /// passes [`MAX_STATES`](crate::MAX_STATES) or [`MAX_TRANSITIONS`](crate::MAX_TRANSITIONS).
    pub fn from_triplets(
        states: usize,
        triplets: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        Self::checked(collect(states, triplets, check::entry)?)
    }

    /// A sparse chain on the states that `start` can reach, given each state's successors and
    /// their probabilities or rates. Repeats add up, and a successor of weight 0 is not reached.
    ///
    /// Also returns the states in the chain's order: `start`, then the rest as they were found.
    ///
    /// ```
    /// // A queue with room for ten.
    /// let (queue, lengths) = mc_markov::RateChain::from_successors(0_u32, |&length| {
    ///     [((length + 1).min(10), 1.0), (length.saturating_sub(1), 2.0)]
    /// })?;
    /// let law = queue.stationary()?;
    /// assert_eq!(lengths[10], 10);
    /// assert!((law[10] - 1.0 / 2047.0).abs() < 1e-17);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`from_triplets`](Self::from_triplets), naming the state whose successors are at fault. A
    /// state space without end stops at [`MAX_STATES`](crate::MAX_STATES).
    pub fn from_successors<S: Hash + Eq + Debug, I: IntoIterator<Item = (S, f64)>>(
        start: S,
        mut successors: impl FnMut(&S) -> I,
    ) -> Result<(Self, Vec<S>)> {
        let mut states: Names<S> = [start].into_iter().collect();
        let mut rows = SparseRows::with_capacity(0);
        let locate = |states: &Names<S>, error: Error| match error.row() {
            Some(row) => Error::Successors {
                state: format!("{:?}", states[row]),
                cause: Box::new(error),
            },
            None => error,
        };
        while let Some(state) = states.get_index(rows.rows()) {
            for (next, value) in successors(state) {
                if value != 0.0 {
                    let to = states.insert_full(next).0;
                    check::entry(rows.rows(), to, value).map_err(|error| locate(&states, error))?;
                    rows.push(to, value);
                    check_states(states.len())?;
                    check_transitions(rows.entries())?;
                }
            }
            rows.end_row();
        }
        let chain = Self::checked(rows.finish()).map_err(|error| locate(&states, error))?;
        Ok((chain, states.into_iter().collect()))
    }

    pub(crate) fn checked(matrix: Matrix) -> Result<Self> {
        if T::CONTINUOUS {
            return check::rates(&matrix, &|_| 0.0).map(Self::unchecked);
        }
        check::probabilities(&matrix, &|_| 0.0)?;
        Ok(Self::unchecked(matrix))
    }
}

impl Chain {
    /// The sparse walk on a graph that follows each edge (from, to, weight) in proportion to its
    /// weight. Edges are directed, so list an undirected one both ways.
    ///
    /// ```
    /// let edges = [(0, 1, 3.0), (1, 2, 1.0)];
    /// let both_ways = edges.into_iter().flat_map(|(a, b, w)| [(a, b, w), (b, a, w)]);
    /// let walk = mc_markov::Chain::from_weights(3, both_ways)?;
    /// assert_eq!(walk.get(1, 0), 0.75);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a weight is negative or not finite, a state is not below `states`, or a state has no
    /// edge out. Give such a state an edge to itself to make it absorbing.
    pub fn from_weights(
        states: usize,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        let mut matrix = collect(states, edges, |from, to, value| match value < 0.0 {
            true => Err(Error::Entry { from, to, value }),
            false => check::entry(from, to, value),
        })?;
        for state in 0..states {
            let total = sum(matrix.values(state));
            if total == 0.0 || total.is_infinite() {
                return Err(Error::Total { state, total });
            }
        }
        matrix.normalise_rows();
        Ok(Self::unchecked(matrix))
    }
}

fn collect(
    states: usize,
    triplets: impl IntoIterator<Item = (usize, usize, f64)>,
    check_entry: impl Fn(usize, usize, f64) -> Result<()>,
) -> Result<Matrix> {
    check_states(states)?;
    let triplets = triplets.into_iter();
    check_transitions(triplets.size_hint().0)?;
    // Entries mostly come row by row, and then go straight to their places.
    let (mut rows, mut late) = (
        SparseRows::with_capacity(triplets.size_hint().0),
        Vec::new(),
    );
    for (from, to, value) in triplets {
        check::state(from.max(to), states)?;
        check_entry(from, to, value)?;
        if from < rows.rows() {
            late.push((from as u32, to as u32, value));
        } else {
            rows.skip_to(from);
            rows.push(to, value);
        }
        check_transitions(rows.entries() + late.len())?;
    }
    rows.skip_to(states);
    Ok(rows.finish_with(&late))
}
