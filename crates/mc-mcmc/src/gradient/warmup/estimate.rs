//! Learning a mass matrix from draws and gradients.
//!
//! Under a perfect mass matrix, a normal target's whitened gradient is minus its whitened draw.
//! The estimate minimises the mean square of their sum, the Fisher divergence, so G⁻¹ solves
//! G⁻¹ Cov(gradient) G⁻¹ = Cov(draw). For a normal target that is exact from any d + 1 points,
//! mixed or not, which is why warm-up can be short. The idea is that of nuts-rs.
//!
//! Each chain is centred on its own mean, so chains in different modes do not inflate the matrix.

use faer::{Mat, MatRef, Side};
use mc_simd::slice::dot;

use super::median;
use super::window::{Moments, Window};
use crate::gradient::mass::{Correlation, MassForm, MassMatrix, along};

/// The largest dimension at which a dense matrix is tried unasked.
pub(super) const DENSE_BY_DEFAULT: usize = 1000;

/// The most directions of a low-rank matrix.
const MOST_DIRECTIONS: usize = 32;

/// The draws that a dense estimate needs, held-out ones included.
pub(super) fn draws_for_dense(dimension: usize) -> usize {
    2 * dimension + 8
}

/// Turns the variances of draws and of gradients along a direction into a variance for G⁻¹.
#[derive(Clone, Copy)]
pub(super) struct Balance {
    /// The least product of the two that is believed. It is 1 or more at equilibrium, unless the
    /// density is flat up to a wall, and far less while a chain has yet to cross the target.
    least_product: f64,
}

impl Balance {
    pub(super) const EXPLORING: Self = Self {
        least_product: 1e-7,
    };
    pub(super) const MIXED: Self = Self { least_product: 0.1 };

    /// `None` if the draws did not move, or overflowed.
    fn variance(self, draws: f64, gradients: f64) -> Option<f64> {
        // A gradient that never changes says nothing about the scale.
        let product = if gradients > 0.0 {
            (draws * gradients).max(self.least_product)
        } else {
            0.5
        };
        let variance = draws / product.sqrt();
        (variance > 0.0 && variance.is_finite()).then_some(variance)
    }

    /// Refits each of `scales` from `variances`: those of the draws, then of the gradients.
    pub(super) fn rescale(self, scales: &mut [f64], variances: &[f64]) {
        let (draws, gradients) = variances.split_at(scales.len());
        for ((scale, draws), gradients) in scales.iter_mut().zip(draws).zip(gradients) {
            *scale = self.variance(*draws, *gradients).map_or(*scale, f64::sqrt);
        }
    }
}

/// The mass matrix for these windows, of the given form or else the one that predicts best.
pub(super) fn of_windows(
    windows: &[&Window],
    old_scales: &[f64],
    form: Option<MassForm>,
    balance: Balance,
) -> MassMatrix {
    let moments: Vec<Moments> = windows.iter().map(|window| window.moments()).collect();
    let weights = chain_weights(&moments, old_scales);
    let mut variances = vec![0.0; 2 * old_scales.len()];
    for (moments, weight) in moments.iter().zip(&weights) {
        for (sum, variance) in variances.iter_mut().zip(&moments.variances[1..]) {
            *sum += weight * variance;
        }
    }
    let mut scales = old_scales.to_vec();
    balance.rescale(&mut scales, &variances);
    if form == Some(MassForm::Diagonal) {
        return MassMatrix::new(scales, Correlation::None);
    }

    // A coordinate whose gradient never changed keeps its diagonal entry.
    let inverse =
        |(scale, gradients): (&f64, &f64)| if *gradients > 0.0 { scale.recip() } else { 0.0 };
    let reciprocals: Vec<f64> = scales
        .iter()
        .zip(&variances[scales.len()..])
        .map(inverse)
        .collect();
    let scaled = Scaled::new(windows, &moments, &weights, [&reciprocals, &scales]);
    let Some(best) = scaled.best_candidate(form, balance) else {
        return MassMatrix::new(scales, Correlation::None);
    };
    for scale in &mut scales {
        *scale *= best.bulk.sqrt();
    }
    MassMatrix::new(scales, best.correlation)
}

