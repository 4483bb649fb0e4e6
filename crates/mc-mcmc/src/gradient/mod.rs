//! Samplers that follow the gradient of the log density.

mod check;
mod evaluate;
mod hmc;
mod kernel;
mod mala;
mod mass;
mod nuts;
mod options;
mod riemannian;
mod rows;
mod sample;
mod sampler;
mod team;
mod walker;
mod warmup;

pub use check::check_gradient;
pub use hmc::Hmc;
pub use mala::Mala;
pub use mass::{MAX_DENSE_DIMENSION, MassForm, MassMatrix};
pub use nuts::Nuts;
use options::Options;
pub use options::{Algorithm, MAX_TREE_DEPTH};
pub use riemannian::{Metric, RiemannianHmc};
pub use sample::{Sample, Tuning, sample};
