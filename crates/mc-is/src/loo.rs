//! Leave-one-out cross-validation from the draws of one fit.

use mc_classic::{Estimate, Warning, check};
use mc_run::Settings;
use mc_simd::{ln, slice};
use ndarray::{ArrayView2, s};

use crate::rows::{add_scaled, any, squared_deviations};
use crate::weights::SMOOTHED_LIMIT;
use crate::{Error, Weights};

/// How well a model predicts each observation from the others, by Pareto-smoothed importance
/// sampling of its posterior draws (PSIS-LOO).
///
/// `log_likelihood` has a row for each draw and a column for each observation.
///
/// ```
/// use mc_is::ndarray::Array2;
/// use mc_is::prelude::*;
///
/// // Unit normals with an unknown mean, whose posterior under a flat prior is N(0.2, 1/5).
/// let data = [0.3, -0.8, 1.1, 0.5, -0.1];
/// let mut means = [0.0; 4000];
/// Normal::new(0.2, 0.2f64.sqrt())?.fill(&mut SimdRng::seed_from_u64(1), &mut means);
/// let log_likelihood = Array2::from_shape_fn((4000, 5), |(draw, observation)| {
///     StandardNormal.log_density(data[observation] - means[draw])
/// });
/// let fit = leave_one_out(log_likelihood.view()).run()?;
/// assert!((fit.elpd.value() + 6.40).abs() < 0.05);
/// assert!(fit.unreliable.is_empty());
/// # Ok::<(), mc_is::Error>(())
/// ```
#[doc(alias = "loo")]
pub fn leave_one_out(log_likelihood: ArrayView2<'_, f64>) -> LeaveOneOut<'_> {
    LeaveOneOut {
        log_likelihood,
        relative_efficiencies: None,
        settings: Settings::default(),
    }
}

/// The cross-validation of [`leave_one_out`], ready to be given options and run.
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct LeaveOneOut<'a> {
    log_likelihood: ArrayView2<'a, f64>,
    relative_efficiencies: Option<Vec<f64>>,
    settings: Settings,
}

/// The result of [`leave_one_out`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The expected log predictive density, summed over observations. Its standard error comes
    /// from their spread, and its k-hat is the largest of theirs.
    pub elpd: Estimate,
    /// The effective number of parameters: how much better the fit to all the data scores.
    #[doc(alias = "p_loo")]
    pub effective_parameters: f64,
    /// Each observation's log predictive density, given the others.
    pub pointwise: Vec<f64>,
    /// Each observation's [k-hat](Weights::pareto_k).
    pub pareto_k: Vec<Option<f64>>,
    /// The observations whose weights cannot be trusted. Refit the model without each of them.
    pub unreliable: Vec<usize>,
}

/// What is found for one observation.
#[derive(Clone, Default)]
struct Left {
    left_out: f64,
    left_in: f64,
    pareto_k: Option<f64>,
    warning: Option<Warning>,
}

