//! Fitting a mixture of multivariate t laws to weighted points.

use mc_classic::distr::MultivariateT;
use mc_classic::{Law, Points};
use mc_simd::slice;

use super::components::{Component, halves, resized, without_closest_pair};
use crate::Mixture;
use crate::rows::{
    add_scaled, centre, effective_count, gather, normalise, place_of_largest, places, product,
};

/// Components closer than this, by the measure of [`without_closest_pair`], cover the same ground.
const OVERLAPPING: f64 = 0.3;
/// The components that are sent out in each round to look for a mode.
const EXPLORERS: usize = 2;

/// Points with weights that sum to 1.
pub(super) struct Cloud {
    pub coordinates: Vec<f64>,
    pub weights: Vec<f64>,
    /// The log density that they stand for, at each point.
    pub log_densities: Vec<f64>,
    /// The effective number of draws behind them.
    pub count: f64,
}

impl Cloud {
    fn points(&self) -> Points<'_> {
        Points::new(
            &self.coordinates,
            self.coordinates.len() / self.weights.len(),
        )
    }

    /// Takes `steps` of expectation-maximisation. A component is held towards its old shape by a
    /// few notional points, so it cannot collapse on to the few real ones that it may have.
    pub fn fit(&self, components: &mut [Component], steps: usize) {
        let old = components.to_vec();
        for _ in 0..steps {
            let table = self.responsibilities(components, 0.0).0;
            for ((component, old), shares) in components
                .iter_mut()
                .zip(&old)
                .zip(table.chunks_exact(self.weights.len()))
            {
                let (mass, fitted) = self.fit_one(shares, &old.1);
                component.0 = mass;
                if let Some(fitted) = fitted {
                    component.1 = fitted;
                }
            }
        }
    }

    pub fn mean_log_density(&self, components: &[Component]) -> f64 {
        slice::dot(&self.responsibilities(components, 0.0).1, &self.weights)
    }

    /// Each component's share of each point and the mixture's log density there, with `extra` mass
    /// for each component.
    fn responsibilities(&self, components: &[Component], extra: f64) -> (Vec<f64>, Vec<f64>) {
        // A component that has lost its mass may still win back the points nearest to it.
        let mixture = Mixture::new(
            components
                .iter()
                .map(|(mass, law)| (mass.max(1e-12) + extra, law)),
        );
        let mut logs = vec![0.0; self.weights.len()];
        (
            mixture
                .expect("the masses are positive")
                .responsibilities(self.points(), &mut logs),
            logs,
        )
    }

    /// The mass of the points that a component has these `shares` of, and its next shape.
    fn fit_one(&self, shares: &[f64], old: &MultivariateT) -> (f64, Option<MultivariateT>) {
        let (len, members) = (self.weights.len(), places(shares, |share| share > 1e-4));
        let mut weights = gather(&product(shares, &self.weights), len, &members);
        let mass = normalise(&mut weights);
        if mass == 0.0 {
            return (0.0, None);
        }
        let mut gaps = gather(&self.coordinates, len, &members);
        let location = centre(&mut gaps, &weights);
        let count =
            effective_count(&weights) * (self.count / effective_count(&self.weights)).min(1.0);
        let trust = count / (count + old.dimension() as f64 + 2.0);
        // A t law's covariance exceeds its matrix. This leaves it a little wider than the points.
        let factor = trust / (1.0 + 1.0 / old.nu());
        let rows: Vec<&[f64]> = gaps.chunks_exact(members.len()).collect();
        let mut scale = &old.scale() * (1.0 - trust);
        for (first, row) in rows.iter().enumerate() {
            let weighted = product(row, &weights);
            for (second, other) in rows[..=first].iter().enumerate() {
                scale[[first, second]] += factor * slice::dot(&weighted, other);
                scale[[second, first]] = scale[[first, second]];
            }
            // Keeps the matrix positive definite through rounding.
            scale[[first, first]] *= 1.0 + 1e-13;
        }
        (mass, MultivariateT::new(&location, &scale, old.nu()).ok())
    }

    /// What a needless component adds to the mean log density by chance.
    fn chance(&self) -> f64 {
        let dimension = self.points().dimension() as f64;
        dimension * (dimension + 3.0) / 4.0 / self.count
    }

    /// Rearranges up to `most` components: merges those that overlap, splits those that the points
    /// show to fork, and starts new ones where the density most exceeds the mixture's. A faint mode
    /// has too few points to attract a component by itself.
    pub fn explore(&self, components: &mut Vec<Component>, most: usize) {
        let settled = most - EXPLORERS.min(most / 3);
        while let Some((simpler, distance)) = without_closest_pair(components) {
            if distance > OVERLAPPING + self.chance() && components.len() <= settled {
                break;
            }
            *components = simpler;
        }

        let mut fit = self.mean_log_density(components);
        for index in 0..components.len() {
            let has_points =
                components[index].0 * self.count >= 4.0 * self.points().dimension() as f64;
            if has_points
                && components.len() < settled
                && let Some([first, second]) = halves(&components[index])
            {
                let mut trial = components.clone();
                trial[index] = first;
                trial.push(second);
                self.fit(&mut trial, 2);
                let trial_fit = self.mean_log_density(&trial);
                if trial_fit > fit + self.chance() {
                    (*components, fit) = (trial, trial_fit);
                }
            }
        }

        for _ in 0..EXPLORERS.min(most.saturating_sub(components.len())) {
            let (table, logs) = self.responsibilities(components, 0.1);
            let mut surprises = self.log_densities.clone();
            add_scaled(&mut surprises, -1.0, &logs);
            let place = place_of_largest(&surprises);
            let nearest = &components[place_of_largest(&gather(&table, logs.len(), &[place]))].1;
            let explorer = resized(nearest, &self.points().point(place), 0.7, nearest.nu());
            components.extend(explorer.map(|law| (1.0 / self.count.max(20.0), law)));
        }
    }

    /// Merges the closest components, as long as that costs little more than chance would gain.
    pub fn simplify(&self, components: &mut Vec<Component>) {
        let mut fit = self.mean_log_density(components);
        while let Some((simpler, _)) = without_closest_pair(components) {
            let simpler_fit = self.mean_log_density(&simpler);
            if simpler_fit < fit - (2.0 * self.chance()).min(0.02) {
                break;
            }
            (*components, fit) = (simpler, simpler_fit);
        }
    }
}
