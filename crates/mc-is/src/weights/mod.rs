//! Importance weights from any source, and what follows from them.

mod resample;
mod tail;

use std::sync::OnceLock;

use mc_classic::{Estimate, Warning, check};
use mc_rng::Rng;
use mc_simd::{Buffer, LANES, Lanes, Real, dispatch, ln, slice};

pub use resample::Resampling;
use tail::Tail;

use crate::Error;
use crate::error::MAX_STORED;
use crate::rows::{effective_count, place_of_largest, rescale, squared_deviations};

/// Above this Pareto shape, raw weights have no variance.
const RAW_LIMIT: f64 = 0.5;
/// Above this one, smoothing cannot rescue them at any practical number of draws.
pub(crate) const SMOOTHED_LIMIT: f64 = 0.7;

/// The weights of some draws, given by their logarithms and up to a common factor.
///
/// The draws stay with you, and may be of any type: pass one value for each to
/// [`expectation`](Self::expectation) or [`quantile`](Self::quantile), or pick among them with
/// [`resample`](Self::resample). Standard errors take the draws to be independent.
///
/// ```
/// use mc_is::prelude::*;
///
/// // Uniform draws, weighted towards the density ∝ x², whose mean is ¾.
/// let mut rng = SimdRng::seed_from_u64(1);
/// let x: Vec<f64> = (0..10_000).map(|_| rng.random()).collect();
/// let weights = Weights::new(x.iter().map(|x| 2.0 * x.ln()).collect::<Vec<_>>())?;
///
/// let mean = weights.expectation(&x)?;
/// assert!((mean.value() - 0.75).abs() < 5.0 * mean.standard_error());
/// assert!(weights.ess() > 5000.0 && weights.warning().is_none());
/// # Ok::<(), mc_is::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Weights {
    logs: Vec<f64>,
    /// The weights in units of e^`log_unit`, none above 1.
    relative: Buffer,
    log_unit: f64,
    /// The sum of `relative`.
    total: f64,
    relative_efficiency: f64,
    /// The sizes of consecutive groups of draws, each from one law.
    strata: Vec<usize>,
    /// The tail of the raw weights, also once they are smoothed.
    tail: OnceLock<Tail>,
    is_smoothed: bool,
    /// What the run that made the draws has to add to every estimate.
    caveats: Vec<Warning>,
}

impl Weights {
    /// The weights with these logarithms; −∞ is a weight of 0. It costs one exponential each.
    ///
    /// # Errors
    ///
    /// If one is NaN or +∞, or none is above −∞.
    pub fn new(log_weights: impl Into<Vec<f64>>) -> Result<Self, Error> {
        let logs = log_weights.into();
        let log_unit = slice::max(&logs);
        let mut relative = Buffer::zeros(logs.len());
        let total = dispatch!(simd => {
            let mut total = Lanes::splat(simd, 0.0);
            for (logs, relative) in logs.chunks(LANES).zip(relative.chunks_mut(LANES)) {
                let weights = (Lanes::load(simd, logs, f64::NEG_INFINITY) - log_unit).exp();
                weights.store(relative);
                total += weights;
            }
            total.sum()
        });
        if total.is_nan() || logs.is_empty() {
            check::elements("log_weights", &logs, "a number below infinity", |log| {
                log < f64::INFINITY
            })?;
            return Err(Error::NoWeight {
                draws: logs.len() as u64,
            });
        }
        Ok(Self {
            strata: vec![logs.len()],
            logs,
            relative,
            log_unit,
            total,
            relative_efficiency: 1.0,
            tail: OnceLock::new(),
            is_smoothed: false,
            caveats: Vec::new(),
        })
    }

    /// The same weights for draws from a Markov chain, whose effective sample size is this share
    /// of their number. It lengthens the fitted tail, and widens standard errors.
    ///
    /// # Errors
    ///
    /// If `relative_efficiency` is not finite and positive.
    #[doc(alias = "r_eff")]
    pub fn with_relative_efficiency(mut self, relative_efficiency: f64) -> Result<Self, Error> {
        self.relative_efficiency = check::positive("relative_efficiency", relative_efficiency)?;
        if !self.is_smoothed {
            self.tail.take();
        }
        Ok(self)
    }

    pub(crate) fn of_run(self, strata: Vec<usize>, caveats: Vec<Warning>) -> Self {
        Self {
            strata,
            caveats,
            ..self
        }
    }

    /// The logarithms of the weights, on the scale that they were given in.
    pub fn log_weights(&self) -> &[f64] {
        &self.logs
    }

    /// The weights, scaled to sum to 1.
    #[doc(alias = "normalized")]
    pub fn normalised(&self) -> Vec<f64> {
        let scale = 1.0 / self.total;
        self.relative.iter().map(|weight| weight * scale).collect()
    }

