//! How a user's function reports that it could not give a value.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use mc_run::Stop;

/// Your own error, on its way out of an integrand, a target or a simulation.
///
/// `?` turns any error into a recoverable failure. An estimator stops at either kind unless it
/// was asked to go on; a Markov chain rejects the point of a recoverable one.
#[derive(Clone, Debug)]
pub struct Failure {
    cause: Arc<dyn Error + Send + Sync>,
    fatal: bool,
    index: Option<usize>,
}

impl Failure {
    /// A failure at this point only, such as a solver that did not converge.
    pub fn recoverable(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self {
            cause: cause.into().into(),
            fatal: false,
            index: None,
        }
    }

    /// A failure that always ends the run, such as a lost connection.
    pub fn fatal(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self {
            fatal: true,
            ..Self::recoverable(cause)
        }
    }

    /// Says which point of a block failed, and so that the values before it were written.
    /// Without this, the block's points are tried again one by one.
    #[must_use]
    pub fn at(self, index: usize) -> Self {
        Self {
            index: Some(index),
            ..self
        }
    }

    /// The index given to [`at`](Self::at).
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// Whether the run must end.
    pub fn is_fatal(&self) -> bool {
        self.fatal
    }

    /// Your error, which `downcast_ref` recovers.
    pub fn cause(&self) -> &(dyn Error + Send + Sync + 'static) {
        &*self.cause
    }

    /// Why the run was stopped, if this is no failure of your function but the point at which
    /// it was not called.
    pub fn stop(&self) -> Option<Stop> {
        self.cause.downcast_ref().copied()
    }

    pub(crate) fn stopped(stop: Stop) -> Self {
        Self::fatal(stop)
    }

    /// The failure that stands for a NaN or an infinity where none may be.
    pub fn not_finite(value: f64) -> Self {
        Self::recoverable(format!("the value must be finite, got {value}"))
    }
}

impl<E: Error + Send + Sync + 'static> From<E> for Failure {
    fn from(cause: E) -> Self {
        Self::recoverable(cause)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(formatter)
    }
}

/// Of the user's error, only the message is stored.
#[cfg(feature = "checkpoint")]
mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Failure, Stop};

    impl Serialize for Failure {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            (self.to_string(), self.fatal, self.stop()).serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for Failure {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let (message, fatal, stop) = <(String, bool, Option<Stop>)>::deserialize(deserializer)?;
            Ok(stop.map_or_else(
                || Self {
                    fatal,
                    ..Self::recoverable(message)
                },
                Self::stopped,
            ))
        }
    }
}

/// An evaluation that failed, with the input that repeats it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
pub struct FailedEvaluation {
    /// Its place among the evaluations, from 0.
    pub index: u64,
    /// The point, which is empty for a simulation.
    pub point: Vec<f64>,
    /// Why it failed.
    pub failure: Failure,
}

impl FailedEvaluation {
    /// The evaluation that was not made because the run had stopped.
    pub fn stopped(index: u64, stop: Stop) -> Self {
        Self {
            index,
            point: Vec::new(),
            failure: Failure::stopped(stop),
        }
    }
}

impl fmt::Display for FailedEvaluation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 20;
        write!(formatter, "evaluation {} failed", self.index)?;
        if !self.point.is_empty() {
            write!(
                formatter,
                " at {:?}",
                &self.point[..self.point.len().min(SHOWN)]
            )?;
        }
        if self.point.len() > SHOWN {
            write!(
                formatter,
                " (the first {SHOWN} of {} coordinates)",
                self.point.len()
            )?;
        }
        write!(formatter, ": {}", self.failure)
    }
}

impl Error for FailedEvaluation {}
