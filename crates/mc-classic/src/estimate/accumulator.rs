//! The running statistics behind every estimate.

use std::borrow::Cow;

use mc_run::Merge;
use mc_simd::{LANES, dispatch};

use super::moments::{Moments, central_moments, finite_range};
use super::tail::Tail;
use super::weighting::weigh;
use super::{Estimate, Estimates, Warning, times_power_of_two};
use crate::{Error, check};

/// The most outputs that an integrand, a simulation or an [`Accumulator`] may have.
pub const MAX_OUTPUTS: usize = 100_000;
/// Covariances cost the square of the outputs, so past this many they are not kept.
pub(crate) const MAX_CORRELATED: usize = 128;

/// Single values wait until there are this many, to be added as one block.
const WAITING: usize = 1024;
/// Values are stored in units of a power of 2^this, so that their cubes stay in range.
const EXPONENT_STEP: f64 = 128.0;
/// Above this Pareto shape the variance is infinite.
const HEAVY_TAIL: f64 = 0.5;
/// The mean is taken as near normal from this many draws for each unit of squared skewness.
const DRAWS_PER_SQUARED_SKEWNESS: f64 = 50.0;

/// The mean of independent draws, with its error and warnings, in bounded memory.
///
/// Feed it from a loop of your own, and merge those of several threads. It keeps its digits for
/// values far from 0 and its range for values beyond an `f64`. For a correlated series use
/// [`BinnedAccumulator`](crate::BinnedAccumulator).
///
/// ```
/// use mc_classic::prelude::*;
///
/// let mut rng = SimdRng::seed_from_u64(1);
/// let mut accumulator = Accumulator::new();
/// for _ in 0..10_000 {
///     accumulator.push(1e9 + rng.random::<f64>());
/// }
/// let mean = accumulator.estimate()?;
/// assert!((mean.value() - (1e9 + 0.5)).abs() < 5.0 * mean.standard_error());
/// assert!(mean.standard_error() < 0.003);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub struct Accumulator {
    pub(super) moments: Moments,
    pub(super) outputs: Vec<Output>,
    /// Draws not yet in the moments, one after another.
    waiting: Vec<f64>,
    /// The first thing that was wrong with the input.
    fault: Option<Fault>,
}

/// Bad input, as plain data that can be stored with the rest.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
enum Fault {
    Length { expected: usize, value: usize },
    Value { index: usize, value: f64 },
    LogWeight { index: usize, value: f64 },
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Length { expected, value } => Self::Mismatch {
                name: "the number of values",
                expected,
                value,
            },
            Fault::Value { index, value } => Self::Element {
                name: "values",
                index,
                rule: "finite",
                value,
            },
            Fault::LogWeight { index, value } => Self::Element {
                name: "log_weights",
                index,
                rule: "below infinity",
                value,
            },
        }
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Output {
    /// This output is stored in units of 2^`exponent`; −∞ while every value has been 0.
    pub exponent: f64,
    /// The upper tail, and the lower one negated.
    tails: [Tail; 2],
}

impl Default for Accumulator {
    fn default() -> Self {
        Self::of(1)
    }
}

impl Accumulator {
    /// An accumulator of one output.
    pub fn new() -> Self {
        Self::default()
    }

    /// An accumulator of several outputs, which keeps their covariances.
    ///
    /// # Errors
    ///
    /// If `outputs` is 0 or above [`MAX_OUTPUTS`].
    pub fn with_outputs(outputs: usize) -> Result<Self, Error> {
        check::count(
            "the number of outputs",
            outputs as u64,
            1,
            MAX_OUTPUTS as u64,
        )?;
        Ok(Self::of(outputs))
    }

    fn of(outputs: usize) -> Self {
        // 2,048 extremes tell a shape of 0.6 from 0.5; many outputs share a fixed budget.
        let tail = Tail::new(((1 << 16) / outputs).clamp(64, 2048));
        let output = Output {
            exponent: f64::NEG_INFINITY,
            tails: [tail.clone(), tail],
        };
        Self {
            moments: Moments::new(outputs),
            outputs: vec![output; outputs],
            waiting: Vec::new(),
            fault: None,
        }
    }

