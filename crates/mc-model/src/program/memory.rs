//! A program's working memory.

use std::cell::Cell;
use std::ops::Range;

use mc_rng::SimdRng;
use mc_simd::{LANES, Lanes, Simd};

use super::{Place, TILE};

/// One element of a vector, at each of the points that are evaluated together.
///
/// An `f64` serves one point. It is read into every lane, so all kernels give it the bits that it
/// would have among eight. Where the order of the arithmetic allows, they instead fill the lanes
/// with neighbouring elements.
pub trait Slot: Copy + Default + 'static {
    const IS_ALONE: bool;

    fn points(&mut self) -> &mut [f64];

    fn read<S: Simd>(self, simd: S) -> Lanes<S>;

    fn from_lanes(values: [f64; LANES]) -> Self;

    /// The same memory, if it has a point in each lane.
    fn rows(cells: &[Cell<Self>]) -> Option<&[Cell<Row>]>;
}

/// The slot for eight points.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Row(pub [f64; LANES]);

impl Slot for Row {
    const IS_ALONE: bool = false;

    #[inline(always)]
    fn points(&mut self) -> &mut [f64] {
        &mut self.0
    }

    #[inline(always)]
    fn read<S: Simd>(self, simd: S) -> Lanes<S> {
        Lanes::new(simd, self.0)
    }

    #[inline(always)]
    fn from_lanes(values: [f64; LANES]) -> Self {
        Self(values)
    }

    fn rows(cells: &[Cell<Self>]) -> Option<&[Cell<Row>]> {
        Some(cells)
    }
}

impl Slot for f64 {
    const IS_ALONE: bool = true;

    #[inline(always)]
    fn points(&mut self) -> &mut [f64] {
        std::slice::from_mut(self)
    }

    #[inline(always)]
    fn read<S: Simd>(self, simd: S) -> Lanes<S> {
        Lanes::splat(simd, self)
    }

    #[inline(always)]
    fn from_lanes(values: [f64; LANES]) -> Self {
        values[0]
    }

    fn rows(_: &[Cell<Self>]) -> Option<&[Cell<Row>]> {
        None
    }
}

/// Each kind of slot is made when it is first needed.
#[derive(Clone, Default)]
pub struct Memory {
    pub(super) together: Vec<Row>,
    pub(super) alone: Vec<f64>,
    /// One lane's input to a user's function, and its output.
    pub(super) scratch: Vec<f64>,
    /// The source of a simulation's draws.
    pub rng: Option<Box<SimdRng>>,
}

/// Memory that an instruction can read and write at once.
#[derive(Clone, Copy)]
pub struct Rows<'a, S, C: Slot> {
    pub simd: S,
    cells: &'a [Cell<C>],
}

impl<'a, S: Simd, C: Slot> Rows<'a, S, C> {
    #[inline(always)]
    pub fn new(simd: S, rows: &'a mut [C]) -> Self {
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
        self.cells[row].get().read(self.simd)
    }

    #[inline(always)]
    pub fn set(self, row: usize, value: Lanes<S>) {
        self.cells[row].set(C::from_lanes(value.to_array()));
    }

    pub fn lane(self, row: usize, lane: usize) -> f64 {
        self.cells[row].get().points()[lane]
    }

    pub fn set_lane(self, row: usize, lane: usize, value: f64) {
        self.cells[row].update(|mut row| {
            row.points()[lane] = value;
            row
        });
    }

    pub(super) fn sheet(
        self,
        out: &Range<usize>,
        args: &'a [Range<usize>],
        lanes: usize,
    ) -> Option<Sheet<'a>> {
        C::rows(self.cells).map(|cells| Sheet {
            cells,
            out: &cells[out.clone()],
            args,
            lanes,
        })
    }

    /// The tile of a vector that starts at element `offset`.
    #[inline(always)]
    pub(super) fn window(self, place: Place, offset: usize) -> Window<'a, S, C> {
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
pub struct Window<'a, S, C: Slot> {
    simd: S,
    cells: &'a [Cell<C>; TILE],
    mask: usize,
}

impl<S: Simd, C: Slot> Window<'_, S, C> {
    #[inline(always)]
    pub fn get(self, index: usize) -> Lanes<S> {
        let cell = &self.cells[index & self.mask & (TILE - 1)];
        cell.get().read(self.simd)
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: Lanes<S>) {
        self.cells[index & (TILE - 1)].set(C::from_lanes(value.to_array()));
    }

    /// A lone point's eight elements from `first` on.
    #[inline(always)]
    pub fn get_run(self, first: usize) -> Lanes<S> {
        if self.mask == 0 {
            return self.get(0);
        }
        let mut values = [0.0; LANES];
        for (value, cell) in values
            .iter_mut()
            .zip(&self.cells[first.min(TILE - LANES)..])
        {
            *value = cell.get().points()[0];
        }
        Lanes::new(self.simd, values)
    }

    #[inline(always)]
    pub fn set_run(self, first: usize, values: Lanes<S>) {
        let cells = &self.cells[first.min(TILE - LANES)..][..LANES];
        for (cell, value) in cells.iter().zip(values.to_array()) {
            cell.set(C::from_lanes([value; LANES]));
        }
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

    /// That element of each of the first arguments.
    #[inline(always)]
    pub fn args<const N: usize>(self, index: usize) -> [[f64; LANES]; N] {
        std::array::from_fn(|position| self.arg(position, index))
    }

    #[inline]
    pub fn set(self, index: usize, values: [f64; LANES]) {
        self.out[index].set(Row(values));
    }
}
