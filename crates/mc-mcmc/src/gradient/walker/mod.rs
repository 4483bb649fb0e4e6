//! The leapfrog integrator and the rules that end a trajectory, for one chain or eight.
//!
//! A walker never calls the target. It [drifts](Walker::drift) to new positions, its owner
//! evaluates them, and it [absorbs](Walker::absorb) the gradients. Each lane starts its next
//! trajectory as soon as it ends one, so none waits for the longest.
//!
//! With G⁻¹ = LLᵀ, the momentum is kept as Lᵀp. That is a standard normal, so the kinetic energy
//! and the U-turn checks need no mass matrix.

mod factor;
mod layout;
mod noise;
mod phase;
mod small;
mod tree;

use std::sync::Arc;

use mc_simd::{Lanes, Real, Simd, dispatch};
use serde::{Deserialize, Serialize};

pub(crate) use self::factor::Factor;
use self::layout::{ALL, assign, lanes_where, mask_of};
pub(crate) use self::layout::{Layout, Row, Rows, Set, members};
pub(crate) use self::noise::{Generators, Noise, Source};
use self::phase::Phase;
use self::tree::Tree;

/// A trajectory whose energy has risen by this much has diverged. The value is Stan's.
pub(crate) const DIVERGENCE: f64 = 1000.0;

/// When a trajectory ends, and which of its points is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Rule {
    /// At a U-turn, with any point drawn by its weight.
    NoUTurn { max_depth: u32 },
    /// After a number of steps, with the last point accepted or not. Jitter makes the number
    /// uniform from 1 to `steps`.
    Length { steps: usize, jitter: bool },
}

impl Rule {
    pub(crate) const ONE_STEP: Self = Self::Length {
        steps: 1,
        jitter: false,
    };
}

/// How one chain's trajectory went.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Transition {
    /// The log density and the energy at the draw.
    pub(crate) log_density: f64,
    pub(crate) energy: f64,
    pub(crate) step_size: f64,
    /// The acceptance probability; for NUTS, its mean over the trajectory.
    pub(crate) acceptance: f64,
    pub(crate) steps: f64,
    pub(crate) depth: f64,
    /// The most that the energy rose inside the support. No step size avoids leaving that.
    pub(crate) energy_error: f64,
    pub(crate) moved: bool,
    pub(crate) divergent: bool,
    /// Whether the target failed or gave NaN, which also counts as divergent.
    pub(crate) undefined: bool,
}

/// What each lane has met on its current trajectory.
#[derive(Clone, Debug, Default)]
struct Trajectories {
    start_energy: Row,
    steps: Row,
    planned_steps: Row,
    depth: Row,
    acceptance: Row,
    energy_error: Row,
    moved: Set,
    divergent: Set,
}

#[derive(Clone, Debug)]
pub(crate) struct Walker {
    layout: Layout,
    rule: Rule,
    /// L is these scales, which are each chain's own, times the factor.
    scales: Rows,
    factor: Arc<Factor>,
    /// Negative while a trajectory grows backwards.
    step_sizes: Row,
    /// The end of the trajectory that is growing, and the momentum there.
    head: Phase,
    momentum: Rows,
    draw: Phase,
    scratch: Rows,
    tree: Tree,
    tally: Trajectories,
    running: Set,
}

impl Walker {
    pub(crate) fn new(layout: Layout) -> Self {
        Self {
            layout,
            rule: Rule::ONE_STEP,
            scales: Rows::new(layout.rows()),
            factor: Arc::default(),
            step_sizes: Row::default(),
            head: Phase::new(layout),
            momentum: Rows::new(layout.rows()),
            draw: Phase::new(layout),
            scratch: Rows::new(layout.rows()),
            tree: Tree::new(layout, 1),
            tally: Trajectories::default(),
            running: 0,
        }
    }

    #[inline]
    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// Stops every chain, and sets what they share. [`read_gradient`](Self::read_gradient) needs
    /// `keep_gradients`.
    pub(crate) fn configure(&mut self, rule: Rule, factor: &Arc<Factor>, keep_gradients: bool) {
        (self.rule, self.running) = (rule, 0);
        if !Arc::ptr_eq(&self.factor, factor) {
            self.factor = Arc::clone(factor);
        }
        self.head.keep_gradient(false);
        self.draw.keep_gradient(keep_gradients);
        if let Rule::NoUTurn { max_depth } = rule {
            self.tree.configure(max_depth, keep_gradients);
        }
    }

    /// Puts a chain at `position`. Evaluate the target there, then call [`settle`](Self::settle).
    pub(crate) fn place(&mut self, chain: usize, position: &[f64], scales: &[f64]) {
        self.layout
            .write(self.head.parts_mut().position, chain, position);
        self.layout.write(&mut self.scales, chain, scales);
    }

    pub(crate) fn set_step_size(&mut self, chain: usize, step_size: f64) {
        self.layout.set(&mut self.step_sizes, chain, step_size);
    }

