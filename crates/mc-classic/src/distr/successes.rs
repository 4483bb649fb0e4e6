//! The binomial law with p ≤ ½, and the Poisson law as its limit at p = 0, by inversion.
//!
//! For a small mean, a uniform is compared with the CDF. Otherwise the count is the quantile at
//! Φ(Z) for a normal Z. As Giles showed for the Poisson law, a cubic in Z comes within a known
//! margin of the point where that quantile steps, so the exact CDF is needed only for the one
//! draw in about 10 × mean that falls inside the margin.

use mc_simd::fearless_simd::prelude::*;
use mc_simd::{LANES, Lanes, ROUNDER, Real, dispatch, exp, ln_1p, polynomial, sqrt};
use rand::{Rng, RngExt};

use super::bulk::{BLOCK, SHORT, mend, split_for_lanes};
use super::count_law::{self, CountLaw, fill_from_table, table_size};
use super::ziggurat;
use crate::special::beta::Split;
use crate::special::tails::Tails;
use crate::special::{gamma, normal_cdf};

/// From this mean on, the cubic's margin holds.
const CUBIC_MEAN: f64 = 4.0;
/// Below this mean, summing the masses is quicker than the incomplete gamma or beta function.
const SUMMED_MEAN: f64 = 200.0;
/// CDF values kept for a small mean.
const STEPS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Successes {
    /// `u64::MAX` for the Poisson law.
    trials: u64,
    p: f64,
    mean: f64,
    method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Steps([f64; STEPS]),
    Cubic(Cubic),
}

/// The count is `base` plus the whole number nearest to a cubic in Z.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cubic {
    base: u64,
    coefficients: [f64; 4],
    inverse_mean: f64,
}

impl Cubic {
    /// The Cornish-Fisher expansion. `rest` is what rounding took from `mean`.
    #[inline]
    fn new(mean: f64, rest: impl FnOnce() -> f64, p: f64) -> Self {
        // A large mean is split, so that the last digits of the count are random too.
        let (base, centre) = match mean {
            ..4e9 => (0, mean),
            _ => (mean as u64, mean - (mean as u64) as f64 + rest()),
        };
        let (q, inverse_mean) = (1.0 - p, 1.0 / mean);
        let std_dev = sqrt(mean * q);
        let small = (1.0 / 72.0) / std_dev;
        let coefficients = [
            centre + (p * (1.0 / 3.0) - 1.0 / 6.0),
            std_dev + (14.0 * p * q - 2.0) * small,
            (q - p) * (1.0 / 6.0),
            (-1.0 - 2.0 * p * q) * small,
        ];
        Self {
            base,
            coefficients,
            inverse_mean,
        }
    }

    /// The count's offset plus [`ROUNDER`], and where that is certainly right.
    #[inline(always)]
    fn at<T: Real>(&self, z: T) -> (T, T::Mask) {
        let offset = polynomial(z, &self.coefficients);
        let rounded = offset + ROUNDER;
        let square = z * z;
        // The cubic is within (0.026 + 0.0105z⁴)/mean of the truth.
        let distance = (rounded - ROUNDER - offset).abs();
        let reach = (square * square).mul_add(z.constant(0.0105 * self.inverse_mean), distance);
        (
            rounded,
            reach.less(z.constant(0.5 - 0.026 * self.inverse_mean)),
        )
    }

    /// What turns the bits of a rounded offset into the count, by wrapping addition.
    #[inline(always)]
    fn shift(&self) -> u64 {
        self.base.wrapping_sub(ROUNDER.to_bits())
    }

    #[inline(always)]
    fn count(&self, z: f64) -> (u64, bool) {
        let (rounded, certain) = self.at(z);
        (rounded.to_bits().wrapping_add(self.shift()), certain)
    }

    /// Replaces the bits of normals by counts. An uncertain one stays, and is flagged.
    #[inline(always)]
    fn convert<S: Simd>(self, simd: S, groups: &mut [[u64; LANES]], uncertain: &mut [u8]) {
        for (group, uncertain) in groups.iter_mut().zip(uncertain) {
            let z = Lanes::new(simd, bytemuck::cast(*group));
            let (rounded, certain) = self.at(z);
            *group = certain
                .select(rounded.to_bits() + self.shift(), z.to_bits())
                .to_array();
            *uncertain = !certain.to_bitmask() as u8;
        }
    }
}

