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
use mc_markov::{Chain, MAX_TRANSITIONS};
use mc_simd::{LANES, Real, ln, slice};
use ndarray::Array2;

use crate::error::{check_all_positive, check_count};
use crate::{Acceptance, Error};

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
    let states = log_densities.len();
    if proposal.is_sparse() {
        let mut transitions = Vec::new();
        for_each_transition(
            log_densities,
            proposal,
            acceptance,
            |from, to, probability| transitions.push((from, to, probability)),
        )?;
        return Ok(Chain::from_triplets(states, transitions)?);
    }
    let mut matrix = Array2::zeros((states, states));
    for_each_transition(
        log_densities,
        proposal,
        acceptance,
        |from, to, probability| matrix[[from, to]] = probability,
    )?;
    Ok(Chain::from_array(matrix)?)
}

fn for_each_transition(
    log_densities: &[f64],
    proposal: &Chain,
    acceptance: &Acceptance<usize>,
    mut visit: impl FnMut(usize, usize, f64),
) -> Result<(), Error> {
    for (from, &here) in log_densities.iter().enumerate() {
        let mut stay = proposal.get(from, from);
        for (to, forward) in proposal.row(from).filter(|&(to, _)| to != from) {
            let log_ratio = match (here, proposal.get(to, from)) {
                (f64::NEG_INFINITY, _) => f64::INFINITY,
                (_, 0.0) => f64::NEG_INFINITY,
                (_, back) if back == forward => log_densities[to] - here,
                (_, back) => (log_densities[to] - here) + (ln(back) - ln(forward)),
            };
            let accepted = acceptance.probability(&from, &to, log_ratio)?;
            visit(from, to, forward * accepted);
            stay += forward * (1.0 - accepted);
        }
        visit(from, from, stay);
    }
    Ok(())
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
    let in_a_row = shape
        .iter()
        .fold(0, |sum: usize, &size| sum.saturating_add(size));
    let blocks = blocks(log_densities, shape, in_a_row)?;
    check::size("the number of weights", weights.len(), shape.len())?;
    check_all_positive("weights", weights)?;
    let largest = slice::max(weights);
    let total: f64 = weights.iter().map(|weight| weight / largest).sum();
    let shares: Vec<f64> = weights
        .iter()
        .map(|weight| weight / largest / total)
        .collect();
    let (states, moves) = (log_densities.len(), in_a_row - shape.len());
    let (mut transitions, mut values) = (
        vec![(0, 0, 0.0); states * (moves + 1)],
        vec![0; shape.len()],
    );
    for (from, row) in transitions.chunks_exact_mut(moves + 1).enumerate() {
        // The first block moves furthest, so filling a row from both ends leaves it sorted.
        let (mut front, mut back, mut stay) = (0, moves + 1, 0.0);
        for ((block, share), &value) in blocks.iter().zip(&shares).zip(&values) {
            let entry = |other: usize| {
                let to = from - value * block.stride + other * block.stride;
                (from, to, share * block.conditional[to])
            };
            back -= block.size - value - 1;
            (0..value).for_each(|other| row[front + other] = entry(other));
            (value + 1..block.size).for_each(|other| row[back + other - value - 1] = entry(other));
            front += value;
            stay += entry(value).2;
        }
        row[front] = (from, from, stay);
        for (value, size) in values.iter_mut().zip(shape).rev() {
            *value = if *value + 1 < *size { *value + 1 } else { 0 };
            if *value > 0 {
                break;
            }
        }
    }
    Ok(Chain::from_triplets(states, transitions)?)
}

