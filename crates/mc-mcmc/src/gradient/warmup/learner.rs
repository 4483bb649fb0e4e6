//! One chain's part in warm-up.

use std::sync::Arc;

use mc_simd::ln;
use serde::{Deserialize, Serialize};

use super::estimate::Balance;
use super::median;
use super::step_size::Search;
use super::window::Window;
use crate::Error;
use crate::gradient::walker::{Transition, Walker};

/// One chain's settings, and what it has met since the chains last pooled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Learner {
    pub(crate) step_size: f64,
    pub(crate) scales: Arc<[f64]>,
    /// A search that must be made before the next trajectory.
    pub(crate) search: Option<Search>,
    /// Whether the chain must take a new random start before the next trajectory.
    pub(crate) restarts: bool,
    pub(super) window: Window,
    pub(super) round: Round,
}

/// Sums over the trajectories of one round.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Round {
    pub(super) draws: f64,
    pub(super) acceptance: f64,
    pub(super) steps: f64,
    pub(super) time: f64,
    /// The largest, not the sum.
    pub(super) energy_error: f64,
}

impl Learner {
    /// The settings of a chain before warm-up, which are safe if `scales` are right.
    pub(crate) fn new(scales: Arc<[f64]>) -> Self {
        Self {
            step_size: Search::fitted(scales.len()).step_size() / 2.0,
            search: None,
            restarts: false,
            window: Window::new(scales.len()),
            scales,
            round: Round::default(),
        }
    }

    /// Whether a learner from a checkpoint can be used in this dimension.
    pub(crate) fn suits(&self, dimension: usize) -> bool {
        let mut sizes = self.scales.iter().chain([&self.step_size]);
        self.scales.len() == dimension
            && sizes.all(|&size| size > 0.0 && size.is_finite())
            && self.window.suits(dimension)
    }

    /// Learns from the trajectory that `chain` of `walker` has just ended.
    pub(crate) fn observe(&mut self, transition: &Transition, walker: &Walker, chain: usize) {
        let round = &mut self.round;
        round.draws += 1.0;
        round.acceptance += transition.acceptance;
        round.steps += transition.steps;
        round.time += transition.steps * transition.step_size;
        round.energy_error = round.energy_error.max(transition.energy_error);
        self.window.offer(transition.log_density, walker, chain);
    }

    /// Passes one trial to the search. Returns whether it wants another, at the new step size.
    pub(crate) fn goes_on_searching(&mut self, acceptance: f64) -> Result<bool, Error> {
        if let Some(search) = &mut self.search {
            let goes_on = search.goes_on(acceptance)?;
            self.step_size = search.step_size();
            self.search.take_if(|_| !goes_on);
        }
        Ok(self.search.is_some())
    }

    pub(super) fn begin_search(&mut self, search: Search) {
        (self.step_size, self.search) = (search.step_size(), Some(search));
    }

    /// The scales that its own window suggests.
    pub(super) fn own_scales(&self) -> Vec<f64> {
        let mut scales = self.scales.to_vec();
        Balance::EXPLORING.rescale(&mut scales, &self.window.moments().variances[1..]);
        scales
    }

    /// Whether the log density has stopped climbing.
    pub(super) fn has_arrived(&self) -> bool {
        let highest = self.window.log_densities().fold(f64::MIN, f64::max);
        let lowest = self.window.log_densities().fold(f64::MAX, f64::min);
        highest - lowest < wide_gap(self.scales.len())
    }

    fn log_density(&self) -> f64 {
        median(self.window.log_densities())
    }

    /// A rough log of the probability of the region that the chain is in, up to a constant.
    fn log_mass(&self) -> f64 {
        self.log_density() + self.scales.iter().map(|scale| ln(*scale)).sum::<f64>()
    }
}

/// A difference in log density that two draws from one mode hardly ever show. They usually differ
/// by about √d.
fn wide_gap(dimension: usize) -> f64 {
    10.0 + 5.0 * (dimension as f64).sqrt()
}

/// How far each chain's `figure` is below the typical chain's, in wide gaps.
fn shortfalls(chains: &[&mut Learner], figure: fn(&Learner) -> f64) -> Vec<f64> {
    let negated: Vec<f64> = chains.iter().map(|chain| -figure(chain)).collect();
    let (typical, gap) = (
        median(negated.iter().copied()),
        wide_gap(chains[0].scales.len()),
    );
    negated.iter().map(|own| (own - typical) / gap).collect()
}

/// For each chain, whether its log densities are unlike the typical chain's.
pub(super) fn strays(chains: &[&mut Learner]) -> Vec<bool> {
    let shortfalls = shortfalls(chains, Learner::log_density);
    shortfalls.iter().map(|gaps| gaps.abs() > 1.0).collect()
}

/// For each chain, whether both the density and the mass around it are under e⁻⁷⁵ of the typical
/// chain's. The chains' scales must be their own.
pub(super) fn negligible(chains: &[&mut Learner]) -> Vec<bool> {
    const GAPS: f64 = 5.0;
    let [densities, masses] =
        [Learner::log_density, Learner::log_mass].map(|figure| shortfalls(chains, figure));
    let both = densities.into_iter().zip(masses);
    both.map(|(density, mass)| density.min(mass) > GAPS)
        .collect()
}
