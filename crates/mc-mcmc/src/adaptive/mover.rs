//! The part in which the adaptive kernels differ.

use mc_rng::AnyRng;
use mc_simd::{exp, sqrt};
use serde::{Deserialize, Serialize};

use super::shape::Shape;
use super::site::Site;
use super::window::Pooled;
use crate::{Density, Error, Step};

/// A way to move that can be fitted to draws.
pub(super) trait Mover: Sized {
    /// Whether its fit can tell modes apart. Otherwise it sees only the spread within chains.
    const FITS_MODES: bool = false;

    /// The steps of the first window.
    fn first_window(dimension: usize) -> usize;

    /// The most steps for an effective draw that warm-up waits for.
    fn patience(dimension: usize) -> f64;

    /// The size of a new mover's steps, in units of its shape.
    fn unit_size(_dimension: usize) -> f64 {
        1.0
    }

    /// The mover for a target that looks like a normal of this shape.
    fn new(shape: Shape) -> Self;

    /// Whether a saved mover has the sizes for this dimension.
    fn suits(&self, dimension: usize) -> bool;

    fn step<T: Density<Vec<f64>> + ?Sized>(
        &mut self,
        site: &mut Site<'_, T>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error>;

    /// A step of warm-up, which may favour places that the next fit should know better.
    fn explore(&mut self, site: &mut Site<'_>, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        self.step(site, rng)
    }

    /// Tunes the step size to the last step.
    fn adapt(&mut self, step: &Step);

    /// Tunes the step size to the mean acceptance probability of many steps.
    fn adapt_to_mean(&mut self, _acceptance: f64) {}

    /// Refits the movers of all chains. The one whose chain is highest comes first.
    fn fit(movers: &mut [&mut Self], pooled: &Pooled) -> Result<(), Error>;

    /// Whether its fit found more than one normal can describe.
    fn is_intricate(&self) -> bool {
        false
    }

    /// Drops whatever it remembers of the position.
    fn forget(&mut self) {}
}

/// A positive size, tuned by stochastic approximation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct StepSize {
    pub(super) value: f64,
    updates: f64,
}

impl StepSize {
    pub(super) fn new(value: f64) -> Self {
        Self {
            value,
            updates: 0.0,
        }
    }

    /// Moves the logarithm by a falling share of `error`.
    pub(super) fn nudge(&mut self, error: f64) {
        self.updates += 1.0;
        self.value *= exp(error / sqrt(self.updates + 4.0));
    }

    /// Lets the size move quickly again, after the shape has changed.
    pub(super) fn loosen(&mut self) {
        self.updates = 0.0;
    }
}
