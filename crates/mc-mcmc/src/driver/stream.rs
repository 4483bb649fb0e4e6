//! A chain's random numbers.

use mc_rng::{AnyRng, SimdRng};
use mc_run::Runner;
use serde::{Deserialize, Serialize};

/// One chain's stream. It lasts from round to round, so their lengths never reach the bits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stream(Option<SimdRng>);

impl Stream {
    pub(crate) fn new(runner: &Runner<'_>, chain: usize) -> Self {
        Self(
            runner
                .seed()
                .map(|seed| SimdRng::stream(seed, &[chain as u64])),
        )
    }

    pub(crate) fn is_seeded(&self) -> bool {
        self.0.is_some()
    }

    /// Lends `work` the stream, or the caller's generator in a run on that.
    #[inline]
    pub(crate) fn with<T>(
        &mut self,
        runner: &mut Runner<'_>,
        work: impl FnOnce(&mut AnyRng<'_>) -> T,
    ) -> T {
        let mut rng = self.0.take().map_or_else(|| runner.rng(&[]), AnyRng::from);
        let result = work(&mut rng);
        self.0 = rng.into_owned();
        result
    }
}
