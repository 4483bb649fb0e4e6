//! Write a Bayesian model as you would on paper, and get its log density and gradient, fast.
//!
//! `mc-mcmc` re-exports this crate as `mc_mcmc::model`, so that one dependency is enough. Here is a
//! whole analysis, of coaching effects in eight schools (Rubin, 1981):
//!
//! ```
//! use mc_mcmc::model::prelude::*;
//!
//! let effects = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
//! let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
//!
//! let m = Model::new();
//! let mu = m.sample("mu", normal(0.0, 5.0));
//! let tau = m.sample("tau", half_cauchy(5.0));
//! let z = m.sample_vector("z", 8, normal(0.0, 1.0));
//! let theta = m.report("theta", mu + tau * z);
//! m.observe("effect", effects, normal(theta, errors));
//!
//! let fit = mc_mcmc::sample(&m.compile()?).seed(1).run()?;
//! println!("{}", fit.summary());
//! assert!((fit.trace("mu")?.mean()? - 4.4).abs() < 0.3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | You need | Use |
//! |---|---|
//! | A parameter | [`Model::sample`], [`sample_vector`](Model::sample_vector), [`sample_matrix`](Model::sample_matrix) |
//! | A prior or a likelihood | The functions in [`laws`] |
//! | A bounded or ordered parameter | [`Law::between`], [`above`](Law::above), [`below`](Law::below), [`ordered`](Law::ordered) |
//! | A simplex, or a correlation matrix | [`laws::dirichlet`], [`laws::lkj_cholesky`] |
//! | Data, perhaps censored or with gaps | [`Model::observe`], [`Law::right_censored`], [`Model::impute`] |
//! | Arithmetic, indexing and matrices | The operators and methods of [`Var`] |
//! | Groups named by text | [`Groups`] |
//! | A choice that depends on parameters | [`Condition::select`] |
//! | A derived quantity in the draws | [`Model::report`] |
//! | A term or a function of your own | [`Model::add_log_likelihood`], [`Var::map`], [`Var::apply`] |
//! | Simulated data, or predictions | [`CompiledModel::prior_predictive`], [`predictive`](CompiledModel::predictive) |
//! | Leave-one-out cross-validation | [`CompiledModel::log_likelihood`] |
//!
//! # Conventions
//!
//! - A prior's support is its parameter's constraint. Samplers move in unconstrained coordinates,
//!   the Jacobian is added for you, and draws come back on the natural scale.
//! - Code counts from 0 and names count from 1: `beta.at(0)` is reported as `beta[1]`.
//! - Numbers, slices, arrays, `Vec`s and ndarrays combine with variables; see [`Operand`].
//! - A mistake does not panic. [`Model::compile`] returns the first one, naming the variable.
//!
//! # Fit groups, check the fit, and predict new rows
//!
//! Write the model as a function of its rows. The draws of one fit then serve any other rows, since
//! parameters are matched by name. A group that was not in the fit is drawn from its prior.
//!
//! ```
//! use mc_mcmc::model::{Error, prelude::*};
//!
//! fn model(farm: &Groups, rain: &[f64], crop: Option<&[f64]>) -> Result<CompiledModel, Error> {
//!     let m = Model::new();
//!     let level = m.sample_vector("level", farm, normal(5.0, 2.0));
//!     let slope = m.sample("slope", normal(0.0, 1.0));
//!     let law = normal(level.take(farm) + slope * rain, m.sample("sigma", half_normal(1.0)));
//!     match crop {
//!         Some(crop) => m.observe("crop", crop, law),
//!         None => _ = m.predict("crop", law),
//!     }
//!     m.compile()
//! }
//!
//! let farm = Groups::new(["Hill", "Vale", "Hill", "Vale", "Hill", "Vale"]);
//! let fitted = model(&farm, &[0., 0., 1., 1., 2., 2.], Some(&[3.1, 6.2, 3.4, 6.3, 4.2, 7.1]))?;
//! let fit = mc_mcmc::sample(&fitted).seed(1).run()?;
//! assert!(fit.trace("level[Vale]")?.mean()? > fit.trace("level[Hill]")?.mean()?);
//!
//! let replicates = fitted.predictive(&fit).seed(2).run()?;
//! assert_eq!(replicates.elements("crop")?.ncols(), 6);
//! let pointwise = fitted.log_likelihood(&fit)?; // for `mc_is::leave_one_out`
//! assert_eq!(pointwise.pooled().dim(), (fit.len(), 6));
//!
//! let new_rows = model(&Groups::new(["Vale", "Marsh"]), &[3.0, 3.0], None)?;
//! let forecast = new_rows.predictive(&fit).seed(3).run()?;
//! assert!(forecast.trace("crop[2]")?.sd()? > forecast.trace("crop[1]")?.sd()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Write a recursion
//!
//! A Rust loop runs once, while the model is built. Keep in it only what depends on the step before,
//! and [`stack`](Model::stack) the results.
//!
//! ```
//! use mc_model::prelude::*;
//!
//! let returns = [0.3, -1.2, 2.1, -0.4, 0.1];
//! let m = Model::new();
//! let floor = m.sample("floor", half_normal(1.0));
//! let reaction = m.sample("reaction", uniform(0.0, 1.0));
//! let memory = m.sample("memory", uniform(0.0, 1.0 - reaction));
//! let mut variances = vec![floor / (1.0 - reaction - memory)];
//! for t in 1..returns.len() {
//!     variances.push(floor + reaction * returns[t - 1] * returns[t - 1] + memory * variances[t - 1]);
//! }
//! m.observe("returns", returns, normal(0.0, m.stack(variances).sqrt()));
//! m.compile()?;
//! # Ok::<(), mc_model::Error>(())
//! ```
//!
//! # Fit censored survival times
//!
//! ```
//! use mc_mcmc::model::prelude::*;
//!
//! let months = [3.0, 14.0, 24.0, 7.5, 24.0];
//! let still_alive = [false, false, true, false, true];
//! let m = Model::new();
//! let rate = m.sample("rate", gamma_rate(1.0, 10.0));
//! m.observe("months", months, exponential(rate).right_censored(still_alive));
//!
//! // The posterior is a gamma law with shape 1 + 3 and rate 10 + 72.5.
//! let fit = mc_mcmc::sample(&m.compile()?).seed(1).run()?;
//! assert!((fit.trace("rate")?.mean()? - 4.0 / 82.5).abs() < 0.003);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Why it is fast
//!
//! Building records a graph of whole-vector operations. Compiling then
//!
//! - computes once whatever depends on data alone, and reuses repeated expressions;
//! - takes out of each sum whatever does not vary along it;
//! - shrinks the squares of a linear predictor, group effects included, to a few rows by a QR
//!   factorisation, so that a normal regression costs the same for any number of observations;
//! - writes out the gradient as more of the same graph, and runs both in one loop over the data, a
//!   tile at a time.
//!
//! An evaluation serves eight points, one in each SIMD lane, and only a worker's first ones allocate.
//! A lone point fills the lanes with neighbouring elements instead. It costs about a third as much
//! as eight on long vectors, and nearly as much on scalars, so run chains in multiples of eight, as
//! `mc_mcmc::sample` does.
//!
//! # Limits
//!
//! Building takes time and memory in proportion to the model. A worker needs 64 bytes for each
//! coordinate and for each element of a vector that must be kept whole: one that is indexed, stacked,
//! multiplied as a matrix or reported. The vectors of an elementwise likelihood are not. Lone points
//! need 8 bytes for each. See [`MAX_DIMENSION`] and [`MAX_ELEMENTS`].
//!
//! Parameters are continuous. Sum a discrete one out, with [`laws::mixture`] or
//! [`Var::log_sum_exp`], or update it in a Gibbs scan of your own in `mc-mcmc`. There are no arrays
//! of three or more dimensions, no sparse matrices and no second derivatives.
//!
//! # Reproducibility
//!
//! A point's density and gradient have the same bits in any lane, in any block and at every SIMD
//! level. A simulation's bits depend on its seed and not on its threads.
//!
//! # Sibling crates
//!
//! `mc-mcmc` samples a compiled model, and `mc-is` takes one as a target and cross-validates.
//! `mc-diag`, re-exported as [`diag`], summarises and exports [`Draws`]. The densities are those of
//! `mc-classic`.

