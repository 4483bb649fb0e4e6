//! The self-tuning gradient sampler, as the driver's rounds see it.

use std::ops::Range;

use mc_classic::{GradientTarget, Points, Target};
use mc_diag::Draws;
use mc_rng::{AnyRng, SeedableRng, SimdRng};
use mc_run::{Runner, Workspaces};
use mc_simd::LANES;

use super::check::{Evaluate, check, evaluate_start};
use super::team::{Ended, Group, Team, copy_strided, evaluate_one};
use super::walker::{Layout, Transition};
use super::warmup::Tuner;
use super::{MassMatrix, Method, Options, Tuning};
use crate::driver::{Sampler, Starts, catching};
use crate::error::check_size;
use crate::recorder::target_names;
use crate::{Error, Fit, RunWarning};

/// The chains of a run unless the user chose: one for each lane.
pub(super) const CHAINS: usize = LANES;

/// The names of a draw's statistics, as Stan has them.
pub(super) const STATISTICS: [&str; 7] = [
    "lp__",
    "accept_stat__",
    "stepsize__",
    "treedepth__",
    "n_leapfrog__",
    "divergent__",
    "energy__",
];

/// The values of [`STATISTICS`].
pub(super) fn statistics(transition: &Transition) -> [f64; STATISTICS.len()] {
    [
        transition.log_density,
        transition.acceptance,
        transition.step_size,
        transition.depth,
        transition.steps,
        f64::from(transition.divergent),
        transition.energy,
    ]
}

pub(super) struct GradientSampler<'a, T: Target> {
    target: T,
    starts: Starts<'a, Vec<f64>>,
    options: Options,
    checks_gradient: bool,
    layout: Layout,
    group_size: usize,
    tuner: Tuner,
    warmup_steps: usize,
    teams: Workspaces<Team<T::Workspace>>,
}

impl<'a, T: GradientTarget> GradientSampler<'a, T> {
    pub(super) fn new(
        target: T,
        starts: Starts<'a, Vec<f64>>,
        (options, mass): (Options, MassMatrix),
        checks_gradient: bool,
        (chains, threads): (usize, usize),
    ) -> Self {
        // With lanes across chains, each pass over a vector is made if any chain needs it. That
        // pays while a vector is too short to fill lanes by itself, or if it saves transposing.
        let (dimension, in_lanes) = (target.dimension(), target.lanes() > 1);
        let most = if in_lanes { 64 } else { 40 };
        let layout = Layout {
            dimension,
            across_chains: dimension <= most && chains >= LANES / 2,
        };
        // The layout fixes the bits. Grouping does not, so it may follow the threads.
        let group_size = match (in_lanes, layout.across_chains) {
            (true, _) => chains.min(LANES),
            (false, true) => chains.div_ceil(threads).min(LANES),
            (false, false) => 1,
        };
        Self {
            target,
            starts,
            options,
            checks_gradient,
            layout,
            group_size: group_size.max(1),
            tuner: Tuner::new(options, layout, mass),
            warmup_steps: 0,
            teams: Workspaces::new(),
        }
    }

    fn with_team<R>(&self, work: impl FnOnce(&mut Team<T::Workspace>) -> R) -> R {
        let make = || Team::new(self.layout, self.group_size, self.target.workspace());
        self.teams.with(make, work)
    }

