//! Densities known up to a constant, and the ways to make one from a closure.

use std::fmt;

use crate::points::write_column;
use crate::{Failure, Integrand, Points, integrand};

/// An unnormalised density, evaluated a block of points at a time.
///
/// A value must depend on its own point alone.
pub trait Target: Send + Sync {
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
pub fn from_fn(dimension: usize, log_density: impl Fn(&[f64]) -> f64 + Send + Sync) -> impl Target {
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

/// The target whose log density `log_density(x, gradient)` returns, while it writes the gradient.
/// `gradient` starts as zeros, so terms can be added to it.
///
/// ```
/// use mc_classic::{GradientTarget, Points, Target, target};
///
/// let normal = target::from_gradient_fn(1, |x, gradient| {
///     gradient[0] = -x[0];
///     -0.5 * x[0] * x[0]
/// });
/// let (mut value, mut gradient) = ([0.0], [0.0]);
/// let point = Points::single(&[3.0]);
/// let outcome =
///     normal.log_density_and_gradient(&mut normal.workspace(), point, &mut value, &mut gradient);
/// assert!(outcome.is_ok());
/// assert_eq!((value, gradient), ([-4.5], [-3.0]));
/// ```
pub fn from_gradient_fn(
    dimension: usize,
    log_density: impl Fn(&[f64], &mut [f64]) -> f64 + Send + Sync,
) -> impl GradientTarget {
    try_from_gradient_fn(dimension, move |x, gradient| Ok(log_density(x, gradient)))
}

/// [`from_gradient_fn`] for a log density that may fail.
pub fn try_from_gradient_fn(
    dimension: usize,
    log_density: impl Fn(&[f64], &mut [f64]) -> Result<f64, Failure> + Send + Sync,
) -> impl GradientTarget {
    GradientClosure {
        dimension,
        log_density,
    }
}

/// `target`, with draws that hold what `report(x, values)` writes, one value for each of `names`.
///
/// Use it to sample on an unbounded scale and report on the natural one, or to add derived
/// quantities. `values` starts as zeros.
pub fn reporting<T: Target, F: Fn(&[f64], &mut [f64]) + Send + Sync>(
    target: T,
    names: impl IntoIterator<Item: Into<String>>,
    report: F,
) -> Reporting<T, F> {
    Reporting {
        target,
        names: names.into_iter().map(Into::into).collect(),
        report,
    }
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

/// A point and the vector that is written for it.
type Scratch = [Vec<f64>; 2];

/// Calls `write` with each point's index, the point, and `width` zeros, which it fills and which
/// end up in `vectors`, coordinate by coordinate.
#[inline(always)]
fn write_vectors(
    scratch: &mut Scratch,
    points: Points<'_>,
    width: usize,
    vectors: &mut [f64],
    mut write: impl FnMut(usize, &[f64], &mut [f64]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    match points.as_single() {
        Some(x) if !vectors.is_empty() => {
            vectors.fill(0.0);
            write(0, x, vectors).map_err(|failure| failure.at(0))
        }
        _ => write_each_vector(scratch, points, width, vectors, write),
    }
}

/// Kept apart, so that a Markov chain's call for one point is short enough to inline.
#[inline(never)]
fn write_each_vector(
    [transposed, tile]: &mut Scratch,
    points: Points<'_>,
    width: usize,
    vectors: &mut [f64],
    mut write: impl FnMut(usize, &[f64], &mut [f64]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    points.try_for_each(transposed, |index, x| {
        write_column(tile, (vectors, width, points.len()), index, |vector| {
            write(index, x, vector).map_err(|failure| failure.at(index))
        })
    })
}

struct GradientClosure<F> {
    dimension: usize,
    log_density: F,
}

impl<F: Fn(&[f64], &mut [f64]) -> Result<f64, Failure> + Send + Sync> Target
    for GradientClosure<F>
{
    type Workspace = Scratch;

    fn dimension(&self) -> usize {
        self.dimension
    }

    fn workspace(&self) -> Scratch {
        Scratch::default()
    }

    fn log_density(
        &self,
        scratch: &mut Scratch,
        points: Points<'_>,
        log_densities: &mut [f64],
    ) -> Result<(), Failure> {
        self.log_density_and_gradient(scratch, points, log_densities, &mut [])
    }
}

impl<F> GradientTarget for GradientClosure<F>
where
    F: Fn(&[f64], &mut [f64]) -> Result<f64, Failure> + Send + Sync,
{
    #[inline]
    fn log_density_and_gradient(
        &self,
        scratch: &mut Scratch,
        points: Points<'_>,
        log_densities: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), Failure> {
        let width = self.dimension;
        write_vectors(scratch, points, width, gradients, |index, x, gradient| {
            log_densities[index] = (self.log_density)(x, gradient)?;
            Ok(())
        })
    }
}

/// What [`reporting`] returns. It has a gradient if its target has.
#[derive(Clone)]
pub struct Reporting<T, F> {
    target: T,
    names: Vec<String>,
    report: F,
}

impl<T: Target, F: Fn(&[f64], &mut [f64]) + Send + Sync> Target for Reporting<T, F> {
    type Workspace = (T::Workspace, [Vec<f64>; 2]);

    fn dimension(&self) -> usize {
        self.target.dimension()
    }

    fn workspace(&self) -> Self::Workspace {
        (self.target.workspace(), Scratch::default())
    }

    #[inline]
    fn log_density(
        &self,
        (workspace, _): &mut Self::Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
    ) -> Result<(), Failure> {
        self.target.log_density(workspace, points, log_densities)
    }

    fn lanes(&self) -> usize {
        self.target.lanes()
    }

    fn outputs(&self) -> usize {
        self.names.len()
    }

    fn output_names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn report(&self, (_, scratch): &mut Self::Workspace, points: Points<'_>, values: &mut [f64]) {
        let outcome = write_vectors(scratch, points, self.names.len(), values, |_, x, out| {
            (self.report)(x, out);
            Ok(())
        });
        debug_assert!(outcome.is_ok());
    }
}

impl<T: GradientTarget, F: Fn(&[f64], &mut [f64]) + Send + Sync> GradientTarget
    for Reporting<T, F>
{
    #[inline]
    fn log_density_and_gradient(
        &self,
        (workspace, _): &mut Self::Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), Failure> {
        self.target
            .log_density_and_gradient(workspace, points, log_densities, gradients)
    }
}

impl<T, F> fmt::Debug for Reporting<T, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Reporting")
            .field("names", &self.names)
            .finish_non_exhaustive()
    }
}
