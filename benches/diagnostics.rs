//! Diagnostics of fast and slow chains, the summary, and Stan CSV.

use criterion::{Criterion, Throughput};
use mc_diag::{Draws, RunningChain, Trace, stan_csv};
use mc_rng::prelude::*;

/// Four chains of autoregressions with correlation `rho`.
fn draws(length: usize, variables: usize, rho: f64) -> Draws {
    let mut rng = SimdRng::seed_from_u64(1);
    let chains = [(); 4].map(|()| {
        let mut values: Vec<f64> = (0..length * variables)
            .map(|_| rng.random::<f64>() - 0.5)
            .collect();
        for index in variables..values.len() {
            values[index] += rho * values[index - variables];
        }
        values
    });
    let names = (1..=variables).map(|index| format!("x[{index}]"));
    Draws::new(names, chains).expect("the names differ")
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();

    let mut group = criterion.benchmark_group("trace");
    for (length, rho) in [(1000, 0.5), (1000, 0.999), (100_000, 0.5), (100_000, 0.999)] {
        let draws = draws(length, 1, rho);
        let trace =
            || Trace::new([0, 1, 2, 3].map(|chain| draws.chain(chain).expect("there are four")));
        group.throughput(Throughput::Elements(draws.len() as u64));
        group.bench_function(format!("ess_mean/{length}/{rho}"), |b| {
            b.iter(|| trace().ess_mean())
        });
        group.bench_function(format!("ess_bulk/{length}/{rho}"), |b| {
            b.iter(|| trace().ess_bulk())
        });
        group.bench_function(format!("rhat/{length}/{rho}"), |b| {
            b.iter(|| trace().rhat())
        });
    }
    group.finish();

    let draws = draws(1000, 500, 0.5);
    let mut group = criterion.benchmark_group("500 variables");
    group
        .sample_size(10)
        .throughput(Throughput::Elements(draws.pooled().len() as u64));
    group.bench_function("summary/one thread", |b| b.iter(|| draws.summary_on(1)));
    group.bench_function("summary/all threads", |b| b.iter(|| draws.summary()));
    let write = || {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        (
            stan_csv::write(&draws, folder.path().join("fit")).expect("it is writable"),
            folder,
        )
    };
    group.bench_function("write", |b| b.iter(write));
    let (paths, _folder) = write();
    group.bench_function("read", |b| {
        b.iter(|| stan_csv::read(&paths).expect("we wrote them"))
    });
    let rows: Vec<f64> = draws.pooled().iter().copied().collect();
    group.bench_function("running", |b| {
        b.iter(|| RunningChain::new(500)?.push(&rows))
    });
    group.finish();

    criterion.final_summary();
}
