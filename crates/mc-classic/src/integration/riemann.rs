//! The grid baseline that Monte Carlo is measured against.

use std::fmt;

use mc_rng::{BulkDistribution, Open01, Rng};
use mc_run::{Merge, Runner, Settings, Tree, Workspaces};
use mc_simd::{dispatch, slice};

use super::problem::{Buffers, evaluate, first_failure};
use super::region::Region;
use crate::{Error, Evaluator, FailedEvaluation, block_len, check, integrand};

const MOST_CELLS: f64 = 1e12;

/// The Riemann sum of `function` over a finite box, with each side cut into `cells_per_side`
/// equal parts and one point in each cell, its midpoint by default.
///
/// The cost is `cells_per_side` to the power of the dimension, which is the curse that Monte
/// Carlo escapes. More than 10¹² cells are refused.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let sum = riemann_sum(&[(0.0, 1.0); 2], 100, |x| x[0] * x[0] + x[1]).run()?;
/// assert_eq!(sum.evaluations(), 10_000);
/// assert!((sum.value() - 5.0 / 6.0).abs() <= sum.error_bound(5f64.sqrt()));
/// # Ok::<(), mc_classic::Error>(())
/// ```
pub fn riemann_sum<'a>(
    bounds: &[(f64, f64)],
    cells_per_side: u64,
    function: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> Riemann<'a> {
    Riemann {
        bounds: bounds.to_vec(),
        cells_per_side,
        evaluator: Evaluator::new(integrand::from_fn(bounds.len(), function)),
        random_points: false,
        settings: Settings::default(),
    }
}

/// A Riemann sum, ready to be given options and run; see [`riemann_sum`].
#[derive(Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Riemann<'a> {
    bounds: Vec<(f64, f64)>,
    cells_per_side: u64,
    evaluator: Evaluator<'a>,
    random_points: bool,
    settings: Settings,
}

/// The value of a Riemann sum. Its points say nothing about its error, so it has a bound in
/// place of an error bar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiemannSum {
    value: f64,
    evaluations: u64,
    /// The box's volume times a cell's diagonal.
    bound_per_slope: f64,
}

impl RiemannSum {
    /// The sum.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The number of cells.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// The most that the sum can be off, for a function whose gradient is nowhere longer than
    /// `largest_slope`. On the unit cube that is `largest_slope`·√d / `cells_per_side`.
    pub fn error_bound(&self, largest_slope: f64) -> f64 {
        largest_slope * self.bound_per_slope
    }
}

/// Prints the sum as an `f64` would.
impl fmt::Display for RiemannSum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(formatter)
    }
}

#[derive(Clone)]
struct Sum(f64);

impl Merge for Sum {
    fn merge(&mut self, later: Self) {
        self.0 += later.0;
    }
}

impl Riemann<'_> {
    mc_run::settings_methods!(settings);

    /// Takes a uniform point of each cell in place of its midpoint, which makes the sum unbiased.
    pub fn random_points(self) -> Self {
        Self {
            random_points: true,
            ..self
        }
    }

    /// Runs from the seed, on threads.
    ///
    /// # Errors
    ///
    /// If a bound or the number of cells is refused, or a value is not finite.
    pub fn run(&self) -> Result<RiemannSum, Error> {
        self.settings.try_run(|runner| self.sum(runner))
    }

    /// Runs on this thread with the random numbers of `rng`, ignoring the seed.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_with<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<RiemannSum, Error> {
        self.settings.run_with(rng, |runner| self.sum(runner))
    }

    fn sum(&self, runner: &mut Runner<'_>) -> Result<RiemannSum, Error> {
        let region = Region::new(&self.bounds)?;
        let dimension = region.dimension();
        if region.widths().count() < dimension {
            return Err(Error::Unsupported {
                option: "a Riemann sum",
                needs: "finite bounds",
            });
        }
        let per_side =
            check::count("cells_per_side", self.cells_per_side, 1, MOST_CELLS as u64)? as f64;
        let cells = (0..dimension).fold(1.0, |cells, _| cells * per_side);
        check::require(
            cells <= MOST_CELLS,
            "the number of cells",
            "at most 1e12",
            cells,
        )?;

        let (evaluations, block_len) = (cells as u64, block_len(dimension) as u64);
        let (mut tree, workspaces) = (Tree::new(), Workspaces::new());
        let block = |runner: &mut Runner<'_>, block: u64| {
            let (start, len) = (
                block * block_len,
                block_len.min(evaluations - block * block_len) as usize,
            );
            workspaces.with(Buffers::default, |buffers| {
                buffers.points.set_len(len * dimension);
                buffers.values.set_len(len);
                if self.random_points {
                    Open01.fill(&mut runner.rng(&[block]), &mut buffers.points);
                } else {
                    buffers.points.fill(0.5);
                }
                place_in_cells(&mut buffers.points, start, len, self.cells_per_side);
                region.place(&mut buffers.points, &mut buffers.slopes);
                let outcome = evaluate(runner, &self.evaluator, buffers);
                first_failure(outcome, buffers, len).map_err(|failed| Error::Evaluation {
                    failed: Box::new(FailedEvaluation {
                        index: start + failed.index,
                        ..failed
                    }),
                    partial: None,
                })?;
                Ok::<_, Error>(Sum(slice::sum(&buffers.values) / cells))
            })
        };
        runner.reduce(&mut tree, evaluations.div_ceil(block_len), block)?;

        let diagonal = region.widths().fold(0.0, libm::hypot) / per_side;
        Ok(RiemannSum {
            value: region
                .volume()
                .scaled(tree.total().map_or(0.0, |mean| mean.0))
                .value(),
            evaluations,
            bound_per_slope: region.volume().scaled(diagonal).value(),
        })
    }
}

/// Moves `len` points of the unit cube into the cells from number `start` on. A cell's position
/// on each axis is one digit of its number.
fn place_in_cells(points: &mut [f64], start: u64, len: usize, per_side: u64) {
    let (width, mut place_value) = (1.0 / per_side as f64, 1);
    dispatch!(_ => for axis in points.chunks_exact_mut(len) {
        // The first axis counts up until it wraps; the others stay put until they step.
        let (slope, period) = if place_value == 1 { (1.0, per_side) } else { (0.0, place_value) };
        let mut done = 0;
        while done < len {
            let number = start + done as u64;
            let (digit, run) = ((number / place_value % per_side) as f64, period - number % period);
            let run = &mut axis[done..][..run.min((len - done) as u64) as usize];
            for (offset, u) in run.iter_mut().enumerate() {
                *u = (digit + slope * f64::from(offset as i32) + *u) * width;
            }
            done += run.len();
        }
        place_value *= per_side;
    });
}
