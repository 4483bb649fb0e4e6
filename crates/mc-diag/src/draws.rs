//! Named draws from several chains.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::{Range, RangeBounds};

use ndarray::{ArrayView2, ArrayView3, s};

use crate::error::list_names;
use crate::names::{is_statistic, statistics_first, stem};
use crate::running::Totals;
use crate::{Error, SamplerWarning, Trace, check_names};

/// Named draws from several chains, with the sampler's per-draw statistics and warnings.
///
/// Each column is one scalar. A name that ends in `__` is a *statistic* of the sampler; any other
/// is a *variable*. Elements are named `b[1]`, `m[2,3]` or `alpha[Hennepin]`. Chains keep their
/// true lengths, which may differ after a stopped run; nothing is padded.
///
/// These statistics, named as in Stan, feed the [`summary`](Self::summary):
///
/// | Name | Meaning |
/// |---|---|
/// | `lp__` | The log density, diagnosed like a variable |
/// | `divergent__` | 1 if the trajectory diverged, else 0 |
/// | `treedepth__` | Doublings of a NUTS trajectory; see [`with_max_tree_depth`](Self::with_max_tree_depth) |
/// | `energy__` | The Hamiltonian, for [`bfmi`](crate::bfmi) |
///
/// ```
/// use mc_diag::Draws;
///
/// let first = [1.0, 10.0, -0.5, /* next draw */ 2.0, 20.0, -2.0];
/// let second = [3.0, 30.0, -4.5, /* next draw */ 4.0, 40.0, -8.0];
/// let draws = Draws::new(["b[1]", "b[2]", "lp__"], [first, second])?;
///
/// assert_eq!(draws.trace("b[2]")?.mean()?, 25.0);
/// assert_eq!(draws.array()?[[1, 0, 1]], 30.0); // chain, draw, variable
/// assert_eq!(draws.elements("b")?.row(3).to_vec(), [4.0, 40.0]);
/// # Ok::<(), mc_diag::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Draws {
    /// The statistics, then the variables.
    names: Vec<String>,
    statistic_count: usize,
    column_of: HashMap<String, usize>,
    lengths: Vec<usize>,
    /// Column after column, and in a column chain after chain, so a trace is one slice.
    values: Vec<f64>,
    max_tree_depth: Option<u32>,
    warnings: Vec<SamplerWarning>,
    pub(crate) totals: Option<Totals>,
}

