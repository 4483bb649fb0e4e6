//! Compiled models beside hand-written gradients, at one point and at several.

use std::hint::black_box;

use mc_is::classic::{GradientTarget, Points, Target};
use mc_is::ndarray::Array2;
use mc_mcmc::model::prelude::*;
use mc_mcmc::prelude::{Draws, RngExt, SeedableRng, SimdRng, StandardNormal};

use crate::{ROUNDING, row};

pub fn compare() {
    location_and_scale();
    for len in [30, 3000, 300_000] {
        let mut rng = SimdRng::seed_from_u64(1);
        let data: Vec<f64> = (0..len).map(|_| rng.random()).collect();
        independent_normals(&data);
        grouped_counts(&data);
        logistic_regression(&data);
        if len <= 3000 {
            recursion(&data);
        }
    }
}

/// `hand` writes the gradient at a point, and returns the log density up to a constant.
fn gradients(name: &str, model: &Model, hand: impl Fn(&[f64], &mut [f64]) -> f64) {
    let compiled = model.compile().unwrap();
    let (dimension, mut workspace) = (compiled.dimension(), compiled.workspace());
    let point: Vec<f64> = (0..dimension)
        .map(|axis| 0.1 * (axis % 7) as f64 - 0.3)
        .collect();
    for count in [1, 2, 4, 8] {
        let block: Vec<f64> = point.iter().flat_map(|&x| vec![x; count]).collect();
        let (points, mut logs) = (point.repeat(count), vec![0.0; count]);
        let [mut slopes, mut gradients] = [(); 2].map(|()| vec![0.0; block.len()]);
        let ours = || {
            let points = Points::new(black_box(&block), dimension);
            compiled
                .log_density_and_gradient(&mut workspace, points, &mut logs, &mut slopes)
                .unwrap();
            slopes[0]
        };
        row(&format!("{name} at {count}"), ROUNDING, ours, || {
            for (point, gradient) in points
                .chunks(dimension)
                .zip(gradients.chunks_mut(dimension))
            {
                black_box(hand(black_box(point), black_box(gradient)));
            }
            gradients[0]
        });
    }
}

fn location_and_scale() {
    let (model, data) = (Model::new(), black_box([0.3, 1.2, -0.4]));
    let mean = model.sample("mean", normal(0.0, 5.0));
    let sd = model.sample("sd", half_normal(1.0));
    model.observe("y", data, normal(mean, sd));
    gradients("location and scale", &model, |x, gradient| {
        let (mean, sd) = (x[0], x[1].exp());
        let mut log_density = -mean * mean / 50.0 - sd * sd / 2.0 - 2.0 * x[1];
        let mut slopes = [-mean / 25.0, -sd * sd - 2.0];
        for z in data.map(|y| (y - mean) / sd) {
            log_density -= z * z / 2.0;
            slopes = [slopes[0] + z / sd, slopes[1] + z * z];
        }
        gradient.copy_from_slice(&slopes);
        log_density
    });

    let compiled = model.compile().unwrap();
    let spread = |draws: Draws| {
        draws
            .trace("y[1]")
            .unwrap()
            .pooled()
            .iter()
            .take(4000)
            .map(|y| y.abs())
            .sum::<f64>()
            / 4000.0
    };
    for count in [4000, 400_000] {
        let ours = || spread(compiled.prior_predictive(count).threads(1).run().unwrap());
        row(&format!("prior predictive {count}"), 0.1, ours, || {
            let (mut rng, mut rows) = (SimdRng::seed_from_u64(1), Vec::with_capacity(5 * count));
            for _ in 0..count {
                let [a, b, c, d, e]: [f64; 5] = std::array::from_fn(|_| rng.sample(StandardNormal));
                let (mean, sd) = (5.0 * a, b.abs());
                rows.extend([mean, sd, mean + sd * c, mean + sd * d, mean + sd * e]);
            }
            spread(Draws::new(["mean", "sd", "y[1]", "y[2]", "y[3]"], [rows]).unwrap())
        });
    }
}

