//! A square matrix in dense or compressed rows, behind one interface.

use std::borrow::Cow;

use faer::{MatMut, MatRef};

use crate::Result;
use crate::limits::Resources;
use crate::number::{add_scaled, dot, sum};
use crate::product::add_dense_product;

#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    size: usize,
    /// Row after row: every entry if dense, and the non-zero ones if sparse.
    values: Vec<f64>,
    pattern: Option<Pattern>,
}

/// Where the entries of a sparse matrix are. Each row's columns ascend.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub starts: Vec<usize>,
    pub columns: Vec<u32>,
}

impl Pattern {
    pub fn new() -> Self {
        Self {
            starts: vec![0],
            columns: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn span(&self, row: usize) -> std::ops::Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.columns[self.span(row)]
    }

    pub fn end_row(&mut self) {
        self.starts.push(self.columns.len());
    }
}

/// The non-zero entries of one row, as (column, value).
#[derive(Clone, Debug)]
pub(crate) struct Row<'a> {
    columns: Option<&'a [u32]>,
    values: &'a [f64],
    next: usize,
}

impl Iterator for Row<'_> {
    type Item = (usize, f64);

    #[inline]
    fn next(&mut self) -> Option<(usize, f64)> {
        loop {
            let at = self.next;
            let value = *self.values.get(at)?;
            self.next += 1;
            if value != 0.0 {
                return Some((
                    self.columns.map_or(at, |columns| columns[at] as usize),
                    value,
                ));
            }
        }
    }
}

/// Builds a sparse matrix row by row.
pub(crate) struct SparseRows {
    pattern: Pattern,
    values: Vec<f64>,
}

impl SparseRows {
    pub fn new() -> Self {
        Self {
            pattern: Pattern::new(),
            values: Vec::new(),
        }
    }

    /// Takes the entries, in any order, and adds up those of one column.
    pub fn push(&mut self, entries: &mut Vec<(usize, f64)>) {
        entries.sort_by_key(|&(column, _)| column);
        for same in entries.chunk_by(|a, b| a.0 == b.0) {
            let value: f64 = same.iter().map(|&(_, value)| value).sum();
            if value != 0.0 {
                self.pattern.columns.push(same[0].0 as u32);
                self.values.push(value);
            }
        }
        self.pattern.end_row();
        entries.clear();
    }

    pub fn rows(&self) -> usize {
        self.pattern.rows()
    }

    pub fn entries(&self) -> usize {
        self.values.len()
    }

    pub fn finish(self) -> Matrix {
        Matrix {
            size: self.rows(),
            values: self.values,
            pattern: Some(self.pattern),
        }
    }
}

impl Matrix {
    pub fn dense(size: usize, values: Vec<f64>) -> Self {
        debug_assert_eq!(values.len(), size * size);
        Self {
            size,
            values,
            pattern: None,
        }
    }

    pub fn from_triplets(size: usize, mut triplets: Vec<(u32, u32, f64)>) -> Self {
        triplets.sort_by_key(|&(from, _, _)| from);
        let mut rest = triplets.iter().peekable();
        Self::sparse_from_fn(size, |row, entries| {
            while let Some(&(_, to, value)) = rest.next_if(|entry| entry.0 as usize == row) {
                entries.push((to as usize, value));
            }
        })
    }

    fn sparse_from_fn(size: usize, mut fill: impl FnMut(usize, &mut Vec<(usize, f64)>)) -> Self {
        let (mut rows, mut entries) = (SparseRows::new(), Vec::new());
        for row in 0..size {
            fill(row, &mut entries);
            rows.push(&mut entries);
        }
        rows.finish()
    }

    /// A matrix stored as this one is, where `fill` lists the entries of each row.
    pub fn build_alike(
        &self,
        size: usize,
        mut fill: impl FnMut(usize, &mut Vec<(usize, f64)>),
    ) -> Self {
        if self.is_sparse() {
            return Self::sparse_from_fn(size, fill);
        }
        let (mut values, mut entries) = (vec![0.0; size * size], Vec::new());
        for row in 0..size {
            fill(row, &mut entries);
            for (column, value) in entries.drain(..) {
                values[row * size + column] += value;
            }
        }
        Self::dense(size, values)
    }

    /// Maps the non-zero entries off the diagonal, and sets a new diagonal.
    pub fn map(
        &self,
        moves: impl Fn(usize, usize, f64) -> f64,
        diagonal: impl Fn(usize) -> f64,
    ) -> Self {
        self.build_alike(self.size, |from, entries| {
            entries.extend(
                self.moves(from)
                    .map(|(to, value)| (to, moves(from, to, value))),
            );
            entries.push((from, diagonal(from)));
        })
    }

    pub fn to_sparse(&self) -> Self {
        Self::sparse_from_fn(self.size, |row, entries| entries.extend(self.row(row)))
    }

    pub fn to_dense(&self) -> Self {
        let mut values = vec![0.0; self.size * self.size];
        self.entries()
            .for_each(|(from, to, value)| values[from * self.size + to] = value);
        Self::dense(self.size, values)
    }

