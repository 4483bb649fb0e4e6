//! Making variables from data and from other variables.

use super::Model;
use crate::graph::Id;
use crate::var::Shape;
use crate::{Operand, Var};

/// # Data and arrays
impl Model {
    /// Data as a variable, with a name for messages.
    ///
    /// Slices and arrays combine with variables directly, so you need this only to call a
    /// variable's methods on data. Whatever depends on data alone is computed once.
    pub fn data<'a>(&self, name: &str, values: impl Into<Operand<'a>>) -> Var<'_> {
        let subject = || format!("`{name}`");
        let var = self.adopt(values.into(), &subject);
        var.require(&subject, "finite", f64::is_finite);
        Var {
            origin: self.claim(name),
            ..var
        }
    }

    /// The identity matrix.
    pub fn identity(&self, order: usize) -> Var<'_> {
        Var::derive(&[self.number(0.0)], Shape::matrix(order, order), |graph| {
            graph.data(
                (0..order * order)
                    .map(|index| f64::from(index % (order + 1) == 0))
                    .collect(),
            )
        })
    }

    /// A vector from scalars, or a matrix from its rows.
    pub fn stack<'a>(&self, items: impl IntoIterator<Item: Into<Operand<'a>>>) -> Var<'_> {
        let items = self.adopt_all("`stack`", items);
        let first = items.first().map_or(Shape::Scalar, |first| first.shape);
        let fits = |item: &&Var<'_>| {
            item.shape.sides().len() == first.sides().len() && item.shape.broadcast(first).is_some()
        };
        match (first, items.iter().find(|item| !fits(item))) {
            (Shape::Scalar, None) => self.join(&items, Shape::vector(items.len())),
            (Shape::Vector(columns), None) => {
                self.join(&items, Shape::matrix(items.len(), columns))
            }
            (_, misfit) => {
                let shown: Vec<_> = items.first().into_iter().chain(misfit).copied().collect();
                Var::mismatch("`stack`", "scalars, or vectors of one length", &shown)
            }
        }
    }

    /// One vector of all the elements of `parts`. A matrix gives its rows one after another.
    pub fn concat<'a>(&self, parts: impl IntoIterator<Item: Into<Operand<'a>>>) -> Var<'_> {
        let parts = self.adopt_all("`concat`", parts);
        self.join(
            &parts,
            Shape::vector(parts.iter().map(|part| part.len()).sum::<usize>()),
        )
    }

    fn adopt_all<'a>(
        &self,
        operation: &str,
        items: impl IntoIterator<Item: Into<Operand<'a>>>,
    ) -> Vec<Var<'_>> {
        items
            .into_iter()
            .map(|item| self.adopt(item.into(), &|| format!("the data given to {operation}")))
            .collect()
    }

    fn join<'m>(&'m self, parts: &[Var<'m>], shape: Shape) -> Var<'m> {
        if parts.is_empty() {
            return self.unnamed(Id::ZERO, shape);
        }
        Var::derive(parts, shape, |graph| {
            graph.concat(
                &parts
                    .iter()
                    .map(|part| (part.id, part.len()))
                    .collect::<Vec<_>>(),
            )
        })
    }
}
