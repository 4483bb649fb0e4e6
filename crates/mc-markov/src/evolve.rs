//! Steps in discrete time: powers, the law after some steps, and its running average.

use crate::limits::check_work;
use crate::matrix::Matrix;
use crate::number::{add_scaled, normalise};
use crate::{Chain, MarkovChain, Result, Time, check};

/// The total variation distance ½ Σ |a(x) − b(x)| between two laws.
///
/// ```
/// assert_eq!(mc_markov::total_variation(&[1.0, 0.0], &[0.25, 0.75])?, 0.75);
/// # Ok::<(), mc_markov::Error>(())
/// ```
///
/// # Errors
///
/// Unless both are laws on the same number of states.
pub fn total_variation(a: &[f64], b: &[f64]) -> Result<f64> {
    check::law(a, a.len())?;
    check::law(b, a.len())?;
    Ok(distance(a, b))
}

pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut totals = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        totals = std::array::from_fn(|lane| totals[lane] + (a[lane] - b[lane]).abs());
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| (a - b).abs());
    (0.5 * rest.chain(totals).sum::<f64>()).min(1.0)
}

impl<T: Time> MarkovChain<T> {
    /// The law that is certain of one state.
    ///
    /// # Errors
    ///
    /// If the state is past the last.
    pub fn point_mass(&self, state: usize) -> Result<Vec<f64>> {
        check::state(state, self.states())?;
        let mut law = vec![0.0; self.states()];
        law[state] = 1.0;
        Ok(law)
    }

    /// Whether some squarings of the matrix are quicker than some steps of a law. Fails if
    /// neither is within the limits.
    pub(crate) fn prefers_squaring(&self, steps: f64, squarings: f64) -> Result<bool> {
        /// How much faster a dense product multiplies than a step does.
        const DENSE_SPEED: f64 = 16.0;
        let size = self.states() as f64;
        let stepping = steps * (self.matrix().stored() as f64 + size);
        let speed = if self.is_sparse() && !self.resources.allows(60.0 * size * size) {
            0.0
        } else {
            DENSE_SPEED
        };
        let squaring = squarings * (size * size * size / speed + 200.0);
        check_work("stepping the law", stepping.min(squaring))?;
        Ok(squaring < stepping)
    }
}

/// # Steps in discrete time
///
/// A law is a row vector with one probability for each state. A long horizon is reached by
/// squaring the matrix where that is quicker than stepping. Sparse matrices stay sparse.
impl Chain {
    /// The chain that takes `steps` steps at once, Pᵗ.
    ///
    /// # Errors
    ///
    /// If a sparse power fills past the memory limit.
    pub fn power(&self, steps: u64) -> Result<Self> {
        let Some(bits) = steps.checked_ilog2() else {
            return Ok(self.derived(self.matrix().map(|_, _, _| 0.0, |_| 1.0)));
        };
        let mut power = self.matrix().clone();
        for bit in (0..bits).rev() {
            power = self.doubled(&power, steps >> bit & 1 == 1)?;
        }
        Ok(self.derived(power))
    }

    /// The square of a power of this chain, times one more step if `odd`.
    fn doubled(&self, power: &Matrix, odd: bool) -> Result<Matrix> {
        let square = power.then(power, &self.resources)?;
        if odd {
            square.then(self.matrix(), &self.resources)
        } else {
            Ok(square)
        }
    }

    /// The chain that takes a step of this one and then a step of `other`.
    ///
    /// # Errors
    ///
    /// If their sizes differ, or a sparse product fills past the memory limit.
    pub fn then(&self, other: &Self) -> Result<Self> {
        check::length("a row of the other chain", other.states(), self.states())?;
        Ok(self.derived(self.matrix().then(other.matrix(), &self.resources)?))
    }

    /// The chain (I + P)/2, which stays put half of the time. It is aperiodic and has the same
    /// stationary laws.
    #[must_use]
    pub fn lazy(&self) -> Self {
        let matrix = self.matrix();
        self.derived(matrix.map(
            |_, _, chance| 0.5 * chance,
            |state| 0.5 + 0.5 * matrix.get(state, state),
        ))
    }

    /// The law after `steps` steps, τPᵗ.
    ///
    /// ```
    /// let weather = mc_markov::Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?;
    /// assert!((weather.evolve(&[0.3, 0.7], 2)?[0] - 0.252).abs() < 1e-15);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `law` is not a law on the chain's states, or the work would pass
    /// [`MAX_WORK`](crate::MAX_WORK).
    pub fn evolve(&self, law: &[f64], steps: u64) -> Result<Vec<f64>> {
        check::law(law, self.states())?;
        if self.squares_to(steps)? {
            return self.power(steps)?.evolve(law, 1);
        }
        Ok(weighted_steps(self.matrix(), law, steps, [(1.0, 0.0)]))
    }

    /// The Cesàro average (τ + τP + … + τPⁿ⁻¹)/n of the first `steps` laws: the mean share of
    /// that time spent in each state. It tends to a stationary law even if the chain is periodic.
    ///
    /// # Errors
    ///
    /// If `steps` is 0, and as [`evolve`](Self::evolve).
    pub fn cesaro_average(&self, law: &[f64], steps: u64) -> Result<Vec<f64>> {
        check::law(law, self.states())?;
        check::parameter("steps", 0.0, "at least 1", steps > 0)?;
        if !self.squares_to(steps)? {
            return Ok(weighted_steps(
                self.matrix(),
                law,
                0,
                (0..steps).map(|_| (1.0, f64::INFINITY)),
            ));
        }
        // With s(k) the sum of k laws, s(2k) = s(k) + s(k)Pᵏ and s(k + 1) = τ + s(k)P.
        let (mut total, mut moved, mut power) = (law.to_vec(), law.to_vec(), self.matrix().clone());
        for bit in (0..steps.ilog2()).rev() {
            power.step(&total, &mut moved);
            add_scaled(&mut total, 1.0, &moved);
            let odd = steps >> bit & 1 == 1;
            if odd {
                self.matrix().step(&total, &mut moved);
                total.copy_from_slice(law);
                add_scaled(&mut total, 1.0, &moved);
            }
            power = self.doubled(&power, odd)?;
        }
        normalise(&mut total);
        Ok(total)
    }

    fn squares_to(&self, steps: u64) -> Result<bool> {
        Ok(steps > 1
            && self
                .prefers_squaring(steps as f64, f64::from(steps.ilog2() + steps.count_ones()))?)
    }
}

/// The mixture of the laws from `skipped` steps on. Each weight comes with the sum of the later
/// ones, which are left out once they can change no entry.
pub(crate) fn weighted_steps(
    matrix: &Matrix,
    law: &[f64],
    skipped: u64,
    weights: impl IntoIterator<Item = (f64, f64)>,
) -> Vec<f64> {
    let (mut law, mut next, mut mixture) = (law.to_vec(), law.to_vec(), vec![0.0; law.len()]);
    let mut steps = skipped;
    for (weight, later) in weights {
        for _ in 0..std::mem::replace(&mut steps, 1) {
            matrix.step(&law, &mut next);
            std::mem::swap(&mut law, &mut next);
        }
        add_scaled(&mut mixture, weight, &law);
        if mixture
            .iter()
            .all(|mass| later < 0.25 * f64::EPSILON * mass)
        {
            break;
        }
    }
    normalise(&mut mixture);
    mixture
}
