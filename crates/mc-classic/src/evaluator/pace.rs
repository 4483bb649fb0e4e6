//! How many evaluations to do between looks at a watched run.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use mc_run::Runner;

/// A call should take about this long: too short to wait for, and too long for the looks to cost.
const CALL_NANOSECONDS: u64 = 2_000_000;

/// The number of evaluations in a call, which follows the function's speed. It decides only when
/// progress is counted and a stop is noticed, never a result.
#[derive(Debug)]
pub(crate) struct Pace {
    len: AtomicUsize,
    /// The quickest call so far, which bounds the function's fixed cost for a call.
    quickest: AtomicU64,
    /// The last number of evaluations that took too long.
    too_many: AtomicUsize,
}

impl Pace {
    pub fn new() -> Self {
        Self {
            len: AtomicUsize::new(1),
            quickest: AtomicU64::new(u64::MAX),
            too_many: AtomicUsize::new(usize::MAX),
        }
    }

    pub fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    /// Makes a `call` of `count` evaluations. Returns its result, and the time of each evaluation
    /// or zero if they are too quick to time.
    pub fn time<T>(
        &self,
        runner: &mut Runner<'_>,
        count: usize,
        call: impl FnOnce(&mut Runner<'_>) -> T,
    ) -> (T, Duration) {
        let len = self.len();
        if len / 16 >= count {
            // Reading the clock would show here, so only a great slowdown is noticed.
            let before = runner.ticks();
            let result = call(runner);
            if runner.ticks() > before + 1 {
                self.len.store(1, Relaxed);
            }
            return (result, Duration::ZERO);
        }
        let started = Instant::now();
        let result = call(runner);
        let elapsed = (started.elapsed().as_nanos() as u64).max(1);

        // A function that costs as much for many points as for one must still get many.
        let quickest = self.quickest.fetch_min(elapsed, Relaxed).min(elapsed);
        let allowed = CALL_NANOSECONDS.max(quickest + quickest / 2);
        let mut next = (count as f64 * allowed as f64 / elapsed as f64) as usize;
        if elapsed > allowed {
            self.too_many.store(count, Relaxed);
        } else if 2 * count < self.too_many.load(Relaxed) {
            next = next.max(2 * count);
        }
        self.len
            .store(next.clamp(1, len.saturating_mul(16)), Relaxed);
        (result, Duration::from_nanos(elapsed / count as u64))
    }
}
