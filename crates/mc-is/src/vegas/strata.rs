//! Equal cells of the unit cube, and the share of a pass's points that each gets.

use mc_classic::{Accumulator, Estimate, Warning};
use mc_run::Merge;
use mc_simd::{ROUNDER, dispatch, slice};
use serde::{Deserialize, Serialize};

use crate::rows::rescale;
use crate::session::Part;

/// A cell needs this many points to show its variance.
const LEAST_POINTS: u64 = 2;
/// The share of the other points that goes to all cells alike, in case one has hidden a peak.
const EVEN_SHARE: f64 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct Strata {
    /// How often each axis is halved. The bits of a cell's number give its place on each in turn.
    halvings: Vec<u32>,
    /// The number of points up to and including each cell.
    ends: Vec<u64>,
    /// Each cell's sum of squared deviations over all passes, in units of `unit`², and its degrees
    /// of freedom.
    history: Vec<[f64; 2]>,
    unit: f64,
}

impl Strata {
    /// The most cells, up to `cells`, that halving the axes in turn can make.
    pub fn new(dimension: usize, cells: u64) -> Self {
        let halvings = cells.max(1).ilog2() as usize;
        Self {
            halvings: (0..dimension)
                .map(|axis| ((halvings + dimension - 1 - axis) / dimension) as u32)
                .collect(),
            ends: vec![0; 1 << halvings],
            history: vec![[0.0; 2]; 1 << halvings],
            unit: 0.0,
        }
    }

    /// Shares `len` points among the cells.
    pub fn allocate(&mut self, len: u64) {
        // The power ¾ of the standard deviation: the best is 1, were it known without noise.
        let share = |&[squares, freedom]: &[f64; 2]| {
            let root = (squares / freedom.max(1.0)).sqrt().sqrt();
            root * root.sqrt()
        };
        let mut shares: Vec<f64> = self.history.iter().map(share).collect();
        let cells = shares.len();
        let even = (EVEN_SHARE * slice::sum(&shares) / cells as f64).max(1e-200);
        let mut total = 0.0;
        for share in &mut shares {
            total += *share + even;
            *share = total;
        }
        let spare = len - LEAST_POINTS * cells as u64;
        for (cell, (end, share)) in self.ends.iter_mut().zip(shares).enumerate() {
            *end = LEAST_POINTS * (cell as u64 + 1) + (share / total * spare as f64 + 0.5) as u64;
        }
    }

    /// Moves a block of uniform points, the first of which is `start` in its pass, into their cells.
    pub fn place(&self, start: u64, points: &mut [f64], cells: &mut Vec<f64>) {
        const LAST: f64 = 1f64.next_down();
        let len = points.len() / self.halvings.len();
        cells.clear();
        let first = self.ends.partition_point(|&end| end <= start);
        for (cell, end) in self.ends.iter().enumerate().skip(first) {
            cells.resize(
                (len as u64).min(end - start) as usize,
                ROUNDER + cell as f64,
            );
            if cells.len() == len {
                break;
            }
        }
        dispatch!(_ => {
            let mut shift = 0;
            for (row, &halvings) in points.chunks_exact_mut(len).zip(&self.halvings) {
                if halvings == 0 {
                    break;
                }
                let (mask, width) = ((1u64 << halvings) - 1, 1.0 / f64::from(1 << halvings));
                for (y, cell) in row.iter_mut().zip(&*cells) {
                    let place = f64::from_bits(cell.to_bits() >> shift & mask | ROUNDER.to_bits()) - ROUNDER;
                    let moved = (place + *y) * width;
                    *y = if moved < LAST { moved } else { LAST };
                }
                shift += halvings;
            }
        });
    }

    /// Sums by cell a block of `values`, the first of which is `start` in its pass, and spoils them.
    /// If the pass `counts`, each point's part in its error is kept too.
    pub fn sum(&self, start: u64, values: &mut [f64], cells: &mut Cells, counts: bool) {
        cells.unit = rescale(values);
        cells.first = self.ends.partition_point(|&end| end <= start);
        let (mut rest, mut before) = (
            &mut *values,
            cells.first.checked_sub(1).map_or(0, |cell| self.ends[cell]),
        );
        for &end in &self.ends[cells.first..] {
            let members;
            (members, rest) =
                rest.split_at_mut((rest.len() as u64).min(end - before.max(start)) as usize);
            cells
                .sums
                .push(Cell::of(members, cells.unit / 2.0 / (end - before) as f64));
            before = end;
            if rest.is_empty() {
                break;
            }
        }
        if counts {
            cells.terms.push_block(values);
        }
    }

    /// The result of a whole pass, from which each cell's spread is learnt.
    pub fn absorb(&mut self, cells: &Cells) -> Pass {
        let unit = self.unit.max(cells.unit).max(f64::MIN_POSITIVE);
        let (old, new) = (self.unit / unit, cells.unit / unit);
        for ([squares, freedom], cell) in self.history.iter_mut().zip(&cells.sums) {
            *squares = *squares * old * old + cell.squares * new * new;
            *freedom += cell.count - 1.0;
        }
        self.unit = unit;
        Pass::new(cells.unit, &cells.sums)
    }
}

/// The moments of some values within one cell.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Cell {
    count: f64,
    mean: f64,
    squares: f64,
    /// The sum of the deviations' fourth powers, which need only be rough.
    fourths: f64,
}

