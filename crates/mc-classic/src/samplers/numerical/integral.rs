//! The CDF of a density, by adaptive quadrature.

use alloc::vec::Vec;

use mc_simd::{exp, ln};

use super::Density;
use super::scan::Sample;
use crate::Error;
use crate::special::quadrature::lobatto;

/// Shares of the whole mass: that of a cell that is skipped, the error of one that is not, and
/// that which may be lost at a pole or beyond the last float.
const SKIPPED: f64 = 1e-17;
const CELL_ERROR: f64 = 1e-14;
const LOST: f64 = 2e-12;
/// The most mass between neighbouring floats. Rounding a draw costs half of it.
const MASS_PER_FLOAT: f64 = 6e-11;
const MAX_CELLS: usize = 1 << 20;

pub struct Integral<'a> {
    density: &'a Density<'a>,
    /// Taken from the log density, so that the mass is near 1.
    shift: f64,
    /// The ends of the cells, and the mass up to each.
    edges: Vec<f64>,
    masses: Vec<f64>,
}

impl<'a> Integral<'a> {
    pub fn new(
        density: &'a Density<'a>,
        samples: &[Sample],
        bounds: [f64; 2],
    ) -> Result<Self, Error> {
        // The logarithm of a cell's mass if the density were everywhere that of its higher end.
        let ln_bound = |&[left, right]: &[Sample; 2]| left.1.max(right.1) + ln(right.0 - left.0);
        let shift = samples
            .array_windows()
            .map(ln_bound)
            .fold(f64::MIN, f64::max);
        let mut integral = Self {
            density,
            shift,
            edges: Vec::from([samples[0].0]),
            masses: Vec::from([0.0]),
        };
        let bounds_of_cells = || {
            samples
                .array_windows()
                .map(|cell| exp(ln_bound(cell) - shift))
        };
        let rough: f64 = bounds_of_cells().filter(|mass| !mass.is_nan()).sum();
        check(density, samples, bounds, ln(rough) + shift)?;
        for (&[left, right], bound) in samples.array_windows().zip(bounds_of_cells()) {
            if bound > SKIPPED * rough && !left.1.is_nan() && !right.1.is_nan() {
                let whole = integral.cell(left.0, right.0)?;
                integral.refine([left.0, right.0], whole, CELL_ERROR * rough)?;
            } else {
                integral.push(right.0, 0.0);
            }
        }
        Ok(integral)
    }

    fn cell(&self, from: f64, to: f64) -> Result<f64, Error> {
        let mut failure = None;
        let mass = lobatto(from, to - from, |x| match self.density.ln_at(x.min(to)) {
            Ok(height) if !height.is_nan() => exp(height - self.shift),
            outcome => {
                failure = Some(
                    outcome
                        .err()
                        .unwrap_or_else(|| self.density.refuse("finite", x)),
                );
                0.0
            }
        });
        match failure {
            None if !mass.is_finite() => {
                Err(self.density.refuse("free of narrow, huge peaks", from))
            }
            failure => failure.map_or(Ok(mass), Err),
        }
    }

    fn refine(&mut self, [from, to]: [f64; 2], whole: f64, tolerance: f64) -> Result<(), Error> {
        let middle = from.midpoint(to);
        if middle == from || middle == to {
            self.push(to, whole);
            return Ok(());
        } else if self.edges.len() > MAX_CELLS {
            return Err(self.density.too_rough(middle));
        }
        let (left, right) = (self.cell(from, middle)?, self.cell(middle, to)?);
        if (left + right - whole).abs() > tolerance {
            self.refine([from, middle], left, tolerance)?;
            return self.refine([middle, to], right, tolerance);
        }
        self.push(middle, left);
        self.push(to, right);
        Ok(())
    }

    /// Adds a cell, or lengthens the last one if neither has mass.
    fn push(&mut self, edge: f64, mass: f64) {
        let total = self.total();
        if mass == 0.0 && self.masses.ends_with(&[total, total]) {
            self.edges.pop();
            self.masses.pop();
        }
        self.edges.push(edge);
        self.masses.push(total + mass);
    }

    fn total(&self) -> f64 {
        self.masses[self.masses.len() - 1]
    }

    /// The logarithm of the density's integral.
    pub fn ln_total(&self) -> f64 {
        ln(self.total()) + self.shift
    }

    /// A range that leaves out a negligible mass on each side.
    pub fn range(&self) -> [f64; 2] {
        let first = self
            .masses
            .partition_point(|&mass| mass <= LOST * self.total());
        let last = self
            .masses
            .partition_point(|&mass| mass < (1.0 - LOST) * self.total());
        [self.edges[first - 1], self.edges[last]]
    }

    pub fn cdf(&self, x: f64) -> Result<f64, Error> {
        let cell = self.edges.partition_point(|&edge| edge <= x).max(1) - 1;
        let (start, before) = (self.edges[cell], self.masses[cell]);
        let mass = match self.masses.get(cell + 1) {
            Some(&after) if after > before && x > start => {
                (before + self.cell(start, x)?).min(after)
            }
            _ => before,
        };
        Ok(mass / self.total())
    }
}

/// Refuses a density with mass where it is undefined, past the last float, or on few floats.
fn check(
    density: &Density<'_>,
    samples: &[Sample],
    bounds: [f64; 2],
    ln_total: f64,
) -> Result<(), Error> {
    let share = |height: f64, width: f64| exp(height + ln(width) - ln_total);
    for (end, bound) in [samples[0], samples[samples.len() - 1]]
        .into_iter()
        .zip(bounds)
    {
        if bound.is_infinite() && share(end.1, end.0.abs()) > LOST {
            return Err(density.refuse("falling fast enough to have a finite integral", end.0));
        }
    }
    for (index, &(x, height)) in samples
        .iter()
        .enumerate()
        .filter(|(_, sample)| !sample.1.is_nan())
    {
        // A formula may overflow far out, or fail at one point, if little mass is beside it.
        let (before, after) = samples.split_at(index);
        let runs: [&mut dyn Iterator<Item = &Sample>; 2] =
            [&mut before.iter().rev(), &mut after[1..].iter()];
        for run in runs {
            let mut undefined = run
                .take_while(|sample| sample.1.is_nan())
                .map(|sample| sample.0);
            if let Some(near) = undefined.next() {
                let width = (undefined.last().unwrap_or(near) - x)
                    .abs()
                    .min(x.abs().max(1.0));
                if share(height, width) > LOST {
                    return Err(density.refuse("finite beside its mass", near));
                }
            }
        }
    }
    for &(x, height) in samples {
        if share(height, x.abs().next_up() - x.abs()) > MASS_PER_FLOAT {
            return Err(density.refuse("spread over more floats (shift its variable towards 0)", x));
        }
    }
    Ok(())
}
