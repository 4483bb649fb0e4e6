//! Why a run could not start or go on.

use std::path::PathBuf;

use crate::{MAX_THREADS, Stop};

/// A fault of the run itself, not of the method or the user's function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The thread count is 0 or above [`MAX_THREADS`].
    #[error("threads must be from 1 to {MAX_THREADS}, got {threads}")]
    ThreadCount {
        /// The count asked for.
        threads: usize,
    },
    /// The system refused to start the threads.
    #[error("could not start {threads} threads: {reason}")]
    Spawn {
        /// The count asked for.
        threads: usize,
        /// What the system said.
        reason: String,
    },
    /// The run was stopped before it had a result to return.
    #[error("{0} before it had done enough for a result")]
    Stopped(Stop),
    /// A checkpoint or a cluster was given to a run on the caller's generator.
    #[error(
        "{option} needs a run from a seed, since the caller's generator cannot be saved or shared"
    )]
    NeedsSeed {
        /// The option.
        option: &'static str,
    },
    /// A checkpoint could not be read, used or written. The file is as it was.
    #[error("checkpoint {}: {fault}", path.display())]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        fault: CheckpointFault,
    },
    /// MPI could not be started.
    #[error("could not start MPI: {reason}")]
    Mpi {
        /// Why not.
        reason: &'static str,
    },
    /// Another rank of the cluster failed.
    #[error("rank {rank} failed: {message}")]
    Rank {
        /// The lowest rank that failed.
        rank: usize,
        /// Its own message.
        message: String,
    },
}

/// What is wrong with a checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointFault {
    /// The file could not be read.
    #[error("could not be read: {reason}")]
    Read {
        /// What the system said.
        reason: String,
    },
    /// A new version could not be written, as on a full disk.
    #[error("could not be written: {reason}")]
    Write {
        /// What the system said.
        reason: String,
    },
    /// The file is something else.
    #[error("the file exists and is not a checkpoint; choose another name")]
    NotACheckpoint,
    /// The file comes from a later release.
    #[error("its format is version {found}, and this release reads versions up to {known}")]
    NewerFormat {
        /// The file's version.
        found: u32,
        /// The newest version that this release reads.
        known: u32,
    },
    /// The file is shorter than its header says.
    #[error("the file is truncated: it has {found} bytes of {expected}")]
    Truncated {
        /// Its length.
        found: u64,
        /// The length that it should have.
        expected: u64,
    },
    /// The file's checksum does not match.
    #[error("the file has been altered: its checksum does not match")]
    Altered,
    /// The file is whole, but does not hold a state of this method and state type.
    #[error("it does not hold a state of this kind: {reason}")]
    Contents {
        /// What did not fit.
        reason: String,
    },
    /// A setting differs from that of the saved run.
    #[error("{name} has changed from {saved} to {now}; restore it or use another file")]
    ChangedSetting {
        /// The setting.
        name: String,
        /// Its value in the saved run.
        saved: String,
        /// Its value now.
        now: String,
    },
    /// The user's function gives other values at stored points.
    #[error(
        "the {function} or its data have changed: it gave {saved} at a stored point, and now gives {now}"
    )]
    ChangedFunction {
        /// What the method calls the function.
        function: String,
        /// The stored value.
        saved: String,
        /// The value or the failure now.
        now: String,
    },
}
