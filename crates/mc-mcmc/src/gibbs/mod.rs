//! Updating a state block by block.

mod block;
mod bounds;
mod coordinates;
mod field;
mod interval;
mod list;
mod scan;
mod update;
mod view;

pub use block::Block;
pub(crate) use bounds::Bounds;
pub(crate) use interval::Interval;
pub use scan::Gibbs;
pub use update::Update;
