//! Elimination without subtraction on a dense block (Grassmann, Taksar and Heyman).
//!
//! Removing a state k sends the weight w(i, k) on to each j in proportion to w(k, j). The pivot
//! is the sum of k's remaining weights, never a difference, so every number keeps its digits.
//!
//! A front has a row for each state, and a column for each state and for the exit. Its weights
//! are scaled so that a row totals about `SCALE²`, and the two factors to about `SCALE` each. A
//! probability then underflows only below 2⁻¹⁵⁷⁴, far under the smallest that is reported.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};
use mc_run::Settings;

use crate::number::{Number, Wide, add_scaled, dot, scale, sum, two_to};
use crate::product::add_dense_product;

pub(crate) const SCALE: f64 = two_to(500);
/// The scale of a solution. Its product with a factor still fits in an `f64`.
pub(crate) const SOLUTION_SCALE: f64 = two_to(260);
/// What underflow loses is magnified by the mean number of moves until the exit. Up to this many,
/// the loss stays far below 1e-300; past it, the work is done in [`Wide`] numbers.
pub(crate) const MOST_MOVES: f64 = two_to(230);

/// Pivots applied one at a time rather than by a matrix product.
const PANEL: usize = 8;

/// A number that elimination can run in.
pub(crate) trait Weight: Number {
    /// The pivot for a row of this total, unless it is too small for this kind of number.
    fn pivot(total: Self) -> Option<Self>;

    /// Adds `left × right` to `out`. All three are stored by rows.
    fn add_product(
        out: MatMut<'_, Self>,
        left: MatRef<'_, Self>,
        right: MatRef<'_, Self>,
        settings: &Settings,
    );
}

impl Weight for f64 {
    fn pivot(total: f64) -> Option<f64> {
        (total >= SCALE * SCALE / MOST_MOVES).then_some(total)
    }

    fn add_product(
        out: MatMut<'_, f64>,
        left: MatRef<'_, f64>,
        right: MatRef<'_, f64>,
        settings: &Settings,
    ) {
        add_dense_product(out, left, right, settings);
    }
}

impl Weight for Wide {
    /// A state that leads nowhere gets a vanishing pivot, which makes times through it infinite.
    fn pivot(total: Wide) -> Option<Wide> {
        Some(total.max(Wide::VANISHING))
    }

    fn add_product(
        mut out: MatMut<'_, Wide>,
        left: MatRef<'_, Wide>,
        right: MatRef<'_, Wide>,
        _: &Settings,
    ) {
        const BY_ROWS: &str = "fronts are stored by rows";
        for row in 0..out.nrows() {
            let out = out
                .rb_mut()
                .row_mut(row)
                .try_as_row_major_mut()
                .expect(BY_ROWS)
                .as_slice_mut();
            for inner in 0..right.nrows() {
                let right = right.row(inner).try_as_row_major().expect(BY_ROWS);
                add_scaled(out, left[(row, inner)], right.as_slice());
            }
        }
    }
}

/// The exact scaling of one state's weights, by a power of two.
#[derive(Clone, Copy)]
pub(crate) struct RowScale {
    /// Takes the state's total weight to about 1.
    pub unit: f64,
}

impl RowScale {
    pub fn new(total: f64) -> Self {
        let exponent = if total == 0.0 { 0 } else { libm::ilogb(total) };
        Self {
            unit: two_to(-exponent.clamp(-1022, 1022)),
        }
    }

    /// The weight as a front holds it. Neither product can overflow, or underflow needlessly.
    #[inline]
    pub fn apply<T: Number>(self, weight: f64) -> T {
        let large = SCALE * SCALE;
        if self.unit >= 1.0 {
            T::from(weight * self.unit * large)
        } else {
            T::from(weight) * T::from(self.unit * large)
        }
    }
}

