//! The compiled model, as a target for samplers.

use std::fmt;
use std::sync::Arc;

use mc_classic::{Failure, GradientTarget, Points, Target};
use mc_simd::LANES;

use crate::graph::{Graph, Id, Op};
use crate::model::{Output, Record};
use crate::program::{Memory, Program};
use crate::{Error, MAX_ELEMENTS, derivative, optimise};

/// A model ready to be sampled: a [`GradientTarget`] that evaluates eight points at once.
///
/// Its points are unconstrained, and its log density includes the Jacobians and every
/// normalising constant, so that it integrates to the evidence. It is −∞ where a law's argument is
/// out of range or the arithmetic gives no finite value. It reports each parameter on its natural scale, and
/// each value given to [`Model::report`](crate::Model::report).
///
/// It owns its data, and is cheap to clone.
#[derive(Clone)]
pub struct CompiledModel(pub(crate) Arc<Compiled>);

pub struct Compiled {
    /// The model as it was written, from which simulations are planned.
    pub graph: Graph,
    pub record: Record,
    names: Vec<String>,
    density: Program,
    gradient: Program,
    report: Program,
}

/// One worker's memory for a [`CompiledModel`].
#[derive(Clone)]
pub struct Workspace {
    density: Memory,
    gradient: Memory,
    report: Memory,
}

/// What `roots` need, with each parameter as a function of the unconstrained point.
fn from_point(graph: &Graph, roots: &mut [Id]) -> Graph {
    graph.rebuild(roots, |rebuild, id| {
        matches!(graph[id].op, Op::Parameter { .. }).then(|| rebuild.copy(graph[id].args[0]))
    })
}

/// The program for some outputs, which `resolve` frees of parameter nodes.
pub fn plan(
    outputs: &[Output],
    dimension: usize,
    resolve: impl FnOnce(&mut [Id]) -> Graph,
) -> Program {
    let mut roots: Vec<Id> = outputs.iter().map(|output| output.id).collect();
    let graph = optimise::restructure(resolve(&mut roots), &mut roots);
    let graph = optimise::fuse(&graph, &mut roots);
    let outputs: Vec<_> = roots
        .into_iter()
        .zip(outputs.iter().map(Output::len))
        .collect();
    Program::new(&graph, dimension, &outputs)
}

pub fn element_names(outputs: &[Output]) -> Result<Vec<String>, Error> {
    let names: Vec<String> = outputs.iter().flat_map(Output::element_names).collect();
    match mc_diag::check_names(&names) {
        Err(mc_diag::Error::RepeatedName { name }) => Err(Error::RepeatedName { name }),
        _ => Ok(names),
    }
}

/// The programs for the density alone and with its gradient. They share one graph, and so their
/// densities have the same bits.
fn plan_density(graph: &Graph, record: &Record) -> [Program; 2] {
    let mut terms = record.terms.clone();
    let mut graph = optimise::restructure(from_point(graph, &mut terms), &mut terms);
    // Constants first, so that they fold into one.
    terms.sort_by_key(|&term| !graph.is_fixed(term));
    let density = terms
        .into_iter()
        .fold(Id::ZERO, |sum, term| graph.add(sum, term));
    let gradients = derivative::gradients(&mut graph, density);

    let (mut roots, mut lengths) = (vec![density], vec![1]);
    for coordinates in record
        .parameters
        .iter()
        .map(|parameter| &parameter.coordinates)
    {
        roots.push(
            gradients
                .get(&coordinates.start)
                .copied()
                .unwrap_or(Id::ZERO),
        );
        lengths.push(coordinates.len());
    }
    let graph = optimise::fuse(&graph, &mut roots);
    let outputs: Vec<_> = roots.into_iter().zip(lengths).collect();
    [&outputs[..1], &outputs].map(|outputs| Program::new(&graph, record.dimension(), outputs))
}

impl CompiledModel {
    pub(crate) fn new(graph: &Graph, record: Record) -> Result<Self, Error> {
        if record.dimension() == 0 {
            return Err(Error::NoParameters);
        }
        let [density, gradient] = plan_density(graph, &record);
        let report = plan(&record.reported, record.dimension(), |roots| {
            from_point(graph, roots)
        });
        let len = density.rows() + gradient.rows() + report.rows().max(report.outputs());
        if len > MAX_ELEMENTS {
            let variable = "the vectors that an evaluation keeps".into();
            return Err(Error::Size {
                variable,
                len,
                limit: MAX_ELEMENTS,
            });
        }
        let names = element_names(&record.reported)?;
        let outputs = [&record.reported, &record.likelihoods, &record.simulated]
            .into_iter()
            .flatten();
        let graph = graph.pruned(&outputs.map(|output| output.id).collect::<Vec<_>>());
        Ok(Self(Arc::new(Compiled {
            graph,
            record,
            names,
            density,
            gradient,
            report,
        })))
    }
}

/// Puts a point outside the support if its density is NaN, or is infinite because a parameter
/// was rounded onto a pole at its bound.
fn finite_or_outside(log_densities: &mut [f64]) {
    for value in log_densities {
        *value = if value.is_finite() {
            *value
        } else {
            f64::NEG_INFINITY
        };
    }
}

impl Target for CompiledModel {
    type Workspace = Workspace;

    fn dimension(&self) -> usize {
        self.0.record.dimension()
    }

    fn workspace(&self) -> Workspace {
        Workspace {
            density: Memory::default(),
            gradient: Memory::default(),
            report: Memory::default(),
        }
    }

    fn log_density(
        &self,
        workspace: &mut Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
    ) -> Result<(), Failure> {
        let outcome =
            self.0
                .density
                .evaluate(&mut workspace.density, points, [log_densities, &mut []]);
        finite_or_outside(log_densities);
        outcome
    }

    fn lanes(&self) -> usize {
        LANES
    }

    fn outputs(&self) -> usize {
        self.0.names.len()
    }

    fn output_names(&self) -> Vec<String> {
        self.0.names.clone()
    }

    fn report(&self, workspace: &mut Workspace, points: Points<'_>, values: &mut [f64]) {
        // What depends on a function that failed is NaN, which is all that can be reported.
        self.0
            .report
            .evaluate(&mut workspace.report, points, [values, &mut []])
            .ok();
    }
}

impl GradientTarget for CompiledModel {
    fn log_density_and_gradient(
        &self,
        workspace: &mut Workspace,
        points: Points<'_>,
        log_densities: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), Failure> {
        let outcome =
            self.0
                .gradient
                .evaluate(&mut workspace.gradient, points, [log_densities, gradients]);
        finite_or_outside(log_densities);
        outcome
    }
}

impl fmt::Debug for CompiledModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reported: Vec<_> = self
            .0
            .record
            .reported
            .iter()
            .map(|output| &output.name)
            .collect();
        formatter
            .debug_struct("CompiledModel")
            .field("dimension", &self.dimension())
            .field("reported", &reported)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Workspace").finish_non_exhaustive()
    }
}
