//! The normal law cut to an interval.

use mc_simd::{exp, ln, sqrt};
use rand::{Rng, RngExt};

use super::bulk::{combine, keep_successes, map};
use super::derive::{cdf_and_quantile, fill_by_blocks};
use super::traits::add_each;
use super::{BulkDistribution, Distribution, LogDensity, Normal, StandardUniform, ziggurat};
use crate::Error;
use crate::check::{ordered, positive, require};
use crate::special::quadrature::composite;
use crate::special::tails::{Tails, first_crossing};
use crate::special::{LN_SQRT_2_PI, mills_ratio};

/// A normal law given that it lies in \[low, high\].
///
/// It is as fast and as accurate a thousand standard deviations out as near the mean.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let far = TruncatedNormal::new(0.0, 1.0, 38.0, f64::INFINITY)?;
/// assert!(far.sample(&mut SimdRng::seed_from_u64(1)) >= 38.0);
/// assert!((far.mean() - 38.026_279_466_576).abs() < 1e-11);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TruncatedNormal {
    low: f64,
    high: f64,
    /// The point of the interval that is nearest to the normal's mean.
    peak: f64,
    std_dev: f64,
    /// The standard score of the peak.
    score: f64,
    envelope: Envelope,
}

/// What proposes draws. Each is accepted about half the time or more.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Envelope {
    Normal,
    Uniform,
    /// Robert's best exponential, with this signed mean in standard deviations.
    Exponential(f64),
}

/// ∫ exp(−t(depth + t/2)) dt from 0 to `width`: a tail's mass over the density where it starts.
fn scaled_mass(depth: f64, width: f64) -> f64 {
    let fall = |t: f64| exp(-t * (depth + 0.5 * t));
    if width * (depth + 1.0) < 0.1 {
        composite(width, 2, fall)
    } else {
        mills_ratio(depth) - fall(width) * mills_ratio((depth + width).min(f64::MAX))
    }
}

impl TruncatedNormal {
    /// The normal law with this `mean` and `std_dev`, cut to \[`low`, `high`\]. Either bound may
    /// be infinite.
    ///
    /// # Errors
    ///
    /// If [`Normal::new`] refuses the first two or `std_dev` is not positive, if `high` is not
    /// above `low`, or if the interval's distance or width in standard deviations is outside the
    /// range of `f64`.
    #[inline]
    pub fn new(mean: f64, std_dev: f64, low: f64, high: f64) -> Result<Self, Error> {
        Normal::new(mean, positive("std_dev", std_dev)?)?;
        ordered(low, high)?;
        let peak = mean.clamp(low, high);
        let (score, width) = ((peak - mean) / std_dev, (high - low) / std_dev);
        let rule = "within 1e300 times the interval's distance and width";
        require(
            score.abs() <= 1e300 && width >= 1e-300,
            "std_dev",
            rule,
            std_dev,
        )?;

        let half = 0.5 * score.abs();
        let rate = half
            + if half < 1e150 {
                sqrt(half * half + 1.0)
            } else {
                half
            };
        let envelope = if low < mean && mean < high {
            if width > 2.0 {
                Envelope::Normal
            } else {
                Envelope::Uniform
            }
        } else if width * rate > 1.0 {
            Envelope::Exponential(if peak == low { 1.0 } else { -1.0 } / rate)
        } else {
            Envelope::Uniform
        };
        Ok(Self {
            low,
            high,
            peak,
            std_dev,
            score,
            envelope,
        })
    }

    /// The logarithm of the mass that the uncut normal has in the interval.
    pub fn log_mass(&self) -> f64 {
        ln(self.total()) - 0.5 * self.score * self.score - LN_SQRT_2_PI
    }

    /// The mean of the cut law.
    pub fn mean(&self) -> f64 {
        self.peak + self.moments().0
    }

    /// The variance of the cut law.
    pub fn variance(&self) -> f64 {
        self.moments().1
    }

    /// The mean's distance from the peak, and the variance. The closed forms cancel far out and
    /// on short intervals, so this integrates until the density has fallen by e⁻⁴⁵.
    fn moments(&self) -> (f64, f64) {
        let reach = 90.0 / (self.score.abs() + libm::hypot(self.score, sqrt(90.0)));
        let ends = [self.low, self.high].map(|end| self.offset(end).clamp(-reach, reach));
        let unit = ends[1] - ends[0];
        let integral = |weight: &dyn Fn(f64) -> f64| {
            let f = |t: f64| weight(t) * exp(-self.fall(t * unit));
            composite(ends[1] / unit, 256, f) - composite(ends[0] / unit, 256, f)
        };
        let mass = integral(&|_| 1.0);
        let mean = integral(&|t| t) / mass;
        let variance = integral(&|t| (t - mean) * (t - mean)) / mass;
        let unit = unit * self.std_dev;
        (mean * unit, variance * unit * unit)
    }

    /// The distance from the peak in standard deviations.
    #[inline]
    fn offset(&self, x: f64) -> f64 {
        (x - self.peak) / self.std_dev
    }

    /// How far the log density at an offset is below that at the peak.
    #[inline]
    fn fall(&self, offset: f64) -> f64 {
        offset * (self.score + 0.5 * offset)
    }