    /// Lends `work` the target as a function of one point, and catches its panics.
    fn with_target<R>(
        &self,
        work: impl FnOnce(&mut Evaluate<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        catching(|| {
            self.with_team(|team| {
                work(&mut |x, gradient| {
                    evaluate_one(&self.target, &mut team.workspace, x, gradient)
                })
            })
        })
    }

    fn find_start(&self, chain: usize, rng: &mut SimdRng) -> Result<Vec<f64>, Error> {
        let mut gradient = vec![0.0; self.layout.dimension];
        let check = |start: &Vec<f64>| {
            check_size("the length of a start", start.len(), gradient.len())?;
            self.with_target(|evaluate| evaluate_start(evaluate, start, &mut gradient).map(drop))
        };
        self.starts
            .find(chain, &mut AnyRng::borrowing(rng), check, Vec::clone)
    }

    /// Checks the gradient where the first chain is.
    fn check_gradient(&self, first: &Group, scales: Option<&[f64]>) -> Result<(), Error> {
        let outcome = self.with_target(|evaluate| check(evaluate, &first.positions[0], scales));
        outcome.map_err(|error| match error {
            Error::WrongGradient { .. } => error,
            error => error.in_chains(0..1),
        })
    }
}

impl<T: GradientTarget> Sampler for GradientSampler<'_, T> {
    type Group = Group;
    type State = Vec<f64>;
    type Tuned = Tuning;

    fn chains(&self, asked: Option<usize>) -> Result<usize, Error> {
        self.starts.chains(asked, CHAINS)
    }

    fn default_draws(&self) -> usize {
        4000 / CHAINS
    }

    fn group_size(&self) -> usize {
        self.group_size
    }

    fn start(&self, chains: Range<usize>, runner: &mut Runner<'_>) -> Result<Group, Error> {
        let mut rngs: Vec<SimdRng> = (chains.clone())
            .map(|chain| SimdRng::from_rng(&mut runner.rng(&[chain as u64])))
            .collect();
        let find = |(chain, rng)| self.find_start(chain, rng);
        let positions = chains
            .clone()
            .zip(&mut rngs)
            .map(find)
            .collect::<Result<_, _>>()?;
        Ok(Group {
            learners: vec![self.tuner.learner(); chains.len()],
            chains,
            positions,
            rngs,
            undefined: 0,
        })
    }

    fn names(&self, _: &Group) -> (Vec<String>, Vec<String>) {
        (
            STATISTICS.map(String::from).into(),
            target_names(&self.target),
        )
    }

    fn pool(
        &mut self,
        groups: &mut [Group],
        done: usize,
        asked: Option<usize>,
    ) -> Result<usize, Error> {
        if done == 0 && self.checks_gradient {
            self.check_gradient(&groups[0], None)?;
        }
        let learners = groups.iter_mut().flat_map(|group| &mut group.learners);
        let steps = self
            .tuner
            .pool(&mut learners.collect::<Vec<_>>(), done, asked)?;
        // Far out in the tails, one huge term can hide an error in the others.
        if steps == 0 && done > 0 && self.checks_gradient {
            self.check_gradient(&groups[0], Some(&self.tuner.mass.scales))?;
        }
        self.warmup_steps = done;
        Ok(steps)
    }

    fn warm_up(&self, group: &mut Group, steps: usize, _: &mut Runner<'_>) -> Result<(), Error> {
        for (member, chain) in group.chains.clone().enumerate() {
            if std::mem::take(&mut group.learners[member].restarts) {
                group.positions[member] = self.find_start(chain, &mut group.rngs[member])?;
            }
        }
        let mut left = [steps; LANES];
        self.with_team(|team| {
            team.run(&self.target, group, &self.tuner, true, &mut |_, ended| {
                (ended.learner).observe(&ended.transition, ended.walker, ended.lane);
                left[ended.member] -= 1;
                Ok(left[ended.member] > 0)
            })
        })
    }

