//! The Poisson, binomial and negative binomial laws.

use mc_simd::{ln, ln_1p, sqrt};
use rand::Rng;

use super::bulk::BLOCK;
use super::count_law::{CountLaw, MAX_OVERFLOW, fill_from_table};
use super::derive::count_cdf_and_quantile;
use super::successes::Successes;
use super::{BulkDistribution, Cdf, Distribution, Gamma, LogDensity};
use crate::Error;
use crate::check::{NO_OVERFLOW_INVERSE, positive, probability, require};
use crate::special::beta::Split;
use crate::special::gamma;
use crate::special::stirling::{deviance, ln_factorial_excess};
use crate::special::tails::Tails;

/// The Poisson law, with P(k) = λᵏe^−λ/k!.
///
/// It is exact and takes about the same time at every mean.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let arrivals = Poisson::new(3.0)?;
/// let count: u64 = arrivals.sample(&mut SimdRng::seed_from_u64(1));
/// assert!(count < 30);
/// assert_eq!(arrivals.quantile(0.99), 8);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Poisson<F = f64> {
    lambda: F,
    law: Successes,
}

impl Poisson {
    /// The largest mean, which leaves room for draws below `u64::MAX`.
    pub const MAX_LAMBDA: f64 = 1.844e19;

    /// The law with mean `lambda`. A mean of 0 gives 0.
    ///
    /// # Errors
    ///
    /// If `lambda` is not from 0 to [`MAX_LAMBDA`](Self::MAX_LAMBDA).
    #[inline]
    pub fn new(lambda: f64) -> Result<Self, Error> {
        let fits = (0.0..=Self::MAX_LAMBDA).contains(&lambda);
        let law = Successes::poisson(require(fits, "lambda", "from 0 to 1.844e19", lambda)?);
        Ok(Self { lambda, law })
    }
}

impl Distribution<u64> for Poisson {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        self.law.sample(rng)
    }
}

impl BulkDistribution<u64> for Poisson {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [u64]) {
        self.law.fill(rng, out);
    }
}

impl LogDensity<u64> for Poisson {
    fn log_density(&self, k: u64) -> f64 {
        match k {
            0 => -self.lambda,
            1..10 => k as f64 * ln(self.lambda) - self.lambda - ln((2..=k).product::<u64>() as f64),
            _ => {
                let (k, lambda) = (k as f64, self.lambda);
                -deviance(k, lambda - k, lambda / k) - ln_factorial_excess(k)
            }
        }
    }
}

count_cdf_and_quantile!(Poisson, law);

/// The binomial law: the number of successes in n independent trials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Binomial {
    n: u64,
    p: f64,
    /// The law of the rarer outcome.
    rarer: Successes,
}

impl Binomial {
    /// The law for `n` trials that each succeed with probability `p`.
    ///
    /// # Errors
    ///
    /// If `p` is not from 0 to 1.
    #[inline]
    pub fn new(n: u64, p: f64) -> Result<Self, Error> {
        Ok(Self::unchecked(n, probability("p", p)?))
    }

    #[inline]
    pub(super) fn unchecked(n: u64, p: f64) -> Self {
        let rarer = Successes::binomial(n, if p > 0.5 { 1.0 - p } else { p });
        Self { n, p, rarer }
    }

    /// The successes for a count of the rarer outcome, and the other way round.
    #[inline(always)]
    fn flip(&self, count: u64) -> u64 {
        if self.p > 0.5 { self.n - count } else { count }
    }
}

impl Distribution<u64> for Binomial {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        self.flip(self.rarer.sample(rng))
    }
}

impl BulkDistribution<u64> for Binomial {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [u64]) {
        self.rarer.fill(rng, out);
        if self.p > 0.5 {
            let n = self.n;
            out.iter_mut().for_each(|count| *count = n - *count);
        }
    }
}

impl LogDensity<u64> for Binomial {
    fn log_density(&self, k: u64) -> f64 {
        let (successes, failures) = (k as f64, self.n.saturating_sub(k) as f64);
        match (k, self.n.checked_sub(k)) {
            (_, None) => f64::NEG_INFINITY,
            (0, Some(0)) => 0.0,
            (0, _) => failures * ln_1p(-self.p),
            (_, Some(0)) => successes * ln(self.p),
            _ => {
                Split::at(self.p).ln_kernel(successes, failures)
                    + ln(1.0 / successes + 1.0 / failures)
            }
        }
    }
}

