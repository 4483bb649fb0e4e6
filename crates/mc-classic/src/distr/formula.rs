//! Normalised log densities, written once for `f64`, lanes and traced variables.
//!
//! Each function takes the parameters, does the work that depends on them alone, and returns the
//! log density as a function of the point, which is −∞ outside the support. Parameters are not
//! checked, and counts must be whole.
//!
//! ```
//! use mc_classic::distr::formula;
//!
//! let log_density = formula::exponential(2.0);
//! assert_eq!(log_density(1.5), std::f64::consts::LN_2 - 3.0);
//! ```
//!
//! Terms cancel when a shape or a count is large, so the absolute error is about 10⁻¹⁵ of it.
//! The distributions' own [`log_density`](super::LogDensity) avoids that.

use core::f64::consts::LN_2;

use mc_simd::Real;

use crate::special::{LN_PI, LN_SQRT_2_PI};

/// A closure that is inlined into dispatched code.
macro_rules! at {
    (|$x:ident| $body:expr) => {
        inlined(
            #[inline(always)]
            move |$x: T| $body,
        )
    };
}

#[inline(always)]
fn inlined<T, F: Fn(T) -> T + Copy>(function: F) -> F {
    function
}

/// `value`, or −∞ where `outside` holds.
#[inline(always)]
fn unless<T: Real>(outside: T::Mask, value: T) -> T {
    T::select(outside, value.constant(f64::NEG_INFINITY), value)
}

/// Where `x` is below `low`, or infinite.
#[inline(always)]
fn is_off_ray<T: Real>(x: T, low: f64) -> T::Mask {
    x.less(x.constant(low)) | x.equal(x.constant(f64::INFINITY))
}

/// The least positive `f64`.
const ABOVE_ZERO: f64 = 5e-324;

/// ln(1 + x²), without overflow.
#[inline(always)]
fn ln_1p_square<T: Real>(x: T) -> T {
    let huge = x.constant(1e150).less(x.abs());
    if !T::any(huge) {
        return (x * x).ln_1p();
    }
    T::select(huge, x.abs(), x * x).ln_1p() * T::select(huge, x.constant(2.0), x.constant(1.0))
}

/// The uniform law on \[low, high\].
#[inline(always)]
pub fn uniform<T: Real>(low: T, high: T) -> impl Fn(T) -> T + Copy {
    let constant = -(high - low).ln();
    at!(|x| unless(x.less(low) | high.less(x), constant))
}

/// The normal law.
#[inline(always)]
pub fn normal<T: Real>(mean: T, std_dev: T) -> impl Fn(T) -> T + Copy {
    let constant = -std_dev.ln() - LN_SQRT_2_PI;
    at!(|x| {
        let z = (x - mean) / std_dev;
        z * z * -0.5 + constant
    })
}

/// The law of eˣ, where x is normal with mean `mu` and standard deviation `sigma`.
#[inline(always)]
pub fn log_normal<T: Real>(mu: T, sigma: T) -> impl Fn(T) -> T + Copy {
    let normal = normal(mu, sigma);
    at!(|x| {
        let ln_x = x.ln();
        unless(x.less_equal(x.constant(0.0)), normal(ln_x) - ln_x)
    })
}

/// The skew normal law, 2φ(z)Φ(shape·z) in z = (x − location)/scale.
#[inline(always)]
pub fn skew_normal<T: Real>(location: T, scale: T, shape: T) -> impl Fn(T) -> T + Copy {
    let normal = normal(location, scale);
    at!(|x| {
        let z = (x - location) / scale;
        let value = normal(x) + (shape * z).normal_ln_cdf() + LN_2;
        unless(is_off_ray(z, f64::MIN), value)
    })
}

/// The Cauchy law.
#[inline(always)]
pub fn cauchy<T: Real>(median: T, scale: T) -> impl Fn(T) -> T + Copy {
    let constant = -scale.ln() - LN_PI;
    at!(|x| constant - ln_1p_square((x - median) / scale))
}

/// Student's t with `nu` degrees of freedom, shifted and scaled.
#[inline(always)]
pub fn student_t<T: Real>(nu: T, location: T, scale: T) -> impl Fn(T) -> T + Copy {
    let (power, width) = ((nu + 1.0) * 0.5, scale * nu.sqrt());
    let constant = power.ln_gamma() - (nu * 0.5).ln_gamma() - width.ln() - 0.5 * LN_PI;
    at!(|x| constant - power * ln_1p_square((x - location) / width))
}

/// The Laplace law.
#[inline(always)]
pub fn laplace<T: Real>(location: T, scale: T) -> impl Fn(T) -> T + Copy {
    let constant = -scale.ln() - LN_2;
    at!(|x| constant - (x - location).abs() / scale)
}

/// The logistic law.
#[inline(always)]
pub fn logistic<T: Real>(location: T, scale: T) -> impl Fn(T) -> T + Copy {
    let constant = -scale.ln();
    at!(|x| {
        let fall = -((x - location) / scale).abs();
        constant + fall - fall.exp().ln_1p() * 2.0
    })
}

/// The Gumbel law of maxima.
#[inline(always)]
pub fn gumbel<T: Real>(location: T, scale: T) -> impl Fn(T) -> T + Copy {
    let constant = -scale.ln();
    at!(|x| {
        let z = (x - location) / scale;
        unless(is_off_ray(z, f64::MIN), constant - z - (-z).exp())
    })
}

