//! Taking out of a sum whatever need not be computed for every element.

use super::least_squares::sum_of_squares;
use super::linear::terms_of;
use crate::graph::Function::{Add, Chain, Ln, LogAddExp, Mul, Neg, Select, Square, Sub};
use crate::graph::{Graph, Id, Op, Rebuild, Reduction};

pub fn rewrite(rebuild: &mut Rebuild<'_>, id: Id) -> Option<Id> {
    let old = rebuild.old;
    let Op::Reduce(kind @ (Reduction::Sum | Reduction::Total)) = old[id].op else {
        return None;
    };
    let len = old[old[id].args[0]].len;
    let mut parts = Vec::new();
    let (mut data, mut others) = (Vec::new(), Vec::new());
    for (weight, term, copy) in weighted_terms(rebuild, old[id].args[0], kind) {
        match term.and_then(|term| Some((old[term].function()?, old[term].args[0]))) {
            _ if rebuild.new[copy].len == 1 => {
                parts.push((weight, rebuild.new.reduce(kind, copy, len)))
            }
            Some((Square, root)) => parts.push((weight, sum_squares(rebuild, root, kind))),
            Some((Ln | LogAddExp, _)) => parts.push((weight, rebuild.new.reduce(kind, copy, len))),
            _ if rebuild.new.is_fixed(copy) => data.push((weight, copy)),
            _ => others.push((weight, copy)),
        }
    }
    let graph = &mut rebuild.new;
    let add_up = |graph: &mut Graph, terms: &[(Id, Id)]| {
        terms.iter().fold(Id::ZERO, |sum, &(weight, term)| {
            let weighted = graph.chain(term, weight);
            graph.add(sum, weighted)
        })
    };
    others.append(&mut data);
    if others.iter().filter(|term| !graph.is_fixed(term.1)).count() > 1 {
        // Large terms may cancel within an element, as in a Poisson law, so they stay together.
        let terms = add_up(graph, &others);
        others = vec![(Id::ONE, terms)];
    }
    for (weight, terms) in others {
        parts.push((weight, graph.reduce(kind, terms, len)));
    }
    Some(add_up(graph, &parts))
}

/// Splits an old vector into terms: each a scalar weight, the old node if there is one, and the
/// new node. A plain sum keeps its relative accuracy, so only a factor comes out of it.
fn weighted_terms(
    rebuild: &mut Rebuild<'_>,
    root: Id,
    kind: Reduction,
) -> Vec<(Id, Option<Id>, Id)> {
    let old = rebuild.old;
    let split = kind == Reduction::Total;
    let (mut terms, mut pending) = (Vec::new(), vec![(Id::ONE, root)]);
    while let Some((weight, id)) = pending.pop() {
        let node = &old[id];
        let function = node
            .function()
            .filter(|_| node.len > 1 && rebuild.is_private(id));
        let copies = rebuild.copies(&node.args[..function.map_or(0, |_| node.args.len())]);
        let graph = &mut rebuild.new;
        match (function, &node.args[..]) {
            (Some(Neg), &[a]) => pending.push((graph.scale(weight, -1.0), a)),
            (Some(Mul | Chain), &[a, b]) if old[b].len == 1 => {
                pending.push((graph.chain(weight, copies[1]), a))
            }
            (Some(Add), &[a, b]) if split => pending.extend([(weight, b), (weight, a)]),
            (Some(Sub), &[a, b]) if split => {
                pending.extend([(graph.scale(weight, -1.0), b), (weight, a)])
            }
            (Some(Select), &[condition, a, b]) if split && old[condition].len == 1 => {
                let otherwise = graph.complement(copies[0]);
                pending.extend([
                    (graph.chain(weight, otherwise), b),
                    (graph.chain(weight, copies[0]), a),
                ]);
            }
            (Some(Select), &[condition, a, b])
                if split && old.is_fixed(condition) && old[a].len + old[b].len == 2 =>
            {
                let otherwise = graph.complement(copies[0]);
                terms.extend([
                    (graph.chain(weight, copies[1]), None, copies[0]),
                    (graph.chain(weight, copies[2]), None, otherwise),
                ]);
            }
            _ => terms.push((weight, Some(id), rebuild.copy(id))),
        }
    }
    terms
}

/// The sum of the squares of an old node's elements.
fn sum_squares(rebuild: &mut Rebuild<'_>, id: Id, kind: Reduction) -> Id {
    let (scale, inner, copy) = weighted_terms(rebuild, id, Reduction::Sum)[0];
    let len = rebuild.old[id].len;
    let terms = inner.and_then(|inner| terms_of(rebuild, inner));
    let graph = &mut rebuild.new;
    let sum = terms
        .and_then(|terms| sum_of_squares(graph, terms, len))
        .unwrap_or_else(|| {
            let squares = graph.map(Square, &[copy]);
            graph.reduce(kind, squares, len)
        });
    // One factor at a time, since the square of the scale could overflow.
    let scaled = graph.mul(sum, scale);
    graph.mul(scaled, scale)
}
