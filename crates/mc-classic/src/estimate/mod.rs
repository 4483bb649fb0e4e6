//! Estimates with their errors, and the accumulators that they come from.

mod accumulation;
mod accumulator;
mod binned;
mod controls;
mod display;
mod moments;
mod pareto;
mod several;
mod single;
mod tail;
mod warning;
mod weighting;

pub use accumulation::Accumulation;
pub(crate) use accumulator::MAX_CORRELATED;
pub use accumulator::{Accumulator, MAX_OUTPUTS};
pub use binned::BinnedAccumulator;
pub use pareto::ParetoFit;
pub use several::Estimates;
pub use single::Estimate;
pub use warning::Warning;

/// `value` × 2^`exponent`, for any whole exponent.
fn times_power_of_two(value: f64, exponent: f64) -> f64 {
    if exponent == 0.0 {
        value
    } else {
        libm::scalbn(value, exponent.clamp(-4096.0, 4096.0) as i32)
    }
}

/// Splits e^`log` into a factor near 1 and a whole power of two.
fn split_exp(log: f64) -> (f64, f64) {
    use std::f64::consts::{LN_2, LOG2_E};
    let exponent = libm::round(log.clamp(-1e300, 1e300) * LOG2_E);
    // Past 2⁵³ the remainder is rounding noise, and could overflow.
    (
        mc_simd::exp((log - exponent * LN_2).clamp(-1.0, 1.0)),
        exponent,
    )
}
