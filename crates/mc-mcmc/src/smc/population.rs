//! Islands of particles: weighing them, resampling them, and the evidence that they give.

use mc_classic::Estimate;
use mc_is::{Resampling, Weights};
use mc_rng::AnyRng;
use mc_simd::{exp, slice, sqrt};
use serde::{Deserialize, Serialize};

use super::tempered::Particle;
use crate::Error;

/// Islands never exchange particles before the end, so their evidences are replicates.
pub(super) const ISLANDS: usize = 16;

#[derive(Serialize, Deserialize)]
pub(super) struct Population {
    /// Island after island.
    pub(super) particles: Vec<Particle>,
    log_evidences: [f64; ISLANDS],
}

impl Population {
    pub(super) fn new(particles: Vec<Particle>) -> Self {
        Self {
            particles,
            log_evidences: [0.0; ISLANDS],
        }
    }

    pub(super) fn island_size(&self) -> usize {
        self.particles.len() / ISLANDS
    }

    /// How many particles have a likelihood above 0.
    pub(super) fn alive(&self) -> usize {
        self.particles
            .iter()
            .filter(|particle| particle.log_likelihood.is_finite())
            .count()
    }

    fn log_weights(&self, increase: f64) -> Vec<f64> {
        self.particles
            .iter()
            .map(|particle| increase * particle.log_likelihood)
            .collect()
    }

    /// The highest power, up to 1, at which the living particles keep `fraction` of their ESS.
    pub(super) fn next_power(&self, power: f64, fraction: f64) -> Result<f64, Error> {
        let wanted = fraction * self.alive() as f64;
        // Floats are ordered as their bits, so bisecting those serves every magnitude.
        const THREE_DIGITS: u64 = 1 << 42;
        let keeps_enough =
            |increase| Ok::<_, Error>(Weights::new(self.log_weights(increase))?.ess() >= wanted);
        if keeps_enough(1.0 - power)? {
            return Ok(1.0);
        }
        let (mut low, mut high) = ((power.next_up() - power).to_bits(), (1.0 - power).to_bits());
        while high - low > THREE_DIGITS {
            let middle = low.midpoint(high);
            match keeps_enough(f64::from_bits(middle))? {
                true => low = middle,
                false => high = middle,
            }
        }
        Ok((power + f64::from_bits(low)).min(1.0))
    }

    /// Raises the power by `increase`, and resamples: within each island, or `across` them in
    /// proportion to their evidences.
    pub(super) fn resample(
        &mut self,
        increase: f64,
        across: bool,
        rng: &mut AnyRng<'_>,
    ) -> Result<(), Error> {
        let (size, log_weights) = (self.island_size(), self.log_weights(increase));
        let mut overall = log_weights.clone();
        for (island, log_evidence) in overall.chunks_exact_mut(size).zip(&self.log_evidences) {
            island
                .iter_mut()
                .for_each(|log_weight| *log_weight += log_evidence);
        }
        let mut parents =
            Weights::new(overall)?.resample(Resampling::Systematic, size * ISLANDS, rng)?;
        for (island, log_weights) in log_weights.chunks_exact(size).enumerate() {
            // An island that has died out counts as 0, and carries on with others' particles.
            if slice::max(log_weights) == f64::NEG_INFINITY {
                self.log_evidences[island] = f64::NEG_INFINITY;
                continue;
            }
            let weights = Weights::new(log_weights)?;
            self.log_evidences[island] += weights.log_normaliser();
            if !across {
                let chosen = weights.resample(Resampling::Systematic, size, rng)?;
                for (parent, index) in parents[island * size..].iter_mut().zip(chosen) {
                    *parent = island * size + index;
                }
            }
        }
        self.particles = parents
            .into_iter()
            .map(|parent| self.particles[parent].clone())
            .collect();
        Ok(())
    }

    /// The mean of the islands' evidences.
    pub(super) fn evidence(&self, evaluations: u64) -> Estimate {
        let (top, count) = (slice::max(&self.log_evidences), ISLANDS as f64);
        let scaled = self
            .log_evidences
            .map(|log_evidence| exp(log_evidence - top));
        let mean = slice::sum(&scaled) / count;
        let scatter = slice::sum(&scaled.map(|evidence| (evidence - mean) * (evidence - mean)));
        Estimate::new(mean, sqrt(scatter / (count * (count - 1.0))), evaluations)
            .with_degrees_of_freedom(count - 1.0)
            .scaled_by_exp(top)
    }

    /// How much the particles still resemble their `earlier` selves: the correlation of their log
    /// likelihoods, and the largest of a coordinate.
    pub(super) fn memory(&self, earlier: &[Particle]) -> (f64, f64) {
        let correlation = |value: &dyn Fn(&Particle) -> f64| {
            let [before, after] = [earlier, &self.particles].map(|particles| {
                let mut values: Vec<f64> = particles.iter().map(value).collect();
                let mean = slice::sum(&values) / values.len() as f64;
                let reach = values
                    .iter()
                    .fold(0.0, |reach, value| (value - mean).abs().max(reach));
                // What varies only by rounding has nothing to forget.
                let scale = if reach > 1e-13 * mean.abs() {
                    1.0 / reach
                } else {
                    0.0
                };
                values
                    .iter_mut()
                    .for_each(|value| *value = (*value - mean) * scale);
                values
            });
            let spread = sqrt(slice::dot(&before, &before) * slice::dot(&after, &after));
            if spread > 0.0 {
                slice::dot(&before, &after) / spread
            } else {
                0.0
            }
        };
        let coordinates = (0..earlier[0].position.len())
            .map(|axis| correlation(&|particle| particle.position[axis]));
        (
            correlation(&|particle| particle.log_likelihood),
            coordinates.fold(0.0, f64::max),
        )
    }
}
