//! Functions that come with their own derivatives.

use std::sync::Arc;

use mc_classic::Failure;

use super::{Shape, Var};
use crate::graph::{Op, ScalarFunction, Shared};

/// # Your own functions
///
/// These are called for one chain at a time, so they are slower than the functions above. They
/// must give the same result whenever they get the same input.
impl Var<'_> {
    /// `function` of each element, given its `derivative`.
    pub fn map(
        self,
        function: impl Fn(f64) -> f64 + Send + Sync + 'static,
        derivative: impl Fn(f64) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let slope: ScalarFunction = Shared(Arc::new(move |[x, ..]: [f64; 3]| derivative(x)));
        Self::call(
            [self],
            Shared(Arc::new(move |[x, ..]: [f64; 3]| function(x))),
            vec![slope],
        )
    }

    pub(crate) fn call<const N: usize>(
        args: [Self; N],
        value: ScalarFunction,
        slopes: Vec<ScalarFunction>,
    ) -> Self {
        Self::combine("a function", args, |graph, ids| {
            graph.call(&value, &Arc::new(slopes), &ids)
        })
    }

    /// A vector of `outputs` values that depend on all the elements, as from a solver.
    ///
    /// `function(x, values, jacobian)` writes the values, and the derivative of value i in `x[j]`
    /// at `jacobian[i * x.len() + j]`; both start as zeros. Its [`Failure`] goes to the sampler,
    /// which rejects the point or, if the failure is fatal, stops. Use
    /// [`Model::concat`](crate::Model::concat) to pass several variables.
    ///
    /// ```
    /// # use mc_model::prelude::*;
    /// # let m = Model::new();
    /// let point = m.sample_vector("point", 2, normal(0.0, 1.0));
    /// let distance = point.apply(1, |x, values, jacobian| {
    ///     values[0] = (x[0] * x[0] + x[1] * x[1]).sqrt();
    ///     jacobian.copy_from_slice(&[x[0] / values[0], x[1] / values[0]]);
    ///     Ok(())
    /// });
    /// m.observe("range", 1.5, normal(distance.at(0), 0.1));
    /// # m.compile()?;
    /// # Ok::<(), mc_model::Error>(())
    /// ```
    pub fn apply(
        self,
        outputs: usize,
        function: impl Fn(&[f64], &mut [f64], &mut [f64]) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Self {
        if self.is_empty() {
            return Self::mismatch("`apply`", "at least one element", &[self]);
        }
        let op = Op::External(Shared(Arc::new(move |x: &[f64], out: &mut [f64]| {
            let (values, jacobian) = out.split_at_mut(outputs);
            function(x, values, jacobian)
        })));
        let shape = Shape::vector(outputs.saturating_mul(1 + self.len()));
        let all = Self::derive(&[self], shape, |graph| {
            let input = graph.spread(self.id, self.len());
            graph.insert(op, &[input], shape.len())
        });
        all.slice(..outputs)
    }
}
