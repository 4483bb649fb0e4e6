//! The sizes past which a question is refused.

use mc_run::Settings;

use crate::{Error, Result};

/// The most states that a chain may have.
pub const MAX_STATES: usize = 30_000_000;

/// The most non-zero entries that a sparse chain may have.
pub const MAX_TRANSITIONS: usize = 500_000_000;

/// The bytes that one question may use, 3 GiB, unless
/// [`with_memory_limit`](crate::MarkovChain::with_memory_limit) changes it.
pub const DEFAULT_MEMORY_LIMIT: u64 = 3 << 30;

/// The most multiplications that stepping a law through time may take, some minutes' worth.
pub const MAX_WORK: f64 = 1e12;

/// What a chain may use to answer a question.
#[derive(Clone, Debug)]
pub(crate) struct Resources {
    pub memory_limit: u64,
    pub settings: Settings,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            memory_limit: DEFAULT_MEMORY_LIMIT,
            settings: Settings::default(),
        }
    }
}

impl Resources {
    pub fn allows(&self, bytes: f64) -> bool {
        bytes <= self.memory_limit as f64
    }

    pub fn check_bytes(&self, what: &'static str, bytes: f64) -> Result<()> {
        const GIB: f64 = (1 << 30) as f64;
        let limit = self.memory_limit as f64;
        if self.allows(bytes) || limit < GIB {
            return at_most(what, bytes, limit, "bytes of memory");
        }
        at_most(
            what,
            (10.0 * bytes / GIB).ceil() / 10.0,
            limit / GIB,
            "GiB of memory",
        )
    }

    /// Checks that `rows × columns` eight-byte numbers fit.
    pub fn check_table(&self, what: &'static str, rows: usize, columns: usize) -> Result<()> {
        self.check_bytes(what, 8.0 * rows as f64 * columns as f64)
    }
}

pub(crate) fn check_work(what: &'static str, work: f64) -> Result<()> {
    at_most(what, work, MAX_WORK, "multiplications")
}

#[inline]
pub(crate) fn check_states(states: usize) -> Result<()> {
    if states == 0 {
        return Err(Error::Empty);
    }
    at_most(
        "the chain",
        states as f64,
        MAX_STATES as f64,
        "states or more",
    )
}

#[inline]
pub(crate) fn check_transitions(transitions: usize) -> Result<()> {
    at_most(
        "the chain",
        transitions as f64,
        MAX_TRANSITIONS as f64,
        "transitions or more",
    )
}

#[inline]
pub(crate) fn at_most(
    what: &'static str,
    needed: f64,
    limit: f64,
    unit: &'static str,
) -> Result<()> {
    if needed <= limit {
        Ok(())
    } else {
        Err(Error::TooLarge {
            what,
            needed,
            limit,
            unit,
        })
    }
}
