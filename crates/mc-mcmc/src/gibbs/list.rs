//! A list of blocks whose types differ.

use mc_rng::AnyRng;

use crate::resumable::{Resumable, check_saved};
use crate::{Error, Kernel, Step, Warmup};

/// The blocks of a scan.
pub trait Blocks<S, T: ?Sized> {
    fn get(&self, block: usize) -> &dyn Kernel<S, T>;
    fn get_mut(&mut self, block: usize) -> &mut dyn Kernel<S, T>;
    fn pool(chains: Vec<&mut Self>, warmup: Warmup) -> Result<(), Error>;

    /// Steps a block, and gives the log density where it ends if it knows that. Unlike a call
    /// through [`get_mut`](Self::get_mut), this lets a small kernel be inlined.
    fn step(
        &mut self,
        block: usize,
        turn: Turn<'_, '_, S, T>,
    ) -> Result<(Step, Option<f64>), Error>;
}

/// What a block needs for its step.
#[derive(Debug)]
pub struct Turn<'a, 'r, S, T: ?Sized> {
    pub(super) target: &'a mut T,
    pub(super) state: &'a mut S,
    pub(super) rng: &'a mut AnyRng<'r>,
    pub(super) warming_up: bool,
    /// The block that last saw the state, and the log density there if it knew it.
    pub(super) previous: Option<(usize, Option<f64>)>,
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

    fn step(&mut self, _: usize, _: Turn<'_, '_, S, T>) -> Result<(Step, Option<f64>), Error> {
        unreachable!("the first list of blocks starts at 0")
    }
}

impl<S, T: ?Sized, B: Blocks<S, T>, K: Kernel<S, T>> Blocks<S, T> for Appended<B, K> {
    fn get(&self, block: usize) -> &dyn Kernel<S, T> {
        match block.checked_sub(self.first) {
            Some(index) => &self.kernels[index],
            None => self.earlier.get(block),
        }
    }

    fn get_mut(&mut self, block: usize) -> &mut dyn Kernel<S, T> {
        match block.checked_sub(self.first) {
            Some(index) => &mut self.kernels[index],
            None => self.earlier.get_mut(block),
        }
    }

    #[inline(always)]
    fn step(
        &mut self,
        block: usize,
        turn: Turn<'_, '_, S, T>,
    ) -> Result<(Step, Option<f64>), Error> {
        let Some(index) = block.checked_sub(self.first) else {
            return self.earlier.step(block, turn);
        };
        let (kernel, target, state, rng) =
            (&mut self.kernels[index], turn.target, turn.state, turn.rng);
        match turn.previous {
            Some((previous, _)) if previous == block => {}
            Some((_, Some(log_density))) => kernel.resume(target, state, log_density)?,
            _ => kernel.refresh(target, state)?,
        }
        let step = match turn.warming_up {
            true => kernel.warmup_step(target, state, rng)?,
            false => kernel.step(target, state, rng)?,
        };
        Ok((step, kernel.cached_log_density()))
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
