//! Checks of matrices and arguments.

use crate::matrix::Matrix;
use crate::number::sum;
use crate::{Error, Result};

/// How far from 1 a row or a law may sum.
pub const SUM_TOLERANCE: f64 = 1e-10;

/// Passes a negative diagonal, which is judged with the rest of its row.
#[inline]
pub(crate) fn entry(from: usize, to: usize, value: f64) -> Result<()> {
    if value.is_finite() && (value >= 0.0 || from == to) {
        Ok(())
    } else {
        Err(Error::Entry { from, to, value })
    }
}

/// Checks the rows of a transition matrix. `slack` says how far from 1 a line with some number
/// of non-zero entries may sum.
pub(crate) fn probabilities(matrix: &Matrix, slack: &dyn Fn(usize) -> f64) -> Result<()> {
    let rows = || 0..matrix.size();
    let off = |matrix: &Matrix, row: usize| misses_one(matrix, row, slack);
    // Only a diagonal can have been passed while negative.
    let is_negative = |row| {
        matrix
            .values(row)
            .iter()
            .fold(false, |any, &value| any | (value < 0.0))
    };
    let Some(row) = rows().find(|&row| off(matrix, row) || is_negative(row)) else {
        return Ok(());
    };
    let (sum, diagonal) = (sum(matrix.values(row)), matrix.get(row, row));
    let columns = matrix.transposed();
    let never_stays = rows().all(|row| matrix.get(row, row) == 0.0);
    Err(if diagonal < 0.0 && !off(matrix, row) {
        Error::Entry {
            from: row,
            to: row,
            value: diagonal,
        }
    } else if !rows().any(|column| off(&columns, column)) {
        Error::Transposed {
            row,
            sum,
            expected: 1.0,
        }
    } else if diagonal < 0.0
        || matrix
            .row(row)
            .any(|(_, value)| value > 1.0 + SUM_TOLERANCE)
        || never_stays && 2 * rows().filter(|&row| off(matrix, row)).count() > matrix.size()
    {
        Error::NotProbabilities { row, sum }
    } else {
        Error::RowSum { row, sum }
    })
}

/// Checks the rows of a generator, and drops its diagonal. `slack` says how far rounding may
/// have moved the sum of a line with some number of non-zero entries.
pub(crate) fn rates(matrix: &Matrix, slack: &dyn Fn(usize) -> f64) -> Result<Matrix> {
    const MOST_ROUNDING: f64 = 0.01;
    let rows = || 0..matrix.size();
    let off = |matrix: &Matrix, row: usize| {
        let (diagonal, rates) = (matrix.get(row, row), matrix.leaving(row));
        let rounding = slack(matrix.row(row).count()).min(MOST_ROUNDING * rates);
        diagonal < 0.0 && (diagonal + rates).abs() > rounding.max(SUM_TOLERANCE * rates)
    };
    if let Some(state) = rows().find(|&row| !matrix.leaving(row).is_finite()) {
        return Err(Error::Total {
            state,
            total: f64::INFINITY,
        });
    }
    if let Some(row) = rows().find(|&row| off(matrix, row)) {
        let columns = matrix.transposed();
        return Err(if rows().any(|column| off(&columns, column)) {
            Error::Diagonal {
                row,
                value: matrix.get(row, row),
                rates: matrix.leaving(row),
            }
        } else {
            Error::Transposed {
                row,
                sum: sum(matrix.values(row)),
                expected: 0.0,
            }
        });
    }
    Ok(matrix.map(|_, _, rate| rate, |_| 0.0))
}

/// Refuses a transition matrix given whole as a generator.
pub(crate) fn not_probabilities(matrix: &Matrix, slack: &dyn Fn(usize) -> f64) -> Result<()> {
    let mut rows = 0..matrix.size();
    let stays = rows.clone().any(|row| matrix.get(row, row) > 0.0);
    if stays && !rows.any(|row| misses_one(matrix, row, slack)) {
        return Err(Error::NotRates);
    }
    Ok(())
}

#[inline]
fn misses_one(matrix: &Matrix, row: usize, slack: &dyn Fn(usize) -> f64) -> bool {
    let gap = (sum(matrix.values(row)) - 1.0).abs();
    gap > SUM_TOLERANCE && gap > slack(matrix.row(row).count())
}

pub(crate) fn length(what: &'static str, entries: usize, states: usize) -> Result<()> {
    if entries == states {
        Ok(())
    } else {
        Err(Error::Length {
            what,
            states,
            entries,
        })
    }
}

#[inline]
pub(crate) fn state(state: usize, states: usize) -> Result<()> {
    if state < states {
        Ok(())
    } else {
        Err(Error::State { state, states })
    }
}

pub(crate) fn parameter(
    name: &'static str,
    value: f64,
    rule: &'static str,
    holds: bool,
) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Parameter { name, rule, value })
    }
}

pub(crate) fn time(name: &'static str, time: f64) -> Result<()> {
    parameter(
        name,
        time,
        "finite and non-negative",
        time >= 0.0 && time.is_finite(),
    )
}

pub(crate) fn elements(
    what: &'static str,
    values: &[f64],
    rule: &'static str,
    holds: impl Fn(f64) -> bool,
) -> Result<()> {
    match mc_classic::check::elements(what, values, rule, holds) {
        Err(mc_classic::Error::Element { index, value, .. }) => Err(Error::Element {
            what,
            state: index,
            rule,
            value,
        }),
        _ => Ok(()),
    }
}

pub(crate) fn law(law: &[f64], states: usize) -> Result<()> {
    length("the law", law.len(), states)?;
    elements("the law", law, "finite and non-negative", |mass| {
        (0.0..=f64::MAX).contains(&mass)
    })?;
    let total = sum(law);
    parameter(
        "the sum of the law",
        total,
        "1 within 1e-10",
        (total - 1.0).abs() <= SUM_TOLERANCE,
    )
}
