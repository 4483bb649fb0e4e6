//! Hamiltonian Monte Carlo with a mass matrix that varies with the position.

mod integrator;

use std::fmt;
use std::sync::Arc;

use mc_classic::check;
use mc_classic::prelude::*;
use mc_rng::AnyRng;
use mc_simd::exp;
use ndarray::{ArrayViewMut2, ArrayViewMut3};

use self::integrator::Space;
use super::evaluate::Evaluate;
use super::hmc::MOST_STEPS;
use super::walker::DIVERGENCE;
use crate::error::check_count;
use crate::resumable::check_saved;
use crate::{Error, GradientDensity, Kernel, Resumable, Step};

/// The largest dimension: the metric's derivatives are d³ numbers.
const MOST_DIMENSIONS: usize = 512;

type Matrix<'a> = dyn Fn(&[f64], ArrayViewMut2<'_, f64>) + Send + Sync + 'a;
type Derivatives<'a> = dyn Fn(&[f64], ArrayViewMut3<'_, f64>) + Send + Sync + 'a;

/// A symmetric, positive definite matrix G(x) at each point, for [`RiemannianHmc`].
#[derive(Clone)]
pub struct Metric<'a> {
    matrix: Arc<Matrix<'a>>,
    derivatives: Arc<Derivatives<'a>>,
}

impl<'a> Metric<'a> {
    /// `matrix(x, g)` writes G(x), and `derivatives(x, dg)` writes ∂Gᵢⱼ/∂xₖ to `dg[[k, i, j]]`.
    /// Both arrays start as zeros. Write both triangles.
    pub fn new(
        matrix: impl Fn(&[f64], ArrayViewMut2<'_, f64>) + Send + Sync + 'a,
        derivatives: impl Fn(&[f64], ArrayViewMut3<'_, f64>) + Send + Sync + 'a,
    ) -> Self {
        Self {
            matrix: Arc::new(matrix),
            derivatives: Arc::new(derivatives),
        }
    }
}

impl fmt::Debug for Metric<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Metric").finish_non_exhaustive()
    }
}

/// Riemannian-manifold HMC: the mass matrix follows the target's curvature from place to place.
///
/// It suits a target, such as a funnel, for which no constant mass matrix will do and whose
/// curvature you can write down. A step costs O(d³), and d is at most 512. Try a
/// reparameterisation first.
///
/// With V = −log π, the energy is H = V(x) + ½ log det G(x) + ½pᵀG(x)⁻¹p. A step draws
/// p ~ N(0, G(x)), repeats the generalised leapfrog update
///
/// ```text
/// p½ = p − (τ/2)∇ₓH(x, p½)
/// x′ = x + (τ/2)(G(x)⁻¹ + G(x′)⁻¹)p½
/// p′ = p½ − (τ/2)∇ₓH(x′, p½)
/// ```
///
/// and accepts the end with probability min(1, exp(H₀ − H)). The first two equations are solved
/// by iteration. If either does not converge, or the same update does not lead back from the new
/// point, the step is rejected and counted in the statistic `unconverged__`; many such steps call
/// for a smaller τ. The metric is factored by faer, whose rounding may differ between processors.
///
/// ```
/// use mc_mcmc::Metric;
/// use mc_mcmc::prelude::*;
///
/// // A funnel: v ~ N(0, 1) and x ~ N(0, eᵛ), whose precision in x is e⁻ᵛ.
/// let funnel = target::from_gradient_fn(2, |at, gradient| {
///     let (v, x) = (at[0], at[1]);
///     gradient[0] = -v - 0.5 + 0.5 * x * x * (-v).exp();
///     gradient[1] = -x * (-v).exp();
///     -0.5 * (v * v + v + x * x * (-v).exp())
/// });
/// let metric = Metric::new(
///     |at, mut g| (g[[0, 0]], g[[1, 1]]) = (1.5, (-at[0]).exp()),
///     |at, mut dg| dg[[0, 1, 1]] = -(-at[0]).exp(),
/// );
/// let kernel = RiemannianHmc::new(metric, 0.3, 6)?;
/// let fit = Driver::on_target(kernel, &funnel).warmup(100).seed(1).run()?;
/// assert!((fit.trace("x[1]")?.sd()? - 1.0).abs() < 0.08);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RiemannianHmc<'a> {
    metric: Metric<'a>,
    step_size: f64,
    steps: usize,
    /// Made when the first state gives the dimension.
    space: Option<Box<Space>>,
    ending: Option<Ending>,
    /// The log density and the energy after the last step.
    log_density: f64,
    energy: f64,
}

