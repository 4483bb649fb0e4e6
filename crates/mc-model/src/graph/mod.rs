//! The static graph of whole-vector operations that a model is traced into.
//!
//! A node is a flat vector. One of length 1 stands for that value repeated as often as its user
//! needs, so whatever does not vary along a vector is computed once. Constructors fold constants,
//! simplify, and reuse a node that already exists. Arguments always precede their users.

mod arrays;
mod elementwise;
mod facts;
mod function;
mod shared;

use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::Arc;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use smallvec::SmallVec;

pub use facts::Facts;
pub use function::{Function, Visitor, chain_add};
pub use shared::{Indices, RandomFunction, ScalarFunction, Shared, Table, VectorFunction};

/// A node's place in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u32);

impl Id {
    /// Every graph starts with these constants.
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A way to turn a vector into one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    /// A sum of log density terms, of which only the absolute error matters.
    Total,
    /// The largest element. It has no derivative, and serves as a shift that cancels.
    Max,
    Dot,
    ChainDot,
    /// The total of [`Function::Ln`], as the logarithm of a product.
    TotalLn,
    /// The total of [`Function::LogAddExp`], likewise.
    TotalLogAddExp,
}

/// What a node computes. Matrices are stored row after row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a constant.
    Number(u64),
    Data(Table),
    /// Coordinates of the point.
    Input {
        start: usize,
    },
    /// Stands for a parameter until a program picks one of the arguments: its value from the
    /// unconstrained point, or a draw from its prior.
    Parameter {
        index: usize,
    },
    /// A simulated draw. No two are the same node, whatever their arguments.
    Random(RandomFunction),
    Map(Function),
    /// An elementwise function, with its derivative in each argument.
    Call {
        value: ScalarFunction,
        slopes: Arc<Vec<ScalarFunction>>,
    },
    /// One value repeated, for an operation that needs its argument at full length.
    Spread,
    Slice {
        start: usize,
    },
    Gather(Indices),
    /// Adds each element to the position that its index names.
    Scatter(Indices),
    Concat,
    Reduce(Reduction),
    /// Data columns times a vector of coefficients, plus an intercept.
    Design(Arc<[Table]>),
    /// The dot product of a vector with each data column.
    DesignTransposed(Arc<[Table]>),
    Dense(Dense),
    /// If it is ever differentiated, its output is its values and then their Jacobian.
    External(VectorFunction),
}

/// An operation on whole matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dense {
    Product {
        rows: usize,
        inner: usize,
        columns: usize,
    },
    /// Reads the lower triangle, and gives NaN if the matrix is not positive definite.
    Cholesky { order: usize },
    /// L⁻¹B, reading the lower triangle of L.
    Solve { order: usize, columns: usize },
    /// Running sums along each row.
    CumulativeSum { rows: usize, columns: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub args: SmallVec<[Id; 4]>,
    pub len: usize,
}

