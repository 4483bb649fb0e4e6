//! Turning the numbers of a block's draws into values.

use std::ops::Range;

use mc_run::{Runner, Workspaces};
use mc_simd::{Buffer, slice};

use super::region::Region;
use super::simulator::Simulator;
use crate::designs::{BELOW_ONE, Design};
use crate::evaluator::column;
use crate::{
    Accumulator, Error, Evaluator, FailedEvaluation, Failure, Law, MAX_DIMENSION, Method, Points,
    Sobol, block_len, check,
};

/// What is averaged.
pub(super) enum Problem<'a> {
    Points(Domain<'a>, Evaluator<'a>),
    Simulation(Simulator<'a>),
}

/// Where points come from.
pub(super) enum Domain<'a> {
    Region(Region),
    Law(Box<dyn Law + 'a>),
}

#[derive(Default)]
pub(super) struct Buffers {
    pub points: Buffer,
    pub slopes: Vec<f64>,
    pub values: Buffer,
    pair_means: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub fn on_points(domain: Domain<'a>, evaluator: Evaluator<'a>) -> Result<Self, Error> {
        let expected = match &domain {
            Domain::Region(region) => region.dimension(),
            Domain::Law(law) => law.dimension(),
        };
        check::dimension(expected, MAX_DIMENSION)?;
        check::size("the integrand's dimension", evaluator.dimension(), expected)?;
        #[cfg(feature = "checkpoint")]
        let evaluator = evaluator.recorded_as("integrand");
        Ok(Self::Points(domain, evaluator))
    }

    /// The number of uniforms behind a draw, where draws are a map of uniforms.
    pub fn uniform_dimension(&self) -> Option<usize> {
        match self {
            Self::Points(Domain::Region(region), _) => Some(region.dimension()),
            Self::Points(Domain::Law(law), _) => law.as_transform().map(|_| law.dimension()),
            Self::Simulation(_) => None,
        }
    }

    pub fn outputs(&self) -> usize {
        match self {
            Self::Points(_, evaluator) => evaluator.outputs(),
            Self::Simulation(simulator) => simulator.outputs,
        }
    }

    pub fn names(&self) -> &[String] {
        match self {
            Self::Points(_, evaluator) => evaluator.output_names(),
            Self::Simulation(simulator) => &simulator.names,
        }
    }

    pub fn block_len(&self, method: Method) -> usize {
        // Many outputs want long blocks, to spread the cost of merging their statistics.
        let for_outputs = block_len(self.outputs() / 16);
        match self {
            Self::Points(_, evaluator) => {
                // A point set has work to do for each axis of each block.
                let is_designed =
                    method != Method::Plain && evaluator.dimension() <= Sobol::MAX_DIMENSION;
                block_len(evaluator.dimension())
                    .max(if is_designed { 64 } else { 1 })
                    .min(for_outputs)
            }
            Self::Simulation(_) => for_outputs,
        }
    }
}

/// A problem during a run.
pub(super) struct Sampling<'p, 'a> {
    pub problem: &'p Problem<'a>,
    pub antithetic: bool,
    pub buffers: Workspaces<Buffers>,
}

impl Sampling<'_, '_> {
    pub fn evaluations_per_draw(&self) -> u64 {
        if self.antithetic { 2 } else { 1 }
    }