    /// The mass between two points, over the standard density at the peak.
    fn mass(&self, from: f64, to: f64) -> f64 {
        let side = |near: f64, far: f64| {
            let offset = self.offset(near);
            match exp(-self.fall(offset)) {
                height if near == far || height == 0.0 => 0.0,
                height => {
                    let width = ((far - near) / self.std_dev).abs();
                    height * scaled_mass((self.score + offset).abs(), width)
                }
            }
        };
        let nearest = self.peak.clamp(from, to);
        side(nearest, from) + side(nearest, to)
    }

    fn total(&self) -> f64 {
        self.mass(self.low, self.high)
    }

    fn tails(&self, x: f64) -> Tails {
        if x <= self.low || x >= self.high {
            return Tails::outside(x <= self.low);
        }
        let (lower, upper) = (self.mass(self.low, x), self.mass(x, self.high));
        Tails {
            lower: lower / (lower + upper),
            upper: upper / (lower + upper),
        }
    }

    /// The quantile function, with the work that all its points share done.
    fn quantile_function(&self) -> impl Fn(Tails) -> f64 {
        let [low, high] = [self.low, self.high].map(|end| self.score + self.offset(end));
        let (start, end) = (Tails::normal(low), Tails::normal(high));
        move |wanted| {
            if wanted.lower == 0.0 || wanted.upper == 0.0 {
                return if wanted.lower == 0.0 {
                    self.low
                } else {
                    self.high
                };
            }
            let uncut = Tails {
                lower: start.lower * wanted.upper + end.lower * wanted.lower,
                upper: start.upper * wanted.upper + end.upper * wanted.lower,
            };
            let z = uncut.normal_score();
            // The closed form loses the distance to a bound that is near, and underflows far out.
            if uncut.lower.min(uncut.upper) > 1e-300 && (z - low).min(high - z) > 1e-4 {
                return self.peak + self.std_dev * (z - self.score);
            }
            first_crossing(
                [self.low, self.high],
                [-wanted.lower, wanted.upper],
                |x| match self.tails(x) {
                    tails if wanted.is_in_upper_half() => wanted.upper - tails.upper,
                    tails => tails.lower - wanted.lower,
                },
            )
        }
    }

    fn point(&self, wanted: Tails) -> f64 {
        self.quantile_function()(wanted)
    }

    fn log_density_function(&self) -> impl Fn(f64) -> f64 {
        let constant = -ln(self.total()) - ln(self.std_dev);
        move |x| match x < self.low || x > self.high {
            true => f64::NEG_INFINITY,
            false => constant - self.fall(self.offset(x)),
        }
    }

    /// The point that the envelope's standard variate proposes, or NaN if it is outside the
    /// interval or its chance of acceptance is below e^−`exponential`.
    #[inline(always)]
    fn attempt(&self, variate: f64, exponential: f64) -> f64 {
        let (x, loss) = match self.envelope {
            Envelope::Normal => (self.peak + self.std_dev * variate, f64::NEG_INFINITY),
            Envelope::Uniform => {
                let x = self.low * (1.0 - variate) + self.high * variate;
                (x, self.fall(self.offset(x)))
            }
            Envelope::Exponential(mean) => {
                let miss = mean * (variate - 1.0);
                (
                    self.peak + self.std_dev * (mean * variate),
                    0.5 * miss * miss,
                )
            }
        };
        if (self.low <= x) & (x <= self.high) & (loss <= exponential) {
            x
        } else {
            f64::NAN
        }
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], scratch: &mut [f64]) {
        let law = *self;
        let rest = keep_successes(out, &mut |round| {
            let exponentials = &mut scratch[..round.len()];
            match law.envelope {
                Envelope::Normal => ziggurat::fill_normal(rng, round, 0.0, 1.0),
                Envelope::Uniform => StandardUniform.fill(rng, round),
                Envelope::Exponential(_) => ziggurat::fill_exponential(rng, round, 1.0),
            }
            if law.envelope != Envelope::Normal {
                ziggurat::fill_exponential(rng, exponentials, 1.0);
            }
            combine(round, exponentials, |variate, exponential| {
                law.attempt(variate, exponential)
            });
        });
        rest.fill_with(|| self.sample(rng));
    }
}

impl Distribution<f64> for TruncatedNormal {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        loop {
            let (variate, exponential) = match self.envelope {
                Envelope::Normal => (ziggurat::normal(rng), 0.0),
                Envelope::Uniform => (rng.random(), ziggurat::exponential(rng)),
                Envelope::Exponential(_) => {
                    (ziggurat::exponential(rng), ziggurat::exponential(rng))
                }
            };
            let x = self.attempt(variate, exponential);
            if !x.is_nan() {
                return x;
            }
        }
    }
}

impl LogDensity for TruncatedNormal {
    fn log_density(&self, x: f64) -> f64 {
        self.log_density_function()(x)
    }

    fn add_log_densities(&self, points: &[f64], sums: &mut [f64]) {
        add_each(points, sums, self.log_density_function());
    }
}

fill_by_blocks!(TruncatedNormal);
cdf_and_quantile!(
    TruncatedNormal,
    fn quantiles(&self, probabilities: &mut [f64]) {
        let quantile = self.quantile_function();
        map(probabilities, |p| match Tails::from_lower(p) {
            wanted if wanted.is_valid() => quantile(wanted),
            _ => f64::NAN,
        });
    }
);