/// Eliminates the first `pivots` states of a front of `size`, in place.
///
/// Afterwards a pivot's column holds weights, its diagonal their pivot, and its row probabilities,
/// all at `SCALE`. The rest is the front of the states that remain.
pub(crate) fn eliminate<T: Weight>(
    values: &mut [T],
    size: usize,
    pivots: usize,
    settings: &Settings,
) -> Option<()> {
    let mut front = Front {
        values,
        width: size + 1,
        settings,
    };
    front.factor(0..pivots)?;
    front.update(pivots..size, 0..pivots, size + 1);
    Some(())
}

struct Front<'a, T> {
    values: &'a mut [T],
    width: usize,
    settings: &'a Settings,
}

impl<T: Weight> Front<'_, T> {
    /// Turns rows, to which all earlier pivots have been applied, into pivots.
    fn factor(&mut self, rows: Range<usize>) -> Option<()> {
        if rows.len() > PANEL {
            let middle = middle(&rows);
            self.factor(rows.start..middle)?;
            self.update(middle..rows.end, rows.start..middle, self.width);
            return self.factor(middle..rows.end);
        }
        for row in rows.clone() {
            self.update_directly(row..row + 1, rows.start..row, self.width);
            let (diagonal, rest) =
                self.values[row * self.width..][row..self.width].split_first_mut()?;
            let pivot = T::pivot(sum(rest))?;
            *diagonal = pivot * T::from(1.0 / SCALE);
            scale(rest, T::from(SCALE) / pivot);
        }
        Some(())
    }

    /// Applies pivots to later rows, in the columns before `end`.
    fn update(&mut self, rows: Range<usize>, pivots: Range<usize>, end: usize) {
        const SMALL: usize = 512;
        if end == pivots.end && pivots.len() <= PANEL {
            self.update_panel(rows, pivots);
        } else if rows.len() * pivots.len() * (end - pivots.start) <= SMALL {
            self.update_directly(rows, pivots, end);
        } else if end > pivots.end {
            self.update(rows.clone(), pivots.clone(), pivots.end);
            self.multiply(rows, pivots, end);
        } else {
            let middle = middle(&pivots);
            self.update(rows.clone(), pivots.start..middle, end);
            self.update(rows, middle..end, end);
        }
    }

    /// Applies a few pivots within their own columns, in loops of a fixed length.
    fn update_panel(&mut self, rows: Range<usize>, pivots: Range<usize>) {
        let width = self.width;
        let mut onward = [[T::ZERO; PANEL]; PANEL];
        for (place, pivot) in pivots.clone().enumerate() {
            onward[place][place + 1..pivots.len()]
                .copy_from_slice(&self.values[pivot * width..][pivot + 1..pivots.end]);
        }
        for row in self.values[rows.start * width..rows.end * width].chunks_exact_mut(width) {
            let row = &mut row[pivots.clone()];
            let mut weights: [T; PANEL] =
                std::array::from_fn(|place| row.get(place).copied().unwrap_or(T::ZERO));
            for (place, onward) in onward.iter().enumerate() {
                let weight = weights[place] * T::from(1.0 / SCALE);
                (place + 1..PANEL).for_each(|later| weights[later] += weight * onward[later]);
                if let Some(entry) = row.get_mut(place) {
                    *entry = weight;
                }
            }
        }
    }

    fn update_directly(&mut self, rows: Range<usize>, pivots: Range<usize>, end: usize) {
        let width = self.width;
        let (above, below) = self.values.split_at_mut(rows.start * width);
        for pivot in pivots {
            let onward = &above[pivot * width..][pivot + 1..end];
            for row in below.chunks_exact_mut(width).take(rows.len()) {
                row[pivot] = row[pivot] * T::from(1.0 / SCALE);
                let weight = row[pivot];
                add_scaled(&mut row[pivot + 1..], weight, onward);
            }
        }
    }

    fn multiply(&mut self, rows: Range<usize>, pivots: Range<usize>, end: usize) {
        let all = MatMut::from_row_major_slice_mut(self.values, self.width - 1, self.width);
        let (_, above, left, right) = all.split_at_mut(rows.start, pivots.end);
        let columns = end - pivots.end;
        T::add_product(
            right.submatrix_mut(0, 0, rows.len(), columns),
            left.submatrix(0, pivots.start, rows.len(), pivots.len()),
            above.submatrix(pivots.start, 0, pivots.len(), columns),
            self.settings,
        );
    }
}

