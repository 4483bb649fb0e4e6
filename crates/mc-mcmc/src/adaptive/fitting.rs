//! Fitting a mixture of Student's t laws to draws.
//!
//! Each candidate is fitted by EM to the earlier draws and scored on the later ones. The
//! candidates are a single component, the last mixture, and the better of those with more
//! components.

use faer::{Mat, MatRef};
use mc_classic::special::ln_gamma;
use mc_simd::{ln, slice, sqrt};
use serde::{Deserialize, Serialize};

use super::shape::{MAX_DENSE, Shape, eigen};
use super::window::Pooled;

pub(super) const MOST_COMPONENTS: usize = 16;

/// The degrees of freedom to choose from.
const FREEDOMS: [f64; 5] = [2.0, 5.0, 12.0, 30.0, 100.0];

/// The gain in mean log density that a larger mixture must bring.
const WORTHWHILE: f64 = 0.03;

/// A t law and its weight in a mixture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Component {
    pub(super) shape: Shape,
    pub(super) weight: f64,
    pub(super) freedom: f64,
}

impl Component {
    /// The logarithm of the weighted density at the centre, less a constant of the dimension.
    pub(super) fn log_peak(&self) -> f64 {
        let (half_freedom, half_dimension) =
            (self.freedom / 2.0, self.shape.dimension() as f64 / 2.0);
        let normaliser = ln_gamma(half_freedom + half_dimension)
            - ln_gamma(half_freedom)
            - half_dimension * ln(half_freedom);
        ln(self.weight) + normaliser - self.shape.log_volume
    }

    /// What the log density loses from the centre to a point whose ‖z‖² is `square`.
    #[inline]
    pub(super) fn log_fall(&self, square: f64) -> f64 {
        (self.freedom + self.shape.dimension() as f64) / 2.0 * ln(1.0 + square / self.freedom)
    }
}

/// How a mixture sees some points.
struct Assignment {
    /// For each component, ‖z‖² at each point.
    squares: Vec<Vec<f64>>,
    /// For each component, the probability that it made each point.
    shares: Vec<Vec<f64>>,
    log_densities: Vec<f64>,
}

fn squares(components: &[Component], points: MatRef<'_, f64>) -> Vec<Vec<f64>> {
    components
        .iter()
        .map(|component| component.shape.squares(points))
        .collect()
}

fn assign(components: &[Component], squares: Vec<Vec<f64>>) -> Assignment {
    let log_densities = |(component, squares): (&Component, &Vec<f64>)| {
        let (peak, power) = (
            component.log_peak(),
            (component.freedom + component.shape.dimension() as f64) / 2.0,
        );
        let mut values: Vec<f64> = squares
            .iter()
            .map(|square| 1.0 + square / component.freedom)
            .collect();
        slice::ln(&mut values);
        values
            .iter_mut()
            .for_each(|value| *value = peak - power * *value);
        values
    };
    let mut shares: Vec<Vec<f64>> = components.iter().zip(&squares).map(log_densities).collect();
    let points = 0..shares[0].len();
    let tops: Vec<f64> = points
        .clone()
        .map(|point| shares.iter().map(|row| row[point]).fold(f64::MIN, f64::max))
        .collect();
    for row in &mut shares {
        row.iter_mut()
            .zip(&tops)
            .for_each(|(value, top)| *value -= top);
        slice::exp(row);
    }
    let mut totals: Vec<f64> = points
        .map(|point| shares.iter().map(|row| row[point]).sum())
        .collect();
    for row in &mut shares {
        row.iter_mut()
            .zip(&totals)
            .for_each(|(value, total)| *value /= total);
    }
    slice::ln(&mut totals);
    totals
        .iter_mut()
        .zip(tops)
        .for_each(|(total, top)| *total += top);
    Assignment {
        squares,
        shares,
        log_densities: totals,
    }
}

fn mean(values: &[f64]) -> f64 {
    slice::sum(values) / values.len() as f64
}

/// A mixture on its way to a fit.
#[derive(Clone)]
struct Candidate {
    components: Vec<Component>,
    /// The shape that each component keeps where the draws say nothing.
    frames: Vec<Shape>,
}

impl Candidate {
    fn new(components: Vec<Component>) -> Self {
        Self {
            frames: components
                .iter()
                .map(|component| component.shape.clone())
                .collect(),
            components,
        }
    }

    fn assign(&self, points: MatRef<'_, f64>) -> Assignment {
        assign(&self.components, squares(&self.components, points))
    }

