//! VEGAS with adaptive stratification.

mod map;
mod strata;

use mc_classic::special::gamma_survival;
use mc_classic::{
    Accumulator, Estimate, Evaluator, FailedEvaluation, Failure, Integrand, Points, Region,
    Warning, block_len, check, integrand,
};
use mc_rng::{BulkDistribution, Open01};
use mc_run::{Identity, Runner, Workspaces};
use mc_simd::{Buffer, dispatch, slice};

use self::map::Map;
use self::strata::{Cells, Pass, Strata};
use crate::importance::with_checks_of;
use crate::options::{Options, run_methods};
use crate::rows::{add_scaled, any, effective_count, places, rescale};
use crate::session::{FINITE, Outcome, Session};
use crate::{Error, Failures};

/// The passes that the estimate comes from, unless the run is extended.
const PASSES: u64 = 5;
/// A cell has this many points of a pass on average, or more if there would be too many cells.
const CELL_POINTS: u64 = 8;
const MOST_CELLS: u64 = 1 << 18;
/// The effective points that a pass needs for each axis, to shape the map without losing a peak.
const POINTS_PER_AXIS: f64 = 20.0;
/// An error with more degrees of freedom than this does not hang on a few extreme values.
const WELL_KNOWN: f64 = 60.0;
/// Passes that agree are called inconsistent this rarely.
const FALSE_ALARMS: f64 = 1e-3;

/// The integral of `function` over a box, by VEGAS: for an integrand with peaks or steps, in a few
/// to a few dozen dimensions.
///
/// The box is a (low, high) pair for each coordinate, and may be infinite as in
/// [`integrate`](mc_classic::integrate).
///
/// ```
/// use mc_is::prelude::*;
///
/// // A peak that fills about a millionth of its box.
/// let peak = |x: &[f64]| (-100.0 * x.iter().map(|x| (x - 0.4).powi(2)).sum::<f64>()).exp();
/// let integral = vegas(&[(0.0, 1.0); 8], peak).seed(1).run()?.estimate;
/// let exact = (std::f64::consts::PI / 100.0).powi(4);
/// assert!((integral.value() - exact).abs() < 5.0 * integral.standard_error());
/// assert!(integral.relative_error() < 0.005);
/// # Ok::<(), mc_is::Error>(())
/// ```
pub fn vegas<'a>(
    bounds: &[(f64, f64)],
    function: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> Vegas<'a> {
    Vegas::new(bounds, integrand::from_fn(bounds.len(), function))
}

/// The integration of [`vegas`], ready to be given options and run.
///
/// The first passes learn a change of variable for each coordinate, which crowds the points where
/// |f| is large. The box is then cut into cells, and each pass gives more points to the cells
/// where f has varied most, which helps where peaks do not line up with the axes. The estimate is
/// the plain mean of the later passes, so it is unbiased, and a pass that sees nothing gains no
/// false weight. A peak that no early point comes near is missed.
///
/// It takes up to 10,000 dimensions and needs at least 100 evaluations. Memory is bounded.
#[derive(Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Vegas<'a> {
    bounds: Vec<(f64, f64)>,
    function: Evaluator<'a>,
    options: Options,
}

/// The result of [`vegas`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VegasIntegral {
    /// The integral. It warns if the passes disagree.
    pub estimate: Estimate,
    /// The passes that it is the mean of.
    pub passes: Vec<Estimate>,
    /// Their spread over what their errors lead one to expect, which should be near 1.
    pub reduced_chi_square: f64,
    /// The evaluations that were passed over.
    pub failures: Failures,
}

impl<'a> Vegas<'a> {
    /// As [`vegas`], for any [`Integrand`] with one output.
    pub fn new(bounds: &[(f64, f64)], function: impl Integrand + 'a) -> Self {
        Self {
            bounds: bounds.to_vec(),
            function: Evaluator::new(function).recorded_as("function"),
            options: Options::needing(100),
        }
    }

    run_methods!(VegasIntegral);

