//! A graph laid out as steps over one block of memory, with a point in each lane.
//!
//! Long vectors are worked through a tile at a time. All that can share a loop does, so their
//! intermediate values stay in the first-level cache and take no memory to speak of.

mod dense;
mod layout;
mod memory;
mod schedule;
mod tiles;

use std::ops::Range;

use mc_classic::{Failure, Points};
use mc_simd::fearless_simd::Simd;
use mc_simd::{LANES, Lanes, dispatch};

pub use memory::{Memory, Sheet};
use memory::{Row, Rows};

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
    /// The row of each output element.
    outputs: Vec<u32>,
    rows: usize,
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
            &mut program.memory(),
            Points::single(&[0.0]),
            [&mut values, &mut []],
        );
        debug_assert!(outcome.is_ok());
        values.into_iter().collect()
    }

    pub fn outputs(&self) -> usize {
        self.outputs.len()
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn memory(&self) -> Memory {
        let scratch = self.steps.iter().map(|step| match step {
            Step::External { out, arg, .. } => out.len() + arg.len(),
            _ => 0,
        });
        // A tile's window may reach past the last vector.
        let mut rows = vec![Row::default(); self.rows + TILE];
        for &(row, value) in &self.constants {
            rows[row] = Row([value; LANES]);
        }
        Memory {
            rows,
            scratch: vec![0.0; scratch.max().unwrap_or(0)],
            rng: None,
        }
    }

    /// Writes the first output at every point, then the second, and so on, filling one slice of
    /// `results` and then the other.
    ///
    /// Where a user's function fails, its values are NaN and the first failure is returned.
    pub fn evaluate(
        &self,
        memory: &mut Memory,
        points: Points<'_>,
        mut results: [&mut [f64]; 2],
    ) -> Result<(), Failure> {
        let (count, mut outcome) = (points.len(), Ok(()));
        for first in (0..count).step_by(LANES) {
            let lanes = first..count.min(first + LANES);
            let failure = dispatch!(simd => {
                load(simd, &mut memory.rows, points, lanes.clone());
                let failure = self.run(simd, memory, lanes.len());
                let mut outputs = &self.outputs[..];
                for results in results.iter_mut().filter(|results| !results.is_empty()) {
                    store(&memory.rows, outputs, results, count, lanes.clone());
                    outputs = outputs.get(results.len() / count..).unwrap_or_default();
                }
                failure
            });
            if let Some((lane, failure)) = failure {
                outcome = outcome.and(Err(failure.at(first + lane)));
            }
        }
        outcome
    }

    /// Each kernel enters the wide instructions itself, and so is a small function of its own.
    #[inline(never)]
    fn run<S: Simd>(
        &self,
        simd: S,
        memory: &mut Memory,
        active: usize,
    ) -> Option<(usize, Failure)> {
        let rows = Rows::new(simd, &mut memory.rows);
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
                    let rng = memory
                        .rng
                        .as_mut()
                        .expect("only a simulation draws, and it has a generator");
                    if failures.iter().all(Option::is_none) {
                        failures[0] = function.0(rng, rows.sheet(out, args, active)).err();
                    }
                }
                Step::Dense { op, out, args } => dense::run(rows, *op, *out, *args),
                Step::External { function, out, arg } => {
                    let (input, output) =
                        memory.scratch[..arg.len() + out.len()].split_at_mut(arg.len());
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

/// Puts some of the points in the first rows. Spare lanes repeat the first point.
#[inline(always)]
fn load<S: Simd>(simd: S, rows: &mut [Row], points: Points<'_>, lanes: Range<usize>) {
    if lanes.len() == LANES {
        for (row, coordinate) in rows.iter_mut().zip(points.coordinates()) {
            row.0 = Lanes::load(simd, &coordinate[lanes.clone()], 0.0).to_array();
        }
        return;
    }
    for (row, coordinate) in rows.iter_mut().zip(points.coordinates()) {
        row.0 = Lanes::splat(simd, coordinate[lanes.start]).to_array();
    }
    for (lane, point) in lanes.enumerate().skip(1) {
        for (row, coordinate) in rows.iter_mut().zip(points.coordinates()) {
            row.0[lane] = coordinate[point];
        }
    }
}

/// Writes the rows of `outputs` to their places among the results for `count` points.
#[inline(always)]
fn store(rows: &[Row], outputs: &[u32], results: &mut [f64], count: usize, lanes: Range<usize>) {
    if lanes.len() == LANES {
        for (values, &row) in results.chunks_exact_mut(count).zip(outputs) {
            values[lanes.start..][..LANES].copy_from_slice(&rows[row as usize].0);
        }
        return;
    }
    for (lane, point) in lanes.enumerate() {
        for (values, &row) in results.chunks_exact_mut(count).zip(outputs) {
            values[point] = rows[row as usize].0[lane];
        }
    }
}

/// Applies a formula to single rows.
struct Once<'a, S: Simd>(Rows<'a, S>, [u32; 4]);

impl<S: Simd> Visitor<Lanes<S>> for Once<'_, S> {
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
