//! What the adaptive kernels share: the cached density, the warm-up and the [`Kernel`] methods.
//!
//! [`Kernel`]: crate::Kernel

use faer::Mat;
use mc_classic::{MAX_DIMENSION, check};
use mc_rng::AnyRng;
use serde::{Deserialize, Serialize};

use super::learning::{self, Learning};
use super::mover::Mover;
use super::schedule::Schedule;
use super::shape::Shape;
use super::site::{AnyDensity, Site};
use super::window::Pooled;
use crate::error::{check_coordinates, check_count, check_log_density};
use crate::{Density, Error, Step, Warmup};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Adaptive<M> {
    /// Made when the dimension is known.
    pub(super) mover: Option<M>,
    /// The user's own step size, which turns tuning off.
    fixed_size: Option<f64>,
    pub(super) log_density: Option<f64>,
    proposal: Vec<f64>,
    #[serde(skip)]
    has_proposed: bool,
    chains: usize,
    learning: Option<Box<Learning>>,
    /// The steps for an effective draw in the last window.
    pub(super) period: f64,
}

impl<M: Mover> Adaptive<M> {
    pub(super) fn new(fixed_size: Option<f64>) -> Self {
        Self {
            mover: None,
            fixed_size,
            log_density: None,
            proposal: Vec::new(),
            has_proposed: false,
            chains: 1,
            learning: None,
            period: 1.0,
        }
    }

    /// Takes `position` as the chain's own, evaluating the target there unless it is `known`.
    #[inline]
    pub(super) fn settle(
        &mut self,
        target: &mut (impl Density<Vec<f64>> + ?Sized),
        position: &Vec<f64>,
        known: Option<f64>,
    ) -> Result<f64, Error> {
        self.log_density = None;
        self.check_dimension(position.len())?;
        check_coordinates("position", position)?;
        let log_density =
            check_log_density(known.map_or_else(|| target.log_density(position), Ok)?)?;
        match &mut self.mover {
            Some(mover) => mover.forget(),
            None => self.meet(position),
        }
        Ok(*self.log_density.insert(log_density))
    }

    /// Makes the mover for the first state.
    #[cold]
    fn meet(&mut self, position: &[f64]) {
        let dimension = position.len();
        let scale = self
            .fixed_size
            .map_or(1.0, |size| size / M::unit_size(dimension));
        self.mover = Some(M::new(Shape::diagonal(
            position.to_vec(),
            vec![scale; dimension],
        )));
        self.proposal = vec![0.0; dimension];
    }

    pub(super) fn last_proposal(&self) -> Option<&[f64]> {
        self.has_proposed.then_some(&self.proposal)
    }

    /// Whether a saved kernel's parts agree with each other.
    pub(super) fn is_whole(&self) -> bool {
        let dimension = self.proposal.len();
        let suits = |learning: &Learning| learning.suits(dimension);
        (1..=crate::MAX_CHAINS).contains(&self.chains)
            && match &self.mover {
                Some(mover) => {
                    dimension > 0
                        && mover.suits(dimension)
                        && self.learning.as_deref().is_none_or(suits)
                }
                None => self.log_density.is_none() && self.learning.is_none(),
            }
    }

    #[inline]
    fn check_dimension(&self, dimension: usize) -> Result<(), mc_classic::Error> {
        let name = "the length of the state";
        match self.mover {
            Some(_) => check::size(name, dimension, self.proposal.len()),
            None => check_count(name, dimension, 1, MAX_DIMENSION).map(drop),
        }
    }

    #[inline]
    pub(super) fn step<T: Density<Vec<f64>> + ?Sized>(
        &mut self,
        target: &mut T,
        position: &mut Vec<f64>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.visit(target, position, |mover, site, _| mover.step(site, rng))
    }

    pub(super) fn warmup_step(
        &mut self,
        target: &mut AnyDensity<'_>,
        position: &mut Vec<f64>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        if self.fixed_size.is_some() {
            return self.step(target, position, rng);
        }
        let schedule = self.schedule(position.len().max(1));
        self.visit(
            target as &mut AnyDensity<'_>,
            position,
            |mover, site, learning| {
                let begin = || Box::new(Learning::new(schedule, site.position));
                learning.get_or_insert_with(begin).step(mover, site, rng)
            },
        )
    }

    /// Lets `work` move the chain.
    #[inline]
    fn visit<'a, T: Density<Vec<f64>> + ?Sized>(
        &'a mut self,
        target: &'a mut T,
        position: &'a mut Vec<f64>,
        work: impl FnOnce(&mut M, &mut Site<'a, T>, &mut Option<Box<Learning>>) -> Result<Step, Error>,
    ) -> Result<Step, Error> {
        let log_density = match self.log_density {
            Some(known) if position.len() == self.proposal.len() => known,
            _ => {
                super::cold_path();
                self.settle(target, position, None)?
            }
        };
        let mover = self.mover.as_mut().expect("settling makes the mover");
        let mut site = Site {
            target,
            position,
            log_density,
            proposal: &mut self.proposal,
            undefined: 0,
        };
        let outcome = work(mover, &mut site, &mut self.learning);
        (self.log_density, self.has_proposed) = (Some(site.log_density), true);
        let step = outcome?;
        Ok(Step {
            undefined: step.undefined + site.undefined,
            ..step
        })
    }

    fn schedule(&self, dimension: usize) -> Schedule {
        Schedule::new(dimension, self.chains, M::first_window(dimension))
    }

    pub(super) fn default_warmup(&self, dimension: usize) -> usize {
        match &self.learning {
            _ if self.fixed_size.is_some() => 1000,
            Some(learning) => learning.schedule.wanted,
            None => self.schedule(dimension).wanted,
        }
    }

