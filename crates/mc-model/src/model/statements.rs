//! Parameters, observations, and the other statements that make up a model.

use super::{Model, Parameter};
use crate::graph::{Id, Op, Reduction};
use crate::law::Site;
use crate::var::Shape;
use crate::{Axis, Error, Law, MAX_DIMENSION, Operand, Var};

/// # Statements
///
/// Each takes a name, which no other may have.
impl Model {
    /// A parameter with this prior, whose support becomes its constraint.
    ///
    /// It is a scalar, unless the prior's arguments are vectors or matrices.
    pub fn sample(&self, name: &str, prior: Law<'_>) -> Var<'_> {
        self.parameter(&self.site(name, prior.shape()), &prior)
    }

    /// A vector parameter, with a length or with an element for each of some [`Groups`](crate::Groups).
    ///
    /// The elements are independent, unless the prior is [`ordered`](Law::ordered) or is a law of
    /// vectors such as [`dirichlet`](crate::laws::dirichlet).
    pub fn sample_vector(&self, name: &str, len: impl Into<Axis>, prior: Law<'_>) -> Var<'_> {
        self.parameter(
            &self.site(name, Shape::Vector(self.side(len.into()))),
            &prior,
        )
    }

    /// A matrix parameter. A law of vectors applies to each row.
    pub fn sample_matrix(
        &self,
        name: &str,
        rows: impl Into<Axis>,
        columns: impl Into<Axis>,
        prior: Law<'_>,
    ) -> Var<'_> {
        let shape = Shape::Matrix(self.side(rows.into()), self.side(columns.into()));
        self.parameter(&self.site(name, shape), &prior)
    }

    /// States that `data` were drawn from `law`.
    ///
    /// Each element, or each row under a law of vectors, is one observation in
    /// [`log_likelihood`](crate::CompiledModel::log_likelihood). After a loop, observe everything
    /// at once with arguments from [`stack`](Self::stack), which is also faster.
    pub fn observe<'a>(&self, name: &str, data: impl Into<Operand<'a>>, law: Law<'_>) {
        let site = self.site(name, Shape::Scalar);
        let data = self.adopt(data.into(), &|| site.subject());
        self.observation(
            &Site {
                shape: data.shape,
                ..site
            },
            data,
            &law,
        );
    }

    /// States that a vector with gaps was drawn from `law`, and returns it complete.
    ///
    /// Each `None` becomes a parameter, named by its row counted from 1, so the law must be
    /// continuous. This suits a predictor. A row whose *outcome* is missing says nothing about the
    /// parameters: leave it out, and [`predict`](Self::predict) it.
    ///
    /// In a model for new rows, use another name than in the fit. The gaps are then drawn from
    /// `law`, and not mistaken for the fit's rows of the same number.
    pub fn impute(&self, name: &str, data: &[Option<f64>], law: Law<'_>) -> Var<'_> {
        let site = self.site(name, Shape::vector(data.len()));
        let known = self.adopt(
            data.iter()
                .map(|value| value.unwrap_or(0.0))
                .collect::<Vec<_>>()
                .into(),
            &|| site.subject(),
        );
        let (present, missing): (Vec<usize>, Vec<usize>) =
            (0..data.len()).partition(|&row| data[row].is_some());
        let part = |rows: &'_ [usize]| {
            let labels = Some(rows.iter().map(|row| (row + 1).to_string()).collect());
            Site {
                shape: Shape::Vector(self.side(Axis {
                    len: rows.len(),
                    labels,
                })),
                part_of: Some((site.shape, rows.to_vec())),
                ..site.clone()
            }
        };
        let gaps = self.parameter(&part(&missing), &law);
        let observed = part(&present);
        self.observation(
            &observed,
            Var {
                shape: observed.shape,
                ..known.take(&present)
            },
            &law,
        );
        let mut places = vec![0; data.len()];
        for (place, &row) in missing.iter().enumerate() {
            places[row] = place + 1;
        }
        Var {
            origin: site.origin,
            ..known + self.concat([self.number(0.0), gaps]).take(&places)
        }
    }

