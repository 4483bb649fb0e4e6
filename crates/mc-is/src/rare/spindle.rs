//! A Gaussian with so few parameters that it can be fitted in any dimension.

use mc_classic::distr::StandardNormal;
use mc_classic::{Law, Points, Proposal};
use mc_rng::{AnyRng, BulkDistribution};
use mc_simd::{dispatch, ln};

use crate::rows::combine;

/// A Gaussian centred at `radius` along a unit `axis`, with one standard deviation along that
/// axis and another in every direction across it.
#[derive(Clone, Debug)]
pub(super) struct Spindle {
    pub axis: Vec<f64>,
    pub radius: f64,
    pub along: f64,
    pub across: f64,
}

impl Spindle {
    /// The Gaussian about the origin with this standard deviation in every direction.
    pub fn round(dimension: usize, deviation: f64) -> Self {
        let mut axis = vec![0.0; dimension];
        axis[0] = 1.0;
        Self {
            axis,
            radius: 0.0,
            along: deviation,
            across: deviation,
        }
    }

    pub fn mean(&self) -> Vec<f64> {
        self.axis.iter().map(|x| x * self.radius).collect()
    }
}

impl Law for Spindle {
    fn dimension(&self) -> usize {
        self.axis.len()
    }

    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]) {
        StandardNormal.fill(rng, points);
        let mut shifts = combine(points, &self.axis);
        for shift in &mut shifts {
            *shift = self.radius + (self.along - self.across) * *shift;
        }
        let across = self.across;
        dispatch!(_ => for (row, &slope) in points.chunks_exact_mut(shifts.len()).zip(&self.axis) {
            for (x, shift) in row.iter_mut().zip(&shifts) {
                *x = across * *x + slope * shift;
            }
        });
    }
}

impl Proposal for Spindle {
    fn log_densities(&self, points: Points<'_>, log_densities: &mut [f64]) {
        let others = self.axis.len() as f64 - 1.0;
        let constant = ln(self.along)
            + others * ln(self.across)
            + (others + 1.0) * ln(std::f64::consts::TAU) / 2.0;
        let [along, across] =
            [self.along, self.across].map(|deviation| -0.5 / (deviation * deviation));
        let mut heights = vec![0.0; points.len()];
        let squares = log_densities;
        squares.fill(0.0);
        dispatch!(_ => {
            for (axis, &slope) in self.axis.iter().enumerate() {
                let centre = slope * self.radius;
                let sums = heights.iter_mut().zip(&mut *squares);
                for ((height, square), x) in sums.zip(points.coordinate(axis)) {
                    let gap = x - centre;
                    *height += slope * gap;
                    *square += gap * gap;
                }
            }
            for (square, height) in squares.iter_mut().zip(&heights) {
                *square = across * *square + (along - across) * height * height - constant;
            }
        });
    }
}
