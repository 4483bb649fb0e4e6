//! Diagnostics of fast and slow chains, the summary, and Stan CSV.

use criterion::{Criterion, Throughput};
use mc_diag::{Draws, Trace, stan_csv};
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
    let write = |chain| stan_csv::write_chain(&draws, chain, std::io::sink());
    group.bench_function("write", |b| b.iter(|| (0..4).try_for_each(write)));
    let stem = format!(
        "{}/diagnostics-{}",
        env!("CARGO_TARGET_TMPDIR"),
        std::process::id()
    );
    let paths = stan_csv::write(&draws, stem).expect("the build folder is writable");
    group.bench_function("read", |b| {
        b.iter(|| stan_csv::read(&paths).expect("we wrote them"))
    });
    paths
        .iter()
        .try_for_each(std::fs::remove_file)
        .expect("we wrote them");
    group.finish();

    criterion.final_summary();
}
