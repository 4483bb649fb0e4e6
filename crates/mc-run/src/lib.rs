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
//!     Settings::new(1, Some(threads)).try_run(|runner| {
//!         let mut tree = Tree::new();
//!         let done = runner.reduce(&mut tree, 1000, |runner, block| {
//!             Ok::<_, mc_run::Error>(Sum(runner.rng(&[block]).random()))
//!         });
//!         done.map(|()| tree.total().map(|sum| sum.0))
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
//!
//! # What a long method does
//!
//! | To be | It calls |
//! |---|---|
//! | Watched | [`Runner::advance`] as it works, and [`Runner::report`] when a pause is due |
//! | Stopped | [`Runner::stopped`] as it works, and returns what it has |
//! | Resumed | `resume` at its start, and `save` when that is due, when stopped and at its end |
//! | Shared among ranks | `share` or `reduce_shared` for its costly steps; all ranks do the rest alike |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `progress-bar` | `progress_bar`, on indicatif |
//! | `checkpoint` | `Checkpoint`, and the runner's calls to save, resume and share, on serde |
//! | `mpi` | `Cluster`. It builds against the system's MPI library, and needs libclang |

#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "checkpoint")]
mod checkpoint;
#[cfg(feature = "mpi")]
mod cluster;
mod error;
mod monitor;
mod progress;
mod reduce;
mod runner;
mod setters;
mod settings;
#[cfg(feature = "checkpoint")]
mod sharing;
mod tree;
mod workspaces;

use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(feature = "checkpoint")]
pub use checkpoint::{Checkpoint, Identity, Probe};
#[cfg(feature = "mpi")]
pub use cluster::Cluster;
pub use error::{CheckpointFault, Error};
#[cfg(feature = "progress-bar")]
pub use progress::progress_bar;
pub use progress::{Cancel, Observer, Progress, Stop};
pub use runner::Runner;
pub use settings::{MAX_THREADS, Settings};
pub use tree::{Merge, Tree};
pub use workspaces::Workspaces;

/// Locks even after a panic elsewhere, which is already on its way to the caller.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
