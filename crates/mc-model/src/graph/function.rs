//! The elementwise functions, each written once for constants and for lanes.

use mc_simd::{Real, digamma, normal_ln_cdf_slope};

/// Something that uses a function's formula, such as a loop over a tile.
pub trait Visitor<T> {
    type Output;

    fn visit(self, formula: impl Fn(T, T, T) -> T) -> Self::Output;
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($a:pat, $b:pat, $c:pat) => $formula:expr,)*) => {
        /// A function of one to three numbers. Truth values are 0 and 1.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($(#[$doc])* $name,)*
        }

        impl Function {
            /// Hands the formula to `visitor`, so that the choice is made outside its loop.
            #[inline(always)]
            pub fn accept<T: Real, V: Visitor<T>>(self, visitor: V) -> V::Output {
                match self {
                    $(Self::$name => visitor.visit(#[inline(always)] |$a: T, $b: T, $c: T| $formula),)*
                }
            }
        }
    };
}

functions! {
    Copy(a, _, _) => a,
    Neg(a, _, _) => -a,
    Add(a, b, _) => a + b,
    Sub(a, b, _) => a - b,
    Mul(a, b, _) => a * b,
    Div(a, b, _) => a / b,
    MulAdd(a, b, c) => a.mul_add(b, c),
    /// See [`chain`].
    Chain(a, b, _) => chain(a, b),
    ChainAdd(a, b, c) => chain_add(a, b, c),
    Square(a, _, _) => a * a,
    Sqrt(a, _, _) => a.sqrt(),
    Abs(a, _, _) => a.abs(),
    Less(a, b, _) => truth(a, a.less(b)),
    LessEqual(a, b, _) => truth(a, a.less_equal(b)),
    Equal(a, b, _) => truth(a, a.equal(b)),
    Select(a, b, c) => T::select(is_zero(a), c, b),
    Exp(a, _, _) => a.exp(),
    ExpM1(a, _, _) => a.exp_m1(),
    Ln(a, _, _) => a.ln(),
    Ln1p(a, _, _) => a.ln_1p(),
    Sin(a, _, _) => a.sin_cos().0,
    Cos(a, _, _) => a.sin_cos().1,
    LnGamma(a, _, _) => a.ln_gamma(),
    Digamma(a, _, _) => digamma(a),
    NormalLnCdf(a, _, _) => a.normal_ln_cdf(),
    NormalLnCdfSlope(a, _, _) => normal_ln_cdf_slope(a),
    /// exp(−|a − b|): the one exponential that the next two share with their derivatives.
    Decay(a, b, _) => T::select(a.equal(b), a.constant(0.0), -(a - b).abs()).exp(),
    /// ln(eᵃ + eᵇ), given their decay.
    LogAddExp(a, b, decay) => a.at_least(b) + decay.ln_1p(),
    /// eᵃ/(eᵃ + eᵇ), given their decay.
    Share(a, b, decay) => T::select(a.less(b), decay, a.constant(1.0)) / (decay + 1.0),
}

#[inline(always)]
fn is_zero<T: Real>(x: T) -> T::Mask {
    x.equal(x.constant(0.0))
}

#[inline(always)]
fn truth<T: Real>(like: T, mask: T::Mask) -> T {
    T::select(mask, like.constant(1.0), like.constant(0.0))
}

/// The product of the chain rule, in which zero times anything is zero. It keeps a NaN that the
/// density does not depend on out of the gradient.
#[inline(always)]
fn chain<T: Real>(a: T, b: T) -> T {
    T::select(is_zero(a) | is_zero(b), a.constant(0.0), a * b)
}

/// [`chain`] plus `term`.
#[inline(always)]
pub fn chain_add<T: Real>(a: T, b: T, term: T) -> T {
    T::select(is_zero(a) | is_zero(b), term, a.mul_add(b, term))
}
