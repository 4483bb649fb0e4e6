//! Work on draws that takes every core without being asked.

use mc_run::{Runner, Settings};

/// Runs `work` on the current pool, unless so few `values` are not worth waking it.
pub(crate) fn on_threads<T: Send>(
    values: usize,
    work: impl FnOnce(&mut Runner<'_>) -> T + Send,
) -> T {
    let outcome = Settings::new(0, (values < 500).then_some(1)).run(work);
    outcome.expect("one thread and the current pool are always to be had")
}
