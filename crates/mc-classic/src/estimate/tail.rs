//! The most extreme values of a stream, kept for the heavy-tail check.

use mc_simd::fearless_simd::prelude::SimdMask;
use mc_simd::{LANES, Lanes, Real, dispatch};

use super::ParetoFit;

/// The values that set the first floor.
pub(super) const PILOT: u64 = 1024;
/// The tail is at most one value in this many.
const RARITY: u64 = 16;

/// All values seen that lie above a floor. The floor rises to keep them few.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Tail {
    floor: f64,
    values: Vec<f64>,
    /// How many values the fit uses at most.
    size: usize,
}

impl Tail {
    pub fn new(size: usize) -> Self {
        Self {
            floor: f64::NEG_INFINITY,
            values: Vec::new(),
            size,
        }
    }

    /// An empty tail that ignores what this one would.
    pub fn successor(&self) -> Self {
        Self {
            values: Vec::new(),
            ..*self
        }
    }

    /// Adds `sign` × each of `values`, of which `most` is the largest, after `seen` others.
    pub fn extend(&mut self, values: &[f64], sign: f64, most: f64, mut seen: u64) {
        for chunk in values.chunks(PILOT as usize) {
            if most <= self.floor {
                return;
            }
            self.gather(chunk, sign);
            seen += chunk.len() as u64;
            self.prune(seen);
        }
    }

    fn gather(&mut self, values: &[f64], sign: f64) {
        let (floor, kept) = (self.floor, &mut self.values);
        dispatch!(simd => {
            // Packing without a branch for each value, since a few in a hundred pass.
            let mut packed = [0.0; 33 * LANES];
            let (groups, rest) = values.as_chunks::<LANES>();
            for chunk in groups.chunks(32) {
                let mut len = 0;
                for group in chunk {
                    let x = Lanes::new(simd, *group) * sign;
                    let above = x.constant(floor).less(x);
                    // The mask on the index only shows the compiler that it is in range.
                    x.compress(above).store(&mut packed[len & (32 * LANES - 1)..]);
                    len += above.to_bitmask().count_ones() as usize;
                }
                kept.extend_from_slice(&packed[..len]);
            }
            kept.extend(rest.iter().map(|x| x * sign).filter(|&x| x > floor));
        });
    }

    pub fn merge(&mut self, mut other: Self) {
        if other.floor < self.floor {
            other.values.retain(|&value| value > self.floor);
        }
        self.floor = self.floor.max(other.floor);
        self.values.append(&mut other.values);
    }

    /// Raises the floor if that is due, now that `seen` values have been offered.
    pub fn prune(&mut self, seen: u64) {
        if self.floor == f64::NEG_INFINITY && seen >= PILOT {
            self.keep(self.size.min((seen / RARITY) as usize));
        } else if self.values.len() > self.size.saturating_mul(4) {
            self.keep(self.size);
        }
    }

    /// Raises the floor until at most `count` values lie above it.
    fn keep(&mut self, count: usize) {
        if self.values.len() > count {
            let next = *self
                .values
                .select_nth_unstable_by(count, |a, b| b.total_cmp(a))
                .1;
            self.floor = self.floor.max(next);
            self.values.truncate(count);
        }
        self.values.retain(|&value| value > self.floor);
    }

    pub fn scale(&mut self, factor: f64) {
        if self.floor.is_finite() {
            self.floor *= factor;
        }
        self.values.iter_mut().for_each(|value| *value *= factor);
    }

    /// The fitted shape, and how many values it rests on.
    pub fn shape(mut self, seen: u64) -> Option<(f64, usize)> {
        let short = (seen / 5).min(PILOT / RARITY) as usize;
        self.keep(if self.floor == f64::NEG_INFINITY {
            short
        } else {
            self.size
        });

        self.values
            .iter_mut()
            .for_each(|value| *value -= self.floor);
        ParetoFit::new(&mut self.values).map(|fit| (fit.shape, self.values.len()))
    }
}
