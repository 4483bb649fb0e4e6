//! Arithmetic on rows of numbers, and on tables stored row by row.

use mc_simd::{LANES, Lanes, Real, dispatch, slice};

/// Adds `factor` × `row` to `sums`.
pub(crate) fn add_scaled(sums: &mut [f64], factor: f64, row: &[f64]) {
    dispatch!(_ => for (sum, value) in sums.iter_mut().zip(row) {
        *sum += factor * value;
    });
}

/// The products of matching elements.
pub(crate) fn product(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(a, b)| a * b).collect()
}

/// The rows of `table` summed with these factors.
pub(crate) fn combine(table: &[f64], factors: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; table.len() / factors.len()];
    for (row, factor) in table.chunks_exact(sums.len()).zip(factors) {
        add_scaled(&mut sums, *factor, row);
    }
    sums
}

/// The dot product of each row of `table` with `weights`.
pub(crate) fn dots(table: &[f64], weights: &[f64]) -> Vec<f64> {
    let rows = table.chunks_exact(weights.len());
    rows.map(|row| slice::dot(row, weights)).collect()
}

/// Subtracts from each row its mean under `weights`, which sum to 1, and returns the means.
pub(crate) fn centre(table: &mut [f64], weights: &[f64]) -> Vec<f64> {
    let means = dots(table, weights);
    for (row, mean) in table.chunks_exact_mut(weights.len()).zip(&means) {
        row.iter_mut().for_each(|value| *value -= mean);
    }
    means
}

/// The chosen columns of a table whose rows are `len` long.
pub(crate) fn gather(table: &[f64], len: usize, columns: &[usize]) -> Vec<f64> {
    let mut chosen = Vec::with_capacity(table.len() / len.max(1) * columns.len());
    for row in table.chunks_exact(len.max(1)) {
        chosen.extend(columns.iter().map(|&column| row[column]));
    }
    chosen
}

/// Writes the columns of `narrow` to these `columns` of a table whose rows are `len` long.
pub(crate) fn scatter(narrow: &[f64], columns: &[usize], table: &mut [f64], len: usize) {
    for (from, row) in narrow
        .chunks_exact(columns.len())
        .zip(table.chunks_exact_mut(len))
    {
        for (value, &column) in from.iter().zip(columns) {
            row[column] = *value;
        }
    }
}

/// The places of the `values` that are `wanted`.
pub(crate) fn places(values: &[f64], wanted: impl Fn(f64) -> bool) -> Vec<usize> {
    (0..values.len())
        .filter(|&place| wanted(values[place]))
        .collect()
}

/// Whether any value is `wanted`. With no early exit, the loop vectorises.
#[inline]
pub(crate) fn any(values: &[f64], wanted: impl Fn(f64) -> bool) -> bool {
    dispatch!(_ => {
        let mut found = 0;
        for &value in values {
            found |= u64::from(wanted(value));
        }
        found != 0
    })
}

pub(crate) fn norm(values: &[f64]) -> f64 {
    slice::dot(values, values).sqrt()
}

/// Σ(x − `centre`)².
pub(crate) fn squared_deviations(values: &[f64], centre: f64) -> f64 {
    dispatch!(simd => {
        let mut sum = Lanes::splat(simd, 0.0);
        let (groups, rest) = values.as_chunks();
        for group in groups {
            let deviation = Lanes::new(simd, *group) - centre;
            sum += deviation * deviation;
        }
        rest.iter().fold(sum.sum(), |sum, x| sum + (x - centre) * (x - centre))
    })
}

pub(crate) fn scale(values: &mut [f64], factor: f64) {
    values.iter_mut().for_each(|value| *value *= factor);
}

/// Divides `values` by their sum, unless that is 0, and returns it.
pub(crate) fn normalise(values: &mut [f64]) -> f64 {
    let total = slice::sum(values);
    if total > 0.0 {
        values.iter_mut().for_each(|value| *value /= total);
    }
    total
}

/// Kong's effective number of draws for these weights; 0 if all are 0.
pub(crate) fn effective_count(weights: &[f64]) -> f64 {
    let total = slice::sum(weights);
    total * total / slice::dot(weights, weights).max(f64::MIN_POSITIVE)
}

/// Divides `values` by their largest magnitude, unless that is 0, and returns it.
pub(crate) fn rescale(values: &mut [f64]) -> f64 {
    dispatch!(simd => {
        let mut most = Lanes::splat(simd, 0.0);
        for group in values.chunks(LANES) {
            most = most.at_least(Lanes::load(simd, group, 0.0).abs());
        }
        let most = most.to_array().into_iter().fold(0.0, f64::max);
        if most > 0.0 {
            for value in values {
                *value /= most;
            }
        }
        most
    })
}

/// Writes ln Σ eˣ down each column of `table` to `totals`, and replaces each x by its share of
/// that sum.
pub(crate) fn softmax_columns(table: &mut [f64], totals: &mut [f64]) {
    let len = totals.len();
    dispatch!(simd => for start in (0..len).step_by(LANES) {
        let end = len.min(start + LANES);
        // Not −∞, which would make NaN of a column with no mass.
        let mut most = Lanes::splat(simd, f64::MIN);
        for row in table.chunks_exact(len) {
            most = most.at_least(Lanes::load(simd, &row[start..end], 0.0));
        }
        let mut sum = most.constant(0.0);
        for row in table.chunks_exact_mut(len) {
            let log = Lanes::load(simd, &row[start..end], 0.0);
            // Subnormal results are slow, and too small to count.
            let gap = Lanes::select(log.equal(most), most.constant(0.0), log - most);
            let negligible = gap.less(most.constant(-100.0));
            let term = Lanes::select(negligible, most.constant(0.0), gap.at_least(most.constant(-100.0)).exp());
            term.store(&mut row[start..end]);
            sum += term;
        }
        (most + sum.ln()).store(&mut totals[start..end]);
        let inverse = most.constant(1.0) / sum.at_least(most.constant(1.0));
        for row in table.chunks_exact_mut(len) {
            (Lanes::load(simd, &row[start..end], 0.0) * inverse).store(&mut row[start..end]);
        }
    });
}

/// The first place of the largest value.
pub(crate) fn place_of_largest(values: &[f64]) -> usize {
    let most = slice::max(values);
    values.iter().position(|&value| value == most).unwrap_or(0)
}
