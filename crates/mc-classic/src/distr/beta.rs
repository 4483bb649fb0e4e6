//! The beta law, and the PERT law made from it.

use mc_simd::{Real, dispatch, exp, ln, slice};
use rand::Rng;

use super::bulk::{BLOCK, combine, keep_successes, map};
use super::derive::{cdf_and_quantile, fill_by_blocks, log_density};
use super::triangular::check_span;
use super::unit_gamma::{DEPTH_UNIT, UnitGamma};
use super::{Distribution, LARGE_SHAPE, LogDensity, choose, log_density_at_zero};
use crate::Error;
use crate::check::{not_negative, positive, require};
use crate::special::beta::{self, Split};
use crate::special::tails::Tails;

/// The beta law on \[0, 1\], with density ∝ x^(α − 1)·(1 − x)^(β − 1).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beta<F = f64> {
    alpha: UnitGamma,
    beta: UnitGamma,
    float: core::marker::PhantomData<F>,
}

/// x/(x + y), without overflow.
#[inline(always)]
fn share(x: f64, y: f64) -> f64 {
    0.25 * x / (0.25 * x + 0.25 * y)
}

/// [`share`], after the ratio x/y is multiplied by e^`ln_ratio`. `damping` is e^−|`ln_ratio`|.
#[inline(always)]
fn damped_share(x: f64, y: f64, ln_ratio: f64, damping: f64) -> f64 {
    let first = ln_ratio < 0.0;
    share(
        x * choose(first, damping, 1.0),
        y * choose(first, 1.0, damping),
    )
}

/// Jöhnk's method: the share of the dampings alone, given that their sum is at most 1. It takes
/// their ratio as [`damped_share`] does and the `larger` of them, and gives NaN for a rejection.
#[inline(always)]
fn johnk_share(ln_ratio: f64, damping: f64, larger: f64) -> f64 {
    choose(
        larger * (1.0 + damping) <= 1.0,
        damped_share(1.0, 1.0, ln_ratio, damping),
        f64::NAN,
    )
}

/// From two depths, the `ln_ratio` of [`johnk_share`] and the logarithms of its other arguments.
#[inline(always)]
fn johnk_exponents(first: f64, second: f64) -> [f64; 3] {
    let ln_ratio = (second - first) * DEPTH_UNIT;
    [
        ln_ratio,
        -ln_ratio.abs(),
        -first.at_most(second) * DEPTH_UNIT,
    ]
}

impl Beta {
    /// The law with mean `alpha`/(`alpha` + `beta`).
    ///
    /// # Errors
    ///
    /// If a parameter is not finite and positive.
    #[inline]
    pub fn new(alpha: f64, beta: f64) -> Result<Self, Error> {
        Ok(Self {
            alpha: UnitGamma::new(positive("alpha", alpha)?),
            beta: UnitGamma::new(positive("beta", beta)?),
            float: core::marker::PhantomData,
        })
    }

    #[inline]
    fn is_damped(&self) -> bool {
        self.alpha.is_damped() || self.beta.is_damped()
    }

    /// Whether Jöhnk's method applies and accepts more than seven times in ten.
    #[inline]
    fn suits_johnk(&self) -> bool {
        self.alpha.is_damped()
            && self.beta.is_damped()
            && self.alpha.shape + self.beta.shape <= 1.25
    }

    fn fill_by_johnk(&self, rng: &mut dyn Rng, out: &mut [f64], scratch: &mut [f64]) {
        let mut largers = [0.0; BLOCK];
        let rest = keep_successes(out, &mut |round| {
            let (dampings, largers) = (&mut scratch[..round.len()], &mut largers[..round.len()]);
            self.alpha.fill_depths(rng, round);
            self.beta.fill_depths(rng, dampings);
            dispatch!(_ => for index in 0..round.len() {
                [round[index], dampings[index], largers[index]] = johnk_exponents(round[index], dampings[index]);
            });
            slice::exp(dampings);
            slice::exp(largers);
            dispatch!(_ => for index in 0..round.len() {
                round[index] = johnk_share(round[index], dampings[index], largers[index]);
            });
        });
        rest.fill_with(|| self.sample(rng));
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], others: &mut [f64]) {
        if self.suits_johnk() {
            return self.fill_by_johnk(rng, out, others);
        }
        self.alpha.fill_cores(rng, out);
        self.beta.fill_cores(rng, others);
        if !self.is_damped() {
            return dispatch!(_ => combine(out, others, share));
        }
        let mut scratch = [[0.0; BLOCK]; 2];
        let [ln_ratios, dampings] = scratch.each_mut().map(|row| &mut row[..out.len()]);
        self.alpha
            .fill_ln_damping_ratios(&self.beta, rng, ln_ratios, dampings);
        combine(dampings, ln_ratios, |_, ln_ratio| -ln_ratio.abs());
        slice::exp(dampings);
        dispatch!(_ => for index in 0..out.len() {
            out[index] = damped_share(out[index], others[index], ln_ratios[index], dampings[index]);
        });
    }

    fn tails(&self, x: f64) -> Tails {
        Split::at(x).tails(self.alpha.shape, self.beta.shape)
    }

    fn point(&self, wanted: Tails) -> f64 {
        beta::point(wanted, self.alpha.shape, self.beta.shape)
    }

    fn careful_log_density(&self, x: f64) -> f64 {
        let (a, b) = (self.alpha.shape, self.beta.shape);
        match x {
            0.0 => log_density_at_zero(a, ln(b)),
            1.0 => log_density_at_zero(b, ln(a)),
            ..0.0 | 1.0.. => f64::NEG_INFINITY,
            _ => Split::at(x).ln_kernel(a, b) - ln(x * (1.0 - x)),
        }
    }
}

