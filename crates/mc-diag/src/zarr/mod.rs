//! Export as a Zarr v3 store, which ArviZ 1.x opens with `arviz.from_zarr`.
//!
//! ```
//! # let draws = mc_diag::Draws::new(["lp__", "b[1]"], [[-0.5, 0.1, -0.7, 0.2]])?;
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! mc_diag::zarr::write(&draws, folder.join("fit.zarr"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Group | Holds |
//! |---|---|
//! | `posterior` | The variables, with the sampler's warnings as the attribute `warnings` |
//! | `sample_stats` | The statistics under ArviZ's names: `lp`, `diverging`, `energy`, `acceptance_rate`, `step_size`, `tree_depth`, `n_steps` |
//! | `log_likelihood` | The variable `log_lik`, or what [`write_with_log_likelihood`] is given |
//!
//! A group with nothing to hold is left out. Every array starts with the dimensions `chain` and
//! `draw`. The elements `m[1,1]`, `m[1,2]`, … become one array `m`, whose further dimensions
//! `m_dim_0` and `m_dim_1` have the indices or labels as their coordinates. A name that cannot be a
//! folder's, or that a dimension has, is percent-encoded.

mod layout;

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use mc_simd::transpose;
use zarrs::array::{Array, ArrayBuilder, DataType, Element, FillValue, data_type};
use zarrs::filesystem::FilesystemStore;
use zarrs::group::GroupBuilder;
use zarrs::metadata_ext::group::consolidated_metadata::ConsolidatedMetadata;
use zarrs::node::Node;

use crate::draws::common_length;
use crate::names::stem;
use crate::threads::on_threads;
use crate::{Draws, Error};
use layout::{Variable, variables};

/// The values in a chunk, unless one draw of every chain has more.
const CHUNK: usize = 1 << 20;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Writes the draws to a new folder.
///
/// # Errors
///
/// If the chains differ in length, or `path` exists or cannot be written. A store that could not
/// be finished is removed.
pub fn write(draws: &Draws, path: impl AsRef<Path>) -> Result<(), Error> {
    create(draws, None, path.as_ref())
}

/// Also writes each observation's log likelihood at each draw, for ArviZ's `loo`.
///
/// # Errors
///
/// As for [`write()`], or if `log_likelihood` has other chain lengths than `draws`.
pub fn write_with_log_likelihood(
    draws: &Draws,
    log_likelihood: &Draws,
    path: impl AsRef<Path>,
) -> Result<(), Error> {
    if log_likelihood.chain_lengths() != draws.chain_lengths() {
        return Err(Error::DifferentDraws {
            lengths: log_likelihood.chain_lengths().to_vec(),
            expected: draws.chain_lengths().to_vec(),
        });
    }
    create(draws, Some(log_likelihood), path.as_ref())
}

fn create(draws: &Draws, log_likelihood: Option<&Draws>, path: &Path) -> Result<(), Error> {
    let length = common_length(draws.chain_lengths())?;
    let failed = |source| Error::Write {
        path: path.into(),
        source,
    };
    fs::create_dir(path).map_err(failed)?;
    fill(draws, log_likelihood, length, path).map_err(|error| {
        drop(fs::remove_dir_all(path));
        failed(io::Error::other(error))
    })
}

fn fill(draws: &Draws, log_likelihood: Option<&Draws>, length: usize, path: &Path) -> Outcome {
    let store = Arc::new(FilesystemStore::new(path)?);
    let group = |name, draws| Group {
        store: &store,
        name,
        draws,
        length,
    };
    let (own_likelihood, posterior): (Vec<&str>, Vec<&str>) =
        names(draws.names()).partition(|name| log_likelihood.is_none() && stem(name) == "log_lik");
    group("posterior", draws).write(variables(&posterior))?;
    match log_likelihood {
        Some(given) => group("log_likelihood", given)
            .write(variables(&Vec::from_iter(names(given.names()))))?,
        None => group("log_likelihood", draws).write(variables(&own_likelihood))?,
    }
    group("sample_stats", draws).write(statistics(draws))?;
    // The root is last, so that a store cut short by a crash does not open. It lists every node,
    // without which xarray warns.
    let mut root = GroupBuilder::new().build(Arc::clone(&store), "/")?;
    root.store_metadata()?;
    let nodes = Node::open(&store, "/")?.consolidate_metadata();
    root.set_consolidated_metadata(nodes.map(|metadata| ConsolidatedMetadata {
        metadata,
        ..Default::default()
    }));
    Ok(root.store_metadata()?)
}

fn names(names: &[String]) -> impl Iterator<Item = &str> {
    names.iter().map(String::as_str)
}

fn statistics(draws: &Draws) -> Vec<Variable<'_>> {
    let mut statistics = variables(&Vec::from_iter(names(draws.statistic_names())));
    for statistic in &mut statistics {
        let renamed = match statistic.name.as_str() {
            "lp__" => "lp",
            "energy__" => "energy",
            "accept_stat__" => "acceptance_rate",
            "stepsize__" => "step_size",
            "treedepth__" => "tree_depth",
            "n_leapfrog__" => "n_steps",
            "divergent__" => "diverging",
            _ => continue,
        };
        statistic.name = renamed.into();
    }
    statistics
}

struct Group<'a> {
    store: &'a Arc<FilesystemStore>,
    name: &'a str,
    draws: &'a Draws,
    length: usize,
}

