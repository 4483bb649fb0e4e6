//! Multifrontal elimination, in `f64` where that is provably enough and in wide numbers if not.

use std::ops::Range;

use super::front::{
    Eliminated, Kept, MOST_MOVES, RowScale, SCALE, SOLUTION_SCALE, Shape, Weight, eliminate,
};
use super::plan::Plan;
use super::{Block, Reach};
use crate::number::{Number, Wide, largest};

/// The size of a right-hand side's largest entry.
const GIVEN_SCALE: f64 = SCALE * SOLUTION_SCALE;

/// The factors of a block, for solving Ax = b.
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
    pub(super) fn new(block: &Block<'_>, plan: Plan, reach: Reach) -> Option<Self> {
        let input = Input::new(block, &plan, &block.exits);
        let doubles = || {
            let values = input.factor(None)?;
            let mut moves = vec![GIVEN_SCALE; block.size()];
            substitute(&plan, &values, &mut moves);
            input.underflow_is_harmless(&moves).then_some(values)
        };
        let factors = match input.suits_doubles(reach).then(doubles).flatten() {
            Some(values) => Factors::Double(values),
            None => Factors::Wide(input.factor(None)?),
        };
        let scales = input.scales;
        Some(Self {
            plan,
            scales,
            factors,
        })
    }

    pub fn solve(&self, given: &[Wide]) -> Vec<Wide> {
        match &self.factors {
            Factors::Double(values) => self.solve_in(values, given),
            Factors::Wide(values) => self.solve_in(values, given),
        }
    }

    fn solve_in<T: Number>(&self, values: &[T], given: &[Wide]) -> Vec<Wide> {
        // The factors are those of A with its rows scaled, so b is scaled alike.
        let given = |state: usize| given[state] * self.scales[state].unit.into();
        let size = (0..self.scales.len())
            .map(|state| given(state).abs())
            .fold(Wide::VANISHING, Wide::max);
        let (up, down) = (Wide::from(GIVEN_SCALE) / size, size / SOLUTION_SCALE.into());
        let order = self.plan.order.iter();
        let mut x: Vec<T> = order
            .map(|&state| T::from_wide(given(state as usize) * up))
            .collect();
        substitute(&self.plan, values, &mut x);
        self.plan
            .positions
            .iter()
            .map(|&at| x[at as usize].into() * down)
            .collect()
    }
}

/// A multiple of the block's stationary law, or `None` if elimination would pass the memory limit.
///
/// With a leak at `root` and a source there that makes it good, the law solves xA = source.
pub(super) fn stationary(
    block: &Block<'_>,
    plan: &Plan,
    root: usize,
    reach: Reach,
) -> Option<Vec<Wide>> {
    let exits = block.leak(root);
    let input = Input::new(block, plan, &exits);
    let doubles = || {
        let mut both = [input.source(root), vec![GIVEN_SCALE; block.size()]];
        input.solve_left(&mut both)?;
        input
            .underflow_is_harmless(&both[1])
            .then(|| input.unscaled(&both[0]))
    };
    input
        .suits_doubles(reach)
        .then(doubles)
        .flatten()
        .or_else(|| {
            let mut law = [input.source::<Wide>(root)];
            input.solve_left(&mut law)?;
            Some(input.unscaled(&law[0]))
        })
}

/// Solves Ax = b in place, with `x` in the plan's order.
fn substitute<T: Number>(plan: &Plan, values: &[T], x: &mut [T]) {
    let (mut offset, mut local) = (0, Vec::new());
    for number in 0..plan.fronts() {
        let front = Eliminated::new(&values[offset..], plan.shape(number), Kept::Both);
        within_front(plan.front(number), x, &mut local, |x| {
            front.forward_right(x)
        });
        offset += plan.shape(number).kept(Kept::Both);
    }
    backwards(plan, values, Kept::Both, |number, front| {
        within_front(plan.front(number), x, &mut local, |x| {
            front.backward_right(x)
        });
    });
}

/// Visits the stored fronts, last first.
fn backwards<T: Number>(
    plan: &Plan,
    values: &[T],
    kept: Kept,
    mut visit: impl FnMut(usize, Eliminated<'_, T>),
) {
    let mut offset = values.len();
    for number in (0..plan.fronts()).rev() {
        offset -= plan.shape(number).kept(kept);
        visit(
            number,
            Eliminated::new(&values[offset..], plan.shape(number), kept),
        );
    }
}

/// Lets `work` change a front's part of `x` as one slice.
fn within_front<T: Number>(
    (pivots, border): (Range<usize>, &[u32]),
    x: &mut [T],
    local: &mut Vec<T>,
    work: impl FnOnce(&mut [T]),
) {
    local.clear();
    local.extend_from_slice(&x[pivots.clone()]);
    local.extend(border.iter().map(|&at| x[at as usize]));
    work(local);
    let (own, others) = local.split_at(pivots.len());
    x[pivots].copy_from_slice(own);
    border
        .iter()
        .zip(others)
        .for_each(|(&at, &value)| x[at as usize] = value);
}

struct Input<'a> {
    block: &'a Block<'a>,
    plan: &'a Plan,
    exits: &'a [f64],
    scales: Vec<RowScale>,
}

