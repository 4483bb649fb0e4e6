//! The target as a kernel sees it: one chain's own handle, with a log density at one state.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use mc_classic::{Failure, GradientTarget, Points, Target, check};

use crate::Error;

/// An unnormalised log density on states of any type. Each chain gets its own clone.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a density on states of type `{S}`",
    note = "wrap a closure in `density::from_fn`, and a `Target` in `density::from_target`",
    note = "the closure's argument must borrow from the starts: `&[f64]` serves `Vec<f64>`"
)]
pub trait Density<S> {
    /// The log density at `state`, which is −∞ outside the support.
    ///
    /// # Errors
    ///
    /// If it has no value there. A proposal is rejected unless the failure is fatal.
    fn log_density(&mut self, state: &S) -> Result<f64, Failure>;
}

impl<S, T: Density<S> + ?Sized> Density<S> for &mut T {
    #[inline]
    fn log_density(&mut self, state: &S) -> Result<f64, Failure> {
        (**self).log_density(state)
    }
}

/// A [`Density`] on real vectors that also gives its gradient.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no gradient, which this kernel needs",
    note = "use `density::from_target(target::from_gradient_fn(..))`, or a kernel such as `Slice`"
)]
pub trait GradientDensity: Density<Vec<f64>> {
    /// Writes the gradient of the log density at `position`, and returns the log density.
    ///
    /// # Errors
    ///
    /// As [`Density::log_density`].
    fn log_density_and_gradient(
        &mut self,
        position: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure>;
}

/// The density with the log density `log_density(state)`. Name the type of the closure's
/// argument; `&[f64]` serves states of type `Vec<f64>`.
pub fn from_fn<Q: ?Sized>(
    log_density: impl Fn(&Q) -> f64,
) -> FnDensity<Q, impl Fn(&Q) -> Result<f64, Failure>> {
    try_from_fn(move |state| Ok(log_density(state)))
}

/// [`from_fn`] for a log density that may fail.
pub fn try_from_fn<Q: ?Sized, F: Fn(&Q) -> Result<f64, Failure>>(
    log_density: F,
) -> FnDensity<Q, F> {
    FnDensity(Arc::new(log_density), PhantomData)
}

/// A [`Target`] as a density, with a workspace of its own in each clone.
pub fn from_target<T: Target>(target: T) -> TargetDensity<T> {
    TargetDensity {
        workspace: target.workspace(),
        target: Arc::new(target),
    }
}

/// What [`from_fn`] and [`try_from_fn`] return. Clones share the closure and its data.
pub struct FnDensity<Q: ?Sized, F>(Arc<F>, PhantomData<fn(&Q)>);

impl<S: Borrow<Q>, Q: ?Sized, F: Fn(&Q) -> Result<f64, Failure>> Density<S> for FnDensity<Q, F> {
    #[inline]
    fn log_density(&mut self, state: &S) -> Result<f64, Failure> {
        (self.0)(state.borrow())
    }
}

impl<Q: ?Sized, F> Clone for FnDensity<Q, F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0), PhantomData)
    }
}

impl<Q: ?Sized, F> fmt::Debug for FnDensity<Q, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("FnDensity").finish_non_exhaustive()
    }
}

/// What [`from_target`] returns. As a [`Recorder`](crate::Recorder) it gives what the target
/// reports.
pub struct TargetDensity<T: Target> {
    pub(crate) target: Arc<T>,
    pub(crate) workspace: T::Workspace,
}

impl<T: Target> TargetDensity<T> {
    #[inline]
    pub(crate) fn point<'a>(&self, position: &'a [f64]) -> Result<Points<'a>, Failure> {
        check::size(
            "the length of the state",
            position.len(),
            self.target.dimension(),
        )
        .map_err(Failure::fatal)?;
        Ok(Points::single(position))
    }
}

impl<T: Target> Density<Vec<f64>> for TargetDensity<T> {
    #[inline]
    fn log_density(&mut self, state: &Vec<f64>) -> Result<f64, Failure> {
        let (point, mut value) = (self.point(state)?, [0.0]);
        self.target
            .log_density(&mut self.workspace, point, &mut value)?;
        Ok(value[0])
    }
}

impl<T: GradientTarget> GradientDensity for TargetDensity<T> {
    #[inline(always)]
    fn log_density_and_gradient(
        &mut self,
        position: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        let (point, mut value) = (self.point(position)?, [0.0]);
        self.target
            .log_density_and_gradient(&mut self.workspace, point, &mut value, gradient)?;
        Ok(value[0])
    }
}

impl<T: Target> Clone for TargetDensity<T> {
    fn clone(&self) -> Self {
        Self {
            target: Arc::clone(&self.target),
            workspace: self.target.workspace(),
        }
    }
}

impl<T: Target> fmt::Debug for TargetDensity<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("TargetDensity")
            .field("dimension", &self.target.dimension())
            .finish_non_exhaustive()
    }
}

/// The log density at a proposal, with NaN for a recoverable failure.
///
/// +∞ is an error, since a chain that accepted it could never leave.
#[inline]
pub(crate) fn at_proposal(outcome: Result<f64, Failure>) -> Result<f64, Error> {
    match outcome {
        Ok(value @ f64::INFINITY) => Err(Error::LogDensity { value }),
        Ok(value) => Ok(value),
        Err(failure) if failure.is_fatal() => Err(failure.into()),
        Err(_) => Ok(f64::NAN),
    }
}
