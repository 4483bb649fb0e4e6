//! Functions to integrate, and the ways to make one from a closure.
//!
//! | Your function | Use |
//! |---|---|
//! | One value at a point | [`from_fn`] |
//! | One value at a point, or an error | [`try_from_fn`] |
//! | Several values at a point | [`from_vector_fn`] |
//! | One value at each point of a block, for speed | [`from_block_fn`] |
//! | Anything else, such as one with scratch space | Implement [`Integrand`] |

use crate::points::write_column;
use crate::{Failure, Points};

/// A function with one or more outputs, evaluated a block of points at a time.
///
/// A value must depend on its own point alone: blocks are cut up differently on different
/// numbers of threads.
pub trait Integrand: Send + Sync {
    /// Scratch space. Each worker gets its own.
    type Workspace: Send;

    /// The number of coordinates of a point.
    fn dimension(&self) -> usize;

    /// The number of values at a point.
    fn outputs(&self) -> usize {
        1
    }

    /// A name for each output, or none.
    fn output_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// Makes one worker's scratch space.
    fn workspace(&self) -> Self::Workspace;

    /// Writes the first output at every point to `values`, then the second, and so on.
    ///
    /// # Errors
    ///
    /// If a point has no value; see [`Failure::at`].
    fn evaluate(
        &self,
        workspace: &mut Self::Workspace,
        points: Points<'_>,
        values: &mut [f64],
    ) -> Result<(), Failure>;
}

impl<F: Integrand + ?Sized> Integrand for &F {
    type Workspace = F::Workspace;

    fn dimension(&self) -> usize {
        (**self).dimension()
    }

    fn outputs(&self) -> usize {
        (**self).outputs()
    }

    fn output_names(&self) -> Vec<String> {
        (**self).output_names()
    }

    fn workspace(&self) -> F::Workspace {
        (**self).workspace()
    }

    fn evaluate(
        &self,
        workspace: &mut F::Workspace,
        points: Points<'_>,
        values: &mut [f64],
    ) -> Result<(), Failure> {
        (**self).evaluate(workspace, points, values)
    }
}

/// The integrand with the value `function(x)`.
pub fn from_fn(dimension: usize, function: impl Fn(&[f64]) -> f64 + Send + Sync) -> impl Integrand {
    try_from_fn(
        dimension,
        #[inline(always)]
        move |x| Ok(function(x)),
    )
}

/// The integrand with the value `function(x)`, which may fail.
pub fn try_from_fn(
    dimension: usize,
    function: impl Fn(&[f64]) -> Result<f64, Failure> + Send + Sync,
) -> impl Integrand {
    Closure::new(
        dimension,
        Vec::new(),
        #[inline(always)]
        move |[scratch, _], points, values| {
            let Some(x) = points.as_single() else {
                return evaluate_each(&function, scratch, points, values);
            };
            values[0] = function(x).map_err(|failure| failure.at(0))?;
            Ok(())
        },
    )
}

/// Kept apart, so that a Markov chain's call for one point is short enough to inline.
#[inline(never)]
fn evaluate_each(
    function: &impl Fn(&[f64]) -> Result<f64, Failure>,
    scratch: &mut Vec<f64>,
    points: Points<'_>,
    values: &mut [f64],
) -> Result<(), Failure> {
    let values = &mut values[..points.len()];
    points.try_for_each(
        scratch,
        #[inline(always)]
        |index, x| {
            values[index] = function(x).map_err(|failure| failure.at(index))?;
            Ok(())
        },
    )
}

/// The integrand with one output for each of `names`, which `function(x, outputs)` writes.
pub fn from_vector_fn(
    dimension: usize,
    names: impl IntoIterator<Item: Into<String>>,
    function: impl Fn(&[f64], &mut [f64]) + Send + Sync,
) -> impl Integrand {
    let names: Vec<String> = names.into_iter().map(Into::into).collect();
    let outputs = names.len();
    let closure = Closure::new(dimension, names, move |[scratch, tile], points, values| {
        points.try_for_each(scratch, |index, x| {
            write_column(tile, (values, outputs, points.len()), index, |column| {
                function(x, column);
                Ok(())
            })
        })
    });
    Closure { outputs, ..closure }
}

/// The integrand whose value at every point of a block `function(points, values)` writes.
/// `values` starts as zeros.
pub fn from_block_fn(
    dimension: usize,
    function: impl Fn(Points<'_>, &mut [f64]) + Send + Sync,
) -> impl Integrand {
    Closure::new(dimension, Vec::new(), move |_, points, values| {
        values.fill(0.0);
        function(points, values);
        Ok(())
    })
}

type Scratch = [Vec<f64>; 2];

struct Closure<F> {
    dimension: usize,
    outputs: usize,
    names: Vec<String>,
    evaluate: F,
}

impl<F: Fn(&mut Scratch, Points<'_>, &mut [f64]) -> Result<(), Failure>> Closure<F> {
    fn new(dimension: usize, names: Vec<String>, evaluate: F) -> Self {
        Self {
            dimension,
            outputs: 1,
            names,
            evaluate,
        }
    }
}

impl<F> Integrand for Closure<F>
where
    F: Fn(&mut Scratch, Points<'_>, &mut [f64]) -> Result<(), Failure> + Send + Sync,
{
    type Workspace = Scratch;

    fn dimension(&self) -> usize {
        self.dimension
    }

    fn outputs(&self) -> usize {
        self.outputs
    }

    fn output_names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn workspace(&self) -> Scratch {
        Scratch::default()
    }

    #[inline]
    fn evaluate(
        &self,
        scratch: &mut Scratch,
        points: Points<'_>,
        values: &mut [f64],
    ) -> Result<(), Failure> {
        (self.evaluate)(scratch, points, values)
    }
}