impl Cell {
    /// Replaces the values by `factor` times their deviations.
    #[inline]
    fn of(values: &mut [f64], factor: f64) -> Self {
        let count = values.len() as f64;
        let (mean, mut squares, mut fourths) = (values.iter().sum::<f64>() / count, 0.0, 0.0);
        for value in values {
            let deviation = *value - mean;
            let square = deviation * deviation;
            (squares, fourths) = (squares + square, fourths + square * square);
            *value = deviation * factor;
        }
        Self {
            count,
            mean,
            squares,
            fourths,
        }
    }
}

/// What some consecutive points of a pass come to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Cells {
    /// The cell that they start in.
    first: usize,
    /// In multiples of `unit`, the largest magnitude of a value.
    sums: Vec<Cell>,
    unit: f64,
    pub terms: Accumulator,
}

impl Cells {
    pub fn new(terms: Accumulator) -> Self {
        Self {
            first: 0,
            sums: Vec::new(),
            unit: 0.0,
            terms,
        }
    }
}

impl Merge for Cells {
    fn merge(&mut self, mut later: Self) {
        let (small, large) = if self.unit < later.unit {
            (&mut *self, later.unit)
        } else {
            (&mut later, self.unit)
        };
        if small.unit < large {
            let ratio = small.unit / large;
            for cell in &mut small.sums {
                cell.mean *= ratio;
                cell.squares *= ratio * ratio;
                cell.fourths *= (ratio * ratio) * (ratio * ratio);
            }
            small.unit = large;
        }
        let is_split = later.first + 1 == self.first + self.sums.len();
        if let (true, Some(ours), Some(theirs)) =
            (is_split, self.sums.last_mut(), later.sums.first())
        {
            let (count, gap) = (ours.count + theirs.count, theirs.mean - ours.mean);
            ours.squares += theirs.squares + gap * gap * ours.count * theirs.count / count;
            ours.fourths += theirs.fourths;
            (ours.count, ours.mean) = (count, ours.mean + gap * theirs.count / count);
        }
        self.sums
            .extend(later.sums.iter().skip(usize::from(is_split)));
        self.terms.merge(later.terms);
    }
}

impl Part for Cells {
    fn fits(&self, blank: &Self) -> bool {
        let is_sound = |cell: &Cell| {
            (1.0..1e16).contains(&cell.count)
                && cell.mean.abs() < 2.0
                && (0.0..1e17).contains(&cell.squares)
        };
        self.first <= u32::MAX as usize
            && (0.0..=f64::MAX).contains(&self.unit)
            && self.sums.iter().all(is_sound)
            && self.terms.fits(&blank.terms)
    }
}

/// One estimate of the mean over the cube.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pass {
    /// What the other numbers are multiples of; 0 if every value was.
    unit: f64,
    mean: f64,
    variance: f64,
    /// Half the variance of `variance`, which gives Satterthwaite's degrees of freedom.
    doubt: f64,
    points: u64,
}

impl Pass {
    fn new(unit: f64, cells: &[Cell]) -> Self {
        let mut pass = Self {
            unit,
            ..Self::default()
        };
        for cell in cells {
            let weight = 1.0 / (cell.count * (cell.count - 1.0).max(1.0));
            pass.mean += cell.mean;
            pass.variance += cell.squares * weight;
            pass.doubt += 0.5 * cell.fourths * weight * weight;
            pass.points = pass.points.saturating_add(cell.count as u64);
        }
        pass.divided(cells.len() as f64)
    }

    pub fn unstratified(mut values: Vec<f64>) -> Self {
        Self::new(rescale(&mut values), &[Cell::of(&mut values, 0.0)])
    }

    fn divided(self, divisor: f64) -> Self {
        let square = divisor * divisor;
        Self {
            mean: self.mean / divisor,
            variance: self.variance / square,
            doubt: self.doubt / (square * square),
            ..self
        }
    }

    /// The mean of passes of equal length, and their reduced chi-square about it.
    pub fn mean_of(passes: &[Self]) -> Option<(Self, f64)> {
        let unit = passes.iter().map(|pass| pass.unit).reduce(f64::max)?;
        let aligned = || {
            passes.iter().map(|pass| {
                if unit > 0.0 {
                    pass.divided(unit / pass.unit)
                } else {
                    *pass
                }
            })
        };
        let count = passes.len() as f64;
        let sum = aligned().fold(
            Self {
                unit,
                ..Self::default()
            },
            |sum, pass| Self {
                unit,
                mean: sum.mean + pass.mean,
                variance: sum.variance + pass.variance,
                doubt: sum.doubt + pass.doubt,
                points: sum.points.saturating_add(pass.points),
            },
        );
        let mean = sum.divided(count);
        let squares: f64 = aligned()
            .map(|pass| (pass.mean - mean.mean) * (pass.mean - mean.mean))
            .sum();
        // Passes differ by their rounding too.
        let expected = (sum.variance / count).max(1e-28) * (count - 1.0).max(1.0);
        Some((mean, squares / expected))
    }

    pub fn degrees_of_freedom(&self) -> f64 {
        self.variance * self.variance / self.doubt.max(f64::MIN_POSITIVE)
    }

    pub fn varies(&self) -> bool {
        self.variance > 0.0
    }

    pub fn estimate(&self) -> Estimate {
        if self.unit == 0.0 {
            return Estimate::no_hits(self.points);
        }
        let estimate =
            Estimate::new(self.mean, self.variance.sqrt(), self.points).scaled(self.unit);
        if self.varies() {
            estimate.with_degrees_of_freedom(self.degrees_of_freedom())
        } else {
            estimate.with_warning(Warning::NoVariation)
        }
    }
}
