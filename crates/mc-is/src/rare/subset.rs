//! Subset simulation, on levels that a pilot run has fixed.

use mc_classic::distr::StandardNormal;
use mc_classic::{Accumulator, Estimate, Warning};
use mc_rng::BulkDistribution;
use mc_simd::{exp, ln};

use super::spindle::Spindle;
use super::{Found, System, next_level};
use crate::Error;
use crate::draws::Draws;
use crate::rows::{add_scaled, places, scale};
use crate::session::{Outcome, Session};
use crate::weights::SMOOTHED_LIMIT;

/// The probability of each level given the one before.
const LEVEL_SHARE: f64 = 0.1;
/// The acceptance rate that the chains' steps are tuned to.
const ACCEPTANCE: f64 = 0.4;
/// With fewer effective families than this, their spread says little.
const LEAST_FAMILIES: f64 = 8.0;

pub(super) fn run(
    session: &mut Session<'_, '_>,
    system: &System<'_, '_>,
    heights: &mut Vec<f64>,
) -> Found {
    // A chain cannot count a point both ways, so each way gets half of the evaluations.
    let ways = 1 + u64::from(session.keep_going);
    let mut runs = [f64::INFINITY, f64::NEG_INFINITY].map(|failed_as| Run {
        chains: Chains { system, failed_as },
        levels: Vec::new(),
        pilot: None,
        total: Accumulator::new(),
    });
    let outcome = (1..=ways).zip(&mut runs).try_for_each(|(way, run)| {
        let planned = session.used + session.planned / ways;
        run.plan(session, planned)?;
        run.repeat(session, planned, session.budget * way / ways)
    });
    let [mut lower, upper] = runs;
    heights.extend(lower.levels.iter().map(|level| level.height));
    let found = if session.failures.count == 0 {
        lower.total.merge(upper.total);
        lower
            .estimate()
            .map(|estimate| [estimate.clone(), estimate])
    } else {
        let certain = || Estimate::new(1.0, 0.0, 0);
        lower
            .estimate()
            .map(|lower| [lower, upper.estimate().unwrap_or_else(|_| certain())])
    };
    (found, outcome)
}

/// A level of the limit state, and the step size for chains that stay at or below it.
#[derive(Clone, Copy)]
struct Level {
    height: f64,
    step_size: f64,
}

/// States of equal weight, each descended from one of the first draws.
#[derive(Default)]
struct Population {
    states: Draws,
    ancestors: Vec<usize>,
}

impl Population {
    fn below(&self, height: f64) -> Self {
        let kept = places(&self.states.values, |value| value <= height);
        Self {
            states: self.states.select(&kept),
            ancestors: kept.iter().map(|&place| self.ancestors[place]).collect(),
        }
    }

    fn join(dimension: usize, parts: &[Self]) -> Self {
        Self {
            states: Draws::join(dimension, parts.iter().map(|part| &part.states)),
            ancestors: parts
                .iter()
                .flat_map(|part| &part.ancestors)
                .copied()
                .collect(),
        }
    }
}

/// The whole method, with failed evaluations counted one way.
struct Run<'s, 'r, 'a> {
    chains: Chains<'s, 'r, 'a>,
    /// They end at 0 if the pilot reached the event.
    levels: Vec<Level>,
    /// What the pilot makes of the probability: a bound until it reaches the event.
    pilot: Option<Estimate>,
    /// Each first draw's own unbiased estimate of the probability.
    total: Accumulator,
}

