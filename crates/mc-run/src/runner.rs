//! Handing out streams and sharing work among threads.

use std::convert::Infallible;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use mc_rng::{AnyRng, Rng, SimdRng};

use crate::monitor::Monitor;
use crate::{Progress, Stop, lock};

/// The source of a run's random numbers and threads, and its line to whoever watches it.
///
/// A method is written once against it, and then runs either from a seed on threads or serially
/// on the caller's generator. Each task gets a runner of its own, so tasks can nest. The runner
/// that the method starts with, and its [stages](Self::stage), *lead*: only they report, save and
/// talk to other ranks.
pub struct Runner<'a> {
    source: Source<'a>,
    pub(crate) monitor: &'a Monitor<'a>,
    pub(crate) role: Role,
    /// Progress not yet passed on, and the tick at which some last was.
    unreported: Option<(u64, u64)>,
}

enum Source<'a> {
    Seeded { seed: u64, threads: usize },
    Borrowed(&'a mut dyn Rng),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Lead,
    /// A task that every rank does alike.
    Task,
    /// A task within this rank's own share of the work.
    #[cfg(feature = "mpi")]
    Share,
}

impl<'a> Runner<'a> {
    pub(crate) fn seeded(seed: u64, threads: usize, monitor: &'a Monitor<'a>) -> Self {
        Self {
            source: Source::Seeded { seed, threads },
            monitor,
            role: Role::Lead,
            unreported: None,
        }
    }

    pub(crate) fn borrowing(rng: &'a mut dyn Rng, monitor: &'a Monitor<'a>) -> Self {
        Self {
            source: Source::Borrowed(rng),
            monitor,
            role: Role::Lead,
            unreported: None,
        }
    }

    /// The seed, or `None` in a run on the caller's generator.
    pub fn seed(&self) -> Option<u64> {
        match self.source {
            Source::Seeded { seed, .. } => Some(seed),
            Source::Borrowed(_) => None,
        }
    }

    /// How many threads this task may use. Let it affect the schedule only, never a result.
    pub fn threads(&self) -> usize {
        match self.source {
            Source::Seeded { threads, .. } => threads,
            Source::Borrowed(_) => 1,
        }
    }

