//! Numbered blocks of work on threads, with one answer for one seed.
//!
//! The estimators and samplers of the `mc` crates run on this one. You need it directly only to
//! write a method of your own.
//!
//! ```
//! use mc_rng::prelude::*;
//! use mc_run::{Merge, Settings, Tree};
//!
//! #[derive(Clone)]
//! struct Sum(f64);
//!
//! impl Merge for Sum {
//!     fn merge(&mut self, later: Self) {
//!         self.0 += later.0;
//!     }
//! }
//!
//! let total = |threads| {
//!     Settings { seed: 1, threads: Some(threads) }.run(|runner| {
//!         let mut tree = Tree::new();
//!         let Ok(()) = runner.reduce(&mut tree, 1000, |runner, block| {
//!             Ok::<_, std::convert::Infallible>(Sum(runner.rng(&[block]).random()))
//!         });
//!         tree.total().map(|sum| sum.0)
//!     })
//! };
//! assert_eq!(total(1)?, total(3)?);
//! # Ok::<(), mc_run::Error>(())
//! ```
//!
//! # Why the bits do not depend on the threads
//!
//! - A piece of work draws from the stream that its number names ([`Runner::rng`]).
//! - Results merge up a fixed binary tree over those numbers ([`Tree`]).
//! - Work starts in order, so the first failure is the same under any schedule.
//!
//! A method keeps that promise if the sizes of its blocks depend on neither the threads, the
//! clock nor the total, and if nothing that it leaves in a [`Workspaces`] item affects a result.

mod runner;
mod settings;
mod tree;
mod workspaces;

pub use runner::Runner;
pub use settings::{Error, MAX_THREADS, Settings};
pub use tree::{Merge, Tree};
pub use workspaces::Workspaces;
