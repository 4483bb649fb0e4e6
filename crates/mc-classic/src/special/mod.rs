//! Special functions, accurate far into both tails.
//!
//! Each tail has its own function, because 1 − cdf loses a small upper tail. The relative error is
//! about 10⁻¹³ for the normal law and 10⁻¹¹ for the others. Like the functions of `f64`, these
//! give NaN for an argument outside their domain; the types in [`distr`](crate::distr) check
//! their parameters instead.
//!
//! ```
//! use mc_classic::special::{gamma_survival, student_t_quantile};
//!
//! assert!((student_t_quantile(0.975, 10.0) - 2.228_138_852).abs() < 1e-9);
//! // A chi-square of 200 on 10 degrees of freedom.
//! assert!((gamma_survival(100.0, 5.0) / 1.613_930_5e-37 - 1.0).abs() < 1e-7);
//! ```

pub(crate) mod beta;
pub(crate) mod gamma;
mod incomplete;
pub(crate) mod quadrature;
pub(crate) mod stirling;
pub(crate) mod student_t;
pub(crate) mod tails;

use core::f64::consts::FRAC_1_SQRT_2;

pub use beta::{beta_cdf, beta_quantile, beta_survival, beta_upper_quantile};
pub use gamma::{gamma_cdf, gamma_quantile, gamma_survival, gamma_upper_quantile};
pub use mc_simd::{ln_gamma, normal_ln_cdf, normal_quantile};
pub use stirling::ln_beta;
pub use student_t::{student_t_cdf, student_t_quantile};

pub(crate) const LN_PI: f64 = 1.144_729_885_849_400_2;
pub(crate) const LN_SQRT_2_PI: f64 = 0.918_938_533_204_672_8;

/// Φ(x), the probability that a standard normal is at most `x`.
pub fn normal_cdf(x: f64) -> f64 {
    normal_survival(-x)
}

/// 1 − Φ(x), the probability that a standard normal is above `x`.
pub fn normal_survival(x: f64) -> f64 {
    0.5 * libm::erfc(x * FRAC_1_SQRT_2)
}

/// Mills' ratio (1 − Φ(x))/φ(x), which does not underflow for large x.
pub(crate) fn mills_ratio(x: f64) -> f64 {
    1.0 / mc_simd::normal_ln_cdf_slope(-x)
}

/// The logarithm of π^(d/2)/Γ(d/2 + 1), the volume of the unit ball in d dimensions.
pub fn ln_unit_ball_volume(dimension: usize) -> f64 {
    let half = dimension as f64 / 2.0;
    half * LN_PI - ln_gamma(half + 1.0)
}

pub(crate) fn is_positive(value: f64) -> bool {
    value > 0.0 && value < f64::INFINITY
}