/// The masses of 0, 1, 2, …
#[derive(Clone, Copy)]
struct Masses {
    mass: f64,
    /// P(k)/P(k − 1) is `rate`/k − `odds`.
    rate: f64,
    odds: f64,
}

impl Masses {
    #[inline]
    fn new(trials: u64, p: f64, mean: f64) -> Self {
        let (ln_mass, odds) = match p {
            0.0 => (-mean, 0.0),
            _ => (trials as f64 * ln_1p(-p), p / (1.0 - p)),
        };
        Self {
            mass: exp(ln_mass),
            rate: (mean + p) * (1.0 + odds),
            odds,
        }
    }

    #[inline(always)]
    fn advance_to(&mut self, k: f64) -> f64 {
        self.mass *= self.rate * (1.0 / k) - self.odds;
        self.mass
    }
}

impl Successes {
    #[inline]
    pub fn poisson(mean: f64) -> Self {
        Self::new(u64::MAX, 0.0, mean, || 0.0)
    }

    #[inline]
    pub fn binomial(trials: u64, p: f64) -> Self {
        let rounded = trials as f64;
        let mean = rounded * p;
        Self::new(if p == 0.0 { 0 } else { trials }, p, mean, || {
            libm::fma(rounded, p, -mean) + (i128::from(trials) - rounded as i128) as f64 * p
        })
    }

    #[inline(always)]
    fn new(trials: u64, p: f64, mean: f64, rest: impl FnOnce() -> f64) -> Self {
        let method = if mean >= CUBIC_MEAN {
            Method::Cubic(Cubic::new(mean, rest, p))
        } else {
            let mut masses = Masses::new(trials, p, mean);
            let mut cdf = [masses.mass; STEPS];
            for k in 1..STEPS {
                cdf[k] = cdf[k - 1] + masses.advance_to(k as f64);
            }
            Method::Steps(cdf)
        };
        Self {
            trials,
            p,
            mean,
            method,
        }
    }

    #[inline(always)]
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        let Self {
            trials, p, mean, ..
        } = *self;
        match &self.method {
            Method::Steps(cdf) => {
                let u: f64 = rng.random();
                // A branch pays only where it nearly always goes one way.
                if mean < 0.125 && u < cdf[0] {
                    return 0;
                }
                if u < cdf[STEPS - 1] {
                    // Floats that are not negative compare as their bits do, which is quicker.
                    let passed = cdf[..STEPS - 1]
                        .iter()
                        .filter(|below| below.to_bits() <= u.to_bits());
                    (passed.count() as u64).min(trials)
                } else {
                    summed_quantile(trials, p, mean, u)
                }
            }
            Method::Cubic(cubic) => {
                let z = ziggurat::normal(rng);
                match cubic.count(z) {
                    (count, true) => count,
                    _ => exact_count(trials, p, mean, z),
                }
            }
        }
    }

    pub fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [u64]) {
        match out.len() {
            ..SHORT => out.fill_with(|| self.sample(rng)),
            _ => self.fill_many(&mut rng, out),
        }
    }

    fn fill_many(&self, rng: &mut dyn Rng, out: &mut [u64]) {
        /// Above this mean the cubic is nearly always certain, and beats a table.
        const TABLE_MEAN: f64 = 2000.0;
        let Self {
            trials, p, mean, ..
        } = *self;
        let ratio = |k: u64| match p {
            0.0 => mean / (k + 1) as f64,
            _ => (trials - k) as f64 * p / ((k + 1) as f64 * (1.0 - p)),
        };
        // With the cubic to beat, a table needs more draws to pay.
        let size = table_size(mean * (1.0 - p)) * (mean / CUBIC_MEAN).clamp(1.0, 32.0);
        if mean < TABLE_MEAN && fill_from_table(rng, out, (mean as u64, size), &ratio) {
            return;
        }
        let Method::Cubic(cubic) = self.method else {
            return out.fill_with(|| self.sample(rng));
        };
        let (whole, rest) = split_for_lanes(out);
        for block in whole.chunks_mut(BLOCK) {
            ziggurat::fill_normal(rng, bytemuck::cast_slice_mut(block), 0.0, 1.0);
            let mut uncertain = [0; BLOCK / LANES];
            dispatch!(simd => cubic.convert(simd, block.as_chunks_mut().0, &mut uncertain));
            mend(block, &uncertain, |z| {
                exact_count(trials, p, mean, f64::from_bits(z))
            });
        }
        rest.fill_with(|| self.sample(rng));
    }
}

