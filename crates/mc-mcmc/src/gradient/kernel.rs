//! One chain on a walker: all that the HMC, MALA and NUTS kernels have in common.

use mc_classic::{MAX_DIMENSION, check};
use mc_diag::stan_csv::STATISTICS;
use mc_rng::AnyRng;

use super::evaluate::{Evaluate, evaluate_start, or_nan};
use super::rows::statistics;
use super::walker::{Generators, Layout, Rule, Transition, Walker};
use super::warmup::{Learner, Tuner};
use super::{Algorithm, MassMatrix, Options};
use crate::error::check_count;
use crate::resumable::{check_saved, decode, encode};
use crate::{Error, GradientDensity, Step, Warmup};

/// The driver adds this statistic of [`STATISTICS`] itself.
const ACCEPTANCE: usize = 1;

#[derive(Clone, Debug)]
pub(super) struct Hamiltonian {
    pub(super) options: Options,
    /// The step size and the rule, unless warm-up is to learn them.
    pub(super) fixed: Option<(f64, Rule)>,
    mass: MassMatrix,
    /// Made when the first state gives the dimension.
    moving: Option<Box<Moving>>,
}

#[derive(Clone, Debug)]
struct Moving {
    walker: Walker,
    tuner: Tuner,
    learner: Learner,
    /// Whether the walker's draw has the density and force of the current target and tuning.
    is_fresh: bool,
    /// Whether it has its gradient too, which warm-up needs.
    is_learning: bool,
    last: Option<Transition>,
}

impl Hamiltonian {
    pub(super) fn adaptive(algorithm: Algorithm) -> Self {
        Self {
            options: Options::new(algorithm),
            fixed: None,
            mass: MassMatrix::default(),
            moving: None,
        }
    }

    pub(super) fn fixed(algorithm: Algorithm, step_size: f64, rule: Rule) -> Result<Self, Error> {
        Ok(Self {
            fixed: Some((check::positive("step_size", step_size)?, rule)),
            ..Self::adaptive(algorithm)
        })
    }

