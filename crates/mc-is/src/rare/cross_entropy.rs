//! The cross-entropy method: levels, scouts, refinement, and then fresh draws.

use mc_classic::{Accumulator, Estimate, Proposal, Warning};

use mc_simd::slice;

use super::regions::{PLAIN_SHARE, Regions};
use super::scouting::Scouting;
use super::spindle::Spindle;
use super::{Found, System, next_level};
use crate::Error;
use crate::draws::Draws;
use crate::rows::{add_scaled, places};
use crate::session::{Outcome, Session};

/// The share of a round's draws that reach its level.
const ELITE_SHARE: f64 = 0.3;
/// Tight Gaussians slow the march outwards, so they get few draws until it ends or slows.
const MARCHING: f64 = 0.05;
const SETTLED: f64 = 0.65;
/// How far a level's log probability falls in a march that has slowed, and in one that has stalled.
const SLOW_GAIN: f64 = 0.8;
const LEAST_GAIN: f64 = 0.2;
/// The share of a round's draws that are enough to fit the event itself.
const ENOUGH_HITS: f64 = 0.1;

pub(super) fn run(
    session: &mut Session<'_, '_>,
    system: &System<'_, '_>,
    levels: &mut Vec<f64>,
) -> Found {
    // A mean in d dimensions needs some multiple of d points.
    let wanted = (session.planned / 40)
        .clamp(200, 10_000)
        .max(40 * system.dimension as u64);
    let mut search = Search {
        system,
        regions: Regions::new(system.dimension),
        round: wanted.min(session.planned / 16).min(system.room()),
        latest: Accumulator::new(),
        is_adapted: false,
    };
    let outcome = search.adapt(session, levels).and_then(|()| {
        let proposal = search.regions.proposal(SETTLED);
        session.finish_with(
            system.dimension,
            2,
            &mut search.latest,
            &|session, len, draws| {
                draws.renew(session, &proposal, len);
                let outcome = weigh(session, system, draws);
                draws.values = both_ways(&draws.values);
                outcome
            },
        )
    });
    let finish = |mut estimate: Estimate| {
        // Without hits, only the draws from the inputs' own law bound the probability.
        if estimate.warnings().contains(&Warning::NoHits) && !search.regions.list.is_empty() {
            estimate = Estimate::no_hits((estimate.evaluations() as f64 * PLAIN_SHARE) as u64);
        }
        if search.is_adapted {
            estimate
        } else {
            estimate.with_warning(Warning::NotConverged)
        }
    };
    let found = search
        .latest
        .estimates()
        .map(|both| [0, 1].map(|way| finish(both[way].clone())));
    (found.map_err(Error::from), outcome)
}

struct Search<'s, 'r, 'a> {
    system: &'s System<'r, 'a>,
    regions: Regions,
    /// The draws in one round.
    round: u64,
    /// The last round's hits, counted both ways.
    latest: Accumulator,
    is_adapted: bool,
}

impl Search<'_, '_, '_> {
    fn adapt(&mut self, session: &mut Session<'_, '_>, levels: &mut Vec<f64>) -> Outcome {
        self.march(session, levels)?;
        // An event that the first round often hits is not rare, and plain draws do best.
        if levels == &[0.0]
            && self
                .estimate()
                .is_some_and(|estimate| estimate.value() >= ENOUGH_HITS)
        {
            self.regions.list.clear();
            self.is_adapted = true;
            return Ok(());
        }
        let known = self
            .estimate()
            .map(|estimate| estimate.log_value())
            .filter(|log| log.is_finite());
        let scouting = Scouting {
            system: self.system,
            limit: session.planned / 3 * 2,
        };
        let is_scouted = scouting.extend(session, &mut self.regions, known, self.round)?;
        self.refine(session)?;
        self.is_adapted = is_scouted
            && self
                .estimate()
                .is_some_and(|estimate| estimate.relative_error() < 0.5);
        Ok(())
    }

    fn estimate(&self) -> Option<Estimate> {
        self.latest.estimates().ok()?.first().cloned()
    }

    /// Follows the limit state down, until it reaches 0, stalls, or has used half of the budget.
    fn march(&mut self, session: &mut Session<'_, '_>, levels: &mut Vec<f64>) -> Outcome {
        let (mut tight_share, mut log_reached, mut stalls) = (MARCHING, f64::INFINITY, 0);
        while session.used + self.round <= session.planned / 2
            && levels.last() != Some(&0.0)
            && stalls < 3
        {
            let draws = self.draw_round(session, tight_share)?;
            let Some(level) = next_level(&draws.values, ELITE_SHARE) else {
                break;
            };
            let is_near = !levels.is_empty() && next_level(&draws.values, ENOUGH_HITS) == Some(0.0);
            let level = if is_near { 0.0 } else { level };
            let elite = draws.select(&places(&draws.values, |value| value <= level));
            self.regions.fit(&elite);
            let gain = log_reached - slice::log_sum_exp(&elite.log_weights);
            if gain < SLOW_GAIN {
                tight_share = SETTLED;
            }
            stalls = if gain < LEAST_GAIN { stalls + 1 } else { 0 };
            log_reached = log_reached.min(slice::log_sum_exp(&elite.log_weights));
            if levels.last().is_none_or(|&last| level < last) {
                levels.push(level);
            }
        }
        Ok(())
    }

    /// Fits the event itself until the weights stop improving, within ¾ of the budget.
    fn refine(&mut self, session: &mut Session<'_, '_>) -> Outcome {
        let (mut best, mut lowest) = (0.0, f64::INFINITY);
        for round in 0..8 {
            if session.used + self.round > session.planned / 4 * 3 {
                break;
            }
            let draws = self.draw_round(session, SETTLED)?;
            let Some(level) = next_level(&draws.values, ENOUGH_HITS) else {
                break;
            };
            let count = self
                .regions
                .fit(&draws.select(&places(&draws.values, |value| value <= level)));
            let is_efficient = count > 0.1 * draws.len() as f64;
            let is_settled = if level > 0.0 {
                level >= lowest
            } else {
                is_efficient && count < 1.5 * best
            };
            if round > 0 && is_settled {
                break;
            }
            lowest = level.min(lowest);
            best = count.max(best);
        }
        Ok(())
    }

    fn draw_round(&mut self, session: &mut Session<'_, '_>, tight_share: f64) -> Outcome<Draws> {
        let mut draws = Draws::new(session, &self.regions.proposal(tight_share), self.round);
        let outcome = weigh(session, self.system, &mut draws);
        if outcome.is_ok() || self.latest.count() == 0 {
            self.latest = draws.summed(&both_ways(&draws.values));
        }
        outcome?;
        session.report(|| self.estimate());

        Ok(draws)
    }
}

/// Gives draws their limit states, and their weights for the standard normal law.
fn weigh(session: &mut Session<'_, '_>, system: &System<'_, '_>, draws: &mut Draws) -> Outcome {
    let mut logs = vec![0.0; draws.len()];
    Spindle::round(draws.dimension, 1.0).log_densities(draws.points(), &mut logs);
    add_scaled(&mut draws.log_weights, 1.0, &logs);
    system.evaluate(session, draws)
}

/// Two indicators of the event, from the limit states: without failed points, and with.
fn both_ways(values: &[f64]) -> Vec<f64> {
    let without = values.iter().map(|&value| f64::from(value <= 0.0));
    without
        .chain(
            values
                .iter()
                .map(|&value| f64::from(value <= 0.0 || value.is_nan())),
        )
        .collect()
}
