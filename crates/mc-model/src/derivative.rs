//! The reverse sweep, written out as more nodes of the same graph.
//!
//! The gradient so gets the same folding, reuse and tiling as the density, and runs in the same
//! loop over the data.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use crate::graph::Function::{self, *};
use crate::graph::{Dense, Graph, Id, Indices, Node, Op, Reduction};

/// The derivative of the root in one node, as a scalar times a vector. Keeping them apart lets
/// scalar factors wait until the vector has been summed.
#[derive(Clone, Copy)]
struct Adjoint {
    scale: Id,
    vector: Id,
}

impl Adjoint {
    const ONE: Self = Self {
        scale: Id::ONE,
        vector: Id::ONE,
    };

    fn times(self, graph: &mut Graph, factor: Id) -> Self {
        match graph[factor].len {
            1 => Self {
                scale: graph.chain(self.scale, factor),
                ..self
            },
            _ => Self {
                vector: graph.chain(self.vector, factor),
                ..self
            },
        }
    }

    /// The adjoint after a linear map has turned its vector into `image`.
    fn with_vector(self, graph: &mut Graph, image: Id) -> Self {
        Self {
            vector: Id::ONE,
            ..self
        }
        .times(graph, image)
    }

    fn value(self, graph: &mut Graph) -> Id {
        graph.chain(self.vector, self.scale)
    }

    fn plus(self, graph: &mut Graph, other: Self) -> Self {
        if self.scale == other.scale && self.vector != other.vector {
            let sum = graph.add(self.vector, other.vector);
            return self.with_vector(graph, sum);
        }
        let (a, b) = (self.value(graph), other.value(graph));
        let sum = graph.add(a, b);
        Self::ONE.times(graph, sum)
    }
}

/// The adjoint of some elements of a vector, and their positions.
type Piece = (Id, SmallVec<[u32; 4]>);

struct Sweep<'a> {
    graph: &'a mut Graph,
    adjoints: Vec<Option<Adjoint>>,
    /// Pieces are joined once, so that reading n elements one by one costs n and not n².
    pieces: HashMap<Id, Vec<Piece>>,
}

/// The gradient of `root` in each input that it depends on, by the input's first coordinate.
pub fn gradients(graph: &mut Graph, root: Id) -> HashMap<usize, Id> {
    let ids = graph.ids();
    let mut sweep = Sweep {
        adjoints: vec![None; graph.len()],
        pieces: HashMap::default(),
        graph,
    };
    sweep.adjoints[root.index()] = Some(Adjoint::ONE);
    let mut gradients = HashMap::default();
    for id in ids.rev() {
        sweep.join_pieces(id);
        let Some(adjoint) = sweep.adjoints[id.index()] else {
            continue;
        };
        let node = sweep.graph[id].clone();
        if let Op::Input { start } = node.op {
            gradients.insert(start, adjoint.value(sweep.graph));
        }
        sweep.pull_back(id, &node, adjoint);
    }
    gradients
}

