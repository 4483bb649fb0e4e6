//! Turning the rows of a table into columns.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use crate::{LANES, dispatch};

/// Copies a table of `rows` × `columns` values so that its rows become columns.
///
/// Each slice comes with its stride, the distance between the starts of its own rows:
/// `to[column * to_stride + row] = from[row * from_stride + column]`.
///
/// # Panics
///
/// If a slice is too short.
pub fn transpose(from: (&[f64], usize), to: (&mut [f64], usize), [rows, columns]: [usize; 2]) {
    /// The cache lines of this many rows stay loaded while their columns are copied.
    const BAND: usize = 64;
    let ((from, from_stride), (to, to_stride)) = (from, to);
    let in_lanes = rows >= LANES && columns >= LANES;
    for first in (0..rows).step_by(BAND) {
        let band = first..rows.min(first + BAND);
        if !in_lanes {
            for column in 0..columns {
                let values = from[first * from_stride + column..]
                    .iter()
                    .step_by(from_stride);
                for (slot, value) in to[column * to_stride..][band.clone()]
                    .iter_mut()
                    .zip(values)
                {
                    *slot = *value;
                }
            }
            continue;
        }
        dispatch!(simd => for column in (0..columns).step_by(LANES) {
            for row in band.clone().step_by(LANES) {
                // A square at an edge overlaps the one before.
                let (row, column) = (row.min(rows - LANES), column.min(columns - LANES));
                let from = (&from[row * from_stride + column..], from_stride);
                transpose_square(simd, from, (&mut to[column * to_stride + row..], to_stride));
            }
        });
    }
}

#[inline(always)]
fn transpose_square<S: Simd>(simd: S, from: (&[f64], usize), to: (&mut [f64], usize)) {
    let mut rows = [f64x8::splat(simd, 0.0); LANES];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = f64x8::from_slice(simd, &from.0[index * from.1..][..LANES]);
    }
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for index in 0..LANES / 2 {
            (rows[2 * index], rows[2 * index + 1]) =
                before[index].interleave(before[index + LANES / 2]);
        }
    }
    for (index, row) in rows.iter().enumerate() {
        to.0[index * to.1..][..LANES].copy_from_slice(&row.to_array());
    }
}
