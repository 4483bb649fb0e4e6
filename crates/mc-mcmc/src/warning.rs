//! What the driver and the gradient-free kernels add to a summary's warnings.

use mc_run::Stop;

/// A reason to distrust a run that its draws alone would not show.
///
/// A summary lists it as [`Warning::Sampler`](crate::Warning::Sampler), whose `downcast_ref`
/// gives it back.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RunWarning {
    /// The run was stopped, and the draws are those made until then.
    #[error("{stop}, so these draws are partial; if it has a checkpoint, run it again to go on")]
    Partial {
        /// Why it stopped.
        stop: Stop,
    },
    /// Sequential Monte Carlo was stopped on its way to the posterior.
    #[error(
        "{stop} at the power {power:?} of the likelihood, so the draws and the evidence are not yet \
         the posterior's; if it has a checkpoint, run it again to go on"
    )]
    PartialTempering {
        /// Why it stopped.
        stop: Stop,
        /// The power that the draws and the evidence belong to.
        power: f64,
    },
    /// Some proposals had no log density, and were rejected.
    #[error(
        "the target failed or gave NaN at {count} proposals, which were rejected; that is right \
         only if they lie outside the support, so return −∞ there or declare bounds"
    )]
    Undefined {
        /// How many, after warm-up.
        count: u64,
    },
    /// A chain of [`sample`](crate::sample) took a new random start during warm-up.
    #[error(
        "chain {chain} settled in a minor mode, with under e^-75 of the others' mass, and was \
         started again; the draws are not harmed, but the target has several modes, so try other \
         seeds to see that none is greater"
    )]
    Restarted {
        /// Which chain.
        chain: usize,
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
    /// Sequential Monte Carlo ran out of moves before its particles had spread.
    #[error(
        "the particles were still correlated after {moves} moves at the power {power:.3} of the \
         likelihood, so draws and evidence may be biased; raise max_moves or reparameterise"
    )]
    Unmixed {
        /// The last power at which that happened.
        power: f64,
        /// The moves of each particle there.
        moves: usize,
    },
    /// Few particles carried the weight, in one step of tempering or in the evidence.
    #[error(
        "few particles carry the weight, so the evidence and its error are unreliable; use more"
    )]
    FewParticles,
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
