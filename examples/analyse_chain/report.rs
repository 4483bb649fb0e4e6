//! The analysis as text. Long lists are cut short.

use std::io::{self, Write};

use mc_markov::{Format, Loaded, MarkovChain, Result, Time};

use crate::{MOST_FOR_PAIRS, rounding_note};

/// The most rows, and columns, in a table.
const ROWS: usize = 20;
const COLUMNS: usize = 8;

pub fn write<T: Time>(
    out: &mut impl Write,
    name: &str,
    loaded: &Loaded<T>,
    mixing_time: impl Fn() -> Result<f64>,
) -> io::Result<()> {
    let chain = &loaded.chain;
    let (classes, states) = (chain.classes(), chain.states());
    let time = if T::CONTINUOUS {
        "continuous"
    } else {
        "discrete"
    };
    let layout = if loaded.format == Format::List {
        "a list of moves"
    } else {
        "a matrix"
    };
    writeln!(
        out,
        "{name}: {states} states in {time} time, read as {layout}"
    )?;
    if let Some(note) = rounding_note(loaded) {
        writeln!(out, "{note}")?;
    }

    writeln!(
        out,
        "\nClasses: {}, of which {} closed",
        classes.iter().len(),
        classes.closed().count()
    )?;
    for class in classes.iter().take(ROWS) {
        let kind = match (class.closed, class.states.len(), class.period) {
            (false, ..) => "transient".to_owned(),
            (true, 1, _) => "absorbing".to_owned(),
            (true, _, Some(period @ 2..)) => format!("closed, period {period}"),
            (true, ..) => "closed, aperiodic".to_owned(),
        };
        writeln!(out, "  {kind}: {}", members(chain, class.states))?;
    }
    if classes.iter().len() > ROWS {
        writeln!(out, "  and {} more", classes.iter().len() - ROWS)?;
    }
    if classes.is_irreducible() {
        writeln!(
            out,
            "Reversible: {}",
            if chain.is_reversible() { "yes" } else { "no" }
        )?;
    }

    section(out, "Stationary law", long_run(chain))?;
    if classes.iter().any(|class| !class.closed) {
        section(out, "Absorption", absorption(chain))?;
    }
    if classes.is_irreducible() && (2..=COLUMNS).contains(&states) {
        let passage = chain.mean_first_passage_times().map(|times| {
            let all: Vec<usize> = (0..states).collect();
            table(chain, &all, all.iter().map(|&to| chain.name(to)), |from| {
                times.row(from).to_vec()
            })
        });
        section(out, "Mean first passage time, from row to column", passage)?;
    }
    if states > 1 {
        section(out, "Mixing", mixing(chain, mixing_time))?;
    }
    Ok(())
}

fn section(out: &mut impl Write, title: &str, body: Result<String>) -> io::Result<()> {
    writeln!(out, "\n{title}")?;
    let body = body.unwrap_or_else(|error| format!("not found: {error}"));
    body.lines()
        .try_for_each(|line| writeln!(out, "  {line}"))?;
    out.flush()
}

fn long_run<T: Time>(chain: &MarkovChain<T>) -> Result<String> {
    let laws = chain.stationary_laws()?;
    let law = laws.within_class();
    let mut states: Vec<usize> = chain
        .classes()
        .closed()
        .flat_map(|class| class.states)
        .copied()
        .collect();
    let mut text = format!("by {}\n", laws.method());
    if laws.count() > 1 {
        text += "each closed class has a law of its own, and every mixture of them is stationary\n";
    }
    if states.len() > ROWS {
        text += "likeliest states first\n";
        states.sort_by(|&a, &b| law[b].total_cmp(&law[a]));
    }
    let visits = |state| {
        law[state]
            * if T::CONTINUOUS {
                chain.get(state, state).abs()
            } else {
                1.0
            }
    };
    let headings = ["probability", "mean return time"].map(String::from);
    Ok(text
        + &table(chain, &states, headings, |state| {
            vec![law[state], 1.0 / visits(state)]
        }))
}

fn absorption<T: Time>(chain: &MarkovChain<T>) -> Result<String> {
    let classes = chain.classes();
    let transient: Vec<usize> = (0..chain.states())
        .filter(|&state| !classes.of(state).closed)
        .collect();
    let times = chain.absorption_times()?;
    let shown = classes.closed().take(COLUMNS);
    let chances: Vec<_> = shown
        .clone()
        .map(|class| chain.hitting_probabilities(class.states))
        .collect::<Result<_>>()?;
    let ends = shown.map(|class| {
        let others = if class.states.len() > 1 { ", …" } else { "" };
        format!("ends in {}{others}", chain.name(class.states[0]))
    });
    let row = |state: usize| {
        std::iter::once(&times)
            .chain(&chances)
            .map(|column| column[state])
            .collect()
    };
    let headings = std::iter::once("mean time".to_owned()).chain(ends);
    Ok(format!(
        "by {}\n{}",
        times.method,
        table(chain, &transient, headings, row)
    ))
}

fn mixing<T: Time>(
    chain: &MarkovChain<T>,
    mixing_time: impl Fn() -> Result<f64>,
) -> Result<String> {
    if chain.classes().closed().count() > 1 || !chain.classes().is_aperiodic() {
        return Ok("spectral gap: 0, as the chain never forgets its start".to_owned());
    }
    let spectrum = chain.spectrum()?;
    let rough = spectrum.error > 1e-6 * spectrum.gap;
    let error = if rough {
        format!(" ± {:.0e}", spectrum.error)
    } else {
        String::new()
    };
    let mut text = format!("spectral gap: {}{error}\n", figure(spectrum.gap));
    if !T::CONTINUOUS {
        text += &format!(
            "second eigenvalue modulus: {}{error}\n",
            figure(spectrum.second_modulus)
        );
    }
    let time = match (chain.states() <= MOST_FOR_PAIRS).then(mixing_time) {
        Some(Ok(time)) => figure(time),
        Some(Err(error)) => format!("not found: {error}"),
        None => format!("left out above {MOST_FOR_PAIRS} states"),
    };
    Ok(format!(
        "{text}relaxation time: {}\nmixing time, to within 1/4: {time}",
        figure(1.0 / spectrum.gap)
    ))
}

fn members<T: Time>(chain: &MarkovChain<T>, states: &[usize]) -> String {
    let mut names: Vec<String> = states
        .iter()
        .take(COLUMNS)
        .map(|&state| chain.name(state))
        .collect();
    if states.len() > COLUMNS {
        names.push(format!("and {} more", states.len() - COLUMNS));
    }
    names.join(", ")
}

fn table<T: Time>(
    chain: &MarkovChain<T>,
    states: &[usize],
    headings: impl IntoIterator<Item = String>,
    row: impl Fn(usize) -> Vec<f64>,
) -> String {
    let mut rows: Vec<Vec<String>> = vec![
        std::iter::once("state".to_owned())
            .chain(headings)
            .collect(),
    ];
    for &state in states.iter().take(ROWS) {
        rows.push(
            std::iter::once(chain.name(state))
                .chain(row(state).into_iter().map(figure))
                .collect(),
        );
    }
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}  ", width(column)));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    let more = states
        .len()
        .checked_sub(ROWS + 1)
        .map(|more| format!("and {} more\n", more + 1));
    rows.iter().map(line).chain(more).collect()
}

/// Seven digits, without trailing zeros.
fn figure(value: f64) -> String {
    let rounded: f64 = format!("{value:.6e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}
