//! The distance from stationarity, and how soon it is small.

use std::collections::VecDeque;

use crate::continuous::HALVINGS;
use crate::evolve::distance;
use crate::limits::{MAX_WORK, at_most, check_work};
use crate::matrix::Matrix;
use crate::number::{largest, two_to};
use crate::{Chain, Error, MarkovChain, RateChain, Result, Time, check};

/// Constants with d(t) ≤ `constant` × `ratio`ᵗ at every step t.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GeometricBound {
    /// The bound at step 0.
    pub constant: f64,
    /// The factor for each step. It is below 1, but rounds to 1 if the chain is slow enough.
    pub ratio: f64,
    log_ratio: f64,
}

impl GeometricBound {
    /// The bound after some steps, also where `ratio` rounds to 1.
    pub fn at(&self, steps: u64) -> f64 {
        self.constant * libm::exp(self.log_ratio * steps as f64)
    }
}

/// # Mixing
///
/// d(t) is the total variation distance from the stationary law after t steps, from the worst
/// start. It is accurate to about 1e-14. Every start is followed, so these questions suit chains of
/// up to some thousands of states; [`mixing_time_from`](Self::mixing_time_from) suits any size.
impl Chain {
    /// d(t) at one time.
    ///
    /// # Errors
    ///
    /// If there are several closed classes, or Pᵗ would pass the memory limit.
    pub fn distance_at(&self, steps: u64) -> Result<f64> {
        let law = self.stationary()?;
        Ok(worst_distance(self.power(steps)?.matrix(), &law))
    }

    /// d(0), d(1), …, d(`steps`).
    ///
    /// # Errors
    ///
    /// If there are several closed classes, or the work would pass [`MAX_WORK`].
    pub fn distance_curve(&self, steps: usize) -> Result<Vec<f64>> {
        let (matrix, states) = (self.matrix(), self.states());
        self.resources.check_table("the distance curve", steps, 1)?;
        let each =
            (matrix.stored() + 2 * states + 100) as f64 / if self.is_sparse() { 1.0 } else { 16.0 };
        check_work("following every start", steps as f64 * states as f64 * each)?;
        let law = self.stationary()?;
        let mut curve = vec![0.0; steps + 1];
        curve[0] = first_distance(&law);
        if self.is_sparse() {
            let mut next = vec![0.0; states];
            for start in 0..states {
                let mut now = self.point_mass(start)?;
                for worst in &mut curve[1..] {
                    matrix.step(&now, &mut next);
                    std::mem::swap(&mut now, &mut next);
                    *worst = distance(&now, &law).max(*worst);
                }
            }
        } else {
            let mut power = matrix.clone();
            for (step, worst) in curve.iter_mut().enumerate().skip(1) {
                if step > 1 {
                    power = power.then(matrix, &self.resources)?;
                }
                *worst = worst_distance(&power, &law);
            }
        }
        Ok(curve)
    }

    /// The least t with d(t) ≤ `tolerance`, which by custom is ¼.
    ///
    /// It holds log₂ t full n × n powers at once, whatever the chain's own storage.
    ///
    /// # Errors
    ///
    /// If `tolerance` is not in [1e-12, 1), the chain is periodic or has several closed classes,
    /// the powers would pass the memory limit, or t would pass 2⁶³.
    pub fn mixing_time(&self, tolerance: f64) -> Result<u64> {
        Ok(self.steps_to_mix(tolerance, 63, || self.matrix().to_dense())? as u64)
    }

    /// The least t at which `law`, after t steps, is within `tolerance` of the stationary law.
    /// It takes those steps one by one, in memory linear in the states.
    ///
    /// # Errors
    ///
    /// If `law` is not a law on the chain's states, `tolerance` is not in [1e-12, 1), the chain is
    /// periodic or has several closed classes, or a hundredth of [`MAX_WORK`] is not enough.
    pub fn mixing_time_from(&self, law: &[f64], tolerance: f64) -> Result<u64> {
        check::law(law, self.states())?;
        self.check_mixes(tolerance)?;
        let stationary = self.stationary()?;
        let budget = 0.01 * MAX_WORK / (self.matrix().stored() + self.states() + 100) as f64;
        let (mut law, mut next) = (law.to_vec(), law.to_vec());
        for steps in 0..budget as u64 {
            if distance(&law, &stationary) <= tolerance {
                return Ok(steps);
            }
            self.matrix().step(&law, &mut next);
            std::mem::swap(&mut law, &mut next);
        }
        let reason = format!(
            "it is {:.3} away after {budget:.0} steps",
            distance(&law, &stationary)
        );
        Err(Error::NotConverged {
            what: "the law",
            reason,
        })
    }

