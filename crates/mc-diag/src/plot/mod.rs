//! Plots as SVG, one call each.
//!
//! ```
//! # let chain = |start: u32| Vec::from_iter((start..start + 400).map(|i| f64::from(i * i % 101)));
//! # let draws = mc_diag::Draws::new(["mu", "tau"], [chain(0), chain(400)])?;
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! use mc_diag::plot;
//!
//! plot::trace(&draws)?.save(folder.join("trace.svg"))?;
//! plot::density(&draws.select(["tau"])?)?.save(folder.join("tau.svg"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To see | Use |
//! |---|---|
//! | Drift, sticking and when divergences came | [`trace`] |
//! | Whether the chains agree, however long they are | [`rank`] |
//! | Each chain's marginal distribution | [`density`] |
//! | How fast the chains forget | [`autocorrelation`] |
//! | Dependence, and where divergences lie | [`pairs`] |
//! | Many intervals side by side | [`forest`] |
//! | A mean settling inside its error band | [`convergence`], or [`estimates`] for any estimator |
//!
//! A plot with a panel for each variable has room for 18. Given more, it shows those with the least
//! ESS and says so; choose others with [`Draws::select`]. It draws up to 32 chains, and a file's
//! size does not grow with their length. Its panels are worked out on all cores.

mod axis;
mod canvas;
mod curves;
mod forest;
mod grid;
mod pairs;

use std::io::Write;
use std::path::Path;

use crate::threads::on_threads;
use crate::trace::LARGEST_RHAT;
use crate::{Draws, Error, Estimate, Trace, Undefined};
use canvas::{BLUE, Heading, INK, RED};
pub use forest::forest;
use grid::{CHAIN_COLOURS, Cell, Chart, grid};
pub use pairs::pairs;

const MOST_PANELS: usize = 18;
const MOST_CHAINS: usize = 32;

/// A finished picture.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a plot is only text until it is saved"]
pub struct Plot {
    svg: String,
}

impl Plot {
    /// The SVG text. To replace a file, pass it to [`std::fs::write`].
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// Writes the SVG to a new file.
    ///
    /// # Errors
    ///
    /// If the file exists or cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let file = std::fs::File::create_new(&path);
        let outcome = file.and_then(|mut file| file.write_all(self.svg.as_bytes()));
        outcome.map_err(|source| Error::Write {
            path: path.as_ref().into(),
            source,
        })
    }
}

/// Each chain's values against their draw numbers, with divergences marked along the bottom. Good
/// chains look like one band of noise.
///
/// # Errors
///
/// If there are no draws or no variables.
pub fn trace(draws: &Draws) -> Result<Plot, Error> {
    let numbers: Vec<usize> = draws
        .chain_lengths()
        .iter()
        .flat_map(|&length| 0..length)
        .collect();
    let rug: Vec<f64> = divergences(draws)
        .iter()
        .map(|&draw| (numbers[draw] * draws.stride()) as f64)
        .collect();
    let stretches = if draws.names().len() > 6 { 125 } else { 250 };
    by_chain(draws, "Trace", "value by draw", |trace| Chart {
        lines: trace
            .chains()
            .map(|values| curves::outline(values, draws.stride(), stretches))
            .collect(),
        rug: rug.clone(),
        is_dense: true,
        ..Chart::default()
    })
}

/// Each chain's histogram of its ranks among all draws, over the even share. Chains that agree
/// stay near 1.
///
/// # Errors
///
/// If there are no draws or no variables.
pub fn rank(draws: &Draws) -> Result<Plot, Error> {
    by_chain(
        draws,
        "Ranks",
        "each chain's frequency by pooled rank, where 1 is its even share",
        |trace| Chart {
            lines: curves::rank_histograms(trace).unwrap_or_default(),
            level: Some(1.0),
            least_range: vec![0.0, 2.0],
            ..Chart::default()
        },
    )
}

