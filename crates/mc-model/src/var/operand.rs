//! What may stand where a variable is expected.

use ndarray::{ArrayBase, ArrayView, Data, Dimension, Ix1, Ix2};

use super::{Shape, Var};
use crate::graph::Table;

/// A [`Var`], or data: a number, or a slice, array, `Vec` or ndarray of numbers or of rows.
///
/// Anything that takes `impl Into<Operand>` takes each of these. Data are copied.
#[derive(Clone, Debug)]
pub struct Operand<'m>(pub(crate) Source<'m>);

#[derive(Clone, Debug)]
pub enum Source<'m> {
    Var(Var<'m>),
    Number(f64),
    Data(Table, Shape),
    /// Rows of which the first has one length, and a later one another.
    Ragged([usize; 2]),
}

/// A number that can be data: a float, an integer, or a `bool` as 0 or 1.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that can be data",
    note = "to make one variable from several, use `Model::stack`; for data with gaps, use `Model::impute`"
)]
pub trait Datum: Copy {
    /// The number as an `f64`.
    fn value(self) -> f64;
}

macro_rules! data {
    ($($type:ty),*) => {$(
        impl Datum for $type {
            fn value(self) -> f64 {
                self as f64
            }
        }
    )*};
}

data!(f64, f32, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl Datum for bool {
    fn value(self) -> f64 {
        self.into()
    }
}

impl Operand<'_> {
    pub(crate) fn shape(&self) -> Shape {
        match self.0 {
            Source::Var(Var { shape, .. }) | Source::Data(_, shape) => shape,
            Source::Number(_) | Source::Ragged(_) => Shape::Scalar,
        }
    }

    fn data<'a, T: Datum + 'a>(values: impl IntoIterator<Item = &'a T>, shape: Shape) -> Self {
        Self(Source::Data(
            values.into_iter().map(|value| value.value()).collect(),
            shape,
        ))
    }

    fn array<T: Datum, D: Dimension>(array: ArrayView<'_, T, D>, shape: Shape) -> Self {
        // A slice knows its exact length, which saves a copy.
        match array.as_slice() {
            Some(values) => Self::data(values, shape),
            None => Self::data(array, shape),
        }
    }

    fn vector<T: Datum>(values: &[T]) -> Self {
        Self::data(values, Shape::vector(values.len()))
    }

    fn rows<T: Datum>(rows: &[impl AsRef<[T]>]) -> Self {
        let mut lengths = rows.iter().map(|row| row.as_ref().len());
        let columns = lengths.next().unwrap_or(0);
        match lengths.find(|&len| len != columns) {
            Some(len) => Self(Source::Ragged([columns, len])),
            None => Self::data(
                rows.iter().flat_map(AsRef::as_ref),
                Shape::matrix(rows.len(), columns),
            ),
        }
    }
}

impl<'m> From<Var<'m>> for Operand<'m> {
    fn from(var: Var<'m>) -> Self {
        Self(Source::Var(var))
    }
}

impl<'m> From<&Var<'m>> for Operand<'m> {
    fn from(var: &Var<'m>) -> Self {
        Self(Source::Var(*var))
    }
}

macro_rules! conversions {
    ($([$($generics:tt)*] |$value:ident: $type:ty| $operand:expr;)*) => {$(
        impl<T: Datum, $($generics)*> From<$type> for Operand<'_> {
            fn from($value: $type) -> Self {
                $operand
            }
        }
    )*};
}

conversions! {
    [] |value: T| Self(Source::Number(value.value()));
    [] |values: &[T]| Self::vector(values);
    [] |values: &Vec<T>| Self::vector(values);
    [] |values: Vec<T>| Self::vector(&values);
    [const N: usize] |values: &[T; N]| Self::vector(values);
    [const N: usize] |values: [T; N]| Self::vector(&values);
    [] |rows: &[Vec<T>]| Self::rows(rows);
    [] |rows: &Vec<Vec<T>>| Self::rows(rows);
    [] |rows: Vec<Vec<T>>| Self::rows(&rows);
    [const C: usize] |rows: Vec<[T; C]>| Self::rows(&rows);
    [const C: usize] |rows: &[[T; C]]| Self::rows(rows);
    [const C: usize] |rows: &Vec<[T; C]>| Self::rows(rows);
    [const R: usize, const C: usize] |rows: &[[T; C]; R]| Self::rows(rows);
    [const R: usize, const C: usize] |rows: [[T; C]; R]| Self::rows(&rows);
    [S: Data<Elem = T>] |array: &ArrayBase<S, Ix1, T>| Self::array(array.view(), Shape::vector(array.len()));
    [S: Data<Elem = T>] |array: ArrayBase<S, Ix1, T>| Self::from(&array);
    [S: Data<Elem = T>] |array: &ArrayBase<S, Ix2, T>| Self::array(array.view(), Shape::matrix(array.nrows(), array.ncols()));
    [S: Data<Elem = T>] |array: ArrayBase<S, Ix2, T>| Self::from(&array);
}
