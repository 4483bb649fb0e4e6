//! Random variates and Monte Carlo integrals with honest error bars.
//!
//! ```
//! use mc_classic::prelude::*;
//!
//! // Draws, one at a time or in bulk.
//! let mut rng = SimdRng::seed_from_u64(1);
//! let wait = Gamma::new(2.0, 3.0)?;
//! let mut waits = vec![0.0; 1000];
//! wait.fill(&mut rng, &mut waits);
//! assert!(wait.sample(&mut rng) > 0.0);
//!
//! // An integral over [0, 1]³, on every core, to five digits.
//! let integral = integrate(&[(0.0, 1.0); 3], |x| (x[0] + x[1] + x[2]).exp())
//!     .method(Method::Sobol)
//!     .relative_tolerance(1e-5)
//!     .seed(1)
//!     .run()?;
//! println!("{integral}"); // The value, its standard error and any warnings.
//! assert!((integral.value() - 1f64.exp_m1().powi(3)).abs() < 5.0 * integral.standard_error());
//! # Ok::<(), mc_classic::Error>(())
//! ```
//!
//! | You need | Use |
//! |---|---|
//! | Draws, densities, CDFs or quantiles of a named law | [`distr`] |
//! | Draws from your own density, CDF, quantile function or table | [`samplers`] |
//! | An integral over a box, finite or not | [`integrate`]; for a volume, [`hit_or_miss`] |
//! | An expectation under a law | [`expect`], with [`Independent`] or [`Brownian`] |
//! | The mean result of a simulation | [`simulate`] |
//! | Fewer evaluations for the same error | [`Method`], [`MonteCarlo::antithetic`], [`MonteCarlo::controls`] |
//! | Several outputs, or a function that may fail or works on blocks | [`integrand`], [`MonteCarlo`] |
//! | The mean and error of values from your own loop | [`Accumulator`]; if they are correlated, [`BinnedAccumulator`] |
//! | Sobol points themselves; a grid to compare with | [`Sobol`]; [`riemann_sum`] |
//! | A test of a generator | [`uniformity`] |
//!
//! # Reading a result
//!
//! Every estimator returns an [`Estimate`]. The number after ± is one standard error, and
//! [`interval`](Estimate::interval) is the 95% interval. An error bar can only reflect the values
//! that were seen, so check [`warnings`](Estimate::warnings): they flag heavy tails, skewness and
//! runs with no hits. No method can warn of a narrow peak that no point came near.
//!
//! ```
//! use mc_classic::prelude::*;
//!
//! // This integral is 10, but its variance is infinite.
//! let singular = integrate(&[(0.0, 1.0)], |x| x[0].powf(-0.9)).run()?;
//! assert!(matches!(singular.warnings(), [Warning::HeavyTail { .. }, ..]));
//! # Ok::<(), mc_classic::Error>(())
//! ```
//!
//! # Compare two designs on the same random numbers
//!
//! Outputs of one run keep their covariance, so their difference has a small, correct error.
//!
//! ```
//! use mc_classic::prelude::*;
//!
//! let demand = Poisson::new(20.0)?;
//! let profits = MonteCarlo::simulation(["stock 20", "stock 21"], || (), |(), rng, profits| {
//!     let wanted = demand.sample(rng) as f64;
//!     for (profit, stock) in profits.iter_mut().zip([20.0, 21.0]) {
//!         *profit = 3.0 * wanted.min(stock) - stock;
//!     }
//!     Ok(())
//! });
//! let gain = profits.all_outputs().seed(1).run()?.difference(1, 0)?;
//! assert!((gain.value() - (3.0 * demand.survival(20) - 1.0)).abs() < 5.0 * gain.standard_error());
//! # Ok::<(), mc_classic::Error>(())
//! ```
//!
//! # Make a cheap integrand faster
//!
//! Give it a whole block of [`Points`], stored coordinate by coordinate, and use the slice
//! functions of [`simd::slice`](mod@simd::slice).
//!
//! ```
//! use mc_classic::prelude::*;
//!
//! let bump = integrand::from_block_fn(2, |points, values| {
//!     for coordinate in points.coordinates() {
//!         values.iter_mut().zip(coordinate).for_each(|(value, x)| *value -= x * x);
//!     }
//!     mc_classic::simd::slice::exp(values);
//! });
//! let plane = [(f64::NEG_INFINITY, f64::INFINITY); 2];
//! let integral = MonteCarlo::over(&plane, bump).method(Method::Sobol).run()?;
//! assert!((integral.value() - std::f64::consts::PI).abs() < 1e-3);
//! # Ok::<(), mc_classic::Error>(())
//! ```
//!
//! # Watch and stop a long run
//!
//! A stopped run returns its work so far, with [`Warning::Partial`]. With the features below,
//! `.checkpoint(path)` lets it resume and `.cluster(&cluster)` shares it among MPI ranks.
//!
//! ```
//! use mc_classic::prelude::*;
//!
//! let mean = simulate(|rng| rng.random::<f64>().sqrt())
//!     .evaluations(1_000_000_000_000)
//!     .observe(|progress| eprintln!("{} done, {:?} left", progress.done, progress.remaining))
//!     .time_limit(std::time::Duration::from_millis(500))
//!     .run()?;
//! assert!(mean.warnings().contains(&Warning::Partial));
//! # Ok::<(), mc_classic::Error>(())
//! ```
//!
//! # Reproducibility
//!
//! One seed gives the same bits on any number of threads or ranks and at every SIMD level,
//! provided that your own function does. The default seed is 0. `run_with(&mut rng)` runs serially
//! on any rand generator instead. The multivariate normal and t pass through faer, so their last
//! bits may differ between processors.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | Threads and everything that estimates. Without it the distributions are `no_std` |
//! | `multivariate` | `MultivariateNormal` and `MultivariateT`, on faer |
//! | `progress-bar` | `progress_bar()`, an observer that draws a bar on a terminal |
//! | `checkpoint` | `.checkpoint(path)`, and serde for estimates and accumulators |
//! | `mpi` | `Cluster` and `.cluster(&cluster)`. It needs an MPI library and libclang to build |
//!
//! # Out of scope
//!
//! Rare events, peaked integrands and unnormalised densities are in `mc-is`; posteriors in many
//! dimensions in `mc-mcmc`; finite chains in `mc-markov`. In one to three dimensions, a smooth
//! function is better served by adaptive quadrature.

