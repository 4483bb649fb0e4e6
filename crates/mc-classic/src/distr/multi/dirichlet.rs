//! The Dirichlet law.

use alloc::vec::Vec;

use mc_simd::{exp, ln, ln_gamma};
use rand::Rng;

use super::{MultiDistribution, assert_len, draws_vectors};
use crate::check::{self, finite};
use crate::distr::unit_gamma::{DEPTH_UNIT, UnitGamma};
use crate::distr::{LARGE_SHAPE, LogDensity, log_density_at_zero};
use crate::special::gamma::ln_kernel;
use crate::special::is_positive;
use crate::{Error, MAX_DIMENSION};

/// The Dirichlet law of shares that sum to 1, with density ∝ Π xᵢ^(αᵢ − 1).
///
/// ```
/// use mc_classic::prelude::*;
///
/// let shares = Dirichlet::new(&[0.001; 3])?.sample(&mut SimdRng::seed_from_u64(1));
/// assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-15);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Dirichlet<F = f64> {
    parts: Vec<UnitGamma>,
    total: F,
    /// From a shape of 0.1 up, a damping underflows with a probability below e⁻⁷⁰.
    may_underflow: bool,
}

impl Dirichlet {
    /// The law whose mean shares are in proportion to `alpha`.
    ///
    /// # Errors
    ///
    /// If there are fewer than two parameters or over [`MAX_DIMENSION`], or one of them or their
    /// sum is not finite and positive.
    pub fn new(alpha: &[f64]) -> Result<Self, Error> {
        check::count(
            "the length of alpha",
            alpha.len() as u64,
            2,
            MAX_DIMENSION as u64,
        )?;
        check::elements("alpha", alpha, "finite and positive", is_positive)?;
        let parts: Vec<_> = alpha.iter().map(|&shape| UnitGamma::new(shape)).collect();
        Ok(Self {
            total: finite("the sum of alpha", alpha.iter().sum())?,
            may_underflow: alpha.iter().any(|&shape| shape < 0.1),
            parts,
        })
    }
}

impl MultiDistribution<f64> for Dirichlet {
    fn sample_len(&self) -> usize {
        self.parts.len()
    }

    #[inline]
    fn sample_to_slice<R: Rng + ?Sized>(&self, rng: &mut R, output: &mut [f64]) {
        assert_len(output, self.parts.len());
        // Dampings are taken relative to the mildest, so that they cannot all underflow.
        let mut least = f64::INFINITY;
        if self.may_underflow {
            for (depth, part) in output.iter_mut().zip(&self.parts) {
                *depth = part.depth(rng);
                least = least.min(*depth);
            }
        }
        let mut sum = 0.0;
        for (x, part) in output.iter_mut().zip(&self.parts) {
            let damping = if self.may_underflow {
                exp((least - *x) * DEPTH_UNIT)
            } else if part.is_damped() {
                exp(-part.depth(rng) * DEPTH_UNIT)
            } else {
                1.0
            };
            *x = 0.5 * part.core(rng) * damping;
            sum += *x;
        }
        output.iter_mut().for_each(|x| *x /= sum);
    }
}

draws_vectors!(Dirichlet, f64);

/// The density is that of all shares but the last. Shares must sum to 1 within 10⁻⁹.
impl LogDensity<&[f64]> for Dirichlet {
    fn log_density(&self, shares: &[f64]) -> f64 {
        let off_simplex = (shares.iter().sum::<f64>() - 1.0).abs() > 1e-9;
        if shares.len() != self.parts.len() || off_simplex || shares.iter().any(|&x| x < 0.0) {
            return f64::NEG_INFINITY;
        }
        // With a large total, gamma densities at total × share keep the digits.
        let large = self.total > LARGE_SHAPE;
        let mut sum = if large {
            -ln_kernel(self.total, self.total)
        } else {
            ln_gamma(self.total)
        };
        for (&x, &UnitGamma { shape, .. }) in shares.iter().zip(&self.parts) {
            let term = match x {
                0.0 => log_density_at_zero(shape, if large { ln(self.total) } else { 0.0 }),
                _ if large => ln_kernel(x * self.total, shape) - ln(x),
                _ => (shape - 1.0) * ln(x) - ln_gamma(shape),
            };
            if term == f64::NEG_INFINITY {
                return term;
            }
            sum += term;
        }
        sum
    }
}

#[cfg(feature = "std")]
impl crate::Law for Dirichlet {
    fn dimension(&self) -> usize {
        self.parts.len()
    }

    fn sample_points(&self, rng: &mut mc_rng::AnyRng<'_>, points: &mut [f64]) {
        use crate::distr::bulk::{combine, in_blocks};

        let len = points.len() / self.parts.len();
        if len == 0 {
            return;
        }
        if self.parts.iter().any(UnitGamma::is_damped) {
            let mut least = vec![f64::INFINITY; len];
            for (depths, part) in points.chunks_exact_mut(len).zip(&self.parts) {
                part.fill_depths(rng, depths);
                combine(&mut least, depths, f64::min);
            }
            for depths in points.chunks_exact_mut(len) {
                combine(depths, &least, |depth, least| (least - depth) * DEPTH_UNIT);
            }
            mc_simd::slice::exp(points);
        } else {
            points.fill(1.0);
        }
        let mut sums = vec![0.0; len];
        for (values, part) in points.chunks_exact_mut(len).zip(&self.parts) {
            in_blocks(values, &mut |dampings, cores| {
                part.fill_cores(rng, cores);
                combine(dampings, cores, |damping, core| 0.5 * core * damping);
            });
            combine(&mut sums, values, |sum, x| sum + x);
        }
        for values in points.chunks_exact_mut(len) {
            combine(values, &sums, |x, sum| x / sum);
        }
    }
}
