//! Text labels that sort rows into groups.

use std::sync::Arc;

use foldhash::HashMap;

/// The group of each row of the data.
///
/// Give it to [`Model::sample_vector`](crate::Model::sample_vector) in place of a length to get
/// one element for each group, named like `alpha[Hennepin]`, and to
/// [`Var::take`](crate::Var::take) to pick each row's element. Labels are compared exactly.
///
/// ```
/// let counties = mc_model::Groups::new(["Polk", "Hennepin", "Polk"]);
/// assert_eq!(counties.labels(), ["Polk", "Hennepin"]);
/// assert_eq!(counties.indices(), [0, 1, 0]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups {
    pub(crate) labels: Arc<[String]>,
    indices: Vec<usize>,
}

impl Groups {
    /// Takes the label of each row.
    pub fn new(rows: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let (mut labels, mut known) = (Vec::new(), HashMap::default());
        let indices = rows.into_iter().map(|label| {
            let label = label.as_ref();
            known.get(label).copied().unwrap_or_else(|| {
                known.insert(label.to_owned(), labels.len());
                labels.push(label.to_owned());
                labels.len() - 1
            })
        });
        Self {
            indices: indices.collect(),
            labels: labels.into(),
        }
    }

    /// The distinct labels, in the order in which they first appear.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The position of each row's label among the [`labels`](Self::labels).
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }
}

/// The length of a vector or of one side of a matrix: a `usize`, or a reference to [`Groups`].
#[derive(Clone, Debug)]
pub struct Axis {
    pub(crate) len: usize,
    pub(crate) labels: Option<Arc<[String]>>,
}

impl From<usize> for Axis {
    fn from(len: usize) -> Self {
        Self { len, labels: None }
    }
}

impl From<&Groups> for Axis {
    fn from(groups: &Groups) -> Self {
        Self {
            len: groups.labels.len(),
            labels: Some(Arc::clone(&groups.labels)),
        }
    }
}

/// What [`Var::take`](crate::Var::take) picks: a list of `usize`, or a reference to [`Groups`].
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    pub(crate) indices: &'a [usize],
    pub(crate) labels: Option<&'a [String]>,
}

impl<'a, T: AsRef<[usize]> + ?Sized> From<&'a T> for Selection<'a> {
    fn from(indices: &'a T) -> Self {
        Self {
            indices: indices.as_ref(),
            labels: None,
        }
    }
}

impl<'a> From<&'a Groups> for Selection<'a> {
    fn from(groups: &'a Groups) -> Self {
        Self {
            indices: &groups.indices,
            labels: Some(&groups.labels),
        }
    }
}
