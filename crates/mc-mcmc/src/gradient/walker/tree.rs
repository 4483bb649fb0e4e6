//! The tree of NUTS, grown one leaf at a time, with each lane at its own place in its own tree.
//!
//! The leaves of a doubling are merged like the digits of a binary counter: level k holds a
//! finished subtree of 2ᵏ leaves that waits for its sibling. The trajectory before the doubling
//! waits in the same way, at the level of its depth, so one loop makes every U-turn check.

use mc_simd::{Lanes, Real, Simd};

use super::layout::{Layout, Row, Rows, Set, assign, copy_lanes, lanes_where, mask_of};
use super::noise::Noise;
use super::phase::Phase;
use crate::gradient::MAX_TREE_DEPTH;

/// What a leaf did to each lane's trajectory.
pub(super) struct Growth {
    /// The lanes whose trajectory is over.
    pub(super) ended: Set,
    /// The lanes that finished a doubling.
    pub(super) doubled: Set,
    /// The lanes that go on from the other end, in the other direction.
    pub(super) reversed: Set,
    /// The lanes that have a new draw.
    pub(super) moved: Set,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    layout: Layout,
    max_depth: usize,
    /// The end of the trajectory that is not growing.
    tail: Phase,
    /// The draw from the current doubling.
    candidate: Phase,
    /// Level 0: the momentum at the previous leaf.
    leaf: Rows,
    /// From level 1 on, row by row: the sum of a subtree's momenta, its first and its last.
    levels: Rows,
    /// Row by row, the sum and the first momentum of the subtree that ends at the new leaf.
    newest: Rows,
    /// For each level, the lanes that have a subtree waiting there.
    waiting: [Set; MAX_TREE_DEPTH as usize],
    /// For each level, the lanes for which that subtree is the whole earlier trajectory.
    whole: [Set; MAX_TREE_DEPTH as usize],
    /// The weight of the earlier trajectory, and of the current doubling.
    weight: Row,
    new_weight: Row,
    /// A uniform whose binary digits say when to change direction.
    turns: Row,
}

impl Tree {
    pub(super) fn new(layout: Layout, max_depth: u32) -> Self {
        let mut tree = Self {
            layout,
            max_depth: 0,
            tail: Phase::new(layout),
            candidate: Phase::new(layout),
            leaf: Rows::new(layout.rows()),
            levels: Rows::new(0),
            newest: Rows::new(2 * layout.rows()),
            waiting: Default::default(),
            whole: Default::default(),
            weight: Row::default(),
            new_weight: Row::default(),
            turns: Row::default(),
        };
        tree.configure(max_depth, false);
        tree
    }

    pub(super) fn configure(&mut self, max_depth: u32, keep_gradient: bool) {
        self.max_depth = max_depth as usize;
        let rows = 3 * self.layout.rows() * (self.max_depth - 1);
        if self.levels.len() < rows {
            self.levels = Rows::new(rows);
        }
        self.tail.keep_gradient(false);
        self.candidate.keep_gradient(keep_gradient);
    }

    /// Begins a trajectory of one point in `lanes`. The first doubling may always go forwards,
    /// since the momentum is as likely as its negative.
    #[inline(always)]
    pub(super) fn plant<S: Simd>(
        &mut self,
        simd: S,
        lanes: Set,
        start: &Phase,
        momentum: &[Row],
        noise: &mut dyn Noise,
    ) {
        self.tail.copy_from(simd, lanes, start);
        copy_lanes(simd, lanes, &mut self.leaf, momentum);
        for sets in [&mut self.waiting, &mut self.whole] {
            for set in sets.iter_mut() {
                *set &= !lanes;
            }
            sets[0] |= lanes;
        }
        let mask = mask_of(simd, lanes);
        let turns = Lanes::new(simd, noise.uniforms(self.layout, lanes));
        assign(mask, &mut self.turns, turns);
        assign(mask, &mut self.weight, Lanes::splat(simd, 1.0));
        assign(mask, &mut self.new_weight, Lanes::splat(simd, 0.0));
    }

    /// Adds the leaf at `head`, of this `weight`, in `lanes`.
    #[inline(always)]
    pub(super) fn grow<S: Simd>(
        &mut self,
        lanes: Set,
        weight: Lanes<S>,
        [head, draw]: [&mut Phase; 2],
        momentum: &mut [Row],
        noise: &mut dyn Noise,
    ) -> Growth {
        let (simd, zero) = (weight.simd(), weight.constant(0.0));

        // Within a doubling, each leaf is drawn in proportion to its weight.
        let earlier = Lanes::new(simd, self.new_weight);
        let contested = lanes & lanes_where(zero.less(earlier));
        let new_weight = earlier + weight;
        let uniform = Lanes::new(simd, noise.uniforms(self.layout, contested));
        let chosen = lanes & lanes_where((uniform * new_weight).less(weight));
        self.candidate.copy_from(simd, chosen, head);
        self.new_weight = new_weight.to_array();

        let turns = Lanes::new(simd, self.turns) * 2.0;
        let turning = lanes_where(weight.constant(1.0).less_equal(turns));
        let (ended, doubled) = self.merge(simd, lanes, turning, momentum);
        let reversed = doubled & turning & !ended;
        let mut moved = 0;
        if doubled != 0 {
            // Between doublings the new one is favoured, which carries the draw further.
            let earlier = Lanes::new(simd, self.weight);
            let uniform = Lanes::new(simd, noise.uniforms(self.layout, doubled));
            moved = doubled & lanes_where((uniform * earlier).less(new_weight));
            draw.copy_from(simd, moved, &self.candidate);
            let mask = mask_of(simd, doubled);
            assign(mask, &mut self.weight, earlier + new_weight);
            assign(mask, &mut self.new_weight, zero);
            assign(mask, &mut self.turns, turns - turns.floor());
        }
        if reversed != 0 {
            head.swap(simd, reversed, &mut self.tail);
        }
        Growth {
            ended,
            doubled,
            reversed,
            moved,
        }
    }

