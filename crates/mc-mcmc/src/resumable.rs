//! What a kernel keeps in a checkpoint.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// A kernel that can be saved in a checkpoint, or sent to another rank.
///
/// The crate's kernels can, and so can any of yours that has serde's `Serialize` and
/// `Deserialize`. Implement this by hand if yours holds something that cannot be stored, such as a
/// closure. Closures are never stored, so whatever one owns and changes must be mere scratch space.
///
/// ```
/// use mc_mcmc::{Error, Resumable};
///
/// struct Tuned<F> {
///     propose: F,
///     step_size: f64,
/// }
///
/// impl<F> Resumable for Tuned<F> {
///     type Saved = f64;
///
///     fn save(&self) -> f64 {
///         self.step_size
///     }
///
///     fn restore(&mut self, step_size: f64) -> Result<(), Error> {
///         self.step_size = step_size;
///         Ok(())
///     }
/// }
/// ```
pub trait Resumable {
    /// All that the kernel has learnt or cached, and that could affect a later step.
    type Saved: Serialize + DeserializeOwned;

    /// Takes that from the kernel.
    fn save(&self) -> Self::Saved;

    /// Puts it into a kernel that was built in the same way.
    ///
    /// # Errors
    ///
    /// If it does not suit the kernel.
    fn restore(&mut self, saved: Self::Saved) -> Result<(), Error>;
}

impl<K: Serialize + DeserializeOwned + Clone> Resumable for K {
    type Saved = K;

    fn save(&self) -> K {
        self.clone()
    }

    fn restore(&mut self, saved: K) -> Result<(), Error> {
        *self = saved;
        Ok(())
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    postcard::to_stdvec(value).map_err(|error| Error::Saved {
        reason: error.to_string(),
    })
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|error| Error::Saved {
        reason: error.to_string(),
    })?;
    check_saved(rest.is_empty()).map(|()| value)
}

/// Refuses a saved state unless it `suits` the run.
pub(crate) fn check_saved(suits: bool) -> Result<(), Error> {
    if suits {
        Ok(())
    } else {
        Err(Error::Saved {
            reason: "its sizes or types do not suit the run".into(),
        })
    }
}

/// A [`Resumable`] bound as a value, so that only the setters that need the bound state it.
pub(crate) struct Codec<K> {
    pub(crate) save: fn(&K) -> Result<Vec<u8>, Error>,
    pub(crate) restore: fn(&mut K, &[u8]) -> Result<(), Error>,
}

impl<K: Resumable> Codec<K> {
    pub(crate) fn new() -> Self {
        Self {
            save: |value| encode(&value.save()),
            restore: |value, bytes| value.restore(decode(bytes)?),
        }
    }
}

impl<K> Codec<K> {
    /// The codec of a run that has neither a checkpoint nor a cluster.
    pub(crate) fn absent() -> Self {
        fn refuse<T>() -> Result<T, Error> {
            Err(Error::Saved {
                reason: "the kernel must be set before the checkpoint or the cluster".into(),
            })
        }
        Self {
            save: |_| refuse(),
            restore: |_, _| refuse(),
        }
    }
}

impl<K> Clone for Codec<K> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

/// Writes the setters of a checkpoint and a cluster, given the field that holds the settings, for
/// a builder whose `storable` sets its codecs.
macro_rules! resumable_methods {
    ($($field:ident).+) => {
        /// Saves the run to a file as it goes and when it ends, and resumes from that file if it
        /// exists. Give a path, or a [`Checkpoint`](crate::Checkpoint) to set how often.
        ///
        /// A resumed run gives the bits of an unbroken one, on any number of threads or ranks. A
        /// file from other settings, another kernel or another target is an error, and is left
        /// alone. The kernel must be [`Resumable`](crate::Resumable), and set before this call.
        #[must_use]
        pub fn checkpoint(mut self, checkpoint: impl Into<$crate::Checkpoint>) -> Self {
            self.$($field).+.checkpoint = Some(checkpoint.into());
            self.storable()
        }

        /// Shares the run among the ranks of `cluster`, which must all make the same call. Each
        /// gets the result of a run without MPI.
        #[cfg(feature = "mpi")]
        #[must_use]
        pub fn cluster(mut self, cluster: &$crate::Cluster) -> Self {
            self.$($field).+.cluster = Some(cluster.clone());
            self.storable()
        }
    };
}

pub(crate) use resumable_methods;

/// Implements [`Resumable`] for a type that remembers nothing between steps.
macro_rules! remembers_nothing {
    ($name:ident $(<$($parameter:ident),+>)?) => {
        impl$(<$($parameter),+>)? $crate::Resumable for $name$(<$($parameter),+>)? {
            type Saved = ();

            fn save(&self) {}

            fn restore(&mut self, (): ()) -> Result<(), $crate::Error> {
                Ok(())
            }
        }
    };
}

pub(crate) use remembers_nothing;
