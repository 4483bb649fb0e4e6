//! The warm-up draws that a kernel is fitted to, in bounded memory.

use std::collections::VecDeque;
use std::sync::Arc;

use faer::Mat;
use mc_diag::Trace;
use serde::{Deserialize, Serialize};

use super::MOST_STEPS;
use super::shape::Shape;
use crate::Error;

/// One chain's latest draws, each followed by its log density.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Window {
    rows: VecDeque<f64>,
    capacity: usize,
    stride: usize,
    /// The steps since the window opened.
    pub(super) steps: usize,
}

impl Window {
    /// A window that keeps at most `capacity` draws, spread over the last `length` steps.
    pub(super) fn new(length: usize, capacity: usize) -> Self {
        Self {
            rows: VecDeque::new(),
            capacity,
            stride: length.div_ceil(capacity),
            steps: 0,
        }
    }

    pub(super) fn suits(&self, dimension: usize) -> bool {
        self.rows.len().is_multiple_of(dimension + 1)
            && (1..MOST_STEPS).contains(&self.stride)
            && (1..1 << 20).contains(&self.capacity)
            && self.steps < MOST_STEPS
    }

    /// Whether it has too few draws to fit anything to.
    pub(super) fn is_scant(&self, dimension: usize) -> bool {
        self.rows.len() < 4 * (dimension + 1)
    }

    pub(super) fn push(&mut self, position: &[f64], log_density: f64) {
        self.steps += 1;
        if self.steps.is_multiple_of(self.stride) {
            let width = position.len() + 1;
            if self.rows.len() == self.capacity * width {
                self.rows.drain(..width);
            }
            self.rows.extend(position);
            self.rows.push_back(log_density);
        }
    }
}

/// Points to fit a kernel to.
pub(super) struct Pooled {
    /// One in each column. Those that are far apart in order are nearly independent.
    pub(super) points: Mat<f64>,
    /// Whether chains drew them, and will go on to explore under the fit.
    pub(super) is_from_warmup: bool,
    /// How many independent draws they are worth, for a typical coordinate.
    pub(super) ess: f64,
}

/// How well the chains mixed in a window.
pub(super) struct Mixing {
    /// The least ESS of a coordinate or the log density.
    pub(super) ess: f64,
    /// The steps for each such effective draw.
    pub(super) period: f64,
}

/// The last draws of all chains, in order of time. With `centre`, each chain is moved so that
/// their means agree: the gap between two modes then does not count as spread.
pub(super) fn pool(windows: &[&Window], dimension: usize, centre: bool) -> (Pooled, Mixing) {
    let (chains, width) = (windows.len(), dimension + 1);
    let length = windows
        .iter()
        .map(|window| window.rows.len() / width)
        .min()
        .unwrap_or(0);
    let mut points = Mat::from_fn(width, length * chains, |row, column| {
        let rows = &windows[column % chains].rows;
        rows[rows.len() - (length - column / chains) * width + row]
    });
    let columns = |chain: usize| (chain..length * chains).step_by(chains);
    let mut sizes = Vec::new();
    for row in 0..width {
        for chain in (0..chains).filter(|_| centre) {
            let mean: f64 = columns(chain)
                .map(|column| points[(row, column)] / length as f64)
                .sum();
            columns(chain).for_each(|column| points[(row, column)] -= mean);
        }
        let points = &points;
        let trace = Trace::new(
            (0..chains).map(|chain| columns(chain).map(move |column| points[(row, column)])),
        );
        match trace.ess_bulk() {
            Ok(ess) => sizes.push(
                ess.min(trace.ess_tail().unwrap_or(ess))
                    .min(points.ncols() as f64),
            ),
            // The log density of a uniform law is constant; a coordinate must move.
            Err(_) if row == dimension => {}
            Err(_) => sizes.push(1.0),
        }
    }
    sizes.sort_by(f64::total_cmp);
    let steps = windows[0].stride as f64 * points.ncols() as f64;
    let pooled = Pooled {
        points: points.subrows(0, dimension).to_owned(),
        is_from_warmup: true,
        ess: sizes[sizes.len() / 2],
    };
    (
        pooled,
        Mixing {
            ess: sizes[0],
            period: steps / sizes[0],
        },
    )
}

impl Pooled {
    /// `shape`, refitted to all the points.
    pub(super) fn refit(&self, shape: &Shape) -> Result<Arc<Shape>, Error> {
        let shape = shape.refit(
            self.points.as_ref(),
            &vec![1.0; self.points.ncols()],
            self.ess,
        );
        shape.check_bounded()?;
        Ok(Arc::new(shape))
    }
}
