//! One number and how far to trust it.

use std::f64::consts::LN_2;

use mc_simd::{exp_m1, ln, normal_quantile};

use super::{Warning, split_exp, times_power_of_two};
use crate::Error;
use crate::special::student_t_quantile;

/// A value with its standard error, its cost and any reasons to distrust it.
///
/// It keeps its own exponent, so [`log_value`](Self::log_value) and
/// [`relative_error`](Self::relative_error) stay right where the value is too small or too large
/// for an `f64`. It prints the digits that its error supports, then its warnings; the `{:#}`
/// format leaves the warnings out.
///
/// ```
/// use mc_classic::Estimate;
///
/// let estimate = Estimate::new(0.785_12, 0.001_3, 100_000).scaled(4.0);
/// assert_eq!(estimate.to_string(), "3.1405 ± 0.0052");
/// let (low, high) = estimate.interval();
/// assert!(low < std::f64::consts::PI && std::f64::consts::PI < high);
/// ```
#[derive(Clone, PartialEq)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimate {
    /// In units of 2^`exponent`, as is `error`.
    pub(super) value: f64,
    pub(super) error: f64,
    pub(super) exponent: f64,
    pub(super) spread: Spread,
    pub(super) evaluations: u64,
    pareto_k: Option<f64>,
    pub(super) warnings: Vec<Warning>,
}

/// The law that an interval comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Spread {
    Normal,
    Student {
        degrees_of_freedom: f64,
    },
    /// The error is the value that one hit in these trials would have given.
    NoHits {
        trials: f64,
    },
}

impl Estimate {
    /// The estimate with this value and standard error, made from so many evaluations.
    pub fn new(value: f64, standard_error: f64, evaluations: u64) -> Self {
        Self {
            value,
            error: standard_error,
            exponent: 0.0,
            spread: Spread::Normal,
            evaluations,
            pareto_k: None,
            warnings: Vec::new(),
        }
    }

    /// The estimate of a probability after `trials` independent trials without a hit. Its
    /// interval runs from 0 to about 3/`trials`, and its standard error is 1/`trials`.
    pub fn no_hits(trials: u64) -> Self {
        let count = trials.max(1) as f64;
        Self {
            spread: Spread::NoHits { trials: count },
            ..Self::new(0.0, 1.0 / count, trials)
        }
        .with_warning(Warning::NoHits)
    }

    /// The estimated value.
    pub fn value(&self) -> f64 {
        times_power_of_two(self.value, self.exponent)
    }

    /// The estimated standard deviation of the value.
    pub fn standard_error(&self) -> f64 {
        times_power_of_two(self.error, self.exponent)
    }

    /// The natural logarithm of the value's magnitude. Its standard error is
    /// [`relative_error`](Self::relative_error).
    pub fn log_value(&self) -> f64 {
        ln(self.value.abs()) + self.exponent * LN_2
    }

    /// The standard error over the value's magnitude; infinite for a value of 0 that has an error.
    pub fn relative_error(&self) -> f64 {
        if self.error == 0.0 {
            0.0
        } else {
            self.error / self.value.abs()
        }
    }

    /// The 95% confidence interval.
    pub fn interval(&self) -> (f64, f64) {
        self.unscaled(self.bounds(0.95))
    }

    /// The confidence interval at `level`, such as 0.99. It uses Student's t when the error
    /// comes from few draws or replicates.
    ///
    /// # Errors
    ///
    /// If `level` is not strictly between 0 and 1.
    pub fn interval_at(&self, level: f64) -> Result<(f64, f64), Error> {
        let holds = level > 0.0 && level < 1.0;
        crate::check::require(holds, "level", "strictly between 0 and 1", level)?;
        Ok(self.unscaled(self.bounds(level)))
    }

    fn unscaled(&self, (low, high): (f64, f64)) -> (f64, f64) {
        (
            times_power_of_two(low, self.exponent),
            times_power_of_two(high, self.exponent),
        )
    }

