//! The draws of all rounds, weighted as draws from the mixture of all their proposals.

use mc_classic::distr::MultivariateT;
use mc_classic::{Proposal, block_len};
use mc_run::Runner;
use mc_simd::{LANES, Lanes, Real, dispatch, ln, log_add_exp};

use crate::Mixture;
use crate::draws::Draws;
use crate::rows::add_scaled;

#[derive(Default)]
pub(super) struct Pool {
    rounds: Vec<Round>,
}

struct Round {
    proposal: Mixture<MultivariateT>,
    /// Their weights are the target's log densities, and their values the start's.
    draws: Draws,
    /// How much each of these draws counts beside those of other rounds.
    log_say: f64,
    /// At each draw, ln Σ cnq over the rounds, for n draws with the say c from each proposal q.
    log_coverage: Vec<f64>,
}

impl Pool {
    /// Adds the evaluated `draws` of `proposal`, which have the start's log densities as values.
    pub fn add(
        &mut self,
        runner: &mut Runner<'_>,
        proposal: Mixture<MultivariateT>,
        draws: Draws,
        say: f64,
    ) {
        if draws.len() == 0 {
            return;
        }
        let log_coverage = vec![f64::NEG_INFINITY; draws.len()];
        let len = block_len(4 * draws.dimension);
        self.rounds.push(Round {
            proposal,
            draws,
            log_say: ln(say),
            log_coverage,
        });
        let (mut sources, mut tasks, newest) = (Vec::new(), Vec::new(), self.rounds.len() - 1);
        for (
            index,
            Round {
                proposal,
                draws,
                log_say,
                log_coverage,
            },
        ) in self.rounds.iter_mut().enumerate()
        {
            sources.push((*log_say + ln(draws.len() as f64), &*proposal));
            let (points, missing) = (draws.points(), if index == newest { 0 } else { newest });
            let blocks = (0..).step_by(len).zip(log_coverage.chunks_mut(len));
            tasks.extend(
                blocks
                    .map(|(start, sums)| (points.slice(start..start + sums.len()), sums, missing)),
            );
        }
        runner.for_each(tasks, |_, (points, sums, missing)| {
            let mut logs = vec![0.0; sums.len()];
            for &(log_count, proposal) in &sources[missing..] {
                proposal.log_densities(points, &mut logs);
                add_exponentials(sums, &logs, log_count);
            }
        });
    }

    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.rounds.iter().map(|round| round.draws.len())
    }

    /// Each round's draws, with their log weights for the target.
    pub fn weighted(&self) -> impl Iterator<Item = Draws> {
        let log_count = ln(self.sizes().sum::<usize>() as f64);
        self.rounds.iter().map(move |round| {
            let pairs = round.draws.log_weights.iter().zip(&round.log_coverage);
            let log_weights = pairs
                .map(|(target, coverage)| target - coverage + round.log_say + log_count)
                .collect();
            Draws {
                log_weights,
                values: Vec::new(),
                coordinates: round.draws.coordinates.clone(),
                ..round.draws
            }
        })
    }

    /// The log weights for the start, and what the target adds to them at full strength.
    pub fn path(&self) -> [Vec<f64>; 2] {
        let join =
            |row: fn(&Round) -> &[f64]| self.rounds.iter().map(row).collect::<Vec<_>>().concat();
        let (mut base, mut slope) = (
            join(|round| &round.draws.values),
            join(|round| &round.draws.log_weights),
        );
        add_scaled(&mut slope, -1.0, &base);
        let log_shares = self.rounds.iter().flat_map(|round| {
            round
                .log_coverage
                .iter()
                .map(|coverage| round.log_say - coverage)
        });
        base.iter_mut()
            .zip(log_shares)
            .for_each(|(base, log_share)| *base += log_share);
        [base, slope]
    }

    /// The draws at these rising places.
    pub fn select(&self, mut places: &[usize]) -> Vec<Draws> {
        let mut start = 0;
        let from = |round: &Round| {
            let own;
            (own, places) =
                places.split_at(places.partition_point(|&place| place < start + round.draws.len()));
            let own: Vec<usize> = own.iter().map(|place| place - start).collect();
            start += round.draws.len();
            round.draws.select(&own)
        };
        self.rounds.iter().map(from).collect()
    }
}

/// Adds e^(log + `shift`) to each e^sum, on the log scale.
fn add_exponentials(sums: &mut [f64], logs: &[f64], shift: f64) {
    dispatch!(simd => for (sums, logs) in sums.chunks_mut(LANES).zip(logs.chunks(LANES)) {
        let (sum, log) = (Lanes::load(simd, sums, 0.0), Lanes::load(simd, logs, 0.0) + shift);
        // A term below e⁻¹⁰⁰ of the other changes nothing, and a subnormal one is slow.
        log_add_exp(sum.at_least(log - 100.0), log.at_least(sum - 100.0)).store(sums);
    });
}
