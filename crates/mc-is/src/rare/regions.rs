//! The regions of an event, fitted to weighted points inside it.

use mc_simd::{exp, slice};

use super::spindle::Spindle;
use crate::Mixture;
use crate::draws::Draws;
use crate::rows::{
    add_scaled, centre, combine, dots, effective_count, gather, norm, normalise, place_of_largest,
    places, product, scale,
};

/// Splitting makes no more regions than this.
const MOST_SPLIT: usize = 24;
/// A region is split where its variance is this much more than noise would make of 1.
const SPLIT_VARIANCE: f64 = 1.5;
/// A region with less of the probability than this is dropped.
const LEAST_MASS: f64 = 1e-4;
/// The share of a region's old mass that it keeps, so that one unlucky round does not lose it.
const MEMORY: f64 = 0.2;
/// The share of the draws that goes to all regions alike, whatever their masses.
const EVEN_SHARE: f64 = 0.2;
/// The least standard deviation that a fit can give.
const NARROWEST: f64 = 1e-6;
/// The share of the draws from the inputs' own law, which bounds the weights.
pub(super) const PLAIN_SHARE: f64 = 0.01;
/// The share from a round Gaussian that reaches as far as the regions do.
const ROUND_SHARE: f64 = 0.03;

#[derive(Clone, Debug)]
pub(super) struct Region {
    /// Its share of the event's probability.
    pub mass: f64,
    /// The mean and the spread of the inputs within it.
    pub shape: Spindle,
}

impl Region {
    /// A Gaussian that gives weights of finite variance. However thin the region looks, it may
    /// go on outwards, where the inputs' density falls as a unit normal's.
    fn safe(&self) -> Spindle {
        Spindle {
            along: self.shape.along.max(1.0),
            across: self.shape.across.max(self.shape.across.sqrt()),
            ..self.shape.clone()
        }
    }

    /// A Gaussian that hugs the region, and so gives most of the efficiency.
    fn tight(&self) -> Spindle {
        Spindle {
            along: 1.2 * self.shape.along,
            ..self.shape.clone()
        }
    }
}

/// With no regions, the proposal is the inputs' own law.
#[derive(Clone, Debug)]
pub(super) struct Regions {
    pub list: Vec<Region>,
    dimension: usize,
}

impl Regions {
    pub fn new(dimension: usize) -> Self {
        Self {
            list: Vec::new(),
            dimension,
        }
    }

    /// The proposal that takes about `tight_share` of its draws from the tight Gaussians.
    pub fn proposal(&self, tight_share: f64) -> Mixture<Spindle> {
        let mut parts = vec![(PLAIN_SHARE, Spindle::round(self.dimension, 1.0))];
        let (mut reach, rest) = (0.0, 1.0 - PLAIN_SHARE - ROUND_SHARE);
        for region in &self.list {
            let share =
                rest * ((1.0 - EVEN_SHARE) * region.mass + EVEN_SHARE / self.list.len() as f64);
            parts.push((share * tight_share, region.tight()));
            parts.push((share * (1.0 - tight_share), region.safe()));
            reach += region.mass * region.shape.radius * region.shape.radius;
        }
        if !self.list.is_empty() {
            let deviation = (1.0 + reach / self.dimension as f64).sqrt();
            parts.push((ROUND_SHARE, Spindle::round(self.dimension, deviation)));
        }
        Mixture::new(parts).expect("the shares are positive")
    }

