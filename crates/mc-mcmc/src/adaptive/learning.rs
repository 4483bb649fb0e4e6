//! One chain's warm-up, and what the chains learn together after each round.

use mc_rng::AnyRng;
use serde::{Deserialize, Serialize};

use super::MOST_STEPS;
use super::mover::Mover;
use super::schedule::Schedule;
use super::search::Search;
use super::site::Site;
use super::window::{self, Window};
use crate::{Error, Step, Warmup};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Learning {
    pub(super) schedule: Schedule,
    steps: usize,
    search: Option<Search>,
    /// Whether the search must end, to leave time for the rest.
    is_hurried: bool,
    /// Whether there is time to come back to the target from [`Mover::explore`].
    explores: bool,
    window: Window,
    height: f64,
}

impl Learning {
    pub(super) fn new(schedule: Schedule, position: &[f64]) -> Self {
        Self {
            schedule,
            steps: 0,
            search: Some(Search::new(position)),
            is_hurried: false,
            explores: false,
            window: schedule.open_window(),
            height: f64::NEG_INFINITY,
        }
    }

    pub(super) fn suits(&self, dimension: usize) -> bool {
        self.schedule.suits(dimension)
            && self.window.suits(dimension)
            && self.steps < MOST_STEPS
            && self
                .search
                .as_ref()
                .is_none_or(|search| search.suits(dimension))
    }

    pub(super) fn step<M: Mover>(
        &mut self,
        mover: &mut M,
        site: &mut Site<'_>,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.steps += 1;
        let step = match &mut self.search {
            Some(search) => {
                let is_over = search.advance(site, rng)? || self.is_hurried;
                if let Some(search) = self.search.take_if(|_| is_over) {
                    *mover = M::new(search.finish(site.position));
                }
                mover.forget();
                Step::ACCEPTED
            }
            None => {
                let step = if self.explores {
                    mover.explore(site, rng)?
                } else {
                    mover.step(site, rng)?
                };
                mover.adapt(&step);
                self.window.push(site.position, site.log_density);
                step
            }
        };
        self.height = site.log_density;
        Ok(step)
    }
}

/// Ends a round of `chains`, of which there must be one. If that closes a window, it refits their
/// movers and returns the steps that an effective draw took.
pub(super) fn pool<M: Mover>(
    mut chains: Vec<(&mut Learning, &mut M)>,
    dimension: usize,
    warmup: Warmup,
) -> Result<Option<f64>, Error> {
    let learnings = || chains.iter().map(|(learning, _)| &**learning);
    let steps = learnings().map(|learning| learning.steps).sum::<usize>() / chains.len();
    // A block of a random scan takes only some of the driver's steps.
    let own = |count: usize| (count as f64 * steps as f64 / warmup.done as f64) as usize;
    let (left, round) = (own(warmup.total - warmup.done), own(warmup.next_round()));
    let windows: Vec<&Window> = learnings().map(|learning| &learning.window).collect();
    let window_steps = windows.iter().map(|window| window.steps).min().unwrap_or(0);

    let (mut schedule, mut period) = (chains[0].0.schedule, None);
    if learnings().any(|learning| learning.search.is_some()) {
        schedule.extend_search(steps.saturating_add(round));
    } else if schedule.should_close(window_steps, left, round)
        && !windows.iter().any(|window| window.is_scant(dimension))
    {
        let (pooled, mixing) = window::pool(&windows, dimension, !M::FITS_MODES);
        chains.sort_by(|(one, _), (other, _)| other.height.total_cmp(&one.height));
        let mut movers: Vec<_> = chains.iter_mut().map(|(_, mover)| &mut **mover).collect();
        M::fit(&mut movers, &pooled)?;
        schedule.close_window(
            steps,
            &mixing,
            M::patience(dimension),
            movers[0].is_intricate(),
        );
        for (learning, _) in &mut chains {
            learning.window = schedule.open_window();
        }
        period = Some(mixing.period);
    }
    let may_end = schedule.is_last_chance(left, round) || period.is_some() && schedule.is_settled;
    for (learning, _) in chains {
        learning.schedule = schedule;
        (learning.is_hurried, learning.explores) = (left < steps / 2, !may_end);
    }
    Ok(period)
}
