//! Warm-up: what the chains do in each round, and what they learn from it together.
//!
//! 1. *Approach.* Each chain takes short trajectories under scales of its own, refitted every
//!    round, until no log density is still climbing.
//! 2. *Learn.* Windows of doubling length each end in a mass matrix pooled over the chains. They
//!    stop when the chains agree within a window.
//! 3. *Calibrate.* The step size is settled under the final matrix, and lowered if trajectories
//!    diverge.
//!
//! Chains share these settings and never their positions, so one in another mode stays there for
//! R-hat to find.

mod calibration;
mod estimate;
mod learner;
mod step_size;
mod window;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::calibration::Calibration;
use self::estimate::{Balance, DENSE_BY_DEFAULT, draws_for_dense};
pub(crate) use self::learner::Learner;
use self::learner::{Round, negligible, strays};
use self::step_size::{LARGEST_SCALE, Search, extrapolate};
use self::window::Window;
use super::Options;
use super::mass::{Correlation, MassForm, MassMatrix, saved};
use super::walker::{Factor, Layout, Rule};
use crate::resumable::check_saved;
use crate::{Error, RunWarning};

/// The most steps of a warm-up that chooses its own length, but for a longer calibration.
const OPEN_ENDED_STEPS: usize = 1000;

/// The most steps for each draw that warm-up chooses.
const MOST_THINNING: usize = 10;

/// The factor by which a round may raise the step size.
const GROWTH: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Stage {
    /// The chain that began last did so at this step.
    Approach {
        since: usize,
    },
    /// A window of this many draws, after this many others.
    Learn {
        length: usize,
        earlier: u32,
    },
    Calibrate,
    Over,
}

/// What the chains of a run share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tuner {
    pub(crate) rule: Rule,
    #[serde(with = "saved")]
    pub(crate) mass: MassMatrix,
    #[serde(skip)]
    pub(crate) factor: Arc<Factor>,
    pub(crate) calibration: Calibration,
    /// The steps for each draw, unless the user chose.
    pub(crate) thin: usize,
    options: Options,
    layout: Layout,
    stage: Stage,
    /// The step at which the stage is next reviewed.
    review: usize,
    /// The steps allowed, and whether all must be taken.
    budget: usize,
    fixed: bool,
    /// Whether the chains disagreed within the last window.
    unmixed: bool,
    restarted: Vec<usize>,
}

impl Tuner {
    /// Holds `mass`, which must have a scale for each coordinate, until warm-up learns another.
    pub(crate) fn new(options: Options, layout: Layout, mass: MassMatrix) -> Self {
        let calibration = Calibration::new(options);
        Self {
            rule: calibration.rule(Learner::new(Arc::clone(&mass.scales)).step_size),
            factor: Arc::new(Factor::new(layout, &mass.correlation)),
            mass,
            calibration,
            thin: 1,
            options,
            layout,
            stage: Stage::Over,
            review: 0,
            budget: 0,
            fixed: false,
            unmixed: false,
            restarted: Vec::new(),
        }
    }

    /// The settings of a chain before warm-up.
    pub(crate) fn learner(&self) -> Learner {
        Learner::new(Arc::clone(&self.mass.scales))
    }

    /// Becomes `other`, from a checkpoint, if that was made with the same settings.
    pub(crate) fn restore(&mut self, mut other: Self) -> Result<(), Error> {
        let rule_is_sound = match other.rule {
            Rule::NoUTurn { max_depth } => (1..=self.options.max_tree_depth).contains(&max_depth),
            Rule::Length { steps, .. } => {
                steps <= 1 << self.options.max_tree_depth || other.rule == self.rule
            }
        };
        check_saved(
            (other.options, other.layout) == (self.options, self.layout)
                && other.calibration.suits(self.options)
                && other.mass.scales.len() == self.layout.dimension
                && (!self.options.keeps_mass
                    || saved::parts(&other.mass) == saved::parts(&self.mass))
                && (1..=MOST_THINNING).contains(&other.thin)
                && rule_is_sound,
        )?;
        other.factor = Arc::new(Factor::new(self.layout, &other.mass.correlation));
        *self = other;
        Ok(())
    }

