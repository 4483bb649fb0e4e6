//! Iteration, for blocks whose elimination would not fit: symmetric Gauss-Seidel sweeps, hastened
//! by BiCGSTAB when they are slow.
//!
//! A small residual alone proves little, since a chain may move between its parts too rarely for
//! the residual to show. So each answer is also checked in a way that would show it.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::matrix_free::IdentityPrecond;
use faer::matrix_free::bicgstab::{BicgParams, bicgstab, bicgstab_scratch};
use faer::{MatMut, MatRef, Par};
use mc_rng::{RngExt, SeedableRng, SimdRng};

use super::operator::Operator;
use super::{Block, Method, Reach, Solution};
use crate::balance::balanced_law;
use crate::classes::spread_backwards;
use crate::matrix::Matrix;
use crate::number::{Wide, dot, largest, narrow, normalise, scale, widen};
use crate::{Classes, Error, Result};

const MOST_SWEEPS: usize = 20_000;
const TARGET_RESIDUAL: f64 = 2e-15;
/// The residual that is accepted once rounding stops it from falling.
const LOOSEST_RESIDUAL: f64 = 1e-13;
/// The largest error, relative to the answer's scale, that the checks let pass.
const LOOSEST_ERROR: f64 = 1e-6;

/// The equations `totals[i] × x[i] = given[i] + Σ links[i, j] × x[j]`.
pub(crate) struct System<'a> {
    /// Its diagonal is ignored.
    links: &'a Matrix,
    totals: Vec<f64>,
    sweeps: AtomicUsize,
}

impl<'a> System<'a> {
    /// The system Ax = b. The error of a solution is at most its residual times the mean number
    /// of moves until the exit, so that number must be found, and be moderate.
    pub(super) fn with_exits(block: &'a Block<'a>) -> Result<Self> {
        let weights = &*block.weights;
        let totals = (0..block.size())
            .map(|state| weights.leaving(state) + block.exits[state])
            .collect();
        let system = Self {
            links: weights,
            totals,
            sweeps: AtomicUsize::new(0),
        };
        let moves = system.solve(&system.totals)?;
        let errors = (0..block.size())
            .map(|row| (system.inflow(row, &moves) / system.totals[row] + 1.0 - moves[row]).abs());
        let most = largest(moves.iter().map(|moves| moves.abs()));
        if largest(errors).max(most * f64::EPSILON) > LOOSEST_ERROR {
            return Err(failure("the target is reached too rarely"));
        }
        Ok(system)
    }

    pub(super) fn solve(&self, given: &[f64]) -> Result<Solution> {
        self.converge(vec![0.0; given.len()], given, |_| Ok(()))
    }

    #[inline]
    fn inflow(&self, row: usize, x: &[f64]) -> f64 {
        self.links
            .moves(row)
            .fold(0.0, |total, (column, weight)| total + weight * x[column])
    }

    fn sweep(&self, x: &mut [f64], given: Option<&[f64]>) {
        self.sweeps.fetch_add(2, Ordering::Relaxed);
        let rows = 0..x.len();
        rows.clone().chain(rows.rev()).for_each(|row| {
            x[row] =
                (given.map_or(0.0, |given| given[row]) + self.inflow(row, x)) / self.totals[row];
        });
    }

    /// The imbalance as a share of the whole flow, and the worst share in any one equation.
    fn residuals(&self, x: &[f64], given: &[f64]) -> (f64, f64) {
        let (mut imbalance, mut flow, mut worst) = (0.0, f64::MIN_POSITIVE, 0.0_f64);
        for (row, total) in self.totals.iter().enumerate() {
            let out = total * x[row];
            let gap = (given[row] + self.inflow(row, x) - out).abs();
            (imbalance, flow) = (imbalance + gap, flow + out.abs());
            worst = worst.max(gap / out.abs().max(1e-290));
        }
        (imbalance / flow, worst)
    }

    /// Iterates from `x`, calling `adjust` before each round of sweeps.
    fn converge(
        &self,
        mut x: Vec<f64>,
        given: &[f64],
        adjust: impl Fn(&mut [f64]) -> Result<()>,
    ) -> Result<Solution> {
        const ROUND: usize = 3;
        const PATIENCE: usize = 8;
        self.sweeps.store(0, Ordering::Relaxed);
        let (mut best, mut previous, mut stalled) = (f64::INFINITY, f64::INFINITY, 0);
        loop {
            adjust(&mut x)?;
            (0..ROUND).for_each(|_| self.sweep(&mut x, Some(given)));
            let (residual, worst) = self.residuals(&x, given);
            let sweeps = self.sweeps.load(Ordering::Relaxed);
            // Rounds past the target give the small entries time to settle too.
            let falling = residual < 0.5 * best && best > TARGET_RESIDUAL;
            (best, stalled) = if falling {
                (residual, 0)
            } else {
                (best, stalled + 1)
            };
            let settled = residual <= TARGET_RESIDUAL && worst <= LOOSEST_RESIDUAL;
            if settled || stalled >= PATIENCE && residual <= LOOSEST_RESIDUAL {
                return Ok(Solution {
                    values: x,
                    method: Method::Iteration { residual, sweeps },
                });
            }
            if sweeps > MOST_SWEEPS || residual.is_nan() {
                return Err(failure(&format!(
                    "the residual is {residual:.1e} after {sweeps} sweeps"
                )));
            }
            if residual > TARGET_RESIDUAL && residual > 0.3 * previous {
                self.hasten(&mut x, given, residual);
            }
            previous = residual;
        }
    }

