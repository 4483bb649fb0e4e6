//! Inversion of a law that is given as a table.

use alloc::vec::Vec;

use mc_simd::ln;

use super::draws_by_inversion;
use super::guide::Guide;
use crate::Error;
use crate::check::{self, require};
use crate::distr::weighted::{largest_weight, unit_factor};
use crate::distr::{Cdf, LogDensity};

/// Draws from a table by inversion, so that larger uniforms give larger values.
///
/// ```
/// use mc_classic::prelude::*;
/// use mc_classic::samplers::TableInversion;
///
/// let payout = TableInversion::discrete(&[0.0, 10.0, 100.0], &[0.9, 0.09, 0.01])?;
/// assert_eq!(payout.quantile(0.95), 10.0);
///
/// let histogram = TableInversion::interpolated(&[0.0, 1.0, 5.0], &[0.0, 0.5, 1.0])?;
/// assert_eq!(histogram.quantile(0.75), 3.0);
///
/// // Either can be a coordinate of a point.
/// let total = expect(Independent::new(payout, 1).and(histogram, 1), |x| x[0] + x[1]).run()?;
/// assert!((total.value() - 3.65).abs() < 5.0 * total.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TableInversion {
    /// The intervals that have mass, which is uniform on each. An atom has equal ends.
    intervals: Vec<[f64; 2]>,
    guide: Guide,
}

impl TableInversion {
    /// The law that takes each of `values`, in any order, in proportion to its weight.
    ///
    /// # Errors
    ///
    /// If the lengths differ or are 0, a value is not finite, a weight is negative or not finite,
    /// or all weights are 0.
    pub fn discrete(values: &[f64], weights: &[f64]) -> Result<Self, Error> {
        check::size("the number of weights", weights.len(), values.len())?;
        check::elements("values", values, "finite", f64::is_finite)?;
        let (factor, mut sum) = (unit_factor(largest_weight(weights)?), 0.0);
        let mut rows: Vec<_> = values
            .iter()
            .zip(weights)
            .filter(|row| *row.1 > 0.0)
            .collect();
        rows.sort_by(|a, b| a.0.total_cmp(b.0));
        let cumulative = rows.into_iter().map(|(&value, &weight)| {
            sum += weight * factor;
            ([value; 2], sum)
        });
        Ok(Self::normalised(cumulative))
    }

    /// The law whose CDF joins the points (`points[i]`, `cdf[i]`) by straight lines. A point that
    /// is listed twice, or a first CDF value above 0, is an atom.
    ///
    /// # Errors
    ///
    /// If the lengths differ or are 0, a list falls or is not finite, or the CDF is negative or
    /// does not end within 10⁻⁶ of 1.
    pub fn interpolated(points: &[f64], cdf: &[f64]) -> Result<Self, Error> {
        check::count(
            "the number of points",
            points.len() as u64,
            1,
            u32::MAX.into(),
        )?;
        check::size("the length of cdf", cdf.len(), points.len())?;
        for (name, values, mut floor) in [("points", points, f64::MIN), ("cdf", cdf, 0.0)] {
            for (index, &value) in values.iter().enumerate() {
                if !(floor..=f64::MAX).contains(&value) {
                    let rule = match (index, name) {
                        (0, "cdf") => "finite and not negative",
                        _ => "finite and not below the one before",
                    };
                    return Err(Error::Element {
                        name,
                        index,
                        rule,
                        value,
                    });
                }
                floor = value;
            }
        }
        let last = cdf[cdf.len() - 1];
        require((last - 1.0).abs() <= 1e-6, "the last of cdf", "1", last)?;
        let rises = (0..cdf.len()).filter(|&i| cdf[i] > if i == 0 { 0.0 } else { cdf[i - 1] });
        Ok(Self::normalised(rises.map(|i| {
            ([points[i.saturating_sub(1)], points[i]], cdf[i])
        })))
    }

    fn normalised(cumulative: impl Iterator<Item = ([f64; 2], f64)>) -> Self {
        let (intervals, mut ends): (Vec<_>, Vec<_>) = cumulative.unzip();
        let total = ends[ends.len() - 1];
        ends.iter_mut().for_each(|end| *end /= total);
        Self {
            intervals,
            guide: Guide::new(ends),
        }
    }

    #[inline]
    fn invert(&self, p: f64) -> f64 {
        let index = self.guide.find(p);
        let [low, high] = self.intervals[index];
        if low == high {
            return low;
        }
        let (before, after) = self.guide.span(index);
        let share = (p - before) / (after - before);
        (low * (1.0 - share) + high * share).clamp(low, high)
    }
}

impl Cdf for TableInversion {
    fn cdf(&self, x: f64) -> f64 {
        if x.is_nan() {
            return x;
        }
        let index = self.intervals.partition_point(|&[_, high]| high <= x);
        let Some(&[low, high]) = self.intervals.get(index) else {
            return 1.0;
        };
        let (before, after) = self.guide.span(index);
        if x <= low {
            return before;
        }
        before + (after - before) * ((0.5 * x - 0.5 * low) / (0.5 * high - 0.5 * low))
    }

    fn survival(&self, x: f64) -> f64 {
        1.0 - self.cdf(x)
    }
}

/// The logarithm of the probability at an atom, and of the density elsewhere.
impl LogDensity for TableInversion {
    fn log_density(&self, x: f64) -> f64 {
        if x.is_nan() {
            return x;
        }
        let first_atom = self
            .intervals
            .partition_point(|&interval| interval < [x; 2]);
        let past_atoms = self
            .intervals
            .partition_point(|&interval| interval <= [x; 2]);
        if first_atom < past_atoms {
            return ln(self.guide.span(past_atoms - 1).1 - self.guide.span(first_atom).0);
        }
        let index = self.intervals.partition_point(|&[_, high]| high < x);
        match self.intervals.get(index) {
            Some(&[low, high]) if low <= x => {
                let (before, after) = self.guide.span(index);
                ln(0.5 * (after - before)) - ln(0.5 * high - 0.5 * low)
            }
            _ => f64::NEG_INFINITY,
        }
    }
}

draws_by_inversion!(TableInversion);
