//! Filling an accumulator from numbered blocks of draws.

use std::ops::Range;

use mc_run::{Runner, Tree};

use super::Accumulator;
use super::tail::PILOT;

/// An [`Accumulator`] that is filled block by block on a runner's threads, for those who write
/// an estimator. Its bits do not depend on the threads, and its memory not on the draws.
#[derive(Clone, Debug)]
pub struct Accumulation {
    block_len: u64,
    /// What each block starts from.
    blank: Accumulator,
    whole_blocks: Tree<Accumulator>,
    /// The draws after the whole blocks.
    rest: Option<Accumulator>,
}

/// How much the draws grow between updates of what counts as extreme.
const GROWTH: u64 = 16;

impl Accumulation {
    /// An accumulation of no draws, with the outputs of `like`, in blocks of `block_len` draws.
    /// If `like` holds draws, the total is meant to be merged with it.
    pub fn new(like: &Accumulator, block_len: usize) -> Self {
        Self {
            block_len: block_len.max(1) as u64,
            blank: like.successor(),
            whole_blocks: Tree::new(),
            rest: None,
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
        let (len, blocks) = (self.block_len, draws / self.block_len);
        self.rest = None;
        while self.whole_blocks.blocks() < blocks {
            let mut stage_end = PILOT.div_ceil(len);
            while stage_end <= self.whole_blocks.blocks() {
                stage_end = stage_end.saturating_mul(GROWTH);
            }
            let blank = &self.blank;
            let outcome = runner.reduce(
                &mut self.whole_blocks,
                stage_end.min(blocks),
                |runner, block| {
                    let mut part = blank.clone();
                    match fill(runner, block * len..(block + 1) * len, &mut part) {
                        Ok(()) => Ok(part),
                        Err(error) => Err(Box::new((error, part))),
                    }
                },
            );
            if let Err(failed) = outcome {
                self.rest = Some(failed.1);
                return Err(failed.0);
            }
            if stage_end <= blocks {
                self.blank = self.total().successor();
            }
        }
        if draws > blocks * len {
            fill(
                runner,
                blocks * len..draws,
                self.rest.insert(self.blank.clone()),
            )?;
        }
        Ok(())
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
