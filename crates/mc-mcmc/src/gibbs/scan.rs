//! The systematic and the random scan.

use std::fmt;

use mc_classic::check;
use mc_classic::distr::{Distribution, WeightedAliasIndex};
use mc_rng::{AnyRng, Rng};

use super::list::{Appended, Blocks, Turn};
use crate::error::{MOST_LISTED, check_all_positive, check_count, collect_at_most};
use crate::kernel::{DIVERGENT, Tally};
use crate::resumable::Resumable;
use crate::{Error, Kernel, Step, Warmup};

/// A scan over blocks, each of which is a kernel on the whole state that changes a part of it.
///
/// | To update a block | Use |
/// |---|---|
/// | By a draw from its conditional law | [`Update`](crate::Update) |
/// | By a proposal of your own | [`Metropolis`](crate::Metropolis), [`InPlace`](crate::InPlace) |
/// | By a kernel on real vectors, such as a slice sampler or NUTS | [`Block`](crate::Block) |
///
/// All blocks get the driver's target, and are refreshed when another has run. They warm up and
/// pool over chains as they would alone. Of their statistics, a draw keeps only `divergent__`.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// // Two standard normals with the correlation 0.6.
/// let target = density::from_fn(|x: &[f64]| -(x[0] * x[0] - 1.2 * x[0] * x[1] + x[1] * x[1]) / 1.28);
/// let scan = Gibbs::systematic()
///     .block(Update::from_fn(|x: &mut Vec<f64>, rng| {
///         x[0] = 0.6 * x[1] + 0.8 * rng.sample::<f64, _>(StandardNormal);
///     }))
///     .block(Block::coordinates([1], Slice::adaptive()));
///
/// let fit = Driver::new(scan, target, vec![vec![0.0, 0.0]; 4])
///     .record(["product"], |x, values| values[0] = x[0] * x[1])
///     .run()?;
/// let product = fit.trace("product")?.estimate()?;
/// assert!((product.value() - 0.6).abs() < 5.0 * product.standard_error());
/// # Ok::<(), Error>(())
/// ```
///
/// Blocks that depend strongly on each other mix slowly. Put such coordinates in one block.
#[derive(Clone)]
pub struct Gibbs<B = ()> {
    blocks: B,
    count: usize,
    /// What was wrong with a list of blocks. It waits for a run.
    fault: Option<mc_classic::Error>,
    order: Order,
    /// The block that last saw the state, and the log density there if it knew it.
    previous: Option<(usize, Option<f64>)>,
    /// For each block, its number of statistics and the place of `divergent__`, if it has that.
    divergence_places: Vec<Option<(usize, usize)>>,
    statistics: Vec<f64>,
    divergent: bool,
}

#[derive(Clone, Debug)]
enum Order {
    Systematic,
    Uniform,
    Weighted(Vec<f64>, WeightedAliasIndex<f64>),
}

impl Gibbs {
    /// A scan whose step updates every block, in the order they were added. It is not
    /// reversible, and usually mixes faster than as many random updates.
    pub fn systematic() -> Self {
        Self::in_order(Order::Systematic)
    }

    /// A scan whose step updates one block, chosen uniformly. It is reversible if its blocks are.
    pub fn random() -> Self {
        Self::in_order(Order::Uniform)
    }

    /// A scan whose step updates one block, chosen with a probability in proportion to its
    /// weight. Add one block for each weight.
    ///
    /// # Errors
    ///
    /// If there is no weight, or one is not finite and positive.
    pub fn weighted(weights: impl Into<Vec<f64>>) -> Result<Self, Error> {
        let weights = weights.into();
        check_all_positive("weights", &weights)?;
        let table = WeightedAliasIndex::new(weights.clone())?;
        Ok(Self::in_order(Order::Weighted(weights, table)))
    }

    fn in_order(order: Order) -> Self {
        Self {
            blocks: (),
            count: 0,
            fault: None,
            order,
            previous: None,
            divergence_places: Vec::new(),
            statistics: Vec::new(),
            divergent: false,
        }
    }
}

impl<B> Gibbs<B> {
    /// Adds a block.
    pub fn block<K>(self, kernel: K) -> Gibbs<Appended<B, K>> {
        self.blocks([kernel])
    }

    /// Adds any number of blocks of one type, such as one for each coordinate.
    pub fn blocks<K>(self, kernels: impl IntoIterator<Item = K>) -> Gibbs<Appended<B, K>> {
        let kernels = collect_at_most("the number of blocks", kernels, MOST_LISTED);
        let fault = self.fault.or_else(|| kernels.as_ref().err().cloned());
        let kernels = kernels.unwrap_or_default();
        Gibbs {
            count: self.count + kernels.len(),
            blocks: Appended {
                earlier: self.blocks,
                first: self.count,
                kernels,
            },
            fault,
            order: self.order,
            previous: None,
            divergence_places: Vec::new(),
            statistics: self.statistics,
            divergent: false,
        }
    }

    /// How many steps pass, on average, between updates of a block.
    fn period(&self, block: usize, total_weight: f64) -> f64 {
        match &self.order {
            Order::Systematic => 1.0,
            Order::Uniform => self.count as f64,
            Order::Weighted(weights, _) => total_weight / weights[block],
        }
    }