    pub(super) fn pool(all: &mut [&mut Self], warmup: Warmup) -> Result<(), Error> {
        let chains = all.len();
        if warmup.done == 0 || warmup.is_over() {
            for kernel in all {
                (kernel.chains, kernel.learning) = (chains, None);
            }
            return Ok(());
        }
        let dimension = all.first().map_or(0, |kernel| kernel.proposal.len());
        all.iter()
            .try_for_each(|kernel| kernel.check_dimension(dimension))?;
        let learners: Option<Vec<_>> = all
            .iter_mut()
            .map(|kernel| Some((kernel.learning.as_deref_mut()?, kernel.mover.as_mut()?)))
            .collect();
        if let Some(learners) = learners.filter(|learners| !learners.is_empty())
            && let Some(period) = learning::pool(learners, dimension, warmup)?
        {
            all.iter_mut().for_each(|kernel| kernel.period = period);
        }
        Ok(())
    }

    pub(super) fn tune_to(
        &mut self,
        population: &[Vec<f64>],
        acceptance: Option<f64>,
    ) -> Result<(), Error> {
        let count = check_count(
            "the size of the population",
            population.len(),
            2,
            usize::MAX,
        )?;
        let dimension = population[0].len();
        self.check_dimension(dimension)?;
        for point in population {
            check::size("the length of the state", point.len(), dimension)?;
            check_coordinates("position", point)?;
        }
        if self.fixed_size.is_some() {
            return Ok(());
        }
        // More points than a window of warm-up keeps would cost more than they teach.
        let spacing = (count / self.schedule(dimension).points()).max(1);
        let count = count / spacing;
        let points = Mat::from_fn(dimension, count, |row, column| {
            population[column * spacing][row]
        });
        let mover = self.mover.get_or_insert_with(|| {
            let spread = |row: faer::RowRef<'_, f64>| {
                let gaps = row.iter().map(|x| (x - row[0]).abs() / count as f64);
                Some(gaps.sum())
                    .filter(|&spread: &f64| spread.is_normal())
                    .unwrap_or(1.0)
            };
            M::new(Shape::diagonal(
                population[0].clone(),
                points.row_iter().map(spread).collect(),
            ))
        });
        if let Some(acceptance) = acceptance {
            mover.adapt_to_mean(acceptance);
        }
        self.proposal.resize(dimension, 0.0);
        // Resampling leaves copies, so the points are worth fewer draws than their number.
        M::fit(
            &mut [mover],
            &Pooled {
                points,
                is_from_warmup: false,
                ess: count as f64 / 2.0,
            },
        )
    }
}

/// Implements [`Kernel`](crate::Kernel) for a type that wraps an [`Adaptive`], with any further
/// methods given.
macro_rules! adaptive_kernel {
    ($kernel:ty $(, $method:item)*) => {
        impl<T: Density<Vec<f64>> + ?Sized> Kernel<Vec<f64>, T> for $kernel {
            #[inline]
            fn step(
                &mut self,
                target: &mut T,
                state: &mut Vec<f64>,
                rng: &mut AnyRng<'_>,
            ) -> Result<Step, Error> {
                self.0.step(target, state, rng)
            }

            fn refresh(&mut self, target: &mut T, state: &Vec<f64>) -> Result<(), Error> {
                self.0.settle(target, state, None).map(drop)
            }

            #[inline]
            fn cached_log_density(&self) -> Option<f64> {
                self.0.log_density
            }

            #[inline]
            fn resume(&mut self, target: &mut T, state: &Vec<f64>, known: f64) -> Result<(), Error> {
                self.0.settle(target, state, Some(known)).map(drop)
            }

            fn default_warmup(&self, state: &Vec<f64>) -> usize {
                self.0.default_warmup(state.len().max(1))
            }

            fn warmup_step(
                &mut self,
                target: &mut T,
                state: &mut Vec<f64>,
                rng: &mut AnyRng<'_>,
            ) -> Result<Step, Error> {
                self.0.warmup_step(&mut &mut *target, state, rng)
            }

            fn pool(kernels: &mut [&mut Self], warmup: $crate::Warmup) -> Result<(), Error> {
                let mut all: Vec<_> = kernels.iter_mut().map(|kernel| &mut kernel.0).collect();
                Adaptive::pool(&mut all, warmup)
            }

            fn tune_to(&mut self, states: &[Vec<f64>], acceptance: Option<f64>) -> Result<(), Error> {
                self.0.tune_to(states, acceptance)
            }

            fn statistic_names(&self) -> Vec<String> {
                vec!["lp__".into()]
            }

            #[inline]
            fn statistics(&self, values: &mut [f64]) {
                values.fill(self.0.log_density.unwrap_or(f64::NAN));
            }

            $($method)*
        }

        impl $kernel {
            /// The last point that was tried, whether or not the chain moved there.
            pub fn last_proposal(&self) -> Option<&[f64]> {
                self.0.last_proposal()
            }
        }

        impl $crate::Resumable for $kernel {
            type Saved = Vec<u8>;

            fn save(&self) -> Vec<u8> {
                $crate::resumable::encode(&self.0).expect("numbers and lists of them encode")
            }

            fn restore(&mut self, bytes: Vec<u8>) -> Result<(), Error> {
                let saved = Self($crate::resumable::decode(&bytes)?);
                $crate::resumable::check_saved(saved.0.is_whole())?;
                *self = saved;
                Ok(())
            }
        }
    };
}

pub(super) use adaptive_kernel;
