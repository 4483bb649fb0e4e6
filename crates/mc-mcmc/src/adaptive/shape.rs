//! An affine map from standard coordinates to the target's, and fitting it to draws.

use faer::{Mat, MatRef, Side};
use mc_simd::{LANES, Lanes, dispatch, exp, ln, sqrt};
use serde::{Deserialize, Serialize};

use super::FARTHEST;
use crate::Error;

/// Above this dimension a shape scales the axes and holds no matrix.
pub(super) const MAX_DENSE: usize = 200;

/// The map x = mean + F·z. It is only ever multiplied by corrections found in z, so scales far
/// apart cost no digits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Shape {
    pub(super) mean: Vec<f64>,
    /// F by columns, or its diagonal.
    factor: Vec<f64>,
    /// F⁻¹, stored in the same way.
    inverse: Vec<f64>,
    /// ln |det F|.
    pub(super) log_volume: f64,
}

/// A direction of a [`Shape`].
#[derive(Clone, Copy)]
pub(super) enum Column<'a> {
    /// A coordinate, and the one entry that is not 0.
    Axis(usize, f64),
    Dense(&'a [f64]),
}

impl Shape {
    /// The shape with these scales along the axes.
    pub(super) fn diagonal(mean: Vec<f64>, scales: Vec<f64>) -> Self {
        Self {
            mean,
            inverse: scales.iter().map(|scale| 1.0 / scale).collect(),
            log_volume: scales.iter().map(|&scale| ln(scale)).sum(),
            factor: scales,
        }
    }

    pub(super) fn unit(mean: &[f64]) -> Self {
        Self::diagonal(mean.to_vec(), vec![1.0; mean.len()])
    }

    #[inline]
    pub(super) fn dimension(&self) -> usize {
        self.mean.len()
    }

    /// Whether a saved shape has the sizes for this dimension.
    pub(super) fn suits(&self, dimension: usize) -> bool {
        let entries = self.factor.len();
        self.dimension() == dimension
            && self.inverse.len() == entries
            && [dimension, dimension * dimension].contains(&entries)
    }

    #[inline]
    fn is_diagonal(&self) -> bool {
        self.factor.len() == self.dimension()
    }

    /// Writes z = F⁻¹(x − mean), and returns ‖z‖².
    pub(super) fn whiten(&self, x: &[f64], z: &mut [f64]) -> f64 {
        z.fill(0.0);
        add_product(
            &self.inverse,
            x.iter().zip(&self.mean).map(|(x, mean)| x - mean),
            z,
        );
        z.iter().map(|z| z * z).sum()
    }

    /// Adds F·z to x.
    pub(super) fn displace(&self, z: &[f64], x: &mut [f64]) {
        add_product(&self.factor, z.iter().copied(), x);
    }

    /// The scales along the axes, if F is diagonal.
    #[inline]
    pub(super) fn scales(&self) -> Option<&[f64]> {
        self.is_diagonal().then_some(&self.factor)
    }

