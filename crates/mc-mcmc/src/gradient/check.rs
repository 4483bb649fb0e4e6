//! Comparing a hand-written gradient with differences of its log density.

use std::ops::Range;

use mc_classic::GradientTarget;

use super::evaluate::{Evaluate, evaluate_start, or_nan};
use crate::{Error, GradientDensity, density};

/// Checks the gradient of `target` at `point` against finite differences.
///
/// [`sample`](crate::sample) does this by itself, before and after warm-up. A coordinate is
/// refused only when differences over three step lengths agree with each other and miss the
/// gradient by more than 0.1%, so kinks, rounding and noise do not raise a false alarm.
///
/// ```
/// use mc_mcmc::{Error, check_gradient, target};
///
/// let target = target::from_gradient_fn(2, |x, gradient| {
///     gradient[0] = -2.0 * x[0];
///     gradient[1] = -x[1]; // The factor 2 is missing.
///     -x[0] * x[0] - x[1] * x[1]
/// });
/// let outcome = check_gradient(&target, &[0.5, 1.5]);
/// assert!(matches!(outcome, Err(Error::WrongGradient { coordinate: 1, .. })));
/// ```
///
/// # Errors
///
/// [`Error::WrongGradient`] for the first such coordinate; or if the density or its gradient is
/// not finite at `point`.
pub fn check_gradient(target: impl GradientTarget, point: &[f64]) -> Result<(), Error> {
    let mut density = density::from_target(target);
    compare(
        &mut |x, gradient| density.log_density_and_gradient(x, gradient),
        point,
        None,
    )
}

/// Checks the gradient at `point`, where the target varies over these `scales` if they are known.
pub(crate) fn compare(
    evaluate: &mut Evaluate<'_>,
    point: &[f64],
    scales: Option<&[f64]>,
) -> Result<(), Error> {
    // Coordinates are tried a few at a time, so that the check costs little beside a run.
    const GROUPS: usize = 16;
    const LARGEST_GROUP: usize = 32;
    let dimension = point.len();
    let mut gradient = vec![0.0; dimension];
    let log_density = evaluate_start(evaluate, point, &mut gradient)?;
    // Unequal weights keep two errors in one group from cancelling.
    let weight = |axis: usize| 0.5 + (axis as f64 * 0.618_033_988_749_895).fract() / 2.0;
    let scale = |axis: usize| scales.map_or(point[axis].abs().max(1.0), |scales| scales[axis]);
    let mut probe = Probe {
        evaluate,
        point,
        log_density,
        gradient,
        direction: (0..dimension)
            .map(|axis| weight(axis) * scale(axis))
            .collect(),
        moved: point.to_vec(),
        scratch: vec![0.0; dimension],
    };
    let group = dimension.div_ceil(GROUPS).clamp(1, LARGEST_GROUP);
    for start in (0..dimension).step_by(group) {
        let axes = start..dimension.min(start + group);
        if probe.contradiction(axes.clone())?.is_none() {
            continue;
        }
        for coordinate in axes {
            if let Some(slope) = probe.contradiction(coordinate..coordinate + 1)? {
                return Err(Error::WrongGradient {
                    coordinate,
                    given: probe.gradient[coordinate],
                    estimated: slope / probe.direction[coordinate],
                    point: point.to_vec(),
                });
            }
        }
    }
    Ok(())
}

struct Probe<'a> {
    evaluate: &'a mut Evaluate<'a>,
    point: &'a [f64],
    log_density: f64,
    gradient: Vec<f64>,
    direction: Vec<f64>,
    moved: Vec<f64>,
    scratch: Vec<f64>,
}

impl Probe<'_> {
    /// The slope of the log density along `axes` of the direction, if the gradient surely gives
    /// another. Every comparison is false for NaN, so an undefined point proves nothing.
    fn contradiction(&mut self, axes: Range<usize>) -> Result<Option<f64>, Error> {
        const STEPS: [f64; 3] = [1e-4, 1e-3, 1e-2];
        let (mut claimed, mut squares, mut size) = (0.0, 0.0, self.log_density.abs());
        for axis in axes.clone() {
            let term = self.gradient[axis] * self.direction[axis];
            claimed += term;
            squares += term * term;
            size += (self.gradient[axis] * self.point[axis]).abs();
        }
        let rounding = 16.0 * f64::EPSILON * size / STEPS[0];
        let tolerance = 1e-3 * squares.sqrt() + 1e-5 + rounding;

        // The slope lies between the two one-sided differences, even at a kink.
        let (forward, backward) = self.slopes(axes.clone(), STEPS[0])?;
        let central = (forward + backward) / 2.0;
        let miss = (central - claimed).abs();
        let mut sure = miss > (forward - backward).abs() / 2.0 + tolerance;
        for step in &STEPS[1..] {
            if sure {
                let (forward, backward) = self.slopes(axes.clone(), *step)?;
                sure = ((forward + backward) / 2.0 - central).abs() < miss / 4.0;
            }
        }
        // A value that does not change at all may only be coarsely rounded.
        if sure && central == 0.0 {
            sure = self.slopes(axes, 10.0)? == (0.0, 0.0);
        }
        Ok(sure.then_some(central))
    }

    /// The forward and the backward difference.
    fn slopes(&mut self, axes: Range<usize>, step: f64) -> Result<(f64, f64), Error> {
        let mut slope = |step: f64| {
            for axis in axes.clone() {
                self.moved[axis] = self.point[axis] + step * self.direction[axis];
            }
            let outcome = (self.evaluate)(&self.moved, &mut self.scratch);
            self.moved[axes.clone()].copy_from_slice(&self.point[axes.clone()]);
            Ok::<_, Error>((or_nan(outcome)? - self.log_density) / step)
        };
        Ok((slope(step)?, slope(-step)?))
    }
}
