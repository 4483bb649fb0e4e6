//! Whether to trust the draws of a Markov chain sampler: R-hat, effective sample size (ESS) and
//! Monte Carlo standard errors, in a summary whose warnings say what to do next.
//!
//! The draws may come from `mc-mcmc`, from CmdStan's files, or from a sampler of your own:
//!
//! ```
//! use mc_diag::Draws;
//!
//! // Four chains of x′ = x/2 + u, with u uniform on (0, 1). The mean is 1 and ESS is N/3.
//! let mut state = 1u64;
//! let mut step = |x: &mut f64, _| {
//!     state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
//!     *x = *x / 2.0 + state as f64 / u64::MAX as f64;
//!     Some(*x)
//! };
//! let chains = [0.5, 0.8, 1.2, 1.5].map(|x| Vec::from_iter((0..3000).scan(x, &mut step)));
//!
//! let draws = Draws::new(["x"], chains)?;
//! let x = draws.trace("x")?;
//! assert!((x.mean()? - 1.0).abs() < 5.0 * x.mcse_mean()?);
//! assert!((x.ess_mean()? / 4000.0 - 1.0).abs() < 0.25);
//!
//! let summary = draws.summary();
//! println!("{summary}");
//! assert!(summary.warnings().is_empty());
//! # Ok::<(), mc_diag::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Hold named draws, and see them as [`ndarray`] views | [`Draws`] |
//! | Check a whole run | [`Draws::summary`], [`Warning`] |
//! | Diagnose one scalar, or a series of your own | [`Trace`] |
//! | See how fast a chain forgets | [`autocorrelation`] |
//! | Find the ESS that known correlations imply | [`ess_from_autocorrelation`] |
//! | Check a Hamiltonian sampler's energies | [`bfmi`] |
//! | Summarise a run too long for memory | [`RunningChain`] |
//! | Read or write CmdStan's files, which ArviZ 0.x opens | [`stan_csv`] |
//! | Export to ArviZ 1.x | `zarr`, a feature |
//! | Draw traces, ranks, densities, pairs or intervals | `plot`, a feature |
//!
//! # Reading a summary
//!
//! | Column | Meaning | Warned of |
//! |---|---|---|
//! | `mean`, `sd`, `5%`, `50%`, `95%` | Of all chains pooled | |
//! | `mcse` | The standard error of `mean`: how far another run would move it | |
//! | `ess_bulk`, `ess_tail` | How many independent draws these are worth, in the centre and at the 5% and 95% quantiles | Below 100 for each chain |
//! | `rhat` | How much wider the pooled draws are than half a chain's | Above 1.01, though one variable in every hundred may reach 1.02 |
//!
//! It also warns of divergences, trajectories cut off at the depth limit, BFMI below 0.3, stuck
//! chains and draws that are not finite, and repeats the sampler's own warnings. A statistic that
//! has no value is an [`Undefined`] that gives the reason, never a NaN.
//!
//! # Definitions
//!
//! These are the rank-normalised diagnostics that Stan and ArviZ report, and the tests hold them to
//! ArviZ's values. Chains and draws count from 0.
//!
//! - Each chain is cut into halves of length n, without its middle draw if it has one. That leaves
//!   S draws. W is the mean variance of a half, and V = W(n − 1)/n + the variance of their means.
//! - R-hat = √(V/W).
//! - The autocorrelation at lag t is ρₜ = 1 − (W − the mean autocovariance at lag t)/V, and
//!   ESS = S/(1 + 2Σρₜ). The sum goes by pairs of lags, each capped by the one before, and stops at
//!   the first that is not positive.
//! - The normal score of a draw is Φ⁻¹((rank − 3/8)/(S + 1/4)), with tied ranks averaged. Working on
//!   scores makes R-hat and bulk ESS valid for heavy tails.
//!
//! # Recipes
//!
//! ## Summarise CmdStan's output
//!
//! ```no_run
//! let run = mc_diag::stan_csv::read(["output_1.csv", "output_2.csv"])?;
//! println!("{}", run.draws.summary());
//! # Ok::<(), mc_diag::Error>(())
//! ```
//!
//! ## Put an error bar on a derived quantity
//!
//! ```
//! # let chain = |start: u32| Vec::from_iter((start..start + 400).map(|i| f64::from(i * i % 101)));
//! # let draws = mc_diag::Draws::new(["a", "b"], [chain(0), chain(400)])?;
//! let (a, b) = (draws.trace("a")?, draws.trace("b")?);
//! let a_is_larger = mc_diag::Trace::new(
//!     a.chains().zip(b.chains()).map(|(a, b)| a.iter().zip(b).map(|(a, b)| f64::from(a > b))),
//! );
//! println!("P(a > b) = {}", a_is_larger.estimate()?);
//! # Ok::<(), mc_diag::Error>(())
//! ```
//!
//! ## Act on a warning
//!
//! ```
//! # let draws = mc_diag::Draws::new(["x"], [[1.0, 3.0, 2.0, 4.0], [2.5, 0.5, 3.5, 1.5]])?;
//! for warning in draws.summary().warnings() {
//!     match warning {
//!         mc_diag::Warning::LowEss { least, wanted, .. } => println!("run {}× longer", wanted / least),
//!         other => eprintln!("{other}"),
//!     }
//! }
//! # Ok::<(), mc_diag::Error>(())
//! ```
//!
//! # Cost and reproducibility
//!
//! Draws take 8 bytes a value, in memory. Diagnosing S draws of one variable takes time in
//! proportion to S log S, and about 100 bytes a draw while it lasts.
//!
//! The same draws give the same bits on any number of threads and at every SIMD level.
//! Autocorrelations from lag 128 on may pass through a Fourier transform that uses the platform's sine,
//! so their last bits, and those of a slow chain's ESS, may differ between operating systems.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `plot` | The `plot` module, through plotters |
//! | `zarr` | The `zarr` module, through zarrs |
//! | `serde` | Storing a [`RunningChain`] or a [`stan_csv::Mark`] |
//!
//! # Out of scope
//!
//! Sampling is in `mc-mcmc`. Weighted draws, and leave-one-out checks, are in `mc-is`.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod autocorrelation;
mod columns;
mod digits;
mod draws;
mod error;
mod names;
#[cfg(feature = "plot")]
pub mod plot;
mod ranks;
mod running;
mod split;
pub mod stan_csv;
mod summary;
mod sums;
mod threads;
mod trace;
mod undefined;
mod warning;
#[cfg(feature = "zarr")]
pub mod zarr;

pub use autocorrelation::{autocorrelation, bfmi, ess_from_autocorrelation};
pub use columns::check_names;
pub use draws::Draws;
pub use error::Error;
pub use mc_classic::{Estimate, Warning as EstimateWarning};
#[doc(no_inline)]
pub use mc_run::Error as RunError;
pub use ndarray;
pub use running::RunningChain;
pub use summary::{Row, Summary};
pub use trace::Trace;
pub use undefined::Undefined;
pub use warning::{SamplerWarning, Warning};
