//! nuts-rs on a hand-written model: four chains in turn, each with its default warm-up.

use std::collections::HashMap;
use std::fmt;
use std::time::Instant;

use harness::timed;
use mc_mcmc::Draws;
use mc_posteriors::Model;
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, CpuMathError, HasDims, LogpError, Settings};
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};

const CHAINS: u64 = 4;
const DRAWS: usize = 1000;

struct Density<'a>(&'a dyn Model);

#[derive(Debug)]
enum NeverFails {}

impl fmt::Display for NeverFails {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl std::error::Error for NeverFails {}

impl LogpError for NeverFails {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl HasDims for Density<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.dim() as u64)])
    }
}

impl CpuLogpFunc for Density<'_> {
    type LogpError = NeverFails;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.0.dimension()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, NeverFails> {
        Ok(self.0.log_density_and_gradient(position, gradient))
    }

    fn expand_vector<R: Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}

/// The seconds taken and the draws, or `None` if one chain took more than `patience` seconds. It
/// uses the bare chains, which keep no statistics.
pub fn run(
    model: &dyn Model,
    settings: impl Settings,
    seed: u64,
    patience: f64,
) -> Option<(f64, Draws)> {
    let (dimension, mut rng) = (model.dimension(), StdRng::seed_from_u64(seed));
    let run_chain = |number| {
        let (started, math) = (Instant::now(), CpuMath::new(Density(model)));
        let mut chain = settings
            .new_chain(number, math, &mut rng)
            .expect("the defaults");
        let mut start = || {
            (0..dimension)
                .map(|_| rng.random_range(-2.0..2.0))
                .collect::<Vec<_>>()
        };
        assert!((0..100).any(|_| chain.set_position(&start()).is_ok()));
        for draw in 0..settings.hint_num_tune() {
            chain.draw().expect("a warm-up draw");
            if draw % 16 == 0 && started.elapsed().as_secs_f64() > patience {
                return None;
            }
        }
        let mut rows = vec![0.0; DRAWS * dimension];
        for row in rows.chunks_exact_mut(dimension) {
            model.to_natural(&chain.draw().expect("a draw").0, row);
        }
        Some(rows)
    };
    let (seconds, chains) = timed(|| (0..CHAINS).map(run_chain).collect::<Option<Vec<_>>>());
    Some((
        seconds,
        Draws::new(model.names(), chains?).expect("distinct names"),
    ))
}
