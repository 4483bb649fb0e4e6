//! Kernels that accept or reject a proposal of yours, on states of any type.

mod acceptance;
mod hastings;
mod in_place;
mod trial;

pub use acceptance::Acceptance;
pub use hastings::Metropolis;
pub use in_place::InPlace;
pub use trial::{LogRatio, Trial};
