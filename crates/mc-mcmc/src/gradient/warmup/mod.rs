//! Warm-up: what the chains do in each round, and what they learn from it together.
//!
//! 1. *Approach.* Each chain takes short trajectories under scales of its own, refitted every
//!    round, until no log density is still climbing.
//! 2. *Learn.* Windows of doubling length each end in a mass matrix pooled over the chains. They
//!    stop when the chains agree within a window.
//! 3. *Calibrate.* The step size is settled under the final matrix, and lowered if trajectories
//!    diverge.
//!
//! Chains share only these settings. None is ever moved or dropped, so one in another mode stays
//! there for R-hat to find.

mod metric;
mod step_size;
mod window;

use std::sync::Arc;

use self::metric::{Balance, DENSE_BY_DEFAULT, draws_for_dense};
pub(crate) use self::step_size::Search;
use self::step_size::{LARGEST_SCALE, extrapolate};
use self::window::Window;
use super::mass::{Correlation, MassForm, MassMatrix};
use super::walker::{Factor, Layout, Rule, Transition, Walker};
use super::{Method, Options};
use crate::Error;

/// The most steps of a warm-up that chooses its own length, but for a longer calibration.
const OPEN_ENDED_STEPS: usize = 1000;

/// One chain's settings, and what it has met since the chains last pooled.
#[derive(Clone, Debug)]
pub(crate) struct Learner {
    pub(crate) step_size: f64,
    pub(crate) scales: Arc<[f64]>,
    /// A search that must be made before the next trajectory.
    pub(crate) search: Option<Search>,
    window: Window,
    round: Round,
}

#[derive(Clone, Copy, Debug, Default)]
struct Round {
    draws: f64,
    acceptance: f64,
    steps: f64,
    /// The sum of the trajectories' durations.
    time: f64,
    energy_error: f64,
}

