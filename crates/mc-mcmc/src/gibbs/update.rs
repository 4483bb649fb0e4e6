//! A closure as a kernel.

use std::fmt;

use mc_classic::Failure;
use mc_rng::AnyRng;

use crate::resumable::remembers_nothing;
use crate::{Error, Kernel, Step};

/// A kernel that is your own closure: a draw from a conditional law in a [`Gibbs`](crate::Gibbs)
/// scan, or a whole sweep or cluster update.
///
/// The closure must leave the target invariant. Each chain gets a clone of it, so it may own
/// scratch space.
#[derive(Clone)]
pub struct Update<F>(F);

impl Update<()> {
    /// The kernel whose step is `update(state, rng)`.
    pub fn from_fn<S>(
        mut update: impl FnMut(&mut S, &mut AnyRng<'_>) + Clone,
    ) -> Update<impl FnMut(&mut S, &mut AnyRng<'_>) -> Result<(), Failure> + Clone> {
        Self::try_from_fn(move |state, rng| {
            update(state, rng);
            Ok(())
        })
    }

    /// [`from_fn`](Self::from_fn) for an update that may fail, which ends the run.
    pub fn try_from_fn<S, F>(update: F) -> Update<F>
    where
        F: FnMut(&mut S, &mut AnyRng<'_>) -> Result<(), Failure>,
    {
        Update(update)
    }
}

impl<S, T: ?Sized, F> Kernel<S, T> for Update<F>
where
    F: FnMut(&mut S, &mut AnyRng<'_>) -> Result<(), Failure>,
{
    #[inline]
    fn step(&mut self, _: &mut T, state: &mut S, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        (self.0)(state, rng)?;
        Ok(Step::ACCEPTED)
    }
}

impl<F> fmt::Debug for Update<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Update").finish_non_exhaustive()
    }
}

remembers_nothing!(Update<F>);
