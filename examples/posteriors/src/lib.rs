//! Twelve test posteriors from posteriordb: their data, their reference summaries, their
//! models in `mc-model`, and hand-written gradients for ten of them, the *speed set*.
//!
//! The data are not part of this repository. Each posterior is a folder named as in [`NAMES`],
//! holding posteriordb's `data.json` and, for all but radon and wells, a [`Reference`] in
//! `reference.json`.
//!
//! ```no_run
//! for posterior in mc_posteriors::Posterior::load_all("posteriors")? {
//!     let Some(model) = posterior.hand_written()? else { continue };
//!     let origin = vec![0.0; model.dimension()];
//!     let mut gradient = origin.clone();
//!     let log_density = model.log_density_and_gradient(&origin, &mut gradient);
//!     println!("{}: {log_density}", posterior.name);
//! }
//! # Ok::<(), mc_posteriors::Error>(())
//! ```
//!
//! The gradients are what a careful user would write, and are given to every sampler that is
//! timed. They allocate nothing, hoist constants, and loop so that the compiler can vectorise them.
//! They visit every observation, with no reduction to sufficient statistics, and call the standard
//! library's `exp` and `ln`.

mod data;
mod error;
mod models;
mod reference;
mod written;

use std::path::Path;

pub use data::Data;
pub use error::Error;
pub use models::Model;
pub use reference::{Expected, Measured, Miss, Reference};

/// The posteriors, by the names of their folders. The last two have no reference.
pub const NAMES: [&str; 12] = [
    "eight_schools-eight_schools_noncentered",
    "kidiq-kidscore_momiq",
    "earnings-logearn_height",
    "sblrc-blr",
    "nes2000-nes",
    "arK-arK",
    "garch-garch11",
    "hmm_example-hmm_example",
    "low_dim_gauss_mix-low_dim_gauss_mix",
    "gp_pois_regr-gp_pois_regr",
    "radon_all-radon_hierarchical_intercept_noncentered",
    "wells_data-wells_daae_c_model",
];

/// The contents of one posterior's folder.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// One of [`NAMES`].
    pub name: &'static str,
    /// The data.
    pub data: Data,
    /// What a right sampler should find, if that is known.
    pub reference: Option<Reference>,
}

impl Posterior {
    /// Loads the posteriors whose folders are in `directory`, in the order of [`NAMES`].
    ///
    /// # Errors
    ///
    /// If there are none, or one fails to [`load`](Self::load).
    pub fn load_all(directory: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        let directory = directory.as_ref();
        let present = NAMES.iter().filter(|name| directory.join(name).is_dir());
        let posteriors: Vec<Self> = present
            .map(|name| Self::load(directory, name))
            .collect::<Result<_, _>>()?;
        if posteriors.is_empty() {
            return Err(Error::NoPosteriors {
                directory: directory.into(),
            });
        }
        Ok(posteriors)
    }

    /// Loads the folder `name` in `directory`.
    ///
    /// # Errors
    ///
    /// If `name` is not in [`NAMES`], or a file that it should have is missing or malformed.
    pub fn load(directory: impl AsRef<Path>, name: &str) -> Result<Self, Error> {
        let index = NAMES.iter().position(|&known| known == name);
        let index = index.ok_or_else(|| Error::UnknownPosterior { name: name.into() })?;
        let folder = directory.as_ref().join(name);
        let data = Data::load(&folder.join("data.json"))?;
        // A missing reference must fail, or the check against it would pass unmade.
        let path = folder.join("reference.json");
        let has_reference = index < NAMES.len() - 2 || path.exists();
        let reference = has_reference.then(|| Reference::load(&path)).transpose()?;
        Ok(Self {
            name: NAMES[index],
            data,
            reference,
        })
    }

    /// The model, written in `mc-model` and compiled.
    ///
    /// # Errors
    ///
    /// If the data lack something that the model needs, or do not suit it.
    pub fn compiled(&self) -> Result<mc_model::CompiledModel, Error> {
        let model = mc_model::Model::new();
        written::write(self.name, &model, &self.data)?;
        Ok(model.compile()?)
    }

    /// The model with its hand-written gradient, or `None` for the hidden Markov model and the
    /// Gaussian process.
    ///
    /// # Errors
    ///
    /// If the data lack something that the model needs.
    pub fn hand_written(&self) -> Result<Option<Box<dyn Model>>, Error> {
        models::build(self.name, &self.data)
    }
}
