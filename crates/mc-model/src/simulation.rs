//! Running a model forwards from draws: predictions, and pointwise likelihoods.

use foldhash::{HashMap, HashSet};
use mc_classic::run::{Settings, Workspaces, settings_methods};
use mc_classic::{Failure, Points};
use mc_diag::Draws;
use mc_rng::SimdRng;
use mc_simd::LANES;
use ndarray::{Array2, Axis, s};

use crate::compiled::{element_names, plan};
use crate::graph::{Function, Op, Table};
use crate::model::{Output, Parameter};
use crate::program::{Memory, Program};
use crate::{CompiledModel, Error, MAX_ELEMENTS};

/// Keeps a simulation's streams apart from those of a sampler that had the same seed.
const STREAMS: u64 = u64::from_be_bytes(*b"mc-model");

/// A simulation that is ready to [`run`](Self::run); see [`CompiledModel::predictive`].
#[derive(Clone, Debug)]
#[must_use = "a simulation does nothing until it is run"]
pub struct Predictive<'a> {
    model: &'a CompiledModel,
    given: Given<'a>,
    settings: Settings,
}

/// Where the parameters come from.
#[derive(Clone, Copy, Debug)]
enum Given<'a> {
    Prior { draws: usize },
    Posterior(&'a Draws),
}

impl CompiledModel {
    /// Draws the parameters from their priors, and then everything else as in
    /// [`predictive`](Self::predictive). The result is one chain of independent draws.
    pub fn prior_predictive(&self, draws: usize) -> Predictive<'_> {
        Predictive {
            model: self,
            given: Given::Prior { draws },
            settings: Settings::default(),
        }
    }

    /// For each of `draws`, draws a replicate of every observation and a value of every
    /// [`predict`](crate::Model::predict)ion, under their names and beside the reported values.
    ///
    /// Parameters are found by name, so this model may be one for new rows: build it as before,
    /// with `predict` in place of `observe`. A group that the draws lack is a new one, and its
    /// element is drawn from its prior, given the other parameters.
    ///
    /// Replicates are truncated like the data but not censored. Data that serve as predictors,
    /// such as lagged values, stay as they were.
    pub fn predictive<'a>(&'a self, draws: &'a Draws) -> Predictive<'a> {
        Predictive {
            model: self,
            given: Given::Posterior(draws),
            settings: Settings::default(),
        }
    }

    /// The log likelihood of each observation at each of `draws`, under the observation's name.
    ///
    /// Its [`pooled`](Draws::pooled) array is what leave-one-out cross-validation takes. For
    /// held-out rows, call it on a model that observes those.
    ///
    /// # Errors
    ///
    /// As for [`Predictive::run`], or if the model observes nothing.
    pub fn log_likelihood(&self, draws: &Draws) -> Result<Draws, Error> {
        let likelihoods = &self.0.record.likelihoods;
        if likelihoods.iter().all(|output| output.len() == 0) {
            return Err(Error::Unsupported {
                variable: "the model".into(),
                reason: "observes nothing, so it has no likelihood",
            });
        }
        self.predictive(draws).evaluate(likelihoods, false)
    }
}

