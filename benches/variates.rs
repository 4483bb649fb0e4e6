//! Draws in bulk, one at a time and with changing parameters, and the set-up of an inversion.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use mc_classic::prelude::*;
use mc_classic::samplers::NumericalInversion;
use mc_classic::simd::exp;

const SIZE: usize = 4096;

fn draws<T: Clone + Default>(criterion: &mut Criterion, name: &str, law: impl BulkDistribution<T>) {
    let (mut rng, mut out) = (SimdRng::seed_from_u64(1), vec![T::default(); SIZE]);
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(SIZE as u64));
    group.bench_function("fill", |bencher| {
        bencher.iter(|| law.fill(&mut rng, black_box(&mut out)));
    });
    group.bench_function("sample", |bencher| {
        bencher.iter(|| black_box(&mut out).fill_with(|| law.sample(&mut rng)));
    });
}

fn variates(criterion: &mut Criterion) {
    let bell = || NumericalInversion::new(|x| exp(-x * x), -9.0, 9.0).unwrap();
    draws::<f64>(criterion, "normal", StandardNormal);
    draws(criterion, "exponential", Exp1);
    draws(criterion, "gamma", Gamma::new(2.5, 1.0).unwrap());
    draws(criterion, "beta", Beta::new(0.3, 0.6).unwrap());
    draws(criterion, "poisson", Poisson::new(30.0).unwrap());
    draws(criterion, "binomial", Binomial::new(1 << 30, 0.3).unwrap());
    draws(criterion, "inversion", bell());
    criterion.bench_function("inversion/set-up", |bencher| bencher.iter(bell));

    let mut rng = SimdRng::seed_from_u64(1);
    criterion.bench_function("gamma/new and sample", |bencher| {
        bencher.iter(|| Gamma::new(black_box(2.5), 1.0).unwrap().sample(&mut rng));
    });
}

criterion_group!(benches, variates);
criterion_main!(benches);
