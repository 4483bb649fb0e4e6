//! Communicating classes and their periods.

use crate::matrix::Matrix;
use crate::{Error, Result};

/// The communicating classes of a chain, in order of their first states.
///
/// ```
/// let chain = mc_markov::Chain::from_rows(&[[0.5, 0.5, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]])?;
/// let classes = chain.classes();
/// assert!(!classes.of(0).closed);
/// assert_eq!((classes.of(2).states, classes.of(2).period), (&[1, 2][..], Some(2)));
/// # Ok::<(), mc_markov::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Classes {
    /// The states, grouped by class.
    states: Vec<usize>,
    summaries: Vec<Summary>,
    /// Each state's class, and its place in that class.
    places: Vec<(u32, u32)>,
}

#[derive(Clone, Debug)]
struct Summary {
    start: u32,
    size: u32,
    period: u32,
    closed: bool,
}

/// A largest set of states that can all reach each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Class<'a> {
    /// Its states, ascending.
    pub states: &'a [usize],
    /// Whether the chain never leaves it. Its states are recurrent if so, and transient if not.
    pub closed: bool,
    /// The greatest common divisor of the times at which a return is possible, or `None` if the
    /// chain never returns. It is 1 in continuous time.
    pub period: Option<usize>,
}

impl Classes {
    pub(crate) fn new(matrix: &Matrix, continuous: bool) -> Self {
        let Search {
            component, depth, ..
        } = Search::new(matrix, |_| true);
        let mut numbers = vec![UNSEEN; matrix.size()];
        let mut summaries = Vec::new();
        let mut places = Vec::with_capacity(matrix.size());
        for &component in &component {
            let number = &mut numbers[component as usize];
            if *number == UNSEEN {
                *number = summaries.len() as u32;
                summaries.push(Summary {
                    start: 0,
                    size: 0,
                    period: continuous.into(),
                    closed: true,
                });
            }
            let size = &mut summaries[*number as usize].size;
            places.push((*number, *size));
            *size += 1;
        }
        let mut start = 0;
        for summary in &mut summaries {
            summary.start = start;
            start += summary.size;
        }
        let irreducible = summaries.len() == 1;
        let mut states = vec![0; matrix.size()];
        for (from, &(class, place)) in places.iter().enumerate() {
            let summary = &mut summaries[class as usize];
            states[(summary.start + place) as usize] = from;
            if irreducible && summary.period == 1 {
                continue;
            }
            for (to, _) in matrix.row(from) {
                if places[to].0 != class {
                    summary.closed = false;
                } else if summary.period != 1 {
                    // Two routes to `to` differ in length by a multiple of the period.
                    summary.period = gcd(summary.period, (depth[from] + 1).abs_diff(depth[to]));
                }
            }
        }
        Self {
            states,
            summaries,
            places,
        }
    }

    /// Every class.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Class<'_>> + Clone {
        self.summaries.iter().map(|summary| self.class(summary))
    }

    /// The closed classes, in the order that stationary laws and absorption probabilities use.
    pub fn closed(&self) -> impl Iterator<Item = Class<'_>> + Clone {
        self.iter().filter(|class| class.closed)
    }

    /// The class of a state.
    ///
    /// # Panics
    ///
    /// If the state is past the last, as indexing a slice would.
    pub fn of(&self, state: usize) -> Class<'_> {
        self.class(&self.summaries[self.places[state].0 as usize])
    }

    /// Whether every state can reach every other.
    pub fn is_irreducible(&self) -> bool {
        self.summaries.len() == 1
    }

    /// Whether every closed class has period 1, so that the law converges from any start.
    pub fn is_aperiodic(&self) -> bool {
        self.closed().all(|class| class.period == Some(1))
    }

    fn class(&self, summary: &Summary) -> Class<'_> {
        Class {
            states: &self.states[summary.start as usize..][..summary.size as usize],
            closed: summary.closed,
            period: (summary.period > 0).then_some(summary.period as usize),
        }
    }

    /// The place of `state` in `class`, if it is there.
    #[inline]
    pub(crate) fn place(&self, class: Class<'_>, state: usize) -> Option<usize> {
        let (number, place) = self.places[state];
        (number == self.places[class.states[0]].0).then_some(place as usize)
    }

    pub(crate) fn only_closed(&self) -> Result<Class<'_>> {
        let mut closed = self.closed();
        match (closed.next(), closed.count()) {
            (Some(class), 0) => Ok(class),
            (_, others) => Err(Error::NotUnique {
                classes: others + 1,
            }),
        }
    }
}

