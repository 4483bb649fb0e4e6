//! The options of a Monte Carlo run.

use std::fmt;

use mc_rng::{AnyRng, Rng};
use mc_run::{Runner, Settings};

use super::plan::{Options, Plan};
use super::problem::{Domain, Problem};
use super::region::Region;
use super::simulator::Simulator;
use crate::{Error, Estimate, Estimates, Evaluator, Failure, Integrand, Law, Method};

/// An integral, an expectation or a simulation's mean, ready to be given options and run.
///
/// [`integrate`](crate::integrate), [`expect`](crate::expect) and [`simulate`](crate::simulate)
/// make one from a closure; [`over`](Self::over), [`under`](Self::under) and
/// [`simulation`](Self::simulation) take the general forms. Memory does not grow with the
/// evaluations, and even a few evaluations of a slow function use every thread.
///
/// ```
/// use mc_classic::prelude::*;
///
/// // Where is the centre of mass of a plate with density 1 + xy?
/// let moments = integrand::from_vector_fn(2, ["mass", "moment"], |x, out| {
///     out[0] = 1.0 + x[0] * x[1];
///     out[1] = x[0] * out[0];
/// });
/// let integrals = MonteCarlo::over(&[(0.0, 1.0); 2], moments)
///     .method(Method::Sobol)
///     .relative_tolerance(1e-5)
///     .all_outputs()
///     .run()?;
/// let centre = integrals.ratio(1, 0)?;
/// assert!((centre.value() - 8.0 / 15.0).abs() < 1e-5);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[must_use = "nothing happens until `run` is called"]
pub struct MonteCarlo<'a, Output = Estimate> {
    problem: Result<Problem<'a>, Error>,
    options: Options,
    settings: Settings,
    finish: fn(Estimates) -> Output,
}

impl<'a> MonteCarlo<'a> {
    pub(super) fn new(problem: Result<Problem<'a>, Error>) -> Self {
        Self {
            problem,
            options: Options::default(),
            settings: Settings::default(),
            finish: |estimates| estimates[0].clone(),
        }
    }

    /// The integral of any [`Integrand`] over a box, as in [`integrate`](crate::integrate).
    pub fn over(bounds: &[(f64, f64)], integrand: impl Integrand + 'a) -> Self {
        let evaluator = Evaluator::new(integrand);
        Self::new(
            Region::new(bounds)
                .and_then(|region| Problem::on_points(Domain::Region(region), evaluator)),
        )
    }

    /// The expectation of any [`Integrand`] under `law`.
    pub fn under(law: impl Law + 'a, integrand: impl Integrand + 'a) -> Self {
        Self::new(Problem::on_points(
            Domain::Law(Box::new(law)),
            Evaluator::new(integrand),
        ))
    }

    /// The means of a simulation that has one output for each of `names`, and may fail.
    /// `simulate(workspace, rng, outputs)` writes the outputs of one run, which start as zeros.
    pub fn simulation<W: Send + 'a>(
        names: impl IntoIterator<Item: Into<String>>,
        workspace: impl Fn() -> W + Send + Sync + 'a,
        simulate: impl Fn(&mut W, &mut AnyRng<'_>, &mut [f64]) -> Result<(), Failure> + Send + Sync + 'a,
    ) -> Self {
        let names = names.into_iter().map(Into::into).collect();
        Self::new(Ok(Problem::Simulation(Simulator::general(
            names, workspace, simulate,
        ))))
    }

    /// Makes the run return [`Estimates`] of every output. It is needed with more than one.
    pub fn all_outputs(self) -> MonteCarlo<'a, Estimates> {
        let options = Options {
            all_outputs: true,
            ..self.options
        };
        MonteCarlo {
            problem: self.problem,
            options,
            settings: self.settings,
            finish: |estimates| estimates,
        }
    }
}

