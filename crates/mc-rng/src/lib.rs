//! Fast, reproducible random numbers in independent streams.
//!
//! ```
//! use mc_rng::prelude::*;
//!
//! let mut rng = SimdRng::seed_from_u64(1);
//!
//! // One draw at a time, through rand's traits.
//! let coin: bool = rng.random();
//! let die = Uniform::new_inclusive(1, 6)?;
//! assert!((1..=6).contains(&die.sample(&mut rng)));
//!
//! // In bulk, which is several times faster.
//! let mut x = vec![0.0; 100_000];
//! Uniform::new(-1.0, 1.0)?.fill(&mut rng, &mut x);
//! let mean_square = x.iter().map(|x| x * x).sum::<f64>() / 1e5;
//! assert!((mean_square - 1.0 / 3.0).abs() < 0.005);
//! # Ok::<(), mc_rng::Error>(())
//! ```
//!
//! | You need | Use |
//! |---|---|
//! | A good generator | [`SimdRng`] |
//! | One generator for each task, thread or replicate | [`SimdRng::stream`] |
//! | Floats in \[0, 1), (0, 1) or (0, 1\] | [`StandardUniform`], [`Open01`], [`OpenClosed01`] |
//! | Floats or integers in a range | [`Uniform`] |
//! | Many draws at once | [`BulkDistribution::fill`] |
//! | To study a congruential generator or repeat old work | [`Lcg`] |
//!
//! The generators implement rand's [`Rng`], so they work with anything built on rand 0.10, and
//! `fill` takes any such generator.
//!
//! # Give each task its own stream
//!
//! Tie the stream to the task, not to the thread that happens to run it. The answer then depends
//! on the seed alone.
//!
//! ```
//! use mc_rng::prelude::*;
//!
//! let replicate = |number: u64| SimdRng::stream(42, &[number]).random::<f64>();
//! let elsewhere = std::thread::spawn(move || replicate(7)).join().unwrap();
//! assert_eq!(elsewhere, replicate(7));
//! assert_ne!(elsewhere, replicate(8));
//! ```
//!
//! # Reproducibility
//!
//! One seed gives the same bits at every SIMD level. `sample` and `fill` agree in law, not in
//! bits. A release that changes a seeded result says so in its changelog.
//!
//! # Out of scope
//!
//! Nothing here is fit for cryptography, and nothing reads the system's entropy. Other
//! distributions are in `mc-classic`, which also has statistical tests for generators.
//!
//! # Features
//!
//! `std` (default) detects the processor's vector instructions at run time. Without it the crate
//! is `no_std` and needs no allocator. `serde` saves and restores a [`SimdRng`] at any point of
//! its stream.

#![no_std]

mod any_rng;
mod bulk;
mod error;
mod lcg;
mod simd_rng;
mod uniform;
mod unit;

pub use any_rng::AnyRng;
pub use bulk::{BulkDistribution, fill_words};
pub use error::{Error, Number};
pub use lcg::Lcg;
pub use rand;
#[doc(no_inline)]
pub use rand::distr::{Distribution, Open01, OpenClosed01, StandardUniform};
#[doc(no_inline)]
pub use rand::{Rng, RngExt, SeedableRng};
pub use simd_rng::SimdRng;
pub use uniform::{Uniform, UniformNumber};
pub use unit::{half_open_lanes, open_lanes};

/// The generators, the uniform laws, and the traits that their methods need.
pub mod prelude {
    pub use crate::{
        BulkDistribution, Distribution, Lcg, Open01, OpenClosed01, Rng, RngExt, SeedableRng,
        SimdRng, StandardUniform, Uniform,
    };
}
