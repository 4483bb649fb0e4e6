//! The checks behind [`Error`], for those who write a distribution, an estimator or a kernel.
//!
//! Each refusal names the thing, the rule and the value.
//!
//! ```
//! let refusal = mc_classic::check::positive("step_size", -0.1).unwrap_err();
//! assert_eq!(refusal.to_string(), "step_size must be finite and positive, got -0.1");
//! ```

#![expect(clippy::missing_errors_doc, reason = "each summary states its rule")]

use crate::Error;

/// The rule for a parameter that sets the size of the draws.
pub(crate) const NO_OVERFLOW: &str = "small enough that draws do not overflow";

/// The rule for a parameter whose smallness makes draws large.
pub(crate) const NO_OVERFLOW_INVERSE: &str = "large enough that draws do not overflow";

/// The rule for a pair of bounds.
pub(crate) const RISING: &str = "a range that ends above its start";

/// `value`, if its `rule` `holds`. The rule follows "`name` must be".
#[inline]
pub fn require(
    holds: bool,
    name: &'static str,
    rule: &'static str,
    value: f64,
) -> Result<f64, Error> {
    if holds {
        Ok(value)
    } else {
        Err(Error::parameter(name, rule, value))
    }
}

/// `value`, if it is finite.
#[inline]
pub fn finite(name: &'static str, value: f64) -> Result<f64, Error> {
    require(value.is_finite(), name, "finite", value)
}

/// `value`, if it is finite and positive.
#[inline]
pub fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    let holds = value > 0.0 && value < f64::INFINITY;
    require(holds, name, "finite and positive", value)
}

/// `value`, if it is finite and not negative.
#[inline]
pub fn not_negative(name: &'static str, value: f64) -> Result<f64, Error> {
    let holds = (0.0..f64::INFINITY).contains(&value);
    require(holds, name, "finite and not negative", value)
}

/// `value`, if it is from 0 to 1.
#[inline]
pub fn probability(name: &'static str, value: f64) -> Result<f64, Error> {
    require((0.0..=1.0).contains(&value), name, "from 0 to 1", value)
}

/// `value`, if it lies in `least..=most`.
#[inline]
pub fn count(name: &'static str, value: u64, least: u64, most: u64) -> Result<u64, Error> {
    if (least..=most).contains(&value) {
        Ok(value)
    } else {
        Err(Error::Count {
            name,
            least,
            most,
            value,
        })
    }
}

/// Refuses a dimension of 0 or above `most`.
#[inline]
pub fn dimension(value: usize, most: usize) -> Result<(), Error> {
    count("the dimension", value as u64, 1, most as u64).map(drop)
}

/// Refuses a size other than `expected`.
#[inline]
pub fn size(name: &'static str, value: usize, expected: usize) -> Result<(), Error> {
    if value == expected {
        Ok(())
    } else {
        Err(Error::Mismatch {
            name,
            expected,
            value,
        })
    }
}

/// Refuses the first of `values` for which the `rule` does not hold.
#[inline]
pub fn elements(
    name: &'static str,
    values: &[f64],
    rule: &'static str,
    holds: impl Fn(f64) -> bool,
) -> Result<(), Error> {
    // A loop with no early exit runs in vectors.
    if values.iter().fold(true, |all, &value| all & holds(value)) {
        return Ok(());
    }
    match values.iter().position(|&value| !holds(value)) {
        Some(index) => Err(Error::Element {
            name,
            index,
            rule,
            value: values[index],
        }),
        None => Ok(()),
    }
}

/// Refuses a range that is empty. Its ends may be infinite.
pub(crate) fn ordered(low: f64, high: f64) -> Result<(), Error> {
    if low < high {
        return Ok(());
    }
    Err(Error::Range {
        name: "(low, high)".into(),
        rule: RISING,
        low,
        high,
    })
}
