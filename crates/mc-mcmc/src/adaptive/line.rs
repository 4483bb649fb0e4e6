//! One slice-sampling update along a line.

use mc_classic::distr::Exp1;
use mc_rng::{AnyRng, RngExt};

use super::FARTHEST;
use super::shape::Shape;
use super::site::Site;
use crate::{Density, Error};

/// An interval of this many standard deviations needs the fewest evaluations on a normal.
pub(super) const WIDTH: f64 = 4.5;

/// How the interval grows until its ends are outside the slice.
#[derive(Clone, Copy)]
pub(super) enum Growth {
    /// In equal steps, which leaves the target invariant.
    Even,
    /// In steps that double, which finds any scale but is fit for warm-up only.
    Doubling,
}

/// Draws a level below the density at the position, and then a point above that level on the line
/// along one of the shape's directions. Returns the length of the last interval.
///
/// The proposal must equal the position, and does so again afterwards.
#[inline]
pub(super) fn update<T: Density<Vec<f64>> + ?Sized>(
    site: &mut Site<'_, T>,
    shape: &Shape,
    direction: usize,
    width: f64,
    growth: Growth,
    rng: &mut AnyRng<'_>,
) -> Result<f64, Error> {
    // Split between the sides at random, a limit on the steps keeps the update reversible.
    const STEPS: u32 = 100;
    const SHRINKS: u32 = 200;

    let length = |[left, right]: [f64; 2]| (right - left).max(1.0 / FARTHEST);
    let level = site.log_density - rng.sample::<f64, _>(Exp1);
    let column = shape.column(direction);
    let left = -width * rng.random::<f64>();
    let mut ends = [left, left + width];
    let (steps, factor) = match growth {
        Growth::Even => {
            let left_steps = rng.random_range(0..=STEPS);
            ([left_steps, STEPS - left_steps], 1.0)
        }
        Growth::Doubling => ([2200; 2], 2.0),
    };
    for ((end, steps), mut step) in ends.iter_mut().zip(steps).zip([-width, width]) {
        for _ in 0..steps {
            if site.evaluate_along(column, *end)? < level {
                break;
            }
            *end += step;
            step *= factor;
            if end.abs() > FARTHEST {
                return Err(Error::Improper {
                    coordinate: shape.main_coordinate(direction),
                });
            }
        }
    }
    for _ in 0..SHRINKS {
        let distance = ends[0] + (ends[1] - ends[0]) * rng.random::<f64>();
        let log_density = site.evaluate_along(column, distance)?;
        if log_density >= level {
            site.accept_along(column, log_density);
            return Ok(length(ends));
        }
        ends[usize::from(distance > 0.0)] = distance;
    }
    site.propose();
    Ok(length(ends))
}