    /// Names a derived value, so that it comes back with each draw.
    pub fn report<'a>(&self, name: &str, value: impl Into<Operand<'a>>) -> Var<'_> {
        let value = self.named(name, value.into());
        let output = self.output(name, value);
        let mut record = self.record.borrow_mut();
        match self.graph().facts(value.id).random {
            true => record.simulated.push(output),
            false => record.reported.push(output),
        }
        value
    }

    /// An outcome that was not observed, such as that of a new row. It has the shape of the law's
    /// arguments.
    ///
    /// It adds nothing to the density. It is drawn by
    /// [`predictive`](crate::CompiledModel::predictive), as are the predictions and reported values
    /// that depend on it.
    pub fn predict(&self, name: &str, law: Law<'_>) -> Var<'_> {
        let site = self.site(name, law.shape());
        let draw = law.draw(&site).unwrap_or_else(|reason| site.refuse(reason));
        self.record
            .borrow_mut()
            .simulated
            .push(self.output(name, draw));
        Var {
            origin: site.origin,
            ..draw
        }
    }

    /// Adds a likelihood of your own: one log density for each observation.
    pub fn add_log_likelihood<'a>(&self, name: &str, terms: impl Into<Operand<'a>>) {
        let terms = self.named(name, terms.into());
        self.add_terms(name, terms);
        self.record
            .borrow_mut()
            .likelihoods
            .push(self.output(name, terms));
    }

    /// Adds terms of your own to the log prior, such as a penalty.
    ///
    /// The prior then has no sampler, so nothing can be drawn from it.
    pub fn add_log_prior<'a>(&self, name: &str, terms: impl Into<Operand<'a>>) {
        self.add_terms(name, self.named(name, terms.into()));
        self.record.borrow_mut().own_prior = Some(name.into());
    }

    /// The log density of `law` at each element of `value`, to build terms of your own from. It
    /// adds nothing to the model.
    pub fn log_density<'a>(&self, value: impl Into<Operand<'a>>, law: Law<'_>) -> Var<'_> {
        let value = self.adopt(value.into(), &|| "the value given to `log_density`".into());
        let mut site = Site {
            model: self,
            name: "log_density",
            origin: value.origin,
            shape: value.shape,
            part_of: None,
        };
        site.shape = value.shape.broadcast(law.shape()).unwrap_or(value.shape);
        law.log_density(&site, value.stretched(site.shape).unwrap_or(value))
    }

    fn site<'n>(&self, name: &'n str, shape: Shape) -> Site<'_, 'n> {
        Site {
            model: self,
            name,
            origin: self.claim(name),
            shape,
            part_of: None,
        }
    }

    fn named(&self, name: &str, value: Operand<'_>) -> Var<'_> {
        let value = self.adopt(value, &|| format!("`{name}`"));
        self.check_defined(name, value);
        Var {
            origin: self.claim(name),
            ..value
        }
    }

    fn check_defined(&self, name: &str, value: Var<'_>) {
        if self.graph().facts(value.id).undefined {
            let reason =
                "is NaN whatever the parameters are: a function was given data outside its domain";
            self.fail(Error::Unsupported {
                variable: format!("`{name}`"),
                reason,
            });
        }
    }

    fn add_terms(&self, name: &str, terms: Var<'_>) {
        self.check_defined(name, terms);
        if self.graph().facts(terms.id).random {
            let reason = "depends on a prediction, which cannot be part of the density; use `sample` for an unknown";
            self.fail(Error::Unsupported {
                variable: format!("`{name}`"),
                reason,
            });
        }
        self.record
            .borrow_mut()
            .terms
            .push(terms.reduce(Reduction::Total).id);
    }

    fn parameter<'m>(&'m self, site: &Site<'m, '_>, prior: &Law<'_>) -> Var<'m> {
        let start = self.record.borrow().dimension();
        let len = start.saturating_add(site.shape.len());
        if len > MAX_DIMENSION {
            let variable = format!("the parameters up to {}", site.subject());
            return self.fail(Error::Size {
                variable,
                len,
                limit: MAX_DIMENSION,
            });
        }
        let mut labels = site
            .shape
            .sides()
            .into_iter()
            .filter_map(|side| side.labels);
        if labels.any(|place| !self.has_failed() && self.labels(place).iter().any(String::is_empty))
        {
            site.refuse("has a group whose label is empty; leave out the rows that have none");
        }
        let constraint = prior.constraint(site);
        let free = constraint.free_shape(site.shape);
        let blank = Var {
            origin: site.origin,
            ..self.unnamed(Id::ZERO, site.shape)
        };
        let input = Var::derive(&[blank], free, |graph| {
            graph.insert(Op::Input { start }, &[], free.len())
        });
        let (natural, ln_jacobian) = constraint.apply(input, site.shape);
        let draw = prior.draw(site);

        let index = self.record.borrow().parameters.len();
        let args = [natural.id, draw.map_or(natural.id, |draw| draw.id)];
        let value = Var::derive(&[blank], site.shape, |graph| {
            graph.insert(Op::Parameter { index }, &args, site.shape.len())
        });
        let value = Var {
            origin: site.origin,
            ..value
        };
        self.add_terms(site.name, ln_jacobian);
        self.add_terms(site.name, prior.log_density_inside(site, value));

        let output = self.output(site.name, value);
        let mut record = self.record.borrow_mut();
        record.reported.push(output.clone());
        let coordinates = start..start + free.len();
        record.parameters.push(Parameter {
            output,
            coordinates,
            block: prior.block(site.shape),
            obstacle: draw.err(),
            fills_gaps: site.part_of.is_some(),
        });
        value
    }

    fn observation<'m>(&'m self, site: &Site<'m, '_>, data: Var<'m>, law: &Law<'_>) {
        if !data.is_fixed() {
            site.refuse("must be data; for a function of parameters, use `log_density` and `add_log_likelihood`");
        }
        data.require(&|| site.subject(), "finite", f64::is_finite);
        let data = Var {
            origin: site.origin,
            ..data
        };
        law.check_data(site, data);
        let terms = law.log_density(site, data);
        self.add_terms(site.name, terms);
        let replicate = law.draw(site).unwrap_or_else(|reason| site.refuse(reason));
        let mut record = self.record.borrow_mut();
        record.likelihoods.push(self.output(site.name, terms));
        record.simulated.push(self.output(
            site.name,
            Var {
                shape: data.shape,
                ..replicate
            },
        ));
    }
}
