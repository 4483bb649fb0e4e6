//! The options that every method shares, and starting a run from them.

use std::fmt::Display;
use std::sync::Mutex;
use std::time::Duration;

use mc_rng::Rng;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::monitor::Monitor;
use crate::{Cancel, Error, Observer, Runner, lock};

/// The most threads that a run may ask for.
pub const MAX_THREADS: usize = 4096;

/// How to run a method. A builder keeps one, and gets its setters from [`settings_methods!`] and
/// [`long_run_methods!`].
///
/// [`settings_methods!`]: crate::settings_methods
/// [`long_run_methods!`]: crate::long_run_methods
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The seed of every stream.
    pub seed: u64,
    /// The number of threads, or `None` for rayon's current pool.
    pub threads: Option<usize>,
    /// Who is shown the progress.
    pub observer: Option<Observer>,
    /// The handle that stops the run.
    pub cancel: Option<Cancel>,
    /// How long the run may take.
    pub time_limit: Option<Duration>,
    /// Where the run is saved.
    #[cfg(feature = "checkpoint")]
    pub checkpoint: Option<crate::Checkpoint>,
    /// The ranks that share the run.
    #[cfg(feature = "mpi")]
    pub cluster: Option<crate::Cluster>,
}

impl Settings {
    /// The settings with this seed and thread count, and nothing else.
    pub fn new(seed: u64, threads: Option<usize>) -> Self {
        Self {
            seed,
            threads,
            ..Self::default()
        }
    }

    /// Like [`try_run`](Self::try_run), for a method that cannot fail.
    ///
    /// # Errors
    ///
    /// If the thread count is refused, or a checkpoint or another rank fails.
    pub fn run<T: Send>(
        &self,
        method: impl FnOnce(&mut Runner<'_>) -> T + Send,
    ) -> Result<T, Error> {
        self.try_run(|runner| Ok(method(runner)))
    }

    /// Calls `method` with a runner that draws from the seed and works on threads.
    ///
    /// # Errors
    ///
    /// The method's error; or, in place of whatever it returns, an [`Error`] if the thread count
    /// is refused, or a checkpoint or another rank fails.
    pub fn try_run<T: Send, E: Send + Display + From<Error>>(
        &self,
        method: impl FnOnce(&mut Runner<'_>) -> Result<T, E> + Send,
    ) -> Result<T, E> {
        let monitor = Monitor::new(self);
        let threads = self.threads.unwrap_or_else(rayon::current_num_threads);
        let start = || method(&mut Runner::seeded(self.seed, threads, &monitor));
        let run = || {
            monitor.watch(|| match self.threads {
                _ if threads == 1 => start(),
                Some(_) => on_pool(threads, start)?,
                // Entering the pool once is cheaper than at each parallel step.
                None => rayon::scope(|_| start()),
            })
        };
        #[cfg(feature = "mpi")]
        if let Some(link) = &monitor.link {
            return link.run(&monitor, self.seed, run);
        }
        run()
    }

    /// Calls `method` with a runner that draws from `rng` and stays on this thread.
    ///
    /// # Errors
    ///
    /// The method's error, or an [`Error`] if there is a checkpoint or a cluster.
    pub fn run_with<R: Rng + ?Sized, T, E: From<Error>>(
        &self,
        mut rng: &mut R,
        method: impl FnOnce(&mut Runner<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(option) = self.option_needing_a_seed() {
            return Err(Error::NeedsSeed { option }.into());
        }
        let monitor = Monitor::new(self);
        monitor.watch(|| method(&mut Runner::borrowing(&mut rng, &monitor)))
    }

    pub(crate) fn option_needing_a_seed(&self) -> Option<&'static str> {
        #[cfg(feature = "checkpoint")]
        if self.checkpoint.is_some() {
            return Some("a checkpoint");
        }
        #[cfg(feature = "mpi")]
        if self.cluster.is_some() {
            return Some("a cluster");
        }
        None
    }

    pub(crate) fn rank(&self) -> usize {
        #[cfg(feature = "mpi")]
        if let Some(cluster) = &self.cluster {
            return cluster.rank();
        }
        0
    }
}

/// Runs `work` on a pool of its own with this many threads.
fn on_pool<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    // A few idle pools are kept, since starting threads costs more than a small run.
    const KEPT: usize = 4;
    static IDLE: Mutex<Vec<ThreadPool>> = Mutex::new(Vec::new());

    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(Error::ThreadCount { threads });
    }
    let idle = lock(&IDLE)
        .extract_if(.., |pool| pool.current_num_threads() == threads)
        .next();
    let pool = idle.map_or_else(|| ThreadPoolBuilder::new().num_threads(threads).build(), Ok);
    let pool = pool.map_err(|error| Error::Spawn {
        threads,
        reason: error.to_string(),
    })?;
    let result = pool.install(work);
    let mut idle = lock(&IDLE);
    idle.insert(0, pool);
    idle.truncate(KEPT);
    Ok(result)
}
