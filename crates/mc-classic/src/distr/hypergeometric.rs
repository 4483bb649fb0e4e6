//! The hypergeometric law.

use mc_simd::{ROUNDER, exp, ln, sqrt};
use rand::distr::Open01;
use rand::{Rng, RngExt};

use super::count_law::{fill_from_table, table_size};
use super::{BulkDistribution, Distribution, LogDensity};
use crate::special::stirling::{deviance, ln_factorial_excess};
use crate::{Error, check};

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
    Ratio(Hat),
}

/// The hat for Stadlober's ratio of uniforms, and a parabola that settles most of its tests.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Hat {
    width: f64,
    /// The log weight of the mean's whole part, and how far the mode's is above it.
    ln_base: f64,
    ln_peak: f64,
    /// Near there, the log weight's first and second derivatives and a bound on its third.
    slope: f64,
    curvature: f64,
    twist: f64,
}

impl Hat {
    fn new(law: &Hypergeometric) -> Self {
        let cells = law.cells(law.base).map(|count| count as f64 + 0.5);
        Self {
            // 2√(2/e) and 3 − 2√(3/e).
            width: 1.715_527_769_921_413_5 * sqrt(law.variance() + 0.5) + 0.898_916_162_058_898_8,
            ln_base: law.ln_weight(law.base),
            ln_peak: ln(law.ratio(law.base)).max(0.0),
            slope: ln(cells[1] / cells[0] * (cells[2] / cells[3])),
            curvature: cells.iter().map(|cell| 1.0 / cell).sum(),
            twist: cells.iter().map(|cell| 1.0 / (cell * cell)).sum(),
        }
    }

    /// Whether the log weight `steps` from the base is at least `level` above the base's, if the
    /// parabola can tell. No cell is smaller than `base`.
    fn compare(&self, base: f64, steps: f64, level: f64) -> Option<bool> {
        let (size, gap) = (
            steps.abs(),
            steps * (self.slope - 0.5 * steps * self.curvature) - level,
        );
        let growth = base / (base - size);
        let margin =
            size * ((size * size + 1.0) * (1.0 / 6.0) * self.twist * growth * growth + 1e-15);
        (size < base && gap.abs() > margin).then_some(gap > 0.0)
    }
}

/// P(k + 1)/P(k), where k is `steps` above the count with these `cells`.
#[inline]
fn step_ratio(cells: [f64; 4], steps: f64) -> f64 {
    (cells[1] - steps) * (cells[2] - steps) / ((cells[0] + steps + 1.0) * (cells[3] + steps + 1.0))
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
        check::count(
            "population_with_feature",
            population_with_feature,
            0,
            population,
        )?;
        check::count("sample_size", sample_size, 0, population)?;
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
        law.method = if law.base < 10 {
            Method::Inversion(exp(law.ln_mass(0)))
        } else {
            Method::Ratio(Hat::new(&law))
        };
        Ok(law)
    }

    fn variance(&self) -> f64 {
        let all = self.population as f64;
        let unmarked = 1.0 - self.marked as f64 / all.max(1.0);
        (self.base as f64 + self.fraction) * unmarked * (all - self.taken as f64)
            / (all - 1.0).max(1.0)
    }

    /// The 2 × 2 table: marked and taken, only marked, only taken, and neither.
    fn cells(&self, k: u64) -> [u64; 4] {
        [
            k,
            self.marked - k,
            self.taken - k,
            self.population - self.marked - self.taken + k,
        ]
    }

    /// P(k + 1)/P(k).
    fn ratio(&self, k: u64) -> f64 {
        step_ratio(self.cells(k).map(|count| count as f64), 0.0)
    }

    /// ln P(k) plus a constant. Each cell of the 2 × 2 table gives a Poisson mass, which needs
    /// only its distance from its mean and so keeps its digits in any population.
    fn ln_weight(&self, k: u64) -> f64 {
        let excess = (i128::from(self.base) - i128::from(k)) as f64 + self.fraction;
        let [both, only_marked, only_taken, neither] = self.cells(k);
        let (unmarked, left) = (self.population - self.marked, self.population - self.taken);
        let cell = |count: u64, excess: f64, row: u64, column: u64| match count as f64 {
            0.0 => -excess,
            count => {
                let mean = row as f64 * column as f64 / self.population as f64;
                -deviance(count, excess, mean / count) - ln_factorial_excess(count)
            }
        };
        cell(both, excess, self.marked, self.taken)
            + cell(only_marked, -excess, self.marked, left)
            + cell(only_taken, -excess, unmarked, self.taken)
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
                let cells = self.cells(0).map(|count| count as f64);
                let (mut k, mut cdf, u) = (0u32, mass, rng.random::<f64>());
                while cdf <= u && u64::from(k) < most && mass > 1e-17 * cdf {
                    mass *= step_ratio(cells, k.into());
                    cdf += mass;
                    k += 1;
                }
                k.into()
            }
            Method::Ratio(hat) => loop {
                let (u, v): (f64, f64) = (rng.sample(Open01), rng.random());
                let steps = (self.fraction + hat.width * (v - 0.5) / u + ROUNDER) - ROUNDER;
                let Some(k) = self
                    .base
                    .checked_add_signed(steps as i64)
                    .filter(|&k| k <= most)
                else {
                    continue;
                };
                let level = 2.0 * ln(u) + hat.ln_peak;
                let verdict = hat.compare(self.base as f64, steps, level);
                if verdict.unwrap_or_else(|| level <= self.ln_weight(k) - hat.ln_base) {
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
            let law = *self;
            out.iter_mut().for_each(|k| *k = law.turn_back(*k));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parabola_never_contradicts_the_exact_weight() {
        for (population, marked, taken) in [
            (40, 20, 20),
            (1000, 150, 150),
            (1 << 40, 1 << 39, 50),
            (9999, 4000, 3000),
        ] {
            let law = Hypergeometric::new(population, marked, taken).unwrap();
            let hat = Hat::new(&law);
            for k in 0..=marked.min(taken) {
                let (exact, base) = (law.ln_weight(k) - hat.ln_base, law.base as f64);
                assert!(exact <= hat.ln_peak + 1e-12);
                assert_ne!(hat.compare(base, k as f64 - base, exact + 1e-9), Some(true));
                assert_ne!(
                    hat.compare(base, k as f64 - base, exact - 1e-9),
                    Some(false)
                );
            }
        }
    }
}
