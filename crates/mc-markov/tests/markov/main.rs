//! Tests of `mc-markov` through its public interface.

#![allow(clippy::disallowed_methods)]

mod building;
mod common;
mod continuous;
mod exact_chains;
mod files;
mod fitting;
mod large;
mod mixing;
mod properties;
mod simulation;
mod small_entries;
mod textbook;
