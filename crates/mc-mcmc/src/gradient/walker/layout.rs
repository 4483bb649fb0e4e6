//! How vectors are laid over lanes, so that one piece of code serves one chain or eight.

use std::ops::{Deref, DerefMut};

use mc_simd::fearless_simd::prelude::*;
use mc_simd::{Buffer, LANES, Lanes, Mask, Real, Simd};
use serde::{Deserialize, Serialize};

/// One number for each lane.
pub(crate) type Row = [f64; LANES];

/// Some of the lanes, one bit each.
pub(crate) type Set = u8;

/// Every lane.
pub(crate) const ALL: Set = Set::MAX;

/// The places of the bits in `set`.
#[inline]
pub(crate) fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

/// A vector is a run of rows. Across chains, a row holds one coordinate of eight chains. Along a
/// single chain it holds eight coordinates, padded with zeros, and the chain's own numbers, such
/// as its step size, fill all eight lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub(crate) dimension: usize,
    pub(crate) across_chains: bool,
}

impl Layout {
    /// The layout of a single chain.
    pub(crate) fn along(dimension: usize) -> Self {
        Self {
            dimension,
            across_chains: false,
        }
    }

    /// The chains that share a row, and so the distance between a chain's coordinates.
    #[inline(always)]
    pub(crate) fn chains(self) -> usize {
        if self.across_chains { LANES } else { 1 }
    }

    /// The rows of a vector.
    #[inline(always)]
    pub(crate) fn rows(self) -> usize {
        (self.dimension * self.chains()).div_ceil(LANES)
    }

    /// The lanes that these chains fill.
    #[inline(always)]
    pub(crate) fn lanes_of(self, chains: Set) -> Set {
        match self.across_chains {
            true => chains,
            false => (chains & 1) * ALL,
        }
    }

    /// The chains that fill these lanes.
    #[inline(always)]
    pub(crate) fn chains_in(self, lanes: Set) -> Set {
        if self.across_chains { lanes } else { lanes & 1 }
    }

    /// Sets one chain's own number.
    #[inline]
    pub(crate) fn set(self, row: &mut Row, chain: usize, value: f64) {
        match self.across_chains {
            true => row[chain] = value,
            false => *row = [value; LANES],
        }
    }

    /// Copies one chain's coordinates out of `vector`.
    #[inline]
    pub(crate) fn read(self, vector: &[Row], chain: usize, out: &mut [f64]) {
        if self.across_chains {
            for (value, row) in out.iter_mut().zip(vector) {
                *value = row[chain % LANES];
            }
        } else {
            out.copy_from_slice(&vector.as_flattened()[..self.dimension]);
        }
    }

    /// Copies one chain's coordinates into `vector`.
    #[inline]
    pub(crate) fn write(self, vector: &mut [Row], chain: usize, values: &[f64]) {
        if self.across_chains {
            for (row, value) in vector.iter_mut().zip(values) {
                row[chain % LANES] = *value;
            }
        } else {
            vector.as_flattened_mut()[..self.dimension].copy_from_slice(values);
        }
    }

    /// Each chain's sum over its coordinates, from the sum of a vector's rows.
    #[inline(always)]
    pub(crate) fn total<S: Simd>(self, sum_of_rows: Lanes<S>) -> Lanes<S> {
        match self.across_chains {
            true => sum_of_rows,
            false => sum_of_rows.constant(sum_of_rows.sum()),
        }
    }
}

/// The lanes where `mask` holds.
#[inline(always)]
pub(crate) fn lanes_where<S: Simd>(mask: Mask<S>) -> Set {
    mask.to_bitmask() as Set
}

/// The mask that holds in `lanes`.
#[inline(always)]
pub(crate) fn mask_of<S: Simd>(simd: S, lanes: Set) -> Mask<S> {
    Mask::from_bitmask(simd, u64::from(lanes))
}

/// Overwrites `row` where `mask` holds.
#[inline(always)]
pub(crate) fn assign<S: Simd>(mask: Mask<S>, row: &mut Row, value: Lanes<S>) {
    *row = Lanes::select(mask, value, Lanes::new(value.simd(), *row)).to_array();
}

/// Copies `lanes` of every row.
#[inline(always)]
pub(crate) fn copy_lanes<S: Simd>(simd: S, lanes: Set, to: &mut [Row], from: &[Row]) {
    if lanes == ALL {
        to.copy_from_slice(from);
    } else if lanes != 0 {
        let mask = mask_of(simd, lanes);
        for (to, from) in to.iter_mut().zip(from) {
            assign(mask, to, Lanes::new(simd, *from));
        }
    }
}

/// Rows that each fill one cache line. They start as zeros, which cost no memory until written.
#[derive(Clone, Debug)]
pub(crate) struct Rows(Buffer);

impl Rows {
    pub(crate) fn new(count: usize) -> Self {
        Self(Buffer::zeros(count * LANES))
    }
}

impl Deref for Rows {
    type Target = [Row];

    #[inline(always)]
    fn deref(&self) -> &[Row] {
        self.0.as_chunks().0
    }
}

impl DerefMut for Rows {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Row] {
        self.0.as_chunks_mut().0
    }
}
