//! Merging a product or a logarithm into the sum that is its only user.

use crate::graph::Function::{Add, Chain, ChainAdd, Ln, LogAddExp, Mul, MulAdd, Square};
use crate::graph::{Graph, Id, Op, Rebuild, Reduction};

/// Below this length a logarithm of each element costs less than those of a few products.
const WORTH_A_PRODUCT: usize = 12;

/// The last pass: the nodes that it makes have no derivatives.
pub fn fuse(graph: &Graph, roots: &mut [Id]) -> Graph {
    graph.rebuild(roots, |rebuild, id| {
        match (&graph[id].op, &graph[id].args[..]) {
            (Op::Map(Add), &[a, b]) => fuse_add(rebuild, b, a).or_else(|| fuse_add(rebuild, a, b)),
            (Op::Reduce(kind @ (Reduction::Sum | Reduction::Total)), &[terms]) => {
                fuse_sum(rebuild, *kind, terms)
            }
            _ => None,
        }
    })
}

fn fuse_add(rebuild: &mut Rebuild<'_>, product: Id, term: Id) -> Option<Id> {
    let node = &rebuild.old[product];
    if !rebuild.is_private(product) || node.len < rebuild.old[term].len {
        return None;
    }
    let (function, args) = match (node.function()?, &node.args[..]) {
        (Mul, &[a, b]) => (MulAdd, [a, b, term]),
        (Square, &[a]) => (MulAdd, [a, a, term]),
        (Chain, &[a, b]) => (ChainAdd, [a, b, term]),
        _ => return None,
    };
    let args = rebuild.copies(&args);
    Some(rebuild.new.map(function, &args))
}

fn fuse_sum(rebuild: &mut Rebuild<'_>, kind: Reduction, terms: Id) -> Option<Id> {
    let node = &rebuild.old[terms];
    let mut args = rebuild.copies(&node.args);
    let by_product = kind == Reduction::Total && node.len >= WORTH_A_PRODUCT;
    let fused = match node.function().filter(|_| rebuild.is_private(terms))? {
        Mul => Reduction::Dot,
        Square => {
            args.push(args[0]);
            Reduction::Dot
        }
        Chain => Reduction::ChainDot,
        Ln if by_product => Reduction::TotalLn,
        LogAddExp if by_product => Reduction::TotalLogAddExp,
        _ => return None,
    };
    let whole = args.iter().any(|&arg| rebuild.new[arg].len == node.len);
    whole.then(|| rebuild.new.insert(Op::Reduce(fused), &args, 1))
}
