//! Tables of values with a row for each output and a column for each evaluation.

use std::ops::Range;

use mc_run::Runner;

use crate::FailedEvaluation;

/// The failures that were passed over, or the one that ended the work.
pub(crate) type Outcome = Result<Vec<FailedEvaluation>, FailedEvaluation>;

/// Copies a table of `rows` rows into a wider one, from its column `start` on.
pub(crate) fn copy_columns(narrow: &[f64], wide: &mut [f64], start: usize, rows: usize) {
    let (narrow_len, wide_len) = (narrow.len() / rows, wide.len() / rows);
    for row in 0..rows {
        wide[row * wide_len + start..][..narrow_len]
            .copy_from_slice(&narrow[row * narrow_len..][..narrow_len]);
    }
}

/// One column of a table of `columns` columns.
pub(crate) fn column(table: &[f64], index: usize, columns: usize) -> Vec<f64> {
    table.iter().skip(index).step_by(columns).copied().collect()
}

/// Fills `table` by calling `fill` on a range of `units` of work and the table of their columns.
/// Under a cluster each rank does a range, and all get the table and the outcome.
///
/// `first_column` gives the column at which a unit starts, also for one past the last.
#[cfg_attr(not(feature = "mpi"), expect(unused_variables))]
pub(crate) fn fill_shared(
    runner: &mut Runner<'_>,
    (table, rows): (&mut [f64], usize),
    units: usize,
    first_column: impl Fn(usize) -> usize,
    fill: impl FnOnce(&mut Runner<'_>, Range<usize>, &mut [f64]) -> Outcome,
) -> Outcome {
    #[cfg(feature = "mpi")]
    if let Some((rank, _)) = runner.rank_among() {
        // The user's own error cannot travel, so the rank that has it keeps it.
        let mut own = None;
        let Ok(parts) = runner.share(units, |runner, units| {
            let start = first_column(units.start);
            let mut part = vec![0.0; (first_column(units.end) - start) * rows];
            let outcome = fill(runner, units, &mut part);
            own = Some(outcome.clone());
            Ok::<_, std::convert::Infallible>((start, part, outcome))
        });
        let parts = parts.ok_or_else(|| FailedEvaluation::stopped(0, mc_run::Stop::Fault))?;
        let mut passed = Vec::new();
        for (other, (start, part, outcome)) in parts.into_iter().enumerate() {
            copy_columns(&part, table, start, rows);
            passed.extend(own.take_if(|_| other == rank).unwrap_or(outcome)?);
        }
        return Ok(passed);
    }
    fill(runner, 0..units, table)
}
