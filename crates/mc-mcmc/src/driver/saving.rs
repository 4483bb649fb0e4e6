//! Saving a run, and resuming it if it is still the same run.

use std::borrow::Cow;
use std::iter;

use mc_run::{CheckpointFault, Identity, Probe, Runner};
use serde::{Deserialize, Serialize};

use super::Sampler;
use super::plan::Storage;
use super::rounds::{Place, Run, is_first_rank};
use super::store::Kept;
use crate::Error;
use crate::error::catching;
use crate::resumable::check_saved;

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    target_ess: Option<f64>,
    place: Place,
    /// At the first chain's state.
    log_density: Option<f64>,
    sampler: Vec<u8>,
    chains: Vec<Vec<u8>>,
    kept: Cow<'a, Kept>,
}

/// Stores the `fingerprint` of `function` in a new checkpoint, and holds an old one to it.
pub(crate) fn check_fingerprint(
    runner: &Runner<'_>,
    function: &str,
    fingerprint: Vec<f64>,
) -> Result<(), Error> {
    runner.check_probes(function, |_| Ok(fingerprint.clone()))?;
    runner.add_probes(
        function,
        1,
        iter::once(Probe {
            input: Vec::new(),
            output: fingerprint,
        }),
    );
    Ok(())
}

/// The error for a saved state that could not be restored.
pub(crate) fn refuse_contents(runner: &Runner<'_>, error: Error) -> Error {
    let reason = match error {
        Error::Saved { reason } => reason,
        error => error.to_string(),
    };
    runner
        .refuse_checkpoint(CheckpointFault::Contents { reason })
        .into()
}

impl<M: Sampler> Run<'_, M> {
    fn identity(&self) -> Identity {
        let storage = match self.plan.storage {
            Storage::Memory => "memory",
            Storage::Running => "running statistics",
            Storage::Files(_) => "files",
        };
        (self.sampler.identity())
            .with("chains", self.chains.len())
            .with("warmup", self.plan.warmup)
            .with("thin", self.plan.thin)
            .with("the list of names", &self.store.names)
            .with("where the draws go", storage)
    }

    fn log_density(&self, chain: usize) -> Result<Option<f64>, Error> {
        catching(|| self.sampler.log_density(&self.chains[chain]))
    }

    /// Saves the run if it has a checkpoint.
    pub(super) fn save(&mut self, runner: &Runner<'_>) -> Result<(), Error> {
        self.report(runner);
        if runner.has_checkpoint() && is_first_rank(runner) {
            self.store.mark_files()?;
            runner.save(&Saved {
                target_ess: self.plan.target_ess,
                place: self.place,
                log_density: self.log_density(0).unwrap_or(None),
                sampler: self.sampler.save()?,
                chains: self
                    .chains
                    .iter()
                    .map(|chain| self.sampler.save_chain(chain))
                    .collect::<Result<_, _>>()?,
                kept: Cow::Borrowed(&self.store.kept),
            });
        }
        Ok(())
    }

    /// Moves a run that has just started to where its checkpoint left off.
    pub(super) fn resume(&mut self, runner: &mut Runner<'_>) -> Result<(), Error> {
        if !runner.has_checkpoint() {
            return Ok(());
        }
        let saved: Option<Saved<'_>> = runner.resume(|| self.identity())?;
        let fingerprint = catching(|| self.sampler.fingerprint(&self.chains[0]))?;
        check_fingerprint(runner, "target, the kernel, the start", fingerprint)?;
        let Some(saved) = saved else {
            return Ok(());
        };
        let (target_ess, log_density) = (saved.target_ess, saved.log_density);
        self.restore(saved)
            .map_err(|error| refuse_contents(runner, error))?;

        let shrunk = |name: &str, saved: String, now: String| CheckpointFault::ChangedSetting {
            name: format!("{name}, which may only grow,"),
            saved,
            now,
        };
        let changed = |saved: f64, now: String| CheckpointFault::ChangedFunction {
            function: "target".into(),
            saved: format!("{saved:?}"),
            now,
        };
        let (most, thin) = (self.goal()?.most, self.place.thin.unwrap_or(1));
        let begun = self.place.steps.div_ceil(thin as u64);
        // Every chain must still be inside the support; the first is also held to its value.
        let now = (0..self.chains.len())
            .rev()
            .try_fold(None, |_, chain| self.log_density(chain));
        let fault = match (target_ess.zip(self.plan.target_ess), log_density, now) {
            _ if begun > most as u64 => shrunk("draws", begun.to_string(), most.to_string()),
            (Some((saved, now)), ..) if now < saved => {
                shrunk("the target ESS", saved.to_string(), now.to_string())
            }
            (_, Some(saved), Ok(Some(now)))
                if (now - saved).abs() > 1e-12 * saved.abs().max(1.0) =>
            {
                changed(saved, format!("{now:?}"))
            }
            (_, Some(saved), Err(error)) => changed(saved, format!("the failure: {error}")),
            (_, None, Err(error)) => return Err(refuse_contents(runner, error)),
            _ => return Ok(()),
        };
        Err(runner.refuse_checkpoint(fault).into())
    }

    fn restore(&mut self, saved: Saved<'_>) -> Result<(), Error> {
        const MOST_STEPS: u64 = 1 << 62;
        let Place {
            warmed,
            round_end,
            thin,
            steps,
        } = saved.place;
        check_saved(
            warmed <= round_end
                && (round_end as u64).max(steps) < MOST_STEPS
                && round_end <= self.plan.warmup.unwrap_or(usize::MAX)
                && thin.map_or(steps == 0, |thin| (1..=u32::MAX as usize).contains(&thin))
                && saved.chains.len() == self.chains.len(),
        )?;
        check_saved(self.store.suits(&saved.kept, saved.place.draws()))?;
        self.sampler.restore(&saved.sampler)?;
        for (chain, bytes) in self.chains.iter_mut().zip(&saved.chains) {
            self.sampler.restore_chain(chain, bytes)?;
        }
        (self.place, self.store.kept) = (saved.place, saved.kept.into_owned());
        Ok(())
    }
}
