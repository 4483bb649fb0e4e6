//! What a user may choose about a sampler that tunes itself.

use mc_classic::check;
use serde::{Deserialize, Serialize};

use super::MassForm;
use crate::Error;
use crate::error::check_count;

/// The largest limit on the depth of a NUTS tree.
pub const MAX_TREE_DEPTH: u32 = 30;

/// The kernel that [`sample`](crate::sample) draws with. NUTS learns the mass matrix for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Algorithm {
    /// [`Nuts`](crate::Nuts).
    #[default]
    Nuts,
    /// [`Hmc`](crate::Hmc), with a number of steps that is uniform up to the usual distance to a
    /// U-turn.
    Hmc,
    /// [`Mala`](crate::Mala).
    Mala,
}

/// `None` leaves the choice to warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Options {
    pub(crate) algorithm: Algorithm,
    pub(crate) mass_form: Option<MassForm>,
    /// Whether the user gave the mass matrix.
    pub(crate) keeps_mass: bool,
    /// Whether the starts are random, so that a chain can take another.
    pub(crate) may_restart: bool,
    pub(crate) target_acceptance: Option<f64>,
    pub(crate) max_tree_depth: u32,
}

impl Options {
    pub(crate) const fn new(algorithm: Algorithm) -> Self {
        Self {
            algorithm,
            mass_form: None,
            keeps_mass: false,
            may_restart: false,
            target_acceptance: None,
            max_tree_depth: 10,
        }
    }

    pub(crate) fn checked(self) -> Result<Self, Error> {
        let depth = self.max_tree_depth as usize;
        check_count("max_tree_depth", depth, 1, MAX_TREE_DEPTH as usize)?;
        if let Some(rate) = self.target_acceptance {
            check::require(
                rate > 0.0 && rate < 1.0,
                "target_acceptance",
                "above 0 and below 1",
                rate,
            )?;
        }
        Ok(self)
    }
}
