//! The generators and the lane functions, singly and in bulk.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_main};
use mc_rng::prelude::*;
use mc_simd::slice;

const COUNT: usize = 4096;

fn uniforms(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("uniform");
    group.throughput(Throughput::Elements(COUNT as u64));
    let (mut rng, mut lcg) = (SimdRng::seed_from_u64(1), Lcg::mmix(1));
    let (mut floats, mut integers) = (vec![0.0f64; COUNT], vec![0u32; COUNT]);
    let die = Uniform::new(0, black_box(1000)).expect("a range");
    group.bench_function("f64/fill", |run| {
        run.iter(|| StandardUniform.fill(&mut rng, black_box(&mut floats)))
    });
    group.bench_function("f64/sample", |run| {
        run.iter(|| black_box(&mut floats).fill_with(|| rng.random()))
    });
    group.bench_function("f64/lcg", |run| {
        run.iter(|| black_box(&mut floats).fill_with(|| lcg.random()))
    });
    group.bench_function("u32/fill", |run| {
        run.iter(|| die.fill(&mut rng, black_box(&mut integers)))
    });
    group.bench_function("u32/sample", |run| {
        run.iter(|| black_box(&mut integers).fill_with(|| die.sample(&mut rng)))
    });
    group.finish();
    criterion.bench_function("stream", |run| {
        run.iter(|| SimdRng::stream(1, black_box(&[2])).next_u64())
    });
}

fn lane_functions(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("slice");
    group.throughput(Throughput::Elements(COUNT as u64));
    let (mut arguments, mut values) = (vec![0.0; COUNT], vec![0.0; COUNT]);
    Open01.fill(&mut SimdRng::seed_from_u64(1), &mut arguments);
    for (name, function) in [
        ("exp", slice::exp as fn(&mut [f64])),
        ("ln", slice::ln),
        ("normal_quantile", slice::normal_quantile),
    ] {
        group.bench_function(name, |run| {
            run.iter(|| {
                values.copy_from_slice(&arguments);
                function(black_box(&mut values));
            });
        });
    }
}

fn all() {
    let mut criterion = Criterion::default().configure_from_args();
    uniforms(&mut criterion);
    lane_functions(&mut criterion);
}

criterion_main!(all);