/// The least count whose CDF is above `u`.
#[inline(never)]
fn summed_quantile(trials: u64, p: f64, mean: f64, u: f64) -> u64 {
    let mut masses = Masses::new(trials, p, mean);
    let (mut k, mut cdf) = (0u32, masses.mass);
    // Rounding may leave the whole sum below `u`.
    while cdf <= u && u64::from(k) < trials && masses.mass > 1e-17 * cdf {
        k += 1;
        cdf += masses.advance_to(k.into());
    }
    k.into()
}

/// The quantile at Φ(z). It takes the parameters one by one so that its callers can keep theirs
/// in registers.
#[cold]
fn exact_count(trials: u64, p: f64, mean: f64, z: f64) -> u64 {
    if mean < SUMMED_MEAN && z < 5.0 {
        return summed_quantile(trials, p, mean, normal_cdf(z));
    }
    let law = Successes::new(trials, p, mean, || 0.0);
    count_law::quantile(&law, normal_cdf(-z.abs()), z > 0.0)
}

impl CountLaw for Successes {
    fn support(&self) -> (u64, u64) {
        (0, if self.mean == 0.0 { 0 } else { self.trials })
    }

    fn inner_tails(&self, k: u64) -> Tails {
        let above = k as f64 + 1.0;
        match self.p {
            0.0 => gamma::tails(self.mean, above).swapped(),
            p => Split::at(p)
                .tails(above, (self.trials - k) as f64)
                .swapped(),
        }
    }

    fn guess(&self, wanted: Tails) -> u64 {
        match self.method {
            Method::Steps(_) => self.mean as u64,
            Method::Cubic(cubic) => {
                let offset = polynomial(wanted.normal_score(), &cubic.coefficients);
                cubic.base.saturating_add_signed(offset as i64)
            }
        }
    }

    fn certain(&self, wanted: Tails) -> Option<u64> {
        // Outside these limits, rounding in the probability or the cubic can exceed the margin.
        match self.method {
            Method::Cubic(cubic) if self.mean < 1e5 && wanted.upper > 1e-6 => {
                let (count, certain) = cubic.count(wanted.normal_score());
                certain.then_some(count)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn laws() -> impl Iterator<Item = (Successes, Cubic)> {
        let means = (0..60).map(|step| CUBIC_MEAN * libm::pow(1.07, step.into()));
        let laws = means.chain([1e3, 2e4]).flat_map(|mean| {
            let binomials = [0.01, 0.1, 0.2, 0.3, 0.4, 0.47, 0.5]
                .map(|p| Successes::binomial(libm::ceil(mean / p) as u64, p));
            binomials.into_iter().chain([Successes::poisson(mean)])
        });
        laws.map(|law| match law.method {
            Method::Cubic(cubic) => (law, cubic),
            Method::Steps(_) => unreachable!("every mean is large enough"),
        })
    }

    #[test]
    fn the_cubic_is_never_certain_where_the_quantile_steps() {
        for (law, cubic) in laws() {
            let reach = 14.0 * sqrt(law.mean) + 40.0;
            for k in (law.mean - reach) as u64..law.trials.min((law.mean + reach) as u64) {
                let z = law.inner_tails(k).normal_score();
                assert!(!cubic.count(z).1, "{law:?} at {k}");
            }
        }
    }

    #[test]
    fn a_certain_count_is_the_exact_quantile() {
        for (law, cubic) in laws() {
            for z in (-700..=700).map(|step| f64::from(step) * 0.02) {
                if let (count, true) = cubic.count(z) {
                    let reaches = |k| count_law::tails(&law, k).reaches(Tails::normal(z));
                    let is_least = count == 0 || !reaches(count - 1);
                    assert!(reaches(count) && is_least, "{law:?} at {z}");
                }
            }
        }
    }
}
