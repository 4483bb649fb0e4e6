//! The hypergeometric law.

use mc_simd::{exp, ln, sqrt};
use rand::distr::Open01;
use rand::{Rng, RngExt};

use super::count_law::{fill_from_table, table_size};
use super::{BulkDistribution, Distribution, LogDensity};
use crate::Error;
use crate::error::check_count;
use crate::special::stirling::{deviance, ln_factorial_excess};

/// The hypergeometric law: how many marked items are in a sample taken without replacement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hypergeometric {
    population: u64,
    /// The table is turned so that these two are at most half the population.
    marked: u64,
    taken: u64,
    /// The count asked for is `origin` plus the turned one, or minus it if `falling`.
    origin: u64,
    falling: bool,
    /// The mean's whole part and its fraction.
    base: u64,
    fraction: f64,
    method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    /// Summing the masses, from this one at 0.
    Inversion(f64),
    /// Stadlober's ratio of uniforms, with the hat's width and the log weight of the mode.
    Ratio { width: f64, peak: f64 },
}

impl Hypergeometric {
    /// The law for `sample_size` items out of `total_population_size`, of which
    /// `population_with_feature` are marked.
    ///
    /// # Errors
    ///
    /// If the marked items or the sample outnumber the population.
    pub fn new(
        total_population_size: u64,
        population_with_feature: u64,
        sample_size: u64,
    ) -> Result<Self, Error> {
        let population = total_population_size;
        check_count(
            "population_with_feature",
            population_with_feature,
            0,
            population,
        )?;
        check_count("sample_size", sample_size, 0, population)?;
        let marked = population_with_feature.min(population - population_with_feature);
        let taken = sample_size.min(population - sample_size);
        let (origin, falling) = match (marked < population_with_feature, taken < sample_size) {
            (false, false) => (0, false),
            (true, false) => (sample_size, true),
            (false, true) => (marked, true),
            (true, true) => (sample_size - marked, false),
        };
        let (product, divisor) = (
            u128::from(marked) * u128::from(taken),
            u128::from(population.max(1)),
        );
        let mut law = Self {
            population,
            marked,
            taken,
            origin,
            falling,
            base: (product / divisor) as u64,
            fraction: (product % divisor) as f64 / divisor as f64,
            method: Method::Inversion(1.0),
        };
        law.method = if law.base < 32 {
            Method::Inversion(exp(law.ln_mass(0)))
        } else {
            // 2√(2/e) and 3 − 2√(3/e).
            let width =
                1.715_527_769_921_413_5 * sqrt(law.variance() + 0.5) + 0.898_916_162_058_898_8;
            let peak = law.ln_weight(law.base).max(law.ln_weight(law.base + 1));
            Method::Ratio { width, peak }
        };
        Ok(law)
    }

    fn variance(&self) -> f64 {
        let all = self.population as f64;
        let unmarked = 1.0 - self.marked as f64 / all.max(1.0);
        (self.base as f64 + self.fraction) * unmarked * (all - self.taken as f64)
            / (all - 1.0).max(1.0)
    }

    /// P(k + 1)/P(k).
    fn ratio(&self, k: u64) -> f64 {
        let neither = self.population - self.marked - self.taken + k;
        (self.marked - k) as f64 * (self.taken - k) as f64
            / ((k + 1) as f64 * (neither as f64 + 1.0))
    }

    /// ln P(k) plus a constant. Each cell of the 2 × 2 table gives a Poisson mass, which needs
    /// only its distance from its mean and so keeps its digits in any population.
    fn ln_weight(&self, k: u64) -> f64 {
        let excess = (i128::from(self.base) - i128::from(k)) as f64 + self.fraction;
        let neither = self.population - self.marked - self.taken + k;
        let (unmarked, left) = (self.population - self.marked, self.population - self.taken);
        let cell = |count: u64, excess: f64, row: u64, column: u64| match count as f64 {
            0.0 => -excess,
            count => {
                let mean = row as f64 * column as f64 / self.population as f64;
                -deviance(count, excess, mean / count) - ln_factorial_excess(count)
            }
        };
        cell(k, excess, self.marked, self.taken)
            + cell(self.marked - k, -excess, self.marked, left)
            + cell(self.taken - k, -excess, unmarked, self.taken)
            + cell(neither, excess, unmarked, left)
    }

    fn ln_mass(&self, k: u64) -> f64 {
        let excess = |count: u64| ln_factorial_excess(count as f64);
        let margin = |count: u64| excess(count) + excess(self.population - count);
        (self.ln_weight(k) + margin(self.marked) + margin(self.taken) - excess(self.population))
            .min(0.0)
    }

    fn turn_back(&self, k: u64) -> u64 {
        if self.falling {
            self.origin - k
        } else {
            self.origin + k
        }
    }
}

impl Distribution<u64> for Hypergeometric {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        let most = self.marked.min(self.taken);
        self.turn_back(match self.method {
            Method::Inversion(mut mass) => {
                let (mut k, mut cdf, u) = (0, mass, rng.random::<f64>());
                while cdf <= u && k < most && mass > 1e-17 * cdf {
                    mass *= self.ratio(k);
                    cdf += mass;
                    k += 1;
                }
                k
            }
            Method::Ratio { width, peak } => loop {
                let (u, v): (f64, f64) = (rng.sample(Open01), rng.random());
                let offset = libm::floor(self.fraction + 0.5 + width * (v - 0.5) / u);
                if let Some(k) = self.base.checked_add_signed(offset as i64)
                    && k <= most
                    && 2.0 * ln(u) <= self.ln_weight(k) - peak
                {
                    break k;
                }
            },
        })
    }
}

impl BulkDistribution<u64> for Hypergeometric {
    fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [u64]) {
        let table = (self.base, table_size(self.variance()));
        if fill_from_table(&mut rng, out, table, &|k| self.ratio(k)) {
            out.iter_mut().for_each(|k| *k = self.turn_back(*k));
        } else {
            out.fill_with(|| self.sample(rng));
        }
    }
}

impl LogDensity<u64> for Hypergeometric {
    fn log_density(&self, count: u64) -> f64 {
        let turned = match self.falling {
            true => self.origin.checked_sub(count),
            false => count.checked_sub(self.origin),
        };
        match turned {
            Some(k) if k <= self.marked.min(self.taken) => self.ln_mass(k),
            _ => f64::NEG_INFINITY,
        }
    }
}
