//! Estimates of several quantities from the same draws.

use std::fmt;
use std::ops::Deref;

use super::accumulator::MAX_CORRELATED;
use super::single::Spread;
use super::{Estimate, Warning, times_power_of_two};
use crate::{Error, check};

/// One [`Estimate`] for each output, with their correlations, so that a difference or a ratio
/// gets the right error. It reads as a slice of estimates.
///
/// Correlations are kept for up to 128 outputs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimates {
    pub(super) estimates: Vec<Estimate>,
    pub(super) names: Vec<String>,
    /// The whole matrix row by row, or nothing where there are too many outputs.
    pub(super) correlations: Vec<f64>,
}

impl Estimates {
    pub(super) fn new(estimates: Vec<Estimate>, correlations: Vec<f64>) -> Self {
        Self {
            estimates,
            names: Vec::new(),
            correlations,
        }
    }

    /// The same estimates with these names, in order.
    #[must_use]
    pub fn with_names(self, names: &[String]) -> Self {
        Self {
            names: names.iter().take(self.len()).cloned().collect(),
            ..self
        }
    }

    /// Applies `change` to each estimate, keeping names and correlations.
    #[must_use]
    pub fn map(self, mut change: impl FnMut(usize, Estimate) -> Estimate) -> Self {
        let estimates = self.estimates.into_iter().enumerate();
        Self {
            estimates: estimates
                .map(|(output, estimate)| change(output, estimate))
                .collect(),
            ..self
        }
    }

    /// The outputs' names, or none.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The estimate of the output with this name.
    pub fn named(&self, name: &str) -> Option<&Estimate> {
        self.names
            .iter()
            .position(|other| other == name)
            .map(|output| &self[output])
    }

    /// The correlation between the errors of two estimates.
    ///
    /// # Errors
    ///
    /// If an index is out of range, or there are more than 128 outputs.
    pub fn correlation(&self, first: usize, second: usize) -> Result<f64, Error> {
        let outputs = check::count(
            "the number of correlated outputs",
            self.len() as u64,
            1,
            MAX_CORRELATED as u64,
        )?;
        check::count(
            "an output's index",
            first.max(second) as u64,
            0,
            outputs - 1,
        )?;
        Ok(self.correlations[first * self.len() + second])
    }

    /// The estimate of Σ weight × output, over `terms` of (output, weight).
    ///
    /// # Errors
    ///
    /// If there are no terms, a weight is not finite, or as for [`correlation`](Self::correlation).
    pub fn combination(&self, terms: &[(usize, f64)]) -> Result<Estimate, Error> {
        check::count(
            "the number of terms",
            terms.len() as u64,
            1,
            u32::MAX.into(),
        )?;
        let mut parts = Vec::new();
        for (index, &(output, value)) in terms.iter().enumerate() {
            self.correlation(output, output)?;
            if !value.is_finite() {
                return Err(Error::Element {
                    name: "terms",
                    index,
                    rule: "finite",
                    value,
                });
            }
            parts.push((output, value.signum(), self[output].clone().scaled(value)));
        }
        self.sum(&parts)
    }

    /// The sum of `parts`, each an output, the sign of its weight, and its weighted estimate.
    fn sum(&self, parts: &[(usize, f64, Estimate)]) -> Result<Estimate, Error> {
        let sized = parts
            .iter()
            .filter(|(.., part)| part.value != 0.0 || part.error != 0.0);
        let exponent = sized
            .map(|(.., part)| part.exponent)
            .reduce(f64::max)
            .unwrap_or(0.0);
        let aligned =
            |stored: f64, part: &Estimate| times_power_of_two(stored, part.exponent - exponent);
        let (mut value, mut variance) = (0.0, 0.0);
        for (output, sign, part) in parts {
            value += aligned(part.value, part);
            for (other_output, other_sign, other) in parts {
                let errors = aligned(part.error, part) * aligned(other.error, other);
                variance +=
                    sign * other_sign * errors * self.correlation(*output, *other_output)?;
            }
        }
        let mut sum = Estimate::new(value, variance.max(0.0).sqrt(), self[0].evaluations)
            .rescaled(1.0, exponent);
        for (.., part) in parts {
            if let Spread::Student { .. } = part.spread {
                sum.spread = part.spread;
            }
            let pareto_k = sum
                .pareto_k()
                .into_iter()
                .chain(part.pareto_k())
                .reduce(f64::max);
            // A constant output is nothing to warn of beside one that varies.
            let kept = part
                .warnings
                .iter()
                .filter(|&warning| *warning != Warning::NoVariation || variance <= 0.0);
            sum = kept
                .cloned()
                .fold(sum.with_pareto_k(pareto_k), Estimate::with_warning);
        }
        Ok(sum)
    }

    /// The estimate of output `first` minus output `second`.
    ///
    /// # Errors
    ///
    /// As for [`correlation`](Self::correlation).
    pub fn difference(&self, first: usize, second: usize) -> Result<Estimate, Error> {
        self.combination(&[(first, 1.0), (second, -1.0)])
    }

    /// The estimate of output `numerator` over output `denominator`, with its error to first
    /// order.
    ///
    /// # Errors
    ///
    /// If the denominator is 0, or as for [`correlation`](Self::correlation).
    pub fn ratio(&self, numerator: usize, denominator: usize) -> Result<Estimate, Error> {
        self.correlation(numerator, denominator)?;
        let below = &self[denominator];
        check::require(below.value != 0.0, "the denominator", "other than 0", 0.0)?;
        let ratio = self[numerator]
            .clone()
            .rescaled(1.0 / below.value, -below.exponent);
        if let Spread::NoHits { .. } = ratio.spread {
            return Ok(ratio);
        }
        // a/b moves by da/b − (a/b) db/b.
        let weight = -ratio.value / below.value;
        let mut pull = below
            .clone()
            .rescaled(weight, ratio.exponent - below.exponent);
        pull.value = 0.0;
        self.sum(&[
            (numerator, below.value.signum(), ratio),
            (denominator, weight.signum(), pull),
        ])
    }
}

impl Deref for Estimates {
    type Target = [Estimate];

    fn deref(&self) -> &[Estimate] {
        &self.estimates
    }
}

impl IntoIterator for Estimates {
    type Item = Estimate;
    type IntoIter = std::vec::IntoIter<Estimate>;

    fn into_iter(self) -> Self::IntoIter {
        self.estimates.into_iter()
    }
}

impl<'a> IntoIterator for &'a Estimates {
    type Item = &'a Estimate;
    type IntoIter = std::slice::Iter<'a, Estimate>;

    fn into_iter(self) -> Self::IntoIter {
        self.estimates.iter()
    }
}

impl fmt::Display for Estimates {
    /// One line for each output.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (output, estimate) in self.iter().enumerate() {
            if output > 0 {
                writeln!(formatter)?;
            }
            match self.names.get(output) {
                Some(name) => write!(formatter, "{name}: ")?,
                None => write!(formatter, "output {output}: ")?,
            }
            estimate.fmt(formatter)?;
        }
        Ok(())
    }
}
