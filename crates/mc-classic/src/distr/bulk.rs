//! What the bulk samplers share: block sizes, scratch space, and mending of rare lanes.

use mc_rng::fill_words;
use mc_simd::LANES;
use rand::Rng;

/// Values made at a time, so that every pass over them stays in the first-level cache.
pub const BLOCK: usize = 512;

/// Below this many values, single draws are quicker than setting up lanes.
pub const SHORT: usize = 16;

/// The whole groups of lanes, if there are enough, and the rest.
#[inline]
pub fn split_for_lanes<T>(out: &mut [T]) -> (&mut [T], &mut [T]) {
    out.split_at_mut(if out.len() < SHORT {
        0
    } else {
        out.len() / LANES * LANES
    })
}

/// What [`in_blocks`] calls with a block and as much scratch space.
type Visit<'a> = dyn FnMut(&mut [f64], &mut [f64]) + 'a;

pub fn in_blocks(out: &mut [f64], visit: &mut Visit<'_>) {
    let mut scratch = [0.0; BLOCK];
    for block in out.chunks_mut(BLOCK) {
        visit(block, &mut scratch[..block.len()]);
    }
}

/// One bit for each value of a block, a byte to each group of lanes.
pub type Flags = [u8; BLOCK / LANES];

/// Replaces each flagged value of a block by `mended` of it.
#[inline]
pub fn mend<T: Copy>(block: &mut [T], flags: &Flags, mut mended: impl FnMut(T) -> T) {
    for_each_flag(flags, |index| block[index] = mended(block[index]));
}

#[inline]
pub fn for_each_flag(flags: &Flags, mut visit: impl FnMut(usize)) {
    // One flat loop, because each loop's exit costs a mispredicted branch.
    let mut words = bytemuck::cast::<_, [u64; BLOCK / 64]>(*flags).map(u64::from_le);
    let mut pending =
        (0..words.len()).fold(0, |bits, word| bits | u32::from(words[word] != 0) << word);
    while pending != 0 {
        let word = pending.trailing_zeros() as usize % words.len();
        visit(64 * word + words[word].trailing_zeros() as usize);
        words[word] &= words[word] - 1;
        pending ^= u32::from(words[word] == 0) << word;
    }
}

/// Fills the start of `out` by rounds of `attempt`, which marks its failures with NaN, and
/// returns the short rest.
pub fn keep_successes<'a>(
    mut out: &'a mut [f64],
    attempt: &mut dyn FnMut(&mut [f64]),
) -> &'a mut [f64] {
    while out.len() >= SHORT {
        let len = out.len() / LANES * LANES;
        let round = &mut out[..len];
        attempt(round);
        let mut kept = 0;
        for index in 0..len {
            let x = round[index];
            round[kept] = x;
            kept += usize::from(!x.is_nan());
        }
        out = &mut out[kept..];
    }
    out
}

/// Replaces each value by `function` of it.
#[inline(always)]
pub fn map(values: &mut [f64], function: impl Fn(f64) -> f64) {
    for value in values {
        *value = function(*value);
    }
}

/// Replaces each value by `function` of it and the matching one of `others`.
#[inline(always)]
pub fn combine(values: &mut [f64], others: &[f64], function: impl Fn(f64, f64) -> f64) {
    for (value, &other) in values.iter_mut().zip(others) {
        *value = function(*value, other);
    }
}

/// Fills `out` with `value` of one random word each.
#[inline]
pub fn fill_from_words<T, R: Rng + ?Sized>(rng: &mut R, out: &mut [T], value: impl Fn(u64) -> T) {
    if out.len() < 4 * SHORT {
        return out.fill_with(|| value(rng.next_u64()));
    }
    let mut words = [0; BLOCK];
    for block in out.chunks_mut(BLOCK) {
        fill_words(rng, &mut words[..block.len()]);
        for (slot, &word) in block.iter_mut().zip(&words) {
            *slot = value(word);
        }
    }
}
