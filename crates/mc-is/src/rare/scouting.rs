//! Looking for regions of the event that the levels did not lead to.

use mc_classic::special::normal_survival;
use mc_simd::{exp, ln, normal_ln_cdf, normal_quantile, slice};

use super::System;
use super::regions::{Region, Regions, centred_at};
use super::spindle::Spindle;
use crate::draws::Draws;
use crate::rows::{
    add_scaled, combine, dots, norm, normalise, place_of_largest, places, product, scale,
};
use crate::session::{Outcome, Session};

/// Scouting stops at this many regions.
const MOST_REGIONS: usize = 256;
/// The step for a slope, in standard deviations: long enough to see past a solver's noise.
const DIFFERENCE: f64 = 0.01;
/// No input is looked for further out; its tail probability would not fit an `f64`.
const FURTHEST: f64 = 37.0;

/// Spends evaluations until the session has used `limit` at most.
pub(super) struct Scouting<'s, 'r, 'a> {
    pub system: &'s System<'r, 'a>,
    pub limit: u64,
}

impl Scouting<'_, '_, '_> {
    /// Draws `count` scouts from a wide Gaussian, and adds a region for each that lands in the
    /// event away from those known, whose probability has the logarithm `log_known`.
    ///
    /// A half-space at distance β is hit with probability Φ(−β/deviation) in any dimension,
    /// whatever the limit state does on the way there. Returns false if regions were still being
    /// found when the evaluations or the room for them ran out.
    pub fn extend(
        &self,
        session: &mut Session<'_, '_>,
        regions: &mut Regions,
        log_known: Option<f64>,
        count: u64,
    ) -> Outcome<bool> {
        let distance = log_known.map_or(0.0, |log| {
            -normal_quantile(exp(log).clamp(normal_survival(FURTHEST), 0.5))
        });
        let mut deviation = if log_known.is_some() {
            (distance / 2.0 + 0.25).max(1.5)
        } else {
            2.5
        };
        let (mut log_unit, mut is_done) = (log_known, true);
        while session.used + count <= self.limit && (log_unit.is_some() || deviation <= 5.0) {
            let mut scouts = self.hits(session, deviation, count)?;
            let is_crowded = scouts.len() as u64 > count / 4;
            if log_unit.is_none() {
                if scouts.len() == 0 {
                    deviation *= 2.0;
                    continue;
                }
                regions.list.clear();
            }
            for region in &regions.list {
                // The mean of a region that spans several forks lies short of them all.
                scouts = beyond(
                    &scouts,
                    &region.shape.axis,
                    region.shape.radius.max(distance),
                );
            }
            let known = regions.list.len();
            self.follow(session, regions, scouts, &mut log_unit, count)?;
            // Where regions are many, a scout in one is often in another too, and is passed over.
            is_done = regions.list.len() < (known + 3).min(MOST_REGIONS);
            if regions.list.len() < known + 3 {
                break;
            } else if is_crowded {
                deviation = (0.85 * deviation).max(1.2);
            }
        }
        regions.tidy();
        Ok(is_done)
    }

    /// Adds the regions that `scouts` lie in, with masses in units of e^`log_unit`, until they run
    /// out or `patience` evaluations have led nowhere.
    fn follow(
        &self,
        session: &mut Session<'_, '_>,
        regions: &mut Regions,
        mut scouts: Draws,
        log_unit: &mut Option<f64>,
        patience: u64,
    ) -> Outcome {
        let mut wasted = 0;
        while scouts.len() > 0 && wasted < patience && regions.list.len() < MOST_REGIONS {
            let (before, mut squares) = (session.used, vec![0.0; scouts.len()]);
            for row in scouts.points().coordinates() {
                add_scaled(&mut squares, -1.0, &product(row, row));
            }
            let nearest = place_of_largest(&squares);
            let (scout, value) = (scouts.points().point(nearest), scouts.values[nearest]);
            let point = match self.nearest_point(session, scout.clone(), value)? {
                Some(point) => point,
                None => mean_near(&scouts, &scout),
            };
            let mut shape = centred_at(point, &Spindle::round(scout.len(), 1.0));
            let log_mass = normal_ln_cdf(-shape.radius);
            scouts = scouts.select(&Vec::from_iter(
                (0..scouts.len()).filter(|&place| place != nearest),
            ));
            scouts = beyond(&scouts, &shape.axis, shape.radius);

            // The mean of a normal tail lies this far past its edge.
            shape.radius += 1.0 / (shape.radius + 1.0);
            let is_known = |region: &Region| {
                let mut gap = region.shape.mean();
                add_scaled(&mut gap, -shape.radius, &shape.axis);
                norm(&gap) < 1.0
            };
            let log_share = log_mass - *log_unit.get_or_insert(log_mass);
            if log_share < ln(1e-4) || regions.list.iter().any(is_known) {
                wasted += (session.used - before).max(patience / 32 + 1);
            } else {
                // A half-space can far overstate a curved region, and must not crowd out the rest.
                regions.list.push(Region {
                    mass: exp(log_share.min(0.0)),
                    shape,
                });
            }
        }
        Ok(())
    }

    fn hits(&self, session: &mut Session<'_, '_>, deviation: f64, count: u64) -> Outcome<Draws> {
        let mut draws = Draws::new(
            session,
            &Spindle::round(self.system.dimension, deviation),
            count,
        );
        self.system.evaluate(session, &mut draws)?;
        Ok(draws.select(&places(&draws.values, |value| value <= 0.0)))
    }

    /// The point nearest the origin where the limit state is 0, as seen from `point`, where it is
    /// `value`: a few steps of Hasofer and Lind's iteration. There is none without a slope.
    fn nearest_point(
        &self,
        session: &mut Session<'_, '_>,
        mut point: Vec<f64>,
        mut value: f64,
    ) -> Outcome<Option<Vec<f64>>> {
        let (dimension, mut found) = (point.len(), None);
        for _ in 0..4 {
            if session.used + dimension as u64 >= self.limit {
                break;
            }
            let mut slope = self.nudged(session, &point, dimension, DIFFERENCE)?;
            slope
                .iter_mut()
                .for_each(|slope| *slope = (*slope - value) / DIFFERENCE);
            let steepness = norm(&slope);
            let radius =
                (value - slope.iter().zip(&point).map(|(a, b)| a * b).sum::<f64>()) / steepness;
            if !(radius > 0.0 && radius < FURTHEST) {
                break;
            }
            point = slope;
            scale(&mut point, -radius / steepness);
            found = Some(point.clone());
            value = self.nudged(session, &point, 1, 0.0)?[0];
            if !value.is_finite() || value.abs() < 0.05 * steepness {
                break;
            }
        }
        Ok(found)
    }

    /// The limit state at `point` with each of its first `count` coordinates moved by `step`.
    fn nudged(
        &self,
        session: &mut Session<'_, '_>,
        point: &[f64],
        count: usize,
        step: f64,
    ) -> Outcome<Vec<f64>> {
        let (mut values, room) = (Vec::new(), self.system.room() as usize);
        for start in (0..count).step_by(room) {
            let len = room.min(count - start);
            let mut draws = Draws {
                dimension: point.len(),
                first: session.take(len as u64),
                coordinates: point
                    .iter()
                    .flat_map(|&x| std::iter::repeat_n(x, len))
                    .collect(),
                log_weights: vec![0.0; len],
                values: Vec::new(),
            };
            (0..len).for_each(|place| draws.coordinates[(start + place) * len + place] += step);
            self.system.evaluate(session, &mut draws)?;
            values.append(&mut draws.values);
        }
        Ok(values)
    }
}

/// The scouts that a half-space at this distance along `axis` does not account for.
fn beyond(scouts: &Draws, axis: &[f64], distance: f64) -> Draws {
    if scouts.len() == 0 {
        return scouts.clone();
    }
    scouts.select(&places(&combine(&scouts.coordinates, axis), |height| {
        height < distance - 0.5
    }))
}

/// Where a region without a slope lies: the mean of the scouts that point the way that `leader`
/// does, no further out than it.
fn mean_near(scouts: &Draws, leader: &[f64]) -> Vec<f64> {
    let least = slice::dot(leader, leader) / leader.len() as f64;
    let heights = combine(&scouts.coordinates, leader);
    let mut shares: Vec<f64> = heights
        .iter()
        .map(|&height| f64::from(height >= 0.99 * least))
        .collect();
    normalise(&mut shares);
    let mut mean = dots(&scouts.coordinates, &shares);
    let shrink = (norm(leader) / norm(&mean)).min(1.0);
    scale(&mut mean, shrink);
    mean
}
