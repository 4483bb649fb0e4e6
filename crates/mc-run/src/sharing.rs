//! Dividing work among ranks. Without a cluster, the one process does all of it.

use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Merge, Runner, Tree};

impl Runner<'_> {
    /// This process's rank and the number of ranks, if this runner leads a run on several.
    pub fn rank_among(&self) -> Option<(usize, usize)> {
        #[cfg(feature = "mpi")]
        if let Some(link) = self.link() {
            return Some((link.rank(), link.ranks()));
        }
        None
    }

    /// Cuts `0..count` into one range for each rank, always in the same way, and calls `work`
    /// on this rank's. Returns every rank's result in order; or `None` if a rank has failed, and
    /// the run has [`stopped`](Self::stopped).
    ///
    /// # Errors
    ///
    /// The error of `work`. Return it from the method at once: the other ranks then get its
    /// message. A stop is not an error; say in the result how far the work came.
    pub fn share<T: Serialize + DeserializeOwned, E>(
        &mut self,
        count: usize,
        work: impl FnOnce(&mut Runner<'_>, Range<usize>) -> Result<T, E>,
    ) -> Result<Option<Vec<T>>, E> {
        #[cfg(feature = "mpi")]
        if let Some(link) = self.link() {
            let start = |rank: usize| {
                (count as u128 * rank as u128).div_ceil(link.ranks() as u128) as usize
            };
            let part = work(
                &mut self.for_share(),
                start(link.rank())..start(link.rank() + 1),
            )?;
            return Ok(link.exchange(self.monitor, part));
        }
        Ok(Some(vec![work(
            &mut self.child(self.task_role(), self.threads()),
            0..count,
        )?]))
    }

    /// Rank 0's `value`, or `None` if a rank has failed.
    pub(crate) fn broadcast<T: Serialize + DeserializeOwned>(&mut self, value: T) -> Option<T> {
        let Ok(parts) = self.share(0, |_, _| Ok::<_, std::convert::Infallible>(value));
        parts?.into_iter().next()
    }

    /// Like [`reduce_until_pause`](Self::reduce_until_pause), with the blocks divided among the
    /// ranks. They meet, and this returns, each time that the tree has grown by about a quarter.
    ///
    /// # Errors
    ///
    /// As for [`reduce`](Self::reduce). After a stop, every rank gets the error that `block`
    /// gives for it, and the same tree.
    pub fn reduce_shared<T: Merge + Send + Serialize + DeserializeOwned, E: Send>(
        &mut self,
        tree: &mut Tree<T>,
        blocks: u64,
        block: impl Fn(&mut Runner<'_>, u64) -> Result<T, E> + Sync,
    ) -> Result<(), E> {
        #[cfg(feature = "mpi")]
        if let Some(link) = self.link() {
            return self.reduce_round(link, tree, blocks, block);
        }
        self.reduce_until_pause(tree, blocks, block)
    }
}

#[cfg(feature = "mpi")]
mod ranks {
    use std::sync::atomic::Ordering::Relaxed;
    use std::time::Instant;

    use super::{DeserializeOwned, Merge, Runner, Serialize, Tree};
    use crate::cluster::Link;
    use crate::reduce::aligned;
    use crate::runner::Role;

    impl<'a> Runner<'a> {
        pub(super) fn link(&self) -> Option<&'a Link<'a>> {
            self.monitor
                .link
                .as_ref()
                .filter(|_| self.role == Role::Lead)
        }

        pub(super) fn for_share(&mut self) -> Runner<'_> {
            self.child(Role::Share, self.threads())
        }

        pub(super) fn reduce_round<T: Merge + Send + Serialize + DeserializeOwned, E: Send>(
            &mut self,
            link: &Link<'_>,
            tree: &mut Tree<T>,
            blocks: u64,
            block: impl Fn(&mut Runner<'_>, u64) -> Result<T, E> + Sync,
        ) -> Result<(), E> {
            let (done, ranks) = (tree.blocks(), link.ranks() as u64);
            if done >= blocks {
                return Ok(());
            }
            // A lone block may share its own evaluations, and after a stop it gives the error.
            if done + 1 == blocks || self.stopped().is_some() {
                return block(self, done).map(|result| tree.push(result));
            }
            // One subtree for each rank. A stop keeps only the first rank's unfinished one, so
            // a round is small beside the work before it.
            let share =
                ((done / 4).min(blocks - done) / ranks).clamp(1, link.longest_share.load(Relaxed));
            let share = 1 << share.ilog2();
            let ranges: Vec<_> = aligned(done..blocks, share).take(link.ranks()).collect();
            let own = ranges.get(link.rank()).cloned().unwrap_or(0..0);

            let (mut subtree, started, mut runner) =
                (Tree::new(), Instant::now(), self.for_share());
            let outcome = runner.reduce(&mut subtree, own.end - own.start, |runner, offset| {
                block(runner, own.start + offset)
            });
            if runner.stopped().is_none() {
                outcome?;
            }
            let is_slow = self
                .monitor
                .store
                .as_ref()
                .is_some_and(|store| started.elapsed() > store.interval() / 4);
            let (subtrees, slow): (Vec<_>, Vec<bool>) = link
                .exchange(self.monitor, (subtree, is_slow))
                .unwrap_or_default()
                .into_iter()
                .unzip();
            if slow.contains(&true) {
                link.longest_share.store(share, Relaxed);
            }
            tree.append_finished(ranges.into_iter().zip(subtrees));
            Ok(())
        }
    }
}