    /// Constants C and α < 1 with d(t) ≤ Cαᵗ for every t.
    ///
    /// The bound is proved, not fitted. Take the first power of two m with d(m) ≤ ¼, and the
    /// largest distance δ between two rows of Pᵐ. Every m steps shrink d by that factor, so α is
    /// δ^(1/m), and C covers the first m steps. The best α is the second eigenvalue modulus.
    ///
    /// # Errors
    ///
    /// As [`mixing_time`](Self::mixing_time).
    pub fn geometric_bound(&self) -> Result<GeometricBound> {
        /// Stands in for a δ that is lost in rounding, and keeps α positive.
        const LEAST_CONTRACTION: f64 = 1e-14;
        self.check_mixes(0.25)?;
        self.resources
            .check_table("following every start", self.states(), 2 * self.states())?;
        let law = self.stationary()?;
        let mut power = self.matrix().to_dense();
        let mut distances = vec![first_distance(&law), worst_distance(&power, &law)];
        while distances[distances.len() - 1] > 0.25 {
            at_most(
                "mixing",
                two_to(distances.len() as i32 - 1),
                two_to(63),
                "steps or more",
            )?;
            power = power.then(&power, &self.resources)?;
            distances.push(worst_distance(&power, &law));
        }
        let pairs = (0..self.states()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let contraction = largest(pairs.map(|(a, b)| distance(power.values(a), power.values(b))));
        distances.pop();
        let log_ratio =
            libm::log(contraction.max(LEAST_CONTRACTION)) / two_to(distances.len() as i32 - 1);
        // d never rises, so distance number k bounds every step before 2ᵏ.
        let needed = |(k, distance): (usize, &f64)| {
            distance * libm::exp(-log_ratio * (two_to(k as i32) - 1.0))
        };
        let constant = largest(distances.iter().enumerate().map(needed));
        Ok(GeometricBound {
            constant,
            ratio: libm::exp(log_ratio),
            log_ratio,
        })
    }
}

impl RateChain {
    /// The total variation distance from the stationary law at a time, from the worst start.
    ///
    /// # Errors
    ///
    /// If there are several closed classes, and as [`sampled_every`](Self::sampled_every).
    pub fn distance_at(&self, time: f64) -> Result<f64> {
        Ok(worst_distance(
            self.sampled_every(time)?.matrix(),
            &self.stationary()?,
        ))
    }

    /// The time at which [`distance_at`](Self::distance_at) falls to `tolerance`, by custom ¼.
    ///
    /// It holds about 55 full n × n tables at once, whatever the chain's own storage.
    ///
    /// # Errors
    ///
    /// If `tolerance` is not in [1e-12, 1), there are several closed classes, or the tables would
    /// pass the memory limit.
    pub fn mixing_time(&self, tolerance: f64) -> Result<f64> {
        self.resources.check_table(
            "following every start",
            self.states(),
            KEPT_POWERS * self.states(),
        )?;
        let share = two_to(-HALVINGS);
        let steps = self.steps_to_mix(tolerance, 1000, || self.short_step(share).to_dense())?;
        Ok(steps * share / self.fastest_rate())
    }
}

/// Powers further back than this would change only digits that an `f64` lacks.
const KEPT_POWERS: usize = 54;

impl<T: Time> MarkovChain<T> {
    fn check_mixes(&self, tolerance: f64) -> Result<()> {
        check::parameter(
            "tolerance",
            tolerance,
            "in [1e-12, 1)",
            (1e-12..1.0).contains(&tolerance),
        )?;
        match self.classes().only_closed()?.period {
            Some(period @ 2..) => Err(Error::Periodic { period }),
            _ => Ok(()),
        }
    }

    /// The fewest steps of a matrix that bring every start within `tolerance`, by squaring until
    /// there are enough and then bisecting.
    fn steps_to_mix(
        &self,
        tolerance: f64,
        most_squarings: i32,
        step: impl FnOnce() -> Matrix,
    ) -> Result<f64> {
        self.check_mixes(tolerance)?;
        let states = self.states();
        let fits = |tables: usize| {
            self.resources
                .check_table("following every start", states, tables * states)
        };
        fits(4)?;
        let law = self.stationary()?;
        if first_distance(&law) <= tolerance {
            return Ok(0.0);
        }
        let (mut too_few, mut power, mut squarings) = (VecDeque::new(), step(), 0);
        while worst_distance(&power, &law) > tolerance {
            squarings += 1;
            at_most(
                "mixing",
                two_to(squarings),
                two_to(most_squarings),
                "steps or more",
            )?;
            fits(too_few.len() + 2)?;
            let square = power.then(&power, &self.resources)?;
            too_few.push_front(std::mem::replace(&mut power, square));
            too_few.truncate(KEPT_POWERS - 1);
        }
        let Some(mut power) = too_few.pop_front() else {
            return Ok(1.0);
        };
        let mut steps = two_to(squarings - 1);
        let mut stride = steps;
        for further in too_few {
            stride /= 2.0;
            let trial = power.then(&further, &self.resources)?;
            if worst_distance(&trial, &law) > tolerance {
                (power, steps) = (trial, steps + stride);
            }
        }
        Ok(steps + stride)
    }
}

/// d(0), which is the distance from the least likely state.
fn first_distance(law: &[f64]) -> f64 {
    largest(law.iter().map(|mass| 1.0 - mass))
}

fn worst_distance(power: &Matrix, law: &[f64]) -> f64 {
    let excess = |row| {
        power
            .row(row)
            .map(|(state, mass)| (mass - law[state]).max(0.0))
            .sum()
    };
    largest((0..law.len()).map(excess)).min(1.0)
}
