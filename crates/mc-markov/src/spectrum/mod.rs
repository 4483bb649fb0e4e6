//! The spectral gap and the second eigenvalue modulus.
//!
//! The eigenvalues of a chain are those of its classes. Each class is first scaled by the square
//! root of its stationary law, which makes a reversible one symmetric and tames the others.

mod krylov;

use faer::{Mat, Side, c64};

use self::krylov::{Lanczos, arnoldi, eigenvalues, modulus, random_vector, unsolved};
use crate::balance::balanced_law;
use crate::continuous::poisson_weights;
use crate::matrix::Matrix;
use crate::number::{Number, Wide, add_scaled, dot, largest, narrow, scale, sum};
use crate::solve::{Block, Reach};
use crate::variance::mode;
use crate::{Class, MarkovChain, Result, Time};

/// Classes up to these sizes have all their eigenvalues computed.
const DIRECT_SPARSE: usize = 300;
const DIRECT_DENSE: usize = 1500;
/// Multiplications that an iteration may use on one class.
const BUDGET: f64 = 5e9;
/// The error at which an iteration stops.
const SETTLED: f64 = 1e-12;
/// A gap below this is found again through elimination, which gets its digits right.
const SLOW: f64 = 1e-5;
const ARNOLDI_STEPS: usize = 30;

/// How fast the slowest disturbance of the stationary law dies away.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spectrum {
    /// The absolute spectral gap, 1 − `second_modulus`. In continuous time it is the least −Re λ
    /// among the generator's eigenvalues, one 0 left out. Its inverse is the relaxation time.
    pub gap: f64,
    /// The second largest modulus among the eigenvalues, counted with multiplicity. In continuous
    /// time it is that over one unit of time, exp(−`gap`). It is 0 if there is only one state.
    pub second_modulus: f64,
    /// An estimate of the absolute error of `gap`. It is large where an iteration ran out of work,
    /// and where rounding the entries would itself move the eigenvalues.
    pub error: f64,
}

impl<T: Time> MarkovChain<T> {
    /// The spectral gap and the second eigenvalue modulus, with their error.
    ///
    /// The gap is exactly 0 if the chain is periodic or has several closed classes. A tiny gap
    /// keeps its digits wherever elimination fits in memory. Large classes are iterated on for
    /// some seconds at most, so check [`Spectrum::error`] for those.
    ///
    /// ```
    /// let weather = mc_markov::Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]])?;
    /// assert!((weather.spectrum()?.second_modulus - 0.2).abs() < 1e-14);
    /// # Ok::<(), mc_markov::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the stationary law or the eigenvalue solver does not converge, or thirty vectors would
    /// pass the memory limit.
    pub fn spectrum(&self) -> Result<Spectrum> {
        let classes = self.classes();
        if classes.only_closed().is_err() || !classes.is_aperiodic() {
            return Ok(Spectrum {
                gap: 0.0,
                second_modulus: 1.0,
                error: 0.0,
            });
        }
        let mut slowest = Decay::exact(if T::CONTINUOUS { f64::INFINITY } else { 1.0 });
        for class in classes.iter() {
            slowest = slowest.min(match *class.states {
                [_] if class.closed => continue,
                [state] => Decay::exact(self.matrix().leaving(state)),
                _ => self.class_decay(class)?,
            });
        }
        let gap = slowest.rate.max(0.0);
        let second_modulus = if T::CONTINUOUS {
            libm::exp(-gap)
        } else {
            1.0 - gap
        };
        Ok(Spectrum {
            gap,
            second_modulus,
            error: slowest.error,
        })
    }

