//! Setting the step size for an acceptance rate, and that rate for few divergences.

use serde::{Deserialize, Serialize};

use super::learner::{Learner, Round};
use super::step_size::{self, extrapolate};
use crate::gradient::walker::{DIVERGENCE, Rule};
use crate::gradient::{Algorithm, Options};

/// The acceptance rates at which HMC and MALA go furthest for their cost, the first made a little
/// safer as Stan has it.
const FOR_TRAJECTORIES: f64 = 0.8;
const FOR_MALA: f64 = 0.574;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub(crate) target: f64,
    options: Options,
    /// The rounds that have corrected the step size since it was last far off.
    pub(super) corrections: usize,
    /// The largest energy error in those rounds but the first.
    energy_error: f64,
    /// The mean steps and duration of a trajectory of NUTS, in the last round that ran it.
    pub(super) steps: f64,
    time: f64,
}

impl Calibration {
    pub(super) fn new(options: Options) -> Self {
        let usual = match options.algorithm {
            Algorithm::Nuts | Algorithm::Hmc => FOR_TRAJECTORIES,
            Algorithm::Mala => FOR_MALA,
        };
        Self {
            target: options.target_acceptance.unwrap_or(usual),
            options,
            corrections: 0,
            energy_error: 0.0,
            steps: 0.0,
            // A standard normal makes its U-turn after this time.
            time: std::f64::consts::PI,
        }
    }

    /// Whether a calibration from a checkpoint can be used with these options.
    pub(super) fn suits(&self, options: Options) -> bool {
        self.options == options
            && (0.0..1.0).contains(&self.target)
            && self.corrections < usize::MAX / 2
    }

    /// Forgets the rounds so far, because the mass matrix or the rule has changed.
    pub(super) fn start_over(&mut self) {
        (self.corrections, self.energy_error) = (0, 0.0);
    }

    /// Corrects the step size from the last round, which followed `rule`. Returns the factor by
    /// which it was off.
    pub(super) fn correct(
        &mut self,
        chains: &mut [&mut Learner],
        rule: Rule,
        most_growth: f64,
    ) -> f64 {
        let total = |part: fn(&Round) -> f64| chains.iter().map(|c| part(&c.round)).sum::<f64>();
        let draws = total(|round| round.draws);
        if draws == 0.0 {
            return 1.0;
        }
        let mut target = self.target;
        if let Rule::NoUTurn { .. } = rule {
            self.steps = total(|round| round.steps) / draws;
            self.time = total(|round| round.time) / draws;
            if self.options.algorithm == Algorithm::Mala {
                target = FOR_TRAJECTORIES;
            }
        }
        if self.corrections > 0 {
            let errors = chains.iter().map(|chain| chain.round.energy_error);
            self.energy_error = errors.fold(self.energy_error, f64::max);
        }
        let wish = |chain: &&mut Learner| match chain.round {
            Round { draws: 0.0, .. } => chain.step_size,
            round => extrapolate(chain.step_size, round.acceptance / round.draws, target),
        };
        let wishes: Vec<f64> = chains.iter().map(wish).collect();
        let mut step_sizes: Vec<f64> = chains.iter().map(|chain| chain.step_size).collect();
        self.corrections += 1;
        let gain = (1.5 / self.corrections.min(6) as f64).min(1.0);
        let miss = step_size::pool(&mut step_sizes, &wishes, gain, most_growth);
        for (chain, step_size) in chains.iter_mut().zip(step_sizes) {
            chain.step_size = step_size;
        }
        miss
    }

    /// Raises the target one notch if trajectories diverged, unless the user set it, and says
    /// whether it did. The first notch is taken for a near miss too, since a short warm-up would
    /// otherwise overlook divergences that are rare.
    pub(super) fn raise_target(&mut self, chains: &mut [&mut Learner]) -> bool {
        const NOTCHES: [f64; 3] = [0.95, 0.98, 0.99];
        const NEAR_MISS: f64 = 12.0;
        let alarming = if self.target < NOTCHES[0] {
            NEAR_MISS
        } else {
            DIVERGENCE
        };
        let is_needed = std::mem::take(&mut self.energy_error) >= alarming
            && self.options.target_acceptance.is_none()
            && self.options.algorithm != Algorithm::Mala;
        let next = NOTCHES.into_iter().find(|notch| *notch > self.target);
        let Some(next) = next.filter(|_| is_needed) else {
            return false;
        };
        for chain in chains {
            chain.step_size = extrapolate(chain.step_size, self.target, next);
        }
        (self.target, self.corrections) = (next, 1);
        true
    }

    /// The rule of the method that was asked for, at this step size.
    pub(crate) fn rule(&self, step_size: f64) -> Rule {
        // NUTS overshoots the U-turn, by about this factor, because it doubles.
        const OVERSHOOT: f64 = 4.0 / 3.0;
        let max_depth = self.options.max_tree_depth;
        let steps = (self.time / OVERSHOOT / step_size).round() as usize;
        match self.options.algorithm {
            Algorithm::Nuts => Rule::NoUTurn { max_depth },
            Algorithm::Hmc => Rule::Length {
                steps: steps.clamp(2, 1 << max_depth),
                jitter: true,
            },
            Algorithm::Mala => Rule::ONE_STEP,
        }
    }
}
