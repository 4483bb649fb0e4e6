//! Eight-lane arithmetic with the same bits on every processor.
//!
//! Write a formula once, over [`Real`], and it serves one `f64` or eight [`Lanes`]. [`dispatch!`]
//! picks the widest instructions that the processor has when the program runs, so no compiler
//! flag is needed. For whole slices, [`slice`](mod@slice) has ready forms.
//!
//! ```
//! use mc_simd::{Real, dispatch, map_lanes};
//!
//! #[inline(always)]
//! fn logistic<T: Real>(x: T) -> T {
//!     x.constant(1.0) / ((-x).exp() + 1.0)
//! }
//!
//! let mut values = [-1.0, 0.0, 2.0];
//! dispatch!(simd => map_lanes(simd, &mut values, #[inline(always)] |x| logistic(x)));
//! assert!((values[2] - logistic(2.0)).abs() < 1e-15);
//! ```
//!
//! # Rules for lane code
//!
//! - Mark every function and closure below a [`dispatch!`] `#[inline(always)]`. One that is not
//!   inlined is compiled without the wide instructions: still right, but many times slower. That
//!   includes closures given to iterator adapters, so prefer `for` loops.
//! - Lanes give the same bits at every instruction level, and one lane never depends on another.
//!   They agree with `f64` to a few units in the last place, not bit for bit.
//! - On a concrete `f64`, `x.exp()` is the standard library's method, whose bits depend on the
//!   platform. Call [`exp`], [`ln`] and their siblings instead.
//!
//! # Features
//!
//! `std` (default) detects the processor at run time. Without it the crate is `no_std` and uses
//! the instructions that the compiler's target guarantees.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "std")]
mod buffer;
mod elementary;
mod gamma;
mod lanes;
mod level;
mod movement;
mod normal_cdf;
mod normal_quantile;
mod real;
mod scalar_exp;
mod scalar_ln;
pub mod slice;
mod transpose;

#[cfg(feature = "std")]
pub use buffer::Buffer;
pub use fearless_simd::{self, Simd};
pub use gamma::{STIRLING, digamma};
pub use lanes::{LANES, Lanes, Mask, Words, map_lanes};
#[cfg(feature = "std")]
pub use level::at_each_level;
pub use level::level;
pub use movement::{filter_lanes, gather_pairs};
pub use normal_cdf::normal_ln_cdf_slope;
pub use normal_quantile::normal_quantile;
pub use real::{
    Real, exp, exp_m1, ln, ln_1p, ln_gamma, log_add_exp, normal_ln_cdf, polynomial, sin_cos,
    softplus, sqrt,
};
pub use transpose::transpose;

/// Adding this to a number below 2⁵¹ in size rounds it to a whole one, which the sum's low bits
/// then hold. Unlike a conversion, it is quick at every level.
pub const ROUNDER: f64 = (3u64 << 51) as f64;
