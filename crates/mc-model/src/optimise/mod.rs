//! Rewrites that look at more than one node. Each is one pass over the graph.

mod fuse;
mod least_squares;
mod linear;
mod sums;

pub use fuse::fuse;

use crate::graph::{Graph, Id};

/// The rewrites that come before differentiation.
pub fn restructure(graph: Graph, roots: &mut [Id]) -> Graph {
    let summed = graph.rebuild(roots, sums::rewrite);
    drop(graph);
    linear::gather_terms(&summed, roots)
}
