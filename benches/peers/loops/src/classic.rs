//! Integrals, weights and single variates.

use std::f64::consts::{PI, TAU};
use std::hint::black_box;

use mc_is::ndarray::Array2;
use mc_is::prelude::*;

use crate::{ROUNDING, figure, row};

pub fn compare() {
    simulations();
    many_outputs();
    designs();
    weights();
    densities();
    vectors();
}

fn rng() -> SimdRng {
    SimdRng::seed_from_u64(1)
}

fn squares(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

/// The mean of `count` draws, with the sum of squares that its error needs.
fn mean_of(count: u64, mut draw: impl FnMut() -> f64) -> f64 {
    let mut sums = [0.0; 2];
    for _ in 0..count {
        let value = draw();
        sums = [sums[0] + value, sums[1] + value * value];
    }
    figure(sums, |sums| sums[0] / count as f64)
}

fn simulations() {
    const RUNS: u64 = 1_000_000;
    let ours = || {
        let run = simulate(|rng| rng.random::<f64>().sqrt());
        run.evaluations(RUNS).threads(1).run().unwrap().value()
    };
    row("simulate", 0.01, ours, || {
        let mut rng = rng();
        mean_of(RUNS, || rng.random::<f64>().sqrt())
    });
}

fn many_outputs() {
    let lines = |x: &[f64], values: &mut [f64]| {
        for (slope, value) in (0..).zip(values) {
            *value = x[0] * f64::from(slope) + x[1];
        }
    };
    for outputs in [200, 1000] {
        let draws = 20_000_000 / outputs as u64;
        let ours = || {
            let names = (0..outputs).map(|output| output.to_string());
            let integrand = integrand::from_vector_fn(2, names, lines);
            let run = MonteCarlo::over(&[(0.0, 1.0); 2], integrand).all_outputs();
            run.evaluations(draws).threads(1).run().unwrap()[9].value()
        };
        row(&format!("outputs {outputs}"), 0.03, ours, || {
            let (mut rng, [mut values, mut sums, mut squares]) =
                (rng(), [(); 3].map(|()| vec![0.0; outputs]));
            for _ in 0..draws {
                lines(&rng.random::<[f64; 2]>(), &mut values);
                for ((value, sum), square) in values.iter().zip(&mut sums).zip(&mut squares) {
                    (*sum, *square) = (*sum + value, *square + value * value);
                }
            }
            figure((sums, squares), |(sums, _)| sums[9] / draws as f64)
        });
    }
}

fn designs() {
    const DIMENSION: usize = 10_000;
    let bounds = vec![(0.0, 1.0); DIMENSION];
    for method in [Method::Sobol, Method::LatinHypercube] {
        for draws in [256, 2048] {
            let ours = || {
                let run = integrate(&bounds, squares).method(method);
                run.evaluations(draws).threads(1).run().unwrap().value()
            };
            row(
                &format!("{method:?} {DIMENSION}x{draws}"),
                0.01,
                ours,
                || {
                    let (mut rng, mut point) = (rng(), vec![0.0; DIMENSION]);
                    mean_of(draws, || {
                        for (x, (low, high)) in point.iter_mut().zip(&bounds) {
                            *x = low + (high - low) * rng.random::<f64>();
                        }
                        squares(&point)
                    })
                },
            );
        }
    }
}

fn weights() {
    for draws in [30_000, 1_000_000] {
        let mut logs = vec![0.0; draws];
        StandardNormal.fill(&mut rng(), &mut logs);
        let ours = || {
            let mean = Weights::new(&logs[..]).unwrap().expectation(&logs);
            1.0 / mean.unwrap().standard_error()
        };
        row(&format!("weighted mean {draws}"), 1e-4, ours, || {
            let top = logs.iter().copied().fold(f64::MIN, f64::max);
            let weights: Vec<f64> = logs.iter().map(|log| (log - top).exp()).collect();
            let (total, pairs) = (weights.iter().sum::<f64>(), weights.iter().zip(&logs));
            let mean = pairs.clone().map(|(w, x)| w * x).sum::<f64>() / total;
            let spread: f64 = pairs.map(|(w, x)| (w * (x - mean)).powi(2)).sum();
            total / spread.sqrt()
        });
    }
}

/// The loops work out their constants at each call, as a function of the parameters would.
fn densities() {
    let mut points = vec![0.0; 1000];
    Open01.fill(&mut rng(), &mut points);
    fn compare(name: &str, points: &[f64], ours: impl Fn(f64) -> f64, hand: impl Fn(f64) -> f64) {
        row(
            &format!("log_density {name}"),
            ROUNDING,
            || points.iter().map(|&x| ours(x)).sum(),
            || points.iter().map(|&x| hand(x)).sum(),
        );
    }
    let ln_gamma = |x: f64| libm::lgamma(black_box(x));
    let ln = |x: f64| black_box(x).ln();
    let (gamma, beta, student, poisson) = black_box((
        Gamma::new(2.5, 2.0).unwrap(),
        Beta::new(2.5, 3.0).unwrap(),
        StudentT::new(5.0).unwrap(),
        Poisson::new(7.0).unwrap(),
    ));
    compare(
        "gamma",
        &points,
        |x| gamma.log_density(x),
        |x| 1.5 * x.ln() - x / 2.0 - ln_gamma(2.5) - 2.5 * ln(2.0),
    );
    compare(
        "beta",
        &points,
        |x| beta.log_density(x),
        |x| 1.5 * x.ln() + 2.0 * (-x).ln_1p() + ln_gamma(5.5) - ln_gamma(2.5) - ln_gamma(3.0),
    );
    compare(
        "t",
        &points,
        |x| student.log_density(x),
        |x| -3.0 * (x * x / 5.0).ln_1p() + ln_gamma(3.0) - ln_gamma(2.5) - 0.5 * ln(5.0 * PI),
    );
    let count = |x: f64| (x * 20.0) as u64;
    compare(
        "poisson",
        &points,
        |x| poisson.log_density(count(x)),
        |x| count(x) as f64 * ln(7.0) - 7.0 - ln_gamma(count(x) as f64 + 1.0),
    );
}

fn vectors() {
    const CALLS: u64 = 10_000;
    for dimension in black_box([2, 10]) {
        let entry = |(i, j): (usize, usize)| {
            if j <= i {
                1.0 / (1 + i - j) as f64
            } else {
                0.0
            }
        };
        let factor = Array2::from_shape_fn((dimension, dimension), entry);
        let normal = MultivariateNormal::new(&vec![0.0; dimension], &factor.dot(&factor.t()));
        let (normal, factor) = (normal.unwrap(), factor.as_slice().unwrap());
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let [mut x, mut y, mut z] = [(); 3].map(|()| vec![0.3; dimension]);

        let ours = || (0..CALLS).map(|_| normal.log_density(black_box(&x))).sum();
        row(
            &format!("normal density {dimension}"),
            ROUNDING,
            ours,
            || {
                let constant = -0.5 * dimension as f64 * TAU.ln();
                let log_density = |_| {
                    let x = black_box(&x);
                    for (i, row) in factor.chunks(dimension).enumerate() {
                        z[i] = (x[i] - dot(&row[..i], &z)) / row[i];
                    }
                    constant - 0.5 * squares(&z)
                };
                (0..CALLS).map(log_density).sum()
            },
        );

        let (mut ours_rng, mut hand_rng) = (rng(), rng());
        let ours = || {
            mean_of(CALLS, || {
                normal.sample_to_slice(&mut ours_rng, &mut x);
                black_box(&x)[1].abs()
            })
        };
        row(&format!("normal draw {dimension}"), 0.05, ours, || {
            mean_of(CALLS, || {
                z.fill_with(|| hand_rng.sample(StandardNormal));
                for (i, row) in factor.chunks(dimension).enumerate() {
                    y[i] = dot(&row[..=i], &z);
                }
                black_box(&y)[1].abs()
            })
        });

        let dirichlet = Dirichlet::new(&vec![0.7; dimension]).unwrap();
        let gamma = black_box(Gamma::new(0.7, 1.0).unwrap());
        let ours = || {
            mean_of(CALLS, || {
                dirichlet.sample_to_slice(&mut ours_rng, &mut x);
                black_box(&x)[0]
            })
        };
        row(&format!("dirichlet draw {dimension}"), 0.03, ours, || {
            mean_of(CALLS, || {
                y.fill_with(|| gamma.sample(&mut hand_rng));
                let total: f64 = y.iter().sum();
                y.iter_mut().for_each(|y| *y /= total);
                black_box(&y)[0]
            })
        });
    }
}
