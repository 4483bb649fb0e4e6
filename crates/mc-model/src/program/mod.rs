//! A graph laid out as steps over one block of memory, for eight points or for one.
//!
//! Long vectors are worked through a tile at a time. All that can share a loop does, so their
//! intermediate values stay in the first-level cache and take no memory to speak of.

mod dense;
mod evaluate;
mod layout;
mod memory;
mod schedule;
mod tiles;

use std::ops::Range;

use mc_classic::{Failure, Points};
use mc_rng::SimdRng;
use mc_simd::fearless_simd::Simd;
use mc_simd::{LANES, Lanes};

pub use memory::{Memory, Sheet};
use memory::{Rows, Slot};

use crate::graph::{
    Dense, Function, Graph, Id, Op, RandomFunction, Table, VectorFunction, Visitor,
};

/// Elements worked on at a time.
const TILE: usize = 64;

/// Where an instruction finds a vector.
#[derive(Clone, Copy, Debug, Default)]
struct Place {
    row: usize,
    /// Whether it has a row for each element of a tile, and not one for all.
    varies: bool,
    /// Whether all of it is stored, and not just the current tile.
    whole: bool,
}

/// One operation on a tile.
#[derive(Clone, Debug)]
struct Instruction {
    op: Op,
    out: Place,
    len: usize,
    args: [Place; 3],
}

/// A function of scalars, with the rows of its result and arguments.
#[derive(Clone, Copy, Debug)]
struct Scalar {
    function: Function,
    rows: [u32; 4],
}

#[derive(Clone, Debug)]
enum Step {
    Scalars(Vec<Scalar>),
    Loop {
        len: usize,
        body: Vec<Instruction>,
    },
    Concat {
        out: usize,
        sources: Vec<Range<usize>>,
    },
    Dense {
        op: Dense,
        out: usize,
        args: [usize; 2],
    },
    External {
        function: VectorFunction,
        out: Range<usize>,
        arg: Range<usize>,
    },
    Random {
        function: RandomFunction,
        out: Range<usize>,
        args: Vec<Range<usize>>,
    },
}

/// Computes some outputs from the coordinates of points, which fill the first rows of memory.
#[derive(Clone, Debug)]
pub struct Program {
    steps: Vec<Step>,
    constants: Vec<(usize, f64)>,
    /// The rows of the outputs' elements, in runs.
    outputs: Vec<Range<u32>>,
    rows: usize,
    /// Up to this many points are quicker one by one than side by side.
    most_alone: usize,
}

impl Program {
    /// `outputs` are nodes with their full lengths.
    pub fn new(graph: &Graph, dimension: usize, outputs: &[(Id, usize)]) -> Self {
        let roots: Vec<Id> = outputs.iter().map(|output| output.0).collect();
        layout::lay_out(
            graph,
            &schedule::Schedule::new(graph, &roots),
            dimension,
            outputs,
        )
    }

    /// The elements of a node that needs no input and calls no user's function.
    pub fn evaluate_constant(graph: &Graph, root: Id) -> Table {
        let program = Self::new(graph, 1, &[(root, graph[root].len)]);
        let mut values = vec![0.0; program.outputs()];
        let outcome = program.evaluate(
            &mut Memory::default(),
            Points::single(&[0.0]),
            [&mut values, &mut []],
        );
        debug_assert!(outcome.is_ok());
        values.into_iter().collect()
    }

    pub fn outputs(&self) -> usize {
        self.outputs.iter().map(Range::len).sum()
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Each kernel enters the wide instructions itself, and so is a small function of its own.
    #[inline(never)]
    fn run<S: Simd, C: Slot>(
        &self,
        rows: Rows<'_, S, C>,
        scratch: &mut Vec<f64>,
        mut rng: Option<&mut SimdRng>,
        active: usize,
    ) -> Option<(usize, Failure)> {
        let simd = rows.simd;
        let mut failures: [Option<Failure>; LANES] = Default::default();
        for step in &self.steps {
            match step {
                Step::Scalars(scalars) => simd.vectorize(
                    #[inline(always)]
                    move || {
                        for scalar in scalars {
                            scalar.function.accept(Once(rows, scalar.rows));
                        }
                    },
                ),
                Step::Loop { len, body } => tiles::run(rows, *len, body, active),
                Step::Concat { out, sources } => simd.vectorize(
                    #[inline(always)]
                    move || {
                        let mut out = *out;
                        for source in sources {
                            for row in source.clone() {
                                rows.set(out, rows.get(row));
                                out += 1;
                            }
                        }
                    },
                ),
                Step::Random {
                    function,
                    out,
                    args,
                } => {
                    let (rng, sheet) = (rng.as_deref_mut().zip(rows.sheet(out, args, active)))
                        .expect("only a simulation draws, and it has a generator and eight lanes");
                    if failures.iter().all(Option::is_none) {
                        failures[0] = function.0(rng, sheet).err();
                    }
                }
                Step::Dense { op, out, args } => dense::run(rows, *op, *out, *args),
                Step::External { function, out, arg } => {
                    scratch.resize(arg.len() + out.len(), 0.0);
                    let (input, output) = scratch.split_at_mut(arg.len());
                    for (lane, failure) in failures.iter_mut().enumerate().take(active) {
                        input
                            .iter_mut()
                            .zip(arg.clone())
                            .for_each(|(value, row)| *value = rows.lane(row, lane));
                        output.fill(0.0);
                        if failure.is_none() {
                            *failure = function.0(input, output).err();
                        }
                        if failure.is_some() {
                            output.fill(f64::NAN);
                        }
                        out.clone()
                            .zip(&*output)
                            .for_each(|(row, &value)| rows.set_lane(row, lane, value));
                    }
                }
            }
        }
        let lane = failures.iter().position(Option::is_some)?;
        failures[lane].take().map(|failure| (lane, failure))
    }
}

/// Applies a formula to single rows.
struct Once<'a, S: Simd, C: Slot>(Rows<'a, S, C>, [u32; 4]);

impl<S: Simd, C: Slot> Visitor<Lanes<S>> for Once<'_, S, C> {
    type Output = ();

    #[inline(always)]
    fn visit(self, formula: impl Fn(Lanes<S>, Lanes<S>, Lanes<S>) -> Lanes<S>) {
        let Self(rows, [out, a, b, c]) = self;
        rows.set(
            out as usize,
            formula(
                rows.get(a as usize),
                rows.get(b as usize),
                rows.get(c as usize),
            ),
        );
    }
}
