//! Control variates: correcting means by regression on others whose values are known.

use super::{Estimates, Warning, times_power_of_two};

/// A control with less than this share of its variance left repeats the earlier ones.
const REDUNDANT: f64 = 1e-12;
/// The squared distance, in standard errors, past which a control's known value is in doubt.
const IMPLAUSIBLE: f64 = 64.0;

impl Estimates {
    /// The first estimates, corrected by the last ones, whose true values are `known`. All are
    /// means of `count` independent draws.
    pub(crate) fn controlled(mut self, known: &[f64], count: u64) -> Self {
        if known.is_empty() {
            return self;
        }
        let (size, kept) = (self.len(), self.len() - known.len());
        // Everything is in units of each estimate's standard error.
        let mut covariances = self.correlations;
        let mut errors = vec![0.0; size];
        for ((error, control), &known) in errors[kept..]
            .iter_mut()
            .zip(&self.estimates[kept..])
            .zip(known)
        {
            *error = (control.value - times_power_of_two(known, -control.exponent)) / control.error;
        }

        // Sweeping out one control at a time is the regression on all of them.
        let (mut used, mut leverage, mut worst) = (0.0, 0.0, 0.0f64);
        for control in (kept..size).rev() {
            let pivot: Vec<f64> = covariances[control * size..][..size].to_vec();
            let seen = &self.estimates[control];
            if pivot[control] < REDUNDANT
                || seen.error == 0.0
                || seen.warnings.contains(&Warning::NoHits)
            {
                continue;
            }
            let error = errors[control];
            for other in 0..control {
                let slope = pivot[other] / pivot[control];
                errors[other] -= slope * error;
                let row = covariances[other * size..][..control].iter_mut();
                row.zip(&pivot)
                    .for_each(|(covariance, with_control)| *covariance -= slope * with_control);
            }
            used += 1.0;
            leverage += error * error / pivot[control];
            worst = worst.max(error * error / pivot[control]);
        }

        let degrees_of_freedom = count as f64 - 1.0 - used;
        // The slopes are estimated too, which costs degrees of freedom and adds variance.
        let inflation = (count as f64 - 1.0 + leverage) / degrees_of_freedom;
        let left = |output: usize| covariances[output * size + output].max(f64::EPSILON).sqrt();
        self.correlations = (0..kept * kept)
            .map(|entry| (entry / kept, entry % kept))
            .map(|(a, b)| {
                if a == b {
                    1.0
                } else {
                    (covariances[a * size + b] / (left(a) * left(b))).clamp(-1.0, 1.0)
                }
            })
            .collect();
        self.estimates.truncate(kept);
        self.names.truncate(kept);
        self.map(|output, mut estimate| {
            if estimate.warnings.contains(&Warning::NoHits) {
                return estimate;
            }
            estimate.value += errors[output] * estimate.error;
            estimate.error *= left(output) * inflation.sqrt();
            if worst > IMPLAUSIBLE {
                estimate = estimate.with_warning(Warning::ControlMismatch {
                    standard_errors: worst.sqrt(),
                });
            }
            estimate.with_degrees_of_freedom(degrees_of_freedom)
        })
    }
}
