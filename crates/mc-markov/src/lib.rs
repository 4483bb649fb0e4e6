//! Finite Markov chains, dense or sparse, solved accurately in every entry.
//!
//! ```
//! use mc_markov::Chain;
//!
//! let weather = Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?.with_names(["rain", "sun"])?;
//! let (rain, sun) = (weather.state("rain")?, weather.state("sun")?);
//!
//! // It rains a quarter of the time, and a sunny spell lasts five days.
//! assert!((weather.stationary()?[rain] - 0.25).abs() < 1e-15);
//! assert!((weather.hitting_times(&[rain])?[sun] - 5.0).abs() < 1e-14);
//!
//! // A simulation agrees, within the error that the chain itself predicts.
//! let days = 100_000;
//! let path = weather.simulate(sun, days).seed(1).run()?;
//! let share = path.iter().filter(|&&state| state == rain).count() as f64 / days as f64;
//! let standard_error = (weather.asymptotic_variance(&[1.0, 0.0])? / days as f64).sqrt();
//! assert!((share - 0.25).abs() < 5.0 * standard_error);
//! # Ok::<(), mc_markov::Error>(())
//! ```
//!
//! A [`Chain`] holds probabilities and a [`RateChain`] holds rates. Both are a [`MarkovChain`], whose
//! page lists every method.
//!
//! | You want | Use |
//! |---|---|
//! | A dense chain | [`from_rows`](MarkovChain::from_rows), [`from_array`](MarkovChain::from_array) |
//! | A sparse chain | [`from_triplets`](MarkovChain::from_triplets), [`from_successors`](MarkovChain::from_successors), [`from_weights`](Chain::from_weights) |
//! | A chain from data | [`fit`](Chain::fit), [`fit_labelled`](Chain::fit_labelled) |
//! | Files | [`read`](MarkovChain::read), [`write`](MarkovChain::write), [`write_dot`](MarkovChain::write_dot) |
//! | Classes and periods | [`classes`](MarkovChain::classes) |
//! | The long run | [`stationary`](MarkovChain::stationary), [`stationary_laws`](MarkovChain::stationary_laws), [`asymptotic_variance`](MarkovChain::asymptotic_variance) |
//! | The law at a given time | [`evolve`](Chain::evolve), [`power`](Chain::power), [`cesaro_average`](Chain::cesaro_average), [`sampled_every`](RateChain::sampled_every) |
//! | Whether states are reached | [`hitting_probabilities`](MarkovChain::hitting_probabilities), [`absorption_probabilities`](MarkovChain::absorption_probabilities) |
//! | When they are reached | [`hitting_times`](MarkovChain::hitting_times), [`absorption_times`](MarkovChain::absorption_times), [`mean_first_passage_times`](MarkovChain::mean_first_passage_times), [`mean_return_times`](MarkovChain::mean_return_times) |
//! | The speed of mixing | [`spectrum`](MarkovChain::spectrum), [`mixing_time`](Chain::mixing_time), [`distance_curve`](Chain::distance_curve), [`geometric_bound`](Chain::geometric_bound), [`total_variation`] |
//! | Reversibility | [`is_reversible`](MarkovChain::is_reversible), [`detailed_balance_gap`](MarkovChain::detailed_balance_gap), [`reversed`](MarkovChain::reversed) |
//! | Related chains | [`lazy`](Chain::lazy), [`then`](Chain::then), [`jump_chain`](RateChain::jump_chain) |
//! | Random paths and draws | [`simulate`](Chain::simulate), [`simulate_many`](Chain::simulate_many), [`walk`](Chain::walk), [`stationary_draws`](MarkovChain::stationary_draws) |
//!
//! # Conventions
//!
//! States are numbered from 0, and may have names. Entry (x, y) is for the move from x to y, so the
//! **rows** of a transition matrix P sum to 1, and those of a generator Q to 0. A law is a row vector
//! that sums to 1, and a step takes τ to τP.
//!
//! # Accuracy
//!
//! Stationary laws, hitting probabilities and times come from elimination that never subtracts (the
//! method of Grassmann, Taksar and Heyman). Each entry above 1e-300 is right to ten digits or more,
//! typically thirteen, however small it is beside the others. Where the range of `f64` could spoil
//! that, the work is done again with a wider exponent, which can take some twenty times as long.
//!
//! The solvers use only the entries off the diagonal. So give a rare move its own probability, such as
//! 1e-20; it does not matter that the diagonal then rounds to 1.
//!
//! If eliminating a sparse chain would pass the memory limit, iteration takes over.
//! [`Solution::method`] then says so and gives the residual, which does not bound the small entries.
//!
//! # Describe a system by its moves
//!
//! A state can be any value that can be hashed. Here two of three machines must work, each fails once
//! in 10⁶ hours, and one repair at a time takes ten hours.
//!
//! ```
//! use mc_markov::RateChain;
//!
//! let (system, broken) = RateChain::from_successors(0_u32, |&broken| {
//!     let failure = (broken + 1, f64::from(3 - broken) * 1e-6);
//!     [failure, (broken.saturating_sub(1), 0.1)]
//! })?;
//! let down: Vec<usize> = (0..system.states()).filter(|&state| broken[state] >= 2).collect();
//!
//! let hours_to_outage = system.hitting_times(&down)?[0];
//! assert!((hours_to_outage / ((0.1 + 5e-6) / 6e-12) - 1.0).abs() < 1e-14);
//!
//! let after_a_year = system.evolve(&system.point_mass(0)?, 8760.0)?;
//! let unavailability: f64 = down.iter().map(|&state| after_a_year[state]).sum();
//! assert!((unavailability / 6e-10 - 1.0).abs() < 1e-4);
//! # Ok::<(), mc_markov::Error>(())
//! ```
//!
//! # Find where a chain ends up
//!
//! ```
//! // A gambler bets 1 at a time, and stops at 0 or 10.
//! let bets = (1..10).flat_map(|k| [(k, k - 1, 0.5), (k, k + 1, 0.5)]);
//! let game = mc_markov::Chain::from_triplets(11, bets.chain([(0, 0, 1.0), (10, 10, 1.0)]))?;
//!
//! assert_eq!(game.classes().closed().count(), 2);
//! assert!((game.hitting_probabilities(&[10])?[3] - 0.3).abs() < 1e-15);
//! assert!((game.absorption_times()?[3] - 21.0).abs() < 1e-13);
//! # Ok::<(), mc_markov::Error>(())
//! ```
//!
//! # Read and write files
//!
//! [`read`](MarkovChain::read) tells the [`Format`] from the contents: a CSV matrix, a CSV list of
//! from, to and value, or Matrix Market. It takes files as spreadsheets, R, pandas and NumPy save them.
//!
//! ```
//! use mc_markov::{Chain, Format};
//!
//! let text = "Brand switching\n\n;A;B;C\nA;0,333;0,333;0,333\nB;50%;50%;\nC;1/4;1/4;1/2\n";
//! let loaded = Chain::read_from(text.as_bytes(), None)?;
//! assert_eq!(loaded.rescaled.map(|rescaled| rescaled.rows), Some(1));
//!
//! let mut list = Vec::new();
//! loaded.chain.write(&mut list, Format::List)?;
//! assert!(list.ends_with(b"C,C,0.5\n"));
//! # Ok::<(), mc_markov::Error>(())
//! ```
//!
//! | Part | Accepted |
//! |---|---|
//! | Text | UTF-8, or UTF-16 with a byte-order mark; any line ending |
//! | Separators | Comma, semicolon, tab, bar or spaces |
//! | Numbers | `0.25`, `0,25`, `2.5e-1`, `25%`, `1/4`; in a matrix, a blank cell is 0 |
//! | Skipped | Blank rows, margins, titles, one-cell notes and `#` comments |
//! | Names in a matrix | Above, beside, both or neither. Columns are matched to rows by name. Labels that only count, such as R's `V1`, `V2`, are dropped |
//! | Columns of a list | By header in any order (`from` or `source`, `to` or `target`, and so on), or else by position. Repeated moves add up |
//! | States of a list | Whole numbers in numerical order, or else names in order of first mention |
//! | Rounded rows | Rescaled, as [`Loaded::rescaled`] reports, if the gap is at most 0.01 and at most half a unit of the file's finest decimal for each non-zero entry |
//!
//! A file that can be read in two ways is an error that names the line and the cause.
//!
//! # Limits
//!
//! A chain has at most [`MAX_STATES`] states and [`MAX_TRANSITIONS`] transitions. One question may use
//! [3 GiB](MarkovChain::with_memory_limit). An answer that needs more, such as all passage times among
//! a million states, is refused at once with the limit. Sparse chains stay sparse: only questions about
//! every pair of states, whose pages say so, use n × n tables.
//!
//! # Reproducibility
//!
//! One seed gives the same paths and draws on any number of threads and at any SIMD level. Solvers give
//! the same bits on any number of threads. Their dense products and eigenvalues come from faer, so
//! their last digits can differ between processors.
//!
//! # Out of scope
//!
//! Infinite state spaces, hidden states and decision processes. To sample a target with a Markov chain,
//! see `mc-mcmc`, whose exact finite kernels are chains of this crate. There are no optional features.

mod balance;
mod build;
mod chain;
mod check;
mod classes;
mod continuous;
mod error;
mod evolve;
mod files;
mod fit;
mod hitting;
mod limits;
mod matrix;
mod mixing;
mod number;
mod passage;
mod product;
mod simulate;
mod solve;
mod spectrum;
mod stationary;
mod variance;

pub use chain::{Chain, Continuous, Discrete, MarkovChain, RateChain, Time};
pub use check::SUM_TOLERANCE;
pub use classes::{Class, Classes};
pub use error::{Error, Result};
pub use evolve::total_variation;
pub use files::{Format, Loaded, Rescaled};
pub use fit::Fit;
pub use limits::{DEFAULT_MEMORY_LIMIT, MAX_STATES, MAX_TRANSITIONS, MAX_WORK};
pub use mc_rng as rng;
#[doc(no_inline)]
pub use mc_rng::{Rng, SeedableRng, SimdRng};
#[doc(no_inline)]
pub use mc_run::Error as RunError;
pub use mixing::GeometricBound;
pub use ndarray;
pub use simulate::{Simulation, Start, TimedPath};
pub use solve::{Method, Solution};
pub use spectrum::Spectrum;
pub use stationary::StationaryLaws;