    fn stored_as(&self, sparse: bool) -> Cow<'_, Self> {
        match (self.is_sparse(), sparse) {
            (false, true) => Cow::Owned(self.to_sparse()),
            (true, false) => Cow::Owned(self.to_dense()),
            _ => Cow::Borrowed(self),
        }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.pattern.is_some()
    }

    pub fn pattern(&self) -> Option<&Pattern> {
        self.pattern.as_ref()
    }

    /// How many entries are stored, which is the cost of one product with a vector.
    pub fn stored(&self) -> usize {
        self.values.len()
    }

    #[inline]
    fn span(&self, row: usize) -> std::ops::Range<usize> {
        match &self.pattern {
            Some(pattern) => pattern.span(row),
            None => row * self.size..(row + 1) * self.size,
        }
    }

    /// The stored entries of a row.
    #[inline]
    pub fn values(&self, row: usize) -> &[f64] {
        &self.values[self.span(row)]
    }

    #[inline]
    pub fn row(&self, row: usize) -> Row<'_> {
        let columns = self.pattern.as_ref().map(|pattern| pattern.row(row));
        Row {
            columns,
            values: self.values(row),
            next: 0,
        }
    }

    /// The non-zero entries of a row, apart from the diagonal.
    #[inline]
    pub fn moves(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.row(row).filter(move |&(column, _)| column != row)
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        (0..self.size).flat_map(|from| self.row(from).map(move |(to, value)| (from, to, value)))
    }

    #[inline]
    fn find(&self, row: usize, column: usize) -> Option<usize> {
        match &self.pattern {
            Some(pattern) => pattern.row(row).binary_search(&(column as u32)).ok(),
            None => Some(column),
        }
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.find(row, column)
            .map_or(0.0, |at| self.values(row)[at])
    }

    /// The total weight of the moves out of a state: 1 − P(x, x) without the subtraction.
    pub fn leaving(&self, row: usize) -> f64 {
        let values = self.values(row);
        match self.find(row, row) {
            Some(at) => sum(&values[..at]) + sum(&values[at + 1..]),
            None => sum(values),
        }
    }

    pub fn normalise_rows(&mut self) {
        for row in 0..self.size {
            let span = self.span(row);
            crate::number::normalise(&mut self.values[span]);
        }
    }

    pub fn transposed(&self) -> Self {
        let size = self.size;
        let Some(pattern) = &self.pattern else {
            let mut values = vec![0.0; size * size];
            MatMut::from_column_major_slice_mut(&mut values, size, size).copy_from(self.view());
            return Self::dense(size, values);
        };
        let mut starts = vec![0; size + 1];
        for &column in &pattern.columns {
            starts[column as usize + 1] += 1;
        }
        for row in 0..size {
            starts[row + 1] += starts[row];
        }
        let mut next = starts.clone();
        let (mut columns, mut values) = (vec![0; self.stored()], vec![0.0; self.stored()]);
        self.entries().for_each(|(from, to, value)| {
            (columns[next[to]], values[next[to]]) = (from as u32, value);
            next[to] += 1;
        });
        Self {
            size,
            values,
            pattern: Some(Pattern { starts, columns }),
        }
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.size, self.size)
    }

    /// The product of one row with a column vector.
    #[inline]
    pub fn row_times(&self, row: usize, vector: &[f64]) -> f64 {
        let values = self.values(row);
        match &self.pattern {
            Some(pattern) => {
                let entries = pattern.row(row).iter().zip(values);
                entries.fold(0.0, |total, (&column, value)| {
                    total + value * vector[column as usize]
                })
            }
            None => dot(values, vector),
        }
    }

    /// Sets `next` to the row vector `law` times this matrix.
    pub fn step(&self, law: &[f64], next: &mut [f64]) {
        next.fill(0.0);
        for (row, &mass) in law.iter().enumerate().filter(|&(_, &mass)| mass != 0.0) {
            let values = self.values(row);
            match &self.pattern {
                Some(pattern) => {
                    for (&column, value) in pattern.row(row).iter().zip(values) {
                        next[column as usize] += mass * value;
                    }
                }
                None => add_scaled(next, mass, values),
            }
        }
    }

    /// The product of two stochastic matrices, sparse if both are. Its rows are scaled to sum
    /// to 1, as otherwise their rounding error would double with each squaring.
    pub fn then(&self, other: &Self, resources: &Resources) -> Result<Self> {
        let (size, sparse) = (self.size, self.is_sparse() && other.is_sparse());
        let fullness = |matrix: &Self| matrix.stored() as f64 / (size * size) as f64;
        // Factors this full take about as much memory dense, and multiply far faster.
        let full = fullness(self) * fullness(other) > 0.02
            && resources.allows(24.0 * (size * size) as f64);
        let product = if full || !self.is_sparse() && !other.is_sparse() {
            let mut values = vec![0.0; size * size];
            let out = MatMut::from_row_major_slice_mut(&mut values, size, size);
            let (left, right) = (self.stored_as(false), other.stored_as(false));
            add_dense_product(out, left.view(), right.view(), &resources.settings);
            Self::dense(size, values)
        } else {
            self.sparse_product(other, resources)?
        };
        let mut product = if product.is_sparse() == sparse {
            product
        } else {
            product.stored_as(sparse).into_owned()
        };
        product.normalise_rows();
        Ok(product)
    }

    fn sparse_product(&self, other: &Self, resources: &Resources) -> Result<Self> {
        let (mut rows, mut entries) = (SparseRows::new(), Vec::<(usize, f64)>::new());
        let mut slots = vec![usize::MAX; self.size];
        for row in 0..self.size {
            for (middle, first) in self.row(row) {
                for (column, second) in other.row(middle) {
                    match entries.get_mut(slots[column]) {
                        Some(entry) if entry.0 == column => entry.1 += first * second,
                        _ => {
                            slots[column] = entries.len();
                            entries.push((column, first * second));
                        }
                    }
                }
            }
            rows.push(&mut entries);
            resources.check_bytes("a product of sparse matrices", 12.0 * rows.entries() as f64)?;
        }
        Ok(rows.finish())
    }
}
