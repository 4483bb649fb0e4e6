//! A kernel on real vectors, applied to a part of a larger state.

use mc_rng::AnyRng;

use super::view::{Conditional, Given, Held, View};
use crate::resumable::{Resumable, check_saved};
use crate::{Error, Kernel, Step, Warmup};

/// Lets any kernel on real vectors update one block of a state, given the rest.
///
/// | The block is | Use |
/// |---|---|
/// | Some coordinates of a `Vec<f64>` | [`Block::coordinates`] |
/// | A field of your own state type | [`Block::field`], [`Block::field_with_gradient`] |
/// | A whole `Vec<f64>` that has bounds | [`Block::bounded`] |
///
/// The inner kernel sees the block as its whole state, and tunes itself to it in warm-up. See
/// [`Gibbs`](crate::Gibbs) for an example.
#[derive(Clone, Debug)]
pub struct Block<K, V> {
    kernel: K,
    view: V,
    /// The block as the inner kernel sees it. Empty until the state is first read.
    values: Vec<f64>,
}

impl<K, V> Block<K, V> {
    pub(crate) fn through(view: V, kernel: K) -> Self {
        Self {
            kernel,
            view,
            values: Vec::new(),
        }
    }

    /// The inner kernel.
    pub fn kernel(&self) -> &K {
        &self.kernel
    }
}

impl<K, V> Block<K, V> {
    /// Reads the block, and lets the inner kernel look at it.
    #[inline]
    fn inspect<S, T: ?Sized>(
        &mut self,
        target: &mut T,
        state: &S,
        log_density: Option<f64>,
    ) -> Result<(), Error>
    where
        V: View<S, T>,
        K: for<'a> Kernel<Vec<f64>, Conditional<'a, V, S, T>>,
    {
        let Self {
            kernel,
            view,
            values,
        } = self;
        view.read(state, values)?;
        let known = log_density.and_then(|outer| Some(outer + view.offset(values)?));
        let mut conditional = Conditional {
            view,
            given: Given {
                target,
                state: Held::Shared(state),
            },
        };
        let outcome = match known {
            Some(log_density) => kernel.resume(&mut conditional, values, log_density),
            None => kernel.refresh(&mut conditional, values),
        };
        outcome.map_err(|error| view.locate(error))
    }

    #[inline]
    fn update<S, T: ?Sized>(
        &mut self,
        target: &mut T,
        state: &mut S,
        rng: &mut AnyRng<'_>,
        warming_up: bool,
    ) -> Result<Step, Error>
    where
        V: View<S, T>,
        K: for<'a> Kernel<Vec<f64>, Conditional<'a, V, S, T>>,
    {
        if self.values.is_empty() {
            self.inspect(target, state, None)?;
        }
        let Self {
            kernel,
            view,
            values,
        } = self;
        let mut conditional = Conditional {
            view,
            given: Given {
                target,
                state: Held::Unique(state),
            },
        };
        let outcome = match warming_up {
            true => kernel.warmup_step(&mut conditional, values, rng),
            false => kernel.step(&mut conditional, values, rng),
        };
        view.write(values, state)?;
        outcome.map_err(|error| view.locate(error))
    }
}

impl<S, T: ?Sized, V: View<S, T>, K> Kernel<S, T> for Block<K, V>
where
    K: for<'a> Kernel<Vec<f64>, Conditional<'a, V, S, T>>,
{
    #[inline]
    fn step(&mut self, target: &mut T, state: &mut S, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        self.update(target, state, rng, false)
    }

    fn refresh(&mut self, target: &mut T, state: &S) -> Result<(), Error> {
        self.inspect(target, state, None)
    }

    #[inline]
    fn cached_log_density(&self) -> Option<f64> {
        Some(self.kernel.cached_log_density()? - self.view.offset(&self.values)?)
    }

    #[inline]
    fn resume(&mut self, target: &mut T, state: &S, log_density: f64) -> Result<(), Error> {
        self.inspect(target, state, Some(log_density))
    }

    fn default_warmup(&self, _: &S) -> usize {
        self.kernel.default_warmup(&self.values)
    }

    fn default_thin(&self) -> usize {
        self.kernel.default_thin()
    }

    fn warmup_step(
        &mut self,
        target: &mut T,
        state: &mut S,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.update(target, state, rng, true)
    }

    fn pool(blocks: &mut [&mut Self], warmup: Warmup) -> Result<(), Error> {
        let mut kernels: Vec<&mut K> = blocks.iter_mut().map(|block| &mut block.kernel).collect();
        K::pool(&mut kernels, warmup).map_err(|error| blocks[0].view.locate(error))
    }

    fn tune_to(&mut self, population: &[S], acceptance: Option<f64>) -> Result<(), Error> {
        self.values.clear();
        let mut blocks = vec![Vec::new(); population.len()];
        for (state, values) in population.iter().zip(&mut blocks) {
            self.view.read(state, values)?;
        }
        self.kernel.tune_to(&blocks, acceptance)
    }

    fn statistic_names(&self) -> Vec<String> {
        self.kernel.statistic_names()
    }

    fn statistics(&self, values: &mut [f64]) {
        self.kernel.statistics(values);
    }
}

impl<K: Resumable, V: Resumable> Resumable for Block<K, V> {
    type Saved = (K::Saved, V::Saved, Vec<f64>);

    fn save(&self) -> Self::Saved {
        (self.kernel.save(), self.view.save(), self.values.clone())
    }

    fn restore(&mut self, (kernel, view, values): Self::Saved) -> Result<(), Error> {
        check_saved(values.len() == self.values.len())?;
        self.values = values;
        self.view.restore(view)?;
        self.kernel.restore(kernel)
    }
}
