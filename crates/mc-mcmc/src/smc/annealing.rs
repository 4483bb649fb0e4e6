//! The loop of sequential Monte Carlo: weigh, resample, tune, move.

use std::sync::{Mutex, PoisonError};

use mc_classic::{Points, Proposal, Target};
use mc_diag::Draws;
use mc_rng::AnyRng;
use mc_run::Runner;
use mc_simd::sqrt;

use super::population::{ISLANDS, Population};
use super::tempered::{Particle, Tempered};
use super::{Options, SmcFit};
use crate::density::TargetDensity;
use crate::driver::catching;
use crate::kernel::Tally;
use crate::{Error, Kernel, Recorder, RunWarning};

const MOST_STAGES: usize = 5000;

/// The particles that share a stream and a clone of the kernel.
const BLOCK: usize = 25;

/// The likelihood and a kernel for each half of the islands. Each kernel is tuned to the other
/// half: a fit to the particles that it moves would bias the evidence.
type Parts<L, K> = (TargetDensity<L>, [K; 2]);

pub(super) struct Annealing<'a, L: Target, K> {
    prior: &'a dyn Proposal,
    parts: Mutex<Parts<L, K>>,
    population: Population,
    power: f64,
    /// The passes over all particles so far, which name their streams.
    passes: u64,
    acceptance: Option<f64>,
    evaluations: u64,
    undefined: u64,
}

