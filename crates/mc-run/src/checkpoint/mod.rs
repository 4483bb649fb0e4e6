//! Saving a method's state, and resuming from it.

mod file;
mod journal;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::journal::Journal;
pub use self::journal::Probe;
use crate::monitor::Monitor;
use crate::runner::Role;
use crate::{CheckpointFault, Error, Runner, lock};

/// Where a run is saved, and how often. A path converts into one.
///
/// The file is written at the start, at each interval, and when the run ends or is stopped. Each
/// version goes to the same name with `.partial` added, and is renamed once it is on the disk.
/// One run at a time may use a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    path: PathBuf,
    interval: Duration,
}

impl Checkpoint {
    /// Saves to `path` once a minute.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            interval: Duration::from_secs(60),
        }
    }

    /// Saves at the first chance after each `interval`.
    #[must_use]
    pub fn every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl<P: AsRef<Path>> From<P> for Checkpoint {
    fn from(path: P) -> Self {
        Self::new(path.as_ref())
    }
}

/// The method and the settings that a resumed run must share with the saved one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity(Vec<(String, String)>);

impl Identity {
    /// The identity of a run of `method`. The runner adds the seed.
    pub fn new(method: &str) -> Self {
        Self::default().with("the method", format_args!("{method}"))
    }

    /// Adds a setting. Its `Debug` text is stored, so that must stay the same in later releases:
    /// use numbers, strings, and options, tuples and slices of them.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Debug) -> Self {
        const LONGEST: usize = 200;
        let mut text = format!("{value:?}");
        if text.len() > LONGEST {
            let start = &text[..text.floor_char_boundary(LONGEST / 2)];
            text = format!(
                "{start}… (checksum {:08x})",
                crc32fast::hash(text.as_bytes())
            );
        }
        self.0.push((name.into(), text));
        self
    }

    fn check_against(&self, saved: &Self) -> Result<(), CheckpointFault> {
        let value = |identity: &Self, name: &str| {
            identity
                .0
                .iter()
                .find(|setting| setting.0 == name)
                .map_or("nothing".into(), |setting| setting.1.clone())
        };
        let mut names = saved.0.iter().chain(&self.0).map(|setting| &setting.0);
        names
            .find(|name| value(saved, name) != value(self, name))
            .map_or(Ok(()), |name| {
                Err(CheckpointFault::ChangedSetting {
                    name: name.clone(),
                    saved: value(saved, name),
                    now: value(self, name),
                })
            })
    }
}

/// A checkpoint during a run.
pub(crate) struct Store<'a> {
    checkpoint: &'a Checkpoint,
    /// Only rank 0 touches the file.
    owns_file: bool,
    journal: Mutex<Journal>,
    /// Nothing until the file is known to be this run's.
    saved: Mutex<Option<Saved>>,
}

struct Saved {
    identity: Identity,
    /// The method's latest state; empty before the first.
    state: Vec<u8>,
    state_time: Instant,
    file_time: Instant,
}

impl<'a> Store<'a> {
    pub fn new(checkpoint: &'a Checkpoint, owns_file: bool) -> Self {
        Self {
            checkpoint,
            owns_file,
            journal: Mutex::default(),
            saved: Mutex::default(),
        }
    }

    #[cfg(feature = "mpi")]
    pub fn interval(&self) -> Duration {
        self.checkpoint.interval
    }

    fn error(&self, fault: CheckpointFault) -> Error {
        Error::Checkpoint {
            path: self.checkpoint.path.clone(),
            fault,
        }
    }

    fn write(&self, saved: &mut Saved) -> Result<(), Error> {
        if !self.owns_file {
            return Ok(());
        }
        let mut journal = lock(&self.journal);
        journal.is_unsaved = false;
        let front = postcard::to_stdvec(&(&saved.identity, &*journal)).map_err(unfit);
        drop(journal);
        let written =
            front.and_then(|front| file::write(&self.checkpoint.path, [&front, &saved.state]));
        saved.file_time = Instant::now();
        written.map_err(|fault| self.error(fault))
    }
}

fn unfit(error: postcard::Error) -> CheckpointFault {
    CheckpointFault::Contents {
        reason: error.to_string(),
    }
}

