//! Open intervals, and an increasing map from the line onto each.

use std::f64::consts::LN_2;

use mc_classic::Error;
use mc_simd::{LANES, Lanes, Real, Simd, dispatch, ln, ln_1p};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub(crate) lower: f64,
    pub(crate) upper: f64,
}

impl Interval {
    /// Refuses an interval that holds no float.
    pub(crate) fn check(&self, name: &str) -> Result<(), Error> {
        match self.lower.next_up() < self.upper {
            true => Ok(()),
            false => Err(Error::Range {
                name: format!("the bounds of {name}"),
                rule: "a lower and a higher number",
                low: self.lower,
                high: self.upper,
            }),
        }
    }

    pub(crate) fn contains(&self, x: f64) -> bool {
        self.lower < x && x < self.upper
    }

    /// The image of `free`.
    pub(crate) fn constrain(&self, free: f64) -> f64 {
        Image::new(self.lower, self.upper, free).point
    }

    pub(super) fn unconstrain(&self, x: f64) -> f64 {
        let (middle, half) = halves(self.lower, self.upper);
        let from_middle = (x - middle) / half;
        match (self.lower.is_finite(), self.upper.is_finite()) {
            (false, false) => x,
            (true, false) => ln(x - self.lower),
            (false, true) => -ln(self.upper - x),
            _ if from_middle.abs() < 0.5 => ln_1p(2.0 * from_middle / (1.0 - from_middle)),
            _ => ln((x - self.lower).min(f64::MAX)) - ln((self.upper - x).min(f64::MAX)),
        }
    }
}

/// The middle and half the width, neither of which can overflow.
#[inline(always)]
fn halves<R: Real>(lower: R, upper: R) -> (R, R) {
    (lower * 0.5 + upper * 0.5, upper * 0.5 - lower * 0.5)
}

/// Where a free coordinate lands in its interval.
struct Image<R> {
    point: R,
    slope: R,
    /// The slope is exp(`exponent`)/`divisor`², times the width if that is finite.
    exponent: R,
    divisor: R,
    /// Of the slope's logarithm.
    derivative: R,
}

impl<R: Real> Image<R> {
    #[inline(always)]
    fn new(lower: R, upper: R, free: R) -> Self {
        let (zero, one, infinity) = (
            free.constant(0.0),
            free.constant(1.0),
            free.constant(f64::INFINITY),
        );
        let (has_lower, has_upper) = ((-infinity).less(lower), upper.less(infinity));
        let (has_either, has_both) = (has_lower | has_upper, has_lower & has_upper);
        if !R::any(has_either) {
            return Self {
                point: free,
                slope: one,
                exponent: zero,
                divisor: one,
                derivative: zero,
            };
        }
        let is_from_lower = has_lower & (!has_upper | free.less(zero));
        let sign = R::select(is_from_lower, one, R::select(has_upper, -one, zero));
        let (bound, exponent) = (R::select(is_from_lower, lower, upper), sign * free);
        let odds = exponent.exp();
        let point = R::select(has_either, bound + sign * odds, free);
        if !R::any(has_both) {
            return Self {
                point,
                slope: odds,
                exponent,
                divisor: one,
                derivative: sign,
            };
        }
        // Between two bounds, the point is measured from the nearest of them and the middle, which
        // keeps its digits under wide bounds.
        let (middle, half) = halves(lower, upper);
        let is_central = has_both & free.abs().less(free.constant(1.0 / 64.0));
        let growth = match R::any(is_central) {
            true => R::select(is_central, exponent.exp_m1(), odds - 1.0),
            false => odds - 1.0,
        };
        let share = one / (odds + 1.0);
        let (gap, tilt) = (half * (odds * share * 2.0), sign * growth * share);
        let between = R::select(
            exponent.less(-one),
            bound + sign * gap,
            middle + half * tilt,
        );
        Self {
            point: R::select(has_both, between, point),
            slope: R::select(has_both, gap * share, odds),
            exponent,
            divisor: R::select(has_both, odds + 1.0, one),
            derivative: R::select(has_both, -tilt, sign),
        }
    }
}

/// An interval for each coordinate, mapped eight at a time.
#[derive(Debug)]
pub(super) struct Intervals {
    /// Lower and upper bounds. The last row is filled up with the whole line.
    rows: Vec<[[f64; LANES]; 2]>,
    /// The sum of the logarithms of the finite widths.
    log_volume: f64,
}

impl Intervals {
    pub(super) fn new(intervals: &[Interval]) -> Self {
        let row = |intervals: &[Interval]| {
            let mut row = [[f64::NEG_INFINITY; LANES], [f64::INFINITY; LANES]];
            for (lane, interval) in intervals.iter().enumerate() {
                (row[0][lane], row[1][lane]) = (interval.lower, interval.upper);
            }
            row
        };
        let log_widths = intervals
            .iter()
            .map(|interval| LN_2 + ln(halves(interval.lower, interval.upper).1));
        Self {
            rows: intervals.chunks(LANES).map(row).collect(),
            log_volume: log_widths.filter(|log_width| log_width.is_finite()).sum(),
        }
    }

