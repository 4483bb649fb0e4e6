//! The non-centred eight schools model, on the coordinates z, μ and ln τ.

use super::terms::{ScalePrior, normal};
use super::{Model, names};
use crate::{Data, Error};

#[derive(Debug)]
pub(super) struct EightSchools {
    effects: Vec<f64>,
    precisions: Vec<f64>,
}

impl EightSchools {
    pub fn new(data: &Data) -> Result<Self, Error> {
        let errors = data.vector_where("sigma", "J", "positive", |error| error > 0.0)?;
        let precisions = errors.iter().map(|error| 1.0 / (error * error)).collect();
        Ok(Self {
            effects: data.vector("y", "J")?,
            precisions,
        })
    }
}

impl Model for EightSchools {
    fn dimension(&self) -> usize {
        self.effects.len() + 2
    }

    fn names(&self) -> Vec<String> {
        names(&[], ("theta", self.effects.len()), &["mu", "tau"])
    }

    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let schools = self.effects.len();
        let (mu, log_tau) = (x[schools], x[schools + 1]);
        let tau = log_tau.exp();
        let (mut squares, mut by_mu, mut by_tau) = (0.0, 0.0, 0.0);
        let data = self.effects.iter().zip(&self.precisions);
        for ((z, gradient), (effect, precision)) in x.iter().zip(&mut *gradient).zip(data) {
            let residual = effect - (mu + tau * z);
            let pull = residual * precision;
            squares += z * z + residual * pull;
            by_mu += pull;
            by_tau += pull * z;
            *gradient = tau * pull - z;
        }
        let (mu_prior, mu_slope) = normal(mu, 5.0);
        let (tau_prior, tau_slope) = ScalePrior::HalfCauchy(5.0).at(log_tau, tau);
        gradient[schools..].copy_from_slice(&[by_mu + mu_slope, tau * by_tau + tau_slope]);
        mu_prior + tau_prior - 0.5 * squares
    }

    fn to_natural(&self, x: &[f64], natural: &mut [f64]) {
        let schools = self.effects.len();
        let (mu, tau) = (x[schools], x[schools + 1].exp());
        for (theta, z) in natural.iter_mut().zip(&x[..schools]) {
            *theta = mu + tau * z;
        }
        natural[schools..].copy_from_slice(&[mu, tau]);
    }
}
