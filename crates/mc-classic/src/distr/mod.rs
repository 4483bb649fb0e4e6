//! Probability distributions.

mod bulk;
mod derive;
mod exponential;
pub mod formula;
mod normal;
mod traits;
mod uniform;
pub mod weighted;
mod ziggurat;

pub use exponential::{Exp, Exp1};
pub use mc_rng::{BulkDistribution, Distribution, Open01, OpenClosed01, StandardUniform, Uniform};
pub use normal::{Normal, StandardNormal};
pub use traits::{Cdf, LogDensity, Quantile};
pub use weighted::WeightedAliasIndex;

/// The log density at `x` of the law that has all its mass at `atom`.
fn point_mass_log_density(atom: f64, x: f64) -> f64 {
    if x == atom {
        f64::INFINITY
    } else {
        (x - atom).abs() * f64::NEG_INFINITY
    }
}
