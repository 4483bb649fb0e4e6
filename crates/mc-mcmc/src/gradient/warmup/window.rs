//! The draws and gradients that one chain has met since the mass matrix last changed.

use mc_diag::Trace;
use serde::{Deserialize, Serialize};

use crate::gradient::walker::Walker;

/// Each row is a log density, a position and a gradient.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Window {
    dimension: usize,
    rows: Vec<f64>,
    /// One draw in this many is kept, which bounds the memory. None is if it is 0.
    stride: usize,
    seen: usize,
    /// The most rows. Once they are full, a new one replaces the oldest.
    room: usize,
}

impl Window {
    pub(super) fn new(dimension: usize) -> Self {
        Self {
            dimension,
            ..Self::default()
        }
    }

    /// Empties the window, and makes room for `kept` of the next `draws`.
    pub(super) fn reopen(&mut self, draws: usize, kept: usize) {
        self.room = draws.min(kept);
        self.rows = Vec::with_capacity(self.room * self.width());
        (self.stride, self.seen) = (draws.div_ceil(kept.max(1)), 0);
    }

    /// Whether a window from a checkpoint can be used in this dimension.
    pub(super) fn suits(&self, dimension: usize) -> bool {
        let offered = self.seen.checked_div(self.stride).unwrap_or(0);
        self.dimension == dimension
            && self.seen < usize::MAX / 2
            && (self.room > 0 || self.stride == 0)
            && offered.min(self.room).checked_mul(self.width()) == Some(self.rows.len())
            && self.rows.iter().all(|value| value.is_finite())
    }

    fn width(&self) -> usize {
        1 + 2 * self.dimension
    }

    /// Takes the draw of `chain`, if its turn has come.
    pub(super) fn offer(&mut self, log_density: f64, walker: &Walker, chain: usize) {
        self.seen += 1;
        if self.stride == 0 || !self.seen.is_multiple_of(self.stride) {
            return;
        }
        let start = (self.seen / self.stride - 1) % self.room * self.width();
        let end = start + self.width();
        self.rows.resize(end.max(self.rows.len()), 0.0);
        self.rows[start] = log_density;
        let (position, gradient) = self.rows[start + 1..end].split_at_mut(self.dimension);
        walker.layout().read(walker.draws(), chain, position);
        walker.read_gradient(chain, gradient);
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len() / self.width()
    }

    /// Whether each half has the two rows that a variance needs.
    pub(super) fn is_usable(&self) -> bool {
        self.len() >= 4
    }

    pub(super) fn log_densities(&self) -> impl Iterator<Item = f64> {
        self.rows().map(|row| row[0])
    }

    pub(super) fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.rows.chunks_exact(self.width())
    }

    /// The means and the variances of the columns.
    pub(super) fn moments(&self) -> Moments {
        Moments::of(&self.rows, self.width())
    }

    /// The same for each half of the rows.
    pub(super) fn halves(&self) -> [Moments; 2] {
        let (early, late) = self.rows.split_at(self.len() / 2 * self.width());
        [early, late].map(|rows| Moments::of(rows, self.width()))
    }
}

pub(super) struct Moments {
    pub(super) means: Vec<f64>,
    pub(super) variances: Vec<f64>,
}

impl Moments {
    pub(super) fn of(rows: &[f64], width: usize) -> Self {
        let count = (rows.len() / width) as f64;
        // Summing differences from the first row gives a constant column a variance of exactly 0.
        let first = &rows[..width];
        let (mut means, mut variances) = (vec![0.0; width], vec![0.0; width]);
        for row in rows.chunks_exact(width) {
            for ((sum, value), first) in means.iter_mut().zip(row).zip(first) {
                *sum += value - first;
            }
        }
        for (mean, first) in means.iter_mut().zip(first) {
            *mean = first + *mean / count;
        }
        let share = (count - 1.0).recip();
        for row in rows.chunks_exact(width) {
            for ((sum, value), mean) in variances.iter_mut().zip(row).zip(&means) {
                *sum += (value - mean) * (value - mean) * share;
            }
        }
        Self { means, variances }
    }
}

/// The most that the halves of the windows differ in their means, over the log density and the
/// coordinates: the variance between them over the variance within. It is about the reciprocal of
/// the effective size of a half.
pub(super) fn disagreement(windows: &[&Window]) -> f64 {
    let halves: Vec<Moments> = windows.iter().flat_map(|window| window.halves()).collect();
    let count = halves.len() as f64;
    let ratio = |column: usize| {
        let mean = halves.iter().map(|half| half.means[column]).sum::<f64>() / count;
        let (mut between, mut within) = (0.0, 0.0);
        for half in &halves {
            between += (half.means[column] - mean) * (half.means[column] - mean) / (count - 1.0);
            within += half.variances[column] / count;
        }
        between / within
    };
    // A log density that is constant gives NaN, which `max` passes over.
    (0..=windows[0].dimension).map(ratio).fold(0.0, f64::max)
}

/// The steps that an effective draw takes, in the coordinate that mixes most slowly.
pub(super) fn correlation_time(windows: &[&Window]) -> f64 {
    let count: usize = windows.iter().map(|window| window.len()).sum();
    let ess = |column: usize| {
        let chains = windows
            .iter()
            .map(|window| window.rows().map(move |row| row[column]));
        Trace::new(chains).ess_mean().ok()
    };
    let least = (1..=windows[0].dimension)
        .filter_map(ess)
        .fold(f64::INFINITY, f64::min);
    // Rows that are several steps apart cannot show a shorter time than that.
    1.0 + (count as f64 / least - 1.0) * windows[0].stride as f64
}
