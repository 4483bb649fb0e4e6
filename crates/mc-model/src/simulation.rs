//! Running a model forwards from draws: predictions, and pointwise likelihoods.

use std::collections::{HashMap, HashSet};

use mc_classic::run::{Settings, Workspaces, settings_methods};
use mc_classic::{Failure, Points};
use mc_diag::Draws;
use mc_simd::LANES;

use crate::compiled::{element_names, plan};
use crate::graph::{Function, Op, Table};
use crate::law::{NOISE, noise};
use crate::model::{Output, Parameter};
use crate::{CompiledModel, Error, MAX_ELEMENTS};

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

        // A point is the noise, and then every element of every parameter.
        let mut starts = vec![NOISE];
        columns
            .iter()
            .for_each(|columns| starts.push(starts[starts.len() - 1] + columns.len()));
        let (graph, dimension) = (&self.model.0.graph, starts[columns.len()]);
        let program = plan(outputs, dimension, |roots| {
            graph.rebuild(roots, |rebuild, id| match graph[id].op {
                Op::Noise => Some(rebuild.new.insert(Op::Input { start: 0 }, &[], NOISE)),
                Op::Parameter { index } => {
                    let given: Table = columns[index]
                        .iter()
                        .map(|column| f64::from(column.is_some()))
                        .collect();
                    let (draw, new) = (rebuild.copy(graph[id].args[1]), &mut rebuild.new);
                    let args = [
                        new.data(given),
                        new.insert(
                            Op::Input {
                                start: starts[index],
                            },
                            &[],
                            graph[id].len,
                        ),
                        draw,
                    ];
                    Some(new.map(Function::Select, &args))
                }
                _ => None,
            })
        });

        let mut rows = vec![0.0; count * width];
        let workspaces = Workspaces::new();
        let make = || {
            (
                program.memory(),
                vec![0.0; LANES * dimension],
                vec![0.0; LANES * width],
            )
        };
        self.settings.try_run(|runner| {
            runner.try_for_each(
                rows.chunks_mut(LANES * width).enumerate(),
                |_, (block, rows)| {
                    workspaces.with(make, |(memory, points, values)| {
                        let lanes = rows.len() / width;
                        let (points, values) = (
                            &mut points[..lanes * dimension],
                            &mut values[..lanes * width],
                        );
                        for lane in 0..lanes {
                            let point = self.point(block * LANES + lane, &columns);
                            points[lane..]
                                .iter_mut()
                                .step_by(lanes)
                                .zip(point)
                                .for_each(|(slot, value)| *slot = value);
                        }
                        program
                            .evaluate(memory, Points::new(points, dimension), [values, &mut []])
                            .map_err(as_error)?;
                        for (lane, row) in rows.chunks_exact_mut(width).enumerate() {
                            row.iter_mut()
                                .zip(values[lane..].iter().step_by(lanes))
                                .for_each(|(slot, value)| *slot = *value);
                        }
                        Ok::<_, Error>(())
                    })
                },
            )
        })?;

        let mut rest = &rows[..];
        let chains = lengths
            .iter()
            .filter_map(|length| rest.split_off(..length * width));
        Ok(Draws::new(names, chains).expect("the names are checked and the rows are whole"))
    }

    fn point(&self, draw: usize, columns: &[Vec<Option<usize>>]) -> impl Iterator<Item = f64> {
        let pooled = match self.given {
            Given::Prior { .. } => None,
            Given::Posterior(draws) => Some(draws.pooled()),
        };
        let value = move |column: &Option<usize>| {
            pooled
                .zip(*column)
                .map_or(0.0, |(pooled, column)| pooled[[draw, column]])
        };
        noise(self.settings.seed, draw)
            .into_iter()
            .chain(columns.iter().flatten().map(value))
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
