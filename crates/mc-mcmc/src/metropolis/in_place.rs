//! Moves that know their own ratio and change the state in place.

use std::marker::PhantomData;
use std::{fmt, iter};

use mc_classic::check;
use mc_rng::AnyRng;

use super::trial::{Judge, Verdicts};
use crate::error::check_count;
use crate::resumable::remembers_nothing;
use crate::{Acceptance, Error, Kernel, LogRatio, Step, Trial};

/// Thresholds drawn at a time. They stay in the first-level cache.
const BATCH: usize = 1024;

/// The most moves in a sweep.
const MOST_MOVES: usize = usize::MAX >> 1;

/// Metropolis-Hastings that never copies the state or evaluates the whole density.
///
/// Your closure picks a move and works out its ln r, where r = π(y)Q(y, x) / (π(x)Q(x, y)). It
/// asks its [`Trial`] whether that is accepted, and leaves the state changed only if so. The
/// closure holds the target, so give the driver `()`.
///
/// ```
/// use std::hint::select_unpredictable;
///
/// use mc_mcmc::prelude::*;
///
/// // A ring of spins, in which neighbours have the correlation tanh β. A flip has ln r = −βΔE.
/// let sweep = InPlace::sweep(0..100, |spins: &mut Vec<i8>, site: usize, _rng, trial| {
///     let spin = spins[site];
///     let energy_change = 2 * spin * (spins[(site + 1) % 100] + spins[(site + 99) % 100]);
///     spins[site] = select_unpredictable(trial.accepts(-energy_change), -spin, spin);
/// });
///
/// let fit = Driver::new(sweep.with_inverse_temperature(0.5)?, (), vec![vec![1; 100]; 4])
///     .record(["bond"], |spins, values| values[0] = f64::from(spins[49] * spins[50]))
///     .run()?;
/// let bond = fit.trace("bond")?.estimate()?;
/// assert!((bond.value() - f64::tanh(0.5)).abs() < 5.0 * bond.standard_error());
/// # Ok::<(), Error>(())
/// ```
///
/// # Speed
///
/// `if trial.accepts(log_ratio) { … }` is right for any move. Where a move is as cheap as a flip,
/// most of its time goes on mispredicting that branch. So do as the example does: give −ΔE as a
/// whole number, leave β to [`with_inverse_temperature`](Self::with_inverse_temperature), and
/// apply the verdict with a select.
#[derive(Clone)]
pub struct InPlace<I, F, R> {
    sites: I,
    moves: usize,
    try_move: F,
    acceptance: Acceptance,
    inverse_temperature: f64,
    thresholds: Vec<f64>,
    log_ratio: PhantomData<R>,
}

impl<R: LogRatio> InPlace<iter::Once<()>, (), R> {
    /// The kernel whose step is one call of `try_move(state, rng, trial)`, under Metropolis's
    /// rule.
    #[expect(clippy::type_complexity, reason = "a closure has no shorter name")]
    pub fn new<S>(
        mut try_move: impl FnMut(&mut S, &mut AnyRng<'_>, Trial<'_, R>) + Clone,
    ) -> InPlace<iter::Once<()>, impl FnMut(&mut S, (), &mut AnyRng<'_>, Trial<'_, R>) + Clone, R>
    {
        InPlace::sweep(iter::once(()), move |state: &mut S, (), rng, trial| {
            try_move(state, rng, trial)
        })
        .with_acceptance(Acceptance::Metropolis)
    }
}

impl<I: Iterator + Clone, F, R: LogRatio> InPlace<I, F, R> {
    /// The kernel whose step calls `try_move(state, site, rng, trial)` for each of `sites`, in
    /// order. For n moves at random places, pass `0..n` and ignore the site. That is several times
    /// faster than as many single steps.
    ///
    /// Its rule is [`Acceptance::Lazy`]. Metropolis's own never refuses a move that costs nothing,
    /// so under it a sweep of flips can go round a few states for ever, as it does on a ring.
    pub fn sweep<S>(sites: impl IntoIterator<IntoIter = I>, try_move: F) -> Self
    where
        F: FnMut(&mut S, I::Item, &mut AnyRng<'_>, Trial<'_, R>),
    {
        let sites = sites.into_iter();
        let moves = match sites.size_hint() {
            (least, most) if most == Some(least) || least > MOST_MOVES => least,
            _ => sites.clone().count(),
        };
        Self {
            sites,
            moves,
            try_move,
            acceptance: Acceptance::Lazy,
            inverse_temperature: 1.0,
            thresholds: vec![0.0; moves.min(BATCH)],
            log_ratio: PhantomData,
        }
    }

