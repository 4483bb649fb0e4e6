//! A mixture proposal that is fitted to an unnormalised target as it is sampled.

mod components;
mod em;
mod pool;

use mc_classic::distr::MultivariateT;
use mc_classic::{Law, Proposal, Target, Warning, check, target};
use mc_run::{Identity, Runner};
use mc_simd::{exp, ln, slice};
use ndarray::{Array1, Array2};

use self::components::{Component, merged, resized};
use self::em::Cloud;
use self::pool::Pool;
use crate::draws::Draws;
use crate::options::{Options, run_methods};
use crate::problem::Problem;
use crate::rows::{add_scaled, normalise, scale};
use crate::session::{Outcome, Session};
use crate::{Error, Mixture, Resampling, WeightedSample, Weights};

/// The degrees of freedom of the start, whose heavy tails let it reach a target far outside it.
const START_FREEDOM: f64 = 5.0;
/// The share of every proposal's draws that come from the start.
const DEFENSIVE_SHARE: f64 = 0.02;
/// The share from one wide law over the whole fit, for tails that its components cut short.
const GUARD_SHARE: f64 = 0.05;
/// The temperature falls as far as leaves this share of a round's draws effective.
const EFFECTIVE_SHARE: f64 = 0.25;
/// The share of the draws that goes to all components alike, while the temperature falls and after.
const EVEN_SHARES: [f64; 2] = [0.5, 0.1];
/// Later proposals are fitted to all the early draws, which biases their weights downwards. So an
/// early draw counts for this little in the mixture, and matters only where later ones are scarce.
const EARLY_SAY: f64 = 0.05;

/// A weighted sample of the target with this log density, from a mixture proposal that is fitted
/// along the way. The density may lack its normalising constant, which the sample estimates.
///
/// ```
/// use mc_is::prelude::*;
///
/// // Two modes in three dimensions, with masses 1 and 3.
/// let bump = |x: &[f64], at: f64| x.iter().map(|x| StandardNormal.log_density(x - at)).sum::<f64>();
/// let log_density = |x: &[f64]| (bump(x, -4.0).exp() + 3.0 * bump(x, 4.0).exp()).ln();
/// let sample = adaptive_sample(3, log_density).evaluations(40_000).run()?.sample;
///
/// let mass = sample.weights().normaliser();
/// assert!((mass.value() - 4.0).abs() < 5.0 * mass.standard_error());
/// let mean = sample.expectation(|x| x[0])?;
/// assert!((mean.value() - 2.0).abs() < 5.0 * mean.standard_error());
/// # Ok::<(), mc_is::Error>(())
/// ```
#[doc(alias = "AMIS", alias = "PMC")]
pub fn adaptive_sample<'a>(
    dimension: usize,
    log_density: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> Adaptive<'a> {
    Adaptive::new(target::from_fn(dimension, log_density))
}

/// The adaptation of [`adaptive_sample`], ready to be given options and run.
///
/// It draws first from a wide start, and then from mixtures fitted by expectation-maximisation to
/// start^(1 − β) × target^β, with β rising to 1 as fast as the draws allow. A mode that the start
/// barely covers, or that is far narrower than the others, can be missed without a sign.
///
/// No draw is wasted: each is weighted by the mixture of all rounds' proposals. Weighting points
/// by a proposal that was fitted to them would bias the result. So the early rounds count for
/// little in that mixture, and once β is 1 the draws come in two halves, each from a proposal
/// fitted to the other.
///
/// A target whose mass piles up against a bound does far better on a scale that removes it, such as
/// the logarithm of a positive parameter.
///
/// It suits up to a few dozen dimensions, takes up to 500, and needs at least 100 evaluations. It
/// keeps every draw, up to 2³⁰ coordinates in all.
#[derive(Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Adaptive<'a> {
    dimension: usize,
    problem: Problem<'a>,
    /// The centre and the scales.
    start: Option<(Vec<f64>, Vec<f64>)>,
    components: Option<usize>,
    degrees_of_freedom: f64,
    options: Options,
}

/// The result of [`adaptive_sample`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapted {
    /// The draws of all rounds.
    pub sample: WeightedSample,
    /// The last proposal, for more draws. Its first component is the start, and its second a wide
    /// law over all the others.
    pub proposal: Mixture<MultivariateT>,
}

