//! Named draws from several chains.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use mc_simd::transpose;
use ndarray::{ArrayView2, ArrayView3, AsArray, Ix3, s};

use crate::columns::Columns;
use crate::running::Totals;
use crate::{Error, SamplerWarning, Trace};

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
    pub(crate) columns: Arc<Columns>,
    lengths: Vec<usize>,
    /// Where each chain starts among the pooled draws.
    starts: Vec<usize>,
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
    /// If the names fail [`check_names`](crate::check_names), or a buffer does not hold whole draws.
    pub fn new(
        names: impl IntoIterator<Item: Into<String>>,
        chains: impl IntoIterator<Item: AsRef<[f64]>>,
    ) -> Result<Self, Error> {
        Self::from_rows(Arc::new(Columns::new(names)?), chains)
    }

    /// Takes each name's values in turn, and within those chain after chain. That is how draws are
    /// stored, so nothing is copied unless a statistic comes after a variable.
    ///
    /// # Errors
    ///
    /// If the names fail [`check_names`](crate::check_names), or there is not one value for each name and draw.
    pub fn from_columns(
        names: impl IntoIterator<Item: Into<String>>,
        chain_lengths: &[usize],
        mut values: Vec<f64>,
    ) -> Result<Self, Error> {
        let columns = Columns::new(names)?;
        let draws = chain_lengths
            .iter()
            .fold(0, |total, &length| length.saturating_add(total));
        let names = columns.names.len();
        if draws.checked_mul(names) != Some(values.len()) {
            return Err(Error::ColumnShape {
                values: values.len(),
                names,
                draws,
            });
        }
        if !columns.sources.is_sorted() {
            let column = |&source: &usize| &values[source * draws..][..draws];
            values = Vec::from_iter(columns.sources.iter().map(column)).concat();
        }
        Ok(Self::from_parts(
            Arc::new(columns),
            chain_lengths.to_vec(),
            values,
        ))
    }

    /// Copies an array indexed by chain, draw and name.
    ///
    /// # Errors
    ///
    /// If the names fail [`check_names`](crate::check_names), or their number is not the length of the last axis.
    pub fn from_array<'a>(
        names: impl IntoIterator<Item: Into<String>>,
        array: impl AsArray<'a, f64, Ix3>,
    ) -> Result<Self, Error> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let array = array.into();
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

    pub(crate) fn from_rows(
        columns: Arc<Columns>,
        chains: impl IntoIterator<Item: AsRef<[f64]>>,
    ) -> Result<Self, Error> {
        let (chains, width) = (Vec::from_iter(chains), columns.names.len());
        let mut lengths = Vec::with_capacity(chains.len());
        for (chain, rows) in chains.iter().map(AsRef::as_ref).enumerate() {
            require_whole_draws(Some(chain), rows.len(), width)?;
            lengths.push(rows.len() / width);
        }
        let values = vec![0.0; width * lengths.iter().sum::<usize>()];
        let mut draws = Self::from_parts(columns, lengths, values);
        for (chain, rows) in chains.into_iter().enumerate() {
            draws.fill_chain(chain, rows.as_ref());
        }
        Ok(draws)
    }

    fn from_parts(columns: Arc<Columns>, lengths: Vec<usize>, values: Vec<f64>) -> Self {
        let starts = lengths.iter().scan(0, |next, length| {
            Some(std::mem::replace(next, *next + length))
        });
        Self {
            columns,
            starts: starts.collect(),
            lengths,
            values,
            max_tree_depth: None,
            warnings: Vec::new(),
            totals: None,
        }
    }

    /// Other draws from the same sampler.
    fn derived(&self, columns: Arc<Columns>, lengths: Vec<usize>, values: Vec<f64>) -> Self {
        Self {
            max_tree_depth: self.max_tree_depth,
            warnings: self.warnings.clone(),
            ..Self::from_parts(columns, lengths, values)
        }
    }

    fn fill_chain(&mut self, chain: usize, rows: &[f64]) {
        let (sources, total, first) = (&self.columns.sources, self.len(), self.starts[chain]);
        let (width, draws, mut column) = (sources.len(), self.lengths[chain], 0);
        if width == 1 || draws == 0 {
            return self.values[first..][..rows.len()].copy_from_slice(rows);
        }
        for run in sources.chunk_by(|a, b| a + 1 == *b) {
            let to = (&mut self.values[column * total + first..], total);
            transpose((&rows[run[0]..], width), to, [draws, run.len()]);
            column += run.len();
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
        &self.columns.names[self.columns.statistic_count..]
    }

    /// The names of the per-draw statistics.
    pub fn statistic_names(&self) -> &[String] {
        &self.columns.names[..self.columns.statistic_count]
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
        self.values.len() / self.columns.names.len()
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
        self.find(name).ok_or_else(|| self.columns.unknown(name))
    }

    /// Each variable's name and draws.
    pub fn traces(&self) -> impl ExactSizeIterator<Item = (&str, Trace<'_>)> {
        self.variables()
            .map(|column| (self.columns.names[column].as_str(), self.column(column)))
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
            .view(0..self.columns.names.len())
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
        let columns = self.columns.elements(name)?;
        let together = columns[0]..columns[0] + columns.len();
        if !columns.iter().copied().eq(together.clone()) {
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
        let mut columns: Vec<usize> = (0..self.columns.statistic_count).collect();
        for name in names {
            match self.columns.find(name.as_ref()) {
                Some(column) => {
                    columns.extend(self.variables().contains(&column).then_some(column))
                }
                None => columns.extend(self.columns.elements(name.as_ref())?),
            }
        }
        let names = Columns::new(columns.iter().map(|&column| &self.columns.names[column]))?;
        let values = Vec::from_iter(columns.iter().map(|&column| self.slice(column..column + 1)));
        Ok(Self {
            totals: self.totals.clone(),
            ..self.derived(Arc::new(names), self.lengths.clone(), values.concat())
        })
    }

    /// A copy with only these draws of each chain, or as many of them as it has. `500..` drops a
    /// burn-in, and `..n` evens out the chains of a stopped run.
    #[must_use]
    pub fn window(&self, draws: impl RangeBounds<usize>) -> Self {
        let start = match draws.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match draws.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => usize::MAX,
        };
        let kept = |length: usize| start.min(end).min(length)..end.min(length);
        let lengths: Vec<usize> = self
            .lengths
            .iter()
            .map(|&length| kept(length).len())
            .collect();
        let width = self.columns.names.len();
        let mut values = Vec::with_capacity(width * lengths.iter().sum::<usize>());
        for column in 0..width {
            for chain in self.column(column).chains() {
                values.extend_from_slice(&chain[kept(chain.len())]);
            }
        }
        self.derived(Arc::clone(&self.columns), lengths, values)
    }

    pub(crate) fn find(&self, name: &str) -> Option<Trace<'_>> {
        self.columns.find(name).map(|column| self.column(column))
    }

    fn variables(&self) -> Range<usize> {
        self.columns.variables()
    }

    fn range_of(&self, chain: usize) -> Range<usize> {
        self.starts[chain]..self.starts[chain] + self.lengths[chain]
    }

    pub(crate) fn slice(&self, columns: Range<usize>) -> &[f64] {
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

#[inline]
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
