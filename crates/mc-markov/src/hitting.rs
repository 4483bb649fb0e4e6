//! Whether and when a set of states is reached.

use ndarray::Array2;

use crate::number::{Number, Wide, narrow};
use crate::{Error, MarkovChain, Method, Result, Solution, Time, check};

/// # Hitting and absorption
///
/// Times are in steps, or in the unit of the rates. A chain that starts in a target has reached
/// it at time 0. Answers are indexed by the starting state, and found by the same elimination as
/// [`stationary`](Self::stationary), with the same accuracy. It takes one communicating class at a
/// time, so a chain that never goes back is solved in one pass.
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
        if let Some(&state) = targets.iter().find(|&&state| is_avoided[state]) {
            let rule = "absent from the avoided states";
            return Err(Error::Parameter {
                name: "a target",
                rule,
                value: state as f64,
            });
        }
        let mut values: Vec<f64> = is_target.iter().map(|&mark| mark.into()).collect();
        let inside = |state: usize| !(is_target[state] || is_avoided[state]);
        let method = self.chances_at_exit(&mut values, 1, inside)?;
        Ok(Solution { values, method })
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
        let (is_target, mut may_miss) = (self.marks(targets)?, vec![false; self.states()]);
        let mut times = self.times_until_exit(|state| !is_target[state], Some(&mut may_miss))?;
        for (time, may_miss) in times.values.iter_mut().zip(may_miss) {
            *time = if may_miss { f64::INFINITY } else { *time };
        }
        Ok(times)
    }

    /// The mean time to enter a closed class.
    ///
    /// # Errors
    ///
    /// If iteration was needed and failed.
    pub fn absorption_times(&self) -> Result<Solution> {
        self.times_until_exit(|_| true, None)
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
        let mut values = vec![f64::from(count == 1); self.states() * count];
        for (column, class) in classes.closed().enumerate() {
            class
                .states
                .iter()
                .for_each(|&state| values[state * count + column] = 1.0);
        }
        let method = self.chances_at_exit(&mut values, count, |state| {
            count > 1 && !classes.of(state).closed
        })?;
        let values = Array2::from_shape_vec((self.states(), count), values).unwrap_or_default();
        Ok(Solution { values, method })
    }

    fn marks(&self, states: &[usize]) -> Result<Vec<bool>> {
        let mut marks = vec![false; self.states()];
        for &state in states {
            check::state(state, marks.len())?;
            marks[state] = true;
        }
        Ok(marks)
    }

    /// Fills in the rows of the states `inside`, given those of 0 and 1 outside.
    fn chances_at_exit(
        &self,
        table: &mut [f64],
        width: usize,
        inside: impl Fn(usize) -> bool,
    ) -> Result<Method> {
        let method = self.solve_until_exit(table, width, inside, Wide::ZERO, None)?;
        table
            .iter_mut()
            .for_each(|chance| *chance = chance.min(1.0));
        Ok(method)
    }

    /// The mean time until the chain leaves the states `inside`, or enters a closed class.
    fn times_until_exit(
        &self,
        inside: impl Fn(usize) -> bool,
        trapped: Option<&mut [bool]>,
    ) -> Result<Solution> {
        let mut times = vec![Wide::ZERO; self.states()];
        let method = self.solve_until_exit(&mut times, 1, inside, Wide::ONE, trapped)?;
        Ok(Solution {
            values: narrow(&times),
            method,
        })
    }
}
