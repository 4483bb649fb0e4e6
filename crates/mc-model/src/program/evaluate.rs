//! Taking points into a program's memory, eight at a time or alone, and its outputs back out.

use std::ops::Range;

use mc_classic::{Failure, Points};
use mc_simd::{LANES, Lanes, Simd, dispatch};

use super::memory::{Memory, Row, Rows, Slot};
use super::{Program, TILE};

impl Program {
    /// Writes the first output at every point, then the second, and so on, filling one slice of
    /// `results` and then the other.
    ///
    /// Where a user's function fails, its values are NaN and the first failure is returned.
    pub fn evaluate(
        &self,
        memory: &mut Memory,
        points: Points<'_>,
        mut results: [&mut [f64]; 2],
    ) -> Result<(), Failure> {
        let (count, mut outcome, mut first) = (points.len(), Ok(()), 0);
        while first < count {
            let is_alone = count - first <= self.most_alone && memory.rng.is_none();
            let lanes = first..count.min(first + if is_alone { 1 } else { LANES });
            let failure = if is_alone {
                self.evaluate_alone(memory, points, first, &mut results)
            } else {
                self.evaluate_together(memory, points, lanes.clone(), &mut results)
            };
            if let Some((lane, failure)) = failure {
                outcome = outcome.and(Err(failure.at(first + lane)));
            }
            first = lanes.end;
        }
        outcome
    }

    fn evaluate_alone(
        &self,
        memory: &mut Memory,
        points: Points<'_>,
        point: usize,
        results: &mut [&mut [f64]; 2],
    ) -> Option<(usize, Failure)> {
        let Memory { alone, scratch, .. } = memory;
        if alone.is_empty() {
            *alone = self.slots();
        }
        match points.as_single() {
            Some(point) => alone[..point.len()].copy_from_slice(point),
            None => {
                let inputs = alone.iter_mut().zip(points.coordinates());
                inputs.for_each(|(slot, coordinate)| *slot = coordinate[point]);
            }
        }
        let failure = dispatch!(simd => self.run(Rows::new(simd, alone), scratch, None, 1));
        self.for_each_output(results, points.len(), |rows, values| match points.len() {
            1 if rows.len() > 1 => values.copy_from_slice(&alone[rows]),
            count => {
                for (index, &value) in alone[rows].iter().enumerate() {
                    values[index * count + point] = value;
                }
            }
        });
        failure
    }

    fn evaluate_together(
        &self,
        memory: &mut Memory,
        points: Points<'_>,
        lanes: Range<usize>,
        results: &mut [&mut [f64]; 2],
    ) -> Option<(usize, Failure)> {
        let Memory {
            together,
            scratch,
            rng,
            ..
        } = memory;
        if together.is_empty() {
            *together = self.slots();
        }
        dispatch!(simd => {
            load(simd, together, points, lanes.clone());
            let failure = self.run(Rows::new(simd, together), scratch, rng.as_deref_mut(), lanes.len());
            self.for_each_output(results, points.len(), #[inline(always)] |rows, values| {
                store(&together[rows], values, points.len(), lanes.clone());
            });
            failure
        })
    }

    /// Shows `write` each run of output rows, and their part of the results for `count` points.
    #[inline(always)]
    fn for_each_output(
        &self,
        [first, second]: &mut [&mut [f64]; 2],
        count: usize,
        mut write: impl FnMut(Range<usize>, &mut [f64]),
    ) {
        let (mut rest, mut later) = (&mut **first, &mut **second);
        for rows in &self.outputs {
            if rest.is_empty() {
                rest = std::mem::take(&mut later);
            }
            let Some(values) = rest.split_off_mut(..rows.len() * count) else {
                return;
            };
            write(rows.start as usize..rows.end as usize, values);
        }
    }

    #[cold]
    fn slots<C: Slot>(&self) -> Vec<C> {
        // A tile's window may reach past the last vector.
        let mut slots = vec![C::default(); self.rows + TILE];
        for &(row, value) in &self.constants {
            slots[row] = C::from_lanes([value; LANES]);
        }
        slots
    }
}

/// Puts some of the points in the first rows. Spare lanes repeat the first point.
#[inline(always)]
fn load<S: Simd>(simd: S, rows: &mut [Row], points: Points<'_>, lanes: Range<usize>) {
    if lanes.len() == LANES {
        for (row, coordinate) in rows.iter_mut().zip(points.coordinates()) {
            row.0 = Lanes::load(simd, &coordinate[lanes.clone()], 0.0).to_array();
        }
        return;
    }
    for (row, coordinate) in rows.iter_mut().zip(points.coordinates()) {
        row.0 = Lanes::splat(simd, coordinate[lanes.start]).to_array();
    }
    for (lane, point) in lanes.enumerate().skip(1) {
        for (row, coordinate) in rows.iter_mut().zip(points.coordinates()) {
            row.0[lane] = coordinate[point];
        }
    }
}

/// Writes `rows` to their places among the results for `count` points.
#[inline(always)]
fn store(rows: &[Row], results: &mut [f64], count: usize, lanes: Range<usize>) {
    if lanes.len() == LANES {
        for (index, row) in rows.iter().enumerate() {
            results[index * count + lanes.start..][..LANES].copy_from_slice(&row.0);
        }
        return;
    }
    for (lane, point) in lanes.enumerate() {
        for (index, row) in rows.iter().enumerate() {
            results[index * count + point] = row.0[lane];
        }
    }
}
