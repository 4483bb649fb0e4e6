//! The cost of a step of each kernel, and of each default call.

#![allow(missing_docs)]

use criterion::{Criterion, criterion_group, criterion_main};
use mc_mcmc::prelude::*;
use mc_mcmc::{GradientTarget, density::TargetDensity};

fn normal(dimension: usize) -> impl GradientTarget + Send {
    target::from_gradient_fn(dimension, |x, gradient| {
        gradient
            .iter_mut()
            .zip(x)
            .for_each(|(slope, x)| *slope = -x);
        log_density(x)
    })
}

fn log_density(x: &[f64]) -> f64 {
    -0.5 * x.iter().map(|x| x * x).sum::<f64>()
}

fn tuned_step<T: GradientTarget + Send>(
    criterion: &mut Criterion,
    name: &str,
    kernel: impl Kernel<Vec<f64>, TargetDensity<T>> + Clone + Send,
    target: T,
) {
    let (dimension, mut target) = (target.dimension(), density::from_target(target));
    let driver = Driver::new(kernel, target.clone(), vec![vec![0.5; dimension]; 4]);
    let fit = driver.draws(0).run().expect("the target is proper");
    let (mut kernel, mut state) = (fit.tuned().clone(), fit.states()[0].clone());
    let mut rng = AnyRng::from(SimdRng::seed_from_u64(1));
    criterion.bench_function(&format!("step/{name}/{dimension}"), |bencher| {
        bencher.iter(|| kernel.step(&mut target, &mut state, &mut rng));
    });
}

fn steps(criterion: &mut Criterion) {
    for dimension in [1, 20] {
        let metropolis = Metropolis::new(|_: &Vec<f64>, y, rng| y[0] += rng.random::<f64>() - 0.5);
        tuned_step(criterion, "metropolis", metropolis, normal(dimension));
        tuned_step(
            criterion,
            "random walk",
            RandomWalk::adaptive(),
            normal(dimension),
        );
        tuned_step(criterion, "slice", Slice::adaptive(), normal(dimension));
        tuned_step(
            criterion,
            "adaptive mixture",
            AdaptiveMixture::new(),
            normal(dimension),
        );
        tuned_step(criterion, "nuts", Nuts::adaptive(), normal(dimension));
    }
}

fn default_calls(criterion: &mut Criterion) {
    let parameters = || (0..10).map(|axis| Parameter::between(format!("x{axis}"), -10.0, 10.0));
    let mut group = criterion.benchmark_group("default call");
    group.sample_size(10);
    group.bench_function("sample", |bencher| {
        bencher.iter(|| sample(normal(10)).run())
    });
    group.bench_function("sample_fn", |bencher| {
        bencher.iter(|| sample_fn(parameters(), log_density).run())
    });
    group.bench_function("smc", |bencher| {
        bencher.iter(|| Smc::from_fn(parameters(), log_density).run())
    });
}

criterion_group!(benches, steps, default_calls);
criterion_main!(benches);
