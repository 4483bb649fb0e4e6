//! Walker's alias method.

use alloc::vec;
use alloc::vec::Vec;

use mc_simd::fearless_simd::prelude::*;
use mc_simd::{LANES, Words, dispatch, ln};
use num_traits::AsPrimitive;
use rand::Rng;

use super::{largest_weight, ln_share, unit_factor};
use crate::Error;
use crate::distr::bulk::fill_from_words;
use crate::distr::{BulkDistribution, Distribution, LogDensity};

/// One of a table's n equally likely columns. The low ⌈log₂ n⌉ bits hold its alias, and the rest
/// the share of the column that its own index keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AliasColumn(u64);

/// The bits that hold an alias in a table of `len` columns: at least one.
#[inline(always)]
fn alias_mask(len: usize) -> u64 {
    u64::MAX >> ((len as u64).wrapping_sub(1) | 1).leading_zeros()
}

/// The index that a random `word` picks from a table made by [`build_alias`].
#[inline(always)]
pub fn pick_alias(columns: &[AliasColumn], word: u64) -> usize {
    let mask = alias_mask(columns.len());
    let product = u128::from(word) * columns.len() as u128;
    let own = (product >> 64) as usize;
    let AliasColumn(column) = columns[own];
    core::hint::select_unpredictable(
        (product as u64 | mask) < column,
        own,
        (column & mask) as usize,
    )
}

/// Replaces each word by `first` + [`pick_alias`] of it, for a table whose length is a power of
/// two above 1.
pub(crate) fn pick_aliases(columns: &[AliasColumn], first: u64, words: &mut [u64]) {
    let (mask, bits) = (columns.len() - 1, columns.len().ilog2());
    let (groups, rest) = words.as_chunks_mut::<LANES>();
    dispatch!(simd => {
        let columns = &columns[..=mask];
        for group in groups {
            let mut picked = [0; LANES];
            for lane in 0..LANES {
                picked[lane] = columns[(group[lane] >> (64 - bits)) as usize & mask].0;
            }
            let (words, column) = (Words::load_array(simd, *group), Words::load_array(simd, picked));
            let is_own = (words << bits | mask as u64).simd_lt(column);
            *group = (is_own.select(words >> (64 - bits), column & mask as u64) + first).to_array();
        }
    });
    for word in rest {
        *word = first + pick_alias(columns, *word) as u64;
    }
}

/// Writes the table for `weights`, which are finite, not negative and not all 0, to as many
/// `columns`. It works in whole units of about 2⁻⁶², so a weight of 0 is never picked.
pub fn build_alias<W: AsPrimitive<f64>>(
    weights: &[W],
    columns: &mut [AliasColumn],
    units: &mut Vec<u64>,
) {
    let mask = alias_mask(weights.len());
    let shift = mask.count_ones() + 1;
    let full = 1u64 << (64 - shift);
    share_out(weights, full * weights.len() as u64, units);

    for (index, column) in columns.iter_mut().enumerate() {
        *column = AliasColumn(index as u64);
    }
    let next_donor = |units: &[u64], from: usize| {
        (from..units.len())
            .find(|&index| units[index] >= full)
            .unwrap_or(units.len())
    };
    let mut donor = next_donor(units, 0);
    for index in 0..units.len() {
        // A donor that runs short behind the sweep is topped up at once.
        let mut short = index;
        while short <= index && units[short] < full {
            columns[short] = AliasColumn(units[short] << shift | donor as u64);
            units[donor] -= full - units[short];
            short = donor;
            if units[donor] < full {
                donor = next_donor(units, donor + 1);
            }
        }
    }
}

/// Summed by halves, since the error of the sum falls on one weight.
fn scaled_sum<W: AsPrimitive<f64>>(weights: &[W], factor: f64) -> f64 {
    if weights.len() <= 32 {
        return weights.iter().map(|weight| weight.as_() * factor).sum();
    }
    let (left, right) = weights.split_at(weights.len() / 2);
    scaled_sum(left, factor) + scaled_sum(right, factor)
}

/// Splits `total` in proportion to `weights`. The largest takes what rounding leaves over.
fn share_out<W: AsPrimitive<f64>>(weights: &[W], total: u64, units: &mut Vec<u64>) {
    let (mut place, mut largest) = (0, 0.0);
    for (index, weight) in weights.iter().enumerate() {
        if weight.as_() > largest {
            (place, largest) = (index, weight.as_());
        }
    }
    let factor = unit_factor(largest);
    let scale = total as f64 / scaled_sum(weights, factor);
    units.clear();
    units.extend(
        weights
            .iter()
            .map(|weight| (weight.as_() * factor * scale + 0.5) as i64 as u64),
    );
    units[place] = total - (units.iter().sum::<u64>() - units[place]);
}

/// Draws an index in proportion to fixed weights, in constant time.
///
/// Each probability is right to about 10⁻¹⁸ or 15 digits, and a weight of 0 is never drawn.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let die = WeightedAliasIndex::new(vec![1.0, 0.0, 3.0])?;
/// let mut faces = [0; 100];
/// die.fill(&mut SimdRng::seed_from_u64(1), &mut faces);
/// assert!(faces.iter().all(|&face| face == 0 || face == 2));
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct WeightedAliasIndex<W = f64> {
    weights: Vec<W>,
    columns: Vec<AliasColumn>,
    ln_total: f64,
}

impl<W: AsPrimitive<f64>> WeightedAliasIndex<W> {
    /// The law on the indices of `weights`, which may be floats or integers.
    ///
    /// # Errors
    ///
    /// If there are no weights or more than 2³² − 1, if one is negative or not finite, or if all
    /// are 0.
    pub fn new(weights: Vec<W>) -> Result<Self, Error> {
        let factor = unit_factor(largest_weight(&weights)?);
        let ln_total = ln(scaled_sum(&weights, factor)) - ln(factor);
        let mut columns = vec![AliasColumn::default(); weights.len()];
        build_alias(&weights, &mut columns, &mut Vec::new());
        Ok(Self {
            weights,
            columns,
            ln_total,
        })
    }

    /// The weights, as they were given.
    pub fn weights(&self) -> Vec<W> {
        self.weights.clone()
    }
}

impl<W> Distribution<usize> for WeightedAliasIndex<W> {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> usize {
        pick_alias(&self.columns, rng.next_u64())
    }
}

impl<W> BulkDistribution<usize> for WeightedAliasIndex<W> {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [usize]) {
        let columns = &self.columns[..];
        fill_from_words(rng, out, |word| pick_alias(columns, word));
    }
}

impl<W: AsPrimitive<f64>> LogDensity<usize> for WeightedAliasIndex<W> {
    fn log_density(&self, index: usize) -> f64 {
        ln_share(&self.weights, index, self.ln_total)
    }
}
