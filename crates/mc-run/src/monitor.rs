//! What all the tasks of one run share, and the thread that keeps time for them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Cancel, Error, Observer, Progress, Settings, Stop, lock};

const TICK: Duration = Duration::from_millis(200);

pub(crate) struct Monitor<'a> {
    settings: &'a Settings,
    observer: Option<&'a Observer>,
    /// When a watched run started.
    started: Option<Instant>,
    stop: AtomicU8,
    fault: OnceLock<Error>,
    pub ticks: AtomicU64,
    pub done: AtomicU64,
    pub report_is_due: AtomicBool,
    /// The method's latest report, and how much was done when it first reported.
    pub report: Mutex<(Progress, Option<u64>)>,
    #[cfg(feature = "checkpoint")]
    pub store: Option<crate::checkpoint::Store<'a>>,
    #[cfg(feature = "mpi")]
    pub link: Option<crate::cluster::Link<'a>>,
}

impl<'a> Monitor<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let is_watched = settings.observer.is_some()
            || settings.cancel.is_some()
            || settings.time_limit.is_some()
            || settings.option_needing_a_seed().is_some();
        Self {
            settings,
            observer: settings.observer.as_ref().filter(|_| settings.rank() == 0),
            started: is_watched.then(Instant::now),
            stop: AtomicU8::new(Stop::code(
                settings
                    .time_limit
                    .filter(Duration::is_zero)
                    .map(|_| Stop::TimeLimit),
            )),
            fault: OnceLock::new(),
            ticks: AtomicU64::new(0),
            done: AtomicU64::new(0),
            report_is_due: AtomicBool::new(false),
            report: Mutex::default(),
            #[cfg(feature = "checkpoint")]
            store: settings
                .checkpoint
                .as_ref()
                .map(|checkpoint| crate::checkpoint::Store::new(checkpoint, settings.rank() == 0)),
            #[cfg(feature = "mpi")]
            link: settings
                .cluster
                .as_ref()
                .filter(|cluster| cluster.ranks() > 1)
                .map(crate::cluster::Link::new),
        }
    }

    #[inline]
    pub fn is_watched(&self) -> bool {
        self.started.is_some()
    }

    /// Why this process wants to stop. Other ranks may not know yet.
    #[inline]
    pub fn stop(&self) -> Option<Stop> {
        let cancelled = || {
            self.settings
                .cancel
                .as_ref()
                .is_some_and(Cancel::is_cancelled)
        };
        Stop::from_code(self.stop.load(Relaxed)).or_else(|| cancelled().then_some(Stop::Cancelled))
    }

    pub fn request_stop(&self, stop: Stop) {
        self.stop.fetch_max(Stop::code(Some(stop)), Relaxed);
    }

    /// Ends the run with `fault`, whatever the method goes on to return.
    pub fn fail(&self, fault: Error) {
        self.fault.get_or_init(|| fault);
        self.request_stop(Stop::Fault);
    }

    #[cfg(feature = "mpi")]
    pub fn has_fault(&self) -> bool {
        self.fault.get().is_some()
    }

    /// Runs `method` while another thread keeps time, if anything needs the time.
    pub fn watch<T, E: From<Error>>(&self, method: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let Some(started) = self.started else {
            return method();
        };
        let outcome = thread::scope(|scope| {
            // The sender is dropped however the method ends, which wakes the timekeeper.
            let (_running, ended) = mpsc::channel::<()>();
            let keep_time = move || {
                let until_limit = || self.time_left(started).filter(|left| !left.is_zero());
                while ended.recv_timeout(until_limit().map_or(TICK, |left| left.min(TICK)))
                    == Err(RecvTimeoutError::Timeout)
                {
                    self.tick(started);
                }
            };
            if let Err(error) = thread::Builder::new().spawn_scoped(scope, keep_time) {
                self.fail(Error::Spawn {
                    threads: 1,
                    reason: error.to_string(),
                });
            }
            method()
        });
        #[cfg(feature = "checkpoint")]
        self.save_journal(true);
        self.show(started, true);
        self.fault
            .get()
            .map_or(outcome, |fault| Err(fault.clone().into()))
    }

    fn time_left(&self, started: Instant) -> Option<Duration> {
        self.settings
            .time_limit
            .map(|limit| limit.saturating_sub(started.elapsed()))
    }

    fn tick(&self, started: Instant) {
        if self.time_left(started).is_some_and(|left| left.is_zero()) {
            self.request_stop(Stop::TimeLimit);
        }
        self.ticks.fetch_add(1, Relaxed);
        self.report_is_due.store(self.observer.is_some(), Relaxed);
        self.show(started, false);
        #[cfg(feature = "checkpoint")]
        self.save_journal(false);
    }

    fn show(&self, started: Instant, finished: bool) {
        let Some(observer) = self.observer else {
            return;
        };
        let (report, resumed) = *lock(&self.report);
        let (done, elapsed) = (
            self.done
                .load(Relaxed)
                .min(report.total.unwrap_or(u64::MAX)),
            started.elapsed(),
        );
        let at_this_pace = report.total.and_then(|total| {
            let share = (total - done) as f64 / done.saturating_sub(resumed.unwrap_or(0)) as f64;
            Duration::try_from_secs_f64(elapsed.as_secs_f64() * share).ok()
        });
        let remaining = if finished {
            Some(Duration::ZERO)
        } else {
            at_this_pace
                .into_iter()
                .chain(self.time_left(started))
                .min()
        };
        (observer.0)(&Progress {
            done,
            elapsed,
            remaining,
            finished,
            ..report
        });
    }
}
