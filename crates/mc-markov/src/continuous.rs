//! The passage of continuous time, by uniformisation.
//!
//! Let a clock tick at a rate Λ that no state's rate of leaving exceeds, and at each tick take a
//! step of P = I + Q/Λ. The law at time t is then a Poisson(Λt) mixture of P's laws. Nothing is
//! subtracted, so small probabilities keep their digits.

use crate::evolve::weighted_steps;
use crate::matrix::Matrix;
use crate::{Chain, MarkovChain, RateChain, Result, Time, check};

/// Halvings of the fastest state's mean stay, after which I + hQ is exp(hQ) to rounding.
pub(crate) const HALVINGS: i32 = 56;

impl<T: Time> MarkovChain<T> {
    /// I + hQ, where h is `share` of the fastest state's mean stay.
    pub(crate) fn short_step(&self, share: f64) -> Matrix {
        let (matrix, rate) = (self.matrix(), self.fastest_rate());
        matrix.map(
            |_, _, weight| weight / rate * share,
            |state| 1.0 - matrix.leaving(state) / rate * share,
        )
    }
}

/// # Continuous time
impl RateChain {
    /// The law at a later time, τ exp(tQ), accurate in its small entries too.
    ///
    /// It takes about as many steps as the fastest state would make moves in that time. A stiff
    /// chain that is small enough is squared instead.
    ///
    /// ```
    /// let lamp = mc_markov::RateChain::from_triplets(2, [(0, 1, 0.5)])?;
    /// let still_lit = lamp.evolve(&[1.0, 0.0], 200.0)?[0];
    /// assert!((still_lit / (-100.0_f64).exp() - 1.0).abs() < 1e-12);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `law` is not a law on the chain's states, `time` is negative or not finite, or the work
    /// would pass [`MAX_WORK`](crate::MAX_WORK).
    pub fn evolve(&self, law: &[f64], time: f64) -> Result<Vec<f64>> {
        check::law(law, self.states())?;
        let (ticks, squarings) = self.ticks(time)?;
        if self.prefers_squaring(ticks + 40.0 * ticks.sqrt() + 170.0, squarings.into())? {
            return self.sampled_every(time)?.evolve(law, 1);
        }
        let (skipped, weights) = poisson_weights(ticks, 1e-320);
        let mut later = vec![0.0; weights.len()];
        (1..weights.len())
            .rev()
            .for_each(|step| later[step - 1] = later[step] + weights[step]);
        let weights = weights.into_iter().zip(later);
        Ok(weighted_steps(&self.short_step(1.0), law, skipped, weights))
    }

    /// The discrete chain seen by looking at intervals of `time`, exp(tQ). Every state that can be
    /// reached has a positive entry, so a sparse chain's is usually full.
    ///
    /// # Errors
    ///
    /// If `time` is negative or not finite, or the answer would pass the memory limit.
    pub fn sampled_every(&self, time: f64) -> Result<Chain> {
        let (ticks, squarings) = self.ticks(time)?;
        self.resources
            .check_table("the matrix exponential", self.states(), 3 * self.states())?;
        let mut power = self.short_step(libm::scalbn(ticks, -squarings));
        for _ in 0..squarings {
            power = power.then(&power, &self.resources)?;
        }
        Ok(self.derived(power))
    }

    /// The discrete chain of the states visited, without the times. A state that is never left
    /// stays put.
    pub fn jump_chain(&self) -> Chain {
        let totals = self.leaving_rates();
        self.derived(self.matrix().map(
            |from, _, rate| rate / totals[from],
            |state| f64::from(totals[state] == 0.0),
        ))
    }

    /// The clock's mean ticks in `time`, and the squarings that lead there from a short step.
    fn ticks(&self, time: f64) -> Result<(f64, i32)> {
        check::time("time", time)?;
        let ticks = self.fastest_rate() * time;
        check::parameter(
            "time times the fastest rate",
            ticks,
            "finite",
            ticks.is_finite(),
        )?;
        Ok((ticks, HALVINGS + libm::ilogb(ticks.max(1.0))))
    }
}

/// Weights in proportion to the Poisson probabilities that are at least `least` times the
/// largest, and the count at which they start.
pub(crate) fn poisson_weights(mean: f64, least: f64) -> (u64, Vec<f64>) {
    // A large weight at the mode keeps the tails clear of underflow.
    const PEAK: f64 = 1e100;
    let mode = mean.floor();
    let tail = |ratio: &dyn Fn(f64) -> f64| {
        let weights = (1_u64..).scan(PEAK, |weight, away| {
            *weight *= ratio(away as f64);
            (*weight > least * PEAK).then_some(*weight)
        });
        weights.collect::<Vec<f64>>()
    };
    let mut weights = if mode > 0.0 {
        tail(&|away| (mode + 1.0 - away) / mean)
    } else {
        Vec::new()
    };
    let start = mode as u64 - weights.len() as u64;
    weights.reverse();
    weights.push(PEAK);
    weights.extend(tail(&|away| mean / (mode + away)));
    (start, weights)
}
