//! Markov chain Monte Carlo that tunes itself, and says when its draws cannot be trusted.
//!
//! ```
//! use mc_mcmc::prelude::*;
//!
//! // Normal data whose mean and spread are unknown.
//! let data = [4.1, 5.3, 4.7, 6.2, 5.0, 4.4, 5.9, 5.2];
//! let parameters = [Parameter::real("mu"), Parameter::positive("sigma")];
//! let fit = sample_fn(parameters, |x| {
//!     let (mu, sigma) = (x[0], x[1]);
//!     data.iter().map(|y| -0.5 * ((y - mu) / sigma).powi(2) - sigma.ln()).sum()
//! })
//! .seed(1)
//! .run()?;
//!
//! println!("{}", fit.summary());
//! let mu = fit.trace("mu")?.estimate()?;
//! assert!((mu.value() - 5.1).abs() < 5.0 * mu.standard_error());
//! # Ok::<(), Error>(())
//! ```
//!
//! | You have | Use |
//! |---|---|
//! | A statistical model, and no wish to write its gradient | [`model`], then [`sample`] |
//! | A log density and its gradient | [`sample`] |
//! | A log density alone, with bounds or priors | [`sample_fn`] |
//! | Several modes, or models to compare by their evidence | [`Smc`] |
//! | A proposal of your own, on any type of state | [`Metropolis`], with any [`Acceptance`] rule |
//! | A large state that changes a little at a time | [`InPlace`] |
//! | Conditional laws, or blocks that need different kernels | [`Gibbs`], of [`Update`]s and [`Block`]s |
//! | A choice of kernel, with a gradient | [`Nuts`], [`Hmc`], [`Mala`], [`RiemannianHmc`] |
//! | A choice of kernel, without one | [`AdaptiveMixture`], [`RandomWalk`], [`Slice`] |
//! | An update of your own | [`Update`], or implement [`Kernel`] |
//! | Any of those kernels to run | [`Driver`] |
//! | A finite space, and a wish for exact answers | [`exact`] |
//!
//! # Conventions
//!
//! - A log density need not be normalised, and is −∞ outside its support. A proposal at which it is
//!   NaN, or fails recoverably, is rejected and counted. +∞ is an error, but within a trajectory it
//!   counts as NaN.
//! - A *step* is one update by a kernel. A *draw* is what is recorded of a state. *Warm-up* is the
//!   burn-in: its steps are discarded, and all tuning ends with it.
//! - A kernel from `new(step_size)` keeps that size. One from `adaptive()` learns it in warm-up.
//! - Chains and coordinates count from 0. Default names count from 1, as in Stan: `x[1]`.
//! - A name that ends in `__`, such as `lp__` or `divergent__`, is a per-draw statistic.
//!
//! # Read the result
//!
//! A [`Fit`] dereferences to its [`Draws`]. Print its [`summary`](Draws::summary) first: the
//! warnings under the table say what went wrong and what to try. A [`Trace`] gives one variable's
//! mean, quantiles, standard errors, ESS and R-hat, and [`diag`] has autocorrelations and files.
//!
//! # Sample with a gradient
//!
//! ```
//! use mc_mcmc::prelude::*;
//!
//! // A normal in 100 dimensions, whose i-th coordinate has the standard deviation i.
//! let normal = target::from_gradient_fn(100, |x, gradient| {
//!     let mut log_density = 0.0;
//!     for (i, (x, slope)) in (1..).zip(x.iter().zip(gradient)) {
//!         *slope = -x / f64::from(i * i);
//!         log_density += 0.5 * x * *slope;
//!     }
//!     log_density
//! });
//! let fit = sample(&normal).seed(1).run()?;
//! assert!((fit.trace("x[100]")?.sd()? - 100.0).abs() < 10.0);
//! # Ok::<(), Error>(())
//! ```
//!
//! # Sample a state of your own, until the answer is precise
//!
//! A [`Driver`] takes a kernel, its target and the starts. Say what to record, and either how many
//! draws to keep or what ESS to reach.
//!
//! ```
//! use mc_mcmc::prelude::*;
//!
//! // Orders of six items, each with the weight 3 if item 0 comes first and 1 if not.
//! let target = density::from_fn(|order: &[u8]| if order[0] == 0 { 3f64.ln() } else { 0.0 });
//! let swap = Metropolis::new(|_: &Vec<u8>, order, rng| {
//!     order.swap(rng.random_range(0..6), rng.random_range(0..6));
//! });
//! let fit = Driver::new(swap, target, [vec![0, 1, 2, 3, 4, 5], vec![5, 4, 3, 2, 1, 0]])
//!     .record(["first"], |order, values| values[0] = f64::from(order[0] == 0))
//!     .until_ess(5000.0)
//!     .run()?;
//! assert!((fit.trace("first")?.mean()? - 3.0 / 8.0).abs() < 0.035);
//! # Ok::<(), Error>(())
//! ```
//!
//! To go on from where a run ended, give a new driver `fit.tuned().clone()` and `fit.states()`,
//! with `.warmup(0)` and another seed.
//!
//! # Step a kernel by hand
//!
//! ```
//! use mc_mcmc::prelude::*;
//!
//! let mut target = density::from_fn(|x: &[f64]| -0.5 * x[0] * x[0]);
//! let mut kernel = RandomWalk::new(2.4)?;
//! let mut rng = AnyRng::from(SimdRng::seed_from_u64(1));
//! let mut x = vec![0.0];
//! for _ in 0..10 {
//!     let step = kernel.step(&mut target, &mut x, &mut rng)?;
//!     assert_eq!(step.accepted, kernel.last_proposal() == Some(&x));
//! }
//! # Ok::<(), Error>(())
//! ```
//!
//! # Watch, stop and resume a long run
//!
//! [`sample`], [`Driver`] and [`Smc`] share these options. A stopped run returns its draws so far,
//! with a warning. Run the same call again to go on from its checkpoint, or ask for more draws to
//! extend it.
//!
//! ```
//! use std::time::Duration;
//!
//! use mc_mcmc::prelude::*;
//! use mc_mcmc::{Cancel, Checkpoint};
//!
//! # let temporary = tempfile::tempdir().unwrap();
//! # let folder = temporary.path();
//! let cancel = Cancel::new(); // Call `cancel.cancel()` from a Ctrl-C handler.
//! let run = || {
//!     sample_fn([Parameter::real("x")], |x| -x[0].abs())
//!         .observe(|progress| eprintln!("{} steps", progress.done))
//!         .cancel_with(&cancel)
//!         .time_limit(Duration::from_secs(3600))
//!         .checkpoint(Checkpoint::new(folder.join("run.checkpoint")).every(Duration::from_secs(10)))
//!         .stream_to(folder.join("draws"))
//! };
//! assert!(!run().draws(200).run()?.is_partial());
//! assert_eq!(run().draws(300).run()?.chain_lengths(), [300; 8]);
//! # Ok::<(), Error>(())
//! ```
//!
//! A checkpoint holds every draw that is in memory, so stream the draws of a very long run. With
//! the `mpi` feature, `.cluster(&Cluster::new()?)` shares the chains or particles among ranks.
//! Ranks meet a few times a second, and each then receives every chain's state and new draws.
//!
//! # Reproducibility
//!
//! One seed gives the same bits on any number of threads and at every SIMD level. A warm-up that
//! learns correlations uses faer, whose rounding depends on the processor: such a run repeats
//! exactly on one kind of processor, and in law on another. `run_with` runs serially on a generator
//! of yours.
//!
//! # Limits
//!
//! A run has at most [`MAX_CHAINS`] chains, and keeps at most [`MAX_VALUES`] numbers in memory. A
//! list of parameters, bounds, coordinates or blocks has at most 2²⁰ entries. No diagnostic can see
//! a mode that no chain has reached; where there may be one, use [`Smc`].
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `progress-bar` | `progress_bar()`, a ready observer |
//! | `plot` | `diag::plot`: traces, ranks, densities and more, as SVG |
//! | `zarr` | `diag::zarr`: export for ArviZ 1.x |
//! | `mpi` | `Cluster`. It needs an MPI library and libclang |
//!
//! # Related crates
//!
//! The distributions and generators come with the [`prelude`], from [`classic`]. Finite chains are
//! in [`markov`]. `mc-is` has importance sampling.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod adaptive;
mod black_box;
pub mod density;
mod driver;
mod error;
pub mod exact;
mod fit;
mod gibbs;
mod gradient;
mod kernel;
mod metropolis;
mod parameter;
mod recorder;
mod resumable;
mod smc;
mod warning;

