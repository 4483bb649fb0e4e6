//! Watching a run and asking it to stop.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// A handle that stops a run from another thread, such as a Ctrl-C handler. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A handle that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops every run that has this handle, now or later.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Why a run is ending early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub enum Stop {
    /// Its [`Cancel`] handle was used.
    #[error("the run was cancelled")]
    Cancelled,
    /// Its time limit has passed.
    #[error("the run reached its time limit")]
    TimeLimit,
    /// A checkpoint or another rank failed. The run returns that error.
    #[error("the run could not go on")]
    Fault,
}

impl Stop {
    /// The reasons in the order of their codes, which start at 1.
    const ALL: [Self; 3] = [Self::Cancelled, Self::TimeLimit, Self::Fault];

    pub(crate) fn code(stop: Option<Self>) -> u8 {
        stop.map_or(0, |stop| stop as u8 + 1)
    }

    #[inline]
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code).wrapping_sub(1)).copied()
    }
}

/// How far a run has come. An observer gets one about five times a second, and one at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The evaluations or steps done, those of a resumed checkpoint included.
    pub done: u64,
    /// How many there will be. For a run to a tolerance it is a forecast.
    pub total: Option<u64>,
    /// The time since this call started.
    pub elapsed: Duration,
    /// The time left at the pace so far, or until the time limit if that is sooner.
    pub remaining: Option<Duration>,
    /// An estimator's running value and standard error, for its first output.
    pub estimate: Option<(f64, f64)>,
    /// A gradient sampler's divergences so far.
    pub divergences: Option<u64>,
    /// Whether this is the last report.
    pub finished: bool,
}

type Observe = dyn Fn(&Progress) + Send + Sync;

/// A function that is shown a run's [`Progress`], from a thread of its own.
#[derive(Clone)]
pub struct Observer(pub(crate) Arc<Observe>);

impl Observer {
    /// The observer that calls `observe`.
    pub fn new(observe: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        Self(Arc::new(observe))
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Observer").finish_non_exhaustive()
    }
}

/// An observer that draws a bar on standard error, and stays quiet if that is not a terminal.
#[cfg(feature = "progress-bar")]
pub fn progress_bar() -> impl Fn(&Progress) + Send + Sync + 'static {
    use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

    let style = ProgressStyle::with_template("{elapsed_precise} {wide_bar} {percent:>3}% {msg}");
    let bar =
        ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    move |progress| {
        let parts = [
            progress
                .remaining
                .filter(|_| !progress.finished)
                .map(|left| format!("{:#} left", HumanDuration(left))),
            progress
                .estimate
                .map(|(value, error)| format!("{value:.5e} ± {error:.1e}")),
            progress
                .divergences
                .map(|count| format!("{count} divergences")),
        ];
        bar.update(|state| {
            state.set_len(progress.total.unwrap_or(u64::MAX));
            state.set_pos(progress.done);
        });
        bar.set_message(parts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        if progress.finished {
            bar.abandon();
        }
    }
}
