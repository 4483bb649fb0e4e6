//! The summary as text.

use std::fmt;

use super::{Row, Summary};
use crate::Undefined;
use crate::digits::round_to_error;

const HEADER: [&str; 10] = [
    "", "mean", "mcse", "sd", "5%", "50%", "95%", "ess_bulk", "ess_tail", "rhat",
];

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let draws: usize = self.chain_lengths.iter().sum();
        let plural = |count| if count == 1 { "" } else { "s" };
        let chains = self.chain_lengths.len();
        writeln!(
            f,
            "{draws} draw{} from {chains} chain{}",
            plural(draws),
            plural(chains)
        )?;
        if self.stride > 1 {
            writeln!(
                f,
                "quantiles, ESS and R-hat are of one draw in {}",
                self.stride
            )?;
        }
        writeln!(f)?;

        let mut lines = vec![HEADER.map(String::from)];
        lines.extend(self.rows.iter().map(|row| cells(row, self.stride > 1)));
        let widths: [usize; HEADER.len()] = std::array::from_fn(|column| {
            lines
                .iter()
                .map(|line| line[column].chars().count())
                .max()
                .unwrap_or(0)
        });
        for [name, numbers @ ..] in &lines {
            // One very long name should not push every row off the screen.
            write!(f, "{name:<0$}", widths[0].min(60))?;
            for (number, width) in numbers.iter().zip(&widths[1..]) {
                write!(f, "  {number:>width$}")?;
            }
            writeln!(f)?;
        }

        if self.warnings.is_empty() {
            return write!(f, "\nno warnings");
        }
        self.warnings
            .iter()
            .try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}

fn cells(row: &Row, is_thinned: bool) -> [String; HEADER.len()] {
    let cell = |value: Result<f64, Undefined>, text: &dyn Fn(f64) -> String| {
        value.map_or_else(|_| "-".into(), text)
    };
    let error = row.mcse_mean.or(row.sd).unwrap_or(0.0);
    // Quantiles of thinned draws are far less precise than the mean of them all.
    let thinned_error = row
        .sd
        .and_then(|sd| Ok(sd / row.ess_bulk?.sqrt()))
        .ok()
        .filter(|_| is_thinned);
    let quantile = |value| {
        cell(value, &|value| {
            round_to_error(value, thinned_error.unwrap_or(error))
        })
    };
    let rounded = |value| cell(value, &|value| round_to_error(value, error));
    let whole = |value| cell(value, &|value| format!("{value:.0}"));
    [
        row.name.replace(char::is_control, " "),
        rounded(row.mean),
        rounded(row.mcse_mean),
        rounded(row.sd),
        quantile(row.q05),
        quantile(row.median),
        quantile(row.q95),
        whole(row.ess_bulk),
        whole(row.ess_tail),
        cell(row.rhat, &|rhat| format!("{rhat:.3}")),
    ]
}