    /// Pushes the values of `draws`, as far as the first that fails. Draw 0 is point `start` of
    /// the design.
    pub fn push(
        &self,
        runner: &mut Runner<'_>,
        design: &Design,
        start: u64,
        draws: Range<u64>,
        accumulator: &mut Accumulator,
    ) -> Result<(), FailedEvaluation> {
        let per_draw = self.evaluations_per_draw() as usize;
        let (len, outputs) = (
            (draws.end - draws.start) as usize * per_draw,
            self.problem.outputs(),
        );
        self.buffers.with(Buffers::default, |buffers| {
            buffers.values.set_len(len * outputs);
            let outcome = match self.problem {
                Problem::Simulation(simulator) => {
                    simulator.run(runner, draws.clone(), &mut buffers.values)
                }
                Problem::Points(domain, evaluator) => {
                    buffers.points.set_len(len * evaluator.dimension());
                    self.choose_points(
                        runner,
                        domain,
                        design,
                        start + draws.start..start + draws.end,
                        buffers,
                    );
                    evaluate(runner, evaluator, buffers)
                }
            };
            let outcome = first_failure(outcome, buffers, len);
            let (mut values, before_failure): (&[f64], Vec<f64>);
            values = &buffers.values;
            if let Err(failed) = &outcome {
                let done = failed.index as usize / per_draw * per_draw;
                before_failure = values
                    .chunks_exact(len)
                    .flat_map(|output| &output[..done])
                    .copied()
                    .collect();
                values = &before_failure;
            }
            if self.antithetic {
                buffers.pair_means.clear();
                buffers
                    .pair_means
                    .extend(values.as_chunks().0.iter().map(|[a, b]| 0.5 * a + 0.5 * b));
                values = &buffers.pair_means;
            }
            accumulator.push_block(values);
            outcome.map_err(|failed| FailedEvaluation {
                index: failed.index + draws.start * per_draw as u64,
                ..failed
            })
        })
    }

    fn choose_points(
        &self,
        runner: &mut Runner<'_>,
        domain: &Domain<'_>,
        design: &Design,
        draws: Range<u64>,
        buffers: &mut Buffers,
    ) {
        let (points, len) = (&mut buffers.points, (draws.end - draws.start) as usize);
        let mut rng = runner.rng(&[draws.start]);
        if let (Domain::Law(law), Design::Independent, false) = (domain, design, self.antithetic) {
            return law.sample_points(&mut rng, points);
        }
        if self.antithetic {
            let halves = &mut buffers.pair_means;
            halves.resize(points.len() / 2, 0.0);
            design.fill(&mut rng, draws.start, len, halves);
            for (pair, &u) in points.as_chunks_mut().0.iter_mut().zip(&*halves) {
                *pair = [u, (1.0 - u).min(BELOW_ONE)];
            }
        } else {
            design.fill(&mut rng, draws.start, len, points);
        }
        match domain {
            Domain::Region(region) => region.place(points, &mut buffers.slopes),
            Domain::Law(law) => law
                .as_transform()
                .expect("checked before the run")
                .transform(points),
        }
    }
}

/// Evaluates the buffers' points, and multiplies by their slopes.
pub(super) fn evaluate(
    runner: &mut Runner<'_>,
    evaluator: &Evaluator<'_>,
    buffers: &mut Buffers,
) -> Result<(), FailedEvaluation> {
    let points = Points::new(&buffers.points, evaluator.dimension());
    let outcome = evaluator.evaluate(runner, points, &mut buffers.values);
    // One side at a time: the slopes' own product can overflow where the value is 0.
    for slopes in buffers.slopes.chunks_exact(points.len()) {
        for output in buffers.values.chunks_exact_mut(points.len()) {
            output
                .iter_mut()
                .zip(slopes)
                .for_each(|(value, slope)| *value *= slope);
        }
    }
    outcome
}

/// `outcome`, unless one of the `len` evaluations before its failure was not finite.
pub(super) fn first_failure(
    outcome: Result<(), FailedEvaluation>,
    buffers: &Buffers,
    len: usize,
) -> Result<(), FailedEvaluation> {
    if outcome.is_ok() && slice::sum(&buffers.values).is_finite() {
        return outcome;
    }
    for index in 0..outcome
        .as_ref()
        .map_or_else(|failed| failed.index as usize, |()| len)
    {
        if let Some(&value) = buffers.values[index..]
            .iter()
            .step_by(len)
            .find(|value| !value.is_finite())
        {
            let (point, failure) = (
                column(&buffers.points, index, len),
                Failure::not_finite(value),
            );
            return Err(FailedEvaluation {
                index: index as u64,
                point,
                failure,
            });
        }
    }
    outcome
}
