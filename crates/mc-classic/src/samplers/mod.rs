//! Samplers for a law of your own.
//!
//! | You have | Use | Draws are |
//! |---|---|---|
//! | A quantile function | [`Inversion`] | exact |
//! | A CDF, with or without atoms | [`CdfInversion`] | exact, at about 20 calls each |
//! | Values and their weights, or points of a CDF | [`TableInversion`] | exact |
//! | A density on the line, up to a constant | [`NumericalInversion`] | right to 10⁻¹⁰ in probability, and very fast |
//! | A log-concave density that changes after a few draws | [`AdaptiveRejection`] | exact |
//! | A density in any dimension, and a proposal that bounds it | [`rejection_sample`] | exact |
//!
//! The four inversions are distributions like those of [`distr`](crate::distr), with `sample`,
//! `fill` and a [`Quantile`](crate::distr::Quantile), and each is a [`Law`](crate::Law) to take
//! expectations under. [`BoxMuller`] is here for study.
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
pub use rejection::{Accepted, Rejection, rejection_sample};
pub use table::TableInversion;

/// Implements `Quantile`, the draws and `Law` from the method `invert(p)`, which sees only
/// probabilities. A faster `quantiles` may follow.
macro_rules! draws_by_inversion {
    ($sampler:ty $(where $function:ident)? $(, $quantiles:item)?) => {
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

                $($quantiles)?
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
                        self.quantiles(block);
                    }
                }
            }

            #[cfg(feature = "std")]
            impl$(<$function: Fn(f64) -> f64 + Send + Sync>)? $crate::Law for $sampler {
                fn dimension(&self) -> usize {
                    1
                }

                fn sample_points(&self, rng: &mut mc_rng::AnyRng<'_>, points: &mut [f64]) {
                    self.fill(rng, points);
                }

                fn as_transform(&self) -> Option<&dyn $crate::Transform> {
                    Some(self)
                }
            }

            #[cfg(feature = "std")]
            impl$(<$function: Fn(f64) -> f64 + Sync>)? $crate::Transform for $sampler {
                fn transform(&self, points: &mut [f64]) {
                    self.quantiles(points);
                }
            }
        };
    };
}

use draws_by_inversion;