    /// Checks the blocks and finds their statistics, once.
    #[cold]
    fn prepare<S, T: ?Sized>(&mut self) -> Result<(), Error>
    where
        B: Blocks<S, T>,
    {
        self.fault.clone().map_or(Ok(()), Err)?;
        check_count("the number of blocks", self.count, 1, MOST_LISTED)?;
        if let Order::Weighted(weights, _) = &self.order {
            check::size("the number of blocks", self.count, weights.len())?;
        }
        for block in self.divergence_places.len()..self.count {
            let names = self.blocks.get(block).statistic_names();
            let place = names.iter().position(|name| name == DIVERGENT);
            self.divergence_places
                .push(place.map(|place| (names.len(), place)));
            self.statistics
                .resize(self.statistics.len().max(names.len()), 0.0);
        }
        Ok(())
    }

    /// Shows every block the state, and its log density once that is `known`.
    fn refresh_all<S, T: ?Sized>(
        &mut self,
        target: &mut T,
        state: &S,
        mut known: Option<f64>,
    ) -> Result<(), Error>
    where
        B: Blocks<S, T>,
    {
        self.prepare()?;
        self.previous = None;
        for block in 0..self.count {
            let kernel = self.blocks.get_mut(block);
            match known {
                Some(log_density) => kernel.resume(target, state, log_density)?,
                None => kernel.refresh(target, state)?,
            }
            known = known.or(kernel.cached_log_density());
        }
        self.previous = Some((self.count - 1, known));
        Ok(())
    }

    #[inline(always)]
    fn scan<S, T: ?Sized>(
        &mut self,
        target: &mut T,
        state: &mut S,
        rng: &mut AnyRng<'_>,
        warming_up: bool,
    ) -> Result<Step, Error>
    where
        B: Blocks<S, T>,
    {
        if self.divergence_places.is_empty() {
            self.prepare()?;
        }
        let (first, count) = match &self.order {
            Order::Systematic => (0, self.count),
            // The rounding moves a block's chance by 2⁻⁶⁴, and any fixed chances are valid.
            Order::Uniform => (
                ((u128::from(rng.next_u64()) * self.count as u128) >> 64) as usize,
                1,
            ),
            Order::Weighted(_, table) => (table.sample(rng), 1),
        };
        self.divergent = false;
        let mut tally = Tally::default();
        for block in first..first + count {
            let turn = Turn {
                target,
                state,
                rng,
                warming_up,
                previous: self.previous.take(),
            };
            let (step, log_density) = self.blocks.step(block, turn)?;
            tally.add(step);
            self.previous = Some((block, log_density));
            if let Some((length, place)) = self.divergence_places[block] {
                self.blocks
                    .get(block)
                    .statistics(&mut self.statistics[..length]);
                self.divergent |= self.statistics[place] != 0.0;
            }
        }
        Ok(tally.total())
    }
}

impl<S, T: ?Sized, B: Blocks<S, T>> Kernel<S, T> for Gibbs<B> {
    #[inline]
    fn step(&mut self, target: &mut T, state: &mut S, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        self.scan(target, state, rng, false)
    }

    fn refresh(&mut self, target: &mut T, state: &S) -> Result<(), Error> {
        self.refresh_all(target, state, None)
    }

    fn resume(&mut self, target: &mut T, state: &S, log_density: f64) -> Result<(), Error> {
        self.refresh_all(target, state, Some(log_density))
    }

    fn cached_log_density(&self) -> Option<f64> {
        self.previous?.1
    }

    fn default_warmup(&self, state: &S) -> usize {
        // A block that is hardly ever chosen must not hold up the run for ever.
        let longest_period = 100.0 * self.count as f64;
        let total_weight = match &self.order {
            Order::Weighted(weights, _) => weights.iter().sum(),
            _ => 1.0,
        };
        let steps = |block| {
            let period = self.period(block, total_weight).min(longest_period);
            (self.blocks.get(block).default_warmup(state) as f64 * period) as usize
        };
        (0..self.count).map(steps).max().unwrap_or(0)
    }

    fn warmup_step(
        &mut self,
        target: &mut T,
        state: &mut S,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.scan(target, state, rng, true)
    }

    fn pool(scans: &mut [&mut Self], warmup: Warmup) -> Result<(), Error> {
        // Tuning may change what a block has cached.
        scans.iter_mut().for_each(|scan| scan.previous = None);
        B::pool(
            scans.iter_mut().map(|scan| &mut scan.blocks).collect(),
            warmup,
        )
    }

    fn tune_to(&mut self, population: &[S], acceptance: Option<f64>) -> Result<(), Error> {
        self.previous = None;
        // The mean over several blocks says nothing about any one.
        let acceptance = acceptance.filter(|_| self.count == 1);
        (0..self.count)
            .try_for_each(|block| self.blocks.get_mut(block).tune_to(population, acceptance))
    }

    fn statistic_names(&self) -> Vec<String> {
        let mut names = (0..self.count).flat_map(|block| self.blocks.get(block).statistic_names());
        names.find(|name| name == DIVERGENT).into_iter().collect()
    }

    fn statistics(&self, values: &mut [f64]) {
        values.fill(self.divergent.into());
    }
}

impl<B: Resumable> Resumable for Gibbs<B> {
    type Saved = (B::Saved, Option<(usize, Option<f64>)>);

    fn save(&self) -> Self::Saved {
        (self.blocks.save(), self.previous)
    }

    fn restore(&mut self, (blocks, previous): Self::Saved) -> Result<(), Error> {
        self.previous = previous;
        self.blocks.restore(blocks)
    }
}

impl<B> fmt::Debug for Gibbs<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Gibbs")
            .field("blocks", &self.count)
            .field("order", &self.order)
            .finish_non_exhaustive()
    }
}