    /// Moves the regions to these weighted points by expectation-maximisation, splitting those
    /// that fork and merging those that meet. Returns the effective number of points.
    pub fn fit(&mut self, inside: &Draws) -> f64 {
        let most = slice::max(&inside.log_weights);
        let mut weights: Vec<f64> = inside
            .log_weights
            .iter()
            .map(|log| exp(log - most))
            .collect();
        let count = effective_count(&weights);
        // One wild weight must not drag a region away.
        let cap = slice::sum(&weights) / (weights.len() as f64).sqrt();
        weights
            .iter_mut()
            .for_each(|weight| *weight = weight.min(cap));
        normalise(&mut weights);

        if self.list.is_empty() {
            let shape = Spindle::round(self.dimension, 1.0);
            self.list.push(Region { mass: 1.0, shape });
        }
        let mut before = self.list.clone();
        for round in 0..8 {
            let clouds = self.clouds(inside, &weights);
            self.list = clouds
                .iter()
                .zip(&before)
                .map(|(cloud, before)| cloud.fitted(before))
                .collect();
            let unsplit = self.list.len();
            for (index, cloud) in clouds.iter().enumerate() {
                if round < 6
                    && self.list.len() < MOST_SPLIT
                    && let Some([first, second]) = cloud.halves()
                {
                    (self.list[index], before[index]) = (first.clone(), first);
                    self.list.push(second.clone());
                    before.push(second);
                }
            }
            if self.list.len() == unsplit && (round > 0 || unsplit == 1) {
                self.merge(clouds.iter().map(|cloud| cloud.count).collect());
                break;
            }
        }
        self.tidy();
        count
    }

    /// Scales the masses to sum to 1, and drops the regions that do not count.
    pub fn tidy(&mut self) {
        let total: f64 = self.list.iter().map(|region| region.mass).sum();
        self.list.iter_mut().for_each(|region| region.mass /= total);
        self.list.retain(|region| region.mass >= LEAST_MASS);
    }

    /// Each region's part of the points.
    fn clouds(&self, inside: &Draws, weights: &[f64]) -> Vec<Cloud> {
        let parts = self.list.iter().map(|region| (region.mass, region.safe()));
        let mixture = Mixture::new(parts).expect("the masses are positive");
        let table = mixture.responsibilities(inside.points(), &mut vec![0.0; inside.len()]);
        let cloud = |shares: &[f64]| {
            let members = places(shares, |share| share > 1e-3);
            let weights = gather(&product(shares, weights), inside.len(), &members);
            Cloud::new(gather(&inside.coordinates, inside.len(), &members), weights)
        };
        table.chunks_exact(inside.len()).map(cloud).collect()
    }

    /// Merges regions whose means are no further apart than their spread and noise explain, given
    /// the effective number of points in each.
    fn merge(&mut self, mut counts: Vec<f64>) {
        for later in (1..self.list.len()).rev() {
            let (mean, mass) = (self.list[later].shape.mean(), self.list[later].mass);
            for earlier in 0..later {
                let region = &mut self.list[earlier];
                let mut gap = region.shape.mean();
                add_scaled(&mut gap, -1.0, &mean);
                let noise = self.dimension as f64 * (1.0 / counts[earlier] + 1.0 / counts[later]);
                if slice::dot(&gap, &gap) < region.shape.across.min(1.0) * (0.5 + noise.min(3.0)) {
                    region.mass += mass;
                    let mut joint = mean;
                    add_scaled(&mut joint, 1.0 - mass / region.mass, &gap);
                    region.shape = centred_at(joint, &region.shape);
                    counts[earlier] += counts[later];
                    self.list.remove(later);
                    break;
                }
            }
        }
    }
}

/// `shape` moved to `mean`.
pub(super) fn centred_at(mut mean: Vec<f64>, shape: &Spindle) -> Spindle {
    let radius = norm(&mean);
    if radius > 0.0 {
        scale(&mut mean, 1.0 / radius);
    } else {
        mean.clone_from(&shape.axis);
    }
    Spindle {
        axis: mean,
        radius,
        ..*shape
    }
}

/// Weighted points, measured from their mean.
struct Cloud {
    mean: Vec<f64>,
    gaps: Vec<f64>,
    /// They sum to 1, and summed to `mass`.
    weights: Vec<f64>,
    mass: f64,
    /// The effective number of points.
    count: f64,
}