    /// An empty accumulator to be merged into this one later. It skips values that this one
    /// already knows not to be extreme.
    #[must_use]
    pub fn successor(&self) -> Self {
        let outputs = self.outputs.iter().map(|output| Output {
            exponent: output.exponent,
            tails: output.tails.each_ref().map(Tail::successor),
        });
        Self {
            moments: Moments::new(self.outputs.len()),
            outputs: outputs.collect(),
            waiting: Vec::new(),
            fault: None,
        }
    }

    /// Whether this one, which came from a file, is well formed and has the outputs of `other`.
    pub fn fits(&self, other: &Self) -> bool {
        self.outputs.len() == other.outputs.len()
            && self.moments.fits(&other.moments)
            && self.waiting.len().is_multiple_of(other.outputs.len())
    }

    /// The number of draws so far.
    pub fn count(&self) -> u64 {
        self.moments.count + (self.waiting.len() / self.outputs.len()) as u64
    }

    /// Adds one draw of the only output. Bad input is reported by [`estimate`](Self::estimate).
    #[inline]
    pub fn push(&mut self, value: f64) {
        self.push_outputs(&[value]);
    }

    /// Adds one draw, with a value for each output.
    #[inline]
    pub fn push_outputs(&mut self, values: &[f64]) {
        if self.check_len(values.len(), 1) {
            self.waiting.extend_from_slice(values);
            if self.waiting.len() >= WAITING.max(LANES * values.len()) {
                self.flush();
            }
        }
    }

    /// Adds many draws: the first output of each, then the second of each, and so on.
    pub fn push_block(&mut self, values: &[f64]) {
        if self.check_len(values.len(), values.len() / self.outputs.len()) {
            self.flush();
            self.add(Cow::Borrowed(values), |_| 0.0);
        }
    }

    /// Adds a block as [`push_block`](Self::push_block) does, with each draw's values multiplied
    /// by the exponential of its log weight. No weight is too small or too large.
    pub fn push_weighted_block(&mut self, values: &[f64], log_weights: &[f64]) {
        if !self.check_len(values.len(), log_weights.len()) || values.is_empty() {
            return;
        }
        self.flush();
        let allowed = |log_weight| log_weight < f64::INFINITY;
        if !dispatch!(_ => log_weights.iter().fold(true, |all, &log| all & allowed(log))) {
            return self.refuse(log_weights, allowed, |index, value| Fault::LogWeight {
                index,
                value,
            });
        }
        let (weighted, exponents) = weigh(values, log_weights);
        self.add(Cow::Owned(weighted), |output| exponents[output]);
    }

    /// Adds the means of `other`, which has no draws waiting, as one draw.
    pub(crate) fn push_mean_of(&mut self, other: &Self) {
        let means = other.moments.outputs.iter().map(|central| central.mean);
        self.add(means.collect(), |output| other.outputs[output].exponent);
    }

    #[inline]
    fn check_len(&mut self, value: usize, draws: usize) -> bool {
        let expected = draws * self.outputs.len();
        if value != expected {
            self.fault.get_or_insert(Fault::Length { expected, value });
        }
        value == expected
    }

    fn refuse(&mut self, row: &[f64], allowed: fn(f64) -> bool, fault: fn(usize, f64) -> Fault) {
        if let Some(place) = row.iter().position(|&value| !allowed(value)) {
            let index = self.moments.count as usize + place;
            self.fault.get_or_insert(fault(index, row[place]));
        }
    }

    fn flush(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let (mut waiting, outputs) = (std::mem::take(&mut self.waiting), self.outputs.len());
        let by_output = |output| waiting[output..].iter().step_by(outputs).copied();
        let block = if outputs == 1 {
            Cow::from(&waiting)
        } else {
            (0..outputs).flat_map(by_output).collect()
        };
        self.add(block, |_| 0.0);
        waiting.clear();
        self.waiting = waiting;
    }

