//! Five normal linear regressions, on the coordinates β and ln σ.

use super::design::{Block, Design, dot};
use super::terms::{ScalePrior, normal};
use super::{Model, names};
use crate::{Data, Error};

#[derive(Debug)]
pub(super) struct Regression {
    design: Design,
    /// The sd of each coefficient's normal prior, or `None` for a flat one.
    beta_sd: Option<f64>,
    sigma_prior: ScalePrior,
    /// The names of the coefficients that come before `beta`.
    leading: &'static [&'static str],
}

impl Regression {
    /// Flat priors on an intercept and on the coefficients of `predictors`.
    fn with_intercept(y: &[f64], mut predictors: Vec<Vec<f64>>, sigma_prior: ScalePrior) -> Self {
        predictors.insert(0, vec![1.0; y.len()]);
        Self {
            design: Design::new(y, &predictors),
            beta_sd: None,
            sigma_prior,
            leading: &[],
        }
    }

    pub fn kidiq(data: &Data) -> Result<Self, Error> {
        let (score, iq) = (data.vector("kid_score", "N")?, data.vector("mom_iq", "N")?);
        Ok(Self::with_intercept(
            &score,
            vec![iq],
            ScalePrior::HalfCauchy(2.5),
        ))
    }

    pub fn earnings(data: &Data) -> Result<Self, Error> {
        let earnings = data.vector_where("earn", "N", "positive", |earn| earn > 0.0)?;
        let logs: Vec<f64> = earnings.into_iter().map(f64::ln).collect();
        Ok(Self::with_intercept(
            &logs,
            vec![data.vector("height", "N")?],
            ScalePrior::Flat,
        ))
    }

    pub fn nes(data: &Data) -> Result<Self, Error> {
        let column = |key| data.vector(key, "N");
        let ages = column("age_discrete")?;
        let aged = |group| ages.iter().map(|&age| f64::from(age == group)).collect();
        let predictors = vec![
            column("real_ideo")?,
            column("race_adj")?,
            aged(2.0),
            aged(3.0),
            aged(4.0),
            column("educ1")?,
            column("gender")?,
            column("income")?,
        ];
        Ok(Self::with_intercept(
            &column("partyid7")?,
            predictors,
            ScalePrior::Flat,
        ))
    }

    pub fn sblrc(data: &Data) -> Result<Self, Error> {
        let rows = data.matrix("X", "N", "D")?;
        let column = |index: usize| rows.iter().map(|row| row[index]).collect();
        let predictors: Vec<Vec<f64>> = (0..data.count("D")?).map(column).collect();
        Ok(Self {
            design: Design::new(&data.vector("y", "N")?, &predictors),
            beta_sd: Some(10.0),
            sigma_prior: ScalePrior::HalfNormal(10.0),
            leading: &[],
        })
    }

    pub fn autoregression(data: &Data) -> Result<Self, Error> {
        let y = data.vector("y", "T")?;
        let order = data.count_up_to("K", y.len() - 1)?;
        let lags = (1..=order)
            .map(|lag| y[order - lag..y.len() - lag].to_vec())
            .collect();
        let flat = Self::with_intercept(&y[order..], lags, ScalePrior::HalfCauchy(2.5));
        Ok(Self {
            beta_sd: Some(10.0),
            leading: &["alpha"],
            ..flat
        })
    }
}

impl Model for Regression {
    fn dimension(&self) -> usize {
        self.design.predictors + 1
    }

    fn names(&self) -> Vec<String> {
        names(
            self.leading,
            ("beta", self.design.predictors - self.leading.len()),
            &["sigma"],
        )
    }

    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let last = self.design.predictors;
        let (beta, log_sigma) = (&x[..last], x[last]);
        let mut squares = 0.0;
        self.design
            .pull_back(beta, &mut gradient[..last], |y, mean| {
                let residuals: Block = std::array::from_fn(|row| y[row] - mean[row]);
                squares += dot(&residuals, &residuals);
                residuals
            });

        let sigma = log_sigma.exp();
        let (precision, rows) = (1.0 / (sigma * sigma), self.design.rows as f64);
        let (mut log_density, slope) = self.sigma_prior.at(log_sigma, sigma);
        log_density -= 0.5 * squares * precision + rows * log_sigma;
        gradient[last] = slope + squares * precision - rows;
        for (gradient, &beta) in gradient.iter_mut().zip(beta) {
            let (prior, slope) = self.beta_sd.map_or((0.0, 0.0), |sd| normal(beta, sd));
            log_density += prior;
            *gradient = *gradient * precision + slope;
        }
        log_density
    }

    fn to_natural(&self, x: &[f64], natural: &mut [f64]) {
        natural.copy_from_slice(x);
        natural[self.design.predictors] = x[self.design.predictors].exp();
    }
}
