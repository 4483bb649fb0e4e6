//! Setters that every method's builder shares, with their documentation.

/// Writes the setters of the seed and the threads inside a builder's `impl`, given the field
/// that holds its [`Settings`](crate::Settings).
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

/// Like [`settings_methods!`], for a method that reports its progress and can be stopped.
#[macro_export]
macro_rules! long_run_methods {
    ($($field:ident).+) => {
        /// Shows the run's progress to `observer`, about five times a second and at the end. The
        /// `progress-bar` feature has a ready one, `progress_bar()`.
        #[must_use]
        pub fn observe(mut self, observer: impl Fn(&$crate::Progress) + Send + Sync + 'static) -> Self {
            self.$($field).+.observer = Some($crate::Observer::new(observer));
            self
        }

        /// Stops the run when `handle` is cancelled. It returns the work done so far, marked as
        /// partial.
        #[must_use]
        pub fn cancel_with(mut self, handle: &$crate::Cancel) -> Self {
            self.$($field).+.cancel = Some(handle.clone());
            self
        }

        /// Stops the run after this long. It returns the work done so far, marked as partial.
        #[must_use]
        pub fn time_limit(mut self, limit: ::std::time::Duration) -> Self {
            self.$($field).+.time_limit = Some(limit);
            self
        }
    };
}

/// Like [`settings_methods!`], for a method that can be resumed and shared among ranks.
#[cfg(feature = "checkpoint")]
#[macro_export]
macro_rules! checkpoint_methods {
    ($($field:ident).+) => {
        /// Saves the run to a file as it goes and when it ends, and resumes from that file if it
        /// exists. Give a path, or a `Checkpoint` to set how often.
        ///
        /// A resumed run gives the bits of an unbroken one, on any number of threads or ranks. A
        /// file from other settings or another function is an error, and is left alone.
        #[must_use]
        pub fn checkpoint(mut self, checkpoint: impl Into<$crate::Checkpoint>) -> Self {
            self.$($field).+.checkpoint = Some(checkpoint.into());
            self
        }

        $crate::with_mpi! {
            /// Shares the run among the ranks of `cluster`, which must all make the same call.
            /// Each gets the result of a run without MPI.
            #[must_use]
            pub fn cluster(mut self, cluster: &$crate::Cluster) -> Self {
                self.$($field).+.cluster = Some(cluster.clone());
                self
            }
        }
    };
}

/// Keeps its items if this crate has the `mpi` feature.
#[cfg(feature = "mpi")]
#[doc(hidden)]
#[macro_export]
macro_rules! with_mpi {
    ($($item:tt)*) => { $($item)* };
}

/// Keeps its items if this crate has the `mpi` feature.
#[cfg(not(feature = "mpi"))]
#[doc(hidden)]
#[macro_export]
macro_rules! with_mpi {
    ($($item:tt)*) => {};
}
