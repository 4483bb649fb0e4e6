//! A real vector with bounds, seen on a scale that has none.

use std::f64::consts::LN_2;
use std::sync::Arc;

use mc_classic::{Failure, check};
use mc_simd::{exp, exp_m1, ln, ln_1p};

use super::block::{Block, GradientView, Held, View};
use crate::adaptive::FARTHEST;
use crate::error::check_count;
use crate::resumable::{Resumable, check_saved};
use crate::{Density, Error, GradientDensity};

impl<K> Block<K, Bounds> {
    /// Keeps each coordinate of a `Vec<f64>` strictly between its `(lower, upper)` bounds, either
    /// of which may be infinite. The target is never evaluated outside them.
    ///
    /// The kernel moves the logarithm of the distance to a single bound, or the log odds between
    /// two, and the Jacobian is added for it. States, starts and draws stay on your own scale. A
    /// run fails at its start if a lower bound is not below its upper bound.
    pub fn bounded(bounds: impl IntoIterator<Item = (f64, f64)>, kernel: K) -> Self {
        let intervals: Vec<_> = bounds
            .into_iter()
            .map(|(lower, upper)| Interval { lower, upper })
            .collect();
        let names = (0..intervals.len())
            .map(|index| format!("coordinate {index}"))
            .collect();
        Self::through(Bounds::new(names, intervals), kernel)
    }
}

/// An open interval, and an increasing map from the line onto it.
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
            false => Err(Error::Invalid(mc_classic::Error::Range {
                name: format!("the bounds of {name}"),
                rule: "a lower and a higher number",
                low: self.lower,
                high: self.upper,
            })),
        }
    }

    pub(crate) fn contains(&self, x: f64) -> bool {
        self.lower < x && x < self.upper
    }

    /// The middle and half the width, neither of which can overflow.
    fn halves(&self) -> (f64, f64) {
        (
            self.lower / 2.0 + self.upper / 2.0,
            self.upper / 2.0 - self.lower / 2.0,
        )
    }

    /// The image of `free`. Between two bounds it is measured from the nearest of them and the
    /// middle, which keeps its digits under wide bounds.
    #[inline]
    pub(crate) fn constrain(&self, free: f64) -> f64 {
        let (middle, half) = self.halves();
        match (self.lower.is_finite(), self.upper.is_finite()) {
            (false, false) => free,
            (true, false) => self.lower + exp(free),
            (false, true) => self.upper - exp(-free),
            _ if free < -1.0 => self.lower + half * (2.0 / (1.0 + exp(-free))),
            _ if free > 1.0 => self.upper - half * (2.0 / (1.0 + exp(free))),
            _ => {
                let growth = exp_m1(free);
                middle + half * (growth / (growth + 2.0))
            }
        }
    }

    fn unconstrain(&self, x: f64) -> f64 {
        let (middle, half) = self.halves();
        let from_middle = (x - middle) / half;
        match (self.lower.is_finite(), self.upper.is_finite()) {
            (false, false) => x,
            (true, false) => ln(x - self.lower),
            (false, true) => -ln(self.upper - x),
            _ if from_middle.abs() < 0.5 => ln_1p(from_middle) - ln_1p(-from_middle),
            _ => ln((x - self.lower).min(f64::MAX)) - ln((self.upper - x).min(f64::MAX)),
        }
    }

    /// The logarithm of the map's slope, and the derivative of that.
    #[inline]
    fn log_slope(&self, free: f64) -> (f64, f64) {
        match (self.lower.is_finite(), self.upper.is_finite()) {
            (false, false) => (0.0, 0.0),
            (true, false) => (free, 1.0),
            (false, true) => (-free, -1.0),
            (true, true) => {
                let odds = exp(-free.abs());
                let log_width = LN_2 + ln(self.halves().1);
                let derivative = -free.signum() * (1.0 - odds) / (1.0 + odds);
                (log_width - free.abs() - 2.0 * ln_1p(odds), derivative)
            }
        }
    }
}

/// The view of [`Block::bounded`].
#[derive(Clone, Debug)]
pub struct Bounds {
    names: Arc<[String]>,
    intervals: Vec<Interval>,
    /// The values that stand for the state. Mapping them again could change its last bits.
    current: Vec<f64>,
    point: Vec<f64>,
}

