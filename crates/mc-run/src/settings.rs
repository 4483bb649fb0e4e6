//! The options that every method shares, and starting a run from them.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use mc_rng::Rng;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Runner;

/// The most threads that a run may ask for.
pub const MAX_THREADS: usize = 4096;

/// Why a run could not start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The thread count is 0 or above [`MAX_THREADS`].
    #[error("threads must be from 1 to {MAX_THREADS}, got {threads}")]
    ThreadCount {
        /// The count asked for.
        threads: usize,
    },
    /// The system refused to start the threads.
    #[error("could not start {threads} threads: {reason}")]
    Spawn {
        /// The count asked for.
        threads: usize,
        /// What the system said.
        reason: String,
    },
}

/// How to run a method. A builder keeps one and gets its setters from [`settings_methods!`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The seed of every stream.
    pub seed: u64,
    /// The number of threads, or `None` for rayon's current pool.
    pub threads: Option<usize>,
}

impl Settings {
    /// Calls `method` with a runner that draws from the seed and works on threads.
    ///
    /// # Errors
    ///
    /// If the thread count is refused.
    pub fn run<T: Send>(
        &self,
        method: impl FnOnce(&mut Runner<'_>) -> T + Send,
    ) -> Result<T, Error> {
        let threads = self.threads.unwrap_or_else(rayon::current_num_threads);
        let start = || method(&mut Runner::seeded(self.seed, threads));
        Ok(match self.threads {
            _ if threads == 1 => start(),
            Some(_) => pool(threads)?.install(start),
            // Entering the pool once is cheaper than at each parallel step.
            None => rayon::scope(|_| start()),
        })
    }

    /// Calls `method` with a runner that draws from `rng` and stays on this thread.
    pub fn run_with<R: Rng + ?Sized, T>(
        &self,
        mut rng: &mut R,
        method: impl FnOnce(&mut Runner<'_>) -> T,
    ) -> T {
        method(&mut Runner::borrowing(&mut rng))
    }
}

/// Pools are kept, since starting threads costs more than a small run.
fn pool(threads: usize) -> Result<Arc<ThreadPool>, Error> {
    const KEPT: usize = 4;
    static POOLS: LazyLock<Mutex<HashMap<usize, Arc<ThreadPool>>>> = LazyLock::new(Mutex::default);

    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(Error::ThreadCount { threads });
    }
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(pool) = pools.get(&threads) {
        return Ok(Arc::clone(pool));
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Error::Spawn {
        threads,
        reason: error.to_string(),
    })?;
    if pools.len() == KEPT {
        pools.clear();
    }
    Ok(Arc::clone(pools.entry(threads).or_insert(Arc::new(pool))))
}

/// Writes the setters of [`Settings`] inside a builder's `impl`, given the field that holds them.
///
/// ```
/// #[derive(Default)]
/// struct Method {
///     settings: mc_run::Settings,
/// }
///
/// impl Method {
///     mc_run::settings_methods!(settings);
/// }
///
/// assert_eq!(Method::default().seed(3).threads(2).settings.seed, 3);
/// ```
#[macro_export]
macro_rules! settings_methods {
    ($($field:ident).+) => {
        /// Sets the seed, which is 0 by default. One seed gives the same bits on any number of
        /// threads; independent runs need different seeds.
        #[must_use]
        pub fn seed(mut self, seed: u64) -> Self {
            self.$($field).+.seed = seed;
            self
        }

        /// Sets the number of threads, from 1 to 4,096. The default is every core, or the rayon
        /// pool that the call is made from. With 1, the work stays on the calling thread.
        #[must_use]
        pub fn threads(mut self, threads: usize) -> Self {
            self.$($field).+.threads = Some(threads);
            self
        }
    };
}