/// The mass matrix whose inverse is the covariance of `population`, or its diagonal if there are
/// too few points for more.
pub(super) fn of_population(population: &[Vec<f64>], old_scales: &[f64]) -> MassMatrix {
    const POINTS_A_COORDINATE: usize = 10;
    let (dimension, count) = (old_scales.len(), population.len());
    let Moments { means, variances } = Moments::of(&population.concat(), dimension);
    let scale = |(variance, old): (&f64, &f64)| {
        if variance.is_normal() {
            variance.sqrt()
        } else {
            *old
        }
    };
    let scales: Vec<f64> = variances.iter().zip(old_scales).map(scale).collect();
    let dense =
        (count >= POINTS_A_COORDINATE * dimension && dimension <= DENSE_BY_DEFAULT).then(|| {
            let weight = (count as f64).sqrt().recip();
            let scaled = Mat::from_fn(dimension, count, |axis, point| {
                (population[point][axis] - means[axis]) / scales[axis] * weight
            });
            // Copies of a few points, as resampling leaves, may span too few directions.
            let ridge = Mat::<f64>::identity(dimension, dimension) * 1e-10;
            Correlation::dense(&(&scaled * scaled.transpose() + ridge))
        });
    MassMatrix::new(scales, dense.flatten().unwrap_or_default())
}

/// Weights that sum to 1. A chain whose draws or gradients spread far more than the others' is
/// still on its way in, or in another mode, and counts for no more than a few of them.
fn chain_weights(moments: &[Moments], scales: &[f64]) -> Vec<f64> {
    const MOST_SPREAD: f64 = 4.0;
    let spreads = |moments: &Moments| {
        let (draws, gradients) = moments.variances[1..].split_at(scales.len());
        let terms = scales.iter().zip(draws).zip(gradients);
        let terms = terms.map(|((scale, x), g)| x / scale / scale + g * scale * scale);
        terms.sum::<f64>()
    };
    let spreads: Vec<f64> = moments.iter().map(spreads).collect();
    let most = MOST_SPREAD * median(spreads.iter().copied());
    let weight = |&spread: &f64| {
        if most > 0.0 && spread > most {
            most / spread
        } else {
            1.0
        }
    };
    let total: f64 = spreads.iter().map(weight).sum();
    spreads
        .iter()
        .map(|spread| weight(spread) / total)
        .collect()
}

/// Centred draws and gradients in the units of the diagonal estimate, one in each column, and
/// weighted so that sums of squares are variances.
struct Scaled {
    draws: Mat<f64>,
    gradients: Mat<f64>,
    /// Directions come from this many columns. The rest judge them.
    training: usize,
}

/// A correction to the diagonal estimate.
struct Candidate {
    correlation: Correlation,
    /// The variance across its directions.
    bulk: f64,
    /// How far it lowers the held-out Fisher divergence, less a charge for its cost in each step.
    merit: f64,
}

/// The sums of squares of draws and of gradients, in the training and the held-out columns.
#[derive(Clone, Copy, Default)]
struct Spread {
    training: [f64; 2],
    held_out: [f64; 2],
}

impl Spread {
    fn variance(self, balance: Balance) -> f64 {
        let [draws, gradients] = [0, 1].map(|part| self.training[part] + self.held_out[part]);

        balance.variance(draws, gradients).unwrap_or(1.0)
    }

    /// The held-out divergence under this variance, up to a constant.
    fn divergence(self, variance: f64) -> f64 {
        HELD_OUT as f64 * (self.held_out[0] / variance + self.held_out[1] * variance)
    }

    /// The variance that the training columns alone give.
    fn trained(self) -> f64 {
        let variance = (self.training[0] / self.training[1]).sqrt();
        if variance.is_normal() { variance } else { 1.0 }
    }

    fn without(self, parts: &[Self]) -> Self {
        parts.iter().fold(self, |rest, part| Self {
            training: [0, 1].map(|at| rest.training[at] - part.training[at]),
            held_out: [0, 1].map(|at| rest.held_out[at] - part.held_out[at]),
        })
    }
}

/// One column in this many is held out.
const HELD_OUT: usize = 4;

