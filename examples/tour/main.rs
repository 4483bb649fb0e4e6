//! Takes each crate through problems with known answers, and fails if an estimate is more than
//! five standard errors off.

mod chains;
mod classic;
mod importance;
mod mcmc;

use std::process::ExitCode;
use std::time::Instant;

use mc_classic::Estimate;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The printed table, and how many of its rows were wrong.
#[derive(Default)]
struct Tour {
    rows: usize,
    misses: usize,
}

impl Tour {
    fn section(&self, title: &str) {
        println!(
            "\n{title:<50}{:<28}{:>14}{:>7}{:>10}",
            "estimate ± standard error", "exact", "off by", "time"
        );
    }

    /// Times `solve`, and prints its estimate beside the `exact` value.
    fn check(
        &mut self,
        problem: &str,
        exact: f64,
        solve: impl FnOnce() -> Outcome<Estimate>,
    ) -> Outcome<()> {
        let started = Instant::now();
        let estimate = solve()?;
        let milliseconds = started.elapsed().as_secs_f64() * 1e3;
        // An answer with no sampling error must be right to ten digits.
        let errors =
            (estimate.value() - exact).abs() / estimate.standard_error().max(2e-11 * exact.abs());
        let is_right = errors <= 5.0;
        let text = match estimate.standard_error() {
            0.0 => format!("{:.10e}", estimate.value()),
            _ => format!("{estimate:#}"),
        };
        let verdict = if is_right { "" } else { "  WRONG" };
        println!(
            "  {problem:<48}{text:<28}{exact:>14.6e}{errors:>5.1} σ{milliseconds:>7.1} ms{verdict}"
        );
        estimate
            .warnings()
            .iter()
            .for_each(|warning| println!("    warning: {warning}"));
        self.rows += 1;
        self.misses += usize::from(!is_right);
        Ok(())
    }
}

fn main() -> Outcome<ExitCode> {
    let (mut tour, started) = (Tour::default(), Instant::now());
    classic::generators(&mut tour)?;
    classic::integrals(&mut tour)?;
    importance::run(&mut tour)?;
    chains::run(&mut tour)?;
    mcmc::run(&mut tour)?;
    let right = tour.rows - tour.misses;
    println!(
        "\n{right} of {} answers are within five standard errors, in {:.1?}.",
        tour.rows,
        started.elapsed()
    );
    Ok(if tour.misses == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
