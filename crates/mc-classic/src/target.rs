//! Densities known up to a constant, and the ways to make one from a closure.

mod closures;

pub use self::closures::{Reporting, from_gradient_fn, reporting, try_from_gradient_fn};
use crate::{Failure, Integrand, Points, integrand};

/// An unnormalised density, evaluated a block of points at a time.
///
/// A value must depend on its own point alone.
pub trait Target: Sync {
    /// Scratch space. Each worker gets its own.
    type Workspace: Send;

    /// The number of coordinates of a point.
    fn dimension(&self) -> usize;

    /// Makes one worker's scratch space.
    fn workspace(&self) -> Self::Workspace;

    /// Writes the log density at each point, which is −∞ outside the support.
    ///
    /// # Errors
    ///
    /// If a point has no value; see [`Failure::at`].
    fn log_density(
        &self,
        workspace: &mut Self::Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
    ) -> Result<(), Failure>;

    /// How many points cost about as much as one: 8 if the target works in lanes, else 1.
    /// Samplers use it to group their chains.
    fn lanes(&self) -> usize {
        1
    }

    /// The number of values that a sampler reports for a point.
    fn outputs(&self) -> usize {
        self.dimension()
    }

    /// A name for each reported value, or none.
    fn output_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// Writes the first reported value at every point, then the second, and so on. By default
    /// they are the coordinates; a target on a transformed scale reports the natural one.
    fn report(&self, _workspace: &mut Self::Workspace, points: Points<'_>, values: &mut [f64]) {
        for (axis, coordinate) in points.coordinates().enumerate() {
            values[axis * points.len()..][..points.len()].copy_from_slice(coordinate);
        }
    }
}

/// A [`Target`] that also gives the gradient of its log density.
pub trait GradientTarget: Target {
    /// Writes the log density at each point, and the gradients coordinate by coordinate.
    ///
    /// # Errors
    ///
    /// If a point has no value; see [`Failure::at`].
    fn log_density_and_gradient(
        &self,
        workspace: &mut Self::Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), Failure>;
}

impl<T: Target + ?Sized> Target for &T {
    type Workspace = T::Workspace;

    fn dimension(&self) -> usize {
        (**self).dimension()
    }

    fn workspace(&self) -> T::Workspace {
        (**self).workspace()
    }

    #[inline]
    fn log_density(
        &self,
        workspace: &mut T::Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
    ) -> Result<(), Failure> {
        (**self).log_density(workspace, points, log_densities)
    }

    fn lanes(&self) -> usize {
        (**self).lanes()
    }

    fn outputs(&self) -> usize {
        (**self).outputs()
    }

    fn output_names(&self) -> Vec<String> {
        (**self).output_names()
    }

    fn report(&self, workspace: &mut T::Workspace, points: Points<'_>, values: &mut [f64]) {
        (**self).report(workspace, points, values);
    }
}

impl<T: GradientTarget + ?Sized> GradientTarget for &T {
    #[inline]
    fn log_density_and_gradient(
        &self,
        workspace: &mut T::Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), Failure> {
        (**self).log_density_and_gradient(workspace, points, log_densities, gradients)
    }
}

/// The target with the log density `log_density(x)`.
pub fn from_fn(dimension: usize, log_density: impl Fn(&[f64]) -> f64 + Sync) -> impl Target {
    from_integrand(integrand::from_fn(dimension, log_density))
}

/// The target whose log density is the one output of `log_density`, which may so work on blocks
/// or fail; see [`integrand`].
pub fn from_integrand(log_density: impl Integrand) -> impl Target {
    Converted(log_density)
}

/// The log density of `target`, as a function for an [`Evaluator`](crate::Evaluator).
pub fn log_density_of(target: impl Target) -> impl Integrand {
    Converted(target)
}

struct Converted<T>(T);

impl<F: Integrand> Target for Converted<F> {
    type Workspace = F::Workspace;

    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn workspace(&self) -> F::Workspace {
        self.0.workspace()
    }

    #[inline]
    fn log_density(
        &self,
        workspace: &mut F::Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
    ) -> Result<(), Failure> {
        match self.0.outputs() {
            1 => self.0.evaluate(workspace, points, log_densities),
            outputs => Err(Failure::fatal(format!(
                "a log density must have 1 output, got {outputs}"
            ))),
        }
    }
}

impl<T: Target> Integrand for Converted<T> {
    type Workspace = T::Workspace;

    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn workspace(&self) -> T::Workspace {
        self.0.workspace()
    }

    fn evaluate(
        &self,
        workspace: &mut T::Workspace,
        points: Points<'_>,
        values: &mut [f64],
    ) -> Result<(), Failure> {
        self.0.log_density(workspace, points, values)
    }
}
