//! What the adaptive kernels share: the cached density, the warm-up and the [`Kernel`] methods.
//!
//! [`Kernel`]: crate::Kernel

use faer::Mat;
use mc_classic::check;
use mc_rng::AnyRng;
use mc_simd::{exp, sqrt};
use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use super::search::Search;
use super::shape::Shape;
use super::site::{LogDensity, Site};
use super::window::{self, Sample, Window};
use crate::error::{check_coordinates, check_count, check_log_density};
use crate::{Error, Step, Warmup};

/// The part in which the kernels differ.
pub(super) trait Mover: Sized {
    /// Whether its fit can tell modes apart. Otherwise it sees only the spread within chains.
    const FITS_MODES: bool = false;

    /// The steps of the first window.
    fn first_window(dimension: usize) -> usize;

    /// The most steps for an effective draw that warm-up waits for.
    fn patience(dimension: usize) -> f64;

    /// The size of a new mover's steps, in units of its shape.
    fn unit_size(_dimension: usize) -> f64 {
        1.0
    }

    /// The mover for a target that looks like a normal of this shape.
    fn new(shape: Shape) -> Self;

    /// Whether a saved mover has the sizes for this dimension.
    fn suits(&self, dimension: usize) -> bool;

    fn step(&mut self, site: &mut Site<'_>, rng: &mut AnyRng<'_>) -> Result<Step, Error>;

    /// Tunes the step size to the last step.
    fn adapt(&mut self, step: &Step);

    /// Tunes the step size to the mean acceptance probability of many steps.
    fn adapt_to_mean(&mut self, _acceptance: f64) {}

    /// Refits the movers of all chains. The one whose chain is highest comes first.
    fn fit(movers: &mut [&mut Self], sample: &Sample) -> Result<(), Error>;

    /// Whether its fit found more than one normal can describe.
    fn is_intricate(&self) -> bool {
        false
    }

    /// Drops whatever it remembers of the position.
    fn forget(&mut self) {}
}

/// A positive size, tuned by stochastic approximation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct StepSize {
    pub(super) value: f64,
    updates: f64,
}

impl StepSize {
    pub(super) fn new(value: f64) -> Self {
        Self {
            value,
            updates: 0.0,
        }
    }

    /// Moves the logarithm by a falling share of `error`.
    pub(super) fn nudge(&mut self, error: f64) {
        self.updates += 1.0;
        self.value *= exp(error / sqrt(self.updates + 4.0));
    }

