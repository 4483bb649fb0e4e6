//! Writing draws, at once or as they come.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::comments::WARNING_PREFIX;
use super::names::heading_of;
use crate::draws::require_whole_draws;
use crate::names::statistics_first;
use crate::{Draws, Error, SamplerWarning, check_names};

const BUFFER: usize = 1 << 16;

/// `stem_1.csv` for chain 0, and so on. A `.csv` at the end of `stem` is not repeated.
pub fn chain_path(stem: impl AsRef<Path>, chain: usize) -> PathBuf {
    let mut path = stem.as_ref().to_owned();
    if path.extension().is_some_and(|extension| extension == "csv") {
        path.set_extension("");
    }
    path.as_mut_os_string()
        .push(format!("_{}.csv", chain.saturating_add(1)));
    path
}

/// Writes each chain to its [`chain_path`], and returns those paths. No file is overwritten.
///
/// # Errors
///
/// If one of the files exists or cannot be written. Those made until then are removed.
pub fn write(draws: &Draws, stem: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    let names = [draws.statistic_names(), draws.names()].concat();
    let mut made = Vec::new();
    let outcome = (0..draws.chain_count()).try_for_each(|chain| {
        let (path, rows) = (chain_path(&stem, chain), draws.all_columns(chain)?);
        let mut writer = ChainWriter::start(&path, &names, None)?;
        made.push(path);
        writer.push_header(&names, draws.max_tree_depth(), Some(rows.nrows()));
        for row in rows.rows() {
            writer.push_row(|column| row[column])?;
        }
        writer.finish(draws.sampler_warnings())
    });
    if outcome.is_err() {
        // A part of a run would later pass for the whole. The first error is the one to report.
        made.iter().for_each(|path| drop(fs::remove_file(path)));
    }
    outcome.map(|()| made)
}

/// How much of a file a [`ChainWriter`] had written, for a checkpoint. The default is the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Mark {
    bytes: u64,
    draws: u64,
    crc: u32,
}

impl Mark {
    /// The number of draws before the mark.
    pub fn draws(&self) -> u64 {
        self.draws
    }
}

/// Writes one chain as its draws come, in constant memory, and can go back to a [`Mark`].
///
/// ```
/// use mc_diag::stan_csv::{self, ChainWriter};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("fit_1.csv");
/// let mut writer = ChainWriter::open(&path, &["x"], None, None)?;
/// writer.append(&[1.0, 2.0])?;
/// let mark = writer.mark()?;
/// writer.append(&[3.0])?;
/// drop(writer);
///
/// let mut writer = ChainWriter::open(&path, &["x"], None, Some(mark))?;
/// writer.append(&[4.0])?;
/// writer.finish(&[])?;
/// assert_eq!(stan_csv::read([path])?.draws.pooled().column(0).to_vec(), [1.0, 2.0, 4.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ChainWriter {
    path: PathBuf,
    file: File,
    /// The position in a draw of each column of the file.
    order: Vec<usize>,
    /// Whole lines that are not in the file yet.
    waiting: String,
    /// The bytes in the file, and the draws there or waiting.
    written: Mark,
    /// Whether a write failed, after which the file may end anywhere.
    failed: bool,
}

impl ChainWriter {
    /// Opens the file for draws with these names; `max_tree_depth` is as in [`Draws`].
    ///
    /// With no mark, the file must not exist. With one, it is checked and cut back to there; so
    /// `Some(Mark::default())` starts afresh, and replaces any file.
    ///
    /// # Errors
    ///
    /// If the names fail [`check_names`], the file cannot be opened, or it is not what it was at
    /// the mark. It is then left as it is.
    pub fn open(
        path: impl AsRef<Path>,
        names: &[impl AsRef<str>],
        max_tree_depth: Option<u32>,
        from: Option<Mark>,
    ) -> Result<Self, Error> {
        let mut writer = Self::start(path.as_ref(), names, from)?;
        if writer.written.bytes == 0 {
            writer.push_header(names, max_tree_depth, None);
        }
        Ok(writer)
    }

    fn start(path: &Path, names: &[impl AsRef<str>], from: Option<Mark>) -> Result<Self, Error> {
        check_names(names)?;
        let failed = |source| Error::Write {
            path: path.into(),
            source,
        };
        let written = from.unwrap_or_default();
        let file = match from {
            None => File::create_new(path),
            Some(Mark { bytes: 0, .. }) => File::create(path),
            Some(_) => File::options().read(true).write(true).open(path),
        };
        let file = file.map_err(failed)?;
        if written.bytes > 0 {
            // Reading up to the mark also leaves the file's cursor there.
            if checksum((&file).take(written.bytes)).map_err(failed)?
                != (written.bytes, written.crc)
            {
                return Err(Error::ChangedFile {
                    path: path.into(),
                    draws: written.draws,
                });
            }
            file.set_len(written.bytes).map_err(failed)?;
        }
        let order = statistics_first(names);
        Ok(Self {
            path: path.into(),
            file,
            order,
            waiting: String::new(),
            written,
            failed: false,
        })
    }

