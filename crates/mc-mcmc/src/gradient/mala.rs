//! The Metropolis-adjusted Langevin algorithm.

use super::Algorithm;
use super::kernel::{Hamiltonian, hamiltonian_kernel};
use super::walker::Rule;
use crate::Error;

/// The Metropolis-adjusted Langevin algorithm: a random walk that leans along the gradient.
///
/// It costs one gradient a step, which suits many short moves, as in sequential Monte Carlo. For
/// one long chain, [`Nuts`](crate::Nuts) goes further on the same gradients.
///
/// With the mass matrix G, it is Metropolis-Hastings with the proposal
///
/// ```text
/// N(x + (τ²/2)G⁻¹∇log π(x), τ²G⁻¹)
/// ```
///
/// and so the same chain as [`Hmc`](crate::Hmc) with one step. It can stick far out in a tail
/// that falls faster than a normal's, where every proposal overshoots.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// let mut density = density::from_target(target::from_gradient_fn(1, |x, gradient| {
///     gradient[0] = -x[0];
///     -0.5 * x[0] * x[0]
/// }));
/// let (mut kernel, mut state) = (Mala::new(1.2)?, vec![0.0]);
/// let mut rng = AnyRng::from(SimdRng::seed_from_u64(1));
/// let mut squares = 0.0;
/// for _ in 0..10_000 {
///     kernel.step(&mut density, &mut state, &mut rng)?;
///     squares += state[0] * state[0];
/// }
/// assert!((squares / 1e4 - 1.0).abs() < 0.1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mala(Hamiltonian);

impl Mala {
    /// The kernel with τ = `step_size` and the unit mass matrix.
    ///
    /// # Errors
    ///
    /// Unless `step_size` is finite and positive.
    pub fn new(step_size: f64) -> Result<Self, Error> {
        Hamiltonian::fixed(Algorithm::Mala, step_size, Rule::ONE_STEP).map(Self)
    }

    /// Learns its step size and mass matrix during a driver's warm-up, as [`Algorithm::Mala`] does.
    pub fn adaptive() -> Self {
        Self(Hamiltonian::adaptive(Algorithm::Mala))
    }
}

hamiltonian_kernel!(Mala);
