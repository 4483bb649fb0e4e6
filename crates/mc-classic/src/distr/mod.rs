//! Probability distributions: draws, densities, CDFs and quantiles.
//!
//! ```
//! use mc_classic::prelude::*;
//!
//! let mut rng = SimdRng::seed_from_u64(1);
//! let wait = Gamma::new(2.0, 3.0)?;
//!
//! let one = wait.sample(&mut rng);
//! let mut many = vec![0.0; 10_000];
//! wait.fill(&mut rng, &mut many); // Several times faster than a loop.
//!
//! assert!(wait.log_density(one).is_finite());
//! let rare = wait.upper_quantile(1e-100);
//! assert!((wait.survival(rare) / 1e-100 - 1.0).abs() < 1e-10);
//! # Ok::<(), mc_classic::Error>(())
//! ```
//!
//! | Draws | Distributions |
//! |---|---|
//! | On the line | [`Normal`], [`StandardNormal`], [`StudentT`], [`Cauchy`], [`Laplace`], [`Logistic`], [`Gumbel`], [`LogGamma`], [`SkewNormal`]†, [`NormalInverseGaussian`]† |
//! | Above a bound | [`Exp`], [`Exp1`], [`Gamma`], [`ChiSquared`], [`FisherF`], [`LogNormal`], [`Weibull`], [`Frechet`], [`Pareto`], [`InverseGaussian`] |
//! | In an interval | [`Uniform`], [`Beta`], [`Triangular`], [`Pert`], [`TruncatedNormal`] |
//! | Counts, as `u64` | [`Poisson`], [`Binomial`], [`NegativeBinomial`], [`Geometric`], [`StandardGeometric`], [`Zipf`], [`Zeta`], [`Hypergeometric`]† |
//! | Choices | [`Bernoulli`], [`WeightedAliasIndex`]†, [`WeightedTreeIndex`]†, [`WeightedIndex`]† |
//! | Vectors† | [`Dirichlet`], [`Multinomial`], [`Sphere`], [`Ball`], [`UnitCircle`], [`UnitDisc`], [`UnitSphere`], [`UnitBall`]; with the `multivariate` feature, `MultivariateNormal` and `MultivariateT` |
//!
//! Each has [`sample`](Distribution::sample), [`fill`](BulkDistribution::fill) and a
//! [`LogDensity`]. Those without a † also have a [`Cdf`] and a [`Quantile`]. `sample` and `fill`
//! agree in law, not in bits. For a law that is not here, see [`samplers`](crate::samplers).
//!
//! # Extreme parameters
//!
//! Every parameter that `new` accepts gives the right law in bounded expected time, and never a
//! NaN. The rest are refused by name.
//!
//! - A law with light tails is refused if its draws could overflow. One with a heavy tail, such
//!   as `StudentT::new(0.01)`, is accepted, and a draw is infinite as often as the law passes
//!   `f64::MAX`.
//! - A law of counts is refused if more than one draw in a million would pass `u64::MAX`. A rarer
//!   excess is returned as `u64::MAX`.
//!
//! # Coming from rand_distr
//!
//! The types that rand_distr 0.6 has keep their names, arguments and supports, and work with any
//! rand 0.10 generator. Three things differ:
//!
//! - Counts are `u64`, also for [`Poisson`], [`Zipf`] and [`Zeta`].
//! - Every constructor returns this crate's one [`Error`].
//! - Only the uniform and normal laws draw `f32`. The others take `f64`, and have a type
//!   parameter just so that `Gamma<f64>` and the like still compile.

mod beta;
pub(crate) mod bulk;
mod count_law;
mod counts;
pub(crate) mod derive;
mod exponential;
mod extreme;
pub mod formula;
mod gamma;
mod geometric;
mod hypergeometric;
mod inverse_gaussian;
mod log_normal;
pub mod multi;
mod normal;
mod ratios;
mod skew_normal;
mod successes;
mod symmetric;
pub(crate) mod traits;
mod triangular;
mod truncated_normal;
mod uniform;
mod unit_gamma;
pub mod weighted;
mod ziggurat;
mod zipf;

pub use beta::{Beta, Pert, PertBuilder};
pub use counts::{Binomial, NegativeBinomial, Poisson};
pub use exponential::{Exp, Exp1};
pub use extreme::{Frechet, Gumbel, Pareto, Weibull};
pub use gamma::{ChiSquared, Gamma, LogGamma};
pub use geometric::{Bernoulli, Geometric, StandardGeometric};
pub use hypergeometric::Hypergeometric;
pub use inverse_gaussian::{InverseGaussian, NormalInverseGaussian};
pub use log_normal::LogNormal;
pub use mc_rng::{BulkDistribution, Distribution, Open01, OpenClosed01, StandardUniform, Uniform};
pub use multi::{
    Ball, Dirichlet, MultiDistribution, Multinomial, Sphere, UnitBall, UnitCircle, UnitDisc,
    UnitSphere,
};
#[cfg(feature = "multivariate")]
pub use multi::{MultivariateNormal, MultivariateT};
pub use normal::{Normal, StandardNormal};
#[doc(no_inline)]
pub use rand::distr::Alphanumeric;
pub use ratios::{FisherF, StudentT};
pub use skew_normal::SkewNormal;
pub use symmetric::{Cauchy, Laplace, Logistic};
pub use traits::{Cdf, LogDensity, Quantile};
pub use triangular::Triangular;
pub use truncated_normal::TruncatedNormal;
pub use weighted::{WeightedAliasIndex, WeightedIndex, WeightedTreeIndex};
pub use zipf::{Zeta, Zipf};

use crate::Error;
use crate::check::{NO_OVERFLOW, finite, positive, require};

/// A standard exponential and a standard normal variate pass these about once in 10¹⁵ draws.
const REACH: f64 = 36.0;
const NORMAL_REACH: f64 = 8.0;

/// Above this shape, the terms of a textbook log density cancel enough to matter.
const LARGE_SHAPE: f64 = 1000.0;

/// Checks the parameters of a law with exponential tails.
#[inline]
fn check_location_and_scale(location: f64, scale: f64) -> Result<f64, Error> {
    let reach = finite("location", location)?.abs() + REACH * positive("scale", scale)?;
    require(reach.is_finite(), "scale", NO_OVERFLOW, scale)
}

/// The gamma shape for so many degrees of freedom.
#[inline]
fn half_degrees(name: &'static str, degrees: f64) -> Result<f64, Error> {
    let half = 0.5 * positive(name, degrees)?;
    require(half > 0.0, name, "at least 1e-323", degrees).map(|_| half)
}

/// The log density at `x` of the law that has all its mass at `atom`.
fn point_mass_log_density(atom: f64, x: f64) -> f64 {
    if x == atom {
        f64::INFINITY
    } else {
        (x - atom).abs() * f64::NEG_INFINITY
    }
}

/// The limit at 0 of a log density that goes as (`shape` − 1) ln x + `rest`.
fn log_density_at_zero(shape: f64, rest: f64) -> f64 {
    if shape == 1.0 {
        rest
    } else {
        f64::INFINITY.copysign(1.0 - shape)
    }
}

/// `if condition { a } else { b }` without a branch, for a condition that is a coin toss.
#[inline(always)]
fn choose(condition: bool, a: f64, b: f64) -> f64 {
    f64::from_bits(core::hint::select_unpredictable(
        condition,
        a.to_bits(),
        b.to_bits(),
    ))
}
