//! Brownian motion on a grid of times.

use std::collections::VecDeque;

use mc_rng::{AnyRng, BulkDistribution, Rng};
use mc_simd::{dispatch, slice};
use ndarray::{AsArray, Ix2};

use crate::distr::StandardNormal;
use crate::points::whole_points;
use crate::{Error, Law, MAX_DIMENSION, Transform, check};

/// Standard Brownian motion that starts at 0 at time 0, seen at any increasing times, with one
/// component or several correlated ones.
///
/// A path is a point: coordinate `time × components + component`. As a [`Law`] it goes to
/// [`expect`](crate::expect). From uniforms, paths are built in bridge order, the last time first
/// and then midpoints, so that under [`Method::Sobol`](crate::Method::Sobol) the best coordinates
/// set the broad shape.
///
/// ```
/// use mc_classic::prelude::*;
///
/// // Two components with correlation 0.6, at two times: E W₁(2)W₂(0.5) = 0.6 × 0.5.
/// let paths = Brownian::new(&[0.5, 2.0])?.with_correlation(&[[1.0, 0.6], [0.6, 1.0]])?;
/// let covariance = expect(paths, |w| w[2] * w[1]).method(Method::Sobol).run()?;
/// assert!((covariance.value() - 0.3).abs() < 5.0 * covariance.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Brownian {
    /// The root of the length of each interval.
    spreads: Vec<f64>,
    steps: Vec<Step>,
    /// The exchanges of times that take the k-th to the place of the k-th step.
    swaps: Vec<(usize, usize)>,
    components: usize,
    /// The lower Cholesky factor of the correlation matrix, row by row.
    factor: Vec<f64>,
}

/// W(time) = Σ weight × W(neighbour) + spread × Z. A missing neighbour has weight 0.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Step {
    time: usize,
    neighbours: [Option<(usize, f64)>; 2],
    spread: f64,
}

/// How far a correlation matrix may be from symmetric, unit-diagonal and positive semi-definite.
const ROUNDING: f64 = 1e-10;

impl Brownian {
    /// One component at these times.
    ///
    /// # Errors
    ///
    /// If there are no times, or they are not finite, at least 0 and strictly increasing.
    pub fn new(times: &[f64]) -> Result<Self, Error> {
        check::dimension(times.len(), MAX_DIMENSION)?;
        for (index, &value) in times.iter().enumerate() {
            if !(value.is_finite() && value >= 0.0 && (index == 0 || value > times[index - 1])) {
                return Err(Error::Element {
                    name: "times",
                    index,
                    rule: "finite, at least 0 and above the time before",
                    value,
                });
            }
        }
        let last = times.len() - 1;
        let mut steps = vec![Step {
            time: last,
            neighbours: [None; 2],
            spread: times[last].sqrt(),
        }];
        // Each gap is a range of times whose end, and the time before its start, are known.
        let mut gaps = VecDeque::from([(0, last)]);
        while let Some((start, end)) = gaps.pop_front() {
            if start == end {
                continue;
            }
            let (time, before) = ((start + end - 1) / 2, start.checked_sub(1));
            let origin = before.map_or(0.0, |before| times[before]);
            let (elapsed, span) = (times[time] - origin, times[end] - origin);
            let remaining = (times[end] - times[time]) / span;
            let neighbours = [
                before.map(|before| (before, remaining)),
                Some((end, elapsed / span)),
            ];
            steps.push(Step {
                time,
                neighbours,
                spread: (elapsed * remaining).sqrt(),
            });
            gaps.extend([(start, time), (time + 1, end)]);
        }

        let mut destinations: Vec<usize> = steps.iter().map(|step| step.time).collect();
        let mut swaps = Vec::new();
        for place in 0..destinations.len() {
            while let destination = destinations[place]
                && destination != place
            {
                swaps.push((place, destination));
                destinations.swap(place, destination);
            }
        }
        let spreads = [0.0]
            .iter()
            .chain(times)
            .zip(times)
            .map(|(start, end)| (end - start).sqrt());
        Ok(Self {
            spreads: spreads.collect(),
            steps,
            swaps,
            components: 1,
            factor: vec![1.0],
        })
    }

