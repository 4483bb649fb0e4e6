//! Giving each value its rows of memory, and writing the steps.

use foldhash::HashMap;
use mc_simd::LANES;

use super::schedule::{Block, Schedule, extent};
use super::{Instruction, Place, Program, Scalar, Step, TILE};
use crate::graph::{Graph, Id, Op};

/// A spare row keeps tiles from lying a multiple of 4 KiB apart, which stalls loads.
const TILE_ROWS: usize = TILE + 1;

struct Layout<'a> {
    graph: &'a Graph,
    stored: &'a [bool],
    program: Program,
    first_rows: Vec<usize>,
    /// Rows that are free again, by their number.
    free: HashMap<usize, Vec<usize>>,
}

pub fn lay_out(
    graph: &Graph,
    schedule: &Schedule,
    dimension: usize,
    outputs: &[(Id, usize)],
) -> Program {
    let mut layout = Layout {
        graph,
        stored: &schedule.stored,
        program: Program {
            steps: Vec::new(),
            constants: Vec::new(),
            outputs: Vec::new(),
            rows: dimension,
            most_alone: 1,
        },
        first_rows: vec![0; graph.len()],
        free: HashMap::default(),
    };
    // The block that reads each stored node last.
    let mut last_block = vec![usize::MAX; graph.len()];
    for (number, block) in schedule.blocks.iter().enumerate() {
        for &arg in block.nodes.iter().flat_map(|&id| &graph[id].args) {
            last_block[layout.owner(arg).index()] = number;
        }
    }
    for &(id, _) in outputs {
        last_block[layout.owner(id).index()] = usize::MAX;
    }

    for (number, block) in schedule.blocks.iter().enumerate() {
        if block.is_loop {
            layout.write_loop(block);
        } else {
            layout.write_single(block.nodes[0]);
        }
        for &arg in block.nodes.iter().flat_map(|&id| &graph[id].args) {
            let owner = layout.owner(arg);
            if last_block[owner.index()] == number
                && schedule.stored[owner.index()]
                && !layout.is_lasting(owner)
            {
                last_block[owner.index()] = usize::MAX;
                layout.release(owner, graph[owner].len);
            }
        }
    }
    for &(id, len) in outputs {
        let Place { row, varies, .. } = layout.place(id);
        let (run, repeats) = if varies { (len, 1) } else { (1, len) };
        let runs = std::iter::repeat_n(row as u32..(row + run) as u32, repeats);
        layout.program.outputs.extend(runs);
    }
    layout.program.most_alone = most_alone(graph, schedule, dimension);
    layout.program
}

/// A lone point costs about a third of eight in a long loop, and two thirds elsewhere. Where
/// coordinates are most of the work and overflow the cache, spare lanes cost more still.
fn most_alone(graph: &Graph, schedule: &Schedule, dimension: usize) -> usize {
    let (mut looped, mut other) = (0, 0);
    for block in &schedule.blocks {
        let first = block.nodes[0];
        match block.is_loop {
            true => looped += block.nodes.len() * extent(graph, first),
            false if graph[first].args.is_empty() => {}
            false => other += graph[first].len.max(extent(graph, first)),
        }
    }
    match looped {
        _ if looped < 30 * other => 1,
        _ if dimension > 1 << 14 && looped < 10 * dimension => LANES / 2,
        _ => 2,
    }
}