    fn execute(&self, runner: &mut Runner<'_>) -> Result<VegasIntegral, Error> {
        let dimension = self.bounds.len();
        check::dimension(dimension, 10_000)?;
        check::size(
            "the function's dimension",
            self.function.dimension(),
            dimension,
        )?;
        check::size("the number of outputs", self.function.outputs(), 1)?;
        self.options.check()?;
        let region = Region::new(&self.bounds)?;
        let identity = || Identity::new("VEGAS").with("the box", &self.bounds);
        let mut session = Session::open(runner, &self.options, identity, &[&self.function])?;
        let wanted = (session.planned / 40).max(session.planned.min(2000) / 10);
        let learning = wanted.min(longest_learning(dimension) as u64) as usize;
        let mut run = Run {
            volume: region.volume(),
            region,
            function: &self.function,
            map: Map::new(dimension, learning),
            passes: Vec::new(),
            terms: Accumulator::new(),
        };
        let outcome = run
            .learn(&mut session, learning)
            .and_then(|()| run.measure(&mut session));
        session.close(outcome);
        let found = run.result(&session).ok_or(Error::NoWeight {
            draws: session.used,
        });
        session.conclude(found, |found| (vec![found.estimate.clone()], None))
    }
}

struct Run<'r, 'a> {
    region: Region,
    volume: Estimate,
    function: &'r Evaluator<'a>,
    map: Map,
    /// The passes that count, or until there is one, the latest.
    passes: Vec<Pass>,
    /// Each point's part in the error of the passes that count.
    terms: Accumulator,
}

/// The buffers of a block.
#[derive(Default)]
struct Block {
    points: Buffer,
    jacobians: Vec<f64>,
    slopes: Vec<f64>,
    /// The function times the Jacobians.
    values: Vec<f64>,
    /// The bin of each coordinate, if there is room for them.
    bins: Vec<u16>,
}

impl Run<'_, '_> {
    /// Refines the map with passes of `len` points until it stops improving, within half of the
    /// budget.
    fn learn(&mut self, session: &mut Session<'_, '_>, mut len: usize) -> Outcome {
        let (dimension, mut block) = (self.region.dimension(), Block::default());
        let (mut power, mut best, mut calm) = (0.0, 0.0, 0);
        while calm < 2 && session.used + len as u64 <= session.planned / 2 {
            block.bins.resize(len * dimension, 0);
            let outcome = self.sample(session, len, &mut block, |_, _| ());
            if block.values.len() > 1 && (outcome.is_ok() || self.passes.is_empty()) {
                self.passes = vec![Pass::unstratified(block.values.clone())];
            }
            outcome?;
            session.report(|| self.mean());

            let enough = (POINTS_PER_AXIS * dimension as f64).min(0.1 * len as f64);
            let (last_power, sizes);
            (last_power, (power, sizes)) = (power, tempered(&block, enough));
            self.map.refine(session.runner, &sizes, &block.bins);
            let count = effective_count(&sizes);
            let is_sure = power == 1.0 && count >= enough;
            if !is_sure && power <= last_power && 2 * len <= longest_learning(dimension) {
                len = (2 * len).min((session.planned / 8) as usize).max(len);
            }
            let efficiency = if is_sure {
                count / sizes.len() as f64
            } else {
                0.0
            };
            let is_calm = is_sure && 1.0 / efficiency - 1.0 >= 0.8 * (1.0 / best - 1.0);
            calm = if is_calm { calm + 1 } else { 0 };
            best = efficiency.max(best);
        }
        Ok(())
    }

    /// Uses the rest of the budget on stratified passes, after a shorter one that only shows where
    /// the points should go.
    fn measure(&mut self, session: &mut Session<'_, '_>) -> Outcome {
        let (dimension, left) = (self.region.dimension(), session.planned - session.used);
        let len = 2 * left / (2 * PASSES + 1);
        let mut strata = Strata::new(dimension, (len / CELL_POINTS).min(MOST_CELLS));
        let scratch = Workspaces::new();
        let mut count = left - PASSES * len;
        for number in 0.. {
            let (first, blank) = (session.used, Cells::new(self.terms.successor()));
            strata.allocate(count);
            let size = (count, block_len(dimension) as u64);
            let (cells, outcome) =
                session.reduce(size, &blank, &|_| None, &|session, len, cells| {
                    scratch.with(Block::default, |block| {
                        let start = session.used - first;
                        self.sample(session, len as usize, block, |points, scratch| {
                            strata.place(start, points, scratch)
                        })?;
                        strata.sum(start, &mut block.values, cells, number > 0);
                        Ok(())
                    })
                });
            outcome?;
            if number <= 1 {
                self.passes.clear();
            }
            self.passes.push(strata.absorb(&cells));
            self.terms.merge(cells.terms);
            session.report(|| self.mean());
            count = len;
            if session.used + count > session.budget {
                break;
            }
        }
        Ok(())
    }

