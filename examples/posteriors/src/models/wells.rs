//! Logistic regression of switching wells, with flat priors.

use super::design::{Design, ROWS};
use super::terms::Share;
use super::{Model, names};
use crate::{Data, Error};

#[derive(Debug)]
pub(super) struct Wells(Design);

impl Wells {
    pub fn new(data: &Data) -> Result<Self, Error> {
        let switched = data.vector_where("switched", "N", "0 or 1", |y| y == 0.0 || y == 1.0)?;
        let centred = |key, unit: f64| -> Result<Vec<f64>, Error> {
            let column = data.vector(key, "N")?;
            let mean = column.iter().sum::<f64>() / column.len() as f64;
            Ok(column.iter().map(|value| (value - mean) / unit).collect())
        };
        let (distance, arsenic) = (centred("dist", 100.0)?, centred("arsenic", 1.0)?);
        let both = distance.iter().zip(&arsenic).map(|(d, a)| d * a).collect();
        let education = data
            .vector("educ", "N")?
            .iter()
            .map(|years| years / 4.0)
            .collect();
        let ones = vec![1.0; switched.len()];
        let predictors = [
            ones,
            distance,
            arsenic,
            both,
            data.vector("assoc", "N")?,
            education,
        ];
        Ok(Self(Design::new(&switched, &predictors)))
    }
}

impl Model for Wells {
    fn dimension(&self) -> usize {
        self.0.predictors
    }

    fn names(&self) -> Vec<String> {
        names(&["alpha"], ("beta", 5), &[])
    }

    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        // A padding row adds only a constant.
        let mut terms = [0.0; ROWS];
        self.0.pull_back(x, gradient, |y, log_odds| {
            let mut residuals = [0.0; ROWS];
            for row in 0..ROWS {
                let chance = Share::new(log_odds[row]);
                terms[row] += y[row] * log_odds[row] + chance.log_rest;
                residuals[row] = y[row] - chance.part;
            }
            residuals
        });
        terms.iter().sum()
    }

    fn to_natural(&self, x: &[f64], natural: &mut [f64]) {
        natural.copy_from_slice(x);
    }
}