    /// Changes a setting, and forgets whatever was built on the old one.
    pub(super) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self.moving = None;
        self
    }

    pub(super) fn with_mass_matrix(self, mass: MassMatrix) -> Self {
        self.with(|chain| (chain.mass, chain.options.keeps_mass) = (mass, true))
    }

    pub(super) fn step_size(&self) -> Option<f64> {
        let learnt = self.moving.as_ref().map(|moving| moving.learner.step_size);
        learnt.or(self.fixed.map(|(step_size, _)| step_size))
    }

    pub(super) fn mass_matrix(&self) -> &MassMatrix {
        (self.moving.as_ref()).map_or(&self.mass, |moving| &moving.tuner.mass)
    }

    pub(super) fn last(&self) -> Option<&Transition> {
        self.moving.as_ref()?.last.as_ref()
    }

    pub(super) fn log_density(&self) -> Option<f64> {
        let moving = self.moving.as_ref().filter(|moving| moving.is_fresh)?;
        Some(moving.walker.transition(0).log_density)
    }

    /// Where the last trajectory ended.
    pub(super) fn proposal(&self) -> Option<&[f64]> {
        let walker = &self
            .moving
            .as_ref()
            .filter(|moving| moving.last.is_some())?
            .walker;
        Some(&walker.heads().as_flattened()[..walker.layout().dimension])
    }

    #[inline]
    fn moving(&mut self, dimension: usize) -> Result<&mut Moving, Error> {
        if self
            .moving
            .as_ref()
            .is_none_or(|moving| moving.walker.layout().dimension != dimension)
        {
            self.meet(dimension)?;
        }
        Ok(self.moving.as_mut().expect("it has just been made"))
    }

    /// Makes what moves a state of this dimension.
    #[cold]
    fn meet(&mut self, dimension: usize) -> Result<(), Error> {
        self.moving = None;
        check_count("the length of the state", dimension, 1, MAX_DIMENSION)?;
        let layout = Layout::along(dimension);
        let mut tuner = Tuner::new(self.options, layout, self.mass.sized(dimension)?);
        let mut learner = tuner.learner();
        if let Some(fixed) = self.fixed {
            (learner.step_size, tuner.rule) = fixed;
        }
        self.moving = Some(Box::new(Moving {
            walker: Walker::new(layout),
            tuner,
            learner,
            is_fresh: false,
            is_learning: false,
            last: None,
        }));
        Ok(())
    }

    pub(super) fn refresh(
        &mut self,
        target: &mut impl GradientDensity,
        state: &[f64],
    ) -> Result<(), Error> {
        self.moving(state.len())?.refresh(
            &mut |x, gradient| target.log_density_and_gradient(x, gradient),
            state,
        )
    }

    #[inline]
    pub(super) fn step(
        &mut self,
        target: &mut impl GradientDensity,
        state: &mut [f64],
        rng: &mut AnyRng<'_>,
        warming_up: bool,
    ) -> Result<Step, Error> {
        let evaluate = &mut std::convert::identity(
            #[inline(always)]
            |x: &[f64], gradient: &mut [f64]| target.log_density_and_gradient(x, gradient),
        );
        let learns = warming_up && self.fixed.is_none();
        let moving = self.moving(state.len())?;
        let has_moved = moving.walker.draws().as_flattened()[..state.len()] != *state;
        if !moving.is_fresh || has_moved || moving.is_learning != learns {
            moving.is_learning = learns;
            moving.refresh(evaluate, state)?;
        }
        while moving.learner.search.is_some() {
            let trial = moving.walk(Rule::ONE_STEP, evaluate, rng)?;
            moving.learner.goes_on_searching(trial.acceptance)?;
        }
        let transition = match moving.tuner.rule {
            Rule::Length { steps, jitter } if !learns && moving.walker.is_small() => {
                let plan = (moving.learner.step_size, steps, jitter);
                moving.walker.follow(state, plan, evaluate, rng)?
            }
            rule => {
                let transition = moving.walk(rule, evaluate, rng)?;
                if learns {
                    moving.learner.observe(&transition, &moving.walker, 0);
                }
                if transition.moved {
                    moving.walker.layout().read(moving.walker.draws(), 0, state);
                }
                transition
            }
        };
        moving.last = Some(transition);
        Ok(Step {
            undefined: u64::from(transition.undefined),
            ..Step::new(transition.moved, transition.acceptance)
        })
    }

    pub(super) fn pool<'a>(
        chains: impl Iterator<Item = &'a mut Self>,
        warmup: Warmup,
    ) -> Result<(), Error> {
        let adaptive = chains.filter(|chain| chain.fixed.is_none());
        let mut chains: Vec<_> = adaptive.filter_map(|chain| chain.moving.as_mut()).collect();
        let Some(first) = chains.first() else {
            return Ok(());
        };
        let (mut tuner, layout) = (first.tuner.clone(), first.walker.layout());
        chains.retain(|chain| chain.walker.layout() == layout);
        let mut learners: Vec<_> = chains.iter_mut().map(|chain| &mut chain.learner).collect();
        tuner.pool(&mut learners, warmup.done, Some(warmup.total))?;
        for chain in chains {
            chain.tuner.clone_from(&tuner);
            chain.is_fresh = false;
        }
        Ok(())
    }

    pub(super) fn tune_to(
        &mut self,
        population: &[Vec<f64>],
        acceptance: Option<f64>,
    ) -> Result<(), Error> {
        let (None, [first, _, ..]) = (self.fixed, population) else {
            return Ok(());
        };
        for point in population {
            check::size("the length of a state", point.len(), first.len())?;
        }
        let moving = self.moving(first.len())?;
        moving
            .tuner
            .tune_to(&mut moving.learner, population, acceptance);
        moving.is_fresh = false;
        Ok(())
    }

    pub(super) fn save(&self) -> Vec<u8> {
        let tuning = (self.moving.as_ref()).map(|moving| (&moving.tuner, &moving.learner));
        encode(&(self.fixed, tuning)).expect("numbers and lists can be encoded")
    }

    pub(super) fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (fixed, tuning): (_, Option<(Tuner, Learner)>) = decode(bytes)?;
        check_saved(self.fixed.eq(&fixed))?;
        let known = self.moving.take().map(|moving| moving.learner.scales.len());
        if let Some((tuner, learner)) = tuning {
            let dimension = known.unwrap_or(learner.scales.len());
            check_saved(learner.suits(dimension))?;
            let moving = self.moving(dimension)?;
            moving.tuner.restore(tuner)?;
            moving.learner = learner;
        }
        Ok(())
    }

    pub(super) fn statistic_names() -> Vec<String> {
        without_acceptance(STATISTICS).map(String::from).collect()
    }

    pub(super) fn statistics(&self, values: &mut [f64]) {
        let all = statistics(&self.last().copied().unwrap_or_default());
        for (value, statistic) in values.iter_mut().zip(without_acceptance(all)) {
            *value = statistic;
        }
    }
}

