//! Linear predictors: vectors that are sums of terms, each weighted by data.

use crate::graph::Function::{Add, Mul, Neg, Sub};
use crate::graph::{Graph, Id, Op, Rebuild, Table};

/// `factor` × `weights` × `source`, where missing weights are all 1.
#[derive(Clone)]
pub struct Term {
    pub factor: f64,
    pub weights: Option<Table>,
    pub source: Id,
}

impl Term {
    fn weighted(&self, table: &Table) -> Option<Table> {
        Some(match &self.weights {
            None => table.clone(),
            Some(weights) => weights
                .iter()
                .zip(table.iter())
                .map(|(a, b)| a * b)
                .collect(),
        })
    }
}

/// Whether a node is a vector that is linear in its arguments, with fixed coefficients.
fn is_linear(graph: &Graph, id: Id) -> bool {
    let node = &graph[id];
    node.len > 1
        && match node.function() {
            Some(Add | Sub | Neg) => true,
            Some(Mul) => node.args.iter().any(|&arg| graph.is_fixed(arg)),
            _ => false,
        }
}

/// The terms of an old node, in new nodes, or `None` if a weight is not finite. A node that has
/// other users stays whole, which keeps the work linear.
pub fn terms_of(rebuild: &Rebuild<'_>, root: Id) -> Option<Vec<Term>> {
    let graph = rebuild.old;
    let mut terms = Vec::new();
    let mut pending = vec![Term {
        factor: 1.0,
        weights: None,
        source: root,
    }];
    while let Some(term) = pending.pop() {
        let node = &graph[term.source];
        let part = |source, sign: f64| Term {
            factor: sign * term.factor,
            weights: term.weights.clone(),
            source,
        };
        if let Op::Data(table) = &node.op {
            terms.push(Term {
                weights: term.weighted(table),
                ..part(Id::ONE, 1.0)
            });
        } else if !is_linear(graph, term.source)
            || term.source != root && !rebuild.is_private(term.source)
        {
            terms.push(Term {
                source: rebuild.copy(term.source),
                ..term
            });
        } else {
            match (node.function(), &node.args[..]) {
                (Some(Add), &[a, b]) => pending.extend([part(b, 1.0), part(a, 1.0)]),
                (Some(Sub), &[a, b]) => pending.extend([part(b, -1.0), part(a, 1.0)]),
                (_, &[a, b]) => {
                    let (fixed, other) = if graph.is_fixed(a) { (a, b) } else { (b, a) };
                    pending.push(match &graph[fixed].op {
                        Op::Data(table) => Term {
                            weights: term.weighted(table),
                            ..part(other, 1.0)
                        },
                        _ => part(other, graph.as_number(fixed)?),
                    });
                }
                (_, args) => pending.push(part(args[0], -1.0)),
            }
        }
    }
    let finite =
        |term: &Term| term.factor.is_finite() && term.weights.as_ref().is_none_or(Table::is_finite);
    terms.iter().all(finite).then_some(terms)
}

/// Adds up terms, one node at a time.
pub fn add_up(graph: &mut Graph, terms: impl IntoIterator<Item = Term>) -> Id {
    terms.into_iter().fold(Id::ZERO, |sum, term| {
        let mut value = graph.scale(term.source, term.factor);
        if let Some(weights) = term.weights {
            let weights = graph.data(weights);
            value = graph.mul(value, weights);
        }
        graph.add(sum, value)
    })
}

/// In each linear predictor, adds the scalars first and makes one matrix product of the data
/// columns.
pub fn gather_terms(graph: &Graph, roots: &mut [Id]) -> Graph {
    let uses = graph.uses(roots);
    let mut absorbed = vec![false; graph.len()];
    for id in graph
        .ids()
        .filter(|&id| uses[id.index()] > 0 && is_linear(graph, id))
    {
        for arg in &graph[id].args {
            absorbed[arg.index()] = uses[arg.index()] == 1;
        }
    }
    graph.rebuild(roots, |rebuild, id| {
        if absorbed[id.index()] || !is_linear(graph, id) {
            return None;
        }
        let terms = terms_of(rebuild, id)?;
        regroup(&mut rebuild.new, terms, graph[id].len)
    })
}

fn regroup(graph: &mut Graph, terms: Vec<Term>, len: usize) -> Option<Id> {
    let (scalars, mut rest): (Vec<_>, Vec<_>) = terms
        .into_iter()
        .partition(|term| graph[term.source].len == 1);
    let (mut columns, scalars): (Vec<_>, Vec<_>) =
        scalars.into_iter().partition(|term| term.weights.is_some());
    let slopes = columns
        .iter()
        .filter(|term| !graph.is_fixed(term.source))
        .count();
    if slopes < 2 && scalars.len() < 2 {
        return None;
    }
    let mut source = add_up(graph, scalars);
    // Plain data go first, since a large offset in them cancels the intercept exactly.
    columns.sort_by_key(|term| !graph.is_fixed(term.source));
    if slopes >= 2 {
        let coefficients: Vec<_> = columns
            .iter()
            .map(|term| (graph.scale(term.source, term.factor), 1))
            .collect();
        let coefficients = graph.concat(&coefficients);
        let tables = columns.drain(..).filter_map(|term| term.weights).collect();
        source = graph.insert(Op::Design(tables), &[coefficients, source], len);
    }
    columns.insert(
        0,
        Term {
            factor: 1.0,
            weights: None,
            source,
        },
    );
    columns.append(&mut rest);
    Some(add_up(graph, columns))
}
