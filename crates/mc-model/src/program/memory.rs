//! A program's working memory.

use std::cell::Cell;
use std::ops::Range;

use mc_rng::SimdRng;
use mc_simd::{LANES, Lanes, Simd};

use super::{Place, TILE};

/// One element of a vector, in every lane.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Row(pub [f64; LANES]);

#[derive(Clone)]
pub struct Memory {
    pub(super) rows: Vec<Row>,
    /// One lane's input to a user's function, and its output.
    pub(super) scratch: Vec<f64>,
    /// The source of a simulation's draws.
    pub rng: Option<Box<SimdRng>>,
}

/// Memory that an instruction can read and write at once.
#[derive(Clone, Copy)]
pub struct Rows<'a, S> {
    pub simd: S,
    cells: &'a [Cell<Row>],
}

impl<'a, S: Simd> Rows<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, rows: &'a mut [Row]) -> Self {
        Self {
            simd,
            cells: Cell::from_mut(rows).as_slice_of_cells(),
        }
    }

    #[inline(always)]
    pub fn splat(self, value: f64) -> Lanes<S> {
        Lanes::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn get(self, row: usize) -> Lanes<S> {
        Lanes::new(self.simd, self.cells[row].get().0)
    }

    #[inline(always)]
    pub fn set(self, row: usize, value: Lanes<S>) {
        self.cells[row].set(Row(value.to_array()));
    }

    pub fn lane(self, row: usize, lane: usize) -> f64 {
        self.cells[row].get().0[lane]
    }

    pub fn set_lane(self, row: usize, lane: usize, value: f64) {
        self.cells[row].update(|mut row| {
            row.0[lane] = value;
            row
        });
    }

    pub(super) fn sheet(
        self,
        out: &Range<usize>,
        args: &'a [Range<usize>],
        lanes: usize,
    ) -> Sheet<'a> {
        Sheet {
            cells: self.cells,
            out: &self.cells[out.clone()],
            args,
            lanes,
        }
    }

    /// The tile of a vector that starts at element `offset`.
    #[inline(always)]
    pub(super) fn window(self, place: Place, offset: usize) -> Window<'a, S> {
        let start = place.row
            + if place.whole && place.varies {
                offset
            } else {
                0
            };
        Window {
            simd: self.simd,
            cells: self.cells[start..]
                .first_chunk()
                .expect("memory ends in a spare tile"),
            mask: if place.varies { TILE - 1 } else { 0 },
        }
    }
}

/// A tile, or one row that stands for it. Masking the index serves both with no bounds check.
#[derive(Clone, Copy)]
pub struct Window<'a, S> {
    simd: S,
    cells: &'a [Cell<Row>; TILE],
    mask: usize,
}

impl<S: Simd> Window<'_, S> {
    #[inline(always)]
    pub fn get(self, index: usize) -> Lanes<S> {
        Lanes::new(
            self.simd,
            self.cells[index & self.mask & (TILE - 1)].get().0,
        )
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: Lanes<S>) {
        self.cells[index & (TILE - 1)].set(Row(value.to_array()));
    }
}

/// The arguments and the result of a simulated draw, with one simulation in each lane.
#[derive(Clone, Copy)]
pub struct Sheet<'a> {
    cells: &'a [Cell<Row>],
    out: &'a [Cell<Row>],
    args: &'a [Range<usize>],
    /// The lanes in use.
    pub lanes: usize,
}

impl Sheet<'_> {
    /// The number of elements of the result.
    pub fn len(self) -> usize {
        self.out.len()
    }

    /// An element of an argument, which may be stored as one for all.
    #[inline]
    pub fn arg(self, position: usize, index: usize) -> [f64; LANES] {
        let rows = &self.args[position];
        self.cells[(rows.start + index).min(rows.end - 1)].get().0
    }

    #[inline]
    pub fn set(self, index: usize, values: [f64; LANES]) {
        self.out[index].set(Row(values));
    }
}
