//! Reference summaries, and the check of a sampler against them.

use std::path::Path;

use crate::{Data, Error};

const LEAST_ESS: f64 = 1000.0;
const LARGEST_Z: f64 = 4.0;
const SD_TOLERANCE: f64 = 0.1;

/// Summaries of a long, trusted run, on the natural scale.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// One for each reported parameter.
    pub parameters: Vec<Expected>,
}

/// One parameter in the reference run.
#[derive(Clone, Debug, PartialEq)]
pub struct Expected {
    /// Such as `sigma` or `beta[2]`.
    pub name: String,
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
}

/// One parameter in the run under test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// The bulk effective sample size.
    pub ess_bulk: f64,
}

/// A way in which a run misses its reference.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Miss {
    /// The run has no result for a parameter.
    #[error("{name} is missing, or its diagnostics are undefined")]
    Absent {
        /// The parameter.
        name: String,
    },
    /// Bulk ESS is not above 1,000.
    #[error("bulk ESS of {name} must be above {LEAST_ESS}, got {ess_bulk:.0}")]
    Ess {
        /// The parameter.
        name: String,
        /// Its bulk ESS.
        ess_bulk: f64,
    },
    /// A mean is off by more than four combined standard errors.
    #[error("the mean of {name} must be within {LARGEST_Z} combined standard errors, got {z:.2}")]
    Mean {
        /// The parameter.
        name: String,
        /// The difference, in combined standard errors.
        z: f64,
    },
    /// A standard deviation is off by more than 10%.
    #[error("the sd of {name} must be within {}% of the reference, got {ratio:.3} times it", 100.0 * SD_TOLERANCE)]
    Sd {
        /// The parameter.
        name: String,
        /// Its standard deviation over the reference's.
        ratio: f64,
    },
}

impl Expected {
    /// The difference of the means, in combined standard errors.
    pub fn z(&self, measured: &Measured) -> f64 {
        (measured.mean - self.mean) / measured.mcse_mean.hypot(self.mcse_mean)
    }
}

impl Reference {
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let expected = |fields: Data| {
            Ok::<_, Error>(Expected {
                name: fields.text("name")?.into(),
                mean: fields.number("mean")?,
                sd: fields.number("sd")?,
                mcse_mean: fields.number("mcse_mean")?,
            })
        };
        let parameters = Data::load(path)?
            .objects("parameters")?
            .map(expected)
            .collect::<Result<_, _>>()?;
        Ok(Self { parameters })
    }

    /// Every way in which a run misses, given its results by name. It passes if there are none.
    pub fn check(&self, mut measure: impl FnMut(&str) -> Option<Measured>) -> Vec<Miss> {
        let mut misses = Vec::new();
        for expected in &self.parameters {
            let name = || expected.name.clone();
            let Some(measured) = measure(&expected.name) else {
                misses.push(Miss::Absent { name: name() });
                continue;
            };
            let (ess_bulk, z, ratio) = (
                measured.ess_bulk,
                expected.z(&measured),
                measured.sd / expected.sd,
            );
            // Each rule says what passes, so that a NaN does not.
            let rules = [
                (
                    ess_bulk > LEAST_ESS,
                    Miss::Ess {
                        name: name(),
                        ess_bulk,
                    },
                ),
                (z.abs() <= LARGEST_Z, Miss::Mean { name: name(), z }),
                (
                    (ratio - 1.0).abs() <= SD_TOLERANCE,
                    Miss::Sd {
                        name: name(),
                        ratio,
                    },
                ),
            ];
            misses.extend(
                rules
                    .into_iter()
                    .filter_map(|(passes, miss)| (!passes).then_some(miss)),
            );
        }
        misses
    }
}
