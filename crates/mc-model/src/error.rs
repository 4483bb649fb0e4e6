//! The crate's error type.

use mc_classic::Failure;

/// A mistake in a model, or the reason that a simulation could not finish.
///
/// A `variable` is a name in backquotes, or says what an unnamed value was made from. Indices
/// count from 0.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An operation's arguments have the wrong shapes.
    #[error("{operation} needs {needs}, got {got}")]
    Shape {
        /// The operation.
        operation: String,
        /// What it needs.
        needs: &'static str,
        /// The arguments, with their shapes.
        got: String,
    },
    /// An index is out of range.
    #[error("an index into {variable} must be below {len}, got {index}")]
    Index {
        /// What was indexed.
        variable: String,
        /// The index.
        index: usize,
        /// The length of the axis.
        len: usize,
    },
    /// A label is not among those of a vector or of a matrix's rows.
    #[error("{variable} has no group `{label}`")]
    UnknownGroup {
        /// What was indexed.
        variable: String,
        /// The label.
        label: String,
    },
    /// A value of the data, or a fixed argument of a law, breaks its rule.
    #[error("{variable} must be {rule}, got {value}{}", index.map(|index| format!(" at index {index}")).unwrap_or_default())]
    Value {
        /// What holds the value.
        variable: String,
        /// What it must be.
        rule: String,
        /// What it was.
        value: f64,
        /// Its place in a vector, or in a matrix read row after row.
        index: Option<usize>,
    },
    /// Two variables have one name.
    #[error("names must differ, got `{name}` twice")]
    RepeatedName {
        /// The name.
        name: String,
    },
    /// A name would be mistaken for an element or for a sampler's statistic.
    #[error("a name must not be empty, contain `[` or end in `__`, got `{name}`")]
    InvalidName {
        /// The name.
        name: String,
    },
    /// Variables of two models were mixed.
    #[error("{variable} belongs to another model")]
    ForeignVariable {
        /// The variable.
        variable: String,
    },
    /// Something has more elements than its limit.
    #[error("{variable} must have at most {limit} elements, got {len}")]
    Size {
        /// What is too large.
        variable: String,
        /// Its number of elements.
        len: usize,
        /// The most allowed.
        limit: usize,
    },
    /// A variable cannot be used in this way.
    #[error("{variable} {reason}")]
    Unsupported {
        /// The variable.
        variable: String,
        /// Why not, and what to do.
        reason: &'static str,
    },
    /// There is nothing to sample.
    #[error("a model needs at least one parameter, got none")]
    NoParameters,
    /// The draws lack a parameter of the model.
    #[error("the draws must hold every parameter of the model, but lack `{name}`")]
    MissingParameter {
        /// The parameter's element.
        name: String,
    },
    /// In a simulation, a law's arguments took values that it cannot be drawn with.
    #[error("cannot draw {variable} from {law}; a prior may be too wide")]
    Draw {
        /// The variable.
        variable: String,
        /// The law, with its arguments.
        law: String,
    },
    /// A function given to [`Var::apply`](crate::Var::apply) failed.
    #[error("a function of the model failed: {0}")]
    Function(Failure),
    /// The threads asked for could not be used.
    #[error(transparent)]
    Run(#[from] mc_classic::run::Error),
}