const UNSEEN: u32 = u32::MAX;

/// Tarjan's search for strongly connected components, on a stack of its own. It reads the rows
/// once and needs no transpose, and its tree gives the depths from which periods follow.
pub(crate) struct Search {
    /// The states, component by component, with each component after those that it leads to.
    pub order: Vec<u32>,
    /// For each state, one state of its component.
    pub component: Vec<u32>,
    depth: Vec<u32>,
}

impl Search {
    /// Searches the moves among the states that are `inside`.
    pub fn new(matrix: &Matrix, inside: impl Fn(usize) -> bool) -> Self {
        const FINISHED: u32 = UNSEEN - 1;
        let size = matrix.size();
        let (mut component, mut depth) = (vec![UNSEEN; size], vec![0; size]);
        // A state's place on the stack of those whose component is still open.
        let mut rank =
            Vec::from_iter((0..size).map(|state| if inside(state) { UNSEEN } else { FINISHED }));
        let (mut open, mut path, mut order) = (Vec::new(), Vec::new(), Vec::with_capacity(size));
        // States are often numbered as they are reached. Those that only lead on then need no stack.
        for state in (0..size).rev() {
            if rank[state] == UNSEEN {
                if matrix.moves(state).any(|(to, _)| rank[to] != FINISHED) {
                    break;
                }
                (component[state], rank[state]) = (state as u32, FINISHED);
                order.push(state as u32);
            }
        }
        for root in 0..size {
            let mut entering = (rank[root] == UNSEEN).then_some(root);
            loop {
                if let Some(state) = entering.take() {
                    (rank[state], depth[state]) = (open.len() as u32, path.len() as u32);
                    open.push(state as u32);
                    path.push((state as u32, rank[state], matrix.row(state)));
                }
                let Some((state, lowest, row)) = path.last_mut() else {
                    break;
                };
                let (state, mut low) = (*state, *lowest);
                entering = row.map(|(to, _)| to).find(|&to| {
                    low = low.min(rank[to]);
                    rank[to] == UNSEEN
                });
                *lowest = low;
                if entering.is_some() {
                    continue;
                }
                path.pop();
                if low == rank[state as usize] {
                    for member in open.drain(low as usize..) {
                        (component[member as usize], rank[member as usize]) = (state, FINISHED);
                        order.push(member);
                    }
                } else if let Some((_, parent_lowest, _)) = path.last_mut() {
                    *parent_lowest = low.min(*parent_lowest);
                }
            }
        }
        Self {
            order,
            component,
            depth,
        }
    }
}

fn gcd(a: u32, b: u32) -> u32 {
    if a == 0 { b } else { gcd(b % a, a) }
}

/// Marks every state that leads to a marked one, giving it that one's mark.
pub(crate) fn spread_backwards<M: Copy>(incoming: &Matrix, marks: &mut [Option<M>]) {
    let mut queue: Vec<usize> = (0..marks.len())
        .filter(|&state| marks[state].is_some())
        .collect();
    let mut next = 0;
    while let Some(&state) = queue.get(next).filter(|_| queue.len() < marks.len()) {
        next += 1;
        for (from, _) in incoming.row(state) {
            if marks[from].is_none() {
                marks[from] = marks[state];
                queue.push(from);
            }
        }
    }
}
