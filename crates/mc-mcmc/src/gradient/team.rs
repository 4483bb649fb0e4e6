//! Up to eight chains that move together, and the calls to their target.

use mc_classic::{Failure, GradientTarget, Points};
use mc_rng::{Rng, SimdRng};
use mc_simd::LANES;
use serde::{Deserialize, Serialize};

use super::evaluate::or_nan;
use super::walker::{
    Generators, Layout, Row, Rows, Rule, Set, Source, Transition, Walker, members,
};
use super::warmup::{Learner, Tuner};
use crate::Error;
use crate::error::catching;

/// Everything about a chain that lasts from one round to the next.
#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) number: usize,
    pub(super) position: Vec<f64>,
    pub(super) rng: SimdRng,
    pub(super) learner: Learner,
    /// The proposals after warm-up at which the target failed or gave NaN.
    pub(super) undefined: u64,
    /// A thinned draw answers for the steps since the last one. These are their sums so far.
    pub(super) skipped: Transition,
}

impl Source for Member {
    #[inline]
    fn rng(&mut self) -> &mut impl Rng {
        &mut self.rng
    }
}

/// A trajectory that has just ended.
pub(super) struct Ended<'a> {
    /// The chain's place in its batch, and in its walker.
    pub(super) member: usize,
    pub(super) lane: usize,
    pub(super) walker: &'a Walker,
    pub(super) transition: Transition,
    pub(super) chain: &'a mut Member,
}

/// Takes a trajectory's end, and says whether that chain goes on.
type Sink<'a, W> = dyn FnMut(&mut W, Ended<'_>) -> Result<bool, Error> + 'a;

/// One thread's scratch space for moving a batch of chains.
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
    pub(super) fn new(layout: Layout, workspace: W) -> Self {
        Self {
            workspace,
            layout,
            walkers: Vec::new(),
            points: Rows::new(layout.dimension),
            gradients: Rows::new(layout.dimension),
        }
    }

    /// The walker of a batch's member, and its lane there.
    #[inline]
    fn seat(&self, member: usize) -> (usize, usize) {
        if self.layout.across_chains {
            (0, member)
        } else {
            (member, 0)
        }
    }

    /// Moves each chain of `batch` until `sink` has had enough of it. Gradients of the draws are
    /// kept if it is `learning`.
    pub(super) fn run<T: GradientTarget<Workspace = W>>(
        &mut self,
        target: &T,
        batch: &mut [Member],
        tuner: &Tuner,
        learning: bool,
        sink: &mut Sink<'_, W>,
    ) -> Result<(), Error> {
        let everyone = Set::MAX >> (LANES - batch.len());
        let (layout, mut searching) = (self.layout, 0);
        self.walkers
            .resize_with(batch.len().div_ceil(layout.chains()), || {
                Walker::new(layout)
            });
        for (
            member,
            Member {
                position, learner, ..
            },
        ) in batch.iter().enumerate()
        {
            let (walker, lane) = self.seat(member);
            self.walkers[walker].place(lane, position, &learner.scales);
            self.walkers[walker].set_step_size(lane, learner.step_size);
            searching |= Set::from(learner.search.is_some()) << member;
        }
        self.evaluate(target, batch, everyone)?;
        for walker in &mut self.walkers {
            walker.configure(Rule::ONE_STEP, &tuner.factor, learning);
            walker.settle();
        }
        self.walk(target, batch, searching, &mut |_, ended| {
            ended
                .chain
                .learner
                .goes_on_searching(ended.transition.acceptance)
        })?;
        for walker in &mut self.walkers {
            walker.configure(tuner.rule, &tuner.factor, learning);
        }
        self.walk(target, batch, everyone, sink)?;
        for (member, Member { position, .. }) in batch.iter_mut().enumerate() {
            let (walker, lane) = self.seat(member);
            self.layout
                .read(self.walkers[walker].draws(), lane, position);
        }
        Ok(())
    }

    fn walk<T: GradientTarget<Workspace = W>>(
        &mut self,
        target: &T,
        batch: &mut [Member],
        mut running: Set,
        sink: &mut Sink<'_, W>,
    ) -> Result<(), Error> {
        let (layout, mut launched) = (self.layout, running);
        // Each walker goes by the bit of its first member.
        let busy = |members: Set| if layout.across_chains { 1 } else { members };
        while running != 0 {
            for first in members(busy(running)) {
                let noise = &mut Generators(&mut batch[first..]);
                self.walkers[first].drift(launched >> first, noise);
            }
            self.evaluate(target, batch, running)?;
            launched = 0;
            for first in members(busy(running)) {
                let walker = &mut self.walkers[first];
                for lane in members(walker.absorb(&mut Generators(&mut batch[first..]))) {
                    let member = first + lane;
                    let ended = Ended {
                        member,
                        lane,
                        walker,
                        transition: walker.transition(lane),
                        chain: &mut batch[member],
                    };
                    let goes_on = sink(&mut self.workspace, ended)
                        .map_err(|error| blame(error, batch, member))?;
                    walker.set_step_size(lane, batch[member].learner.step_size);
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
        batch: &[Member],
        running: Set,
    ) -> Result<(), Error> {
        if target.lanes() > 1 && running.count_ones() > 1 {
            let (outcome, block) = match self.layout.across_chains && batch.len() == LANES {
                true => (self.evaluate_in_place(target), Set::MAX),
                false => (self.evaluate_gathered(target, running), running),
            };
            match outcome {
                Ok(()) => return Ok(()),
                Err(failure) if failure.is_fatal() => {
                    return Err(
                        match failure.index().and_then(|index| members(block).nth(index)) {
                            Some(member) => blame(failure.into(), batch, member),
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
                .map_err(|error| blame(error, batch, member))?;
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

fn blame(error: Error, batch: &[Member], member: usize) -> Error {
    let chain = batch[member].number;
    error.in_chains(chain..chain + 1)
}
