//! A named parameter, with its bounds or its prior.

use std::fmt;
use std::sync::Arc;

use mc_classic::distr::{LogDensity, Open01, Quantile, Uniform};
use mc_classic::{Error as Invalid, Law, Points, Proposal};
use mc_rng::{AnyRng, RngExt};

use crate::driver::disperse;
use crate::error::{MOST_LISTED, collect_at_most};
use crate::gibbs::{Bounds, Interval};
use crate::{AdaptiveMixture, Block, Error};

trait Prior: LogDensity + Quantile + Send + Sync {}

impl<D: LogDensity + Quantile + Send + Sync> Prior for D {}

/// One coordinate of the point that [`sample_fn`](crate::sample_fn) or
/// [`Smc::from_fn`](crate::Smc::from_fn) passes to your function. It always lies strictly inside
/// its bounds, or inside the support of its prior.
///
/// Names such as `b[1]` and `b[2]` make the elements of a vector.
#[derive(Clone)]
pub struct Parameter {
    name: String,
    interval: Interval,
    prior: Option<Arc<dyn Prior>>,
    /// The log density of a flat prior, which need not be worked out at each point.
    level: Option<f64>,
}

impl Parameter {
    /// Any real number, with a flat prior.
    pub fn real(name: impl Into<String>) -> Self {
        Self::between(name, f64::NEG_INFINITY, f64::INFINITY)
    }

    /// A positive number, with a flat prior.
    pub fn positive(name: impl Into<String>) -> Self {
        Self::between(name, 0.0, f64::INFINITY)
    }

    /// A number between two bounds, either of which may be infinite, with a flat prior. A run
    /// fails at its start unless `lower` is below `upper`.
    pub fn between(name: impl Into<String>, lower: f64, upper: f64) -> Self {
        let uniform = Uniform::new(lower, upper).ok();
        Self {
            name: name.into(),
            interval: Interval { lower, upper },
            level: Some(uniform.map_or(0.0, |uniform| uniform.log_density(lower))),
            prior: uniform.map(|uniform| Arc::new(uniform) as _),
        }
    }

    /// A number with this prior, whose log density is added to your function's value.
    pub fn with_prior(
        name: impl Into<String>,
        prior: impl LogDensity + Quantile + Send + Sync + 'static,
    ) -> Self {
        let interval = Interval {
            lower: prior.quantile(0.0),
            upper: prior.quantile(1.0),
        };
        Self {
            name: name.into(),
            interval,
            prior: Some(Arc::new(prior)),
            level: None,
        }
    }

    /// A draw from `prior`, kept off the bounds that rounding may reach.
    fn draw(&self, prior: &dyn Prior, rng: &mut AnyRng<'_>) -> f64 {
        let Interval { lower, upper } = self.interval;
        prior
            .quantile(rng.sample(Open01))
            .max(lower.next_up())
            .min(upper.next_down())
    }

    /// Starts come from the prior, but on every other attempt do without it: a vague prior's
    /// draws are mostly absurd.
    fn start(&self, attempt: usize, rng: &mut AnyRng<'_>) -> f64 {
        match &self.prior {
            Some(prior) if attempt.is_multiple_of(2) => self.draw(&**prior, rng),
            Some(_) => {
                let plain = disperse(attempt, rng);
                if self.interval.contains(plain) {
                    plain
                } else {
                    self.interval.constrain(plain)
                }
            }
            None => self.interval.constrain(disperse(attempt, rng)),
        }
    }
}

impl fmt::Debug for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Parameter")
            .field("name", &self.name)
            .field("lower", &self.interval.lower)
            .field("upper", &self.interval.upper)
            .finish_non_exhaustive()
    }
}

/// The default kernel for parameters with bounds.
pub(crate) type BoundedMixture = Block<AdaptiveMixture, Bounds>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Parameters(Arc<[Parameter]>);

impl Parameters {
    /// The list, and what is wrong with it. A refused list is empty.
    pub(crate) fn new(parameters: impl IntoIterator<Item = Parameter>) -> (Self, Option<Invalid>) {
        let checked = Self::checked(parameters);
        let fault = checked.as_ref().err().cloned();
        (checked.unwrap_or_default(), fault)
    }

    fn checked(parameters: impl IntoIterator<Item = Parameter>) -> Result<Self, Invalid> {
        let list = collect_at_most("the number of parameters", parameters, MOST_LISTED)?;
        if list.is_empty() {
            return Err(Invalid::Unsupported {
                option: "the list of parameters",
                needs: "a Parameter for each coordinate of your function's argument, but is empty",
            });
        }
        for parameter in &list {
            parameter.interval.check(&parameter.name)?;
        }
        Ok(Self(list.into()))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|parameter| parameter.name.clone())
    }

    pub(crate) fn kernel(&self) -> BoundedMixture {
        let intervals = self.0.iter().map(|parameter| parameter.interval);
        Block::through(
            Bounds::new(self.names().zip(intervals)),
            AdaptiveMixture::new(),
        )
    }

    pub(crate) fn start(&self, attempt: usize, rng: &mut AnyRng<'_>) -> Vec<f64> {
        self.0
            .iter()
            .map(|parameter| parameter.start(attempt, rng))
            .collect()
    }

    pub(crate) fn log_prior(&self, point: impl IntoIterator<Item = f64>) -> f64 {
        let term = |(parameter, x): (&Parameter, f64)| match (parameter.level, &parameter.prior) {
            _ if !parameter.interval.contains(x) => f64::NEG_INFINITY,
            (None, Some(prior)) => prior.log_density(x),
            (level, _) => level.unwrap_or(0.0),
        };
        self.0.iter().zip(point).map(term).sum()
    }

    /// Refuses parameters that do not make a law.
    pub(crate) fn check_proper(&self) -> Result<(), Error> {
        match self.0.iter().find(|parameter| parameter.prior.is_none()) {
            Some(Parameter { name, .. }) => Err(Error::NoPrior { name: name.clone() }),
            None => Ok(()),
        }
    }
}

impl Law for Parameters {
    fn dimension(&self) -> usize {
        self.0.len()
    }

    fn sample_points(&self, rng: &mut AnyRng<'_>, points: &mut [f64]) {
        let count = points.len() / self.0.len();
        for (parameter, values) in self.0.iter().zip(points.chunks_exact_mut(count)) {
            values.fill_with(|| parameter.start(0, rng));
        }
    }
}

impl Proposal for Parameters {
    fn log_densities(&self, points: Points<'_>, log_densities: &mut [f64]) {
        for (index, log_density) in log_densities.iter_mut().enumerate() {
            *log_density = self.log_prior(points.coordinates().map(|values| values[index]));
        }
    }
}
