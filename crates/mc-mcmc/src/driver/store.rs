//! Where the draws go: memory, running statistics or files.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use mc_classic::check;
use mc_diag::stan_csv::{ChainWriter, Mark, chain_path};
use mc_diag::{Draws, RunningChain, Trace, Undefined};
use mc_run::Runner;
use serde::{Deserialize, Serialize};

use super::plan::{MAX_VALUES, Plan, Storage};
use crate::Error;
use crate::error::check_count;
use crate::kernel::DIVERGENT;

/// The part of a store that a checkpoint holds.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Kept {
    /// Each chain's rows: all of them, or else those of the current piece.
    pub(super) rows: Vec<Vec<f64>>,
    /// Empty if all rows are kept.
    running: Vec<RunningChain>,
    marks: Vec<Mark>,
    pub(super) divergences: Option<u64>,
}

pub(super) struct Store {
    pub(super) names: Vec<String>,
    /// The columns of the variables, with the last one found short of its ESS first.
    variables: Vec<usize>,
    pub(super) kept: Kept,
    /// The files that this process writes.
    paths: Vec<PathBuf>,
    writers: Vec<ChainWriter>,
}

impl Store {
    pub(super) fn new(
        plan: &Plan,
        (mut names, mut variables): (Vec<String>, Vec<String>),
        chains: usize,
        writes_files: bool,
    ) -> Result<Self, Error> {
        if let Some(chosen) = &plan.names {
            check::size("the number of names", chosen.len(), variables.len())?;
            variables.clone_from(chosen);
        }
        mc_diag::check_names(&variables)?;
        names.append(&mut variables);
        mc_diag::check_names(&names)?;

        // A chain holds some vectors of its own, whatever it keeps.
        check_count(
            "chains, with this many variables,",
            chains,
            1,
            MAX_VALUES / 16 / names.len(),
        )?;

        let mut running = Vec::new();
        if plan.storage != Storage::Memory {
            let name = "chains, with running statistics of this many variables,";
            running = vec![
                RunningChain::new(names.len())?;
                check_count(name, chains, 1, MAX_VALUES / 2048 / names.len())?
            ];
        }
        let paths: Vec<PathBuf> = match &plan.storage {
            Storage::Files(stem) if writes_files => {
                (0..chains).map(|chain| chain_path(stem, chain)).collect()
            }
            _ => Vec::new(),
        };
        let kept = Kept {
            rows: vec![Vec::new(); chains],
            running,
            marks: vec![
                Mark::default();
                if matches!(plan.storage, Storage::Files(_)) {
                    chains
                } else {
                    0
                }
            ],
            divergences: names.iter().any(|name| name == DIVERGENT).then_some(0),
        };
        let variables = (0..names.len())
            .filter(|&column| !names[column].ends_with("__"))
            .collect();
        Ok(Self {
            names,
            variables,
            kept,
            paths,
            writers: Vec::new(),
        })
    }

    /// Whether `saved` could be this store after so many `draws` of each chain.
    pub(super) fn suits(&self, saved: &Kept, draws: u64) -> bool {
        let (own, width) = (&self.kept, self.names.len());
        let sizes = |kept: &Kept| {
            (
                kept.rows.len(),
                kept.running.len(),
                kept.marks.len(),
                kept.divergences.is_some(),
            )
        };
        let values = if own.running.is_empty() {
            draws.saturating_mul(width as u64)
        } else {
            0
        };
        sizes(saved) == sizes(own)
            && saved.rows.iter().all(|rows| rows.len() as u64 == values)
            && saved
                .running
                .iter()
                .all(|chain| (chain.width(), chain.len() as u64) == (width, draws))
            && saved.marks.iter().all(|mark| mark.draws() == draws)
    }

    pub(super) fn has_files(&self) -> bool {
        !self.paths.is_empty()
    }

    /// Fails now, not after warm-up, if the files exist or cannot be made.
    pub(super) fn check_files(&self, overwrite: bool) -> Result<(), Error> {
        if let Some(path) = self
            .paths
            .iter()
            .find(|path| !overwrite && path.symlink_metadata().is_ok())
        {
            return Err(Error::Exists { path: path.clone() });
        }
        self.paths.first().map_or(Ok(()), |path| {
            try_folder_of(path).map_err(|source| {
                mc_diag::Error::Write {
                    path: path.clone(),
                    source,
                }
                .into()
            })
        })
    }

    /// Opens the files at their marks.
    pub(super) fn open_files(&mut self, max_tree_depth: Option<u32>) -> Result<(), Error> {
        let open = |(path, &mark)| ChainWriter::open(path, &self.names, max_tree_depth, Some(mark));
        self.writers = self
            .paths
            .iter()
            .zip(&self.kept.marks)
            .map(open)
            .collect::<Result<_, _>>()?;
        Ok(())
    }

