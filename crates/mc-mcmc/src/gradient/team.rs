//! Up to eight chains that move together, and the calls to their target.

use std::ops::Range;

use mc_classic::{Failure, GradientTarget, Points};
use mc_rng::SimdRng;
use mc_simd::LANES;

use super::check::or_nan;
use super::walker::{Generators, Layout, Row, Rows, Rule, Set, Transition, Walker, members};
use super::warmup::{Learner, Tuner};
use crate::Error;
use crate::driver::catching;

/// Everything about some chains that lasts from one round to the next.
pub(super) struct Group {
    pub(super) chains: Range<usize>,
    pub(super) positions: Vec<Vec<f64>>,
    pub(super) rngs: Vec<SimdRng>,
    pub(super) learners: Vec<Learner>,
    pub(super) undefined: u64,
}

/// A trajectory that has just ended.
pub(super) struct Ended<'a> {
    /// The chain's place in its group, and in its walker.
    pub(super) member: usize,
    pub(super) lane: usize,
    pub(super) walker: &'a Walker,
    pub(super) transition: Transition,
    pub(super) learner: &'a mut Learner,
}

/// Takes a trajectory's end, and says whether that chain goes on.
type Sink<'a, W> = dyn FnMut(&mut W, Ended<'_>) -> Result<bool, Error> + 'a;

/// One thread's scratch space for moving a [`Group`].
pub(super) struct Team<W> {
    pub(super) workspace: W,
    layout: Layout,
    /// One for all the chains, or one for each.
    walkers: Vec<Walker>,
    /// For a target that needs the points in another layout than the walkers'.
    points: Rows,
    gradients: Rows,
}

/// The log density at one point, with its gradient written.
#[inline]
pub(super) fn evaluate_one<T: GradientTarget>(
    target: &T,
    workspace: &mut T::Workspace,
    point: &[f64],
    gradient: &mut [f64],
) -> Result<f64, Failure> {
    let mut value = [0.0];
    target.log_density_and_gradient(workspace, Points::single(point), &mut value, gradient)?;
    Ok(value[0])
}

impl<W> Team<W> {
    pub(super) fn new(layout: Layout, chains: usize, workspace: W) -> Self {
        let walkers = (0..chains.div_ceil(layout.chains())).map(|_| Walker::new(layout));
        let rows = (layout.dimension * chains).div_ceil(LANES);
        Self {
            workspace,
            layout,
            walkers: walkers.collect(),
            points: Rows::new(rows),
            gradients: Rows::new(rows),
        }
    }

    /// The walker of a group's member, and its lane there.
    #[inline]
    fn seat(&self, member: usize) -> (usize, usize) {
        if self.layout.across_chains {
            (0, member)
        } else {
            (member, 0)
        }
    }

    /// Moves each chain of `group` until `sink` has had enough of it. Gradients of the draws are
    /// kept if it is `learning`.
    pub(super) fn run<T: GradientTarget<Workspace = W>>(
        &mut self,
        target: &T,
        group: &mut Group,
        tuner: &Tuner,
        learning: bool,
        sink: &mut Sink<'_, W>,
    ) -> Result<(), Error> {
        let everyone = Set::MAX >> (LANES - group.chains.len());
        let mut searching = 0;
        for (member, learner) in group.learners.iter().enumerate() {
            let (walker, lane) = self.seat(member);
            self.walkers[walker].place(lane, &group.positions[member], &learner.scales);
            self.walkers[walker].set_step_size(lane, learner.step_size);
            searching |= Set::from(learner.search.is_some()) << member;
        }
        self.evaluate(target, &group.chains, everyone)?;
        for walker in &mut self.walkers {
            walker.configure(Rule::ONE_STEP, &tuner.factor, learning);
            walker.settle();
        }
        self.walk(target, group, searching, &mut |_, ended| {
            ended.learner.goes_on_searching(ended.transition.acceptance)
        })?;
        for walker in &mut self.walkers {
            walker.configure(tuner.rule, &tuner.factor, learning);
        }
        self.walk(target, group, everyone, sink)?;
        for (member, position) in group.positions.iter_mut().enumerate() {
            let (walker, lane) = self.seat(member);
            self.layout
                .read(self.walkers[walker].draws(), lane, position);
        }
        Ok(())
    }

    fn walk<T: GradientTarget<Workspace = W>>(
        &mut self,
        target: &T,
        group: &mut Group,
        mut running: Set,
        sink: &mut Sink<'_, W>,
    ) -> Result<(), Error> {
        let (layout, mut launched) = (self.layout, running);
        // Each walker goes by the bit of its first member.
        let busy = |members: Set| if layout.across_chains { 1 } else { members };
        while running != 0 {
            for first in members(busy(running)) {
                let noise = &mut Generators(&mut group.rngs[first..]);
                self.walkers[first].drift(launched >> first, noise);
            }
            self.evaluate(target, &group.chains, running)?;
            launched = 0;
            for first in members(busy(running)) {
                let walker = &mut self.walkers[first];
                for lane in members(walker.absorb(&mut Generators(&mut group.rngs[first..]))) {
                    let member = first + lane;
                    let ended = Ended {
                        member,
                        lane,
                        walker,
                        transition: walker.transition(lane),
                        learner: &mut group.learners[member],
                    };
                    let goes_on = sink(&mut self.workspace, ended)
                        .map_err(|error| blame(error, &group.chains, member))?;
                    walker.set_step_size(lane, group.learners[member].step_size);
                    launched |= Set::from(goes_on) << member;
                    running &= !(Set::from(!goes_on) << member);
                }
            }
        }
        Ok(())
    }