    /// Adds one draw, or several one after another, with their values in the order of the names.
    ///
    /// # Errors
    ///
    /// If `rows` does not hold whole draws, or writing fails. After that, only opening the file
    /// again from a mark can go on.
    pub fn append(&mut self, rows: &[f64]) -> Result<(), Error> {
        require_whole_draws(None, rows.len(), self.order.len())?;
        rows.chunks_exact(self.order.len())
            .try_for_each(|row| self.push_row(|column| row[column]))
    }

    /// Waits until every draw so far is on the disk, and returns the place after them.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn mark(&mut self) -> Result<Mark, Error> {
        self.flush()?;
        let outcome = self.file.sync_data();
        self.check(outcome).map(|()| self.written)
    }

    /// Ends the file with the sampler's warnings as comments. Dropping a writer also writes what
    /// is waiting, but cannot report a failure.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn finish(mut self, warnings: &[SamplerWarning]) -> Result<(), Error> {
        for warning in warnings {
            self.waiting += &format!("# {WARNING_PREFIX}{}\n", inert(&warning.to_string()));
        }
        self.flush()
    }

    fn push_header(
        &mut self,
        names: &[impl AsRef<str>],
        max_tree_depth: Option<u32>,
        draws: Option<usize>,
    ) {
        let lines = [
            Some("# method = sample".into()),
            draws.map(|draws| format!("#   num_samples = {draws}")),
            Some("#   save_warmup = 0".into()),
            max_tree_depth.map(|limit| format!("#   max_depth = {limit}")),
        ];
        let headings: Vec<_> = self
            .order
            .iter()
            .map(|&column| heading_of(names[column].as_ref()))
            .collect();
        for line in lines.into_iter().flatten().chain([headings.join(",")]) {
            self.waiting.extend([&line, "\n"]);
        }
    }

    fn push_row(&mut self, value: impl Fn(usize) -> f64) -> Result<(), Error> {
        let mut digits = ryu::Buffer::new();
        for &column in &self.order {
            let text = digits.format(value(column));
            self.waiting
                .push_str(text.strip_suffix(".0").unwrap_or(text));
            self.waiting.push(',');
        }
        self.waiting.pop();
        self.waiting.push('\n');
        self.written.draws = self.written.draws.saturating_add(1);
        if self.waiting.len() < BUFFER {
            Ok(())
        } else {
            self.flush()
        }
    }

    fn flush(&mut self) -> Result<(), Error> {
        let outcome = match self.failed {
            true => Err(io::Error::other("an earlier write failed")),
            false => self.file.write_all(self.waiting.as_bytes()),
        };
        let mut crc = crc32fast::Hasher::new_with_initial(self.written.crc);
        crc.update(self.waiting.as_bytes());
        self.written.crc = crc.finalize();
        self.written.bytes += self.waiting.len() as u64;
        self.waiting.clear();
        self.check(outcome)
    }

    fn check(&mut self, outcome: io::Result<()>) -> Result<(), Error> {
        self.failed |= outcome.is_err();
        outcome.map_err(|source| Error::Write {
            path: self.path.clone(),
            source,
        })
    }
}

impl Drop for ChainWriter {
    fn drop(&mut self) {
        drop(self.flush());
    }
}

/// The length and CRC-32 of all that `input` holds.
fn checksum(mut input: impl Read) -> io::Result<(u64, u32)> {
    let (mut length, mut crc, mut buffer) = (0, crc32fast::Hasher::new(), Vec::new());
    while input
        .by_ref()
        .take(BUFFER as u64)
        .read_to_end(&mut buffer)?
        > 0
    {
        crc.update(&buffer);
        length += buffer.len() as u64;
        buffer.clear();
    }
    Ok((length, crc.finalize()))
}

/// The text on one line, with no formula in a cell that a spreadsheet could cut from it.
fn inert(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.replace(char::is_control, " ").chars() {
        if line.ends_with([',', ';']) && matches!(character, '=' | '+' | '-' | '@' | '"') {
            line.push(' ');
        }
        line.push(character);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mark_is_given_after_a_failed_write() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("fit.csv");
        let mut writer = ChainWriter::open(&path, &["x"], None, None).unwrap();
        let writable = std::mem::replace(&mut writer.file, File::open(&path).unwrap());
        assert!(matches!(
            writer.append(&[0.5; BUFFER]),
            Err(Error::Write { .. })
        ));
        writer.file = writable;
        assert!(writer.mark().is_err());
    }
}
