//! Whether and when a set of states is reached.

use ndarray::Array2;

use crate::classes::spread_backwards;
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
        let mut values: Vec<f64> = is_target
            .iter()
            .map(|mark| mark.map_or(0.0, |()| 1.0))
            .collect();
        let inside = |state: usize| reaches[state].is_some() && is_target[state].is_none();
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
        let is_target = self.marks(targets)?;
        let incoming = self.matrix().transposed();
        let mut reaches = is_target.clone();
        spread_backwards(&incoming, &mut reaches, |_| false);
        let mut may_miss: Vec<_> = reaches.iter().map(|mark| mark.xor(Some(()))).collect();
        spread_backwards(&incoming, &mut may_miss, |state| is_target[state].is_some());
        drop(incoming);
        let mut times =
            self.times_until_exit(|state| may_miss[state].or(is_target[state]).is_none())?;
        for (time, mark) in times.values.iter_mut().zip(may_miss) {
            *time = mark.map_or(*time, |()| f64::INFINITY);
        }
        Ok(times)
    }

    /// The mean time to enter a closed class.
    ///
    /// # Errors
    ///
    /// If iteration was needed and failed.
    pub fn absorption_times(&self) -> Result<Solution> {
        self.times_until_exit(|state| !self.classes().of(state).closed)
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

    fn marks(&self, states: &[usize]) -> Result<Vec<Option<()>>> {
        let mut marks = vec![None; self.states()];
        for &state in states {
            check::state(state, marks.len())?;
            marks[state] = Some(());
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
        let method = self.solve_until_exit(table, width, inside, Wide::ZERO)?;
        table
            .iter_mut()
            .for_each(|chance| *chance = chance.min(1.0));
        Ok(method)
    }

    /// The mean time until the chain is no longer `inside`.
    fn times_until_exit(&self, inside: impl Fn(usize) -> bool) -> Result<Solution> {
        let mut times = vec![Wide::ZERO; self.states()];
        let method = self.solve_until_exit(&mut times, 1, inside, Wide::ONE)?;
        Ok(Solution {
            values: narrow(&times),
            method,
        })
    }
}