    /// Solves for the point that a sweep would leave in place, and moves there if it is better.
    fn hasten(&self, x: &mut Vec<f64>, given: &[f64], residual: f64) {
        let size = x.len();
        let change = |x: &[f64], given| {
            let mut swept = x.to_vec();
            self.sweep(&mut swept, given);
            swept
                .iter_mut()
                .zip(x)
                .for_each(|(swept, x)| *swept = x - *swept);
            swept
        };
        let operator = Operator {
            size,
            apply: &|x| *x = change(x, None),
        };
        let plain = IdentityPrecond { dim: size };
        let parameters = BicgParams {
            abs_tolerance: f64::EPSILON * dot(x, x).sqrt(),
            rel_tolerance: 1e-8,
            max_iters: 400,
            ..Default::default()
        };
        let mut better = vec![0.0; size];
        // A run that stops short of its tolerance is judged, like any other, by its residual.
        let _ = bicgstab(
            MatMut::from_column_major_slice_mut(&mut better, size, 1),
            plain,
            plain,
            operator,
            MatRef::from_column_major_slice(&change(x, Some(given)), size, 1),
            parameters,
            |_| (),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(bicgstab_scratch(
                plain,
                plain,
                operator,
                1,
                Par::Seq,
            ))),
        );
        let floor = if given.iter().any(|&value| value < 0.0) {
            f64::NEG_INFINITY
        } else {
            0.0
        };
        for (better, x) in better.iter_mut().zip(&*x) {
            *better = if x - *better > floor {
                x - *better
            } else {
                0.01 * x
            };
        }
        self.sweep(&mut better, Some(given));
        if self.residuals(&better, given).0 < residual {
            *x = better;
        }
    }
}

fn failure(reason: &str) -> Error {
    let reason = format!("{reason}; raise the memory limit, so that elimination can run");
    Error::NotConverged {
        what: "iteration",
        reason,
    }
}

pub(super) fn stationary(block: &Block<'_>) -> Result<Solution<Vec<Wide>>> {
    let size = block.size();
    let totals = (0..size)
        .map(|state| block.weights.leaving(state))
        .collect();
    let system = System {
        links: block.incoming(),
        totals,
        sweeps: AtomicUsize::new(0),
    };
    let nothing = vec![0.0; size];
    if let Some(values) = balanced_law(&block.weights) {
        let residual = system.residuals(&narrow(&values), &nothing).0;
        return Ok(Solution {
            values,
            method: Method::Iteration {
                residual,
                sweeps: 1,
            },
        });
    }
    let wells = Wells::new(block, &system.totals);
    let mut rng = SimdRng::seed_from_u64(0);
    let mut run = || {
        let start = (0..size)
            .map(|_| 1.0 / (rng.random::<f64>() + 1.0 / size as f64))
            .collect();
        let mut law = system.converge(start, &nothing, |x| {
            normalise(x);
            wells
                .as_ref()
                .map_or(Ok(()), |wells| wells.rebalance(block, x))
        })?;
        normalise(&mut law.values);
        Ok::<_, Error>(law)
    };
    // Parts of the chain that hardly communicate would keep the masses that they started with.
    let (first, second) = (run()?, run()?);
    let apart: f64 = first
        .iter()
        .zip(second.iter())
        .map(|(a, b)| (a - b).abs())
        .sum();
    if apart > LOOSEST_ERROR {
        return Err(failure(&format!(
            "two starts led to laws {apart:.1e} apart"
        )));
    }
    Ok(Solution {
        values: widen(&first),
        method: first.method.and(second.method),
    })
}

/// Groups of states that only weak moves lead out of. Sweeps would take too long to share the
/// mass among them, so the small chain between the groups is solved for it.
struct Wells {
    of_state: Vec<u32>,
    count: usize,
}

impl Wells {
    fn new(block: &Block<'_>, totals: &[f64]) -> Option<Self> {
        const WEAK: f64 = 1e-3;
        let weights = &*block.weights;
        let least = |from: usize| WEAK * totals[from] / weights.values(from).len() as f64;
        let strong = weights.map(|from, _, weight| f64::from(weight >= least(from)), |_| 0.0);
        let classes = Classes::new(&strong, true);
        let count = classes.closed().count();
        if count == 1 {
            return None;
        }
        let mut marks = vec![None; block.size()];
        for (well, class) in classes.closed().enumerate() {
            class
                .states
                .iter()
                .for_each(|&state| marks[state] = Some(well as u32));
        }
        spread_backwards(&strong.transposed(), &mut marks);
        Some(Self {
            of_state: marks.into_iter().flatten().collect(),
            count,
        })
    }

    fn rebalance(&self, block: &Block<'_>, x: &mut [f64]) -> Result<()> {
        // With the flows between wells as weights, the stationary law is the factor each needs.
        let flows = block.weights.entries().filter_map(|(from, to, weight)| {
            let wells = (self.of_state[from], self.of_state[to]);
            (wells.0 != wells.1)
                .then(|| (wells.0, wells.1, (x[from] * weight).max(f64::MIN_POSITIVE)))
        });
        let between = Block {
            weights: Cow::Owned(Matrix::from_triplets(self.count, &Vec::from_iter(flows))),
            exits: vec![0.0; self.count],
            incoming: OnceLock::new(),
            resources: block.resources,
        };
        let mut factors = narrow(&between.stationary(Reach::Double)?);
        scale(&mut factors, self.count as f64);
        x.iter_mut()
            .zip(&self.of_state)
            .for_each(|(x, &well)| *x *= factors[well as usize]);
        normalise(x);
        Ok(())
    }
}
