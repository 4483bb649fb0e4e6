//! The logarithm of one number, from a table.
//!
//! libm's waits for a division before its series can start.

use crate::scalar_exp::{LN_2_HIGH, LN_2_LOW};

/// A number is 2ⁿ times one that lies within half a step of a centre. The centres are the numbers
/// from 0.75 up to 1.5 whose fractions have this many bits.
const BITS: u32 = 7;
const STEP: u64 = 1 << (52 - BITS);
const FIRST: u64 = 0.75f64.to_bits();

/// For each centre c: 1/c − 1, and ln c in two parts, of which the first adds exactly to n ln 2.
static CENTRES: [[f64; 3]; 1 << BITS] = {
    const ONE: i128 = 1 << 100;
    let (mut centres, mut index) = ([[0.0; 3]; 1 << BITS], 0);
    while index < centres.len() {
        let centre = f64::from_bits(FIRST + index as u64 * STEP);
        // ln c = 2 atanh(above/below), in fixed point.
        let (above, below) = (
            (centre * 256.0) as i128 - 256,
            (centre * 256.0) as i128 + 256,
        );
        let (mut power, mut ln, mut order) = (2 * ONE * above / below, 0, 1);
        while power != 0 {
            ln += power / order;
            power = power * above * above / (below * below);
            order += 2;
        }
        let high = ln >> 68 << 68;
        centres[index] = [
            (1.0 - centre) / centre,
            high as f64 / ONE as f64,
            (ln - high) as f64 / ONE as f64,
        ];
        index += 1;
    }
    centres
};

/// ln x + `correction`, for positive normal x.
#[inline(always)]
fn ln_of_normal(x: f64, correction: f64) -> f64 {
    let offset = x.to_bits().wrapping_sub(FIRST - STEP / 2);
    let (power, index) = (offset as i64 >> 52, offset / STEP % (1 << BITS));
    let reduced = f64::from_bits(x.to_bits().wrapping_sub((power as u64) << 52));
    let gap = reduced - f64::from_bits(FIRST + index * STEP);
    let [excess, high, low] = CENTRES[index as usize];
    // ln x = n ln 2 + ln c + ln(1 + r), where r = gap/c leads with the exact gap.
    let (power, rest_of_r) = (power as f64, gap * excess);
    let (r, start) = (gap + rest_of_r, power * LN_2_HIGH + high);
    let (leading, square) = (start + gap, r * r);
    let small = (power * LN_2_LOW + low + correction) + (start - leading + gap) + rest_of_r;
    let series = (r * (1.0 / 3.0) - 0.5)
        + square * ((r * 0.2 - 0.25) + square * (r * (1.0 / 7.0) - 1.0 / 6.0));
    leading + (small + square * series)
}

#[inline]
pub fn ln(x: f64) -> f64 {
    match x {
        f64::MIN_POSITIVE..=f64::MAX => ln_of_normal(x, 0.0),
        _ => libm::log(x),
    }
}

#[inline]
pub fn ln_1p(x: f64) -> f64 {
    let sum = x + 1.0;
    // Nearer 0, what the sum has lost is a large share of the result.
    if (f64::MIN_POSITIVE..1e15).contains(&sum) && x.abs() > 1e-12 {
        ln_of_normal(sum, (x - (sum - 1.0)) / sum)
    } else {
        libm::log1p(x)
    }
}