    /// Adds a block whose outputs are in units of 2^`unit(output)`.
    fn add(&mut self, mut block: Cow<'_, [f64]>, unit: impl Fn(usize) -> f64) {
        let len = block.len() / self.outputs.len();
        if len == 0 {
            return;
        }
        // Each output is finished while its values are in the cache.
        let mut centrals = Vec::with_capacity(self.outputs.len());
        for output in 0..self.outputs.len() {
            let row = output * len..(output + 1) * len;
            let Some((mut least, mut most)) = finite_range(&block[row.clone()]) else {
                return self.refuse(&block[row], f64::is_finite, |index, value| Fault::Value {
                    index,
                    value,
                });
            };
            if least != 0.0 || most != 0.0 {
                let size = f64::from(libm::frexp(most.max(-least)).1) + unit(output);
                self.raise_exponent(output, (size / EXPONENT_STEP).round() * EXPONENT_STEP);
                let shift = unit(output) - self.outputs[output].exponent;
                if shift != 0.0 {
                    // In two steps, since 2^shift itself may be out of range.
                    let half = (shift / 2.0).floor();
                    let (first, second) = (
                        times_power_of_two(1.0, half),
                        times_power_of_two(1.0, shift - half),
                    );
                    let stored = block.to_mut()[row.clone()]
                        .iter_mut()
                        .chain([&mut least, &mut most]);
                    stored.for_each(|value| *value = *value * first * second);
                }
            }
            let [upper, lower] = &mut self.outputs[output].tails;
            upper.extend(&block[row.clone()], 1.0, most, self.moments.count);
            lower.extend(&block[row.clone()], -1.0, -least, self.moments.count);
            centrals.push(central_moments(&block[row]));
        }
        self.moments.merge(&Moments::of_block(&block, centrals));
    }

    fn raise_exponent(&mut self, output: usize, exponent: f64) {
        let stored = &mut self.outputs[output];
        if exponent > stored.exponent {
            if stored.exponent.is_finite() {
                let factor = times_power_of_two(1.0, stored.exponent - exponent);
                self.moments.scale(output, factor);
                stored.tails.iter_mut().for_each(|tail| tail.scale(factor));
            }
            stored.exponent = exponent;
        }
    }

    /// Adds the draws of `other`.
    pub fn merge(&mut self, mut other: Self) {
        if !self.check_len(other.outputs.len(), 1) {
            return;
        }
        self.flush();
        other.flush();
        for output in 0..self.outputs.len() {
            self.raise_exponent(output, other.outputs[output].exponent);
            other.raise_exponent(output, self.outputs[output].exponent);
        }
        self.moments.merge(&other.moments);
        for (ours, theirs) in self.outputs.iter_mut().zip(other.outputs) {
            for (tail, other) in ours.tails.iter_mut().zip(theirs.tails) {
                tail.merge(other);
                tail.prune(self.moments.count);
            }
        }
        self.fault = self.fault.take().or(other.fault);
    }

    /// The mean of the only output.
    ///
    /// # Errors
    ///
    /// If there are several outputs, or as for [`estimates`](Self::estimates).
    pub fn estimate(&self) -> Result<Estimate, Error> {
        check::size("the number of outputs", self.outputs.len(), 1)?;
        Ok(self.estimates()?[0].clone())
    }

    /// The mean of each output.
    ///
    /// # Errors
    ///
    /// If there are fewer than two draws, or a draw was not finite or had the wrong length.
    pub fn estimates(&self) -> Result<Estimates, Error> {
        let all = self.settled()?;
        Ok(all
            .means()
            .map(|output, estimate| all.checked(output, estimate)))
    }

    /// A copy with no draws waiting, if its input was sound.
    pub(crate) fn settled(&self) -> Result<Self, Error> {
        let mut all = self.clone();
        all.flush();
        all.fault.take().map_or(Ok(()), Err)?;
        check::count("the number of draws", all.moments.count, 2, u64::MAX)?;
        Ok(all)
    }

