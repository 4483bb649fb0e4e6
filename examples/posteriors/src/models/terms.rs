//! Priors and Jacobians that several models share. Each gives its log density and its derivative.

/// N(0, sd) on x.
pub(super) fn normal(x: f64, sd: f64) -> (f64, f64) {
    let slope = -x * (1.0 / (sd * sd));
    (0.5 * x * slope, slope)
}

/// A prior on a scale σ = exp u.
#[derive(Clone, Copy, Debug)]
pub(super) enum ScalePrior {
    Flat,
    HalfNormal(f64),
    HalfCauchy(f64),
}

impl ScalePrior {
    /// The term for u, with its log Jacobian.
    pub fn at(self, u: f64, sigma: f64) -> (f64, f64) {
        let square = |scale: f64| sigma * sigma * (1.0 / (scale * scale));
        match self {
            Self::Flat => (u, 1.0),
            Self::HalfNormal(scale) => (u - 0.5 * square(scale), 1.0 - square(scale)),
            Self::HalfCauchy(scale) => {
                let height = 1.0 + square(scale);
                (u - height.ln(), 2.0 / height - 1.0)
            }
        }
    }
}

/// w = 1/(1 + exp(−u)) and 1 − w, each without cancellation, and their logarithms.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub part: f64,
    pub rest: f64,
    pub log_part: f64,
    pub log_rest: f64,
}

impl Share {
    #[inline]
    pub fn new(u: f64) -> Self {
        let odds = (-u.abs()).exp();
        let larger = 1.0 / (1.0 + odds);
        let log_larger = larger.ln();
        let pick = |positive, a, b| std::hint::select_unpredictable(positive, a, b);
        Self {
            part: larger * pick(u > 0.0, 1.0, odds),
            rest: larger * pick(u > 0.0, odds, 1.0),
            log_part: log_larger + u.min(0.0),
            log_rest: log_larger - u.max(0.0),
        }
    }

    /// The term for u of a Beta(a, b) prior on w, with its log Jacobian.
    pub fn beta(self, a: f64, b: f64) -> (f64, f64) {
        (
            a * self.log_part + b * self.log_rest,
            a * self.rest - b * self.part,
        )
    }
}
