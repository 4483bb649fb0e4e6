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
    /// Its own row must start as zeros, and stays so in a class that has no exit.
    ///
    /// If there is a mark for each state in `trapped`, those that may end in such a class get it,
    /// and are not solved.
    pub(crate) fn solve_until_exit<N: Number>(
        &self,
        table: &mut [N],
        width: usize,
        inside: impl Fn(usize) -> bool,
        reward: Wide,
        mut trapped: Option<&mut [bool]>,
    ) -> Result<Method> {
        let matrix = self.matrix();
        let Search {
            order, component, ..
        } = Search::new(matrix, inside);
        let (mut places, mut method) = (vec![0; self.states()], Method::Elimination);
        let mut has_traps = false;
        for class in order.chunk_by(|&a, &b| component[a as usize] == component[b as usize]) {
            let is_member = |state: usize| component[state] == component[class[0] as usize];
            let moves = || class.iter().flat_map(|&state| matrix.moves(state as usize));
            let is_closed = match class {
                &[state] => matrix.moves(state as usize).next().is_none(),
                _ => moves().all(|(to, _)| is_member(to)),
            };
            if let Some(trapped) = &mut trapped
                && (is_closed || has_traps && moves().any(|(to, _)| trapped[to]))
            {
                class
                    .iter()
                    .for_each(|&state| trapped[state as usize] = true);
                has_traps = true;
                continue;
            }
            if is_closed {
                continue;
            }
            if let (&[state], 1) = (class, width) {
                table[state as usize] = first_step(matrix.moves(state as usize), table, reward);
                continue;
            }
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
                debug_assert_eq!(reward, Wide::ZERO, "only a single column earns");
                average_exits(state as usize, matrix.leaving(state as usize));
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
            let (mut solver, mut rewards) = (None, vec![reward; states.len()]);
            for column in 0..width {
                for (place, (&state, &exit)) in leaving() {
                    rewards[place] = reward + table[state * width + column].into() * exit.into();
                }
                if rewards.iter().all(|&reward| reward == Wide::ZERO) {
                    continue;
                }
                let solver = match &mut solver {
                    Some(solver) => &*solver,
                    none => none.insert(block.solver()?),
                };
                // Beside a vast reward, even a move too rare for an `f64` may count.
                let is_vast =
                    reward != Wide::ZERO && rewards.iter().any(|&given| given > MOST_MOVES.into());
                let exact = is_vast.then(|| block.eliminate(Reach::Unlimited)).flatten();
                let totals = exact
                    .map(Solver::Factored)
                    .as_ref()
                    .unwrap_or(solver)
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

/// The value of a state that the chain never returns to once it has made one of its `moves`.
#[inline]
fn first_step<N: Number>(
    moves: impl Iterator<Item = (usize, f64)> + Clone,
    values: &[N],
    reward: Wide,
) -> N {
    let add = |(total, leaving), (to, weight): (usize, f64)| {
        (
            total + values[to].into().to_f64() * weight,
            leaving + weight,
        )
    };
    let (total, leaving): (f64, f64) = moves.clone().fold((reward.to_f64(), 0.0), add);
    // Here nothing has overflowed, and what has underflowed does not count.
    if (1e-100..1e100).contains(&total) && (1e-100..1e100).contains(&leaving) {
        return N::from(total / leaving);
    }
    let total = moves.fold(reward, |total, (to, weight)| {
        total + values[to].into() * weight.into()
    });
    N::from_wide(total / leaving.into())
}
