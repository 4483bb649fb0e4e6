//! Some coordinates of a real vector as a block.

use std::collections::HashSet;

use mc_classic::Failure;

use super::block::{Block, GradientView, Held, View};
use crate::error::check_count;
use crate::resumable::remembers_nothing;
use crate::{Density, Error, GradientDensity};

impl<K> Block<K, Coordinates> {
    /// Updates these coordinates of a `Vec<f64>`, counting from 0, under the driver's target. A
    /// kernel that needs a gradient gets these entries of the target's.
    ///
    /// A run fails at its start if there are none, or one is repeated or out of range.
    pub fn coordinates(coordinates: impl IntoIterator<Item = usize>, kernel: K) -> Self {
        // An open range must end in an error, not in exhausted memory.
        const MOST: usize = 1 << 24;
        let indices: Vec<usize> = coordinates.into_iter().take(MOST).collect();
        let mut seen = HashSet::new();
        let repeated = indices.iter().position(|index| !seen.insert(index));
        Self::through(
            Coordinates {
                indices,
                repeated,
                gradient: Vec::new(),
            },
            kernel,
        )
    }
}

/// The view of [`Block::coordinates`].
#[derive(Clone, Debug)]
pub struct Coordinates {
    indices: Vec<usize>,
    repeated: Option<usize>,
    gradient: Vec<f64>,
}

fn scatter(indices: &[usize], values: &[f64], state: &mut [f64]) {
    for (&index, &value) in indices.iter().zip(values) {
        state[index] = value;
    }
}

/// Calls `evaluate` on the state with `values` in it. A step writes them into the state itself,
/// so that a scan over d coordinates needs no d copies of it.
#[inline]
fn with_values<T>(
    indices: &[usize],
    values: &[f64],
    state: &mut Held<'_, Vec<f64>>,
    evaluate: impl FnOnce(&Vec<f64>) -> T,
) -> T {
    match state {
        Held::Unique(state) => {
            scatter(indices, values, state);
            evaluate(state)
        }
        Held::Shared(state) if indices.iter().map(|&index| &state[index]).eq(values) => {
            evaluate(state)
        }
        Held::Shared(state) => {
            let mut copy = state.clone();
            scatter(indices, values, &mut copy);
            evaluate(&copy)
        }
    }
}

impl<T: Density<Vec<f64>> + ?Sized> View<Vec<f64>, T> for Coordinates {
    fn read(&mut self, state: &Vec<f64>, values: &mut Vec<f64>) -> Result<(), Error> {
        values.clear();
        check_count(
            "the number of coordinates in a block",
            self.indices.len(),
            1,
            state.len().max(1),
        )?;
        let outside = || self.indices.iter().position(|&index| index >= state.len());
        if let Some(index) = self.repeated.or_else(outside) {
            let (name, rule) = (
                "coordinates",
                "below the length of the state, and not repeated",
            );
            return Err(Error::Invalid(mc_classic::Error::Element {
                name,
                index,
                rule,
                value: self.indices[index] as f64,
            }));
        }
        values.extend(self.indices.iter().map(|&index| state[index]));
        Ok(())
    }

    fn write(&mut self, values: &[f64], state: &mut Vec<f64>) -> Result<(), Error> {
        scatter(&self.indices, values, state);
        Ok(())
    }

    #[inline]
    fn log_density(
        &mut self,
        target: &mut T,
        state: &mut Held<'_, Vec<f64>>,
        values: &[f64],
    ) -> Result<f64, Failure> {
        with_values(&self.indices, values, state, |state| {
            target.log_density(state)
        })
    }

    fn offset(&self, _: &[f64]) -> Option<f64> {
        Some(0.0)
    }

    fn locate(&self, mut error: Error) -> Error {
        if let Error::Coordinate { coordinate, .. } | Error::Improper { coordinate } = &mut error {
            *coordinate = self
                .indices
                .get(*coordinate)
                .copied()
                .unwrap_or(*coordinate);
        }
        error
    }
}

impl<T: GradientDensity + ?Sized> GradientView<Vec<f64>, T> for Coordinates {
    #[inline]
    fn log_density_and_gradient(
        &mut self,
        target: &mut T,
        state: &mut Held<'_, Vec<f64>>,
        values: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        let log_density = with_values(&self.indices, values, state, |state| {
            self.gradient.resize(state.len(), 0.0);
            target.log_density_and_gradient(state, &mut self.gradient)
        })?;
        for (entry, &index) in gradient.iter_mut().zip(&self.indices) {
            *entry = self.gradient[index];
        }
        Ok(log_density)
    }
}

remembers_nothing!(Coordinates);
