//! Drawing an index with probability proportional to its weight.

mod alias;

pub use alias::WeightedAliasIndex;
#[doc(hidden)]
pub use alias::{AliasColumn, build_alias, pick_alias};

use crate::Error;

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