    /// The start of the stream that `key` names, or else the caller's generator. Use each key
    /// once.
    #[inline]
    pub fn rng(&mut self, key: &[u64]) -> AnyRng<'_> {
        match &mut self.source {
            Source::Seeded { seed, .. } => SimdRng::stream(*seed, key).into(),
            Source::Borrowed(rng) => AnyRng::borrowing(&mut **rng),
        }
    }

    /// A runner for one stage of a method, whose streams are independent of every other stage's.
    pub fn stage(&mut self, number: u64) -> Runner<'_> {
        let mut stage = self.child(self.role, self.threads());
        if let Source::Seeded { seed, .. } = &mut stage.source {
            *seed = SimdRng::stream(*seed, &[u64::MAX, number]).next_u64();
        }
        stage
    }

    pub(crate) fn child(&mut self, role: Role, threads: usize) -> Runner<'_> {
        let source = match &mut self.source {
            Source::Seeded { seed, .. } => Source::Seeded {
                seed: *seed,
                threads,
            },
            Source::Borrowed(rng) => Source::Borrowed(&mut **rng),
        };
        Runner {
            source,
            monitor: self.monitor,
            role,
            unreported: None,
        }
    }

    pub(crate) fn task_role(&self) -> Role {
        if self.role == Role::Lead {
            Role::Task
        } else {
            self.role
        }
    }

    /// Does `work` as a task, which passes its progress on only once a tick and at its end.
    pub(crate) fn run_task<T>(mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.unreported = self.is_watched().then(|| (0, self.ticks()));
        let result = work(&mut self);
        if let Some((count, _)) = self.unreported.take() {
            self.advance(count);
        }
        result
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
        let (mut items, role, threads, monitor) = (
            items.into_iter(),
            self.task_role(),
            self.threads(),
            self.monitor,
        );
        let workers = threads.min(items.size_hint().1.unwrap_or(usize::MAX));
        let (Some(seed), 2..) = (self.seed(), workers) else {
            return items.try_for_each(|item| {
                self.child(role, threads)
                    .run_task(|runner| task(runner, item))
            });
        };
        let queue = Mutex::new((Some(items.enumerate()), None::<(usize, E)>));
        let claim = || {
            let mut queue = lock(&queue);
            let items = queue.0.as_mut()?;
            Some((items.next()?, items.size_hint().0))
        };
        on_workers(workers, &|| {
            // However a worker ends, a panic included, the others start nothing new.
            let _close = OnDrop(|| lock(&queue).0 = None);
            while let Some(((index, item), waiting)) = claim() {
                // Splitting a task further helps only when others are about to run out of work.
                let share = if waiting < threads { threads } else { 1 };
                let runner = Runner {
                    role,
                    ..Runner::seeded(seed, share, monitor)
                };
                if let Err(error) = runner.run_task(|runner| task(runner, item)) {
                    let first = &mut lock(&queue).1;
                    if first.as_ref().is_none_or(|(earliest, _)| index < *earliest) {
                        *first = Some((index, error));
                    }
                    return;
                }
            }
        });
        let first = lock(&queue).1.take();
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

    /// Whether anything observes, saves or may stop this run. If not, the calls below do nothing.
    #[inline]
    pub fn is_watched(&self) -> bool {
        self.monitor.is_watched()
    }

    /// Why the method should now return the work that it has done, if it should. It costs about
    /// a nanosecond.
    ///
    /// In work that every rank does alike, this is what the ranks agreed when they last met.
    #[inline]
    pub fn stopped(&self) -> Option<Stop> {
        #[cfg(feature = "mpi")]
        if let Some(link) = self
            .monitor
            .link
            .as_ref()
            .filter(|_| self.role != Role::Share)
        {
            return link.agreed_stop();
        }
        self.monitor.stop()
    }

    /// Counts `count` more evaluations or steps as done.
    #[inline]
    pub fn advance(&mut self, mut count: u64) {
        if !self.is_watched() {
            return;
        }
        let now = self.ticks();
        if let Some((unreported, tick)) = &mut self.unreported {
            *unreported += count;
            if *tick == now {
                return;
            }
            (count, *tick) = (std::mem::take(unreported), now);
        }
        #[cfg(feature = "mpi")]
        if let Some(link) = self
            .monitor
            .link
            .as_ref()
            .filter(|_| self.role == Role::Share)
        {
            // The other ranks are taken to keep pace.
            count *= link.ranks() as u64;
        }
        self.monitor.done.fetch_add(count, Relaxed);
    }

    /// A coarse clock that costs almost nothing to read: it ticks five times a second in a
    /// watched run.
    #[inline]
    pub fn ticks(&self) -> u64 {
        self.monitor.ticks.load(Relaxed)
    }

    /// Lets `update` set the `done`, `total`, `estimate` and `divergences` that the observer
    /// sees. Call it before any work, and then whenever [`pause_is_due`](Self::pause_is_due).
    pub fn report(&self, update: impl FnOnce(&mut Progress)) {
        if self.role == Role::Lead && self.is_watched() {
            let (progress, resumed) = &mut *lock(&self.monitor.report);
            progress.done = self.monitor.done.load(Relaxed);
            update(progress);
            resumed.get_or_insert(progress.done);
            self.monitor.done.store(progress.done, Relaxed);
            self.monitor.report_is_due.store(false, Relaxed);
        }
    }

    /// Whether the method should soon come to a point where it can report and save. Ranks may
    /// disagree, so it must not decide when they meet.
    pub fn pause_is_due(&self) -> bool {
        #[cfg(feature = "checkpoint")]
        if self.save_is_due() {
            return true;
        }
        self.role == Role::Lead && self.monitor.report_is_due.load(Relaxed)
    }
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
