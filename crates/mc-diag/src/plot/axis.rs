//! Ranges and their ticks, for values of any size and offset.

use crate::digits::round_to_place;

/// A range of positive, finite width.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    /// Whether positions are base-10 logarithms of what the ticks say.
    logarithmic: bool,
}

impl Axis {
    /// The range of the finite values, or one around their only value.
    pub fn spanning(values: impl IntoIterator<Item = f64>) -> Self {
        const LARGEST: f64 = f64::MAX / 4.0;
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ends = finite
            .map(|value| value.clamp(-LARGEST, LARGEST))
            .map(|value| (value, value));
        let (low, high) = ends
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or_default();
        let least = match low.abs() {
            _ if high - low > 1e-300_f64.max(1e-14 * low.abs()) => 0.0,
            size if high > low => 1e-300_f64.max(1e-14 * size),
            size if size > 1e-300 => 0.1 * size,
            _ => 1.0,
        };
        Self {
            low: low - least,
            high: high + least,
            logarithmic: false,
        }
    }

    /// The same with a margin, so that nothing lies on the frame.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::spanning(values);
        let margin = 0.04 * axis.width();
        Self {
            low: axis.low - margin,
            high: axis.high + margin,
            ..axis
        }
    }

    pub fn logarithmic(self) -> Self {
        Self {
            logarithmic: true,
            ..self
        }
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// 0 at the low end and 1 at the high end.
    pub fn share(self, value: f64) -> f64 {
        (value - self.low) / self.width()
    }

    pub fn at(self, share: f64) -> f64 {
        self.low + share * self.width()
    }

    /// Round positions and their labels, no more than `most` of them.
    pub fn ticks(self, most: usize) -> Vec<(f64, String)> {
        if !self.logarithmic {
            return self.linear_ticks(most);
        }
        let label = |position: f64| {
            let value = libm::pow(10.0, position);
            (
                position,
                if value < 9e4 {
                    format!("{value:.0}")
                } else {
                    format!("{value:.0e}")
                },
            )
        };
        let in_decade = |factors: &[f64], step: usize| -> Vec<f64> {
            let decades = (self.low.floor() as i32..=self.high as i32).step_by(step);
            let positions = decades.flat_map(|decade| {
                factors
                    .iter()
                    .map(move |&factor| f64::from(decade) + libm::log10(factor))
            });
            positions
                .filter(|position| (self.low.max(0.0)..=self.high).contains(position))
                .collect()
        };
        let mut positions = in_decade(&[1.0, 2.0, 5.0], 1);
        if positions.len() > most {
            positions = in_decade(&[1.0], (self.width() / most as f64).ceil() as usize);
        }
        positions.into_iter().map(label).collect()
    }

    fn linear_ticks(self, most: usize) -> Vec<(f64, String)> {
        let first_place = libm::log10(self.width() / (most + 1) as f64).floor() as i32;
        let steps = (first_place..).flat_map(|place| {
            [1.0, 2.0, 5.0].map(|digit| (digit * libm::pow(10.0, place.into()), place))
        });
        let ticks = |(step, place): (f64, i32)| {
            let (first, last) = ((self.low / step).ceil(), (self.high / step).floor());
            let tick = move |index| (first + index as f64) * step + 0.0;
            let count = (last - first + 1.0) as usize;
            (count <= most).then(|| {
                (0..count)
                    .map(tick)
                    .map(|value| (value, round_to_place(value, place)))
                    .collect()
            })
        };
        steps.take(9).find_map(ticks).unwrap_or_default()
    }
}