impl<Output> MonteCarlo<'_, Output> {
    mc_run::settings_methods!(settings);
    mc_run::long_run_methods!(settings);
    #[cfg(feature = "checkpoint")]
    mc_run::checkpoint_methods!(settings);

    /// Sets how often the function is called: 65,536 times by default, and at most 10¹⁵. With a
    /// tolerance it is the budget, 10⁸ by default.
    pub fn evaluations(mut self, evaluations: u64) -> Self {
        self.options.evaluations = Some(evaluations);
        self
    }

    /// Sets how the points are chosen; independently by default. The other methods need a box,
    /// or a law that is a [`Transform`](crate::Transform).
    pub fn method(mut self, method: Method) -> Self {
        self.options.method = method;
        self
    }

    /// Runs until the 95% interval reaches at most this far from the value, for every output.
    ///
    /// With both tolerances, the looser one counts. The run goes on while heavy tails or skewness
    /// make the interval unreliable, and if the budget ends first the estimate carries
    /// [`Warning::ToleranceNotMet`](crate::Warning::ToleranceNotMet). The first check comes after
    /// about 2,000 draws.
    pub fn absolute_tolerance(mut self, tolerance: f64) -> Self {
        self.options.absolute_tolerance = Some(tolerance);
        self
    }

    /// Like [`absolute_tolerance`](Self::absolute_tolerance), as a share of the value.
    pub fn relative_tolerance(mut self, tolerance: f64) -> Self {
        self.options.relative_tolerance = Some(tolerance);
        self
    }

    /// Pairs each point with its mirror image, u with 1 − u, which helps when the function is
    /// monotone in each coordinate. A pair costs two evaluations. It needs a box, or a law that
    /// is a [`Transform`](crate::Transform).
    pub fn antithetic(mut self) -> Self {
        self.options.antithetic = true;
        self
    }

    /// Uses the last outputs as control variates, whose exact integrals or means are `known`.
    ///
    /// The other outputs are corrected by regression on the controls' errors, and only they are
    /// reported. Controls that repeat each other do no harm. There may be 128 outputs in all.
    ///
    /// ```
    /// use mc_classic::prelude::*;
    ///
    /// let with_control = integrand::from_vector_fn(1, ["exp", "line"], |x, out| {
    ///     out.copy_from_slice(&[x[0].exp(), x[0]]);
    /// });
    /// let integral = MonteCarlo::over(&[(0.0, 1.0)], with_control).controls(&[0.5]).run()?;
    /// assert!((integral.value() - 1f64.exp_m1()).abs() < 5.0 * integral.standard_error());
    /// assert!(integral.standard_error() < 3e-4); // 2e-3 without the control
    /// # Ok::<(), mc_classic::Error>(())
    /// ```
    pub fn controls(mut self, known: &[f64]) -> Self {
        self.options.controls = known.to_vec();
        self
    }

    /// Runs from the seed, on threads.
    ///
    /// # Errors
    ///
    /// If a bound, a size or an option is refused. If an evaluation fails or is not finite,
    /// [`Error::Evaluation`] gives its point and the estimates from the work before it.
    /// [`Error::Run`] tells of a checkpoint or a rank that failed, or of a stop that came before
    /// two draws, or before two whole replicates of strata.
    pub fn run(&self) -> Result<Output, Error> {
        // The options are checked within the run, so that other ranks hear of a refusal.
        let (problem, options) = (&self.problem, &self.options);
        self.settings
            .try_run(|runner| execute(problem, options, runner))
            .map(self.finish)
    }

    /// Runs on this thread with the random numbers of `rng`, ignoring the seed.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_with<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Output, Error> {
        self.settings
            .run_with(rng, |runner| execute(&self.problem, &self.options, runner))
            .map(self.finish)
    }
}

fn execute(
    problem: &Result<Problem<'_>, Error>,
    options: &Options,
    runner: &mut Runner<'_>,
) -> Result<Estimates, Error> {
    Plan::new(problem.as_ref().map_err(Error::clone)?, options)?.run(runner)
}

impl<Output> fmt::Debug for MonteCarlo<'_, Output> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("MonteCarlo")
            .field("options", &self.options)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
