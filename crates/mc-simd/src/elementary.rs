//! Elementary functions in lanes: reduce the argument, then evaluate a Chebyshev fit.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

use crate::{Lanes, ROUNDER, Real, polynomial};

/// ln 2 − `LN_2`.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
/// π/2 − `FRAC_PI_2`, in two parts.
const FRAC_PI_2_REST: [f64; 2] = [6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];
const EXPONENT_BIAS: f64 = 1023.0;

/// The even and the odd terms of (eʳ − 1 − r)/r², for |r| ≤ ln 2 / 2.
const EXP_EVEN: [f64; 6] = [
    0.5,
    0.041_666_666_666_666_67,
    0.001_388_888_888_888_374_8,
    2.480_158_732_554_774_3e-5,
    2.755_727_364_311_03e-7,
    2.091_468_696_808_687_6e-9,
];
const EXP_ODD: [f64; 5] = [
    0.166_666_666_666_666_7,
    0.008_333_333_333_326_136,
    1.984_126_987_482_062_7e-4,
    2.755_725_540_020_642_2e-6,
    2.510_521_700_472_074_5e-8,
];

/// (2 atanh(s)/s − 2)/s² in s², for |s| ≤ 3 − 2√2.
const LN: [f64; 7] = [
    0.666_666_666_666_667,
    0.399_999_999_998_994_44,
    0.285_714_286_260_032_7,
    0.222_222_111_302_598_78,
    0.181_828_894_556_749_47,
    0.153_317_106_182_107_73,
    0.146_165_854_248_886_23,
];

/// (sin(r)/r − 1)/r² in r², for |r| ≤ π/4.
const SIN: [f64; 6] = [
    -0.166_666_666_666_666_66,
    0.008_333_333_333_330_948,
    -1.984_126_983_675_677_4e-4,
    2.755_731_610_161_787_4e-6,
    -2.505_113_165_023_518e-8,
    1.591_811_526_326_597_4e-10,
];

/// (cos r − 1 + r²/2)/r⁴ in r², for |r| ≤ π/4.
const COS: [f64; 6] = [
    0.041_666_666_666_666_664,
    -0.001_388_888_888_888_739_8,
    2.480_158_729_876_456e-5,
    -2.755_731_727_114_514_4e-7,
    2.087_614_614_655_861e-9,
    -1.138_262_364_747_460_4e-11,
];

/// Splits x as n ln 2 + r. Returns eʳ − 1, and lanes whose low bits hold n + `offset`.
#[inline(always)]
fn reduce_exp<S: Simd>(x: Lanes<S>, offset: f64) -> (Lanes<S>, Lanes<S>) {
    let shifted = x.mul_add(x.constant(LOG2_E), x.constant(ROUNDER + offset));
    let n = shifted - (ROUNDER + offset);
    let r = n.mul_add(x.constant(-LN_2_REST), n.mul_add(x.constant(-LN_2), x));
    // Two short chains of operations, since the length of one would set the speed.
    let square = r * r;
    let rest = polynomial(square, &EXP_ODD).mul_add(r, polynomial(square, &EXP_EVEN));
    (square.mul_add(rest, r), shifted)
}

#[inline(always)]
pub fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let x = x.at_least(x.constant(-746.0)).at_most(x.constant(710.0));
    let (fraction, shifted) = reduce_exp(x, 2.0 * EXPONENT_BIAS);
    // 2ⁿ in two factors, so that subnormal results and overflow need no branch.
    let exponent = shifted.to_bits();
    let half = exponent >> 1;
    let first = Lanes::from_bits(half << 52);
    fraction.mul_add(first, first) * Lanes::from_bits((exponent - half) << 52)
}

#[inline(always)]
pub fn exp_m1<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let clamped = x.at_least(x.constant(-40.0)).at_most(x.constant(710.0));
    // Half of 2ⁿ, since 2¹⁰²⁴ has no f64.
    let (fraction, shifted) = reduce_exp(clamped, EXPONENT_BIAS - 1.0);
    let half_scale = Lanes::from_bits(shifted.to_bits() << 52);
    let result = fraction.mul_add(half_scale, half_scale - 0.5) * 2.0;
    Lanes::select(x.abs().less(x.constant(1e-17)), x, result)
}

/// ln x + `correction`, for positive normal x.
#[inline(always)]
fn ln_of_normal<S: Simd>(x: Lanes<S>, correction: Lanes<S>) -> Lanes<S> {
    // x = 2ⁿ(1 + f) with 1 + f in [√½, √2).
    let bits = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let n = Lanes::from_bits((bits >> 52) | ROUNDER.to_bits()) - (ROUNDER + EXPONENT_BIAS);
    let f = Lanes::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    // ln(1 + f) = 2 atanh s = f − s(f − tail), which keeps the exact f as its leading term.
    let s = f / (f + 2.0);
    let square = s * s;
    let small = n.mul_add(x.constant(LN_2_REST), correction);
    let rest = s.mul_add(square.mul_add(polynomial(square, &LN), -f), small);
    n.mul_add(x.constant(LN_2), f + rest)
}

#[inline(always)]
fn is_positive_normal<S: Simd>(x: Lanes<S>) -> crate::Mask<S> {
    x.constant(f64::MIN_POSITIVE).less_equal(x) & x.less_equal(x.constant(f64::MAX))
}

#[inline(always)]
pub fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    ln_of_normal(x, x.constant(0.0)).mend(!is_positive_normal(x), x, libm::log)
}

#[inline(always)]
pub fn ln_1p<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let sum = x + 1.0;
    let lost = (x - (sum - 1.0)) / sum;
    let result = ln_of_normal(sum, lost).copysign(x);
    result.mend(!is_positive_normal(sum), x, libm::log1p)
}

#[inline(always)]
pub fn sin_cos<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let shifted = x.mul_add(x.constant(FRAC_2_PI), x.constant(ROUNDER));
    let n = shifted - ROUNDER;
    let mut r = n.mul_add(x.constant(-FRAC_PI_2), x);
    for part in FRAC_PI_2_REST {
        r = n.mul_add(x.constant(-part), r);
    }
    let square = r * r;
    let sine = (r * square).mul_add(polynomial(square, &SIN), r);
    let cosine = square.mul_add(
        square.mul_add(polynomial(square, &COS), x.constant(-0.5)),
        x.constant(1.0),
    );

    let quadrant = shifted.to_bits();
    let swapped = (quadrant & 1).simd_eq(1);
    let sin = Lanes::select(swapped, cosine, sine).to_bits() ^ ((quadrant >> 1) << 63);
    let cos = Lanes::select(swapped, sine, cosine).to_bits() ^ (((quadrant + 1) >> 1) << 63);
    let sin = Lanes::select(x.equal(x.constant(0.0)), x, Lanes::from_bits(sin));
    // Three parts of π/2 are too few for huge arguments.
    let huge = !x.abs().less(x.constant(1e9));
    (
        sin.mend(huge, x, libm::sin),
        Lanes::from_bits(cos).mend(huge, x, libm::cos),
    )
}