    /// Evaluates the target where the `running` members are.
    #[inline]
    fn evaluate<T: GradientTarget<Workspace = W>>(
        &mut self,
        target: &T,
        chains: &Range<usize>,
        running: Set,
    ) -> Result<(), Error> {
        if target.lanes() > 1 && running.count_ones() > 1 {
            let (outcome, block) = match self.layout.across_chains && chains.len() == LANES {
                true => (self.evaluate_in_place(target), Set::MAX),
                false => (self.evaluate_gathered(target, running), running),
            };
            match outcome {
                Ok(()) => return Ok(()),
                Err(failure) if failure.is_fatal() => {
                    return Err(
                        match failure.index().and_then(|index| members(block).nth(index)) {
                            Some(member) => blame(failure.into(), chains, member),
                            None => failure.into(),
                        },
                    );
                }
                // Taking the points one by one finds those that failed.
                Err(_) => {}
            }
        }
        for member in members(running) {
            catching(|| self.evaluate_member(target, member))
                .map_err(|error| blame(error, chains, member))?;
        }
        Ok(())
    }

    #[inline]
    fn evaluate_in_place<T: GradientTarget<Workspace = W>>(
        &mut self,
        target: &T,
    ) -> Result<(), Failure> {
        let (positions, log_densities, gradients) = self.walkers[0].request();
        let points = Points::new(positions.as_flattened(), positions.len());
        let gradients = gradients.as_flattened_mut();
        target.log_density_and_gradient(&mut self.workspace, points, log_densities, gradients)
    }

    fn evaluate_gathered<T: GradientTarget<Workspace = W>>(
        &mut self,
        target: &T,
        running: Set,
    ) -> Result<(), Failure> {
        let (layout, count) = (self.layout, running.count_ones() as usize);
        let size = count * layout.dimension;
        for (index, member) in members(running).enumerate() {
            let (walker, lane) = self.seat(member);
            let from = &self.walkers[walker].heads().as_flattened()[lane..];
            let to = &mut self.points.as_flattened_mut()[index..size];
            copy_strided(to, count, from, layout.chains(), layout.dimension);
        }
        let mut values = Row::default();
        target.log_density_and_gradient(
            &mut self.workspace,
            Points::new(&self.points.as_flattened()[..size], layout.dimension),
            &mut values[..count],
            &mut self.gradients.as_flattened_mut()[..size],
        )?;
        for (index, member) in members(running).enumerate() {
            let (walker, lane) = self.seat(member);
            let (_, log_density, gradient) = self.walkers[walker].request();
            layout.set(log_density, lane, values[index]);
            let from = &self.gradients.as_flattened()[index..size];
            let to = &mut gradient.as_flattened_mut()[lane..];
            copy_strided(to, layout.chains(), from, count, layout.dimension);
        }
        Ok(())
    }

    #[inline]
    fn evaluate_member<T: GradientTarget<Workspace = W>>(
        &mut self,
        target: &T,
        member: usize,
    ) -> Result<(), Error> {
        let ((walker, lane), layout) = (self.seat(member), self.layout);
        let (positions, log_density, gradients) = self.walkers[walker].request();
        let mut evaluate = |point: &[f64], gradient: &mut [f64]| {
            let (point, gradient) = (
                &point[..layout.dimension],
                &mut gradient[..layout.dimension],
            );
            or_nan(evaluate_one(target, &mut self.workspace, point, gradient))
        };
        let value = if layout.across_chains {
            let (point, gradient) = (
                self.points.as_flattened_mut(),
                self.gradients.as_flattened_mut(),
            );
            layout.read(positions, lane, point);
            let value = evaluate(point, gradient)?;
            layout.write(gradients, lane, gradient);
            value
        } else {
            evaluate(positions.as_flattened(), gradients.as_flattened_mut())?
        };
        layout.set(log_density, lane, value);
        Ok(())
    }
}

/// Copies `count` values that lie `from_stride` apart to places `to_stride` apart.
#[inline]
pub(super) fn copy_strided(
    to: &mut [f64],
    to_stride: usize,
    from: &[f64],
    from_stride: usize,
    count: usize,
) {
    if to_stride == 1 && from_stride == 1 {
        return to[..count].copy_from_slice(&from[..count]);
    }
    for index in 0..count {
        to[index * to_stride] = from[index * from_stride];
    }
}

fn blame(error: Error, chains: &Range<usize>, member: usize) -> Error {
    let chain = chains.start + member;
    error.in_chains(chain..chain + 1)
}
