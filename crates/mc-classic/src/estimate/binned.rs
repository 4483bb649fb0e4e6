//! The mean of a correlated series, by batch means.

use super::{Accumulator, Estimate, Warning};
use crate::Error;

/// When there are this many bins, neighbours are joined.
const MOST_BINS: usize = 512;
/// Bins in a batch. The error comes from 32 to 64 batches, and the check from the finer bins.
const BATCH: usize = 8;

/// The mean of a correlated series, such as a Markov chain's, in constant memory.
///
/// The error comes from the means of 32 to 64 equal batches. If stretches an eighth as long are
/// still strongly correlated, the estimate carries [`Warning::Correlated`].
///
/// ```
/// use mc_classic::prelude::*;
///
/// let mut rng = SimdRng::seed_from_u64(1);
/// let (mut series, mut x) = (BinnedAccumulator::new(), 0.0);
/// for _ in 0..100_000 {
///     x = 0.9 * x + rng.random::<f64>();
///     series.push(x);
/// }
/// let mean = series.estimate()?;
/// assert!((mean.value() - 5.0).abs() < 5.0 * mean.standard_error());
/// # Ok::<(), mc_classic::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct BinnedAccumulator {
    count: u64,
    /// The first value. Sums are of differences from it, to keep their digits.
    origin: f64,
    /// The sums of whole bins of 2^`doublings` values.
    bins: Vec<f64>,
    doublings: u32,
    open_bin: f64,
    fault: Option<Error>,
}

impl BinnedAccumulator {
    /// An accumulator of no values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the next value. One that is not finite is reported by [`estimate`](Self::estimate).
    #[inline]
    pub fn push(&mut self, value: f64) {
        if !value.is_finite() {
            self.fault.get_or_insert(Error::Element {
                name: "values",
                index: self.count as usize,
                rule: "finite",
                value,
            });
        }
        if self.count == 0 {
            self.origin = value;
        }
        self.open_bin += value - self.origin;
        self.count += 1;
        if self.count.trailing_zeros() >= self.doublings {
            self.bins.push(std::mem::take(&mut self.open_bin));
            if self.bins.len() == MOST_BINS {
                self.bins = self.bins.chunks(2).map(|pair| pair[0] + pair[1]).collect();
                self.doublings += 1;
            }
        }
    }

    /// The mean of the series.
    ///
    /// # Errors
    ///
    /// If there are fewer than 16 values, or one was not finite.
    pub fn estimate(&self) -> Result<Estimate, Error> {
        self.fault.clone().map_or(Ok(()), Err)?;
        crate::check::count(
            "the number of values",
            self.count,
            2 * BATCH as u64,
            u64::MAX,
        )?;
        // The error of the whole mean, as sums of `bins` bins at a time see it.
        let error_from = |bins: usize| {
            let sums: Accumulator = self
                .bins
                .chunks_exact(bins)
                .map(|batch| batch.iter().sum())
                .collect();
            let len = (bins as u64) << self.doublings;
            let share = (sums.count() * len) as f64 / self.count as f64;
            Ok::<_, Error>(sums.settled()?.means()[0].standard_error() / len as f64 * share.sqrt())
        };
        let error = error_from(BATCH)?;
        let mean =
            self.origin + (self.bins.iter().sum::<f64>() + self.open_bin) / self.count as f64;
        let estimate = Estimate::new(mean, error, self.count)
            .with_degrees_of_freedom((self.bins.len() / BATCH - 1) as f64);
        // The variance doubles between the two lengths when a batch spans about 7 correlation times.
        Ok(match error_from(1)? {
            0.0 => estimate.with_warning(Warning::NoVariation),
            fine if error > std::f64::consts::SQRT_2 * fine => {
                estimate.with_warning(Warning::Correlated)
            }
            _ => estimate,
        })
    }
}

impl Extend<f64> for BinnedAccumulator {
    fn extend<I: IntoIterator<Item = f64>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}
