//! The default call for a density with no gradient.

use std::sync::Arc;

use mc_classic::Failure;

use crate::driver::Starts;
use crate::parameter::{BoundedMixture, Parameters};
use crate::{Density, Driver, Parameter, density};

/// Samples the density exp(`log_density(x)`) times the priors of `parameters`, with no gradient
/// and no tuning.
///
/// `x` holds the parameters in order, and is never on or outside their bounds. The result is a
/// [`Driver`] of eight chains of the [`AdaptiveMixture`](crate::AdaptiveMixture) kernel, started
/// from the priors. It warms up and thins as much as the target needs, and keeps 4,000 draws; or
/// up to 16 times as many, while some ESS is below 1,000.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// // 7 successes in 10 trials, and a measurement of 3 ± 1 of a quantity with a normal prior.
/// let parameters = [
///     Parameter::between("rate", 0.0, 1.0),
///     Parameter::with_prior("mu", Normal::new(0.0, 1.0)?),
/// ];
/// let fit = sample_fn(parameters, |x| {
///     7.0 * x[0].ln() + 3.0 * (1.0 - x[0]).ln() - 0.5 * (x[1] - 3.0).powi(2)
/// })
/// .seed(1)
/// .run()?;
///
/// assert!(fit.summary().warnings().is_empty());
/// assert!((fit.trace("rate")?.mean()? - 8.0 / 12.0).abs() < 0.015);
/// assert!((fit.trace("mu")?.mean()? - 1.5).abs() < 0.08);
/// # Ok::<(), Error>(())
/// ```
///
/// # Cost
///
/// A nearly normal target takes about 10⁴ calls in 5 dimensions and 3·10⁴ in 20. A target that is
/// far from normal takes up to a few million, and then a warning says if that was too few. To fix
/// the budget, set [`warmup`](Driver::warmup), [`draws`](Driver::draws) and
/// [`thin`](Driver::thin). A slow function uses one core for each chain.
pub fn sample_fn(
    parameters: impl IntoIterator<Item = Parameter>,
    log_density: impl Fn(&[f64]) -> f64 + Send + Sync,
) -> Driver<'static, BoundedMixture, impl Density<Vec<f64>> + Clone + Send, Vec<f64>> {
    try_sample_fn(parameters, move |x| Ok(log_density(x)))
}

/// [`sample_fn`] for a function that may fail. A [recoverable](Failure::recoverable) failure
/// rejects its point and is counted; a fatal one ends the run.
pub fn try_sample_fn(
    parameters: impl IntoIterator<Item = Parameter>,
    log_density: impl Fn(&[f64]) -> Result<f64, Failure> + Send + Sync,
) -> Driver<'static, BoundedMixture, impl Density<Vec<f64>> + Clone + Send, Vec<f64>> {
    let (parameters, fault) = Parameters::new(parameters);
    let (priors, starts) = (parameters.clone(), parameters.clone());
    let posterior =
        density::try_from_fn(move |x: &[f64]| match priors.log_prior(x.iter().copied()) {
            f64::NEG_INFINITY => Ok(f64::NEG_INFINITY),
            log_prior => Ok(log_prior + log_density(x)?),
        });
    let starts = Starts::Drawn(Arc::new(move |attempt, rng| starts.start(attempt, rng)));
    Driver::from_starts(parameters.kernel(), posterior, starts)
        .topping_up()
        .refusing(fault)
        .names(parameters.names())
}
