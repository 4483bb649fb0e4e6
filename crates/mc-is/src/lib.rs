//! Importance sampling that finds its own proposal and says when to distrust it.
//!
//! ```
//! use mc_is::prelude::*;
//!
//! // A bar fails when the stress from two loads passes its strength. How likely is that?
//! let inputs = Independent::new(LogNormal::new(5.7, 0.08)?, 1) // strength
//!     .and(Normal::new(80.0, 10.0)?, 1) // dead load
//!     .and(Gumbel::new(30.0, 8.0)?, 1); // wind
//! let found = rare_event(inputs, |x| x[0] - x[1] - x[2]).seed(1).run()?;
//! println!("{}", found.estimate);
//!
//! // Quadrature gives 4.2821e-9.
//! let estimate = found.estimate;
//! assert!((estimate.value() - 4.2821e-9).abs() < 5.0 * estimate.standard_error());
//! assert!(estimate.relative_error() < 0.01 && estimate.warnings().is_empty());
//! # Ok::<(), mc_is::Error>(())
//! ```
//!
//! | You have | You want | Use |
//! |---|---|---|
//! | A limit state and random inputs | A small probability | [`rare_event`] |
//! | A peaked function on a box | Its integral | [`vegas`] |
//! | An unnormalised log density | Its normaliser, means and quantiles | [`adaptive_sample`] |
//! | A function and a proposal | Its integral | [`importance_integral`] |
//! | A log density, a function and a proposal | Its mean, plain and self-normalised | [`importance_expectation`] |
//! | A log density and a proposal | The weighted draws themselves | [`importance_sample`] |
//! | Several proposals | One that covers them all | [`Mixture`] |
//! | A family of proposals | Its best member | [`descend`] |
//! | Log weights from anywhere | Estimates, ESS, k-hat, smoothing, resampling | [`Weights`] |
//! | Log likelihoods at posterior draws | Leave-one-out cross-validation | [`leave_one_out`] |
//!
//! Each function returns a builder: set options such as `evaluations`, `seed` and
//! `threads`, then call `run`. It uses every core, even for a few hundred evaluations of a slow function.
//!
//! # Conventions
//!
//! - A *proposal* is a law with a normalised density: an [`Independent`] product of the
//!   distributions in [`distr`], a multivariate normal or t, a [`Mixture`], or your own
//!   [`Proposal`]. A *target* is a density known up to a constant.
//! - Densities and weights are logarithms, and −∞ means 0. Tables have a row for each draw.
//! - An [`Estimate`] has a standard error, an interval and [warnings](Estimate::warnings), which it
//!   also prints. For a log normaliser, use its `log_value` and `relative_error`.
//! - Every estimate has a Pareto law fitted to its largest terms. A shape *k-hat* above 0.5, or
//!   above 0.7 for smoothed weights, means that the error bar cannot be trusted, and it warns. No
//!   check can see a region that no draw came near.
//!
//! # Use a function that can fail
//!
//! A failure or a NaN stops the run, and [`Error::Evaluation`] has the point and the work so far.
//! With `keep_going`, the failures are listed and a probability is bounded both ways.
//!
//! ```
//! use mc_is::prelude::*;
//!
//! let margin = integrand::try_from_fn(2, |x| match x[1] {
//!     ..2.0 => Ok(3.5 - x[0]),
//!     _ if x[0] < 3.0 => Ok(1.0),
//!     _ => Err(Failure::recoverable("the solver did not converge")),
//! });
//! let found = RareEvent::new(Independent::new(StandardNormal, 2), margin).keep_going().run()?;
//! assert!(found.estimate.value() < 2.326e-4 && 2.326e-4 < found.upper.value());
//! assert!(found.failures.listed[0].point[1] >= 2.0);
//! # Ok::<(), mc_is::Error>(())
//! ```
//!
//! # Speed up a cheap function
//!
//! Each builder's own constructor takes an [`Integrand`] or a [`Target`]. One that works on a block
//! of points, a coordinate at a time, lets the compiler use vector instructions.
//!
//! ```
//! use mc_is::prelude::*;
//!
//! let product = integrand::from_block_fn(6, |points, values| {
//!     values.fill(1.0);
//!     for coordinate in points.coordinates() {
//!         values.iter_mut().zip(coordinate).for_each(|(value, x)| *value *= 4.0 * x * x * x);
//!     }
//! });
//! let integral = Vegas::new(&[(0.0, 1.0); 6], product).run()?.estimate;
//! assert!((integral.value() - 1.0).abs() < 5.0 * integral.standard_error());
//! # Ok::<(), mc_is::Error>(())
//! ```
//!
//! # Watch, stop and resume a long run
//!
//! Every builder with a budget has `observe`, `cancel_with`, `time_limit` and `checkpoint`. A
//! stopped run returns the work so far, marked [`Warning::Partial`]. The same call with the same
//! file then goes on from there, to the bits of an unbroken run.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use mc_is::prelude::*;
//!
//! let found = vegas(&[(0.0, 1.0); 4], |x| 1.0 / (1e-3 + x.iter().sum::<f64>()).powi(3))
//!     .evaluations(10_000_000_000)
//!     .observe(|progress| eprintln!("{} done", progress.done))
//!     .time_limit(Duration::from_secs(3600))
//!     .checkpoint("integral.checkpoint")
//!     .run()?;
//! # Ok::<(), mc_is::Error>(())
//! ```
//!
//! More `evaluations` extend a saved run. An adaptive method keeps the adaptation of its first
//! budget, and spends the rest on the estimate.
//!
//! # Reproducibility
//!
//! One seed gives the same bits on any number of threads or ranks, and at every SIMD level.
//! `run_with` uses your own generator instead, on one thread. The multivariate laws, and so
//! [`adaptive_sample`], go through faer: their last bits can differ between kinds of processor, so
//! resume or share such a run on one kind.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `progress-bar` | `progress_bar()`, a ready observer |
//! | `mpi` | `Cluster`, and each builder's `cluster`, to share a run among ranks. It needs an MPI library |
//!
//! # Out of scope
//!
//! Plain and quasi-Monte Carlo and the distributions come from `mc-classic`, which is here as
//! [`classic`] and in the [`prelude`]. For a posterior in more than a few dozen dimensions, use the
//! Markov chains or the sequential Monte Carlo of `mc-mcmc`.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod adaptive;
mod descent;
mod draws;
mod error;
mod failures;
mod importance;
mod loo;
mod mixture;
mod options;
mod problem;
mod rare;
mod rows;
mod sample;
mod session;
mod vegas;
mod weights;