    fn sample(
        &self,
        group: &mut Group,
        draws: usize,
        thin: usize,
        rows: &mut [Vec<f64>],
        _: &mut Runner<'_>,
    ) -> Result<(), Error> {
        let mut recorder = Recorder::new(&self.target, rows);
        let (mut left, mut undefined) = ([draws; LANES], 0);
        // A thinned draw answers for the steps since the last: their count, and their sums.
        let mut skipped = [(0, Transition::default()); LANES];
        let outcome = self.with_team(|team| {
            let outcome = team.run(
                &self.target,
                group,
                &self.tuner,
                false,
                &mut |workspace, mut ended| {
                    let (count, earlier) = std::mem::take(&mut skipped[ended.member]);
                    let transition = &mut ended.transition;
                    undefined += u64::from(transition.undefined);
                    transition.acceptance += earlier.acceptance;
                    transition.steps += earlier.steps;
                    transition.depth = transition.depth.max(earlier.depth);
                    transition.divergent |= earlier.divergent;
                    if count + 1 < thin {
                        skipped[ended.member] = (count + 1, *transition);
                        return Ok(true);
                    }
                    transition.acceptance /= thin as f64;
                    recorder.push(workspace, &ended);
                    left[ended.member] -= 1;
                    Ok(left[ended.member] > 0)
                },
            );
            recorder.flush(&mut team.workspace);
            outcome
        });
        group.undefined += undefined;
        outcome
    }

    fn finish(self, groups: Vec<Group>, mut draws: Draws) -> Fit<Vec<f64>, Tuning> {
        if self.options.method == Method::Nuts {
            draws = draws.with_max_tree_depth(self.options.max_tree_depth);
        }
        if let count @ 1.. = groups.iter().map(|group| group.undefined).sum() {
            draws = draws.with_warning(RunWarning::Undefined { count });
        }
        let draws = self
            .tuner
            .warnings(self.warmup_steps)
            .fold(draws, Draws::with_warning);
        let learners = groups.iter().flat_map(|group| &group.learners);
        let tuned = Tuning {
            step_sizes: learners.map(|learner| learner.step_size).collect(),
            mass_matrix: self.tuner.mass,
            target_acceptance: self.tuner.calibration.target,
            warmup_steps: self.warmup_steps,
        };
        let states = groups.into_iter().flat_map(|group| group.positions);
        Fit {
            draws,
            states: states.collect(),
            tuned,
        }
    }
}

/// Appends draws to their chains' rows, asking the target to report a block of them at a time.
struct Recorder<'a, T> {
    target: &'a T,
    rows: &'a mut [Vec<f64>],
    /// The member and the statistics of each draw that waits, and room for a block of them.
    waiting: Vec<(usize, [f64; STATISTICS.len()])>,
    block: usize,
    points: Vec<f64>,
    values: Vec<f64>,
}

impl<'a, T: Target> Recorder<'a, T> {
    fn new(target: &'a T, rows: &'a mut [Vec<f64>]) -> Self {
        let block = target.lanes().clamp(1, LANES);
        Self {
            target,
            rows,
            waiting: Vec::with_capacity(block),
            block,
            points: vec![0.0; block * target.dimension()],
            values: vec![0.0; block * target.outputs()],
        }
    }

    #[inline]
    fn push(&mut self, workspace: &mut T::Workspace, ended: &Ended<'_>) {
        let layout = ended.walker.layout();
        let from = &ended.walker.draws().as_flattened()[ended.lane..];
        let to = &mut self.points[self.waiting.len()..];
        copy_strided(to, self.block, from, layout.chains(), layout.dimension);
        self.waiting
            .push((ended.member, statistics(&ended.transition)));
        if self.waiting.len() == self.block {
            self.flush(workspace);
        }
    }

    fn flush(&mut self, workspace: &mut T::Workspace) {
        let (count, outputs) = (self.waiting.len(), self.target.outputs());
        if count == 0 {
            return;
        }
        let points = Points::new(&self.points, self.target.dimension()).slice(0..count);
        let values = &mut self.values[..count * outputs];
        self.target.report(workspace, points, values);
        for (index, (member, statistics)) in self.waiting.drain(..).enumerate() {
            let rows = &mut self.rows[member];
            rows.extend_from_slice(&statistics);
            match count {
                1 => rows.extend_from_slice(values),
                _ => rows.extend((0..outputs).map(|output| values[output * count + index])),
            }
        }
    }
}