impl CountLaw for Binomial {
    fn support(&self) -> (u64, u64) {
        let ends = [0, self.rarer.support().1].map(|count| self.flip(count));
        (ends[0].min(ends[1]), ends[0].max(ends[1]))
    }

    fn inner_tails(&self, k: u64) -> Tails {
        match self.p > 0.5 {
            true => self.rarer.inner_tails(self.n - k - 1).swapped(),
            false => self.rarer.inner_tails(k),
        }
    }

    fn guess(&self, wanted: Tails) -> u64 {
        self.flip(
            self.rarer
                .guess(wanted.swapped_if(self.p > 0.5))
                .min(self.n),
        )
    }

    fn certain(&self, wanted: Tails) -> Option<u64> {
        let count = self.rarer.certain(wanted.swapped_if(self.p > 0.5));
        count.map(|count| self.flip(count))
    }
}

count_cdf_and_quantile!(Binomial);

/// The negative binomial law: the number of failures before success number r.
///
/// It is also a Poisson count whose mean is gamma with shape r, so r need not be whole. For a
/// mean μ and a variance μ + μ²/r, take p = r/(r + μ).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NegativeBinomial {
    r: f64,
    p: f64,
    /// The law of the Poisson mean, unless that is 0.
    rate: Option<Gamma>,
}

impl NegativeBinomial {
    /// The law for `r` successes, where each trial succeeds with probability `p`.
    ///
    /// # Errors
    ///
    /// If `r` is not finite and positive, `p` is not in (0, 1\], or draws would overflow.
    #[inline]
    pub fn new(r: f64, p: f64) -> Result<Self, Error> {
        positive("r", r)?;
        require(p > 0.0 && p <= 1.0, "p", "above 0 and at most 1", p)?;
        let overflow = || Error::parameter("p", NO_OVERFLOW_INVERSE, p);
        let scale = (1.0 - p) / p;
        let rate = (p < 1.0).then(|| Gamma::new(r, scale));
        let rate = rate.transpose().map_err(|_| overflow())?;
        match rate {
            Some(rate)
                if (r + 1.0) * scale > 1e17
                    && rate.survival(Poisson::MAX_LAMBDA) > MAX_OVERFLOW =>
            {
                Err(overflow())
            }
            _ => Ok(Self { r, p, rate }),
        }
    }

    #[inline]
    fn count<R: Rng + ?Sized>(rate: f64, rng: &mut R) -> u64 {
        match rate {
            ..=Poisson::MAX_LAMBDA => Successes::poisson(rate).sample(rng),
            _ => rate as u64,
        }
    }
}

impl Distribution<u64> for NegativeBinomial {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        self.rate
            .map_or(0, |rate| Self::count(rate.sample(rng), rng))
    }
}

impl BulkDistribution<u64> for NegativeBinomial {
    fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [u64]) {
        let (Self { r, p, .. }, q) = (*self, 1.0 - self.p);
        let Some(rate) = self.rate else {
            return out.fill(0);
        };
        let (mode, size) = (((r - 1.0) * q / p) as u64, (20.0 * sqrt(r * q) + 48.0) / p);
        let ratio = |k: u64| (k as f64 + r) * q / (k + 1) as f64;
        if fill_from_table(&mut rng, out, (mode, size), &ratio) {
            return;
        }
        for block in out.chunks_mut(BLOCK) {
            rate.fill(rng, bytemuck::cast_slice_mut::<_, f64>(block));
            for value in block {
                *value = Self::count(f64::from_bits(*value), rng);
            }
        }
    }
}

impl LogDensity<u64> for NegativeBinomial {
    fn log_density(&self, k: u64) -> f64 {
        match k {
            0 => self.r * ln(self.p),
            _ => Split::at(self.p).ln_kernel(self.r, k as f64) - ln(k as f64),
        }
    }
}

impl CountLaw for NegativeBinomial {
    fn support(&self) -> (u64, u64) {
        (0, self.rate.map_or(0, |_| u64::MAX))
    }

    fn inner_tails(&self, k: u64) -> Tails {
        Split::at(self.p).tails(self.r, k as f64 + 1.0)
    }

    fn guess(&self, wanted: Tails) -> u64 {
        // From the gamma law with the same mean and variance.
        (gamma::guess(wanted, self.r * (1.0 - self.p)) / self.p) as u64
    }
}

count_cdf_and_quantile!(NegativeBinomial);