impl Scaled {
    /// Multiplies the draws by the first of `units`, and the gradients by the second.
    fn new(windows: &[&Window], moments: &[Moments], weights: &[f64], units: [&[f64]; 2]) -> Self {
        let dimension = units[0].len();
        let count = windows.iter().map(|window| window.len()).sum();
        let (mut draws, mut gradients) =
            (Mat::zeros(dimension, count), Mat::zeros(dimension, count));

        let mut column = 0;
        for ((window, moments), weight) in windows.iter().zip(moments).zip(weights) {
            let weight = (weight / (window.len() - 1) as f64).sqrt();
            for row in window.rows() {
                for (matrix, start, units) in [
                    (&mut draws, 1, units[0]),
                    (&mut gradients, 1 + dimension, units[1]),
                ] {
                    let centred = row[start..].iter().zip(&moments.means[start..]);
                    let out = matrix.col_as_slice_mut(column).iter_mut();
                    for ((out, (value, mean)), unit) in out.zip(centred).zip(units) {
                        *out = (value - mean) * unit * weight;
                    }
                }
                column += 1;
            }
        }
        Self {
            draws,
            gradients,
            training: count - count / HELD_OUT,
        }
    }

    fn best_candidate(&self, form: Option<MassForm>, balance: Balance) -> Option<Candidate> {
        // What a direction, and an entry of a dense matrix, must gain to pay for itself. A
        // direction whose variance is off by a factor of 1.5 gains 0.17.
        const DIRECTION_CHARGE: f64 = 0.17;
        const LEAST_CHARGE: f64 = 0.05;
        const DENSE_CHARGE: f64 = 0.0005;
        let (dimension, count) = self.draws.shape();
        let whole = self.whole();
        let residual = self.residual();
        if form.is_none() && residual < LEAST_CHARGE {
            return None;
        }
        let tries_dense = count >= draws_for_dense(dimension)
            && form.map_or(dimension <= DENSE_BY_DEFAULT, |form| {
                form == MassForm::Dense
            });
        let dense = tries_dense.then(|| {
            let charge = LEAST_CHARGE + DENSE_CHARGE * (dimension * dimension) as f64;
            self.dense(whole, charge, balance)
        });
        // What no matrix can remove is the target's departure from a normal, which makes the estimate
        // noisy and the merit partly luck.
        let dense = dense.flatten().map(|dense| Candidate {
            merit: dense.merit - 0.1 * (residual - dense.merit).max(0.0),
            ..dense
        });
        let rank = match form {
            Some(MassForm::Dense) if dense.is_some() => 0,
            Some(_) => dimension.div_ceil(2),
            // In few dimensions a dense product is as cheap.
            None if dimension <= 16 && dense.is_some() => 0,
            None => dimension / 4,
        };
        let rank = rank.min(MOST_DIRECTIONS).min(self.training / 4);
        let low_rank = (rank > 0).then(|| self.low_rank(whole, rank, DIRECTION_CHARGE, balance));
        (dense.into_iter().chain(low_rank.flatten()))
            .filter(|candidate| form.is_some() || candidate.merit > 0.0)
            .max_by(|a, b| a.merit.total_cmp(&b.merit))
    }

    /// The Fisher divergence of the diagonal estimate, which bounds what any other can gain.
    fn residual(&self) -> f64 {
        let column = |at| {
            let (x, g) = (self.draws.col_as_slice(at), self.gradients.col_as_slice(at));
            dot(x, x) + 2.0 * dot(x, g) + dot(g, g)
        };
        (0..self.draws.ncols()).map(column).sum()
    }

    fn training(&self) -> [MatRef<'_, f64>; 2] {
        [&self.draws, &self.gradients].map(|matrix| matrix.subcols(0, self.training))
    }

    /// The spread over all directions together.
    fn whole(&self) -> Spread {
        let parts = [&self.draws, &self.gradients].map(|matrix| matrix.split_at_col(self.training));
        Spread {
            training: parts.map(|(training, _)| training.squared_norm_l2()),
            held_out: parts.map(|(_, held_out)| held_out.squared_norm_l2()),
        }
    }

    /// The spread along each column of `directions`.
    fn spreads(&self, directions: &Mat<f64>) -> Vec<Spread> {
        let projected =
            [&self.draws, &self.gradients].map(|matrix| matrix.transpose() * directions);
        let spread = |direction| {
            let parts = projected
                .each_ref()
                .map(|matrix| matrix.col_as_slice(direction).split_at(self.training));
            Spread {
                training: parts.map(|(training, _)| dot(training, training)),
                held_out: parts.map(|(_, held_out)| dot(held_out, held_out)),
            }
        };
        (0..directions.ncols()).map(spread).collect()
    }