    /// What the user should know of a warm-up that took these `steps`.
    pub(crate) fn warnings(&self, steps: usize) -> impl Iterator<Item = RunWarning> {
        let unsettled = (self.unmixed && !self.fixed && self.stage == Stage::Over)
            .then_some(RunWarning::Unsettled { steps });
        let restarted = self.restarted.iter();
        restarted
            .map(|&chain| RunWarning::Restarted { chain })
            .chain(unsettled)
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
        // A block that a random scan seldom picks may have few draws yet.
        let is_due = done >= self.review && chains.iter().all(|chain| chain.window.is_usable());
        match self.stage {
            _ if done == 0 => self.begin(chains),
            Stage::Approach { since } if is_due => self.end_approach_round(chains, done, since),
            Stage::Learn { length, earlier } => {
                self.calibration.correct(chains, self.rule, GROWTH);
                if is_due {
                    self.end_window(chains, done, length, earlier);
                }
            }
            Stage::Calibrate => self.end_calibration_round(chains, done),
            Stage::Approach { .. } | Stage::Over => {}
        }
        for chain in chains.iter_mut() {
            chain.round = Round::default();
            if let Some(coordinate) = chain.scales.iter().position(|&scale| scale > LARGEST_SCALE) {
                return Err(Error::Improper { coordinate });
            }
        }
        // Calibration may overrun an open-ended budget, but never by this much.
        let end = if self.fixed {
            self.budget
        } else {
            2 * self.budget
        };
        if done >= end {
            self.stage = Stage::Over;
        }
        let left = self.review.min(end).saturating_sub(done).max(1);
        Ok(match self.stage {
            Stage::Over => {
                self.rule = self.final_rule(chains);
                0
            }
            Stage::Approach { .. } => left,
            // A long stage has few rounds, but quick ones at first, while the step size is rough.
            _ if self.calibration.corrections < 2 => round_length(chains).min(left),
            _ => round_length(chains).max(left / 4).min(left),
        })
    }

    /// Tunes one chain, in place of a warm-up, to the spread of a `population` and to the
    /// `acceptance` rate that it has had.
    pub(crate) fn tune_to(
        &mut self,
        chain: &mut Learner,
        population: &[Vec<f64>],
        acceptance: Option<f64>,
    ) {
        if !self.options.keeps_mass {
            self.set_mass(estimate::of_population(population, &self.mass.scales));
            chain.scales = Arc::clone(&self.mass.scales);
        }
        if let Some(acceptance) = acceptance {
            let wish = extrapolate(chain.step_size, acceptance, self.calibration.target);
            chain.step_size = wish.min(GROWTH * chain.step_size);
        }
        // Where the population has several modes, its spread says nothing of the way to a U-turn.
        let longest = Search::fitted(self.layout.dimension).step_size();
        self.rule = self.calibration.rule(chain.step_size.max(longest / 8.0));
    }

    /// The steps to leave for calibration.
    fn calibration_length(&self, chains: &[&mut Learner]) -> usize {
        let usual = 3 * round_length(chains);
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
        match self.budget < LEAST_FOR_A_MATRIX || self.options.keeps_mass {
            true => self.begin_calibration(chains, 0),
            false => self.begin_approach_round(chains, 0, 0),
        }
    }

    fn begin_approach_round(&mut self, chains: &mut [&mut Learner], done: usize, since: usize) {
        const DRAWS: usize = 5;
        (self.stage, self.review) = (Stage::Approach { since }, done + DRAWS);
        self.limit_depth(3);
        for chain in chains {
            chain.window.reopen(DRAWS, DRAWS);
        }
    }

