//! Chains of any length in bounded memory.

use std::collections::HashMap;

use crate::draws::require_whole_draws;
use crate::{Draws, Error, Trace, Undefined};

const MOST_BATCHES: u64 = 1024;

/// One chain of any length, in at most 16 kB a column.
///
/// It keeps running moments, and cuts the chain into at most 1,024 equal batches, of which it
/// keeps the first draw and the mean. [`Draws::from_running`] merges chains into draws that can be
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
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "State"))]
pub struct RunningChain(State);

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct State {
    count: u64,
    columns: Vec<Running>,
    /// Each batch's first draw.
    firsts: Vec<f64>,
    /// Each batch's sum of distances from that draw.
    sums: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Running {
    /// Measured from the chain's first draw, to keep the digits of a small spread.
    mean: f64,
    squares: f64,
    last: f64,
    squared_steps: f64,
    largest: f64,
    times_largest: u64,
    not_finite: Option<(u64, f64)>,
}

impl Running {
    /// Adds the draw numbered `draw`, which has a `share` of the chain so far.
    #[inline]
    fn push(&mut self, value: f64, origin: f64, draw: u64, share: f64) {
        if draw == 0 {
            (self.last, self.largest) = (value, value);
        }
        if !value.is_finite() {
            self.not_finite.get_or_insert((draw, value));
        }
        let gap = (value - origin) - self.mean;
        self.mean += share * gap;
        self.squares += (1.0 - share) * gap * gap;
        self.squared_steps += (value - self.last) * (value - self.last);
        self.last = value;
        if value > self.largest {
            (self.largest, self.times_largest) = (value, 0);
        }
        self.times_largest += u64::from(value == self.largest);
    }
}

impl State {
    fn stride(&self) -> u64 {
        self.count.div_ceil(MOST_BATCHES).next_power_of_two()
    }

    fn join_batches(&mut self) {
        let (width, stride) = (self.columns.len(), self.stride() as f64);
        let half = self.firsts.len() / 2;
        for joined in 0..half {
            let earlier = 2 * joined - joined % width;
            let later = earlier + width;
            let shift = stride * (self.firsts[later] - self.firsts[earlier]);
            self.sums[joined] = self.sums[earlier] + self.sums[later] + shift;
            self.firsts[joined] = self.firsts[earlier];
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
        Ok(Self(state))
    }
}

impl RunningChain {
    /// An empty chain whose draws have `width` values.
    ///
    /// # Errors
    ///
    /// If `width` is not from 1 to 10⁷.
    pub fn new(width: usize) -> Result<Self, Error> {
        const WIDEST: usize = 10_000_000;
        if !(1..=WIDEST).contains(&width) {
            return Err(Error::Width {
                width,
                most: WIDEST,
            });
        }
        let columns = vec![Running::default(); width];
        Ok(Self(State {
            count: 0,
            columns,
            firsts: Vec::new(),
            sums: Vec::new(),
        }))
    }

    /// Adds one draw, or several one after another. How they are cut into calls changes no bit.
    ///
    /// # Errors
    ///
    /// If `rows` does not hold whole draws.
    pub fn push(&mut self, rows: &[f64]) -> Result<(), Error> {
        let (width, state) = (self.width(), &mut self.0);
        require_whole_draws(None, rows.len(), width)?;
        for row in rows.chunks_exact(width) {
            let stride = state.stride();
            if state.count & (stride - 1) == 0 {
                if state.count == stride * MOST_BATCHES {
                    state.join_batches();
                }
                state.firsts.extend_from_slice(row);
                state.sums.resize(state.firsts.len(), 0.0);
            }
            let (open, share) = (state.firsts.len() - width, 1.0 / (state.count + 1) as f64);
            let batch = state.sums[open..].iter_mut().zip(&state.firsts[open..]);
            let columns = state.columns.iter_mut().zip(&state.firsts);
            for ((&value, (sum, first)), (column, &origin)) in row.iter().zip(batch).zip(columns) {
                *sum += value - first;
                column.push(value, origin, state.count, share);
            }
            state.count += 1;
        }
        Ok(())
    }

    /// The number of values in a draw.
    pub fn width(&self) -> usize {
        self.0.columns.len()
    }

    /// The number of draws so far.
    pub fn len(&self) -> usize {
        self.0.count as usize
    }

    /// Whether there are no draws yet.
    pub fn is_empty(&self) -> bool {
        self.0.count == 0
    }
}

/// What is known of all the draws from which some were thinned.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Totals {
    pub stride: usize,
    pub lengths: Vec<usize>,
    pub columns: HashMap<String, Total>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Total {
    pub mean: Result<f64, Undefined>,
    pub sd: Result<f64, Undefined>,
    pub mcse_mean: Result<f64, Undefined>,
    /// Each chain's largest value, and how often it came.
    pub peaks: Vec<(f64, usize)>,
    /// Each chain's BFMI, if these are energies.
    pub bfmi: Vec<Option<f64>>,
}

impl Total {
    /// Whether the running squares neither overflowed nor underflowed, as `thinned` draws show.
    pub fn kept_its_range(&self, thinned: &Trace<'_>) -> bool {
        let Ok(sd) = self.sd else { return true };
        sd.is_finite() && (sd > 1e-150 || thinned.sd() == Ok(0.0))
    }

    fn new(chains: &[RunningChain], column: usize, stride: u64) -> Self {
        let each = || {
            chains
                .iter()
                .map(|RunningChain(state)| (state, &state.columns[column]))
        };
        let not_finite = each().enumerate().find_map(|(chain, (_, running))| {
            let (draw, value) = running.not_finite?;
            Some(Undefined::NotFinite {
                chain,
                draw: draw as usize,
                value,
            })
        });
        let (mut count, mut mean, mut squares) = (0.0, 0.0, 0.0);
        for (state, running) in each().filter(|(state, _)| state.count > 0) {
            let share = state.count as f64 / (count + state.count as f64);
            let gap = state.firsts[column] + running.mean - mean;
            squares += running.squares + count * share * gap * gap;
            mean += share * gap;
            count += state.count as f64;
        }
        let batches = Trace::new(each().map(|(state, _)| state.batch_means(column, stride)));
        let unless_faulty = |value| not_finite.map_or(value, Err);
        let bfmi = |(_, running): (_, &Running)| {
            Some(running.squared_steps / running.squares).filter(|bfmi| bfmi.is_finite())
        };
        Self {
            mean: unless_faulty(Ok(mean)),
            sd: unless_faulty(Ok((squares / (count - 1.0)).sqrt())),
            mcse_mean: unless_faulty(batches.mcse_mean()),
            peaks: each()
                .map(|(_, running)| (running.largest, running.times_largest as usize))
                .collect(),
            bfmi: each().map(bfmi).collect(),
        }
    }
}

impl Draws {
    /// Merges running chains into their thinned draws, of which one in [`stride`](Self::stride) is
    /// held. Chains of up to 1,024 draws are held whole.
    ///
    /// The [`summary`](Self::summary) takes each mean, its standard error and the standard
    /// deviation, and its checks of the sampler's statistics, from *all* the draws. Everything else,
    /// traces and files included, sees the thinned ones; so does all of the row of a variable whose
    /// spread is too large or small for its square to be an `f64`.
    ///
    /// # Errors
    ///
    /// If the names fail [`check_names`](crate::check_names), or a chain has another width.
    pub fn from_running(
        names: impl IntoIterator<Item: Into<String>>,
        chains: &[RunningChain],
    ) -> Result<Self, Error> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if let Some(chain) = chains.iter().find(|chain| chain.width() != names.len()) {
            return Err(Error::DrawShape {
                columns: chain.width(),
                names: names.len(),
            });
        }
        let stride = chains
            .iter()
            .map(|chain| chain.0.stride())
            .max()
            .unwrap_or(1);
        let mut draws = Self::new(&names, chains.iter().map(|chain| chain.0.thinned(stride)))?;
        if stride > 1 {
            let totals = (0..names.len()).map(|column| Total::new(chains, column, stride));
            draws.totals = Some(Totals {
                stride: stride as usize,
                lengths: chains.iter().map(RunningChain::len).collect(),
                columns: names.into_iter().zip(totals).collect(),
            });
        }
        Ok(draws)
    }

    /// How many draws of the run each one here stands for: 1, unless they come
    /// [from running chains](Self::from_running).
    pub fn stride(&self) -> usize {
        self.totals.as_ref().map_or(1, |totals| totals.stride)
    }

    /// The lengths of the chains before any thinning.
    pub(crate) fn run_lengths(&self) -> &[usize] {
        self.totals
            .as_ref()
            .map_or(self.chain_lengths(), |totals| &totals.lengths)
    }

    pub(crate) fn total(&self, name: &str) -> Option<&Total> {
        self.totals.as_ref()?.columns.get(name)
    }
}