/// Each chain's density, or its histogram if the variable takes a few whole values. Far outliers
/// are left outside the frame.
///
/// # Errors
///
/// If there are no draws or no variables.
pub fn density(draws: &Draws) -> Result<Plot, Error> {
    by_chain(draws, "Density", "by chain", |trace| {
        let lines = curves::bulk(trace).map(|range| {
            let smooth = || {
                trace
                    .chains()
                    .map(|values| curves::density(values, range))
                    .collect()
            };
            curves::counts(trace, range).unwrap_or_else(smooth)
        });
        Chart {
            lines: lines.unwrap_or_default(),
            is_density: true,
            ..Chart::default()
        }
    })
}

/// Each chain's autocorrelation against the lag, which should soon fall to 0.
///
/// # Errors
///
/// If there are no draws or no variables.
pub fn autocorrelation(draws: &Draws) -> Result<Plot, Error> {
    by_chain(draws, "Autocorrelation", "by lag", |trace| Chart {
        lines: curves::autocorrelations(trace),
        level: Some(0.0),
        ..Chart::default()
    })
}

/// Each variable's mean against the number of draws, inside its 95% error band.
///
/// # Errors
///
/// If there are no draws or no variables.
pub fn convergence(draws: &Draws) -> Result<Plot, Error> {
    let Choice {
        variables,
        mut notes,
    } = Choice::worst(draws, MOST_PANELS)?;
    notes.insert(0, "by number of draws".into());
    let cells = for_each_variable(&variables, |name, trace| {
        cell(name, trace, |trace| {
            band(curves::growing_means(trace), trace.mean().ok())
        })
    });
    let legend = vec![
        ("mean, with its 95% band".into(), BLUE),
        ("final mean".into(), INK),
    ];
    let heading = Heading {
        title: "Convergence".into(),
        note: notes.join("; "),
        legend,
    };
    Ok(grid(&heading, &cells))
}

/// Estimates of one quantity against their numbers of evaluations, inside their 95% intervals, with
/// a line at the `exact` value if it is known. They may come from any estimator.
///
/// # Errors
///
/// If there are none.
pub fn estimates(name: &str, estimates: &[Estimate], exact: Option<f64>) -> Result<Plot, Error> {
    let best = estimates
        .iter()
        .max_by_key(|estimate| estimate.evaluations());
    let best = best.ok_or(Error::NothingToPlot {
        missing: "estimates",
    })?;
    let remark = best
        .to_string()
        .lines()
        .next()
        .unwrap_or_default()
        .chars()
        .take(60)
        .collect();
    let is_alarming = !best.warnings().is_empty();
    let cell = Cell {
        name: name.into(),
        remark,
        is_alarming,
        chart: band(estimates.to_vec(), exact),
    };
    let mut legend = vec![("estimate, with its 95% band".into(), BLUE)];
    legend.extend(exact.map(|_| ("exact".into(), INK)));
    Ok(grid(
        &Heading {
            title: "Convergence".into(),
            note: "by number of evaluations".into(),
            legend,
        },
        &[cell],
    ))
}

fn band(mut estimates: Vec<Estimate>, level: Option<f64>) -> Chart {
    estimates.sort_by_key(Estimate::evaluations);
    let line = |height: fn(&Estimate) -> f64| {
        estimates.iter().map(move |estimate| {
            (
                libm::log10(estimate.evaluations().max(1) as f64),
                height(estimate),
            )
        })
    };
    Chart {
        lines: vec![line(Estimate::value).collect()],
        band: line(|estimate| estimate.interval().0)
            .chain(line(|estimate| estimate.interval().1).rev())
            .collect(),
        level: level.filter(|level| level.is_finite()),
        logarithmic_x: true,
        ..Chart::default()
    }
}

