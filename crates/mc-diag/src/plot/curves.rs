//! The lines that the charts show, each of a bounded number of points.

use super::axis::Axis;
use super::canvas::Point;
use crate::{Estimate, Trace, autocorrelation};

/// A series against its index. A long one keeps the lowest and highest value of each stretch, so
/// that no excursion is lost.
pub(super) fn outline(values: &[f64], stride: usize, stretches: usize) -> Vec<Point> {
    let size = values.len().div_ceil(stretches).max(1);
    let mut points = Vec::new();
    for start in (0..values.len()).step_by(size) {
        let finite =
            (start..values.len().min(start + size)).filter(|&index| values[index].is_finite());
        let order = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        let mut ends =
            [finite.clone().min_by(order), finite.max_by(order)].map(|end| end.unwrap_or(start));
        ends.sort_unstable();
        points.extend(ends.map(|index| ((index * stride) as f64, values[index])));
    }
    points.dedup();
    points
}

/// Each chain's share of its draws in every twentieth of the pooled ranks, over the pooled share.
pub(super) fn rank_histograms(trace: &Trace<'_>) -> Option<Vec<Vec<Point>>> {
    const BINS: usize = 20;
    let edges = (1..BINS).map(|edge| trace.quantile(edge as f64 / BINS as f64).ok());
    let edges: Vec<f64> = edges.collect::<Option<_>>()?;
    let count = |values: &[f64]| {
        let mut counts = [0.0; BINS];
        for value in values {
            counts[edges.partition_point(|edge| edge < value)] += 1.0;
        }
        counts
    };
    let counts: Vec<[f64; BINS]> = trace.chains().map(count).collect();
    let shares = |counts: [f64; BINS]| {
        let total = counts.iter().sum::<f64>().max(1.0);
        counts.map(|count| count / total)
    };
    // Tied draws make some bins wider than a twentieth, and leave others empty.
    let pooled = shares(std::array::from_fn(|bin| {
        counts.iter().map(|own| own[bin]).sum()
    }));
    let steps = |counts| {
        let (mut points, mut left) = (Vec::new(), 0.0);
        for (own, width) in shares(counts)
            .into_iter()
            .zip(pooled)
            .filter(|&(_, width)| width > 0.0)
        {
            points.extend([(left, own / width), (left + width, own / width)]);
            left += width;
        }
        points
    };
    Some(counts.into_iter().map(steps).collect())
}

/// Where the draws lie, without a tail so long that it would squeeze the rest into a spike.
pub(super) fn bulk(trace: &Trace<'_>) -> Option<Axis> {
    let [least, low, high, most] = [0.0, 0.025, 0.975, 1.0].map(|p| trace.quantile(p).ok());
    let reach = if high? > low? {
        0.5 * (high? - low?)
    } else {
        f64::INFINITY
    };
    Some(Axis::spanning([
        least?.max(low? - reach),
        most?.min(high? + reach),
    ]))
}

/// A kernel estimate of the density of finite draws over `range`, per width of that range.
pub(super) fn density(values: &[f64], range: Axis) -> Vec<Point> {
    const BINS: usize = 120;
    let mut shares = [0.0; BINS];
    for share in values
        .iter()
        .map(|&value| range.share(value))
        .filter(|share| (-1e-9..=1.0 + 1e-9).contains(share))
    {
        shares[((share * BINS as f64) as usize).min(BINS - 1)] += 1.0 / values.len() as f64;
    }
    // Silverman's rule, in bins. Separate modes inflate it, so it is capped.
    let own = Trace::from_parts(values, vec![values.len()]);
    let [lower, upper] = [0.25, 0.75].map(|p| own.quantile(p).unwrap_or(0.0));
    let spread = own.sd().unwrap_or(0.0).min((upper - lower) / 1.34) / range.width();
    let rule = 0.9 * spread * libm::pow(values.len() as f64, -0.2) * BINS as f64;
    let bandwidth = 0.7_f64.max(rule).min(BINS as f64 / 25.0);
    let weights: Vec<f64> = (0..2 * BINS)
        .map(|gap| gap as f64 / bandwidth)
        .map(|z| mc_simd::exp(-0.5 * z * z))
        .collect();
    let scale = BINS as f64 / (2.0 * weights.iter().sum::<f64>() - 1.0);
    let height = |bin: usize| {
        // Mass that would spill past an end is reflected, as a bounded variable needs.
        let weight = |from: usize| {
            weights[bin.abs_diff(from)]
                + weights[bin + from + 1]
                + weights[2 * BINS - 1 - bin - from]
        };
        scale
            * (0..BINS)
                .map(|from| shares[from] * weight(from))
                .sum::<f64>()
    };
    (0..BINS)
        .map(|bin| (range.at((bin as f64 + 0.5) / BINS as f64), height(bin)))
        .collect()
}

/// A histogram with a bar for each whole number in `range`, if all the draws are a few of those.
pub(super) fn counts(trace: &Trace<'_>, range: Axis) -> Option<Vec<Vec<Point>>> {
    if range.width() > 60.0 || trace.values().iter().any(|value| value.fract() != 0.0) {
        return None;
    }
    let first = range.at(0.0).ceil();
    let bars = |values: &[f64]| {
        let bar = |index: usize| {
            let whole = first + index as f64;
            let share =
                values.iter().filter(|&&value| value == whole).count() as f64 / values.len() as f64;
            [(whole - 0.5, share), (whole + 0.5, share)]
        };
        (0..=(range.at(1.0) - first) as usize)
            .flat_map(bar)
            .collect()
    };
    Some(trace.chains().map(bars).collect())
}

/// Each chain's autocorrelations, as far as a few correlation times.
pub(super) fn autocorrelations(trace: &Trace<'_>) -> Vec<Vec<Point>> {
    let time = trace
        .ess_mean()
        .map_or(0.0, |ess| trace.values().len() as f64 / ess);
    let line = |values: &[f64]| {
        let lags = ((3.0 * time) as usize).min(values.len() / 2).max(20);
        outline(&autocorrelation(values, lags).unwrap_or_default(), 1, 150)
    };
    trace.chains().map(line).collect()
}

/// The mean of ever longer starts of the chains, with their numbers of draws as its cost.
pub(super) fn growing_means(trace: &Trace<'_>) -> Vec<Estimate> {
    let longest = trace.chains().map(<[f64]>::len).max().unwrap_or(0);
    let lengths = std::iter::successors(Some(longest), |&length| {
        Some(length * 7 / 8).filter(|&length| length >= (longest / 100).max(10))
    });
    // A short start would understate its own error, so the whole run's is scaled up instead.
    let error = trace.mcse_mean().unwrap_or(f64::NAN);
    let estimate = |length: usize| {
        let start = Trace::new(
            trace
                .chains()
                .map(|values| &values[..length.min(values.len())]),
        );
        let count = start.values().len();
        let shortness = trace.values().len() as f64 / count as f64;
        Some(Estimate::new(
            start.mean().ok()?,
            error * shortness.sqrt(),
            count as u64,
        ))
    };
    lengths.filter_map(estimate).collect()
}
