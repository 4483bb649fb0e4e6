//! Matrix products. Dense ones run on faer and on threads.

use std::borrow::Cow;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use mc_run::Settings;

use crate::Result;
use crate::limits::Resources;
use crate::matrix::{Matrix, SparseRows};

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

impl Matrix {
    /// The product of two stochastic matrices, sparse if both are. Its rows are scaled to sum
    /// to 1, as otherwise their rounding error would double with each squaring.
    pub fn then(&self, other: &Self, resources: &Resources) -> Result<Self> {
        let (size, sparse) = (self.size(), self.is_sparse() && other.is_sparse());
        let fullness = |matrix: &Self| matrix.stored() as f64 / (size * size) as f64;
        // Factors this full take about as much memory dense, and multiply far faster.
        let full = fullness(self) * fullness(other) > 0.02
            && resources.allows(24.0 * (size * size) as f64);
        let product = if full || !self.is_sparse() && !other.is_sparse() {
            let mut values = vec![0.0; size * size];
            let out = MatMut::from_row_major_slice_mut(&mut values, size, size);
            let (left, right) = (self.stored_as(false), other.stored_as(false));
            add_dense_product(out, left.view(), right.view(), &resources.settings);
            Self::dense(size, values)
        } else {
            self.sparse_product(other, resources)?
        };
        let mut product = if product.is_sparse() == sparse {
            product
        } else {
            product.stored_as(sparse).into_owned()
        };
        product.normalise_rows();
        Ok(product)
    }

    fn sparse_product(&self, other: &Self, resources: &Resources) -> Result<Self> {
        let (mut rows, mut entries) = (SparseRows::with_capacity(0), Vec::<(usize, f64)>::new());
        let mut slots = vec![usize::MAX; self.size()];
        for row in 0..self.size() {
            for (middle, first) in self.row(row) {
                for (column, second) in other.row(middle) {
                    match entries.get_mut(slots[column]) {
                        Some(entry) if entry.0 == column => entry.1 += first * second,
                        _ => {
                            slots[column] = entries.len();
                            entries.push((column, first * second));
                        }
                    }
                }
            }
            entries
                .drain(..)
                .for_each(|(column, value)| rows.push(column, value));
            rows.end_row();
            resources.check_bytes("a product of sparse matrices", 12.0 * rows.entries() as f64)?;
        }
        Ok(rows.finish())
    }

    fn stored_as(&self, sparse: bool) -> Cow<'_, Self> {
        match (self.is_sparse(), sparse) {
            (false, true) => Cow::Owned(self.to_sparse()),
            (true, false) => Cow::Owned(self.to_dense()),
            _ => Cow::Borrowed(self),
        }
    }
}
