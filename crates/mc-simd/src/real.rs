//! The number trait that formulas are written over.

use core::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// One real number or several side by side.
///
/// There is no `PartialOrd`: a comparison gives a mask, and [`select`](Real::select) takes the
/// place of `if`. Constants go on the right of an operator, or come from
/// [`constant`](Real::constant).
pub trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// The result of a comparison.
    type Mask: Copy
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;

    /// `value`, as a number of the same kind as `self`.
    fn constant(self, value: f64) -> Self;

    /// `if_true` where the mask holds and `if_false` elsewhere.
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;

    /// Whether the mask may hold anywhere. Use it only to skip work that a
    /// [`select`](Real::select) would discard.
    fn any(mask: Self::Mask) -> bool;

    /// Where `self < other`; false for NaN.
    fn less(self, other: Self) -> Self::Mask;

    /// Where `self <= other`; false for NaN.
    fn less_equal(self, other: Self) -> Self::Mask;

    /// Where `self == other`; false for NaN.
    fn equal(self, other: Self) -> Self::Mask;

    /// `self * factor + term`: fused in lanes, and two operations on `f64`, where fusing would be
    /// a slow library call.
    fn mul_add(self, factor: Self, term: Self) -> Self;

    /// The absolute value.
    fn abs(self) -> Self;

    /// The square root.
    fn sqrt(self) -> Self;

    /// eˣ.
    fn exp(self) -> Self;

    /// eˣ − 1, accurate near 0.
    fn exp_m1(self) -> Self;

    /// The natural logarithm.
    fn ln(self) -> Self;

    /// ln(1 + x), accurate near 0.
    fn ln_1p(self) -> Self;

    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self);

    /// ln |Γ(x)|. In lanes its error is about 10⁻¹⁴ of max(1, |ln Γ|).
    fn ln_gamma(self) -> Self;

    /// ln Φ(x), the logarithm of the standard normal CDF, accurate far into both tails.
    #[inline(always)]
    fn normal_ln_cdf(self) -> Self {
        crate::normal_cdf::normal_ln_cdf(self)
    }

    /// ln(1 + eˣ), without overflow.
    #[inline(always)]
    fn softplus(self) -> Self {
        self.at_least(self.constant(0.0)) + (-self.abs()).exp().ln_1p()
    }

    /// ln(eᵃ + eᵇ), without overflow.
    #[inline(always)]
    fn log_add_exp(self, other: Self) -> Self {
        // Equal infinities would give a gap of NaN.
        let gap = Self::select(self.equal(other), self.constant(0.0), -(self - other).abs());
        self.at_least(other) + gap.exp().ln_1p()
    }

    /// ln(xᵖ) from `self` = ln x, where 0⁰ = 1.
    #[inline(always)]
    fn ln_power(self, power: Self) -> Self {
        let zero = power.constant(0.0);
        let both_zero = power.equal(zero) & self.equal(power.constant(f64::NEG_INFINITY));
        Self::select(both_zero, zero, power * self)
    }

    /// `floor` where `self` is below it, otherwise `self`. A NaN in `self` stays.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        Self::select(self.less(floor), floor, self)
    }

    /// `ceiling` where `self` is above it, otherwise `self`. A NaN in `self` stays.
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        Self::select(ceiling.less(self), ceiling, self)
    }
}

impl Real for f64 {
    type Mask = bool;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }

    #[inline(always)]
    fn any(mask: bool) -> bool {
        mask
    }

    #[inline(always)]
    fn less(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn less_equal(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn equal(self, other: Self) -> bool {
        self == other
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f64::abs(self)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        // Both are correctly rounded, but only the first is inlined.
        #[cfg(feature = "std")]
        return f64::sqrt(self);
        #[cfg(not(feature = "std"))]
        return libm::sqrt(self);
    }

    #[inline(always)]
    fn exp(self) -> Self {
        crate::scalar_exp::exp(self)
    }

    #[inline(always)]
    fn exp_m1(self) -> Self {
        libm::expm1(self)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        crate::scalar_ln::ln(self)
    }

    #[inline(always)]
    fn ln_1p(self) -> Self {
        crate::scalar_ln::ln_1p(self)
    }

    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        libm::sincos(self)
    }

    #[inline(always)]
    fn ln_gamma(self) -> Self {
        crate::gamma::scalar_ln_gamma(self)
    }
}

macro_rules! free_functions {
    ($($name:ident -> $output:ty),*) => {$(
        #[doc = concat!("[`Real::", stringify!($name), "`], for an `f64` too.")]
        #[inline(always)]
        pub fn $name<T: Real>(x: T) -> $output {
            x.$name()
        }
    )*};
}

free_functions!(sqrt -> T, exp -> T, exp_m1 -> T, ln -> T, ln_1p -> T, sin_cos -> (T, T));
free_functions!(ln_gamma -> T, normal_ln_cdf -> T, softplus -> T);

/// [`Real::log_add_exp`], as a function.
#[inline(always)]
pub fn log_add_exp<T: Real>(a: T, b: T) -> T {
    a.log_add_exp(b)
}

/// c₀ + c₁x + c₂x² + …, by Horner's rule.
#[inline(always)]
pub fn polynomial<T: Real, const N: usize>(x: T, coefficients: &[f64; N]) -> T {
    let mut sum = x.constant(coefficients[const { N - 1 }]);
    for index in (0..N - 1).rev() {
        sum = sum.mul_add(x, x.constant(coefficients[index]));
    }
    sum
}
