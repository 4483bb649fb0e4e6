//! Eight `f64` values side by side.

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8, u64x8};

use crate::{ROUNDER, Real, elementary, gamma, normal_cdf};

/// The number of lanes, whatever the width of the processor's registers.
pub const LANES: usize = 8;

/// Eight 64-bit words. Their methods come with `fearless_simd::prelude`.
pub type Words<S> = u64x8<S>;

/// Eight truth values. Their methods come with `fearless_simd::prelude`.
pub type Mask<S> = mask64x8<S>;

/// Eight `f64` values, with only those operations whose bits are the same at every level.
///
/// Most of the arithmetic comes from [`Real`].
#[derive(Clone, Copy, Debug)]
pub struct Lanes<S: Simd>(f64x8<S>);

impl<S: Simd> Lanes<S> {
    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self(f64x8::splat(simd, value))
    }

    /// One value in each lane.
    #[inline(always)]
    pub fn new(simd: S, values: [f64; LANES]) -> Self {
        Self(f64x8::load_array(simd, values))
    }

    /// The first eight `values`, or all of them followed by `padding`.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64], padding: f64) -> Self {
        match values.first_chunk() {
            Some(whole) => Self::new(simd, *whole),
            None => Self::new(simd, padded(values, padding)),
        }
    }

    /// Splits a positive normal number as m × 2ᵉ, with m from 1 up to 2. Returns m and e.
    #[inline(always)]
    pub fn split_exponent(self) -> (Self, Self) {
        let bits = self.to_bits();
        let mantissa = Self::from_bits((bits & ((1 << 52) - 1)) | 1f64.to_bits());
        (
            mantissa,
            Self::from_bits((bits >> 52) | ROUNDER.to_bits()) - (ROUNDER + 1023.0),
        )
    }

    /// Writes the lanes to the start of `out`, as many as fit.
    #[inline(always)]
    pub fn store(self, out: &mut [f64]) {
        match out.first_chunk_mut() {
            Some(whole) => *whole = self.to_array(),
            None => store_part(self.to_array(), out),
        }
    }

    /// The values of the lanes.
    #[inline(always)]
    pub fn to_array(self) -> [f64; LANES] {
        self.0.to_array()
    }

    /// The token that proves the instruction level.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.token()
    }

    /// The lanes with these IEEE 754 bits.
    #[inline(always)]
    pub fn from_bits(bits: Words<S>) -> Self {
        Self(bits.bitcast())
    }

    /// The IEEE 754 bits of each lane.
    #[inline(always)]
    pub fn to_bits(self) -> Words<S> {
        self.0.bitcast()
    }

    /// The nearest `f64` to each integer.
    #[inline(always)]
    pub fn from_integers(integers: Words<S>) -> Self {
        Self(integers.to_float())
    }

    /// The largest whole number not above each lane.
    #[inline(always)]
    pub fn floor(self) -> Self {
        Self(self.0.floor())
    }

    /// The magnitudes of `self` with the signs of `sign`.
    #[inline(always)]
    pub fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    /// The lanes where `mask` holds, moved to the front in order, followed by zeros.
    #[inline(always)]
    pub(crate) fn compress(self, mask: Mask<S>) -> Self {
        Self(self.0.compress(mask))
    }

    /// The sum of the lanes, in a fixed order.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        let x = self.to_array();
        ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]))
    }

    /// `self`, with `function(x)` in the lanes where `mask` holds. It costs a scalar call for
    /// each such lane, so it suits rare arguments.
    #[inline(always)]
    pub fn mend(self, mask: Mask<S>, x: Self, function: fn(f64) -> f64) -> Self {
        if !mask.any_true() {
            return self;
        }
        let mended = mend_lanes(self.to_array(), mask.to_bitmask(), x.to_array(), function);
        Self::new(self.simd(), mended)
    }
}

#[cold]
fn padded(values: &[f64], padding: f64) -> [f64; LANES] {
    core::array::from_fn(|lane| values.get(lane).copied().unwrap_or(padding))
}

