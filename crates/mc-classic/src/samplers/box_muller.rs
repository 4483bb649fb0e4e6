//! The Box-Muller transform.

use core::f64::consts::TAU;

use mc_simd::{LANES, Lanes, Real, dispatch};
use rand::{Rng, RngExt};

use crate::distr::derive::fill_by_blocks;
use crate::distr::{BulkDistribution, Distribution, Open01};

/// Standard normals by the Box-Muller transform, which uses a fixed number of uniforms.
///
/// [`StandardNormal`](crate::distr::StandardNormal) is faster.
///
/// ```
/// use mc_classic::samplers::BoxMuller;
///
/// let (x, y) = BoxMuller::transform((-2f64).exp(), 0.25);
/// assert!(x.abs() < 1e-15 && (y - 2.0).abs() < 1e-15);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BoxMuller;

impl BoxMuller {
    /// The independent normals r cos θ and r sin θ, where r = √(−2 ln `u1`) and θ = 2π·`u2`.
    /// A `u1` of 0 counts as the least normal float, so both are finite.
    #[inline(always)]
    pub fn transform<T: Real>(u1: T, u2: T) -> (T, T) {
        let radius = (u1.at_least(u1.constant(f64::MIN_POSITIVE)).ln() * -2.0).sqrt();
        let (sin, cos) = (u2 * TAU).sin_cos();
        (radius * cos, radius * sin)
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], _: &mut [f64]) {
        let (pairs, rest) = out.as_chunks_mut::<{ 2 * LANES }>();
        Open01.fill(rng, pairs.as_flattened_mut());
        dispatch!(simd => for pair in pairs {
            let (first, second) = pair.split_at_mut(LANES);
            let (x, y) = Self::transform(Lanes::load(simd, first, 0.5), Lanes::load(simd, second, 0.5));
            x.store(first);
            y.store(second);
        });
        rest.fill_with(|| self.sample(rng));
    }
}

/// A single draw is the first of a pair.
impl Distribution<f64> for BoxMuller {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        Self::transform(rng.sample(Open01), rng.sample(Open01)).0
    }
}

fill_by_blocks!(BoxMuller);