/// The exponential law with mean 1/`rate`.
#[inline(always)]
pub fn exponential<T: Real>(rate: T) -> impl Fn(T) -> T + Copy {
    let constant = rate.ln();
    at!(|x| unless(x.less(x.constant(0.0)), constant - rate * x))
}

/// The gamma law with mean `shape` × `scale`.
#[inline(always)]
pub fn gamma<T: Real>(shape: T, scale: T) -> impl Fn(T) -> T + Copy {
    let constant = -shape.ln_gamma() - shape * scale.ln();
    at!(|x| {
        let value = x.ln().ln_power(shape - 1.0) - x / scale + constant;
        unless(is_off_ray(x, 0.0), value)
    })
}

/// The law of `scale` over a gamma variate of unit scale.
#[inline(always)]
pub fn inverse_gamma<T: Real>(shape: T, scale: T) -> impl Fn(T) -> T + Copy {
    let constant = shape * scale.ln() - shape.ln_gamma();
    at!(|x| {
        let value = constant - (shape + 1.0) * x.ln() - scale / x;
        unless(x.less_equal(x.constant(0.0)), value)
    })
}

/// The beta law.
#[inline(always)]
pub fn beta<T: Real>(alpha: T, beta: T) -> impl Fn(T) -> T + Copy {
    let constant = (alpha + beta).ln_gamma() - alpha.ln_gamma() - beta.ln_gamma();
    at!(|x| {
        let value = x.ln().ln_power(alpha - 1.0) + (-x).ln_1p().ln_power(beta - 1.0) + constant;
        unless(x.less(x.constant(0.0)) | x.constant(1.0).less(x), value)
    })
}

/// The Weibull law, with survival function exp(−(x/`scale`)^`shape`).
#[inline(always)]
pub fn weibull<T: Real>(scale: T, shape: T) -> impl Fn(T) -> T + Copy {
    let ln_scale = scale.ln();
    let constant = shape.ln() - ln_scale;
    at!(|x| {
        let ln_z = x.ln() - ln_scale;
        let hazard = (shape * ln_z).exp();
        let value = ln_z.ln_power(shape - 1.0) - hazard + constant;
        unless(is_off_ray(hazard, 0.0) | x.less(x.constant(0.0)), value)
    })
}

/// The Fréchet law, with CDF exp(−((x − `location`)/`scale`)^−`shape`).
#[inline(always)]
pub fn frechet<T: Real>(location: T, scale: T, shape: T) -> impl Fn(T) -> T + Copy {
    let ln_scale = scale.ln();
    let constant = shape.ln() - ln_scale;
    at!(|x| {
        let ln_z = (x - location).ln() - ln_scale;
        let hazard = (-shape * ln_z).exp();
        let value = constant - (shape + 1.0) * ln_z - hazard;
        unless(is_off_ray(hazard, 0.0) | x.less(location), value)
    })
}

/// The Pareto law, with survival function (`scale`/x)^`shape`.
#[inline(always)]
pub fn pareto<T: Real>(scale: T, shape: T) -> impl Fn(T) -> T + Copy {
    let ln_scale = scale.ln();
    let constant = shape.ln() - ln_scale;
    at!(|x| unless(
        x.less(scale),
        constant - (shape + 1.0) * (x.ln() - ln_scale)
    ))
}

/// The inverse Gaussian law.
#[inline(always)]
pub fn inverse_gaussian<T: Real>(mean: T, shape: T) -> impl Fn(T) -> T + Copy {
    let (constant, root) = (shape.ln() * 0.5 - LN_SQRT_2_PI, shape.sqrt());
    at!(|x| {
        let z = (x - mean) / mean / x.sqrt() * root;
        unless(
            is_off_ray(x, ABOVE_ZERO),
            constant - x.ln() * 1.5 - z * z * 0.5,
        )
    })
}

/// The Bernoulli law on 0 and 1.
#[inline(always)]
pub fn bernoulli<T: Real>(p: T) -> impl Fn(T) -> T + Copy {
    let (ln_p, ln_q) = (p.ln(), (-p).ln_1p());
    at!(|k| T::select(
        k.equal(k.constant(1.0)),
        ln_p,
        unless(!k.equal(k.constant(0.0)), ln_q)
    ))
}

/// The Poisson law.
#[inline(always)]
pub fn poisson<T: Real>(mean: T) -> impl Fn(T) -> T + Copy {
    let ln_mean = mean.ln();
    at!(|k| unless(
        is_off_ray(k, 0.0),
        ln_mean.ln_power(k) - mean - (k + 1.0).ln_gamma()
    ))
}

/// The number of successes in `n` trials.
#[inline(always)]
pub fn binomial<T: Real>(n: T, p: T) -> impl Fn(T) -> T + Copy {
    let (ln_p, ln_q, constant) = (p.ln(), (-p).ln_1p(), (n + 1.0).ln_gamma());
    at!(|k| {
        let ways = constant - (k + 1.0).ln_gamma() - (n - k + 1.0).ln_gamma();
        let value = ln_p.ln_power(k) + ln_q.ln_power(n - k) + ways;
        unless(k.less(k.constant(0.0)) | n.less(k), value)
    })
}

/// The number of failures before success number `r`.
#[inline(always)]
pub fn negative_binomial<T: Real>(r: T, p: T) -> impl Fn(T) -> T + Copy {
    let (ln_q, constant) = ((-p).ln_1p(), r * p.ln() - r.ln_gamma());
    at!(|k| {
        let value = (k + r).ln_gamma() - (k + 1.0).ln_gamma() + ln_q.ln_power(k) + constant;
        unless(is_off_ray(k, 0.0), value)
    })
}
