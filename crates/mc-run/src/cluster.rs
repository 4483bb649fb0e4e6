//! MPI ranks, and the one way in which they talk.

use std::fmt::{self, Display};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex};

use mpi::Threading;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::traits::{Communicator, CommunicatorCollectives};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::monitor::Monitor;
use crate::{Error, Stop, lock};

/// The processes that run this program together: one if it was started alone, or those of
/// `mpiexec` or Slurm.
///
/// Make one at the start of `main` and pass it to each run. Every rank must make the same runs in
/// the same order, and every rank gets each result. Only rank 0 shows progress or writes files.
/// When a rank fails, panics or leaves, the others' run ends with its message once they next
/// meet.
#[derive(Clone)]
pub struct Cluster(Arc<World>);

struct World {
    rank: usize,
    ranks: usize,
    /// The lock keeps MPI calls apart, as the threading level asks.
    universe: Mutex<Universe>,
    /// Set once some rank has left, after which nobody may wait for it.
    departure: Mutex<Option<Error>>,
    bytes_received: AtomicU64,
}

/// What a rank brings to a meeting.
#[derive(Serialize, Deserialize)]
enum Message<T> {
    /// Its part of the work, and the code of its reason to stop.
    Part(T, u8),
    Finished,
    Failed(String),
    Left,
}

impl Cluster {
    /// Starts MPI, which ends when the last clone is dropped.
    ///
    /// # Errors
    ///
    /// If MPI has been started before, or cannot be called from threads.
    pub fn new() -> Result<Self, Error> {
        let (universe, threading) =
            mpi::initialize_with_threading(Threading::Serialized).ok_or(Error::Mpi {
                reason: "a program can start it only once; clone the first Cluster",
            })?;
        if threading < Threading::Serialized {
            return Err(Error::Mpi {
                reason: "this MPI library does not allow calls from threads",
            });
        }
        let (rank, ranks) = (
            universe.world().rank() as usize,
            universe.world().size() as usize,
        );
        let (universe, departure) = (Mutex::new(universe), Mutex::new(None));
        Ok(Self(Arc::new(World {
            rank,
            ranks,
            universe,
            departure,
            bytes_received: AtomicU64::new(0),
        })))
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.0.rank
    }

    /// The number of processes.
    pub fn ranks(&self) -> usize {
        self.0.ranks
    }

    /// The size of all the messages that this rank has received, its own included.
    pub fn bytes_received(&self) -> u64 {
        self.0.bytes_received.load(Relaxed)
    }
}

impl World {
    /// Every rank's `bytes`, in order; or `None`, on all ranks, if MPI cannot count them.
    fn all_gather(&self, bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
        let universe = lock(&self.universe);
        let mut lengths = vec![0u64; self.ranks];
        universe
            .world()
            .all_gather_into(&(bytes.len() as u64), &mut lengths[..]);
        let total = i32::try_from(lengths.iter().sum::<u64>()).ok()?;
        let counts: Vec<i32> = lengths.iter().map(|&length| length as i32).collect();
        let starts: Vec<i32> = counts
            .iter()
            .scan(0, |end, count| Some(std::mem::replace(end, *end + count)))
            .collect();
        let mut all = vec![0u8; total as usize];
        universe.world().all_gather_varcount_into(
            bytes,
            &mut PartitionMut::new(&mut all[..], &counts[..], &starts[..]),
        );
        self.bytes_received
            .fetch_add(total as u64 + 8 * self.ranks as u64, Relaxed);
        Some(
            starts
                .iter()
                .zip(&counts)
                .map(|(&start, &count)| all[start as usize..][..count as usize].to_vec())
                .collect(),
        )
    }

    /// Every rank's message. All ranks get an error together, if any gets one.
    fn meet<T: Serialize + DeserializeOwned>(
        &self,
        message: &Message<T>,
    ) -> Result<Vec<Message<T>>, Error> {
        lock(&self.departure).clone().map_or(Ok(()), Err)?;
        let bytes = postcard::to_stdvec(message)
            .or_else(|error| {
                postcard::to_stdvec(&Message::<T>::Failed(format!(
                    "its work could not be encoded: {error}"
                )))
            })
            .unwrap_or_default();
        let all = self
            .all_gather(&bytes)
            .ok_or_else(|| failure(self.rank, "the ranks' messages together pass 2 GiB"))?;
        // The first byte is the kind, which is all that a rank with other business can read.
        let is_kind = |bytes: &Vec<u8>, kind: Message<()>| {
            postcard::to_stdvec(&kind).is_ok_and(|kind| kind.first() == bytes.first())
        };
        if let Some(rank) = all.iter().position(|bytes| is_kind(bytes, Message::Left)) {
            let error = failure(
                rank,
                "it left the program while other ranks had a run to do",
            );
            return Err(lock(&self.departure).insert(error).clone());
        }
        for (rank, bytes) in all
            .iter()
            .enumerate()
            .filter(|(_, bytes)| is_kind(bytes, Message::Failed(String::new())))
        {
            if let Ok(Message::<()>::Failed(message)) = postcard::from_bytes(bytes) {
                return Err(Error::Rank { rank, message });
            }
        }
        let out_of_step = |rank| failure(rank, "it is not making the same run as the others");
        if let Some(rank) = all.iter().position(|bytes| bytes.first() != all[0].first()) {
            return Err(out_of_step(rank));
        }
        all.iter()
            .enumerate()
            .map(|(rank, bytes)| postcard::from_bytes(bytes).map_err(|_| out_of_step(rank)))
            .collect()
    }
}