    /// The logarithms of the [`normalised`](Self::normalised) weights, which do not underflow.
    pub fn into_normalised_logs(self) -> Vec<f64> {
        let (mut logs, log_unit, log_total) = (self.logs, self.log_unit, ln(self.total));
        dispatch!(_ => for log in &mut logs {
            *log = (*log - log_unit) - log_total;
        });
        logs
    }

    /// Kong's effective sample size, (Σw)²/Σw²: about how many draws from the target itself would
    /// do as well.
    pub fn ess(&self) -> f64 {
        effective_count(&self.relative)
    }

    /// The logarithm of the mean weight. [`normaliser`](Self::normaliser) gives its error too.
    #[doc(alias = "log_normalizer", alias = "log_evidence")]
    pub fn log_normaliser(&self) -> f64 {
        self.log_unit + ln(self.total / self.logs.len() as f64)
    }

    /// The mean weight, which estimates the target's normalising constant over the proposal's.
    /// Its [`log_value`](Estimate::log_value) has the standard error
    /// [`relative_error`](Estimate::relative_error).
    pub fn normaliser(&self) -> Estimate {
        let count = self.logs.len() as f64;
        self.estimate(
            self.total / count,
            self.error_of_sum(&self.relative) / count,
        )
        .scaled_by_exp(self.log_unit)
    }

    /// The shape k-hat of a Pareto law fitted to the largest raw weights. Their variance is
    /// finite below 0.5.
    ///
    /// There is none for 20 draws or fewer, when fewer than five hold 99.9% of the weight, or
    /// when many are tied at the largest. Only the last is harmless; see
    /// [`warning`](Self::warning).
    #[doc(alias = "k_hat")]
    pub fn pareto_k(&self) -> Option<f64> {
        self.tail().verdict.pareto_k()
    }

    /// The reason to distrust these weights, if any: a k-hat above 0.5 (0.7 once smoothed), or
    /// too few draws with weight to fit one. Every estimate from them carries it.
    pub fn warning(&self) -> Option<Warning> {
        self.tail().verdict.warning(self.limit())
    }

    /// The Pareto-smoothed weights (PSIS): the largest are replaced by the quantiles of the law
    /// fitted to them, which trades a little bias for less variance. Nothing changes where there
    /// is no [`pareto_k`](Self::pareto_k).
    #[must_use]
    #[doc(alias = "psis")]
    pub fn smoothed(mut self) -> Self {
        let (places, mut weights): (Vec<usize>, Vec<f64>) = self.tail().smoothed().unzip();
        for (&place, &weight) in places.iter().zip(&weights) {
            self.relative[place] = weight;
        }
        slice::ln(&mut weights);
        for (&place, log) in places.iter().zip(weights) {
            self.logs[place] = log + self.log_unit;
        }
        self.total = slice::sum(&self.relative);
        self.is_smoothed = true;
        self
    }

    /// The self-normalised estimate Σwf/Σw, from the value of f at each draw. Its k-hat is the
    /// larger of the weights' and that of w|f − mean|.
    ///
    /// # Errors
    ///
    /// If there is not one value for each weight, or one with weight is not finite.
    pub fn expectation(&self, values: &[f64]) -> Result<Estimate, Error> {
        let mut terms = self.with_weight(values)?;
        let mean = self.mean_of(&terms);
        let heaviest = terms[place_of_largest(&self.relative)];
        // Measured from a typical value, in units of the largest gap, so that digits are kept
        // far from 0 and squares stay in range.
        dispatch!(_ => for (term, &weight) in terms.iter_mut().zip(&*self.relative) {
            *term = if weight > 0.0 { *term / 2.0 - heaviest / 2.0 } else { 0.0 };
        });
        let unit = rescale(&mut terms);
        if unit == 0.0 {
            let constant = if heaviest == 0.0 {
                Estimate::no_hits(self.ess() as u64).with_evaluations(values.len() as u64)
            } else {
                Estimate::new(heaviest, 0.0, values.len() as u64).with_warning(Warning::NoVariation)
            };
            return Ok(self.checked(constant));
        }
        let centre = slice::dot(&self.relative, &terms) / self.total;
        for (term, weight) in terms.iter_mut().zip(&*self.relative) {
            *term = (*term - centre) * weight;
        }
        let unit = unit * rescale(&mut terms);
        let estimate = self.estimate(mean, 2.0 * (self.error_of_sum(&terms) / self.total * unit));
        terms.iter_mut().for_each(|term| *term = term.abs());
        let verdict = Tail::of(&terms, self.relative_efficiency).verdict;
        Ok(verdict.mark(self.limit(), estimate))
    }

