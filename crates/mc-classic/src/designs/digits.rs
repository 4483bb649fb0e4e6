//! Maps from a point's index to a coordinate's digits that are linear over single bits.

const GROUP: usize = 16;

/// The map that takes an index to the exclusive or of the columns of its set bits.
#[derive(Clone, Debug)]
pub(super) struct Digits {
    columns: [u32; 32],
    /// The images of the first indices, which give a group's images from that of its first.
    group: [u32; GROUP],
}

#[inline(always)]
fn image(columns: &[u32; 32], mut index: u32) -> u32 {
    let mut digits = 0;
    while index != 0 {
        digits ^= columns[index.trailing_zeros() as usize];
        index &= index - 1;
    }
    digits
}

impl Digits {
    pub fn new(columns: [u32; 32]) -> Self {
        Self {
            columns,
            group: std::array::from_fn(|index| image(&columns, index as u32)),
        }
    }

    /// Replaces each of `values` by `function` of its index's image and itself, counting indices
    /// from `start`.
    #[inline(always)]
    pub fn apply(&self, start: u32, values: &mut [f64], function: impl Fn(u32, f64) -> f64) {
        const BATCH: usize = 16 * GROUP;
        let skipped = start as usize % GROUP;
        let mut first = start - skipped as u32;
        let mut base = image(&self.columns, first);
        let mut images = [[0; GROUP]; BATCH / GROUP + 1];
        for batch in values.chunks_mut(BATCH) {
            for (number, group) in images[..(skipped + batch.len()).div_ceil(GROUP)]
                .iter_mut()
                .enumerate()
            {
                for (image, offset) in group.iter_mut().zip(self.group) {
                    *image = base ^ offset;
                }
                // A group that straddles two batches is made again for the second.
                if number < BATCH / GROUP {
                    let next = first.wrapping_add(GROUP as u32);
                    base ^= image(&self.columns, first ^ next);
                    first = next;
                }
            }
            for (value, &digits) in batch.iter_mut().zip(&images.as_flattened()[skipped..]) {
                *value = function(digits, *value);
            }
        }
    }
}
