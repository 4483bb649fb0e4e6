//! Finite Markov chains, dense or sparse, solved accurately in every entry.

mod balance;
mod build;
mod chain;
mod check;
mod classes;
mod continuous;
mod error;
mod evolve;
mod hitting;
mod limits;
mod matrix;
mod number;
mod passage;
mod product;
mod solve;
mod stationary;
mod variance;

pub use chain::{Chain, Continuous, Discrete, MarkovChain, RateChain, Time};
pub use check::SUM_TOLERANCE;
pub use classes::{Class, Classes};
pub use error::{Error, Result};
pub use evolve::total_variation;
pub use limits::{DEFAULT_MEMORY_LIMIT, MAX_STATES, MAX_TRANSITIONS, MAX_WORK};
pub use ndarray;
pub use solve::{Method, Solution};
pub use stationary::StationaryLaws;