    fn end_approach_round(&mut self, chains: &mut [&mut Learner], done: usize, since: usize) {
        const LEAST_STEPS: usize = 10;
        const MOST_STEPS: usize = 75;
        // A chain on a plateau far below the others leaves it soonest under these rough updates.
        const STEPS_TO_ESCAPE: usize = 150;
        let dimension = self.layout.dimension;
        for chain in chains.iter_mut() {
            chain.scales = chain.own_scales().into();
            chain.begin_search(Search::fitted(dimension));
        }
        let (steps, negligible) = (done.saturating_sub(since), negligible(chains));
        let is_climbing = steps < LEAST_STEPS || !chains.iter().all(|chain| chain.has_arrived());
        let is_waiting = negligible.contains(&true) && steps < STEPS_TO_ESCAPE;
        if done < self.budget / 3 {
            if is_climbing && steps < MOST_STEPS || is_waiting {
                return self.begin_approach_round(chains, done, since);
            }
            if self.restart_trapped(chains, &negligible) {
                return self.begin_approach_round(chains, done, done);
            }
        }
        let typical = |axis| median(chains.iter().map(|chain| chain.scales[axis]));
        let mass = MassMatrix::new((0..dimension).map(typical).collect(), Correlation::None);
        self.adopt(chains, mass);

        // The first window is cheap, so it is made long enough to try a dense matrix.
        let wanted = match self.options.mass_form {
            Some(MassForm::Dense) => draws_for_dense(dimension),
            None if dimension <= 128 => draws_for_dense(dimension),
            _ => 0,
        };
        let length = wanted.max(80).div_ceil(chains.len()).max(10);
        self.begin_window(chains, done, length, 0);
    }

    /// Gives a new random start to each chain that has come to rest in a mode of no mass, which a
    /// warning will report. Returns whether there was one.
    fn restart_trapped(&mut self, chains: &mut [&mut Learner], negligible: &[bool]) -> bool {
        let mut any = false;
        for (number, chain) in chains.iter_mut().enumerate() {
            if self.options.may_restart && negligible[number] && chain.has_arrived() {
                **chain = self.learner();
                chain.begin_search(Search::OPEN);
                (chain.restarts, any) = (true, true);
                if !self.restarted.contains(&number) {
                    self.restarted.push(number);
                }
            }
        }
        any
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
        let left = self
            .budget
            .saturating_sub(done + self.calibration_length(chains));
        if left < SHORTEST {
            return self.begin_calibration(chains, done);
        }
        let is_last = left / 3 < length;
        let length = if is_last { left } else { length };
        (self.stage, self.review) = (Stage::Learn { length, earlier }, done + length);
        // Early trajectories are cut short: they may be long, and the matrix does not need them.
        self.limit_depth(if is_last {
            u32::MAX
        } else {
            earlier.saturating_add(4)
        });
        // A few megabytes of consecutive draws show how slowly the chains mix.
        let consecutive = if self.fixed {
            0
        } else {
            (1 << 17) / self.layout.dimension
        };
        let kept = KEPT_IN_ALL.max(self.ample_for_dense()).max(consecutive);
        let kept = kept.div_ceil(chains.len()).max(20);
        for chain in chains {
            chain.window.reopen(length, kept);
        }
    }

    /// The draws that give a good dense matrix, or 0 if none is tried.
    fn ample_for_dense(&self) -> usize {
        let by_default = self.layout.dimension <= DENSE_BY_DEFAULT;
        match (self.options.mass_form).map_or(by_default, |form| form == MassForm::Dense) {
            true => 2 * draws_for_dense(self.layout.dimension),
            false => 0,
        }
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
        let mut windows: Vec<&Window> = chains.iter().map(|chain| &chain.window).collect();
        let mixed = window::disagreement(&windows) < AGREEMENT;
        // No thinning would mend chains that disagree, and an easy target ends with a short window.

        self.thin = match mixed && !self.fixed && length >= 80 {
            true => thinning(window::correlation_time(&windows)),
            false => 1,
        };
        let mut strays = strays(chains).into_iter();
        windows.retain(|_| strays.next() == Some(false));
        let balance = if mixed {
            Balance::MIXED
        } else {
            Balance::EXPLORING
        };
        let mass =
            estimate::of_windows(&windows, &self.mass.scales, self.options.mass_form, balance);

        // Until then, divergences may only mean that a chain has not arrived. A raise is tried out
        // in the next window, so the more are needed, the longer the look for rare divergences.
        let has_arrived = earlier > 0 && mixed || earlier > 2 && windows.len() == chains.len();
        let raised = has_arrived && self.calibration.raise_target(chains);
        // While trajectories are long, more draws for the matrix cost less than they save.
        let could_learn = self.calibration.steps > LONG_TRAJECTORY
            && length.saturating_mul(chains.len()) < self.ample_for_dense();
        self.unmixed = !mixed;
        self.adopt(chains, mass);
        match self.fixed || earlier == 0 || !mixed || could_learn || raised {
            true => self.begin_window(
                chains,
                done,
                length.saturating_mul(2),
                earlier.saturating_add(1),
            ),
            false => self.begin_calibration(chains, done),
        }
    }

