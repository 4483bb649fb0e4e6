//! Distributions, samplers and special functions against closed forms and outside references.

#![allow(clippy::disallowed_methods)]

mod checks;
mod hard_cases;
mod own_laws;
mod properties;
mod references;
mod rejection;
mod reproducibility;
mod special;
mod sweeps;
mod uniformity;
mod vectors;
