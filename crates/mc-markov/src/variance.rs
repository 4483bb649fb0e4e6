//! The asymptotic variance of an average along a path.

use crate::number::{Number, Wide, sum};
use crate::solve::Reach;
use crate::{MarkovChain, Result, Time, check};

impl<T: Time> MarkovChain<T> {
    /// The limit σ² of t × Var(average of `values[state]` over a path of length t).
    ///
    /// Such an average has a standard error near √(σ²/t), and is worth t Var_π / σ² independent
    /// draws. Periodic chains are covered too. Where elimination would pass the memory limit,
    /// the answer rests on iteration and is good to about six digits.
    ///
    /// ```
    /// let weather = mc_markov::Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?;
    /// assert!((weather.asymptotic_variance(&[0.0, 1.0])? - 9.0 / 32.0).abs() < 1e-15);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless there is one finite value for each state and one closed class, or if iteration
    /// was needed and failed.
    pub fn asymptotic_variance(&self, values: &[f64]) -> Result<f64> {
        check::length("the list of values", values.len(), self.states())?;
        check::elements("the list of values", values, "finite", f64::is_finite)?;
        let class = self.classes().only_closed()?;
        if class.states.len() == 1 {
            return Ok(0.0);
        }
        let mut block = self.class_block(class);
        let law = block.stationary(Reach::Double)?.values;
        let mean = |value: &dyn Fn(usize) -> Wide| {
            sum(&law
                .iter()
                .enumerate()
                .map(|(state, &mass)| mass * value(state))
                .collect::<Vec<_>>())
        };
        // Measured from the likeliest state, a mean close to its value keeps its digits.
        let mode = mode(&law);
        let offset = |state: usize| {
            Wide::from(values[class.states[state]]) - values[class.states[mode]].into()
        };
        let centre = mean(&offset);
        let centred: Vec<Wide> = (0..law.len()).map(|state| offset(state) - centre).collect();

        // The total excess to come from each state solves Poisson's equation.
        block.exits = block.leak(mode);
        let excess = block.solver()?.solve(&centred)?.values;
        let spread = if T::CONTINUOUS {
            Wide::ZERO
        } else {
            mean(&|state| centred[state] * centred[state])
        };
        let variance = mean(&|state| centred[state] * excess[state]) * 2.0.into() - spread;
        if T::CONTINUOUS || variance.to_f64() >= 0.01 * spread.to_f64() {
            return Ok(variance.to_f64().max(0.0));
        }
        // That difference cancels in a nearly periodic chain, but this sum of squares does not.
        let surprise = |state: usize| {
            let expected = excess[state] - centred[state];
            let square = |to: usize| (excess[to] - expected) * (excess[to] - expected);
            block
                .weights
                .row(state)
                .fold(Wide::ZERO, |total, (to, chance)| {
                    total + square(to) * chance.into()
                })
        };
        Ok(mean(&surprise).to_f64())
    }
}

/// The likeliest state.
pub(crate) fn mode(law: &[Wide]) -> usize {
    (0..law.len()).fold(
        0,
        |best, state| if law[state] > law[best] { state } else { best },
    )
}
