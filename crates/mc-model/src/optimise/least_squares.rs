//! Shrinking a linear predictor's sum of squares to a few rows, by a QR factorisation of its data.
//!
//! ‖Aβ‖ = ‖Rβ‖ for the triangle R of A. Unlike expanding the square into AᵀA, this keeps the
//! digits of small residuals from large data. Rows that index the same group effects are
//! factorised together, which leaves one row for each effect of each group.

use std::ops::Range;

use mc_simd::dispatch;
use mc_simd::slice::dot;

use super::linear::{Term, add_up};
use crate::graph::{Function, Graph, Id, Indices, Op, Reduction, Table};

/// The sum of the squares of `len` elements, if it can do with at most half as many.
pub fn sum_of_squares(graph: &mut Graph, terms: Vec<Term>, len: usize) -> Option<Id> {
    let (scalars, mut terms): (Vec<_>, Vec<_>) = terms
        .into_iter()
        .partition(|term| graph[term.source].len == 1);
    let effects = terms.iter().map(|term| match &graph[term.source].op {
        Op::Gather(indices) => Some((graph[term.source].args[0], indices.clone())),
        _ => None,
    });
    let effects: Vec<(Id, Indices)> = effects.collect::<Option<_>>()?;
    let (columns, plain): (Vec<_>, Vec<_>) =
        scalars.into_iter().partition(|term| term.weights.is_some());
    if !plain.is_empty() {
        terms.push(Term {
            factor: 1.0,
            weights: None,
            source: add_up(graph, plain),
        });
    }
    terms.extend(columns);

    let order = rows_by_group(graph, &effects, len);
    let same_group = |&a: &u32, &b: &u32| {
        effects
            .iter()
            .all(|(_, indices)| indices[a as usize] == indices[b as usize])
    };
    let (width, grouped) = (terms.len(), effects.len());
    let kept: usize = order
        .chunk_by(same_group)
        .map(|rows| rows.len().min(grouped))
        .sum();
    if 2 * (kept + width - grouped) > len {
        return None;
    }

    // Of each group's triangle, the rows that involve its effects stay, and the rest are pooled.
    let (mut own, mut pooled) = (vec![Vec::new(); width], vec![Vec::new(); width]);
    let mut members = Vec::new();
    for rows in order.chunk_by(same_group) {
        let entry = |row: usize, column: usize| {
            terms[column]
                .weights
                .as_ref()
                .map_or(1.0, |weights| weights[rows[row] as usize])
        };
        let triangle = Matrix::triangle(0..rows.len(), width, &entry);
        let split = triangle.rows.min(grouped);
        members.extend(std::iter::repeat_n(rows[0] as usize, split));
        for column in 0..width {
            own[column].extend(&triangle.column(column)[..split]);
            pooled[column].extend(&triangle.column(column)[split..]);
        }
    }
    let entry = |row: usize, column: usize| pooled[grouped + column][row];
    let shared = Matrix::triangle(0..pooled[0].len(), width - grouped, &entry);

    for (term, (vector, indices)) in terms.iter_mut().zip(&effects) {
        term.source = graph.gather(
            *vector,
            members.iter().map(|&row| indices[row] as usize).collect(),
        );
    }
    let own = own.into_iter().map(Table::from_iter).collect();
    let shared = (0..width - grouped)
        .map(|column| shared.column(column).iter().copied().collect())
        .collect();
    let (own, shared) = (
        squares(graph, &terms, own)?,
        squares(graph, &terms[grouped..], shared)?,
    );
    Some(graph.add(own, shared))
}

/// The sum of squares of `terms` with new weights, unless one of those has overflowed.
fn squares(graph: &mut Graph, terms: &[Term], columns: Vec<Table>) -> Option<Id> {
    let rows = columns.first().map_or(0, |column| column.len());
    if !columns.iter().all(Table::is_finite) {
        return None;
    }
    let terms = terms
        .iter()
        .zip(columns)
        .filter(|(_, column)| column.iter().any(|&weight| weight != 0.0));
    let residuals = add_up(
        graph,
        terms.map(|(term, column)| Term {
            weights: Some(column),
            ..*term
        }),
    );
    let squares = graph.map(Function::Square, &[residuals]);
    Some(graph.reduce(Reduction::Sum, squares, rows))
}

/// The rows, sorted by counting so that those with equal indices are together.
fn rows_by_group(graph: &Graph, effects: &[(Id, Indices)], len: usize) -> Vec<u32> {
    let mut order: Vec<u32> = (0..len as u32).collect();
    for (vector, indices) in effects.iter().rev() {
        let mut next = vec![0; graph[*vector].len + 1];
        indices.positions().for_each(|index| next[index + 1] += 1);
        (1..next.len()).for_each(|index| next[index] += next[index - 1]);
        for row in std::mem::replace(&mut order, vec![0; len]) {
            let place = &mut next[indices[row as usize] as usize];
            order[*place] = row;
            *place += 1;
        }
    }
    order
}

/// Stored column after column. The factorisation is ours and not faer's so that its bits are the
/// same on every processor.
struct Matrix {
    rows: usize,
    values: Vec<f64>,
}

impl Matrix {
    fn new(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for column in 0..columns {
            values.extend((0..rows).map(|row| entry(row, column)));
        }
        Self { rows, values }
    }

    fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.rows..][..self.rows]
    }

    /// The triangle of some rows. Halving them keeps the work in cache, and lets rounding errors
    /// grow only with the logarithm of their number.
    fn triangle(rows: Range<usize>, columns: usize, entry: &impl Fn(usize, usize) -> f64) -> Self {
        let mut matrix = if rows.len() <= (8 * columns).max(512) {
            Self::new(rows.len(), columns, |row, column| {
                entry(rows.start + row, column)
            })
        } else {
            let middle = rows.start.midpoint(rows.end);
            let [top, bottom] = [rows.start..middle, middle..rows.end]
                .map(|half| Self::triangle(half, columns, entry));
            Self::new(top.rows + bottom.rows, columns, |row, column| {
                match row.checked_sub(top.rows) {
                    None => top.column(column)[row],
                    Some(row) => bottom.column(column)[row],
                }
            })
        };
        let order = matrix.rows.min(columns);
        (0..order).for_each(|pivot| matrix.reflect(pivot));
        Self::new(order, columns, |row, column| matrix.column(column)[row])
    }

    /// The Householder reflection that clears a column below the diagonal.
    fn reflect(&mut self, pivot: usize) {
        let (head, later) = self.values[pivot * self.rows..].split_at_mut(self.rows);
        let head = &mut head[pivot..];
        let largest = head
            .iter()
            .fold(0.0, |largest, value| value.abs().max(largest));
        if largest < f64::MIN_POSITIVE {
            return head.fill(0.0);
        }
        // A power of two near the largest entry keeps the squares in range without rounding.
        let unit = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
        let inverse = 1.0 / unit;
        head.iter_mut().for_each(|value| *value *= inverse);
        let norm = dot(head, head).sqrt().copysign(head[0]);
        head[0] += norm;
        for column in later.chunks_exact_mut(self.rows) {
            let column = &mut column[pivot..];
            let weight = dot(head, column) / (norm * head[0]);
            dispatch!(_ => for (value, along) in column.iter_mut().zip(&*head) {
                *value -= weight * along;
            });
        }
        head.fill(0.0);
        head[0] = -norm * unit;
    }
}
