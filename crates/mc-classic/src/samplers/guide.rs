//! Finding a probability in a cumulative table in constant expected time.

use alloc::vec::Vec;

/// A table of cumulative probabilities with Chen and Asau's guide to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Guide {
    /// Not decreasing, and ending at 1.
    ends: Vec<f64>,
    /// Where the search starts for each of the equal slots of \[0, 1\].
    starts: Vec<u32>,
    /// What leaves the slot's number from the bits of 1 + p.
    shift: u32,
}

impl Guide {
    pub fn new(ends: Vec<f64>) -> Self {
        // With many slots to an entry, a search seldom takes a step and its branch is predictable.
        let slots = (64 * ends.len())
            .min(1 << 13)
            .max(2 * ends.len())
            .next_power_of_two();
        let mut index = 0;
        let starts = (0..=slots).map(|slot| {
            // Rounding 1 + p can lift p into the next slot.
            while ends[index] < slot as f64 / slots as f64 - f64::EPSILON {
                index += 1;
            }
            index as u32
        });
        Self {
            starts: starts.collect(),
            shift: 52 - slots.ilog2(),
            ends,
        }
    }

    /// An entry that is not past the one for the probability `p`, and nearly always is that one.
    #[inline(always)]
    pub fn start(&self, p: f64) -> usize {
        let slot = (1.0 + p).to_bits().wrapping_sub(1f64.to_bits()) >> self.shift;
        self.starts
            .get(slot as usize)
            .map_or(0, |&index| index as usize)
    }

    /// The first entry that reaches the probability `p`.
    #[inline(always)]
    pub fn find(&self, p: f64) -> usize {
        let mut index = self.start(p);
        while self.ends[index] < p {
            index += 1;
        }
        index
    }

    /// The cumulative probabilities before and after an entry.
    #[inline(always)]
    pub fn span(&self, index: usize) -> (f64, f64) {
        (
            index.checked_sub(1).map_or(0.0, |before| self.ends[before]),
            self.ends[index],
        )
    }
}
