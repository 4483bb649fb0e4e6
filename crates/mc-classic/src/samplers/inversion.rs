//! Inversion of a quantile function or of a CDF that you supply.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::draws_by_inversion;
use crate::Error;
use crate::check::ordered;
use crate::special::tails::first_crossing;

/// A function is checked at the multiples of one over this.
const PROBES: u32 = 32;
/// How far rounding may take a CDF outside \[0, 1\], or downhill.
const ROUNDING: f64 = 1e-9;

/// Draws F⁻¹(U) for your quantile function F⁻¹, with U uniform on the open interval (0, 1).
///
/// ```
/// use mc_classic::prelude::*;
/// use mc_classic::samplers::Inversion;
///
/// // The density 2x on (0, 1).
/// let ramp = Inversion::new(|u| u.sqrt())?;
/// assert!(ramp.sample(&mut SimdRng::seed_from_u64(1)) < 1.0);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Inversion<F>(F);

impl<F: Fn(f64) -> f64> Inversion<F> {
    /// The law with this quantile function.
    ///
    /// # Errors
    ///
    /// If `quantile` is NaN or falls at 31 evenly spaced probabilities. Write an exponential as
    /// −ln(1 − u), not as −ln u.
    pub fn new(quantile: F) -> Result<Self, Error> {
        let mut floor = f64::NEG_INFINITY;
        for p in (1..PROBES).map(|probe| f64::from(probe) / f64::from(PROBES)) {
            let value = quantile(p);
            if value.is_nan() || value < floor {
                return Err(Error::function(
                    "quantile",
                    "a number and never falling",
                    p,
                    value,
                ));
            }
            floor = value;
        }
        Ok(Self(quantile))
    }

    #[inline]
    fn invert(&self, p: f64) -> f64 {
        (self.0)(p)
    }
}

/// Draws the least x with F(x) ≥ U for your CDF F, which may have atoms and flat stretches.
///
/// It searches down to neighbouring floats, so an atom is returned exactly. A draw takes about
/// 20 calls of a smooth CDF and up to 200 at an atom. With a density at hand,
/// [`NumericalInversion`](super::NumericalInversion) is far faster.
///
/// ```
/// use mc_classic::prelude::*;
/// use mc_classic::samplers::CdfInversion;
///
/// // Rainfall: 0 on 70% of days, and otherwise exponential.
/// let rain = CdfInversion::new(|x| 1.0 - 0.3 * (-x).exp(), 0.0, f64::INFINITY)?;
/// assert_eq!(rain.quantile(0.6), 0.0);
/// assert!((rain.quantile(0.85) - 2f64.ln()).abs() < 1e-14);
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone)]
pub struct CdfInversion<F> {
    cdf: F,
    /// Points and their CDF values, both in order, from which a search starts.
    knots: Vec<(f64, f64)>,
}

impl<F: Fn(f64) -> f64> CdfInversion<F> {
    /// The law with this CDF, whose support is within \[`low`, `high`\]. Either may be infinite.
    /// The CDF is called only at finite points of that range.
    ///
    /// # Errors
    ///
    /// If `high` is not above `low`; or if, where it is probed, `cdf` is NaN, falls, leaves
    /// \[0, 1\], does not reach 1 at `high`, or does not fall to 0 towards an infinite `low`.
    pub fn new(cdf: F, low: f64, high: f64) -> Result<Self, Error> {
        ordered(low, high)?;
        let knots = vec![
            outermost(&cdf, low, high, 0.0)?,
            outermost(&cdf, high, low, 1.0)?,
        ];
        let mut sampler = Self { cdf, knots };
        for probe in 1..PROBES {
            let x = sampler.invert(f64::from(probe) / f64::from(PROBES));
            let place = sampler.knots.partition_point(|knot| knot.0 < x);
            if sampler.knots.get(place).is_none_or(|knot| knot.0 != x) {
                sampler.knots.insert(place, (x, (sampler.cdf)(x)));
            }
        }
        // A search ends where the CDF rises, so look for trouble between the knots too.
        let mut floor = 0.0;
        for pair in sampler.knots.windows(2) {
            for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
                let x = (pair[0].0 * (1.0 - share) + pair[1].0 * share).clamp(pair[0].0, pair[1].0);
                let value = (sampler.cdf)(x);
                if !(floor - ROUNDING..=1.0 + ROUNDING).contains(&value) {
                    return Err(Error::function(
                        "cdf",
                        "from 0 to 1 and never falling",
                        x,
                        value,
                    ));
                }
                floor = value;
            }
        }
        Ok(sampler)
    }

    fn invert(&self, p: f64) -> f64 {
        let place = self.knots.partition_point(|knot| knot.1 < p);
        let (Some(before), Some(&(high, above))) = (place.checked_sub(1), self.knots.get(place))
        else {
            return self.knots[place.saturating_sub(1)].0;
        };
        let (low, below) = self.knots[before];
        first_crossing([low, high], [below - p, above - p], |x| (self.cdf)(x) - p)
    }
}

/// A point with its CDF value that stands for the `end` of the range, where the CDF tends to
/// `limit`. Towards an infinite end it stops at the limit, before a formula can overflow.
fn outermost(
    cdf: &dyn Fn(f64) -> f64,
    end: f64,
    other: f64,
    limit: f64,
) -> Result<(f64, f64), Error> {
    let (origin, mut step) = (if other.is_finite() { other } else { 0.0 }, end.signum());
    loop {
        let x = if end.is_finite() {
            end
        } else {
            (origin + step).clamp(f64::MIN, f64::MAX)
        };
        let (value, is_last) = (cdf(x), end.is_finite() || x.abs() == f64::MAX);
        let miss = (value - limit).abs();
        let is_atom = limit == 0.0 && end.is_finite() && (0.0..=1.0 + ROUNDING).contains(&value);
        if miss <= 0.25 * f64::EPSILON || (is_last && miss <= ROUNDING) || is_atom {
            return Ok((x, value));
        } else if is_last || value.is_nan() {
            let rule = if limit == 0.0 {
                "0 below the support"
            } else {
                "1 above the support"
            };
            return Err(Error::function("cdf", rule, x, value));
        }
        step *= 2.0;
    }
}

draws_by_inversion!(Inversion<F> where F);
draws_by_inversion!(CdfInversion<F> where F);

impl<F> fmt::Debug for Inversion<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Inversion").finish_non_exhaustive()
    }
}

impl<F> fmt::Debug for CdfInversion<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("CdfInversion")
            .finish_non_exhaustive()
    }
}
