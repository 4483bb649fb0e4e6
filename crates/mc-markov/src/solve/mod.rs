//! The linear systems behind stationary laws, hitting times and variances.
//!
//! Each has the matrix A = D − W. W holds the weights of the moves within a block of states, and
//! the diagonal D holds each state's total weight of moving, exits from the block included. The
//! chain's own diagonal plays no part, so probabilities and rates are solved alike.

mod factor;
pub(crate) mod front;
mod iterate;
mod operator;
mod plan;
mod stages;
mod tree;

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

use mc_rng::{RngExt, SeedableRng, SimdRng};

use self::factor::Factorisation;

use self::plan::Plan;
use self::tree::Tree;
use crate::balance::balanced_law;
use crate::limits::Resources;
use crate::matrix::Matrix;
use crate::number::{Wide, narrow, normalise, widen};
use crate::{Class, MarkovChain, Result, Time};

/// An answer, and how it was found. It dereferences to its values, so it can be indexed and
/// iterated directly.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution<V = Vec<f64>> {
    /// The answer, indexed by state.
    pub values: V,
    /// How it was found, and so how far to trust its small entries.
    pub method: Method,
}

impl<V> Deref for Solution<V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.values
    }
}

impl<V: IntoIterator> IntoIterator for Solution<V> {
    type Item = V::Item;
    type IntoIter = V::IntoIter;

    fn into_iter(self) -> V::IntoIter {
        self.values.into_iter()
    }
}

impl<'a> IntoIterator for &'a Solution {
    type Item = &'a f64;
    type IntoIter = std::slice::Iter<'a, f64>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter()
    }
}

/// How a [`Solution`] was found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// By elimination without subtraction. Every entry above 1e-300 has a small relative error.
    Elimination,
    /// By iteration, because elimination would have passed the memory limit.
    Iteration {
        /// The share of the equations that is left unbalanced; for a stationary law in discrete
        /// time, it bounds ‖πP − π‖₁. It does not bound the relative error of small entries.
        residual: f64,
        /// The passes made over the matrix.
        sweeps: usize,
    },
}

impl Method {
    /// The method of an answer that has two parts.
    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (
                Self::Iteration {
                    residual: a,
                    sweeps: m,
                },
                Self::Iteration {
                    residual: b,
                    sweeps: n,
                },
            ) => Self::Iteration {
                residual: a.max(b),
                sweeps: m + n,
            },
            (Self::Elimination, other) | (other, Self::Elimination) => other,
        }
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Elimination => formatter.write_str("elimination, accurate in every entry"),
            Self::Iteration { residual, sweeps } => write!(
                formatter,
                "iteration, {sweeps} sweeps; the residual of {residual:.1e} does not bound small entries"
            ),
        }
    }
}

/// Which entries of an answer must be accurate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// Those that an `f64` can hold.
    Double,
    /// All of them, because their ratios are wanted.
    Unlimited,
}

/// A set of states, the moves among them, and each one's weight of leaving the set.
pub(crate) struct Block<'a> {
    pub weights: Cow<'a, Matrix>,
    pub exits: Vec<f64>,
    incoming: OnceLock<Matrix>,
    resources: &'a Resources,
}

impl<T: Time> MarkovChain<T> {
    /// The block of `states`, which ascend. `place` inverts that list.
    fn block(&self, states: &[usize], place: impl Fn(usize) -> Option<usize>) -> Block<'_> {
        let matrix = self.matrix();
        let mut exits = vec![0.0; states.len()];
        let weights = if states.len() == matrix.size() {
            Cow::Borrowed(matrix)
        } else {
            let place = |from: usize, to, weight| {
                let place = place(to);
                if place.is_none() {
                    exits[from] += weight;
                }
                place
            };
            Cow::Owned(matrix.part(states.len(), |from| states[from], place))
        };
        Block {
            weights,
            exits,
            incoming: OnceLock::new(),
            resources: &self.resources,
        }
    }

    pub(crate) fn class_block(&self, class: Class<'_>) -> Block<'_> {
        let classes = self.classes();
        self.block(class.states, |state| classes.place(class, state))
    }
}