fn failure(rank: usize, message: &str) -> Error {
    Error::Rank {
        rank,
        message: message.into(),
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // Ranks that are still in a run learn that this one is gone, and do not wait for ever.
        let _ = self.meet(&Message::<()>::Left);
    }
}

/// A cluster during one run.
pub(crate) struct Link<'a> {
    world: &'a World,
    agreed_stop: AtomicU8,
    /// Set once a meeting has failed. Every rank saw that, so the run has no more meetings.
    is_broken: AtomicBool,
    /// The most blocks for a rank between meetings, so that saves are not held up.
    pub longest_share: AtomicU64,
}

impl<'a> Link<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        Self {
            world: &cluster.0,
            agreed_stop: AtomicU8::new(0),
            is_broken: AtomicBool::new(false),
            longest_share: AtomicU64::new(u64::MAX),
        }
    }

    pub fn rank(&self) -> usize {
        self.world.rank
    }

    pub fn ranks(&self) -> usize {
        self.world.ranks
    }

    #[inline]
    pub fn agreed_stop(&self) -> Option<Stop> {
        Stop::from_code(self.agreed_stop.load(Relaxed))
    }

    /// Every rank's `part`, in order. The ranks also agree whether to stop.
    pub fn exchange<T: Serialize + DeserializeOwned>(
        &self,
        monitor: &Monitor<'_>,
        part: T,
    ) -> Option<Vec<T>> {
        if self.is_broken.load(Relaxed) {
            return None;
        }
        let mut stop = Stop::code(Some(Stop::Fault));
        let parts = match self
            .world
            .meet(&Message::Part(part, Stop::code(monitor.stop())))
        {
            Ok(messages) => {
                let parts = messages.into_iter().filter_map(|message| match message {
                    Message::Part(part, stop) => Some((part, stop)),
                    _ => None,
                });
                let (parts, stops): (Vec<T>, Vec<u8>) = parts.unzip();
                stop = stops.into_iter().max().unwrap_or(0);
                Some(parts)
            }
            Err(error) => {
                self.is_broken.store(true, Relaxed);
                monitor.fail(error);
                None
            }
        };
        self.agreed_stop.store(stop, Relaxed);
        Stop::from_code(stop).inspect(|&stop| monitor.request_stop(stop));
        parts
    }

    /// Runs `method` between two meetings: one to check that the ranks have the same `seed`, and
    /// one to tell how it ended. A rank that fails early brings that to the others' next meeting.
    pub fn run<T, E: Display + From<Error>>(
        &self,
        monitor: &Monitor<'_>,
        seed: u64,
        method: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let seeds = self.exchange(monitor, seed).unwrap_or_default();
        if let Some(rank) = seeds.iter().position(|&other| other != seeds[0]) {
            return Err(failure(
                rank,
                &format!(
                    "its seed is {}, and all ranks must have that of rank 0, {}",
                    seeds[rank], seeds[0]
                ),
            )
            .into());
        }
        let outcome = panic::catch_unwind(AssertUnwindSafe(method));
        let message: Message<()> = match &outcome {
            Ok(Ok(_)) => Message::Finished,
            // A rank that only heard that another must stop has no fault of its own to tell.
            Ok(Err(_)) if self.agreed_stop() == Some(Stop::Fault) && !monitor.has_fault() => {
                Message::Finished
            }
            Ok(Err(error)) => Message::Failed(error.to_string()),
            Err(payload) => {
                let text = payload
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(payload.downcast_ref::<&str>().copied());
                Message::Failed(format!("it panicked: {}", text.unwrap_or("no message")))
            }
        };
        let met = if self.is_broken.load(Relaxed) {
            Ok(Vec::new())
        } else {
            self.world.meet(&message)
        };
        let outcome = outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        match (message, met) {
            (Message::Finished, Err(error)) => Err(error.into()),
            _ => outcome,
        }
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Cluster")
            .field("rank", &self.rank())
            .field("ranks", &self.ranks())
            .finish()
    }
}
