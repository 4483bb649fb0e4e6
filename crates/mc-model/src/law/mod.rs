//! Priors and likelihoods.

pub mod categories;
mod constraint;
pub mod continuous;
pub mod counts;
mod draw;
mod family;
pub mod joint;
mod scalar;
mod site;
mod tails;

use constraint::Constraint;
use family::Family;
use joint::{Joint, Outcome};
use scalar::{Scalar, require_room};
use site::Rule;
pub use site::Site;

use crate::var::Shape;
use crate::{Condition, Operand, Var};

/// A distribution with its arguments, for use as a prior or a likelihood. The functions in
/// [`laws`](crate::laws) make one.
///
/// Arguments broadcast to the shape of the variable that has the law. Fixed ones are checked when
/// the law is used. Where one that depends on parameters is out of range, the density is zero.
#[derive(Clone, Debug)]
#[must_use = "a law does nothing until a statement of the model uses it"]
pub struct Law<'m> {
    kind: Kind<'m>,
    args: Vec<Operand<'m>>,
    bounds: Vec<[Operand<'m>; 2]>,
    censoring: Vec<(Censoring, Operand<'m>)>,
    ordered: bool,
}

#[derive(Clone, Debug)]
enum Kind<'m> {
    Flat,
    Scalar(&'static Family),
    Joint(&'static Joint),
    /// The components. The law's arguments are their weights.
    Mixture(Vec<Law<'m>>),
}

#[derive(Clone, Copy, Debug)]
enum Censoring {
    Left,
    Right,
    Interval,
}

/// The improper prior with density 1, on the whole line unless you give it bounds.
pub fn flat<'m>() -> Law<'m> {
    Law::new(Kind::Flat, [])
}

/// Each element comes from one of the laws of numbers, picked by weights that are scaled to sum
/// to 1.
///
/// ```
/// # use mc_model::prelude::*;
/// # let m = Model::new();
/// let rate = m.sample("rate", exponential(0.1));
/// let zero = m.sample("zero", beta(1.0, 1.0));
/// // `bernoulli(0.0)` is always 0, so these counts are zero-inflated.
/// m.observe("y", [0, 0, 7, 0, 4], mixture([(zero, bernoulli(0.0)), (1.0 - zero, poisson(rate))]));
/// # m.compile()?;
/// # Ok::<(), mc_model::Error>(())
/// ```
pub fn mixture<'m>(
    components: impl IntoIterator<Item = (impl Into<Operand<'m>>, Law<'m>)>,
) -> Law<'m> {
    let (weights, laws): (Vec<_>, _) = components
        .into_iter()
        .map(|(weight, law)| (weight.into(), law))
        .unzip();
    Law::new(Kind::Mixture(laws), weights)
}

/// # Truncation, order and censoring
///
/// These apply to the laws of one number, but not to a mixture as a whole.
impl<'m> Law<'m> {
    fn new(kind: Kind<'m>, args: impl Into<Vec<Operand<'m>>>) -> Self {
        Self {
            kind,
            args: args.into(),
            bounds: Vec::new(),
            censoring: Vec::new(),
            ordered: false,
        }
    }

    /// Truncates the law to values from `lower` to `upper`, both included, and scales it to
    /// integrate to 1 again; [`flat`] keeps its density of 1.
    ///
    /// The bounds may depend on parameters, unless the law is of counts. Fixed ones may be
    /// infinite.
    pub fn between(mut self, lower: impl Into<Operand<'m>>, upper: impl Into<Operand<'m>>) -> Self {
        self.bounds.push([lower.into(), upper.into()]);
        self
    }

    /// [`between`](Self::between) with no upper bound.
    pub fn above(self, lower: impl Into<Operand<'m>>) -> Self {
        self.between(lower, f64::INFINITY)
    }

    /// [`between`](Self::between) with no lower bound.
    pub fn below(self, upper: impl Into<Operand<'m>>) -> Self {
        self.between(f64::NEG_INFINITY, upper)
    }

    /// Restricts a prior to vectors, or rows, whose elements increase. They must share their
    /// bounds.
    ///
    /// If the elements have one law, the density is that of their order statistics. Otherwise it
    /// is the product of theirs, not scaled to integrate to 1.
    pub fn ordered(self) -> Self {
        Self {
            ordered: true,
            ..self
        }
    }

    /// In the rows flagged `true`, all that is known is that the outcome is at least the value
    /// given, as for a patient who left a study alive.
    pub fn right_censored(self, flags: impl Into<Operand<'m>>) -> Self {
        self.censored(Censoring::Right, flags.into())
    }

    /// In the rows flagged `true`, all that is known is that the outcome is at most the value
    /// given, as for a reading under a limit of detection.
    pub fn left_censored(self, flags: impl Into<Operand<'m>>) -> Self {
        self.censored(Censoring::Left, flags.into())
    }

    /// Each outcome lies between the value given and its `upper_ends`, which may be infinite. It
    /// is exact where the two are equal.
    pub fn interval_censored(self, upper_ends: impl Into<Operand<'m>>) -> Self {
        self.censored(Censoring::Interval, upper_ends.into())
    }

    fn censored(mut self, kind: Censoring, operand: Operand<'m>) -> Self {
        self.censoring.push((kind, operand));
        self
    }
}

impl Law<'_> {
    /// The shape that the arguments imply.
    pub(crate) fn shape(&self) -> Shape {
        let mut shapes: Vec<Shape> = self
            .args
            .iter()
            .chain(self.bounds.iter().flatten())
            .map(Operand::shape)
            .collect();
        match &self.kind {
            Kind::Joint(joint) => return (joint.shape)(&shapes),
            Kind::Mixture(laws) => shapes.extend(laws.iter().map(Law::shape)),
            _ => {}
        }
        // A mismatch is reported when the argument is used.
        shapes.into_iter().fold(Shape::Scalar, |all, shape| {
            all.broadcast(shape).unwrap_or(all)
        })
    }

    /// How many consecutive elements the law ties together.
    pub(crate) fn block(&self, shape: Shape) -> usize {
        match self.kind {
            Kind::Joint(Joint {
                outcome: Outcome::CorrelationFactor,
                ..
            }) => shape.len(),
            Kind::Joint(_) => shape.grid()[1],
            _ if self.ordered => shape.grid()[1],
            _ => 1,
        }
    }

    /// The components of a mixture, or else the law of numbers itself.
    fn scalars<'m>(&self, site: &Site<'m, '_>) -> Vec<Scalar<'m>> {
        match &self.kind {
            Kind::Scalar(family) => vec![Scalar::new(site, family, self)],
            Kind::Mixture(laws) => laws.iter().flat_map(|law| law.scalars(site)).collect(),
            Kind::Flat | Kind::Joint(_) => Vec::new(),
        }
    }

    pub(crate) fn constraint<'m>(&self, site: &Site<'m, '_>) -> Constraint<'m> {
        let scalars = self.scalars(site);
        let discrete = match self.kind {
            Kind::Joint(joint) => match joint.outcome_at(site) {
                Outcome::Simplex => return Constraint::Simplex,
                Outcome::CorrelationFactor => return Constraint::CorrelationFactor,
                outcome => outcome != Outcome::Vector,
            },
            _ => scalars.iter().any(Scalar::is_discrete),
        };
        if discrete {
            site.refuse("has a discrete prior, but parameters must be continuous; sum it out, as `mixture` does");
        } else if !self.censoring.is_empty() {
            site.refuse("is a parameter, but only data can be censored");
        }
        let widest = scalars
            .iter()
            .map(Scalar::bounds)
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let bounds = widest.unwrap_or_else(|| self.limits(site));
        require_room(site, bounds);
        if !self.ordered {
            return Constraint::Interval(bounds);
        }
        if site.shape == Shape::Scalar || !bounds.iter().all(|bound| bound.is_uniform()) {
            site.refuse(
                "is ordered, so it must be a vector or a matrix whose elements share their bounds",
            );
        }
        Constraint::Ordered(bounds)
    }

    /// Refuses data that no values of the parameters could give.
    pub(crate) fn check_data<'m>(&self, site: &Site<'m, '_>, data: Var<'m>) {
        if let Kind::Joint(joint) = self.kind {
            return joint.check_data(site, &self.args, data);
        }
        let censored = self
            .censored_rows(site, data)
            .into_iter()
            .fold(Condition(data.zeros()), |any, rows| any | rows.0);
        let rules = self
            .scalars(site)
            .into_iter()
            .map(|scalar| scalar.data_rule(data, censored));
        if let Some((rule, broken)) =
            rules.reduce(|a, b| (format!("{} or {}", a.0, b.0), a.1 & b.1))
        {
            data.forbid(&|| site.subject(), &rule, broken);
        }
    }

    /// The log density of each element of `x`, or of each row under a law of vectors.
    pub(crate) fn log_density<'m>(&self, site: &Site<'m, '_>, x: Var<'m>) -> Var<'m> {
        if self.ordered || matches!(self.kind, Kind::Flat) {
            return site.refuse("is not a parameter, but only a prior can be flat or ordered");
        }
        self.log_density_where(site, x, false)
    }

    /// The same for an `x` that meets the law's constraint.
    pub(crate) fn log_density_inside<'m>(&self, site: &Site<'m, '_>, x: Var<'m>) -> Var<'m> {
        self.log_density_where(site, x, true)
    }

    fn log_density_where<'m>(&self, site: &Site<'m, '_>, x: Var<'m>, inside: bool) -> Var<'m> {
        match &self.kind {
            Kind::Flat => x.zeros(),
            Kind::Scalar(family) => {
                let scalar = Scalar::new(site, family, self);
                let value = x.zeros() + scalar.log_density(site, self, x, inside);
                let count = site.shape.grid()[1] as f64;
                // The n! orders are equally likely, and each element carries its share of that.
                if self.ordered && scalar.is_alike() {
                    value + mc_simd::ln_gamma(count + 1.0) / count.max(1.0)
                } else {
                    value
                }
            }
            _ if self.is_modified() => site.refuse(CANNOT_MODIFY),
            Kind::Joint(joint) => joint.log_density(site, &self.args, x),
            Kind::Mixture(laws) => {
                let terms = laws
                    .iter()
                    .zip(self.weights(site))
                    .map(|(law, weight)| law.log_density(site, x) + weight.ln());
                terms.reduce(Var::log_add_exp).unwrap_or(x)
            }
        }
    }

    fn is_modified(&self) -> bool {
        self.ordered || !self.bounds.is_empty() || !self.censoring.is_empty()
    }

    /// A mixture's weights, scaled to sum to 1.
    fn weights<'m>(&self, site: &Site<'m, '_>) -> Vec<Var<'m>> {
        let are_of_numbers = |laws: &[Self]| {
            !laws.is_empty() && !laws.iter().any(|law| matches!(law.kind, Kind::Joint(_)))
        };
        if !matches!(&self.kind, Kind::Mixture(laws) if are_of_numbers(laws)) {
            site.refuse("is a mixture, which needs one or more laws of numbers");
        }
        let weights: Vec<_> = self
            .args
            .iter()
            .map(|weight| site.elementwise("weight", Rule::NotNegative, weight))
            .collect();
        let total = weights
            .iter()
            .fold(site.model.number(0.0), |total, weight| total + weight);
        Rule::Positive.check(total, &|| {
            format!("the sum of the weights of {}", site.subject())
        });
        weights
            .into_iter()
            .map(|weight| weight / total.abs())
            .collect()
    }

    /// A simulated value, or the reason that there is none.
    pub(crate) fn draw<'m>(&self, site: &Site<'m, '_>) -> Result<Var<'m>, &'static str> {
        match &self.kind {
            Kind::Flat => Err("has a flat prior, which has no sampler; give it a proper one"),
            Kind::Scalar(family) => Scalar::new(site, family, self).draw(site, self.ordered),
            _ if self.is_modified() => Err(CANNOT_MODIFY),
            Kind::Joint(joint) => Ok(joint.draw(site, &self.args)),
            Kind::Mixture(laws) => {
                let (mut left, mut value) =
                    (continuous::uniform(0.0, 1.0).draw(site)?, site.blank());
                for (law, weight) in laws.iter().zip(self.weights(site)) {
                    value = left.greater_equal(0.0).select(law.draw(site)?, value);
                    left -= weight;
                }
                Ok(value)
            }
        }
    }
}

const CANNOT_MODIFY: &str =
    "has a mixture or a law of vectors, which cannot be truncated, ordered or censored";
