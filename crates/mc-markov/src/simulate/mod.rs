//! Drawing from a chain: what every kind of simulation shares.

mod exact;
mod paths;
mod stepper;
mod timed;

use std::fmt;
use std::sync::Arc;

use mc_classic::distr::weighted::{AliasColumn, build_alias, pick_alias};
use mc_rng::Rng;
use mc_run::{Runner, Settings};

pub(crate) use self::stepper::AliasTables;
use self::stepper::Stepper;
pub use self::timed::TimedPath;
use crate::{MarkovChain, Result, Solution, Time, check};

/// A simulation that is ready to run, and will give an `R`.
#[must_use = "a simulation does nothing until it is run"]
#[derive(Clone)]
pub struct Simulation<'a, R> {
    settings: Settings,
    work: Arc<Work<'a, R>>,
}

type Work<'a, R> = dyn Fn(&mut Runner<'_>) -> Result<R> + Send + Sync + 'a;

impl<R: Send> Simulation<'_, R> {
    mc_run::settings_methods!(settings);

    /// Runs from the seed, on threads.
    ///
    /// # Errors
    ///
    /// As listed by the method that made this simulation, or if the thread count is refused.
    pub fn run(&self) -> Result<R> {
        self.settings.try_run(|runner| (self.work)(runner))
    }

    /// Runs on this thread, drawing from your generator.
    ///
    /// # Errors
    ///
    /// As listed by the method that made this simulation.
    pub fn run_with(&self, rng: &mut (impl Rng + ?Sized)) -> Result<R> {
        self.settings.run_with(rng, |runner| (self.work)(runner))
    }
}

impl<R> fmt::Debug for Simulation<'_, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Simulation")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

/// Where a path starts. A state's number, or a reference to a law, converts to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start<'a> {
    /// In this state.
    State(usize),
    /// In a state drawn from this law.
    Law(&'a [f64]),
}

impl From<usize> for Start<'_> {
    fn from(state: usize) -> Self {
        Self::State(state)
    }
}

impl<'a, L: AsRef<[f64]> + ?Sized> From<&'a L> for Start<'a> {
    fn from(law: &'a L) -> Self {
        Self::Law(law.as_ref())
    }
}

impl AsRef<[f64]> for Solution {
    fn as_ref(&self) -> &[f64] {
        &self.values
    }
}

impl Start<'_> {
    /// Checks the start, and gives a function that draws it.
    fn sampler(self, states: usize) -> Result<impl Fn(&mut dyn Rng) -> usize + Sync> {
        let mut table = Vec::new();
        match self {
            Self::State(state) => check::state(state, states)?,
            Self::Law(law) => {
                check::law(law, states)?;
                table.resize(states, AliasColumn::default());
                build_alias(law, &mut table, &mut Vec::new());
            }
        }
        Ok(move |rng: &mut dyn Rng| match self {
            Self::State(state) => state,
            Self::Law(_) => pick_alias(&table, rng.next_u64()),
        })
    }
}

impl<T: Time> MarkovChain<T> {
    fn stepper(&self, steps: f64) -> Stepper<'_> {
        self.alias_tables().stepper(self.matrix(), steps)
    }

    /// A simulation of about so many steps.
    fn simulation<'a, R>(
        &self,
        steps: f64,
        work: impl Fn(&mut Runner<'_>) -> Result<R> + Send + Sync + 'a,
    ) -> Simulation<'a, R> {
        /// Fewer steps take less time than waking the threads.
        const SHARED: f64 = 20_000.0;
        let mut settings = self.resources.settings.clone();
        if steps < SHARED {
            settings.threads = Some(1);
        }
        Simulation {
            settings,
            work: Arc::new(work),
        }
    }
}
