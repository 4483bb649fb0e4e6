//! What the driver's loop asks of a way to advance chains.

use std::ops::Range;

use mc_diag::Draws;
use mc_run::{Identity, Runner};

use crate::Error;

/// A way to advance chains, a batch at a time. Neither the batches nor where the loop cuts the
/// steps may affect a chain's bits: they follow the threads, the ranks and the clock.
pub(crate) trait Sampler: Sync + Sized {
    /// Everything about one chain that changes, its stream included.
    type Chain: Send;
    type State;
    type Tuned;

    fn chains(&self) -> usize;

    /// How many chains to advance together when there are `chains` for `threads`.
    fn batch_size(&self, _chains: usize, _threads: usize) -> usize {
        1
    }

    /// Finds a chain's start. A resumed run does this too, and then restores the chain.
    fn start(&self, chain: usize, runner: &mut Runner<'_>) -> Result<Self::Chain, Error>;

    /// The names of a row's statistics, and of the variables that follow them.
    fn names(&self, first: &Self::Chain) -> (Vec<String>, Vec<String>);

    fn max_tree_depth(&self) -> Option<u32> {
        None
    }

    /// Called before warm-up and after each of its rounds, with the steps `done` and those that
    /// the user `asked` for. Returns the next round's steps, or 0 to begin sampling.
    fn pool(
        &mut self,
        chains: &mut [Self::Chain],
        done: usize,
        asked: Option<usize>,
    ) -> Result<usize, Error>;

    /// How long warm-up will probably be unless the user chose, for the observer.
    fn expected_warmup(&self, first: &Self::Chain) -> usize;

    /// Takes `steps` warm-up steps in each chain.
    fn warm_up(
        &self,
        batch: &mut [Self::Chain],
        steps: usize,
        runner: &mut Runner<'_>,
    ) -> Result<(), Error>;

    /// The steps for each draw unless the user chose. It is asked after warm-up.
    fn default_thin(&self, _first: &Self::Chain) -> usize {
        1
    }

    /// Takes `steps` in each chain, numbered from the end of warm-up. After step s, if `thin`
    /// divides s + 1, it appends a row to the chain's buffer, which has room for it.
    fn sample(
        &self,
        batch: &mut [Self::Chain],
        steps: Range<u64>,
        thin: usize,
        rows: &mut [Vec<f64>],
        runner: &mut Runner<'_>,
    ) -> Result<(), Error>;

    /// The draws with the sampler's own warnings, the final states, and what warm-up learnt. A
    /// stopped run may come here during warm-up.
    fn finish(
        self,
        chains: Vec<Self::Chain>,
        draws: Draws,
    ) -> (Draws, Vec<Self::State>, Self::Tuned);

    /// The method and the options that a resumed run must share with the saved one.
    fn identity(&self) -> Identity;

    /// Numbers that change if the target does, from a chain that has just started.
    fn fingerprint(&self, first: &Self::Chain) -> Result<Vec<f64>, Error>;

    /// A chain as bytes, for a checkpoint or another rank.
    fn save_chain(&self, chain: &Self::Chain) -> Result<Vec<u8>, Error>;

    /// Overwrites a chain, unless the bytes do not suit it.
    fn restore_chain(&self, chain: &mut Self::Chain, bytes: &[u8]) -> Result<(), Error>;

    /// The log density at a chain's state, evaluated afresh, if the sampler has one.
    fn log_density(&self, chain: &Self::Chain) -> Result<Option<f64>, Error>;

    /// What [`pool`](Self::pool) has changed in the sampler itself.
    fn save(&self) -> Result<Vec<u8>, Error> {
        Ok(Vec::new())
    }

    fn restore(&mut self, _bytes: &[u8]) -> Result<(), Error> {
        Ok(())
    }
}
