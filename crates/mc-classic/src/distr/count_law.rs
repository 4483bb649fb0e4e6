//! What the laws of counts share: the quantile search, and bulk draws from a table.

use alloc::vec;
use alloc::vec::Vec;

use mc_rng::fill_words;
use mc_simd::slice;
use rand::Rng;

use super::bulk::{BLOCK, map};
use super::weighted::{AliasColumn, build_alias, pick_aliases};
use crate::special::tails::Tails;

/// The most mass that a law may have above `u64::MAX`. Such a draw is returned as `u64::MAX`.
pub const MAX_OVERFLOW: f64 = 1e-6;

pub trait CountLaw {
    /// The least and the greatest count.
    fn support(&self) -> (u64, u64);

    /// The tails at a count of the support other than the greatest.
    fn inner_tails(&self, k: u64) -> Tails;

    /// A count near the one with these tails.
    fn guess(&self, wanted: Tails) -> u64;

    /// The count with these tails, if it can be known without a search.
    fn certain(&self, _wanted: Tails) -> Option<u64> {
        None
    }
}

pub fn tails(law: &dyn CountLaw, k: u64) -> Tails {
    let (least, greatest) = law.support();
    if k < least || k >= greatest {
        Tails::outside(k < least)
    } else {
        law.inner_tails(k)
    }
}

/// The least count whose CDF reaches `p`, or with `upper` whose survival function falls to it.
pub fn quantile(law: &dyn CountLaw, p: f64, upper: bool) -> u64 {
    let (mut low, mut high) = law.support();
    let wanted = Tails::from_lower(p).swapped_if(upper);
    if !(wanted.lower > 0.0 && wanted.upper > 0.0) {
        return if wanted.upper <= 0.0 { high } else { low };
    }
    if let Some(k) = law.certain(wanted) {
        return k;
    }
    // Gallop away from the guess until the answer is bracketed, then halve.
    let (mut probe, mut step) = (
        law.guess(wanted)
            .clamp(low, high.saturating_sub(1).max(low)),
        1u64,
    );
    while low < high {
        if !(low..high).contains(&probe) {
            probe = low.midpoint(high);
        }
        let tails = law.inner_tails(probe);
        if if upper {
            tails.upper <= p
        } else {
            tails.lower >= p
        } {
            (high, probe) = (probe, probe.saturating_sub(step));
        } else {
            (low, probe) = (probe + 1, probe.saturating_add(step));
        }
        step = step.saturating_mul(2);
    }
    low
}

/// Replaces each of `values` by `single` of it, a quantile on the scale that `scale` puts tails on.
///
/// Many values that span few counts are looked up among the steps of the CDF.
pub fn quantiles(
    law: &dyn CountLaw,
    values: &mut [f64],
    single: &dyn Fn(f64) -> u64,
    scale: fn(Tails) -> f64,
) {
    /// A step costs about as much as this many searches.
    const VALUES_PER_STEP: usize = 8;
    let most_steps = (values.len() / VALUES_PER_STEP) as u64;
    let (bottom, top) = (scale(Tails::outside(true)), scale(Tails::outside(false)));
    if most_steps > 0 && values.iter().all(|&value| bottom < value && value < top) {
        let least = single(values.iter().copied().fold(top, f64::min));
        let greatest = single(slice::max(values));
        if greatest.saturating_sub(least) < most_steps {
            let steps: Vec<f64> = (least..greatest).map(|k| scale(tails(law, k))).collect();
            return map(values, |value| {
                (least + steps.partition_point(|&step| step < value) as u64) as f64
            });
        }
    }
    map(values, |value| single(value) as f64);
}

/// Fills `out` from an alias table of a unimodal law, unless the table would cost more than it
/// saves. `ratio(k)` is P(k + 1)/P(k), and `size` is about the number of counts that matter.
pub fn fill_from_table(
    rng: &mut dyn Rng,
    out: &mut [u64],
    (mode, size): (u64, f64),
    ratio: &dyn Fn(u64) -> f64,
) -> bool {
    const DRAWS_PER_COLUMN: f64 = 4.0;
    const MOST_COLUMNS: f64 = (1 << 17) as f64;
    /// Below what the table can hold.
    const NEGLIGIBLE: f64 = 1e-20;

    if size > (out.len() as f64 / DRAWS_PER_COLUMN).min(MOST_COLUMNS) {
        return false;
    }
    let mut weights = Vec::with_capacity(size as usize);
    let (mut least, mut weight) = (mode, 1.0);
    while least > 0 && weight > NEGLIGIBLE {
        least -= 1;
        weight /= ratio(least);
        weights.push(weight);
    }
    weights.reverse();
    weight = 1.0;
    for k in mode.. {
        weights.push(weight);
        weight *= ratio(k);
        if weight <= NEGLIGIBLE {
            break;
        } else if weights.len() > out.len() {
            return false;
        }
    }
    weights.resize(weights.len().next_power_of_two().max(2), 0.0);
    let mut columns = vec![AliasColumn::default(); weights.len()];
    build_alias(&weights, &mut columns, &mut Vec::new());
    for block in out.chunks_mut(BLOCK) {
        fill_words(rng, block);
        pick_aliases(&columns, least, block);
    }
    true
}

/// The `size` for [`fill_from_table`] of a law whose tails are no heavier than Poisson's.
pub fn table_size(variance: f64) -> f64 {
    20.0 * mc_simd::sqrt(variance) + 24.0
}
