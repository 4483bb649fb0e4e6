//! Stationary laws and mean return times.

use crate::number::Wide;
use crate::solve::Reach;
use crate::{MarkovChain, Method, Result, Solution, Time};

/// The stationary law of each closed class. Every stationary law of the chain is a mixture of them.
///
/// No two of them share a state, so together they take the memory of one.
#[derive(Clone, Debug)]
pub struct StationaryLaws<'a, T: Time> {
    chain: &'a MarkovChain<T>,
    within_class: Vec<f64>,
    methods: Vec<Method>,
}

impl<T: Time> StationaryLaws<'_, T> {
    /// The laws over all states, in the order of [`Classes::closed`](crate::Classes::closed).
    pub fn iter(&self) -> impl Iterator<Item = Solution> {
        self.chain
            .classes()
            .closed()
            .zip(&self.methods)
            .map(|(class, &method)| {
                let mut values = vec![0.0; self.within_class.len()];
                class
                    .states
                    .iter()
                    .for_each(|&state| values[state] = self.within_class[state]);
                Solution { values, method }
            })
    }

    /// The number of laws.
    pub fn count(&self) -> usize {
        self.methods.len()
    }

    /// Each state's probability under the law of its own class, or 0 if it is transient.
    pub fn within_class(&self) -> &[f64] {
        &self.within_class
    }

    /// [`Method::Elimination`], unless a class needed iteration.
    pub fn method(&self) -> Method {
        self.methods
            .iter()
            .copied()
            .fold(Method::Elimination, Method::and)
    }
}

/// # The long run
impl<T: Time> MarkovChain<T> {
    /// The stationary law: the one π with πP = π, or πQ = 0 in continuous time.
    ///
    /// It is found by elimination without subtraction, so every entry above 1e-300 is accurate,
    /// however rare the state and however slowly the chain mixes. Dense chains take 2n³/3
    /// operations. Sparse ones are eliminated in an order that keeps them sparse; if that would
    /// pass the [memory limit](Self::with_memory_limit), iteration takes over and
    /// [`Solution::method`] says so.
    ///
    /// ```
    /// let chain = mc_markov::Chain::from_rows(&[[1.0, 1e-200], [0.5, 0.5]])?;
    /// assert!((chain.stationary()?[1] / 2e-200 - 1.0).abs() < 1e-15);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there are several closed classes, or iteration was needed and failed.
    pub fn stationary(&self) -> Result<Solution> {
        self.classes().only_closed()?;
        let laws = self.stationary_laws()?;
        Ok(Solution {
            method: laws.method(),
            values: laws.within_class,
        })
    }

    /// One stationary law for each closed class, found as by [`stationary`](Self::stationary).
    ///
    /// # Errors
    ///
    /// If iteration was needed and failed.
    pub fn stationary_laws(&self) -> Result<StationaryLaws<'_, T>> {
        let mut within_class = vec![0.0; self.states()];
        let methods = self.each_recurrent(Reach::Double, |state, mass| {
            within_class[state] = mass.to_f64()
        })?;
        Ok(StationaryLaws {
            chain: self,
            within_class,
            methods,
        })
    }

    /// The mean time from entering each state until entering it again, where in discrete time
    /// a step that stays put counts as a return.
    ///
    /// It is infinite if the chain may never return, or if it passes `f64::MAX`.
    ///
    /// # Errors
    ///
    /// If iteration was needed and failed.
    pub fn mean_return_times(&self) -> Result<Solution> {
        let mut values = vec![f64::INFINITY; self.states()];
        let methods = self.each_recurrent(Reach::Double, |state, mass| {
            let rate = if T::CONTINUOUS {
                self.matrix().leaving(state)
            } else {
                1.0
            };
            values[state] = 1.0 / (mass * rate.into()).to_f64();
        })?;
        Ok(Solution {
            values,
            method: methods.into_iter().fold(Method::Elimination, Method::and),
        })
    }

    /// Visits each recurrent state with its stationary probability within its class.
    pub(crate) fn each_recurrent(
        &self,
        reach: Reach,
        mut visit: impl FnMut(usize, Wide),
    ) -> Result<Vec<Method>> {
        let solve = |class| {
            let law = self.class_block(class).stationary(reach)?;
            class
                .states
                .iter()
                .zip(law.iter())
                .for_each(|(&state, &mass)| visit(state, mass));
            Ok(law.method)
        };
        self.classes().closed().map(solve).collect()
    }
}
