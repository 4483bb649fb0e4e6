//! Integration through each way of calling it, from ten evaluations to a million.

use criterion::{Criterion, Throughput, criterion_main};
use mc_classic::prelude::*;

fn squares(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

fn all() {
    let mut criterion = Criterion::default().configure_from_args();
    for (dimension, evaluations) in [(1, 10), (5, 1 << 16), (5, 1 << 20), (10_000, 1 << 10)] {
        let mut group = criterion.benchmark_group(format!("integral/{dimension}d/{evaluations}"));
        group.throughput(Throughput::Elements(evaluations));
        let cube = vec![(0.0, 1.0); dimension];
        let closure = || integrate(&cube, squares).threads(1);
        let block = integrand::from_block_fn(dimension, |points, values| {
            for coordinate in points.coordinates() {
                values
                    .iter_mut()
                    .zip(coordinate)
                    .for_each(|(value, x)| *value += x * x);
            }
        });
        let simulation = simulate(|rng| (0..dimension).map(|_| rng.random::<f64>().powi(2)).sum());
        for (name, run) in [
            ("closure", closure()),
            ("threads", integrate(&cube, squares)),
            ("observed", closure().observe(|_| ())),
            ("block", MonteCarlo::over(&cube, block).threads(1)),
            ("simulation", simulation.threads(1)),
            ("sobol", closure().method(Method::Sobol)),
            ("latin", closure().method(Method::LatinHypercube)),
            ("stratified", closure().method(Method::Stratified)),
        ] {
            let run = run.evaluations(evaluations);
            group.bench_function(name, |bencher| bencher.iter(|| run.run()));
        }
    }
}

criterion_main!(all);