impl Node {
    pub fn function(&self) -> Option<Function> {
        match self.op {
            Op::Map(function) => Some(function),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Graph {
    nodes: Vec<Node>,
    /// Each node, with a short hash so that the table can grow without reading the nodes.
    known: HashTable<(u32, Id)>,
    facts: Vec<Facts>,
}

impl Default for Graph {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Graph {
    fn with_capacity(nodes: usize) -> Self {
        let mut graph = Self {
            nodes: Vec::with_capacity(nodes),
            known: HashTable::with_capacity(nodes),
            facts: Vec::with_capacity(nodes),
        };
        graph.number(0.0);
        graph.number(1.0);
        graph
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    /// The node as given, without simplifying it.
    pub fn insert(&mut self, op: Op, args: &[Id], len: usize) -> Id {
        if len == 0 {
            return Id::ZERO;
        }
        let node = Node {
            op,
            args: args.into(),
            len,
        };
        let hash = FixedState::default().hash_one(&node) as u32;
        let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let same = |&(other, id): &(u32, Id)| other == hash && self.nodes[id.index()] == node;
        let entry = self
            .known
            .entry(widened(hash), same, |known| widened(known.0));
        let entry = entry.or_insert_with(|| {
            self.facts.push(Facts::of(&node, &self.facts));
            self.nodes.push(node);
            (hash, Id(self.nodes.len() as u32 - 1))
        });
        entry.get().1
    }

    pub fn number(&mut self, value: f64) -> Id {
        // Adding 0 turns −0 into 0.
        self.insert(Op::Number((value + 0.0).to_bits()), &[], 1)
    }

    pub fn data(&mut self, table: Table) -> Id {
        match *table {
            [] => Id::ZERO,
            [first, ref rest @ ..] if rest.iter().all(|&value| value == first) => {
                self.number(first)
            }
            [only] => self.number(only),
            _ => {
                let len = table.len();
                self.insert(Op::Data(table), &[], len)
            }
        }
    }

    pub fn facts(&self, id: Id) -> Facts {
        self.facts[id.index()]
    }

    pub fn as_number(&self, id: Id) -> Option<f64> {
        match self[id].op {
            Op::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The elements of a node that depends on no parameter.
    pub fn fixed(&self, id: Id) -> Option<Fixed<'_>> {
        match &self[id].op {
            Op::Number(bits) => Some(Fixed::Same(f64::from_bits(*bits))),
            Op::Data(table) => Some(Fixed::Each(table)),
            Op::Spread => self.fixed(self[id].args[0]),
            _ => None,
        }
    }

    pub fn is_fixed(&self, id: Id) -> bool {
        self.fixed(id).is_some()
    }

    /// How often each node is an argument of something that `roots` need, or is a root.
    pub fn uses(&self, roots: &[Id]) -> Vec<u32> {
        let mut uses = vec![0; self.len()];
        for root in roots {
            uses[root.index()] += 1;
        }
        for id in self.ids().rev() {
            if uses[id.index()] > 0 {
                for arg in &self[id].args {
                    uses[arg.index()] += 1;
                }
            }
        }
        uses
    }

    /// A copy to [`rebuild`](Self::rebuild) from later, without the data that `roots` do not need.
    pub fn pruned(&self, roots: &[Id]) -> Self {
        let nodes = self.nodes.iter().zip(self.uses(roots));
        let nodes = nodes.map(|(node, uses)| if uses > 0 { node } else { &self[Id::ZERO] }.clone());
        Self {
            nodes: nodes.collect(),
            known: HashTable::new(),
            facts: Vec::new(),
        }
    }

    /// Copies what `roots` need into a new graph, and renumbers them. `replace` may give a
    /// node's copy; otherwise it is built from the copies of its arguments.
    pub fn rebuild(
        &self,
        roots: &mut [Id],
        mut replace: impl FnMut(&mut Rebuild<'_>, Id) -> Option<Id>,
    ) -> Self {
        let uses = self.uses(roots);
        let new = Self::with_capacity(uses.iter().filter(|&&uses| uses > 0).count());
        let mut rebuild = Rebuild {
            old: self,
            new,
            uses,
            copies: vec![Id::ZERO; self.len()],
        };
        for id in self.ids() {
            if rebuild.uses[id.index()] > 0 {
                let copy = replace(&mut rebuild, id).unwrap_or_else(|| rebuild.build(id));
                rebuild.copies[id.index()] = copy;
            }
        }
        for root in roots {
            *root = rebuild.copy(*root);
        }
        rebuild.new
    }
}

/// The elements of a constant node.
#[derive(Clone, Copy, Debug)]
pub enum Fixed<'a> {
    Same(f64),
    Each(&'a [f64]),
}

impl Fixed<'_> {
    #[inline]
    pub fn at(self, index: usize) -> f64 {
        match self {
            Self::Same(value) => value,
            Self::Each(values) => values[index],
        }
    }
}

/// A graph on its way into a new one.
pub struct Rebuild<'a> {
    pub old: &'a Graph,
    pub new: Graph,
    uses: Vec<u32>,
    copies: Vec<Id>,
}

impl Rebuild<'_> {
    /// The copy of an earlier node.
    pub fn copy(&self, id: Id) -> Id {
        self.copies[id.index()]
    }

    pub fn copies(&self, ids: &[Id]) -> SmallVec<[Id; 4]> {
        ids.iter().map(|&id| self.copy(id)).collect()
    }

    /// Whether a node has one user, which may therefore absorb it.
    pub fn is_private(&self, id: Id) -> bool {
        self.uses[id.index()] == 1
    }

    fn build(&mut self, id: Id) -> Id {
        let node = &self.old[id];
        let mut args = self.copies(&node.args);
        match &node.op {
            Op::Number(_) | Op::Data(_) | Op::Input { .. } | Op::Parameter { .. } => {
                self.new.insert(node.op.clone(), &args, node.len)
            }
            Op::Map(function) => self.new.map(*function, &args),
            Op::Call { value, slopes } => self.new.call(value, slopes, &args),
            Op::Spread => args[0],
            op => {
                for (arg, &old) in args.iter_mut().zip(&node.args) {
                    *arg = self.new.spread(*arg, self.old[old].len);
                }
                self.new.array(op.clone(), &args, node.len)
            }
        }
    }
}
