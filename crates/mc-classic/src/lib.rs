//! Random variates and Monte Carlo integrals with honest error bars.

#![cfg_attr(not(feature = "std"), no_std)]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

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
        MonteCarlo, Riemann, RiemannSum, expect, hit_or_miss, integrate, riemann_sum, simulate,
        simulate_with,
    };
    pub use law::{Law, Proposal, Transform};
    pub use mc_run as run;
    pub use mc_run::{Cancel, Progress};
    pub use ndarray;
    pub use points::{MAX_DIMENSION, Points, block_len};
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

/// The generator, the distributions, the integrators, and the traits that their methods need.
pub mod prelude {
    pub use mc_rng::prelude::*;

    pub use crate::distr::*;
    #[cfg(feature = "std")]
    pub use crate::{
        Accumulator, BinnedAccumulator, Brownian, Estimate, Estimates, Failure, Independent,
        Integrand, Law, Method, MonteCarlo, Points, Proposal, Sobol, Warning, expect, hit_or_miss,
        integrand, integrate, riemann_sum, simulate, simulate_with,
    };
}
