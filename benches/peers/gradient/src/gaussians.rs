//! Two centred normal targets that are hard without a good mass matrix.

use mc_mcmc::prelude::*;
use mc_posteriors::Model;

/// A normal with this precision matrix.
#[derive(Debug)]
pub enum Gaussian {
    Diagonal(Vec<f64>),
    Dense(Vec<Vec<f64>>),
}

/// Precisions for standard deviations that are evenly spaced in log, from 1/`reach` to `reach`.
fn precisions(dimension: usize, reach: f64) -> Vec<f64> {
    let power = |axis| 2.0 - 4.0 * axis as f64 / (dimension - 1) as f64;
    (0..dimension).map(|axis| reach.powf(power(axis))).collect()
}

/// Four running sums let the compiler vectorise this.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

impl Gaussian {
    /// Independent coordinates, with standard deviations from 0.001 to 1,000.
    pub fn scaled(dimension: usize) -> Self {
        Self::Diagonal(precisions(dimension, 1e3))
    }

    /// Standard deviations from 0.1 to 10, along axes that are turned at random.
    pub fn correlated(dimension: usize) -> Self {
        let mut rng = SimdRng::seed_from_u64(1);
        let mut axes: Vec<Vec<f64>> = Vec::new();
        for _ in 0..dimension {
            let mut axis = vec![0.0; dimension];
            StandardNormal.fill(&mut rng, &mut axis);
            for earlier in &axes {
                let overlap = dot(earlier, &axis);
                axis.iter_mut()
                    .zip(earlier)
                    .for_each(|(x, u)| *x -= overlap * u);
            }
            let length = dot(&axis, &axis).sqrt();
            axes.push(axis.iter().map(|x| x / length).collect());
        }
        let precisions = precisions(dimension, 10.0);
        let entry = |i: usize, j: usize| {
            axes.iter()
                .zip(&precisions)
                .map(|(u, p)| u[i] * p * u[j])
                .sum()
        };
        Self::Dense(
            (0..dimension)
                .map(|i| (0..dimension).map(|j| entry(i, j)).collect())
                .collect(),
        )
    }
}

impl Model for Gaussian {
    fn dimension(&self) -> usize {
        match self {
            Self::Diagonal(precisions) => precisions.len(),
            Self::Dense(rows) => rows.len(),
        }
    }

    fn names(&self) -> Vec<String> {
        (1..=self.dimension())
            .map(|index| format!("x[{index}]"))
            .collect()
    }

    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        match self {
            Self::Diagonal(precisions) => {
                for ((slope, precision), x) in gradient.iter_mut().zip(precisions).zip(x) {
                    *slope = -precision * x;
                }
            }
            Self::Dense(rows) => {
                for (slope, row) in gradient.iter_mut().zip(rows) {
                    *slope = -dot(row, x);
                }
            }
        }
        0.5 * dot(x, gradient)
    }

    fn to_natural(&self, x: &[f64], natural: &mut [f64]) {
        natural.copy_from_slice(x);
    }
}
