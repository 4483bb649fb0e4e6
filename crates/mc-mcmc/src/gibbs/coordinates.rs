//! Some coordinates of a real vector as a block.

use std::cell::Cell;
use std::collections::HashSet;

use mc_classic::{Error as Invalid, Failure};

use super::Block;
use super::view::{Given, GradientView, Held, View};
use crate::error::{MOST_LISTED, check_count, collect_at_most};
use crate::resumable::remembers_nothing;
use crate::{Density, Error, GradientDensity};

impl<K> Block<K, Coordinates> {
    /// Updates these coordinates of a `Vec<f64>`, counting from 0, under the driver's target. A
    /// kernel that needs a gradient gets these entries of the target's.
    ///
    /// A run fails at its start if there are none, or one is repeated or out of range.
    pub fn coordinates(coordinates: impl IntoIterator<Item = usize>, kernel: K) -> Self {
        Self::through(Coordinates(distinct(coordinates)), kernel)
    }
}

/// The view of [`Block::coordinates`]. Its fault waits for a run.
#[derive(Clone, Debug)]
pub struct Coordinates(Result<Vec<usize>, Invalid>);

impl Coordinates {
    #[inline]
    fn indices(&self) -> &[usize] {
        self.0.as_deref().unwrap_or_default()
    }
}

fn distinct(coordinates: impl IntoIterator<Item = usize>) -> Result<Vec<usize>, Invalid> {
    let name = "the number of coordinates in a block";
    let indices = collect_at_most(name, coordinates, MOST_LISTED)?;
    check_count(name, indices.len(), 1, MOST_LISTED)?;
    let mut seen = HashSet::new();
    match indices.iter().position(|index| !seen.insert(index)) {
        Some(place) => Err(refuse(place, indices[place], "listed once")),
        None => Ok(indices),
    }
}

#[cold]
fn refuse(place: usize, coordinate: usize, rule: &'static str) -> Invalid {
    Invalid::Element {
        name: "coordinates",
        index: place,
        rule,
        value: coordinate as f64,
    }
}

thread_local! {
    /// The target's whole gradient. If each block had its own, d blocks would hold d² numbers.
    static GRADIENT: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

#[inline]
fn scatter(indices: &[usize], values: &[f64], state: &mut [f64]) {
    for (&index, &value) in indices.iter().zip(values) {
        state[index] = value;
    }
}

/// Calls `evaluate` on the state with `values` in it. A step writes them into the state itself,
/// so that a scan over d coordinates needs no d copies of it.
#[inline(always)]
fn with_values<T>(
    indices: &[usize],
    values: &[f64],
    state: &mut Held<'_, Vec<f64>>,
    evaluate: impl FnOnce(&Vec<f64>) -> T,
) -> T {
    let copy;
    evaluate(match state {
        Held::Unique(state) => {
            scatter(indices, values, state);
            state
        }
        Held::Shared(state) => {
            copy = changed_copy(indices, values, state);
            copy.as_ref().unwrap_or(state)
        }
    })
}

/// `state` with `values` in it, unless they are there already.
#[inline(never)]
fn changed_copy(indices: &[usize], values: &[f64], state: &[f64]) -> Option<Vec<f64>> {
    indices
        .iter()
        .map(|&index| &state[index])
        .ne(values)
        .then(|| {
            let mut copy = state.to_vec();
            scatter(indices, values, &mut copy);
            copy
        })
}

impl<T: Density<Vec<f64>> + ?Sized> View<Vec<f64>, T> for Coordinates {
    #[inline]
    fn read(&mut self, state: &Vec<f64>, values: &mut Vec<f64>) -> Result<(), Error> {
        values.clear();
        let indices = self.0.as_ref().map_err(Invalid::clone)?;
        for (place, &index) in indices.iter().enumerate() {
            let Some(&value) = state.get(index) else {
                values.clear();
                return Err(refuse(place, index, "below the length of the state").into());
            };
            values.push(value);
        }
        Ok(())
    }

    #[inline]
    fn write(&mut self, values: &[f64], state: &mut Vec<f64>) -> Result<(), Error> {
        scatter(self.indices(), values, state);
        Ok(())
    }

    #[inline(always)]
    fn log_density(
        &mut self,
        given: &mut Given<'_, Vec<f64>, T>,
        values: &[f64],
    ) -> Result<f64, Failure> {
        with_values(self.indices(), values, &mut given.state, |state| {
            given.target.log_density(state)
        })
    }

    #[inline]
    fn offset(&self, _: &[f64]) -> Option<f64> {
        Some(0.0)
    }

    fn locate(&self, mut error: Error) -> Error {
        if let Error::Coordinate { coordinate, .. } | Error::Improper { coordinate } = &mut error {
            *coordinate = self
                .indices()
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
        given: &mut Given<'_, Vec<f64>, T>,
        values: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        let mut whole = GRADIENT.take();
        let log_density = with_values(self.indices(), values, &mut given.state, |state| {
            whole.resize(state.len(), 0.0);
            given.target.log_density_and_gradient(state, &mut whole)
        });
        for (entry, &index) in gradient.iter_mut().zip(self.indices()) {
            *entry = whole[index];
        }
        GRADIENT.set(whole);
        log_density
    }
}

remembers_nothing!(Coordinates);
