//! Scheduling numbered blocks into a tree.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::{Merge, Runner, Tree};

const TASKS_PER_THREAD: u64 = 32;
/// Waves grow while they take less than this, and shrink when they take ten times as long.
const SHORT_WAVE: Duration = Duration::from_millis(10);

impl Runner<'_> {
    /// Extends `tree` to `blocks` blocks, calling `block` with the number of each new one.
    ///
    /// Memory does not grow with the number of blocks. A block should take a few microseconds
    /// or more. To be stoppable, it fails when its runner has [`stopped`](Self::stopped).
    ///
    /// # Errors
    ///
    /// The error of the earliest block that failed. The tree then holds just the blocks before
    /// it.
    pub fn reduce<T: Merge + Send, E: Send>(
        &mut self,
        tree: &mut Tree<T>,
        blocks: u64,
        block: impl Fn(&mut Runner<'_>, u64) -> Result<T, E> + Sync,
    ) -> Result<(), E> {
        self.child(self.task_role(), self.threads())
            .reduce_until_pause(tree, blocks, block)
    }

    /// Like [`reduce`](Self::reduce), but returns with fewer blocks, though at least one more,
    /// when a [pause is due](Self::pause_is_due).
    ///
    /// # Errors
    ///
    /// As for [`reduce`](Self::reduce).
    pub fn reduce_until_pause<T: Merge + Send, E: Send>(
        &mut self,
        tree: &mut Tree<T>,
        blocks: u64,
        block: impl Fn(&mut Runner<'_>, u64) -> Result<T, E> + Sync,
    ) -> Result<(), E> {
        // Work goes out in waves of aligned subtrees, sized by the clock. The tree is the same
        // for any such cut, so the clock never reaches a result.
        let threads = self.threads() as u64;
        let most_tasks = TASKS_PER_THREAD * threads;
        let mut wave_blocks = if self.is_watched() { 1 } else { most_tasks };
        while tree.blocks() < blocks {
            // A stop keeps only the blocks before the first unfinished one, so early waves of
            // slow blocks are narrow, and their threads share each block.
            wave_blocks = wave_blocks.max(threads.min(tree.blocks() / 2));
            let task_blocks = 1 << (wave_blocks / most_tasks).max(1).ilog2();
            let ranges = aligned(tree.blocks()..blocks, task_blocks)
                .take(wave_blocks.min(most_tasks) as usize);
            let mut tasks: Vec<_> = ranges.map(|range| (range, Tree::new())).collect();
            let started = Instant::now();
            let outcome = self.try_for_each(&mut tasks, |runner, (range, subtree)| {
                // Blocks that come in runs are quick, and not worth splitting.
                let threads = if wave_blocks > most_tasks {
                    1
                } else {
                    runner.threads()
                };
                runner.child(runner.role, threads).run_task(|runner| {
                    range.clone().try_for_each(|number| {
                        block(runner, number).map(|result| subtree.push(result))
                    })
                })
            });
            tree.append_finished(tasks);
            outcome?;
            if self.pause_is_due() {
                break;
            }
            match started.elapsed() {
                elapsed if elapsed < SHORT_WAVE / 8 => wave_blocks = wave_blocks.saturating_mul(8),
                elapsed if elapsed < SHORT_WAVE => wave_blocks = wave_blocks.saturating_mul(2),
                elapsed if elapsed > 10 * SHORT_WAVE && self.is_watched() => {
                    wave_blocks = wave_blocks.div_ceil(2)
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Cuts `range` into subtrees of at most `largest` blocks, a power of two.
pub(crate) fn aligned(mut range: Range<u64>, largest: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let start = range.start;
        range.start += (1 << (start | largest).trailing_zeros()).min(range.end - start);
        (start < range.end).then_some(start..range.start)
    })
}
