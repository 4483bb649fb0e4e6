//! Whether and when a set of states is reached.

use ndarray::Array2;

use crate::classes::spread_backwards;
use crate::number::{Number, Wide};
use crate::solve::Block;
use crate::{Error, MarkovChain, Method, Result, Solution, Time, check};

/// # Hitting and absorption
///
/// Times are in steps, or in the unit of the rates. A chain that starts in a target has reached
/// it at time 0. Answers are indexed by the starting state, and found by the same elimination as
/// [`stationary`](Self::stationary), with the same accuracy.
impl<T: Time> MarkovChain<T> {
    /// The probability of ever reaching one of `targets`.
    ///
    /// # Errors
    ///
    /// If a target is not a state, or iteration was needed and failed.
    pub fn hitting_probabilities(&self, targets: &[usize]) -> Result<Solution> {
        self.hitting_probabilities_before(targets, &[])
    }

    /// The probability of reaching one of `targets` before any of `avoided`: the committor.
    ///
    /// # Errors
    ///
    /// If a state is in both lists or is past the last, or iteration was needed and failed.
    pub fn hitting_probabilities_before(
        &self,
        targets: &[usize],
        avoided: &[usize],
    ) -> Result<Solution> {
        let (is_target, is_avoided) = (self.marks(targets)?, self.marks(avoided)?);
        if let Some(&state) = targets.iter().find(|&&state| is_avoided[state].is_some()) {
            let rule = "absent from the avoided states";
            return Err(Error::Parameter {
                name: "a target",
                rule,
                value: state as f64,
            });
        }
        let mut reaches = is_target.clone();
        spread_backwards(&self.matrix().transposed(), &mut reaches, |state| {
            is_avoided[state].is_some()
        });
        let values = is_target
            .iter()
            .map(|mark| mark.map_or(0.0, |()| 1.0))
            .collect();
        let mut solution = self.total_until_exit(
            values,
            |state| reaches[state].is_some() && is_target[state].is_none(),
            |state| {
                let hits = self
                    .matrix()
                    .row(state)
                    .filter(|&(to, _)| is_target[to].is_some());
                hits.map(|(_, weight)| weight).sum()
            },
        )?;
        solution
            .values
            .iter_mut()
            .for_each(|chance| *chance = chance.min(1.0));
        Ok(solution)
    }

    /// The mean time to reach one of `targets`.
    ///
    /// It is infinite from a state that may never get there, or if it passes `f64::MAX`.
    ///
    /// ```
    /// // Tosses of a coin until two heads in a row.
    /// let rows = [[0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.0, 1.0]];
    /// assert_eq!(*mc_markov::Chain::from_rows(&rows)?.hitting_times(&[2])?, [6.0, 4.0, 0.0]);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a target is not a state, or iteration was needed and failed.
    pub fn hitting_times(&self, targets: &[usize]) -> Result<Solution> {
        let is_target = self.marks(targets)?;
        let incoming = self.matrix().transposed();
        let mut reaches = is_target.clone();
        spread_backwards(&incoming, &mut reaches, |_| false);
        let mut may_miss: Vec<_> = reaches.iter().map(|mark| mark.xor(Some(()))).collect();
        spread_backwards(&incoming, &mut may_miss, |state| is_target[state].is_some());
        drop(incoming);
        let values = may_miss
            .iter()
            .map(|mark| mark.map_or(0.0, |()| f64::INFINITY))
            .collect();
        self.total_until_exit(
            values,
            |state| may_miss[state].or(is_target[state]).is_none(),
            |_| 1.0,
        )
    }

    /// The mean time to enter a closed class.
    ///
    /// # Errors
    ///
    /// If iteration was needed and failed.
    pub fn absorption_times(&self) -> Result<Solution> {
        let transient = |state| !self.classes().of(state).closed;
        self.total_until_exit(vec![0.0; self.states()], transient, |_| 1.0)
    }

    /// The probability of ending in each closed class: a row for each starting state, and a column
    /// for each class of [`Classes::closed`](crate::Classes::closed).
    ///
    /// # Errors
    ///
    /// If the table would pass the memory limit, or iteration was needed and failed.
    pub fn absorption_probabilities(&self) -> Result<Solution<Array2<f64>>> {
        let classes = self.classes();
        let count = classes.closed().count();
        self.resources.check_table(
            "the table of absorption probabilities",
            self.states(),
            count,
        )?;
        let mut method = Method::Elimination;
        if count == 1 {
            return Ok(Solution {
                values: Array2::ones((self.states(), 1)),
                method,
            });
        }
        let mut values = Array2::zeros((self.states(), count));
        for (column, class) in classes.closed().enumerate() {
            class
                .states
                .iter()
                .for_each(|&state| values[[state, column]] = 1.0);
        }
        let Some((states, block)) = self.block_where(|state| !classes.of(state).closed) else {
            return Ok(Solution { values, method });
        };
        let (solver, incoming) = (block.solver()?, self.matrix().transposed());
        for (column, class) in classes.closed().enumerate() {
            let mut into_class = vec![Wide::ZERO; states.len()];
            for (from, weight) in class.states.iter().flat_map(|&state| incoming.row(state)) {
                if let Ok(place) = states.binary_search(&from) {
                    into_class[place] += weight.into();
                }
            }
            let chances = solver.solve(&into_class)?;
            for (&state, chance) in states.iter().zip(chances.iter()) {
                values[[state, column]] = chance.to_f64().min(1.0);
            }
            method = method.and(chances.method);
        }
        Ok(Solution { values, method })
    }

    fn marks(&self, states: &[usize]) -> Result<Vec<Option<()>>> {
        let mut marks = vec![None; self.states()];
        for &state in states {
            check::state(state, marks.len())?;
            marks[state] = Some(());
        }
        Ok(marks)
    }

    /// The states that are `inside`, and their block, unless there are none.
    fn block_where(&self, inside: impl Fn(usize) -> bool) -> Option<(Vec<usize>, Block<'_>)> {
        let states: Vec<usize> = (0..self.states()).filter(|&state| inside(state)).collect();
        let mut places = vec![None; self.states()];
        for (place, &state) in states.iter().enumerate() {
            places[state] = Some(place as u32);
        }
        let block = self.block(&states, |state| places[state].map(|place| place as usize));
        (!states.is_empty()).then_some((states, block))
    }

    /// Completes `values` with the mean reward that each state `inside` earns before it leaves.
    fn total_until_exit(
        &self,
        mut values: Vec<f64>,
        inside: impl Fn(usize) -> bool,
        reward: impl Fn(usize) -> f64,
    ) -> Result<Solution> {
        let Some((states, block)) = self.block_where(inside) else {
            return Ok(Solution {
                values,
                method: Method::Elimination,
            });
        };
        let rewards: Vec<Wide> = states.iter().map(|&state| reward(state).into()).collect();
        let totals = block.solver()?.solve(&rewards)?;
        states
            .iter()
            .zip(totals.iter())
            .for_each(|(&state, total)| values[state] = total.to_f64());
        Ok(Solution {
            values,
            method: totals.method,
        })
    }
}
