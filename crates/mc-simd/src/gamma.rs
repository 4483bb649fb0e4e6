//! ln Γ and its derivative: step up to a large argument, then use Stirling's series.

use core::f64::consts::PI;

use crate::{Lanes, Real, Simd, ln, polynomial};

/// From here on the series below are good to the last place.
const LARGE: u8 = 8;
const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

/// The coefficients of 1/x, 1/x³, 1/x⁵, … in Stirling's series for ln Γ(x): B₂ₖ / (2k(2k − 1)).
pub const STIRLING: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
    -3617.0 / 122_400.0,
];

/// B₂ₖ / 2k.
const DIGAMMA: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 120.0,
    1.0 / 252.0,
    -1.0 / 240.0,
    1.0 / 132.0,
    -691.0 / 32760.0,
    1.0 / 12.0,
    -3617.0 / 8160.0,
];

/// ln |Γ| of one number. Past 3, libm's spends much of its time in its own slower logarithm.
pub fn scalar_ln_gamma(mut x: f64) -> f64 {
    if (f64::from(LARGE)..1e300).contains(&x) {
        let inverse = 1.0 / x;
        let correction = inverse * polynomial(inverse * inverse, &STIRLING);
        return (x - 0.5) * (ln(x) - 1.0) + (HALF_LN_TAU - 0.5 + correction);
    } else if !(3.0..f64::from(LARGE)).contains(&x) {
        return libm::lgamma(x);
    }
    let mut product = 1.0;
    while x >= 3.0 {
        x -= 1.0;
        product *= x;
    }
    libm::lgamma(x) + ln(product)
}

/// z, p and dp/dx, where Γ(x) = Γ(z)/p and z is large.
#[inline(always)]
fn step_up<T: Real>(x: T) -> [T; 3] {
    let (mut product, mut slope) = (x, x.constant(1.0));
    for step in 1..LARGE {
        let factor = x + f64::from(step);
        slope = slope.mul_add(factor, product);
        product = product * factor;
    }
    let small = x.less(x.constant(f64::from(LARGE)));
    [
        T::select(small, x + f64::from(LARGE), x),
        T::select(small, product, x.constant(1.0)),
        T::select(small, slope, x.constant(0.0)),
    ]
}

#[inline(always)]
pub fn ln_gamma<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let [z, product, _] = step_up(x);
    let inverse = 1.0 / z;
    let series = polynomial(inverse * inverse, &STIRLING);
    let rest = inverse.mul_add(series, (HALF_LN_TAU - 0.5) - product.ln());
    let result = (z - 0.5).mul_add(z.ln() - 1.0, rest);
    let root = x.equal(x.constant(1.0)) | x.equal(x.constant(2.0));
    let usual = x.constant(1e-300).less(x) & x.less(x.constant(1e300));
    Lanes::select(root, x.constant(0.0), result).mend(!usual, x, libm::lgamma)
}

/// ψ(x), the derivative of ln Γ, to 3·10⁻¹⁵ of max(1, |ψ|) for positive x.
#[inline(always)]
pub fn digamma<T: Real>(x: T) -> T {
    let negative = x.less(x.constant(0.0));
    let [z, product, slope] = step_up(T::select(negative, -x + 1.0, x));
    let inverse = x.constant(1.0) / z;
    let series = inverse.mul_add(polynomial(inverse * inverse, &DIGAMMA), x.constant(0.5));
    let mut result = z.ln() - inverse.mul_add(series, slope / product);
    if T::any(negative) {
        let (sin, cos) = (x * PI).sin_cos();
        result = T::select(negative, result - cos / sin * PI, result);
    }
    result
}