/// Splits a file's contents, once they prove to be those of the run with this `identity`.
fn decode<T: DeserializeOwned>(
    contents: &[u8],
    identity: &Identity,
) -> Result<(Journal, Vec<u8>, Option<T>), CheckpointFault> {
    let ((saved, journal), state) =
        postcard::take_from_bytes::<(Identity, Journal)>(contents).map_err(unfit)?;
    identity.check_against(&saved)?;
    if state.is_empty() {
        return Ok((journal, Vec::new(), None));
    }
    match postcard::take_from_bytes(state).map_err(unfit)? {
        (decoded, []) => Ok((journal, state.to_vec(), Some(decoded))),
        (_, rest) => Err(CheckpointFault::Contents {
            reason: format!("{} bytes are left over", rest.len()),
        }),
    }
}

impl Monitor<'_> {
    /// Writes the last state again if the journal has grown, and a save is due or `now` is set.
    pub(crate) fn save_journal(&self, now: bool) {
        let Some(store) = &self.store else { return };
        if let Some(saved) = &mut *lock(&store.saved)
            && (now || saved.file_time.elapsed() >= store.checkpoint.interval)
            && lock(&store.journal).is_unsaved
            && let Err(error) = store.write(saved)
        {
            self.fail(error);
        }
    }
}

impl Runner<'_> {
    fn store(&self) -> Option<&Store<'_>> {
        self.monitor
            .store
            .as_ref()
            .filter(|_| self.role == Role::Lead)
    }

    /// Whether this runner leads a run that has a checkpoint.
    pub fn has_checkpoint(&self) -> bool {
        self.store().is_some()
    }

    /// The state that was last saved, or `None` if the run starts afresh. A method calls this
    /// once, before any work, and then checks that the state's sizes suit its problem.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or first written, is damaged, or is another run's.
    pub fn resume<T: DeserializeOwned>(
        &mut self,
        identity: impl FnOnce() -> Identity,
    ) -> Result<Option<T>, Error> {
        let monitor = self.monitor;
        let Some(store) = monitor.store.as_ref().filter(|_| self.role == Role::Lead) else {
            return Ok(None);
        };
        let identity = identity().with("the seed", self.seed().unwrap_or(0));
        let read = || {
            if store.owns_file {
                file::read(&store.checkpoint.path)
            } else {
                Ok(None)
            }
        };
        let contents = read().map_err(|fault| store.error(fault))?;
        let Some(contents) = self.broadcast(contents) else {
            return Ok(None);
        };

        let decoded = contents
            .as_deref()
            .map(|contents| decode(contents, &identity))
            .transpose();
        let (journal, state, resumed) = decoded
            .map_err(|fault| store.error(fault))?
            .unwrap_or_default();
        *lock(&store.journal) = journal.resumed();
        let mut saved = Saved {
            identity,
            state,
            state_time: Instant::now(),
            file_time: Instant::now(),
        };
        if contents.is_none() {
            // A folder that cannot be written to should show now, not after the first hour.
            store.write(&mut saved)?;
        }
        *lock(&store.saved) = Some(saved);
        Ok(resumed)
    }

    /// The error for a resumed state that the method cannot use. Nothing more is saved.
    pub fn refuse_checkpoint(&self, fault: CheckpointFault) -> Error {
        match &self.monitor.store {
            Some(store) => {
                *lock(&store.saved) = None;
                store.error(fault)
            }
            None => Error::Checkpoint {
                path: PathBuf::new(),
                fault,
            },
        }
    }

    /// Whether the interval has passed since the state was last saved.
    pub fn save_is_due(&self) -> bool {
        self.store().is_some_and(|store| {
            let is_old = |saved: &Saved| saved.state_time.elapsed() >= store.checkpoint.interval;
            store.owns_file && lock(&store.saved).as_ref().is_some_and(is_old)
        })
    }

    /// Saves `state`, which must not encode to nothing. Call it when a save is due, when stopped
    /// and at the end. If the write fails, the run stops and returns that error.
    pub fn save<T: Serialize + ?Sized>(&self, state: &T) {
        let Some(store) = self.store().filter(|store| store.owns_file) else {
            return;
        };
        let mut saved = lock(&store.saved);
        let Some(saved) = &mut *saved else { return };
        let written = postcard::to_stdvec(state)
            .map_err(|error| store.error(unfit(error)))
            .and_then(|state| {
                // After a stop, the journal holds the unfinished work that the state leaves out.
                if self.stopped().is_none() {
                    lock(&store.journal).forget_values();
                }
                saved.state = state;
                store.write(saved)
            });
        saved.state_time = Instant::now();
        if let Err(error) = written {
            self.monitor.fail(error);
        }
    }
}
