//! Merging running chains into thinned draws, and what is known of all their draws.

use foldhash::HashMap;

use super::moments::Moments;
use super::{RunningChain, State};
use crate::{Draws, Error, Trace, Undefined};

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

    fn new(chains: &[State], column: usize, stride: u64) -> Self {
        let each = || chains.iter().map(|state| (state, &state.columns[column]));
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
        let bfmi = |(_, running): (_, &Moments)| {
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
        let states: Vec<State> = chains.iter().cloned().map(State::from).collect();
        let stride = states.iter().map(State::stride).max().unwrap_or(1);
        let mut draws = Self::new(&names, states.iter().map(|state| state.thinned(stride)))?;
        if stride > 1 {
            let totals = (0..names.len()).map(|column| Total::new(&states, column, stride));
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
