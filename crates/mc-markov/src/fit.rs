//! Estimating a chain from observed paths.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;
use mc_classic::special::{
    beta_quantile, beta_upper_quantile, gamma_quantile, gamma_upper_quantile,
};

use crate::chain::Names;
use crate::limits::check_states;
use crate::matrix::Matrix;
use crate::number::sum;
use crate::{
    Chain, Continuous, Discrete, Error, MarkovChain, RateChain, Result, Time, TimedPath, check,
};

/// The maximum-likelihood chain for some observed paths, and how well they determine it.
///
/// ```
/// let fit = mc_markov::Chain::fit_labelled(["rrsrsssrss".chars(), "ssh".chars()])?;
/// let (rain, sun, hail) = (fit.state("r")?, fit.state("s")?, fit.state("h")?);
/// assert_eq!(fit.estimate(rain, sun)?, Some(0.75));
/// let (low, high) = fit.interval(rain, sun, 0.95)?;
/// assert!(low < 0.2 && high > 0.99);
/// assert_eq!(fit.unobserved(), [hail]);
/// # Ok::<(), mc_markov::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fit<T: Time = Discrete> {
    /// Unobserved states absorb.
    chain: MarkovChain<T>,
    counts: Matrix,
    /// For each state, the steps taken from it or the time spent in it.
    exposures: Vec<f64>,
}

/// # Fitting
impl Chain {
    /// Fits a sparse chain on `0..states` to independent paths. For one path, pass `[&path]`.
    ///
    /// # Errors
    ///
    /// If `states` is 0 or too large, or a path holds a state that is not below it.
    pub fn fit(
        states: usize,
        paths: impl IntoIterator<Item: IntoIterator<Item: Borrow<usize>>>,
    ) -> Result<Fit> {
        check_states(states)?;
        let mut tally = Tally::default();
        for path in paths {
            tally.add(path.into_iter().map(|state| *state.borrow()), states)?;
        }
        Ok(Fit::from_steps(tally.into_counts(states)))
    }

    /// Fits a sparse chain to independent sequences of labels, which become the names of the
    /// states, in order of first appearance.
    ///
    /// # Errors
    ///
    /// If there are no labels, or one prints as blank or the same as another.
    pub fn fit_labelled<L: Hash + Eq + ToString>(
        sequences: impl IntoIterator<Item: IntoIterator<Item = L>>,
    ) -> Result<Fit> {
        let (mut labels, mut tally) = (Names::default(), Tally::default());
        for sequence in sequences {
            tally.add(
                sequence
                    .into_iter()
                    .map(|label| labels.insert_full(label).0),
                crate::MAX_STATES,
            )?;
        }
        check_states(labels.len())?;
        let fit = Fit::from_steps(tally.into_counts(labels.len()));
        Ok(Fit {
            chain: fit.chain.with_names(labels)?,
            ..fit
        })
    }
}

impl RateChain {
    /// Fits a sparse chain on `0..states` to independent paths, each watched throughout.
    ///
    /// # Errors
    ///
    /// If `states` is 0 or too large, a path holds a state that is not below it, or a path's times
    /// are not finite, ascending and one for each state.
    pub fn fit(
        states: usize,
        paths: impl IntoIterator<Item: Borrow<TimedPath>>,
    ) -> Result<Fit<Continuous>> {
        check_states(states)?;
        let (mut tally, mut exposures) = (Tally::default(), vec![0.0; states]);
        for path in paths {
            let path = path.borrow();
            check::length(
                "a path's list of times",
                path.times.len(),
                path.states.len(),
            )?;
            tally.add(path.states.iter().copied(), states)?;
            for (state, stay) in path.stays() {
                check::time("the time from one state of a path to the next", stay)?;
                exposures[state] += stay;
            }
        }
        let counts = tally.into_counts(states).map(|_, _, count| count, |_| 0.0);
        let rate = |from: usize, _, count| {
            if exposures[from] > 0.0 {
                count / exposures[from]
            } else {
                0.0
            }
        };
        let chain = Self::checked(counts.map(rate, |_| 0.0))?;
        Ok(Fit {
            chain,
            counts,
            exposures,
        })
    }
}

impl Fit {
    fn from_steps(counts: Matrix) -> Self {
        let exposures: Vec<f64> = (0..counts.size())
            .map(|state| sum(counts.values(state)))
            .collect();
        let stays = |state: usize| {
            if exposures[state] > 0.0 {
                counts.get(state, state) / exposures[state]
            } else {
                1.0
            }
        };
        let chain = Chain::unchecked(counts.map(|from, _, count| count / exposures[from], stays));
        Self {
            chain,
            counts,
            exposures,
        }
    }
}

impl<T: Time> Fit<T> {
    /// The fitted chain.
    ///
    /// # Errors
    ///
    /// If a state is [`unobserved`](Self::unobserved).
    pub fn chain(&self) -> Result<MarkovChain<T>> {
        match *self.unobserved() {
            [] => Ok(self.chain.clone()),
            ref all @ [state, ..] => Err(Error::Unobserved {
                state,
                name: self.chain.name(state),
                states: all.len(),
            }),
        }
    }

