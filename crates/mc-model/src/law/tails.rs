//! Log tail probabilities that have no lane form.

use std::sync::Arc;

use mc_classic::distr::formula;
use mc_classic::special::{beta_cdf, beta_survival, gamma_cdf, gamma_survival, student_t_cdf};
use mc_simd::{exp, ln};

use crate::Var;
use crate::graph::{ScalarFunction, Shared};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// P(X ≤ x).
    Lower,
    /// P(X > x).
    Upper,
}

impl Tail {
    pub fn other(self) -> Self {
        self.pick(Self::Upper, Self::Lower)
    }

    pub fn pick<T>(self, lower: T, upper: T) -> T {
        match self {
            Self::Lower => lower,
            Self::Upper => upper,
        }
    }

    /// The point whose lower tail, under a symmetric law, is this tail at `z`.
    pub fn mirror(self, z: Var<'_>) -> Var<'_> {
        self.pick(z, -z)
    }

    /// This tail, from the logarithm of the upper one.
    pub fn given_upper(self, ln_upper: Var<'_>) -> Var<'_> {
        self.pick((-ln_upper.exp_m1()).ln(), ln_upper)
    }
}

/// The logarithm of a tail. Where that has underflowed, the first term of its continued fraction,
/// the density times `reach`, keeps a sampler that starts there heading the right way.
fn ln_or_first_term(tail: f64, log_density: impl FnOnce() -> f64, reach: f64) -> f64 {
    if tail < 1e-300 {
        log_density() + ln(reach)
    } else {
        ln(tail)
    }
}

/// That of a gamma law of unit scale.
pub fn gamma<'m>(tail: Tail, x: Var<'m>, shape: Var<'m>) -> Var<'m> {
    let log_density = |[x, a, _]: [f64; 3]| formula::gamma(a, 1.0)(x);
    traced(tail, [x, shape], log_density, move |args @ [x, a, _]| {
        let reach = tail.pick(x / a / (1.0 - x / (a + 1.0)), 1.0 / (1.0 + (1.0 - a) / x));
        ln_or_first_term(
            tail.pick::<fn(_, _) -> _>(gamma_cdf, gamma_survival)(x, a),
            || log_density(args),
            reach,
        )
    })
}

pub fn beta<'m>(tail: Tail, x: Var<'m>, alpha: Var<'m>, beta: Var<'m>) -> Var<'m> {
    let log_density = |[x, a, b]: [f64; 3]| formula::beta(a, b)(x);
    traced(
        tail,
        [x, alpha, beta],
        log_density,
        move |args @ [x, a, b]| {
            let (distance, near) = tail.pick((x, a), (1.0 - x, b));
            let reach = x * (1.0 - x) / near / (1.0 - (a + b) * distance / (near + 1.0));
            ln_or_first_term(
                tail.pick::<fn(_, _, _) -> _>(beta_cdf, beta_survival)(x, a, b),
                || log_density(args),
                reach,
            )
        },
    )
}

pub fn student_t<'m>(tail: Tail, t: Var<'m>, nu: Var<'m>) -> Var<'m> {
    let log_density = |[t, nu, _]: [f64; 3]| formula::student_t(nu, 0.0, 1.0)(t);
    traced(
        Tail::Lower,
        [tail.mirror(t), nu],
        log_density,
        move |args @ [t, nu, _]| {
            ln_or_first_term(
                student_t_cdf(t, nu),
                || log_density(args),
                (nu / t + t).abs() / nu,
            )
        },
    )
}

/// A log tail as a function of the point and then of positive shapes.
///
/// The derivatives in the shapes have no closed form, so they are differences of fourth order,
/// good to about eight digits. That affects only a sampler's efficiency.
fn traced<'m, const N: usize>(
    tail: Tail,
    args: [Var<'m>; N],
    log_density: fn([f64; 3]) -> f64,
    ln_tail: impl Fn([f64; 3]) -> f64 + Copy + Send + Sync + 'static,
) -> Var<'m> {
    let slope = |position: usize| -> ScalarFunction {
        Shared(Arc::new(move |args: [f64; 3]| {
            if position == 0 {
                return tail.pick(1.0, -1.0) * exp(log_density(args) - ln_tail(args));
            }
            let step = 0.005 * args[position].min(args[position].sqrt());
            let moved = |steps: f64| {
                let mut args = args;
                args[position] += steps * step;
                ln_tail(args)
            };
            (8.0 * (moved(1.0) - moved(-1.0)) - (moved(2.0) - moved(-2.0))) / (12.0 * step)
        }))
    };
    Var::call(args, Shared(Arc::new(ln_tail)), (0..N).map(slope).collect())
}
