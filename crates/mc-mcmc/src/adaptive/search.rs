//! The start of warm-up: one chain finds the bulk of the target and its local shape.
//!
//! Slice sweeps find each direction's scale, however large or small. Between sweeps, second
//! differences turn the directions until they are uncorrelated. That takes d² evaluations, where
//! learning the same from draws takes hundreds of times as many.

use faer::Mat;
use mc_rng::AnyRng;
use mc_simd::sqrt;
use serde::{Deserialize, Serialize};

use super::MOST_STEPS;
use super::line::{self, Growth, WIDTH};
use super::shape::{MAX_DENSE, Shape};
use super::site::Site;
use crate::Error;

const MOST_STAGES: usize = 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Search {
    shape: Shape,
    /// The slices' widths along the shape's directions.
    widths: Vec<f64>,
    /// Whether the shape has come from second differences.
    is_measured: bool,
    updates: usize,
    /// The highest log density in earlier stages, and in this one.
    peaks: [f64; 2],
}

impl Search {
    pub(super) fn new(position: &[f64]) -> Self {
        Self {
            shape: Shape::unit(position),
            widths: vec![1.0; position.len()],
            is_measured: false,
            updates: 0,
            peaks: [f64::NEG_INFINITY; 2],
        }
    }

    pub(super) fn suits(&self, dimension: usize) -> bool {
        self.shape.suits(dimension) && self.widths.len() == dimension && self.updates < MOST_STEPS
    }

    /// The updates between two measurements of the curvature.
    pub(super) fn stage_length(dimension: usize) -> usize {
        dimension
            * if dimension > MAX_DENSE {
                3
            } else {
                (dimension / 10).max(3)
            }
    }

    /// Updates one direction, and says whether the search is over.
    pub(super) fn advance(
        &mut self,
        site: &mut Site<'_>,
        rng: &mut AnyRng<'_>,
    ) -> Result<bool, Error> {
        let dimension = self.widths.len();
        let direction = self.updates % dimension;
        self.climb(direction, site, rng)?;
        self.peaks[1] = self.peaks[1].max(site.log_density);
        self.updates += 1;

        let stage_length = Self::stage_length(dimension);
        if !self.updates.is_multiple_of(stage_length) {
            return Ok(false);
        }
        // In the bulk of a normal, the log density has the standard deviation √(d/2).
        let [earlier, latest] = self.peaks;
        let is_climbing = latest - earlier > 2.0 + sqrt(2.0 * dimension as f64);
        self.peaks = [earlier.max(latest), f64::NEG_INFINITY];
        if !is_climbing || self.updates >= MOST_STAGES * stage_length {
            return Ok(true);
        }
        self.is_measured = false;
        self.absorb_widths();
        if dimension <= MAX_DENSE {
            self.measure_curvature(site)?;
        }
        self.shape.check_bounded()?;
        Ok(false)
    }

    /// Updates one direction, again and again while the density leaps. A slice far below the bulk
    /// is vast, and a scale parameter left anywhere in it would make all the others look flat.
    fn climb(
        &mut self,
        direction: usize,
        site: &mut Site<'_>,
        rng: &mut AnyRng<'_>,
    ) -> Result<(), Error> {
        const LEAP: f64 = 6.0;
        let (width, mut left) = (&mut self.widths[direction], 1);
        site.propose();
        for _ in 0..1000 {
            let before = site.log_density;
            let found = line::update(site, &self.shape, direction, *width, Growth::Doubling, rng)?;
            let is_close = (0.1..10.0).contains(&(found / *width));
            *width = if is_close {
                *width * sqrt(found / *width)
            } else {
                found
            };
            left = if site.log_density - before > LEAP {
                3
            } else {
                left - 1
            };
            if left == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Makes the slices' widths the shape's scales. They are noisy, so a measured scale stands
    /// unless they contradict it.
    fn absorb_widths(&mut self) {
        let scale = |width: &f64| match width / WIDTH {
            0.3..3.0 if self.is_measured => 1.0,
            scale => scale,
        };
        self.shape
            .rescale(&self.widths.iter().map(scale).collect::<Vec<_>>());
        self.widths.fill(WIDTH);
    }

    /// Sets the shape to that of the normal with the target's slope and curvature at the position.
    fn measure_curvature(&mut self, site: &mut Site<'_>) -> Result<(), Error> {
        // Steps this long, in standard deviations, see past rounding and a solver's noise.
        const STEP: f64 = 0.5;
        let (dimension, here) = (self.widths.len(), site.log_density);
        // The first and the negated second derivative along the sum of some directions.
        let mut derivatives = |directions: &[usize]| -> Result<(f64, f64), Error> {
            let mut rises = [STEP, -STEP];
            for rise in &mut rises {
                let proposal = site.propose();
                directions
                    .iter()
                    .for_each(|&direction| self.shape.displace_along(direction, *rise, proposal));
                *rise = site.evaluate()? - here;
            }
            Ok((
                (rises[0] - rises[1]) / (2.0 * STEP),
                -(rises[0] + rises[1]) / (STEP * STEP),
            ))
        };
        let along: Vec<(f64, f64)> = (0..dimension)
            .map(|index| derivatives(&[index]))
            .collect::<Result<_, _>>()?;
        // A direction that is flat, hollow or cut off keeps the slices' scale.
        let is_curved = |index: usize| (1e-2..1e6).contains(&along[index].1);
        let scales: Vec<f64> = (0..dimension)
            .map(|index| {
                if is_curved(index) {
                    1.0 / sqrt(along[index].1)
                } else {
                    1.0
                }
            })
            .collect();
        let mut precision = Mat::identity(dimension, dimension);
        for row in (0..dimension).filter(|&row| is_curved(row)) {
            for column in (0..row).filter(|&column| is_curved(column)) {
                let mixed = (derivatives(&[row, column])?.1 - along[row].1 - along[column].1) / 2.0;
                if mixed.is_finite() {
                    precision[(row, column)] = mixed * scales[row] * scales[column];
                    precision[(column, row)] = precision[(row, column)];
                }
            }
        }

        self.shape.mean.copy_from_slice(site.position);
        self.shape.rescale(&scales);
        let mut turn = Shape::unit(&vec![0.0; dimension]);
        for shape in [&mut self.shape, &mut turn] {
            shape.stretch(&precision, |curvature| {
                1.0 / sqrt(curvature.abs().max(1e-10))
            });
        }
        // Newton's step to the centre, in the new coordinates.
        let slope = |index: usize| {
            if is_curved(index) {
                along[index].0 * scales[index]
            } else {
                0.0
            }
        };
        let mut step = vec![0.0; dimension];
        turn.displace(&(0..dimension).map(slope).collect::<Vec<_>>(), &mut step);
        let mut centre = site.position.to_vec();
        self.shape.displace(&step, &mut centre);
        self.shape.mean = centre;
        self.is_measured = true;
        Ok(())
    }

    /// The shape found, centred where the chain is unless the measured centre is plausible.
    pub(super) fn finish(mut self, position: &[f64]) -> Shape {
        self.absorb_widths();
        let square = self.shape.whiten(position, &mut self.widths);
        if !(self.is_measured && square < 10.0 + 3.0 * position.len() as f64) {
            self.shape.mean.copy_from_slice(position);
        }
        self.shape
    }
}
