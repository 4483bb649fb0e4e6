//! The model being written: its graph, its names and its first mistake.

mod arrays;
mod record;
mod statements;

use std::cell::{OnceCell, RefCell, RefMut};
use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
pub use record::{Output, Parameter, Record};

use crate::graph::{Graph, Id};
use crate::var::{Origin, Shape, Side, Source};
use crate::{Axis, CompiledModel, Error, MAX_ELEMENTS, Operand, Var};

/// A Bayesian model being written. [`compile`](Self::compile) turns it into a target.
///
/// Its methods return no `Result`, so that the code reads like the mathematics. The model keeps
/// the first mistake, and `compile` returns it.
#[derive(Default)]
pub struct Model {
    graph: RefCell<Graph>,
    record: RefCell<Record>,
    names: RefCell<Names>,
    labels: RefCell<Vec<Arc<[String]>>>,
    error: OnceCell<Error>,
}

#[derive(Default)]
struct Names {
    list: Vec<String>,
    taken: HashSet<String>,
}

impl Model {
    /// An empty model.
    pub fn new() -> Self {
        Self::default()
    }

    /// Simplifies the density, derives its gradient and plans how to evaluate both.
    ///
    /// # Errors
    ///
    /// The first mistake made in writing the model, or if it has no parameters.
    pub fn compile(&self) -> Result<CompiledModel, Error> {
        match self.error.get() {
            Some(error) => Err(error.clone()),
            None => CompiledModel::new(&self.graph.borrow(), self.record.borrow().clone()),
        }
    }

    pub(crate) fn graph(&self) -> RefMut<'_, Graph> {
        self.graph.borrow_mut()
    }

    /// Keeps the first mistake, and gives a variable to carry on with.
    pub(crate) fn fail(&self, error: Error) -> Var<'_> {
        self.error.get_or_init(|| error);
        self.unnamed(Id::ZERO, Shape::Scalar)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.error.get().is_some()
    }

    pub(crate) fn unnamed(&self, id: Id, shape: Shape) -> Var<'_> {
        Var {
            model: self,
            id,
            shape,
            origin: Origin::Unnamed,
        }
    }

    pub(crate) fn number(&self, value: f64) -> Var<'_> {
        let id = self.graph().number(value);
        self.unnamed(id, Shape::Scalar)
    }

    /// An operand as a variable of this model. `subject` says what messages call it.
    pub(crate) fn adopt<'m>(
        &'m self,
        operand: Operand<'_>,
        subject: &dyn Fn() -> String,
    ) -> Var<'m> {
        let var = match operand.0 {
            Source::Var(Var {
                model,
                id,
                shape,
                origin,
            }) if std::ptr::eq(model, self) => {
                return Var {
                    model: self,
                    id,
                    shape,
                    origin,
                };
            }
            Source::Var(foreign) => {
                let error = Error::ForeignVariable {
                    variable: foreign.describe(),
                };
                foreign.model.fail(error.clone());
                return self.fail(error);
            }
            Source::Ragged([first, later]) => {
                let got = format!("rows of {first} and of {later}");
                return self.fail(Error::Shape {
                    operation: subject(),
                    needs: "rows of one length",
                    got,
                });
            }
            Source::Data(table, _) if table.len() > MAX_ELEMENTS => {
                return self.fail(Error::Size {
                    variable: subject(),
                    len: table.len(),
                    limit: MAX_ELEMENTS,
                });
            }
            Source::Number(value) => self.number(value),
            Source::Data(table, shape) => {
                let id = self.graph().data(table);
                self.unnamed(id, shape)
            }
        };
        if self.graph().facts(var.id).undefined {
            var.require(subject, "a number", |value| !value.is_nan());
        }
        var
    }

    /// Takes a name for a new variable.
    fn claim(&self, name: &str) -> Origin {
        let mut names = self.names.borrow_mut();
        if name.is_empty() || name.contains('[') || name.ends_with("__") {
            self.fail(Error::InvalidName { name: name.into() });
        } else if !names.taken.insert(name.into()) {
            self.fail(Error::RepeatedName { name: name.into() });
        }
        names.list.push(name.into());
        Origin::Named(names.list.len() as u32 - 1)
    }

    pub(crate) fn name(&self, place: u32) -> String {
        self.names.borrow().list[place as usize].clone()
    }

    pub(crate) fn labels(&self, place: u32) -> Arc<[String]> {
        Arc::clone(&self.labels.borrow()[place as usize])
    }

    fn side(&self, axis: Axis) -> Side {
        let mut known = self.labels.borrow_mut();
        let labels = axis.labels.map(|labels| {
            known
                .iter()
                .position(|other| *other == labels)
                .unwrap_or_else(|| {
                    known.push(labels);
                    known.len() - 1
                }) as u32
        });
        Side {
            len: axis.len,
            labels,
        }
    }

    fn output(&self, name: &str, var: Var<'_>) -> Output {
        // After a mistake, labels may be another model's.
        let shape = if self.has_failed() {
            Shape::Scalar
        } else {
            var.shape
        };
        let axis = |side: Side| Axis {
            len: side.len,
            labels: side.labels.map(|place| self.labels(place)),
        };
        Output {
            name: name.into(),
            id: var.id,
            axes: shape.sides().into_iter().map(axis).collect(),
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Model")
            .field("names", &self.names.borrow().list)
            .field("error", &self.error.get())
            .finish_non_exhaustive()
    }
}
