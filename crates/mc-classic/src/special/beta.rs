//! The regularised incomplete beta function and its inverse.

use mc_simd::{exp, ln, ln_1p, sqrt};

use super::incomplete::{HUGE_SHAPE, TINY_SHAPE, lower_tail_factor, saddle_point, series};
use super::stirling::{LARGE, deviance, ln_beta, ln_beta_peak, ln_rising, reduced};
use super::tails::Tails;
use super::{gamma, is_positive};

/// Iₓ(a, b), the probability that a beta variate is at most `x`.
pub fn beta_cdf(x: f64, a: f64, b: f64) -> f64 {
    Split::at(x).tails(a, b).lower
}

/// 1 − Iₓ(a, b), the probability that a beta variate is above `x`.
pub fn beta_survival(x: f64, a: f64, b: f64) -> f64 {
    Split::at(x).tails(a, b).upper
}

/// The point at which [`beta_cdf`] is `p`.
pub fn beta_quantile(p: f64, a: f64, b: f64) -> f64 {
    point(Tails::from_lower(p), a, b)
}

/// The point at which [`beta_survival`] is `q`.
pub fn beta_upper_quantile(q: f64, a: f64, b: f64) -> f64 {
    point(Tails::from_upper(q), a, b)
}

/// A point x of the unit interval and y = 1 − x, with logarithms that survive their underflow.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    x: f64,
    y: f64,
    ln_x: f64,
    ln_y: f64,
}

impl Split {
    /// The point of the interval that is nearest to `x`.
    pub fn at(x: f64) -> Self {
        let x = x.clamp(0.0, 1.0);
        Self {
            x,
            y: 1.0 - x,
            ln_x: ln(x),
            ln_y: ln_1p(-x),
        }
    }

    /// The point with x/y = `odds`. `ln_odds` stands in where that has left the range of `f64`.
    pub fn from_odds(odds: f64, ln_odds: f64) -> Self {
        let swap = ln_odds > 0.0;
        let small = match odds.is_normal() {
            true if swap => 1.0 / odds,
            true => odds,
            false => exp(-ln_odds.abs()),
        };
        let ln_y = -ln_1p(small);
        let ln_small = if small.is_normal() {
            ln(small)
        } else {
            -ln_odds.abs()
        };
        let split = Self {
            x: small / (1.0 + small),
            y: 1.0 / (1.0 + small),
            ln_x: ln_small + ln_y,
            ln_y,
        };
        if swap { split.mirrored() } else { split }
    }

    pub fn mirrored(self) -> Self {
        Self {
            x: self.y,
            y: self.x,
            ln_x: self.ln_y,
            ln_y: self.ln_x,
        }
    }

    /// (a + b)x − a.
    fn excess(self, a: f64, b: f64) -> f64 {
        b * self.x - a * self.y
    }

    /// ln(xᵃyᵇ/B(a, b)), the log density of ln(X/Y).
    pub fn ln_kernel(self, a: f64, b: f64) -> f64 {
        if a.min(b) < LARGE {
            return a * self.ln_x + b * self.ln_y - ln_beta(a, b);
        }
        let excess = self.excess(a, b);
        ln_beta_peak(a, b)
            - deviance(a, excess, self.x * (1.0 + b / a))
            - deviance(b, -excess, self.y * (1.0 + a / b))
    }

    pub fn tails(self, a: f64, b: f64) -> Tails {
        let excess = self.excess(a, b);
        if self.x.is_nan() || !(is_positive(a) && is_positive(b)) {
            Tails::NAN
        } else if a.min(b) >= HUGE_SHAPE {
            saddle_point(a, b, excess)
        } else if excess > self.y - self.x {
            self.mirrored().tails_below_middle(b, a).swapped()
        } else {
            self.tails_below_middle(a, b)
        }
    }

    /// For x ≤ (a + 1)/(a + b + 2).
    fn tails_below_middle(self, a: f64, b: f64) -> Tails {
        if a < TINY_SHAPE {
            let ln_leading = a * self.ln_x + ln_rising(b, a) - ln_rising(1.0, a);
            return series(a, ln_leading, |n| (n - b) * self.x);
        }
        let leading = exp(self.ln_kernel(a, b) - ln(a));
        let factor = lower_tail_factor(a, self.x, b * self.x, self.excess(a, b));
        Tails::from_lower(if leading == 0.0 {
            0.0
        } else {
            leading * factor
        })
    }
}

/// A rough quantile of X/Y.
pub fn guess_odds(wanted: Tails, a: f64, b: f64) -> f64 {
    if a.min(b) > LARGE {
        a / b * exp(wanted.normal_score() / sqrt(reduced(a, b)))
    } else if a <= b {
        gamma::guess(wanted, a) / b
    } else {
        a / gamma::guess(wanted.swapped(), b)
    }
}

pub fn point(wanted: Tails, a: f64, b: f64) -> f64 {
    if !(wanted.is_valid() && is_positive(a) && is_positive(b)) {
        return f64::NAN;
    }
    // Solve for whichever of x and y is small, since that one has the digits.
    let swap =
        wanted.upper == 0.0 || (wanted.lower > 0.0 && !Split::at(0.5).tails(a, b).reaches(wanted));
    let (a, b) = if swap { (b, a) } else { (a, b) };
    let wanted = wanted.swapped_if(swap);
    let odds = guess_odds(wanted, a, b).min(1.0);
    let small = wanted.solve(odds / (1.0 + odds), |x| {
        let split = Split::at(x);
        (split.tails(a, b), exp(split.ln_kernel(a, b)) / split.y)
    });
    if swap { 1.0 - small } else { small }
}
