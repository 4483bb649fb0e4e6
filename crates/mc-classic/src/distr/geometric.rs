//! The Bernoulli and geometric laws: one trial, and trials until the first success.

use mc_simd::{ln, ln_1p};
use rand::Rng;

use super::bulk::{BLOCK, fill_from_words};
use super::count_law::{CountLaw, MAX_OVERFLOW};
use super::derive::{count_cdf_and_quantile, same_law};
use super::{BulkDistribution, Cdf, Distribution, LogDensity, Quantile, formula, ziggurat};
use crate::Error;
use crate::check::{self, NO_OVERFLOW_INVERSE, probability, require};
use crate::special::tails::Tails;

/// 2⁶⁴.
const WORDS: f64 = (1u128 << 64) as f64;

/// The law of one trial, which is `true` with probability p.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bernoulli {
    p: f64,
    /// Words below this are `true`.
    threshold: u64,
}

impl Bernoulli {
    /// The law with this chance of `true`, which draws keep to within 2⁻⁶⁴.
    ///
    /// # Errors
    ///
    /// If `p` is not from 0 to 1.
    #[inline]
    pub fn new(p: f64) -> Result<Self, Error> {
        let threshold = (probability("p", p)? * WORDS) as u64;
        Ok(Self { p, threshold })
    }

    /// The law with p = `numerator`/`denominator`.
    ///
    /// # Errors
    ///
    /// If `denominator` is 0 or below `numerator`.
    #[inline]
    pub fn from_ratio(numerator: u32, denominator: u32) -> Result<Self, Error> {
        check::count(
            "denominator",
            denominator.into(),
            numerator.max(1).into(),
            u64::MAX,
        )?;
        Self::new(f64::from(numerator) / f64::from(denominator))
    }

    /// The chance of `true`.
    pub fn p(&self) -> f64 {
        self.p
    }

    #[inline(always)]
    fn at(&self, word: u64) -> bool {
        (word < self.threshold) | (self.threshold == u64::MAX)
    }
}

impl Distribution<bool> for Bernoulli {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> bool {
        self.at(rng.next_u64())
    }
}

impl BulkDistribution<bool> for Bernoulli {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [bool]) {
        fill_from_words(rng, out, |word| self.at(word));
    }
}

impl LogDensity<bool> for Bernoulli {
    fn log_density(&self, x: bool) -> f64 {
        formula::bernoulli(self.p)(x.into())
    }
}

impl Cdf<bool> for Bernoulli {
    fn cdf(&self, x: bool) -> f64 {
        1.0 - self.survival(x)
    }

    fn survival(&self, x: bool) -> f64 {
        if x { 0.0 } else { self.p }
    }
}

impl Quantile<bool> for Bernoulli {
    fn quantile(&self, p: f64) -> bool {
        self.p == 1.0 || (self.p > 0.0 && (p >= 1.0 || p > self.cdf(false)))
    }

    fn upper_quantile(&self, q: f64) -> bool {
        self.p == 1.0 || self.p > q.max(0.0)
    }
}

/// The geometric law: the number of failures before the first success.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometric {
    p: f64,
    /// −1/ln(1 − p): the count is an exponential variate of this mean, rounded down.
    scale: f64,
}

/// The geometric law with p = ½.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StandardGeometric;

impl Geometric {
    /// Above this scale one exponential variate has too few digits for the count.
    const COARSE: f64 = (1u64 << 34) as f64;

    /// The law where each trial succeeds with probability `p`.
    ///
    /// # Errors
    ///
    /// If `p` is not from 0 to 1, or is so small (below 7.5 × 10⁻¹⁹) that draws would overflow.
    #[inline]
    pub fn new(p: f64) -> Result<Self, Error> {
        let fits = probability("p", p)? > 1e-17 || mc_simd::exp(-p * WORDS) <= MAX_OVERFLOW;
        require(fits, "p", NO_OVERFLOW_INVERSE, p)?;
        let scale = -1.0 / ln_1p(-p);
        Ok(Self { p, scale })
    }

    /// Draws the count's two halves apart. They are independent, and each is geometric.
    fn sample_in_halves<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        const HALF: u64 = 1 << 32;
        let high = (ziggurat::exponential(rng) * (self.scale / HALF as f64)) as u64;
        loop {
            let low = rng.next_u32();
            if f64::from(low) <= ziggurat::exponential(rng) * self.scale {
                return high.saturating_mul(HALF).saturating_add(low.into());
            }
        }
    }
}

impl Distribution<u64> for Geometric {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        if self.scale > Self::COARSE {
            return self.sample_in_halves(rng);
        }
        (ziggurat::exponential(rng) * self.scale) as i64 as u64
    }
}

impl BulkDistribution<u64> for Geometric {
    fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [u64]) {
        if self.scale > Self::COARSE {
            return out.fill_with(|| self.sample_in_halves(rng));
        }
        for block in out.chunks_mut(BLOCK) {
            ziggurat::fill_exponential(&mut rng, bytemuck::cast_slice_mut(block), self.scale);
            for value in block {
                *value = f64::from_bits(*value) as i64 as u64;
            }
        }
    }
}

impl LogDensity<u64> for Geometric {
    fn log_density(&self, k: u64) -> f64 {
        ln(self.p) - if k == 0 { 0.0 } else { k as f64 / self.scale }
    }
}

impl CountLaw for Geometric {
    fn support(&self) -> (u64, u64) {
        (0, if self.p == 1.0 { 0 } else { u64::MAX })
    }

    fn inner_tails(&self, k: u64) -> Tails {
        match k {
            0 => Tails::from_lower(self.p),
            _ => Tails::from_ln_upper(-(k as f64 + 1.0) / self.scale),
        }
    }

    fn guess(&self, wanted: Tails) -> u64 {
        (-wanted.ln_upper() * self.scale) as u64
    }
}

count_cdf_and_quantile!(Geometric);

impl Distribution<u64> for StandardGeometric {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        // A count above 64 has probability 2⁻⁶⁵.
        rng.next_u64().leading_zeros().into()
    }
}

impl BulkDistribution<u64> for StandardGeometric {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [u64]) {
        fill_from_words(rng, out, |word| word.leading_zeros().into());
    }
}

same_law!(StandardGeometric, u64, |_law| Geometric {
    p: 0.5,
    scale: core::f64::consts::LOG2_E
});
