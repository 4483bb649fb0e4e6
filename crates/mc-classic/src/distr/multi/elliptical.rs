//! The multivariate normal and t laws.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use mc_rng::AnyRng;
use mc_simd::{dispatch, exp, ln, ln_1p, map_lanes, slice, sqrt};
use ndarray::{Array2, ArrayView2, AsArray, Ix2};
use rand::Rng;

use super::{MultiDistribution, assert_len, draws_vectors, scale_points, squared_norms};
use crate::check::{self, require};
use crate::distr::bulk::{combine, map};
use crate::distr::{BulkDistribution, Distribution, LogDensity, LogGamma, ziggurat};
use crate::special::stirling::ln_rising;
use crate::special::{LN_SQRT_2_PI, student_t_quantile};
use crate::{Error, Law, Points, Proposal, Transform};

/// The matrix and its factor each take 8 GiB at this dimension.
const LARGEST_MATRIX: usize = 1 << 15;

/// The map z ↦ centre + Lz, where LLᵀ is a given matrix.
#[derive(Clone, Debug, PartialEq)]
struct Affine {
    centre: Vec<f64>,
    matrix: Array2<f64>,
    factor: Mat<f64>,
    ln_determinant: f64,
}

impl Affine {
    fn new(
        names: [&'static str; 2],
        centre: &[f64],
        matrix: ArrayView2<'_, f64>,
    ) -> Result<Self, Error> {
        let dimension = centre.len();
        check::dimension(dimension, LARGEST_MATRIX)?;
        check::elements(names[0], centre, "finite", f64::is_finite)?;
        check::size("the matrix's number of rows", matrix.nrows(), dimension)?;
        check::size("the matrix's number of columns", matrix.ncols(), dimension)?;
        let refuse = |row: usize, column: usize, rule| {
            let value = matrix[[row, column]];
            Err(Error::Entry {
                name: names[1],
                row,
                column,
                rule,
                value,
            })
        };
        for ((row, column), value) in matrix.indexed_iter() {
            let size = sqrt(matrix[[row, row]].abs()) * sqrt(matrix[[column, column]].abs());
            if !value.is_finite() {
                return refuse(row, column, "finite");
            } else if (value - matrix[[column, row]]).abs() > 1e-8 * size {
                return refuse(row, column, "equal to its mirror image");
            }
        }
        let lower = Mat::from_fn(dimension, dimension, |row, column| matrix[[row, column]]);
        let factor = match lower.llt(Side::Lower) {
            Ok(cholesky) => cholesky.L().to_owned(),
            Err(faer::linalg::solvers::LltError::NonPositivePivot { index }) => {
                return refuse(
                    index,
                    index,
                    "large enough to make the matrix positive definite",
                );
            }
        };
        Ok(Self {
            centre: centre.to_vec(),
            matrix: matrix.to_owned(),
            ln_determinant: (0..dimension).map(|axis| ln(factor[(axis, axis)])).sum(),
            factor,
        })
    }

    fn dimension(&self) -> usize {
        self.centre.len()
    }

    /// Maps a block of points in place, and scales each about the centre if there are `factors`.
    fn apply(&self, points: &mut [f64], factors: Option<&[f64]>) {
        let (dimension, len) = (self.dimension(), points.len() / self.dimension());
        let standard = points.to_vec();
        matmul(
            MatMut::from_column_major_slice_mut(points, len, dimension),
            BlockStructure::Rectangular,
            Accum::Replace,
            MatRef::from_column_major_slice(&standard, len, dimension),
            BlockStructure::Rectangular,
            self.factor.transpose(),
            BlockStructure::TriangularUpper,
            1.0,
            Par::Seq,
        );
        if let Some(factors) = factors {
            scale_points(points, factors);
        }
        for (coordinate, centre) in points.chunks_exact_mut(len.max(1)).zip(&self.centre) {
            map(coordinate, |x| x + centre);
        }
    }

    /// Maps one point in place, scaled about the centre by `factor`.
    fn apply_to_one(&self, point: &mut [f64], factor: f64) {
        // From the last column back, so that each z is read before its place is written.
        for axis in (0..point.len()).rev() {
            let (z, column) = (
                std::mem::take(&mut point[axis]),
                self.factor.col_as_slice(axis),
            );
            combine(&mut point[axis..], &column[axis..], |sum, entry| {
                sum + entry * z
            });
        }
        combine(point, &self.centre, |x, centre| x * factor + centre);
    }

    /// ‖L⁻¹(x − centre)‖² at each point, which is infinite where a coordinate is.
    fn squared_distances(&self, points: Points<'_>) -> Vec<f64> {
        let mut offsets = Vec::with_capacity(points.len() * self.dimension());
        for (coordinate, centre) in points.coordinates().zip(&self.centre) {
            offsets.extend(coordinate.iter().map(|x| x - centre));
        }
        let columns =
            MatMut::from_row_major_slice_mut(&mut offsets, self.dimension(), points.len());
        solve_lower_triangular_in_place(self.factor.as_ref(), columns, Par::Seq);
        let mut squares = squared_norms(&offsets, self.dimension());
        for (index, square) in squares.iter_mut().enumerate() {
            if square.is_nan() && !points.coordinates().any(|values| values[index].is_nan()) {
                *square = f64::INFINITY;
            }
        }
        squares
    }
}

/// The multivariate t law: a multivariate normal whose scale is divided by √(χ²/ν).
///
/// Its matrix work goes through faer, so the last bits may differ between processors.
#[derive(Clone, Debug, PartialEq)]
pub struct MultivariateT {
    affine: Affine,
    nu: f64,
    /// The law of ln(χ²/2), unless the law is normal.
    ln_mixing: Option<LogGamma>,
}

impl MultivariateT {
    /// The law with `nu` degrees of freedom about `location`. Above two degrees of freedom its
    /// covariance is `scale` × ν/(ν − 2), and infinitely many give the normal law.
    ///
    /// # Errors
    ///
    /// As for [`MultivariateNormal::new`], or if `nu` is below 10⁻³⁰⁰.
    pub fn new<'a>(
        location: &[f64],
        scale: impl AsArray<'a, f64, Ix2>,
        nu: f64,
    ) -> Result<Self, Error> {
        require(nu >= 1e-300, "nu", "at least 1e-300", nu)?;
        Ok(Self {
            affine: Affine::new(["location", "scale"], location, scale.into())?,
            nu,
            ln_mixing: nu
                .is_finite()
                .then(|| LogGamma::new(0.5 * nu, 1.0))
                .transpose()?,
        })
    }

