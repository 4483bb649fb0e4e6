//! Maps from a point's index to a coordinate's digits that are linear over single bits.

const GROUP: usize = 16;

/// Images that wait to be placed, a group to each cache line.
#[repr(align(64))]
struct Batch<const GROUPS: usize>([[u32; GROUP]; GROUPS]);

/// The map that takes an index to the exclusive or of the images of its set bits.
#[derive(Clone, Debug)]
pub(super) struct Digits {
    /// The images of the indices 1, 3, 7, …, whose bits flip together as an index counts up.
    carries: [u32; 32],
    /// The images of the first indices, which give a group's images from that of its first.
    group: [u32; GROUP],
}

#[inline(always)]
fn image(carries: &[u32; 32], index: u32) -> u32 {
    let (mut digits, mut gray) = (0, index ^ (index >> 1));
    while gray != 0 {
        digits ^= carries[gray.trailing_zeros() as usize];
        gray &= gray - 1;
    }
    digits
}

impl Digits {
    pub fn new(carries: [u32; 32]) -> Self {
        Self {
            carries,
            group: std::array::from_fn(|index| image(&carries, index as u32)),
        }
    }

    /// Replaces each of `values` by `place` of its index's image under `scramble` and of itself,
    /// counting indices from `start`.
    #[inline(always)]
    pub fn apply(
        &self,
        start: u32,
        values: &mut [f64],
        scramble: impl Fn(u32) -> u32,
        place: impl Fn(u32, f64) -> f64,
    ) {
        let before_groups = (start.wrapping_neg() as usize % GROUP).min(values.len());
        let (head, rest) = values.split_at_mut(before_groups);
        let mut index = start;
        for value in head {
            *value = place(scramble(image(&self.carries, index)), *value);
            index = index.wrapping_add(1);
        }
        // With its length known, a lone group needs no loops and no large batch.
        match rest.as_mut_array::<GROUP>() {
            Some(group) => self.apply_in_batches::<1>(index, group, scramble, place),
            None => self.apply_in_batches::<16>(index, rest, scramble, place),
        }
    }

    /// [`apply`](Self::apply) from an `index` that starts a group, `GROUPS` groups at a time.
    #[inline(always)]
    fn apply_in_batches<const GROUPS: usize>(
        &self,
        mut index: u32,
        values: &mut [f64],
        scramble: impl Fn(u32) -> u32,
        place: impl Fn(u32, f64) -> f64,
    ) {
        let (mut base, mut images) = (image(&self.carries, index), Batch([[0; GROUP]; GROUPS]));
        // Three loops, so that the words are worked on at twice the width of the floats.
        for batch in values.chunks_mut(GROUPS * GROUP) {
            let groups = &mut images.0[..batch.len().div_ceil(GROUP)];
            for group in &mut *groups {
                for (image, offset) in group.iter_mut().zip(self.group) {
                    *image = base ^ offset;
                }
                index = index.wrapping_add(GROUP as u32);
                base ^= self.carries[index.trailing_zeros() as usize % 32] ^ self.group[GROUP - 1];
            }
            for image in groups.as_flattened_mut() {
                *image = scramble(*image);
            }
            for (value, &digits) in batch.iter_mut().zip(groups.as_flattened()) {
                *value = place(digits, *value);
            }
        }
    }
}