    /// Evaluates the session's next `len` points, which `stratify` may move within the unit cube.
    /// After a failure, `block` has the values before it.
    fn sample(
        &self,
        session: &mut Session<'_, '_>,
        len: usize,
        block: &mut Block,
        stratify: impl FnOnce(&mut [f64], &mut Vec<f64>),
    ) -> Outcome {
        let Block {
            points,
            jacobians,
            slopes,
            values,
            bins,
        } = block;
        let (dimension, first) = (self.region.dimension(), session.take(len as u64));
        points.set_len(len * dimension);
        values.resize(len, 0.0);
        Open01.fill(&mut session.runner.rng(&[first]), points);
        stratify(points, slopes);
        self.map.apply(points, jacobians, bins);
        self.region.place(points, slopes);
        let number = |index: usize| first + index as u64;
        let outcome = session.call(
            (self.function, FINITE),
            Points::new(points, dimension),
            &number,
            values,
        );
        for factors in slopes.chunks_exact(len).chain([&jacobians[..]]) {
            dispatch!(_ => for (value, &factor) in values.iter_mut().zip(factors) {
                // Neither a failure's NaN nor 0 × ∞ adds anything.
                *value = if value.abs() > 0.0 { *value * factor } else { 0.0 };
            });
        }
        let overflow = any(values, f64::is_infinite)
            .then(|| places(values, f64::is_infinite)[0])
            .map(|index| FailedEvaluation {
                index: number(index),
                point: Points::new(points, dimension).point(index),
                failure: Failure::fatal(
                    "the value overflows once it is weighted; scale the function down",
                ),
            });
        outcome
            .and(overflow.map_or(Ok(()), Err))
            .inspect_err(|failed| values.truncate((failed.index - first) as usize))
    }

    fn over_box(&self, pass: &Pass) -> Estimate {
        match self.volume.value() {
            volume if volume.is_normal() => pass.estimate().scaled(volume),
            _ => pass.estimate().scaled_by_exp(self.volume.log_value()),
        }
    }

    fn mean(&self) -> Option<Estimate> {
        Some(self.over_box(&Pass::mean_of(&self.passes)?.0))
    }

    fn result(&self, session: &Session<'_, '_>) -> Option<VegasIntegral> {
        let (mean, reduced_chi_square) = Pass::mean_of(&self.passes)?;
        let mut estimate = self.over_box(&mean);
        if let (true, Ok(terms)) = (mean.varies(), self.terms.estimate()) {
            // The cells that a step runs through look like a heavy tail beside the smooth ones.
            estimate = match mean.degrees_of_freedom() < WELL_KNOWN {
                true => with_checks_of(estimate, &terms),
                false => estimate.with_pareto_k(terms.pareto_k()),
            };
        }
        let freedom = self.passes.len() as f64 - 1.0;
        if gamma_survival(reduced_chi_square * freedom / 2.0, freedom / 2.0) < FALSE_ALARMS {
            estimate = estimate.with_warning(Warning::Inconsistent { reduced_chi_square });
        }
        Some(VegasIntegral {
            estimate: session.mark(estimate),
            passes: self.passes.iter().map(|pass| self.over_box(pass)).collect(),
            reduced_chi_square,
            failures: session.failures.clone(),
        })
    }
}

/// The most points of a pass that are kept at once.
fn longest_learning(dimension: usize) -> usize {
    (1 << 22) / dimension.max(32)
}

/// The highest power of |f| for which `enough` of a pass's points are effective, or else the one
/// with most, and its weighted values.
///
/// A few points would pull the map to one peak and lose the others. A low power has the same
/// peaks, but wider.
fn tempered(block: &Block, enough: f64) -> (f64, Vec<f64>) {
    let mut sizes: Vec<f64> = block.values.iter().map(|value| value.abs()).collect();
    rescale(&mut sizes);
    let (mut count, mut best) = (effective_count(&sizes), (1.0, sizes));
    if count == 0.0 || count >= enough {
        return best;
    }
    let mut logs = best.1.clone();
    let mut log_jacobians: Vec<f64> = block
        .jacobians
        .iter()
        .map(|x| x.max(f64::MIN_POSITIVE))
        .collect();
    slice::ln(&mut logs);
    slice::ln(&mut log_jacobians);
    for power in std::iter::successors(Some(0.7), |power| Some(0.7 * power)).take(20) {
        let mut sizes = vec![0.0; logs.len()];
        add_scaled(&mut sizes, power, &logs);
        add_scaled(&mut sizes, 1.0 - power, &log_jacobians);
        let most = slice::max(&sizes);
        sizes.iter_mut().for_each(|size| *size -= most);
        slice::exp(&mut sizes);
        if effective_count(&sizes) > 1.3 * count {
            (count, best) = (effective_count(&sizes), (power, sizes));
            if count >= enough {
                break;
            }
        }
    }
    best
}
