//! MCMC draws, their diagnostics and their files.

mod autocorrelation;
mod draws;
mod error;
mod ranks;
mod split;
mod summary;
mod sums;
mod trace;
mod undefined;
mod warning;

pub use autocorrelation::{autocorrelation, bfmi, ess_from_autocorrelation};
pub use draws::{Draws, check_names};
pub use error::Error;
pub use mc_classic::{Estimate, Warning as EstimateWarning};
pub use mc_run::Error as ThreadError;
pub use ndarray;
pub use summary::{Row, Summary};
pub use trace::Trace;
pub use undefined::Undefined;
pub use warning::{SamplerWarning, Warning};