/// How a trajectory ended.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Whole,
    Unconverged,
    Divergent,
    Undefined,
}

impl<'a> RiemannianHmc<'a> {
    /// Takes `steps` steps of size τ = `step_size` under `metric`.
    ///
    /// # Errors
    ///
    /// Unless `step_size` is finite and positive, and `steps` is from 1 to 2³⁰.
    pub fn new(metric: Metric<'a>, step_size: f64, steps: usize) -> Result<Self, Error> {
        Ok(Self {
            metric,
            step_size: check::positive("step_size", step_size)?,
            steps: check_count("steps", steps, 1, MOST_STEPS)?,
            space: None,
            ending: None,
            log_density: f64::NAN,
            energy: f64::NAN,
        })
    }

    /// The point at which the last step's trajectory ended, whether or not it was taken.
    pub fn last_proposal(&self) -> Option<&[f64]> {
        Some(self.ending.and(self.space.as_ref())?.position())
    }

    /// Puts the trajectory's start at `state`.
    fn start(&mut self, evaluate: &mut Evaluate<'_>, state: &[f64]) -> Result<&mut Space, Error> {
        let dimension = check_count("the length of the state", state.len(), 1, MOST_DIMENSIONS)?;
        self.space
            .take_if(|space| space.position().len() != dimension);
        let space = self
            .space
            .get_or_insert_with(|| Box::new(Space::new(dimension)));
        space.start(&self.metric, evaluate, state)?;
        Ok(space)
    }

    fn transition(
        &mut self,
        evaluate: &mut Evaluate<'_>,
        state: &mut [f64],
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        let (metric, half, steps) = (self.metric.clone(), self.step_size / 2.0, self.steps);
        let space = self.start(evaluate, state)?;
        space.draw_momentum(rng);
        let start = (space.log_density(), space.energy());
        let mut ending = Ending::Whole;
        for _ in 0..steps {
            ending = space.leapfrog(&metric, evaluate, half)?;
            if ending == Ending::Whole && space.energy() - start.1 >= DIVERGENCE {
                ending = Ending::Divergent;
            }
            if ending != Ending::Whole {
                break;
            }
        }
        let end = (space.log_density(), space.energy());
        let probability = match ending == Ending::Whole && end.1.is_finite() {
            true => exp(start.1 - end.1).min(1.0),
            false => 0.0,
        };
        let accepted = rng.random::<f64>() < probability;
        if accepted {
            state.copy_from_slice(space.position());
        }
        (self.log_density, self.energy) = if accepted { end } else { start };
        self.ending = Some(ending);
        Ok(match ending {
            Ending::Undefined => Step::UNDEFINED,
            _ => Step::new(accepted, probability),
        })
    }
}

impl<T: GradientDensity> Kernel<Vec<f64>, T> for RiemannianHmc<'_> {
    fn step(
        &mut self,
        target: &mut T,
        state: &mut Vec<f64>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.transition(
            &mut |x, g| target.log_density_and_gradient(x, g),
            state,
            rng,
        )
    }

    fn refresh(&mut self, target: &mut T, state: &Vec<f64>) -> Result<(), Error> {
        self.start(&mut |x, g| target.log_density_and_gradient(x, g), state)
            .map(drop)
    }

    fn statistic_names(&self) -> Vec<String> {
        ["lp__", "divergent__", "unconverged__", "energy__"]
            .map(String::from)
            .into()
    }

    fn statistics(&self, values: &mut [f64]) {
        let divergent = matches!(self.ending, Some(Ending::Divergent | Ending::Undefined));
        let unconverged = self.ending == Some(Ending::Unconverged);
        let all = [
            self.log_density,
            divergent.into(),
            unconverged.into(),
            self.energy,
        ];
        values
            .iter_mut()
            .zip(all)
            .for_each(|(value, statistic)| *value = statistic);
    }
}

impl Resumable for RiemannianHmc<'_> {
    /// It learns nothing, so these are only the settings that must not change.
    type Saved = (f64, usize);

    fn save(&self) -> (f64, usize) {
        (self.step_size, self.steps)
    }

    fn restore(&mut self, saved: (f64, usize)) -> Result<(), Error> {
        check_saved(saved == self.save())
    }
}
