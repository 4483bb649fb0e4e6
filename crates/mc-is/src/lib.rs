//! Importance sampling that finds its own proposal and says when to distrust it.

mod error;
mod weights;

pub use error::Error;
pub use weights::{Resampling, Weights};

/// The methods, the generator, the distributions, and the traits that their methods need.
pub mod prelude {
    pub use mc_classic::prelude::*;

    pub use crate::{Resampling, Weights};
}
