//! A block of points, stored coordinate by coordinate.

use std::ops::Range;

use mc_simd::transpose;

/// A borrowed block of points in which each coordinate is one slice, so that a loop over the
/// points vectorises.
///
/// ```
/// use mc_classic::Points;
///
/// let points = Points::new(&[1.0, 2.0, 3.0, 10.0, 20.0, 30.0], 2);
/// assert_eq!(points.coordinate(1), [10.0, 20.0, 30.0]);
/// assert_eq!(points.point(2), [3.0, 30.0]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Points<'a> {
    values: &'a [f64],
    dimension: usize,
    len: usize,
    stride: usize,
}

impl<'a> Points<'a> {
    /// The points whose first coordinates start `values`, followed by their second coordinates,
    /// and so on.
    ///
    /// # Panics
    ///
    /// If `dimension` is 0 or does not divide the number of values.
    #[inline]
    pub fn new(values: &'a [f64], dimension: usize) -> Self {
        assert!(
            dimension > 0 && values.len().is_multiple_of(dimension),
            "{} values are not a whole number of points of dimension {dimension}",
            values.len()
        );
        let len = values.len() / dimension;
        Self {
            values,
            dimension,
            len,
            stride: len,
        }
    }

    /// A block of one point. Closures read such a block without copying it.
    #[inline]
    pub fn single(point: &'a [f64]) -> Self {
        Self {
            values: point,
            dimension: point.len(),
            len: 1,
            stride: 1,
        }
    }

    /// The number of coordinates of a point.
    #[inline]
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The number of points.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no points.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One coordinate of every point.
    ///
    /// # Panics
    ///
    /// If `axis` is not below the dimension.
    #[inline]
    pub fn coordinate(&self, axis: usize) -> &'a [f64] {
        assert!(
            axis < self.dimension,
            "the points have no coordinate {axis}"
        );
        &self.values[axis * self.stride..][..self.len]
    }

    /// Each coordinate in turn.
    #[inline]
    pub fn coordinates(self) -> impl ExactSizeIterator<Item = &'a [f64]> {
        (0..self.dimension).map(move |axis| self.coordinate(axis))
    }

    /// A copy of one point.
    ///
    /// # Panics
    ///
    /// If `index` is not below the number of points.
    pub fn point(&self, index: usize) -> Vec<f64> {
        self.coordinates()
            .map(|coordinate| coordinate[index])
            .collect()
    }

    /// The points with these indices.
    ///
    /// # Panics
    ///
    /// If the range reaches past the last point.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "no points {range:?}"
        );
        Self {
            values: &self.values[range.start..],
            len: range.len(),
            ..*self
        }
    }

    /// The coordinates, if this is one point and they lie side by side, as those of
    /// [`single`](Self::single) do.
    #[inline(always)]
    pub fn as_single(&self) -> Option<&'a [f64]> {
        (self.stride == 1 && self.len == 1).then_some(self.values)
    }

    /// Calls `visit` with the index and the coordinates of each point in turn. This is where
    /// functions of one point meet blocks.
    ///
    /// # Errors
    ///
    /// The first error of `visit`.
    #[inline(always)]
    pub fn try_for_each<E>(
        &self,
        scratch: &mut Vec<f64>,
        mut visit: impl FnMut(usize, &[f64]) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(point) = self.as_single() {
            return visit(0, point);
        }
        match self.dimension {
            1 => self.in_registers::<1, E>(visit),
            2 => self.in_registers::<2, E>(visit),
            3 => self.in_registers::<3, E>(visit),
            4 => self.in_registers::<4, E>(visit),
            5 => self.in_registers::<5, E>(visit),
            6 => self.in_registers::<6, E>(visit),
            7 => self.in_registers::<7, E>(visit),
            8 => self.in_registers::<8, E>(visit),
            _ => (0..self.len).step_by(TILE).try_for_each(|start| {
                self.slice(start..self.len.min(start + TILE))
                    .transpose(scratch);
                (start..)
                    .zip(scratch.chunks_exact(self.dimension))
                    .try_for_each(|(index, point)| visit(index, point))
            }),
        }
    }

    /// With a known dimension, a small closure is unrolled and loses its bounds checks.
    #[inline(always)]
    fn in_registers<const D: usize, E>(
        &self,
        mut visit: impl FnMut(usize, &[f64]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut coordinates: [&[f64]; D] = [&[]; D];
        for (axis, coordinate) in coordinates.iter_mut().enumerate() {
            *coordinate = self.coordinate(axis);
        }
        for index in 0..self.len {
            let mut point = [0.0; D];
            for (x, coordinate) in point.iter_mut().zip(&coordinates) {
                *x = coordinate[index];
            }
            visit(index, &point)?;
        }
        Ok(())
    }

    /// Stores at most [`TILE`] points one after another.
    fn transpose(&self, out: &mut Vec<f64>) {
        out.resize(self.len * self.dimension, 0.0);
        let from = (self.values, self.stride);
        transpose(from, (out, self.dimension), [self.dimension, self.len]);
    }
}

/// Calls `write` with `width` zeros to fill for point `index` of `len`, which end up in `table`,
/// a row for each of them, unless it is empty. The points must come in order, and stop at the first error.
///
/// They wait in `tile`, since stores to many rows a power of two apart would evict each other.
#[inline(always)]
pub(crate) fn write_column<E>(
    tile: &mut Vec<f64>,
    (table, width, len): (&mut [f64], usize, usize),
    index: usize,
    write: impl FnOnce(&mut [f64]) -> Result<(), E>,
) -> Result<(), E> {
    const WAITING: usize = 64;
    let place = index % WAITING;
    if place == 0 {
        tile.clear();
        tile.resize(WAITING.min(len - index) * width, 0.0);
    }
    let outcome = write(&mut tile[place * width..][..width]);
    let is_due = place + 1 == WAITING || index + 1 == len || outcome.is_err();
    if is_due && !table.is_empty() {
        let to = (&mut table[index - place..], len);
        transpose((tile, width), to, [place + 1, width]);
    }
    outcome
}

/// Points transposed at a time: one cache line of each coordinate.
const TILE: usize = 8;

/// How many points of this dimension make a block: a power of two that stays in cache.
pub fn block_len(dimension: usize) -> usize {
    const VALUES: usize = 1 << 15;
    1 << (VALUES / dimension.max(1)).clamp(8, 2048).ilog2()
}

/// How many points of this dimension `values` holds.
pub(crate) fn whole_points(values: &[f64], dimension: usize) -> Result<usize, crate::Error> {
    if values.len().is_multiple_of(dimension) {
        return Ok(values.len() / dimension);
    }
    Err(crate::Error::Mismatch {
        name: "the length of a block of whole points",
        expected: values.len().next_multiple_of(dimension),
        value: values.len(),
    })
}
