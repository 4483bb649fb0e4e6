//! Products, factors and solves.

use super::{Operand, Shape, Side, Var};
use crate::Error;
use crate::graph::{Dense, Graph, Id};

/// A data matrix with more rows is multiplied column by column, as a linear predictor.
const MOST_DENSE_ROWS: usize = 16;

/// # Matrices
impl<'m> Var<'m> {
    /// One column of a matrix.
    pub fn column(self, index: usize) -> Self {
        match self.shape {
            Shape::Matrix(_, columns) if index >= columns.len => self.out_of_range(index, columns),
            Shape::Matrix(rows, columns) => Self::derive(&[self], Shape::Vector(rows), |graph| {
                graph.gather(
                    self.id,
                    (0..rows.len).map(|row| row * columns.len + index).collect(),
                )
            }),
            _ => Self::mismatch("`column`", "a matrix", &[self]),
        }
    }

    /// The diagonal of a square matrix.
    pub fn diagonal(self) -> Self {
        self.if_square("`diagonal`", |side| {
            Self::derive(&[self], Shape::Vector(side), |graph| {
                graph.gather(
                    self.id,
                    (0..side.len).map(|row| row * (side.len + 1)).collect(),
                )
            })
        })
    }

    /// A square matrix with zeros above its diagonal.
    pub(crate) fn lower_triangle(self) -> Self {
        self.if_square("a triangular factor", |side| {
            Self::derive(&[self], self.shape, |graph| {
                graph.lower_triangle(self.id, side.len, 1.0)
            })
        })
    }

    /// The transpose of a matrix.
    pub fn transpose(self) -> Self {
        let Shape::Matrix(rows, columns) = self.shape else {
            return Self::mismatch("`transpose`", "a matrix", &[self]);
        };
        Self::derive(&[self], Shape::Matrix(columns, rows), |graph| {
            graph.transpose(self.id, rows.len, columns.len)
        })
    }

    /// The product of a matrix and a vector, a vector and a matrix, or two matrices.
    pub fn matmul(self, other: impl Into<Operand<'m>>) -> Self {
        let other = self.adopt(other);
        let (inner, shape) = match (self.shape, other.shape) {
            (Shape::Matrix(rows, a), Shape::Vector(b)) => (a.matching(b), Shape::Vector(rows)),
            (Shape::Vector(a), Shape::Matrix(b, columns)) => {
                (a.matching(b), Shape::Vector(columns))
            }
            (Shape::Matrix(rows, a), Shape::Matrix(b, columns)) => {
                (a.matching(b), Shape::Matrix(rows, columns))
            }
            _ => (None, Shape::Scalar),
        };
        let Some(Side { len: inner, .. }) = inner else {
            return Self::mismatch(
                "`matmul`",
                "a matrix, and as many columns on the left as rows on the right",
                &[self, other],
            );
        };
        let rows = self.shape.grid()[0];
        let is_design = rows > MOST_DENSE_ROWS && self.is_fixed() && !self.model.has_failed();
        match other.shape {
            Shape::Vector(_) if is_design => {
                let zeros = Self::derive(&[self, other], shape, |_| Id::ZERO);
                let columns = self.model.graph().columns(self.id, rows, inner);
                columns
                    .into_iter()
                    .zip(other.iter())
                    .fold(zeros, |sum, (id, factor)| {
                        sum + Self { id, ..zeros } * factor
                    })
            }
            Shape::Matrix(_, columns) if is_design && columns.len > 0 => {
                let products = (0..columns.len).map(|index| self.matmul(other.column(index)));
                Self {
                    shape,
                    ..self.model.stack(products).transpose()
                }
            }
            _ => Self::derive(&[self, other], shape, |graph| {
                graph.product(self.id, other.id, [rows, inner, shape.len() / rows])
            }),
        }
    }

    /// The lower triangular L with LLᵀ equal to this symmetric matrix, of which only the lower
    /// triangle is read.
    ///
    /// Where the matrix is not positive definite the factor is NaN, and so the density is zero.
    pub fn cholesky(self) -> Self {
        self.if_square("`cholesky`", |side| {
            let factor = Self::derive(&[self], self.shape, |graph| {
                graph.dense(Dense::Cholesky { order: side.len }, &[self.id])
            });
            match factor.find(f64::is_nan) {
                None => factor,
                Some(_) => self.model.fail(Error::Unsupported {
                    variable: self.describe(),
                    reason: "is not positive definite, so it has no Cholesky factor",
                }),
            }
        })
    }

    /// L⁻¹b for a vector or matrix b, where L is the lower triangle of this matrix.
    pub fn solve_lower(self, right: impl Into<Operand<'m>>) -> Self {
        self.solve(
            "`solve_lower`",
            self.adopt(right),
            |graph, lower, right, order, columns| {
                graph.dense(Dense::Solve { order, columns }, &[lower, right])
            },
        )
    }

    /// L⁻ᵀb for a vector or matrix b, where L is the lower triangle of this matrix.
    pub fn solve_lower_transposed(self, right: impl Into<Operand<'m>>) -> Self {
        self.solve(
            "`solve_lower_transposed`",
            self.adopt(right),
            Graph::solve_transposed,
        )
    }

    fn solve(
        self,
        operation: &str,
        right: Self,
        build: fn(&mut Graph, Id, Id, usize, usize) -> Id,
    ) -> Self {
        self.if_square(operation, |side| match right.shape {
            Shape::Vector(rows) | Shape::Matrix(rows, _) if side.matching(rows).is_some() => {
                Self::derive(&[self, right], right.shape, |graph| {
                    build(graph, self.id, right.id, side.len, right.len() / side.len)
                })
            }
            _ => Self::mismatch(operation, "as many rows on each side", &[self, right]),
        })
    }

    fn if_square(self, operation: &str, then: impl FnOnce(Side) -> Self) -> Self {
        match self.shape {
            Shape::Matrix(rows, columns) if rows.len == columns.len => then(rows),
            _ => Self::mismatch(operation, "a square matrix", &[self]),
        }
    }
}