impl Run<'_, '_, '_> {
    /// Finds the levels, with at most half of the evaluations up to `limit`.
    fn plan(&mut self, session: &mut Session<'_, '_>, limit: u64) -> Outcome {
        let budget = limit - session.used;
        let size = (budget / 100)
            .clamp(100, 4000)
            .min(budget / 10)
            .min(self.chains.system.room());
        let mut population = self.chains.first_draws(session, size)?;
        let (mut step_size, mut probability, mut variance) = (0.6, 1.0, 0.0);
        while let Some(height) = next_level(&population.states.values, LEVEL_SHARE) {
            let seeds = population.below(height);
            let share = seeds.states.len() as f64 / population.states.len() as f64;
            probability *= share;
            // Chains typically triple the binomial variance. Only a run that is cut short uses this.
            variance += 3.0 * (1.0 - share) / seeds.states.len() as f64;
            if height == 0.0 {
                self.pilot = Some(Estimate::new(1.0, variance.sqrt(), 0).scaled(probability));
                self.levels.push(Level { height, step_size });
                break;
            }
            self.pilot = Some(Estimate::no_hits(1).scaled(probability * exp(variance.sqrt())));
            if session.used + size > limit - budget / 2 {
                break;
            }
            let steps = (size / seeds.states.len() as u64).max(1);
            let acceptance;
            (population, acceptance) =
                self.chains
                    .walk(session, seeds, Level { height, step_size }, steps, height)?;
            step_size = (step_size * exp(2.0 * (acceptance - ACCEPTANCE))).min(1.0);
            self.levels.push(Level { height, step_size });
            session.report(|| None);
        }
        Ok(())
    }

    fn is_planned(&self) -> bool {
        self.levels.last().is_some_and(|level| level.height == 0.0)
    }

    /// Goes down the levels as often as fits within `limit` evaluations: once within those
    /// `planned`, unless memory calls for more and smaller runs.
    fn repeat(&mut self, session: &mut Session<'_, '_>, planned: u64, limit: u64) -> Outcome {
        let walked = &self.levels[..self.levels.len() - usize::from(self.is_planned())];
        let heights: Vec<f64> = walked
            .iter()
            .map(|level| level.height)
            .chain([0.0])
            .collect();
        let (left, stages) = (
            planned.min(limit).saturating_sub(session.used).max(2),
            heights.len() as u64,
        );
        let len = left / left.div_ceil(stages * self.chains.system.room());
        let (size, count) = (
            (len / stages).max(2),
            limit.saturating_sub(session.used) / len * len,
        );
        let running = |total: Accumulator| total.estimate().ok();
        let outcome;
        (self.total, outcome) = session.reduce(
            (count, len),
            &Accumulator::new(),
            &running,
            &|session, len, total| {
                let end = session.used + len;
                let mut seeds = self.chains.first_draws(session, size)?.below(heights[0]);
                let mut log_weight = 0.0;
                for (index, level) in walked.iter().enumerate() {
                    let effort = end.saturating_sub(session.used) / (walked.len() - index) as u64;
                    let Some(steps) = effort.min(2 * size).checked_div(seeds.states.len() as u64)
                    else {
                        break;
                    };
                    seeds = self
                        .chains
                        .walk(session, seeds, *level, steps, heights[index + 1])?
                        .0;
                    log_weight -= ln((steps + 1) as f64);
                }
                let mut families = vec![0.0; size as usize];
                seeds
                    .ancestors
                    .iter()
                    .for_each(|&ancestor| families[ancestor] += 1.0);
                total.push_weighted_block(&families, &vec![log_weight; families.len()]);
                Ok(())
            },
        );
        outcome
    }

    /// The mean over families. Most die out, so its degrees of freedom are those of the few that
    /// carry it.
    fn estimate(&self) -> Result<Estimate, Error> {
        let estimate = match (self.total.estimate(), self.pilot.clone()) {
            (Err(_), Some(pilot)) => pilot,
            (Ok(mean), Some(bound))
                if mean.value() == 0.0
                    && bound.value() == 0.0
                    && bound.standard_error() < mean.standard_error() =>
            {
                bound
            }
            (Ok(mean), _) if mean.relative_error().is_normal() => {
                let families = 1.0 / (mean.relative_error() * mean.relative_error());
                let heavy = mean
                    .pareto_k()
                    .filter(|&k| k > SMOOTHED_LIMIT)
                    .map(|pareto_k| Warning::HeavyTail { pareto_k });
                let warnings = heavy
                    .into_iter()
                    .chain((families < LEAST_FAMILIES).then_some(Warning::TailNotEstimable));
                let estimate = Estimate::new(1.0, mean.relative_error(), 0)
                    .scaled_by_exp(mean.log_value())
                    .with_degrees_of_freedom(families / 3.0)
                    .with_pareto_k(mean.pareto_k());
                warnings.fold(estimate, Estimate::with_warning)
            }
            (mean, _) => mean?,
        };
        Ok(if self.is_planned() {
            estimate
        } else {
            estimate.with_warning(Warning::NotConverged)
        })
    }
}

struct Chains<'s, 'r, 'a> {
    system: &'s System<'r, 'a>,
    /// The limit state of a point whose evaluation failed.
    failed_as: f64,
}

impl Chains<'_, '_, '_> {
    fn evaluate(&self, session: &mut Session<'_, '_>, draws: &mut Draws) -> Outcome {
        self.system.evaluate(session, draws)?;
        draws
            .values
            .iter_mut()
            .filter(|value| value.is_nan())
            .for_each(|value| *value = self.failed_as);
        Ok(())
    }

    fn first_draws(&self, session: &mut Session<'_, '_>, count: u64) -> Outcome<Population> {
        let mut states = Draws::new(session, &Spindle::round(self.system.dimension, 1.0), count);
        self.evaluate(session, &mut states)?;
        Ok(Population {
            ancestors: (0..states.len()).collect(),
            states,
        })
    }

    /// Takes `steps` from each state within `level`. Returns the states at or below `kept`, the
    /// first ones included, and the acceptance rate.
    fn walk(
        &self,
        session: &mut Session<'_, '_>,
        mut current: Population,
        level: Level,
        steps: u64,
        kept: f64,
    ) -> Outcome<(Population, f64)> {
        let (mut visited, mut moved, mut accepted) =
            (vec![current.below(kept)], current.states.clone(), 0);
        let memory = (1.0 - level.step_size * level.step_size).sqrt();
        for _ in 0..steps {
            // A preconditioned Crank-Nicolson move keeps the normal law in any dimension.
            moved.first = session.take(moved.len() as u64);
            StandardNormal.fill(
                &mut session.runner.rng(&[moved.first]),
                &mut moved.coordinates,
            );
            scale(&mut moved.coordinates, level.step_size);
            add_scaled(&mut moved.coordinates, memory, &current.states.coordinates);
            self.evaluate(session, &mut moved)?;
            let inside = places(&moved.values, |value| value <= level.height);
            current.states.take_from(&moved, &inside);
            accepted += inside.len();
            visited.push(current.below(kept));
        }
        let acceptance = accepted as f64 / (moved.len() as u64 * steps).max(1) as f64;
        Ok((Population::join(moved.dimension, &visited), acceptance))
    }
}
