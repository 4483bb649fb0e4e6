//! Dense matrix products, on faer and on threads.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use mc_run::Settings;

/// Multiplications below which a product is not worth sharing.
const SHARED: usize = 1 << 24;
/// Rows in each share. Fewer would spend too long repacking the right factor.
const STRIP: usize = 256;

/// Adds `left × right` to `out`. All three are stored by rows.
pub(crate) fn add_dense_product(
    out: MatMut<'_, f64>,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    settings: &Settings,
) {
    // faer is quickest on matrices stored by columns, which the transposes are.
    let add = |(out, left): (MatMut<'_, f64>, MatRef<'_, f64>)| {
        matmul(
            out.transpose_mut(),
            Accum::Add,
            right.transpose(),
            left.transpose(),
            1.0,
            Par::Seq,
        );
    };
    let rows = out.nrows();
    if rows * out.ncols() * left.ncols() < SHARED {
        return add((out, left));
    }
    // The cut depends on the shape alone, so the bits do not depend on the threads.
    let count = rows.div_ceil(STRIP).next_multiple_of(2);
    let (mut strips, mut out, mut left) = (Vec::new(), out, left);
    for remaining in (1..=count).rev() {
        let height = out.nrows() / remaining;
        let (out_strip, left_strip);
        (out_strip, out) = out.split_at_row_mut(height);
        (left_strip, left) = left.split_at_row(height);
        strips.push((out_strip, left_strip));
    }
    let mut strips = strips.into_iter();
    if settings
        .run(|runner| runner.for_each(&mut strips, |_, strip| add(strip)))
        .is_err()
    {
        // The system has refused more threads, and this one can do the work.
        strips.for_each(add);
    }
}
