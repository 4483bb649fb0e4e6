//! Differences of ln Γ that keep their digits when the terms nearly cancel.

use mc_simd::{STIRLING, ln, ln_1p, ln_gamma, polynomial};

use super::{LN_SQRT_2_PI, is_positive};

/// From here on, Stirling's series is exact to rounding.
pub const LARGE: f64 = 10.0;

/// ln Γ(x) − ((x − ½) ln x − x + ln √(2π)), for x ≥ [`LARGE`].
pub fn correction(x: f64) -> f64 {
    let inverse = 1.0 / x;
    inverse * polynomial(inverse * inverse, &STIRLING)
}

/// ln Γ(x + step) − ln Γ(x), accurate however small the step is beside x.
pub fn ln_rising(mut x: f64, step: f64) -> f64 {
    let mut shift = 0.0;
    while x < LARGE {
        let ratio = step / x;
        shift += if ratio < 1e300 {
            ln_1p(ratio)
        } else {
            ln(step) - ln(x)
        };
        x += 1.0;
    }
    // The divided difference of the correction, by Horner's rule.
    let (near, far) = (1.0 / x, 1.0 / (x + step));
    let (mut value, mut slope) = (0.0, 0.0);
    for coefficient in STIRLING.iter().rev().flat_map(|&odd| [odd, 0.0]) {
        slope = slope * far + value;
        value = value * near + coefficient;
    }
    (x - 0.5) * ln_1p(step / x) + step * (ln(x + step) - 1.0 - slope * near * far) - shift
}

/// ln B(a, b) = ln Γ(a) + ln Γ(b) − ln Γ(a + b), also when one argument dwarfs the other.
pub fn ln_beta(a: f64, b: f64) -> f64 {
    if !(is_positive(a) && is_positive(b)) {
        return f64::NAN;
    }
    let (small, large) = (a.min(b), a.max(b));
    if small < LARGE {
        ln_gamma(small) - ln_rising(large, small)
    } else {
        -small * ln_1p(large / small) - large * ln_1p(small / large) - ln_beta_peak(a, b)
    }
}

/// ab/(a + b), without overflow.
pub fn reduced(a: f64, b: f64) -> f64 {
    a.min(b) / (1.0 + a.min(b) / a.max(b))
}

/// ln(xᵃ(1 − x)ᵇ/B(a, b)) at x = a/(a + b), for a and b of at least [`LARGE`]. An infinite b
/// gives ln(aᵃe⁻ᵃ/Γ(a)).
pub fn ln_beta_peak(a: f64, b: f64) -> f64 {
    0.5 * ln(reduced(a, b)) - LN_SQRT_2_PI + correction(a + b) - correction(a) - correction(b)
}

/// a(r − 1 − ln r), given the `ratio` r and the more accurate `excess` a(r − 1).
pub fn deviance(a: f64, excess: f64, ratio: f64) -> f64 {
    /// (atanh(s) − s)/s³ in s².
    const ATANH: [f64; 9] = [
        1.0 / 3.0,
        1.0 / 5.0,
        1.0 / 7.0,
        1.0 / 9.0,
        1.0 / 11.0,
        1.0 / 13.0,
        1.0 / 15.0,
        1.0 / 17.0,
        1.0 / 19.0,
    ];
    let relative = excess / a;
    if relative.abs() > 0.25 {
        return excess - a * ln(ratio);
    }
    let s = relative / (2.0 + relative);
    s * (excess - 2.0 * s * s * a * polynomial(s * s, &ATANH))
}

/// ln(k!) − (k ln k − k), which is 0 at 0.
pub fn ln_factorial_excess(k: f64) -> f64 {
    match k {
        0.0 => 0.0,
        LARGE.. => 0.5 * ln(k) + LN_SQRT_2_PI + correction(k),
        _ => ln_gamma(k + 1.0) - k * ln(k) + k,
    }
}
