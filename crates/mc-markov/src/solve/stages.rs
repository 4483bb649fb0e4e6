//! First-step equations, solved one communicating class at a time.
//!
//! A class needs only the answers of those that it leads to. So a chain that never goes back costs
//! one pass, and elimination never fills in between classes.

use super::front::MOST_MOVES;
use super::{Method, Reach, Solver};
use crate::classes::Search;
use crate::number::{Number, Wide, add_scaled};
use crate::{MarkovChain, Result, Time};

impl<T: Time> MarkovChain<T> {
    /// Completes `table`, which has a row of `width` values for each state. A state `inside` gets the
    /// mean of the first row outside that it reaches, plus `reward` for each unit of time until then.
    /// Its own row must start as zeros.
    pub(crate) fn solve_until_exit<N: Number>(
        &self,
        table: &mut [N],
        width: usize,
        inside: impl Fn(usize) -> bool,
        reward: Wide,
    ) -> Result<Method> {
        let matrix = self.matrix();
        let Search {
            order, component, ..
        } = Search::new(matrix, inside);
        let (mut places, mut method) = (vec![0; self.states()], Method::Elimination);
        for class in order.chunk_by(|&a, &b| component[a as usize] == component[b as usize]) {
            let is_member = |state: usize| component[state] == component[class[0] as usize];
            // Each row first gets the mean of the rows that its own exits from the class lead to.
            let mut average_exits = |state: usize, total: f64| {
                for (to, weight) in matrix.row(state).filter(|&(to, _)| !is_member(to)) {
                    let rows = [state, to].map(|state| state * width..(state + 1) * width);
                    let [row, onward] = table
                        .get_disjoint_mut(rows)
                        .expect("an exit leads elsewhere");
                    add_scaled(row, N::from(weight) / N::from(total), onward);
                }
            };
            if let &[state] = class {
                let (state, leaving) = (state as usize, matrix.leaving(state as usize));
                average_exits(state, leaving);
                if reward != Wide::ZERO {
                    let earned = N::from_wide(reward / leaving.into());
                    table[state * width..][..width]
                        .iter_mut()
                        .for_each(|value| *value += earned);
                }
                continue;
            }
            let mut states: Vec<usize> = class.iter().map(|&state| state as usize).collect();
            states.sort_unstable();
            states
                .iter()
                .zip(0_u32..)
                .for_each(|(&state, place)| places[state] = place);
            let block = self.block(&states, |state| {
                is_member(state).then(|| places[state] as usize)
            });
            let leaving = || {
                states
                    .iter()
                    .zip(&block.exits)
                    .enumerate()
                    .filter(|(_, (_, exit))| **exit > 0.0)
            };
            leaving().for_each(|(_, (&state, &exit))| average_exits(state, exit));
            let (solver, mut rewards) = (block.solver()?, vec![reward; states.len()]);
            for column in 0..width {
                for (place, (&state, &exit)) in leaving() {
                    rewards[place] = reward + table[state * width + column].into() * exit.into();
                }
                if rewards.iter().all(|&reward| reward == Wide::ZERO) {
                    continue;
                }
                // Beside a vast reward, even a move too rare for an `f64` may count.
                let is_vast =
                    reward != Wide::ZERO && rewards.iter().any(|&given| given > MOST_MOVES.into());
                let exact = is_vast.then(|| block.eliminate(Reach::Unlimited)).flatten();
                let totals = exact
                    .map(Solver::Factored)
                    .as_ref()
                    .unwrap_or(&solver)
                    .solve(&rewards)?;
                for (&state, &total) in states.iter().zip(totals.iter()) {
                    table[state * width + column] = N::from_wide(total);
                }
                method = method.and(totals.method);
            }
        }
        Ok(method)
    }
}