fn without_acceptance<X>(all: [X; STATISTICS.len()]) -> impl Iterator<Item = X> {
    let numbered = all.into_iter().enumerate();
    numbered.filter_map(|(place, item)| (place != ACCEPTANCE).then_some(item))
}

impl Moving {
    fn refresh(&mut self, evaluate: &mut Evaluate<'_>, state: &[f64]) -> Result<(), Error> {
        let Self { walker, tuner, .. } = self;
        self.is_fresh = false;
        walker.configure(tuner.rule, &tuner.factor, self.is_learning);
        walker.place(0, state, &self.learner.scales);
        let (_, log_density, gradient) = walker.request();
        let gradient = &mut gradient.as_flattened_mut()[..state.len()];
        log_density.fill(evaluate_start(evaluate, state, gradient)?);
        walker.settle();
        self.is_fresh = true;
        Ok(())
    }

    /// Follows one trajectory.
    fn walk(
        &mut self,
        rule: Rule,
        evaluate: &mut Evaluate<'_>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Transition, Error> {
        let (walker, noise) = (&mut self.walker, &mut Generators(std::slice::from_mut(rng)));
        let dimension = walker.layout().dimension;
        walker.configure(rule, &self.tuner.factor, self.is_learning);
        walker.set_step_size(0, self.learner.step_size);
        let mut launched = 1;
        loop {
            walker.drift(std::mem::take(&mut launched), noise);
            let (position, log_density, gradient) = walker.request();
            let gradient = &mut gradient.as_flattened_mut()[..dimension];
            log_density.fill(or_nan(evaluate(
                &position.as_flattened()[..dimension],
                gradient,
            ))?);
            if walker.absorb(noise) != 0 {
                return Ok(walker.transition(0));
            }
        }
    }
}

