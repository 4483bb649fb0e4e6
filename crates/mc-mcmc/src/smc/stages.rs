//! The state of a run between two blocks, and what pass comes next.

use mc_run::Runner;
use mc_simd::{ln, sqrt};
use serde::{Deserialize, Serialize};

use super::Options;
use super::population::{ISLANDS, Population};
use super::tempered::Particle;
use crate::Error;
use crate::kernel::Tally;

const MOST_STAGES: usize = 5000;

/// A block takes at most this many steps at a time, so that a slow run can pause.
const MOST_STEPS: usize = 64;

/// Something to do to every particle.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Pass {
    Draw,
    Move { power: f64, steps: usize },
}

impl Pass {
    pub(super) fn power(self) -> f64 {
        match self {
            // Any power serves, since the prior and the likelihood are kept apart.
            Self::Draw => 1.0,
            Self::Move { power, .. } => power,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stages {
    pub(super) population: Population,
    pub(super) powers: Vec<f64>,
    /// `None` once the run is over.
    pub(super) pass: Option<Pass>,
    /// The passes before it, which name the streams.
    pub(super) passes: u64,
    pub(super) blocks_done: usize,
    tally: Tally,
    /// The particles at the start of this stage, and the moves of each since.
    earlier: Vec<Particle>,
    moves: usize,
    /// The moves at which the correlation in position was last noted, and its value.
    noted: (usize, f64),
    /// The mean acceptance probability of the last pass.
    pub(super) acceptance: Option<f64>,
    pub(super) evaluations: u64,
    pub(super) undefined: u64,
    /// The draws from the prior whose likelihood is above 0.
    pub(super) alive: usize,
    /// The last power at which the moves ran out, and their number.
    pub(super) unmixed: Option<(f64, usize)>,
}

impl Stages {
    pub(super) fn new(particles: usize) -> Self {
        Self {
            population: Population::new(vec![
                Particle::default();
                particles.next_multiple_of(ISLANDS)
            ]),
            powers: vec![0.0],
            pass: Some(Pass::Draw),
            passes: 0,
            blocks_done: 0,
            tally: Tally::default(),
            earlier: Vec::new(),
            moves: 0,
            noted: (0, f64::INFINITY),
            acceptance: None,
            evaluations: 0,
            undefined: 0,
            alive: 0,
            unmixed: None,
        }
    }

    /// Whether a saved state could have come from `fresh`.
    pub(super) fn suits(&self, fresh: &Self, dimension: usize, block: usize) -> bool {
        let count = fresh.population.particles.len();
        let half_blocks = (count / 2).div_ceil(block);
        let are_drawn = |particles: &[Particle]| {
            particles
                .iter()
                .all(|particle| particle.position.len() == dimension)
        };
        let counts = [
            self.passes,
            self.evaluations,
            self.undefined,
            self.tally.steps,
            self.tally.undefined,
            self.moves as u64,
            self.noted.0 as u64,
        ];
        let particles = &self.population.particles;
        (particles.len() == count && self.blocks_done < 2 * half_blocks)
            && (!self.powers.is_empty()
                && self.powers.iter().all(|power| (0.0..=1.0).contains(power)))
            && counts.iter().all(|&count| count < 1 << 56)
            && match self.pass {
                Some(Pass::Draw) => {
                    let drawn = self.blocks_done / half_blocks * (count / 2)
                        + self.blocks_done % half_blocks * block;
                    are_drawn(&particles[..drawn])
                }
                Some(Pass::Move { power, steps }) => {
                    (power > 0.0 && power <= 1.0 && (1..=MOST_STEPS).contains(&steps))
                        && (are_drawn(particles)
                            && are_drawn(&self.earlier)
                            && self.earlier.len() == count)
                }
                None => are_drawn(particles),
            }
    }

    pub(super) fn count_block(&mut self, tally: Tally, evaluations: u64) {
        self.tally.add(tally.total());
        self.undefined += tally.undefined;
        self.evaluations += evaluations;
        self.blocks_done += 1;
    }

    /// The evaluations in all, if the power goes on growing by its last factor.
    pub(super) fn forecast(&self) -> Option<u64> {
        match (self.pass, &self.powers[..]) {
            (None, _) => Some(self.evaluations),
            (_, &[_, .., before, power]) => {
                let left = 0.5 - ln(power) / ln(power / before);
                Some(
                    (self.evaluations as f64 * (1.0 + left / (self.powers.len() - 1) as f64))
                        as u64,
                )
            }
            _ => None,
        }
    }

    /// Chooses the next pass, and says whether the kernels should be tuned before it.
    pub(super) fn end_pass(
        &mut self,
        options: &Options,
        runner: &mut Runner<'_>,
    ) -> Result<bool, Error> {
        let step = std::mem::take(&mut self.tally).total();
        (self.blocks_done, self.passes) = (0, self.passes + 1);
        let most_moves = options
            .max_moves
            .unwrap_or(64 * (self.population.particles[0].position.len() + 4));
        let next = |power, moves: usize| {
            Some(Pass::Move {
                power,
                steps: (moves / 2).clamp(2, MOST_STEPS).min(most_moves - moves),
            })
        };

        let power = match self.pass {
            Some(Pass::Move { power, steps }) => {
                self.acceptance = Some(step.acceptance_probability);
                self.moves += steps;
                if !(step.accepted && self.has_forgotten(power)) {
                    if self.moves < most_moves {
                        self.pass = next(power, self.moves);
                        return Ok(self.moves >= 32);
                    }
                    self.unmixed = Some((power, self.moves));
                }
                power
            }
            _ => {
                self.alive = self.population.alive();
                0.0
            }
        };
        if power == 1.0 {
            (self.pass, self.earlier) = (None, Vec::new());
            return Ok(false);
        }
        if self.alive == 0 {
            let reason = "it is 0 or undefined at every draw from the prior; use more particles or a narrower prior";
            return Err(Error::Tempering { power, reason });
        }
        if self.powers.len() > MOST_STAGES {
            let reason = "5,000 stages were not enough; check that the posterior is proper";
            return Err(Error::Tempering { power, reason });
        }
        let raised = self.population.next_power(power, options.ess_fraction)?;
        self.population.resample(
            raised - power,
            raised == 1.0,
            &mut runner.rng(&[self.passes]),
        )?;
        self.powers.push(raised);
        self.earlier.clone_from(&self.population.particles);
        (self.pass, self.moves, self.noted) = (next(raised, 0), 0, (0, f64::INFINITY));
        Ok(true)
    }

    /// Whether the particles have forgotten where this stage found them.
    fn has_forgotten(&mut self, power: f64) -> bool {
        // The last particles are the draws, and no later stage will move them.
        let allowed =
            if power == 1.0 { 0.05 } else { 0.15 } + 4.0 / sqrt(self.earlier.len() as f64);
        let (in_likelihood, in_position) = self.population.memory(&self.earlier);
        // Particles that keep to their own modes stay correlated in position for ever.
        let mut has_levelled = false;
        if 5 * self.moves >= 7 * self.noted.0 {
            has_levelled = self.moves >= 16 && in_position > 0.97 * self.noted.1;
            self.noted = (self.moves, in_position);
        }
        in_likelihood < allowed && (in_position < allowed || has_levelled)
    }
}
