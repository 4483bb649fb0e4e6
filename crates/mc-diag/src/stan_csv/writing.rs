//! Writing draws.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::comments::WARNING_PREFIX;
use super::names::heading_of;
use crate::{Draws, Error};

/// Writes `stem_1.csv`, `stem_2.csv` and so on, one for each chain, and returns their paths. A
/// `.csv` at the end of `stem` is not repeated.
///
/// No file is overwritten; to replace one, open it yourself and call [`write_chain`].
///
/// # Errors
///
/// If one of the files exists or cannot be written. Those made until then are removed.
pub fn write(draws: &Draws, stem: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    let mut stem = stem.as_ref().to_owned();
    if stem.extension().is_some_and(|extension| extension == "csv") {
        stem.set_extension("");
    }
    let mut made = Vec::new();
    for chain in 0..draws.chain_count() {
        let mut path = stem.clone();
        path.as_mut_os_string().push(format!("_{}.csv", chain + 1));
        let outcome = File::create_new(&path).and_then(|file| {
            made.push(path.clone());
            write_chain(draws, chain, file)
        });
        if let Err(source) = outcome {
            // A part of a run would later pass for the whole. The first error is the one to report.
            made.iter().for_each(|path| drop(fs::remove_file(path)));
            return Err(Error::Write { path, source });
        }
    }
    Ok(made)
}

/// Writes one chain: the sampler's warnings as comments, then the statistics and the variables.
/// A control character in a name becomes a space, and space at its end is not read back.
///
/// # Errors
///
/// If there is no such chain, or `output` fails.
pub fn write_chain(draws: &Draws, chain: usize, output: impl Write) -> io::Result<()> {
    let rows = draws
        .all_columns(chain)
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
    let mut output = BufWriter::with_capacity(1 << 16, output);
    writeln!(output, "# method = sample")?;
    writeln!(output, "#   num_samples = {}", rows.nrows())?;
    writeln!(output, "#   save_warmup = 0")?;
    if let Some(limit) = draws.max_tree_depth() {
        writeln!(output, "#   max_depth = {limit}")?;
    }
    writeln!(output, "# id = {}", chain + 1)?;
    for warning in draws.sampler_warnings() {
        writeln!(output, "# {WARNING_PREFIX}{}", inert(&warning.to_string()))?;
    }

    let names = draws.statistic_names().iter().chain(draws.names());
    let header: Vec<String> = names.map(|name| quoted(heading_of(name))).collect();
    writeln!(output, "{}", header.join(","))?;

    let mut digits = ryu::Buffer::new();
    for row in rows.rows() {
        for (column, &value) in (1..).zip(row) {
            let text = digits.format(value);
            output.write_all(text.strip_suffix(".0").unwrap_or(text).as_bytes())?;
            output.write_all(if column == row.len() { b"\n" } else { b"," })?;
        }
    }
    output.flush()
}

/// Quotes a cell that any of the separators would cut, and no other, since ArviZ keeps quotes.
fn quoted(cell: String) -> String {
    if cell.contains([',', ';', '"', '=']) {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell
    }
}

/// The text on one line, with no formula in a cell that a spreadsheet could cut from it.
fn inert(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if line.ends_with([',', ';']) && matches!(character, '=' | '+' | '-' | '@' | '"') {
            line.push(' ');
        }
        line.push(if character.is_control() {
            ' '
        } else {
            character
        });
    }
    line
}
