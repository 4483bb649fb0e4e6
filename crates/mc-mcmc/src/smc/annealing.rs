//! The loop of sequential Monte Carlo: weigh, resample, tune, move.
//!
//! Its work is a series of passes over blocks of particles. It can pause after any block.

use std::sync::{Mutex, PoisonError};

use mc_classic::{Points, Target, Warning};
use mc_diag::Draws;
use mc_rng::{AnyRng, SimdRng};
use mc_run::{Identity, Runner, Stop};

use super::stages::{Pass, Stages};
use super::tempered::{Particle, Start, Tempered};
use super::{Options, SmcFit};
use crate::density::TargetDensity;
use crate::driver::{Pace, check_fingerprint, refuse_contents};
use crate::error::catching;
use crate::kernel::Tally;
use crate::resumable::{Codec, check_saved};
use crate::{Error, Kernel, Recorder, RunWarning};

/// The particles that share a stream and a clone of the kernel.
const BLOCK: usize = 10;

/// What moves the particles.
pub(super) struct Movers<'a, L: Target, K> {
    prior: Start<'a>,
    /// The likelihood, and a kernel for each half of the islands. Each kernel is tuned to the
    /// other half: a fit to the particles that it moves would bias the evidence.
    parts: Mutex<(TargetDensity<L>, [K; 2])>,
}

