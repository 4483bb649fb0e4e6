//! The draws of one scalar, and their diagnostics.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::sync::OnceLock;

use foldhash::HashSet;
use mc_classic::special::beta_quantile;
use mc_classic::{Accumulator, Estimate};
use ndarray::{ArrayView1, ArrayView2};

use crate::draws::{common_length, shaped};
use crate::ranks::{Sorted, selected_quantile};
use crate::split::{SHORTEST_CHAIN, Split};
use crate::sums::{Centre, unit};
use crate::undefined::{finite_unit, require_draws, require_probability};
use crate::{Error, Undefined};

// The usual thresholds of trust.
pub(crate) const LARGEST_RHAT: f64 = 1.01;
pub(crate) const LEAST_ESS_PER_CHAIN: f64 = 100.0;

/// The draws of one scalar from one or more chains, with their statistics and diagnostics.
///
/// Get one from [`Draws::trace`](crate::Draws::trace), or make one from your own series. Work that
/// several methods share, such as sorting, is done once.
///
/// | Question | Methods |
/// |---|---|
/// | Where is it? | [`mean`](Self::mean), [`sd`](Self::sd), [`quantile`](Self::quantile), [`hdi`](Self::hdi) |
/// | How much of that is simulation noise? | [`mcse_mean`](Self::mcse_mean), [`mcse_sd`](Self::mcse_sd), [`mcse_quantile`](Self::mcse_quantile) |
/// | How many independent draws are these worth? | [`ess_bulk`](Self::ess_bulk), [`ess_tail`](Self::ess_tail), [`ess_mean`](Self::ess_mean), [`ess_quantile`](Self::ess_quantile) |
/// | Do the chains agree? | [`rhat`](Self::rhat), [`rhat_split`](Self::rhat_split) |
///
/// The last three rows are the *diagnostics*. They cut each chain in two, so that a drift shows as
/// disagreement, and leave out chains of fewer than four draws. Chains of different lengths count
/// in proportion to them.
///
/// Nothing has a value if a draw is NaN or infinite. A diagnostic has none either if no chain has
/// four draws, if all draws are equal, or if a chain is stuck at a value that no moving chain
/// takes. [`Undefined`] says which.
///
/// ```
/// use mc_diag::{Trace, Undefined};
///
/// let moving = [0.3, -1.2, 0.8, 0.1, -0.4, 1.5];
/// let trace = Trace::new([moving, [2.0; 6]]);
/// assert_eq!(trace.quantile(1.0), Ok(2.0));
/// assert_eq!(trace.ess_bulk(), Err(Undefined::StuckChain { chain: 1 }));
/// ```
#[derive(Clone)]
pub struct Trace<'a> {
    values: Cow<'a, [f64]>,
    lengths: Cow<'a, [usize]>,
    unit: OnceLock<Result<f64, Undefined>>,
    centre: OnceLock<Centre>,
    /// A mark for each quantile that may be found by selection, before sorting pays.
    selections: [OnceLock<()>; 4],
    sorted: OnceLock<Sorted>,
    scores: OnceLock<Split>,
}

impl<'a> Trace<'a> {
    /// Copies chains given as slices, vectors, the `rows()` of an array, or any other iterators.
    pub fn new(chains: impl IntoIterator<Item: IntoIterator<Item: Borrow<f64>>>) -> Self {
        let chains = Vec::from_iter(chains.into_iter().map(IntoIterator::into_iter));
        let count = chains.iter().map(|chain| chain.size_hint().0).sum();
        let (mut values, mut lengths) = (Vec::with_capacity(count), Vec::new());
        for chain in chains {
            let start = values.len();
            values.extend(chain.map(|value| *value.borrow()));
            lengths.push(values.len() - start);
        }
        Self::from_parts(values, lengths)
    }

