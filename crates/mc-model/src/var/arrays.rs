//! Indexing, reshaping and sums.

use std::ops::{Bound, RangeBounds};

use foldhash::HashMap;

use super::{Operand, Shape, Side, Var};
use crate::graph::{Dense, Reduction};
use crate::{Error, Selection};

/// # Indexing and sums
///
/// Indices count from 0, while names count from 1: `beta.at(0)` is reported as `beta[1]`.
impl<'m> Var<'m> {
    /// Element `index` of a vector, or that row of a matrix.
    pub fn at(self, index: usize) -> Self {
        self.along_first("`at`", Some(index), |_, item| {
            Self::derive(&[self], item, |graph| {
                graph.slice(self.id, index * item.len(), item.len())
            })
        })
    }

    /// Each element of a vector, or each row of a matrix.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator {
        let len = self.shape.sides().first().map_or(1, |side| side.len);
        (0..len).map(move |index| self.at(index))
    }

    /// A range of a vector's elements or of a matrix's rows.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => Some(last.saturating_add(1)),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => None,
        };
        self.along_first(
            "`slice`",
            start.max(end.unwrap_or(0)).checked_sub(1),
            |side, item| {
                let Some(count) = end.unwrap_or(side.len).checked_sub(start) else {
                    return Self::mismatch(
                        "`slice`",
                        "a range that does not end before it starts",
                        &[self],
                    );
                };
                let shape = list_of(count, item);
                Self::derive(&[self], shape, |graph| {
                    graph.slice(self.id, start * item.len(), shape.len())
                })
            },
        )
    }

    /// The elements of a vector, or the rows of a matrix, at each of some indices.
    ///
    /// With [`Groups`](crate::Groups) it gives each row of the data its group's element. Labels
    /// are matched by their text, so the groups may come from other rows than the vector's own.
    pub fn take<'a>(self, selection: impl Into<Selection<'a>>) -> Self {
        let Selection { indices, labels } = selection.into();
        let own = self.shape.sides().first().and_then(|side| side.labels);
        let own = own.map(|own| self.model.labels(own));
        let places: Option<Vec<usize>> =
            match labels.zip(own).filter(|(labels, own)| **labels != **own) {
                None => None,
                Some((labels, own)) => {
                    let known: HashMap<&String, usize> = own.iter().zip(0..).collect();
                    match labels
                        .iter()
                        .map(|label| known.get(label).copied().ok_or(label))
                        .collect()
                    {
                        Ok(places) => Some(places),
                        Err(label) => {
                            return self.model.fail(Error::UnknownGroup {
                                variable: self.describe(),
                                label: label.clone(),
                            });
                        }
                    }
                }
            };
        let place = |row: usize| {
            places
                .as_ref()
                .map_or(indices[row], |places| places[indices[row]])
        };
        self.along_first("`take`", (0..indices.len()).map(place).max(), |_, item| {
            let width = item.len();
            Self::derive(&[self], list_of(indices.len(), item), |graph| {
                graph.arrange(self.id, [indices.len(), width], |row, column| {
                    place(row) * width + column
                })
            })
        })
    }

    /// Checks the `largest` index into the first side, and gives `then` that side and the shape
    /// of an item along it.
    fn along_first(
        self,
        operation: &str,
        largest: Option<usize>,
        then: impl FnOnce(Side, Shape) -> Self,
    ) -> Self {
        let (side, item) = match self.shape {
            Shape::Scalar => return Self::mismatch(operation, "a vector or a matrix", &[self]),
            Shape::Vector(side) => (side, Shape::Scalar),
            Shape::Matrix(rows, columns) => (rows, Shape::Vector(columns)),
        };
        match largest {
            Some(index) if index >= side.len => self.out_of_range(index, side),
            _ => then(side, item),
        }
    }

    pub(super) fn out_of_range(self, index: usize, side: Side) -> Self {
        self.model.fail(Error::Index {
            variable: self.describe(),
            index,
            len: side.len,
        })
    }

    /// The same elements, row after row, as a matrix.
    pub fn reshape(self, rows: usize, columns: usize) -> Self {
        let shape = Shape::matrix(rows, columns);
        if shape.len() != self.len() {
            return Self::mismatch(
                &format!("`reshape({rows}, {columns})`"),
                "that many elements",
                &[self],
            );
        }
        Self { shape, ..self }
    }

    /// A vector as a matrix of one column, so that it combines with each column of a matrix.
    pub fn as_column(self) -> Self {
        match self.shape {
            Shape::Scalar => self,
            Shape::Vector(side) => Self {
                shape: Shape::matrix(side, 1),
                ..self
            },
            Shape::Matrix(..) => Self::mismatch("`as_column`", "a vector", &[self]),
        }
    }

    pub(crate) fn reduce(self, kind: Reduction) -> Self {
        Self::derive(&[self], Shape::Scalar, |graph| {
            graph.reduce(kind, self.id, self.len())
        })
    }

    /// The sum of all elements.
    pub fn sum(self) -> Self {
        self.reduce(Reduction::Sum)
    }

    /// The mean of all elements.
    pub fn mean(self) -> Self {
        self.sum() / self.len()
    }

    /// Σ xᵢyᵢ, for two vectors.
    pub fn dot(self, other: impl Into<Operand<'m>>) -> Self {
        let other = self.adopt(other);
        match (self.shape, other.shape) {
            (Shape::Vector(a), Shape::Vector(b)) if a.matching(b).is_some() => (self * other).sum(),
            _ => Self::mismatch(
                "`dot`",
                "two vectors of one length, with the same groups",
                &[self, other],
            ),
        }
    }

    /// The sum of each row of a matrix, or the sum of a vector.
    pub fn row_sums(self) -> Self {
        let ([rows, columns], len) = (self.shape.grid(), self.len());
        Self::derive(&[self], self.shape.without_last(), |graph| {
            graph.scatter(
                self.id,
                (0..len).map(|index| index / columns).collect(),
                rows,
            )
        })
    }

    /// The running sums of a vector, or along each row of a matrix.
    pub fn cumulative_sum(self) -> Self {
        let [rows, columns] = self.shape.grid();
        Self::derive(&[self], self.shape, |graph| {
            graph.dense(Dense::CumulativeSum { rows, columns }, &[self.id])
        })
    }

    /// ln Σ eˣ over a vector, or over each row of a matrix, without overflow.
    pub fn log_sum_exp(self) -> Self {
        if let Shape::Matrix(rows, columns) = self.shape {
            let none = || Self {
                shape: Shape::Vector(rows),
                ..self.model.number(f64::NEG_INFINITY)
            };
            return (0..columns.len)
                .map(|column| self.column(column))
                .reduce(Self::log_add_exp)
                .unwrap_or_else(none);
        }
        let largest = self.reduce(Reduction::Max);
        let shift = largest.abs().less(f64::INFINITY).select(largest, 0.0);
        (self - shift).exp().sum().ln() + shift
    }

    /// eˣ scaled to sum to 1 over a vector, or over each row of a matrix.
    pub fn softmax(self) -> Self {
        (self - self.log_sum_exp().as_column()).exp()
    }
}

fn list_of(count: usize, item: Shape) -> Shape {
    match item {
        Shape::Vector(columns) => Shape::matrix(count, columns),
        _ => Shape::vector(count),
    }
}
