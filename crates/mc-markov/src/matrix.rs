//! A square matrix in dense or compressed rows, behind one interface.

use faer::{MatMut, MatRef};

use crate::number::{add_scaled, dot, sum};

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

    #[inline]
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

    #[inline]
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

    /// One plain loop, from which the choice of dense or sparse can be lifted.
    #[inline]
    fn fold<B, F: FnMut(B, (usize, f64)) -> B>(self, start: B, mut step: F) -> B {
        let mut so_far = start;
        for (at, &value) in self.values.iter().enumerate().skip(self.next) {
            if value != 0.0 {
                let column = self.columns.map_or(at, |columns| columns[at] as usize);
                so_far = step(so_far, (column, value));
            }
        }
        so_far
    }
}

/// Builds a sparse matrix row by row.
pub(crate) struct SparseRows {
    pattern: Pattern,
    values: Vec<f64>,
}

impl SparseRows {
    pub fn with_capacity(entries: usize) -> Self {
        let mut pattern = Pattern::new();
        pattern.columns.reserve(entries);
        Self {
            pattern,
            values: Vec::with_capacity(entries),
        }
    }

    /// Adds to the current row, in any order. The entries of one column add up.
    #[inline]
    pub fn push(&mut self, column: usize, value: f64) {
        if value != 0.0 {
            self.pattern.columns.push(column as u32);
            self.values.push(value);
        }
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.pattern.end_row();
    }

    /// Ends rows until this one is current.
    #[inline]
    pub fn skip_to(&mut self, row: usize) {
        while self.rows() < row {
            self.end_row();
        }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.pattern.rows()
    }

    #[inline]
    pub fn entries(&self) -> usize {
        self.values.len()
    }

    pub fn finish(self) -> Matrix {
        self.finish_tidy().tidied()
    }

    /// The same, after adding entries to rows that have ended.
    pub fn finish_with(self, late: &[(u32, u32, f64)]) -> Matrix {
        if late.is_empty() {
            return self.finish();
        }
        let early = self.finish_tidy();
        let entries = early
            .entries()
            .map(|(from, to, value)| (from as u32, to as u32, value));
        Matrix::by_rows(early.size, entries.chain(late.iter().copied())).tidied()
    }

    /// As [`finish`](Self::finish), if each row's columns came in ascending order.
    fn finish_tidy(self) -> Matrix {
        Matrix {
            size: self.rows(),
            values: self.values,
            pattern: Some(self.pattern),
        }
    }
}

