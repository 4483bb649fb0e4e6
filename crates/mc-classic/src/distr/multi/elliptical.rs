//! The multivariate normal and t laws.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use mc_rng::AnyRng;
use mc_simd::{Real, dispatch, exp, ln, ln_1p, map_lanes, slice, sqrt};
use ndarray::{Array2, ArrayView2, AsArray, Ix2};
use rand::Rng;

use super::{MultiDistribution, assert_len, draws_vectors, scale_points, squared_norms};
use crate::check::{self, require};
use crate::distr::bulk::{SHORT, combine, map};
use crate::distr::{
    BulkDistribution, Distribution, LogDensity, LogGamma, StandardNormal, ziggurat,
};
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
    /// Lᵀ, where LLᵀ is the matrix, so that each row of L is one slice.
    upper: Mat<f64>,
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
        let upper = match lower.llt(Side::Lower) {
            Ok(cholesky) => cholesky.L().transpose().to_owned(),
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
            upper,
        })
    }

    #[inline]
    fn dimension(&self) -> usize {
        self.centre.len()
    }

    /// That of L.
    fn ln_determinant(&self) -> f64 {
        (0..self.dimension())
            .map(|axis| ln(self.upper[(axis, axis)]))
            .sum()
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
            self.upper.as_ref(),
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
    #[inline]
    fn apply_to_one(&self, point: &mut [f64], factor: f64) {
        // From the last row back, so that each z is read before its place is written.
        for (axis, centre) in self.centre.iter().enumerate().rev() {
            point[axis] = dot(self.upper.col_as_slice(axis), &point[..=axis]) * factor + centre;
        }
    }

    /// As [`squared_distances`](Self::squared_distances), for one point.
    #[inline]
    fn squared_distance(&self, point: &[f64]) -> f64 {
        let (mut short, mut long) = ([0.0; SHORT], Vec::new());
        let standard = short.get_mut(..point.len()).unwrap_or_else(|| {
            long.resize(point.len(), 0.0);
            &mut long
        });
        let mut square = 0.0;
        for (axis, (x, centre)) in point.iter().zip(&self.centre).enumerate() {
            let row = self.upper.col_as_slice(axis);
            let z = (x - centre - dot(row, &standard[..axis])) * (1.0 / row[axis]);
            (standard[axis], square) = (z, square + z * z);
        }
        settle(square, || point.iter().any(|x| x.is_nan()))
    }

    /// ‖L⁻¹(x − centre)‖² at each point, which is infinite where a coordinate is.
    fn squared_distances(&self, points: Points<'_>) -> Vec<f64> {
        let mut offsets = Vec::with_capacity(points.len() * self.dimension());
        for (coordinate, centre) in points.coordinates().zip(&self.centre) {
            offsets.extend(coordinate.iter().map(|x| x - centre));
        }
        let columns =
            MatMut::from_row_major_slice_mut(&mut offsets, self.dimension(), points.len());
        solve_lower_triangular_in_place(self.upper.transpose(), columns, Par::Seq);
        let mut squares = squared_norms(&offsets, self.dimension());
        for (index, square) in squares.iter_mut().enumerate() {
            *square = settle(*square, || {
                points.coordinates().any(|values| values[index].is_nan())
            });
        }
        squares
    }
}

/// The dot product of `values` with the start of `row`.
#[inline(always)]
fn dot(row: &[f64], values: &[f64]) -> f64 {
    match values.len() {
        ..SHORT => row.iter().zip(values).map(|(a, b)| a * b).sum(),
        len => slice::dot(&row[..len], values),
    }
}

/// A squared distance that is NaN through ∞ − ∞ alone is infinite.
#[inline(always)]
fn settle(square: f64, point_has_nan: impl FnOnce() -> bool) -> f64 {
    if square.is_nan() && !point_has_nan() {
        f64::INFINITY
    } else {
        square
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
    /// The log density at the centre.
    ln_peak: f64,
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
        Self::of(
            Affine::new(["location", "scale"], location, scale.into())?,
            nu,
        )
    }

    fn of(affine: Affine, nu: f64) -> Result<Self, Error> {
        let half_dimension = 0.5 * affine.dimension() as f64;
        let mut ln_peak = -affine.ln_determinant() - 2.0 * half_dimension * LN_SQRT_2_PI;
        let mut ln_mixing = None;
        if nu.is_finite() {
            ln_mixing = Some(LogGamma::new(0.5 * nu, 1.0)?);
            ln_peak = ln_peak + ln_rising(0.5 * nu, half_dimension) - half_dimension * ln(0.5 * nu);
        }
        Ok(Self {
            affine,
            nu,
            ln_mixing,
            ln_peak,
        })
    }

    /// The log density at a squared distance from the centre.
    #[inline(always)]
    fn log_density_at<T: Real>(&self, square: T) -> T {
        if self.ln_mixing.is_none() {
            return square * -0.5 + self.ln_peak;
        }
        let power = 0.5 * (self.nu + self.dimension() as f64);
        ln_1p(square * (1.0 / self.nu)) * -power + self.ln_peak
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

    #[inline]
    fn sample_to_slice<R: Rng + ?Sized>(&self, rng: &mut R, output: &mut [f64]) {
        assert_len(output, self.dimension());
        match output.len() {
            ..SHORT => output.fill_with(|| ziggurat::normal(rng)),
            _ => StandardNormal.fill(rng, output),
        }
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
        dispatch!(simd => map_lanes(simd, log_densities, #[inline(always)] |square| self.log_density_at(square)));
    }
}

draws_vectors!(MultivariateT, f64);

impl LogDensity<&[f64]> for MultivariateT {
    #[inline]
    fn log_density(&self, point: &[f64]) -> f64 {
        if point.len() != self.dimension() {
            return f64::NEG_INFINITY;
        }
        self.log_density_at(self.affine.squared_distance(point))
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
        let affine = Affine::new(["mean", "covariance"], mean, covariance.into())?;
        MultivariateT::of(affine, f64::INFINITY).map(Self)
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
    #[inline]
    fn log_density(&self, point: &[f64]) -> f64 {
        self.0.log_density(point)
    }
}
