//! Radon with an intercept for each county, on the coordinates z, β₁, β₂, μ_α, ln σ_α and ln σ_y.

use super::terms::{ScalePrior, normal};
use super::{Model, names};
use crate::{Data, Error};

const HOMES: usize = 4;

/// A few homes of one county, so that their loop vectorises. Places left over hold zeros.
#[derive(Debug, Default)]
struct Homes {
    county: usize,
    present: [f64; HOMES],
    uranium: [f64; HOMES],
    floor: [f64; HOMES],
    radon: [f64; HOMES],
}

#[derive(Debug)]
pub(super) struct Radon {
    groups: Vec<Homes>,
    counties: usize,
    homes: usize,
}

impl Radon {
    pub fn new(data: &Data) -> Result<Self, Error> {
        let county = data.indices("county_idx", "N", "J")?;
        let uranium = data.vector("log_uppm", "N")?;
        let floor = data.vector("floor_measure", "N")?;
        let radon = data.vector("log_radon", "N")?;
        let mut order: Vec<usize> = (0..county.len()).collect();
        order.sort_by_key(|&home| county[home]);
        let group = |homes: &[usize]| {
            let mut group = Homes {
                county: county[homes[0]],
                ..Homes::default()
            };
            for (place, &home) in homes.iter().enumerate() {
                group.present[place] = 1.0;
                group.uranium[place] = uranium[home];
                group.floor[place] = floor[home];
                group.radon[place] = radon[home];
            }
            group
        };
        let by_county = order.chunk_by(|&a, &b| county[a] == county[b]);
        let groups = by_county
            .flat_map(|homes| homes.chunks(HOMES))
            .map(group)
            .collect();
        Ok(Self {
            groups,
            counties: data.count_up_to("J", county.len())?,
            homes: county.len(),
        })
    }

    fn split<'a>(&self, x: &'a [f64]) -> (&'a [f64], [f64; 5]) {
        let (z, shared) = x.split_at(self.counties);
        (
            z,
            shared
                .try_into()
                .expect("five coordinates follow the counties'"),
        )
    }
}

impl Model for Radon {
    fn dimension(&self) -> usize {
        self.counties + 5
    }

    fn names(&self) -> Vec<String> {
        let shared = ["beta[1]", "beta[2]", "mu_alpha", "sigma_alpha", "sigma_y"];
        names(&[], ("alpha", self.counties), &shared)
    }

    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let (z, [beta1, beta2, mu, log_sigma_alpha, log_sigma_y]) = self.split(x);
        let (sigma_alpha, sigma_y) = (log_sigma_alpha.exp(), log_sigma_y.exp());
        let (by_county, by_shared) = gradient.split_at_mut(self.counties);

        by_county.fill(0.0);
        let mut sums = [[0.0; HOMES]; 3];
        for homes in &self.groups {
            let alpha = mu + sigma_alpha * z[homes.county];
            let mut residuals = [0.0; HOMES];
            for (place, residual) in residuals.iter_mut().enumerate() {
                let (uranium, floor) = (homes.uranium[place], homes.floor[place]);
                *residual = homes.radon[place]
                    - alpha * homes.present[place]
                    - (beta1 * uranium + beta2 * floor);
                sums[0][place] += *residual * *residual;
                sums[1][place] += *residual * uranium;
                sums[2][place] += *residual * floor;
            }
            by_county[homes.county] +=
                (residuals[0] + residuals[2]) + (residuals[1] + residuals[3]);
        }

        let (precision, homes) = (1.0 / (sigma_y * sigma_y), self.homes as f64);
        let [squares, by_beta1, by_beta2] = sums.map(|sum| sum.iter().sum::<f64>() * precision);
        let (mut z_squares, mut by_mu, mut by_sigma_alpha) = (0.0, 0.0, 0.0);
        for (gradient, z) in by_county.iter_mut().zip(z) {
            let pull = *gradient * precision;
            z_squares += z * z;
            by_mu += pull;
            by_sigma_alpha += pull * z;
            *gradient = sigma_alpha * pull - z;
        }

        let terms = [
            (by_beta1, normal(beta1, 10.0)),
            (by_beta2, normal(beta2, 10.0)),
            (by_mu, normal(mu, 10.0)),
            (
                by_sigma_alpha * sigma_alpha,
                ScalePrior::HalfNormal(1.0).at(log_sigma_alpha, sigma_alpha),
            ),
            (
                squares - homes,
                ScalePrior::HalfNormal(1.0).at(log_sigma_y, sigma_y),
            ),
        ];
        by_shared.copy_from_slice(&terms.map(|(from_data, (_, slope))| from_data + slope));
        let priors: f64 = terms.iter().map(|(_, (prior, _))| prior).sum();
        priors - 0.5 * (squares + z_squares) - homes * log_sigma_y
    }

    fn to_natural(&self, x: &[f64], natural: &mut [f64]) {
        let (z, [beta1, beta2, mu, log_sigma_alpha, log_sigma_y]) = self.split(x);
        let sigma_alpha = log_sigma_alpha.exp();
        for (alpha, z) in natural.iter_mut().zip(z) {
            *alpha = mu + sigma_alpha * z;
        }
        natural[self.counties..].copy_from_slice(&[
            beta1,
            beta2,
            mu,
            sigma_alpha,
            log_sigma_y.exp(),
        ]);
    }
}