impl Bounds {
    pub(crate) fn new(names: Arc<[String]>, intervals: Vec<Interval>) -> Self {
        Self {
            names,
            current: Vec::new(),
            point: vec![0.0; intervals.len()],
            intervals,
        }
    }

    /// Maps `values` to `point`, and says whether rounding left it strictly inside.
    #[inline]
    fn constrain(&mut self, values: &[f64], state: &[f64]) -> bool {
        if values == self.current {
            self.point.copy_from_slice(state);
            return true;
        }
        self.point
            .iter_mut()
            .zip(&self.intervals)
            .zip(values)
            .all(|((x, interval), &free)| {
                *x = interval.constrain(free);
                interval.contains(*x)
            })
    }

    #[inline]
    fn log_jacobian(&self, values: &[f64]) -> f64 {
        self.intervals
            .iter()
            .zip(values)
            .map(|(interval, &free)| interval.log_slope(free).0)
            .sum()
    }
}

impl<T: Density<Vec<f64>> + ?Sized> View<Vec<f64>, T> for Bounds {
    fn read(&mut self, state: &Vec<f64>, values: &mut Vec<f64>) -> Result<(), Error> {
        values.clear();
        check_count("the number of parameters", self.intervals.len(), 1, 1 << 24)?;
        check::size("the length of the state", state.len(), self.intervals.len())?;
        self.current.clear();
        for ((interval, &value), name) in self.intervals.iter().zip(state).zip(&*self.names) {
            if !interval.contains(value) {
                interval.check(name)?;
                let Interval { lower, upper } = *interval;
                return Err(Error::OutOfBounds {
                    name: name.clone(),
                    lower,
                    upper,
                    value,
                });
            }
            self.current.push(interval.unconstrain(value));
        }
        values.extend_from_slice(&self.current);
        Ok(())
    }

    #[inline]
    fn write(&mut self, values: &[f64], state: &mut Vec<f64>) -> Result<(), Error> {
        if values == self.current {
            return Ok(());
        }
        self.constrain(values, state);
        // On this scale a flat density would pile up at the largest float and look proper.
        if let Some(coordinate) = self.point.iter().position(|x| x.abs() > FARTHEST) {
            return Err(Error::ImproperParameter {
                name: self.names[coordinate].clone(),
            });
        }
        state.copy_from_slice(&self.point);
        self.current.copy_from_slice(values);
        Ok(())
    }

    #[inline]
    fn log_density(
        &mut self,
        target: &mut T,
        state: &mut Held<'_, Vec<f64>>,
        values: &[f64],
    ) -> Result<f64, Failure> {
        if !self.constrain(values, state.get()) {
            return Ok(f64::NEG_INFINITY);
        }
        Ok(target.log_density(&self.point)? + self.log_jacobian(values))
    }

    fn offset(&self, values: &[f64]) -> Option<f64> {
        Some(self.log_jacobian(values))
    }

    fn locate(&self, error: Error) -> Error {
        match error {
            Error::Improper { coordinate } if coordinate < self.names.len() => {
                Error::ImproperParameter {
                    name: self.names[coordinate].clone(),
                }
            }
            error => error,
        }
    }
}

impl<T: GradientDensity + ?Sized> GradientView<Vec<f64>, T> for Bounds {
    fn log_density_and_gradient(
        &mut self,
        target: &mut T,
        state: &mut Held<'_, Vec<f64>>,
        values: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        if !self.constrain(values, state.get()) {
            gradient.fill(0.0);
            return Ok(f64::NEG_INFINITY);
        }
        let mut log_density = target.log_density_and_gradient(&self.point, gradient)?;
        for ((entry, interval), &free) in gradient.iter_mut().zip(&self.intervals).zip(values) {
            let (log_slope, derivative) = interval.log_slope(free);
            *entry = *entry * exp(log_slope) + derivative;
            log_density += log_slope;
        }
        Ok(log_density)
    }
}

impl Resumable for Bounds {
    type Saved = Vec<f64>;

    fn save(&self) -> Vec<f64> {
        self.current.clone()
    }

    fn restore(&mut self, current: Vec<f64>) -> Result<(), Error> {
        check_saved(current.is_empty() || current.len() == self.intervals.len())?;
        self.current = current;
        Ok(())
    }
}
