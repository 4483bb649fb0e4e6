//! The Zipf and zeta laws, with P(k) ∝ k⁻ˢ.

use mc_simd::{exp, exp_m1, ln, ln_1p};
use rand::distr::Open01;
use rand::{Rng, RngExt};

use super::count_law::{CountLaw, MAX_OVERFLOW, fill_from_table};
use super::derive::{count_cdf_and_quantile, same_law};
use super::{BulkDistribution, Distribution, LogDensity};
use crate::Error;
use crate::check::{NO_OVERFLOW_INVERSE, require};
use crate::special::tails::Tails;

/// Zipf's law on the ranks 1 to n, with P(k) ∝ k⁻ˢ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zipf<F = f64> {
    n: F,
    s: F,
    /// The sum of the weights.
    total: F,
    /// The area under x⁻ˢ from 1 to 1½, and from there to n + ½.
    areas: [F; 2],
    /// A candidate within this of its rank, from below, is certainly accepted.
    slack: F,
}

/// The zeta law on 1, 2, 3, …, with P(k) ∝ k⁻ˢ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zeta<F = f64>(Zipf<F>);

fn weight(k: f64, s: f64) -> f64 {
    exp(-s * ln(k))
}

/// The integral of x⁻ˢ between two points.
fn area(from: f64, to: f64, s: f64) -> f64 {
    let span = ln_1p((to - from) / from);
    match 1.0 - s {
        0.0 => span,
        power => weight(from, -power) * exp_m1(power * span) / power,
    }
}

/// The point up to which x⁻ˢ has this area from 1.
fn point_with_area(area: f64, s: f64) -> f64 {
    match 1.0 - s {
        0.0 => exp(area),
        power => exp(ln_1p(power * area) / power),
    }
}

/// The sum of k⁻ˢ over `first..=last`: term by term, then by the Euler-Maclaurin formula.
fn weight_sum(mut first: f64, last: f64, s: f64) -> f64 {
    /// B₂ⱼ/(2j)!.
    const BERNOULLI: [f64; 7] = [
        1.0 / 12.0,
        -1.0 / 720.0,
        1.0 / 30_240.0,
        -1.0 / 1_209_600.0,
        1.0 / 47_900_160.0,
        -691.0 / 1_307_674_368_000.0,
        1.0 / 74_724_249_600.0,
    ];
    let mut sum = 0.0;
    while first < 12.0 + 2.0 * s {
        let term = weight(first, s);
        if first > last || term <= 1e-18 * sum {
            return sum;
        }
        sum += term;
        first += 1.0;
    }
    if first > last {
        return sum;
    }
    let slopes = |x: f64| {
        let (mut derivative, mut order, mut sum) = (s * weight(x, s) / x, s + 1.0, 0.0);
        for coefficient in BERNOULLI {
            sum += coefficient * derivative;
            derivative *= order * (order + 1.0) / (x * x);
            order += 2.0;
        }
        sum
    };
    let ends = 0.5 * (weight(first, s) + weight(last, s));
    sum + area(first, last, s) + ends + slopes(first) - slopes(last)
}

impl Zipf {
    /// The law on the whole numbers from 1 to `n`, which may be infinite if `s` is above 1.
    ///
    /// # Errors
    ///
    /// If `n` is below 1, `s` is negative, or draws would overflow a `u64`.
    pub fn new(n: f64, s: f64) -> Result<Self, Error> {
        const WORDS: f64 = u64::MAX as f64;
        let n = libm::floor(require(n >= 1.0, "n", "at least 1", n)?);
        // From here on, every weight after the first is 0.
        let exponent = require(s >= 0.0, "s", "at least 0", s)?.abs().min(2000.0);
        require(
            n.is_finite() || s > 1.0,
            "s",
            "above 1 without a last rank",
            s,
        )?;
        let total = weight_sum(1.0, n, exponent);
        let overflow = if n > WORDS {
            weight_sum(WORDS, n, exponent) / total
        } else {
            0.0
        };
        require(
            overflow <= MAX_OVERFLOW && total.is_finite(),
            "s",
            NO_OVERFLOW_INVERSE,
            s,
        )?;
        let s = exponent;
        Ok(Self {
            n,
            s,
            total,
            areas: [area(1.0, 1.5, s), area(1.5, n + 0.5, s)],
            slack: 2.0 - point_with_area(area(1.0, 2.5, s) - weight(2.0, s), s),
        })
    }

