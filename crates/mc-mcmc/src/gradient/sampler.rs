//! The self-tuning gradient sampler, as the driver's rounds see it.

use std::ops::Range;

use mc_classic::{GradientTarget, Target, check};
use mc_diag::Draws;
use mc_diag::stan_csv::STATISTICS;
use mc_rng::{AnyRng, SeedableRng, SimdRng};
use mc_run::{Identity, Runner, Workspaces};
use mc_simd::LANES;

use super::check::compare;
use super::evaluate::{Evaluate, evaluate_start};
use super::mass::saved;
use super::rows::RowWriter;
use super::team::{Ended, Member, Team, evaluate_one};
use super::walker::{Layout, Transition};
use super::warmup::Tuner;
use super::{Algorithm, MassMatrix, Options, Tuning};
use crate::driver::{Sampler, Starts};
use crate::error::catching;
use crate::recorder::target_names;
use crate::resumable::{check_saved, decode, encode};
use crate::{Error, MAX_CHAINS, RunWarning};

/// The chains of a run unless the user chose: one for each lane.
pub(super) const CHAINS: usize = LANES;

pub(super) struct GradientSampler<'a, T: Target> {
    target: T,
    starts: Starts<'a, Vec<f64>>,
    chains: usize,
    options: Options,
    checks_gradient: bool,
    layout: Layout,
    tuner: Tuner,
    warmup_steps: usize,
    teams: Workspaces<Team<T::Workspace>>,
}

impl<'a, T: GradientTarget> GradientSampler<'a, T> {
    pub(super) fn new(
        target: T,
        (starts, chains): (Starts<'a, Vec<f64>>, usize),
        (options, mass): (Options, MassMatrix),
        checks_gradient: bool,
    ) -> Self {
        // With lanes across chains, each pass over a vector is made if any chain needs it. That
        // pays while a vector is too short to fill lanes by itself, or if it saves transposing.
        let dimension = target.dimension();
        let most = if target.lanes() > 1 { 64 } else { 40 };
        let layout = Layout {
            dimension,
            across_chains: dimension <= most && chains >= LANES / 2,
        };
        Self {
            target,
            starts,
            chains,
            options,
            checks_gradient,
            layout,
            tuner: Tuner::new(options, layout, mass),
            warmup_steps: 0,
            teams: Workspaces::new(),
        }
    }

    fn with_team<R>(&self, work: impl FnOnce(&mut Team<T::Workspace>) -> R) -> R {
        self.teams
            .with(|| Team::new(self.layout, self.target.workspace()), work)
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

    /// The gradient at a chain's own position, followed by the log density.
    fn evaluate(&self, position: &[f64]) -> Result<Vec<f64>, Error> {
        check::size(
            "the length of a start",
            position.len(),
            self.layout.dimension,
        )?;
        let mut values = vec![0.0; position.len() + 1];
        let gradient = &mut values[..position.len()];
        values[position.len()] =
            self.with_target(|evaluate| evaluate_start(evaluate, position, gradient))?;
        Ok(values)
    }

    fn find_start(&self, chain: usize, rng: &mut SimdRng) -> Result<Vec<f64>, Error> {
        let check = |start: &Vec<f64>| self.evaluate(start).map(drop);
        self.starts
            .find(chain, &mut AnyRng::borrowing(rng), check, Vec::clone)
    }

    fn check_gradient(&self, first: &Member, scales: Option<&[f64]>) -> Result<(), Error> {
        let outcome = self.with_target(|evaluate| compare(evaluate, &first.position, scales));
        outcome.map_err(|error| match error {
            Error::WrongGradient { .. } => error,
            error => error.in_chains(0..1),
        })
    }
}

impl<T: GradientTarget> Sampler for GradientSampler<'_, T> {
    type Chain = Member;
    type State = Vec<f64>;
    type Tuned = Tuning;

    fn chains(&self) -> usize {
        self.chains
    }

    /// The layout fixes the bits. The batches do not, so they may follow the threads.
    fn batch_size(&self, chains: usize, threads: usize) -> usize {
        match (self.target.lanes() > 1, self.layout.across_chains) {
            (true, _) => LANES,
            (false, true) => chains.div_ceil(threads).clamp(1, LANES),
            (false, false) => 1,
        }
    }

    fn start(&self, number: usize, runner: &mut Runner<'_>) -> Result<Member, Error> {
        let mut rng = SimdRng::from_rng(&mut runner.rng(&[number as u64]));
        Ok(Member {
            number,
            position: self.find_start(number, &mut rng)?,
            rng,
            learner: self.tuner.learner(),
            undefined: 0,
            skipped: Transition::default(),
        })
    }

    fn names(&self, _: &Member) -> (Vec<String>, Vec<String>) {
        (
            STATISTICS.map(String::from).into(),
            target_names(&self.target),
        )
    }

    fn max_tree_depth(&self) -> Option<u32> {
        (self.options.algorithm == Algorithm::Nuts).then_some(self.options.max_tree_depth)
    }

    fn pool(
        &mut self,
        chains: &mut [Member],
        done: usize,
        asked: Option<usize>,
    ) -> Result<usize, Error> {
        if done == 0 && self.checks_gradient {
            self.check_gradient(&chains[0], None)?;
        }
        let mut learners: Vec<_> = chains.iter_mut().map(|chain| &mut chain.learner).collect();
        let steps = self.tuner.pool(&mut learners, done, asked)?;
        // Far out in the tails, one huge term can hide an error in the others.
        if steps == 0 && done > 0 && self.checks_gradient {
            self.check_gradient(&chains[0], Some(&self.tuner.mass.scales))?;
        }
        self.warmup_steps = done;
        Ok(steps)
    }

    fn expected_warmup(&self, _: &Member) -> usize {
        self.warmup_steps.saturating_add(30).max(80)
    }

    fn warm_up(&self, batch: &mut [Member], steps: usize, _: &mut Runner<'_>) -> Result<(), Error> {
        for chain in &mut *batch {
            if std::mem::take(&mut chain.learner.restarts) {
                chain.position = self.find_start(chain.number, &mut chain.rng)?;
            }
        }
        let mut left = [steps; LANES];
        self.with_team(|team| {
            team.run(&self.target, batch, &self.tuner, true, &mut |_, ended| {
                (ended.chain.learner).observe(&ended.transition, ended.walker, ended.lane);
                left[ended.member] -= 1;
                Ok(left[ended.member] > 0)
            })
        })
    }

    fn default_thin(&self, _: &Member) -> usize {
        self.tuner.thin
    }

    fn sample(
        &self,
        batch: &mut [Member],
        steps: Range<u64>,
        thin: usize,
        rows: &mut [Vec<f64>],
        _: &mut Runner<'_>,
    ) -> Result<(), Error> {
        let mut writer = RowWriter::new(&self.target, rows);
        let mut left = [steps.end - steps.start; LANES];
        let mut since_draw = [(steps.start % thin as u64) as usize; LANES];
        let mut sink = |workspace: &mut T::Workspace, mut ended: Ended<'_>| {
            let (transition, member) = (&mut ended.transition, ended.member);
            let earlier = std::mem::take(&mut ended.chain.skipped);
            ended.chain.undefined += u64::from(transition.undefined);
            transition.acceptance += earlier.acceptance;
            transition.steps += earlier.steps;
            transition.depth = transition.depth.max(earlier.depth);
            transition.divergent |= earlier.divergent;
            since_draw[member] += 1;
            if since_draw[member] < thin {
                ended.chain.skipped = *transition;
            } else {
                since_draw[member] = 0;
                transition.acceptance /= thin as f64;
                writer.push(workspace, &ended);
            }
            left[member] -= 1;
            Ok(left[member] > 0)
        };
        let outcome =
            self.with_team(|team| team.run(&self.target, batch, &self.tuner, false, &mut sink));
        self.with_team(|team| writer.flush(&mut team.workspace));
        outcome
    }

