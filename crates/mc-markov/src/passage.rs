//! All mean first passage times at once, in O(n³) and without subtraction.
//!
//! Eliminating half of the states leaves a smaller chain with the same passage times, if each
//! remaining state takes on the time spent in the half that is gone. Its answer, found the same
//! way, gives the times from the eliminated states by substitution. Then the halves swap.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use mc_run::Settings;
use ndarray::Array2;

use crate::number::{Wide, largest};
use crate::solve::front::{
    Eliminated, Kept, MOST_MOVES, RowScale, SCALE, SOLUTION_SCALE, Shape, Weight, eliminate,
};
use crate::{MarkovChain, Result, Time};

impl<T: Time> MarkovChain<T> {
    /// The mean time to go from each state (row) to each other (column), with 0 on the diagonal.
    ///
    /// An entry is infinite if the chain may never get there, or if it passes `f64::MAX`. For one
    /// column of a large chain use [`hitting_times`](Self::hitting_times).
    ///
    /// # Errors
    ///
    /// If the answer and the work, four to eight tables of its size, would pass the memory limit.
    pub fn mean_first_passage_times(&self) -> Result<Array2<f64>> {
        if self.classes().is_irreducible()
            && let Some(times) = self.passage_in::<f64>(MOST_MOVES)?
        {
            return Ok(times);
        }
        Ok(self.passage_in::<Wide>(f64::INFINITY)?.unwrap_or_default())
    }

    /// The times, unless one of them may take more than `most_moves`.
    fn passage_in<W: Weight>(&self, most_moves: f64) -> Result<Option<Array2<f64>>> {
        let (matrix, size) = (self.matrix(), self.states());
        let tables = 4 * size_of::<W>() / 8;
        self.resources
            .check_table("the table of all passage times", size, tables * size)?;
        let scales: Vec<_> = (0..size)
            .map(|state| RowScale::new(matrix.leaving(state)))
            .collect();
        let mut weights = vec![W::ZERO; size * size];
        for (from, scale) in scales.iter().enumerate() {
            matrix
                .moves(from)
                .for_each(|(to, weight)| weights[from * size + to] = scale.apply(weight));
        }
        // Time is counted in units of the shortest stay, so no passage has more moves than units.
        let rate = Wide::from(largest(scales.iter().map(|scale| scale.unit.recip())));
        let up = rate * (SCALE * SOLUTION_SCALE).into();
        let stays: Vec<W> = scales
            .iter()
            .map(|scale| W::from_wide(up * scale.unit.into()))
            .collect();
        let mut times = vec![W::ZERO; size * size];
        let solved = passage(
            MatRef::from_row_major_slice(&weights, size, size),
            &stays,
            MatMut::from_row_major_slice_mut(&mut times, size, size),
            &self.resources.settings,
        );
        let units = |at: usize| times[at].into() / SOLUTION_SCALE.into();
        let sound = solved.is_some() && (0..size * size).all(|at| units(at).to_f64() <= most_moves);
        Ok(sound.then(|| {
            Array2::from_shape_fn((size, size), |(from, to)| {
                (units(from * size + to) / rate).to_f64()
            })
        }))
    }
}

/// Fills `times`, which starts as zeros.
fn passage<W: Weight>(
    weights: MatRef<'_, W>,
    stays: &[W],
    mut times: MatMut<'_, W>,
    settings: &Settings,
) -> Option<()> {
    let size = stays.len();
    if size == 1 {
        return Some(());
    }
    let half = size / 2;
    for (gone, kept) in [(0..half, half..size), (half..size, 0..half)] {
        let (order, count) = (|| gone.clone().chain(kept.clone()), gone.len());
        let mut front = Vec::with_capacity(size * (size + 1));
        for from in order() {
            front.extend(order().map(|to| weights[(from, to)]).chain([W::ZERO]));
        }
        eliminate(&mut front, size, count, settings)?;
        let mut stays: Vec<W> = order().map(|state| stays[state]).collect();
        Eliminated::new(
            &front,
            Shape {
                pivots: count,
                size,
            },
            Kept::All,
        )
        .forward_right(&mut stays);
        let front = MatRef::from_row_major_slice(&front, size, size + 1).subcols(0, size);
        let (among_gone, to_kept, _, among_kept) = front.split_at(count, count);

        let (first, second) = times
            .rb_mut()
            .subcols_mut(kept.start, kept.len())
            .split_at_row_mut(half);
        let (mut from_gone, mut from_kept) = if gone.start == 0 {
            (first, second)
        } else {
            (second, first)
        };
        passage(among_kept, &stays[count..], from_kept.rb_mut(), settings)?;
        for (row, &stay) in stays[..count].iter().enumerate() {
            from_gone
                .rb_mut()
                .row_mut(row)
                .iter_mut()
                .for_each(|time| *time = stay * W::from(SCALE));
        }
        W::add_product(from_gone.rb_mut(), to_kept, from_kept.rb(), settings);
        substitute(among_gone, from_gone, settings);
    }
    Some(())
}

/// Adds to each row of `times` the later rows that `onward` leads to, and removes the scale.
fn substitute<W: Weight>(onward: MatRef<'_, W>, times: MatMut<'_, W>, settings: &Settings) {
    let half = times.nrows() / 2;
    if half == 0 {
        return times
            .row_mut(0)
            .iter_mut()
            .for_each(|time| *time = *time * W::from(1.0 / SCALE));
    }
    let (among_first, across, _, among_second) = onward.split_at(half, half);
    let (mut first, mut second) = times.split_at_row_mut(half);
    substitute(among_second, second.rb_mut(), settings);
    W::add_product(first.rb_mut(), across, second.rb(), settings);
    substitute(among_first, first, settings);
}
