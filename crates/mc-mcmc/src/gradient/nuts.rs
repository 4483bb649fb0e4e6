//! The no-U-turn sampler as a kernel.

use super::kernel::{Hamiltonian, hamiltonian_kernel};
use super::walker::Rule;
use super::{Algorithm, Options};
use crate::Error;

/// The no-U-turn sampler: [`Hmc`](crate::Hmc) that chooses the length of each trajectory.
///
/// [`sample`](crate::sample) runs it on a whole target, faster and with a shorter warm-up. This
/// kernel is for a Gibbs block, sequential Monte Carlo, or stepping by hand.
///
/// A step doubles the trajectory, forwards or backwards at random, until it turns back on itself:
/// until, for the whole or any subtree, the sum ρ of the momenta has ρᵀG⁻¹p ≤ 0 at either end.
/// The same check is made across the seam of every two subtrees. The next state is drawn from the
/// trajectory with weights exp(−H), favouring the last doubling. [`Step::acceptance_probability`]
/// is the mean of min(1, exp(H₀ − H)) over the trajectory.
///
/// Divergences mean that the step size is too large for some part of the target, which the draws
/// may then miss.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// let target = target::from_gradient_fn(2, |x, gradient| {
///     let (a, b) = (x[0], (x[1] - x[0]) / 0.01);
///     gradient[0] = -a + b / 0.01;
///     gradient[1] = -b / 0.01;
///     -0.5 * (a * a + b * b)
/// });
/// let fit = Driver::on_target(Nuts::adaptive(), &target).seed(1).run()?;
/// assert!((fit.trace("x[2]")?.sd()? - 1.0).abs() < 0.08);
/// # Ok::<(), Error>(())
/// ```
///
/// [`Step::acceptance_probability`]: crate::Step::acceptance_probability
#[derive(Clone, Debug)]
pub struct Nuts(Hamiltonian);

impl Nuts {
    /// The kernel with this step size and the unit mass matrix.
    ///
    /// # Errors
    ///
    /// Unless `step_size` is finite and positive.
    pub fn new(step_size: f64) -> Result<Self, Error> {
        let max_depth = Options::new(Algorithm::Nuts).max_tree_depth;
        Hamiltonian::fixed(Algorithm::Nuts, step_size, Rule::NoUTurn { max_depth }).map(Self)
    }

    /// Learns its step size and mass matrix during a driver's warm-up, as
    /// [`sample`](crate::sample) does.
    pub fn adaptive() -> Self {
        Self(Hamiltonian::adaptive(Algorithm::Nuts))
    }

    /// Limits a trajectory to `depth` doublings. The default is 10.
    ///
    /// # Errors
    ///
    /// Unless `depth` is from 1 to [`MAX_TREE_DEPTH`](crate::MAX_TREE_DEPTH).
    pub fn with_max_tree_depth(self, depth: u32) -> Result<Self, Error> {
        let chain = self.0.with(|chain| {
            chain.options.max_tree_depth = depth;
            if let Some((_, Rule::NoUTurn { max_depth })) = &mut chain.fixed {
                *max_depth = depth;
            }
        });
        chain.options.checked()?;
        Ok(Self(chain))
    }
}

hamiltonian_kernel!(Nuts);
