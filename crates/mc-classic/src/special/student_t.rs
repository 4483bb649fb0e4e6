//! The CDF and quantile of Student's t.

use mc_simd::{exp, ln, sqrt};

use super::beta::{Split, guess_odds};
use super::tails::Tails;

/// From here on the law is normal to rounding, as far out as an `f64` probability reaches.
pub const NORMAL_DEGREES: f64 = 1e24;

/// The probability that Student's t is at most `t`. The mass above `t` is the value at −t.
pub fn student_t_cdf(t: f64, degrees_of_freedom: f64) -> f64 {
    tails(t, degrees_of_freedom).lower
}

/// The point at which [`student_t_cdf`] is `p`. Infinite degrees of freedom give the normal law.
pub fn student_t_quantile(p: f64, degrees_of_freedom: f64) -> f64 {
    point(Tails::from_lower(p), degrees_of_freedom)
}

/// t²/(t² + ν), which is Beta(½, ν/2).
fn split(t: f64, nu: f64) -> Split {
    let scaled = t / sqrt(nu);
    Split::from_odds(scaled * scaled, 2.0 * ln(t.abs()) - ln(nu))
}

pub fn tails(t: f64, nu: f64) -> Tails {
    if nu >= NORMAL_DEGREES {
        return Tails::normal(t);
    }
    Tails::from_upper(0.5 * split(t, nu).tails(0.5, 0.5 * nu).upper).swapped_if(t < 0.0)
}

pub fn point(wanted: Tails, nu: f64) -> f64 {
    if !(wanted.is_valid() && nu > 0.0) {
        return f64::NAN;
    }
    if nu >= NORMAL_DEGREES {
        return wanted.normal_score();
    }
    let outside = Tails::from_upper(2.0 * wanted.lower.min(wanted.upper));
    let size = outside.solve(sqrt(nu * guess_odds(outside, 0.5, 0.5 * nu)), |t| {
        let split = split(t, nu);
        let slope = 2.0 * exp(split.ln_kernel(0.5, 0.5 * nu));
        (split.tails(0.5, 0.5 * nu), slope)
    });
    if wanted.lower < wanted.upper {
        -size
    } else {
        size
    }
}
