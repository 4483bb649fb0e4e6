//! The exponential function for single draws.

use core::f64::consts::{LN_2, LOG2_E};

use super::ROUNDER;

const STEPS: usize = 128;

/// 2^(j/`STEPS`), by Taylor's series.
static POWERS: [f64; STEPS] = {
    let (mut powers, mut step) = ([1.0; STEPS], 1);
    while step < STEPS {
        let mut order = 20.0;
        while order > 0.0 {
            powers[step] = 1.0 + powers[step] * (step as f64 * LN_2 / STEPS as f64) / order;
            order -= 1.0;
        }
        step += 1;
    }
    powers
};

/// eˣ to 3 units in the last place, in under half the time of the more accurate `mc_simd::exp`.
#[inline(always)]
pub fn quick_exp(x: f64) -> f64 {
    /// ln 2 in two parts, the first with 32 bits so that its multiples are exact.
    const LN_2_PARTS: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    if x.abs() > 700.0 {
        return mc_simd::exp(x);
    }
    let shifted = x * (LOG2_E * STEPS as f64) + ROUNDER;
    let (steps, bits) = (shifted - ROUNDER, shifted.to_bits());
    let r = x - steps * (LN_2_PARTS[0] / STEPS as f64) - steps * (LN_2_PARTS[1] / STEPS as f64);
    let exponent = (bits / STEPS as u64) << 52;
    let power = f64::from_bits(
        POWERS[bits as usize % STEPS]
            .to_bits()
            .wrapping_add(exponent),
    );
    let square = r * r;
    let rest = (0.5 + r * (1.0 / 6.0)) + square * (1.0 / 24.0 + r * (1.0 / 120.0));
    power + power * (r + square * rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_within_three_units_of_libm() {
        for x in (-400_000..400_000).map(|step| f64::from(step) * 0.001_873) {
            assert!(
                quick_exp(x).to_bits().abs_diff(libm::exp(x).to_bits()) <= 3,
                "{x}"
            );
        }
        assert!(quick_exp(f64::NAN).is_nan() && quick_exp(0.0) == 1.0);
    }
}