impl Block<'_> {
    pub fn size(&self) -> usize {
        self.exits.len()
    }

    fn incoming(&self) -> &Matrix {
        self.incoming.get_or_init(|| self.weights.transposed())
    }

    /// The stationary law of the moves within the block, which must all communicate.
    pub fn stationary(&self, reach: Reach) -> Result<Solution<Vec<Wide>>> {
        if self.size() == 1 {
            return Ok(Solution {
                values: vec![Wide::ONE],
                method: Method::Elimination,
            });
        }
        // Balance along a tree is what elimination from its leaves would do.
        if self.may_be_a_tree()
            && let Some(values) = balanced_law(&self.weights)
        {
            return Ok(Solution {
                values,
                method: Method::Elimination,
            });
        }
        let eliminated = Plan::new(self).and_then(|plan| {
            let root = if plan.is_cheap() {
                plan.last()
            } else {
                self.likely_state()
            };
            factor::stationary(self, &plan, root, reach)
        });
        let Some(mut values) = eliminated else {
            return iterate::stationary(self);
        };
        normalise(&mut values);
        Ok(Solution {
            values,
            method: Method::Elimination,
        })
    }

    /// Whether the states have just the moves that join them both ways with no cycle, as those of
    /// a birth-death chain do.
    fn may_be_a_tree(&self) -> bool {
        let moves = self.weights.entries().filter(|(from, to, _)| from != to);
        moves.take(2 * self.size()).count() == 2 * (self.size() - 1)
    }

    /// Exits at one state only, as likely as its moves.
    pub fn leak(&self, state: usize) -> Vec<f64> {
        let mut exits = vec![0.0; self.size()];
        exits[state] = self.weights.leaving(state);
        exits
    }

    /// The end of a short walk. The chain is likely to find it again soon, which keeps
    /// elimination within the range of `f64`. A poor choice costs time, not accuracy.
    fn likely_state(&self) -> usize {
        let mut rng = SimdRng::seed_from_u64(0);
        let (mut state, mut work) = (self.size() / 2, 0);
        while work < self.weights.stored() / 2 {
            work += self.weights.values(state).len();
            let mut rest = rng.random::<f64>() * self.weights.leaving(state);
            let chosen = self.weights.moves(state).find(|&(_, weight)| {
                rest -= weight;
                rest < 0.0
            });
            state = chosen.map_or(state, |(to, _)| to);
        }
        state
    }

    /// Prepares to solve Ax = b by elimination, if that fits. Every state must lead to an exit.
    pub fn eliminate(&self, reach: Reach) -> Option<Factorisation> {
        Factorisation::new(self, Plan::new(self)?, reach)
    }

    /// Prepares to solve Ax = b by whichever method fits. The states must all communicate.
    pub fn solver(&self) -> Result<Solver<'_>> {
        if let Some(tree) = Tree::new(self) {
            return Ok(Solver::Tree(tree));
        }
        match self.eliminate(Reach::Double) {
            Some(factors) => Ok(Solver::Factored(factors)),
            None => iterate::System::with_exits(self).map(Solver::Iterative),
        }
    }
}

pub(crate) enum Solver<'a> {
    Tree(Tree),
    Factored(Factorisation),
    Iterative(iterate::System<'a>),
}

impl Solver<'_> {
    /// The mean total of a reward, earned at the given rate in each state until the exit.
    pub fn solve(&self, rewards: &[Wide]) -> Result<Solution<Vec<Wide>>> {
        Ok(match self {
            Self::Tree(tree) => Solution {
                values: tree.solve(rewards),
                method: Method::Elimination,
            },
            Self::Factored(factors) => Solution {
                values: factors.solve(rewards),
                method: Method::Elimination,
            },
            Self::Iterative(system) => {
                let Solution { values, method } = system.solve(&narrow(rewards))?;
                Solution {
                    values: widen(&values),
                    method,
                }
            }
        })
    }
}