fn independent_normals(means: &[f64]) {
    let model = Model::new();
    model.sample_vector("x", means.len(), normal(means, 1.0));
    gradients(
        &format!("normals {}", means.len()),
        &model,
        |x, gradient| {
            let mut squares = 0.0;
            for ((slope, x), mean) in gradient.iter_mut().zip(x).zip(means) {
                *slope = mean - x;
                squares += *slope * *slope;
            }
            -0.5 * squares
        },
    );
}

fn grouped_counts(uniforms: &[f64]) {
    let (model, groups) = (Model::new(), uniforms.len() / 10);
    let group_of: Vec<usize> = uniforms
        .iter()
        .map(|u| (u * groups as f64) as usize)
        .collect();
    let counts: Vec<f64> = (0..uniforms.len())
        .map(|index| (index % 3) as f64)
        .collect();
    let effects = model.sample_vector("effect", groups, normal(0.0, 1.0));
    model.observe("count", &counts, poisson_log(effects.take(&group_of)));
    gradients(
        &format!("groups {}", counts.len()),
        &model,
        |x, gradient| {
            let mut log_density = 0.0;
            for (slope, x) in gradient.iter_mut().zip(x) {
                (*slope, log_density) = (-x, log_density - 0.5 * x * x);
            }
            for (&group, count) in group_of.iter().zip(&counts) {
                let rate = x[group].exp();
                log_density += count * x[group] - rate;
                gradient[group] += count - rate;
            }
            log_density
        },
    );
}

fn logistic_regression(uniforms: &[f64]) {
    const PREDICTORS: usize = 6;
    let shape = (uniforms.len(), PREDICTORS);
    let design = Array2::from_shape_fn(shape, |(row, column)| uniforms[(row + column) % shape.0]);
    let outcomes: Vec<f64> = (0..shape.0).map(|row| f64::from(row % 3 == 0)).collect();
    let model = Model::new();
    let slopes = model.sample_vector("slope", PREDICTORS, normal(0.0, 1.0));
    let log_odds = model.data("design", &design).matmul(slopes);
    model.observe("outcome", &outcomes, bernoulli_logit(log_odds));
    let rows = design.as_slice().unwrap().as_chunks::<PREDICTORS>().0;
    gradients(&format!("logistic {}", shape.0), &model, |x, gradient| {
        let mut log_density = -0.5 * x.iter().map(|x| x * x).sum::<f64>();
        gradient
            .iter_mut()
            .zip(x)
            .for_each(|(slope, x)| *slope = -x);
        for (row, outcome) in rows.iter().zip(&outcomes) {
            let log_odds: f64 = row.iter().zip(x).map(|(a, b)| a * b).sum();
            let odds = log_odds.exp();
            log_density += outcome * log_odds - odds.ln_1p();
            let residual = outcome - odds / (1.0 + odds);
            gradient
                .iter_mut()
                .zip(row)
                .for_each(|(slope, a)| *slope += residual * a);
        }
        log_density
    });
}

/// Variances that each follow from the last.
fn recursion(data: &[f64]) {
    let model = Model::new();
    let floor = model.sample("log_floor", normal(0.0, 1.0)).exp();
    let memory = model.sample("log_memory", normal(0.0, 1.0)).exp();
    let mut variances = vec![floor];
    for (step, y) in data[..data.len() - 1].iter().enumerate() {
        variances.push(floor + memory * variances[step] + 0.1 * y);
    }
    model.observe("y", data, normal(0.0, model.stack(variances).sqrt()));
    gradients(
        &format!("recursion {}", data.len()),
        &model,
        |x, gradient| {
            let (floor, memory) = (x[0].exp(), x[1].exp());
            let (mut variance, mut rates, mut slopes) = (floor, [1.0, 0.0], [0.0; 2]);
            let mut log_density = -0.5 * (x[0] * x[0] + x[1] * x[1]);
            for y in data {
                log_density -= 0.5 * (variance.ln() + y * y / variance);
                let slope = 0.5 * (y * y / variance - 1.0) / variance;
                slopes = [slopes[0] + slope * rates[0], slopes[1] + slope * rates[1]];
                rates = [1.0 + memory * rates[0], variance + memory * rates[1]];
                variance = floor + memory * variance + 0.1 * y;
            }
            gradient.copy_from_slice(&[floor * slopes[0] - x[0], memory * slopes[1] - x[1]]);
            log_density
        },
    );
}