impl Cloud {
    fn new(mut gaps: Vec<f64>, mut weights: Vec<f64>) -> Self {
        let mass = normalise(&mut weights);
        let mean = if mass > 0.0 {
            centre(&mut gaps, &weights)
        } else {
            Vec::new()
        };
        Self {
            mean,
            gaps,
            count: effective_count(&weights),
            weights,
            mass,
        }
    }

    fn variance_along(&self, direction: &[f64]) -> f64 {
        let heights = combine(&self.gaps, direction);
        slice::dot(&product(&heights, &heights), &self.weights)
    }

    /// The region that these points show, keeping from `before` what they are too few to correct.
    fn fitted(&self, before: &Region) -> Region {
        let mass = MEMORY * before.mass + (1.0 - MEMORY) * self.mass;
        let old = &before.shape;
        if self.mass == 0.0 {
            return Region {
                mass,
                shape: old.clone(),
            };
        }
        let others = self.mean.len() as f64 - 1.0;
        let rows = self.gaps.chunks_exact(self.weights.len());
        let spread: f64 = rows
            .map(|row| slice::dot(&product(row, row), &self.weights))
            .sum();

        // James and Stein's shrinkage of the move across the old axis, where noise adds up.
        let mut mean = self.mean.clone();
        if old.radius > 0.0 {
            let mut sideways = mean.clone();
            add_scaled(&mut sideways, -slice::dot(&mean, &old.axis), &old.axis);
            let noise = others * old.across * old.across / self.count;
            let kept = noise / slice::dot(&sideways, &sideways);
            add_scaled(&mut mean, -kept.min(1.0), &sideways);
        }
        let mut shape = centred_at(mean, old);
        let along = self.variance_along(&shape.axis);
        // The old spread counts as two points, and the mean has used up one.
        let deviation = |variance: f64, old: f64| {
            ((self.count * variance + 2.0 * old * old) / (self.count + 1.0))
                .sqrt()
                .max(NARROWEST)
        };
        shape.along = deviation(along, old.along);
        if others > 0.0 {
            shape.across = deviation((spread - along).max(0.0) / others, old.across);
        }
        Region { mass, shape }
    }

    /// The regions on each side of the mean, if the points spread too far in some direction.
    fn halves(&self) -> Option<[Region; 2]> {
        if self.count < 12.0 {
            return None;
        }
        // Power iteration, from the point with the most weight for its distance.
        let len = self.weights.len();
        let mut pulls = vec![0.0; len];
        for row in self.gaps.chunks_exact(len) {
            add_scaled(&mut pulls, 1.0, &product(row, row));
        }
        let pulls = product(&pulls, &self.weights);
        let mut direction = gather(&self.gaps, len, &[place_of_largest(&pulls)]);
        for _ in 0..12 {
            direction = dots(
                &self.gaps,
                &product(&combine(&self.gaps, &direction), &self.weights),
            );
            let length = norm(&direction).max(f64::MIN_POSITIVE);
            scale(&mut direction, 1.0 / length);
        }
        // The edge of the Marchenko-Pastur law.
        let noise = 1.0 + (self.mean.len() as f64 / self.count).sqrt();
        if self.variance_along(&direction) <= SPLIT_VARIANCE * noise * noise {
            return None;
        }
        let heights = combine(&self.gaps, &direction);
        let side = |sign: f64| {
            let on_side =
                |(height, weight): (&f64, &f64)| if sign * height > 0.0 { *weight } else { 0.0 };
            let mut weights: Vec<f64> = heights.iter().zip(&self.weights).map(on_side).collect();
            let mass = self.mass * normalise(&mut weights);
            let mut mean = self.mean.clone();
            add_scaled(&mut mean, slice::dot(&heights, &weights), &direction);
            Region {
                mass,
                shape: centred_at(mean, &Spindle::round(direction.len(), 1.0)),
            }
        };
        Some([side(1.0), side(-1.0)])
    }
}
