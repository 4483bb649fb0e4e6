//! Building the nodes that move, sum or combine elements.

use super::{Dense, Graph, Id, Indices, Op, Reduction, Table};
use crate::program::Program;

impl Graph {
    /// `id` at its full length `len`.
    pub fn spread(&mut self, id: Id, len: usize) -> Id {
        if self[id].len == len {
            id
        } else {
            self.insert(Op::Spread, &[id], len)
        }
    }

    /// The value that a node repeats, if it is the same throughout.
    fn repeated(&self, id: Id) -> Option<Id> {
        match self[id].op {
            Op::Spread => Some(self[id].args[0]),
            _ => (self[id].len == 1).then_some(id),
        }
    }

    /// Any operation that is not elementwise, on arguments at their full lengths.
    pub fn array(&mut self, op: Op, args: &[Id], len: usize) -> Id {
        match op {
            Op::Slice { start } => self.slice(args[0], start, len),
            Op::Gather(indices) => self.gather(args[0], indices),
            Op::Scatter(indices) => self.scatter(args[0], indices, len),
            Op::Concat => {
                let parts: Vec<_> = args.iter().map(|&arg| (arg, self[arg].len)).collect();
                self.concat(&parts)
            }
            Op::Reduce(kind @ (Reduction::Sum | Reduction::Total | Reduction::Max)) => {
                self.reduce(kind, args[0], self[args[0]].len)
            }
            Op::External(_) | Op::Random(_) => self.insert(op, args, len),
            _ => self.insert_or_evaluate(op, args, len),
        }
    }

    fn insert_or_evaluate(&mut self, op: Op, args: &[Id], len: usize) -> Id {
        let id = self.insert(op, args, len);
        if !args.iter().all(|&arg| self.is_fixed(arg)) {
            return id;
        }
        let mut alone = Self::default();
        let node = &self[id];
        let mut copy = |&arg: &Id| {
            let value = &self[self.repeated(arg).unwrap_or(arg)];
            let value = alone.insert(value.op.clone(), &[], value.len);
            alone.spread(value, self[arg].len)
        };
        let copies: Vec<Id> = node.args.iter().map(&mut copy).collect();
        let root = alone.insert(node.op.clone(), &copies, len);
        self.data(Program::evaluate_constant(&alone, root))
    }

    pub fn slice(&mut self, id: Id, start: usize, len: usize) -> Id {
        if let Some(value) = self.repeated(id) {
            return value;
        }
        let node = &self[id];
        match &node.op {
            _ if len == node.len => id,
            Op::Data(table) => self.data(table[start..][..len].iter().copied().collect()),
            Op::Slice { start: outer } => self.slice(node.args[0], outer + start, len),
            Op::Concat if len == 1 && node.args.len() == node.len => node.args[start],
            _ => self.insert(Op::Slice { start }, &[id], len),
        }
    }

    pub fn gather(&mut self, id: Id, indices: Indices) -> Id {
        let (start, len) = (indices.positions().next().unwrap_or(0), indices.len());
        if self.repeated(id).is_some() || indices.positions().eq(start..start + len) {
            return self.slice(id, start, len);
        }
        match &self[id].op {
            _ if indices.positions().all(|index| index == start) => self.slice(id, start, 1),
            Op::Data(table) => self.data(indices.positions().map(|index| table[index]).collect()),
            Op::Gather(inner) => {
                let composed = indices
                    .positions()
                    .map(|index| inner[index] as usize)
                    .collect();
                self.gather(self[id].args[0], composed)
            }
            _ => self.insert(Op::Gather(indices), &[id], len),
        }
    }

    pub fn scatter(&mut self, id: Id, indices: Indices, len: usize) -> Id {
        let id = self.repeated(id).unwrap_or(id);
        if len == 1 || indices.is_empty() {
            self.reduce(Reduction::Sum, id, indices.len())
        } else if indices.positions().eq(0..len) {
            id
        } else {
            let whole = self.spread(id, indices.len());
            self.insert_or_evaluate(Op::Scatter(indices), &[whole], len)
        }
    }

    /// Joins parts, each given with its full length.
    pub fn concat(&mut self, parts: &[(Id, usize)]) -> Id {
        let parts = parts.iter().filter(|part| part.1 > 0);
        let parts: Vec<_> = parts
            .map(|&(id, len)| (self.repeated(id).unwrap_or(id), len))
            .collect();
        if let [(only, _)] = parts[..] {
            return only;
        }
        let fixed: Option<Vec<_>> = parts
            .iter()
            .map(|&(id, len)| Some((self.fixed(id)?, len)))
            .collect();
        if let Some(fixed) = fixed {
            let values = fixed
                .iter()
                .flat_map(|&(part, len)| (0..len).map(move |index| part.at(index)));
            return self.data(values.collect());
        }
        let args: Vec<Id> = parts
            .iter()
            .map(|&(id, len)| self.spread(id, len))
            .collect();
        self.insert(Op::Concat, &args, parts.iter().map(|part| part.1).sum())
    }