/// The weights among a front's border that its elimination left, waiting for a later front.
struct Remainder<T> {
    front: usize,
    values: Vec<T>,
}

impl<'a> Input<'a> {
    fn new(block: &'a Block<'a>, plan: &'a Plan, exits: &'a [f64]) -> Self {
        let scale =
            |(state, exit): (usize, &f64)| RowScale::new(block.weights.leaving(state).max(*exit));
        Self {
            block,
            plan,
            exits,
            scales: exits.iter().enumerate().map(scale).collect(),
        }
    }

    fn suits_doubles(&self, reach: Reach) -> bool {
        reach == Reach::Double && !self.plan.is_cheap()
    }

    fn source<T: Number>(&self, state: usize) -> Vec<T> {
        let mut source = vec![T::ZERO; self.scales.len()];
        source[self.plan.positions[state] as usize] = GIVEN_SCALE.into();
        source
    }

    /// A solution of xA = b by state, without the scaling of A's rows.
    fn unscaled<T: Number>(&self, x: &[T]) -> Vec<Wide> {
        let places = self.plan.positions.iter().zip(&self.scales);
        places
            .map(|(&at, scale)| x[at as usize].into() * scale.unit.into())
            .collect()
    }

    /// Solves xA = b in place for each b, in the plan's order.
    fn solve_left<T: Weight>(&self, sources: &mut [Vec<T>]) -> Option<()> {
        let (values, mut local) = (self.factor(Some(sources))?, Vec::new());
        backwards(self.plan, &values, Kept::Lower, |number, front| {
            for x in &mut *sources {
                within_front(self.plan.front(number), x, &mut local, |x| {
                    front.backward_left(x)
                });
            }
        });
        Some(())
    }

    /// The factors, front after front. `None` if they do not fit, or a pivot is too small for `T`.
    ///
    /// Given `sources`, it hands them on as it goes, and need then keep only half of the factors.
    fn factor<T: Weight>(&self, mut sources: Option<&mut [Vec<T>]>) -> Option<Vec<T>> {
        let (plan, resources) = (self.plan, self.block.resources);
        let kept = if sources.is_some() {
            Kept::Lower
        } else {
            Kept::Both
        };
        let (capacity, peak) = plan.entries(kept);
        let bytes = peak as f64 * size_of::<T>() as f64;
        // A dense block has no fill: its one front is the size of what the caller already holds.
        if self.block.weights.is_sparse() && !resources.allows(bytes) {
            return None;
        }
        // Each front is built at the end of the factors, where most of it can then stay.
        let mut values = Vec::with_capacity(capacity);
        let mut waiting: Vec<Vec<Remainder<T>>> = (0..plan.fronts()).map(|_| Vec::new()).collect();
        let mut slots = vec![0; plan.order.len()];
        let (mut columns, mut runs, mut local) = (Vec::new(), Vec::new(), Vec::new());
        for number in 0..plan.fronts() {
            let (pivots, border) = plan.front(number);
            let shape @ Shape {
                pivots: count,
                size,
            } = plan.shape(number);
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
                // Columns mostly stay side by side, and so can be added a run at a time.
                runs.clear();
                for run in columns.chunk_by(|a, b| a + 1 == *b) {
                    let from = runs.last().map_or(0, |&(from, _, len)| from + len);
                    runs.push((from, run[0] as usize, run.len()));
                }
                for (row, &slot) in remainder.values.chunks_exact(columns.len()).zip(&columns) {
                    let out = &mut front[slot as usize * width..][..width];
                    for &(from, to, len) in &runs {
                        let pairs = out[to..][..len].iter_mut().zip(&row[from..]);
                        pairs.for_each(|(out, &value)| *out += value);
                    }
                }
            }
            eliminate(front, size, count, &resources.settings)?;
            for x in sources.iter_mut().flat_map(|sources| sources.iter_mut()) {
                let front = Eliminated::new(front, shape, Kept::All);
                within_front(plan.front(number), x, &mut local, |x| front.forward_left(x));
            }
            if let Some(parent) = plan.parent(number) {
                let mut rest = Vec::with_capacity(shape.remainder());
                front
                    .chunks_exact(width)
                    .skip(count)
                    .for_each(|row| rest.extend_from_slice(&row[count..]));
                waiting[parent].push(Remainder {
                    front: number,
                    values: rest,
                });
            }
            shape.compact(front, kept);
            values.truncate(offset + shape.kept(kept));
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
            self.block.weights.moves(state).for_each(|(to, weight)| {
                let at = plan.positions[to] as usize;
                if at >= pivots.start {
                    row[slots[at] as usize] = scale.apply(weight);
                }
            });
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

    /// Judges the solution for a right-hand side of ones. It counts moves until the exit, which
    /// bound how far underflow can have moved any solution. Unequal holding times magnify that.
    fn underflow_is_harmless(&self, moves: &[f64]) -> bool {
        let units = || self.scales.iter().map(|scale| scale.unit);
        let spread = largest(units()) * largest(units().map(f64::recip));
        moves
            .iter()
            .all(|moves| moves * spread <= MOST_MOVES * SOLUTION_SCALE)
    }
}
