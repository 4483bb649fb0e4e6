//! What can go wrong in loading a posterior.

use std::path::PathBuf;

/// Why a posterior could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A directory holds no posterior's folder.
    #[error("{} must hold a folder for each posterior, such as {}, and has none", directory.display(), crate::NAMES[0])]
    NoPosteriors {
        /// The directory.
        directory: PathBuf,
    },
    /// The name is not one of [`NAMES`](crate::NAMES).
    #[error("no posterior is named `{name}`; there are {}", crate::NAMES.join(", "))]
    UnknownPosterior {
        /// The name asked for.
        name: String,
    },
    /// A file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file is not JSON.
    #[error("{} is not JSON: {source}", path.display())]
    Json {
        /// The file.
        path: PathBuf,
        /// What the parser said.
        source: serde_json::Error,
    },
    /// The data do not suit the model.
    #[error(transparent)]
    Model(#[from] mc_model::Error),
    /// A field is missing or has the wrong form.
    #[error("`{key}` in {} must be {rule}, got {found}", path.display())]
    Field {
        /// The file.
        path: PathBuf,
        /// The field.
        key: String,
        /// What it must be.
        rule: String,
        /// What it is.
        found: String,
    },
}
