//! Markov chain Monte Carlo that tunes itself.

pub mod density;
mod driver;
mod error;
mod fit;
mod gradient;
mod kernel;
mod recorder;
mod warning;

pub use density::{Density, GradientDensity};
pub use driver::{Driver, MAX_CHAINS, MAX_VALUES};
pub use error::Error;
pub use fit::Fit;
pub use gradient::{
    Hmc, MAX_DENSE_DIMENSION, MAX_TREE_DEPTH, Mala, MassForm, MassMatrix, Method, Metric, Nuts,
    RiemannianHmc, Sample, Tuning, check_gradient, sample,
};
pub use kernel::{Kernel, Step, Warmup};
pub use mc_classic::{self as classic, Estimate, Failure, GradientTarget, Points, Target, target};
pub use mc_diag::{self as diag, Draws, Summary, Trace, Warning};
pub use mc_model as model;
pub use mc_rng::AnyRng;
pub use ndarray;
pub use recorder::{Observables, Position, Recorder};
pub use warning::RunWarning;

/// The samplers, the generator, the distributions, and the traits that their methods need.
pub mod prelude {
    pub use mc_classic::prelude::*;

    pub use crate::{
        AnyRng, Density, Driver, Error, Failure, Kernel, Step, Warning, density, target,
    };
    pub use crate::{Hmc, Mala, MassMatrix, Nuts, RiemannianHmc};
}