    #[inline]
    pub(super) fn get(&self, coordinate: usize) -> Interval {
        let [lower, upper] = &self.rows[coordinate / LANES];
        Interval {
            lower: lower[coordinate % LANES],
            upper: upper[coordinate % LANES],
        }
    }

    #[inline(always)]
    fn image<S: Simd>(&self, simd: S, row: usize, free: &[f64]) -> Image<Lanes<S>> {
        let [lower, upper] = self.rows[row];
        let free = Lanes::load(simd, &free[row * LANES..], 0.0);
        Image::new(Lanes::new(simd, lower), Lanes::new(simd, upper), free)
    }

    /// Writes as much of the image of `free` as `point` has room for. Returns the log Jacobian, and
    /// whether rounding left the image strictly inside.
    pub(super) fn constrain(&self, free: &[f64], point: &mut [f64]) -> (f64, bool) {
        // Divisors are at most 2, so the product of so many rows is finite.
        const ROWS_TO_A_LOGARITHM: usize = 64;
        let (mut log_jacobian, mut is_inside) = (self.log_volume, true);
        if free.len() <= LANES / 2 {
            let mut product = 1.0;
            for (coordinate, &free) in free.iter().enumerate() {
                let interval = self.get(coordinate);
                let image = Image::new(interval.lower, interval.upper, free);
                if let Some(x) = point.get_mut(coordinate) {
                    *x = image.point;
                }
                is_inside &= interval.contains(image.point);
                (log_jacobian, product) = (log_jacobian + image.exponent, product * image.divisor);
            }
            return (log_jacobian - 2.0 * ln(product), is_inside);
        }
        dispatch!(simd => for first in (0..self.rows.len()).step_by(ROWS_TO_A_LOGARITHM) {
            let (mut exponents, mut product) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
            for row in first..self.rows.len().min(first + ROWS_TO_A_LOGARITHM) {
                let (image, [lower, upper]) = (self.image(simd, row, free), self.rows[row]);
                image.point.store(point.get_mut(row * LANES..).unwrap_or_default());
                let above = Lanes::new(simd, lower).less(image.point);
                is_inside &= !Lanes::any(!(above & image.point.less(Lanes::new(simd, upper))));
                (exponents, product) = (exponents + image.exponent, product * image.divisor);
            }
            log_jacobian += exponents.sum() - 2.0 * ln(product.to_array().iter().product::<f64>());
        });
        (log_jacobian, is_inside)
    }

    /// Turns a `gradient` at the image of `free` into that of the density of `free`.
    pub(super) fn pull_back(&self, free: &[f64], gradient: &mut [f64]) {
        dispatch!(simd => for (row, entries) in gradient.chunks_mut(LANES).enumerate() {
            let image = self.image(simd, row, free);
            (Lanes::load(simd, entries, 0.0) * image.slope + image.derivative).store(entries);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slopes_agree_with_differences_and_the_inverse_leads_back() {
        const STEP: f64 = 1e-5;
        let kinds = [
            (f64::NEG_INFINITY, f64::INFINITY),
            (2.0, f64::INFINITY),
            (f64::NEG_INFINITY, -3.0),
            (-1.0, 4.0),
        ];
        let mut all = Vec::new();
        for (lower, upper) in kinds {
            all.extend([-3.0, -0.5, 0.01, 0.7, 2.0].map(|free| (Interval { lower, upper }, free)));
        }
        let (list, free): (Vec<_>, Vec<_>) = all.iter().copied().unzip();
        let (intervals, mut point, mut gradient) = (Intervals::new(&list), [0.0; 20], [3.0; 20]);
        let (log_jacobian, is_inside) = intervals.constrain(&free, &mut point);
        intervals.pull_back(&free, &mut gradient);

        let mut expected = 0.0;
        for (axis, (interval, free)) in all.into_iter().enumerate() {
            let slope = |at: f64| {
                (interval.constrain(at + STEP) - interval.constrain(at - STEP)) / (2.0 * STEP)
            };
            let derivative = ln(slope(free + 1e-3) / slope(free - 1e-3)) / 2e-3;
            assert!((interval.unconstrain(point[axis]) - free).abs() < 1e-13);
            assert!((gradient[axis] - 3.0 * slope(free) - derivative).abs() < 1e-5);
            expected += ln(slope(free));
        }
        let one_by_one = list
            .iter()
            .zip(free)
            .map(|(&interval, free)| Intervals::new(&[interval]).constrain(&[free], &mut []).0);
        assert!((one_by_one.sum::<f64>() - log_jacobian).abs() < 1e-12);
        assert!(is_inside && (log_jacobian - expected).abs() < 1e-7);
    }
}