    /// The positions that need evaluating, and the places for their log densities and gradients.
    #[inline]
    pub(crate) fn request(&mut self) -> (&[Row], &mut Row, &mut [Row]) {
        let head = self.head.parts_mut();
        (head.position, head.log_density, head.gradient)
    }

    /// Makes the evaluated positions the chains' draws.
    pub(crate) fn settle(&mut self) {
        dispatch!(simd => {
            self.kick(simd);
            self.draw.copy_from(simd, ALL, &self.head);
        });
    }

    /// Starts a trajectory in `launched`, then takes every running chain to its next position.
    pub(crate) fn drift(&mut self, launched: Set, noise: &mut dyn Noise) {
        let lanes = self.layout.lanes_of(launched);
        dispatch!(simd => {
            if lanes != 0 {
                self.launch(simd, lanes, noise);
            }
            self.advance(simd);
        });
    }

    /// Finishes the leapfrog step with the new gradients. Returns the chains that have a draw.
    pub(crate) fn absorb(&mut self, noise: &mut dyn Noise) -> Set {
        let ended = dispatch!(simd => {
            let kinetic = self.kick(simd);
            self.judge(kinetic, noise)
        });
        self.running &= !ended;
        self.layout.chains_in(ended)
    }

    /// The last trajectory of a chain that has ended one.
    #[inline]
    pub(crate) fn transition(&self, chain: usize) -> Transition {
        let (draw, tally) = (self.draw.parts(), &self.tally);
        let divergent = tally.divergent >> chain & 1 == 1;
        let averaged = match self.rule {
            Rule::NoUTurn { .. } => tally.steps[chain],
            Rule::Length { .. } => 1.0,
        };
        Transition {
            log_density: draw.log_density[chain],
            energy: draw.energy[chain],
            step_size: self.step_sizes[chain].abs(),
            acceptance: tally.acceptance[chain] / averaged,
            steps: tally.steps[chain],
            depth: tally.depth[chain],
            energy_error: tally.energy_error[chain],
            moved: tally.moved >> chain & 1 == 1,
            divergent,
            undefined: divergent && {
                let head = self.head.parts();
                is_undefined(head.log_density[chain], head.energy[chain])
            },
        }
    }

    /// The positions of the draws.
    #[inline]
    pub(crate) fn draws(&self) -> &[Row] {
        self.draw.parts().position
    }

    /// Copies out the gradient at a chain's draw.
    pub(crate) fn read_gradient(&self, chain: usize, gradient: &mut [f64]) {
        self.layout
            .read(self.draw.parts().gradient, chain, gradient);
    }

    /// The positions at which the trajectories last were.
    pub(crate) fn heads(&self) -> &[Row] {
        self.head.parts().position
    }

    /// Draws a momentum in `lanes`, and starts from the draw there.
    #[inline(always)]
    fn launch<S: Simd>(&mut self, simd: S, lanes: Set, noise: &mut dyn Noise) {
        let (mask, zero) = (mask_of(simd, lanes), Lanes::splat(simd, 0.0));
        noise.normals(self.layout, lanes, &mut self.momentum);
        let mut squares = zero;
        for p in self.momentum.iter() {
            squares += Lanes::new(simd, *p) * Lanes::new(simd, *p);
        }
        let draw = self.draw.parts_mut();
        let energy = self.layout.total(squares) * 0.5 - Lanes::new(simd, *draw.log_density);
        assign(mask, draw.energy, energy);
        self.head.copy_from(simd, lanes, &self.draw);

        let forwards = Lanes::new(simd, self.step_sizes).abs();
        assign(mask, &mut self.step_sizes, forwards);
        let tally = &mut self.tally;
        assign(mask, &mut tally.start_energy, energy);
        assign(mask, &mut tally.steps, zero);
        assign(mask, &mut tally.depth, zero);
        assign(mask, &mut tally.acceptance, zero);
        assign(mask, &mut tally.energy_error, zero);
        tally.moved &= !lanes;
        tally.divergent &= !lanes;
        self.running |= lanes;

        match self.rule {
            Rule::NoUTurn { .. } => {
                self.tree
                    .plant(simd, lanes, &self.draw, &self.momentum, noise);
            }
            Rule::Length { steps, jitter } => {
                let mut steps = zero.constant(steps as f64);
                if jitter {
                    let uniform = Lanes::new(simd, noise.uniforms(self.layout, lanes));
                    steps = (steps * uniform).floor() + 1.0;
                }
                assign(mask, &mut tally.planned_steps, steps);
            }
        }
    }