    pub(crate) fn from_parts(
        values: impl Into<Cow<'a, [f64]>>,
        lengths: impl Into<Cow<'a, [usize]>>,
    ) -> Self {
        Self {
            values: values.into(),
            lengths: lengths.into(),
            unit: OnceLock::new(),
            centre: OnceLock::new(),
            selections: Default::default(),
            sorted: OnceLock::new(),
            scores: OnceLock::new(),
        }
    }

    /// All draws, one chain after another.
    pub fn pooled(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&*self.values)
    }

    /// The draws, indexed by chain and draw.
    ///
    /// # Errors
    ///
    /// If the chains differ in length.
    pub fn by_chain(&self) -> Result<ArrayView2<'_, f64>, Error> {
        Ok(shaped(
            [self.lengths.len(), common_length(&self.lengths)?],
            &self.values,
        ))
    }

    /// Each chain's draws.
    pub fn chains(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        let mut end = 0;
        self.lengths.iter().map(move |&length| {
            end += length;
            &self.values[end - length..end]
        })
    }

    /// The mean of all draws.
    ///
    /// # Errors
    ///
    /// If there are none, or one is not finite.
    pub fn mean(&self) -> Result<f64, Undefined> {
        Ok(self.centre()?.mean())
    }

    /// The standard deviation of all draws, with their count less one as the divisor.
    ///
    /// # Errors
    ///
    /// If there are fewer than two, or one is not finite.
    pub fn sd(&self) -> Result<f64, Undefined> {
        require_draws(self.values.len(), 2)?;
        let centre = self.centre()?;
        Ok((centre.squares(&self.values) / (self.count() - 1.0)).sqrt() * centre.unit)
    }

    /// A quantile of all S draws, interpolated linearly at place (S − 1)·`probability`.
    ///
    /// # Errors
    ///
    /// If there are no draws, one is not finite, or `probability` is outside [0, 1].
    pub fn quantile(&self, probability: f64) -> Result<f64, Undefined> {
        require_probability(probability)?;
        self.unit()?;
        if self.sorted.get().is_none() && self.selections.iter().any(|mark| mark.set(()).is_ok()) {
            return Ok(selected_quantile(&self.values, probability));
        }
        Ok(self.sorted()?.quantile(probability))
    }

    /// The ends of the narrowest interval that holds a share `probability` of the draws: the
    /// highest-density interval, if there is one mode.
    ///
    /// # Errors
    ///
    /// As for [`quantile`](Self::quantile).
    pub fn hdi(&self, probability: f64) -> Result<(f64, f64), Undefined> {
        require_probability(probability)?;
        Ok(self.sorted()?.narrowest(probability))
    }

    /// Rank-normalised R-hat: the larger of the split R-hats of the normal scores of x and of
    /// |x − median|. Above 1.01, the chains disagree in location or scale.
    ///
    /// # Errors
    ///
    /// If there is only one chain, or [diagnostics have no value](Self).
    pub fn rhat(&self) -> Result<f64, Undefined> {
        self.require_several_chains()?;
        let bulk = self.scores()?.rhat().ok_or(Undefined::Constant)?;
        let folded = self
            .split(self.sorted()?.folded_scores(&self.lengths))
            .rhat();
        Ok(folded.map_or(bulk, |folded| folded.max(bulk)))
    }

    /// The classic split R-hat, √(V/W), where W is the variance within half chains and V adds that
    /// between them. It misses differences in scale and fails on heavy tails, so prefer
    /// [`rhat`](Self::rhat).
    ///
    /// # Errors
    ///
    /// As for [`rhat`](Self::rhat).
    pub fn rhat_split(&self) -> Result<f64, Undefined> {
        self.require_several_chains()?;
        self.split(self.deviations()?)
            .rhat()
            .ok_or(Undefined::Constant)
    }

    /// The effective sample size of the draws' normal scores, which measures mixing in the centre
    /// of the distribution even if it has no mean.
    ///
    /// # Errors
    ///
    /// If [diagnostics have no value](Self).
    pub fn ess_bulk(&self) -> Result<f64, Undefined> {
        self.require_movement()?;
        Ok(self.scores()?.ess())
    }

    /// The smaller of the effective sample sizes of the 5% and 95% quantiles.
    ///
    /// Draws that tie with a quantile count as below it, as in ArviZ. CmdStan counts those at the
    /// 95% quantile as above, so its figure differs when a chain has lingered just there.
    ///
    /// # Errors
    ///
    /// If [diagnostics have no value](Self).
    pub fn ess_tail(&self) -> Result<f64, Undefined> {
        Ok(self.ess_quantile(0.05)?.min(self.ess_quantile(0.95)?))
    }

    /// The effective sample size of the mean: the number of independent draws whose mean would be
    /// as precise. It exceeds the number of draws S if they are antithetic, up to S·log₁₀ S.
    ///
    /// # Errors
    ///
    /// If [diagnostics have no value](Self).
    pub fn ess_mean(&self) -> Result<f64, Undefined> {
        self.require_movement()?;
        Ok(self.split(self.deviations()?).ess())
    }

    /// The effective sample size of the indicator of not exceeding a quantile. If no draw exceeds
    /// it, this is the number of draws.
    ///
    /// # Errors
    ///
    /// If `probability` is outside [0, 1], or [diagnostics have no value](Self).
    pub fn ess_quantile(&self, probability: f64) -> Result<f64, Undefined> {
        self.require_movement()?;
        let quantile = self.quantile(probability)?;
        let below = self
            .values
            .iter()
            .map(|&value| f64::from(value <= quantile));
        Ok(self.split(below.collect()).ess())
    }

    /// The Monte Carlo standard error of the mean: sd / √[`ess_mean`](Self::ess_mean).
    ///
    /// # Errors
    ///
    /// If [diagnostics have no value](Self).
    pub fn mcse_mean(&self) -> Result<f64, Undefined> {
        let ess = self.ess_mean()?;
        Ok(self.sd()? / ess.sqrt())
    }

    /// The Monte Carlo standard error of the standard deviation, by the delta method.
    ///
    /// # Errors
    ///
    /// If [diagnostics have no value](Self).
    pub fn mcse_sd(&self) -> Result<f64, Undefined> {
        self.require_movement()?;
        let mut squares = self.deviations()?;
        squares.iter_mut().for_each(|value| *value *= *value);
        let centre = Centre::new(&squares, unit(&squares));
        let sd_of_squares = (centre.squares(&squares) / self.count()).sqrt() * centre.unit;
        squares
            .iter_mut()
            .for_each(|value| *value = centre.deviation(*value));
        let ess = self.split(squares).ess();
        Ok(sd_of_squares / (4.0 * centre.mean() * ess).sqrt() * self.unit()?)
    }

    /// The Monte Carlo standard error of a quantile: half the distance between the sorted draws
    /// that lie one standard error of its probability to either side.
    ///
    /// # Errors
    ///
    /// As for [`ess_quantile`](Self::ess_quantile).
    pub fn mcse_quantile(&self, probability: f64) -> Result<f64, Undefined> {
        let (ess, sorted) = (self.ess_quantile(probability)?, self.sorted()?);
        let (a, b) = (ess * probability + 1.0, ess * (1.0 - probability) + 1.0);
        // Φ(−1) and Φ(1), to the digits that ArviZ uses.
        let [low, high] =
            [0.1586553, 0.8413447].map(|p| beta_quantile(p, a, b) * self.count() - 1.0);
        Ok(0.5 * sorted.at(high.ceil()) - 0.5 * sorted.at(low.floor()))
    }

    /// The mean with its standard error and confidence interval. It warns if the effective sample
    /// size is below 100 for each chain, if R-hat is above 1.01, or if a tail looks too heavy for
    /// the variance to exist. Its cost is the number of draws.
    ///
    /// # Errors
    ///
    /// If [diagnostics have no value](Self).
    pub fn estimate(&self) -> Result<Estimate, Undefined> {
        use mc_classic::Warning::{Correlated, HeavyTail};

        let (ess, draws) = (self.ess_mean()?, self.values.len() as u64);
        let mut estimate = Estimate::new(self.mean()?, self.sd()? / ess.sqrt(), draws)
            .with_degrees_of_freedom(ess - 1.0);
        if ess < LEAST_ESS_PER_CHAIN * self.long_chains().count() as f64
            || self.rhat().is_ok_and(|rhat| rhat > LARGEST_RHAT)
        {
            estimate = estimate.with_warning(Correlated);
        }
        // The tail fit takes its draws as independent, so it gets them thinned to about that.
        let mut tails = Accumulator::new();
        let stride = (self.count() / ess).ceil() as usize;
        self.values
            .iter()
            .step_by(stride)
            .for_each(|&value| tails.push(value));
        if let Ok(tails) = tails.estimate() {
            estimate = estimate.with_pareto_k(tails.pareto_k());
            let heavy = tails
                .warnings()
                .iter()
                .filter(|warning| matches!(warning, HeavyTail { .. }));
            estimate = heavy.cloned().fold(estimate, Estimate::with_warning);
        }
        Ok(estimate)
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }

    fn count(&self) -> f64 {
        self.values.len() as f64
    }

    fn split(&self, values: Vec<f64>) -> Split {
        Split::new(values, &self.lengths)
    }

    /// The draws' [`unit()`], if there are some and all are finite.
    fn unit(&self) -> Result<f64, Undefined> {
        require_draws(self.values.len(), 1)?;
        let larger = |unit, (chain, values)| Ok(finite_unit(chain, values)?.max(unit));
        *self
            .unit
            .get_or_init(|| self.chains().enumerate().try_fold(0.0, larger))
    }

    fn centre(&self) -> Result<Centre, Undefined> {
        let unit = self.unit()?;
        Ok(*self.centre.get_or_init(|| Centre::new(&self.values, unit)))
    }

    fn deviations(&self) -> Result<Vec<f64>, Undefined> {
        Ok(self.centre()?.deviations(&self.values))
    }

    fn sorted(&self) -> Result<&Sorted, Undefined> {
        self.unit()?;
        Ok(self.sorted.get_or_init(|| Sorted::new(&self.values)))
    }

    fn scores(&self) -> Result<&Split, Undefined> {
        let sorted = self.sorted()?;
        Ok(self
            .scores
            .get_or_init(|| self.split(sorted.scores(&self.lengths))))
    }

    fn long_chains(&self) -> impl Iterator<Item = (usize, &[f64])> {
        self.chains()
            .enumerate()
            .filter(|(_, values)| values.len() >= SHORTEST_CHAIN)
    }

    fn require_movement(&self) -> Result<(), Undefined> {
        require_draws(
            self.lengths.iter().copied().max().unwrap_or(0),
            SHORTEST_CHAIN,
        )?;
        self.unit()?;
        let (still, moving): (Vec<_>, Vec<_>) = self
            .long_chains()
            .partition(|(_, values)| values.iter().all(|&value| value == values[0]));
        if moving.is_empty() && still.windows(2).all(|pair| pair[0].1[0] == pair[1].1[0]) {
            return Err(Undefined::Constant);
        }
        // A chain of a discrete variable may well stay at a value that the others take too.
        let key = |value: f64| (value + 0.0).to_bits();
        let mut unvisited: HashSet<u64> = still.iter().map(|(_, values)| key(values[0])).collect();
        for &value in moving.iter().flat_map(|(_, values)| *values) {
            if unvisited.is_empty() {
                break;
            }
            unvisited.remove(&key(value));
        }
        match still
            .iter()
            .find(|(_, values)| unvisited.contains(&key(values[0])))
        {
            Some(&(chain, _)) => Err(Undefined::StuckChain { chain }),
            None => Ok(()),
        }
    }

    fn require_several_chains(&self) -> Result<(), Undefined> {
        self.require_movement()?;
        match self.long_chains().count() {
            1 => Err(Undefined::OneChain),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Trace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace")
            .field("chain_lengths", &self.lengths)
            .finish_non_exhaustive()
    }
}
