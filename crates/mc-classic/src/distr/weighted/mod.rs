//! Drawing an index with probability proportional to its weight.

mod alias;
mod cumulative;
mod tree;

pub use alias::WeightedAliasIndex;
#[doc(hidden)]
pub use alias::{AliasColumn, build_alias, pick_alias};

pub(crate) use alias::pick_aliases;
pub use cumulative::WeightedIndex;
pub use tree::WeightedTreeIndex;

use mc_simd::Real;
use num_traits::AsPrimitive;

use crate::{Error, check};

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

fn check_index(index: usize, len: usize) -> Result<u64, Error> {
    check::count(
        "the number of weights",
        len as u64,
        (index as u64).saturating_add(1),
        u64::MAX,
    )
}

/// The largest of `weights`, if they make a law.
pub(crate) fn largest_weight<W: AsPrimitive<f64>>(weights: &[W]) -> Result<f64, Error> {
    let count = weights.len();
    check::count("the number of weights", count as u64, 1, u32::MAX.into())?;
    let mut largest = 0.0f64;
    for (index, weight) in weights.iter().enumerate() {
        largest = largest.at_least(check_weight(index, weight.as_())?);
    }
    if largest > 0.0 {
        Ok(largest)
    } else {
        Err(Error::ZeroWeights { count })
    }
}

/// A power of two that brings the `largest` weight near 1, so that sums neither overflow nor
/// round more than they must.
pub(crate) fn unit_factor(largest: f64) -> f64 {
    libm::scalbn(1.0, -libm::ilogb(largest).clamp(-1000, 1000))
}

/// The log probability of `index`.
fn ln_share<W: AsPrimitive<f64>>(weights: &[W], index: usize, ln_total: f64) -> f64 {
    match weights.get(index).map_or(0.0, |weight| weight.as_()) {
        0.0 => f64::NEG_INFINITY,
        weight => mc_simd::ln(weight) - ln_total,
    }
}
