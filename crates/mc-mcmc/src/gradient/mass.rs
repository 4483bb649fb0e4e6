//! The mass matrix of a Hamiltonian kernel.

use std::sync::Arc;

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};
use mc_classic::check;
use ndarray::{Array2, AsArray, Ix2};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{check_all_positive, check_count};

/// The largest dimension of a dense mass matrix.
pub const MAX_DENSE_DIMENSION: usize = 4096;

/// The shape of a mass matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum MassForm {
    /// A scale for each coordinate. A step costs O(d).
    Diagonal,
    /// Those scales, corrected along k directions. A step costs O(kd).
    LowRank,
    /// Every correlation. A step costs O(d²).
    Dense,
}

/// The covariance G of the momentum, also called the metric.
///
/// A kernel mixes best when G⁻¹ is near the covariance of the target. The default is the unit
/// matrix, in any dimension.
///
/// ```
/// use mc_mcmc::MassMatrix;
///
/// let mass = MassMatrix::from_covariance(&[[4.0, 1.0], [1.0, 1.0]])?;
/// assert!((mass.variances()[0] - 4.0).abs() < 1e-12);
/// # Ok::<(), mc_mcmc::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct MassMatrix {
    /// D in G⁻¹ = D C Cᵀ D. It is empty for the unit matrix of any dimension.
    pub(crate) scales: Arc<[f64]>,
    pub(crate) correlation: Arc<Correlation>,
}

/// C Cᵀ in G⁻¹ = D C Cᵀ D.
#[derive(Debug, Default)]
pub(crate) enum Correlation {
    #[default]
    None,
    /// These variances along orthonormal directions, one in each column, and 1 across them.
    LowRank {
        directions: Mat<f64>,
        variances: Vec<f64>,
    },
    Dense {
        lower: Mat<f64>,
    },
}

impl MassMatrix {
    pub(crate) fn new(scales: Vec<f64>, correlation: Correlation) -> Self {
        Self {
            scales: scales.into(),
            correlation: Arc::new(correlation),
        }
    }

    /// The diagonal G with these masses. A good mass is 1 over the coordinate's variance.
    ///
    /// # Errors
    ///
    /// If there are no masses, or one is not finite and positive.
    pub fn diagonal(masses: &[f64]) -> Result<Self, Error> {
        check_count("the number of masses", masses.len(), 1, usize::MAX)?;
        let roots = square_roots("masses", masses)?;
        let scales = roots.into_iter().map(f64::recip).collect();
        Ok(Self::new(scales, Correlation::None))
    }

    /// The dense G with these rows.
    ///
    /// # Errors
    ///
    /// If the matrix is not square, symmetric and positive definite, or has more than
    /// [`MAX_DENSE_DIMENSION`] rows.
    pub fn dense<'a>(matrix: impl AsArray<'a, f64, Ix2>) -> Result<Self, Error> {
        let (roots, unit) = standardise(matrix)?;
        let factor = unit.llt(Side::Lower).map_err(|_| indefinite())?;
        let correlation = Correlation::dense(&factor.inverse()).ok_or_else(indefinite)?;
        let scales = roots.into_iter().map(f64::recip).collect();
        Ok(Self::new(scales, correlation))
    }

    /// The dense G whose inverse is `covariance`.
    ///
    /// # Errors
    ///
    /// As [`dense`](Self::dense).
    pub fn from_covariance<'a>(covariance: impl AsArray<'a, f64, Ix2>) -> Result<Self, Error> {
        let (scales, unit) = standardise(covariance)?;
        let correlation = Correlation::dense(&unit).ok_or_else(indefinite)?;
        Ok(Self::new(scales, correlation))
    }

    /// Its shape. The unit matrix is diagonal.
    pub fn form(&self) -> MassForm {
        match *self.correlation {
            Correlation::None => MassForm::Diagonal,
            Correlation::LowRank { .. } => MassForm::LowRank,
            Correlation::Dense { .. } => MassForm::Dense,
        }
    }

    /// The diagonal of G⁻¹. It is empty for the default.
    pub fn variances(&self) -> Vec<f64> {
        let inner = |axis: usize| match &*self.correlation {
            Correlation::None => 1.0,
            Correlation::LowRank {
                directions,
                variances,
            } => {
                let terms = directions.row(axis).iter().zip(variances);
                1.0 + terms
                    .map(|(entry, variance)| entry * entry * (variance - 1.0))
                    .sum::<f64>()
            }
            Correlation::Dense { lower } => lower.row(axis).squared_norm_l2(),
        };
        self.scales
            .iter()
            .enumerate()
            .map(|(axis, scale)| scale * inner(axis) * scale)
            .collect()
    }

    /// G⁻¹ in full, unless it has more than [`MAX_DENSE_DIMENSION`] rows. It is empty for the default.
    pub fn covariance(&self) -> Option<Array2<f64>> {
        let (scales, dimension) = (&self.scales, self.scales.len());
        if dimension > MAX_DENSE_DIMENSION {
            return None;
        }
        let identity = Mat::<f64>::identity(dimension, dimension);
        let inner = match &*self.correlation {
            Correlation::None => identity,
            Correlation::LowRank {
                directions,
                variances,
            } => {
                let excess = variances.iter().map(|variance| variance - 1.0);
                identity + along(directions, &excess.collect::<Vec<_>>())
            }
            Correlation::Dense { lower } => lower * lower.transpose(),
        };
        Some(Array2::from_shape_fn((dimension, dimension), |(i, j)| {
            scales[i] * inner[(i, j)] * scales[j]
        }))
    }

    /// The same matrix, with a scale for each of `dimension` coordinates.
    pub(crate) fn sized(&self, dimension: usize) -> Result<Self, Error> {
        if self.scales.is_empty() {
            return Ok(Self::new(vec![1.0; dimension], Correlation::None));
        }
        check::size(
            "the dimension of the mass matrix",
            self.scales.len(),
            dimension,
        )?;
        Ok(self.clone())
    }
}

