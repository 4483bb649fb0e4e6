//! Tables of weighted draws.

use mc_classic::{Accumulator, Points, Proposal, block_len};
use mc_run::Runner;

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
        let (first, len) = (session.take(count), block_len(proposal.dimension()) as u64);
        let blocks = session
            .runner
            .map(count.div_ceil(len) as usize, |runner, block| {
                let (mut draws, start) = (Self::default(), block as u64 * len);
                draws.fill(runner, proposal, first + start, len.min(count - start));
                draws
            });
        Self {
            first,
            ..Self::join(proposal.dimension(), &blocks)
        }
    }

    /// As [`new`](Self::new) for one block, in these buffers.
    pub fn renew(&mut self, session: &mut Session<'_, '_>, proposal: &dyn Proposal, count: u64) {
        let first = session.take(count);
        self.fill(session.runner, proposal, first, count);
    }

    fn fill(&mut self, runner: &mut Runner<'_>, proposal: &dyn Proposal, first: u64, count: u64) {
        (self.dimension, self.first) = (proposal.dimension(), first);
        self.coordinates
            .resize(count as usize * self.dimension, 0.0);
        self.log_weights.resize(count as usize, 0.0);
        self.values.clear();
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
            *self = self.select(&Vec::from_iter(0..(failed.index - self.first) as usize));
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