    /// The sum, total or maximum of `len` elements.
    pub fn reduce(&mut self, kind: Reduction, id: Id, len: usize) -> Id {
        match self.repeated(id) {
            _ if len == 0 => Id::ZERO,
            Some(value) if kind == Reduction::Max => value,
            Some(value) => self.scale(value, len as f64),
            None => self.insert_or_evaluate(Op::Reduce(kind), &[id], 1),
        }
    }

    pub fn dense(&mut self, op: Dense, args: &[Id]) -> Id {
        let (lengths, len) = match op {
            Dense::Product {
                rows,
                inner,
                columns,
            } => ([rows * inner, inner * columns], rows * columns),
            Dense::Cholesky { order } => ([order * order; 2], order * order),
            Dense::Solve { order, columns } => ([order * order, order * columns], order * columns),
            Dense::CumulativeSum { rows, columns } => ([rows * columns; 2], rows * columns),
        };
        if lengths.contains(&0) {
            return Id::ZERO;
        }
        let args: Vec<Id> = args
            .iter()
            .zip(lengths)
            .map(|(&arg, len)| self.spread(arg, len))
            .collect();
        self.insert_or_evaluate(Op::Dense(op), &args, len)
    }

    pub fn product(&mut self, left: Id, right: Id, [rows, inner, columns]: [usize; 3]) -> Id {
        self.dense(
            Dense::Product {
                rows,
                inner,
                columns,
            },
            &[left, right],
        )
    }

    /// The `rows` × `columns` matrix whose entries come from the positions `source(row, column)`.
    pub fn arrange(
        &mut self,
        id: Id,
        [rows, columns]: [usize; 2],
        source: impl Fn(usize, usize) -> usize,
    ) -> Id {
        if let Some(value) = self.repeated(id) {
            return value;
        }
        let indices = (0..rows * columns).map(|index| source(index / columns, index % columns));
        self.gather(id, indices.collect())
    }

    /// The columns of a fixed matrix, a few at a time so that each cache line is read once.
    pub fn columns(&mut self, id: Id, rows: usize, count: usize) -> Vec<Id> {
        const TOGETHER: usize = 8;
        let Op::Data(table) = self[id].op.clone() else {
            return vec![id; count];
        };
        let (mut ids, mut buffer) = (Vec::new(), vec![0.0; rows * count.min(TOGETHER)]);
        for first in (0..count).step_by(TOGETHER) {
            let width = TOGETHER.min(count - first);
            for (row, values) in table.chunks_exact(count).enumerate() {
                for (column, &value) in values[first..][..width].iter().enumerate() {
                    buffer[column * rows + row] = value;
                }
            }
            ids.extend(
                buffer
                    .chunks(rows)
                    .take(width)
                    .map(|column| self.data(column.iter().copied().collect())),
            );
        }
        ids
    }

    pub fn transpose(&mut self, id: Id, rows: usize, columns: usize) -> Id {
        self.arrange(id, [columns, rows], |column, row| row * columns + column)
    }

    /// L⁻ᵀB. Numbered backwards, Lᵀ is lower triangular too.
    pub fn solve_transposed(&mut self, lower: Id, right: Id, order: usize, columns: usize) -> Id {
        let back = |index: usize| order - 1 - index;
        let flipped = self.arrange(lower, [order; 2], |row, column| {
            back(column) * order + back(row)
        });
        let upside_down = |row, column| back(row) * columns + column;
        let right = self.arrange(right, [order, columns], upside_down);
        let solution = self.dense(Dense::Solve { order, columns }, &[flipped, right]);
        self.arrange(solution, [order, columns], upside_down)
    }

    /// A square matrix with zeros above its diagonal, and the diagonal times `diagonal`.
    pub fn lower_triangle(&mut self, id: Id, order: usize, diagonal: f64) -> Id {
        let weight = |index: usize| match (index % order).cmp(&(index / order)) {
            std::cmp::Ordering::Less => 1.0,
            std::cmp::Ordering::Equal => diagonal,
            std::cmp::Ordering::Greater => 0.0,
        };
        let weights = self.data((0..order * order).map(weight).collect::<Table>());
        self.chain(id, weights)
    }
}
