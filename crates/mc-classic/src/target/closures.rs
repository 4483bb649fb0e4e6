//! Targets from closures that write a vector for each point: a gradient, or values to report.

use std::fmt;

use super::{GradientTarget, Target};
use crate::{Failure, Points};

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
    log_density: impl Fn(&[f64], &mut [f64]) -> f64 + Sync,
) -> impl GradientTarget {
    try_from_gradient_fn(dimension, move |x, gradient| Ok(log_density(x, gradient)))
}

/// [`from_gradient_fn`] for a log density that may fail.
pub fn try_from_gradient_fn(
    dimension: usize,
    log_density: impl Fn(&[f64], &mut [f64]) -> Result<f64, Failure> + Sync,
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
pub fn reporting<T: Target, F: Fn(&[f64], &mut [f64]) + Sync>(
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

/// A point and the vector that is written for it.
type Scratch = [Vec<f64>; 2];

/// Calls `write` with each point's index, the point, and `width` zeros, which it fills and which
/// end up in `vectors`, coordinate by coordinate.
#[inline]
fn write_vectors(
    [transposed, vector]: &mut Scratch,
    points: Points<'_>,
    width: usize,
    vectors: &mut [f64],
    mut write: impl FnMut(usize, &[f64], &mut [f64]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    vector.resize(width, 0.0);
    points.try_for_each(transposed, |index, x| {
        let in_place = points.len() == 1 && !vectors.is_empty();
        let out = if in_place {
            &mut *vectors
        } else {
            &mut *vector
        };
        out.fill(0.0);
        write(index, x, out).map_err(|failure| failure.at(index))?;
        if !in_place {
            let places = vectors.iter_mut().skip(index).step_by(points.len());
            places.zip(&*vector).for_each(|(to, from)| *to = *from);
        }
        Ok(())
    })
}

struct GradientClosure<F> {
    dimension: usize,
    log_density: F,
}

impl<F: Fn(&[f64], &mut [f64]) -> Result<f64, Failure> + Sync> Target for GradientClosure<F> {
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
    F: Fn(&[f64], &mut [f64]) -> Result<f64, Failure> + Sync,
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

impl<T: Target, F: Fn(&[f64], &mut [f64]) + Sync> Target for Reporting<T, F> {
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

impl<T: GradientTarget, F: Fn(&[f64], &mut [f64]) + Sync> GradientTarget for Reporting<T, F> {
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
