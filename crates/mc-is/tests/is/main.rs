//! Tests of `mc-is` through its public interface.

#![allow(clippy::disallowed_methods)]

mod adaptive;
#[cfg(feature = "mpi")]
mod cluster;
mod descent;
mod every_method;
mod importance;
mod long_runs;
mod methods;
mod odd_inputs;
mod problems;
mod rare;
mod support;
mod vegas;
mod weights;