    /// One column of F.
    #[inline]
    pub(super) fn column(&self, direction: usize) -> Column<'_> {
        match self.scales() {
            Some(scales) => Column::Axis(direction, scales[direction]),
            None => Column::Dense(&self.factor[direction * self.dimension()..][..self.dimension()]),
        }
    }

    /// Adds `distance` times one column of F to x.
    pub(super) fn displace_along(&self, direction: usize, distance: f64, x: &mut [f64]) {
        match self.column(direction) {
            Column::Axis(axis, entry) => x[axis] += distance * entry,
            Column::Dense(entries) => x
                .iter_mut()
                .zip(entries)
                .for_each(|(x, entry)| *x += distance * entry),
        }
    }

    /// Multiplies each column of F by its scale.
    pub(super) fn rescale(&mut self, scales: &[f64]) {
        let rows = self.factor.len() / scales.len();
        for (column, scale) in self.factor.chunks_exact_mut(rows).zip(scales) {
            column.iter_mut().for_each(|entry| *entry *= scale);
        }
        self.inverse
            .iter_mut()
            .zip(scales.iter().cycle())
            .for_each(|(entry, scale)| *entry /= scale);
        self.log_volume += scales.iter().map(|&scale| ln(scale)).sum::<f64>();
    }

    /// Stretches z along each eigenvector of the symmetric `matrix` by `scale(eigenvalue)`. The
    /// correction is symmetric too, so directions turn no more than they must.
    pub(super) fn stretch(&mut self, matrix: &Mat<f64>, scale: impl Fn(f64) -> f64) {
        let Some((values, vectors)) = eigen(matrix) else {
            return;
        };
        let scales: Vec<f64> = values.into_iter().map(scale).collect();
        let factor = self.matrix(&self.factor) * compose(&vectors, |index| scales[index]);
        let inverse = compose(&vectors, |index| 1.0 / scales[index]) * self.matrix(&self.inverse);
        [self.factor, self.inverse] = [factor, inverse].map(|matrix| {
            matrix
                .col_iter()
                .flat_map(|column| column.iter())
                .copied()
                .collect()
        });
        self.log_volume += scales.iter().map(|&scale| ln(scale)).sum::<f64>();
    }

    fn matrix(&self, entries: &[f64]) -> Mat<f64> {
        let size = self.dimension();
        Mat::from_fn(size, size, |row, column| match self.is_diagonal() {
            true if row == column => entries[row],
            true => 0.0,
            false => entries[column * size + row],
        })
    }

    /// F·Fᵀ.
    pub(super) fn covariance(&self) -> Mat<f64> {
        let factor = self.matrix(&self.factor);
        &factor * factor.transpose()
    }

    /// [`whiten`](Self::whiten) for points that are the columns of a matrix.
    pub(super) fn whiten_all(&self, points: MatRef<'_, f64>) -> Mat<f64> {
        let mut centred = points.to_owned();
        let inverse_scales = self.is_diagonal().then_some(&self.inverse);
        for point in 0..centred.ncols() {
            let point = centred.col_as_slice_mut(point);
            point
                .iter_mut()
                .zip(&self.mean)
                .for_each(|(x, mean)| *x -= mean);
            if let Some(inverse) = inverse_scales {
                point
                    .iter_mut()
                    .zip(inverse)
                    .for_each(|(x, entry)| *x *= entry);
            }
        }
        if inverse_scales.is_some() {
            centred
        } else {
            self.matrix(&self.inverse) * centred
        }
    }

    /// ‖z‖² for each of `points`.
    pub(super) fn squares(&self, points: MatRef<'_, f64>) -> Vec<f64> {
        let z = self.whiten_all(points);
        let square = |point| z.col_as_slice(point).iter().map(|z| z * z).sum::<f64>();
        (0..z.ncols())
            .map(|point| square(point).min(1e300))
            .collect()
    }

    /// The shape of weighted `points`, which are worth `ess` independent draws. What they cannot
    /// tell stays as it is in `self`.
    ///
    /// The directions come from one half of the points and the variances along them from the
    /// other, so noise in the d² covariances does not pass for structure.
    pub(super) fn refit(&self, points: MatRef<'_, f64>, weights: &[f64], ess: f64) -> Self {
        let total: f64 = weights.iter().sum();
        let kept: Vec<usize> = (0..weights.len())
            .filter(|&point| weights[point] > 1e-4 * total / weights.len() as f64)
            .collect();
        let points = Mat::from_fn(points.nrows(), kept.len(), |row, point| {
            points[(row, kept[point])]
        });
        let shares: Vec<f64> = kept.iter().map(|&point| weights[point] / total).collect();

        let mut shape = self.clone();
        for (point, share) in points.col_iter().zip(&shares) {
            for ((mean, old), x) in shape.mean.iter_mut().zip(&self.mean).zip(point.iter()) {
                *mean += share * (x - old);
            }
        }
        let mut z = shape.whiten_all(points.as_ref());
        for (point, &share) in z.col_iter_mut().zip(&shares) {
            let root = sqrt(share);
            point.iter_mut().for_each(|z| *z *= root);
        }

        if self.dimension() == 1 || self.dimension() > MAX_DENSE {
            let scale =
                |row: faer::RowRef<'_, f64>| trusted_scale(row.iter().map(|z| z * z).sum(), ess, 1);
            shape.rescale(&z.row_iter().map(scale).collect::<Vec<_>>());
            return shape;
        }
        let mut below = 0.0;
        let cut = shares
            .iter()
            .position(|share| {
                below += share;
                below > 0.5
            })
            .unwrap_or(0);
        let (first, second) = z.split_at_col(cut);
        let halves = [first, second].map(|half| half * half.transpose());
        if let (Some(one), Some(other)) =
            (cross(&halves[0], &halves[1]), cross(&halves[1], &halves[0]))
        {
            shape.stretch(&(one + other), |variance| {
                trusted_scale(variance, ess, self.dimension())
            });
        }
        shape
    }

    /// Refuses a shape that has run off towards infinity.
    pub(super) fn check_bounded(&self) -> Result<(), Error> {
        match self
            .factor
            .iter()
            .chain(&self.mean)
            .position(|entry| entry.abs() > FARTHEST)
        {
            Some(place) => Err(Error::Improper {
                coordinate: place % self.dimension(),
            }),
            None => Ok(()),
        }
    }

    /// The coordinate that one column of F moves most.
    pub(super) fn main_coordinate(&self, direction: usize) -> usize {
        let mut column = vec![0.0; self.dimension()];
        self.displace_along(direction, 1.0, &mut column);
        (0..column.len())
            .max_by(|&a, &b| column[a].abs().total_cmp(&column[b].abs()))
            .unwrap_or(0)
    }
}

