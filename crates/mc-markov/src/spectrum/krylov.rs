//! Extreme eigenvalues of a large operator, from its action on vectors.

use faer::{Mat, MatRef, c64};
use mc_rng::{RngExt, SeedableRng, SimdRng};

use crate::number::{add_scaled, dot, scale};
use crate::{Error, Result};

/// Sets its second argument to the image of its first.
pub(super) type Apply<'a> = &'a mut dyn FnMut(&[f64], &mut [f64]);

/// A remainder this small, beside the vector it came from, is rounding.
const EXHAUSTED: f64 = 1e-14;

pub(super) fn random_vector(size: usize) -> Vec<f64> {
    let mut rng = SimdRng::seed_from_u64(0);
    let mut vector: Vec<f64> = (0..size).map(|_| rng.random::<f64>() - 0.5).collect();
    to_unit(&mut vector);
    vector
}

/// Scales a vector to length 1, unless it is 0, and returns the length that it had.
fn to_unit(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    if length > 0.0 {
        scale(vector, 1.0 / length);
    }
    length
}

pub(super) fn modulus(value: c64) -> f64 {
    libm::hypot(value.re, value.im)
}

pub(super) fn eigenvalues(matrix: MatRef<'_, f64>) -> Result<Vec<c64>> {
    matrix.eigenvalues().map_err(|_| unsolved())
}

pub(super) fn unsolved() -> Error {
    Error::NotConverged {
        what: "the eigenvalue solver",
        reason: "it ran out of iterations".into(),
    }
}

/// Lanczos's recurrence for a symmetric operator with eigenvalues in [−1, 1]. Rounding makes it
/// repeat eigenvalues, which does no harm to the extremes, so only two vectors are kept.
pub(super) struct Lanczos {
    vectors: [Vec<f64>; 3],
    /// The tridiagonal matrix: each diagonal entry, with the entry that follows it.
    entries: Vec<(f64, f64)>,
}

impl Lanczos {
    pub fn new(size: usize) -> Self {
        Self {
            vectors: [vec![0.0; size], random_vector(size), vec![0.0; size]],
            entries: Vec::new(),
        }
    }

    pub fn extend_to(&mut self, steps: usize, apply: Apply<'_>) {
        while self.entries.len() < steps {
            let link = self.entries.last().map_or(1.0, |&(_, link)| link);
            if link < EXHAUSTED {
                return;
            }
            let [previous, current, next] = &mut self.vectors;
            apply(current, next);
            add_scaled(next, -link, previous);
            let diagonal = dot(next, current);
            add_scaled(next, -diagonal, current);
            self.entries.push((diagonal, to_unit(next)));
            self.vectors.rotate_left(1);
        }
    }

    /// The largest eigenvalue so far of `sign` times the operator, by bisection on Sturm's test.
    pub fn extreme(&self, sign: f64) -> f64 {
        let bounds = |bound: f64| {
            let mut carried = 0.0;
            self.entries.iter().all(|&(diagonal, link)| {
                let pivot = bound - sign * diagonal - carried;
                carried = link * link / pivot;
                pivot > 0.0
            })
        };
        let (mut low, mut high) = (-1.0, 1.0);
        for _ in 0..54 {
            let middle = 0.5 * (low + high);
            *if bounds(middle) { &mut high } else { &mut low } = middle;
        }
        high
    }
}

/// The eigenvalue of largest modulus after at most `steps` of Arnoldi's method, and after two
/// thirds of them. The unit vector `start` becomes a high power of the operator times itself,
/// which is a better start.
pub(super) fn arnoldi(start: &mut [f64], steps: usize, apply: Apply<'_>) -> Result<[c64; 2]> {
    let mut projected = Mat::<f64>::zeros(steps + 1, steps);
    let mut basis = vec![start.to_vec()];
    let exhausted = loop {
        let (step, mut next) = (basis.len() - 1, vec![0.0; start.len()]);
        apply(&basis[step], &mut next);
        let before = dot(&next, &next).sqrt();
        // The second pass removes what rounding left of the first.
        for (row, vector) in basis.iter().enumerate().cycle().take(2 * basis.len()) {
            let share = dot(&next, vector);
            add_scaled(&mut next, -share, vector);
            projected[(row, step)] += share;
        }
        projected[(step + 1, step)] = to_unit(&mut next);
        let exhausted = projected[(step + 1, step)] <= EXHAUSTED * before;
        if exhausted || basis.len() == steps {
            break exhausted;
        }
        basis.push(next);
    };
    let size = basis.len();
    let mut shares = vec![0.0; size];
    shares[0] = 1.0;
    for _ in 0..size {
        let image = |row: usize| {
            (0..size)
                .map(|column| projected[(row, column)] * shares[column])
                .sum()
        };
        shares = (0..size).map(image).collect();
        to_unit(&mut shares);
    }
    start.fill(0.0);
    basis
        .iter()
        .zip(shares)
        .for_each(|(vector, share)| add_scaled(start, share, vector));
    to_unit(start);
    let dominant = |size: usize| {
        let values = eigenvalues(projected.as_ref().submatrix(0, 0, size, size))?;
        let value = values
            .into_iter()
            .max_by(|a, b| modulus(*a).total_cmp(&modulus(*b)));
        value.ok_or_else(unsolved)
    };
    Ok([
        dominant(size)?,
        dominant(if exhausted {
            size
        } else {
            (2 * size).div_ceil(3)
        })?,
    ])
}
