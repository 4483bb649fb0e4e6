//! The order of elimination and its dense fronts, from the pattern alone.

use std::ops::Range;

use faer::Side;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::perm::PermRef;
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholeskyRaw, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::linalg::{SupernodalThreshold, SymbolicSupernodalParams, amd};
use mc_rng::{RngExt, SeedableRng, SimdRng};

use super::Block;
use super::front::{Kept, Shape};
use crate::matrix::Pattern;

/// Sparse blocks up to this size are one front: ordering them would cost more than it saves.
const SMALL: usize = 24;

/// Neighbouring fronts merge if they have at most so many pivots and such a share of zeros.
const MERGES: &[(usize, f64)] = &[(4, 1.0), (16, 0.3), (48, 0.1), (usize::MAX, 0.03)];

/// States are eliminated in groups. A group's front holds its own states, the pivots, and its
/// border: the later states that they are linked to by then. All are known by their positions.
pub(super) struct Plan {
    /// The state at each position.
    pub order: Vec<u32>,
    pub positions: Vec<u32>,
    /// Where each front's pivots start, and the end of the last.
    starts: Vec<u32>,
    borders: Pattern,
    /// The front in which each position is a pivot.
    homes: Vec<u32>,
}

impl Plan {
    /// The plan, or `None` if its factors cannot fit in memory.
    pub fn new(block: &Block<'_>) -> Option<Self> {
        let size = block.size();
        if !block.weights.is_sparse() || size <= SMALL {
            let order: Vec<u32> = (0..size as u32).collect();
            let mut borders = Pattern::new();
            borders.end_row();
            return Some(Self {
                positions: order.clone(),
                order,
                starts: vec![0, size as u32],
                borders,
                homes: Vec::new(),
            });
        }
        let fits = |entries: f64| block.resources.allows(8.0 * entries);
        let links = links(block);
        let front = tangled_front(&links) as f64;
        if !fits(front * front) {
            return None;
        }
        let starts: Vec<u32> = links.starts.iter().map(|&start| start as u32).collect();
        let graph = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &links.columns);
        let (mut order, mut positions) = (vec![0; size], vec![0; size]);
        let fill = {
            let mut scratch = MemBuffer::new(amd::order_scratch::<u32>(size, links.columns.len()));
            let stack = MemStack::new(&mut scratch);
            amd::order(
                &mut order,
                &mut positions,
                graph,
                amd::Control::default(),
                stack,
            )
            .ok()?
            .n_div
        };
        if !fits(fill) {
            return None;
        }
        let ordering = SymmetricOrdering::Custom(PermRef::new_checked(&order, &positions, size));
        let parameters = CholeskySymbolicParams {
            supernodal_flop_ratio_threshold: SupernodalThreshold::FORCE_SUPERNODAL,
            supernodal_params: SymbolicSupernodalParams {
                relax: Some(MERGES),
            },
            ..Default::default()
        };
        let symbolic =
            factorize_symbolic_cholesky(graph, Side::Upper, ordering, parameters).ok()?;
        let SymbolicCholeskyRaw::Supernodal(fronts) = symbolic.raw() else {
            return None;
        };
        let (mut borders, mut homes) = (Pattern::new(), Vec::with_capacity(size));
        for front in 0..fronts.n_supernodes() {
            homes.resize(fronts.supernode_end()[front] as usize, front as u32);
            borders
                .columns
                .extend_from_slice(fronts.supernode(front).pattern());
            borders.end_row();
        }
        let starts = [fronts.supernode_begin(), &[size as u32]].concat();
        Some(Self {
            order,
            positions,
            starts,
            borders,
            homes,
        })
    }

    pub fn fronts(&self) -> usize {
        self.borders.rows()
    }

    /// A front's pivots and border.
    #[inline]
    pub fn front(&self, front: usize) -> (Range<usize>, &[u32]) {
        (
            self.starts[front] as usize..self.starts[front + 1] as usize,
            self.borders.row(front),
        )
    }

    #[inline]
    pub fn shape(&self, front: usize) -> Shape {
        let (pivots, border) = self.front(front);
        Shape {
            pivots: pivots.len(),
            size: pivots.len() + border.len(),
        }
    }

    /// The front that takes over what this one leaves.
    pub fn parent(&self, front: usize) -> Option<usize> {
        let first = *self.borders.row(front).first()?;
        Some(self.homes[first as usize] as usize)
    }

    pub fn last(&self) -> usize {
        self.order[self.order.len() - 1] as usize
    }

    /// Whether bookkeeping outweighs arithmetic, so that wide numbers cost little more.
    pub fn is_cheap(&self) -> bool {
        let work = (0..self.fronts()).map(|front| {
            let Shape { pivots, size } = self.shape(front);
            pivots as f64 * size as f64 * size as f64
        });
        work.sum::<f64>() <= 100.0 * self.order.len() as f64
    }

    /// The most entries held at once: by the factors with the front at their end, and in all.
    pub fn entries(&self, kept: Kept) -> (usize, usize) {
        let mut owed = vec![0; self.fronts()];
        let (mut stored, mut waiting, mut factors, mut all) = (0, 0, 0, 0);
        for front in 0..self.fronts() {
            let shape = self.shape(front);
            let left = shape.remainder();
            factors = factors.max(stored + shape.kept(Kept::All));
            all = all.max(factors + waiting + left);
            stored += shape.kept(kept);
            waiting = waiting + left - owed[front];
            if let Some(parent) = self.parent(front) {
                owed[parent] += left;
            }
        }
        (factors, all)
    }
}

