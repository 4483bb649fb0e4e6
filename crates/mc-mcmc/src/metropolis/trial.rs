//! The verdict on one move in place, at the cost of a comparison.

use mc_simd::{ROUNDER, dispatch};

use crate::{Acceptance, Error};

/// One chance to have a move of [`InPlace`](crate::InPlace) accepted.
#[derive(Debug)]
pub struct Trial<'a, R> {
    /// From [`Threshold::prepare`], or a uniform if there is a `judge`.
    pub(super) threshold: f64,
    pub(super) judge: Option<&'a mut Judge>,
    pub(super) verdicts: &'a mut Verdicts,
    pub(super) log_ratio: std::marker::PhantomData<R>,
}

impl<R: LogRatio> Trial<'_, R> {
    /// Whether to make the move that has this ln r. A move whose ratio is NaN is rejected, and the
    /// summary counts it.
    #[inline(always)]
    #[must_use = "make the move only if it is accepted"]
    pub fn accepts(self, log_ratio: R) -> bool {
        let accepted = match self.judge {
            None => log_ratio.reaches(self.threshold),
            Some(judge) => judge.accepts(log_ratio.into(), self.threshold),
        };
        self.verdicts.accepted += u64::from(accepted);
        self.verdicts.undefined += u64::from(log_ratio.into().is_nan());
        accepted
    }
}

/// The counts of one sweep.
#[derive(Debug, Default)]
pub(super) struct Verdicts {
    pub(super) accepted: u64,
    pub(super) undefined: u64,
}

/// Applies a rule of the user's own, which has no thresholds, and keeps its first fault.
#[derive(Debug)]
pub(super) struct Judge {
    pub(super) rule: Acceptance,
    pub(super) inverse_temperature: f64,
    pub(super) fault: Option<Error>,
}

impl Judge {
    #[cold]
    fn accepts(&mut self, log_ratio: f64, uniform: f64) -> bool {
        let log_ratio = self.inverse_temperature * log_ratio;
        if log_ratio.is_nan() || self.fault.is_some() {
            return false;
        }
        let probability = self.rule.probability(&(), &(), log_ratio);
        uniform
            < probability.unwrap_or_else(|fault| {
                self.fault = Some(fault);
                0.0
            })
    }
}

/// What a [`Trial`] takes: `f64`, or for a quicker verdict `i8`, `i16` or `i32`.
#[diagnostic::on_unimplemented(
    message = "a log ratio is an `f64`, `i8`, `i16` or `i32`, not `{Self}`"
)]
pub trait LogRatio: Threshold {}

impl<R: Threshold> LogRatio for R {}

/// How a type of log ratio is compared with random thresholds.
#[diagnostic::on_unimplemented(
    message = "a log ratio is an `f64`, `i8`, `i16` or `i32`, not `{Self}`"
)]
pub trait Threshold: Copy + Into<f64> {
    /// Turns each allowance a into the threshold −a·`temperature`, in the form that is compared.
    fn prepare(allowances: &mut [f64], temperature: f64);

    fn reaches(self, threshold: f64) -> bool;
}

impl Threshold for f64 {
    #[inline]
    fn prepare(allowances: &mut [f64], temperature: f64) {
        // At any temperature, −∞ is outside the support.
        for value in allowances {
            *value = (*value * -temperature).max(f64::MIN);
        }
    }

    #[inline(always)]
    fn reaches(self, threshold: f64) -> bool {
        self >= threshold
    }
}

/// Rounds each threshold up, and keeps it as the bits of an `i64`.
fn prepare_whole(allowances: &mut [f64], temperature: f64) {
    const BEYOND: f64 = (1u64 << 32) as f64;
    dispatch!(_ => for value in allowances.iter_mut() {
        let shifted = (*value * -temperature).clamp(-BEYOND, BEYOND).ceil() + ROUNDER;
        *value = f64::from_bits(shifted.to_bits().wrapping_sub(ROUNDER.to_bits()));
    });
}

macro_rules! whole_numbers {
    ($($number:ty),*) => {$(
        impl Threshold for $number {
            fn prepare(allowances: &mut [f64], temperature: f64) {
                prepare_whole(allowances, temperature);
            }

            #[inline(always)]
            fn reaches(self, threshold: f64) -> bool {
                i64::from(self) >= threshold.to_bits() as i64
            }
        }
    )*};
}

whole_numbers!(i8, i16, i32);
