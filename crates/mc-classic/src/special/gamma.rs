//! The regularised incomplete gamma function and its inverse.

use mc_simd::{exp, ln, ln_gamma, sqrt};

use super::incomplete::{
    HUGE_SHAPE, TINY_SHAPE, continued_fraction, lower_tail_factor, saddle_point, series,
};
use super::is_positive;
use super::stirling::{LARGE, deviance, ln_beta_peak, ln_rising};
use super::tails::Tails;

/// P(shape, x), the probability that a gamma variate of unit scale is at most `x`.
pub fn gamma_cdf(x: f64, shape: f64) -> f64 {
    tails(x, shape).lower
}

/// Q(shape, x), the probability that a gamma variate of unit scale is above `x`.
pub fn gamma_survival(x: f64, shape: f64) -> f64 {
    tails(x, shape).upper
}

/// The point at which [`gamma_cdf`] is `p`.
pub fn gamma_quantile(p: f64, shape: f64) -> f64 {
    point(Tails::from_lower(p), shape)
}

/// The point at which [`gamma_survival`] is `q`.
pub fn gamma_upper_quantile(q: f64, shape: f64) -> f64 {
    point(Tails::from_upper(q), shape)
}

/// ln(xᵃe⁻ˣ/Γ(a)), the log density of ln X, for finite x.
pub fn ln_kernel(x: f64, a: f64) -> f64 {
    if a < LARGE {
        a * ln(x) - x - ln_gamma(a)
    } else {
        ln_beta_peak(a, f64::INFINITY) - deviance(a, x - a, x / a)
    }
}

pub fn tails(x: f64, a: f64) -> Tails {
    if x.is_nan() || !is_positive(a) {
        Tails::NAN
    } else if !is_positive(x) {
        Tails::outside(x <= 0.0)
    } else if a >= HUGE_SHAPE {
        saddle_point(a, f64::INFINITY, x - a)
    } else if x > a + 1.0 {
        let rest = continued_fraction(|m| (m * (a - m), x - a + (2.0 * m + 1.0)));
        Tails::from_upper(exp(ln_kernel(x, a)) / (x - a + 1.0 + rest))
    } else if a < TINY_SHAPE {
        series(a, a * ln(x) - ln_rising(1.0, a), |_| -x)
    } else {
        Tails::from_lower(exp(ln_kernel(x, a)) / a * lower_tail_factor(a, 0.0, x, x - a))
    }
}

/// A rough quantile: Wilson and Hilferty's, or the series' first term in the lower tail.
pub fn guess(wanted: Tails, a: f64) -> f64 {
    let root = 1.0 - 1.0 / (9.0 * a) + wanted.normal_score() / (3.0 * sqrt(a));
    let leading = exp((ln(wanted.lower) + ln_gamma(a.min(1e300) + 1.0)) / a);
    leading.max(a * root * root * root)
}

pub fn point(wanted: Tails, a: f64) -> f64 {
    if !(wanted.is_valid() && is_positive(a)) {
        return f64::NAN;
    }
    wanted.solve(guess(wanted, a), |x| (tails(x, a), exp(ln_kernel(x, a))))
}

/// Below this ln x, the lower tail is xᵃ/Γ(a + 1) to rounding.
const LN_TINY: f64 = -40.0;

/// The tails at e^`ln_x`, which may underflow.
pub fn tails_at_ln(ln_x: f64, a: f64) -> Tails {
    if ln_x < LN_TINY {
        Tails::from_ln_upper(a * ln_x - ln_rising(1.0, a)).swapped()
    } else {
        tails(exp(ln_x), a)
    }
}

/// The logarithm of [`point`], which survives its underflow.
pub fn ln_point(wanted: Tails, a: f64) -> f64 {
    let leading = (wanted.swapped().ln_upper() + ln_rising(1.0, a)) / a;
    if leading < LN_TINY {
        leading
    } else {
        ln(point(wanted, a))
    }
}