    fn class_decay(&self, class: Class<'_>) -> Result<Decay> {
        let mut block = self.class_block(class);
        let scaled = Scaled::new(&block, class.closed, T::CONTINUOUS)?;
        let Modes { near, far } = if block.size()
            <= if self.is_sparse() {
                DIRECT_SPARSE
            } else {
                DIRECT_DENSE
            } {
            scaled.all_modes()?
        } else if scaled.symmetric {
            scaled.extreme_modes()
        } else {
            self.resources
                .check_table("the eigenvalue iteration", block.size(), ARNOLDI_STEPS)?;
            scaled.dominant_mode()?
        };
        let mut slowest = near.min(far);
        if near.rate < SLOW {
            if class.closed {
                block.exits = block.leak(mode(&scaled.roots));
            }
            if let Some(nearest) = scaled.nearest_mode(&block)? {
                // Otherwise the slow mode is an oscillation, which is not the nearest to 1.
                let same = nearest.rate - nearest.error <= near.rate + near.error;
                slowest = if same { nearest.min(far) } else { slowest };
            }
        }
        Ok(Decay {
            rate: slowest.rate * scaled.unit,
            error: slowest.error * scaled.unit,
        })
    }
}

/// The rate at which a mode dies away.
#[derive(Clone, Copy)]
struct Decay {
    rate: f64,
    error: f64,
}

impl Decay {
    const NONE: Self = Self::exact(f64::INFINITY);

    const fn exact(rate: f64) -> Self {
        Self { rate, error: 0.0 }
    }

    /// From two estimates, the better one first.
    fn between(rate: f64, other: f64) -> Self {
        let apart = if rate == other {
            0.0
        } else {
            (rate - other).abs()
        };
        Self {
            rate,
            error: apart + 8.0 * f64::EPSILON,
        }
    }

    fn min(self, other: Self) -> Self {
        let (slow, fast) = if self.rate <= other.rate {
            (self, other)
        } else {
            (other, self)
        };
        Self {
            rate: slow.rate,
            error: slow
                .error
                .max((slow.rate - fast.rate + fast.error).min(slow.rate)),
        }
    }
}

/// The slowest mode with an eigenvalue near 1, and the slowest of the others.
struct Modes {
    near: Decay,
    far: Decay,
}

/// A class's transition matrix after scaling, with the eigenvalue 1 of a closed class moved to 0.
/// In continuous time it is I + Q/`unit`, whose eigenvalues have no negative real part.
struct Scaled {
    matrix: Matrix,
    /// The square roots of the stationary law.
    roots: Vec<Wide>,
    /// The eigenvector to remove, or zeros.
    removed: Vec<f64>,
    unit: f64,
    continuous: bool,
    symmetric: bool,
}

impl Scaled {
    fn new(block: &Block<'_>, closed: bool, continuous: bool) -> Result<Self> {
        let weights = &*block.weights;
        let balanced = balanced_law(weights);
        let symmetric = balanced.is_some();
        let law = balanced.map_or_else(|| block.ratios(), Ok)?;
        let root = |&mass: &Wide| {
            if mass == Wide::ZERO {
                1e-150.into()
            } else {
                mass.sqrt()
            }
        };
        let roots: Vec<Wide> = law.iter().map(root).collect();
        let leaving = |state: usize| weights.leaving(state) + block.exits[state];
        let unit = if continuous {
            (2.0 * largest((0..block.size()).map(leaving))).min(f64::MAX)
        } else {
            1.0
        };
        let matrix = weights.map(
            |from, to, weight| match symmetric {
                true => weight.sqrt() * weights.get(to, from).sqrt() / unit,
                false => (roots[from] / roots[to] * weight.into() / unit.into()).to_f64(),
            },
            |state| 1.0 - leaving(state) / unit,
        );
        let removed = if closed {
            narrow(&roots)
        } else {
            vec![0.0; roots.len()]
        };
        Ok(Self {
            matrix,
            roots,
            removed,
            unit,
            continuous,
            symmetric,
        })
    }

    fn size(&self) -> usize {
        self.roots.len()
    }

    fn deflate(&self, vector: &mut [f64]) {
        add_scaled(vector, -dot(&self.removed, vector), &self.removed);
    }

