//! Scalars, vectors and matrices, and how they broadcast.

use std::fmt;

/// One side of a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side {
    pub len: usize,
    /// The place of its labels among the model's.
    pub labels: Option<u32>,
}

impl From<usize> for Side {
    fn from(len: usize) -> Self {
        Self { len, labels: None }
    }
}

impl Side {
    /// The side that both are, if their lengths and any labels agree.
    pub fn matching(self, other: Self) -> Option<Self> {
        let clash = self.labels.zip(other.labels).is_some_and(|(a, b)| a != b);
        (self.len == other.len && !clash).then_some(Self {
            labels: self.labels.or(other.labels),
            ..self
        })
    }

    fn stretching(self, other: Self) -> Option<Self> {
        match (self.len, other.len) {
            (1, len) if len != 1 => Some(other),
            (len, 1) if len != 1 => Some(self),
            _ => self.matching(other),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Vector(Side),
    Matrix(Side, Side),
}

impl Shape {
    pub fn vector(len: impl Into<Side>) -> Self {
        Self::Vector(len.into())
    }

    pub fn matrix(rows: impl Into<Side>, columns: impl Into<Side>) -> Self {
        Self::Matrix(rows.into(), columns.into())
    }

    /// Rows and columns, where a vector is one row.
    pub fn grid(self) -> [usize; 2] {
        match self {
            Self::Scalar => [1, 1],
            Self::Vector(side) => [1, side.len],
            Self::Matrix(rows, columns) => [rows.len, columns.len],
        }
    }

    pub fn len(self) -> usize {
        let [rows, columns] = self.grid();
        rows.saturating_mul(columns)
    }

    pub fn sides(self) -> Vec<Side> {
        match self {
            Self::Scalar => vec![],
            Self::Vector(side) => vec![side],
            Self::Matrix(rows, columns) => vec![rows, columns],
        }
    }

    /// The shape with one element in place of each row.
    pub fn without_last(self) -> Self {
        match self {
            Self::Matrix(rows, _) => Self::Vector(rows),
            _ => Self::Scalar,
        }
    }

    /// The shape of an elementwise result.
    pub fn broadcast(self, other: Self) -> Option<Self> {
        Some(match (self, other) {
            (Self::Scalar, shape) | (shape, Self::Scalar) => shape,
            (Self::Vector(a), Self::Vector(b)) => Self::Vector(a.matching(b)?),
            (Self::Matrix(rows, columns), Self::Vector(side))
            | (Self::Vector(side), Self::Matrix(rows, columns)) => {
                Self::Matrix(rows, columns.stretching(side)?)
            }
            (Self::Matrix(a, b), Self::Matrix(c, d)) => {
                Self::Matrix(a.stretching(c)?, b.stretching(d)?)
            }
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar => write!(formatter, "a scalar"),
            Self::Vector(side) => write!(formatter, "a vector of {}", side.len),
            Self::Matrix(rows, columns) => {
                write!(formatter, "a {} × {} matrix", rows.len, columns.len)
            }
        }
    }
}
