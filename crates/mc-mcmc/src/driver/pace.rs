//! Cutting work into pieces, between which a run can report, stop and save.

use std::ops::Range;
use std::time::Instant;

use mc_run::{Runner, Stop};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::resumable::check_saved;

/// The length of the next piece, which all ranks agree on.
pub(crate) struct Pace {
    length: u64,
    /// What a unit took in the last piece.
    seconds: f64,
}

impl Pace {
    pub(crate) fn new() -> Self {
        Self {
            length: 1,
            seconds: f64::INFINITY,
        }
    }

    /// How many of the units `left` to take next, after `done` of them.
    pub(crate) fn piece(&self, runner: &Runner<'_>, done: u64, left: u64) -> u64 {
        left.min(match runner.seed() {
            // Chains take turns at the caller's generator, so the clock must not cut their work.
            None => (done / 8).clamp(1, 4096),
            Some(_) if runner.is_watched() => self.length,
            Some(_) => left,
        })
    }

    /// Whether a piece of `length` will be over about as soon as the threads could wake.
    pub(crate) fn is_brief(&self, length: u64, runner: &Runner<'_>) -> bool {
        length as f64 * self.seconds * (runner.threads() as f64) < 1e-4
    }

    /// Calls `work` on this rank's part of `0..count`, for a piece of `length`. Returns what each
    /// other rank's call gave, with its part.
    pub(crate) fn share<T: Serialize + DeserializeOwned>(
        &mut self,
        runner: &mut Runner<'_>,
        length: u64,
        count: usize,
        work: impl FnOnce(&mut Runner<'_>, Range<usize>) -> Result<T, Error>,
    ) -> Result<Vec<(Range<usize>, T)>, Error> {
        let own = runner.rank_among().map_or(0, |(rank, _)| rank);
        let parts = runner.share(count, |runner, part| {
            let started = Instant::now();
            let result = work(runner, part.clone())?;
            Ok::<_, Error>((
                started.elapsed().as_secs_f64(),
                (length, count),
                part,
                result,
            ))
        })?;
        // The run replaces this error by the failed rank's.
        let mut parts = parts.ok_or(mc_run::Error::Stopped(Stop::Fault))?;
        check_saved(parts.iter().all(|part| part.1 == (length, count)))?;

        // Threads and lanes wait for each other at the end of a piece. That costs little in a
        // quarter of a second, or in a hundred steps; a stop should not wait over a second.
        let seconds = parts.iter().fold(1e-9, |seconds, part| part.0.max(seconds));
        let in_a_second = length as f64 / seconds;
        let wanted = (in_a_second / 4.0).max(in_a_second.min(128.0)) as u64;
        self.seconds = in_a_second.recip();
        self.length = wanted.clamp(1, self.length.max(length.saturating_mul(4)));

        parts.remove(own);
        Ok(parts
            .into_iter()
            .map(|(_, _, part, result)| (part, result))
            .collect())
    }
}
