//! A mixture of two normals, on the coordinates μ₁, ln(μ₂ − μ₁), ln σ₁, ln σ₂ and logit θ.

use super::terms::{ScalePrior, Share, normal};
use super::{Model, names};
use crate::{Data, Error};

#[derive(Debug)]
pub(super) struct Mixture {
    y: Vec<f64>,
}

impl Mixture {
    pub fn new(data: &Data) -> Result<Self, Error> {
        Ok(Self {
            y: data.vector("y", "N")?,
        })
    }
}

impl Model for Mixture {
    fn dimension(&self) -> usize {
        5
    }

    fn names(&self) -> Vec<String> {
        names(&["mu[1]", "mu[2]"], ("sigma", 2), &["theta"])
    }

    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let (gap, theta) = (x[1].exp(), Share::new(x[4]));
        let (mu, sigma) = ([x[0], x[0] + gap], [x[2].exp(), x[3].exp()]);
        let per_sigma = sigma.map(f64::recip);
        let log_height = [theta.log_part - x[2], theta.log_rest - x[3]];

        // Sums of 1, z and z² over the points, weighted by each component's share of them.
        let (mut counts, mut sums, mut squares) = ([0.0; 2], [0.0; 2], [0.0; 2]);
        let (mut log_density, theta_slope) = theta.beta(5.0, 5.0);
        for y in &self.y {
            let z = [0, 1].map(|k| (y - mu[k]) * per_sigma[k]);
            let terms = [0, 1].map(|k| log_height[k] - 0.5 * z[k] * z[k]);
            let share = Share::new(terms[0] - terms[1]);
            log_density += terms[0].max(terms[1]) - share.log_part.max(share.log_rest);
            for (k, weight) in [share.part, share.rest].into_iter().enumerate() {
                counts[k] += weight;
                sums[k] += weight * z[k];
                squares[k] += weight * z[k] * z[k];
            }
        }

        let mut by_mu = [0.0; 2];
        for k in 0..2 {
            let (mu_prior, mu_slope) = normal(mu[k], 2.0);
            let (sigma_prior, sigma_slope) = ScalePrior::HalfNormal(2.0).at(x[2 + k], sigma[k]);
            log_density += mu_prior + sigma_prior;
            by_mu[k] = sums[k] * per_sigma[k] + mu_slope;
            gradient[2 + k] = squares[k] - counts[k] + sigma_slope;
        }
        gradient[0] = by_mu[0] + by_mu[1];
        gradient[1] = by_mu[1] * gap + 1.0;
        gradient[4] = counts[0] * theta.rest - counts[1] * theta.part + theta_slope;
        log_density + x[1]
    }

    fn to_natural(&self, x: &[f64], natural: &mut [f64]) {
        let theta = Share::new(x[4]).part;
        natural.copy_from_slice(&[x[0], x[0] + x[1].exp(), x[2].exp(), x[3].exp(), theta]);
    }
}