impl Sweep<'_> {
    fn add(&mut self, id: Id, adjoint: Adjoint) {
        let slot = &mut self.adjoints[id.index()];
        *slot = Some(slot.map_or(adjoint, |sum| sum.plus(self.graph, adjoint)));
    }

    /// Adds the image of the adjoint's vector under a linear map.
    fn add_image(&mut self, id: Id, adjoint: Adjoint, map: impl FnOnce(&mut Graph, Id) -> Id) {
        if !self.graph.is_fixed(id) {
            let image = map(self.graph, adjoint.vector);
            let adjoint = adjoint.with_vector(self.graph, image);
            self.add(id, adjoint);
        }
    }

    /// Adds the adjoint of `len` elements, summed if they are all copies of a scalar `id`.
    fn add_elementwise(&mut self, id: Id, adjoint: Adjoint, len: usize) {
        if self.graph[id].len == len {
            self.add(id, adjoint);
        } else {
            self.add_image(id, adjoint, |graph, vector| {
                graph.reduce(Reduction::Sum, vector, len)
            });
        }
    }

    fn add_piece(&mut self, id: Id, adjoint: Adjoint, positions: SmallVec<[u32; 4]>) {
        let piece = (adjoint.value(self.graph), positions);
        self.pieces.entry(id).or_default().push(piece);
    }

    fn join_pieces(&mut self, id: Id) {
        let Some(mut pieces) = self.pieces.remove(&id) else {
            return;
        };
        pieces.sort_by_key(|piece| piece.1[0]);
        let parts: Vec<_> = pieces
            .iter()
            .map(|(value, positions)| (*value, positions.len()))
            .collect();
        let indices: Indices = pieces
            .iter()
            .flat_map(|piece| &piece.1)
            .map(|&index| index as usize)
            .collect();
        self.add_image(id, Adjoint::ONE, |graph, _| {
            let values = graph.concat(&parts);
            graph.scatter(values, indices, graph[id].len)
        });
    }

    fn pull_back(&mut self, id: Id, node: &Node, adjoint: Adjoint) {
        let (args, len) = (&node.args, node.len);
        let Some(&first) = args.first() else { return };
        let first_len = self.graph[first].len;
        match &node.op {
            Op::Map(_) | Op::Call { .. } => {
                for (position, &arg) in args.iter().enumerate() {
                    if !self.graph.is_fixed(arg)
                        && let Some(factors) = slope(self.graph, id, node, position)
                    {
                        let product = factors.iter().fold(adjoint, |product, &factor| {
                            product.times(self.graph, factor)
                        });
                        self.add_elementwise(arg, product, len);
                    }
                }
            }
            Op::Spread => self.add_elementwise(first, adjoint, len),
            Op::Reduce(Reduction::Max) => {}
            Op::Reduce(Reduction::Sum | Reduction::Total) => self.add(first, adjoint),
            Op::Slice { start } => self.add_piece(
                first,
                adjoint,
                (*start as u32..(start + len) as u32).collect(),
            ),
            Op::Gather(indices) if len < first_len => {
                self.add_piece(first, adjoint, indices[..].into())
            }
            Op::Gather(indices) => {
                self.add_image(first, adjoint, |graph, vector| {
                    graph.scatter(vector, indices.clone(), first_len)
                });
            }
            Op::Scatter(indices) => self.add_image(first, adjoint, |graph, vector| {
                graph.gather(vector, indices.clone())
            }),
            Op::Concat => {
                let (whole, mut start) = (adjoint.value(self.graph), 0);
                for &arg in args {
                    let len = self.graph[arg].len;
                    self.add_image(arg, Adjoint::ONE, |graph, _| graph.slice(whole, start, len));
                    start += len;
                }
            }
            Op::Design(columns) => {
                self.add_image(first, adjoint, |graph, vector| {
                    let vector = graph.spread(vector, len);
                    graph.array(
                        Op::DesignTransposed(Arc::clone(columns)),
                        &[vector],
                        first_len,
                    )
                });
                self.add_elementwise(args[1], adjoint, len);
            }
            Op::Dense(op) => self.pull_back_dense(id, *op, args, adjoint),
            Op::External(_) => self.add_image(first, adjoint, |graph, vector| {
                let outputs = len / (1 + first_len);
                let weights = graph.slice(vector, 0, outputs);
                let jacobian = graph.slice(id, outputs, len - outputs);
                graph.product(weights, jacobian, [1, outputs, first_len])
            }),
            op => unreachable!("{op:?} is never differentiated"),
        }
    }

    fn pull_back_dense(&mut self, id: Id, op: Dense, args: &[Id], adjoint: Adjoint) {
        match op {
            Dense::Product {
                rows,
                inner,
                columns,
            } => {
                self.add_image(args[0], adjoint, |graph, vector| {
                    let right = graph.transpose(args[1], inner, columns);
                    graph.product(vector, right, [rows, columns, inner])
                });
                self.add_image(args[1], adjoint, |graph, vector| {
                    let transposed = graph.transpose(vector, rows, columns);
                    let product = graph.product(transposed, args[0], [columns, rows, inner]);
                    graph.transpose(product, columns, inner)
                });
            }
            // From dL = L Φ(L⁻¹ dA L⁻ᵀ), where Φ keeps the lower triangle and halves the diagonal.
            Dense::Cholesky { order } => self.add_image(args[0], adjoint, |graph, vector| {
                let transposed = graph.transpose(id, order, order);
                let mut matrix = graph.product(transposed, vector, [order; 3]);
                matrix = graph.lower_triangle(matrix, order, 0.5);
                let mut mirrored = matrix;
                for _ in 0..2 {
                    matrix = graph.solve_transposed(id, mirrored, order, order);
                    mirrored = graph.transpose(matrix, order, order);
                }
                let symmetric = graph.add(matrix, mirrored);
                graph.lower_triangle(symmetric, order, 0.5)
            }),
            Dense::Solve { order, columns } => {
                let solved = self
                    .graph
                    .solve_transposed(args[0], adjoint.vector, order, columns);
                self.add_image(args[1], adjoint, |_, _| solved);
                self.add_image(args[0], adjoint, |graph, _| {
                    let transposed = graph.transpose(id, order, columns);
                    let outer = graph.product(solved, transposed, [order, columns, order]);
                    let lower = graph.lower_triangle(outer, order, 1.0);
                    graph.map(Neg, &[lower])
                });
            }
            Dense::CumulativeSum { rows, columns } => {
                self.add_image(args[0], adjoint, |graph, vector| {
                    let mirror = |row, column| row * columns + (columns - 1 - column);
                    let reversed = graph.arrange(vector, [rows, columns], mirror);
                    let sums = graph.dense(op, &[reversed]);
                    graph.arrange(sums, [rows, columns], mirror)
                })
            }
        }
    }
}

