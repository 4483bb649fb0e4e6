//! Kernels on real vectors that need no gradient and tune themselves.
//!
//! They share one warm-up. Each chain first finds the bulk of the target and its local shape
//! ([`search`]). The chains then run the kernel in growing windows, and refit its [`shape`] to
//! their pooled draws after each ([`schedule`]).

mod fitting;
mod guide;
mod kernel;
mod learning;
mod line;
mod mixture;
mod mover;
mod random_walk;
mod schedule;
mod search;
mod shape;
mod site;
mod slice;
mod window;

pub use mixture::AdaptiveMixture;
pub use random_walk::RandomWalk;
pub use slice::Slice;

/// A chain that gets this far out is taken to be on an improper target.
pub(crate) const FARTHEST: f64 = 1e290;

/// No count in a saved warm-up is this large, so sums of them cannot overflow.
const MOST_STEPS: usize = 1 << 40;

/// Marks a branch as rare. `std::hint::cold_path` would stop the aarch64 check, on Rust 1.94.
#[cold]
#[inline]
fn cold_path() {}