impl<'a, L: Target + Send, K> Annealing<'a, L, K>
where
    K: Kernel<Vec<f64>, Tempered<'a, L>> + Clone + Send,
{
    pub(super) fn new(
        prior: &'a dyn Proposal,
        likelihood: TargetDensity<L>,
        kernel: K,
        particles: usize,
    ) -> Self {
        Self {
            prior,
            parts: Mutex::new((likelihood, [kernel.clone(), kernel])),
            population: Population::new(vec![
                Particle::default();
                particles.next_multiple_of(ISLANDS)
            ]),
            // Any power serves the first evaluations.
            power: 1.0,
            passes: 0,
            acceptance: None,
            evaluations: 0,
            undefined: 0,
        }
    }

    pub(super) fn run(
        mut self,
        options: &Options,
        names: Vec<String>,
        runner: &mut Runner<'_>,
    ) -> Result<SmcFit, Error> {
        let dimension = self.prior.dimension();
        self.draw_from_prior(runner)?;
        let alive = self.population.alive();
        let mut powers = vec![0.0];
        self.power = 0.0;
        if alive == 0 {
            let reason = "it is 0 or undefined at every draw from the prior; use more particles or a narrower prior";
            return Err(Error::Tempering { power: 0.0, reason });
        }

        let mut unmixed = None;
        while self.power < 1.0 {
            if powers.len() > MOST_STAGES {
                let reason = "5,000 stages were not enough; check that the posterior is proper";
                return Err(Error::Tempering {
                    power: self.power,
                    reason,
                });
            }
            let power = self
                .population
                .next_power(self.power, options.ess_fraction)?;
            let mut rng = runner.rng(&[self.passes]);
            self.population
                .resample(power - self.power, power == 1.0, &mut rng)?;
            self.power = power;
            powers.push(power);
            let moves = options.max_moves.unwrap_or(64 * (dimension + 4));
            if !self.spread(moves, runner)? {
                unmixed = Some(RunWarning::Unmixed { power, moves });
            }
        }

        let mut evidence = self.population.evidence(self.evaluations);
        let is_thin = alive < 4 * ISLANDS + 2 * dimension || evidence.relative_error() > 0.3;
        if is_thin || unmixed.is_some() {
            evidence = evidence.with_warning(mc_classic::Warning::NotConverged);
        }
        let count = self.undefined;
        if count > 0 {
            evidence = evidence.with_warning(mc_classic::Warning::FailedEvaluations { count });
        }
        let warnings = [
            unmixed,
            is_thin.then_some(RunWarning::FewParticles),
            (count > 0).then_some(RunWarning::Undefined { count }),
        ];
        let draws = warnings
            .into_iter()
            .flatten()
            .fold(self.into_draws(names)?, Draws::with_warning);
        Ok(SmcFit {
            draws,
            evidence,
            powers,
        })
    }

    fn draw_from_prior(&mut self, runner: &mut Runner<'_>) -> Result<(), Error> {
        let prior = self.prior;
        let draw = |target: &mut Tempered<'a, L>,
                    _: &mut K,
                    block: &mut [Particle],
                    rng: &mut AnyRng<'_>| {
            let mut values = vec![0.0; block.len() * prior.dimension()];
            prior.sample_points(rng, &mut values);
            let (points, mut tally) = (Points::new(&values, prior.dimension()), Tally::default());
            for (index, particle) in block.iter_mut().enumerate() {
                particle.position = points.point(index);
                tally.undefined += u64::from(target.evaluate(particle)?);
            }
            Ok(tally)
        };
        self.pass(runner, draw).map(drop)
    }

    /// Moves the particles until they have forgotten where they were, and says if they did.
    fn spread(&mut self, most_moves: usize, runner: &mut Runner<'_>) -> Result<bool, Error> {
        // The last particles are the draws, and no later stage will move them.
        let allowed = if self.power == 1.0 { 0.05 } else { 0.15 };
        let allowed = allowed + 4.0 / sqrt(self.population.particles.len() as f64);
        let earlier = self.population.particles.clone();
        let (mut moves, mut last_memory) = (0, f64::INFINITY);
        while moves < most_moves {
            if moves == 0 || moves >= 32 {
                self.tune()?;
            }
            let steps = (moves / 2).max(2).min(most_moves - moves);
            let tally = self.pass(runner, |target, kernel, block, rng| {
                let mut tally = Tally::default();
                block.iter_mut().try_for_each(|particle| {
                    target.advance(kernel, particle, steps, &mut tally, rng)
                })?;
                Ok(tally)
            })?;
            self.acceptance = Some(tally.total().acceptance_probability);
            moves += steps;
            // Particles that keep to their own modes stay correlated in position for ever.
            let (in_likelihood, in_position) = self.population.memory(&earlier);
            let has_levelled = moves >= 16 && in_position > 0.97 * last_memory;
            if tally.accepted && in_likelihood < allowed && (in_position < allowed || has_levelled)
            {
                return Ok(true);
            }
            last_memory = in_position;
        }
        Ok(false)
    }

    fn tune(&mut self) -> Result<(), Error> {
        let particles = &self.population.particles;
        let (_, kernels) = self.parts.get_mut().unwrap_or_else(PoisonError::into_inner);
        for (kernel, others) in kernels
            .iter_mut()
            .zip(particles.chunks(particles.len() / 2).rev())
        {
            let positions: Vec<Vec<f64>> = others
                .iter()
                .map(|particle| particle.position.clone())
                .collect();
            kernel.tune_to(&positions, self.acceptance)?;
        }
        Ok(())
    }

    /// Calls `task` on each block of particles.
    fn pass<F>(&mut self, runner: &mut Runner<'_>, task: F) -> Result<Tally, Error>
    where
        F: Fn(
                &mut Tempered<'a, L>,
                &mut K,
                &mut [Particle],
                &mut AnyRng<'_>,
            ) -> Result<Tally, Error>
            + Sync,
    {
        self.passes += 1;
        let (prior, parts, power, pass) = (self.prior, &self.parts, self.power, self.passes);
        let half = self.population.particles.len() / 2;
        let mut blocks: Vec<_> = (self.population.particles.chunks_mut(half).enumerate())
            .flat_map(|(side, half)| {
                half.chunks_mut(BLOCK)
                    .map(move |block| (side, block, Tally::default(), 0))
            })
            .collect();
        runner.try_for_each(
            blocks.iter_mut().zip(0..),
            |runner, ((side, block, tally, evaluations), number)| {
                let (likelihood, mut kernel) = {
                    let (likelihood, kernels) =
                        &*parts.lock().unwrap_or_else(PoisonError::into_inner);
                    (likelihood.clone(), kernels[*side].clone())
                };
                let mut target = Tempered::new(prior, likelihood, power);
                *tally = catching(|| {
                    task(
                        &mut target,
                        &mut kernel,
                        block,
                        &mut runner.rng(&[pass, number]),
                    )
                })?;
                *evaluations = target.evaluations;
                Ok::<_, Error>(())
            },
        )?;
        let mut total = Tally::default();
        for (_, _, tally, evaluations) in blocks {
            total.add(tally.total());
            self.evaluations += evaluations;
        }
        self.undefined += total.undefined;
        Ok(total)
    }

    fn into_draws(self, names: Vec<String>) -> Result<Draws, Error> {
        let (mut recorder, _) = self
            .parts
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let (particles, width) = (&self.population.particles, names.len());
        let mut rows = vec![0.0; particles.len() * width];
        for (particle, row) in particles.iter().zip(rows.chunks_exact_mut(width)) {
            row[0] = particle.log_density(1.0);
            recorder.record(&particle.position, &mut row[1..])?;
        }
        Ok(Draws::new(
            names,
            rows.chunks_exact(self.population.island_size() * width),
        )?)
    }
}
