//! GARCH(1, 1), on the coordinates μ, ln α₀, logit α₁ and logit(β₁/(1 − α₁)).

use super::Model;
use super::terms::Share;
use crate::{Data, Error};

#[derive(Debug)]
pub(super) struct Garch {
    y: Vec<f64>,
    first_variance: f64,
}

impl Garch {
    pub fn new(data: &Data) -> Result<Self, Error> {
        Ok(Self {
            y: data.vector("y", "T")?,
            first_variance: data.number("sigma1")?.powi(2),
        })
    }
}

impl Model for Garch {
    fn dimension(&self) -> usize {
        4
    }

    fn names(&self) -> Vec<String> {
        ["mu", "alpha0", "alpha1", "beta1"].map(String::from).into()
    }

    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let (mu, alpha0, first, second) = (x[0], x[1].exp(), Share::new(x[2]), Share::new(x[3]));
        let (alpha1, beta1) = (first.part, first.rest * second.part);

        // The variance's derivatives by μ, α₀, α₁ and β₁ follow the same recursion as it does.
        let (mut variance, mut tangent) = (self.first_variance, [0.0; 4]);
        let (mut deviance, mut by_mean, mut by) = (0.0, 0.0, [0.0; 4]);
        for y in &self.y {
            let residual = y - mu;
            let (square, precision) = (residual * residual, 1.0 / variance);
            deviance += square * precision + variance.ln();
            by_mean += residual * precision;
            let by_variance = 0.5 * precision * (square * precision - 1.0);
            let direct = [-2.0 * alpha1 * residual, 1.0, square, variance];
            for k in 0..4 {
                by[k] += by_variance * tangent[k];
                tangent[k] = direct[k] + beta1 * tangent[k];
            }
            variance = alpha0 + alpha1 * square + beta1 * variance;
        }

        // A uniform law on the triangle makes α₁ Beta(1, 2) and β₁'s share of the rest uniform.
        let (first_prior, first_slope) = first.beta(1.0, 2.0);
        let (second_prior, second_slope) = second.beta(1.0, 1.0);
        gradient.copy_from_slice(&[
            by[0] + by_mean,
            by[1] * alpha0 + 1.0,
            (by[2] - by[3] * second.part) * first.part * first.rest + first_slope,
            by[3] * beta1 * second.rest + second_slope,
        ]);
        x[1] + first_prior + second_prior - 0.5 * deviance
    }

    fn to_natural(&self, x: &[f64], natural: &mut [f64]) {
        let (first, second) = (Share::new(x[2]), Share::new(x[3]));
        natural.copy_from_slice(&[x[0], x[1].exp(), first.part, first.rest * second.part]);
    }
}
