//! Each importance-sampling method on one thread.

use criterion::{Criterion, criterion_group, criterion_main};
use mc_is::prelude::*;

fn squares(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

fn weights(criterion: &mut Criterion) {
    let (mut rng, mut logs) = (SimdRng::seed_from_u64(1), vec![0.0f64; 4000]);
    StandardNormal.fill(&mut rng, &mut logs);
    let weights = || Weights::new(&logs[..]).unwrap();
    let mut group = criterion.benchmark_group("4,000 weights");
    group.bench_function("smooth", |timer| timer.iter(|| weights().smoothed()));
    group.bench_function("expectation", |timer| {
        timer.iter(|| weights().expectation(&logs))
    });
    group.bench_function("resample", |timer| {
        timer.iter(|| weights().resample(Resampling::Systematic, 4000, &mut rng))
    });
}

fn methods(criterion: &mut Criterion) {
    let normals = |std_dev| Independent::new(Normal::new(0.0, std_dev).unwrap(), 8);
    let mut group = criterion.benchmark_group("100,000 evaluations in 8 dimensions");
    group.sample_size(10);
    let run = importance_integral(normals(0.3), |x| f64::from(squares(x) < 1.0)).threads(1);
    group.bench_function("integral", |timer| timer.iter(|| run.run().unwrap()));
    let run = importance_expectation(normals(1.0), |x| -squares(x), |x| x[0]).threads(1);
    group.bench_function("expectation", |timer| timer.iter(|| run.run().unwrap()));
    let run = adaptive_sample(8, |x| -squares(x)).threads(1);
    group.bench_function("adaptive mixture", |timer| {
        timer.iter(|| run.run().unwrap())
    });
    let run = vegas(&[(-1.0, 1.0); 8], |x| (-25.0 * squares(x)).exp()).threads(1);
    group.bench_function("VEGAS", |timer| timer.iter(|| run.run().unwrap()));
    for method in [RareMethod::CrossEntropy, RareMethod::Subset] {
        let run = rare_event(normals(1.0), |x| 15.0 - x.iter().sum::<f64>())
            .method(method)
            .threads(1);
        group.bench_function(format!("{method:?}"), |timer| {
            timer.iter(|| run.run().unwrap())
        });
    }
}

criterion_group!(benches, weights, methods);
criterion_main!(benches);
