//! The prior times a power of the likelihood, and the particles that follow it.

use std::fmt;

use mc_classic::{Failure, GradientTarget, Points, Proposal, Target};
use mc_rng::AnyRng;
use serde::{Deserialize, Serialize};

use crate::density::{TargetDensity, at_proposal};
use crate::kernel::Tally;
use crate::{Density, Error, GradientDensity, Kernel};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Particle {
    pub(super) position: Vec<f64>,
    pub(super) log_prior: f64,
    pub(super) log_likelihood: f64,
}

impl Particle {
    pub(super) fn log_density(&self, power: f64) -> f64 {
        self.log_prior + power * self.log_likelihood
    }
}

/// The law that the particles start from.
#[derive(Clone, Copy)]
pub(super) struct Start<'a> {
    pub(super) law: &'a dyn Proposal,
    /// Whether the user's function is the whole target, so that the likelihood is its ratio to this.
    pub(super) divides: bool,
}

/// The target that [`Smc`](crate::Smc) hands to its kernel: prior × likelihoodᵝ.
///
/// It has a gradient if the likelihood has. The prior's part of that comes from differences, which
/// cost a Hamiltonian kernel no accuracy, but d evaluations of the prior.
pub struct Tempered<'a, L: Target> {
    prior: Start<'a>,
    likelihood: TargetDensity<L>,
    power: f64,
    /// The last point evaluated. It is where most kernels go when they move.
    last: Particle,
    pub(super) evaluations: u64,
}

impl<'a, L: Target> Tempered<'a, L> {
    pub(super) fn new(prior: Start<'a>, likelihood: TargetDensity<L>, power: f64) -> Self {
        Self {
            prior,
            likelihood,
            power,
            last: Particle::default(),
            evaluations: 0,
        }
    }

    fn log_prior(&self, position: &[f64]) -> f64 {
        let mut value = [0.0];
        self.prior
            .law
            .log_densities(Points::single(position), &mut value);
        value[0]
    }

    /// Fills `last`, calling `log_likelihood` only inside the prior's support.
    fn visit(
        &mut self,
        position: &[f64],
        log_likelihood: impl FnOnce(&mut TargetDensity<L>, &Vec<f64>) -> Result<f64, Failure>,
    ) -> Result<f64, Failure> {
        position.clone_into(&mut self.last.position);
        self.last.log_prior = self.log_prior(position);
        self.last.log_likelihood = f64::NEG_INFINITY;
        if self.last.log_prior == f64::NEG_INFINITY {
            return Ok(f64::NEG_INFINITY);
        }
        self.evaluations += 1;
        let value = log_likelihood(&mut self.likelihood, &self.last.position)?;
        self.last.log_likelihood = if self.prior.divides {
            value - self.last.log_prior
        } else {
            value
        };
        Ok(self.last.log_density(self.power))
    }

    /// Evaluates a particle at its position, and says whether it has no value there.
    pub(super) fn evaluate(&mut self, particle: &mut Particle) -> Result<bool, Error> {
        let is_undefined = at_proposal(self.log_density(&particle.position))?.is_nan();
        particle.log_prior = self.last.log_prior;
        particle.log_likelihood = if is_undefined {
            f64::NEG_INFINITY
        } else {
            self.last.log_likelihood
        };
        Ok(is_undefined)
    }

    /// Takes `steps` steps of `kernel`, and evaluates no point twice if it can help it.
    pub(super) fn advance(
        &mut self,
        kernel: &mut impl Kernel<Vec<f64>, Self>,
        particle: &mut Particle,
        steps: usize,
        tally: &mut Tally,
        rng: &mut AnyRng<'_>,
    ) -> Result<(), Error> {
        kernel.resume(self, &particle.position, particle.log_density(self.power))?;
        let mut known_at = particle.position.clone();
        for _ in 0..steps {
            tally.add(kernel.step(self, &mut particle.position, rng)?);
            if particle.position == self.last.position {
                (particle.log_prior, particle.log_likelihood) =
                    (self.last.log_prior, self.last.log_likelihood);
                known_at.clone_from(&particle.position);
            }
        }
        if particle.position != known_at {
            self.evaluate(particle)?;
        }
        Ok(())
    }
}

impl<L: Target> Density<Vec<f64>> for Tempered<'_, L> {
    fn log_density(&mut self, state: &Vec<f64>) -> Result<f64, Failure> {
        self.visit(state, |likelihood, position| {
            likelihood.log_density(position)
        })
    }
}

impl<L: GradientTarget> GradientDensity for Tempered<'_, L> {
    fn log_density_and_gradient(
        &mut self,
        position: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        gradient.fill(0.0);
        let log_density = self.visit(position, |likelihood, x| {
            likelihood.log_density_and_gradient(x, gradient)
        })?;
        let prior_power = if self.prior.divides {
            1.0 - self.power
        } else {
            1.0
        };
        for (axis, entry) in gradient.iter_mut().enumerate() {
            let step = 1e-6 * position[axis].abs().max(1e-6);
            self.last.position[axis] += step;
            let slope = (self.log_prior(&self.last.position) - self.last.log_prior) / step;
            self.last.position[axis] = position[axis];
            *entry = self.power * *entry
                + if slope.is_finite() {
                    prior_power * slope
                } else {
                    0.0
                };
        }
        Ok(log_density)
    }
}

impl<L: Target> fmt::Debug for Tempered<'_, L> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Tempered")
            .field("power", &self.power)
            .finish_non_exhaustive()
    }
}
