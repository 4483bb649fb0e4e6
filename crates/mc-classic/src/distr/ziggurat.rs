//! The ziggurat method for the standard normal and exponential laws.
//!
//! The area under the density is covered by layers of equal area. A word picks a layer with its
//! low bits and a place along it with its high bits. All but about one place in 200 lie under the
//! layer above, and so under the density; the rest are settled one at a time.

use mc_rng::fill_words;
use mc_simd::fearless_simd::prelude::*;
use mc_simd::{LANES, Lanes, Real, Words, dispatch, exp, gather_pairs, ln, normal_quantile};
use rand::distr::Open01;
use rand::{Rng, RngExt};

use super::bulk::{BLOCK, mend, split_for_lanes};

const LAYERS: usize = 1024;

pub struct Ziggurat {
    /// Each layer's width, from the base up, then 0.
    widths: [f64; LAYERS + 1],
    /// The density at each width.
    heights: [f64; LAYERS + 1],
}

/// The two laws are told apart at compile time, by whether they are `SIGNED`.
static TABLES: [Ziggurat; 2] = [
    Ziggurat::new(
        false,
        9.256_164_544_265_543,
        9.552_098_997_961_006e-5,
        9.796_789_906_620_208e-4,
    ),
    Ziggurat::new(
        true,
        4.038_849_846_109_504,
        2.869_639_270_833_275e-4,
        1.226_324_646_353_088e-3,
    ),
];

/// The mass of a standard normal above the edge of the base layer.
const NORMAL_TAIL: f64 = 2.685_696_730_342_76e-5;

impl Ziggurat {
    /// Stacks layers of this `area` on a base whose rectangle has its corner at (`edge`, `height`).
    const fn new(normal: bool, edge: f64, height: f64, area: f64) -> Self {
        let (mut widths, mut heights) = ([0.0; LAYERS + 1], [1.0; LAYERS + 1]);
        (widths[0], heights[0]) = (area / height, 0.0);
        let (mut x, mut y, mut layer) = (edge, height, 1);
        while layer < LAYERS {
            (widths[layer], heights[layer]) = (x, y);
            let rise = area / x;
            let ln_ratio = 2.0 * const_atanh(rise / (2.0 * y + rise));
            x = if normal {
                const_sqrt(x * x - 2.0 * ln_ratio, x)
            } else {
                x - ln_ratio
            };
            y += rise;
            layer += 1;
        }
        Self { widths, heights }
    }
}

const fn const_atanh(s: f64) -> f64 {
    let (mut sum, mut power, mut order) = (0.0, s, 1.0);
    while power > 1e-18 * s {
        sum += power / order;
        power *= s * s;
        order += 2.0;
    }
    sum
}

/// Newton's method, from a `root` that is too large.
const fn const_sqrt(square: f64, mut root: f64) -> f64 {
    while square > 0.0 && 0.5 * (root + square / root) < root {
        root = 0.5 * (root + square / root);
    }
    root
}

/// Setting these bits in a word's top 52 gives a float whose excess over the offset is uniform
/// on (−1, 1) or (0, 1), and never 0.
#[inline(always)]
const fn place_bits_and_offset(signed: bool) -> (u64, f64) {
    if signed {
        (2f64.to_bits() | 1, 3.0)
    } else {
        (1f64.to_bits() | 1, 1.0)
    }
}

/// The point that `word` picks, and whether it is certainly under the density.
#[inline(always)]
fn candidate<const SIGNED: bool>(word: u64) -> (f64, bool) {
    let (bits, offset) = place_bits_and_offset(SIGNED);
    let (widths, layer) = (&TABLES[SIGNED as usize].widths, word as usize % LAYERS);
    let x = (f64::from_bits(word >> 12 | bits) - offset) * widths[layer];
    let size = if SIGNED { x.abs() } else { x };
    (x, size < widths[layer + 1])
}

