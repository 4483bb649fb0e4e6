//! The chain type, and access to its entries and names.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use ndarray::Array2;

use crate::limits::Resources;
use crate::matrix::Matrix;
use crate::number::largest;
use crate::simulate::AliasTables;
use crate::{Classes, Error, Result};

/// A chain in discrete time, whose entries are probabilities. [`MarkovChain`] lists its methods.
pub type Chain = MarkovChain<Discrete>;

/// A chain in continuous time, whose entries are rates. [`MarkovChain`] lists its methods.
pub type RateChain = MarkovChain<Continuous>;

/// Time that passes in steps.
#[derive(Clone, Copy, Debug)]
pub enum Discrete {}

/// Time that passes continuously.
#[derive(Clone, Copy, Debug)]
pub enum Continuous {}

/// [`Discrete`] or [`Continuous`], for code that serves both.
pub trait Time: sealed::Sealed + Copy + fmt::Debug + Send + Sync + 'static {
    /// Whether the entries are rates.
    const CONTINUOUS: bool;
}

impl Time for Discrete {
    const CONTINUOUS: bool = false;
}

impl Time for Continuous {
    const CONTINUOUS: bool = true;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Discrete {}
    impl Sealed for super::Continuous {}
}

/// A checked Markov chain on the states `0..n`, in dense or sparse storage. Write it as [`Chain`]
/// or [`RateChain`].
///
/// Entry (x, y) is the probability, or the rate, of moving from x to y. A chain never changes
/// once built, and clones share its matrix.
#[derive(Clone)]
pub struct MarkovChain<T: Time> {
    core: Arc<Core>,
    pub(crate) names: Option<Arc<Names<String>>>,
    pub(crate) resources: Resources,
    time: PhantomData<T>,
}

/// Distinct labels, numbered in order of arrival.
pub(crate) type Names<L> = IndexSet<L, foldhash::fast::RandomState>;

struct Core {
    /// In continuous time the diagonal is zero.
    matrix: Matrix,
    classes: OnceLock<Classes>,
    alias_tables: AliasTables,
    leaving_rates: OnceLock<Vec<f64>>,
    fastest_rate: OnceLock<f64>,
}

impl<T: Time> MarkovChain<T> {
    pub(crate) fn unchecked(matrix: Matrix) -> Self {
        let core = Core {
            matrix,
            classes: OnceLock::new(),
            alias_tables: AliasTables::default(),
            leaving_rates: OnceLock::new(),
            fastest_rate: OnceLock::new(),
        };
        Self {
            core: Arc::new(core),
            names: None,
            resources: Resources::default(),
            time: PhantomData,
        }
    }

    /// Another chain on the same states.
    pub(crate) fn derived<U: Time>(&self, matrix: Matrix) -> MarkovChain<U> {
        MarkovChain {
            names: self.names.clone(),
            resources: self.resources.clone(),
            ..MarkovChain::unchecked(matrix)
        }
    }

    pub(crate) fn matrix(&self) -> &Matrix {
        &self.core.matrix
    }

    pub(crate) fn alias_tables(&self) -> &AliasTables {
        &self.core.alias_tables
    }

    /// Each state's total weight of moving elsewhere.
    pub(crate) fn leaving_rates(&self) -> &[f64] {
        self.core.leaving_rates.get_or_init(|| {
            (0..self.states())
                .map(|state| self.matrix().leaving(state))
                .collect()
        })
    }

    /// The largest rate of leaving a state, or 1 if nothing moves.
    pub(crate) fn fastest_rate(&self) -> f64 {
        *self.core.fastest_rate.get_or_init(|| {
            let rate = largest(self.leaving_rates().iter().copied());
            if rate > 0.0 { rate } else { 1.0 }
        })
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.matrix().size()
    }

    /// The probability or rate of moving from one state to another. In continuous time the
    /// diagonal is that of the generator: minus the rate of leaving.
    ///
    /// # Panics
    ///
    /// If either state is past the last, as indexing a slice would.
    #[inline]
    pub fn get(&self, from: usize, to: usize) -> f64 {
        let states = self.states();
        assert!(
            from < states && to < states,
            "entry ({from}, {to}) is outside {states} states"
        );
        if T::CONTINUOUS && from == to {
            0.0 - self.matrix().leaving(from)
        } else {
            self.matrix().get(from, to)
        }
    }