    /// Accepts by another rule.
    #[must_use]
    pub fn with_acceptance(self, acceptance: Acceptance) -> Self {
        Self { acceptance, ..self }
    }

    /// Takes ln r to be `beta` times what a [`Trial`] is given, which is then −ΔE.
    ///
    /// # Errors
    ///
    /// Unless `beta` is finite and not negative.
    pub fn with_inverse_temperature(self, beta: f64) -> Result<Self, Error> {
        Ok(Self {
            inverse_temperature: check::not_negative("beta", beta)?.abs(),
            ..self
        })
    }

    /// Not inlined, so that the state is known not to overlap anything else that the loop reads.
    #[inline(never)]
    fn try_against_thresholds<S>(&mut self, state: &mut S, rng: &mut AnyRng<'_>) -> Verdicts
    where
        F: FnMut(&mut S, I::Item, &mut AnyRng<'_>, Trial<'_, R>),
    {
        self.try_moves(state, rng, None)
    }

    #[inline(always)]
    fn try_moves<S>(
        &mut self,
        state: &mut S,
        rng: &mut AnyRng<'_>,
        mut judge: Option<&mut Judge>,
    ) -> Verdicts
    where
        F: FnMut(&mut S, I::Item, &mut AnyRng<'_>, Trial<'_, R>),
    {
        let temperature = self.inverse_temperature.recip().min(f64::MAX);
        let (mut sites, mut verdicts) = (self.sites.clone(), Verdicts::default());
        for done in (0..self.moves).step_by(BATCH) {
            let thresholds = &mut self.thresholds[..BATCH.min(self.moves - done)];
            self.acceptance.fill_allowances(rng, thresholds);
            if judge.is_none() {
                R::prepare(thresholds, temperature);
            }
            for (&threshold, site) in thresholds.iter().zip(&mut sites) {
                let trial = Trial {
                    threshold,
                    judge: judge.as_deref_mut(),
                    verdicts: &mut verdicts,
                    log_ratio: PhantomData,
                };
                (self.try_move)(state, site, rng, trial);
            }
        }
        verdicts
    }
}

impl<S, T: ?Sized, I: Iterator + Clone, F, R: LogRatio> Kernel<S, T> for InPlace<I, F, R>
where
    F: FnMut(&mut S, I::Item, &mut AnyRng<'_>, Trial<'_, R>),
{
    #[inline]
    fn step(&mut self, _: &mut T, state: &mut S, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        let moves = check_count("the number of sites", self.moves, 1, MOST_MOVES)?;
        let Verdicts {
            accepted,
            undefined,
        } = match self.acceptance {
            Acceptance::Custom(_) => {
                let mut judge = Judge {
                    rule: self.acceptance.clone(),
                    inverse_temperature: self.inverse_temperature,
                    fault: None,
                };
                let verdicts = self.try_moves(state, rng, Some(&mut judge));
                judge.fault.map_or(Ok(verdicts), Err)?
            }
            _ => self.try_against_thresholds(state, rng),
        };
        Ok(Step {
            undefined,
            ..Step::new(accepted > 0, accepted as f64 / moves as f64)
        })
    }
}

impl<I, F, R> fmt::Debug for InPlace<I, F, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("InPlace")
            .field("moves", &self.moves)
            .field("acceptance", &self.acceptance)
            .field("inverse_temperature", &self.inverse_temperature)
            .finish_non_exhaustive()
    }
}

remembers_nothing!(InPlace<I, F, R>);
