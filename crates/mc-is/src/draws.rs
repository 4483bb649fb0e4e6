//! Tables of weighted draws.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use mc_classic::{Accumulator, Points, Proposal, block_len};
use mc_run::{Runner, Workspaces};

use crate::rows::{gather, scale, scatter};
use crate::session::{Outcome, Session};

/// Points with a log weight each, and perhaps values. Each table has a column for each draw.
#[derive(Clone, Debug, Default)]
pub(crate) struct Draws {
    pub dimension: usize,
    /// The number of the first draw, while they are in the order that they were made in.
    pub first: u64,
    pub coordinates: Vec<f64>,
    pub log_weights: Vec<f64>,
    pub values: Vec<f64>,
}

impl Draws {
    pub fn len(&self) -> usize {
        self.log_weights.len()
    }

    pub fn points(&self) -> Points<'_> {
        Points::new(&self.coordinates, self.dimension)
    }

    /// The session's next `count` draws from `proposal`, weighted by one over its density.
    pub fn new(session: &mut Session<'_, '_>, proposal: &dyn Proposal, count: u64) -> Self {
        let mut draws = Self::default();
        draws.renew(session, proposal, count);
        draws
    }

    /// As [`new`](Self::new), in these buffers.
    pub fn renew(&mut self, session: &mut Session<'_, '_>, proposal: &dyn Proposal, count: u64) {
        let (first, len) = (session.take(count), block_len(proposal.dimension()));
        if count <= len as u64 {
            return self.fill(session.runner, proposal, first, count);
        }
        self.make_room(proposal.dimension(), first, count);
        let (all, scratch) = (Mutex::new(self), Workspaces::new());
        session
            .runner
            .for_each((0..count).step_by(len), |runner, start| {
                scratch.with(Self::default, |block| {
                    block.fill(
                        runner,
                        proposal,
                        first + start,
                        (count - start).min(len as u64),
                    );
                    all.lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .put(block);
                });
            });
    }

    /// Makes these `count` draws from number `first` on, without values and yet to be written.
    pub fn make_room(&mut self, dimension: usize, first: u64, count: u64) {
        (self.dimension, self.first) = (dimension, first);
        for (table, rows) in [
            (&mut self.coordinates, dimension),
            (&mut self.log_weights, 1),
        ] {
            match count as usize * rows {
                // Fresh zeros cost no memory until they are written.
                len if len > table.capacity() => *table = vec![0.0; len],
                len => table.resize(len, 0.0),
            }
        }
        self.values.clear();
    }

    /// Writes the points and weights of `part` where their numbers put them.
    pub fn put(&mut self, part: &Self) {
        let (start, len) = ((part.first - self.first) as usize, self.len());
        let rows = self.coordinates.chunks_exact_mut(len);
        for (row, from) in rows.zip(part.points().coordinates()) {
            row[start..][..from.len()].copy_from_slice(from);
        }
        self.log_weights[start..][..part.len()].copy_from_slice(&part.log_weights);
    }

    /// The draws with these places, which are consecutive.
    pub fn slice(&self, places: Range<usize>) -> Self {
        Self {
            first: self.first + places.start as u64,
            ..self.select(&Vec::from_iter(places))
        }
    }

    fn fill(&mut self, runner: &mut Runner<'_>, proposal: &dyn Proposal, first: u64, count: u64) {
        self.make_room(proposal.dimension(), first, count);
        proposal.sample_points(&mut runner.rng(&[first]), &mut self.coordinates);
        let points = Points::new(&self.coordinates, self.dimension);
        proposal.log_densities(points, &mut self.log_weights);
        scale(&mut self.log_weights, -1.0);
    }

    /// The draws at these places.
    pub fn select(&self, places: &[usize]) -> Self {
        Self {
            dimension: self.dimension,
            coordinates: gather(&self.coordinates, self.len(), places),
            log_weights: gather(&self.log_weights, self.len(), places),
            values: gather(&self.values, self.len(), places),
            first: self.first,
        }
    }

    /// The weighted sums of one or two rows of `values`.
    pub fn summed(&self, values: &[f64]) -> Accumulator {
        let rows = (values.len() / self.len().max(1)).max(1);
        let mut total = Accumulator::with_outputs(rows).expect("there are few rows");
        total.push_weighted_block(values, &self.log_weights);
        total
    }

    /// Replaces the points and values at these places by those of `other`.
    pub fn take_from(&mut self, other: &Self, places: &[usize]) {
        if !places.is_empty() {
            let taken = other.select(places);
            scatter(
                &taken.coordinates,
                places,
                &mut self.coordinates,
                other.len(),
            );
            scatter(&taken.values, places, &mut self.values, other.len());
        }
    }

    /// Drops the draws from a failed one on.
    pub fn cut_at(&mut self, outcome: &Outcome) {
        if let Err(failed) = outcome {
            *self = self.slice(0..(failed.index - self.first) as usize);
        }
    }

    /// The draws of all `parts` in turn.
    pub fn join<'a>(dimension: usize, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let parts: Vec<&Self> = parts.into_iter().filter(|part| part.len() > 0).collect();
        let join = |table: fn(&Self) -> &[f64]| {
            let rows = parts
                .first()
                .map_or(0, |part| table(part).len() / part.len());
            let mut joined = Vec::with_capacity(parts.iter().map(|part| table(part).len()).sum());
            for row in 0..rows {
                for part in &parts {
                    joined.extend_from_slice(&table(part)[row * part.len()..][..part.len()]);
                }
            }
            joined
        };
        Self {
            dimension,
            first: 0,
            coordinates: join(|part| &part.coordinates),
            log_weights: join(|part| &part.log_weights),
            values: join(|part| &part.values),
        }
    }
}
