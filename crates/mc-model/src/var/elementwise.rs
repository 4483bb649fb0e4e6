//! Functions of each element, and comparisons.

use mc_simd::Real;

use super::{Operand, Source, Var};
use crate::graph::Function;

/// The result of comparing variables, element by element. Combine it with `&`, `|` and `!`.
///
/// It is not a `bool`, since the answer differs from one draw to the next. Use
/// [`select`](Self::select) where you would write `if`:
///
/// ```
/// # use mc_model::prelude::*;
/// # let m = Model::new();
/// let x = m.sample("x", normal(0.0, 1.0));
/// m.report("root", x.greater(0.0).select(x.sqrt(), 0.0));
/// ```
///
/// Neither of these compiles:
///
/// ```compile_fail,E0369
/// # use mc_model::prelude::*;
/// # let m = Model::new();
/// # let x = m.sample("x", normal(0.0, 1.0));
/// if x > 0.0 {}
/// ```
///
/// ```compile_fail,E0308
/// # use mc_model::prelude::*;
/// # let m = Model::new();
/// # let x = m.sample("x", normal(0.0, 1.0));
/// if x.greater(0.0) {}
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Condition<'m>(pub(crate) Var<'m>);

impl<'m> Condition<'m> {
    /// `if_true` where the condition holds, and `if_false` elsewhere.
    ///
    /// The side that is not chosen may be NaN or infinite: it reaches neither the result nor the
    /// gradient.
    pub fn select(
        self,
        if_true: impl Into<Operand<'m>>,
        if_false: impl Into<Operand<'m>>,
    ) -> Var<'m> {
        let args = [self.0, self.0.adopt(if_true), self.0.adopt(if_false)];
        Var::combine("`select`", args, |graph, ids| {
            graph.map(Function::Select, &ids)
        })
    }
}

macro_rules! unary {
    ($($name:ident $function:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        pub fn $name(self) -> Self {
            self.unary(Function::$function)
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $symbol:literal |$a:ident, $b:ident| $left:ident $function:ident $right:ident,)*) => {$(
        #[doc = concat!("Where `self ", $symbol, " other`.")]
        pub fn $name(self, other: impl Into<Operand<'m>>) -> Condition<'m> {
            let ($a, $b) = (self, self.adopt(other));
            Condition($left.binary(concat!("`", stringify!($name), "`"), Function::$function, $right))
        }
    )*};
}

/// # Functions of each element
impl<'m> Var<'m> {
    pub(crate) fn unary(self, function: Function) -> Self {
        Self::derive(&[self], self.shape, |graph| graph.map(function, &[self.id]))
    }

    pub(crate) fn binary(self, operation: &str, function: Function, other: Self) -> Self {
        Self::combine(operation, [self, other], |graph, ids| {
            graph.map(function, &ids)
        })
    }

    /// A function of two numbers and their decay.
    fn with_decay(self, function: Function, other: Self) -> Self {
        Self::combine("`log_add_exp`", [self, other], |graph, [a, b]| {
            let decay = graph.map(Function::Decay, &[a, b]);
            graph.map(function, &[a, b, decay])
        })
    }

    unary! {
        abs Abs "The absolute value.",
        square Square "x².",
        sqrt Sqrt "The square root.",
        exp Exp "eˣ.",
        exp_m1 ExpM1 "eˣ − 1, accurate near 0.",
        ln Ln "The natural logarithm.",
        ln_1p Ln1p "ln(1 + x), accurate near 0.",
        sin Sin "The sine.",
        cos Cos "The cosine.",
        ln_gamma LnGamma "ln |Γ(x)|.",
        normal_ln_cdf NormalLnCdf "ln Φ(x), the logarithm of the standard normal CDF.",
    }

    /// x to a whole power.
    pub fn powi(self, exponent: i32) -> Self {
        let (mut power, mut base) = (self.zeros() + 1.0, self);
        let mut bits = exponent.unsigned_abs();
        while bits > 0 {
            if bits & 1 == 1 {
                power *= base;
            }
            (base, bits) = (base.square(), bits >> 1);
        }
        if exponent < 0 { 1.0 / power } else { power }
    }

    /// x to any power. Unless that is a constant whole number, x must not be negative.
    pub fn powf(self, exponent: impl Into<Operand<'m>>) -> Self {
        match exponent.into() {
            Operand(Source::Number(exponent)) if exponent == f64::from(exponent as i32) => {
                self.powi(exponent as i32)
            }
            exponent => self.ln().ln_power(self.adopt(exponent)).exp(),
        }
    }

    /// The tangent.
    pub fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// The inverse tangent.
    pub fn atan(self) -> Self {
        self.map(libm::atan, |x| 1.0 / (1.0 + x * x))
    }

    /// The hyperbolic sine.
    pub fn sinh(self) -> Self {
        (self.exp_m1() - (-self).exp_m1()) * 0.5
    }

    /// The hyperbolic cosine.
    pub fn cosh(self) -> Self {
        (self.exp() + (-self).exp()) * 0.5
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        let fall = (self.abs() * -2.0).exp_m1();
        self.less(0.0).select(fall, -fall) / (fall + 2.0)
    }

    /// 1/(1 + e⁻ˣ). The logarithms of it and of 1 minus it stay accurate for any x.
    pub fn logistic(self) -> Self {
        self.with_decay(Function::Share, self.constant(0.0))
    }

    /// ln(x/(1 − x)), the inverse of [`logistic`](Self::logistic).
    pub fn logit(self) -> Self {
        self.ln() - (-self).ln_1p()
    }

    /// ln(1 + eˣ), without overflow.
    pub fn softplus(self) -> Self {
        self.log_add_exp(0.0)
    }

    /// ln(eˣ + eʸ), without overflow.
    pub fn log_add_exp(self, other: impl Into<Operand<'m>>) -> Self {
        self.with_decay(Function::LogAddExp, self.adopt(other))
    }

    /// Φ(x), the standard normal CDF. The logarithms of it and of 1 minus it stay accurate for
    /// any x.
    pub fn normal_cdf(self) -> Self {
        self.normal_ln_cdf().exp()
    }

    /// The larger of the two.
    pub fn max(self, other: impl Into<Operand<'m>>) -> Self {
        self.at_least(self.adopt(other))
    }

    /// The smaller of the two.
    pub fn min(self, other: impl Into<Operand<'m>>) -> Self {
        self.at_most(self.adopt(other))
    }

    comparisons! {
        less "<" |a, b| a Less b,
        less_equal "<=" |a, b| a LessEqual b,
        greater ">" |a, b| b Less a,
        greater_equal ">=" |a, b| b LessEqual a,
        equal "==" |a, b| a Equal b,
    }
}