impl LeaveOneOut<'_> {
    /// Sets, for draws from a Markov chain, the effective sample size of each observation's
    /// likelihood over the number of draws. It is 1 by default.
    pub fn relative_efficiencies(mut self, relative_efficiencies: &[f64]) -> Self {
        self.relative_efficiencies = Some(relative_efficiencies.to_vec());
        self
    }

    /// Sets the number of threads, which does not change the result. The default is every core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = Some(threads);
        self
    }

    /// Runs on threads.
    ///
    /// # Errors
    ///
    /// If there are no draws or no observations, a log likelihood is not finite, or an option is
    /// refused.
    pub fn run(&self) -> Result<CrossValidation, Error> {
        /// Observations read at a time: one cache line of each draw.
        const GROUP: usize = 8;
        let (draws, observations) = self.log_likelihood.dim();
        check::count("the number of draws", draws as u64, 1, u64::MAX)?;
        check::count(
            "the number of observations",
            observations as u64,
            1,
            u64::MAX,
        )?;
        let efficiencies = self.relative_efficiencies.as_deref();
        let given = efficiencies.map_or(observations, <[f64]>::len);
        check::size("the number of relative efficiencies", given, observations)?;

        let mut found = vec![Left::default(); observations];
        self.settings.try_run(|runner| {
            runner.try_for_each(
                (0..).step_by(GROUP).zip(found.chunks_mut(GROUP)),
                |_, (start, found)| {
                    let group = self
                        .log_likelihood
                        .slice(s![.., start..start + found.len()]);
                    let mut columns = vec![0.0; draws * found.len()];
                    for (draw, row) in group.outer_iter().enumerate() {
                        for (column, value) in row.iter().enumerate() {
                            columns[column * draws + draw] = *value;
                        }
                    }
                    for ((observation, found), logs) in
                        (start..).zip(found).zip(columns.chunks_exact(draws))
                    {
                        *found = Left::out(
                            observation,
                            logs,
                            efficiencies.map_or(1.0, |all| all[observation]),
                        )?;
                    }
                    Ok::<_, Error>(())
                },
            )
        })?;

        let pointwise: Vec<f64> = found.iter().map(|left| left.left_out).collect();
        let pareto_k: Vec<Option<f64>> = found.iter().map(|left| left.pareto_k).collect();
        let unreliable =
            (0..observations).filter(|&observation| found[observation].warning.is_some());
        let unfitted = found
            .iter()
            .any(|left| left.warning == Some(Warning::TailNotEstimable));
        let largest = pareto_k.iter().flatten().copied().reduce(f64::max);
        Ok(CrossValidation {
            elpd: total(&pointwise, draws as u64, largest, unfitted),
            effective_parameters: found.iter().map(|left| left.left_in - left.left_out).sum(),
            unreliable: unreliable.collect(),
            pointwise,
            pareto_k,
        })
    }
}

impl Left {
    fn out(
        observation: usize,
        log_likelihoods: &[f64],
        relative_efficiency: f64,
    ) -> Result<Self, Error> {
        if any(log_likelihoods, |log| !log.is_finite()) {
            let draw = log_likelihoods
                .iter()
                .take_while(|log| log.is_finite())
                .count();
            return Err(Error::LogLikelihood {
                draw,
                observation,
                value: log_likelihoods[draw],
            });
        }
        let weights = Weights::new(log_likelihoods.iter().map(|log| -log).collect::<Vec<_>>())?
            .with_relative_efficiency(relative_efficiency)?
            .smoothed();
        let (pareto_k, warning) = (weights.pareto_k(), weights.warning());
        let mut terms = weights.into_normalised_logs();
        add_scaled(&mut terms, 1.0, log_likelihoods);
        Ok(Self {
            left_out: slice::log_sum_exp(&terms),
            left_in: slice::log_sum_exp(log_likelihoods) - ln(terms.len() as f64),
            pareto_k,
            warning,
        })
    }
}

impl CrossValidation {
    /// This model's [`elpd`](Self::elpd) less that of `other` on the same observations. Pairing
    /// them gives a far smaller error than the two totals suggest.
    ///
    /// # Errors
    ///
    /// If the numbers of observations differ.
    pub fn difference(&self, other: &Self) -> Result<Estimate, Error> {
        check::size(
            "the number of observations",
            other.pointwise.len(),
            self.pointwise.len(),
        )?;
        let mut gaps = self.pointwise.clone();
        add_scaled(&mut gaps, -1.0, &other.pointwise);
        let both = [&self.elpd, &other.elpd];
        let largest = both
            .iter()
            .filter_map(|elpd| elpd.pareto_k())
            .reduce(f64::max);
        let unfitted = both
            .iter()
            .any(|elpd| elpd.warnings().contains(&Warning::TailNotEstimable));
        Ok(total(&gaps, self.elpd.evaluations(), largest, unfitted))
    }
}

/// The sum of a term for each observation, with the warnings of the worst.
fn total(terms: &[f64], draws: u64, pareto_k: Option<f64>, unfitted: bool) -> Estimate {
    let sum = slice::sum(terms);
    let mean = sum / terms.len() as f64;
    let squares = squared_deviations(terms, mean);
    let heavy = pareto_k
        .filter(|&k| k > SMOOTHED_LIMIT)
        .map(|pareto_k| Warning::HeavyTail { pareto_k });
    let warnings = heavy
        .into_iter()
        .chain(unfitted.then_some(Warning::TailNotEstimable));
    warnings.fold(
        Estimate::new(sum, squares.sqrt(), draws).with_pareto_k(pareto_k),
        Estimate::with_warning,
    )
}
