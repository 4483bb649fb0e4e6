//! The options that every sampler's builder shares.

use std::path::PathBuf;

use mc_classic::MAX_DIMENSION;
use mc_rng::Rng;
use mc_run::Settings;

use super::{Sampler, rounds};
use crate::error::collect_at_most;
use crate::{Error, Fit};

/// The most chains in a run.
pub const MAX_CHAINS: usize = 1 << 20;

/// The most numbers that a run keeps, over all its chains, draws and names: 16 GiB of them.
pub const MAX_VALUES: usize = 1 << 31;

/// What the user asked for. `None` leaves the choice to the sampler.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) settings: Settings,
    pub(crate) chains: Option<usize>,
    pub(crate) warmup: Option<usize>,
    pub(crate) draws: Option<usize>,
    pub(crate) thin: Option<usize>,
    pub(crate) target_ess: Option<f64>,
    /// Whether the default draws are followed by more while the ESS is low.
    pub(crate) tops_up: bool,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) storage: Storage,
    pub(crate) overwrite: bool,
    /// What was wrong with an argument of the builder. It waits for the run.
    pub(crate) fault: Option<mc_classic::Error>,
}

/// Where the draws go.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Storage {
    #[default]
    Memory,
    Running,
    /// Files with this stem, and running statistics.
    Files(PathBuf),
}

impl Plan {
    /// `names` as a list, or an empty one after noting that there are too many.
    pub(crate) fn collect_names(
        &mut self,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Vec<String> {
        let names = collect_at_most(
            "the number of names",
            names.into_iter().map(Into::into),
            MAX_DIMENSION,
        );
        self.fault = self.fault.take().or_else(|| names.as_ref().err().cloned());
        names.unwrap_or_default()
    }

    /// Runs `sampler` from the seed, on threads.
    pub(crate) fn run<M: Sampler + Send>(
        &self,
        sampler: M,
    ) -> Result<Fit<M::State, M::Tuned>, Error>
    where
        M::State: Send,
        M::Tuned: Send,
    {
        self.settings
            .try_run(|runner| rounds::run(self, sampler, runner))
    }

    /// Runs `sampler` on this thread, drawing from `rng`.
    pub(crate) fn run_with<M: Sampler, R: Rng + ?Sized>(
        &self,
        sampler: M,
        rng: &mut R,
    ) -> Result<Fit<M::State, M::Tuned>, Error> {
        self.settings
            .run_with(rng, |runner| rounds::run(self, sampler, runner))
    }
}

/// Writes the setters of a [`Plan`] inside a builder's `impl`, given the field that holds it.
macro_rules! plan_methods {
    ($($field:ident).+) => {
        mc_run::settings_methods!($($field).+.settings);
        mc_run::long_run_methods!($($field).+.settings);

        /// Sets the number of chains, from 1 to [`MAX_CHAINS`](crate::MAX_CHAINS). The default
        /// is one for each start that you gave, or else 8.
        #[must_use]
        pub fn chains(mut self, chains: usize) -> Self {
            self.$($field).+.chains = Some(chains);
            self
        }

        /// Sets the number of steps that each chain takes, and discards, before its first draw.
        /// They are the burn-in, and all tuning happens in them. Thinning does not multiply them.
        /// There may be up to 2⁴⁰.
        #[must_use]
        pub fn warmup(mut self, steps: usize) -> Self {
            self.$($field).+.warmup = Some(steps);
            self
        }

        /// Sets the number of draws that each chain keeps. The default makes 4,000 in all, and
        /// at least 500 each. A run keeps at most [`MAX_VALUES`](crate::MAX_VALUES) numbers in
        /// memory. More draws extend a run that has a checkpoint.
        #[must_use]
        pub fn draws(mut self, draws: usize) -> Self {
            self.$($field).+.draws = Some(draws);
            self
        }

        /// Keeps one draw for every `steps` steps, which must be 1 or more.
        #[must_use]
        pub fn thin(mut self, steps: usize) -> Self {
            self.$($field).+.thin = Some(steps);
            self
        }

        /// Samples until the bulk and tail ESS of every variable that varies reach `ess`.
        ///
        /// [`draws`](Self::draws) is then the most that a chain may keep: by default 100,000, or
        /// what fits in 1 GiB. If that is not enough, the summary warns of it.
        #[must_use]
        pub fn until_ess(mut self, ess: f64) -> Self {
            self.$($field).+.target_ess = Some(ess);
            self
        }

        /// Keeps running statistics in place of the draws, so that memory does not grow with them.
        ///
        /// The fit then holds up to 1,024 evenly spaced draws of each chain. Its summary takes
        /// means, standard deviations and their errors from all the draws, and
        /// [`until_ess`](Self::until_ess) goes by the ESS of those means.
        #[must_use]
        pub fn summarise_only(mut self) -> Self {
            self.$($field).+.storage = $crate::driver::Storage::Running;
            self
        }

        /// Writes the draws to the Stan CSV files `STEM_1.csv`, `STEM_2.csv` and so on as they
        /// are made, and keeps in memory what [`summarise_only`](Self::summarise_only) does.
        ///
        /// A run fails at its start if one of the files exists, unless it resumes them from a
        /// checkpoint or may [`overwrite`](Self::overwrite) them. Only rank 0 writes.
        #[must_use]
        pub fn stream_to(mut self, stem: impl Into<::std::path::PathBuf>) -> Self {
            self.$($field).+.storage = $crate::driver::Storage::Files(stem.into());
            self
        }

        /// Lets a new run replace the files of [`stream_to`](Self::stream_to).
        #[must_use]
        pub fn overwrite(mut self, overwrite: bool) -> Self {
            self.$($field).+.overwrite = overwrite;
            self
        }

        /// Names the recorded variables, one name for each.
        #[must_use]
        pub fn names(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
            self.$($field).+.names = Some(self.$($field).+.collect_names(names));
            self
        }
    };
}

pub(crate) use plan_methods;