    /// Sets the degrees of freedom that suit `points` best, and returns their mean log density.
    fn score(&mut self, points: MatRef<'_, f64>) -> f64 {
        let squares = squares(&self.components, points);
        // The outer components of a curved target must reach past the draws that they were fitted to.
        let lightest = if self.components.len() > 1 {
            4.0 + points.nrows() as f64
        } else {
            f64::INFINITY
        };
        let mut score_with = |freedom: f64| {
            self.components
                .iter_mut()
                .for_each(|component| component.freedom = freedom);
            mean(&assign(&self.components, squares.clone()).log_densities)
        };
        let scores = FREEDOMS
            .map(|freedom| freedom.min(lightest))
            .map(|freedom| (score_with(freedom), freedom));
        score_with(
            scores
                .into_iter()
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(FREEDOMS[0], |best| best.1),
        )
    }

    /// Takes up to `iterations` steps of EM. Each point is worth `worth` independent draws.
    fn improve(mut self, points: MatRef<'_, f64>, worth: f64, iterations: usize) -> Self {
        const FEWEST_POINTS: f64 = 4.0;
        let (dimension, count) = (points.nrows() as f64, points.ncols() as f64);
        let mut last = f64::NEG_INFINITY;
        for _ in 0..iterations {
            let Assignment {
                squares,
                shares,
                log_densities,
            } = self.assign(points);
            let mean_log_density = mean(&log_densities);
            if (mean_log_density - last).abs() < WORTHWHILE / 6.0 {
                break;
            }
            last = mean_log_density;
            let fewest = FEWEST_POINTS.min(count / (2 * shares.len()) as f64);
            let mut next = Self::new(Vec::new());
            for (index, shares) in shares.iter().enumerate() {
                let (size, freedom) = (slice::sum(shares), self.components[index].freedom);
                if size >= fewest {
                    // A t law lets distant points count less.
                    let weight = |(share, square): (&f64, &f64)| {
                        share * (freedom + dimension) / (freedom + square)
                    };
                    let weights: Vec<f64> =
                        shares.iter().zip(&squares[index]).map(weight).collect();
                    let shape = self.frames[index].refit(points, &weights, size * worth);
                    next.components.push(Component {
                        shape,
                        weight: size / count,
                        freedom,
                    });
                    next.frames.push(self.frames[index].clone());
                }
            }
            if next.components.is_empty() {
                break;
            }
            self = next;
        }
        self
    }

    /// Adds a component among the points that are covered worst. A t law treats a light, distant
    /// mode as outliers, so no cut would find it.
    fn sprout(&self, points: MatRef<'_, f64>) -> Self {
        let Assignment {
            shares,
            log_densities,
            ..
        } = self.assign(points);
        let mut order: Vec<usize> = (0..log_densities.len()).collect();
        let rank = order.len().min(3) - 1;
        let (_, &mut seed, _) = order
            .select_nth_unstable_by(rank, |&a, &b| log_densities[a].total_cmp(&log_densities[b]));
        let nearest =
            (0..shares.len()).max_by(|&a, &b| shares[a][seed].total_cmp(&shares[b][seed]));
        let mut component = Component {
            weight: 0.02,
            ..self.components[nearest.unwrap_or(0)].clone()
        };
        component.shape.mean = points.col(seed).iter().copied().collect();
        let mut grown = self.clone();
        grown.frames.push(component.shape.clone());
        grown.components.push(component);
        grown
    }

    /// Cuts in two the components that look least like a normal: up to half of them.
    fn split(&self, points: MatRef<'_, f64>, worth: f64) -> Self {
        let shares = self.assign(points).shares;
        let cut = |(index, component): (usize, &Component)| {
            let (oddness, sides) =
                oddest_direction(&component.shape.whiten_all(points), &shares[index])?;
            Some((oddness * component.weight, index, sides))
        };
        let mut cuts: Vec<_> = self.components.iter().enumerate().filter_map(cut).collect();
        cuts.sort_by(|a, b| b.0.total_cmp(&a.0));
        cuts.truncate(
            self.components
                .len()
                .div_ceil(2)
                .min(MOST_COMPONENTS - self.components.len()),
        );

        let mut split = self.clone();
        for (_, index, sides) in cuts {
            let parent = &self.components[index];
            let [one, other] = [true, false].map(|side| {
                let on_side =
                    |(share, z): (&f64, &f64)| if (*z > 0.0) == side { *share } else { 0.0 };
                let weights: Vec<f64> = shares[index].iter().zip(&sides).map(on_side).collect();
                let size = slice::sum(&weights).max(1.0);
                let shape = parent.shape.refit(points, &weights, size * worth);
                Component {
                    shape,
                    weight: size / points.ncols() as f64,
                    freedom: parent.freedom,
                }
            });
            (split.components[index], split.frames[index]) = (one, parent.shape.clone());
            split.components.push(other);
            split.frames.push(parent.shape.clone());
        }
        split
    }
}

