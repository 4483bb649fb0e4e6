//! Handing out streams and sharing work among threads.

use std::convert::Infallible;
use std::fmt;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use mc_rng::{AnyRng, Rng, SimdRng};

use crate::{Merge, Tree};

/// The source of a run's random numbers and threads.
///
/// A method is written once against it, and then runs either from a seed on threads or serially
/// on the caller's generator. Each task gets a runner of its own, so tasks can nest.
pub struct Runner<'a>(Source<'a>);

enum Source<'a> {
    Seeded { seed: u64, threads: usize },
    Borrowed(&'a mut dyn Rng),
}

impl<'a> Runner<'a> {
    pub(crate) fn seeded(seed: u64, threads: usize) -> Self {
        Self(Source::Seeded { seed, threads })
    }

    pub(crate) fn borrowing(rng: &'a mut dyn Rng) -> Self {
        Self(Source::Borrowed(rng))
    }

    /// The seed, or `None` in a run on the caller's generator.
    pub fn seed(&self) -> Option<u64> {
        match self.0 {
            Source::Seeded { seed, .. } => Some(seed),
            Source::Borrowed(_) => None,
        }
    }

    /// How many threads this task may use. Let it affect the schedule only, never a result.
    pub fn threads(&self) -> usize {
        match self.0 {
            Source::Seeded { threads, .. } => threads,
            Source::Borrowed(_) => 1,
        }
    }

    /// The start of the stream that `key` names, or else the caller's generator. Use each key
    /// once.
    #[inline]
    pub fn rng(&mut self, key: &[u64]) -> AnyRng<'_> {
        match &mut self.0 {
            Source::Seeded { seed, .. } => SimdRng::stream(*seed, key).into(),
            Source::Borrowed(rng) => AnyRng::borrowing(&mut **rng),
        }
    }

    /// A runner for one stage of a method, whose streams are independent of every other stage's.
    pub fn stage(&mut self, number: u64) -> Runner<'_> {
        match &mut self.0 {
            Source::Seeded { seed, threads } => Runner::seeded(
                SimdRng::stream(*seed, &[u64::MAX, number]).next_u64(),
                *threads,
            ),
            Source::Borrowed(rng) => Runner::borrowing(&mut **rng),
        }
    }

    /// Calls `task` on each item, starting them in order, until one fails.
    ///
    /// # Errors
    ///
    /// The error of the earliest item that failed. Every item before it was finished; a few
    /// after it may have been.
    pub fn try_for_each<I, E: Send>(
        &mut self,
        items: I,
        task: impl Fn(&mut Runner<'_>, I::Item) -> Result<(), E> + Sync,
    ) -> Result<(), E>
    where
        I: IntoIterator<IntoIter: Send>,
    {
        let mut items = items.into_iter();
        let workers = self
            .threads()
            .min(items.size_hint().1.unwrap_or(usize::MAX));
        let (Source::Seeded { seed, threads }, 2..) = (&self.0, workers) else {
            return items.try_for_each(|item| task(self, item));
        };
        let (seed, threads) = (*seed, *threads);
        let queue = Mutex::new((Some(items.enumerate()), None::<(usize, E)>));
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let claim = || {
            let mut queue = lock();
            let items = queue.0.as_mut()?;
            Some((items.next()?, items.size_hint().0))
        };
        on_workers(workers, &|| {
            // However a worker ends, a panic included, the others start nothing new.
            let _close = OnDrop(|| lock().0 = None);
            while let Some(((index, item), waiting)) = claim() {
                // Splitting a task further helps only when others are about to run out of work.
                let share = if waiting < threads { threads } else { 1 };
                if let Err(error) = task(&mut Runner::seeded(seed, share), item) {
                    let first = &mut lock().1;
                    if first.as_ref().is_none_or(|(earliest, _)| index < *earliest) {
                        *first = Some((index, error));
                    }
                    return;
                }
            }
        });
        let first = lock().1.take();
        first.map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Calls `task` on each item, starting them in order.
    pub fn for_each<I>(&mut self, items: I, task: impl Fn(&mut Runner<'_>, I::Item) + Sync)
    where
        I: IntoIterator<IntoIter: Send>,
    {
        let Ok(()) = self.try_for_each(items, |runner, item| {
            task(runner, item);
            Ok::<_, Infallible>(())
        });
    }

    /// The results of `task` on `0..count`, in order.
    pub fn map<T: Send>(
        &mut self,
        count: usize,
        task: impl Fn(&mut Runner<'_>, usize) -> T + Sync,
    ) -> Vec<T> {
        let mut results: Vec<Option<T>> = (0..count).map(|_| None).collect();
        self.for_each(results.iter_mut().enumerate(), |runner, (index, result)| {
            *result = Some(task(runner, index));
        });
        results.into_iter().flatten().collect()
    }

    /// Extends `tree` to `blocks` blocks, calling `block` with the number of each new one.
    ///
    /// Memory does not grow with the number of blocks. A block should take a few microseconds
    /// or more.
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
        const TASKS_PER_THREAD: usize = 32;
        const SHORT_WAVE: Duration = Duration::from_millis(10);

        // Work goes out in waves of aligned subtrees, which grow while waves end quickly. The
        // tree is the same for any such cut, so the clock never reaches a result.
        let mut task_blocks = 1;
        while tree.blocks() < blocks {
            let mut tasks: Vec<_> = aligned(tree.blocks()..blocks, task_blocks)
                .take(TASKS_PER_THREAD * self.threads())
                .map(|range| (range, Tree::new()))
                .collect();
            let started = Instant::now();
            let outcome = self.try_for_each(&mut tasks, |runner, (range, subtree)| {
                let mut alone = runner
                    .seed()
                    .filter(|_| task_blocks > 1)
                    .map(|seed| Runner::seeded(seed, 1));
                range.clone().try_for_each(|number| {
                    subtree.push(match &mut alone {
                        Some(alone) => block(alone, number)?,
                        None => block(runner, number)?,
                    });
                    Ok(())
                })
            });
            for (range, subtree) in tasks {
                tree.append(subtree);
                if tree.blocks() < range.end {
                    break;
                }
            }
            outcome?;
            if started.elapsed() < SHORT_WAVE {
                task_blocks *= 2;
            }
        }
        Ok(())
    }
}

/// Cuts `range` into subtrees of at most `largest` blocks, a power of two.
fn aligned(mut range: Range<u64>, largest: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let start = range.start;
        range.start += (1 << (start | largest).trailing_zeros()).min(range.end - start);
        (start < range.end).then_some(start..range.start)
    })
}

/// Runs `worker` here and on `count − 1` other threads of the current pool.
fn on_workers(count: usize, worker: &(dyn Fn() + Sync)) {
    rayon::in_place_scope(|scope| {
        for _ in 1..count {
            scope.spawn(|_| worker());
        }
        worker();
    });
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Runner")
            .field("seed", &self.seed())
            .field("threads", &self.threads())
            .finish()
    }
}