    /// Several components, whose increments have this correlation matrix. It may be singular.
    ///
    /// # Errors
    ///
    /// If the matrix is not square, symmetric and positive semi-definite with a unit diagonal, to
    /// within 1e-10. An entry is named by its place, counting row by row.
    pub fn with_correlation<'m>(
        self,
        correlation: impl AsArray<'m, f64, Ix2>,
    ) -> Result<Self, Error> {
        let correlation = correlation.into();
        let (size, columns) = correlation.dim();
        check::size("the correlation matrix's number of columns", columns, size)?;
        check::dimension(size.saturating_mul(self.steps.len()), MAX_DIMENSION)?;
        let mut factor = vec![0.0; size * size];
        for (row, column) in (0..size).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            let value = correlation[[row, column]];
            let refuse = |rule| {
                Err(Error::Element {
                    name: "correlation",
                    index: row * size + column,
                    rule,
                    value,
                })
            };
            let mirror = if row == column {
                1.0
            } else {
                correlation[[column, row]]
            };
            if !(0.0..=ROUNDING).contains(&(value - mirror).abs()) {
                return refuse(if row == column {
                    "1, as it is on the diagonal"
                } else {
                    "equal to its mirror image"
                });
            }
            let rest = value
                - slice::dot(
                    &factor[row * size..][..column],
                    &factor[column * size..][..column],
                );
            let pivot = factor[column * size + column];
            factor[row * size + column] = match row == column {
                true if rest > ROUNDING => rest.sqrt(),
                false if pivot > 0.0 => rest / pivot,
                // A component that earlier ones determine must agree with them.
                _ if rest.abs()
                    <= if row == column {
                        ROUNDING
                    } else {
                        ROUNDING.sqrt()
                    } =>
                {
                    0.0
                }
                _ => {
                    return refuse("the end of a row that keeps the matrix positive semi-definite");
                }
            };
        }
        Ok(Self {
            components: size,
            factor,
            ..self
        })
    }

    /// Fills `paths` with one path, or with several stored coordinate by coordinate.
    ///
    /// # Errors
    ///
    /// If `paths` does not hold a whole number of paths.
    pub fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, paths: &mut [f64]) -> Result<(), Error> {
        whole_points(paths, self.dimension())?;
        self.sample_points(&mut AnyRng::borrowing(&mut rng), paths);
        Ok(())
    }

    /// Gives the independent normals of each time the components' correlation.
    fn correlate(&self, normals: &mut [f64]) {
        let (len, size) = (normals.len() / self.dimension(), self.components);
        if len == 0 || size == 1 {
            return;
        }
        dispatch!(_ => for normals in normals.chunks_exact_mut(len * size) {
            // Last component first, while the earlier ones are still independent.
            for (component, row) in self.factor.chunks_exact(size).enumerate().rev() {
                combine(normals, len, component, row[component], row[..component].iter().copied().enumerate());
            }
        });
    }
}

/// In a table of rows of `width` values, makes row `target` into `own` times itself plus the
/// weighted `others`.
#[inline(always)]
fn combine(
    table: &mut [f64],
    width: usize,
    target: usize,
    own: f64,
    others: impl Iterator<Item = (usize, f64)>,
) {
    for value in &mut table[target * width..][..width] {
        *value *= own;
    }
    for (other, weight) in others {
        let [target, other] = two_rows(table, width, target, other);
        for (value, other) in target.iter_mut().zip(other) {
            *value += weight * *other;
        }
    }
}

#[inline(always)]
fn two_rows(table: &mut [f64], width: usize, first: usize, second: usize) -> [&mut [f64]; 2] {
    let rows = [first, second].map(|row| row * width..(row + 1) * width);
    table.get_disjoint_mut(rows).expect("two different rows")
}

impl Law for Brownian {
    fn dimension(&self) -> usize {
        self.steps.len() * self.components
    }

    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]) {
        StandardNormal.fill(rng, points);
        let width = points.len() / self.steps.len();
        self.correlate(points);
        if width == 1 {
            let mut position = 0.0;
            for (z, spread) in points.iter_mut().zip(&self.spreads) {
                position += *z * spread;
                *z = position;
            }
            return;
        }
        dispatch!(_ => for (time, &spread) in self.spreads.iter().enumerate() {
            combine(points, width, time, spread, time.checked_sub(1).map(|before| (before, 1.0)).into_iter());
        });
    }

    fn as_transform(&self) -> Option<&dyn Transform> {
        Some(self)
    }
}

impl Transform for Brownian {
    fn transform(&self, points: &mut [f64]) {
        slice::normal_quantile(points);
        let width = points.len() / self.steps.len();
        for &(first, second) in &self.swaps {
            let [first, second] = two_rows(points, width, first, second);
            first.swap_with_slice(second);
        }
        self.correlate(points);
        dispatch!(_ => for step in &self.steps {
            combine(points, width, step.time, step.spread, step.neighbours.into_iter().flatten());
        });
    }
}
