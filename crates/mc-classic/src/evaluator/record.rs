//! What a checkpoint keeps of a function's evaluations.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mc_run::{Probe, Runner};

use crate::Failure;

/// Slower evaluations than this are kept one by one until the state is next saved.
const SLOW: Duration = Duration::from_micros(20);
/// Checking the probes when a run resumes should take about this long.
const PROBE_TIME: Duration = Duration::from_millis(50);
/// The most coordinates and values in all the probes.
const PROBE_SIZE: usize = 1 << 13;

/// A function's name in a checkpoint, and whether it has enough probes there.
#[derive(Debug)]
pub(crate) struct Record {
    pub name: &'static str,
    is_probed: AtomicBool,
}

impl Record {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            is_probed: AtomicBool::new(false),
        }
    }

    /// Whether evaluations that take this long each are worth remembering.
    pub fn is_slow(runner: &Runner<'_>, each: Duration) -> bool {
        each > SLOW && runner.keeps_journal()
    }

    /// Whether an evaluation gave values, and did not fail.
    pub fn is_sound(probe: &Probe) -> bool {
        !probe.output.iter().any(|value| value.is_nan())
    }

    /// Repeats the probes of a resumed run through `evaluate`.
    pub fn check(
        &self,
        runner: &Runner<'_>,
        evaluate: impl Fn(&[f64]) -> Result<Vec<f64>, Failure>,
    ) -> Result<(), mc_run::Error> {
        self.is_probed.store(false, Ordering::Relaxed);
        runner.check_probes(self.name, |input| {
            evaluate(input).map_err(|failure| failure.to_string())
        })
    }

    /// Offers `probes`, which took this long each and hold `size` numbers each.
    pub fn offer(
        &self,
        runner: &Runner<'_>,
        each: Duration,
        size: usize,
        probes: impl Iterator<Item = Probe>,
    ) {
        if !self.is_probed.load(Ordering::Relaxed) {
            let affordable = (PROBE_TIME.as_nanos() / each.as_nanos().max(1)) as usize;
            let most = affordable.min(PROBE_SIZE / size).clamp(2, 256);
            let sound = probes.filter(Self::is_sound);
            self.is_probed
                .store(runner.add_probes(self.name, most, sound), Ordering::Relaxed);
        }
    }
}
