//! Merging the results of numbered blocks in a fixed order.

use std::ops::Range;

/// A partial result that can absorb the one that follows it.
pub trait Merge {
    /// Adds the result of the blocks that come directly after those of `self`.
    fn merge(&mut self, later: Self);
}

/// The results of blocks `0..n`, merged up a fixed binary tree.
///
/// It holds one partial result for each set bit of n. Rounding errors grow as log n, and do not
/// depend on who computed which block.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "checkpoint",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Unchecked<T>")
)]
pub struct Tree<T> {
    blocks: u64,
    /// Whole subtrees, the largest and earliest first.
    subtrees: Vec<T>,
}

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self {
            blocks: 0,
            subtrees: Vec::new(),
        }
    }
}

#[cfg(feature = "checkpoint")]
#[derive(serde::Deserialize)]
struct Unchecked<T> {
    blocks: u64,
    subtrees: Vec<T>,
}

#[cfg(feature = "checkpoint")]
impl<T> TryFrom<Unchecked<T>> for Tree<T> {
    type Error = &'static str;

    fn try_from(Unchecked { blocks, subtrees }: Unchecked<T>) -> Result<Self, Self::Error> {
        if subtrees.len() != blocks.count_ones() as usize {
            return Err("a tree needs one subtree for each set bit of its count");
        }
        Ok(Self { blocks, subtrees })
    }
}

impl<T: Merge> Tree<T> {
    /// A tree of no blocks.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many blocks it holds.
    pub fn blocks(&self) -> u64 {
        self.blocks
    }

    /// The partial results that it holds, earliest first.
    pub fn subtrees(&self) -> &[T] {
        &self.subtrees
    }

    /// Adds the result of the next block.
    pub fn push(&mut self, result: T) {
        self.push_subtree(result, 0);
    }

    /// Adds 2^`height` blocks, at a count that is a multiple of that.
    fn push_subtree(&mut self, mut subtree: T, height: u32) {
        for _ in 0..(self.blocks >> height).trailing_ones() {
            let mut earlier = self.subtrees.pop().expect("each set bit has a subtree");
            earlier.merge(subtree);
            subtree = earlier;
        }
        self.subtrees.push(subtree);
        self.blocks += 1 << height;
    }

    /// Adds the results of aligned ranges that follow on, up to the first missing block.
    pub(crate) fn append_finished(&mut self, ranges: impl IntoIterator<Item = (Range<u64>, Self)>) {
        for (range, later) in ranges {
            let mut left = later.blocks;
            for subtree in later.subtrees {
                let height = left.ilog2();
                self.push_subtree(subtree, height);
                left -= 1 << height;
            }
            if self.blocks < range.end {
                break;
            }
        }
    }

    /// The result of all its blocks, if it has any.
    pub fn total(&self) -> Option<T>
    where
        T: Clone,
    {
        self.subtrees
            .iter()
            .rev()
            .cloned()
            .reduce(|later, mut earlier| {
                earlier.merge(later);
                earlier
            })
    }
}
