//! Chains of any length in bounded memory.

mod moments;
mod totals;

use mc_simd::{LANES, dispatch};
use moments::Moments;
pub(crate) use totals::{Total, Totals};

use crate::Error;
use crate::draws::require_whole_draws;
use crate::error::require_count;

/// Draws that are added together, so that the moments stay in registers.
const TILE: usize = 32;
const MOST_BATCHES: u64 = 1024;

/// One chain of any length, in at most 17 kB a column.
///
/// It keeps running moments, and cuts the chain into at most 1,024 equal batches, of which it
/// keeps the first draw and the mean. [`Draws::from_running`](crate::Draws::from_running) merges chains into draws that can be
/// summarised and plotted. With the `serde` feature it can be stored.
///
/// ```
/// use mc_diag::{Draws, RunningChain};
///
/// let mut chain = RunningChain::new(1)?;
/// for step in 0..1_000_000 {
///     chain.push(&[f64::from(step % 5)])?;
/// }
/// let draws = Draws::from_running(["x"], &[chain])?;
/// assert_eq!((draws.stride(), draws.len()), (1024, 977));
/// assert!((draws.summary().rows()[0].mean? - 2.0).abs() < 1e-12);
/// # Ok::<(), mc_diag::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "State", into = "State"))]
pub struct RunningChain {
    state: State,
    /// Less than a tile of draws that are not in the state yet.
    waiting: Vec<f64>,
}

impl From<RunningChain> for State {
    fn from(
        RunningChain {
            mut state,
            mut waiting,
        }: RunningChain,
    ) -> Self {
        state.add(&mut waiting);
        state
    }
}

impl PartialEq for RunningChain {
    fn eq(&self, other: &Self) -> bool {
        State::from(self.clone()) == State::from(other.clone())
    }
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct State {
    count: u64,
    columns: Vec<Moments>,
    /// Each batch's first draw.
    firsts: Vec<f64>,
    /// Each batch's sum of distances from that draw.
    sums: Vec<f64>,
}

impl State {
    fn stride(&self) -> u64 {
        self.count.div_ceil(MOST_BATCHES).next_power_of_two()
    }

    /// Takes up to a tile of draws out of `rows`.
    fn add(&mut self, rows: &mut Vec<f64>) {
        let (width, count, mut rest) = (self.columns.len(), self.count, &rows[..]);
        while !rest.is_empty() {
            if self.count == self.stride() * MOST_BATCHES {
                self.join_batches();
            }
            let stride = (self.count + 1).div_ceil(MOST_BATCHES).next_power_of_two();
            let filled = self.count & (stride - 1);
            if filled == 0 {
                self.firsts.extend_from_slice(&rest[..width]);
                self.sums.resize(self.firsts.len(), 0.0);
            }
            let draws = ((stride - filled) as usize).min(rest.len() / width);
            let (batch, later) = rest.split_at(draws * width);
            let open = self.firsts.len() - width;
            let (sums, firsts) = (&mut self.sums[open..], &self.firsts[open..]);
            if let ([sum], [first]) = (&mut *sums, firsts) {
                *sum = batch.iter().fold(*sum, |sum, value| sum + (value - first));
            } else {
                dispatch!(_ => for row in batch.chunks_exact(width) {
                    for ((sum, first), value) in sums.iter_mut().zip(firsts).zip(row) {
                        *sum += value - first;
                    }
                });
            }
            (self.count, rest) = (self.count + draws as u64, later);
        }
        if self.count > count {
            rows.extend([0.0; LANES]);
            moments::add_rows(&mut self.columns, &self.firsts, count..self.count, rows);
            rows.clear();
        }
    }

    fn join_batches(&mut self) {
        let (width, stride) = (self.columns.len(), self.stride() as f64);
        let half = self.firsts.len() / 2;
        for start in (0..half).step_by(width) {
            for joined in start..start + width {
                let (earlier, later) = (joined + start, joined + start + width);
                let shift = stride * (self.firsts[later] - self.firsts[earlier]);
                self.sums[joined] = self.sums[earlier] + self.sums[later] + shift;
                self.firsts[joined] = self.firsts[earlier];
            }
        }
        self.firsts.truncate(half);
        self.sums.truncate(half);
    }

    /// The first draw of each batch of `stride`, a multiple of this chain's own.
    fn thinned(&self, stride: u64) -> Vec<f64> {
        let rows = self.firsts.chunks_exact(self.columns.len());
        rows.step_by((stride / self.stride()) as usize)
            .flatten()
            .copied()
            .collect()
    }

    /// One column's mean in each whole batch of `stride`.
    fn batch_means(&self, column: usize, stride: u64) -> Vec<f64> {
        let (width, own) = (self.columns.len(), self.stride());
        let mean = |batch: u64| {
            let index = batch as usize * width + column;
            self.firsts[index] + self.sums[index] / own as f64
        };
        let parts = stride / own;
        let joined =
            |batch: u64| (batch * parts..(batch + 1) * parts).map(mean).sum::<f64>() / parts as f64;
        (0..self.count / stride).map(joined).collect()
    }
}

#[cfg(feature = "serde")]
impl TryFrom<State> for RunningChain {
    type Error = &'static str;

    fn try_from(state: State) -> Result<Self, Self::Error> {
        let size = state.count.div_ceil(state.stride()) as usize * state.columns.len();
        let counts_fit = state.count < 1 << 53
            && state
                .columns
                .iter()
                .all(|column| column.times_largest <= state.count);
        if state.columns.is_empty()
            || !counts_fit
            || [state.firsts.len(), state.sums.len()] != [size; 2]
        {
            return Err("the sizes of a running chain do not agree");
        }
        Ok(Self {
            state,
            waiting: Vec::new(),
        })
    }
}

impl RunningChain {
    /// An empty chain whose draws have `width` values.
    ///
    /// # Errors
    ///
    /// If `width` is not from 1 to 10⁷.
    pub fn new(width: usize) -> Result<Self, Error> {
        require_count("width", width, 10_000_000)?;
        let columns = vec![Moments::default(); width];
        let state = State {
            count: 0,
            columns,
            firsts: Vec::new(),
            sums: Vec::new(),
        };
        Ok(Self {
            state,
            waiting: Vec::new(),
        })
    }

    /// Adds one draw, or several one after another. How they are cut into calls changes no bit.
    ///
    /// # Errors
    ///
    /// If `rows` does not hold whole draws.
    #[inline]
    pub fn push(&mut self, mut rows: &[f64]) -> Result<(), Error> {
        let (width, tile) = (self.width(), TILE * self.width());
        require_whole_draws(None, rows.len(), width)?;
        while self.waiting.len() + rows.len() >= tile {
            let (head, rest) = rows.split_at(tile - self.waiting.len());
            self.waiting.extend_from_slice(head);
            self.state.add(&mut self.waiting);
            rows = rest;
        }
        match rows {
            &[value] => self.waiting.push(value),
            _ => self.waiting.extend_from_slice(rows),
        }
        Ok(())
    }

    /// The number of values in a draw.
    #[inline]
    pub fn width(&self) -> usize {
        self.state.columns.len()
    }

    /// The number of draws so far.
    pub fn len(&self) -> usize {
        self.state.count as usize + self.waiting.len() / self.width()
    }

    /// Whether there are no draws yet.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
