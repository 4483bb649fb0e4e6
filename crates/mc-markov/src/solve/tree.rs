//! Elimination from the leaves of a tree, such as a birth-death chain. It needs no ordering, and
//! nothing fills in.

use super::Block;
use crate::number::{Number, Wide, widen};

/// The states from the root outwards.
pub(crate) struct Tree(Vec<Branch>);

struct Branch {
    state: u32,
    parent: u32,
    /// The weights of the moves from the parent and to it.
    outward: f64,
    inward: f64,
    /// The state's weight of leaving, once those beyond it are eliminated.
    pivot: Wide,
}

impl Tree {
    /// The factors, if the block's states, which must all communicate, form a tree.
    pub fn new(block: &Block<'_>) -> Option<Self> {
        if !block.may_be_a_tree() {
            return None;
        }
        let (mut branches, mut seen) =
            (Vec::with_capacity(block.size()), vec![false; block.size()]);
        let branch = |state: usize, parent: usize, outward, inward| Branch {
            state: state as u32,
            parent: parent as u32,
            outward,
            inward,
            pivot: Wide::ZERO,
        };
        branches.push(branch(0, 0, 0.0, 0.0));
        seen[0] = true;
        for next in 0..block.size() {
            let parent = branches[next].state as usize;
            for (state, outward) in block.weights.moves(parent) {
                if !std::mem::replace(&mut seen[state], true) {
                    let inward =
                        Some(block.weights.get(state, parent)).filter(|&weight| weight > 0.0)?;
                    branches.push(branch(state, parent, outward, inward));
                }
            }
        }
        let mut exits = widen(&block.exits);
        for branch in branches.iter_mut().rev() {
            branch.pivot = exits[branch.state as usize] + branch.inward.into();
            branch.hand_on(&mut exits);
        }
        Some(Self(branches))
    }

    pub fn solve(&self, given: &[Wide]) -> Vec<Wide> {
        let mut x = given.to_vec();
        self.0
            .iter()
            .rev()
            .for_each(|branch| branch.hand_on(&mut x));
        for branch in &self.0 {
            let (state, parent) = (branch.state as usize, branch.parent as usize);
            x[state] = (x[state] + x[parent] * branch.inward.into()) / branch.pivot;
        }
        x
    }
}

impl Branch {
    /// Gives the parent its share of the state's value.
    fn hand_on(&self, values: &mut [Wide]) {
        let share = values[self.state as usize] / self.pivot * self.outward.into();
        values[self.parent as usize] += share;
    }
}