pub use adaptive::{Adapted, Adaptive, adaptive_sample};
pub use descent::{Descended, Descent, descend};
pub use error::Error;
pub use failures::Failures;
pub use importance::{
    Expectation, Importance, Integral, importance_expectation, importance_integral,
};
pub use loo::{CrossValidation, LeaveOneOut, leave_one_out};
pub use mixture::Mixture;
pub use rare::{Inputs, Probability, RareEvent, RareMethod, rare_event};
pub use sample::{Sampling, WeightedSample, importance_sample};
pub use vegas::{Vegas, VegasIntegral, vegas};
pub use weights::{Resampling, Weights};

pub use mc_classic as classic;
#[cfg(feature = "mpi")]
pub use mc_classic::Cluster;
#[cfg(feature = "progress-bar")]
pub use mc_classic::progress_bar;
pub use mc_classic::{
    Cancel, Checkpoint, Estimate, Estimates, FailedEvaluation, Failure, Independent, Integrand,
    Law, Points, Progress, Proposal, Target, Warning, distr, integrand, ndarray, rng, special,
    target,
};

/// The methods, the generator, the distributions, and the traits that their methods need.
pub mod prelude {
    pub use mc_classic::prelude::*;
    pub use mc_classic::{Target, target};

    pub use crate::{
        Adaptive, Descent, Importance, Mixture, RareEvent, RareMethod, Resampling, Sampling, Vegas,
        WeightedSample, Weights, adaptive_sample, descend, importance_expectation,
        importance_integral, importance_sample, leave_one_out, rare_event, vegas,
    };
}
