//! The probability of a rare event, from a limit-state function alone.

mod cross_entropy;
mod inputs;
mod regions;
mod scouting;
mod spindle;
mod subset;

use mc_classic::{Estimate, Evaluator, Integrand, Points, check, integrand};
use mc_run::{Identity, Runner, Workspaces};

pub use inputs::Inputs;

use crate::draws::Draws;
use crate::options::{Opaque, Options, run_methods};
use crate::rows::places;
use crate::session::{ANY_NUMBER, Outcome, Session};
use crate::{Error, Failures};

/// The probability that `limit_state` is 0 or less, at a point drawn from `inputs`.
///
/// The function should fall steadily as the event comes nearer, as capacity minus load does. Its
/// scale does not matter, and it need not be smooth. The event may have several separate regions.
///
/// ```
/// use mc_is::prelude::*;
///
/// // Twenty exponential loads on a capacity of 60.
/// let loads = Independent::new(Exp::new(1.0)?, 20);
/// let found = rare_event(loads, |x| 60.0 - x.iter().sum::<f64>()).seed(1).run()?;
/// let exact = mc_is::special::gamma_survival(60.0, 20.0); // 6.4e-10
/// assert!((found.estimate.value() - exact).abs() < 5.0 * found.estimate.standard_error());
/// assert!(found.estimate.relative_error() < 0.02);
/// # Ok::<(), mc_is::Error>(())
/// ```
pub fn rare_event<'a>(
    inputs: impl Inputs + 'a,
    limit_state: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> RareEvent<'a> {
    let limit_state = integrand::from_fn(inputs.dimension(), limit_state);
    RareEvent::new(inputs, limit_state)
}

/// How [`rare_event`] reaches the event. Both work on standard normals, which [`Inputs`] maps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RareMethod {
    /// Importance sampling from a mixture of Gaussians that the cross-entropy method moves towards
    /// the event, level by level, splitting where it forks.
    ///
    /// Widely spread draws then look for regions that the levels missed, as one whose limit state
    /// falls late and steeply can be; each is located by following the function's slope. Those
    /// draws reach about twice as far into the inputs' tails as the event does. The estimate comes
    /// from fresh, independent draws.
    ///
    /// Gaussians fit poorly an event that counts many yes-or-no inputs, such as k failures out of
    /// n, or one with thousands of inputs. The estimate then warns, and [`Subset`](Self::Subset)
    /// does better.
    #[default]
    CrossEntropy,
    /// Subset simulation: the product of conditional probabilities near 0.1, from Markov chains.
    ///
    /// It assumes nothing about the event's shape and takes any dimension, but its error is
    /// typically ten times as large, and it finds only the regions that the levels lead to. A pilot
    /// run fixes the levels. The error comes from the spread among the families descended from
    /// each first draw, so it allows for correlation within and between levels.
    Subset,
}

/// The search of [`rare_event`], ready to be given options and run.
///
/// It takes up to 100,000 inputs and needs at least 100 evaluations. If the event is never
/// reached, the estimate is 0 with an upper bound, and warns.
#[derive(Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct RareEvent<'a> {
    inputs: Opaque<dyn Inputs + 'a>,
    limit_state: Evaluator<'a>,
    method: RareMethod,
    options: Options,
}

/// The result of [`rare_event`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probability {
    /// The probability of the event. Points whose evaluation failed count as outside it.
    pub estimate: Estimate,
    /// The probability if those points count as inside it, so that the two bound the truth.
    /// Without failures they are the same.
    pub upper: Estimate,
    /// The levels of the limit state that led to the event, falling to 0 if it was reached.
    pub levels: Vec<f64>,
    /// The evaluations that were passed over.
    pub failures: Failures,
}

impl<'a> RareEvent<'a> {
    /// As [`rare_event`], for any [`Integrand`] with one output.
    pub fn new(inputs: impl Inputs + 'a, limit_state: impl Integrand + 'a) -> Self {
        Self {
            inputs: Opaque(Box::new(inputs)),
            limit_state: Evaluator::new(limit_state).recorded_as("limit state"),
            method: RareMethod::default(),
            options: Options::needing(100),
        }
    }

    /// Sets the method, which is cross-entropy by default.
    pub fn method(mut self, method: RareMethod) -> Self {
        self.method = method;
        self
    }

    run_methods!(Probability);

    fn execute(&self, runner: &mut Runner<'_>) -> Result<Probability, Error> {
        let dimension = self.inputs.0.dimension();
        check::dimension(dimension, 100_000)?;
        check::size(
            "the limit state's dimension",
            self.limit_state.dimension(),
            dimension,
        )?;
        check::size("the number of outputs", self.limit_state.outputs(), 1)?;
        self.options.check()?;
        let system = System {
            inputs: &*self.inputs.0,
            limit_state: &self.limit_state,
            scratch: Workspaces::new(),
            dimension,
        };
        let identity = || Identity::new("a rare event").with("the way to reach it", self.method);
        let mut session = Session::open(runner, &self.options, identity, &[&self.limit_state])?;
        let mut levels = Vec::new();
        let (found, outcome) = match self.method {
            RareMethod::CrossEntropy => cross_entropy::run(&mut session, &system, &mut levels),
            RareMethod::Subset => subset::run(&mut session, &system, &mut levels),
        };
        session.close(outcome);
        let found = found.map(|[estimate, upper]| Probability {
            estimate: session.mark(estimate),
            upper: session.mark(upper),
            levels,
            failures: session.failures.clone(),
        });
        session.conclude(found, |found| (vec![found.estimate.clone()], None))
    }
}

/// The probability so far with failed evaluations counted each way, and how the work ended.
type Found = (Result<[Estimate; 2], Error>, Outcome);

/// The limit state as a function of standard normals, for one run.
struct System<'r, 'a> {
    inputs: &'r dyn Inputs,
    limit_state: &'r Evaluator<'a>,
    scratch: Workspaces<Vec<f64>>,
    dimension: usize,
}

impl System<'_, '_> {
    /// Gives each of `draws` its limit state, or NaN for a failure that is passed over.
    fn evaluate(&self, session: &mut Session<'_, '_>, draws: &mut Draws) -> Outcome {
        let outcome = self.scratch.with(Vec::new, |coordinates| {
            coordinates.clone_from(&draws.coordinates);
            self.inputs.map_normals(coordinates);
            let points = Points::new(coordinates, self.dimension);
            draws.values.resize(points.len(), 0.0);
            let number = |index: usize| draws.first + index as u64;
            let function = (self.limit_state, ANY_NUMBER);
            session.call(function, points, &number, &mut draws.values)
        });
        draws.cut_at(&outcome);
        outcome
    }

    /// The most draws that are kept at once.
    fn room(&self) -> u64 {
        ((1 << 22) / self.dimension as u64).clamp(64, 1 << 18)
    }
}

/// The level, not below 0, that about the `share` of `values` reach. On a plateau it is the next
/// one down, and there is none if no value lies lower.
fn next_level(values: &[f64], share: f64) -> Option<f64> {
    let mut sorted: Vec<f64> = values
        .iter()
        .copied()
        .filter(|value| !value.is_nan())
        .collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let level = sorted.get((share * sorted.len() as f64) as usize)?.max(0.0);
    let reached = places(&sorted, |value| value <= level).len();
    if level == 0.0 || reached as f64 <= (0.5 + share / 2.0) * sorted.len() as f64 {
        return Some(level);
    }
    sorted
        .iter()
        .rfind(|&&value| value < level)
        .map(|value| value.max(0.0))
}
