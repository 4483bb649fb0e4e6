//! A field of the user's own state type as a block.

use std::fmt;
use std::sync::Arc;

use mc_classic::{Failure, check};

use super::Block;
use super::view::{Given, GradientView, View};
use crate::Error;
use crate::resumable::remembers_nothing;

impl<S, K> Block<K, Field<S, ()>> {
    /// Updates the slice of the state that `get` and `get_mut` both point to.
    ///
    /// `log_density(state, values)` is the log density of `values` in that field's place, given
    /// the rest of `state`. It may leave out terms that do not involve them, and must not read the
    /// field from `state`. The driver's target is not used.
    ///
    /// ```
    /// use mc_mcmc::prelude::*;
    ///
    /// /// A normal whose mean is −1 or 1.
    /// #[derive(Clone)]
    /// struct State {
    ///     mean: f64,
    ///     x: [f64; 1],
    /// }
    ///
    /// let scan = Gibbs::systematic()
    ///     .block(Update::from_fn(|state: &mut State, rng| {
    ///         let up = rng.random_bool(1.0 / (1.0 + (-2.0 * state.x[0]).exp()));
    ///         state.mean = if up { 1.0 } else { -1.0 };
    ///     }))
    ///     .block(Block::field(
    ///         |state: &State| &state.x,
    ///         |state| &mut state.x,
    ///         |state, x| -0.5 * (x[0] - state.mean).powi(2),
    ///         Slice::adaptive(),
    ///     ));
    ///
    /// let fit = Driver::new(scan, (), [State { mean: 1.0, x: [0.0] }])
    ///     .record(["square"], |state, values| values[0] = state.x[0].powi(2))
    ///     .chains(4)
    ///     .run()?;
    /// let square = fit.trace("square")?.estimate()?;
    /// assert!((square.value() - 2.0).abs() < 5.0 * square.standard_error());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn field<F: Fn(&S, &[f64]) -> f64>(
        get: fn(&S) -> &[f64],
        get_mut: fn(&mut S) -> &mut [f64],
        log_density: F,
        kernel: K,
    ) -> Block<K, Field<S, Plain<F>>> {
        Block::through(Field::new(get, get_mut, Plain(log_density)), kernel)
    }

    /// [`field`](Self::field) for a kernel that needs a gradient, which
    /// `log_density(state, values, gradient)` also writes.
    pub fn field_with_gradient<F: Fn(&S, &[f64], &mut [f64]) -> f64>(
        get: fn(&S) -> &[f64],
        get_mut: fn(&mut S) -> &mut [f64],
        log_density: F,
        kernel: K,
    ) -> Block<K, Field<S, WithGradient<F>>> {
        Block::through(Field::new(get, get_mut, WithGradient(log_density)), kernel)
    }
}

/// The view of [`Block::field`] and [`Block::field_with_gradient`].
pub struct Field<S, C> {
    get: fn(&S) -> &[f64],
    get_mut: fn(&mut S) -> &mut [f64],
    conditional: Arc<C>,
    gradient: Vec<f64>,
}

impl<S, C> Field<S, C> {
    fn new(get: fn(&S) -> &[f64], get_mut: fn(&mut S) -> &mut [f64], conditional: C) -> Self {
        Self {
            get,
            get_mut,
            conditional: Arc::new(conditional),
            gradient: Vec::new(),
        }
    }
}

/// A field's log density, with or without its gradient.
pub trait FieldDensity<S> {
    fn evaluate(&self, state: &S, values: &[f64], gradient: &mut [f64]) -> f64;
}

#[derive(Debug)]
pub struct Plain<F>(F);

#[derive(Debug)]
pub struct WithGradient<F>(F);

impl<S, F: Fn(&S, &[f64]) -> f64> FieldDensity<S> for Plain<F> {
    #[inline]
    fn evaluate(&self, state: &S, values: &[f64], _: &mut [f64]) -> f64 {
        (self.0)(state, values)
    }
}

impl<S, F: Fn(&S, &[f64], &mut [f64]) -> f64> FieldDensity<S> for WithGradient<F> {
    #[inline]
    fn evaluate(&self, state: &S, values: &[f64], gradient: &mut [f64]) -> f64 {
        gradient.fill(0.0);
        (self.0)(state, values, gradient)
    }
}

impl<S, T: ?Sized, C: FieldDensity<S>> View<S, T> for Field<S, C> {
    fn read(&mut self, state: &S, values: &mut Vec<f64>) -> Result<(), Error> {
        (self.get)(state).clone_into(values);
        self.gradient.resize(values.len(), 0.0);
        Ok(())
    }

    fn write(&mut self, values: &[f64], state: &mut S) -> Result<(), Error> {
        let field = (self.get_mut)(state);
        check::size("the length of the field", field.len(), values.len())?;
        field.copy_from_slice(values);
        Ok(())
    }

    #[inline]
    fn log_density(&mut self, given: &mut Given<'_, S, T>, values: &[f64]) -> Result<f64, Failure> {
        Ok(self
            .conditional
            .evaluate(given.state.get(), values, &mut self.gradient))
    }

    fn offset(&self, _: &[f64]) -> Option<f64> {
        None
    }
}

impl<S, T: ?Sized, F> GradientView<S, T> for Field<S, WithGradient<F>>
where
    F: Fn(&S, &[f64], &mut [f64]) -> f64,
{
    #[inline]
    fn log_density_and_gradient(
        &mut self,
        given: &mut Given<'_, S, T>,
        values: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        Ok(self
            .conditional
            .evaluate(given.state.get(), values, gradient))
    }
}

impl<S, C> Clone for Field<S, C> {
    fn clone(&self) -> Self {
        Self {
            conditional: Arc::clone(&self.conditional),
            gradient: self.gradient.clone(),
            ..*self
        }
    }
}

impl<S, C> fmt::Debug for Field<S, C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Field").finish_non_exhaustive()
    }
}

remembers_nothing!(Field<S, C>);