/// Each state's neighbours in either direction, itself included.
fn links(block: &Block<'_>) -> Pattern {
    let (mut links, mut row) = (Pattern::new(), Vec::new());
    for state in 0..block.size() {
        let moves = block.weights.row(state).chain(block.incoming().row(state));
        row.extend(moves.map(|(other, _)| other as u32).chain([state as u32]));
        row.sort_unstable();
        row.dedup();
        links.columns.append(&mut row);
        links.end_row();
    }
    links
}

/// A low estimate of the largest front if the graph is tangled, as a random one is, and else 0.
///
/// Ordering such a graph takes minutes, only to show that it fills. So grow connected regions
/// from scattered states. In a tree, a band or a mesh, each region touches few others. If they
/// touch many, no small set of states cuts the graph, and the links between regions that share
/// no state show how large a cut must be.
fn tangled_front(links: &Pattern) -> usize {
    const REGIONS: usize = 256;
    const TANGLED: usize = 24;
    const NONE: u16 = u16::MAX;
    let size = links.rows();
    if size < 16 * REGIONS {
        return 0;
    }
    // A hub would pull everything into one region, yet adds only itself to a front.
    let hub = 10 * size.isqrt();
    let mut rng = SimdRng::seed_from_u64(0);
    let mut regions = vec![NONE; size];
    let mut queue: Vec<u32> = (0..REGIONS)
        .map(|_| rng.random_range(0..size as u32))
        .collect();
    for (region, &state) in queue.iter().enumerate() {
        regions[state as usize] = region as u16;
    }
    let (mut touching, mut matched) = (vec![false; REGIONS * REGIONS], vec![false; size]);
    let (mut next, mut cut) = (0, 0);
    while let Some(state) = queue.get(next).map(|&state| state as usize) {
        next += 1;
        let region = regions[state];
        if links.row(state).len() > hub {
            continue;
        }
        for other in links.row(state).iter().map(|&other| other as usize) {
            if regions[other] == NONE {
                regions[other] = region;
                queue.push(other as u32);
            } else if regions[other] != region {
                touching[region as usize * REGIONS + regions[other] as usize] = true;
                if !matched[state] && !matched[other] {
                    (matched[state], matched[other]) = (true, true);
                    cut += 1;
                }
            }
        }
    }
    let touches = touching.iter().filter(|&&touches| touches).count();
    if touches < TANGLED * REGIONS {
        0
    } else {
        cut / 4
    }
}
