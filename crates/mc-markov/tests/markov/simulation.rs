//! Paths and exact draws: their laws, and their bits.

use mc_markov::rng::Lcg;
use mc_markov::{Chain, RateChain, SeedableRng, SimdRng};

use crate::common::{agrees_with, both_storages, flip, lattice, random_chain, weather};

fn row(chain: &Chain, from: usize) -> Vec<f64> {
    (0..chain.states()).map(|to| chain.get(from, to)).collect()
}

fn follows(path: &[usize], chain: &Chain) -> bool {
    let after = |from| {
        path.windows(2)
            .filter(move |pair| pair[0] == from)
            .map(|pair| pair[1])
    };
    (0..chain.states()).all(|from| agrees_with(after(from), &row(chain, from)))
}

#[test]
fn a_long_path_makes_each_move_as_often_as_it_should() {
    for chain in both_storages(&random_chain(6, 4, 1)) {
        let path = chain.simulate(2, 300_000).seed(1).run().unwrap();
        assert_eq!((path.len(), path[0]), (300_001, 2));
        assert!(follows(&path, &chain));
        assert!(!follows(&path, &chain.then(&chain).unwrap()));
        let walked: Vec<usize> = chain
            .walk(0, SimdRng::seed_from_u64(1))
            .unwrap()
            .take(100_000)
            .collect();
        assert!(follows(&walked, &chain));
        assert!(follows(
            &chain
                .simulate(0, 100_000)
                .run_with(&mut Lcg::minstd(1).unwrap())
                .unwrap(),
            &chain
        ));
    }
}

#[test]
fn guessed_stretches_give_the_path_of_plain_stepping() {
    // Walkers meet at once in the first chain, slowly in the second, and never in the third.
    for chain in [random_chain(6, 4, 1), lattice(&[40], &[(0.5, 0.5)]), flip()] {
        let path = chain
            .simulate(1, 150_000)
            .run_with(&mut SimdRng::seed_from_u64(3))
            .unwrap();
        assert!(
            chain
                .walk(1, SimdRng::seed_from_u64(3))
                .unwrap()
                .take(150_001)
                .eq(path)
        );
    }
}

#[test]
fn many_paths_have_the_evolved_law() {
    let (chain, start) = (random_chain(5, 3, 2), [0.5, 0.0, 0.2, 0.3, 0.0]);
    let paths = chain
        .simulate_many(&start, 3, 40_003)
        .seed(1)
        .run()
        .unwrap();
    for steps in 0..=3 {
        let law = chain.evolve(&start, steps as u64).unwrap();
        assert!(agrees_with(paths.column(steps).iter().copied(), &law));
    }
    let chain = random_chain(6, 4, 1);
    let long = chain.simulate_many(0, 100_000, 9).seed(1).run().unwrap();
    assert!(
        long.outer_iter()
            .all(|path| follows(path.as_slice().unwrap(), &chain))
    );
    assert!((1..9).all(|path| long.row(path) != long.row(0)));
    assert_eq!(
        chain
            .simulate_many(4, 0, 9)
            .run()
            .unwrap()
            .column(0)
            .to_vec(),
        [4; 9]
    );
    assert_eq!(chain.simulate_many(4, 5, 0).run().unwrap().dim(), (0, 6));
}

#[test]
fn coupling_from_the_past_gives_independent_stationary_draws() {
    // Stopping where walkers meet would give state 0 alone in the first chain.
    let biased = Chain::from_rows(&[[0.5, 0.5], [1.0, 0.0]]).unwrap();
    let entered = Chain::from_rows(&[[0.6, 0.2, 0.2], [0.0, 0.2, 0.8], [0.0, 0.6, 0.4]]).unwrap();
    for chain in [biased, flip(), entered, lattice(&[4], &[(0.4, 0.6)])] {
        let (law, states) = (chain.stationary().unwrap(), chain.states());
        let draws = chain.stationary_draws(40_000).seed(1).run().unwrap();
        let pairs: Vec<f64> = law
            .iter()
            .flat_map(|a| law.iter().map(move |b| a * b))
            .collect();
        assert!(agrees_with(
            draws.chunks(2).map(|pair| pair[0] * states + pair[1]),
            &pairs
        ));
    }
    let rates = RateChain::from_rows(&[[0.0, 1.0], [9.0, 0.0]]).unwrap();
    let draws = rates.stationary_draws(20_000).seed(1).run().unwrap();
    assert!(agrees_with(draws.clone(), &[0.9, 0.1]) && !agrees_with(draws, &[0.88, 0.12]));
}

#[test]
fn one_seed_gives_the_pinned_answer_on_any_threads() {
    let rates = RateChain::from_rows(&[[0.0, 1.0], [9.0, 0.0]]).unwrap();
    // In the last chain, walkers stop meeting once they have left the first two states.
    let trap = Chain::from_triplets(
        4,
        [
            (0, 0, 0.5),
            (0, 1, 0.5),
            (1, 0, 1.0 - 2e-5),
            (1, 2, 2e-5),
            (2, 3, 1.0),
            (3, 2, 1.0),
        ],
    );
    let chains = [weather(), lattice(&[30], &[(0.5, 0.5)]), trap.unwrap()];
    let run = |threads| {
        let long = chains.each_ref().map(|chain| {
            chain
                .simulate(0, 500_000)
                .seed(1)
                .threads(threads)
                .run()
                .unwrap()
        });
        let many = chains[1]
            .simulate_many(0, 700, 43)
            .seed(1)
            .threads(threads)
            .run()
            .unwrap();
        let draws = chains[0]
            .stationary_draws(200)
            .seed(1)
            .threads(threads)
            .run()
            .unwrap();
        (
            long,
            many,
            draws,
            rates
                .simulate_many(0, 5.0, 50)
                .seed(1)
                .threads(threads)
                .run()
                .unwrap(),
        )
    };
    let first = run(1);
    assert!(first == run(2) && first == run(7));
    assert!(
        mc_simd::at_each_level(|| run(2))
            .iter()
            .all(|other| *other == first)
    );
    let (long, many, draws, timed) = first;
    let sums = [
        long[0].iter().sum(),
        long[1].iter().sum(),
        many.sum(),
        draws.iter().sum::<usize>(),
    ];
    assert_eq!(
        (sums, timed[49].times[1].to_bits()),
        (
            [375_356, 7_391_595, 360_179, 154],
            4_607_636_295_796_553_166
        )
    );
}

#[test]
fn a_path_does_not_depend_on_whether_the_tables_were_built() {
    // Few steps for its states, but a hub whose row is soon dearer than all the tables.
    const STATES: usize = 400;
    let edges = |state: usize| {
        [
            (0, state, 1.0 + state as f64),
            (state, 0, 1.0),
            (state, state * 7 % STATES, 9.0),
        ]
    };
    let sparse = || Chain::from_weights(STATES, (0..STATES).flat_map(edges)).unwrap();
    let dense = || sparse().to_dense().unwrap();
    for fresh in [&sparse as &dyn Fn() -> Chain, &dense] {
        let used = fresh();
        used.simulate(0, 10 * STATES).run().unwrap();
        for (steps, paths) in [(3, 1), (90, 1), (9, 9)] {
            let run = |chain: &Chain| chain.simulate_many(5, steps, paths).seed(2).run().unwrap();
            assert_eq!(run(&fresh()), run(&used));
        }
        let walk = |chain: &Chain| {
            Vec::from_iter(chain.walk(5, SimdRng::seed_from_u64(2)).unwrap().take(2000))
        };
        assert_eq!(walk(&fresh()), walk(&used));
    }
}
