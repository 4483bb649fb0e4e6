//! Drawing an index with probability proportional to its weight.

mod alias;
mod tree;

pub use alias::WeightedAliasIndex;
#[doc(hidden)]
pub use alias::{AliasColumn, build_alias, pick_alias};

pub use tree::{WeightedIndex, WeightedTreeIndex};

use num_traits::AsPrimitive;

use crate::Error;
use crate::error::check_count;

/// `weight`, if it can be the one at `index`.
#[inline]
fn check_weight(index: usize, weight: f64) -> Result<f64, Error> {
    if (0.0..f64::INFINITY).contains(&weight) {
        return Ok(weight);
    }
    Err(Error::Element {
        name: "weights",
        index,
        rule: "finite and not negative",
        value: weight,
    })
}

/// The largest of `weights`, if they make a law.
pub(crate) fn largest_weight<W: AsPrimitive<f64>>(weights: &[W]) -> Result<f64, Error> {
    let count = weights.len();
    check_count("the number of weights", count as u64, 1, u32::MAX.into())?;
    let mut largest = 0.0f64;
    for (index, weight) in weights.iter().enumerate() {
        largest = largest.max(check_weight(index, weight.as_())?);
    }
    if largest > 0.0 {
        Ok(largest)
    } else {
        Err(Error::ZeroWeights { count })
    }
}

/// The log probability of `index`.
fn ln_share<W: AsPrimitive<f64>>(weights: &[W], index: usize, ln_total: f64) -> f64 {
    match weights.get(index).map_or(0.0, |weight| weight.as_()) {
        0.0 => f64::NEG_INFINITY,
        weight => mc_simd::ln(weight) - ln_total,
    }
}
