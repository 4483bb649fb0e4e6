//! Variables: the handles that a model's expressions are written with.

mod arrays;
mod elementwise;
mod external;
mod matrices;
mod operand;
mod operators;
mod shape;

use std::fmt;

pub use elementwise::Condition;
pub use operand::{Datum, Operand, Source};
pub use shape::{Shape, Side};

use crate::graph::{Graph, Id};
use crate::{Error, MAX_ELEMENTS, Model};

/// A scalar, vector or matrix in a [`Model`]: a parameter, data, or an expression of them.
///
/// It has no value while the model is built, so it is `Copy` and cannot be compared or branched
/// on; see [`Condition`]. A mistake, such as a shape mismatch, is kept by the model and returned
/// by [`Model::compile`].
///
/// `+`, `-`, `*`, `/` and the functions of numbers work element by element. A scalar combines
/// with anything, and a vector with a vector of its length or with each row of a matrix. A
/// matrix's side of length 1 stretches; see [`as_column`](Self::as_column).
///
/// It implements [`Real`](mc_simd::Real), so a formula written over that trait serves here too.
#[derive(Clone, Copy)]
pub struct Var<'m> {
    pub(crate) model: &'m Model,
    /// A node with one element for each of the shape's, or one for all.
    pub(crate) id: Id,
    pub(crate) shape: Shape,
    pub(crate) origin: Origin,
}

/// What a message calls a variable. The numbers are places among the model's names.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Unnamed,
    Named(u32),
    MadeFrom(u32),
}

impl Origin {
    /// That of something made from this.
    pub fn derived(self) -> Self {
        self.name().map_or(Self::Unnamed, Self::MadeFrom)
    }

    fn name(self) -> Option<u32> {
        match self {
            Self::Unnamed => None,
            Self::Named(name) | Self::MadeFrom(name) => Some(name),
        }
    }
}