/// A mass matrix in a checkpoint: its scales, the variances of a low-rank part, and the columns
/// of the directions or of the dense factor.
pub(crate) mod saved {
    use faer::MatRef;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Correlation, MassMatrix};

    type Parts = (Vec<f64>, Vec<f64>, Vec<f64>);

    pub(crate) fn parts(mass: &MassMatrix) -> Parts {
        let (variances, matrix) = match &*mass.correlation {
            Correlation::None => (Vec::new(), None),
            Correlation::LowRank {
                directions,
                variances,
            } => (variances.clone(), Some(directions)),
            Correlation::Dense { lower } => (Vec::new(), Some(lower)),
        };
        let columns = matrix.into_iter().flat_map(|matrix| matrix.col_iter());
        let entries = columns.flat_map(|column| column.iter().copied());
        (mass.scales.to_vec(), variances, entries.collect())
    }

    pub(crate) fn serialize<S: Serializer>(mass: &MassMatrix, to: S) -> Result<S::Ok, S::Error> {
        parts(mass).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<MassMatrix, D::Error> {
        let (scales, variances, entries) = Parts::deserialize(from)?;
        let columns = match variances.len() {
            0 if !entries.is_empty() => scales.len(),
            rank => rank,
        };
        let is_sound = scales.len().checked_mul(columns) == Some(entries.len())
            && scales
                .iter()
                .chain(&variances)
                .all(|&x| x > 0.0 && x.is_finite())
            && entries.iter().all(|entry| entry.is_finite());
        if !is_sound {
            return Err(D::Error::custom("the mass matrix is malformed"));
        }
        let matrix = MatRef::from_column_major_slice(&entries, scales.len(), columns).to_owned();
        let correlation = match (variances.is_empty(), columns) {
            (true, 0) => Correlation::None,
            (true, _) => Correlation::Dense { lower: matrix },
            (false, _) => Correlation::LowRank {
                directions: matrix,
                variances,
            },
        };
        Ok(MassMatrix::new(scales, correlation))
    }
}

impl Correlation {
    /// The factor of `matrix`, if that is positive definite.
    pub(crate) fn dense(matrix: &Mat<f64>) -> Option<Self> {
        let lower = matrix.llt(Side::Lower).ok()?.L().to_owned();
        Some(Self::Dense { lower })
    }
}

/// Σ weight·uuᵀ over the columns u of `directions`.
pub(crate) fn along(directions: &Mat<f64>, weights: &[f64]) -> Mat<f64> {
    let weighted = Mat::from_fn(directions.nrows(), weights.len(), |i, j| {
        directions[(i, j)] * weights[j]
    });
    weighted * directions.transpose()
}

fn indefinite() -> Error {
    Error::Matrix {
        name: "the mass matrix",
        fault: "positive definite, but it has no Cholesky factor".into(),
    }
}

fn square_roots(name: &'static str, values: &[f64]) -> Result<Vec<f64>, Error> {
    check_all_positive(name, values)?;
    Ok(values.iter().map(|value| value.sqrt()).collect())
}

/// The square roots of a symmetric matrix's diagonal, and the matrix scaled to a unit diagonal.
fn standardise<'a>(matrix: impl AsArray<'a, f64, Ix2>) -> Result<(Vec<f64>, Mat<f64>), Error> {
    const ASYMMETRY: f64 = 1e-8;
    let matrix = matrix.into();
    let rows = "the number of rows of the mass matrix";
    let dimension = check_count(rows, matrix.nrows(), 1, MAX_DENSE_DIMENSION)?;
    let columns = "the number of columns of the mass matrix";
    check::size(columns, matrix.ncols(), dimension)?;
    let roots = square_roots("the mass matrix's diagonal", &matrix.diag().to_vec())?;
    let unit = Mat::from_fn(dimension, dimension, |i, j| {
        matrix[[i, j]] / roots[i] / roots[j]
    });
    for ((i, j), value) in matrix.indexed_iter() {
        if !value.is_finite() || (unit[(i, j)] - unit[(j, i)]).abs() > ASYMMETRY {
            let mirrored = matrix[[j, i]];
            return Err(Error::Matrix {
                name: "the mass matrix",
                fault: format!(
                    "finite and symmetric, got {value:?} at ({i}, {j}) and {mirrored:?} at ({j}, {i})"
                ),
            });
        }
    }
    Ok((roots, unit))
}