mod compiled;
mod derivative;
mod error;
mod graph;
mod groups;
mod law;
mod model;
mod optimise;
mod program;
mod simulation;
mod var;

pub use compiled::{CompiledModel, Workspace};
pub use error::Error;
pub use groups::{Axis, Groups, Selection};
pub use law::Law;
#[doc(no_inline)]
pub use mc_classic::run::Error as RunError;
#[doc(no_inline)]
pub use mc_classic::{Failure, GradientTarget, Points, Target};
pub use mc_diag as diag;
#[doc(no_inline)]
pub use mc_diag::Draws;
#[doc(no_inline)]
pub use mc_simd::Real;
pub use model::Model;
pub use ndarray;
pub use simulation::Predictive;
pub use var::{Condition, Datum, Operand, Var};

/// The most unconstrained coordinates that a model may have.
pub const MAX_DIMENSION: usize = 10_000_000;

/// The most elements of one variable, of all that an evaluation keeps at once, or of the result of
/// one simulation.
pub const MAX_ELEMENTS: usize = 1 << 28;

/// The distributions, as priors and likelihoods.
///
/// Their densities are the formulas of `mc-classic`, normalising constants included. See [`Law`]
/// for truncation, order and censoring.
pub mod laws {
    pub use crate::law::categories::*;
    pub use crate::law::continuous::*;
    pub use crate::law::counts::*;
    pub use crate::law::joint::{dirichlet, lkj_cholesky, multi_normal, multi_normal_cholesky};
    pub use crate::law::{flat, mixture};
}

/// What writing a model needs.
pub mod prelude {
    pub use crate::laws::*;
    pub use crate::{CompiledModel, Groups, Model, Var};
}