    /// A large `rank` with its low bits, which one uniform cannot supply, drawn afresh.
    fn with_fresh_low_bits<R: Rng + ?Sized>(&self, rank: f64, rng: &mut R) -> u64 {
        let (rank, last) = (rank as u64, self.n as u64);
        let low_bits = u64::MAX >> (rank.leading_zeros() + Self::SURE_BITS);
        match rank {
            u64::MAX => rank,
            _ => rng.random_range(rank & !low_bits..=last.min(rank | low_bits)),
        }
    }

    /// The weights of ranks that agree in so many leading bits differ by less than 10⁻⁷.
    const SURE_BITS: u32 = 26;
}

impl Distribution<u64> for Zipf {
    /// The rejection-inversion of Hörmann and Derflinger.
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        let [first, rest] = self.areas;
        loop {
            let past_first = rng.sample::<f64, _>(Open01) * (1.0 + rest) - 1.0;
            if past_first <= 0.0 {
                return 1;
            }
            let reached = first + past_first;
            let x = point_with_area(reached, self.s);
            if !x.is_finite() {
                continue;
            }
            if x >= f64::from(1u32 << Self::SURE_BITS) {
                return self.with_fresh_low_bits((x + 0.5).min(self.n), rng);
            }
            let k = f64::from((x + 0.5) as u32).clamp(2.0, self.n);
            if k - x <= self.slack || reached >= area(1.0, k + 0.5, self.s) - weight(k, self.s) {
                return k as u64;
            }
        }
    }
}

impl BulkDistribution<u64> for Zipf {
    fn fill<R: Rng + ?Sized>(&self, mut rng: &mut R, out: &mut [u64]) {
        // The table counts from 0, and ends where the weights are negligible.
        let size = self.n.min(weight(1e20, -1.0 / self.s));
        let ratio = |k: u64| match k as f64 + 1.0 {
            rank if rank < self.n => exp(-self.s * ln_1p(1.0 / rank)),
            _ => 0.0,
        };
        if fill_from_table(&mut rng, out, (0, size), &ratio) {
            out.iter_mut().for_each(|k| *k += 1);
        } else {
            out.fill_with(|| self.sample(rng));
        }
    }
}

impl LogDensity<u64> for Zipf {
    fn log_density(&self, k: u64) -> f64 {
        match (1..=self.n as u64).contains(&k) {
            true => -self.s * ln(k as f64) - ln(self.total),
            false => f64::NEG_INFINITY,
        }
    }
}

impl CountLaw for Zipf {
    fn support(&self) -> (u64, u64) {
        (1, self.n as u64)
    }

    fn inner_tails(&self, k: u64) -> Tails {
        match weight_sum(k as f64 + 1.0, self.n, self.s) / self.total {
            upper @ ..0.5 => Tails::from_upper(upper),
            _ => Tails::from_lower(weight_sum(1.0, k as f64, self.s) / self.total),
        }
    }

    fn guess(&self, wanted: Tails) -> u64 {
        let [first, rest] = self.areas;
        point_with_area(first + rest - wanted.upper * self.total, self.s) as u64
    }
}

count_cdf_and_quantile!(Zipf);

impl Zeta {
    /// The law with exponent `s`.
    ///
    /// # Errors
    ///
    /// If `s` is below about 1.31, where one draw in a million overflows a `u64`. [`Zipf`] with
    /// a last rank takes any exponent.
    pub fn new(s: f64) -> Result<Self, Error> {
        require(s > 1.0, "s", "above 1", s)?;
        Zipf::new(f64::INFINITY, s).map(Self)
    }
}

impl Distribution<u64> for Zeta {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        self.0.sample(rng)
    }
}

impl BulkDistribution<u64> for Zeta {
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [u64]) {
        self.0.fill(rng, out);
    }
}

same_law!(Zeta, u64, |law| law.0);
