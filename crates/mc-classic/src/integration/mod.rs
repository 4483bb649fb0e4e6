//! Integrals, expectations and means of simulations.

mod builder;
mod plain;
mod plan;
mod problem;
mod region;
mod replicated;
mod riemann;
#[cfg(feature = "checkpoint")]
mod saving;
mod simulator;

use mc_rng::AnyRng;

pub use self::builder::MonteCarlo;
use self::problem::Problem;
pub use self::region::Region;
pub use self::riemann::{Riemann, RiemannSum, riemann_sum};
use self::simulator::Simulator;
use crate::{Law, integrand};

/// The integral of `function` over a box, given as a (low, high) pair for each coordinate.
///
/// Bounds may be infinite. Such a side is mapped to a finite one that puts half of the points
/// within about 1 of its finite end, or of 0, so shift and scale a function that lives elsewhere.
/// With many infinite sides, use [`expect`] under a law that resembles the function.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let bounds = [(0.0, 2.0), (0.0, f64::INFINITY)];
/// let integral = integrate(&bounds, |x| x[0] * (-x[1]).exp()).seed(1).run()?;
/// assert!((integral.value() - 2.0).abs() < 5.0 * integral.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
pub fn integrate<'a>(
    bounds: &[(f64, f64)],
    function: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> MonteCarlo<'a> {
    MonteCarlo::over(bounds, integrand::from_fn(bounds.len(), function))
}

/// The volume of the part of a box where `inside` holds, from the share of points that hit it.
///
/// With no hits the estimate is an upper bound. A small region needs importance sampling: the
/// unit ball in 20 dimensions fills 2.5 parts in 10⁸ of its cube.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let disc = hit_or_miss(&[(-1.0, 1.0); 2], |x| x[0] * x[0] + x[1] * x[1] < 1.0).run()?;
/// assert!((disc.value() - std::f64::consts::PI).abs() < 5.0 * disc.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
pub fn hit_or_miss<'a>(
    bounds: &[(f64, f64)],
    inside: impl Fn(&[f64]) -> bool + Send + Sync + 'a,
) -> MonteCarlo<'a> {
    integrate(bounds, move |x| f64::from(u8::from(inside(x))))
}

/// The expectation of `function` under `law`.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let law = Independent::new(Normal::new(0.0, 2.0)?, 3);
/// let mean = expect(law, |x| x.iter().map(|x| x * x).sum()).method(Method::Sobol).run()?;
/// assert!((mean.value() - 12.0).abs() < 0.01);
/// # Ok::<(), mc_classic::Error>(())
/// ```
pub fn expect<'a>(
    law: impl Law + 'a,
    function: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> MonteCarlo<'a> {
    let dimension = law.dimension();
    MonteCarlo::under(law, integrand::from_fn(dimension, function))
}

/// The mean result of a simulation that draws as many random numbers as it likes.
///
/// ```
/// use mc_classic::prelude::*;
///
/// // How many uniforms does it take to pass 1?
/// let count = simulate(|rng| {
///     let (mut sum, mut count) = (0.0, 0.0);
///     while sum < 1.0 {
///         sum += rng.random::<f64>();
///         count += 1.0;
///     }
///     count
/// });
/// let mean = count.seed(1).run()?;
/// assert!((mean.value() - std::f64::consts::E).abs() < 5.0 * mean.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
pub fn simulate<'a>(
    simulation: impl Fn(&mut AnyRng<'_>) -> f64 + Send + Sync + 'a,
) -> MonteCarlo<'a> {
    simulate_with(|| (), move |(), rng| simulation(rng))
}

/// Like [`simulate`], with scratch space that `workspace` makes once for each worker. A result
/// must not depend on what an earlier run left there.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let largest = simulate_with(
///     || vec![0.0; 99],
///     |sample, rng| {
///         StandardUniform.fill(rng, sample);
///         sample.iter().copied().fold(0.0, f64::max)
///     },
/// );
/// assert!((largest.run()?.value() - 0.99).abs() < 0.001);
/// # Ok::<(), mc_classic::Error>(())
/// ```
pub fn simulate_with<'a, W: Send + 'a>(
    workspace: impl Fn() -> W + Send + Sync + 'a,
    simulation: impl Fn(&mut W, &mut AnyRng<'_>) -> f64 + Send + Sync + 'a,
) -> MonteCarlo<'a> {
    MonteCarlo::new(Ok(Problem::Simulation(Simulator::scalar(
        workspace, simulation,
    ))))
}
