//! The inverse Gaussian law, and the normal mixture over it.

use mc_simd::{dispatch, exp, ln, sqrt};
use rand::{Rng, RngExt};

use super::bulk::combine;
use super::derive::{cdf_and_quantile, fill_by_blocks, log_density};
use super::{BulkDistribution, Distribution, LogDensity, StandardUniform, choose, ziggurat};
use crate::Error;
use crate::check::{NO_OVERFLOW_INVERSE, positive, require};
use crate::special::quadrature::lobatto;
use crate::special::tails::Tails;
use crate::special::{LN_PI, LN_SQRT_2_PI, mills_ratio};

/// The inverse Gaussian or Wald law: when a Brownian motion with drift first reaches a level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InverseGaussian<F = f64> {
    mean: F,
    shape: F,
    /// ½√(mean/shape).
    spread: F,
}

impl InverseGaussian {
    /// The law with this `mean` and a variance of `mean`³/`shape`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite and positive.
    #[inline]
    pub fn new(mean: f64, shape: f64) -> Result<Self, Error> {
        let spread = 0.5 * sqrt(positive("mean", mean)?) / sqrt(positive("shape", shape)?);
        let fits = spread < 1e306;
        require(fits, "shape", "at least 1e-612 of the mean", shape)?;
        Ok(Self {
            mean,
            shape,
            spread,
        })
    }

    /// The method of Michael, Schucany and Haas, with its two roots written as mean·r^∓2 so that
    /// nothing is subtracted.
    #[inline(always)]
    fn of_normal_and_uniform(&self, z: f64, u: f64) -> f64 {
        let h = z.abs() * self.spread;
        let r = h + if h < 1e150 { sqrt(1.0 + h * h) } else { h };
        let inverse = 1.0 / r;
        let factor = choose(u * (1.0 + inverse * inverse) < 1.0, inverse, r);
        self.mean * factor * factor
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], uniforms: &mut [f64]) {
        ziggurat::fill_normal(rng, out, 0.0, 1.0);
        StandardUniform.fill(rng, uniforms);
        let law = *self;
        dispatch!(_ => combine(out, uniforms, #[inline(always)] |z, u| law.of_normal_and_uniform(z, u)));
    }

    /// The tails, and x times the density.
    fn tails_and_slope(&self, x: f64) -> (Tails, f64) {
        let root = sqrt(self.shape) / sqrt(x);
        let z = (x - self.mean) / sqrt(self.mean) / sqrt(x) / (2.0 * self.spread);
        let (density, gap) = (exp(-0.5 * z * z - LN_SQRT_2_PI), 2.0 * root);
        if density == 0.0 {
            return (Tails::outside(z < 0.0), 0.0);
        }
        let reflected = density * mills_ratio(z + gap);
        let normal = Tails::normal(z);
        let upper = if gap < 0.01 * z.max(1.0) {
            // The difference of two Mills ratios, as the integral of their slope.
            density * lobatto(z, gap, |t| 1.0 - t * mills_ratio(t))
        } else {
            normal.upper - reflected
        };
        let lower = if upper < 0.5 {
            1.0 - upper
        } else {
            normal.lower + reflected
        };
        (
            Tails {
                lower,
                upper: upper.max(0.0),
            },
            density * root,
        )
    }

    fn tails(&self, x: f64) -> Tails {
        if x <= 0.0 || x == f64::INFINITY {
            return Tails::outside(x <= 0.0);
        }
        self.tails_and_slope(x).0
    }

    fn point(&self, wanted: Tails) -> f64 {
        let z = wanted.normal_score();
        let guess = self.mean * exp(2.0 * libm::asinh(z * self.spread));
        wanted.solve(guess, |x| self.tails_and_slope(x))
    }
}

impl Distribution<f64> for InverseGaussian {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.of_normal_and_uniform(ziggurat::normal(rng), rng.random())
    }
}

fill_by_blocks!(InverseGaussian);
log_density!(InverseGaussian, |law| inverse_gaussian(law.mean, law.shape));
cdf_and_quantile!(InverseGaussian);

/// The normal-inverse Gaussian law with location 0 and scale 1: βV + √V·Z, where V is inverse
/// Gaussian with mean 1/√(α² − β²) and shape 1.
///
/// Its CDF has no closed form; [`NumericalInversion`](crate::samplers::NumericalInversion) gives
/// its quantiles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalInverseGaussian<F = f64> {
    alpha: F,
    beta: F,
    variance: InverseGaussian,
}

impl NormalInverseGaussian {
    /// The law whose tails fall at the rates `alpha` − `beta` above and `alpha` + `beta` below.
    ///
    /// # Errors
    ///
    /// If `alpha` is not finite and positive, or |`beta`| is not below it.
    pub fn new(alpha: f64, beta: f64) -> Result<Self, Error> {
        let inside = beta.abs() < positive("alpha", alpha)?;
        require(inside, "beta", "below alpha in size", beta)?;
        let gamma = alpha * sqrt((alpha - beta.abs()) / alpha * (1.0 + beta.abs() / alpha));
        let variance = InverseGaussian::new(1.0 / gamma, 1.0)
            .map_err(|_| Error::parameter("alpha", NO_OVERFLOW_INVERSE, alpha))?;
        Ok(Self {
            alpha,
            beta,
            variance,
        })
    }

    #[inline(always)]
    fn mixed(&self, variance: f64, z: f64) -> f64 {
        self.beta * variance + sqrt(variance) * z
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], scratch: &mut [f64]) {
        self.variance.fill_block(rng, out, scratch);
        ziggurat::fill_normal(rng, scratch, 0.0, 1.0);
        combine(out, scratch, |variance, z| self.mixed(variance, z));
    }
}

impl Distribution<f64> for NormalInverseGaussian {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.mixed(self.variance.sample(rng), ziggurat::normal(rng))
    }
}

/// ln(x·eˣ·K₁(x)) from ln x. In between the two limits it is the trapezoid rule on
/// eˣK₁(x) = ∫ exp(−x(cosh t − 1)) cosh t dt over t > 0, which converges geometrically.
fn ln_scaled_bessel_k1(ln_x: f64) -> f64 {
    let x = exp(ln_x);
    if x < 1e-9 {
        return x;
    } else if x > 1e16 {
        return 0.5 * (ln_x + LN_PI - core::f64::consts::LN_2);
    }
    let step = 1.0 / sqrt(25.0 + 4.0 * x);
    let terms = (1..).map(|node| {
        let half = libm::sinh(0.5 * step * f64::from(node));
        let rise = 2.0 * half * half;
        exp(-x * rise) * (1.0 + rise)
    });
    ln(x * step * (0.5 + terms.take_while(|&term| term > 1e-18).sum::<f64>()))
}

impl LogDensity for NormalInverseGaussian {
    fn log_density(&self, x: f64) -> f64 {
        if !x.is_finite() {
            return -x.abs();
        }
        // The exponent γ + βx − α√(1 + x²), in hyperbolic angles so that nothing cancels.
        let mean = self.variance.mean;
        let half = libm::sinh(0.5 * (libm::asinh(x) - libm::asinh(self.beta * mean)));
        let ln_radius = ln(libm::hypot(1.0, x));
        ln_scaled_bessel_k1(ln(self.alpha) + ln_radius)
            - 2.0 * ln_radius
            - LN_PI
            - 2.0 * (half / mean * half)
    }
}

fill_by_blocks!(NormalInverseGaussian);
