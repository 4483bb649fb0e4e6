//! Distributions, samplers and special functions against closed forms and outside references.

#![allow(clippy::disallowed_methods)]

mod checks;
mod hard_cases;
mod references;
mod special;
mod sweeps;
mod vectors;