    /// The interval, in units of 2^`exponent`.
    pub(super) fn bounds(&self, level: f64) -> (f64, f64) {
        let tail = (1.0 - level) / 2.0;
        let reach = self.error
            * match self.spread {
                Spread::Normal => -normal_quantile(tail),
                Spread::Student { degrees_of_freedom } => {
                    -student_t_quantile(tail, degrees_of_freedom)
                }
                Spread::NoHits { trials } => {
                    // The largest p with (1 − p)ⁿ ≥ 1 − level, on the side that the sign of 0 marks.
                    let bound = (self.error * trials * exp_m1(ln(1.0 - level) / trials))
                        .copysign(self.value);
                    return (bound.min(0.0), bound.max(0.0));
                }
            };
        (self.value - reach, self.value + reach)
    }

    /// How far the 95% interval reaches from the value, in units of the larger of `absolute` and
    /// `relative` × |value|.
    pub(crate) fn reach_over(&self, absolute: f64, relative: f64) -> f64 {
        let (low, high) = self.bounds(0.95);
        match (high - self.value).max(self.value - low) {
            0.0 => 0.0,
            reach => {
                reach
                    / times_power_of_two(absolute, -self.exponent).max(relative * self.value.abs())
            }
        }
    }

    /// How many times the user's function was called.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// The shape of a Pareto fit to the heavier tail of the values or weights, if one could be
    /// made. Below 0.5 their variance is finite.
    pub fn pareto_k(&self) -> Option<f64> {
        self.pareto_k
    }

    /// The reasons to distrust this estimate; none for a healthy run.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The estimate of `factor` times the quantity.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        let (fraction, exponent) = libm::frexp(factor);
        self.rescaled(fraction, exponent.into())
    }

    /// The estimate of e^`log_factor` times the quantity, however small or large that is.
    #[must_use]
    pub fn scaled_by_exp(self, log_factor: f64) -> Self {
        if !log_factor.is_finite() {
            return self.scaled(mc_simd::exp(log_factor));
        }
        let (factor, exponent) = split_exp(log_factor);
        self.rescaled(factor, exponent)
    }

    /// The estimate times a value that has no error.
    pub(crate) fn times(self, exact: &Self) -> Self {
        self.rescaled(exact.value, exact.exponent)
    }

    /// Multiplies by `factor` × 2^`exponent`, and brings the stored numbers back near 1.
    pub(super) fn rescaled(mut self, factor: f64, exponent: f64) -> Self {
        let shift = libm::frexp(self.value.abs().max(self.error)).1;
        self.value = libm::scalbn(self.value, -shift) * factor;
        self.error = libm::scalbn(self.error, -shift) * factor.abs();
        self.exponent += exponent + f64::from(shift);
        self
    }

    /// The same estimate with intervals from Student's t, for an error that comes from
    /// `degrees_of_freedom` + 1 replicates. Less than one degree of freedom counts as one.
    #[must_use]
    pub fn with_degrees_of_freedom(self, degrees_of_freedom: f64) -> Self {
        let spread = match self.spread {
            Spread::NoHits { .. } => self.spread,
            // Here the two laws' quantiles agree to five digits.
            _ if degrees_of_freedom > 1e5 => Spread::Normal,
            _ => Spread::Student {
                degrees_of_freedom: degrees_of_freedom.max(1.0),
            },
        };
        Self { spread, ..self }
    }

    /// The same estimate with another cost, such as one that includes adaptation.
    #[must_use]
    pub fn with_evaluations(self, evaluations: u64) -> Self {
        Self {
            evaluations,
            ..self
        }
    }

    /// The same estimate with this tail shape. It adds no warning.
    #[must_use]
    pub fn with_pareto_k(self, pareto_k: Option<f64>) -> Self {
        Self { pareto_k, ..self }
    }

    /// The same estimate with `warning`, in place of any other of its kind.
    #[must_use]
    pub fn with_warning(mut self, warning: Warning) -> Self {
        self.warnings
            .retain(|other| std::mem::discriminant(other) != std::mem::discriminant(&warning));
        self.warnings.push(warning);
        self
    }
}