/// A grid of charts that have a line for each chain.
fn by_chain(
    draws: &Draws,
    title: &str,
    note: &str,
    chart: impl Fn(&Trace<'_>) -> Chart + Sync,
) -> Result<Plot, Error> {
    let Choice {
        variables,
        mut notes,
    } = Choice::worst(draws, MOST_PANELS)?;
    notes.insert(0, note.into());
    let chains = draws.chain_count();
    if chains > MOST_CHAINS {
        notes.push(format!("the first {MOST_CHAINS} of {chains} chains"));
    }
    let mut cells = for_each_variable(&variables, |name, trace| cell(name, trace, &chart));
    cells
        .iter_mut()
        .for_each(|cell| cell.chart.lines.truncate(MOST_CHAINS));
    let label = |chain| match chains > CHAIN_COLOURS.len() + chain {
        true => format!("chains {chain}, {}, …", chain + CHAIN_COLOURS.len()),
        false => format!("chain {chain}"),
    };
    let mut legend: Vec<_> = (0..chains).map(label).zip(CHAIN_COLOURS).collect();
    legend.extend((!cells[0].chart.rug.is_empty()).then(|| ("divergent".into(), RED)));
    Ok(grid(
        &Heading {
            title: title.into(),
            note: notes.join("; "),
            legend,
        },
        &cells,
    ))
}

/// Does `work` for each variable, on threads unless the draws are few.
fn for_each_variable<T: Send>(
    variables: &[(&str, Trace<'_>)],
    work: impl Fn(&str, &Trace<'_>) -> T + Sync,
) -> Vec<T> {
    let values = variables
        .iter()
        .map(|(_, trace)| trace.values().len())
        .sum();
    on_threads(values, |runner| {
        // A copy's sorted draws are freed with it.
        runner.map(variables.len(), |_, at| {
            work(variables[at].0, &variables[at].1.clone())
        })
    })
}

/// R-hat comes first, since the chart can then use its sorted draws.
fn cell(name: &str, trace: &Trace<'_>, chart: impl Fn(&Trace<'_>) -> Chart) -> Cell {
    let rhat = trace.rhat();
    let remark = match (trace.ess_bulk(), rhat) {
        (Ok(ess), Ok(rhat)) => format!("ESS {ess:.0}, R-hat {rhat:.3}"),
        (Ok(ess), Err(_)) => format!("ESS {ess:.0}"),
        (Err(Undefined::Constant), _) => "constant".into(),
        (Err(Undefined::NotFinite { .. }), _) => "not finite".into(),
        (Err(Undefined::TooShort { .. }), _) => "too short".into(),
        (Err(reason), _) => reason.to_string(),
    };
    Cell {
        name: name.into(),
        remark,
        is_alarming: is_alarming(rhat),
        chart: chart(trace),
    }
}

fn is_alarming(rhat: Result<f64, Undefined>) -> bool {
    match rhat {
        Ok(rhat) => rhat > LARGEST_RHAT,
        Err(reason) => matches!(
            reason,
            Undefined::StuckChain { .. } | Undefined::NotFinite { .. }
        ),
    }
}

/// The positions of the divergent draws among the pooled ones.
fn divergences(draws: &Draws) -> Vec<usize> {
    let Some(flags) = draws.find("divergent__") else {
        return Vec::new();
    };
    (0..draws.len())
        .filter(|&draw| flags.values()[draw] >= 1.0)
        .collect()
}

fn require_something(draws: &Draws) -> Result<(), Error> {
    match (draws.names(), draws.len()) {
        ([], _) => Err(Error::NothingToPlot {
            missing: "variables",
        }),
        (_, 0) => Err(Error::NothingToPlot { missing: "draws" }),
        _ => Ok(()),
    }
}

/// The variables that a plot has room for, and what it must say about the rest.
struct Choice<'a> {
    variables: Vec<(&'a str, Trace<'a>)>,
    notes: Vec<String>,
}

impl<'a> Choice<'a> {
    fn worst(draws: &'a Draws, room: usize) -> Result<Self, Error> {
        require_something(draws)?;
        let (mut variables, mut notes): (Vec<_>, _) = (draws.traces().collect(), Vec::new());
        if variables.len() > room {
            notes.push(format!(
                "the {room} of {} variables with the least ESS",
                variables.len()
            ));
            let summary = draws.summary();
            let rows = summary.rows().iter().filter(|row| row.is_variable());
            let mut ranked: Vec<_> = rows.map(|row| row.least_ess()).zip(variables).collect();
            ranked.sort_by_key(|(ess, _)| match ess {
                Ok(ess) => ess.ceil() as u64,
                Err(Undefined::Constant) => u64::MAX,
                Err(_) => 0,
            });
            variables = ranked
                .into_iter()
                .take(room)
                .map(|(_, variable)| variable)
                .collect();
        }
        if draws.stride() > 1 {
            notes.push(format!("thinned to one draw in {}", draws.stride()));
        }
        Ok(Self { variables, notes })
    }
}
