//! Running chains: warm-up, thinning, threads and storage.

mod chains;
mod goal;
mod pace;
mod plan;
mod rounds;
mod sampler;
mod saving;
mod starts;
mod store;
mod stream;

use std::fmt;
use std::sync::{Arc, Mutex};

use mc_classic::{MAX_DIMENSION, Target, check};
use mc_rng::{AnyRng, Rng};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::chains::Template;
pub(crate) use self::pace::Pace;
pub use self::plan::{MAX_CHAINS, MAX_VALUES};
pub(crate) use self::plan::{Plan, Storage, plan_methods};
pub(crate) use self::sampler::Sampler;
pub(crate) use self::saving::{check_fingerprint, refuse_contents};
pub(crate) use self::starts::{Starts, disperse};
use self::stream::Stream;
use crate::density::{self, TargetDensity};
use crate::resumable::{Codec, resumable_methods};
use crate::{Error, Fit, Kernel, Observables, Position, Recorder, Resumable};

/// Runs any [`Kernel`]: several chains on threads, with warm-up, thinning and named draws.
///
/// Each draw has the statistic `accept_stat__`, the mean acceptance probability of its steps,
/// beside the kernel's own. By default the chains keep 4,000 draws in all, and at least 500 each,
/// after the kernel's [default warm-up](Kernel::default_warmup).
#[derive(Clone)]
pub struct Driver<'a, K, T, S, R = Position> {
    kernel: K,
    target: T,
    recorder: R,
    starts: Starts<'a, S>,
    plan: Plan,
    codecs: (Codec<K>, Codec<S>),
}

impl<K: Kernel<S, T>, T, S> Driver<'_, K, T, S> {
    /// Runs one chain from each of `starts`, or as many as [`chains`](Self::chains) says from a
    /// single start. `target` is what the kernel takes: a [`Density`](crate::Density), or `()`.
    pub fn new(kernel: K, target: T, starts: impl IntoIterator<Item = S>) -> Self {
        Self::from_starts(kernel, target, Starts::given(starts))
    }
}

impl<'a, K, T, S> Driver<'a, K, T, S> {
    /// Lets a run with the default draws go on while its ESS is low.
    pub(crate) fn topping_up(mut self) -> Self {
        self.plan.tops_up = true;
        self
    }

    /// Makes the run fail at once if there is a `fault`.
    pub(crate) fn refusing(mut self, fault: Option<mc_classic::Error>) -> Self {
        self.plan.fault = fault;
        self
    }

    pub(crate) fn from_starts(kernel: K, target: T, starts: Starts<'a, S>) -> Self {
        Self {
            kernel,
            target,
            recorder: Position,
            starts,
            plan: Plan::default(),
            codecs: (Codec::absent(), Codec::absent()),
        }
    }
}

impl<K, T: Target> Driver<'_, K, TargetDensity<T>, Vec<f64>, TargetDensity<T>>
where
    K: Kernel<Vec<f64>, TargetDensity<T>>,
{
    /// Runs eight chains on a [`Target`], and records what it reports.
    ///
    /// Each starts uniformly in (−2, 2) in every coordinate. Where the density is not finite it
    /// tries again, up to 200 times and over ranges from 10⁻⁶ to 10⁷.
    pub fn on_target(kernel: K, target: T) -> Self {
        let starts = Starts::dispersed(target.dimension());
        let fault = check::dimension(target.dimension(), MAX_DIMENSION).err();
        let target = density::from_target(target);
        Driver::from_starts(kernel, target.clone(), starts)
            .refusing(fault)
            .recorder(target)
    }
}

impl<'a, K, T, S: Clone, R> Driver<'a, K, T, S, R> {
    plan_methods!(plan);

    /// Replaces the starts by one for each chain, or by one for all.
    #[must_use]
    pub fn starts(mut self, starts: impl IntoIterator<Item = S>) -> Self {
        self.starts = Starts::given(starts);
        self
    }

    /// Replaces the starts by random ones, for eight chains by default. A chain calls `draw`
    /// again, up to 200 times, while the density there is not finite.
    #[must_use]
    pub fn random_starts(mut self, draw: impl Fn(&mut AnyRng<'_>) -> S + Send + Sync + 'a) -> Self {
        self.starts = Starts::drawn(draw);
        self
    }

    /// Records one number for each of `names`, which `observe(state, values)` writes.
    pub fn record<F: Fn(&S, &mut [f64])>(
        mut self,
        names: impl IntoIterator<Item: Into<String>>,
        observe: F,
    ) -> Driver<'a, K, T, S, Observables<F>> {
        let names = self.plan.collect_names(names).into();
        self.recorder(Observables {
            names,
            observe: Arc::new(observe),
        })
    }

    /// Records with a [`Recorder`] of your own, such as one that needs scratch space.
    pub fn recorder<Q: Recorder<S>>(self, recorder: Q) -> Driver<'a, K, T, S, Q> {
        let Self {
            kernel,
            target,
            starts,
            plan,
            codecs,
            ..
        } = self;
        Driver {
            kernel,
            target,
            recorder,
            starts,
            // They were the names of other numbers.
            plan: Plan {
                names: None,
                ..plan
            },
            codecs,
        }
    }

    fn template(self) -> Result<Template<'a, K, T, S, R>, Error> {
        let chains = self.starts.chains(self.plan.chains, 8)?;
        let parts = Mutex::new((self.kernel, self.target, self.recorder));
        Ok(Template {
            parts,
            starts: self.starts,
            chains,
            codecs: self.codecs,
        })
    }

    /// Runs the chains from the seed, on threads.
    ///
    /// # Errors
    ///
    /// If an option or a name is refused, a chain has no usable start ([`Error::Start`]), or a
    /// chain fails or panics ([`Error::Chain`], which holds the draws made so far); or
    /// if a checkpoint, a file or another rank fails. A run that is stopped is not an error.
    pub fn run(self) -> Result<Fit<S, K>, Error>
    where
        K: Kernel<S, T> + Clone + Send,
        T: Clone + Send,
        S: Send + Sync,
        R: Recorder<S> + Clone + Send,
    {
        self.plan.clone().run(self.template()?)
    }

    /// Runs the chains in turn on this thread, drawing from `rng`.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run).
    pub fn run_with<G: Rng + ?Sized>(self, rng: &mut G) -> Result<Fit<S, K>, Error>
    where
        K: Kernel<S, T> + Clone + Send,
        T: Clone + Send,
        S: Send + Sync,
        R: Recorder<S> + Clone + Send,
    {
        self.plan.clone().run_with(self.template()?, rng)
    }
}

impl<K: Resumable, T, S: Clone + Serialize + DeserializeOwned, R> Driver<'_, K, T, S, R> {
    resumable_methods!(plan.settings);

    fn storable(self) -> Self {
        Self {
            codecs: (Codec::new(), Codec::new()),
            ..self
        }
    }
}

impl<K, T, S, R> fmt::Debug for Driver<'_, K, T, S, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Driver")
            .field("starts", &self.starts)
            .field("plan", &self.plan)
            .finish_non_exhaustive()
    }
}
