//! What a model's statements leave for compiling.

use crate::Axis;
use crate::graph::Id;

/// A named node whose elements are reported.
#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    pub id: Id,
    pub axes: Vec<Axis>,
}

impl Output {
    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// `mu`, `beta[1]`, `alpha[Hennepin]` or `L[2,1]`, row after row.
    pub fn element_names(&self) -> impl Iterator<Item = String> {
        let label = |axis: &Axis, index: usize| match &axis.labels {
            Some(labels) => labels[index].clone(),
            None => (index + 1).to_string(),
        };
        (0..self.len()).map(move |index| match &self.axes[..] {
            [] => self.name.clone(),
            [only] => format!("{}[{}]", self.name, label(only, index)),
            [rows, .., columns] => {
                format!(
                    "{}[{},{}]",
                    self.name,
                    label(rows, index / columns.len),
                    label(columns, index % columns.len)
                )
            }
        })
    }
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub output: Output,
    /// Its coordinates in the unconstrained point.
    pub coordinates: std::ops::Range<usize>,
    /// How many consecutive elements the prior ties together.
    pub block: usize,
    /// Why it cannot be drawn from its prior.
    pub obstacle: Option<&'static str>,
    /// Whether it stands for missing data, which new rows need not share with a fit.
    pub fills_gaps: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub parameters: Vec<Parameter>,
    /// Scalars that add up to the log density.
    pub terms: Vec<Id>,
    /// Parameters and derived values, in the order in which they were written.
    pub reported: Vec<Output>,
    pub likelihoods: Vec<Output>,
    /// Replicates of the observations, predictions, and values derived from them.
    pub simulated: Vec<Output>,
    /// The name of a prior term of the user's own.
    pub own_prior: Option<String>,
}

impl Record {
    pub fn dimension(&self) -> usize {
        self.parameters
            .last()
            .map_or(0, |parameter| parameter.coordinates.end)
    }
}