/// The factors of an elementwise node's derivative in one argument, or `None` if it is zero.
fn slope(graph: &mut Graph, id: Id, node: &Node, position: usize) -> Option<SmallVec<[Id; 4]>> {
    let args = &node.args;
    if let Op::Call { slopes, .. } = &node.op {
        return Some(smallvec![graph.call(
            &slopes[position],
            &Arc::default(),
            args
        )]);
    }
    let (a, minus) = (args[0], graph.number(-1.0));
    let mut of_a = |function: Function| graph.map(function, &[a]);
    Some(match (node.function()?, position) {
        (Add, _) | (Sub, 0) => smallvec![],
        (Neg | Sub, _) => smallvec![minus],
        (Mul | Chain, _) => smallvec![args[1 - position]],
        (Div, 0) => smallvec![graph.reciprocal(args[1])],
        (Div, _) => smallvec![minus, graph.reciprocal(args[1]), id],
        (Square, _) => smallvec![graph.number(2.0), a],
        (Sqrt, _) => smallvec![graph.number(0.5), graph.reciprocal(id)],
        (Abs, _) => {
            let negative = graph.map(Less, &[a, Id::ZERO]);
            smallvec![graph.map(Select, &[negative, minus, Id::ONE])]
        }
        (Select, 1) => smallvec![a],
        (Select, 2) => smallvec![graph.complement(a)],
        (Exp | ExpM1, _) => smallvec![of_a(Exp)],
        (Ln, _) => smallvec![graph.reciprocal(a)],
        (Ln1p, _) => {
            let sum = graph.add(a, Id::ONE);
            smallvec![graph.reciprocal(sum)]
        }
        (Sin, _) => smallvec![of_a(Cos)],
        (Cos, _) => smallvec![minus, of_a(Sin)],
        (LnGamma, _) => smallvec![of_a(Digamma)],
        (NormalLnCdf, _) => smallvec![of_a(NormalLnCdfSlope)],
        (LogAddExp, 0 | 1) => {
            smallvec![graph.map(Share, &[args[position], args[1 - position], args[2]])]
        }
        (Share, 0 | 1) => smallvec![
            [Id::ONE, minus][position],
            id,
            graph.map(Share, &[args[1], a, args[2]])
        ],
        (Less | LessEqual | Equal | Select | LogAddExp | Share, _) => return None,
        (function @ (Copy | MulAdd | ChainAdd | Digamma | NormalLnCdfSlope | Decay), _) => {
            unreachable!("{function:?} is never differentiated")
        }
    })
}
