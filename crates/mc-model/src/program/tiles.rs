//! The kernels that work on one tile of a vector.

use mc_simd::{LANES, Lanes, Real, Simd};

use super::memory::{Rows, Slot, Window};
use super::{Instruction, TILE};
use crate::graph::{Function, Op, Reduction, ScalarFunction, Table, Visitor, chain_add};

/// Independent running results, which hide the latency of an addition.
const STRANDS: usize = 4;
/// Rows of a data matrix that are held in registers together.
const BLOCK: usize = LANES;

/// Runs `body` on each tile of `len` elements.
#[inline(always)]
pub fn run<S: Simd, C: Slot>(
    rows: Rows<'_, S, C>,
    len: usize,
    body: &[Instruction],
    active: usize,
) {
    for offset in (0..len).step_by(TILE) {
        for instruction in body {
            let tile = Tile {
                rows,
                instruction,
                offset,
                count: TILE.min(len - offset),
            };
            macro_rules! wide {
                ($call:expr) => {
                    rows.simd.vectorize(
                        #[inline(always)]
                        move || $call,
                    )
                };
            }
            match &instruction.op {
                Op::Map(function) => function.accept(tile),
                Op::Spread => Function::Copy.accept(tile),
                Op::Data(table) => wide!(tile.load(table)),
                Op::Gather(indices) => wide!(tile.gather(indices)),
                Op::Scatter(indices) => wide!(tile.scatter(indices)),
                Op::Design(columns) => wide!(tile.design(columns)),
                Op::DesignTransposed(columns) => wide!(tile.design_transposed(columns)),
                Op::Reduce(Reduction::Sum | Reduction::Total) => wide!(tile.sum(
                    #[inline(always)]
                    |sum, a, _| sum + a
                )),
                Op::Reduce(Reduction::Dot) => wide!(tile.sum(
                    #[inline(always)]
                    |sum, a, b| a.mul_add(b, sum)
                )),
                Op::Reduce(Reduction::ChainDot) => wide!(tile.sum(
                    #[inline(always)]
                    |sum, a, b| chain_add(a, b, sum)
                )),
                Op::Reduce(Reduction::Max) => wide!(tile.max()),
                Op::Reduce(Reduction::TotalLn) => wide!(tile.total_ln()),
                Op::Reduce(Reduction::TotalLogAddExp) => wide!(tile.total_log_add_exp()),
                Op::Call { value, .. } => tile.call(value, active),
                op => unreachable!("{op:?} does not work on tiles"),
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Tile<'a, S, C: Slot> {
    rows: Rows<'a, S, C>,
    instruction: &'a Instruction,
    offset: usize,
    count: usize,
}

impl<S: Simd, C: Slot> Visitor<Lanes<S>> for Tile<'_, S, C> {
    type Output = ();

    #[inline(always)]
    fn visit(self, formula: impl Fn(Lanes<S>, Lanes<S>, Lanes<S>) -> Lanes<S>) {
        self.rows.simd.vectorize(
            #[inline(always)]
            move || {
                let (out, a, b, c) = (self.out(), self.arg(0), self.arg(1), self.arg(2));
                let (count, in_runs) = (self.count.min(TILE), self.is_in_runs());
                // One loop for both, so that the formula is inlined once.
                for step in 0..if in_runs {
                    count.div_ceil(LANES)
                } else {
                    count
                } {
                    let first = self.run_start(step);
                    let [a, b, c] = match in_runs {
                        true => [a.get_run(first), b.get_run(first), c.get_run(first)],
                        false => [a.get(step), b.get(step), c.get(step)],
                    };
                    match (in_runs, formula(a, b, c)) {
                        (true, values) => out.set_run(first, values),
                        (false, value) => out.set(step, value),
                    }
                }
            },
        );
    }
}

impl<'a, S: Simd, C: Slot> Tile<'a, S, C> {
    #[inline(always)]
    fn out(self) -> Window<'a, S, C> {
        self.rows.window(self.instruction.out, self.offset)
    }

    #[inline(always)]
    fn arg(self, position: usize) -> Window<'a, S, C> {
        self.rows
            .window(self.instruction.args[position], self.offset)
    }

    #[inline(always)]
    fn part<T>(self, whole: &[T]) -> &[T] {
        &whole[self.offset..][..self.count]
    }

    /// Whether the lanes take neighbouring elements of one point.
    #[inline(always)]
    fn is_in_runs(self) -> bool {
        C::IS_ALONE && self.count >= LANES
    }

    /// The last run overlaps the one before. That is safe, as no result shares its arguments' rows.
    #[inline(always)]
    fn run_start(self, run: usize) -> usize {
        (run * LANES).min(self.count.wrapping_sub(LANES))
    }

    fn call(self, function: &ScalarFunction, active: usize) {
        let (out, args) = (self.out(), [0, 1, 2].map(|position| self.arg(position)));
        for index in 0..self.count {
            let args = args.map(|arg| arg.get(index).to_array());
            let mut values = [0.0; LANES];
            for lane in 0..active {
                values[lane] = function.0(args.map(|arg| arg[lane]));
            }
            out.set(index, Lanes::new(self.rows.simd, values));
        }
    }

    #[inline(always)]
    fn run_of(self, values: &[f64]) -> Lanes<S> {
        Lanes::load(self.rows.simd, &values[..LANES], 0.0)
    }

    #[inline(always)]
    fn load(self, table: &[f64]) {
        let (out, table) = (self.out(), self.part(table));
        if self.is_in_runs() {
            for run in 0..self.count.div_ceil(LANES) {
                let first = self.run_start(run);
                out.set_run(first, self.run_of(&table[first..]));
            }
            return;
        }
        for (index, &value) in table.iter().enumerate() {
            out.set(index, self.rows.splat(value));
        }
    }

    #[inline(always)]
    fn gather(self, indices: &[u32]) {
        let (out, source) = (self.out(), self.instruction.args[0].row);
        for (index, &position) in self.part(indices).iter().enumerate() {
            out.set(index, self.rows.get(source + position as usize));
        }
    }

    /// Starts the sums that the tiles of a loop add to, and gives their first row.
    #[inline(always)]
    fn sums(self) -> usize {
        let first = self.instruction.out.row;
        if self.offset == 0 {
            for row in first..first + self.instruction.len {
                self.rows.set(row, self.rows.splat(0.0));
            }
        }
        first
    }

    #[inline(always)]
    fn add_to(self, row: usize, value: Lanes<S>) {
        self.rows.set(row, self.rows.get(row) + value);
    }

    #[inline(always)]
    fn scatter(self, indices: &[u32]) {
        let (sums, values, indices) = (self.sums(), self.arg(0), self.part(indices));
        // A run of one index is summed in a register.
        let (mut current, mut run) = (indices[0], self.rows.splat(0.0));
        for (index, &position) in indices.iter().enumerate() {
            if position != current {
                self.add_to(sums + current as usize, run);
                (current, run) = (position, self.rows.splat(0.0));
            }
            run += values.get(index);
        }
        self.add_to(sums + current as usize, run);
    }

    #[inline(always)]
    fn design(self, columns: &[Table]) {
        if C::IS_ALONE && self.count == TILE {
            return self.design_runs::<{ TILE / LANES }>(columns, 0);
        } else if self.is_in_runs() {
            for run in 0..self.count.div_ceil(LANES) {
                self.design_runs::<1>(columns, self.run_start(run));
            }
            return;
        }
        let whole = self.count / BLOCK * BLOCK;
        for start in (0..whole).step_by(BLOCK) {
            self.design_rows::<BLOCK>(columns, start);
        }
        for start in whole..self.count {
            self.design_rows::<1>(columns, start);
        }
    }

    #[inline(always)]
    fn design_rows<const N: usize>(self, columns: &[Table], start: usize) {
        let [coefficients, intercept, _] = self.instruction.args;
        let mut sums = [self.rows.get(intercept.row); N];
        for (row, column) in (coefficients.row..).zip(columns) {
            let (coefficient, weights) = (self.rows.get(row), &column[self.offset + start..][..N]);
            for index in 0..N {
                sums[index] = coefficient.mul_add(self.rows.splat(weights[index]), sums[index]);
            }
        }
        let out = self.out();
        for (index, sum) in (start..).zip(sums) {
            out.set(index, sum);
        }
    }

    /// [`design_rows`](Self::design_rows), with a run in place of each row.
    #[inline(always)]
    fn design_runs<const N: usize>(self, columns: &[Table], start: usize) {
        let [coefficients, intercept, _] = self.instruction.args;
        let mut sums = [self.rows.get(intercept.row); N];
        for (row, column) in (coefficients.row..).zip(columns) {
            let weights = &column[self.offset + start..][..N * LANES];
            for (run, sum) in sums.iter_mut().enumerate() {
                *sum = self
                    .rows
                    .get(row)
                    .mul_add(self.run_of(&weights[run * LANES..]), *sum);
            }
        }
        for (run, sum) in sums.into_iter().enumerate() {
            self.out().set_run(start + run * LANES, sum);
        }
    }

    #[inline(always)]
    fn design_transposed(self, columns: &[Table]) {
        let (sums, values) = (self.sums(), self.arg(0));
        for (row, column) in (sums..).zip(columns) {
            let (blocks, rest) = self.part(column).as_chunks::<BLOCK>();
            let (mut strands, mut index) = ([self.rows.splat(0.0); BLOCK], 0);
            if C::IS_ALONE {
                // A lane for each strand.
                let mut packed = self.rows.splat(0.0);
                for block in blocks {
                    packed = values.get_run(index).mul_add(self.run_of(block), packed);
                    index += BLOCK;
                }
                for (strand, sum) in strands.iter_mut().zip(packed.to_array()) {
                    *strand = self.rows.splat(sum);
                }
            } else {
                for block in blocks {
                    for (strand, &weight) in strands.iter_mut().zip(block) {
                        *strand = values.get(index).mul_add(self.rows.splat(weight), *strand);
                        index += 1;
                    }
                }
            }
            let [a, b, c, d, e, f, g, h] = strands;
            let mut sum = ((a + b) + (c + d)) + ((e + f) + (g + h));
            for (index, &weight) in (index..).zip(rest) {
                sum = values.get(index).mul_add(self.rows.splat(weight), sum);
            }
            self.add_to(row, sum);
        }
    }

    /// Calls `step` with each element's index and one of the running results, which take turns.
    #[inline(always)]
    fn strands<T: Copy>(self, start: T, step: impl Fn(T, usize) -> T) -> [T; STRANDS] {
        let (mut strands, whole) = ([start; STRANDS], self.count / STRANDS * STRANDS);
        for first in (0..whole).step_by(STRANDS) {
            for (index, strand) in (first..).zip(&mut strands) {
                *strand = step(*strand, index);
            }
        }
        for index in whole..self.count {
            strands[0] = step(strands[0], index);
        }
        strands
    }

    #[inline(always)]
    fn sum(self, step: impl Fn(Lanes<S>, Lanes<S>, Lanes<S>) -> Lanes<S>) {
        let (left, right) = (self.arg(0), self.arg(1));
        let [a, b, c, d] = self.strands(
            self.rows.splat(0.0),
            #[inline(always)]
            |sum, index| step(sum, left.get(index), right.get(index)),
        );
        self.add_to(self.sums(), (a + b) + (c + d));
    }

    #[inline(always)]
    fn max(self) {
        let (out, values) = (self.instruction.out.row, self.arg(0));
        let start = if self.offset == 0 {
            values.get(0)
        } else {
            self.rows.get(out)
        };
        let [a, b, c, d] = self.strands(
            start,
            #[inline(always)]
            |most, index| most.at_least(values.get(index)),
        );
        self.rows.set(out, a.at_least(b).at_least(c.at_least(d)));
    }

    #[inline(always)]
    fn total_ln(self) {
        // A strand has at most 18 factors, so their product stays in range.
        const LIMIT: f64 = 1e16;
        let (values, one) = (self.arg(0), self.rows.splat(1.0));
        let (low, high, nan) = (one / LIMIT, one * LIMIT, one * f64::NAN);
        let products = self.strands(
            one,
            #[inline(always)]
            |product, index| {
                let value = values.get(index);
                product * Lanes::select(low.less(value) & value.less(high), value, nan)
            },
        );
        let mut total = self.rows.splat(0.0);
        for product in products {
            total += product.ln();
        }
        let out_of_range = !total.equal(total);
        if Lanes::<S>::any(out_of_range) {
            let mut plain = self.rows.splat(0.0);
            for index in 0..self.count {
                plain += values.get(index).ln();
            }
            total = Lanes::select(out_of_range, plain, total);
        }
        self.add_to(self.sums(), total);
    }

    #[inline(always)]
    fn total_log_add_exp(self) {
        let (left, right, decay) = (self.arg(0), self.arg(1), self.arg(2));
        let start = (self.rows.splat(0.0), self.rows.splat(1.0));
        // Each factor is between 1 and 2.
        let [a, b, c, d] = self.strands(
            start,
            #[inline(always)]
            |(sum, product), index| {
                (
                    sum + left.get(index).at_least(right.get(index)),
                    product.mul_add(decay.get(index), product),
                )
            },
        );
        self.add_to(
            self.sums(),
            (a.0 + b.0) + (c.0 + d.0) + ((a.1 * b.1) * (c.1 * d.1)).ln(),
        );
    }
}
