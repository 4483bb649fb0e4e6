//! The Pareto check on the largest weights, and their smoothing.

use mc_classic::{Estimate, ParetoFit, Warning};
use mc_simd::{Real, dispatch, ln, map_lanes, slice};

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
    if top_few().sum::<f64>() >= NEARLY_ALL * slice::sum(values) {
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
fn largest(values: &[f64], count: usize) -> Vec<(f64, usize)> {
    const GROUPS_PER_KEPT: usize = 2;
    // Numbers that are not negative are in the order of their bits.
    let mut floor = 0;
    let groups = GROUPS_PER_KEPT * count;
    if values.len() >= 2 * groups {
        // At least `count` values reach the `count`-th largest of the groups' maxima, and few more.
        let mut maxima = vec![0.0; groups];
        dispatch!(_ => for row in values.chunks(groups) {
            for (most, value) in maxima.iter_mut().zip(row) {
                *most = most.at_least(*value);
            }
        });
        floor = maxima
            .select_nth_unstable_by_key(groups - count, |most| most.to_bits())
            .1
            .to_bits();
    }
    let mut kept = Vec::with_capacity(groups);
    let mut passed = [0; 256];
    for (start, chunk) in (0..).step_by(passed.len()).zip(values.chunks(passed.len())) {
        // No branch on a test that cannot be predicted.
        let mut len = 0;
        for (place, value) in (start..).zip(chunk) {
            passed[len % 256] = place;
            len += usize::from(value.to_bits() >= floor);
        }
        kept.extend(passed[..len].iter().map(|&place| (values[place], place)));
    }
    let key = |&(value, place): &(f64, usize)| u128::from(value.to_bits()) << 64 | place as u128;
    let surplus = kept.len() - count;
    kept.select_nth_unstable_by_key(surplus, key);
    kept.drain(..surplus);
    kept.sort_unstable_by_key(key);
    kept
}