    /// The least value with at least the share `probability` of the weight at or below it. Its
    /// error is that share's, carried through the quantile function.
    ///
    /// # Errors
    ///
    /// If `probability` is outside \[0, 1\], or as for [`expectation`](Self::expectation).
    pub fn quantile(&self, values: &[f64], probability: f64) -> Result<Estimate, Error> {
        const REACH: f64 = 2.0;
        check::probability("probability", probability)?;
        let mut terms = self.with_weight(values)?;
        let mut pairs = Vec::with_capacity(terms.len());
        pairs.extend(
            terms
                .iter()
                .copied()
                .zip(self.relative.iter().copied())
                .filter(|pair| pair.1 > 0.0),
        );
        let mut at = |share: f64| reaching(&mut pairs, share * self.total);
        let value = at(probability);
        for (term, weight) in terms.iter_mut().zip(&*self.relative) {
            *term = (f64::from(u8::from(*term <= value)) - probability) * weight;
        }
        let reach = REACH * self.error_of_sum(&terms) / self.total;
        let (low, high) = (probability - reach, probability + reach);
        let estimate = self.estimate(value, (at(high) - at(low)) / (2.0 * REACH));
        // The draws say nothing of how far the law goes on beyond them.
        Ok(if low > 0.0 && high < 1.0 {
            estimate
        } else {
            estimate.with_warning(Warning::TailNotEstimable)
        })
    }

    /// The indices of `count` draws picked in proportion to their weights, in rising order. A
    /// draw of weight 0 is never picked.
    ///
    /// # Errors
    ///
    /// If `count` is above 2³⁰.
    pub fn resample<R: Rng + ?Sized>(
        &self,
        scheme: Resampling,
        count: usize,
        mut rng: &mut R,
    ) -> Result<Vec<usize>, Error> {
        check::count("the number of draws to pick", count as u64, 0, MAX_STORED)?;
        Ok(scheme.pick(&self.relative, count, &mut rng))
    }

    fn tail(&self) -> &Tail {
        self.tail
            .get_or_init(|| Tail::of(&self.relative, self.relative_efficiency))
    }

    fn limit(&self) -> f64 {
        if self.is_smoothed {
            SMOOTHED_LIMIT
        } else {
            RAW_LIMIT
        }
    }

    /// `values`, with 0 wherever there is no weight: a function need not exist there.
    fn with_weight(&self, values: &[f64]) -> Result<Vec<f64>, Error> {
        check::size("the number of values", values.len(), self.logs.len())?;
        let values: Vec<f64> = (values.iter().zip(&*self.relative))
            .map(|(&value, &weight)| if weight > 0.0 { value } else { 0.0 })
            .collect();
        check::elements("values", &values, "finite", f64::is_finite)?;
        Ok(values)
    }

    fn mean_of(&self, values: &[f64]) -> f64 {
        match slice::dot(&self.relative, values) / self.total {
            mean if mean.is_finite() => mean,
            // The sum has overflowed, though the mean cannot.
            _ => slice::dot(&self.normalised(), values),
        }
    }

    /// The standard error of the sum of one term for each draw.
    fn error_of_sum(&self, mut terms: &[f64]) -> f64 {
        let mut variance = 0.0;
        for &size in &self.strata {
            let stratum;
            (stratum, terms) = terms.split_at(size);
            let count = size as f64;
            // One draw shows no spread, so its own size stands in.
            let mean = if size > 1 {
                slice::sum(stratum) / count
            } else {
                0.0
            };
            variance += squared_deviations(stratum, mean) * count / (count - 1.0).max(1.0);
        }
        (variance / self.relative_efficiency).sqrt()
    }

    fn estimate(&self, value: f64, standard_error: f64) -> Estimate {
        let estimate = Estimate::new(value, standard_error, self.logs.len() as u64)
            .with_degrees_of_freedom(self.ess() - 1.0);
        self.checked(estimate)
    }

    fn checked(&self, estimate: Estimate) -> Estimate {
        let estimate = self.tail().verdict.mark(self.limit(), estimate);
        self.caveats
            .iter()
            .cloned()
            .fold(estimate, Estimate::with_warning)
    }
}

/// The least value of some (value, weight) `pairs` with at least `weight` at or below it, or else
/// the greatest. Halving by selection takes linear time.
fn reaching(mut pairs: &mut [(f64, f64)], mut weight: f64) -> f64 {
    while pairs.len() > 1 {
        let half = pairs.len() / 2;
        pairs.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
        let (lower, upper) = pairs.split_at_mut(half);
        match lower.iter().map(|pair| pair.1).sum::<f64>() {
            below if below >= weight => pairs = lower,
            below => (pairs, weight) = (upper, weight - below),
        }
    }
    pairs[0].0
}
