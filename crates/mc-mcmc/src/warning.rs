//! What the driver and the gradient-free kernels add to a summary's warnings.

/// A reason to distrust a run that its draws alone would not show.
///
/// A summary lists it as [`Warning::Sampler`](crate::Warning::Sampler), whose `downcast_ref`
/// gives it back.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RunWarning {
    /// Some proposals had no log density, and were rejected.
    #[error(
        "the target failed or gave NaN at {count} proposals, which were rejected; that is right \
         only if they lie outside the support, so return −∞ there or declare bounds"
    )]
    Undefined {
        /// How many, after warm-up.
        count: u64,
    },
    /// The chains of [`sample`](crate::sample) had not mixed when warm-up reached its limit.
    #[error(
        "the chains still disagreed after {steps} warm-up steps; the target may be improper, have \
         several modes or need a reparameterisation, so check its priors and compare the chains"
    )]
    Unsettled {
        /// The warm-up steps of each chain.
        steps: usize,
    },
    /// A run to a target ESS used up its draws first.
    #[error(
        "the ESS is still below its target of {target} after {draws} draws a chain; allow more \
         draws, thin, or reparameterise"
    )]
    EssNotReached {
        /// The ESS asked for.
        target: f64,
        /// The draws in each chain.
        draws: usize,
    },
}
