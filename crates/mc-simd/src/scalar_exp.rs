//! The exponential of one number, from a table.
//!
//! libm's has a division and branches that a random argument mispredicts, and takes twice as long.

use core::f64::consts::{LN_2, LOG2_E};

use crate::ROUNDER;

/// ln 2 in two parts, the first with 32 bits so that its multiples are exact.
pub const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() >> 21 << 21);
pub const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

const STEPS: usize = 128;

/// 2^(j/`STEPS`) and the share of it that rounding took, by Taylor's series in fixed point.
static POWERS: [[f64; 2]; STEPS] = {
    const ONE: u128 = 1 << 63;
    const FIXED_LN_2: u128 = 0x58b9_0bfb_e8e7_bcd6;
    let (mut powers, mut step) = ([[1.0, 0.0]; STEPS], 1);
    while step < STEPS {
        let (x, mut power, mut order) = (FIXED_LN_2 * step as u128 / STEPS as u128, ONE, 22);
        while order > 0 {
            power = ONE + power * x / ONE / order;
            order -= 1;
        }
        let rounded = power as f64;
        let lost = (power as i128 - rounded as i128) as f64;
        powers[step] = [rounded / ONE as f64, lost / rounded];
        step += 1;
    }
    powers
};

#[inline]
pub fn exp(x: f64) -> f64 {
    if !(-670.0..709.0).contains(&x) {
        return libm::exp(x);
    }
    let shifted = x * (LOG2_E * STEPS as f64) + ROUNDER;
    let (steps, bits) = (shifted - ROUNDER, shifted.to_bits());
    let r = x - steps * (LN_2_HIGH / STEPS as f64) - steps * (LN_2_LOW / STEPS as f64);
    let [power, lost] = POWERS[bits as usize % STEPS];
    let power = f64::from_bits(power.to_bits().wrapping_add((bits / STEPS as u64) << 52));
    let square = r * r;
    let rest = (0.5 + r * (1.0 / 6.0)) + square * (1.0 / 24.0 + r * (1.0 / 120.0));
    power + power * ((r + lost) + square * rest)
}
