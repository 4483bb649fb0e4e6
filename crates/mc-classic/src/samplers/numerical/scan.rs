//! Finding where a density has its mass.

use alloc::vec::Vec;

use mc_simd::{exp, ln};

use super::Density;
use crate::Error;

/// A point and the log density there, which is NaN where the density is undefined or infinite.
pub type Sample = (f64, f64);

/// Points between two finite bounds, and points for each doubling of the distance from 0 or from
/// a bound. The second pair serves if the first finds nothing.
const GRIDS: [(u32, u32); 2] = [(4096, 32), (1 << 20, 4096)];
/// The doublings that get that many points. The others get one.
const FINE_OCTAVES: core::ops::Range<i32> = -10..24;

/// Samples in order from one end of the range to the other, with every peak among them resolved.
pub fn scan(density: &Density<'_>, bounds: [f64; 2]) -> Result<Vec<Sample>, Error> {
    let mut middle = 0.0;
    for (even, per_octave) in GRIDS {
        let sample = |x| density.ln_at(x).map(|height| (x, height));
        let mut samples = grid(bounds, even, per_octave)
            .into_iter()
            .map(sample)
            .collect::<Result<Vec<_>, _>>()?;
        if samples.iter().any(|sample| sample.1.is_finite()) {
            climb_peaks(density, &mut samples)?;
            return Ok(samples);
        }
        middle = samples[samples.len() / 2].0;
    }
    Err(density.refuse(
        "positive somewhere on a fine grid (try a narrower range)",
        middle,
    ))
}

fn grid([low, high]: [f64; 2], even: u32, per_octave: u32) -> Vec<f64> {
    let mut points = Vec::from([low, 0.0, high]);
    if low.is_finite() && high.is_finite() {
        let shares = (1..even).map(|step| f64::from(step) / f64::from(even));
        points.extend(shares.map(|share| low * (1.0 - share) + high * share));
    }
    let ratio = exp(ln(2.0) / f64::from(per_octave));
    for octave in f64::MIN_EXP..f64::MAX_EXP {
        let mut distance = libm::scalbn(1.0, octave);
        for _ in 0..if FINE_OCTAVES.contains(&octave) {
            per_octave
        } else {
            1
        } {
            points.extend([-distance, distance, low + distance, high - distance]);
            distance *= ratio;
        }
    }
    points.retain(|&x| x.is_finite() && low <= x && x <= high);
    points.sort_unstable_by(f64::total_cmp);
    points.dedup();
    points
}

/// Halves the cells beside each local maximum until the density is nearly level across them.
fn climb_peaks(density: &Density<'_>, samples: &mut Vec<Sample>) -> Result<(), Error> {
    const LEVEL: f64 = 0.5;
    let height = |sample: Sample| sample.1.max(f64::NEG_INFINITY);
    let last = samples.len() - 1;
    for index in 0..=last {
        let mut best = samples[index];
        let mut sides = [
            samples[index.saturating_sub(1)],
            samples[last.min(index + 1)],
        ];
        if sides.iter().any(|&side| height(side) > best.1) {
            continue;
        }
        while sides.iter().any(|&side| best.1 - height(side) > LEVEL) {
            let wider = usize::from(sides[1].0 - best.0 > best.0 - sides[0].0);
            let x = best.0.midpoint(sides[wider].0);
            if x == best.0 || x == sides[wider].0 {
                break;
            }
            let middle = (x, density.ln_at(x)?);
            samples.push(middle);
            if middle.1 > best.1 {
                sides[1 - wider] = core::mem::replace(&mut best, middle);
            } else {
                sides[wider] = middle;
            }
        }
    }
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    samples.dedup_by_key(|sample| sample.0);
    Ok(())
}
