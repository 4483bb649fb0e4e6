//! Samplers for a law of your own.
//!
//! | You have | Use | Draws are |
//! |---|---|---|
//! | A quantile function | [`Inversion`] | exact |
//! | A CDF, with or without atoms | [`CdfInversion`] | exact, at about 20 calls each |
//! | Values and their weights, or points of a CDF | [`TableInversion`] | exact |
//! | A density on the line, up to a constant | [`NumericalInversion`] | right to 10⁻¹⁰ in probability, and very fast |
//! | A log-concave density that changes after a few draws | [`AdaptiveRejection`] | exact |
//! | A density in any dimension, and a proposal that bounds it | [`Rejection`] | exact |
//!
//! The four inversions are distributions like those of [`distr`](crate::distr), with `sample`,
//! `fill` and a [`Quantile`](crate::distr::Quantile). [`BoxMuller`] is here for study.
//!
//! ```
//! use mc_classic::prelude::*;
//! use mc_classic::samplers::NumericalInversion;
//!
//! let well = NumericalInversion::new(|x| (-(x * x - 1.0).powi(2)).exp(), -5.0, 5.0)?;
//! let mut draws = vec![0.0; 1000];
//! well.fill(&mut SimdRng::seed_from_u64(1), &mut draws);
//! assert!(well.quantile(0.5).abs() < 1e-9);
//! # Ok::<(), mc_classic::Error>(())
//! ```

mod adaptive;
mod box_muller;
mod guide;
mod inversion;
mod numerical;
#[cfg(feature = "std")]
mod rejection;
mod table;

pub use adaptive::AdaptiveRejection;
pub use box_muller::BoxMuller;
pub use inversion::{CdfInversion, Inversion};
pub use numerical::NumericalInversion;
#[cfg(feature = "std")]
pub use rejection::{Accepted, Rejection};
pub use table::TableInversion;

/// Implements `Quantile`, `Distribution` and `BulkDistribution` from the method `invert(p)`, which
/// sees only probabilities.
macro_rules! draws_by_inversion {
    ($sampler:ty $(where $function:ident)?) => {
        const _: () = {
            use rand::{Rng, RngExt};
            use $crate::distr::{BulkDistribution, Distribution, Open01, Quantile, bulk};

            impl$(<$function: Fn(f64) -> f64>)? Quantile for $sampler {
                fn quantile(&self, p: f64) -> f64 {
                    if (0.0..=1.0).contains(&p) { self.invert(p) } else { f64::NAN }
                }

                fn upper_quantile(&self, q: f64) -> f64 {
                    // 1 − q must not round to 1, where the quantile may be infinite.
                    let p = if q > 0.0 { (1.0 - q).min(1f64.next_down()) } else { 1.0 };
                    if q >= 0.0 { self.quantile(p) } else { f64::NAN }
                }
            }

            impl$(<$function: Fn(f64) -> f64>)? Distribution<f64> for $sampler {
                #[inline]
                fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
                    self.invert(rng.sample(Open01))
                }
            }

            impl$(<$function: Fn(f64) -> f64>)? BulkDistribution<f64> for $sampler {
                fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [f64]) {
                    for block in out.chunks_mut(bulk::BLOCK) {
                        Open01.fill(rng, block);
                        bulk::map(block, |u| self.invert(u));
                    }
                }
            }
        };
    };
}

use draws_by_inversion;