/// Finishes a draw whose first `word` gave an uncertain candidate.
#[cold]
fn settle<const SIGNED: bool, R: Rng + ?Sized>(mut word: u64, rng: &mut R) -> f64 {
    let Ziggurat { widths, heights } = &TABLES[SIGNED as usize];
    // Only a generator that is stuck can use up the tries.
    for _ in 0..64 {
        let (x, certain) = candidate::<SIGNED>(word);
        if certain {
            return x;
        }
        let (layer, u) = (word as usize % LAYERS, rng.sample::<f64, _>(Open01));
        if layer == 0 {
            return match SIGNED {
                true => normal_quantile(u * NORMAL_TAIL).copysign(x),
                false => widths[1] - ln(u),
            };
        }
        let y = heights[layer] + u * (heights[layer + 1] - heights[layer]);
        if y < exp(if SIGNED { -0.5 * x * x } else { -x }) {
            return x;
        }
        word = rng.next_u64();
    }
    candidate::<SIGNED>(word).0
}

#[inline(always)]
fn sample<const SIGNED: bool, R: Rng + ?Sized>(rng: &mut R) -> f64 {
    let word = rng.next_u64();
    match candidate::<SIGNED>(word) {
        (x, true) => x,
        _ => settle::<SIGNED, R>(word, rng),
    }
}

/// Replaces words by their candidates times `scale` plus `shift`. An uncertain one keeps its word
/// and sets its bit in `uncertain`.
#[inline(always)]
fn convert<const SIGNED: bool, S: Simd>(
    simd: S,
    groups: &mut [[u64; LANES]],
    uncertain: &mut [u8],
    [shift, scale]: [f64; 2],
) {
    let (bits, offset) = place_bits_and_offset(SIGNED);
    let widths = &TABLES[SIGNED as usize].widths;
    for (group, uncertain) in groups.iter_mut().zip(uncertain) {
        let [width, above] = gather_pairs(
            simd,
            #[inline(always)]
            |lane| &widths[group[lane] as usize % LAYERS..],
        );
        let words = Words::load_array(simd, *group);
        let x = (Lanes::from_bits(words >> 12 | bits) - offset) * width;
        let certain = if SIGNED { x.abs() } else { x }.less(above);
        *group = certain
            .select((x * scale + shift).to_bits(), words)
            .to_array();
        *uncertain = !certain.to_bitmask() as u8;
    }
}

fn fill<const SIGNED: bool>(rng: &mut dyn Rng, out: &mut [f64], [shift, scale]: [f64; 2]) {
    let (whole, rest) = split_for_lanes(out);
    for block in whole.chunks_mut(BLOCK) {
        let words: &mut [u64] = bytemuck::cast_slice_mut(block);
        fill_words(rng, words);
        let mut uncertain = [0; BLOCK / LANES];
        let groups = words.as_chunks_mut().0;
        dispatch!(simd => convert::<SIGNED, _>(simd, groups, &mut uncertain, [shift, scale]));
        mend(words, &uncertain, |word| {
            (settle::<SIGNED, _>(word, rng) * scale + shift).to_bits()
        });
    }
    rest.fill_with(|| sample::<SIGNED, _>(rng) * scale + shift);
}

#[inline(always)]
pub fn normal<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    sample::<true, R>(rng)
}

/// A standard exponential draw, which is never 0.
#[inline(always)]
pub fn exponential<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    sample::<false, R>(rng)
}

pub fn fill_normal(rng: &mut dyn Rng, out: &mut [f64], mean: f64, std_dev: f64) {
    fill::<true>(rng, out, [mean, std_dev]);
}

pub fn fill_exponential(rng: &mut dyn Rng, out: &mut [f64], mean: f64) {
    fill::<false>(rng, out, [0.0, mean]);
}

#[cfg(test)]
mod tests {
    use mc_simd::exp;

    use super::*;
    use crate::special::normal_survival;

    #[test]
    fn layers_touch_the_density_and_have_equal_areas() {
        let densities: [fn(f64) -> f64; 2] = [|x| exp(-x), |x| exp(-0.5 * x * x)];
        for (table, density) in TABLES.iter().zip(densities) {
            let widths = table.widths;
            let area =
                |layer: usize| widths[layer] * (table.heights[layer + 1] - table.heights[layer]);
            for (layer, &width) in widths.iter().enumerate().take(LAYERS).skip(1) {
                assert!((density(width) / table.heights[layer] - 1.0).abs() < 1e-13);
                assert!((area(layer) / area(0) - 1.0).abs() < 1e-10);
            }
        }
        let edge = TABLES[1].widths[1];
        assert!((normal_survival(edge) / NORMAL_TAIL - 1.0).abs() < 1e-14);
    }
}
