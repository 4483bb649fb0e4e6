//! The transition matrix of a kernel on a finite space.
//!
//! The result is a [`Chain`], whose stationary law, detailed balance, mixing time and asymptotic
//! variance can then be computed instead of estimated.
//!
//! ```
//! use mc_mcmc::markov::Chain;
//! use mc_mcmc::{Acceptance, exact};
//!
//! let log_densities = [1.0, 3.0].map(f64::ln);
//! let flip = Chain::from_rows(&[[0.0, 1.0], [1.0, 0.0]])?;
//! let chain = exact::metropolis_hastings(&log_densities, &flip, &Acceptance::Metropolis)?;
//! assert!((chain.get(1, 0) - 1.0 / 3.0).abs() < 1e-15);
//! assert!((chain.stationary()?[1] - 0.75).abs() < 1e-15);
//! # Ok::<(), mc_mcmc::Error>(())
//! ```
//!
//! The Gibbs scans take the `shape` of the space: the number of values of each block. States are
//! numbered with the last block changing fastest, so under the shape `[2, 3]` the state (i, j) is
//! 3i + j. A block of several coordinates counts all their combinations.

use mc_classic::check;
use mc_markov::Chain;
use mc_simd::{exp, ln};

use crate::error::{check_all_positive, check_count};
use crate::{Acceptance, Error};

/// The most transitions that a Gibbs scan's matrix may have.
pub const MAX_TRANSITIONS: usize = 1 << 28;

/// The chain that proposes with `proposal` and accepts by `acceptance`:
/// P(x, y) = Q(x, y)a(x, y) off the diagonal, with the rejected mass on it.
///
/// `log_densities` need not be normalised. From a state of density 0, every move is accepted.
///
/// # Errors
///
/// If the sizes differ, a log density is NaN or +∞, all are −∞, or the rule is out of balance.
pub fn metropolis_hastings(
    log_densities: &[f64],
    proposal: &Chain,
    acceptance: &Acceptance<usize>,
) -> Result<Chain, Error> {
    check_log_densities(log_densities, proposal.states())?;
    let mut transitions = Vec::new();
    for (from, &here) in log_densities.iter().enumerate() {
        let mut stay = 0.0;
        for (to, forward) in proposal.row(from) {
            let log_ratio = match here {
                f64::NEG_INFINITY => f64::INFINITY,
                _ => (log_densities[to] - here) + (ln(proposal.get(to, from)) - ln(forward)),
            };
            let accepted = match to == from {
                true => 0.0,
                false => acceptance.probability(&from, &to, log_ratio)?,
            };
            transitions.push((from, to, forward * accepted));
            stay += forward * (1.0 - accepted);
        }
        transitions.push((from, from, stay));
    }
    Ok(Chain::from_triplets(log_densities.len(), transitions)?)
}

/// The chain that picks a block with a probability in proportion to its weight, and redraws it
/// from its conditional law.
///
/// # Errors
///
/// If the sizes do not agree, a weight is not finite and positive, a log density is NaN or +∞,
/// all are −∞, or there would be more than [`MAX_TRANSITIONS`].
pub fn random_scan(
    log_densities: &[f64],
    shape: &[usize],
    weights: &[f64],
) -> Result<Chain, Error> {
    let blocks = blocks(log_densities, shape)?;
    check::size("the number of weights", weights.len(), shape.len())?;
    check_all_positive("weights", weights)?;
    check_transitions(log_densities.len(), shape.iter().sum())?;
    let largest = mc_simd::slice::max(weights);
    let total: f64 = weights.iter().map(|weight| weight / largest).sum();
    let transitions = blocks.iter().zip(weights).flat_map(|(block, weight)| {
        let share = weight / largest / total;
        (0..log_densities.len()).flat_map(move |from| {
            block
                .redraw(from)
                .map(move |(to, probability)| (from, to, share * probability))
        })
    });
    Ok(Chain::from_triplets(log_densities.len(), transitions)?)
}

/// The chain that redraws each block in order, given the newest values of the others.
///
/// # Errors
///
/// If the sizes do not agree, a log density is NaN or +∞, all are −∞, or there would be more than
/// [`MAX_TRANSITIONS`].
pub fn systematic_scan(log_densities: &[f64], shape: &[usize]) -> Result<Chain, Error> {
    let (blocks, states) = (blocks(log_densities, shape)?, log_densities.len());
    check_transitions(states, states)?;
    // Each block is redrawn once, so only one path leads from a state to another.
    let transitions = (0..states).flat_map(|from| {
        blocks.iter().fold(vec![(from, from, 1.0)], |paths, block| {
            let extend = |(_, at, so_far): (usize, usize, f64)| {
                block
                    .redraw(at)
                    .map(move |(to, probability)| (from, to, so_far * probability))
            };
            paths.into_iter().flat_map(extend).collect()
        })
    });
    Ok(Chain::from_triplets(states, transitions)?)
}

/// One block of a product space.
struct Block {
    size: usize,
    /// The gap between the numbers of states that differ by one in this block.
    stride: usize,
    /// Each state's probability, given its other blocks.
    conditional: Vec<f64>,
}

impl Block {
    fn new(log_densities: &[f64], size: usize, stride: usize) -> Self {
        let mut block = Self {
            size,
            stride,
            conditional: vec![0.0; log_densities.len()],
        };
        for first in (0..log_densities.len()).filter(|state| (state / stride).is_multiple_of(size))
        {
            let line = block.line(first);
            let top = line
                .clone()
                .map(|state| log_densities[state])
                .fold(f64::NEG_INFINITY, f64::max);
            // Where the other blocks have probability 0, any law will do.
            let weight = |state: usize| match top {
                f64::NEG_INFINITY => 1.0,
                _ => exp(log_densities[state] - top),
            };
            let total: f64 = line.clone().map(weight).sum();
            line.for_each(|state| block.conditional[state] = weight(state) / total);
        }
        block
    }

    /// The states that differ from `state` in this block at most.
    fn line(&self, state: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let first = state - state / self.stride % self.size * self.stride;
        (first..).step_by(self.stride).take(self.size)
    }

    fn redraw(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        self.line(state).map(|to| (to, self.conditional[to]))
    }
}

fn blocks(log_densities: &[f64], shape: &[usize]) -> Result<Vec<Block>, Error> {
    check_count("the number of blocks", shape.len(), 1, 64)?;
    let mut stride = shape
        .iter()
        .fold(1, |states: usize, &size| states.saturating_mul(size));
    check_log_densities(log_densities, stride)?;
    let block = |&size: &usize| {
        stride /= size;
        Block::new(log_densities, size, stride)
    };
    Ok(shape.iter().map(block).collect())
}

fn check_transitions(states: usize, in_a_row: usize) -> Result<usize, mc_classic::Error> {
    check_count(
        "the number of transitions",
        states.saturating_mul(in_a_row),
        1,
        MAX_TRANSITIONS,
    )
}

fn check_log_densities(values: &[f64], states: usize) -> Result<(), Error> {
    check::size("the number of log densities", values.len(), states)?;
    check::elements("log_densities", values, "finite or −∞", |value| {
        value < f64::INFINITY
    })?;
    check::finite("the largest log density", mc_simd::slice::max(values))?;
    Ok(())
}
