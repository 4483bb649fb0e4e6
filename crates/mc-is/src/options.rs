//! The options that every method's builder shares.

use mc_classic::check;
use mc_run::Settings;

use crate::Error;
use crate::error::MAX_STORED;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub settings: Settings,
    pub evaluations: u64,
    /// The fewest evaluations that the method can work with.
    pub least: u64,
    pub keep_going: bool,
}

impl Options {
    pub fn needing(least: u64) -> Self {
        Self {
            settings: Settings::default(),
            evaluations: 100_000,
            least,
            keep_going: false,
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        check::count(
            "evaluations",
            self.evaluations,
            self.least,
            1_000_000_000_000_000,
        )?;
        Ok(())
    }

    /// Like [`check`](Self::check), for a method that keeps every point.
    pub fn check_stored(&self, dimension: usize) -> Result<(), Error> {
        let most = MAX_STORED / dimension as u64;
        check::count(
            "evaluations, with every point kept,",
            self.evaluations,
            self.least,
            most,
        )?;
        Ok(())
    }
}

/// Writes the shared setters, `run` and `run_with` for a builder that has a field `options` and a
/// method `execute(&self, &mut Runner)`.
macro_rules! run_methods {
    ($output:ty) => {
        mc_run::settings_methods!(options.settings);
        mc_run::long_run_methods!(options.settings);
        mc_run::checkpoint_methods!(options.settings);

        /// Sets the most points that your function is evaluated at, adaptation included:
        /// 100,000 by default. A larger number extends a run that has a checkpoint.
        pub fn evaluations(mut self, evaluations: u64) -> Self {
            self.options.evaluations = evaluations;
            self
        }

        /// Goes on past NaN and recoverable failures, and lists them in the result. Such a point
        /// adds nothing to an integral, and the estimate carries a warning.
        pub fn keep_going(mut self) -> Self {
            self.options.keep_going = true;
            self
        }

        /// Runs from the seed, on threads.
        ///
        /// # Errors
        ///
        /// If a size or an option is refused, or no draw has weight where some must. If an
        /// evaluation fails, [`Error::Evaluation`] gives its point and the work before it.
        /// [`Error::Run`] tells of a checkpoint or a rank that failed, or of a very early stop.
        pub fn run(&self) -> Result<$output, Error> {
            self.options.settings.try_run(|runner| self.execute(runner))
        }

        /// Runs on this thread with the random numbers of `rng`, ignoring the seed.
        ///
        /// # Errors
        ///
        /// As for [`run`](Self::run).
        pub fn run_with<R: mc_rng::Rng + ?Sized>(&self, rng: &mut R) -> Result<$output, Error> {
            self.options
                .settings
                .run_with(rng, |runner| self.execute(runner))
        }
    };
}

pub(crate) use run_methods;

/// A part of a builder that has no `Debug` of its own.
pub(crate) struct Opaque<T: ?Sized>(pub Box<T>);

impl<T: ?Sized> std::fmt::Debug for Opaque<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("..")
    }
}