    /// Lets the size move quickly again, after the shape has changed.
    pub(super) fn loosen(&mut self) {
        self.updates = 0.0;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Walker<M> {
    /// Made when the dimension is known.
    pub(super) mover: Option<M>,
    /// The user's own step size, which turns tuning off.
    fixed_size: Option<f64>,
    pub(super) log_density: Option<f64>,
    pub(super) proposal: Vec<f64>,
    chains: usize,
    learning: Option<Box<Learning>>,
    /// The steps for an effective draw in the last window.
    pub(super) period: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Learning {
    schedule: Schedule,
    steps: usize,
    search: Option<Search>,
    /// Whether the search must end, to leave time for the rest.
    is_hurried: bool,
    window: Window,
    height: f64,
}

impl<M: Mover> Walker<M> {
    pub(super) fn new(fixed_size: Option<f64>) -> Self {
        Self {
            mover: None,
            fixed_size,
            log_density: None,
            proposal: Vec::new(),
            chains: 1,
            learning: None,
            period: 1.0,
        }
    }

    /// Takes `position` as the chain's own, evaluating the target there unless it is `known`.
    pub(super) fn settle(
        &mut self,
        target: &mut LogDensity<'_>,
        position: &Vec<f64>,
        known: Option<f64>,
    ) -> Result<f64, Error> {
        self.log_density = None;
        self.check_dimension(position.len())?;
        check_coordinates("position", position)?;
        let log_density = check_log_density(known.map_or_else(|| target(position), Ok)?)?;
        let scale = self
            .fixed_size
            .map_or(1.0, |size| size / M::unit_size(position.len()));
        let unit = || {
            M::new(Shape::diagonal(
                position.clone(),
                vec![scale; position.len()],
            ))
        };
        self.mover.get_or_insert_with(unit).forget();
        self.proposal.resize(position.len(), 0.0);
        Ok(*self.log_density.insert(log_density))
    }

    /// Whether a saved walker's parts agree with each other.
    pub(super) fn is_whole(&self) -> bool {
        let dimension = self.proposal.len();
        let suits = |learning: &Learning| {
            learning.schedule.suits(dimension)
                && learning.window.suits(dimension)
                && learning.steps < super::MOST_STEPS
                && learning
                    .search
                    .as_ref()
                    .is_none_or(|search| search.suits(dimension))
        };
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
            None => check_count(name, dimension, 1, mc_classic::MAX_DIMENSION).map(drop),
        }
    }

    pub(super) fn step(
        &mut self,
        target: &mut LogDensity<'_>,
        position: &mut Vec<f64>,
        rng: &mut AnyRng<'_>,
        warming_up: bool,
    ) -> Result<Step, Error> {
        let log_density = match self.log_density {
            Some(known) if position.len() == self.proposal.len() => known,
            _ => self.settle(target, position, None)?,
        };
        let learns = warming_up && self.fixed_size.is_none();
        if learns && self.learning.is_none() {
            self.learning = Some(Box::new(Learning::new(
                self.schedule(position.len()),
                position,
            )));
        }
        let mover = self.mover.as_mut().expect("settling makes the mover");
        let mut site = Site {
            target,
            position,
            log_density,
            proposal: &mut self.proposal,
            undefined: 0,
        };
        let outcome = match &mut self.learning {
            Some(learning) if learns => learning.step(mover, &mut site, rng),
            _ => mover.step(&mut site, rng),
        };
        self.log_density = Some(site.log_density);
        outcome.map(|step| Step {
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

    pub(super) fn pool(walkers: &mut [&mut Self], warmup: Warmup) -> Result<(), Error> {
        let chains = walkers.len();
        if warmup.done == 0 || warmup.is_over() {
            for walker in walkers {
                (walker.chains, walker.learning) = (chains, None);
            }
            return Ok(());
        }
        let dimension = walkers.first().map_or(0, |walker| walker.proposal.len());
        walkers
            .iter()
            .try_for_each(|walker| walker.check_dimension(dimension))?;
        let learners = walkers
            .iter_mut()
            .map(|walker| Some((walker.learning.as_deref_mut()?, walker.mover.as_mut()?)));
        let Some(mut learners) = learners
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
        else {
            return Ok(());
        };

        let steps = learners
            .iter()
            .map(|(learning, _)| learning.steps)
            .sum::<usize>()
            / chains;
        let own = |count: usize| (count as f64 * steps as f64 / warmup.done as f64) as usize;
        let (left, round) = (own(warmup.total - warmup.done), own(warmup.next_round()));
        let window_steps = learners
            .iter()
            .map(|(learning, _)| learning.window.steps)
            .min()
            .unwrap_or(0);
        let mut schedule = learners[0].0.schedule;
        let mut period = None;
        if learners
            .iter()
            .any(|(learning, _)| learning.search.is_some())
        {
            schedule.extend_search(steps + round);
        } else if schedule.should_close(window_steps, left, round)
            && !learners
                .iter()
                .any(|(learning, _)| learning.window.is_scant(dimension))
        {
            let windows: Vec<&Window> = learners
                .iter()
                .map(|(learning, _)| &learning.window)
                .collect();
            let (sample, mixing) = window::pool(&windows, dimension, !M::FITS_MODES);

            learners.sort_by(|(one, _), (other, _)| other.height.total_cmp(&one.height));
            M::fit(
                &mut learners
                    .iter_mut()
                    .map(|(_, mover)| &mut **mover)
                    .collect::<Vec<_>>(),
                &sample,
            )?;
            schedule.close_window(
                steps,
                &mixing,
                M::patience(dimension),
                learners[0].1.is_intricate(),
            );
            learners
                .iter_mut()
                .for_each(|(learning, _)| learning.window = schedule.open_window());
            period = Some(mixing.period);
        }
        for (learning, _) in learners {
            learning.schedule = schedule;
            learning.is_hurried = 2 * left < steps;
        }
        walkers
            .iter_mut()
            .for_each(|walker| walker.period = period.unwrap_or(walker.period));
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
        let points = Mat::from_fn(dimension, count, |row, column| population[column][row]);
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
            &Sample {
                points,
                log_densities: Vec::new(),
                ess: count as f64 / 2.0,
            },
        )
    }
}

impl Learning {
    fn new(schedule: Schedule, position: &[f64]) -> Self {
        let (search, window) = (Some(Search::new(position)), schedule.open_window());
        Self {
            schedule,
            steps: 0,
            search,
            is_hurried: false,
            window,
            height: f64::NEG_INFINITY,
        }
    }

    fn step<M: Mover>(
        &mut self,
        mover: &mut M,
        site: &mut Site<'_>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.steps += 1;
        let step = match &mut self.search {
            Some(search) => {
                let is_over = search.advance(site, rng)? || self.is_hurried;
                if let Some(search) = self.search.take_if(|_| is_over) {
                    *mover = M::new(search.finish(site.position));
                }
                mover.forget();
                Step::ACCEPTED
            }
            None => {
                let step = mover.step(site, rng)?;
                mover.adapt(&step);
                self.window.push(site.position, site.log_density);
                step
            }
        };
        self.height = site.log_density;
        Ok(step)
    }
}

/// Implements [`Kernel`](crate::Kernel) for a type that wraps a [`Walker`], with any further
/// methods given.
macro_rules! walker_kernel {
    ($kernel:ty $(, $method:item)*) => {
        impl<T: Density<Vec<f64>> + ?Sized> Kernel<Vec<f64>, T> for $kernel {
            fn step(
                &mut self,
                target: &mut T,
                state: &mut Vec<f64>,
                rng: &mut AnyRng<'_>,
            ) -> Result<Step, Error> {
                self.0.step(&mut |x| target.log_density(x), state, rng, false)
            }

            fn refresh(&mut self, target: &mut T, state: &Vec<f64>) -> Result<(), Error> {
                self.0.settle(&mut |x| target.log_density(x), state, None).map(drop)
            }

            fn cached_log_density(&self) -> Option<f64> {
                self.0.log_density
            }

            fn resume(&mut self, target: &mut T, state: &Vec<f64>, known: f64) -> Result<(), Error> {
                self.0.settle(&mut |x| target.log_density(x), state, Some(known)).map(drop)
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
                self.0.step(&mut |x| target.log_density(x), state, rng, true)
            }

            fn pool(kernels: &mut [&mut Self], warmup: $crate::Warmup) -> Result<(), Error> {
                let mut walkers: Vec<_> = kernels.iter_mut().map(|kernel| &mut kernel.0).collect();
                Walker::pool(&mut walkers, warmup)
            }

            fn tune_to(&mut self, states: &[Vec<f64>], acceptance: Option<f64>) -> Result<(), Error> {
                self.0.tune_to(states, acceptance)
            }

            fn statistic_names(&self) -> Vec<String> {
                vec!["lp__".into()]
            }

            fn statistics(&self, values: &mut [f64]) {
                values.fill(self.0.log_density.unwrap_or(f64::NAN));
            }

            $($method)*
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

pub(super) use walker_kernel;