    /// The centre.
    pub fn location(&self) -> &[f64] {
        &self.affine.centre
    }

    /// The scale matrix.
    pub fn scale(&self) -> ArrayView2<'_, f64> {
        self.affine.matrix.view()
    }

    /// The degrees of freedom.
    pub fn nu(&self) -> f64 {
        self.nu
    }
}

impl MultiDistribution<f64> for MultivariateT {
    fn sample_len(&self) -> usize {
        self.dimension()
    }

    fn sample_to_slice<R: Rng + ?Sized>(&self, mut rng: &mut R, output: &mut [f64]) {
        assert_len(output, self.dimension());
        ziggurat::fill_normal(&mut rng, output, 0.0, 1.0);
        let factor = self
            .ln_mixing
            .map_or(1.0, |law| exp(0.5 * (ln(0.5 * self.nu) - law.sample(rng))));
        self.affine.apply_to_one(output, factor);
    }
}

impl Law for MultivariateT {
    fn dimension(&self) -> usize {
        self.affine.dimension()
    }

    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]) {
        let factors = self.ln_mixing.map(|law| {
            let (mut factors, ln_half) = (
                vec![0.0; points.len() / self.dimension()],
                ln(0.5 * self.nu),
            );
            law.fill(rng, &mut factors);
            map(&mut factors, |ln_mixing| 0.5 * (ln_half - ln_mixing));
            slice::exp(&mut factors);
            factors
        });
        ziggurat::fill_normal(rng, points, 0.0, 1.0);
        self.affine.apply(points, factors.as_deref());
    }

    fn as_transform(&self) -> Option<&dyn Transform> {
        Some(self)
    }
}

