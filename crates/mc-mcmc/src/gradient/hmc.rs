//! Hamiltonian Monte Carlo with a given number of steps.

use super::Algorithm;
use super::kernel::{Hamiltonian, hamiltonian_kernel};
use super::walker::Rule;
use crate::Error;
use crate::error::check_count;

/// The most leapfrog steps in a trajectory.
pub(super) const MOST_STEPS: usize = 1 << 30;

/// Hamiltonian Monte Carlo: follows the gradient for a number of steps, then accepts or rejects.
///
/// Pick [`sample`](crate::sample) unless you want a kernel of your own tuning, or one for a Gibbs
/// block. A length that matches a period of the motion mixes badly, which
/// [jitter](Self::with_jitter) avoids.
///
/// With V = −log π and the mass matrix G, the energy is H = V(x) + ½pᵀG⁻¹p. A step draws
/// p ~ N(0, G) and repeats the leapfrog update
///
/// ```text
/// p ← p − (τ/2)∇V(x);   x ← x + τG⁻¹p;   p ← p − (τ/2)∇V(x)
/// ```
///
/// at one gradient each. It accepts the end with probability min(1, exp(H₀ − H)). A trajectory on
/// which H rises by 1,000 or is undefined stops there, and is rejected as divergent.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// let target = target::from_gradient_fn(1, |x, gradient| {
///     gradient[0] = -x[0] / 4.0;
///     -x[0] * x[0] / 8.0
/// });
/// let kernel = Hmc::new(0.3, 5)?.with_mass_matrix(MassMatrix::diagonal(&[0.25])?);
/// let fit = Driver::on_target(kernel, &target).seed(1).run()?;
/// assert!((fit.trace("x[1]")?.sd()? - 2.0).abs() < 0.12);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hmc(Hamiltonian);

impl Hmc {
    /// Takes `steps` leapfrog steps of size τ = `step_size`, with the unit mass matrix.
    ///
    /// # Errors
    ///
    /// Unless `step_size` is finite and positive, and `steps` is from 1 to 2³⁰.
    pub fn new(step_size: f64, steps: usize) -> Result<Self, Error> {
        let rule = Rule::Length {
            steps: check_count("steps", steps, 1, MOST_STEPS)?,
            jitter: false,
        };
        Hamiltonian::fixed(Algorithm::Hmc, step_size, rule).map(Self)
    }

    /// Learns its step size, mass matrix and jittered length during a driver's warm-up, as
    /// [`Algorithm::Hmc`] does.
    pub fn adaptive() -> Self {
        Self(Hamiltonian::adaptive(Algorithm::Hmc))
    }

    /// Draws the number of steps anew for each trajectory, uniformly from 1 to the one given.
    #[must_use]
    pub fn with_jitter(self) -> Self {
        Self(self.0.with(|chain| {
            if let Some((_, Rule::Length { jitter, .. })) = &mut chain.fixed {
                *jitter = true;
            }
        }))
    }
}

hamiltonian_kernel!(Hmc);
