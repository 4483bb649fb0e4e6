//! Where chains begin.

use std::fmt;
use std::sync::Arc;

use mc_classic::check;
use mc_rng::{AnyRng, RngExt};

use crate::error::collect_at_most;
use crate::{Error, MAX_CHAINS};

/// Random starts that a chain tries before it gives up.
const ATTEMPTS: usize = 200;

/// Makes a start, given the number of earlier attempts.
type Draw<'a, S> = dyn Fn(usize, &mut AnyRng<'_>) -> S + Send + Sync + 'a;

#[derive(Clone)]
pub(crate) enum Starts<'a, S> {
    /// One for each chain, or one for all.
    Given(Result<Vec<S>, mc_classic::Error>),
    Drawn(Arc<Draw<'a, S>>),
}

impl<'a, S> Starts<'a, S> {
    pub(crate) fn given(starts: impl IntoIterator<Item = S>) -> Self {
        Self::Given(collect_at_most("the number of starts", starts, MAX_CHAINS))
    }

    pub(crate) fn drawn(draw: impl Fn(&mut AnyRng<'_>) -> S + Send + Sync + 'a) -> Self {
        Self::Drawn(Arc::new(move |_, rng| draw(rng)))
    }

    /// The number of chains, given the user's choice and the sampler's default.
    pub(crate) fn chains(&self, asked: Option<usize>, default: usize) -> Result<usize, Error> {
        let Self::Given(states) = self else {
            return Ok(asked.unwrap_or(default));
        };
        let states = states.as_ref().map_err(Clone::clone)?;
        let chains = asked.unwrap_or(states.len().max(1));
        if states.len() != 1 {
            check::size("the number of starts", states.len(), chains)?;
        }
        Ok(chains)
    }

    /// The first start of `chain` that `check` passes. `describe` shows a refused one.
    pub(crate) fn find(
        &self,
        chain: usize,
        rng: &mut AnyRng<'_>,
        mut check: impl FnMut(&S) -> Result<(), Error>,
        describe: impl FnOnce(&S) -> Vec<f64>,
    ) -> Result<S, Error>
    where
        S: Clone,
    {
        let mut attempts = 0;
        loop {
            let (state, allowed) = match self {
                Self::Given(Ok(states)) => (states[chain % states.len()].clone(), 1),
                Self::Given(Err(fault)) => return Err(fault.clone().into()),
                Self::Drawn(draw) => (draw(attempts, rng), ATTEMPTS),
            };
            attempts += 1;
            match check(&state) {
                Ok(()) => return Ok(state),
                Err(error) if !error.is_local() => return Err(error.in_chains(chain..chain + 1)),
                Err(_) if attempts < allowed => {}
                Err(cause) => {
                    let (point, cause) = (describe(&state), Box::new(cause));
                    return Err(Error::Start {
                        chain,
                        attempts,
                        point,
                        cause,
                    });
                }
            }
        }
    }
}

impl Starts<'_, Vec<f64>> {
    pub(crate) fn dispersed(dimension: usize) -> Self {
        Self::Drawn(Arc::new(move |attempt, rng| {
            (0..dimension).map(|_| disperse(attempt, rng)).collect()
        }))
    }
}

/// One coordinate of a start: uniform on (−2, 2). Later attempts look for a support that is
/// small, far away or positive.
pub(crate) fn disperse(attempt: usize, rng: &mut AnyRng<'_>) -> f64 {
    const PLAIN_ATTEMPTS: usize = 40;
    const RADII: [f64; 8] = [1.0, 10.0, 0.1, 1e2, 1e-3, 1e4, 1e-6, 1e7];
    let (low, high) = match attempt.checked_sub(PLAIN_ATTEMPTS) {
        None => (-2.0, 2.0),
        Some(late) => {
            let radius = RADII[late / 2 % RADII.len()];
            (if late % 2 == 0 { 0.0 } else { -radius }, radius)
        }
    };
    low + (high - low) * rng.random::<f64>()
}

impl<S> fmt::Debug for Starts<'_, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(states) => write!(
                formatter,
                "Given({:?} states)",
                states.as_ref().map_or(0, Vec::len)
            ),
            Self::Drawn(_) => write!(formatter, "Drawn"),
        }
    }
}