    /// The fitted chain, in which each unobserved state is never left.
    pub fn chain_absorbing_unobserved(&self) -> MarkovChain<T> {
        self.chain.clone()
    }

    /// The states about whose moves the data say nothing: those that occur only at the very end of
    /// a path, or not at all.
    pub fn unobserved(&self) -> Vec<usize> {
        (0..self.exposures.len())
            .filter(|&state| self.exposures[state] == 0.0)
            .collect()
    }

    /// The state with this label.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn state(&self, name: &str) -> Result<usize> {
        self.chain.state(name)
    }

    /// The label of a state, or its number if it has none.
    pub fn name(&self, state: usize) -> String {
        self.chain.name(state)
    }

    /// How often a move was seen.
    ///
    /// # Errors
    ///
    /// If a state is past the last.
    pub fn count(&self, from: usize, to: usize) -> Result<u64> {
        check::state(from.max(to), self.exposures.len())?;
        Ok(self.counts.get(from, to) as u64)
    }

    /// The estimated probability or rate of a move, or `None` if `from` is unobserved.
    ///
    /// # Errors
    ///
    /// If a state is past the last.
    pub fn estimate(&self, from: usize, to: usize) -> Result<Option<f64>> {
        check::state(from.max(to), self.exposures.len())?;
        Ok((self.exposures[from] > 0.0).then(|| self.chain.get(from, to)))
    }

    /// A confidence interval for one entry, at a `level` such as 0.95.
    ///
    /// It is Clopper and Pearson's for a probability and Garwood's for a rate, taking the time
    /// spent in `from` as fixed. A move never seen gets an upper bound, and an unobserved state
    /// gets the whole range.
    ///
    /// # Errors
    ///
    /// If a state is past the last, or `level` is not strictly between 0 and 1.
    pub fn interval(&self, from: usize, to: usize, level: f64) -> Result<(f64, f64)> {
        check::parameter(
            "level",
            level,
            "strictly between 0 and 1",
            level > 0.0 && level < 1.0,
        )?;
        let (count, tail) = (self.count(from, to)? as f64, 0.5 * (1.0 - level));
        let exposure = self.exposures[from];
        if !T::CONTINUOUS {
            let others = exposure - count;
            let low = if count > 0.0 {
                beta_quantile(tail, count, others + 1.0)
            } else {
                0.0
            };
            let high = if others > 0.0 {
                beta_upper_quantile(tail, count + 1.0, others)
            } else {
                1.0
            };
            return Ok((low, high));
        }
        let count = if from == to {
            self.counts.leaving(from)
        } else {
            count
        };
        let low = if count > 0.0 && exposure > 0.0 {
            gamma_quantile(tail, count) / exposure
        } else {
            0.0
        };
        let high = gamma_upper_quantile(tail, count + 1.0) / exposure;
        Ok(if from == to {
            (-high, -low)
        } else {
            (low, high)
        })
    }
}

/// Counts of moves: in a table among the first states, which is quick, and hashed beyond. The
/// table grows only as far as the moves so far have paid for.
#[derive(Default)]
struct Tally {
    /// Entry (x, y) lies in the shell of the larger of the two, so the table can grow in place.
    table: Vec<u64>,
    beyond: HashMap<(u32, u32), u64>,
    /// The moves that were hashed.
    hashed: usize,
}

impl Tally {
    const TABULATED: usize = 2048;

    fn place(from: usize, to: usize) -> usize {
        let shell = from.max(to);
        shell * shell + shell + from - to
    }

    fn add(&mut self, path: impl Iterator<Item = usize>, states: usize) -> Result<()> {
        let mut previous = None;
        for to in path {
            check::state(to, states)?;
            let Some(from) = previous.replace(to) else {
                continue;
            };
            let side = from.max(to) + 1;
            if self.table.len() < side.saturating_mul(side) {
                if side > Self::TABULATED || side * side > 256 + self.hashed {
                    *self.beyond.entry((from as u32, to as u32)).or_default() += 1;
                    self.hashed += 1;
                    continue;
                }
                self.table.resize(side * side, 0);
            }
            self.table[Self::place(from, to)] += 1;
        }
        Ok(())
    }

    fn into_counts(self, states: usize) -> Matrix {
        let side = self.table.len().isqrt();
        let pairs = (0..side).flat_map(|from| (0..side).map(move |to| (from, to)));
        let counts =
            pairs.map(|(from, to)| ((from as u32, to as u32), self.table[Self::place(from, to)]));
        let seen = counts.chain(self.beyond).filter(|&(_, count)| count > 0);
        let triplets = seen.map(|((from, to), count)| (from, to, count as f64));
        Matrix::from_triplets(states, &Vec::from_iter(triplets))
    }
}
