//! The result of a run.

use std::fmt;
use std::ops::Deref;

use mc_diag::Draws;

use crate::RunWarning;

/// The draws of a run, where its chains ended, and what warm-up learnt.
///
/// It dereferences to its [`Draws`], so `fit.summary()` and `fit.trace("mu")` work directly.
#[derive(Clone)]
pub struct Fit<S = Vec<f64>, K = ()> {
    pub(crate) draws: Draws,
    pub(crate) states: Vec<S>,
    pub(crate) tuned: K,
}

impl<S, K> Fit<S, K> {
    /// The draws after warm-up, with their per-draw statistics.
    pub fn draws(&self) -> &Draws {
        &self.draws
    }

    /// The draws, without the rest.
    pub fn into_draws(self) -> Draws {
        self.draws
    }

    /// The last state of each chain. Another run can start from them, with another seed.
    pub fn states(&self) -> &[S] {
        &self.states
    }

    /// Whether the run was cancelled or reached its time limit, so that the draws are only those
    /// made until then. There are none if it was still warming up.
    pub fn is_partial(&self) -> bool {
        let mut warnings = self.draws.sampler_warnings().iter();
        warnings.any(|warning| matches!(warning.downcast_ref(), Some(RunWarning::Partial { .. })))
    }

    /// What warm-up learnt. From a [`Driver`](crate::Driver), the first chain's kernel.
    pub fn tuned(&self) -> &K {
        &self.tuned
    }
}

impl<S, K> Deref for Fit<S, K> {
    type Target = Draws;

    fn deref(&self) -> &Draws {
        &self.draws
    }
}

impl<S, K> fmt::Debug for Fit<S, K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Fit")
            .field("draws", &self.draws)
            .finish_non_exhaustive()
    }
}
