//! Point sets that cover the unit cube more evenly than independent draws.

mod digits;
mod sobol;

use mc_rng::{BulkDistribution, Open01, Rng};
use mc_simd::fearless_simd::prelude::*;
use mc_simd::fearless_simd::u32x8;
use mc_simd::{LANES, Lanes, Real, dispatch};

use self::digits::Digits;
pub use self::sobol::Sobol;
use crate::Error;

/// How an integral's points are chosen.
///
/// Apart from `Plain`, a run is 16 to 31 independent replicates, each of a power of two points,
/// and the error comes from their spread. Up to one part in 17 of the evaluations stays unused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Independent draws. The error falls as n^(−1/2) for any function of finite variance.
    #[default]
    Plain,
    /// Owen-scrambled [`Sobol`] points, in up to 21,201 dimensions. For smooth functions the
    /// error falls as 1/n or faster. Put the coordinates that matter most first.
    Sobol,
    /// Latin hypercubes, which remove the variance of the part of the function that is a sum of
    /// functions of one coordinate.
    LatinHypercube,
    /// One point in each of n equal cells, made by halving the axes in turn. It helps most in a
    /// few dimensions, also for functions with jumps.
    Stratified,
}

/// The largest number below 1.
pub(crate) const BELOW_ONE: f64 = 1f64.next_down();
/// Indices are 32-bit words.
pub(crate) const MOST_BITS: u32 = 32;

/// One replicate's point set, of 2^`bits` points.
#[derive(Debug)]
pub(crate) enum Design {
    Independent,
    Sobol(Sobol),
    Latin { bits: u32, keys: Vec<Keys> },
    Strata { bits: u32 },
}

/// The random words that pick one axis's scramble or permutation.
type Keys = [u32; 4];

fn draw_keys<R: Rng + ?Sized>(rng: &mut R, dimension: usize) -> Vec<Keys> {
    // Through a buffer, so that a long list is written once and is not zeroed first.
    const BUFFERED: usize = 64;
    let (mut keys, mut buffer) = (Vec::with_capacity(dimension), [[0; 4]; BUFFERED]);
    while keys.len() < dimension {
        let drawn = &mut buffer[..(dimension - keys.len()).min(BUFFERED)];
        mc_rng::StandardUniform.fill(rng, drawn.as_flattened_mut());
        keys.extend_from_slice(drawn);
    }
    keys
}

impl Design {
    pub fn new(
        method: Method,
        dimension: usize,
        bits: u32,
        rng: &mut impl Rng,
    ) -> Result<Self, Error> {
        Ok(match method {
            Method::Plain => Self::Independent,
            Method::Sobol => Self::Sobol(Sobol::new(dimension)?.scrambled(rng)),
            Method::LatinHypercube => Self::Latin {
                bits,
                keys: draw_keys(rng, dimension),
            },
            Method::Stratified => Self::Strata { bits },
        })
    }

    /// Writes `len` points of the open cube from number `start` on, coordinate by coordinate.
    pub fn fill(&self, rng: &mut impl Rng, start: u64, len: usize, points: &mut [f64]) {
        if let Self::Sobol(sobol) = self {
            return sobol.fill_unchecked(start as u32, len, points);
        }
        Open01.fill(rng, points);
        let dimension = points.len() / len;
        let axes = points.chunks_exact_mut(len);
        match self {
            Self::Latin { bits, keys } => dispatch!(simd => {
                for (axis, keys) in axes.zip(keys) {
                    place_in_latin_cells(simd, axis, start as u32, *bits, *keys);
                }
            }),
            Self::Strata { bits } => {
                for (number, axis) in axes.take(*bits as usize).enumerate() {
                    place_in_strata(
                        axis,
                        start as u32,
                        (number..*bits as usize).step_by(dimension),
                    );
                }
            }
            Self::Independent | Self::Sobol(_) => {}
        }
    }
}

/// Moves each uniform into the cell that a keyed permutation gives its index, so that no
/// permutation is stored.
#[inline(always)]
fn place_in_latin_cells<S: Simd>(simd: S, uniforms: &mut [f64], start: u32, bits: u32, keys: Keys) {
    let (mask, shift) = (((1u64 << bits) - 1) as u32, bits.div_ceil(2).max(1));
    let width = 1.0 / (1u64 << bits) as f64;
    let mut indices = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + start;
    for group in uniforms.chunks_mut(LANES) {
        let mut cells = indices;
        for key in &keys[..3] {
            cells = ((cells ^ *key) * (key.rotate_left(16) | 1)) & mask;
            cells ^= cells >> shift;
        }
        // The last shift makes each point's cell exactly uniform.
        let mut corners = [0.0; LANES];
        for (corner, cell) in corners
            .iter_mut()
            .zip(((cells + keys[3]) & mask).to_array())
        {
            *corner = f64::from(cell);
        }
        let points = (Lanes::new(simd, corners) + Lanes::load(simd, group, 0.0)) * width;
        points.at_most(points.constant(BELOW_ONE)).store(group);
        indices += LANES as u32;
    }
}

/// Moves each uniform into the cell whose binary digits are these bits of its index. Low bits
/// give the leading digits, so that every block is spread over the cube.
fn place_in_strata(
    uniforms: &mut [f64],
    start: u32,
    index_bits: impl ExactSizeIterator<Item = usize>,
) {
    let depth = index_bits.len();
    let mut carries = [0; 32];
    for (digit, bit) in index_bits.enumerate() {
        carries[bit..]
            .iter_mut()
            .for_each(|carry| *carry |= 1 << (depth - 1 - digit));
    }
    let (digits, width) = (Digits::new(carries), 1.0 / (1u64 << depth) as f64);
    dispatch!(_ => digits.apply(start, uniforms, std::convert::identity, #[inline(always)] |cell, uniform| {
        ((f64::from(cell) + uniform) * width).min(BELOW_ONE)
    }));
}

#[cfg(test)]
mod tests {
    use mc_rng::SimdRng;

    use super::*;

    #[test]
    fn buffered_keys_are_those_of_one_fill() {
        for dimension in [1, 64, 65, 1000] {
            let mut whole: Vec<Keys> = vec![[0; 4]; dimension];
            mc_rng::StandardUniform.fill(&mut SimdRng::stream(1, &[]), whole.as_flattened_mut());
            assert_eq!(draw_keys(&mut SimdRng::stream(1, &[]), dimension), whole);
        }
    }
}