#[cold]
fn store_part(lanes: [f64; LANES], out: &mut [f64]) {
    out.copy_from_slice(&lanes[..out.len()]);
}

#[cold]
fn mend_lanes(
    values: [f64; LANES],
    mask: u64,
    x: [f64; LANES],
    function: fn(f64) -> f64,
) -> [f64; LANES] {
    core::array::from_fn(|lane| match mask >> lane & 1 {
        0 => values[lane],
        _ => function(x[lane]),
    })
}

/// Kept out of line: inlining an emulated fused multiply-add at every use multiplies build times.
#[inline(never)]
fn emulated_mul_add<S: Simd>(x: f64x8<S>, factor: f64x8<S>, term: f64x8<S>) -> f64x8<S> {
    x.mul_add_precise(factor, term)
}

/// Replaces each of `values` by `function` of it, eight at a time.
///
/// Spare lanes of the last group repeat its first value, and their results are dropped.
#[inline(always)]
pub fn map_lanes<S: Simd>(
    simd: S,
    values: &mut [f64],
    mut function: impl FnMut(Lanes<S>) -> Lanes<S>,
) {
    let (whole, rest) = values.as_chunks_mut::<LANES>();
    let mut last = [rest.first().map(|&first| padded(rest, first))];
    // Two passes through one loop, so that `function` is inlined once.
    for groups in [whole, last[0].as_mut_slice()] {
        for group in groups {
            *group = function(Lanes::new(simd, *group)).to_array();
        }
    }
    if let [Some(last)] = last {
        store_part(last, rest);
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident),*) => {$(
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<S: Simd> $trait<f64> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }

        impl<S: Simd> $trait<Lanes<S>> for f64 {
            type Output = Lanes<S>;
            #[inline(always)]
            fn $method(self, other: Lanes<S>) -> Lanes<S> {
                other.constant(self).$method(other)
            }
        }

        impl<S: Simd, T> $assign_trait<T> for Lanes<S>
        where
            Self: $trait<T, Output = Self>,
        {
            #[inline(always)]
            fn $assign(&mut self, other: T) {
                *self = (*self).$method(other);
            }
        }
    )*};
}

operators!(
    Add add AddAssign add_assign,
    Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign
);

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Real for Lanes<S> {
    type Mask = Mask<S>;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd(), value)
    }

    #[inline(always)]
    fn select(mask: Mask<S>, if_true: Self, if_false: Self) -> Self {
        Self(mask.select(if_true.0, if_false.0))
    }

    #[inline(always)]
    fn any(mask: Mask<S>) -> bool {
        mask.any_true()
    }

    #[inline(always)]
    fn less(self, other: Self) -> Mask<S> {
        self.0.simd_lt(other.0)
    }

    #[inline(always)]
    fn less_equal(self, other: Self) -> Mask<S> {
        self.0.simd_le(other.0)
    }

    #[inline(always)]
    fn equal(self, other: Self) -> Mask<S> {
        self.0.simd_eq(other.0)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        if const { cfg!(target_arch = "aarch64") || <S::f64s as SimdBase<S>>::LEN > 2 } {
            Self(self.0.mul_add_precise(factor.0, term.0))
        } else {
            Self(emulated_mul_add(self.0, factor.0, term.0))
        }
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn exp(self) -> Self {
        elementary::exp(self)
    }

    #[inline(always)]
    fn exp_m1(self) -> Self {
        elementary::exp_m1(self)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        elementary::ln(self)
    }

    #[inline(always)]
    fn ln_1p(self) -> Self {
        elementary::ln_1p(self)
    }

    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        elementary::sin_cos(self)
    }

    // These two are long, so each level compiles them once.
    #[inline(never)]
    fn ln_gamma(self) -> Self {
        self.simd().vectorize(
            #[inline(always)]
            || gamma::ln_gamma(self),
        )
    }

    #[inline(never)]
    fn normal_ln_cdf(self) -> Self {
        self.simd().vectorize(
            #[inline(always)]
            || normal_cdf::normal_ln_cdf(self),
        )
    }
}