impl Predictive<'_> {
    settings_methods!(settings);

    /// Runs the simulation. The result has the chains of the given draws.
    ///
    /// # Errors
    ///
    /// If the draws lack a parameter, a prior that is needed has no sampler, a law's arguments
    /// leave its range, or the result would have more than [`MAX_ELEMENTS`] values.
    pub fn run(&self) -> Result<Draws, Error> {
        let record = &self.model.0.record;
        self.evaluate(&[&record.reported[..], &record.simulated].concat(), true)
    }

    /// For each element of each parameter, its column of the given draws.
    fn columns(&self, may_draw: bool) -> Result<Vec<Vec<Option<usize>>>, Error> {
        let record = &self.model.0.record;
        let names = match self.given {
            Given::Prior { .. } => &[],
            Given::Posterior(draws) => draws.names(),
        };
        let known: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let stems: HashSet<&str> = names
            .iter()
            .filter_map(|name| Some(name.split_once('[')?.0))
            .collect();
        let find = |Parameter {
                        output,
                        block,
                        obstacle,
                        fills_gaps,
                        ..
                    }: &Parameter| {
            let columns: Vec<_> = output
                .element_names()
                .map(|name| known.get(&*name).copied())
                .collect();
            let Some(missing) = columns.iter().position(Option::is_none) else {
                return Ok(columns);
            };
            let whole_blocks = columns.chunks(*block).all(|block| {
                block
                    .iter()
                    .all(|column| column.is_some() == block[0].is_some())
            });
            let grouped = output.axes.iter().any(|axis| axis.labels.is_some())
                && (*fills_gaps || stems.contains(&*output.name));
            if matches!(self.given, Given::Posterior(_)) && !(may_draw && grouped && whole_blocks) {
                return Err(Error::MissingParameter {
                    name: output.element_names().nth(missing).unwrap_or_default(),
                });
            }
            let own_prior = record.own_prior.as_ref().map(|name| {
                (
                    name,
                    "is a prior term of your own, so nothing can be drawn from the prior",
                )
            });
            match obstacle.map(|reason| (&output.name, reason)).or(own_prior) {
                Some((name, reason)) => Err(Error::Unsupported {
                    variable: format!("`{name}`"),
                    reason,
                }),
                None => Ok(columns),
            }
        };
        record.parameters.iter().map(find).collect()
    }

    fn evaluate(&self, outputs: &[Output], may_draw: bool) -> Result<Draws, Error> {
        let lengths = match self.given {
            Given::Prior { draws } => vec![draws],
            Given::Posterior(draws) => draws.chain_lengths().to_vec(),
        };
        let (count, width) = (
            lengths.iter().sum::<usize>(),
            outputs.iter().map(Output::len).sum::<usize>(),
        );
        if count.saturating_mul(width) > MAX_ELEMENTS {
            let variable = format!("the result, of {count} draws of {width} values,");
            return Err(Error::Size {
                variable,
                len: count.saturating_mul(width),
                limit: MAX_ELEMENTS,
            });
        }
        let (names, columns) = (element_names(outputs)?, self.columns(may_draw)?);

        let program = self.program(outputs, &columns);
        let values = self.fill(&program, &columns.concat(), count)?;
        let draws = Draws::from_columns(names, &lengths, values.into_raw_vec_and_offset().0);
        Ok(draws.expect("the names are checked and the columns are whole"))
    }

    /// The program whose point is every element of every parameter. It draws those that have no
    /// column.
    fn program(&self, outputs: &[Output], columns: &[Vec<Option<usize>>]) -> Program {
        let mut starts = vec![0];
        columns
            .iter()
            .for_each(|columns| starts.push(starts[starts.len() - 1] + columns.len()));
        let graph = &self.model.0.graph;
        plan(outputs, starts[columns.len()], |roots| {
            graph.rebuild(roots, |rebuild, id| {
                let Op::Parameter { index } = graph[id].op else {
                    return None;
                };
                let is_given: Table = columns[index]
                    .iter()
                    .map(|column| f64::from(column.is_some()))
                    .collect();
                let (draw, new) = (rebuild.copy(graph[id].args[1]), &mut rebuild.new);
                let given = new.insert(
                    Op::Input {
                        start: starts[index],
                    },
                    &[],
                    graph[id].len,
                );
                let is_given = new.data(is_given);
                Some(new.map(Function::Select, &[is_given, given, draw]))
            })
        })
    }

    /// A row for each of the program's outputs, and a column for each of `count` draws.
    fn fill(
        &self,
        program: &Program,
        columns: &[Option<usize>],
        count: usize,
    ) -> Result<Array2<f64>, Error> {
        let width = program.outputs();
        // A task is long enough to pay for its stream. That does not depend on the threads.
        let task = (8192 / width)
            .max(count / 64)
            .clamp(1, 1024)
            .next_multiple_of(LANES);
        let mut settings = self.settings.clone();
        settings.threads = settings.threads.or((count <= task).then_some(1));
        let (mut results, workspaces) = (Array2::zeros((width, count)), Workspaces::new());
        let make = || {
            (
                Memory::default(),
                vec![0.0; LANES * columns.len()],
                vec![0.0; LANES * width],
            )
        };
        settings.try_run(|runner| {
            let tasks = results.axis_chunks_iter_mut(Axis(1), task).enumerate();
            runner.try_for_each(tasks, |_, (number, mut results)| {
                workspaces.with(make, |(memory, points, values)| {
                    memory.rng = Some(Box::new(SimdRng::stream(
                        self.settings.seed,
                        &[STREAMS, number as u64],
                    )));
                    let count = results.ncols();
                    let rows = results
                        .rows_mut()
                        .into_iter()
                        .map(|row| row.into_slice().expect("the rows are contiguous"));
                    let mut rows: Vec<&mut [f64]> = rows.collect();
                    for first in (0..count).step_by(LANES) {
                        let lanes = LANES.min(count - first);
                        let (points, values) = (
                            &mut points[..lanes * columns.len()],
                            &mut values[..lanes * width],
                        );
                        self.copy_given(number * task + first, columns, points);
                        let points = Points::new(points, columns.len());
                        program
                            .evaluate(memory, points, [values, &mut []])
                            .map_err(as_error)?;
                        for (row, values) in rows.iter_mut().zip(values.chunks_exact(lanes)) {
                            match values.first_chunk::<LANES>() {
                                Some(whole) => row[first..][..LANES].copy_from_slice(whole),
                                None => row[first..].copy_from_slice(values),
                            }
                        }
                    }
                    Ok::<_, Error>(())
                })
            })
        })?;
        Ok(results)
    }

    /// Copies the given draws from number `first` on to `points`, coordinate by coordinate.
    fn copy_given(&self, first: usize, columns: &[Option<usize>], points: &mut [f64]) {
        let Given::Posterior(draws) = self.given else {
            return;
        };
        let lanes = points.len() / columns.len();
        let given = draws.pooled().slice_move(s![first..first + lanes, ..]);
        for (coordinate, column) in points.chunks_exact_mut(lanes).zip(columns) {
            if let Some(column) = *column {
                coordinate
                    .iter_mut()
                    .enumerate()
                    .for_each(|(lane, slot)| *slot = given[[lane, column]]);
            }
        }
    }
}

/// A failed draw carries its own error.
fn as_error(failure: Failure) -> Error {
    failure
        .cause()
        .downcast_ref()
        .cloned()
        .unwrap_or(Error::Function(failure))
}
