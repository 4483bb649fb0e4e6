//! Rust's operators, and the number trait, for variables.

use std::ops::{
    Add, AddAssign, BitAnd, BitOr, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

use mc_simd::Real;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::{Condition, Datum, Operand, Var};
use crate::graph::{Function, Id};

macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident $symbol:literal),*) => {$(
        impl<'m, T: Into<Operand<'m>>> $trait<T> for Var<'m> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary($symbol, Function::$trait, self.adopt(other))
            }
        }

        impl<'m, T: Into<Operand<'m>>> $assign_trait<T> for Var<'m> {
            fn $assign(&mut self, other: T) {
                *self = (*self).$method(other);
            }
        }

        operators!(@left $trait $method
            [] f64, [T: Datum] &[T], [T: Datum] &Vec<T>, [T: Datum, const N: usize] &[T; N],
            [T: Datum] Vec<T>, [T: Datum, const N: usize] [T; N],
            [] &Array1<f64>, [] &Array2<f64>, [] ArrayView1<'_, f64>, [] ArrayView2<'_, f64>
        );
    )*};
    (@left $trait:ident $method:ident $([$($generics:tt)*] $type:ty),*) => {$(
        impl<'m, $($generics)*> $trait<Var<'m>> for $type {
            type Output = Var<'m>;

            fn $method(self, other: Var<'m>) -> Var<'m> {
                other.adopt(self).$method(other)
            }
        }
    )*};
}

operators!(
    Add add AddAssign add_assign "`+`",
    Sub sub SubAssign sub_assign "`-`",
    Mul mul MulAssign mul_assign "`*`",
    Div div DivAssign div_assign "`/`"
);

impl Neg for Var<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Function::Neg)
    }
}

impl BitAnd for Condition<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0.binary("`&`", Function::Chain, self.0.adopt(other.0)))
    }
}

impl BitOr for Condition<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(Var::combine(
            "`|`",
            [self.0, self.0.adopt(other.0)],
            |graph, [a, b]| match b {
                Id::ZERO => a,
                _ => graph.map(Function::Select, &[a, Id::ONE, b]),
            },
        ))
    }
}

impl Not for Condition<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self(1.0 - self.0)
    }
}

macro_rules! forward {
    ($($name:ident($($other:ident)?) -> $output:ty),*) => {$(
        fn $name(self $(, $other: Self)?) -> $output {
            Var::$name(self $(, $other)?)
        }
    )*};
}

impl<'m> Real for Var<'m> {
    type Mask = Condition<'m>;

    fn constant(self, value: f64) -> Self {
        self.model.number(value)
    }

    fn select(mask: Condition<'m>, if_true: Self, if_false: Self) -> Self {
        mask.select(if_true, if_false)
    }

    /// Always true, since the values are not known yet.
    fn any(_: Condition<'m>) -> bool {
        true
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    fn ln_power(self, power: Self) -> Self {
        self.binary("a power", Function::Chain, self.adopt(power))
    }

    forward!(
        less(other) -> Condition<'m>, less_equal(other) -> Condition<'m>, equal(other) -> Condition<'m>,
        abs() -> Self, sqrt() -> Self, exp() -> Self, exp_m1() -> Self, ln() -> Self, ln_1p() -> Self,
        ln_gamma() -> Self, normal_ln_cdf() -> Self, softplus() -> Self, log_add_exp(other) -> Self
    );
}
