//! The three expansions that the incomplete gamma and beta functions share.
//!
//! The gamma function is the beta function's limit as b → ∞ with bx fixed.

use mc_simd::{exp, ln_1p, polynomial, sqrt};

use super::LN_SQRT_2_PI;
use super::stirling::reduced;
use super::tails::Tails;

/// Below this shape the lower tail can be so near 1 that its complement needs [`series`].
pub const TINY_SHAPE: f64 = 0.1;
/// From this shape on, [`saddle_point`] is accurate and a continued fraction is slow.
pub const HUGE_SHAPE: f64 = 4e6;
/// Well above what any shape below [`HUGE_SHAPE`] needs.
const MAX_TERMS: u32 = 20_000;

/// The tails, where the lower one is e^`ln_leading`·(1 + a Σ tₙ/(a + n)) over n ≥ 1, with t₀ = 1
/// and tₙ = tₙ₋₁·`factor(n)`/n.
pub fn series(a: f64, ln_leading: f64, factor: impl Fn(f64) -> f64) -> Tails {
    let (mut term, mut sum) = (1.0, 0.0);
    for n in (1..MAX_TERMS).map(f64::from) {
        term *= factor(n) / n;
        sum += term / (a + n);
        if term.abs() <= f64::EPSILON * sum.abs() {
            break;
        }
    }
    Tails::from_ln_upper((ln_leading + ln_1p(a * sum)).min(0.0)).swapped()
}

/// a₁/(b₁ + a₂/(b₂ + …)), where `terms(m)` is (aₘ, bₘ), by Lentz's method.
pub fn continued_fraction(terms: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (first, mut value) = terms(1.0);
    let (mut forward, mut backward) = (value, 0.0);
    for m in (2..MAX_TERMS).map(f64::from) {
        let (numerator, denominator) = terms(m);
        backward = 1.0 / (denominator + numerator * backward);
        forward = denominator + numerator / forward;
        let change = forward * backward;
        value *= change;
        if (change - 1.0).abs() <= 2.0 * f64::EPSILON {
            break;
        }
    }
    first / value
}

/// The lower tail over xᵃ(1 − x)ᵇ/(a·B(a, b)), for x below about the mean.
///
/// This is the continued fraction of DiDonato and Morris, in which only the `excess`
/// (a + b)x − a can cancel. It takes x and bx, so that x = 0 gives the gamma function.
pub fn lower_tail_factor(a: f64, x: f64, bx: f64, excess: f64) -> f64 {
    let rest = continued_fraction(|m| {
        let width = a + (2.0 * m - 1.0);
        let cross = m * (bx - m * x) / width;
        let before = a + (m - 1.0);
        // Divided by a, as the whole fraction is.
        let weight = if m == 1.0 { 1.0 } else { before };
        (
            weight / width * (before * x + bx) * cross,
            m + cross + (a + m) / (width + 2.0) * (1.0 - excess + m * (2.0 - x)),
        )
    });
    1.0 / ((1.0 - excess) / (a + 1.0) + rest)
}

/// The tails by the formula of Lugannani and Rice, whose relative error falls as min(a, b)^−1.5.
pub fn saddle_point(a: f64, b: f64, excess: f64) -> Tails {
    /// (2(e − ln(1 + e))/e² − 1)/e.
    const SKEW: [f64; 9] = [
        -2.0 / 3.0,
        2.0 / 4.0,
        -2.0 / 5.0,
        2.0 / 6.0,
        -2.0 / 7.0,
        2.0 / 8.0,
        -2.0 / 9.0,
        2.0 / 10.0,
        -2.0 / 11.0,
    ];
    let variance = reduced(a, b);
    let linear = excess / sqrt(variance);
    if linear.abs() > 40.0 {
        return Tails::outside(linear < 0.0);
    }
    let side = |shape: f64, excess: f64| {
        variance / shape * (sqrt(variance) / shape) * polynomial(excess / shape, &SKEW)
    };
    let skew = side(a, excess) - side(b, -excess);
    let stretch = sqrt(1.0 + skew * linear);
    let score = linear * stretch;
    let shift = exp(-0.5 * score * score - LN_SQRT_2_PI) * skew / (stretch * (1.0 + stretch));
    let normal = Tails::normal(score);
    Tails {
        lower: (normal.lower - shift).max(0.0),
        upper: (normal.upper + shift).max(0.0),
    }
}
