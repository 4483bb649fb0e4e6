//! Reasons to distrust some draws, each with what to do next.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use crate::error::list_names;

/// A reason to distrust some draws. Its message says what to do next. Chains count from 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// No chain has the four draws that diagnostics need.
    TooShort {
        /// The length of the longest chain.
        draws: usize,
    },
    /// Only one chain has draws to diagnose.
    OneChain,
    /// The chains differ in length.
    UnequalChains {
        /// The length of each chain.
        lengths: Vec<usize>,
    },
    /// Some draws are NaN or infinite.
    NotFinite {
        /// The variables that have such draws.
        variables: Vec<String>,
    },
    /// Some variables have the same value in every draw.
    Constant {
        /// Their names.
        variables: Vec<String>,
    },
    /// A chain never moves in some variables.
    StuckChain {
        /// The chain.
        chain: usize,
        /// The variables in which it is the first chain to be stuck.
        variables: Vec<String>,
    },
    /// R-hat is above 1.01. Chance alone puts a few of many variables just past that, so one in
    /// every hundred may reach 1.02 without this warning.
    HighRhat {
        /// The variables, worst first.
        variables: Vec<String>,
        /// The largest R-hat.
        largest: f64,
    },
    /// Bulk or tail ESS is below 100 for each chain.
    LowEss {
        /// The variables, worst first.
        variables: Vec<String>,
        /// The least ESS.
        least: f64,
        /// The ESS that would do.
        wanted: f64,
    },
    /// Some trajectories diverged.
    Divergences {
        /// How many.
        count: usize,
        /// The number of draws.
        draws: usize,
    },
    /// Some trajectories were cut off at the largest tree depth.
    TreeDepth {
        /// How many.
        count: usize,
        /// The number of draws.
        draws: usize,
        /// The sampler's limit.
        limit: u32,
    },
    /// [`bfmi`](crate::bfmi) is below 0.3.
    LowBfmi {
        /// The chains in which it is.
        chains: Vec<usize>,
        /// The least BFMI.
        least: f64,
    },
    /// The sampler attached a warning of its own.
    Sampler(SamplerWarning),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort { draws } => write!(
                f,
                "the longest chain has a length of {draws}, too short for ESS and R-hat; run longer"
            ),
            Self::OneChain => write!(
                f,
                "with one chain R-hat is undefined and a missed mode cannot show; \
                 run four or more from different starts"
            ),
            Self::UnequalChains { lengths } => write!(
                f,
                "the chains have unequal lengths {lengths:?} and count in proportion to them; \
                 if the run was cut short, finish it, since slow regions may be under-represented"
            ),
            Self::NotFinite { variables } => write!(
                f,
                "some draws of {} are NaN or infinite, so nothing is reported for them; \
                 look for an overflow or an invalid operation where they are computed",
                list_names(variables)
            ),
            Self::Constant { variables } => write!(
                f,
                "ESS and R-hat are undefined for {}, constant in all draws; unless that is by \
                 design, the sampler never moved, so check the start and try smaller steps",
                list_names(variables)
            ),
            Self::StuckChain { chain, variables } => write!(
                f,
                "chain {chain} (counting from 0) is stuck at one value of {}, so ESS and R-hat are \
                 undefined; do not use these draws: check that chain's start, try smaller steps \
                 or a longer warm-up, and run again",
                list_names(variables)
            ),
            Self::HighRhat { variables, largest } => write!(
                f,
                "R-hat is above 1.01 for {} (up to {largest:.3}), so the chains disagree; run a \
                 longer warm-up and more draws, and if it stays high, look for several modes or \
                 reparameterise",
                list_names(variables)
            ),
            Self::LowEss {
                variables,
                least,
                wanted,
            } => write!(
                f,
                "bulk or tail ESS is below {wanted:.0} for {} (down to {:.0}), so estimates and \
                 their errors are unreliable; run at least {:.0} times as many draws",
                list_names(variables),
                least.floor(),
                (wanted / least).ceil()
            ),
            Self::Divergences { count, draws } => write!(
                f,
                "{count} of {draws} transitions diverged, so the draws may miss a region of high \
                 curvature; raise the target acceptance rate, or reparameterise (write a \
                 hierarchical model in non-centred form)"
            ),
            Self::TreeDepth {
                count,
                draws,
                limit,
            } => write!(
                f,
                "{count} of {draws} transitions reached the tree depth limit of {limit}, which \
                 slows mixing; raise the limit, rescale or decorrelate the parameters, and check \
                 that the target is proper"
            ),
            Self::LowBfmi { chains, least } => write!(
                f,
                "BFMI is below 0.3 in chains {chains:?} (counting from 0; down to {least:.2}), so \
                 the tails may be unexplored; reparameterise scales and heavy-tailed variables"
            ),
            Self::Sampler(warning) => warning.fmt(f),
        }
    }
}

/// A warning of a sampler's own type, from [`Draws::with_warning`](crate::Draws::with_warning).
///
/// Two are equal if their messages are.
#[derive(Clone, Debug)]
pub struct SamplerWarning(Arc<dyn Error + Send + Sync>);

impl SamplerWarning {
    pub(crate) fn new(warning: impl Error + Send + Sync + 'static) -> Self {
        Self(Arc::new(warning))
    }

    /// The warning that was attached, if it is a `W`.
    pub fn downcast_ref<W: Error + 'static>(&self) -> Option<&W> {
        self.0.downcast_ref()
    }
}

impl fmt::Display for SamplerWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl PartialEq for SamplerWarning {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}