    fn dense(&self, whole: Spread, charge: f64, balance: Balance) -> Option<Candidate> {
        let [draws, gradients] = self.training();
        let directions = principal_directions(draws, gradients)?;
        let spreads = self.spreads(&directions);
        let divergences = spreads
            .iter()
            .map(|spread| spread.divergence(spread.trained()));
        let variances: Vec<f64> = spreads
            .iter()
            .map(|spread| spread.variance(balance))
            .collect();
        Some(Candidate {
            correlation: Correlation::dense(&along(&directions, &variances))?,
            bulk: 1.0,
            merit: whole.divergence(1.0) - divergences.sum::<f64>() - charge,
        })
    }

    fn low_rank(
        &self,
        whole: Spread,
        rank: usize,
        charge: f64,
        balance: Balance,
    ) -> Option<Candidate> {
        // Subspace iteration on Cov(draw) − Cov(gradient), which vanishes where the diagonal is
        // right, and is large along both wide and narrow directions.
        const ITERATIONS: usize = 2;
        let [draws, gradients] = self.training();
        let stride = self.training / rank;
        let start = Mat::from_fn(draws.nrows(), rank, |i, j| {
            draws[(i, j * stride)] + gradients[(i, j * stride)]
        });
        let mut basis = start.qr().compute_thin_Q();
        let project =
            |basis: &Mat<f64>| [draws, gradients].map(|matrix| basis.transpose() * matrix);
        for _ in 0..ITERATIONS {
            let [x, g] = project(&basis);
            let inside = Spread {
                training: [x.squared_norm_l2(), g.squared_norm_l2()],
                ..Spread::default()
            };
            let bulk = whole.without(&[inside]).trained();
            let image = draws * x.transpose() * bulk.recip() - gradients * g.transpose() * bulk;
            basis = image.qr().compute_thin_Q();
        }
        let [x, g] = project(&basis);
        let directions = &basis * principal_directions(x.as_ref(), g.as_ref())?;

        let spreads = self.spreads(&directions);
        let rest = whole.without(&spreads);
        let (bulk, trained_bulk) = (rest.variance(balance), rest.trained());
        let gain = |&at: &usize| {
            let spread: Spread = spreads[at];
            spread.divergence(trained_bulk) - spread.divergence(spread.trained()) - charge
        };
        let kept: Vec<usize> = (0..rank).filter(|at| gain(at) > 0.0).collect();
        (!kept.is_empty()).then(|| Candidate {
            correlation: Correlation::LowRank {
                directions: Mat::from_fn(basis.nrows(), kept.len(), |i, j| {
                    directions[(i, kept[j])]
                }),
                variances: (kept.iter())
                    .map(|&at| spreads[at].variance(balance) / bulk)
                    .collect(),
            },
            bulk,
            merit: whole.divergence(1.0) - whole.divergence(trained_bulk)
                + kept.iter().map(gain).sum::<f64>(),
        })
    }
}

/// The eigenvectors of the Σ that solves Σ ggᵀ Σ = xxᵀ.
///
/// With ggᵀ = RRᵀ, that is Σ = R⁻ᵀ (Rᵀ xxᵀ R)^½ R⁻¹.
fn principal_directions(x: MatRef<'_, f64>, g: MatRef<'_, f64>) -> Option<Mat<f64>> {
    const RIDGE: f64 = 1e-14;
    let ridge = RIDGE * g.squared_norm_l2();
    let mut outer = g * g.transpose();
    for axis in 0..g.nrows() {
        outer[(axis, axis)] += ridge;
    }
    let factor = outer.llt(Side::Lower).ok()?;
    let turned = factor.L().transpose() * x;
    let inner = (&turned * turned.transpose())
        .self_adjoint_eigen(Side::Lower)
        .ok()?;
    let values = inner.S().column_vector();
    let floor = RIDGE * values[values.nrows() - 1];
    let roots: Vec<f64> = values.iter().map(|value| value.max(floor).sqrt()).collect();
    let mut vectors = inner.U().to_owned();
    (factor.L().transpose()).solve_upper_triangular_in_place(&mut vectors);
    let solution = along(&vectors, &roots)
        .self_adjoint_eigen(Side::Lower)
        .ok()?;
    solution
        .U()
        .is_all_finite()
        .then(|| solution.U().to_owned())
}
