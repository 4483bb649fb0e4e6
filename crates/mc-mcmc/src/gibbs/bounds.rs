//! A real vector with bounds, seen on a scale that has none.

use std::sync::Arc;

use mc_classic::{Error as Invalid, Failure, check};

use super::Block;
use super::interval::{Interval, Intervals};
use super::view::{Given, GradientView, View};
use crate::adaptive::FARTHEST;
use crate::error::{MOST_LISTED, check_count, collect_at_most};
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
        let named = bounds
            .into_iter()
            .zip(0usize..)
            .map(|((lower, upper), index)| {
                (format!("coordinate {index}"), Interval { lower, upper })
            });
        Self::through(Bounds::new(named), kernel)
    }
}

/// The view of [`Block::bounded`].
#[derive(Clone, Debug)]
pub struct Bounds {
    names: Arc<[String]>,
    intervals: Arc<Intervals>,
    /// What is wrong with the bounds themselves. It waits for a run.
    fault: Option<Invalid>,
    /// The values that stand for the state. Mapping them again could change its last bits.
    current: Vec<f64>,
    /// The values that were last evaluated, and their image.
    mapped: Vec<f64>,
    point: Vec<f64>,
}

impl Bounds {
    pub(crate) fn new(named: impl Iterator<Item = (String, Interval)>) -> Self {
        let name = "the number of bounds";
        let checked = collect_at_most(name, named, MOST_LISTED).and_then(|named| {
            check_count(name, named.len(), 1, MOST_LISTED)?;
            named
                .iter()
                .try_for_each(|(name, interval)| interval.check(name))?;
            Ok(named)
        });
        let fault = checked.as_ref().err().cloned();
        let (names, intervals): (Vec<_>, Vec<_>) = checked.into_iter().flatten().unzip();
        Self {
            point: vec![0.0; names.len()],
            names: names.into(),
            intervals: Arc::new(Intervals::new(&intervals)),
            fault,
            current: Vec::new(),
            mapped: Vec::new(),
        }
    }

    /// Maps `values` to `point`. Returns the log Jacobian, unless rounding reached a bound.
    #[inline]
    fn constrain(&mut self, values: &[f64], state: &[f64]) -> Option<f64> {
        values.clone_into(&mut self.mapped);
        let (log_jacobian, is_inside) = self.intervals.constrain(values, &mut self.point);
        if values == self.current {
            self.point.copy_from_slice(state);
            return Some(log_jacobian);
        }
        is_inside.then_some(log_jacobian)
    }
}

impl<T: Density<Vec<f64>> + ?Sized> View<Vec<f64>, T> for Bounds {
    fn read(&mut self, state: &Vec<f64>, values: &mut Vec<f64>) -> Result<(), Error> {
        values.clear();
        self.fault.clone().map_or(Ok(()), Err)?;
        check::size("the length of the state", state.len(), self.names.len())?;
        self.current.clear();
        self.mapped.clear();
        for (coordinate, &value) in state.iter().enumerate() {
            let interval @ Interval { lower, upper } = self.intervals.get(coordinate);
            if !interval.contains(value) {
                let name = self.names[coordinate].clone();
                return Err(Error::OutOfBounds {
                    name,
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
        if values != self.mapped {
            self.constrain(values, state);
        }
        // On this scale a flat density would pile up at the largest float and look proper.
        if let Some(coordinate) = self.point.iter().position(|x| x.abs() > FARTHEST) {
            let name = self.names[coordinate].clone();
            return Err(Error::ImproperParameter { name });
        }
        state.copy_from_slice(&self.point);
        self.current.copy_from_slice(values);
        Ok(())
    }

    #[inline]
    fn log_density(
        &mut self,
        given: &mut Given<'_, Vec<f64>, T>,
        values: &[f64],
    ) -> Result<f64, Failure> {
        match self.constrain(values, given.state.get()) {
            Some(log_jacobian) => Ok(given.target.log_density(&self.point)? + log_jacobian),
            None => Ok(f64::NEG_INFINITY),
        }
    }

    fn offset(&self, values: &[f64]) -> Option<f64> {
        (values.len() == self.names.len()).then(|| self.intervals.constrain(values, &mut []).0)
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
        given: &mut Given<'_, Vec<f64>, T>,
        values: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        let Some(log_jacobian) = self.constrain(values, given.state.get()) else {
            gradient.fill(0.0);
            return Ok(f64::NEG_INFINITY);
        };
        let log_density = given
            .target
            .log_density_and_gradient(&self.point, gradient)?;
        self.intervals.pull_back(values, gradient);
        Ok(log_density + log_jacobian)
    }
}

impl Resumable for Bounds {
    type Saved = Vec<f64>;

    fn save(&self) -> Vec<f64> {
        self.current.clone()
    }

    fn restore(&mut self, current: Vec<f64>) -> Result<(), Error> {
        check_saved(current.is_empty() || current.len() == self.names.len())?;
        self.current = current;
        Ok(())
    }
}
