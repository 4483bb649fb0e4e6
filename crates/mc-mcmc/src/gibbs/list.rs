//! A list of blocks whose types differ.

use crate::resumable::{Resumable, check_saved};
use crate::{Error, Kernel, Warmup};

/// The blocks of a scan.
pub trait Blocks<S, T: ?Sized> {
    fn get(&self, block: usize) -> &dyn Kernel<S, T>;
    fn get_mut(&mut self, block: usize) -> &mut dyn Kernel<S, T>;
    fn pool(chains: Vec<&mut Self>, warmup: Warmup) -> Result<(), Error>;
}

/// Earlier blocks, followed by some of one type.
#[derive(Clone, Debug)]
pub struct Appended<B, K> {
    pub(super) earlier: B,
    pub(super) first: usize,
    pub(super) kernels: Vec<K>,
}

impl<S, T: ?Sized> Blocks<S, T> for () {
    fn get(&self, _: usize) -> &dyn Kernel<S, T> {
        unreachable!("the first list of blocks starts at 0")
    }

    fn get_mut(&mut self, _: usize) -> &mut dyn Kernel<S, T> {
        unreachable!("the first list of blocks starts at 0")
    }

    fn pool(_: Vec<&mut Self>, _: Warmup) -> Result<(), Error> {
        Ok(())
    }
}

impl<S, T: ?Sized, B: Blocks<S, T>, K: Kernel<S, T>> Blocks<S, T> for Appended<B, K> {
    fn get(&self, block: usize) -> &dyn Kernel<S, T> {
        match block.checked_sub(self.first) {
            Some(index) => &self.kernels[index],
            None => self.earlier.get(block),
        }
    }

    #[inline]
    fn get_mut(&mut self, block: usize) -> &mut dyn Kernel<S, T> {
        match block.checked_sub(self.first) {
            Some(index) => &mut self.kernels[index],
            None => self.earlier.get_mut(block),
        }
    }

    fn pool(mut chains: Vec<&mut Self>, warmup: Warmup) -> Result<(), Error> {
        B::pool(
            chains.iter_mut().map(|chain| &mut chain.earlier).collect(),
            warmup,
        )?;
        (0..chains.first().map_or(0, |chain| chain.kernels.len())).try_for_each(|index| {
            let mut kernels: Vec<_> = chains
                .iter_mut()
                .map(|chain| &mut chain.kernels[index])
                .collect();
            K::pool(&mut kernels, warmup)
        })
    }
}

impl<B: Resumable, K: Resumable> Resumable for Appended<B, K> {
    type Saved = (B::Saved, Vec<K::Saved>);

    fn save(&self) -> Self::Saved {
        (
            self.earlier.save(),
            self.kernels.iter().map(K::save).collect(),
        )
    }

    fn restore(&mut self, (earlier, kernels): Self::Saved) -> Result<(), Error> {
        check_saved(kernels.len() == self.kernels.len())?;
        self.earlier.restore(earlier)?;
        self.kernels
            .iter_mut()
            .zip(kernels)
            .try_for_each(|(kernel, saved)| kernel.restore(saved))
    }
}
