//! Printing only the digits that an error supports.

use std::f64::consts::{LN_10, LOG10_2};
use std::fmt;

use super::single::{Estimate, Spread};
use super::{split_exp, times_power_of_two};

/// Decimal exponents that are printed without a power of ten.
const PLAIN: std::ops::Range<f64> = -3.0..6.0;

impl Estimate {
    /// The power of ten to print apart from a stored `magnitude`, and the map from stored
    /// numbers to those printed before it.
    fn decimal_scale(&self, magnitude: f64) -> (f64, impl Fn(f64) -> f64) {
        let power = (libm::log10(magnitude) + self.exponent * LOG10_2).floor();
        let power = if PLAIN.contains(&power) || !power.is_finite() {
            0.0
        } else {
            power
        };
        let (factor, exponent) = split_exp(-power * LN_10);
        let exponent = exponent + self.exponent;
        (power, move |stored| {
            times_power_of_two(stored, exponent) * factor
        })
    }

    fn digits(&self) -> String {
        if let Spread::NoHits { .. } = self.spread {
            let (low, high) = self.bounds(0.95);
            let (power, printed) = self.decimal_scale(high - low);
            let bound = printed(high + low);
            let suffix = if power == 0.0 {
                String::new()
            } else {
                format!("e{power}")
            };
            return format!("0 (95% bound {bound:.*}{suffix})", decimals(bound));
        }
        if self.error == 0.0 && (self.value().is_normal() || self.value == 0.0) {
            return format!("{:?} ± 0", self.value());
        }
        let (power, printed) = self.decimal_scale(self.value.abs().max(self.error));
        let (mut value, mut error) = (printed(self.value), printed(self.error));
        let places = decimals(error);
        if error >= 100.0 && error.is_finite() {
            let unit = libm::exp10(libm::log10(error).floor() - 1.0);
            (value, error) = ((value / unit).round() * unit, (error / unit).round() * unit);
        }
        if power == 0.0 {
            format!("{value:.places$} ± {error:.places$}")
        } else {
            format!("({value:.places$} ± {error:.places$})e{power}")
        }
    }
}

/// The decimal places that show two significant digits of `x`.
fn decimals(x: f64) -> usize {
    (1.0 - libm::log10(x.abs()).floor()).clamp(0.0, 19.0) as usize
}

impl fmt::Debug for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The stored numbers are in units of a power of two, so they would mislead.
        let mut fields = formatter.debug_struct("Estimate");
        fields.field("value", &self.value());
        fields.field("standard_error", &self.standard_error());
        if self.value != 0.0 && !self.value().is_normal() {
            fields.field("log_value", &self.log_value());
            fields.field("relative_error", &self.relative_error());
        }
        fields
            .field("evaluations", &self.evaluations)
            .field("pareto_k", &self.pareto_k())
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.digits();
        if !formatter.alternate() {
            for warning in &self.warnings {
                text += &format!(" [warning: {warning}]");
            }
        }
        // `pad` would read a precision as a length to cut the text to.
        let width = formatter.width().unwrap_or(0);
        match formatter.align() {
            Some(fmt::Alignment::Right) => write!(formatter, "{text:>width$}"),
            Some(fmt::Alignment::Center) => write!(formatter, "{text:^width$}"),
            _ => write!(formatter, "{text:<width$}"),
        }
    }
}