    /// The first half of a leapfrog step: half a kick, then the drift.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S) {
        let step = Lanes::new(simd, self.step_sizes);
        let half = step * 0.5;
        let head = self.head.parts_mut();
        for (p, force) in self.momentum.iter_mut().zip(&*head.force) {
            *p = (Lanes::new(simd, *p) + half * Lanes::new(simd, *force)).to_array();
        }
        let velocity =
            self.factor
                .times(simd, self.layout, false, &self.momentum, &mut self.scratch);
        for ((x, v), scale) in head.position.iter_mut().zip(velocity).zip(&*self.scales) {
            let shift = step * Lanes::new(simd, *scale) * Lanes::new(simd, *v);
            *x = (Lanes::new(simd, *x) + shift).to_array();
        }
        // A target that evaluates all lanes at once must find idle ones at points it has passed.
        layout::copy_lanes(
            simd,
            !self.running,
            head.position,
            self.draw.parts().position,
        );
    }

    /// The second half: turns the gradient into a force and gives half a kick. Returns the
    /// kinetic energy.
    #[inline(always)]
    fn kick<S: Simd>(&mut self, simd: S) -> Lanes<S> {
        let head = self.head.parts_mut();
        let correlated = !matches!(*self.factor, Factor::Identity);
        let scaled = if correlated {
            &mut *self.scratch
        } else {
            &mut *head.force
        };
        for ((out, gradient), scale) in scaled.iter_mut().zip(&*head.gradient).zip(&*self.scales) {
            *out = (Lanes::new(simd, *gradient) * Lanes::new(simd, *scale)).to_array();
        }
        self.factor
            .times(simd, self.layout, true, &self.scratch, head.force);
        let half = Lanes::new(simd, self.step_sizes) * 0.5;
        let mut squares = Lanes::splat(simd, 0.0);
        for (p, force) in self.momentum.iter_mut().zip(&*head.force) {
            let kicked = Lanes::new(simd, *p) + half * Lanes::new(simd, *force);
            squares += kicked * kicked;
            *p = kicked.to_array();
        }
        self.layout.total(squares) * 0.5
    }

    /// Weighs the new point and applies the rule. Returns the lanes whose trajectory is over.
    #[inline(always)]
    fn judge<S: Simd>(&mut self, kinetic: Lanes<S>, noise: &mut dyn Noise) -> Set {
        let (simd, zero) = (kinetic.simd(), kinetic.constant(0.0));
        let (head, tally) = (self.head.parts_mut(), &mut self.tally);
        let energy = kinetic - Lanes::new(simd, *head.log_density);
        *head.energy = energy.to_array();
        let error = energy - Lanes::new(simd, tally.start_energy);
        // NaN fails both comparisons, and a log density of +∞ the second.
        let is_sound =
            error.less(zero.constant(DIVERGENCE)) & zero.constant(f64::NEG_INFINITY).less(error);
        let (sound, divergent) = (
            self.running & lanes_where(is_sound),
            self.running & !lanes_where(is_sound),
        );
        let error = Lanes::select(is_sound, error, zero.constant(DIVERGENCE));
        let steps = Lanes::new(simd, tally.steps) + 1.0;
        tally.steps = steps.to_array();
        let inside = Lanes::new(simd, *head.log_density)
            .abs()
            .less(zero.constant(f64::INFINITY));
        let largest = error.at_least(Lanes::new(simd, tally.energy_error));
        assign(inside, &mut tally.energy_error, largest);
        tally.divergent |= divergent;

        match self.rule {
            Rule::NoUTurn { .. } => {
                let (weight, acceptance) = weigh(error);
                tally.acceptance = (Lanes::new(simd, tally.acceptance) + acceptance).to_array();
                let ends = [&mut self.head, &mut self.draw];
                let growth = self
                    .tree
                    .grow(sound, weight, ends, &mut self.momentum, noise);
                let deeper = Lanes::new(simd, tally.depth) + 1.0;
                assign(mask_of(simd, growth.doubled), &mut tally.depth, deeper);
                let reversed = -Lanes::new(simd, self.step_sizes);
                assign(
                    mask_of(simd, growth.reversed),
                    &mut self.step_sizes,
                    reversed,
                );
                tally.moved |= growth.moved;
                growth.ended | divergent
            }
            Rule::Length { .. } => {
                let planned = Lanes::new(simd, tally.planned_steps);
                let arrived = sound & lanes_where(planned.less_equal(steps));
                if arrived | divergent == 0 {
                    return 0;
                }
                let (weight, acceptance) = weigh(error);
                tally.acceptance = acceptance.to_array();
                let uniform = Lanes::new(simd, noise.uniforms(self.layout, arrived));
                let accepted = arrived & lanes_where(uniform.less(weight));
                self.draw.copy_from(simd, accepted, &self.head);
                tally.moved |= accepted;
                arrived | divergent
            }
        }
    }
}

/// Whether a trajectory diverged because the target failed or gave NaN.
#[cold]
fn is_undefined(log_density: f64, energy: f64) -> bool {
    // Outside the support the gradient may be anything.
    log_density != f64::NEG_INFINITY && (!log_density.is_finite() || energy.is_nan())
}

/// exp(−`error`), and the acceptance probability.
#[inline(always)]
fn weigh<S: Simd>(error: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    // Errors are cut off here, so that sums of weights stay finite. A chain at equilibrium meets
    // such a fall in energy with probability e⁻⁶⁰⁰.
    let limit = error.constant(600.0);
    let weight = (-error.at_least(-limit).at_most(limit)).exp();
    let weight = Lanes::select(limit.less(error), error.constant(0.0), weight);
    (weight, weight.at_most(error.constant(1.0)))
}

#[cfg(test)]
mod tests;
