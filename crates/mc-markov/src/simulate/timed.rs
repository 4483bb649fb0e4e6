//! Paths in continuous time.

use std::sync::atomic::{AtomicUsize, Ordering};

use mc_classic::distr::Exp1;
use mc_rng::{Distribution, Rng};
use mc_run::Runner;

use super::{Simulation, Start};
use crate::{RateChain, Result, check};

/// The steps that paths take from one stream, unless one path alone takes more.
const GROUP_STEPS: f64 = 8192.0;

/// The states that a chain in continuous time passed through, and when.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TimedPath {
    /// The start, then the state after each jump.
    pub states: Vec<usize>,
    /// When each of those states was entered, ascending.
    pub times: Vec<f64>,
    /// When watching stopped.
    pub end: f64,
}

impl TimedPath {
    /// The state at a time, or `None` outside the time watched.
    pub fn state_at(&self, time: f64) -> Option<usize> {
        let entered = self
            .times
            .partition_point(|&entry| entry <= time)
            .checked_sub(1)?;
        self.states
            .get(entered)
            .copied()
            .filter(|_| time <= self.end)
    }

    /// Each state in turn, with the time spent there.
    pub fn stays(&self) -> impl Iterator<Item = (usize, f64)> {
        let exits = self.times.iter().skip(1).chain([&self.end]);
        self.states
            .iter()
            .zip(self.times.iter().zip(exits))
            .map(|(&state, (entry, exit))| (state, exit - entry))
    }
}

impl RateChain {
    /// One path, from time 0 to `duration`.
    ///
    /// ```
    /// let machine = mc_markov::RateChain::from_rows(&[[-1.0, 1.0], [9.0, -9.0]])?;
    /// let path = machine.simulate(0, 10_000.0).seed(1).run()?;
    /// let down: f64 = path.stays().filter(|&(state, _)| state == 1).map(|(_, time)| time).sum();
    /// assert!((down - 1000.0).abs() < 70.0);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// Running it fails if the start is not a state or a law, `duration` is negative or not
    /// finite, or the path grows past the memory limit.
    pub fn simulate<'a>(
        &'a self,
        start: impl Into<Start<'a>>,
        duration: f64,
    ) -> Simulation<'a, TimedPath> {
        let start = start.into();
        self.simulation(0.0, move |runner| {
            Ok(self.timed_paths(runner, start, duration, 1)?.remove(0))
        })
    }

    /// Independent paths, as from [`simulate`](Self::simulate).
    pub fn simulate_many<'a>(
        &'a self,
        start: impl Into<Start<'a>>,
        duration: f64,
        paths: usize,
    ) -> Simulation<'a, Vec<TimedPath>> {
        let start = start.into();
        let steps = self.path_cost(duration) * paths as f64;
        self.simulation(steps, move |runner| {
            self.timed_paths(runner, start, duration, paths)
        })
    }

    /// The most that a path costs on average, in steps of a discrete chain.
    fn path_cost(&self, duration: f64) -> f64 {
        30.0 + 5.0 * self.fastest_rate() * duration
    }

    fn timed_paths(
        &self,
        runner: &mut Runner<'_>,
        start: Start<'_>,
        end: f64,
        count: usize,
    ) -> Result<Vec<TimedPath>> {
        const WHAT: &str = "storing the paths";
        const COUNTED_TOGETHER: usize = 1024;
        let start = start.sampler(self.states())?;
        check::time("duration", end)?;
        self.resources.check_table(WHAT, count, 16)?;
        let (stepper, rates) = (
            self.stepper(self.path_cost(end) * count as f64),
            self.leaving_rates(),
        );
        let mut paths = vec![
            TimedPath {
                end,
                ..TimedPath::default()
            };
            count
        ];
        let stored = AtomicUsize::new(0);
        let store = |jumps: usize| {
            self.resources
                .check_table(WHAT, stored.fetch_add(jumps, Ordering::Relaxed) + jumps, 2)
        };
        let group = ((GROUP_STEPS / self.path_cost(end)) as usize).max(1);
        runner.try_for_each(
            paths.chunks_mut(group).zip(0..),
            |runner, (paths, number)| {
                let (mut rng, mut jumps) = (runner.rng(&[number]), 0);
                let (mut states, mut times) = (Vec::new(), Vec::new());
                for path in paths {
                    let (mut state, mut time) = (start(&mut rng), 0.0);
                    loop {
                        states.push(state);
                        times.push(time);
                        jumps += 1;
                        if jumps == COUNTED_TOGETHER {
                            store(std::mem::take(&mut jumps))?;
                        }
                        let wait: f64 = Exp1.sample(&mut rng);
                        time += wait / rates[state];
                        if rates[state] == 0.0 || time > end {
                            break;
                        }
                        state = stepper.next(state, rng.next_u64());
                    }
                    (path.states, path.times) = (hand_over(&mut states), hand_over(&mut times));
                }
                store(jumps)
            },
        )?;
        Ok(paths)
    }
}

/// Empties a buffer into a vector. A short buffer is copied, and keeps its memory for reuse.
fn hand_over<T: Copy>(buffer: &mut Vec<T>) -> Vec<T> {
    if buffer.len() > 1024 {
        return std::mem::take(buffer);
    }
    let copy = buffer.clone();
    buffer.clear();
    copy
}
