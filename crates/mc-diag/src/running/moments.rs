//! The running moments of a column, updated for eight columns at once.

use std::ops::Range;

use mc_simd::{LANES, Lanes, Real, Simd, dispatch};

use super::TILE;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Moments {
    /// Measured from the chain's first draw, to keep the digits of a small spread.
    pub mean: f64,
    pub squares: f64,
    last: f64,
    pub squared_steps: f64,
    pub largest: f64,
    pub times_largest: u64,
    pub not_finite: Option<(u64, f64)>,
}

/// Adds up to a tile of `draws` to columns whose first draw was `origins`. Spare values after the
/// `rows` keep the loads whole.
pub(super) fn add_rows(columns: &mut [Moments], origins: &[f64], draws: Range<u64>, rows: &[f64]) {
    let (width, count) = (columns.len(), draws.start);
    if count == 0 {
        for (column, &value) in columns.iter_mut().zip(rows) {
            (column.last, column.largest) = (value, value);
        }
    }
    // Each draw's share of the chain so far.
    let shares: [f64; TILE] =
        std::array::from_fn(|row| 1.0 / (count as f64 + f64::from(row as u8 + 1)));
    let shares = &shares[..(draws.end - count) as usize];
    dispatch!(simd => for first in (0..width).step_by(LANES) {
        let group = &mut columns[first..width.min(first + LANES)];
        add_to_group(simd, group, &origins[first..], &rows[first..], width, shares);
    });
    for (place, column) in columns.iter_mut().enumerate() {
        if !column.mean.is_finite() && column.not_finite.is_none() {
            let mut values = draws
                .clone()
                .zip(rows.iter().skip(place).step_by(width).copied());
            column.not_finite = values.find(|(_, value)| !value.is_finite());
        }
    }
}

/// Lanes past the end of the group read whatever follows, and are dropped.
#[inline(always)]
fn add_to_group<S: Simd>(
    simd: S,
    group: &mut [Moments],
    origins: &[f64],
    rows: &[f64],
    width: usize,
    shares: &[f64],
) {
    let mut fields = [[0.0; LANES]; 6];
    for (lane, column) in group.iter().enumerate() {
        (fields[0][lane], fields[1][lane], fields[2][lane]) =
            (column.mean, column.squares, column.last);
        (fields[3][lane], fields[4][lane]) = (column.squared_steps, column.largest);
        fields[5][lane] = column.times_largest as i64 as f64;
    }
    let field = std::convert::identity(
        #[inline(always)]
        |place: usize| Lanes::new(simd, fields[place]),
    );
    let (mut mean, mut squares, mut last) = (field(0), field(1), field(2));
    let (mut steps, mut largest, mut times) = (field(3), field(4), field(5));
    let origin = Lanes::load(simd, origins, 0.0);
    for (row, &share) in shares.iter().enumerate() {
        let value = Lanes::load(simd, &rows[row * width..], 0.0);
        let gap = (value - origin) - mean;
        mean += gap * share;
        squares += gap * (1.0 - share) * gap;
        steps += (value - last) * (value - last);
        times = Lanes::select(largest.less(value), value.constant(0.0), times);
        (last, largest) = (value, largest.at_least(value));
        times = Lanes::select(value.equal(largest), times + 1.0, times);
    }
    let fields = [
        mean.to_array(),
        squares.to_array(),
        last.to_array(),
        steps.to_array(),
        largest.to_array(),
        times.to_array(),
    ];
    for (lane, column) in group.iter_mut().enumerate() {
        (column.mean, column.squares, column.last) =
            (fields[0][lane], fields[1][lane], fields[2][lane]);
        (column.squared_steps, column.largest) = (fields[3][lane], fields[4][lane]);
        column.times_largest = fields[5][lane] as i64 as u64;
    }
}
