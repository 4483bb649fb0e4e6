//! Exact stationary draws, by the read-once form of coupling from the past.
//!
//! Time is cut into spans of one length. In each, a walker sets out from every state, and walkers
//! that meet go on as one. A span after which one walker is left has forgotten where it began.
//! The state of the chain just before such a span, counting from an earlier one, is stationary,
//! and successive such states are independent. No random number is needed twice.

use mc_rng::{AnyRng, Rng};

use super::{Simulation, Stepper};
use crate::limits::check_work;
use crate::{Chain, Error, MarkovChain, Result, Time};

/// Draws that come from one stream.
const BLOCK: usize = 32;
/// Trials whose longest time to meet sets the length of a span.
const TRIALS: usize = 5;
/// Steps that the walkers of one trial may take in all.
const BUDGET: u64 = 500_000_000;

impl<T: Time> MarkovChain<T> {
    /// Independent draws from exactly the stationary law, by coupling from the past. There is no
    /// burn-in to choose, and the law is never computed.
    ///
    /// A draw costs a few times the steps that walkers from all states take to meet. The walkers
    /// are lazy, so periodic chains are covered too.
    ///
    /// ```
    /// let weather = mc_markov::Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?;
    /// let draws = weather.stationary_draws(10_000).seed(1).run()?;
    /// assert!(draws.iter().sum::<usize>().abs_diff(7500) < 220);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// Running it fails if there are several closed classes, the draws would pass the memory
    /// limit or [`MAX_WORK`](crate::MAX_WORK), or the walkers have not met after 5 × 10⁸ steps in all.
    pub fn stationary_draws(&self, count: usize) -> Simulation<'_, Vec<usize>> {
        self.simulation(
            if count > BLOCK { f64::INFINITY } else { 0.0 },
            move |runner| {
                let states = self.classes().only_closed()?.states;
                self.resources.check_table("storing the draws", count, 1)?;
                let lazy: Chain = self.derived(self.short_step(0.75));
                let walkers = || Walkers {
                    stepper: lazy.stepper(f64::INFINITY),
                    states,
                    at: Vec::new(),
                    taken: vec![false; self.states()],
                };
                let span = walkers().span(&mut runner.rng(&[0]))?;
                check_work(
                    "coupling from the past",
                    count as f64 * (span as f64 + states.len() as f64),
                )?;
                let mut draws = vec![0; count];
                runner.for_each(
                    draws.chunks_mut(BLOCK).zip(0..),
                    |runner, (draws, number)| {
                        let (mut rng, mut walkers) = (runner.rng(&[1, number]), walkers());
                        let mut state = states[0];
                        let mut next_draw = || loop {
                            walkers.set_out(state);
                            (0..span).for_each(|_| walkers.step(&mut rng));
                            let before = std::mem::replace(&mut state, walkers.at[0]);
                            if walkers.at.len() == 1 {
                                return before;
                            }
                        };
                        // Until the first meeting, the state still depends on where it was put.
                        next_draw();
                        draws.fill_with(next_draw);
                    },
                );
                Ok(draws)
            },
        )
    }
}

struct Walkers<'a> {
    stepper: Stepper<'a>,
    /// The closed class.
    states: &'a [usize],
    /// Where the walkers are. The first is the chain itself.
    at: Vec<usize>,
    taken: Vec<bool>,
}

impl Walkers<'_> {
    fn set_out(&mut self, first: usize) {
        self.at.clear();
        self.at.push(first);
        self.at
            .extend(self.states.iter().filter(|&&state| state != first));
    }

    fn step(&mut self, rng: &mut AnyRng<'_>) {
        self.at.retain_mut(|state| {
            *state = self.stepper.next(*state, rng.next_u64());
            !std::mem::replace(&mut self.taken[*state], true)
        });
        self.at.iter().for_each(|&state| self.taken[state] = false);
    }

    /// A number of steps within which the walkers usually meet.
    fn span(&mut self, rng: &mut AnyRng<'_>) -> Result<u64> {
        let mut longest = 1;
        for _ in 0..TRIALS {
            self.set_out(self.states[0]);
            let (mut steps, mut work) = (0, 0);
            while self.at.len() > 1 {
                (steps, work) = (steps + 1, work + self.at.len() as u64);
                if work > BUDGET {
                    let reason = format!(
                        "{} walkers are still apart after {steps} steps; draw from the law that stationary gives",
                        self.at.len()
                    );
                    return Err(Error::NotConverged {
                        what: "coupling from the past",
                        reason,
                    });
                }
                self.step(rng);
            }
            longest = longest.max(steps);
        }
        Ok(longest)
    }
}