/// How far from normal the whitened, weighted points `z` are along the direction in which they
/// are furthest, and their centred positions along it.
///
/// It tries the axes, and the directions in which ‖z‖² has the most slope and curvature.
fn oddest_direction(z: &Mat<f64>, shares: &[f64]) -> Option<(f64, Vec<f64>)> {
    let (dimension, total) = (z.nrows(), slice::sum(shares));
    let excess: Vec<f64> = (z.col_iter().zip(shares))
        .map(|(z, share)| share * (z.iter().map(|z| z * z).sum::<f64>() - dimension as f64))
        .collect();
    let weighted = Mat::from_fn(dimension, z.ncols(), |row, point| {
        z[(row, point)] * excess[point]
    });
    let (_, curved) = eigen(&(&weighted * z.transpose()))?;
    let slope = Mat::from_fn(dimension, 1, |row, _| weighted.row(row).iter().sum::<f64>());

    let projections = [z.clone(), curved.transpose() * z, slope.transpose() * z];
    let oddness = |positions: faer::RowRef<'_, f64>| {
        let mean = positions
            .iter()
            .zip(shares)
            .map(|(x, share)| x * share)
            .sum::<f64>()
            / total;
        let positions: Vec<f64> = positions.iter().map(|x| x - mean).collect();
        let mut moments = [0.0; 3];
        for (x, share) in positions.iter().zip(shares) {
            let square = x * x * share / total;
            moments = [
                moments[0] + square,
                moments[1] + square * x,
                moments[2] + square * x * x,
            ];
        }
        let [second, third, fourth] = moments;
        let (skewness, kurtosis) = (
            third / (second * sqrt(second)),
            fourth / (second * second) - 3.0,
        );
        // A cut mends two humps, whose kurtosis is low, and does little for heavy tails.
        let oddness = skewness * skewness + kurtosis.min(0.0) * kurtosis + kurtosis.max(0.0) / 4.0;
        oddness.is_finite().then_some((oddness, positions))
    };
    let all = projections
        .iter()
        .flat_map(|projection| projection.row_iter())
        .filter_map(oddness);
    all.max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The mixture that suits `pooled`, given the shape of the `whole` and the `previous` components.
pub(super) fn fit(pooled: &Pooled, whole: &Shape, previous: Vec<Component>) -> Vec<Component> {
    const ITERATIONS: usize = 8;
    const GROWTHS: usize = 3;
    let all = pooled.points.as_ref();
    let (earlier, later) = all.split_at_col((all.ncols() * 7).div_ceil(10).min(all.ncols() - 1));
    let worth = pooled.ess / all.ncols() as f64;
    let scored = |candidate: Candidate, iterations| {
        let mut candidate = candidate.improve(earlier, worth, iterations);
        (candidate.score(later), candidate)
    };

    let single = Component {
        shape: whole.clone(),
        weight: 1.0,
        freedom: previous[0].freedom,
    };
    let mut best = scored(Candidate::new(vec![single]), 2);
    let consider = |best: &mut (f64, Candidate), rival: Candidate| {
        let rival = scored(rival, ITERATIONS);
        let wins = rival.0 > best.0 + WORTHWHILE;
        if wins {
            *best = rival;
        }
        wins
    };
    if previous.len() > 1 {
        consider(&mut best, Candidate::new(previous));
    }
    let ways_to_grow: [&dyn Fn(&Candidate) -> Candidate; 2] =
        [&|best| best.sprout(earlier), &|best| {
            best.split(earlier, worth)
        }];
    for grow in ways_to_grow
        .into_iter()
        .filter(|_| all.nrows() <= MAX_DENSE)
    {
        for _ in 0..GROWTHS {
            let rival = (best.1.components.len() < MOST_COMPONENTS).then(|| grow(&best.1));
            if !rival.is_some_and(|rival| consider(&mut best, rival)) {
                break;
            }
        }
    }
    best.1.improve(all, worth, 1).components
}
