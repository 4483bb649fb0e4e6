//! A probability together with its complement, and the search for the point that has them.

use mc_simd::{exp, exp_m1, ln, ln_1p, normal_quantile};

use super::normal_survival;

/// The mass at or below a point and the mass above it. The smaller one holds the digits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails {
    pub lower: f64,
    pub upper: f64,
}

impl Tails {
    pub const NAN: Self = Self::from_lower(f64::NAN);

    #[inline]
    pub const fn from_lower(lower: f64) -> Self {
        let upper = 1.0 - lower;
        Self { lower, upper }
    }

    #[inline]
    pub const fn from_upper(upper: f64) -> Self {
        Self::from_lower(upper).swapped()
    }

    /// Those at a point that is `below` the support, or else above it.
    pub fn outside(below: bool) -> Self {
        Self::from_lower(if below { 0.0 } else { 1.0 })
    }

    pub fn from_ln_upper(ln_upper: f64) -> Self {
        let (lower, upper) = (-exp_m1(ln_upper), exp(ln_upper));
        Self { lower, upper }
    }

    /// Those of a standard normal at `z`.
    pub fn normal(z: f64) -> Self {
        Self::from_upper(normal_survival(z.abs())).swapped_if(z < 0.0)
    }

    #[inline]
    pub const fn swapped(self) -> Self {
        let (lower, upper) = (self.upper, self.lower);
        Self { lower, upper }
    }

    #[inline]
    pub fn swapped_if(self, swap: bool) -> Self {
        if swap { self.swapped() } else { self }
    }

    /// Whether both are probabilities.
    #[inline]
    pub fn is_valid(self) -> bool {
        self.lower >= 0.0 && self.upper >= 0.0
    }

    #[inline]
    pub fn is_in_upper_half(self) -> bool {
        self.upper < self.lower
    }

    pub fn ln_upper(self) -> f64 {
        if self.is_in_upper_half() {
            ln(self.upper)
        } else {
            ln_1p(-self.lower)
        }
    }

    /// The point at which a standard normal has these tails.
    pub fn normal_score(self) -> f64 {
        if self.is_in_upper_half() {
            -normal_quantile(self.upper)
        } else {
            normal_quantile(self.lower)
        }
    }

    /// Whether a point with these tails is at or above the one with the `wanted` tails.
    pub fn reaches(self, wanted: Self) -> bool {
        if wanted.is_in_upper_half() {
            self.upper <= wanted.upper
        } else {
            self.lower >= wanted.lower
        }
    }

    /// The positive point with these tails, where `law(x)` gives the tails at x and x times the
    /// density.
    ///
    /// Newton's method works on the logarithms of the point and of the smaller tail, where most
    /// laws are concave. Halving the bracket's bit patterns takes over when a step leaves it.
    pub fn solve(self, guess: f64, law: impl Fn(f64) -> (Self, f64)) -> f64 {
        const NEWTON_STEPS: u32 = 40;
        if self.lower == 0.0 || self.upper == 0.0 {
            return if self.lower == 0.0 {
                0.0
            } else {
                f64::INFINITY
            };
        }
        let swap = self.is_in_upper_half();
        let (mut low, mut high) = (0.0, f64::INFINITY);
        let mut x = guess;
        for step in 0.. {
            if !(low < x && x < high && step < NEWTON_STEPS) {
                x = f64::from_bits(u64::midpoint(low.to_bits(), high.to_bits()));
                if x == low {
                    break;
                }
            }
            let (tails, slope) = law(x);
            *(if tails.reaches(self) {
                &mut high
            } else {
                &mut low
            }) = x;
            let tail = tails.swapped_if(swap).lower;
            let gap = ln(tail / self.swapped_if(swap).lower);
            let next = x * exp(gap * tail / if swap { slope } else { -slope });
            if (gap.abs() < 1e-7 && (low..=high).contains(&next)) || next == x {
                return next;
            }
            x = next;
        }
        if low == 0.0 { 0.0 } else { high }
    }
}

/// A float's place among all floats, so that a search can halve the floats between two.
fn rank(x: f64) -> i64 {
    let size = x.abs().to_bits() as i64;
    if x < 0.0 { -size } else { size }
}

fn from_rank(rank: i64) -> f64 {
    f64::from_bits(rank.unsigned_abs()).copysign(rank as f64)
}

/// The least float in (`low`, `high`] at which the increasing `excess` is not negative, given
/// its values at those ends. Jumps and flat stretches are fine.
///
/// This is false position with the Illinois rule, and a halving whenever three steps do less.
pub fn first_crossing(
    [low, high]: [f64; 2],
    [mut below, mut above]: [f64; 2],
    excess: impl Fn(f64) -> f64,
) -> f64 {
    let (mut low, mut high) = (rank(low), rank(high));
    let (mut earlier_gap, mut margin, mut moved_high) = (u64::MAX, 1, None);
    for step in 1u32.. {
        let gap = low.abs_diff(high);
        if gap <= 1 {
            break;
        }
        let start = from_rank(low);
        let secant = start + (from_rank(high) - start) * (below / (below - above));
        let middle = low.midpoint(high);
        let next = if !secant.is_finite() || (step % 3 == 0 && gap > earlier_gap / 2) {
            middle
        } else {
            // A margin that grows gallops across the floats that share one rounded value.
            let inside = (gap / 2).min(margin) as i64;
            let next = rank(secant).clamp(low + inside, high - inside);
            margin = margin.saturating_mul(if next == rank(secant) { 1 } else { 8 });
            next
        };
        if step % 3 == 0 {
            earlier_gap = gap;
        }
        let value = excess(from_rank(next));
        let damping = if moved_high == Some(value >= 0.0) {
            0.5
        } else {
            1.0
        };
        if value >= 0.0 {
            (high, above, below) = (next, value, below * damping);
        } else {
            (low, below, above) = (next, value, above * damping);
        }
        moved_high = Some(value >= 0.0);
    }
    from_rank(high)
}