    /// Waits for the files to reach the disk, so that a checkpoint may refer to them.
    pub(super) fn mark_files(&mut self) -> Result<(), Error> {
        for (writer, mark) in self.writers.iter_mut().zip(&mut self.kept.marks) {
            *mark = writer.mark()?;
        }
        Ok(())
    }

    /// The most draws of each chain in one piece of work.
    pub(super) fn room(&self) -> usize {
        match self.kept.running.len() {
            0 => usize::MAX,
            chains => ((1 << 20) / chains / self.names.len()).max(1),
        }
    }

    pub(super) fn reserve(&mut self, draws: usize) -> Result<(), Error> {
        let values = draws.min(self.room()) * self.names.len();
        let bytes = (values * self.kept.rows.len()) as u64 * size_of::<f64>() as u64;
        self.kept
            .rows
            .iter_mut()
            .try_for_each(|rows| rows.try_reserve_exact(values))
            .map_err(|_| Error::Memory { bytes })
    }

    /// Takes in the rows that follow the first `old` values of each chain.
    pub(super) fn absorb(&mut self, old: usize, runner: &mut Runner<'_>) -> Result<(), Error> {
        let Kept {
            rows,
            running,
            divergences,
            ..
        } = &mut self.kept;
        if let Some((count, column)) = divergences
            .as_mut()
            .zip(self.names.iter().position(|name| name == DIVERGENT))
        {
            let flags = rows
                .iter()
                .flat_map(|rows| rows.iter().skip(old + column).step_by(self.names.len()));
            *count = count.saturating_add(flags.filter(|&&flag| flag != 0.0).count() as u64);
        }
        let mut writers = self.writers.iter_mut();
        let chains = running
            .iter_mut()
            .zip(rows)
            .map(|(running, rows)| (running, rows, writers.next()));
        runner.try_for_each(chains, |_, (running, rows, writer)| {
            running.push(rows)?;
            writer.map_or(Ok(()), |writer| writer.append(rows))?;
            rows.clear();
            Ok(())
        })
    }

    /// Cuts off part of a row, and cuts the chains from `later` on back to their `old` values,
    /// since how far they came before a failure depends on the threads.
    pub(super) fn cut_back(&mut self, later: usize, old: usize) {
        for (chain, rows) in self.kept.rows.iter_mut().enumerate() {
            rows.truncate(if chain < later {
                rows.len() - rows.len() % self.names.len()
            } else {
                old
            });
        }
    }

    /// Whether some variable varies, and all that do have this ESS.
    pub(super) fn reaches_ess(&mut self, target: f64) -> Result<bool, Error> {
        if !self.kept.running.is_empty() {
            let summary = Draws::from_running(&self.names, &self.kept.running)?.summary_on(1)?;
            let varying = summary
                .rows()
                .iter()
                .filter(|row| !row.name.ends_with("__") && row.sd != Ok(0.0));
            let reaches = |row: &mc_diag::Row| {
                Some(row.sd.ok()? / row.mcse_mean.ok()? >= mc_simd::sqrt(target))
            };
            return Ok(varying.map(reaches).min() == Some(Some(true)));
        }
        let mut any_varies = false;
        for place in 0..self.variables.len() {
            let (column, width) = (self.variables[place], self.names.len());
            let trace = Trace::new(
                self.kept
                    .rows
                    .iter()
                    .map(|rows| rows[column..].iter().step_by(width)),
            );
            let reached = match trace.ess_bulk() {
                Err(Undefined::Constant) => continue,
                // A variable with few values may have no tail to speak of.
                Ok(bulk) => bulk >= target && !trace.ess_tail().is_ok_and(|tail| tail < target),
                Err(_) => false,
            };
            if !reached {
                self.variables.swap(0, place);
                return Ok(false);
            }
            any_varies = true;
        }
        Ok(any_varies)
    }

    pub(super) fn take_draws(&mut self) -> Result<Draws, Error> {
        Ok(match self.kept.running.is_empty() {
            true => Draws::new(&self.names, std::mem::take(&mut self.kept.rows))?,
            false => Draws::from_running(&self.names, &self.kept.running)?,
        })
    }

    /// Ends the files with the warnings of `draws`.
    pub(super) fn close_files(self, draws: &Draws) -> Result<(), Error> {
        Ok(self
            .writers
            .into_iter()
            .try_for_each(|writer| writer.finish(draws.sampler_warnings()))?)
    }
}

/// Makes and removes a file beside `path`.
fn try_folder_of(path: &Path) -> io::Result<()> {
    let trial = path.with_extension("trial");
    match File::create_new(&trial) {
        Ok(_) => fs::remove_file(trial),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}