    /// The states that `from` can move to, in order, each with its positive probability or rate.
    ///
    /// # Panics
    ///
    /// If `from` is past the last state, as indexing a slice would.
    #[inline]
    pub fn row(&self, from: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        assert!(
            from < self.states(),
            "row {from} is outside {} states",
            self.states()
        );
        self.matrix().row(from)
    }

    /// The transition matrix, or in continuous time the generator.
    ///
    /// # Errors
    ///
    /// If it would pass the memory limit.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        let states = self.states();
        self.resources
            .check_table("a dense matrix", states, states)?;
        let mut values = self.matrix().all_values();
        (0..states).for_each(|state| values[state * states + state] = self.get(state, state));
        Ok(Array2::from_shape_vec((states, states), values).unwrap_or_default())
    }

    /// Whether only the non-zero entries are stored.
    pub fn is_sparse(&self) -> bool {
        self.matrix().is_sparse()
    }

    /// The same chain in sparse storage.
    #[must_use]
    pub fn to_sparse(&self) -> Self {
        self.derived(self.matrix().to_sparse())
    }

    /// The same chain in dense storage.
    ///
    /// # Errors
    ///
    /// If it would pass the memory limit.
    pub fn to_dense(&self) -> Result<Self> {
        self.resources
            .check_table("a dense matrix", self.states(), self.states())?;
        Ok(self.derived(self.matrix().to_dense()))
    }

    /// Names the states, in order. A line break in a name, as in a spreadsheet's wrapped cell,
    /// becomes a space.
    ///
    /// # Errors
    ///
    /// Unless there is one distinct name for each state, none of them blank.
    pub fn with_names(mut self, names: impl IntoIterator<Item: ToString>) -> Result<Self> {
        let mut distinct = Names::with_capacity_and_hasher(self.states(), Default::default());
        for (state, name) in names.into_iter().take(self.states() + 1).enumerate() {
            let mut name = name.to_string();
            if name.contains(['\n', '\r']) {
                name = name.replace(['\n', '\r'], " ");
            }
            let (place, is_new) = distinct.insert_full(name);
            if !is_new || distinct[place].trim().is_empty() {
                return Err(Error::Name {
                    state,
                    name: distinct[place].clone(),
                });
            }
        }
        crate::check::length("the list of names", distinct.len(), self.states())?;
        self.names = Some(Arc::new(distinct));
        Ok(self)
    }

    /// The name of a state, or its number if it has none.
    pub fn name(&self, state: usize) -> String {
        let name = self.names.as_ref().and_then(|names| names.get_index(state));
        name.map_or_else(|| state.to_string(), String::clone)
    }

    /// The state that [`name`](Self::name) calls `name`.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn state(&self, name: &str) -> Result<usize> {
        let found = match &self.names {
            Some(names) => names.get_index_of(name),
            None => name.parse().ok().filter(|&state| state < self.states()),
        };
        found.ok_or_else(|| Error::UnknownName {
            name: name.to_owned(),
        })
    }

    /// Sets the bytes that one question may use, beyond memory in proportion to the chain's own.
    ///
    /// Sparse elimination that would need more gives way to iteration, and an answer that would
    /// is refused. The default is [`DEFAULT_MEMORY_LIMIT`](crate::DEFAULT_MEMORY_LIMIT).
    #[must_use]
    pub fn with_memory_limit(mut self, bytes: u64) -> Self {
        self.resources.memory_limit = bytes;
        self
    }

    /// Sets the number of threads for solvers and simulations. The default is every core.
    /// Results do not depend on it.
    ///
    /// # Errors
    ///
    /// Unless it is from 1 to 4,096 and the threads can start.
    pub fn with_threads(mut self, threads: usize) -> Result<Self> {
        self.resources.settings.threads = Some(threads);
        self.resources.settings.run(|_| ())?;
        Ok(self)
    }

    /// The communicating classes, found on first use in time linear in the stored entries.
    pub fn classes(&self) -> &Classes {
        self.core
            .classes
            .get_or_init(|| Classes::new(self.matrix(), T::CONTINUOUS))
    }
}

impl<T: Time> fmt::Debug for MarkovChain<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 40;
        let first: Vec<_> = self.matrix().entries().take(SHOWN).collect();
        formatter
            .debug_struct(if T::CONTINUOUS { "RateChain" } else { "Chain" })
            .field("states", &self.states())
            .field("sparse", &self.is_sparse())
            .field("first_entries", &format_args!("{first:?}"))
            .finish_non_exhaustive()
    }
}
