//! Solving, simulating and reading chains.

use criterion::{Criterion, criterion_group, criterion_main};
use mc_markov::rng::RngExt;
use mc_markov::{Chain, Format, SeedableRng, SimdRng};

fn random(states: usize, successors: usize) -> Chain {
    let mut rng = SimdRng::seed_from_u64(1);
    let edges =
        (0..states * successors).map(|edge| (edge / successors, rng.random_range(0..states), 1.0));
    Chain::from_weights(states, edges).unwrap()
}

fn grid(side: usize) -> Chain {
    let moves = |&(x, y): &(usize, usize)| {
        let (up, down) = (
            |at: usize| (at + 1).min(side - 1),
            |at: usize| at.saturating_sub(1),
        );
        [
            ((up(x), y), 0.2),
            ((down(x), y), 0.3),
            ((x, up(y)), 0.2),
            ((x, down(y)), 0.3),
        ]
    };
    Chain::from_successors((0, 0), moves).unwrap().0
}

fn solving(c: &mut Criterion) {
    let (dense, sparse) = (random(500, 500).to_dense().unwrap(), grid(100));
    let iterated = random(50_000, 10).with_memory_limit(1 << 24);
    c.bench_function("markov/build/grid", |b| b.iter(|| grid(100)));
    for (name, chain) in [
        ("dense", &dense),
        ("grid", &sparse),
        ("iterated", &iterated),
    ] {
        c.bench_function(&format!("markov/stationary/{name}"), |b| {
            b.iter(|| chain.stationary().unwrap())
        });
    }
    c.bench_function("markov/hitting/grid", |b| {
        b.iter(|| sparse.hitting_times(&[0]).unwrap())
    });
    c.bench_function("markov/passage/dense", |b| {
        b.iter(|| dense.mean_first_passage_times().unwrap())
    });
    c.bench_function("markov/spectrum/grid", |b| {
        b.iter(|| sparse.spectrum().unwrap())
    });
}

fn simulating(c: &mut Criterion) {
    for (name, chain) in [
        ("dense", random(10, 100).to_dense().unwrap()),
        ("grid", grid(100)),
    ] {
        c.bench_function(&format!("markov/path/{name}"), |b| {
            b.iter(|| chain.simulate(0, 100_000).run().unwrap())
        });
        c.bench_function(&format!("markov/paths/{name}"), |b| {
            b.iter(|| chain.simulate_many(0, 100, 1000).run().unwrap())
        });
    }
}

fn reading(c: &mut Criterion) {
    let mut list = Vec::new();
    grid(100).write(&mut list, Format::List).unwrap();
    c.bench_function("markov/read/list", |b| {
        b.iter(|| Chain::read_from(&list[..], None).unwrap())
    });
}

criterion_group!(benches, solving, simulating, reading);
criterion_main!(benches);
