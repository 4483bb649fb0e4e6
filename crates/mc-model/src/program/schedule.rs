//! Ordering the nodes, and sharing loops among those that work on long vectors.
//!
//! A loop's sums are complete only when it ends, so the nodes fall into stages: first those that
//! need no loop, then one loop for each length.

use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};

use super::TILE;
use crate::graph::{Graph, Id, Op};

/// A longer vector that several loops need is computed in each, rather than stored.
const LONGEST_STORED: usize = 1 << 14;
/// The limit on those repeats, which keeps a program's size linear in the graph's.
const MOST_REPEATS: usize = 4;

/// Nodes that run together: those of one loop, or a single one.
pub struct Block {
    pub nodes: SmallVec<[Id; 4]>,
    pub is_loop: bool,
}

pub struct Schedule {
    pub blocks: Vec<Block>,
    /// Whether the whole of a node is kept, and not just its current tile.
    pub stored: Vec<bool>,
}

/// Whether a node's result comes a tile at a time.
fn gives_tiles(op: &Op) -> bool {
    matches!(
        op,
        Op::Data(_) | Op::Map(_) | Op::Call { .. } | Op::Spread | Op::Gather(_) | Op::Design(_)
    )
}

/// Whether a node reads its arguments a tile at a time.
fn takes_tiles(op: &Op) -> bool {
    matches!(
        op,
        Op::Map(_) | Op::Call { .. } | Op::Reduce(_) | Op::Scatter(_) | Op::DesignTransposed(_)
    )
}

/// The number of elements that a node works through in tiles, or 0.
pub fn extent(graph: &Graph, id: Id) -> usize {
    let node = &graph[id];
    if gives_tiles(&node.op) {
        node.len
    } else if takes_tiles(&node.op) {
        node.args
            .iter()
            .map(|&arg| graph[arg].len)
            .max()
            .unwrap_or(0)
    } else {
        0
    }
}

impl Schedule {
    pub fn new(graph: &Graph, roots: &[Id]) -> Self {
        let uses = graph.uses(roots);
        let live: Vec<Id> = graph.ids().filter(|id| uses[id.index()] > 0).collect();
        let in_loop = |id| extent(graph, id) > TILE;
        let streams = |arg: Id, user: Id| {
            takes_tiles(&graph[user].op) && gives_tiles(&graph[arg].op) && in_loop(arg)
        };

        let mut stages = vec![0; graph.len()];
        for &id in &live {
            let ready =
                |&arg: &Id| stages[arg.index()] + usize::from(in_loop(arg) && !streams(arg, id));
            stages[id.index()] = graph[id].args.iter().map(ready).max().unwrap_or(0);
        }

        // Backwards, so that a node runs in the loops of its users, however late those are.
        let mut stored = vec![false; graph.len()];
        roots.iter().for_each(|root| stored[root.index()] = true);
        let mut wanted_in = vec![SmallVec::<[u32; 4]>::new(); graph.len()];
        let mut groups = BTreeMap::<(usize, usize), Vec<Id>>::new();
        for &id in live.iter().rev() {
            let node = &graph[id];
            let mut loops = std::mem::take(&mut wanted_in[id.index()]);
            let repeats = node.len > LONGEST_STORED || matches!(node.op, Op::Data(_));
            if stored[id.index()] || loops.len() > 1 && !repeats {
                stored[id.index()] = true;
                loops = smallvec![stages[id.index()] as u32];
            }
            let len = if in_loop(id) { extent(graph, id) } else { 0 };
            for &stage in &loops {
                groups.entry((stage as usize, len)).or_default().push(id);
            }
            for &arg in &node.args {
                let wanted = &mut wanted_in[arg.index()];
                if streams(arg, id) && !stored[arg.index()] {
                    wanted.extend_from_slice(&loops);
                    wanted.sort_unstable();
                    wanted.dedup();
                }
                stored[arg.index()] |= !streams(arg, id) || wanted.len() > MOST_REPEATS;
            }
        }

        let mut blocks = Vec::new();
        for ((_, len), nodes) in groups {
            let nodes = nodes.into_iter().rev();
            match len {
                0 => blocks.extend(nodes.map(|id| Block {
                    nodes: smallvec![id],
                    is_loop: false,
                })),
                _ => blocks.push(Block {
                    nodes: nodes.collect(),
                    is_loop: true,
                }),
            }
        }
        Self { blocks, stored }
    }
}