    fn apply(&self, vector: &[f64], image: &mut [f64]) {
        image
            .iter_mut()
            .enumerate()
            .for_each(|(row, image)| *image = self.matrix.row_times(row, vector));
        self.deflate(image);
    }

    /// The multiplications in one step of an iteration.
    fn cost(&self) -> f64 {
        (self.matrix.stored() + 3 * self.size()) as f64
    }

    /// The rate of the mode whose eigenvalue is 1 − `shortfall`.
    fn rate(&self, shortfall: c64) -> f64 {
        if self.continuous {
            return shortfall.re;
        }
        (2.0 * shortfall.re - shortfall.norm_sqr()) / (1.0 + modulus(1.0 - shortfall))
    }

    /// Whether every state may stay put, which keeps slow modes near 1.
    fn is_lazy(&self) -> bool {
        (0..self.size()).all(|state| self.matrix.get(state, state) > 100.0 * SLOW)
    }

    fn all_modes(&self) -> Result<Modes> {
        let size = self.size();
        let entry = |from: usize, to: usize| {
            self.matrix.get(from, to) - self.removed[from] * self.removed[to]
        };
        let rates = |values: Vec<c64>| {
            let mut slowest = [f64::INFINITY; 2];
            for shortfall in values.into_iter().map(|value| 1.0 - value) {
                let far = usize::from(modulus(shortfall) >= 0.1);
                slowest[far] = slowest[far].min(self.rate(shortfall));
            }
            slowest
        };
        let matrix = Mat::from_fn(size, size, entry);
        let [found, disturbed] = if self.symmetric {
            let values = matrix
                .self_adjoint_eigenvalues(Side::Lower)
                .map_err(|_| unsolved())?;
            [rates(values.into_iter().map(c64::from).collect()); 2]
        } else {
            // Without symmetry, only a trial shows how far rounding can move the eigenvalues.
            let noise = random_vector(size * size);
            let strength = 4.0 * f64::EPSILON * (size as f64).sqrt();
            let noisy = Mat::from_fn(size, size, |from, to| {
                matrix[(from, to)] + strength * noise[from * size + to]
            });
            [
                rates(eigenvalues(matrix.as_ref())?),
                rates(eigenvalues(noisy.as_ref())?),
            ]
        };
        // A defective eigenvalue moves as a high root of the noise, so the trial shows only a part.
        let decay = |kind: usize| {
            let (rate, other) = (found[kind].min(1.0), disturbed[kind].min(1.0));
            Decay::between(rate, (rate + 16.0 * (other - rate).abs()).min(rate + 1.0))
        };
        let [near, far] = [0, 1].map(decay);
        Ok(Modes { near, far })
    }

    fn extreme_modes(&self) -> Modes {
        let lazy = self.is_lazy();
        let mut lanczos = Lanczos::new(self.size());
        let (mut steps, mut before) = (16, [f64::INFINITY; 2]);
        loop {
            lanczos.extend_to(steps, &mut |vector, image| self.apply(vector, image));
            let now = [1.0, -1.0].map(|sign| 1.0 - lanczos.extreme(sign));
            // At worst the error falls as 1/steps², and is then about the size of the last change.
            let [near, far] = [0, 1].map(|end| Decay::between(now[end], before[end]));
            let far = if self.continuous || lazy && near.rate < SLOW {
                Decay::NONE
            } else {
                far
            };
            let refined = if near.rate < SLOW {
                Decay { error: 0.0, ..near }
            } else {
                near
            };
            (steps, before) = (steps * 3 / 2, now);
            if refined.min(far).error < SETTLED || steps as f64 * self.cost() > BUDGET && steps > 50
            {
                return Modes { near, far };
            }
        }
    }