/// The chain that redraws each block in order, given the newest values of the others.
///
/// # Errors
///
/// If the sizes do not agree, a log density is NaN or +∞, all are −∞, or there would be more than
/// [`MAX_TRANSITIONS`].
pub fn systematic_scan(log_densities: &[f64], shape: &[usize]) -> Result<Chain, Error> {
    let states = log_densities.len();
    let blocks = blocks(log_densities, shape, states)?;
    // Each block is redrawn once, so only one path leads from a state to another.
    let mut matrix = Array2::zeros((states, states));
    for (from, mut row) in matrix.rows_mut().into_iter().enumerate() {
        row[from] = 1.0;
        for block in &blocks {
            // The states reached so far agree with `from` in this block and the later ones.
            let span = block.size * block.stride;
            let (within, offset) = (from % span, from % block.stride);
            for start in (0..states).step_by(span) {
                let so_far = row[start + within];
                for to in (0..block.size).map(|value| start + offset + value * block.stride) {
                    row[to] = so_far * block.conditional[to];
                }
            }
        }
    }
    Ok(Chain::from_array(matrix)?)
}

/// One block of a product space.
struct Axis {
    size: usize,
    /// The gap between the numbers of states that differ by one in this block.
    stride: usize,
    /// Each state's probability, given its other blocks.
    conditional: Vec<f64>,
}

impl Axis {
    fn new(log_densities: &[f64], size: usize, stride: usize) -> Self {
        let mut conditional = log_densities.to_vec();
        // Where the other blocks have probability 0, any law will do.
        let below = |log: f64, top: f64| {
            if top > f64::NEG_INFINITY {
                log - top
            } else {
                0.0
            }
        };
        relate_along(&mut conditional, (size, stride), Real::at_least, below);
        slice::exp(&mut conditional);
        let share = |weight, total| weight / total;
        relate_along(&mut conditional, (size, stride), |a, b| a + b, share);
        Self {
            size,
            stride,
            conditional,
        }
    }
}

/// Folds each line of states that differ in one block alone, and `relate`s its values to the result.
fn relate_along(
    values: &mut [f64],
    (size, stride): (usize, usize),
    fold: impl Fn(f64, f64) -> f64,
    relate: impl Fn(f64, f64) -> f64,
) {
    let mut folded = vec![0.0; stride];
    for lines in values.chunks_exact_mut(size * stride) {
        if stride < LANES {
            for first in 0..stride {
                let places = || (0..size).map(|value| first + value * stride);
                let all = places()
                    .skip(1)
                    .fold(lines[first], |all, at| fold(all, lines[at]));
                places().for_each(|at| lines[at] = relate(lines[at], all));
            }
            continue;
        }
        // Neighbouring lines at once, in vectors.
        folded.copy_from_slice(&lines[..stride]);
        for run in lines.chunks_exact(stride).skip(1) {
            folded
                .iter_mut()
                .zip(run)
                .for_each(|(all, &x)| *all = fold(*all, x));
        }
        for run in lines.chunks_exact_mut(stride) {
            run.iter_mut()
                .zip(&folded)
                .for_each(|(x, &all)| *x = relate(*x, all));
        }
    }
}

/// The blocks of a space whose matrix will have so many transitions `in_a_row`.
fn blocks(log_densities: &[f64], shape: &[usize], in_a_row: usize) -> Result<Vec<Axis>, Error> {
    check_count("the number of blocks", shape.len(), 1, 64)?;
    let mut stride = shape
        .iter()
        .fold(1, |states: usize, &size| states.saturating_mul(size));
    check_log_densities(log_densities, stride)?;
    check_count(
        "the number of transitions",
        stride.saturating_mul(in_a_row),
        1,
        MAX_TRANSITIONS,
    )?;
    let block = |&size: &usize| {
        stride /= size;
        Axis::new(log_densities, size, stride)
    };
    Ok(shape.iter().map(block).collect())
}

fn check_log_densities(values: &[f64], states: usize) -> Result<(), Error> {
    check::size("the number of log densities", values.len(), states)?;
    check::elements("log_densities", values, "finite or −∞", |value| {
        value < f64::INFINITY
    })?;
    check::finite("the largest log density", slice::max(values))?;
    Ok(())
}
