//! Statistics of a single series that depend on its order.

use std::sync::{Arc, OnceLock};

use rustfft::algorithm::Radix4;
use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftDirection};

use crate::error::require_count;
use crate::sums::{Centre, lagged_products};
use crate::undefined::{finite_unit, require_draws};
use crate::{Error, Undefined};

/// Lags that are always taken one by one.
const DIRECT_LAGS: usize = 128;

/// Σ xᵢ·xᵢ₊ₗ over several series, found only as far as it is asked for.
///
/// A chain that mixes well needs a handful of lags, and then no transform is made.
pub(crate) struct LagSums<'a> {
    series: &'a [&'a [f64]],
    /// The lags that cost as much, one by one, as a Fourier transform of them all.
    direct: usize,
    transformed: Vec<f64>,
}

impl<'a> LagSums<'a> {
    pub fn new(series: &'a [&'a [f64]]) -> Self {
        let size = transform_size(series);
        let transforms = (series.len().div_ceil(2) + 1) * size * size.ilog2() as usize;
        let one_lag: usize = series.iter().map(|series| series.len() + 150).sum();
        Self {
            series,
            direct: (8 * transforms / one_lag).max(DIRECT_LAGS),
            transformed: Vec::new(),
        }
    }

    /// The lag must be below the length of the longest series.
    pub fn at(&mut self, lag: usize) -> f64 {
        if lag < self.direct {
            return self
                .series
                .iter()
                .map(|series| lagged_products(series, lag))
                .sum();
        }
        if self.transformed.is_empty() {
            self.transformed = all_lags(self.series);
        }
        self.transformed[lag]
    }
}

/// Planning costs half as much as transforming, so plans for the usual short chains are kept.
fn transform(size: usize) -> Arc<Radix4<f64>> {
    static PLANS: [OnceLock<Arc<Radix4<f64>>>; 16] = [const { OnceLock::new() }; 16];
    // The library's planner would pick by processor an algorithm with other rounding.
    let plan = || Arc::new(Radix4::new(size, FftDirection::Forward));
    PLANS
        .get(size.ilog2() as usize)
        .map_or_else(plan, |kept| Arc::clone(kept.get_or_init(plan)))
}

fn transform_size(series: &[&[f64]]) -> usize {
    let longest = series.iter().map(|series| series.len()).max().unwrap_or(0);
    (2 * longest).next_power_of_two()
}

/// The transform of the summed power spectra.
fn all_lags(series: &[&[f64]]) -> Vec<f64> {
    let size = transform_size(series);
    let fft = transform(size);
    let mut scratch = vec![Complex64::ZERO; fft.get_inplace_scratch_len()];
    let mut signal = vec![Complex64::ZERO; size];
    let mut power = vec![Complex64::ZERO; size];
    // The real part of the lag sums of a + ib is those of a plus those of b.
    for pair in series.chunks(2) {
        signal.fill(Complex64::ZERO);
        for (series, axis) in pair.iter().zip([Complex64::ONE, Complex64::I]) {
            for (slot, value) in signal.iter_mut().zip(*series) {
                *slot += axis * value;
            }
        }
        fft.process_with_scratch(&mut signal, &mut scratch);
        for (sum, amplitude) in power.iter_mut().zip(&signal) {
            sum.re += amplitude.norm_sqr();
        }
    }
    fft.process_with_scratch(&mut power, &mut scratch);
    power[..size / 2]
        .iter()
        .map(|sum| sum.re / size as f64)
        .collect()
}

fn varying_deviations(series: &[f64]) -> Result<Vec<f64>, Undefined> {
    require_draws(series.len(), 2)?;
    let unit = finite_unit(0, series)?;
    if series.iter().all(|&value| value == series[0]) {
        return Err(Undefined::Constant);
    }
    Ok(Centre::new(series, unit).deviations(series))
}

/// The sample autocorrelations of one chain at lags 0 to `max_lag`, or as many as it has.
///
/// Every autocovariance is divided by the chain's length, whatever its lag.
///
/// # Errors
///
/// If the series has fewer than two values, is constant, or is not finite.
///
/// ```
/// let rho = mc_diag::autocorrelation(&[1.0, -1.0, 1.0, -1.0], 2)?;
/// assert_eq!(rho, [1.0, -0.75, 0.5]);
/// # Ok::<(), mc_diag::Error>(())
/// ```
pub fn autocorrelation(series: &[f64], max_lag: usize) -> Result<Vec<f64>, Undefined> {
    let deviations = varying_deviations(series)?;
    let (all, squares) = ([deviations.as_slice()], lagged_products(&deviations, 0));
    let mut sums = LagSums::new(&all);
    let lags = 0..=max_lag.min(series.len() - 1);
    if *lags.end() >= sums.direct {
        sums.direct = DIRECT_LAGS;
    }
    Ok(lags.map(|lag| sums.at(lag) / squares).collect())
}

/// The effective size of `draws` draws from a stationary chain whose *true* autocorrelations are
/// known: n / (1 + 2 Σ (1 − k/n) ρₖ), over the lags k from 1 to n − 1.
///
/// The variance of their mean is σ² divided by this. Negative correlations can make it exceed n,
/// and it is infinite if they cancel all the variance. Sample autocorrelations are too noisy for
/// this formula: with draws in hand, use [`Trace::ess_mean`](crate::Trace::ess_mean).
///
/// # Errors
///
/// If `draws` is not from 1 to 2³² − 1, a correlation is outside [−1, 1], or the variance comes out
/// negative.
///
/// ```
/// let ess = mc_diag::ess_from_autocorrelation(10, |lag| 0.2f64.powi(lag as i32))?;
/// assert!((ess - 6.95652).abs() < 1e-5);
/// # Ok::<(), mc_diag::Error>(())
/// ```
pub fn ess_from_autocorrelation(
    draws: usize,
    mut autocorrelation: impl FnMut(usize) -> f64,
) -> Result<f64, Error> {
    require_count("draws", draws, u32::MAX as usize)?;
    let n = draws as f64;
    let mut factor = 1.0;
    for lag in 1..draws {
        let value = autocorrelation(lag);
        if !(-1.0..=1.0).contains(&value) {
            return Err(Error::Correlation { lag, value });
        }
        factor += 2.0 * (1.0 - lag as f64 / n) * value;
    }
    // Rounding in the sum can take an exact zero slightly below it.
    if factor < -4.0 * n * f64::EPSILON {
        return Err(Error::NegativeVariance { factor });
    }
    Ok(n / factor.max(0.0))
}

/// The Bayesian fraction of missing information of one chain's Hamiltonian energies: their mean
/// squared successive difference over their variance.
///
/// Below about 0.3, redrawing the momentum moves the chain too slowly between energy levels for
/// it to explore the tails.
///
/// # Errors
///
/// If the series has fewer than two values, is constant, or is not finite.
pub fn bfmi(energy: &[f64]) -> Result<f64, Undefined> {
    let deviations = varying_deviations(energy)?;
    let steps = deviations.windows(2).map(|pair| pair[1] - pair[0]);
    Ok(steps.map(|step| step * step).sum::<f64>() / lagged_products(&deviations, 0))
}
