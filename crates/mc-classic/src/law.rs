//! Laws on points: what an expectation is taken under, and what importance sampling draws from.

use mc_rng::AnyRng;

use crate::Points;

/// A law that draws blocks of points.
#[diagnostic::on_unimplemented(
    note = "a distribution of one number becomes a law of points by `Independent::new(distribution, 1)`"
)]
pub trait Law: Send + Sync {
    /// The number of coordinates of a point.
    fn dimension(&self) -> usize;

    /// Fills `points` with independent draws, stored coordinate by coordinate as in [`Points`].
    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]);

    /// The law as a map of uniforms, if it can be one. Sobol points, Latin hypercubes, strata
    /// and antithetic pairs need that.
    fn as_transform(&self) -> Option<&dyn Transform> {
        None
    }
}

/// A map that turns a uniform point of the unit cube into a draw of the same dimension.
pub trait Transform: Sync {
    /// Replaces a block of points of the open cube, stored coordinate by coordinate, by their
    /// images.
    fn transform(&self, points: &mut [f64]);
}

/// A [`Law`] with a normalised density.
#[diagnostic::on_unimplemented(
    note = "a distribution of one number becomes a proposal by `Independent::new(distribution, 1)`"
)]
pub trait Proposal: Law {
    /// Writes the log density at each point.
    fn log_densities(&self, points: Points<'_>, log_densities: &mut [f64]);
}

impl<L: Law + ?Sized> Law for &L {
    fn dimension(&self) -> usize {
        (**self).dimension()
    }

    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]) {
        (**self).sample_points(rng, points);
    }

    fn as_transform(&self) -> Option<&dyn Transform> {
        (**self).as_transform()
    }
}

impl<P: Proposal + ?Sized> Proposal for &P {
    fn log_densities(&self, points: Points<'_>, log_densities: &mut [f64]) {
        (**self).log_densities(points, log_densities);
    }
}