#![cfg_attr(not(feature = "std"), no_std)]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

pub mod check;
pub mod distr;
mod error;
pub mod samplers;
pub mod special;
pub mod uniformity;

/// Items that need the standard library: threads, and everything that estimates.
macro_rules! with_std {
    ($($item:item)*) => { $(#[cfg(feature = "std")] $item)* };
}

#[cfg(feature = "std")]
mod brownian;
#[cfg(feature = "std")]
mod designs;
#[cfg(feature = "std")]
mod estimate;
#[cfg(feature = "std")]
mod evaluator;
#[cfg(feature = "std")]
mod failure;
#[cfg(feature = "std")]
mod independent;
#[cfg(feature = "std")]
pub mod integrand;
#[cfg(feature = "std")]
mod integration;
#[cfg(feature = "std")]
mod law;
#[cfg(feature = "std")]
mod points;
#[cfg(feature = "std")]
pub mod target;

with_std! {
    pub use brownian::Brownian;
    pub use designs::{Method, Sobol};
    pub use estimate::{
        Accumulation, Accumulator, BinnedAccumulator, Estimate, Estimates, MAX_OUTPUTS, ParetoFit,
        Warning,
    };
    pub use evaluator::Evaluator;
    pub use failure::{FailedEvaluation, Failure};
    pub use independent::{Independent, Univariate};
    pub use integrand::Integrand;
    pub use integration::{
        MonteCarlo, Region, Riemann, RiemannSum, expect, hit_or_miss, integrate, riemann_sum, simulate,
        simulate_with,
    };
    pub use law::{Law, Proposal, Transform};
    pub use mc_run as run;
    pub use mc_run::{Cancel, Progress};
    pub use ndarray;
    pub use points::{Points, block_len};
    pub use target::{GradientTarget, Target};
}

pub use error::Error;
pub use mc_rng as rng;
#[cfg(feature = "checkpoint")]
pub use mc_run::Checkpoint;
#[cfg(feature = "mpi")]
pub use mc_run::Cluster;
#[cfg(feature = "progress-bar")]
pub use mc_run::progress_bar;
pub use mc_simd as simd;

/// The most coordinates that a point may have.
pub const MAX_DIMENSION: usize = 10_000_000;

/// The generator, the distributions, the integrators, and the traits that their methods need.
pub mod prelude {
    pub use mc_rng::prelude::*;

    pub use crate::distr::*;
    #[cfg(feature = "std")]
    pub use crate::samplers::rejection_sample;
    #[cfg(feature = "std")]
    pub use crate::{
        Accumulator, BinnedAccumulator, Brownian, Estimate, Estimates, Failure, Independent,
        Integrand, Law, Method, MonteCarlo, Points, Proposal, Sobol, Warning, expect, hit_or_miss,
        integrand, integrate, riemann_sum, simulate, simulate_with,
    };
}