impl Draws {
    /// Takes each chain as a flat buffer: draw after draw, with one value for each name.
    ///
    /// A buffer passed by value is freed as soon as it has been copied.
    ///
    /// # Errors
    ///
    /// If the names fail [`check_names`], or a buffer does not hold whole draws.
    pub fn new(
        names: impl IntoIterator<Item: Into<String>>,
        chains: impl IntoIterator<Item: AsRef<[f64]>>,
    ) -> Result<Self, Error> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let chains: Vec<_> = chains.into_iter().collect();
        let sizes: Vec<usize> = chains.iter().map(|chain| chain.as_ref().len()).collect();
        let (mut draws, sources) = Self::zeros(names, &sizes)?;
        for (chain, rows) in chains.into_iter().enumerate() {
            draws.fill_chain(chain, rows.as_ref(), &sources);
        }
        Ok(draws)
    }

    /// Copies an array indexed by chain, draw and name.
    ///
    /// # Errors
    ///
    /// If the names fail [`check_names`], or their number is not the length of the last axis.
    pub fn from_array(
        names: impl IntoIterator<Item: Into<String>>,
        array: ArrayView3<'_, f64>,
    ) -> Result<Self, Error> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let (_, _, columns) = array.dim();
        if columns != names.len() {
            return Err(Error::DrawShape {
                columns,
                names: names.len(),
            });
        }
        let rows = array.outer_iter().map(|chain| match chain.to_slice() {
            Some(rows) => Cow::from(rows),
            None => chain.iter().copied().collect(),
        });
        Self::new(names, rows)
    }

    /// Empty storage, and for each of its columns the position of the name in `names`.
    fn zeros(mut names: Vec<String>, sizes: &[usize]) -> Result<(Self, Vec<usize>), Error> {
        check_names(&names)?;
        let width = names.len();
        for (chain, &size) in sizes.iter().enumerate() {
            require_whole_draws(Some(chain), size, width)?;
        }
        let sources = statistics_first(&names);
        names.sort_by_key(|name| !is_statistic(name));
        let draws = Self {
            statistic_count: names.partition_point(|name| is_statistic(name)),
            column_of: names.iter().cloned().zip(0..).collect(),
            names,
            lengths: sizes.iter().map(|size| size / width).collect(),
            values: vec![0.0; sizes.iter().sum()],
            max_tree_depth: None,
            warnings: Vec::new(),
            totals: None,
        };
        Ok((draws, sources))
    }

    fn fill_chain(&mut self, chain: usize, rows: &[f64], sources: &[usize]) {
        // The cache lines of this many rows stay loaded while their columns are copied.
        const TILE: usize = 64;
        let (width, total) = (sources.len(), self.len());
        let mut first = self.range_of(chain).start;
        for tile in rows.chunks(TILE * width) {
            for (column, &source) in self.values.chunks_exact_mut(total).zip(sources) {
                for (slot, row) in column[first..].iter_mut().zip(tile.chunks_exact(width)) {
                    *slot = row[source];
                }
            }
            first += TILE;
        }
    }

    /// Records the sampler's limit on `treedepth__`, so that the summary can count the draws that
    /// reached it.
    #[must_use]
    pub fn with_max_tree_depth(mut self, limit: u32) -> Self {
        self.max_tree_depth = Some(limit);
        self
    }

    /// Attaches a warning of the sampler's own type, which the summary repeats as
    /// [`Warning::Sampler`](crate::Warning::Sampler).
    #[must_use]
    pub fn with_warning(mut self, warning: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.warnings.push(SamplerWarning::new(warning));
        self
    }

    /// The sampler's limit on `treedepth__`, if it is known.
    pub fn max_tree_depth(&self) -> Option<u32> {
        self.max_tree_depth
    }

    /// The warnings that the sampler attached. The summary adds its own to these.
    pub fn sampler_warnings(&self) -> &[SamplerWarning] {
        &self.warnings
    }

    /// The names of the variables, in the order of the views' last axis.
    pub fn names(&self) -> &[String] {
        &self.names[self.statistic_count..]
    }

    /// The names of the per-draw statistics.
    pub fn statistic_names(&self) -> &[String] {
        &self.names[..self.statistic_count]
    }

    /// The number of chains.
    pub fn chain_count(&self) -> usize {
        self.lengths.len()
    }

    /// The number of draws in each chain.
    pub fn chain_lengths(&self) -> &[usize] {
        &self.lengths
    }

    /// The number of draws in all chains together.
    pub fn len(&self) -> usize {
        self.values.len() / self.names.len()
    }

    /// Whether there are no draws.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The draws of one variable or statistic, which have all the diagnostics as methods.
    ///
    /// # Errors
    ///
    /// If nothing has that name.
    pub fn trace(&self, name: &str) -> Result<Trace<'_>, Error> {
        self.find(name).ok_or_else(|| self.unknown(name))
    }

    /// Each variable's name and draws.
    pub fn traces(&self) -> impl ExactSizeIterator<Item = (&str, Trace<'_>)> {
        self.variables()
            .map(|column| (self.names[column].as_str(), self.column(column)))
    }

    /// The variables, indexed by draw and variable, with one chain after another.
    pub fn pooled(&self) -> ArrayView2<'_, f64> {
        self.view(self.variables())
    }

    /// The variables of one chain, indexed by draw and variable.
    ///
    /// # Errors
    ///
    /// If there is no such chain.
    pub fn chain(&self, chain: usize) -> Result<ArrayView2<'_, f64>, Error> {
        Ok(self
            .all_columns(chain)?
            .slice_move(s![.., self.variables()]))
    }

    /// The statistics and then the variables of one chain.
    pub(crate) fn all_columns(&self, chain: usize) -> Result<ArrayView2<'_, f64>, Error> {
        if chain >= self.chain_count() {
            return Err(Error::UnknownChain {
                chain,
                chains: self.chain_count(),
            });
        }
        Ok(self
            .view(0..self.names.len())
            .slice_move(s![self.range_of(chain), ..]))
    }

    /// The variables, indexed by chain, draw and variable.
    ///
    /// # Errors
    ///
    /// If the chains differ in length.
    pub fn array(&self) -> Result<ArrayView3<'_, f64>, Error> {
        let shape = [
            self.names().len(),
            self.chain_count(),
            common_length(&self.lengths)?,
        ];
        Ok(shaped(shape, self.slice(self.variables())).permuted_axes([1, 2, 0]))
    }

    /// The elements `name[…]` of a vector or matrix, indexed by draw and element, with one chain
    /// after another. The elements are in the order of [`names`](Self::names).
    ///
    /// # Errors
    ///
    /// If no variable has that name, or other variables lie among its elements.
    pub fn elements(&self, name: &str) -> Result<ArrayView2<'_, f64>, Error> {
        let columns = self.element_columns(name)?;
        let together = columns[0]..columns[0] + columns.len();
        if !columns.into_iter().eq(together.clone()) {
            return Err(Error::ScatteredElements { name: name.into() });
        }
        Ok(self.view(together))
    }

    /// A copy with all the statistics but only these variables, in this order. The name of a vector
    /// or matrix stands for all its elements.
    ///
    /// # Errors
    ///
    /// If no variable has one of the names, or one is chosen twice.
    pub fn select(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, Error> {
        let mut columns: Vec<usize> = (0..self.statistic_count).collect();
        for name in names {
            match self.column_of.get(name.as_ref()) {
                Some(&column) => {
                    columns.extend(Some(column).filter(|&column| column >= self.statistic_count))
                }
                None => columns.extend(self.element_columns(name.as_ref())?),
            }
        }
        let names: Vec<_> = columns
            .iter()
            .map(|&column| self.names[column].clone())
            .collect();
        let values = columns
            .iter()
            .flat_map(|&column| self.slice(column..column + 1));
        Ok(Self {
            lengths: self.lengths.clone(),
            values: values.copied().collect(),
            max_tree_depth: self.max_tree_depth,
            warnings: self.warnings.clone(),
            totals: self.totals.clone(),
            ..Self::zeros(names, &[])?.0
        })
    }

    /// A copy with only these draws of each chain, or as many of them as it has. `500..` drops a
    /// burn-in, and `..n` evens out the chains of a stopped run.
    #[must_use]
    pub fn window(&self, draws: impl RangeBounds<usize>) -> Self {
        let kept = |chain: usize| {
            let inside = self
                .range_of(chain)
                .zip(0..)
                .filter(|(_, draw)| draws.contains(draw));
            inside.map(|(position, _)| position).collect::<Vec<_>>()
        };
        let kept: Vec<_> = (0..self.chain_count()).map(kept).collect();
        let columns = (0..self.names.len()).map(|column| self.slice(column..column + 1));
        let values =
            columns.flat_map(|column| kept.iter().flatten().map(|&position| column[position]));
        Self {
            names: self.names.clone(),
            column_of: self.column_of.clone(),
            values: values.collect(),
            lengths: kept.iter().map(Vec::len).collect(),
            warnings: self.warnings.clone(),
            totals: None,
            ..*self
        }
    }

    fn element_columns(&self, name: &str) -> Result<Vec<usize>, Error> {
        let is_element = |column: &usize| stem(&self.names[*column]) == name;
        let columns: Vec<usize> = self.variables().filter(is_element).collect();
        if columns.is_empty() {
            Err(self.unknown(name))
        } else {
            Ok(columns)
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<Trace<'_>> {
        self.column_of.get(name).map(|&column| self.column(column))
    }

    fn unknown(&self, name: &str) -> Error {
        let mut known: Vec<&String> = self.names().iter().collect();
        known.sort_by_key(|known| !stem(known).eq_ignore_ascii_case(stem(name)));
        Error::UnknownName {
            name: name.into(),
            known: list_names(&known),
        }
    }

    fn variables(&self) -> Range<usize> {
        self.statistic_count..self.names.len()
    }

    fn range_of(&self, chain: usize) -> Range<usize> {
        let start = self.lengths[..chain].iter().sum();
        start..start + self.lengths[chain]
    }

    fn slice(&self, columns: Range<usize>) -> &[f64] {
        &self.values[columns.start * self.len()..columns.end * self.len()]
    }

    fn column(&self, column: usize) -> Trace<'_> {
        Trace::from_parts(self.slice(column..column + 1), &self.lengths)
    }

    fn view(&self, columns: Range<usize>) -> ArrayView2<'_, f64> {
        shaped([columns.len(), self.len()], self.slice(columns)).reversed_axes()
    }
}

impl fmt::Debug for Draws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Draws")
            .field("names", &self.names())
            .field("statistic_names", &self.statistic_names())
            .field("chain_lengths", &self.lengths)
            .field("max_tree_depth", &self.max_tree_depth)
            .field("sampler_warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}

pub(crate) fn require_whole_draws(
    chain: Option<usize>,
    values: usize,
    names: usize,
) -> Result<(), Error> {
    if values != names && !values.is_multiple_of(names) {
        return Err(Error::ChainShape {
            chain,
            values,
            names,
        });
    }
    Ok(())
}

pub(crate) fn common_length(lengths: &[usize]) -> Result<usize, Error> {
    let first = lengths.first().copied().unwrap_or(0);
    if lengths.iter().any(|&length| length != first) {
        return Err(Error::UnequalChains {
            lengths: lengths.to_vec(),
        });
    }
    Ok(first)
}

pub(crate) fn shaped<S: ndarray::IntoDimension>(
    shape: S,
    values: &[f64],
) -> ndarray::ArrayView<'_, f64, S::Dim> {
    ndarray::ArrayView::from_shape(shape, values).expect("the shape is that of the storage")
}