pub use adaptive::{AdaptiveMixture, RandomWalk, Slice};
pub use black_box::{sample_fn, try_sample_fn};
pub use density::{Density, GradientDensity};
pub use driver::{Driver, MAX_CHAINS, MAX_VALUES};
pub use error::Error;
pub use fit::Fit;
pub use gibbs::{Block, Gibbs, Update};
pub use gradient::{
    Algorithm, Hmc, MAX_DENSE_DIMENSION, MAX_TREE_DEPTH, Mala, MassForm, MassMatrix, Metric, Nuts,
    RiemannianHmc, Sample, Tuning, check_gradient, sample,
};
pub use kernel::{Kernel, Step, Warmup};
pub use mc_classic::{self as classic, Estimate, Failure, GradientTarget, Points, Target, target};
pub use mc_diag::{self as diag, Draws, Summary, Trace, Warning};
pub use mc_markov as markov;
pub use mc_model as model;
pub use mc_rng::AnyRng;
#[cfg(feature = "mpi")]
pub use mc_run::Cluster;
#[cfg(feature = "progress-bar")]
pub use mc_run::progress_bar;
pub use mc_run::{self as run, Cancel, Checkpoint, Progress};
pub use metropolis::{Acceptance, InPlace, LogRatio, Metropolis, Trial};
pub use ndarray;
pub use parameter::Parameter;
pub use recorder::{Observables, Position, Recorder};
pub use resumable::Resumable;
pub use smc::{Smc, SmcFit, Tempered};
pub use warning::RunWarning;

/// The samplers, the generator, the distributions, and the traits that their methods need.
pub mod prelude {
    pub use mc_classic::prelude::*;

    pub use crate::{
        Acceptance, AdaptiveMixture, AnyRng, Block, Density, Draws, Driver, Error, Failure, Fit,
        Gibbs, InPlace, Kernel, Metropolis, Parameter, RandomWalk, Slice, Smc, Step, Trace, Trial,
        Update, Warning, density, sample_fn, target, try_sample_fn,
    };
    pub use crate::{Algorithm, Hmc, Mala, MassForm, MassMatrix, Nuts, RiemannianHmc, sample};
}
