//! Updating a state block by block.

mod block;
mod bounds;
mod coordinates;
mod field;
mod scan;
mod update;

pub use block::Block;
pub(crate) use bounds::{Bounds, Interval};
pub use scan::Gibbs;
pub use update::Update;
