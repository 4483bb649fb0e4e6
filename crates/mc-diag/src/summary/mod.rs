//! A table of statistics and diagnostics, with warnings.

mod checks;
mod table;

use std::sync::Arc;

use mc_run::{Runner, Settings};

use crate::columns::Columns;
use crate::running::Total;
use crate::threads::on_threads;
use crate::{Draws, Error, Trace, Undefined, Warning};

const LOG_DENSITY: &str = "lp__";

/// The statistics and diagnostics of every variable, and what they say about the run.
///
/// Printing it gives a table and then the warnings. The table rounds each row to two digits of its
/// mean's standard error, and shows `-` where a value is undefined.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    chain_lengths: Vec<usize>,
    stride: usize,
    columns: Arc<Columns>,
    rows: Vec<Row>,
    warnings: Vec<Warning>,
}

/// One variable's results. Each field is the [`Trace`] method of that name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The variable's name.
    pub name: String,
    /// The mean.
    pub mean: Result<f64, Undefined>,
    /// The standard deviation.
    pub sd: Result<f64, Undefined>,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: Result<f64, Undefined>,
    /// The Monte Carlo standard error of the standard deviation.
    pub mcse_sd: Result<f64, Undefined>,
    /// The 5% quantile.
    pub q05: Result<f64, Undefined>,
    /// The 50% quantile.
    pub median: Result<f64, Undefined>,
    /// The 95% quantile.
    pub q95: Result<f64, Undefined>,
    /// The narrowest interval that holds 94% of the draws.
    pub hdi_94: Result<(f64, f64), Undefined>,
    /// The effective sample size in the centre.
    pub ess_bulk: Result<f64, Undefined>,
    /// The effective sample size in the tails.
    pub ess_tail: Result<f64, Undefined>,
    /// Rank-normalised R-hat.
    pub rhat: Result<f64, Undefined>,
}

impl Row {
    fn new(name: &str, trace: &Trace<'_>, total: Option<&Total>) -> Self {
        let total = total.filter(|total| total.kept_its_range(trace));
        // This sorts the draws, and the quantiles then use that.
        let hdi_94 = trace.hdi(0.94);
        Self {
            name: name.into(),
            mean: total.map_or_else(|| trace.mean(), |total| total.mean),
            sd: total.map_or_else(|| trace.sd(), |total| total.sd),
            mcse_mean: total.map_or_else(|| trace.mcse_mean(), |total| total.mcse_mean),
            mcse_sd: trace.mcse_sd(),
            q05: trace.quantile(0.05),
            median: trace.quantile(0.5),
            q95: trace.quantile(0.95),
            hdi_94,
            ess_bulk: trace.ess_bulk(),
            ess_tail: trace.ess_tail(),
            rhat: trace.rhat(),
        }
    }

    pub(crate) fn is_variable(&self) -> bool {
        self.name != LOG_DENSITY
    }

    pub(crate) fn least_ess(&self) -> Result<f64, Undefined> {
        Ok(self.ess_bulk?.min(self.ess_tail?))
    }
}

impl Draws {
    /// Summarises and checks the draws, on every core or in the rayon pool that this is called from.
    pub fn summary(&self) -> Summary {
        let values = self.len().max(50) * self.columns.names.len();
        on_threads(values, |runner| Summary::new(self, runner))
    }

    /// The same [`summary`](Self::summary), bit for bit, made on a given number of threads.
    ///
    /// # Errors
    ///
    /// If `threads` is not from 1 to 4,096, or the system cannot start them.
    pub fn summary_on(&self, threads: usize) -> Result<Summary, Error> {
        let settings = Settings::new(0, Some(threads));
        Ok(settings.run(|runner| Summary::new(self, runner))?)
    }
}

impl Summary {
    fn new(draws: &Draws, runner: &mut Runner<'_>) -> Self {
        let log_density = draws.find(LOG_DENSITY).map(|trace| (LOG_DENSITY, trace));
        let traces: Vec<_> = log_density.into_iter().chain(draws.traces()).collect();
        // A copy's sorted draws and scores are freed with it, so memory stays that of one trace.
        let rows = runner.map(traces.len(), |_, row| {
            let (name, trace) = traces[row].clone();
            Row::new(name, &trace, draws.total(name))
        });
        let warnings = checks::warnings(draws, &rows);
        Self {
            chain_lengths: draws.run_lengths().to_vec(),
            stride: draws.stride(),
            columns: Arc::clone(&draws.columns),
            rows,
            warnings,
        }
    }

    /// The number of draws in each chain, before any [thinning](Draws::from_running).
    pub fn chain_lengths(&self) -> &[usize] {
        &self.chain_lengths
    }

    /// A row for `lp__`, if the draws have it, and then one for each variable.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The row with this name, if there is one.
    pub fn row(&self, name: &str) -> Option<&Row> {
        // The variables are last both among the columns and among the rows.
        let from_end = self.columns.names.len() - self.columns.find(name)?;
        let place = self.rows.len().saturating_sub(from_end);
        self.rows.get(place).filter(|row| row.name == name)
    }

    /// The reasons to distrust the draws. Having none does not prove convergence: no check of
    /// draws can see a region that every chain missed.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The least bulk or tail ESS over the variables that are not constant, or `None` if one of
    /// them has no ESS or there are none.
    pub fn least_ess(&self) -> Option<f64> {
        let variables = self.rows.iter().filter(|row| row.is_variable());
        let sizes = variables
            .map(Row::least_ess)
            .filter(|ess| *ess != Err(Undefined::Constant));
        sizes.reduce(|least, ess| Ok(least?.min(ess?)))?.ok()
    }
}