    fn finish(self, chains: Vec<Member>, mut draws: Draws) -> (Draws, Vec<Vec<f64>>, Tuning) {
        if let count @ 1.. = chains.iter().map(|chain| chain.undefined).sum() {
            draws = draws.with_warning(RunWarning::Undefined { count });
        }
        let draws = self
            .tuner
            .warnings(self.warmup_steps)
            .fold(draws, Draws::with_warning);
        let tuned = Tuning {
            step_sizes: chains.iter().map(|chain| chain.learner.step_size).collect(),
            mass_matrix: self.tuner.mass,
            thin: self.tuner.thin,
            target_acceptance: self.tuner.calibration.target,
            warmup_steps: self.warmup_steps,
        };
        (
            draws,
            chains.into_iter().map(|chain| chain.position).collect(),
            tuned,
        )
    }

    fn identity(&self) -> Identity {
        let options = self.options;
        Identity::new("gradient sampler")
            .with("the kernel", options.algorithm)
            .with("the dimension", self.layout.dimension)
            .with("whether lanes run across chains", self.layout.across_chains)
            .with("mass_form", options.mass_form)
            .with(
                "mass_matrix",
                options.keeps_mass.then(|| saved::parts(&self.tuner.mass)),
            )
            .with("target_acceptance", options.target_acceptance)
            .with("max_tree_depth", options.max_tree_depth)
            .with("whether the starts are random", options.may_restart)
    }

    fn fingerprint(&self, first: &Member) -> Result<Vec<f64>, Error> {
        self.evaluate(&first.position)
    }

    fn save_chain(&self, chain: &Member) -> Result<Vec<u8>, Error> {
        encode(chain)
    }

    fn restore_chain(&self, chain: &mut Member, bytes: &[u8]) -> Result<(), Error> {
        let (saved, dimension): (Member, _) = (decode(bytes)?, self.layout.dimension);
        check_saved(
            (saved.number, saved.position.len()) == (chain.number, dimension)
                && saved.position.iter().all(|x| x.is_finite())
                && saved.learner.suits(dimension)
                && saved.undefined < u64::MAX / MAX_CHAINS as u64,
        )?;
        *chain = saved;
        Ok(())
    }

    fn log_density(&self, chain: &Member) -> Result<Option<f64>, Error> {
        Ok(self.evaluate(&chain.position)?.pop())
    }

    fn save(&self) -> Result<Vec<u8>, Error> {
        encode(&(&self.tuner, self.warmup_steps))
    }

    fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let tuner;
        (tuner, self.warmup_steps) = decode(bytes)?;
        self.tuner.restore(tuner)
    }
}
