//! The kernels that work on whole matrices, one matrix in each lane.

use mc_simd::{Lanes, Real, Simd};

use super::memory::{Rows, Slot};
use crate::graph::{Dense, chain_add};

#[inline(never)]
pub fn run<S: Simd, C: Slot>(
    rows: Rows<'_, S, C>,
    op: Dense,
    out: usize,
    [left, right]: [usize; 2],
) {
    rows.simd.vectorize(
        #[inline(always)]
        move || match op {
            Dense::Product {
                rows: height,
                inner,
                columns,
            } => {
                for row in 0..height {
                    for column in 0..columns {
                        let sum = dot(rows, left + row * inner, right + column, columns, inner);
                        rows.set(out + row * columns + column, sum);
                    }
                }
            }
            Dense::Cholesky { order } => cholesky(rows, left, out, order),
            Dense::Solve { order, columns } => {
                for row in 0..order {
                    let inverse = 1.0 / rows.get(left + row * order + row);
                    for column in 0..columns {
                        let known = dot(rows, left + row * order, out + column, columns, row);
                        let rest = rows.get(right + row * columns + column) - known;
                        rows.set(
                            out + row * columns + column,
                            chain_add(rest, inverse, rows.splat(0.0)),
                        );
                    }
                }
            }
            Dense::CumulativeSum {
                rows: height,
                columns,
            } => {
                for row in 0..height {
                    let mut sum = rows.splat(0.0);
                    for index in row * columns..(row + 1) * columns {
                        sum += rows.get(left + index);
                        rows.set(out + index, sum);
                    }
                }
            }
        },
    );
}

/// The product of `len` consecutive elements from `left` with those `stride` apart from `right`.
#[inline(always)]
fn dot<S: Simd, C: Slot>(
    rows: Rows<'_, S, C>,
    left: usize,
    right: usize,
    stride: usize,
    len: usize,
) -> Lanes<S> {
    // Two sums take turns, which hides the latency of one.
    let (mut this, mut other) = (rows.splat(0.0), rows.splat(0.0));
    for index in 0..len {
        (this, other) = (
            other,
            chain_add(
                rows.get(left + index),
                rows.get(right + index * stride),
                this,
            ),
        );
    }
    this + other
}

#[inline(always)]
fn cholesky<S: Simd, C: Slot>(rows: Rows<'_, S, C>, matrix: usize, out: usize, order: usize) {
    let zero = rows.splat(0.0);
    for column in 0..order {
        let mut inverse = zero;
        for row in column..order {
            let known = dot(rows, out + row * order, out + column * order, 1, column);
            let rest = rows.get(matrix + row * order + column) - known;
            if row == column {
                let pivot = Lanes::select(zero.less(rest), rest.sqrt(), rows.splat(f64::NAN));
                rows.set(out + row * order + column, pivot);
                inverse = 1.0 / pivot;
            } else {
                rows.set(out + row * order + column, rest * inverse);
                rows.set(out + column * order + row, zero);
            }
        }
    }
}