fn middle(range: &Range<usize>) -> usize {
    range.start + (range.len() / 2).next_multiple_of(PANEL)
}

/// How much of an eliminated front is stored.
#[derive(Clone, Copy)]
pub(crate) enum Kept {
    All,
    /// The pivots' rows and columns.
    Both,
    /// The pivots' columns.
    Lower,
}

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub pivots: usize,
    /// The states in the front, pivots included.
    pub size: usize,
}

impl Shape {
    /// The stored length of a pivot's row, and of any other.
    #[inline]
    fn widths(self, kept: Kept) -> (usize, usize) {
        match kept {
            Kept::All => (self.size + 1, self.size + 1),
            Kept::Both => (self.size + 1, self.pivots),
            Kept::Lower => (self.pivots, self.pivots),
        }
    }

    #[inline]
    fn start(self, row: usize, kept: Kept) -> usize {
        let ((head, tail), first) = (self.widths(kept), row.min(self.pivots));
        first * head + (row - first) * tail
    }

    /// The entries stored.
    #[inline]
    pub fn kept(self, kept: Kept) -> usize {
        self.start(self.size, kept)
    }

    /// The entries outside the pivots' rows and columns.
    pub fn remainder(self) -> usize {
        self.kept(Kept::All) - self.kept(Kept::Both)
    }

    /// Moves what is kept to the start of the front.
    pub fn compact<T: Copy>(self, front: &mut [T], kept: Kept) {
        for row in 0..self.size {
            let (from, to) = (self.start(row, Kept::All), self.start(row, kept));
            if from > to {
                front.copy_within(from..from + self.pivots, to);
            }
        }
    }
}

/// The factors that eliminating a front left.
pub(crate) struct Eliminated<'a, T> {
    values: &'a [T],
    shape: Shape,
    kept: Kept,
}

impl<'a, T: Number> Eliminated<'a, T> {
    pub fn new(values: &'a [T], shape: Shape, kept: Kept) -> Self {
        Self {
            values,
            shape,
            kept,
        }
    }

    #[inline]
    fn row(&self, row: usize) -> &[T] {
        &self.values[self.shape.start(row, self.kept)..]
    }

    #[inline]
    fn lower(&self, row: usize) -> &[T] {
        &self.row(row)[..row.min(self.shape.pivots)]
    }

    #[inline]
    fn upper(&self, row: usize) -> &[T] {
        &self.row(row)[row + 1..self.shape.size]
    }

    /// The first half of solving Ax = b: hands each pivot's reward to the states that lead to it.
    pub fn forward_right(&self, x: &mut [T]) {
        for row in 0..self.shape.size {
            let total = x[row] + dot(self.lower(row), x);
            x[row] = if row < self.shape.pivots {
                total / self.row(row)[row]
            } else {
                total
            };
        }
    }

    pub fn backward_right(&self, x: &mut [T]) {
        for row in (0..self.shape.pivots).rev() {
            let onward = dot(self.upper(row), &x[row + 1..]);
            x[row] += onward * T::from(1.0 / SCALE);
        }
    }

    /// The first half of solving xA = b: hands each pivot's source to the states it leads to.
    pub fn forward_left(&self, x: &mut [T]) {
        for row in 0..self.shape.pivots {
            let source = x[row] * T::from(1.0 / SCALE);
            add_scaled(&mut x[row + 1..], source, self.upper(row));
        }
    }

    pub fn backward_left(&self, x: &mut [T]) {
        for row in (0..self.shape.size).rev() {
            if row < self.shape.pivots {
                x[row] = x[row] / self.row(row)[row];
            }
            let mass = x[row];
            add_scaled(x, mass, self.lower(row));
        }
    }
}