impl Group<'_> {
    fn write(&self, variables: Vec<Variable<'_>>) -> Outcome {
        if variables.is_empty() {
            return Ok(());
        }
        let mut group =
            GroupBuilder::new().build(Arc::clone(self.store), &format!("/{}", self.name))?;
        let attributes = group.attributes_mut();
        attributes.insert("inference_library".into(), "mc".into());
        attributes.insert(
            "inference_library_version".into(),
            env!("CARGO_PKG_VERSION").into(),
        );
        if self.name == "posterior" {
            let warnings = self
                .draws
                .sampler_warnings()
                .iter()
                .map(ToString::to_string);
            attributes.insert("warnings".into(), warnings.collect());
        }
        group.store_metadata()?;

        let stride = self.draws.stride() as i64;
        self.coordinate(
            "chain",
            integers(),
            Vec::from_iter(0..self.draws.chain_count() as i64),
        )?;
        self.coordinate(
            "draw",
            integers(),
            (0..self.length as i64).map(|draw| draw * stride).collect(),
        )?;
        let write = |variable: &Variable<'_>| match variable.elements[..] {
            ["divergent__"] => self.variable(variable, (data_type::bool(), false.into()), |flag| {
                flag >= 1.0
            }),
            ["treedepth__" | "n_leapfrog__"] => {
                self.variable(variable, integers(), |count| count as i64)
            }
            _ => self.variable(variable, (data_type::float64(), f64::NAN.into()), |value| {
                value
            }),
        };
        // Each file waits for the disk, so even small ones gain from threads.
        on_threads(usize::MAX, |runner| {
            runner.try_for_each(&variables, |_, variable| write(variable))
        })
    }

    fn variable<T: Element + 'static>(
        &self,
        variable: &Variable<'_>,
        kind: Kind,
        convert: impl Fn(f64) -> T,
    ) -> Outcome {
        let chains = self.draws.chain_count();
        let mut dimensions = vec![
            ("chain".to_owned(), chains),
            ("draw".to_owned(), self.length),
        ];
        for (axis, labels) in variable.axes.iter().enumerate() {
            let dimension = format!("{}_dim_{axis}", variable.name);
            let as_integer = |label: &&str| {
                label
                    .parse::<i64>()
                    .ok()
                    .filter(|index| index.to_string() == *label)
            };
            match labels.iter().map(as_integer).collect() {
                Some(indices) => self.coordinate(&dimension, integers(), indices)?,
                None => {
                    let labels = labels.iter().map(ToString::to_string).collect();
                    self.coordinate(&dimension, (data_type::string(), "".into()), labels)?;
                }
            }
            dimensions.push((dimension, labels.len()));
        }

        let columns = variable
            .elements
            .iter()
            .filter_map(|name| self.draws.columns.find(name));
        let columns: Vec<usize> = columns.collect();
        let width = columns.len();
        // Every chunk is stored whole, so they share the draws evenly.
        let chunks = self
            .length
            .div_ceil((CHUNK / (chains * width).max(1)).max(1));
        let step = self.length.div_ceil(chunks.max(1)).max(1);
        let array = self.array(&variable.name, kind, &dimensions, Some(step))?;
        let mut place = vec![0; dimensions.len()];
        for start in (0..self.length).step_by(step) {
            let (count, mut values) = (
                step.min(self.length - start),
                vec![0.0; chains * step * width],
            );
            for (chain, rows) in values.chunks_exact_mut(step * width).enumerate() {
                let (first, mut element) = (chain * self.length + start, 0);
                for run in columns.chunk_by(|a, b| a + 1 == *b) {
                    let stored = self.draws.slice(run[0]..run[0] + run.len());
                    let from = (&stored[first..], self.draws.len());
                    transpose(from, (&mut rows[element..], width), [run.len(), count]);
                    element += run.len();
                }
            }
            array.store_chunk(&place, Vec::from_iter(values.into_iter().map(&convert)))?;
            place[1] += 1;
        }
        Ok(())
    }

    fn coordinate<T: Element + 'static>(&self, name: &str, kind: Kind, values: Vec<T>) -> Outcome {
        let array = self.array(name, kind, &[(name.into(), values.len())], None)?;
        if !values.is_empty() {
            array.store_chunk(&[0], values)?;
        }
        Ok(())
    }

    /// Makes an array whose chunks span every dimension but that of the draws.
    fn array(
        &self,
        name: &str,
        (data_type, fill_value): Kind,
        dimensions: &[(String, usize)],
        draws_in_chunk: Option<usize>,
    ) -> Outcome<Array<FilesystemStore>> {
        let shape: Vec<u64> = dimensions.iter().map(|&(_, size)| size as u64).collect();
        let mut chunk: Vec<u64> = shape.iter().map(|&size| size.max(1)).collect();
        if let Some(draws) = draws_in_chunk {
            chunk[1] = draws as u64;
        }
        let array = ArrayBuilder::new(shape, chunk, data_type, fill_value)
            .dimension_names(Some(dimensions.iter().map(|(name, _)| name.as_str())))
            .build(Arc::clone(self.store), &format!("/{}/{name}", self.name))?;
        array.store_metadata()?;
        Ok(array)
    }
}

/// A type of element, and the value that stands for one not stored.
type Kind = (DataType, FillValue);

fn integers() -> Kind {
    (data_type::int64(), 0i64.into())
}
