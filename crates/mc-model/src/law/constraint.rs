//! Maps from unconstrained coordinates to a prior's support, with their Jacobians.

use std::f64::consts::LN_2;

use crate::var::Shape;
use crate::{Condition, Var};

/// Each holds for every row of a matrix. A missing bound is infinite.
#[derive(Clone, Copy, Debug)]
pub enum Constraint<'m> {
    Interval([Var<'m>; 2]),
    Ordered([Var<'m>; 2]),
    Simplex,
    CorrelationFactor,
}

impl<'m> Constraint<'m> {
    /// The shape of the coordinates of a parameter of this shape.
    pub fn free_shape(self, shape: Shape) -> Shape {
        let [rows, columns] = shape.grid();
        match self {
            Self::Interval(_) | Self::Ordered(_) => shape,
            Self::Simplex => Shape::matrix(rows, columns.saturating_sub(1)),
            Self::CorrelationFactor => Shape::vector(rows * rows.saturating_sub(1) / 2),
        }
    }

    /// The parameter, and terms that add up to the logarithm of the Jacobian.
    pub fn apply(self, free: Var<'m>, shape: Shape) -> (Var<'m>, Var<'m>) {
        match self {
            _ if shape.len() == 0 => (free, free.zeros()),
            Self::Interval(bounds) => interval(bounds, free),
            Self::Ordered(bounds) => ordered(bounds, free),
            Self::Simplex => simplex(free, shape),
            Self::CorrelationFactor => correlation_factor(free, shape.grid()[0]),
        }
    }
}

/// The choice for no bounds, a lower one, an upper one or both.
fn by_bounds<'m>(bounds: [Var<'m>; 2], [neither, lower, upper, both]: [Var<'m>; 4]) -> Var<'m> {
    let [has_lower, has_upper] = bounds.map(|bound| match bound.is_fixed() {
        true => bound.abs().less(f64::INFINITY),
        false => Condition(bound.zeros() + 1.0),
    });
    has_lower.select(
        has_upper.select(both, lower),
        has_upper.select(upper, neither),
    )
}

/// A vector that holds `value(position)` for each column.
fn along_row(like: Var<'_>, value: impl Fn(usize) -> f64) -> Var<'_> {
    like.adopt((0..like.shape.grid()[1]).map(value).collect::<Vec<_>>())
}

/// The matrix whose entries are elements of `source`, or 0 where `place` gives none.
fn placed(source: Var<'_>, shape: Shape, place: impl Fn(usize, usize) -> Option<usize>) -> Var<'_> {
    let columns = shape.grid()[1];
    let places = (0..shape.len())
        .map(|index| place(index / columns, index % columns).unwrap_or(source.len()));
    let padded = source.model.concat([source, source.model.number(0.0)]);
    Var {
        shape,
        ..padded.take(&places.collect::<Vec<_>>())
    }
}

fn interval<'m>(bounds @ [lower, upper]: [Var<'m>; 2], free: Var<'m>) -> (Var<'m>, Var<'m>) {
    let (step, width, share) = (free.exp(), upper - lower, free.logistic());
    let inside = match lower.as_number() {
        Some(0.0) => width * share,
        // Measured from the nearer end, a value keeps its distance from that end.
        _ => free
            .less(0.0)
            .select(lower + width * share, upper - width * (-free).logistic()),
    };
    let ln_slope = width.ln() + share.ln() + (1.0 - share).ln();
    (
        by_bounds(bounds, [free, lower + step, upper - step, inside]),
        by_bounds(bounds, [free.zeros(), free, free, ln_slope]),
    )
}

/// Gaps are the exponentials of the coordinates.
fn ordered<'m>(bounds @ [lower, upper]: [Var<'m>; 2], free: Var<'m>) -> (Var<'m>, Var<'m>) {
    let (gaps, len) = (free.exp(), free.shape.grid()[1]);
    let is_first = along_row(free, |position| f64::from(position == 0)).equal(1.0);
    let (sums, total) = (gaps.cumulative_sum(), gaps.row_sums().as_column());
    let mirrored = placed(sums, free.shape, |row, column| {
        Some(row * len + (len - 1 - column))
    });
    let width = upper - lower;
    let values = [
        is_first.select(free, gaps).cumulative_sum(),
        lower + sums,
        upper - mirrored,
        lower + width * sums / (total + 1.0),
    ];
    let squeezed = free + width.ln() - total.ln_1p() * ((len + 1) as f64 / len as f64);
    (
        by_bounds(bounds, values),
        by_bounds(bounds, [is_first.select(0.0, free), free, free, squeezed]),
    )
}

/// Each coordinate is the log odds of breaking off a share of what is left, offset so that zeros
/// give equal shares.
fn simplex(free: Var<'_>, shape: Shape) -> (Var<'_>, Var<'_>) {
    let breaks = free.shape.grid()[1];
    let share =
        (free - along_row(free, |position| mc_simd::ln((breaks - position) as f64))).logistic();
    let left = (1.0 - share).ln().cumulative_sum();
    let ln_values = placed(share.ln(), shape, |row, column| {
        (column < breaks).then_some(row * breaks + column)
    }) + placed(left, shape, |row, column| {
        Some(row * breaks + column.checked_sub(1)?)
    });
    (ln_values.exp(), ln_values)
}

/// Each coordinate's tanh is a partial correlation: an entry's share of its row's remaining length.
fn correlation_factor(free: Var<'_>, order: usize) -> (Var<'_>, Var<'_>) {
    let shape = Shape::matrix(order, order);
    let below = |row: usize, column: usize| (column < row).then(|| row * (row - 1) / 2 + column);
    let ln_sech = LN_2 - free.log_add_exp(-free);
    let sums = placed(ln_sech, shape, below).cumulative_sum();
    let ln_left = placed(sums, shape, |row, column| {
        (1..=row)
            .contains(&column)
            .then(|| row * order + column - 1)
    });
    let factor = (placed(free.tanh(), shape, below) + free.model.identity(order)) * ln_left.exp();
    (
        factor,
        ln_sech.sum() * 2.0 + ln_left.sum() - ln_left.diagonal().sum(),
    )
}