impl Layout<'_> {
    /// The node whose memory holds this one.
    fn owner(&self, id: Id) -> Id {
        match self.graph[id].op {
            Op::Slice { .. } => self.graph[id].args[0],
            _ => id,
        }
    }

    /// Whether a node's rows are filled before the steps run.
    fn is_lasting(&self, id: Id) -> bool {
        let node = &self.graph[id];
        matches!(node.op, Op::Input { .. } | Op::Number(_))
            || matches!(node.op, Op::Data(_) if node.len <= TILE)
    }

    fn place(&self, id: Id) -> Place {
        Place {
            row: self.first_rows[id.index()],
            varies: self.graph[id].len > 1,
            whole: self.stored[id.index()],
        }
    }

    fn rows_of(&self, id: Id) -> std::ops::Range<usize> {
        let first = self.first_rows[id.index()];
        first..first + self.graph[id].len
    }

    fn reserve(&mut self, id: Id, rows: usize) -> usize {
        let reused = if self.is_lasting(id) {
            None
        } else {
            self.free.get_mut(&rows).and_then(Vec::pop)
        };
        self.first_rows[id.index()] = reused.unwrap_or_else(|| {
            self.program.rows += rows;
            self.program.rows - rows
        });
        self.first_rows[id.index()]
    }

    fn release(&mut self, id: Id, rows: usize) {
        self.free
            .entry(rows)
            .or_default()
            .push(self.first_rows[id.index()]);
    }

    fn instruction(&self, id: Id) -> Instruction {
        let node = &self.graph[id];
        let arg = |position: usize| {
            node.args
                .get(position)
                .map(|&arg| self.place(arg))
                .unwrap_or_default()
        };
        Instruction {
            op: node.op.clone(),
            out: self.place(id),
            len: node.len,
            args: [0, 1, 2].map(arg),
        }
    }

    fn write_loop(&mut self, block: &Block) {
        let graph = self.graph;
        let mut last_reader = HashMap::default();
        for &id in &block.nodes {
            if self.stored[id.index()] {
                // Before any tile is released, whose rows are written again on the next turn.
                self.reserve(id, graph[id].len);
            }
            last_reader.extend(
                graph[id]
                    .args
                    .iter()
                    .filter(|arg| !self.stored[arg.index()])
                    .map(|&arg| (arg, id)),
            );
        }
        let mut body = Vec::new();
        for &id in &block.nodes {
            if !self.stored[id.index()] {
                self.reserve(id, TILE_ROWS);
            }
            body.push(self.instruction(id));
            for arg in &graph[id].args {
                if last_reader.get(arg) == Some(&id) {
                    last_reader.remove(arg);
                    self.release(*arg, TILE_ROWS);
                }
            }
        }
        self.program.steps.push(Step::Loop {
            len: extent(graph, block.nodes[0]),
            body,
        });
    }

    fn write_single(&mut self, id: Id) {
        let node = &self.graph[id];
        let out = match node.op {
            Op::Input { start } => return self.first_rows[id.index()] = start,
            Op::Slice { start } => {
                return self.first_rows[id.index()] = self.place(node.args[0]).row + start;
            }
            _ => self.reserve(id, node.len),
        };
        if let Some(values) = self.graph.fixed(id).filter(|_| self.is_lasting(id)) {
            return self
                .program
                .constants
                .extend((0..node.len).map(|index| (out + index, values.at(index))));
        }
        let [a, b, c] = [0, 1, 2].map(|position| {
            node.args
                .get(position)
                .map_or(0, |&arg| self.place(arg).row)
        });
        let step = match &node.op {
            Op::Concat => Step::Concat {
                out,
                sources: node.args.iter().map(|&arg| self.rows_of(arg)).collect(),
            },
            Op::Dense(op) => Step::Dense {
                op: *op,
                out,
                args: [a, b],
            },
            Op::External(function) => Step::External {
                function: function.clone(),
                out: self.rows_of(id),
                arg: self.rows_of(node.args[0]),
            },
            Op::Random(function) => Step::Random {
                function: function.clone(),
                out: self.rows_of(id),
                args: node.args.iter().map(|&arg| self.rows_of(arg)).collect(),
            },
            &Op::Map(function) if node.len == 1 => {
                let scalar = Scalar {
                    function,
                    rows: [out, a, b, c].map(|row| row as u32),
                };
                match self.program.steps.last_mut() {
                    Some(Step::Scalars(scalars)) => return scalars.push(scalar),
                    _ => Step::Scalars(vec![scalar]),
                }
            }
            _ => {
                let (len, instruction) = (extent(self.graph, id), self.instruction(id));
                match self.program.steps.last_mut() {
                    Some(Step::Loop { len: last, body }) if *last == len => {
                        return body.push(instruction);
                    }
                    _ => Step::Loop {
                        len,
                        body: vec![instruction],
                    },
                }
            }
        };
        self.program.steps.push(step);
    }
}
