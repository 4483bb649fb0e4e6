//! The Pareto check on the largest weights, and their smoothing.

use mc_classic::{Estimate, ParetoFit, Warning};
use mc_simd::fearless_simd::prelude::*;
use mc_simd::{LANES, Lanes, Real, Words, dispatch, filter_lanes, ln, map_lanes, slice};

/// A Pareto law is fitted to no fewer values.
const LEAST_FITTED: usize = 5;
/// Values this close, relative to the largest, differ by rounding alone.
const TIED: f64 = 1e-10;
/// The share of the total that counts as nearly all of it.
const NEARLY_ALL: f64 = 0.999;

/// What the largest of some weights say about the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Fitted(ParetoFit),
    /// Ties at the top leave no tail to fit, and nothing to fear.
    Bounded,
    /// Too few values carry weight to tell.
    TooFew,
}

impl Verdict {
    pub fn pareto_k(self) -> Option<f64> {
        match self {
            Self::Fitted(fit) => Some(fit.shape),
            _ => None,
        }
    }

    /// The warning, if shapes up to `limit` are safe.
    pub fn warning(self, limit: f64) -> Option<Warning> {
        match self {
            Self::Fitted(fit) if fit.shape > limit => Some(Warning::HeavyTail {
                pareto_k: fit.shape,
            }),
            Self::TooFew => Some(Warning::TailNotEstimable),
            _ => None,
        }
    }

    /// `estimate` with this check too; it keeps the heavier shape.
    pub fn mark(self, limit: f64, estimate: Estimate) -> Estimate {
        let estimate = match self.pareto_k() {
            Some(k) if estimate.pareto_k().is_some_and(|other| other >= k) => return estimate,
            Some(k) => estimate.with_pareto_k(Some(k)),
            None => estimate,
        };
        self.warning(limit)
            .into_iter()
            .fold(estimate, Estimate::with_warning)
    }
}

/// The values above a cutoff, as Pareto-smoothed importance sampling chooses it.
#[derive(Clone, Debug)]
pub(super) struct Tail {
    pub verdict: Verdict,
    cutoff: f64,
    /// Each value with its place, smallest first.
    members: Vec<(f64, usize)>,
}

impl Tail {
    /// The tail of `values`, which are not negative and have 1 as their largest.
    pub fn of(values: &[f64], relative_efficiency: f64) -> Self {
        let count = values.len() as f64;
        let size = (count / 5.0).min(3.0 * (count / relative_efficiency).sqrt());
        let size = (size.ceil() as usize).min(values.len() - 1);
        let mut members = largest(values, size + 1);
        let cutoff = members[0].0.max(f64::MIN_POSITIVE);
        members.retain(|&(value, _)| value > cutoff);
        let verdict = judge(values, &members, cutoff, size);
        Self {
            verdict,
            cutoff,
            members,
        }
    }

    /// The place of each member, with the fitted law's quantile for its rank.
    pub fn smoothed(&self) -> impl Iterator<Item = (usize, f64)> {
        let mut quantiles = Vec::new();
        if let Verdict::Fitted(ParetoFit { shape, scale, .. }) = self.verdict {
            let count = self.members.len() as f64;
            quantiles.extend((0..self.members.len()).map(|rank| (rank as f64 + 0.5) / count));
            dispatch!(simd => map_lanes(simd, &mut quantiles, #[inline(always)] |p| {
                let exponential = -ln(-p + 1.0);
                let excess = if shape == 0.0 { exponential } else { (exponential * shape).exp_m1() / shape };
                (excess * scale + self.cutoff).at_most(p.constant(1.0))
            }));
        }
        self.members.iter().map(|member| member.1).zip(quantiles)
    }
}

fn judge(values: &[f64], members: &[(f64, usize)], cutoff: f64, size: usize) -> Verdict {
    let is_top = |value: f64| value >= 1.0 - TIED;
    let top_few = || {
        members
            .iter()
            .rev()
            .take(LEAST_FITTED - 1)
            .map(|member| member.0)
    };
    if size < LEAST_FITTED {
        let all_equal = values.len() > 1 && values.iter().all(|&value| is_top(value));
        return if all_equal {
            Verdict::Bounded
        } else {
            Verdict::TooFew
        };
    }
    // A Markov chain repeats its draws, so a few ties do not show a bound.
    let tied = members.iter().filter(|member| is_top(member.0)).count();
    if is_top(cutoff) || tied >= LEAST_FITTED.max(members.len() / 2) {
        return Verdict::Bounded;
    }
    let few_hold = |total: f64| top_few().sum::<f64>() >= NEARLY_ALL * total;
    if few_hold(members.iter().map(|member| member.0).sum()) && few_hold(slice::sum(values)) {
        return Verdict::TooFew;
    }
    let mut excesses: Vec<f64> = members.iter().map(|member| member.0 - cutoff).collect();
    let few_set_the_error =
        || top_few().map(|value| value * value).sum::<f64>() > 0.5 * slice::dot(values, values);
    match ParetoFit::new(&mut excesses) {
        Some(fit) => Verdict::Fitted(fit),
        None if few_set_the_error() => Verdict::TooFew,
        None => Verdict::Bounded,
    }
}

/// The `count` largest of `values` with their places, smallest first.
///
/// Numbers that are not negative are in the order of their bits, and integers sort fastest.
fn largest(values: &[f64], count: usize) -> Vec<(f64, usize)> {
    // Each value's leading bits, above its place.
    let (floor, mask) = (
        floor_for(values, count),
        values.len().next_power_of_two() as u64 - 1,
    );
    let mut keys: Vec<u64> = Vec::with_capacity(2 * count);
    dispatch!(simd => {
        let mut places = Words::load_array(simd, std::array::from_fn(|lane| lane as u64));
        filter_lanes(
            simd,
            values,
            -1.0,
            #[inline(always)]
            |x| {
                let key = Lanes::from_bits((x.to_bits() & !mask) | places);
                places += LANES as u64;
                (key, x.constant(floor).less_equal(x))
            },
            |passed| keys.extend(passed.iter().map(|key| key.to_bits())),
        );
    });
    keys.sort_unstable();
    let member = |key: u64| (values[(key & mask) as usize], (key & mask) as usize);
    let mut members: Vec<_> = keys.into_iter().map(member).collect();
    if !members.is_sorted_by_key(|member| member.0.to_bits()) {
        members.sort_by_key(|member| member.0.to_bits());
    }
    members.drain(..members.len() - count);
    members
}

/// A value that `count` of `values` reach, and few more: the `count`-th largest of the maxima of
/// some groups.
fn floor_for(values: &[f64], count: usize) -> f64 {
    let groups = (2 * count).next_multiple_of(LANES);
    let mut maxima = vec![0.0f64; groups];
    dispatch!(simd => for row in values.chunks(groups) {
        for (most, group) in maxima.as_chunks_mut().0.iter_mut().zip(row.chunks(LANES)) {
            *most = Lanes::new(simd, *most).at_least(Lanes::load(simd, group, 0.0)).to_array();
        }
    });
    *maxima
        .select_nth_unstable_by_key(groups - count, |most| most.to_bits())
        .1
}
