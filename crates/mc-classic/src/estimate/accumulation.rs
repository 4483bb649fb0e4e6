//! Filling an accumulator from numbered blocks of draws.

use std::ops::Range;

use mc_run::{Runner, Tree};

use super::Accumulator;
use super::tail::PILOT;

/// An [`Accumulator`] that is filled block by block on a runner's threads, for those who write
/// an estimator. Its bits do not depend on the threads, and its memory not on the draws.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub struct Accumulation {
    block_len: u64,
    /// What each block starts from.
    blank: Accumulator,
    whole_blocks: Tree<Accumulator>,
    /// The draws after the whole blocks.
    rest: Option<Accumulator>,
    /// How many of those are known to be finished.
    rest_len: u64,
}

/// How much the draws grow between updates of what counts as extreme.
const GROWTH: u64 = 4;

impl Accumulation {
    /// An accumulation of no draws, with the outputs of `like`, in blocks of `block_len` draws.
    /// If `like` holds draws, the total is meant to be merged with it.
    pub fn new(like: &Accumulator, block_len: usize) -> Self {
        Self {
            block_len: block_len.max(1) as u64,
            blank: like.successor(),
            whole_blocks: Tree::new(),
            rest: None,
            rest_len: 0,
        }
    }

    /// Goes on until there are `draws` draws.
    ///
    /// `fill` gets the numbers of one block's draws and pushes them to the accumulator. It
    /// should draw from the stream named by the first of those numbers. A last, short block is
    /// done again in full if the accumulation is taken further.
    ///
    /// # Errors
    ///
    /// The error of the earliest block that failed. The total then holds the blocks before it,
    /// and whatever that block had pushed.
    pub fn extend<E: Send>(
        &mut self,
        runner: &mut Runner<'_>,
        draws: u64,
        fill: impl Fn(&mut Runner<'_>, Range<u64>, &mut Accumulator) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        while !self.advance(runner, draws, &fill)? {}
        Ok(())
    }

    /// Does a part of [`extend`](Self::extend), so that the caller can report and save in between.
    /// Returns whether there are `draws` draws. Under a cluster the blocks are shared out.
    ///
    /// # Errors
    ///
    /// As for [`extend`](Self::extend).
    pub fn advance<E: Send>(
        &mut self,
        runner: &mut Runner<'_>,
        draws: u64,
        fill: impl Fn(&mut Runner<'_>, Range<u64>, &mut Accumulator) -> Result<(), E> + Sync,
    ) -> Result<bool, E> {
        if self.draws() >= draws {
            return Ok(true);
        }
        let (len, blocks) = (self.block_len, draws / self.block_len);
        (self.rest, self.rest_len) = (None, 0);
        if self.whole_blocks.blocks() == blocks {
            fill(
                runner,
                blocks * len..draws,
                self.rest.insert(self.blank.clone()),
            )?;
            self.rest_len = draws % len;
            return Ok(true);
        }

        let mut stage_end = PILOT.div_ceil(len);
        while stage_end <= self.whole_blocks.blocks() {
            stage_end = stage_end.saturating_mul(GROWTH);
        }
        let block = |runner: &mut Runner<'_>, block: u64| {
            let mut part = self.blank.clone();
            match fill(runner, block * len..(block + 1) * len, &mut part) {
                Ok(()) => Ok(part),
                Err(error) => Err(Box::new((error, part))),
            }
        };
        #[cfg(feature = "checkpoint")]
        let outcome = runner.reduce_shared(&mut self.whole_blocks, stage_end.min(blocks), block);
        #[cfg(not(feature = "checkpoint"))]
        let outcome =
            runner.reduce_until_pause(&mut self.whole_blocks, stage_end.min(blocks), block);
        if let Err(failed) = outcome {
            self.rest = Some(failed.1);
            return Err(failed.0);
        }
        if self.whole_blocks.blocks() == stage_end {
            self.blank = self.total().successor();
        }
        Ok(self.draws() == draws)
    }

    /// The draws that are finished, leaving out those of a block that failed.
    pub fn draws(&self) -> u64 {
        self.whole_blocks.blocks() * self.block_len + self.rest_len
    }

    /// Whether this one, which came from a file, is well formed and has the outputs and blocks
    /// of `other`.
    pub fn fits(&self, other: &Self) -> bool {
        let mut parts = self
            .whole_blocks
            .subtrees()
            .iter()
            .chain(&self.rest)
            .chain([&self.blank]);
        self.block_len == other.block_len
            && self.rest_len < self.block_len
            && self.whole_blocks.blocks() <= (1 << 50) / self.block_len
            && parts.all(|part| part.fits(&other.blank))
    }

    /// All the draws so far.
    pub fn total(&self) -> Accumulator {
        let mut total = self
            .whole_blocks
            .total()
            .unwrap_or_else(|| self.blank.clone());
        if let Some(rest) = self.rest.clone() {
            total.merge(rest);
        }
        total
    }
}
