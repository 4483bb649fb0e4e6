//! What a block's kernel sees of a larger state and its target.

use mc_classic::Failure;

use crate::{Density, Error, GradientDensity};

/// How a block is taken from a state, and what density it has.
pub trait View<S, T: ?Sized> {
    /// Replaces `values` by the block.
    fn read(&mut self, state: &S, values: &mut Vec<f64>) -> Result<(), Error>;

    fn write(&mut self, values: &[f64], state: &mut S) -> Result<(), Error>;

    /// The log density of `values` as the block of the given state, whose own block may be overwritten.
    fn log_density(&mut self, given: &mut Given<'_, S, T>, values: &[f64]) -> Result<f64, Failure>;

    /// That log density less the target's, if the view uses the target.
    fn offset(&self, values: &[f64]) -> Option<f64>;

    /// Makes an error about a coordinate of the block speak of the state.
    fn locate(&self, error: Error) -> Error {
        error
    }
}

/// A [`View`] that also has a gradient.
pub trait GradientView<S, T: ?Sized>: View<S, T> {
    fn log_density_and_gradient(
        &mut self,
        given: &mut Given<'_, S, T>,
        values: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure>;
}

/// The state during a refresh, or during a step.
#[derive(Debug)]
pub enum Held<'a, S> {
    Shared(&'a S),
    Unique(&'a mut S),
}

impl<S> Held<'_, S> {
    pub(crate) fn get(&self) -> &S {
        match self {
            Self::Shared(state) => state,
            Self::Unique(state) => state,
        }
    }
}

/// The target, and the state around a block.
#[derive(Debug)]
pub struct Given<'a, S, T: ?Sized> {
    pub(super) target: &'a mut T,
    pub(super) state: Held<'a, S>,
}

/// The target of a block's kernel.
#[derive(Debug)]
pub struct Conditional<'a, V, S, T: ?Sized> {
    pub(super) view: &'a mut V,
    pub(super) given: Given<'a, S, T>,
}

impl<V: View<S, T>, S, T: ?Sized> Density<Vec<f64>> for Conditional<'_, V, S, T> {
    #[inline(always)]
    fn log_density(&mut self, values: &Vec<f64>) -> Result<f64, Failure> {
        self.view.log_density(&mut self.given, values)
    }
}

impl<V: GradientView<S, T>, S, T: ?Sized> GradientDensity for Conditional<'_, V, S, T> {
    #[inline]
    fn log_density_and_gradient(
        &mut self,
        values: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        self.view
            .log_density_and_gradient(&mut self.given, values, gradient)
    }
}
