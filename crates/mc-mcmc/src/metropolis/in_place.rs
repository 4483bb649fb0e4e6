//! Moves that know their own ratio and change the state in place.

use std::{fmt, iter};

use mc_rng::AnyRng;

use crate::kernel::Tally;
use crate::resumable::remembers_nothing;
use crate::{Acceptance, Error, Kernel, Step};

/// Thresholds drawn at a time. They stay in the first-level cache.
const BATCH: usize = 1024;

/// Below this many moves, drawing thresholds in bulk gains nothing.
const SHORT_SWEEP: usize = 16;

/// Metropolis-Hastings that never copies the state or evaluates the whole density.
///
/// `propose` returns a description of a change and its ln r, where
/// r = π(y)Q(y, x) / (π(x)Q(x, y)); for a spin flip that is −βΔE. If the change is accepted,
/// `apply` makes it. The closures hold the target, so give the driver `()`.
///
/// ```
/// use mc_mcmc::prelude::*;
///
/// // An open Ising chain, in which neighbours have the correlation tanh β.
/// let beta = 0.5;
/// let sweep = InPlace::sweep(
///     0..100,
///     |spins: &Vec<i8>, site: usize, _| {
///         let spin_at = |index: usize| spins.get(index).copied().unwrap_or(0);
///         let field = spin_at(site.wrapping_sub(1)) + spin_at(site + 1);
///         (site, -2.0 * beta * f64::from(spins[site] * field))
///     },
///     |spins, &site| spins[site] *= -1,
/// );
///
/// let fit = Driver::new(sweep.with_acceptance(Acceptance::Barker), (), [vec![1; 100]])
///     .record(["bond"], |spins, values| values[0] = f64::from(spins[49] * spins[50]))
///     .chains(4)
///     .run()?;
/// let bond = fit.trace("bond")?.estimate()?;
/// assert!((bond.value() - f64::tanh(beta)).abs() < 5.0 * bond.standard_error());
/// # Ok::<(), Error>(())
/// ```
///
/// Metropolis's rule always accepts a move that costs nothing, so a sweep of fixed flips in a
/// fixed order can cycle for ever, as it would on this chain or at β = 0. Barker's rule and random
/// sites cannot. A move whose ratio is NaN is rejected, and the summary counts it.
#[derive(Clone)]
pub struct InPlace<I, C, P, A> {
    sites: I,
    moves: usize,
    propose: P,
    apply: A,
    acceptance: Acceptance,

    last: Option<C>,
}

impl<C, A> InPlace<iter::Once<()>, C, (), A> {
    /// The kernel whose step is one move: `propose(state, rng)`, then perhaps
    /// `apply(state, change)`.
    #[expect(clippy::type_complexity, reason = "a closure has no shorter name")]
    pub fn new<S>(
        mut propose: impl FnMut(&S, &mut AnyRng<'_>) -> (C, f64) + Clone,
        apply: A,
    ) -> InPlace<iter::Once<()>, C, impl FnMut(&S, (), &mut AnyRng<'_>) -> (C, f64) + Clone, A>
    where
        A: FnMut(&mut S, &C),
    {
        InPlace::sweep(
            iter::once(()),
            move |state: &S, (), rng| propose(state, rng),
            apply,
        )
    }
}

impl<I: Iterator + Clone, C, P, A> InPlace<I, C, P, A> {
    /// The kernel whose step is one move for each of `sites`, in order: `propose(state, site,
    /// rng)`, then perhaps `apply(state, change)`. For n moves at random places, pass `0..n` and
    /// ignore the site.
    ///
    /// This is several times faster than as many single steps.
    pub fn sweep<S>(sites: impl IntoIterator<IntoIter = I>, propose: P, apply: A) -> Self
    where
        P: FnMut(&S, I::Item, &mut AnyRng<'_>) -> (C, f64),
        A: FnMut(&mut S, &C),
    {
        let sites = sites.into_iter();
        let moves = match sites.size_hint() {
            (usize::MAX, _) => usize::MAX,
            _ => sites.clone().count(),
        };
        let acceptance = Acceptance::Metropolis;
        Self {
            sites,
            moves,
            propose,
            apply,
            acceptance,
            last: None,
        }
    }

    /// Accepts by Barker's rule or by your own.
    #[must_use]
    pub fn with_acceptance(self, acceptance: Acceptance) -> Self {
        Self { acceptance, ..self }
    }

    /// The last change proposed, accepted or not.
    pub fn last_proposal(&self) -> Option<&C> {
        self.last.as_ref()
    }

    /// Not inlined, so that the state is known not to overlap anything else that the loop reads.
    #[inline(never)]
    fn sweep_against_thresholds<S>(&mut self, state: &mut S, rng: &mut AnyRng<'_>) -> Step
    where
        P: FnMut(&S, I::Item, &mut AnyRng<'_>) -> (C, f64),
        A: FnMut(&mut S, &C),
    {
        let Self {
            sites,
            moves,
            propose,
            apply,
            acceptance,
            last,
        } = self;
        let (length, mut batches) = ((*moves).min(BATCH), moves.div_ceil(BATCH));
        let (mut thresholds, mut undefined) = ([0.0; BATCH], 0);
        let unused = BATCH - length;
        acceptance.fill_thresholds(rng, &mut thresholds[unused..]);
        // The sweep ends with a batch, so only the end of a batch need note its proposal. This is
        // no `fold`, since that of nested iterators would not inline so large a body.
        let (mut next, mut accepted) = (batches * BATCH - *moves, 0u64);
        for site in sites.clone() {
            let (change, log_ratio) = propose(state, site, rng);
            if log_ratio >= thresholds[next % BATCH] {
                apply(state, &change);
                accepted += 1;
            } else if log_ratio.is_nan() {
                std::hint::cold_path();
                undefined += 1;
            }
            next += 1;
            if next == BATCH {
                std::hint::cold_path();
                (*last, batches, next) = (Some(change), batches.saturating_sub(1), 0);
                if batches > 0 {
                    acceptance.fill_thresholds(rng, &mut thresholds);
                }
            }
        }
        Step {
            undefined,
            ..Step::new(accepted > 0, accepted as f64 / *moves as f64)
        }
    }
}

impl<S, T: ?Sized, I: Iterator + Clone, C, P, A> Kernel<S, T> for InPlace<I, C, P, A>
where
    P: FnMut(&S, I::Item, &mut AnyRng<'_>) -> (C, f64),
    A: FnMut(&mut S, &C),
{
    #[inline]
    fn step(&mut self, _: &mut T, state: &mut S, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        if !(1..usize::MAX).contains(&self.moves) {
            let (name, value) = ("the number of sites", self.moves);
            return Err(Error::Count {
                name,
                least: 1,
                most: usize::MAX - 1,
                value,
            });
        }
        if self.moves >= SHORT_SWEEP && self.acceptance.has_thresholds() {
            return Ok(self.sweep_against_thresholds(state, rng));
        }
        let mut tally = Tally::default();
        for site in self.sites.clone() {
            let (change, log_ratio) = (self.propose)(state, site, rng);
            let step = self.acceptance.decide(&(), &(), log_ratio, rng)?;
            if step.accepted {
                (self.apply)(state, &change);
            }
            self.last = Some(change);
            tally.add(step);
        }
        Ok(tally.total())
    }
}

impl<I, C, P, A> fmt::Debug for InPlace<I, C, P, A> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("InPlace")
            .field("moves", &self.moves)
            .field("acceptance", &self.acceptance)
            .finish_non_exhaustive()
    }
}

remembers_nothing!(InPlace<I, C, P, A>);