/// Writes the [`Kernel`](crate::Kernel) impl and the shared methods of a wrapper of a [`Hamiltonian`].
macro_rules! hamiltonian_kernel {
    ($kernel:ident) => {
        impl $kernel {
            /// Uses this mass matrix, in place of the unit matrix or a learnt one. Its dimension
            /// is checked at the first step.
            #[must_use]
            pub fn with_mass_matrix(self, mass: $crate::MassMatrix) -> Self {
                Self(self.0.with_mass_matrix(mass))
            }

            /// Fixes the acceptance rate that an adaptive kernel sets its step size for.
            ///
            /// # Errors
            ///
            /// Unless `rate` is above 0 and below 1.
            pub fn with_target_acceptance(self, rate: f64) -> Result<Self, $crate::Error> {
                let chain = self
                    .0
                    .with(|chain| chain.options.target_acceptance = Some(rate));
                chain.options.checked()?;
                Ok(Self(chain))
            }

            /// The step size, which an adaptive kernel has only once it has seen a state.
            pub fn step_size(&self) -> Option<f64> {
                self.0.step_size()
            }

            /// The mass matrix, as given or as learnt so far.
            pub fn mass_matrix(&self) -> &$crate::MassMatrix {
                self.0.mass_matrix()
            }

            /// The point at which the last step's trajectory ended, whether or not it was taken.
            pub fn last_proposal(&self) -> Option<&[f64]> {
                self.0.proposal()
            }

            /// Whether the last step's trajectory diverged: its energy rose by 1,000, or the
            /// target failed or gave NaN.
            pub fn diverged(&self) -> bool {
                self.0.last().is_some_and(|last| last.divergent)
            }
        }

        impl $crate::Resumable for $kernel {
            type Saved = Vec<u8>;

            fn save(&self) -> Vec<u8> {
                self.0.save()
            }

            fn restore(&mut self, saved: Vec<u8>) -> Result<(), $crate::Error> {
                self.0.restore(&saved)
            }
        }

        impl<T: $crate::GradientDensity> $crate::Kernel<Vec<f64>, T> for $kernel {
            fn step(
                &mut self,
                target: &mut T,
                state: &mut Vec<f64>,
                rng: &mut $crate::AnyRng<'_>,
            ) -> Result<$crate::Step, $crate::Error> {
                self.0.step(target, state, rng, false)
            }

            fn warmup_step(
                &mut self,
                target: &mut T,
                state: &mut Vec<f64>,
                rng: &mut $crate::AnyRng<'_>,
            ) -> Result<$crate::Step, $crate::Error> {
                self.0.step(target, state, rng, true)
            }

            fn refresh(&mut self, target: &mut T, state: &Vec<f64>) -> Result<(), $crate::Error> {
                self.0.refresh(target, state)
            }

            fn pool(
                kernels: &mut [&mut Self],
                warmup: $crate::Warmup,
            ) -> Result<(), $crate::Error> {
                Hamiltonian::pool(kernels.iter_mut().map(|kernel| &mut kernel.0), warmup)
            }

            fn tune_to(
                &mut self,
                population: &[Vec<f64>],
                acceptance: Option<f64>,
            ) -> Result<(), $crate::Error> {
                self.0.tune_to(population, acceptance)
            }

            fn cached_log_density(&self) -> Option<f64> {
                self.0.log_density()
            }

            fn statistic_names(&self) -> Vec<String> {
                Hamiltonian::statistic_names()
            }

            fn statistics(&self, values: &mut [f64]) {
                self.0.statistics(values);
            }
        }
    };
}

pub(super) use hamiltonian_kernel;

#[cfg(test)]
mod tests {
    use mc_rng::SimdRng;

    use super::*;
    use crate::Failure;

    #[test]
    fn a_small_trajectory_is_the_one_in_lanes() -> Result<(), Error> {
        // A quartic well with a wall on one side, and no value beyond the other.
        let mut evaluate = |x: &[f64], gradient: &mut [f64]| {
            gradient
                .iter_mut()
                .zip(x)
                .for_each(|(slope, x)| *slope = -x * x * x);
            match x[0] {
                ..-1.2 => Ok(f64::NEG_INFINITY),
                1.5.. => Err(Failure::recoverable("too far")),
                _ => Ok(x.iter().map(|x| -x * x * x * x / 4.0).sum()),
            }
        };
        let (steps, jitter, mut endings) = (4, true, [0; 3]);
        let rule = Rule::Length { steps, jitter };
        let mut kernel = Hamiltonian::fixed(Algorithm::Hmc, 0.6, rule)?
            .with_mass_matrix(MassMatrix::diagonal(&[1.0, 0.5, 3.0])?);
        let small = kernel.moving(3)?;
        small.refresh(&mut evaluate, &[0.1, 0.2, 0.3])?;
        for seed in 0..500 {
            let (mut lanes, rng) = (small.clone(), || AnyRng::from(SimdRng::stream(seed, &[])));
            let expected = lanes.walk(rule, &mut evaluate, &mut rng())?;
            let found = small.walker.follow(
                &mut [0.0; 3],
                (0.6, steps, jitter),
                &mut evaluate,
                &mut rng(),
            )?;
            let numbers = |moving: &Moving, last: &Transition| {
                [&statistics(last)[..], &moving.walker.draws()[0]].concat()
            };
            for (found, expected) in numbers(small, &found)
                .into_iter()
                .zip(numbers(&lanes, &expected))
            {
                assert!((found - expected).abs() < 1e-12, "{found}, not {expected}");
            }
            assert_eq!(
                (found.moved, found.undefined),
                (expected.moved, expected.undefined)
            );
            endings[usize::from(found.divergent) + usize::from(found.undefined)] += 1;
        }
        assert!(endings.iter().all(|&count| count > 0));
        Ok(())
    }
}
