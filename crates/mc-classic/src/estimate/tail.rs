//! The most extreme values of a stream, kept for the heavy-tail check.

use mc_simd::{Real, dispatch, filter_lanes};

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

    /// An empty tail that ignores what could not enter the fit beside this one's values.
    pub fn successor(&self) -> Self {
        let mut floor = self.floor;
        if self.values.len() > self.size && floor.is_finite() {
            floor = floor.max(next_after_largest(&mut self.values.clone(), self.size));
        }
        Self {
            floor,
            values: Vec::new(),
            size: self.size,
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
        dispatch!(simd => filter_lanes(
            simd,
            values,
            f64::NAN,
            #[inline(always)]
            |x| (x * sign, x.constant(floor).less(x * sign)),
            |above| kept.extend_from_slice(above),
        ));
    }

    pub fn merge(&mut self, mut other: Self) {
        if other.floor < self.floor {
            self.gather(&other.values, 1.0);
        } else {
            self.floor = other.floor;
            self.values.append(&mut other.values);
        }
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
            self.floor = self.floor.max(next_after_largest(&mut self.values, count));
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

/// Moves the `count` largest of `values` to the front, and returns the largest of the rest.
fn next_after_largest(values: &mut [f64], count: usize) -> f64 {
    *values
        .select_nth_unstable_by(count, |a, b| b.total_cmp(a))
        .1
}