    fn begin_calibration(&mut self, chains: &mut [&mut Learner], done: usize) {
        let open_ended = done + self.calibration_length(chains);
        self.review = if self.fixed { self.budget } else { open_ended };
        self.stage = Stage::Calibrate;
        self.limit_depth(u32::MAX);
        for chain in chains {
            chain.window.reopen(0, 0);
        }
    }

    fn end_calibration_round(&mut self, chains: &mut [&mut Learner], done: usize) {
        const MOST_CORRECTIONS: usize = 8;
        // The last step size is never tried, so it may hardly exceed one that was.
        let is_due = done >= self.review;
        let growth = if is_due { 1.05 } else { GROWTH };
        let miss = self.calibration.correct(chains, self.rule, growth);
        let raised = self.calibration.raise_target(chains);
        let rule = self.final_rule(chains);
        if std::mem::discriminant(&rule) != std::mem::discriminant(&self.rule) {
            self.calibration.start_over();
        }
        self.rule = rule;
        if self.fixed {
            return;
        }
        let is_right = is_due && (0.8..1.25).contains(&miss);
        if raised {
            self.review = done + 2 * self.calibration_length(chains);
        } else if is_right || self.calibration.corrections >= MOST_CORRECTIONS {
            self.stage = Stage::Over;
        } else if is_due {
            self.review = done + round_length(chains);
        }
    }

    /// Gives the chains `mass`, and has each search for a step size to suit. A stray chain keeps
    /// scales of its own if they are far from those, since it could hardly move without.
    fn adopt(&mut self, chains: &mut [&mut Learner], mass: MassMatrix) {
        self.set_mass(mass);
        let strays = strays(chains);
        for (chain, strays) in chains.iter_mut().zip(strays) {
            let is_far = |(own, shared): (&f64, &f64)| own.max(*shared) > 3.0 * own.min(*shared);
            let own = strays.then(|| chain.own_scales());
            chain.scales = match own.filter(|own| own.iter().zip(&*self.mass.scales).any(is_far)) {
                Some(own) => own.into(),
                None => Arc::clone(&self.mass.scales),
            };
            chain.begin_search(Search::fitted(self.layout.dimension));
        }
    }

    fn set_mass(&mut self, mass: MassMatrix) {
        self.factor = Arc::new(Factor::new(self.layout, &mass.correlation));
        self.mass = mass;
        self.calibration.start_over();
    }

    fn limit_depth(&mut self, depth: u32) {
        let max_depth = depth.min(self.options.max_tree_depth);
        self.rule = Rule::NoUTurn { max_depth };
    }

    fn final_rule(&self, chains: &[&mut Learner]) -> Rule {
        self.calibration
            .rule(median(chains.iter().map(|chain| chain.step_size)))
    }
}

/// The steps for each draw that make most of the draws effective.
fn thinning(correlation_time: f64) -> usize {
    ((correlation_time / 1.5).round() as usize).clamp(1, MOST_THINNING)
}

/// The steps in a round: enough for the chains together to measure an acceptance rate.
fn round_length(chains: &[&mut Learner]) -> usize {
    20_usize.div_ceil(chains.len()).max(5)
}

/// The middle value, or the lower of the middle two. There must be a value.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = (values.len() - 1) / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
