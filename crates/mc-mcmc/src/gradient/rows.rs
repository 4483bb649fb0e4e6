//! Turning trajectories into the rows of a run's draws.

use mc_classic::{Points, Target};
use mc_diag::stan_csv::STATISTICS;
use mc_simd::LANES;

use super::team::{Ended, copy_strided};
use super::walker::Transition;

/// The values of [`STATISTICS`].
pub(super) fn statistics(transition: &Transition) -> [f64; STATISTICS.len()] {
    [
        transition.log_density,
        transition.acceptance,
        transition.step_size,
        transition.depth,
        transition.steps,
        f64::from(transition.divergent),
        transition.energy,
    ]
}

/// Appends draws to their chains' rows, asking the target to report a block of them at a time.
pub(super) struct RowWriter<'a, T> {
    target: &'a T,
    rows: &'a mut [Vec<f64>],
    /// The member and the statistics of each draw that waits, and room for a block of them.
    waiting: Vec<(usize, [f64; STATISTICS.len()])>,
    block: usize,
    points: Vec<f64>,
    values: Vec<f64>,
}

impl<'a, T: Target> RowWriter<'a, T> {
    pub(super) fn new(target: &'a T, rows: &'a mut [Vec<f64>]) -> Self {
        let block = target.lanes().clamp(1, LANES);
        Self {
            target,
            rows,
            waiting: Vec::with_capacity(block),
            block,
            points: vec![0.0; block * target.dimension()],
            values: vec![0.0; block * target.outputs()],
        }
    }

    #[inline]
    pub(super) fn push(&mut self, workspace: &mut T::Workspace, ended: &Ended<'_>) {
        let layout = ended.walker.layout();
        let from = &ended.walker.draws().as_flattened()[ended.lane..];
        let to = &mut self.points[self.waiting.len()..];
        copy_strided(to, self.block, from, layout.chains(), layout.dimension);
        self.waiting
            .push((ended.member, statistics(&ended.transition)));
        if self.waiting.len() == self.block {
            self.flush(workspace);
        }
    }

    pub(super) fn flush(&mut self, workspace: &mut T::Workspace) {
        let (count, outputs) = (self.waiting.len(), self.target.outputs());
        if count == 0 {
            return;
        }
        let points = Points::new(&self.points, self.target.dimension()).slice(0..count);
        let values = &mut self.values[..count * outputs];
        self.target.report(workspace, points, values);
        for (index, (member, statistics)) in self.waiting.drain(..).enumerate() {
            let rows = &mut self.rows[member];
            rows.extend_from_slice(&statistics);
            match count {
                1 => rows.extend_from_slice(values),
                _ => rows.extend((0..outputs).map(|output| values[output * count + index])),
            }
        }
    }
}
