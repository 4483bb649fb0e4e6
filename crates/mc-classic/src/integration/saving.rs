//! What makes a saved run the same run, and the calls that save it.

use mc_rng::SimdRng;
use mc_run::{CheckpointFault, Identity, Runner};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::plan::Plan;
use super::problem::{Domain, Problem};
use crate::{Error, Method};

impl Plan<'_, '_> {
    /// The saved state, if there is one. `sizes` are further settings that must not change, and
    /// `draws_needed` gives the least budget that a state suits, or `None` if it is malformed.
    ///
    /// A larger budget or a tighter tolerance extends a run, since it would have come the same way.
    pub(super) fn resume<S: DeserializeOwned>(
        &self,
        runner: &mut Runner<'_>,
        sizes: &[(&str, u64)],
        draws_needed: impl FnOnce(&S) -> Option<u64>,
    ) -> Result<Option<S>, Error> {
        let saved = runner.resume::<(Option<(f64, f64)>, S)>(|| self.identity(sizes))?;
        match self.sampling.problem {
            Problem::Points(_, evaluator) => evaluator.check_probes(runner)?,
            Problem::Simulation(simulator) => simulator.check_probes(runner)?,
        }
        let Some((tolerance, state)) = saved else {
            return Ok(None);
        };
        let changed = |name: &str, saved: String, now: String| CheckpointFault::ChangedSetting {
            name: name.into(),
            saved,
            now,
        };
        let fault = match (draws_needed(&state), tolerance.zip(self.tolerance)) {
            (None, _) => CheckpointFault::Contents {
                reason: "its sizes do not suit the problem".into(),
            },
            (Some(draws), _) if draws > self.draws => {
                let evaluations = |draws: u64| {
                    draws
                        .saturating_mul(self.sampling.evaluations_per_draw())
                        .to_string()
                };
                changed(
                    "evaluations, which may only grow,",
                    evaluations(draws),
                    evaluations(self.draws),
                )
            }
            (_, Some((saved, now))) if now.0 > saved.0 || now.1 > saved.1 => changed(
                "the (absolute, relative) tolerance, which may only shrink,",
                format!("{saved:?}"),
                format!("{now:?}"),
            ),
            _ => return Ok(Some(state)),
        };
        Err(runner.refuse_checkpoint(fault).into())
    }

    fn identity(&self, sizes: &[(&str, u64)]) -> Identity {
        let identity = Identity::new(match self.options.method {
            Method::Plain => "plain Monte Carlo",
            Method::Sobol => "Sobol points",
            Method::LatinHypercube => "Latin hypercubes",
            Method::Stratified => "stratified sampling",
        });
        let identity = match self.sampling.problem {
            Problem::Points(Domain::Region(region), _) => identity.with("the box", &region.bounds),
            Problem::Points(Domain::Law(law), _) => {
                let mut points = vec![0.0; 16 * law.dimension()];
                law.sample_points(&mut SimdRng::stream(0, &[]).into(), &mut points);
                identity.with("the law, as a fixed sample shows it,", points)
            }
            Problem::Simulation(_) => identity,
        };
        let identity = identity
            .with("the number of outputs", self.sampling.problem.outputs())
            .with("antithetic", self.options.antithetic)
            .with("the list of controls", &self.options.controls)
            .with("whether there is a tolerance", self.tolerance.is_some());
        sizes
            .iter()
            .fold(identity, |identity, (name, size)| identity.with(name, size))
    }

    /// Saves `state` if that is due, or if the run `is_ending`.
    pub(super) fn save<S: Serialize>(&self, runner: &Runner<'_>, state: &S, is_ending: bool) {
        if is_ending || runner.save_is_due() {
            runner.save(&(self.tolerance, state));
        }
    }

    pub(super) fn is_shared(&self, runner: &Runner<'_>) -> bool {
        runner.rank_among().is_some()
    }
}