    /// Arnoldi's method on ever higher powers, which part eigenvalues of nearly equal modulus.
    fn dominant_mode(&self) -> Result<Modes> {
        // In continuous time it is real parts that count, and the exponential makes them moduli.
        const TIME: f64 = 4.0;
        let weights = if self.continuous {
            poisson_weights(TIME, 1e-17).1
        } else {
            vec![0.0, 1.0]
        };
        let rate = |modulus: f64| {
            if self.continuous {
                -libm::log(modulus) / TIME
            } else {
                1.0 - modulus
            }
        };
        let (mut start, mut term) = (random_vector(self.size()), vec![0.0; self.size()]);
        let mut next = term.clone();
        let (mut found, mut powers) = (1.0, 1);
        loop {
            // Dividing by the last estimate keeps the power within range.
            let shrink = 1.0 / (found * sum(&weights));
            let [value, _] = arnoldi(&mut start, ARNOLDI_STEPS, &mut |vector, image| {
                image.copy_from_slice(vector);
                for _ in 0..powers {
                    term.copy_from_slice(image);
                    scale(image, weights[0] * shrink);
                    for weight in &weights[1..] {
                        self.apply(&term, &mut next);
                        std::mem::swap(&mut term, &mut next);
                        add_scaled(image, weight * shrink, &term);
                    }
                }
            })?;
            let before = found;
            found = (found * libm::pow(modulus(value), 1.0 / powers as f64)).min(1.0);
            let near = Decay::between(rate(found), rate(before));
            powers *= 2;
            let work = (2 * powers * ARNOLDI_STEPS * (weights.len() - 1)) as f64 * self.cost();
            if found < SETTLED || powers > 2 && (near.error < SETTLED || work > BUDGET) {
                let near = if found < SETTLED {
                    Decay {
                        error: SETTLED,
                        ..near
                    }
                } else {
                    near
                };
                // The modulus does not tell whether the eigenvalue is near 1.
                return Ok(Modes {
                    near,
                    far: if self.is_lazy() { Decay::NONE } else { near },
                });
            }
        }
    }

    /// The mode whose eigenvalue is nearest to 1, which dominates the inverse of I − P. The
    /// inverse comes from elimination, so nothing cancels. `None` if that does not fit.
    fn nearest_mode(&self, block: &Block<'_>) -> Result<Option<Decay>> {
        let deep = self.roots.iter().any(|root| root.to_f64() < 1e-100);
        let Some(factors) = block.eliminate(if deep {
            Reach::Unlimited
        } else {
            Reach::Double
        }) else {
            return Ok(None);
        };
        // The first image sets a scale, as the inverse of a gap may be too large for an `f64`.
        let mut size = None;
        let mut start = random_vector(self.size());
        self.deflate(&mut start);
        let length = dot(&start, &start).sqrt();
        scale(&mut start, 1.0 / length);
        let values = arnoldi(
            &mut start,
            ARNOLDI_STEPS.min(self.size() + 1),
            &mut |vector, image| {
                image.copy_from_slice(vector);
                self.deflate(image);
                let rewards: Vec<Wide> = image
                    .iter()
                    .zip(&self.roots)
                    .map(|(&x, &root)| Wide::from(x) / root)
                    .collect();
                let totals = factors.solve(&rewards);
                let totals = totals
                    .iter()
                    .zip(&self.roots)
                    .map(|(&total, &root)| total * root);
                let size = *size.get_or_insert_with(|| {
                    totals
                        .clone()
                        .map(Wide::abs)
                        .fold(Wide::VANISHING, Wide::max)
                });
                image
                    .iter_mut()
                    .zip(totals)
                    .for_each(|(image, total)| *image = (total / size).to_f64());
                self.deflate(image);
            },
        )?;
        let unscale = 1.0 / size.map_or(1.0, |size| (size * self.unit.into()).to_f64());
        let [best, earlier] = values.map(|value| unscale / value);
        let error = (self.rate(best) - self.rate(earlier)).abs() + 1e-12 * modulus(best);
        Ok(Some(Decay {
            rate: self.rate(best),
            error,
        }))
    }
}