/// Sorts a row in place while that is quick, keeping the order of equal columns. Returns whether
/// it now ascends, with no repeats and no zeros.
#[inline]
fn sort_if_quick(columns: &mut [u32], values: &mut [f64]) -> bool {
    const SHORT: usize = 16;
    let (values, mut is_tidy) = (&mut values[..columns.len()], true);
    for next in 0..columns.len() {
        let (column, value, mut at) = (columns[next], values[next], next);
        while at > 0 && columns[at - 1] > column && next < SHORT {
            (columns[at], values[at]) = (columns[at - 1], values[at - 1]);
            at -= 1;
        }
        (columns[at], values[at]) = (column, value);
        is_tidy &= value != 0.0 && (at == 0 || columns[at - 1] < column);
    }
    is_tidy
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

    /// Takes the entries in any order, and adds up those of one place.
    pub fn from_triplets(size: usize, triplets: &[(u32, u32, f64)]) -> Self {
        Self::by_rows(size, triplets.iter().copied()).tidied()
    }

    /// Sorts entries into their rows by counting, and keeps their order within each.
    fn by_rows(size: usize, entries: impl Iterator<Item = (u32, u32, f64)> + Clone) -> Self {
        // Each row's start is kept one place late, where filling the row moves it to the row's end.
        let mut starts = vec![0; size + 2];
        entries
            .clone()
            .for_each(|(row, _, _)| starts[row as usize + 2] += 1);
        (2..size + 2).for_each(|row| starts[row] += starts[row - 1]);
        let count = starts.pop().unwrap_or(0);
        let (mut columns, mut values) = (vec![0; count], vec![0.0; count]);
        entries.for_each(|(row, column, value)| {
            let next = &mut starts[row as usize + 1];
            (columns[*next], values[*next]) = (column, value);
            *next += 1;
        });
        Self {
            size,
            values,
            pattern: Some(Pattern { starts, columns }),
        }
    }

    /// Makes each sparse row ascend, with no repeats and no zeros.
    fn tidied(mut self) -> Self {
        let Some(Pattern { starts, columns }) = &mut self.pattern else {
            return self;
        };
        let (values, mut entries, mut kept) = (&mut self.values, Vec::new(), 0);
        for row in 0..self.size {
            let span = std::mem::replace(&mut starts[row], kept)..starts[row + 1];
            if kept == span.start
                && sort_if_quick(&mut columns[span.clone()], &mut values[span.clone()])
            {
                kept = span.end;
                continue;
            }
            entries.clear();
            entries.extend(span.map(|at| (columns[at], values[at])));
            entries.sort_by_key(|&(column, _)| column);
            for same in entries.chunk_by(|a, b| a.0 == b.0) {
                (columns[kept], values[kept]) = (same[0].0, same.iter().map(|entry| entry.1).sum());
                kept += usize::from(values[kept] != 0.0);
            }
        }
        starts[self.size] = kept;
        columns.truncate(kept);
        values.truncate(kept);
        self
    }

    /// The matrix of `size` rows, stored as this one is. Its row k comes from this one's
    /// `source(k)`, with each entry in the column that `place(k, column, value)` gives, if any.
    pub fn part(
        &self,
        size: usize,
        source: impl Fn(usize) -> usize,
        mut place: impl FnMut(usize, usize, f64) -> Option<usize>,
    ) -> Self {
        let mut rows = SparseRows::with_capacity(0);
        let mut values = vec![0.0; if self.is_sparse() { 0 } else { size * size }];
        for row in 0..size {
            self.row(source(row))
                .for_each(|(column, value)| match place(row, column, value) {
                    Some(column) if self.is_sparse() => rows.push(column, value),
                    Some(column) => values[row * size + column] = value,
                    None => {}
                });
            rows.end_row();
        }
        if self.is_sparse() {
            rows.finish()
        } else {
            Self::dense(size, values)
        }
    }

    /// Maps the non-zero entries off the diagonal, and sets a new diagonal.
    pub fn map(
        &self,
        moves: impl Fn(usize, usize, f64) -> f64,
        diagonal: impl Fn(usize) -> f64,
    ) -> Self {
        let Some(pattern) = &self.pattern else {
            let mut values = Vec::with_capacity(self.stored());
            for from in 0..self.size {
                let moved = |(to, &value)| {
                    if value == 0.0 {
                        0.0
                    } else {
                        moves(from, to, value)
                    }
                };
                values.extend(self.values(from).iter().enumerate().map(moved));
                values[from * self.size + from] = diagonal(from);
            }
            return Self::dense(self.size, values);
        };
        let mut rows = SparseRows::with_capacity(self.stored() + self.size);
        for from in 0..self.size {
            let mut stay = Some(diagonal(from));
            for (&to, &value) in pattern.row(from).iter().zip(self.values(from)) {
                let to = to as usize;
                if let Some(stay) = stay.take_if(|_| to >= from) {
                    rows.push(from, stay);
                }
                if to != from {
                    rows.push(to, moves(from, to, value));
                }
            }
            rows.push(from, stay.unwrap_or(0.0));
            rows.end_row();
        }
        rows.finish_tidy()
    }

    pub fn to_sparse(&self) -> Self {
        if self.is_sparse() {
            return self.clone();
        }
        let mut rows =
            SparseRows::with_capacity(self.values.iter().filter(|&&value| value != 0.0).count());
        for row in self.values.chunks(self.size) {
            row.iter()
                .enumerate()
                .for_each(|(column, &value)| rows.push(column, value));
            rows.end_row();
        }
        rows.finish_tidy()
    }

    /// Every entry, row after row.
    pub fn all_values(&self) -> Vec<f64> {
        if !self.is_sparse() {
            return self.values.clone();
        }
        let mut values = vec![0.0; self.size * self.size];
        self.entries()
            .for_each(|(from, to, value)| values[from * self.size + to] = value);
        values
    }

    pub fn to_dense(&self) -> Self {
        Self::dense(self.size, self.all_values())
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

    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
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
        if self.is_sparse() {
            let entries = self
                .entries()
                .map(|(from, to, value)| (to as u32, from as u32, value));
            return Self::by_rows(size, entries);
        }
        let mut values = vec![0.0; size * size];
        MatMut::from_column_major_slice_mut(&mut values, size, size).copy_from(self.view());
        Self::dense(size, values)
    }

    /// The entries of a dense matrix.
    #[inline]
    pub fn view(&self) -> MatRef<'_, f64> {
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
}