impl<'a> Adaptive<'a> {
    /// As [`adaptive_sample`], for any [`Target`].
    pub fn new(target: impl Target + 'a) -> Self {
        Self {
            dimension: target.dimension(),
            problem: Problem::default().with_target(target),
            start: None,
            components: None,
            degrees_of_freedom: 12.0,
            options: Options::needing(100),
        }
    }

    /// Says roughly where the target lies: within a few `scales` of `centre` in each coordinate.
    /// Too wide is safer than too narrow. The default is a scale of 5 about the origin.
    ///
    /// The start is a t law with 5 degrees of freedom. It stays in every proposal as a defensive
    /// component, which bounds the weights of any target with lighter tails.
    pub fn start(mut self, centre: &[f64], scales: &[f64]) -> Self {
        self.start = Some((centre.to_vec(), scales.to_vec()));
        self
    }

    /// Sets the most components to fit, from 1 to 100. The default is as many as the evaluations
    /// can support, up to 12. Those that prove needless are merged.
    pub fn components(mut self, components: usize) -> Self {
        self.components = Some(components);
        self
    }

    /// Sets the components' degrees of freedom, 12 by default and at least 1. Infinity makes them
    /// Gaussian.
    pub fn degrees_of_freedom(mut self, degrees_of_freedom: f64) -> Self {
        self.degrees_of_freedom = degrees_of_freedom;
        self
    }

    run_methods!(Adapted);

    fn execute(&self, runner: &mut Runner<'_>) -> Result<Adapted, Error> {
        let (dimension, freedom) = (self.dimension, self.degrees_of_freedom);
        check::dimension(dimension, 500)?;
        check::count("components", self.components.unwrap_or(1) as u64, 1, 100)?;
        check::require(freedom >= 1.0, "degrees_of_freedom", "at least 1", freedom)?;
        self.options.check_stored(dimension)?;
        let (centre, scales) = self
            .start
            .clone()
            .unwrap_or((vec![0.0; dimension], vec![5.0; dimension]));
        check::size("the length of the start's centre", centre.len(), dimension)?;
        check::size("the number of the start's scales", scales.len(), dimension)?;
        check::elements("centre", &centre, "finite", f64::is_finite)?;
        check::elements("scales", &scales, "from 1e-100 to 1e100", |scale| {
            (1e-100..=1e100).contains(&scale)
        })?;
        let matrix =
            Array2::from_diag(&Array1::from_iter(scales.iter().map(|scale| scale * scale)));

        let identity = || {
            let identity = Identity::new("an adaptive mixture").with("start", (&centre, &scales));
            identity
                .with("components", self.components)
                .with("degrees_of_freedom", freedom)
        };
        let mut session =
            Session::open(runner, &self.options, identity, &self.problem.functions())?;
        let supported = (early_round(&session, dimension) as f64 * EFFECTIVE_SHARE) as usize
            / (4 * (dimension + 1));
        let first = vec![(1.0, MultivariateT::new(&centre, &matrix, freedom)?)];
        let mut run = Run {
            problem: &self.problem,
            start: MultivariateT::new(&centre, &matrix, START_FREEDOM)?,
            most: self.components.unwrap_or(supported.clamp(1, 12)),
            pools: Default::default(),
            fits: [first.clone(), first],
            strength: 0.0,
        };
        let outcome = run
            .anneal(&mut session)
            .and_then(|()| run.refine(&mut session));
        session.close(outcome);

        let rounds: Vec<Draws> = run.pools.iter().flat_map(Pool::weighted).collect();
        let strata = rounds.iter().map(Draws::len).collect();
        let caveat = (run.strength < 1.0).then_some(Warning::NotConverged);
        let sample =
            WeightedSample::from_draws(&session, Draws::join(dimension, &rounds), strata, caveat);
        let found = sample.map(|sample| Adapted {
            sample,
            proposal: run.proposal(0, EVEN_SHARES[1]),
        });
        session.conclude(found, |found| found.sample.work())
    }
}

