//! Moving values between slices and lanes.

use fearless_simd::f64x2;
use fearless_simd::prelude::*;

use crate::{LANES, Lanes, Mask};

/// Passes to `keep`, in order and in runs, the lanes that `pick` makes of `values` and marks.
/// There is no branch for each value, so it suits a choice that cannot be predicted.
///
/// `pick` gets each group in turn, the last one filled up with `padding`.
#[inline(always)]
pub fn filter_lanes<S: Simd>(
    simd: S,
    values: &[f64],
    padding: f64,
    mut pick: impl FnMut(Lanes<S>) -> (Lanes<S>, Mask<S>),
    mut keep: impl FnMut(&[f64]),
) {
    const RUN: usize = 32 * LANES;
    let mut packed = [0.0; RUN + LANES];
    for run in values.chunks(RUN) {
        let mut len = 0;
        for group in run.chunks(LANES) {
            let (lanes, marked) = pick(Lanes::load(simd, group, padding));
            // The remainder only shows the compiler that the place is in range.
            lanes.compress(marked).store(&mut packed[len % RUN..]);
            len += marked.to_bitmask().count_ones() as usize;
        }
        keep(&packed[..len]);
    }
}

/// The first and the second value of each lane's `pair`. One load fetches both, which is quicker
/// than the processor's own gather.
///
/// # Panics
///
/// If a pair has fewer than two values.
#[inline(always)]
pub fn gather_pairs<'a, S: Simd>(simd: S, pair: impl Fn(usize) -> &'a [f64]) -> [Lanes<S>; 2] {
    macro_rules! load {
        ($lane:literal) => {
            f64x2::from_slice(simd, &pair($lane)[..2])
        };
    }
    let low = load!(0)
        .combine(load!(1))
        .combine(load!(2).combine(load!(3)));
    let high = load!(4)
        .combine(load!(5))
        .combine(load!(6).combine(load!(7)));
    let (first, second) = low.deinterleave(high);
    [
        Lanes::from_bits(first.bitcast()),
        Lanes::from_bits(second.bitcast()),
    ]
}