impl Transform for MultivariateT {
    fn transform(&self, points: &mut [f64]) {
        if self.ln_mixing.is_none() {
            slice::normal_quantile(points);
            return self.affine.apply(points, None);
        }
        // Given the k before it, a standard coordinate is t with ν + k degrees of freedom.
        let len = points.len() / self.dimension();
        let mut radii = vec![sqrt(self.nu); len];
        for (axis, coordinate) in points.chunks_exact_mut(len.max(1)).enumerate() {
            let degrees = self.nu + axis as f64;
            combine(coordinate, &radii, |p, radius| {
                student_t_quantile(p, degrees) * radius / sqrt(degrees)
            });
            combine(&mut radii, coordinate, libm::hypot);
        }
        self.affine.apply(points, None);
    }
}

impl Proposal for MultivariateT {
    fn log_densities(&self, points: Points<'_>, log_densities: &mut [f64]) {
        log_densities.copy_from_slice(&self.affine.squared_distances(points));
        let (nu, half_dimension) = (self.nu, 0.5 * self.dimension() as f64);
        let constant = -self.affine.ln_determinant - 2.0 * half_dimension * LN_SQRT_2_PI;
        if self.ln_mixing.is_none() {
            return map(log_densities, |square| constant - 0.5 * square);
        }
        let constant =
            constant + ln_rising(0.5 * nu, half_dimension) - half_dimension * ln(0.5 * nu);
        let power = 0.5 * nu + half_dimension;
        dispatch!(simd => map_lanes(simd, log_densities, #[inline(always)] |square| {
            constant - power * ln_1p(square * (1.0 / nu))
        }));
    }
}

draws_vectors!(MultivariateT, f64);

impl LogDensity<&[f64]> for MultivariateT {
    fn log_density(&self, point: &[f64]) -> f64 {
        let mut value = [f64::NEG_INFINITY];
        if point.len() == self.dimension() {
            self.log_densities(Points::single(point), &mut value);
        }
        value[0]
    }
}

/// The multivariate normal law.
///
/// Its matrix work goes through faer, so the last bits may differ between processors.
///
/// ```
/// use mc_classic::ndarray::array;
/// use mc_classic::prelude::*;
///
/// let pair = MultivariateNormal::new(&[0.0, 0.0], &array![[1.0, 0.8], [0.8, 1.0]])?;
/// let covariance = expect(&pair, |x| x[0] * x[1]).seed(1).run()?;
/// assert!((covariance.value() - 0.8).abs() < 5.0 * covariance.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MultivariateNormal(MultivariateT);

impl MultivariateNormal {
    /// The law with this `mean` and `covariance`.
    ///
    /// # Errors
    ///
    /// If the sizes disagree or are not from 1 to 32,768, a value is not finite, or `covariance`
    /// is not symmetric and positive definite.
    pub fn new<'a>(mean: &[f64], covariance: impl AsArray<'a, f64, Ix2>) -> Result<Self, Error> {
        Ok(Self(MultivariateT {
            affine: Affine::new(["mean", "covariance"], mean, covariance.into())?,
            nu: f64::INFINITY,
            ln_mixing: None,
        }))
    }

    /// The mean.
    pub fn mean(&self) -> &[f64] {
        self.0.location()
    }

    /// The covariance matrix.
    pub fn covariance(&self) -> ArrayView2<'_, f64> {
        self.0.scale()
    }
}

impl MultiDistribution<f64> for MultivariateNormal {
    fn sample_len(&self) -> usize {
        self.0.sample_len()
    }

    fn sample_to_slice<R: Rng + ?Sized>(&self, rng: &mut R, output: &mut [f64]) {
        self.0.sample_to_slice(rng, output);
    }
}

impl Law for MultivariateNormal {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]) {
        self.0.sample_points(rng, points);
    }

    fn as_transform(&self) -> Option<&dyn Transform> {
        Some(self)
    }
}

impl Transform for MultivariateNormal {
    fn transform(&self, points: &mut [f64]) {
        self.0.transform(points);
    }
}

impl Proposal for MultivariateNormal {
    fn log_densities(&self, points: Points<'_>, log_densities: &mut [f64]) {
        self.0.log_densities(points, log_densities);
    }
}

draws_vectors!(MultivariateNormal, f64);

impl LogDensity<&[f64]> for MultivariateNormal {
    fn log_density(&self, point: &[f64]) -> f64 {
        self.0.log_density(point)
    }
}