/// Adds a square or diagonal matrix times `vector` to `sums`.
#[inline]
fn add_product(matrix: &[f64], vector: impl Iterator<Item = f64> + Clone, sums: &mut [f64]) {
    let size = sums.len();
    if matrix.len() == size {
        for ((sum, entry), value) in sums.iter_mut().zip(matrix).zip(vector) {
            *sum += entry * value;
        }
    } else if size < LANES {
        for (row, sum) in sums.iter_mut().enumerate() {
            for (column, value) in vector.clone().enumerate() {
                *sum += matrix[column * size + row] * value;
            }
        }
    } else {
        // Two runs of rows stay in registers across all the columns. The last runs may overlap
        // earlier ones, so they start from the sums as they were.
        dispatch!(simd => {
            let last = size - LANES;
            let last_sums = Lanes::load(simd, &sums[last..], 0.0);
            for first in (0..size).step_by(2 * LANES) {
                let rows = [first.min(last), (first + LANES).min(last)];
                let mut runs = [last_sums; 2];
                for (run, row) in runs.iter_mut().zip(rows).filter(|(_, row)| *row < last) {
                    *run = Lanes::load(simd, &sums[row..], 0.0);
                }
                for (column, value) in vector.clone().enumerate() {
                    for (run, row) in runs.iter_mut().zip(rows) {
                        *run += Lanes::load(simd, &matrix[column * size + row..][..LANES], 0.0) * value;
                    }
                }
                for (run, row) in runs.into_iter().zip(rows) {
                    run.store(&mut sums[row..]);
                }
            }
        });
    }
}

/// The eigenvalues and eigenvectors of a symmetric matrix, unless it is not finite.
pub(super) fn eigen(matrix: &Mat<f64>) -> Option<(Vec<f64>, Mat<f64>)> {
    let parts = matrix
        .is_all_finite()
        .then(|| matrix.self_adjoint_eigen(Side::Lower))?
        .ok()?;
    Some((
        parts.S().column_vector().iter().copied().collect(),
        parts.U().to_owned(),
    ))
}

/// The symmetric matrix with these eigenvectors and eigenvalues.
fn compose(vectors: &Mat<f64>, value: impl Fn(usize) -> f64) -> Mat<f64> {
    let size = vectors.nrows();
    Mat::from_fn(size, size, |row, column| {
        vectors[(row, column)] * value(column)
    }) * vectors.transpose()
}

/// The matrix with the eigenvectors of `directions`, and the variances that `spread` has along
/// them.
fn cross(directions: &Mat<f64>, spread: &Mat<f64>) -> Option<Mat<f64>> {
    let (_, vectors) = eigen(directions)?;
    let rotated = vectors.transpose() * (spread * &vectors);
    Some(compose(&vectors, |index| rotated[(index, index)]))
}

/// The scale to apply where `variance` was measured and 1 was expected.
fn trusted_scale(variance: f64, ess: f64, dimension: usize) -> f64 {
    let log_variance = ln(variance.clamp(1e-12, 1e200));
    // A log variance has the noise 2/ess. A change that noise could explain is dropped.
    let signal = (1.0 - 4.0 / (ess * log_variance * log_variance)).max(0.0);
    // Chains that have not yet crossed the target make it look narrow.
    let caution = if log_variance < 0.0 {
        ess / (ess + dimension as f64 / 2.0)
    } else {
        1.0
    };
    if variance.is_nan() {
        1.0
    } else {
        exp(log_variance * signal * caution / 2.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_in_lanes_is_the_plain_one() {
        for size in 2..42 {
            let matrix: Vec<f64> = (0..size * size).map(|entry| (entry % 7) as f64).collect();
            let mut sums: Vec<f64> = (0..size).map(|row| row as f64).collect();
            add_product(&matrix, (1..=size).map(|value| value as f64), &mut sums);
            for (row, sum) in sums.into_iter().enumerate() {
                let terms =
                    (0..size).map(|column| matrix[column * size + row] * (column + 1) as f64);
                assert_eq!(sum, row as f64 + terms.sum::<f64>());
            }
        }
    }
}
