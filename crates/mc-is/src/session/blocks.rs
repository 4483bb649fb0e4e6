//! Steps whose evaluations are summed in blocks and forgotten.

use mc_classic::{Accumulator, Estimate, block_len};
use mc_run::{Merge, Tree, Workspaces};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Outcome, Session};
use crate::Failures;
use crate::draws::Draws;

/// What a block of evaluations comes to.
pub(crate) trait Part: Merge + Clone + Send + Sync + Serialize + DeserializeOwned {
    /// Whether this one, from a file, is well formed and of the kind of `blank`.
    fn fits(&self, blank: &Self) -> bool;
}

impl Part for Accumulator {
    fn fits(&self, blank: &Self) -> bool {
        self.fits(blank)
    }
}

/// A part, with its failures and the numbers that it left unused.
#[derive(Clone, Serialize, Deserialize)]
struct Block<T>(T, Failures, u64);

impl<T: Merge> Merge for Block<T> {
    fn merge(&mut self, later: Self) {
        self.0.merge(later.0);
        self.1.merge(later.1);
        self.2 = self.2.saturating_add(later.2);
    }
}

/// The draws that first show what counts as extreme, and how much they grow between updates.
const FIRST_STAGE: u64 = 1024;
const GROWTH: u64 = 4;

impl Session<'_, '_> {
    /// Spends `count` evaluations in blocks of `len`, on every thread and rank. `fill` gets a
    /// session that starts at its block's first number, the block's length, and a copy of `blank`.
    ///
    /// Returns the merged blocks, up to what the one that failed had done. `running` shows them to
    /// the observer.
    pub fn reduce<T: Part>(
        &mut self,
        (count, len): (u64, u64),
        blank: &T,
        running: &dyn Fn(T) -> Option<Estimate>,
        fill: &(dyn Fn(&mut Session<'_, '_>, u64, &mut T) -> Outcome + Sync),
    ) -> (T, Outcome) {
        let (first, blocks, keep_going) = (self.used, count.div_ceil(len), self.keep_going);
        let fits = |tree: &Tree<Block<T>>| {
            tree.blocks() <= blocks && tree.subtrees().iter().all(|block| block.0.fits(blank))
        };
        let mut tree = match self.recall((first, len), 0, fits) {
            Ok(tree) => tree.unwrap_or_default(),
            Err(halt) => return (blank.clone(), Err(halt)),
        };
        let mut outcome = Ok(());
        while outcome.is_ok() && tree.blocks() < blocks {
            outcome = self
                .runner
                .reduce_shared(&mut tree, blocks, |runner, block| {
                    let (mut task, mut part) = (
                        Session::task(runner, first + block * len, keep_going),
                        blank.clone(),
                    );
                    let end = first + count.min((block + 1) * len);
                    match fill(&mut task, end - first - block * len, &mut part) {
                        Ok(()) => Ok(Block(part, task.failures, end.saturating_sub(task.used))),
                        Err(halt) => Err(Box::new((halt, Block(part, task.failures, 0)))),
                    }
                });
            if self.runner.pause_is_due() {
                self.used = first + count.min(tree.blocks() * len);
                self.report(|| running(tree.total()?.0));
            }
            if outcome
                .as_ref()
                .err()
                .is_none_or(|halted| halted.0.failure.stop().is_some())
            {
                self.write((first, len), 0, &tree);
            }
        }
        self.used = first + count;
        let mut total = tree
            .total()
            .unwrap_or_else(|| Block(blank.clone(), Failures::default(), 0));
        let outcome = outcome.map_err(|halted| {
            total.merge(halted.1);
            halted.0
        });
        self.unused += total.2.min(count);
        if blocks > 0 {
            self.pass(total.1);
        }
        (total.0, outcome)
    }

    /// Spends the rest of the budget on blocks that `fill` draws and evaluates, given their length,
    /// and adds their weighted values to `total`. A larger budget would have come the same way.
    pub fn accumulate(
        &mut self,
        dimension: usize,
        total: &mut Accumulator,
        running: &dyn Fn(&Accumulator) -> Option<Estimate>,
        fill: &(dyn Fn(&mut Session<'_, '_>, u64, &mut Draws) -> Outcome + Sync),
    ) -> Outcome {
        let (len, scratch) = (block_len(dimension) as u64, Workspaces::new());
        while self.used < self.budget {
            // In stages, so that a block need keep only what the earlier ones show to be extreme.
            let stage = (GROWTH * total.count().min(self.used))
                .max(FIRST_STAGE)
                .next_multiple_of(len);
            let (left, so_far) = (self.budget - self.used, &*total);
            let size = if left < len {
                (left, left)
            } else {
                (stage.min(left - left % len), len)
            };
            let with_earlier = |mut part: Accumulator| {
                part.merge(so_far.clone());
                running(&part)
            };
            let (part, outcome) = self.reduce(
                size,
                &total.successor(),
                &with_earlier,
                &|session, len, part| {
                    scratch.with(Draws::default, |draws| {
                        let outcome = fill(session, len, draws);
                        part.push_weighted_block(&draws.values, &draws.log_weights);
                        outcome
                    })
                },
            );
            total.merge(part);
            outcome?;
        }
        Ok(())
    }

    /// As [`accumulate`](Self::accumulate), for the fresh draws that follow an adaptation. They
    /// replace its `latest` round, unless they end early with fewer.
    pub fn finish_with(
        &mut self,
        dimension: usize,
        outputs: usize,
        latest: &mut Accumulator,
        fill: &(dyn Fn(&mut Session<'_, '_>, u64, &mut Draws) -> Outcome + Sync),
    ) -> Outcome {
        let mut total = Accumulator::with_outputs(outputs).expect("there are one or two");
        let running = |total: &Accumulator| total.estimates().ok()?.first().cloned();
        let outcome = self.accumulate(dimension, &mut total, &running, fill);
        if outcome.is_ok() || total.count() >= latest.count() {
            *latest = total;
        }
        outcome
    }
}