struct Run<'r, 'a> {
    problem: &'r Problem<'a>,
    start: MultivariateT,
    /// The most components.
    most: usize,

    pools: [Pool; 2],
    /// What each pool's next draws come from.
    fits: [Vec<Component>; 2],
    /// The power β of the target.
    strength: f64,
}

impl Run<'_, '_> {
    /// Raises the strength to 1 with one fit to both pools, within ⅔ of the budget.
    fn anneal(&mut self, session: &mut Session<'_, '_>) -> Outcome {
        let (mut is_calm, mut volume, mut misses) = (false, f64::NAN, 0);
        while !is_calm && session.used < session.planned / 3 * 2 {
            let size = early_round(session, self.start.dimension());
            self.draw_round(session, size, EVEN_SHARES[0], EARLY_SAY)?;
            let fit = &mut self.fits[0];
            if let Some((cloud, strength)) = cloud(
                session,
                &self.pools,
                self.strength,
                size as f64 * EFFECTIVE_SHARE,
            ) {
                cloud.fit(fit, 2);
                // A target wider than the start looks well covered while the fit is still growing.
                let before = std::mem::replace(&mut volume, -cloud.mean_log_density(fit));
                (self.strength, is_calm) = (strength, strength == 1.0 && volume < before + 0.02);
                cloud.explore(fit, self.most);
            } else {
                // The target is 0 at every draw so far, so try narrower and wider ones in turn.
                misses += 1;
                let factor =
                    exp(f64::from((misses + 1) / 2) * if misses % 2 == 1 { -2.0 } else { 2.0 });
                let other = resized(&self.start, self.start.location(), factor, fit[0].1.nu());
                fit[0].1 = other.unwrap_or_else(|| fit[0].1.clone());
            }
            self.fits[1] = fit.clone();
        }
        Ok(())
    }

    /// Uses the rest of the budget in rounds that double, fitting each pool's proposal to the other.
    fn refine(&mut self, session: &mut Session<'_, '_>) -> Outcome {
        const ROUNDS: u32 = 5;
        let mut size = 0;
        for round in 0..ROUNDS {
            size = ((session.planned - session.used) / ((1 << (ROUNDS - round)) - 1)).max(2);
            self.draw_round(session, size, EVEN_SHARES[usize::from(round > 0)], 1.0)?;
            for side in (0..2).filter(|_| round + 1 < ROUNDS) {
                let wanted =
                    early_round(session, self.start.dimension()) as f64 * EFFECTIVE_SHARE / 2.0;
                let Some((cloud, strength)) =
                    cloud(session, &self.pools[1 - side..][..1], self.strength, wanted)
                else {
                    continue;
                };
                self.strength = strength;
                cloud.fit(&mut self.fits[side], 3);
                if round > 0 {
                    cloud.simplify(&mut self.fits[side]);
                    cloud.fit(&mut self.fits[side], 1);
                }
            }
        }
        // An extended run goes on with the last proposals, in few enough rounds to weigh quickly.
        while session.used < session.budget {
            size *= 2;
            self.draw_round(
                session,
                size.min(session.budget - session.used),
                EVEN_SHARES[1],
                1.0,
            )?;
        }
        Ok(())
    }

    fn proposal(&self, side: usize, even_share: f64) -> Mixture<MultivariateT> {
        let fit = &self.fits[side];
        let total: f64 = fit.iter().map(|component| component.0).sum();
        let share = |mass: f64| {
            (1.0 - even_share) * mass / total.max(1e-300) + even_share / fit.len() as f64
        };
        let fitted = fit.iter().map(|(mass, law)| {
            (
                (1.0 - DEFENSIVE_SHARE - GUARD_SHARE) * share(*mass),
                law.clone(),
            )
        });
        let whole = fit[1..]
            .iter()
            .try_fold(fit[0].clone(), |whole, component| merged(&whole, component));
        let guard = whole.and_then(|(_, law)| resized(&law, law.location(), 2.0, START_FREEDOM));
        let defences = [(DEFENSIVE_SHARE, self.start.clone())]
            .into_iter()
            .chain(guard.map(|law| (GUARD_SHARE, law)));
        Mixture::new(defences.chain(fitted)).expect("the shares are positive")
    }