    /// Carries the new leaf up the levels. Returns the lanes that ended and those that doubled.
    #[inline(always)]
    fn merge<S: Simd>(
        &mut self,
        simd: S,
        lanes: Set,
        turning: Set,
        momentum: &mut [Row],
    ) -> (Set, Set) {
        let (mut carried, mut ended, mut doubled) = (lanes, 0, 0);
        for level in 0..self.max_depth {
            let joining = carried & self.waiting[level];
            let resting = carried & !joining;
            let completed = joining & self.whole[level];
            self.waiting[level] ^= carried;
            self.whole[level] = self.whole[level] & !completed | resting & doubled;
            if level > 0 && resting != 0 {
                let reversed = resting & doubled & turning;
                self.rest(simd, level, resting, reversed, momentum);
            }
            let straight = match (level, joining) {
                (0, 0) => {
                    self.leaf.copy_from_slice(momentum);
                    0
                }
                (0, _) => self.join_leaves(simd, momentum),
                (_, 0) => 0,
                _ => self.join(simd, level, momentum),
            };
            doubled |= completed;
            ended |= joining & !straight;
            carried = joining & straight;
            if carried == 0 {
                break;
            }
        }
        (ended | carried, doubled)
    }

    /// Leaves the newest subtree at `level` in `lanes`. A trajectory that is `reversed` is left
    /// back to front, and the momentum at its other end becomes the current one.
    #[inline(always)]
    fn rest<S: Simd>(
        &mut self,
        simd: S,
        level: usize,
        lanes: Set,
        reversed: Set,
        momentum: &mut [Row],
    ) {
        let (mask, reversed) = (mask_of(simd, lanes), mask_of(simd, reversed));
        let stored = &mut self.levels.as_chunks_mut().0[(level - 1) * momentum.len()..];
        let rows = stored.iter_mut().zip(self.newest.as_chunks().0);
        for (([sum, first, last], [new_sum, new_first]), p) in rows.zip(momentum) {
            let (near, far) = (Lanes::new(simd, *p), Lanes::new(simd, *new_first));
            let next = Lanes::select(reversed, far, near);
            assign(mask, sum, Lanes::new(simd, *new_sum));
            assign(mask, first, Lanes::select(reversed, near, far));
            assign(mask, last, next);
            *p = next.to_array();
        }
    }

    /// Joins the new leaf to the one before. Returns the lanes that have not turned.
    #[inline(always)]
    fn join_leaves<S: Simd>(&mut self, simd: S, momentum: &[Row]) -> Set {
        let mut dots = [Lanes::splat(simd, 0.0); 2];
        let rows = self.leaf.iter_mut().zip(self.newest.as_chunks_mut().0);
        for ((leaf, newest), p) in rows.zip(momentum) {
            let (first, last) = (Lanes::new(simd, *leaf), Lanes::new(simd, *p));
            let sum = first + last;
            dots[0] += sum * first;
            dots[1] += sum * last;
            *newest = [sum.to_array(), first.to_array()];
            *leaf = *p;
        }
        self.all_positive(dots)
    }

    /// Joins the newest subtree to the one at `level`. Returns the lanes that have not turned.
    ///
    /// Besides the union, each half is checked with the nearest leaf of the other. Without that,
    /// a trajectory that has gone round once can seem not to have turned.
    #[inline(always)]
    fn join<S: Simd>(&mut self, simd: S, level: usize, momentum: &[Row]) -> Set {
        let mut dots = [Lanes::splat(simd, 0.0); 6];
        let stored = &self.levels.as_chunks().0[(level - 1) * momentum.len()..];
        let rows = stored.iter().zip(self.newest.as_chunks_mut().0);
        for (([old_sum, old_first, old_last], [sum, first]), p) in rows.zip(momentum) {
            let (old_sum, new_sum) = (Lanes::new(simd, *old_sum), Lanes::new(simd, *sum));
            let (old_first, new_first) = (Lanes::new(simd, *old_first), Lanes::new(simd, *first));
            let (old_last, new_last) = (Lanes::new(simd, *old_last), Lanes::new(simd, *p));
            let union = old_sum + new_sum;
            let (old_extended, new_extended) = (old_sum + new_first, new_sum + old_last);
            dots[0] += union * old_first;
            dots[1] += union * new_last;
            dots[2] += old_extended * old_first;
            dots[3] += old_extended * new_first;
            dots[4] += new_extended * old_last;
            dots[5] += new_extended * new_last;
            (*sum, *first) = (union.to_array(), old_first.to_array());
        }
        self.all_positive(dots)
    }

    #[inline(always)]
    fn all_positive<S: Simd, const N: usize>(&self, dots: [Lanes<S>; N]) -> Set {
        let mut lanes = Set::MAX;
        for dot in dots {
            lanes &= lanes_where(dot.constant(0.0).less(self.layout.total(dot)));
        }
        lanes
    }
}
