//! Multifrontal elimination, in `f64` where that is provably enough and in wide numbers if not.

use std::ops::Range;

use super::front::{Eliminated, MOST_MOVES, RowScale, SCALE, SOLUTION_SCALE, Weight, eliminate};
use super::plan::Plan;
use super::{Block, Reach};
use crate::number::{Number, Wide, largest};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    /// Solve xA = b.
    Left,
    /// Solve Ax = b.
    Right,
}

pub(crate) struct Factorisation {
    plan: Plan,
    scales: Vec<RowScale>,
    factors: Factors,
}

enum Factors {
    Double(Vec<f64>),
    Wide(Vec<Wide>),
}

impl Factorisation {
    /// Eliminates every state of the block, or gives `None` if that would pass the memory limit.
    pub(super) fn new(block: &Block<'_>, plan: Plan, exits: &[f64], reach: Reach) -> Option<Self> {
        let totals = exits
            .iter()
            .enumerate()
            .map(|(state, exit)| block.weights.leaving(state).max(*exit));
        let scales: Vec<_> = totals.map(RowScale::new).collect();
        let input = Input {
            block,
            plan: &plan,
            exits,
            scales: &scales,
        };
        let doubles = (reach == Reach::Double && !plan.is_cheap()).then(|| input.factor::<f64>());
        let factors = match doubles
            .flatten()
            .filter(|values| input.underflow_is_harmless(values))
        {
            Some(values) => Factors::Double(values),
            None => Factors::Wide(input.factor()?),
        };
        Some(Self {
            plan,
            scales,
            factors,
        })
    }

    pub fn solve(&self, side: Side, given: &[Wide]) -> Vec<Wide> {
        match &self.factors {
            Factors::Double(values) => self.solve_in(values, side, given),
            Factors::Wide(values) => self.solve_in(values, side, given),
        }
    }

    fn solve_in<T: Number>(&self, values: &[T], side: Side, given: &[Wide]) -> Vec<Wide> {
        // The factors are those of A with its rows scaled, which changes b or x by those scales.
        let scaled = |on: Side, state: usize, value: Wide| match on == side {
            true => value * self.scales[state].unit.into(),
            false => value,
        };
        let given = |state: usize| scaled(Side::Right, state, given[state]);
        let size = (0..self.scales.len())
            .map(|state| given(state).abs())
            .fold(Wide::VANISHING, Wide::max);
        let (up, down) = (
            Wide::from(SCALE * SOLUTION_SCALE) / size,
            size / SOLUTION_SCALE.into(),
        );
        let order = self.plan.order.iter();
        let mut x: Vec<T> = order
            .map(|&state| T::from_wide(given(state as usize) * up))
            .collect();
        substitute(&self.plan, values, side, &mut x);
        let positions = self.plan.positions.iter().enumerate();
        positions
            .map(|(state, &at)| scaled(Side::Left, state, x[at as usize].into() * down))
            .collect()
    }
}

/// Solves in place, with `x` in the plan's order.
fn substitute<T: Number>(plan: &Plan, values: &[T], side: Side, x: &mut [T]) {
    let stored = |pivots: &Range<usize>, border: &[u32]| {
        pivots.len() * (pivots.len() + 1 + 2 * border.len())
    };
    let mut local = Vec::new();
    let mut visit = |offset: usize, pivots: Range<usize>, border: &[u32], forward: bool| {
        local.clear();
        local.extend_from_slice(&x[pivots.clone()]);
        local.extend(border.iter().map(|&at| x[at as usize]));
        let (size, count) = (local.len(), pivots.len());
        let front = Eliminated {
            values: &values[offset..],
            size,
            pivots: count,
            tail_width: count,
        };
        match (side, forward) {
            (Side::Right, true) => front.forward_right(&mut local),
            (Side::Right, false) => front.backward_right(&mut local),
            (Side::Left, true) => front.forward_left(&mut local),
            (Side::Left, false) => front.backward_left(&mut local),
        }
        x[pivots].copy_from_slice(&local[..count]);
        if forward {
            border
                .iter()
                .zip(&local[count..])
                .for_each(|(&at, &value)| x[at as usize] = value);
        }
    };
    let mut offset = 0;
    for (pivots, border) in (0..plan.fronts()).map(|front| plan.front(front)) {
        visit(offset, pivots.clone(), border, true);
        offset += stored(&pivots, border);
    }
    for (pivots, border) in (0..plan.fronts()).rev().map(|front| plan.front(front)) {
        offset -= stored(&pivots, border);
        visit(offset, pivots, border, false);
    }
}