    fn draw_round(
        &mut self,
        session: &mut Session<'_, '_>,
        size: u64,
        even_share: f64,
        say: f64,
    ) -> Outcome {
        for (side, count) in [size / 2, size - size / 2].into_iter().enumerate() {
            let proposal = self.proposal(side, even_share);
            let mut draws = Draws::new(session, &proposal, count);
            draws.log_weights.fill(0.0);
            let outcome = self.problem.evaluate(session, &mut draws);
            draws.values = vec![0.0; draws.len()];
            let points = mc_classic::Points::new(&draws.coordinates, self.start.dimension());
            self.start.log_densities(points, &mut draws.values);
            self.pools[side].add(session.runner, proposal, draws, say);
            outcome?;
        }
        session.report(|| None);
        Ok(())
    }
}

/// The draws of a round while the temperature falls. The first are the largest, so that they can
/// show faint modes, and there is room for about forty.
fn early_round(session: &Session<'_, '_>, dimension: usize) -> u64 {
    let wanted =
        ((session.planned / 3 * 2).saturating_sub(session.used) / 16).max(session.planned / 100);
    wanted
        .clamp(200, 20_000.max(40 * dimension as u64))
        .min(session.planned / 10)
}

/// The points of `pools` weighted for the greatest strength, from `least` up, that leaves `wanted`
/// of them effective, and that strength. There are none if the target is 0 at all of them.
fn cloud(
    session: &mut Session<'_, '_>,
    pools: &[Pool],
    least: f64,
    wanted: f64,
) -> Option<(Cloud, f64)> {
    let paths: Vec<[Vec<f64>; 2]> = pools.iter().map(Pool::path).collect();
    let [base, slope] = [0, 1].map(|row| {
        paths
            .iter()
            .map(|path| &path[row][..])
            .collect::<Vec<_>>()
            .concat()
    });
    let at = |strength: f64| {
        let mut logs = base.clone();
        add_scaled(&mut logs, strength, &slope);
        Weights::new(logs).ok()
    };
    let mut strength = 1.0;
    if least < 1.0 && at(1.0)?.ess() < wanted {
        let (mut low, mut high) = (ln(least.max(1e-200)), 0.0);
        while high - low > 0.01 {
            let middle = (low + high) / 2.0;
            *if at(exp(middle))?.ess() >= wanted {
                &mut low
            } else {
                &mut high
            } = middle;
        }
        strength = exp(low);
    }
    let weights = at(strength)?;

    // Thinning by the roots of the weights keeps the cost down, and faint modes in.
    let count = weights.ess();
    let mut roots = weights.into_normalised_logs();
    scale(&mut roots, 0.5);
    slice::exp(&mut roots);
    let kept = (4.0 * count.max(wanted)).min(20_000.0) as usize + 8;
    let key = [u64::MAX - 1, session.used, base.len() as u64];
    let picks = Resampling::Systematic.pick(&roots, kept, &mut session.runner.rng(&key));
    let runs = picks.chunk_by(|a, b| a == b);
    let (places, mut kept): (Vec<usize>, Vec<f64>) = runs
        .map(|run| (run[0], run.len() as f64 * roots[run[0]]))
        .unzip();
    // One wild weight must not drag a component away.
    let cap = slice::sum(&kept) / wanted.sqrt().max(1.0);
    kept.iter_mut().for_each(|weight| *weight = weight.min(cap));
    normalise(&mut kept);

    let (mut parts, mut start) = (Vec::new(), 0);
    for pool in pools {
        let own = start..start + pool.sizes().sum::<usize>();
        parts.extend(
            pool.select(&Vec::from_iter(
                places
                    .iter()
                    .filter(|place| own.contains(place))
                    .map(|place| place - start),
            )),
        );
        start = own.end;
    }
    let Draws {
        coordinates,
        log_weights,
        values,
        ..
    } = Draws::join(0, &parts);
    let log_densities = log_weights
        .iter()
        .zip(values)
        .map(|(target, start)| strength * target + (1.0 - strength) * start)
        .collect();
    Some((
        Cloud {
            coordinates,
            log_densities,
            weights: kept,
            count,
        },
        strength,
    ))
}
