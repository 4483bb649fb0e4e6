//! Gamma variates of unit scale, by the method of Marsaglia and Tsang.
//!
//! A draw is a *core* times a *damping*. From shape 1 up the core is the draw, as it is at ½,
//! where it is half a squared normal. Otherwise the core has shape + 1 and the damping is
//! exp(−E/shape) with E exponential. That often underflows, so laws built on gammas combine the
//! logarithms of the dampings first.

use mc_rng::{fill_words, half_open_lanes};
use mc_simd::fearless_simd::prelude::*;
use mc_simd::{LANES, Lanes, Real, Words, dispatch, sqrt};
use rand::{Rng, RngExt};

use super::bulk::{BLOCK, Flags, combine, for_each_flag, map, mend, split_for_lanes};
use super::ziggurat;

/// The unit of [`UnitGamma::depth`]: large enough that no depth overflows, whatever the shape.
pub const DEPTH_UNIT: f64 = (1u128 << 80) as f64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnitGamma {
    pub shape: f64,
    /// The core is d(1 + cZ)³ for an accepted normal Z.
    d: f64,
    c: f64,
}

impl UnitGamma {
    #[inline]
    pub fn new(shape: f64) -> Self {
        let d = shape + if shape < 1.0 { 2.0 / 3.0 } else { -1.0 / 3.0 };
        let c = (1.0 / 3.0) / sqrt(d);
        Self { shape, d, c }
    }

    #[inline]
    pub fn is_damped(&self) -> bool {
        self.shape < 1.0 && self.shape != 0.5
    }

    /// The chance of rejection is at most c²z⁴/(12 min(1, 1 + cz)). This says where the uniform
    /// `u` is above that.
    #[inline(always)]
    fn is_surely_accepted<T: Real>(&self, z: T, u: T) -> T::Mask {
        let square = z * z;
        let bound = square * square * (self.c * self.c * (1.0 / 12.0));
        bound.less(u * (z * self.c + 1.0).at_most(z.constant(1.0)))
    }

    #[inline(always)]
    fn is_accepted<T: Real>(&self, z: T, u: T) -> T::Mask {
        let t = z * self.c;
        let root = t + 1.0;
        let cubic = t * (t * (t * (1.0 / 3.0) - 0.5) + 1.0);
        let ln_chance = (root.at_least(z.constant(1e-300)).ln() - cubic) * 3.0 * self.d;
        z.constant(0.0).less(root) & (-u + 1.0).less_equal(ln_chance.exp())
    }

    #[inline(always)]
    fn core_at<T: Real>(&self, z: T) -> T {
        let root = z * self.c + 1.0;
        root * root * (root * self.d)
    }

    #[inline(always)]
    pub fn core<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        if self.shape == 1.0 {
            return ziggurat::exponential(rng);
        } else if self.shape == 0.5 {
            let z = ziggurat::normal(rng);
            return 0.5 * z * z;
        }
        loop {
            let (z, u) = (ziggurat::normal(rng), rng.random::<f64>());
            if self.is_surely_accepted(z, u) || self.is_accepted_out_of_line(z, u) {
                return self.core_at(z);
            }
        }
    }

    #[cold]
    fn is_accepted_out_of_line(self, z: f64, u: f64) -> bool {
        self.is_accepted(z, u)
    }

    /// Fills at most a block.
    pub fn fill_cores(&self, rng: &mut dyn Rng, out: &mut [f64]) {
        if self.shape == 1.0 {
            return ziggurat::fill_exponential(rng, out, 1.0);
        } else if self.shape == 0.5 {
            ziggurat::fill_normal(rng, out, 0.0, 1.0);
            return map(out, |z| 0.5 * z * z);
        }
        let (whole, rest) = split_for_lanes(out);
        let mut words = [0; BLOCK];
        ziggurat::fill_normal(rng, whole, 0.0, 1.0);
        fill_words(rng, &mut words[..whole.len()]);
        let rejected = dispatch!(simd => {
            let unsure = self.squeeze(simd, whole, &words);
            self.settle(simd, whole, &words, &unsure)
        });
        mend(whole, &rejected, |_| self.core(rng));
        rest.fill_with(|| self.core(rng));
    }

    /// Replaces the normals that their words surely accept by cores, and flags the others.
    #[inline(always)]
    fn squeeze<S: Simd>(self, simd: S, values: &mut [f64], words: &[u64]) -> Flags {
        let mut unsure = [0; BLOCK / LANES];
        let groups = values.as_chunks_mut().0.iter_mut().zip(words.as_chunks().0);
        for ((group, words), unsure) in groups.zip(&mut unsure) {
            let z = Lanes::new(simd, *group);
            let sure = self.is_surely_accepted(z, half_open_lanes(Words::load_array(simd, *words)));
            *group = Lanes::select(sure, self.core_at(z), z).to_array();
            *unsure = !sure.to_bitmask() as u8;
        }
        unsure
    }

    /// Gathers the `unsure` normals into lanes, replaces them by cores, and flags the rejected.
    #[inline(always)]
    fn settle<S: Simd>(self, simd: S, values: &mut [f64], words: &[u64], unsure: &Flags) -> Flags {
        let (mut places, mut count, mut rejected) = ([0u16; BLOCK], 0, [0; BLOCK / LANES]);
        for_each_flag(unsure, |place| {
            places[count] = place as u16;
            count += 1;
        });
        for places in places[..count].chunks(LANES) {
            let (mut normals, mut own_words) = ([0.0; LANES], [0; LANES]);
            for (lane, &place) in places.iter().enumerate() {
                (normals[lane], own_words[lane]) = (values[place as usize], words[place as usize]);
            }
            let z = Lanes::new(simd, normals);
            let u = half_open_lanes(Words::load_array(simd, own_words));
            let (refusals, cores) = (
                !self.is_accepted(z, u).to_bitmask(),
                self.core_at(z).to_array(),
            );
            for (lane, place) in places.iter().map(|&place| place as usize).enumerate() {
                values[place] = cores[lane];
                rejected[place / LANES] |= ((refusals >> lane & 1) as u8) << (place % LANES);
            }
        }
        rejected
    }

    /// The mean of [`depth`](Self::depth).
    #[inline]
    fn mean_depth(&self) -> f64 {
        (1.0 / DEPTH_UNIT) / self.shape
    }

    /// −ln(damping), in units of [`DEPTH_UNIT`].
    #[inline(always)]
    pub fn depth<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        if self.is_damped() {
            ziggurat::exponential(rng) * self.mean_depth()
        } else {
            0.0
        }
    }

    pub fn fill_depths(&self, rng: &mut dyn Rng, out: &mut [f64]) {
        if self.is_damped() {
            ziggurat::fill_exponential(rng, out, self.mean_depth());
        } else {
            out.fill(0.0);
        }
    }

    /// The logarithm of this law's damping over that of `other`.
    #[inline(always)]
    pub fn ln_damping_ratio<R: Rng + ?Sized>(&self, other: &Self, rng: &mut R) -> f64 {
        (other.depth(rng) - self.depth(rng)) * DEPTH_UNIT
    }

    pub fn fill_ln_damping_ratios(
        &self,
        other: &Self,
        rng: &mut dyn Rng,
        out: &mut [f64],
        scratch: &mut [f64],
    ) {
        other.fill_depths(rng, out);
        self.fill_depths(rng, scratch);
        combine(out, scratch, |other, own| (other - own) * DEPTH_UNIT);
    }
}