impl Learner {
    pub(crate) fn new(step_size: f64, scales: Arc<[f64]>) -> Self {
        Self {
            step_size,
            search: None,
            window: Window::new(scales.len()),
            scales,
            round: Round::default(),
        }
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

    fn begin_search(&mut self, search: Search) {
        (self.step_size, self.search) = (search.step_size(), Some(search));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Unstarted,
    Approach,
    /// A window of this many draws, after this many others.
    Learn {
        length: usize,
        earlier: u32,
    },
    Calibrate,
    Over,
}

/// What the chains of a run share.
#[derive(Clone, Debug)]
pub(crate) struct Tuner {
    pub(crate) rule: Rule,
    pub(crate) mass: MassMatrix,
    pub(crate) factor: Arc<Factor>,
    pub(crate) target_acceptance: f64,
    /// Whether the chains agreed within the last window, if there was one.
    mixed: Option<bool>,
    options: Options,
    layout: Layout,
    stage: Stage,
    /// The step at which the stage is next reviewed.
    review: usize,
    /// The steps allowed, and whether all must be taken.
    budget: usize,
    fixed: bool,
    /// The rounds that have corrected the step size since it was last searched for.
    corrections: usize,
    /// The largest energy error in those rounds but the first.
    energy_error: f64,
    /// The mean steps and duration of a trajectory of NUTS in the last round.
    steps: f64,
    time: f64,
}

impl Tuner {
    /// Holds `mass`, which must have a scale for each coordinate, until warm-up learns another.
    pub(crate) fn new(options: Options, layout: Layout, mass: MassMatrix) -> Self {
        let usual = match options.method {
            Method::Nuts | Method::Hmc => 0.8,
            Method::Mala => 0.574,
        };
        let mut tuner = Self {
            rule: Rule::ONE_STEP,
            factor: Arc::new(Factor::new(layout, &mass.correlation)),
            mass,
            target_acceptance: options.target_acceptance.unwrap_or(usual),
            mixed: None,
            options,
            layout,
            stage: Stage::Unstarted,
            review: 0,
            budget: 0,
            fixed: false,
            corrections: 0,
            energy_error: 0.0,
            steps: 0.0,
            time: std::f64::consts::PI,
        };
        tuner.rule = tuner.final_rule(tuner.learner().step_size);
        tuner
    }

    /// The settings of a chain before warm-up.
    pub(crate) fn learner(&self) -> Learner {
        let step_size = Search::fitted(self.layout.dimension).step_size() / 2.0;
        Learner::new(step_size, Arc::clone(&self.mass.scales))
    }

    /// Whether a warm-up that chose its own length ended with the chains still apart.
    pub(crate) fn gave_up(&self) -> bool {
        !self.fixed && self.mixed == Some(false)
    }

    /// Learns from the round that brought each chain to `done` steps, of the `asked` or of as many
    /// as it takes. Returns the best length for the next round, which is 0 at the end. Any other
    /// length serves too.
    pub(crate) fn pool(
        &mut self,
        chains: &mut [&mut Learner],
        done: usize,
        asked: Option<usize>,
    ) -> Result<usize, Error> {
        (self.budget, self.fixed) = (asked.unwrap_or(OPEN_ENDED_STEPS), asked.is_some());
        if done == 0 {
            self.begin(chains);
        } else {
            match self.stage {
                Stage::Approach => self.end_approach_round(chains, done),
                Stage::Learn { length, earlier } => {
                    self.correct_step_size(chains, 1.5);
                    if done >= self.review {
                        self.end_window(chains, done, length, earlier);
                    }
                }
                Stage::Calibrate => self.end_calibration_round(chains, done),
                Stage::Unstarted | Stage::Over => {}
            }
        }
        for chain in chains.iter_mut() {
            chain.round = Round::default();
        }
        let mut scales = chains
            .iter()
            .flat_map(|chain| chain.scales.iter().enumerate());
        if let Some((coordinate, _)) = scales.find(|(_, scale)| **scale > LARGEST_SCALE) {
            return Err(Error::Improper { coordinate });
        }
        if self.fixed && done >= self.budget {
            self.stage = Stage::Over;
        }
        let left = self.review.saturating_sub(done).max(1);
        Ok(match self.stage {
            Stage::Unstarted | Stage::Over => {
                self.rule = self.final_rule(median(chains.iter().map(|chain| chain.step_size)));
                0
            }
            Stage::Approach => left,
            // A long stage has few rounds, but quick ones at first, while the step size is rough.
            _ if self.corrections < 2 => self.round(chains).min(left),
            _ => self.round(chains).max(left / 4).min(left),
        })
    }

    /// The steps in a round: enough for the chains together to measure an acceptance rate.
    fn round(&self, chains: &[&mut Learner]) -> usize {
        20_usize.div_ceil(chains.len()).max(5)
    }

    /// The steps to leave for calibration.
    fn calibration(&self, chains: &[&mut Learner]) -> usize {
        let usual = 3 * self.round(chains);
        match self.fixed {
            true => usual.min(self.budget / 3).max(self.budget / 8),
            false => usual,
        }
    }

    fn begin(&mut self, chains: &mut [&mut Learner]) {
        // A shorter warm-up has no room for a window, and tunes the step size alone.
        const LEAST_FOR_A_MATRIX: usize = 20;
        for chain in chains.iter_mut() {
            chain.begin_search(Search::OPEN);
        }
        if self.budget < LEAST_FOR_A_MATRIX || self.options.keeps_mass {
            return self.begin_calibration(chains, 0);
        }
        self.stage = Stage::Approach;
        self.begin_approach_round(chains, 0);
    }

    fn begin_approach_round(&mut self, chains: &mut [&mut Learner], done: usize) {
        const DRAWS: usize = 5;
        self.review = done + DRAWS;
        self.limit_depth(3 + (done / (4 * DRAWS)).min(3) as u32);
        for chain in chains {
            chain.window.reopen(DRAWS, DRAWS);
        }
    }

    fn end_approach_round(&mut self, chains: &mut [&mut Learner], done: usize) {
        const LEAST_STEPS: usize = 10;
        const MOST_STEPS: usize = 75;
        if done < self.review {
            return;
        }
        let dimension = self.layout.dimension;
        // At equilibrium two log densities differ by about √d.
        let usual_change = 2.0 + 3.0 * (dimension as f64).sqrt();
        let mut arrived = done >= LEAST_STEPS;
        for chain in chains.iter_mut() {
            let log_densities = || chain.window.rows().map(|row| row[0]);
            let range =
                log_densities().fold(f64::MIN, f64::max) - log_densities().fold(f64::MAX, f64::min);
            arrived &= range < usual_change;
            let mut scales = chain.scales.to_vec();
            Balance::EXPLORING.rescale(&mut scales, &chain.window.moments().variances[1..]);
            chain.scales = scales.into();
            chain.begin_search(Search::fitted(dimension));
        }
        if !arrived && done < MOST_STEPS.min(self.budget / 4) {
            return self.begin_approach_round(chains, done);
        }
        let typical = |axis| median(chains.iter().map(|chain| chain.scales[axis]));
        let mass = MassMatrix::new((0..dimension).map(typical).collect(), Correlation::None);
        self.adopt(chains, mass);

        // The first window is cheap, so it is made long enough to show whether a dense matrix helps.
        let wanted = match self.options.mass_form {
            Some(MassForm::Dense) => draws_for_dense(dimension),
            None if dimension <= 128 => draws_for_dense(dimension),
            _ => 0,
        };
        let length = wanted.max(80).div_ceil(chains.len()).max(10);
        self.begin_window(chains, done, length, 0);
    }

    /// Opens a window of `length` draws, or of all that are left if no later one would fit.
    fn begin_window(
        &mut self,
        chains: &mut [&mut Learner],
        done: usize,
        length: usize,
        earlier: u32,
    ) {
        const SHORTEST: usize = 5;
        const KEPT_IN_ALL: usize = 640;
        let left = self.budget.saturating_sub(done + self.calibration(chains));
        if left < SHORTEST {
            return self.begin_calibration(chains, done);
        }
        let is_last = left / 3 < length;
        let length = if is_last { left } else { length };
        (self.stage, self.review) = (Stage::Learn { length, earlier }, done + length);
        // Early trajectories are cut short: they may be long, and the matrix does not need them.
        self.limit_depth(if is_last { u32::MAX } else { 5 + earlier });
        let kept = match self.may_be_dense() {
            true => KEPT_IN_ALL.max(2 * draws_for_dense(self.layout.dimension)),
            false => KEPT_IN_ALL,
        };
        let kept = kept.div_ceil(chains.len()).max(20);
        for chain in chains {
            chain.window.reopen(length, kept);
        }
    }

    fn may_be_dense(&self) -> bool {
        let by_default = self.layout.dimension <= DENSE_BY_DEFAULT;
        (self.options.mass_form).map_or(by_default, |form| form == MassForm::Dense)
    }

    fn end_window(
        &mut self,
        chains: &mut [&mut Learner],
        done: usize,
        length: usize,
        earlier: u32,
    ) {
        const AGREEMENT: f64 = 0.6;
        const LONG_TRAJECTORY: f64 = 40.0;
        let windows: Vec<&Window> = chains.iter().map(|chain| &chain.window).collect();
        let mixed = window::disagreement(&windows) < AGREEMENT;
        // While trajectories are long, more draws for the matrix cost less than they save.
        let draws = length.saturating_mul(chains.len());
        let could_learn = self.steps > LONG_TRAJECTORY
            && self.may_be_dense()
            && draws < 2 * draws_for_dense(self.layout.dimension);
        let enough = !self.fixed && earlier > 0 && mixed && !could_learn;
        let is_last = enough || done + self.calibration(chains) >= self.budget;
        let balance = if mixed || is_last {
            Balance::MIXED
        } else {
            Balance::EXPLORING
        };
        let mass = metric::estimate(&windows, &self.mass.scales, self.options.mass_form, balance);
        self.mixed = Some(mixed);
        // Earlier divergences may only mean that a chain had not arrived.
        if earlier > 0 && mixed || earlier > 2 {
            self.raise_target();
        }
        self.adopt(chains, mass);
        match enough {
            true => self.begin_calibration(chains, done),
            false => self.begin_window(chains, done, length.saturating_mul(2), earlier + 1),
        }
    }

    fn begin_calibration(&mut self, chains: &mut [&mut Learner], done: usize) {
        self.stage = Stage::Calibrate;
        self.review = if self.fixed {
            self.budget
        } else {
            done + self.calibration(chains)
        };
        self.limit_depth(u32::MAX);
        for chain in chains {
            chain.window.reopen(0, 0);
        }
    }

    fn end_calibration_round(&mut self, chains: &mut [&mut Learner], done: usize) {
        const MOST_CORRECTIONS: usize = 8;
        // The last step size is never tried, so it may hardly exceed one that was.
        let is_due = done >= self.review;
        let miss = self.correct_step_size(chains, if is_due { 1.05 } else { 1.5 });
        let old_target = self.target_acceptance;
        let raised = self.raise_target();
        if raised {
            for chain in chains.iter_mut() {
                chain.step_size = extrapolate(chain.step_size, old_target, self.target_acceptance);
            }
            self.corrections = 1;
        }
        let rule = self.final_rule(median(chains.iter().map(|chain| chain.step_size)));
        if std::mem::discriminant(&rule) != std::mem::discriminant(&self.rule) {
            self.corrections = 0;
        }
        self.rule = rule;
        if self.fixed {
            return;
        }
        if raised {
            self.review = done + 2 * self.calibration(chains);
        } else if is_due && (0.8..1.25).contains(&miss) || self.corrections >= MOST_CORRECTIONS {
            self.stage = Stage::Over;
        } else if is_due {
            self.review = done + self.round(chains);
        }
    }

    /// Corrects the step size from the last round. Returns the factor by which it was off.
    fn correct_step_size(&mut self, chains: &mut [&mut Learner], most_growth: f64) -> f64 {
        let total = |part: fn(&Round) -> f64| chains.iter().map(|c| part(&c.round)).sum::<f64>();
        let draws = total(|round| round.draws);
        if draws == 0.0 {
            return 1.0;
        }
        if let Rule::NoUTurn { .. } = self.rule {
            self.steps = total(|round| round.steps) / draws;
            self.time = total(|round| round.time) / draws;
        }
        if self.corrections > 0 {
            let errors = chains.iter().map(|chain| chain.round.energy_error);
            self.energy_error = errors.fold(self.energy_error, f64::max);
        }
        // Only the last stage needs the method's own target: NUTS does the learning.
        let target = match self.rule {
            Rule::NoUTurn { .. } if self.options.method == Method::Mala => 0.8,
            _ => self.target_acceptance,
        };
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

    /// Raises the target acceptance rate one notch if trajectories diverged, unless the user set
    /// it. The first notch is taken for a near miss too, since a short warm-up would otherwise
    /// overlook divergences that are rare.
    fn raise_target(&mut self) -> bool {
        const NOTCHES: [(f64, f64); 4] = [
            (0.9, 12.0),
            (0.95, super::walker::DIVERGENCE),
            (0.98, super::walker::DIVERGENCE),
            (0.99, super::walker::DIVERGENCE),
        ];
        let energy_error = std::mem::take(&mut self.energy_error);
        let is_free =
            self.options.target_acceptance.is_none() && self.options.method != Method::Mala;
        match NOTCHES
            .iter()
            .find(|(notch, _)| *notch > self.target_acceptance)
        {
            Some(&(notch, trigger)) if is_free && energy_error >= trigger => {
                self.target_acceptance = notch;
                true
            }
            _ => false,
        }
    }

    /// Gives every chain `mass`, and has it search for a step size to suit.
    fn adopt(&mut self, chains: &mut [&mut Learner], mass: MassMatrix) {
        self.factor = Arc::new(Factor::new(self.layout, &mass.correlation));
        self.mass = mass;
        (self.corrections, self.energy_error) = (0, 0.0);
        for chain in chains {
            chain.scales = Arc::clone(&self.mass.scales);
            chain.begin_search(Search::fitted(self.layout.dimension));
        }
    }

    fn limit_depth(&mut self, depth: u32) {
        let max_depth = depth.min(self.options.max_tree_depth);
        self.rule = Rule::NoUTurn { max_depth };
    }

    /// The rule of the method that was asked for.
    fn final_rule(&self, step_size: f64) -> Rule {
        // NUTS overshoots the U-turn, by about this factor, because it doubles.
        const OVERSHOOT: f64 = 4.0 / 3.0;
        let max_depth = self.options.max_tree_depth;
        match self.options.method {
            Method::Nuts => Rule::NoUTurn { max_depth },
            Method::Hmc => Rule::Length {
                steps: ((self.time / OVERSHOOT / step_size).round() as usize)
                    .clamp(2, 1 << max_depth),
                jitter: true,
            },
            Method::Mala => Rule::ONE_STEP,
        }
    }
}

/// The middle value, or the lower of the middle two. There must be a value.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = (values.len() - 1) / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
