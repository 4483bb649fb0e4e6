//! A trajectory of given length for one chain of a few coordinates.
//!
//! So short a vector leaves lanes mostly empty, and each of their loads would wait for the target's
//! scalar stores. This follows the same trajectory in scalars, with the target inlined.

use mc_classic::prelude::*;
use mc_rng::AnyRng;

use super::{DIVERGENCE, Factor, Row, Transition, Walker, is_undefined};
use crate::gradient::evaluate::or_nan;
use crate::{Acceptance, Error};

impl Walker {
    /// Whether [`follow`](Self::follow) can stand for drifting and absorbing.
    #[inline]
    pub(crate) fn is_small(&self) -> bool {
        self.layout.dimension <= 24 && matches!(*self.factor, Factor::Identity)
    }

    /// Follows one trajectory under [`Rule::Length`](super::Rule::Length), and moves `state` with
    /// the draw.
    #[inline(always)]
    pub(crate) fn follow(
        &mut self,
        state: &mut [f64],
        (step_size, steps, jitter): (f64, usize, bool),
        evaluate: &mut impl FnMut(&[f64], &mut [f64]) -> Result<f64, Failure>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Transition, Error> {
        let (dimension, half) = (state.len(), step_size * 0.5);
        let (head, draw) = (self.head.parts_mut(), self.draw.parts_mut());
        let (position, gradient) = (
            leading(head.position, dimension),
            leading(head.gradient, dimension),
        );
        let (drawn, drawn_force) = (
            leading(draw.position, dimension),
            leading(draw.force, dimension),
        );
        let (momentum, scales) = (
            leading(&mut self.momentum, dimension),
            leading(&mut self.scales, dimension),
        );

        let mut squares = 0.0;
        for axis in 0..dimension {
            let p: f64 = StandardNormal.sample(rng);
            squares += p * p;
            momentum[axis] = p + half * drawn_force[axis];
            position[axis] = drawn[axis] + step_size * scales[axis] * momentum[axis];
        }
        let planned = if jitter {
            (steps as f64 * rng.random::<f64>()) as usize + 1
        } else {
            steps
        };
        let mut transition = Transition {
            log_density: draw.log_density[0],
            energy: squares * 0.5 - draw.log_density[0],
            step_size,
            ..Transition::default()
        };
        let (log_density, energy) = loop {
            let log_density = or_nan(evaluate(position, gradient))?;
            let mut squares = 0.0;
            for axis in 0..dimension {
                let p = momentum[axis] + half * scales[axis] * gradient[axis];
                squares += p * p;
            }
            let energy = squares * 0.5 - log_density;
            let error = energy - transition.energy;
            transition.steps += 1.0;
            if !(error < DIVERGENCE && error > f64::NEG_INFINITY) {
                return Ok(Transition {
                    divergent: true,
                    undefined: is_undefined(log_density, energy),
                    ..transition
                });
            }
            if transition.steps >= planned as f64 {
                break (log_density, energy);
            }
            for axis in 0..dimension {
                // The half kicks of two steps, as one.
                let step = step_size * scales[axis];
                let p = momentum[axis] + step * gradient[axis];
                (momentum[axis], position[axis]) = (p, position[axis] + step * p);
            }
        };
        transition.acceptance =
            Acceptance::Metropolis.probability(&(), &(), transition.energy - energy)?;
        // A uniform, as in lanes.
        transition.moved = rng.random::<f64>() < transition.acceptance;
        if transition.moved {
            for axis in 0..dimension {
                (drawn[axis], drawn_force[axis]) = (position[axis], gradient[axis] * scales[axis]);
                state[axis] = position[axis];
            }
            draw.log_density.fill(log_density);
            (transition.log_density, transition.energy) = (log_density, energy);
        }
        Ok(transition)
    }
}

#[inline(always)]
fn leading(rows: &mut [Row], count: usize) -> &mut [f64] {
    &mut rows.as_flattened_mut()[..count]
}