impl Distribution<f64> for Beta {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        while self.suits_johnk() {
            let [ln_ratio, ln_damping, ln_larger] =
                johnk_exponents(self.alpha.depth(rng), self.beta.depth(rng));
            let x = johnk_share(ln_ratio, exp(ln_damping), exp(ln_larger));
            if !x.is_nan() {
                return x;
            }
        }
        let (x, y) = (self.alpha.core(rng), self.beta.core(rng));
        if !self.is_damped() {
            return share(x, y);
        }
        let ln_ratio = self.alpha.ln_damping_ratio(&self.beta, rng);
        damped_share(x, y, ln_ratio, exp(-ln_ratio.abs()))
    }
}

fill_by_blocks!(Beta);
log_density!(Beta, |law| beta(law.alpha.shape, law.beta.shape)
    unless law.alpha.shape + law.beta.shape > LARGE_SHAPE);
cdf_and_quantile!(Beta);

/// The PERT law: a beta law stretched over a range, given by its mode or its mean.
///
/// ```
/// use mc_classic::prelude::*;
///
/// let days = Pert::new(2.0, 10.0).with_mode(6.0)?;
/// assert!((days.quantile(0.5) - 6.0).abs() < 1e-12);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pert<F = f64> {
    min: F,
    max: F,
    beta: Beta,
}

/// A [`Pert`] law that still needs its mode or its mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PertBuilder<F = f64> {
    min: F,
    max: F,
    shape: F,
}

impl Pert {
    /// Starts the law on \[`min`, `max`\].
    #[expect(clippy::new_ret_no_self, reason = "rand_distr's signature")]
    pub fn new(min: f64, max: f64) -> PertBuilder {
        let shape = 4.0;
        PertBuilder { min, max, shape }
    }

    #[inline]
    fn stretch(&self, unit: f64) -> f64 {
        (self.min + unit * (self.max - self.min)).clamp(self.min, self.max)
    }

    fn shrink(&self, x: f64) -> f64 {
        (x - self.min) / (self.max - self.min)
    }

    fn fill_block(&self, rng: &mut dyn Rng, out: &mut [f64], scratch: &mut [f64]) {
        self.beta.fill_block(rng, out, scratch);
        map(out, |unit| self.stretch(unit));
    }

    fn tails(&self, x: f64) -> Tails {
        self.beta.tails(self.shrink(x))
    }

    fn point(&self, wanted: Tails) -> f64 {
        self.stretch(self.beta.point(wanted))
    }
}

impl PertBuilder {
    /// Sets the weight of the mode, which is 4 by default. At 0 the law is uniform.
    #[must_use]
    pub fn with_shape(self, shape: f64) -> Self {
        Self { shape, ..self }
    }

    /// The law with this mean.
    ///
    /// # Errors
    ///
    /// As for [`with_mode`](Self::with_mode), with the mode that gives this mean.
    pub fn with_mean(self, mean: f64) -> Result<Pert, Error> {
        let mode = mean + ((mean - self.min) - (self.max - mean)) / self.shape;
        self.with_mode(mode).map_err(|error| match error {
            Error::Parameter { name: "mode", .. } => {
                Error::parameter("mean", "that of a mode from min to max", mean)
            }
            error => error,
        })
    }

    /// The law with this mode.
    ///
    /// # Errors
    ///
    /// If the range is empty or not finite, the shape is negative or not finite, or `mode` is
    /// outside the range.
    pub fn with_mode(self, mode: f64) -> Result<Pert, Error> {
        let Self { min, max, shape } = self;
        not_negative("shape", shape)?;
        let width = check_span(min, max, mode)?;
        require(width > 0.0, "max", "above min", max)?;
        let [alpha, beta] = [mode - min, max - mode].map(|side| 1.0 + shape * (side / width));
        let beta = Beta::new(alpha, beta)?;
        Ok(Pert { min, max, beta })
    }
}

impl Distribution<f64> for Pert {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.stretch(self.beta.sample(rng))
    }
}

impl LogDensity for Pert {
    fn log_density(&self, x: f64) -> f64 {
        self.beta.log_density(self.shrink(x)) - ln(self.max - self.min)
    }
}

fill_by_blocks!(Pert);
cdf_and_quantile!(Pert);