    /// The means and their errors, unchecked.
    pub(crate) fn means(&self) -> Estimates {
        let (outputs, count) = (self.outputs.len(), self.moments.count as f64);
        let estimates = self
            .moments
            .outputs
            .iter()
            .zip(&self.outputs)
            .map(|(central, output)| {
                let exponent = if output.exponent.is_finite() {
                    output.exponent
                } else {
                    0.0
                };
                Estimate::new(
                    central.mean,
                    (central.squares / count / (count - 1.0)).sqrt(),
                    self.moments.count,
                )
                .rescaled(1.0, exponent)
                .with_degrees_of_freedom(count - 1.0)
            });
        let correlated = if outputs > MAX_CORRELATED { 0 } else { outputs };
        let correlations = (0..correlated * correlated).map(|entry| {
            let (a, b) = (entry / outputs, entry % outputs);
            let spread = (self.moments.outputs[a].squares * self.moments.outputs[b].squares).sqrt();
            match self.moments.product(a, b) {
                Some(product) if a != b && spread > 0.0 => (product / spread).clamp(-1.0, 1.0),
                _ => f64::from(u8::from(a == b)),
            }
        });
        Estimates::new(estimates.collect(), correlations.collect())
    }

    /// The sample skewness of an output, or 0 if it does not vary.
    pub(crate) fn skewness(&self, output: usize) -> f64 {
        let central = self.moments.outputs[output];
        if central.squares == 0.0 {
            return 0.0;
        }
        central.cubes / central.squares * (self.moments.count as f64 / central.squares).sqrt()
    }

    /// `estimate`, from replicates of evenly spread points, with an error even if they all agree.
    ///
    /// They often do on a step, where each has one point that may fall on either side. As with no
    /// hits, the 95% interval then reaches three steps over the count.
    pub(crate) fn allowing_for_a_step(&self, output: usize, mut estimate: Estimate) -> Estimate {
        let (count, squares) = (
            self.moments.count as f64,
            self.moments.outputs[output].squares,
        );
        if squares == 0.0 {
            return estimate;
        }
        let shift = self.outputs[output].exponent - estimate.exponent;
        let spread = times_power_of_two((squares / count).sqrt(), shift);
        if estimate.error <= 8.0 * f64::EPSILON * (estimate.value.abs() + spread) {
            // The gap between two values that have this spread and skewness.
            let step = spread * libm::hypot(self.skewness(output), 2.0);
            estimate.error = estimate.error.max(1.5 * step / count);
        }
        estimate
    }

    /// `estimate`, with the warnings that this output's values call for.
    pub(crate) fn checked(&self, output: usize, mut estimate: Estimate) -> Estimate {
        let count = self.moments.count;
        if !self.outputs[output].exponent.is_finite() {
            return Estimate::no_hits(count);
        }
        if self.moments.outputs[output].squares == 0.0 {
            return estimate.with_warning(Warning::NoVariation);
        }
        for tail in self.outputs[output].tails.clone() {
            let Some((pareto_k, size)) = tail.shape(count) else {
                continue;
            };
            if estimate.pareto_k().is_none_or(|other| pareto_k > other) {
                estimate = estimate.with_pareto_k(Some(pareto_k));
                // A fit to a handful of values is mostly its prior, which sits on the threshold.
                if pareto_k > HEAVY_TAIL + 5.0 / size as f64 {
                    estimate = estimate.with_warning(Warning::HeavyTail { pareto_k });
                }
            }
        }
        let skewness = self.skewness(output);
        if (count as f64) < DRAWS_PER_SQUARED_SKEWNESS * skewness * skewness {
            estimate = estimate.with_warning(Warning::Skewed { skewness });
        }
        estimate
    }
}

impl Merge for Accumulator {
    fn merge(&mut self, later: Self) {
        self.merge(later);
    }
}

impl Extend<f64> for Accumulator {
    fn extend<I: IntoIterator<Item = f64>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}

impl FromIterator<f64> for Accumulator {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut accumulator = Self::new();
        accumulator.extend(values);
        accumulator
    }
}
