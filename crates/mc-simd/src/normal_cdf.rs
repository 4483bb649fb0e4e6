//! The logarithm of the standard normal CDF, through Mills' ratio, which never underflows.

use crate::{Real, polynomial};

/// φ(0).
const PEAK: f64 = 0.398_942_280_401_432_7;

/// A Chebyshev fit of (t + 5) Φ(−t)/φ(t) in (t − 5)/(t + 5), for all t ≥ 0.
const MILLS: [f64; 24] = [
    1.9280810471531575,
    -1.66786659518896,
    1.2415470615738775,
    -0.7859110755465564,
    0.4136447157321585,
    -0.17325473408686237,
    0.05212550242204108,
    -0.007503282824110726,
    -0.0019999620687632703,
    0.0013658591836822542,
    -0.00014883252059344658,
    -0.0001247357503070591,
    4.181267401104045e-05,
    9.97501988709202e-06,
    -6.940506858781764e-06,
    -8.364769830196537e-07,
    1.0865133209887184e-06,
    9.714014071295069e-08,
    -1.6895078591571062e-07,
    -1.7716963138555688e-08,
    2.3233082822407688e-08,
    3.3140206919682143e-09,
    -1.965897514060792e-09,
    -3.557387311780535e-10,
];

/// Φ(−|x|)/φ(x).
#[inline(always)]
fn mills_ratio<T: Real>(x: T) -> T {
    let inverse = x.constant(1.0) / (x.abs() + 5.0);
    polynomial(inverse.mul_add(x.constant(-10.0), x.constant(1.0)), &MILLS) * inverse
}

#[inline(always)]
pub fn normal_ln_cdf<T: Real>(x: T) -> T {
    let (exponent, scaled_tail) = (x * -0.5 * x, mills_ratio(x) * PEAK);
    let below = exponent + scaled_tail.ln();
    let above = (-(exponent.exp() * scaled_tail)).ln_1p();
    T::select(x.less(x.constant(0.0)), below, above)
}

/// φ(x)/Φ(x), the derivative of [`Real::normal_ln_cdf`], accurate far into both tails.
#[inline(always)]
pub fn normal_ln_cdf_slope<T: Real>(x: T) -> T {
    let (density, ratio, one) = ((x * -0.5 * x).exp() * PEAK, mills_ratio(x), x.constant(1.0));
    let below = x.less(x.constant(0.0));
    T::select(below, one, density) / T::select(below, ratio, one - density * ratio)
}