struct Input<'a> {
    block: &'a Block<'a>,
    plan: &'a Plan,
    exits: &'a [f64],
    scales: &'a [RowScale],
}

/// The weights among a front's border that its elimination left, waiting for a later front.
struct Remainder<T> {
    front: usize,
    values: Vec<T>,
}

impl Input<'_> {
    /// The factors, front after front. `None` if they do not fit, or a pivot is too small for `T`.
    fn factor<T: Weight>(&self) -> Option<Vec<T>> {
        let (plan, resources) = (self.plan, self.block.resources);
        let (capacity, peak) = plan.entries();
        let bytes = peak as f64 * size_of::<T>() as f64;
        if plan.fronts() > 1 || self.block.weights.is_sparse() {
            resources.check_bytes("elimination", bytes).ok()?;
        }
        // Each front is built at the end of the factors, where most of it can then stay.
        let mut values = Vec::with_capacity(capacity);
        let mut waiting: Vec<Vec<Remainder<T>>> = (0..plan.fronts()).map(|_| Vec::new()).collect();
        let (mut slots, mut columns) = (vec![0; plan.order.len()], Vec::new());
        for number in 0..plan.fronts() {
            let (pivots, border) = plan.front(number);
            let (count, size) = (pivots.len(), pivots.len() + border.len());
            let (offset, width) = (values.len(), size + 1);
            values.resize(offset + size * width, T::ZERO);
            let front = &mut values[offset..];
            for (slot, at) in pivots
                .clone()
                .chain(border.iter().map(|&at| at as usize))
                .enumerate()
            {
                slots[at] = slot as u32;
            }
            self.place_weights(front, size, pivots, &slots);
            for remainder in std::mem::take(&mut waiting[number]) {
                columns.clear();
                columns.extend(
                    plan.front(remainder.front)
                        .1
                        .iter()
                        .map(|&at| slots[at as usize]),
                );
                columns.push(size as u32);
                for (row, &slot) in remainder.values.chunks_exact(columns.len()).zip(&columns) {
                    let out = &mut front[slot as usize * width..][..width];
                    row.iter()
                        .zip(&columns)
                        .for_each(|(&value, &column)| out[column as usize] += value);
                }
            }
            eliminate(front, size, count, &resources.settings)?;
            if let Some(parent) = plan.parent(number) {
                let mut rest = Vec::with_capacity(border.len() * (border.len() + 1));
                let tail = &mut front[count * width..];
                for row in 0..border.len() {
                    rest.extend_from_slice(&tail[row * width..][count..width]);
                    tail.copy_within(row * width..row * width + count, row * count);
                }
                waiting[parent].push(Remainder {
                    front: number,
                    values: rest,
                });
            }
            values.truncate(offset + count * (width + border.len()));
        }
        Some(values)
    }

    /// Writes the pivots' rows and columns of the chain itself into their front.
    fn place_weights<T: Number>(
        &self,
        front: &mut [T],
        size: usize,
        pivots: Range<usize>,
        slots: &[u32],
    ) {
        let (plan, width) = (self.plan, size + 1);
        for (slot, &state) in plan.order[pivots.clone()].iter().enumerate() {
            let state = state as usize;
            let (row, scale) = (&mut front[slot * width..][..width], self.scales[state]);
            row[size] = scale.apply(self.exits[state]);
            for (to, weight) in self.block.weights.moves(state) {
                let at = plan.positions[to] as usize;
                if at >= pivots.start {
                    row[slots[at] as usize] = scale.apply(weight);
                }
            }
            if size > pivots.len() {
                for (from, weight) in self.block.incoming().row(state) {
                    let at = plan.positions[from] as usize;
                    if at >= pivots.end {
                        front[slots[at] as usize * width + slot] = self.scales[from].apply(weight);
                    }
                }
            }
        }
    }

    /// Finds the mean number of moves until the exit from every state, which bounds how far
    /// underflow can have moved a solution. Unequal holding times magnify that further.
    fn underflow_is_harmless(&self, values: &[f64]) -> bool {
        let mut moves = vec![SCALE * SOLUTION_SCALE; self.scales.len()];
        substitute(self.plan, values, Side::Right, &mut moves);
        let units = || self.scales.iter().map(|scale| scale.unit);
        let spread = largest(units()) * largest(units().map(f64::recip));
        moves
            .iter()
            .all(|moves| moves * spread <= MOST_MOVES * SOLUTION_SCALE)
    }
}