impl<'m> Var<'m> {
    /// The number of elements, which is 1 for a scalar.
    pub fn len(self) -> usize {
        self.shape.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// No lengths for a scalar, one for a vector, and rows and columns for a matrix.
    pub fn shape(self) -> Vec<usize> {
        self.shape.sides().iter().map(|side| side.len).collect()
    }

    /// A variable made from `sources`, which are of one model, by `build`.
    pub(crate) fn derive(
        sources: &[Self],
        shape: Shape,
        build: impl FnOnce(&mut Graph) -> Id,
    ) -> Self {
        let model = sources[0].model;
        let name = sources.iter().find_map(|source| source.origin.name());
        let mut var = Self {
            model,
            id: Id::ZERO,
            shape,
            origin: name.map_or(Origin::Unnamed, Origin::MadeFrom),
        };
        if shape.len() > MAX_ELEMENTS {
            return model.fail(Error::Size {
                variable: var.describe(),
                len: shape.len(),
                limit: MAX_ELEMENTS,
            });
        }
        // After a mistake, nodes need not have the lengths of their shapes.
        if !model.has_failed() && shape.len() > 0 {
            var.id = build(&mut model.graph());
        }
        var
    }

    /// An elementwise function of `args`, which `build` gets at their common shape.
    pub(crate) fn combine<const N: usize>(
        operation: &str,
        args: [Self; N],
        build: impl FnOnce(&mut Graph, [Id; N]) -> Id,
    ) -> Self {
        match args
            .iter()
            .try_fold(Shape::Scalar, |shape, arg| shape.broadcast(arg.shape))
        {
            Some(shape) => Self::derive(&args, shape, |graph| {
                let ids = args.map(|arg| arg.stretched_id(graph, shape));
                build(graph, ids)
            }),
            None => Self::mismatch(
                operation,
                "shapes that broadcast, with the same groups",
                &args,
            ),
        }
    }

    fn stretched_id(self, graph: &mut Graph, shape: Shape) -> Id {
        let [rows, columns] = self.shape.grid();
        if [rows, columns] == shape.grid() {
            return self.id;
        }
        graph.arrange(self.id, shape.grid(), |row, column| {
            row % rows * columns + column % columns
        })
    }

    /// The variable at `shape`, if it broadcasts to that.
    pub(crate) fn stretched(self, shape: Shape) -> Option<Self> {
        let common = self.shape.broadcast(shape)?;
        let fits = common.grid() == shape.grid() && common.sides().len() == shape.sides().len();
        fits.then(|| Self::derive(&[self], common, |graph| self.stretched_id(graph, common)))
    }

    /// Records that `args` have the wrong shapes.
    pub(crate) fn mismatch(operation: &str, needs: &'static str, args: &[Self]) -> Self {
        let got: Vec<_> = args
            .iter()
            .map(|arg| format!("{} ({})", arg.describe(), arg.shape))
            .collect();
        args[0].model.fail(Error::Shape {
            operation: operation.into(),
            needs,
            got: got.join(" and "),
        })
    }

    /// Another argument of an operation on this variable.
    pub(crate) fn adopt(self, other: impl Into<Operand<'m>>) -> Self {
        self.model.adopt(other.into(), &|| {
            format!("the data combined with {}", self.describe())
        })
    }

    pub(crate) fn describe(self) -> String {
        match self.origin {
            Origin::Unnamed => "unnamed data".into(),
            Origin::Named(name) => format!("`{}`", self.model.name(name)),
            Origin::MadeFrom(name) => format!("an expression of `{}`", self.model.name(name)),
        }
    }

    /// Whether it depends on no parameter.
    pub(crate) fn is_fixed(self) -> bool {
        self.model.graph().is_fixed(self.id)
    }

    /// Whether all its elements are one node.
    pub(crate) fn is_uniform(self) -> bool {
        self.model.graph()[self.id].len == 1
    }

    /// The value of every element, if that is one constant.
    pub(crate) fn as_number(self) -> Option<f64> {
        self.model.graph().as_number(self.id)
    }

    /// The elements, if they depend on no parameter.
    pub(crate) fn values(self) -> Option<Vec<f64>> {
        let graph = self.model.graph();
        let fixed = graph.fixed(self.id)?;
        Some((0..self.len()).map(|index| fixed.at(index)).collect())
    }

    /// The index and value of the first fixed element that passes `test`.
    pub(crate) fn find(self, test: impl Fn(f64) -> bool) -> Option<(usize, f64)> {
        let graph = self.model.graph();
        let fixed = graph.fixed(self.id)?;
        (0..self.len().min(graph[self.id].len))
            .map(|index| (index, fixed.at(index)))
            .find(|found| test(found.1))
    }

    /// Records an error at the first fixed element that fails `test`.
    pub(crate) fn require(
        self,
        subject: &dyn Fn() -> String,
        rule: &str,
        test: impl Fn(f64) -> bool,
    ) {
        if let Some((index, value)) = self.find(|value| !test(value)) {
            self.refuse(subject, rule, index, value);
        }
    }

    /// Records an error at the first element where `broken` is fixed and holds.
    pub(crate) fn forbid(self, subject: &dyn Fn() -> String, rule: &str, broken: Condition<'m>) {
        let (broken, values) = (broken.0 + self.zeros(), self + broken.0.zeros());
        if let (Some((index, _)), Some(values)) = (
            broken.find(|truth| truth != 0.0),
            values.is_fixed().then_some(values),
        ) {
            let value = self
                .model
                .graph()
                .fixed(values.id)
                .map_or(f64::NAN, |fixed| fixed.at(index));
            values.refuse(subject, rule, index, value);
        }
    }

    fn refuse(self, subject: &dyn Fn() -> String, rule: &str, index: usize, value: f64) {
        let index = (self.shape != Shape::Scalar).then_some(index);
        self.model.fail(Error::Value {
            variable: subject(),
            rule: rule.into(),
            value,
            index,
        });
    }

    pub(crate) fn zeros(self) -> Self {
        Self {
            id: Id::ZERO,
            ..self
        }
    }
}

impl fmt::Debug for Var<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Var({}, {})", self.describe(), self.shape)
    }
}