impl<'a, L: Target + Send, K: Kernel<Vec<f64>, Tempered<'a, L>> + Clone + Send> Movers<'a, L, K> {
    pub(super) fn new(prior: Start<'a>, likelihood: TargetDensity<L>, kernel: K) -> Self {
        Self {
            prior,
            parts: Mutex::new((likelihood, [kernel.clone(), kernel])),
        }
    }

    fn parts(&mut self) -> &mut (TargetDensity<L>, [K; 2]) {
        self.parts.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does one block's part of a pass, and counts its evaluations.
    fn work(
        &self,
        pass: Pass,
        side: usize,
        block: &mut [Particle],
        rng: &mut AnyRng<'_>,
    ) -> Result<(Tally, u64), Error> {
        let (likelihood, mut kernel) = {
            let (likelihood, kernels) = &*self.parts.lock().unwrap_or_else(PoisonError::into_inner);
            (likelihood.clone(), kernels[side].clone())
        };
        let mut tally = Tally::default();
        let (power, dimension) = (pass.power(), self.prior.law.dimension());
        let mut target = Tempered::new(self.prior, likelihood, power);
        catching(|| {
            if let Pass::Move { steps, .. } = pass {
                return block.iter_mut().try_for_each(|particle| {
                    target.advance(&mut kernel, particle, steps, &mut tally, rng)
                });
            }
            let mut values = vec![0.0; block.len() * dimension];
            self.prior.law.sample_points(rng, &mut values);
            for (index, particle) in block.iter_mut().enumerate() {
                particle.position = Points::new(&values, dimension).point(index);
                tally.undefined += u64::from(target.evaluate(particle)?);
            }
            Ok(())
        })?;
        Ok((tally, target.evaluations))
    }

    /// A few draws from the prior, one of them moved, with their densities.
    fn fingerprint(&self) -> Result<Vec<f64>, Error> {
        let (mut block, rng) = (
            vec![Particle::default(); 4],
            &mut SimdRng::stream(0, &[]).into(),
        );
        self.work(Pass::Draw, 0, &mut block, rng)?;
        if let Some(index) = block
            .iter()
            .position(|particle| particle.log_density(1.0).is_finite())
        {
            self.work(
                Pass::Move {
                    power: 0.5,
                    steps: 4,
                },
                0,
                &mut block[index..=index],
                rng,
            )?;
        }
        Ok(block
            .iter()
            .flat_map(|particle| {
                [
                    particle.position[0],
                    particle.log_prior,
                    particle.log_likelihood,
                ]
            })
            .collect())
    }

    fn tune(&mut self, particles: &[Particle], acceptance: Option<f64>) -> Result<(), Error> {
        for (kernel, others) in self
            .parts()
            .1
            .iter_mut()
            .zip(particles.chunks(particles.len() / 2).rev())
        {
            let positions: Vec<Vec<f64>> = others
                .iter()
                .map(|particle| particle.position.clone())
                .collect();
            catching(|| kernel.tune_to(&positions, acceptance))?;
        }
        Ok(())
    }

    /// Takes the next piece of the current pass, and says whether that ended it.
    fn advance(
        &self,
        stages: &mut Stages,
        pass: Pass,
        pace: &mut Pace,
        runner: &mut Runner<'_>,
    ) -> Result<bool, Error> {
        let (first, number, is_shared) = (
            stages.blocks_done,
            stages.passes,
            runner.rank_among().is_some(),
        );
        let particles = &mut stages.population.particles;
        let half = particles.len() / 2;
        let mut blocks: Vec<_> = (particles.chunks_mut(half).enumerate())
            .flat_map(|(side, half)| {
                half.chunks_mut(BLOCK)
                    .map(move |block| (side, block, (Tally::default(), 0)))
            })
            .skip(first)
            .collect();
        let left = blocks.len();
        // Ranks may have different numbers of threads, and must cut alike.
        let least = runner
            .rank_among()
            .map_or(runner.threads(), |(_, ranks)| 16 * ranks);
        blocks.truncate((pace.piece(runner, first as u64, left as u64) as usize).max(least));

        let others = pace.share(runner, blocks.len() as u64, blocks.len(), |runner, own| {
            let numbered = blocks[own.clone()]
                .iter_mut()
                .zip((first + own.start) as u64..);
            runner.try_for_each(numbered, |runner, ((side, block, counts), index)| {
                *counts = self.work(pass, *side, block, &mut runner.rng(&[number, index]))?;
                Ok::<_, Error>(())
            })?;
            Ok(blocks[own]
                .iter()
                .filter(|_| is_shared)
                .map(|(_, block, counts)| (block.to_vec(), *counts))
                .collect::<Vec<_>>())
        })?;
        for (index, (particles, counts)) in others
            .into_iter()
            .flat_map(|(part, packed)| part.zip(packed))
        {
            check_saved(particles.len() == blocks[index].1.len())?;
            blocks[index].1.clone_from_slice(&particles);
            blocks[index].2 = counts;
        }
        let counts: Vec<(Tally, u64)> = blocks.into_iter().map(|(.., counts)| counts).collect();
        counts
            .iter()
            .for_each(|&(tally, evaluations)| stages.count_block(tally, evaluations));
        Ok(counts.len() == left)
    }

    fn resume(
        &mut self,
        options: &Options,
        names: &[String],
        codec: &Codec<K>,
        runner: &mut Runner<'_>,
    ) -> Result<Stages, Error> {
        let fresh = Stages::new(options.particles);
        if !runner.has_checkpoint() {
            return Ok(fresh);
        }
        (codec.save)(&self.parts().1[0])?;
        let saved: Option<(Stages, [Vec<u8>; 2])> = runner.resume(|| {
            Identity::new("sequential Monte Carlo")
                .with("particles", options.particles)
                .with("ess_fraction", options.ess_fraction)
                .with("max_moves", options.max_moves)
                .with("the list of names", names)
        })?;
        check_fingerprint(
            runner,
            "likelihood, the prior, the kernel",
            self.fingerprint()?,
        )?;
        let Some((stages, kernels)) = saved else {
            return Ok(fresh);
        };
        let mut restore = || {
            check_saved(stages.suits(&fresh, self.prior.law.dimension(), BLOCK))?;
            self.parts()
                .1
                .iter_mut()
                .zip(&kernels)
                .try_for_each(|(kernel, bytes)| (codec.restore)(kernel, bytes))
        };
        restore().map_err(|error| refuse_contents(runner, error))?;
        Ok(stages)
    }

    pub(super) fn run(
        mut self,
        options: &Options,
        names: Vec<String>,
        codec: &Codec<K>,
        runner: &mut Runner<'_>,
    ) -> Result<SmcFit, Error> {
        let (mut stages, mut pace) = (self.resume(options, &names, codec, runner)?, Pace::new());
        loop {
            runner.report(|progress| {
                (progress.done, progress.total) = (stages.evaluations, stages.forecast())
            });
            let pass = stages.pass.filter(|_| runner.stopped().is_none());
            if runner.save_is_due() || (pass.is_none() && runner.has_checkpoint()) {
                let [one, other] = self.parts().1.each_ref().map(codec.save);
                runner.save(&(&stages, [one?, other?]));
            }
            let Some(pass) = pass else {
                break;
            };
            if self.advance(&mut stages, pass, &mut pace, runner)?
                && stages.end_pass(options, runner)?
            {
                self.tune(&stages.population.particles, stages.acceptance)?;
            }
        }
        let stop = stages.pass.and(runner.stopped());
        if let (Some(stop), Some(Pass::Draw)) = (stop, stages.pass) {
            return Err(mc_run::Error::Stopped(stop).into());
        }
        self.finish(stages, names, stop)
    }

    fn finish(
        mut self,
        stages: Stages,
        names: Vec<String>,
        stop: Option<Stop>,
    ) -> Result<SmcFit, Error> {
        let Stages {
            population,
            powers,
            undefined: count,
            ..
        } = stages;
        let (width, power) = (names.len(), powers[powers.len() - 1]);
        let mut rows = vec![0.0; population.particles.len() * width];
        for (particle, row) in population
            .particles
            .iter()
            .zip(rows.chunks_exact_mut(width))
        {
            row[0] = particle.log_density(power);
            self.parts().0.record(&particle.position, &mut row[1..])?;
        }
        let mut draws = Draws::new(names, rows.chunks_exact(population.island_size() * width))?;
        let mut evidence = population.evidence(stages.evaluations);

        let is_thin =
            stages.alive < 64 + 2 * self.prior.law.dimension() || evidence.relative_error() > 0.3;
        let warnings = [
            stop.map(|stop| {
                (
                    RunWarning::PartialTempering { stop, power },
                    Warning::Partial,
                )
            }),
            stages.unmixed.map(|(power, moves)| {
                (RunWarning::Unmixed { power, moves }, Warning::NotConverged)
            }),
            is_thin.then_some((RunWarning::FewParticles, Warning::TailNotEstimable)),
            (count > 0).then_some((
                RunWarning::Undefined { count },
                Warning::FailedEvaluations { count },
            )),
        ];
        for (of_draws, of_evidence) in warnings.into_iter().flatten() {
            (draws, evidence) = (
                draws.with_warning(of_draws),
                evidence.with_warning(of_evidence),
            );
        }
        Ok(SmcFit {
            draws,
            evidence,
            powers,
        })
    }
}
