//! A point of a trajectory, with what is known there.

use mc_simd::{Lanes, Simd};

use super::layout::{Layout, Row, Rows, Set, assign, copy_lanes, mask_of};

/// One run of rows, so that a copy is a single loop: the log density, the energy, the position,
/// the force on the whitened momentum, and the gradient that the force came from.
#[derive(Clone, Debug)]
pub(super) struct Phase {
    rows: Rows,
    vector: usize,
    /// The rows that a copy takes. Only warm-up needs the gradient to come along.
    copied: usize,
}

/// The parts of a [`Phase`].
pub(super) struct Parts<N, V> {
    pub(super) log_density: N,
    pub(super) energy: N,
    pub(super) position: V,
    pub(super) force: V,
    pub(super) gradient: V,
}

const NUMBERS: usize = 2;

impl Phase {
    pub(super) fn new(layout: Layout) -> Self {
        let vector = layout.rows();
        let copied = NUMBERS + 3 * vector;
        Self {
            rows: Rows::new(copied),
            vector,
            copied,
        }
    }

    pub(super) fn keep_gradient(&mut self, keep: bool) {
        self.copied = NUMBERS + (2 + usize::from(keep)) * self.vector;
    }

    #[inline(always)]
    pub(super) fn parts(&self) -> Parts<&Row, &[Row]> {
        let (numbers, vectors) = self.rows.split_at(NUMBERS);
        let (position, rest) = vectors.split_at(self.vector);
        let (force, gradient) = rest.split_at(self.vector);
        Parts {
            log_density: &numbers[0],
            energy: &numbers[1],
            position,
            force,
            gradient,
        }
    }

    #[inline(always)]
    pub(super) fn parts_mut(&mut self) -> Parts<&mut Row, &mut [Row]> {
        let (numbers, vectors) = self.rows.split_at_mut(NUMBERS);
        let (log_density, energy) = numbers.split_at_mut(1);
        let (position, rest) = vectors.split_at_mut(self.vector);
        let (force, gradient) = rest.split_at_mut(self.vector);
        Parts {
            log_density: &mut log_density[0],
            energy: &mut energy[0],
            position,
            force,
            gradient,
        }
    }

    /// Takes `lanes` from `other`.
    #[inline(always)]
    pub(super) fn copy_from<S: Simd>(&mut self, simd: S, lanes: Set, other: &Self) {
        let count = self.copied;
        copy_lanes(simd, lanes, &mut self.rows[..count], &other.rows[..count]);
    }

    /// Exchanges `lanes` with `other`, as far as a leapfrog step from either needs.
    #[inline(always)]
    pub(super) fn swap<S: Simd>(&mut self, simd: S, lanes: Set, other: &mut Self) {
        let mask = mask_of(simd, lanes);
        let needed = NUMBERS..NUMBERS + 2 * self.vector;
        for (ours, theirs) in self.rows[needed.clone()]
            .iter_mut()
            .zip(&mut other.rows[needed])
        {
            let old = Lanes::new(simd, *ours);
            assign(mask, ours, Lanes::new(simd, *theirs));
            assign(mask, theirs, old);
        }
    }
}
