//! Chains that need the blocked, sparse and iterative paths.

use mc_markov::{Chain, Error, Method, RateChain};

use crate::common::{assert_all_close, assert_close, lattice, lattice_law, random_chain};

#[track_caller]
fn assert_stationary(chain: &Chain, law: &[f64], tolerance: f64) {
    assert_all_close(&chain.evolve(law, 1).unwrap(), law, tolerance);
}

fn iterating(chain: &Chain) -> Chain {
    chain.clone().with_memory_limit(20_000)
}

#[test]
fn dense_and_sparse_elimination_agree_on_any_threads() {
    let sparse = random_chain(900, 6, 1);
    let dense = sparse.to_dense().unwrap();
    let on = |threads| {
        dense
            .clone()
            .with_threads(threads)
            .unwrap()
            .stationary()
            .unwrap()
    };
    let law = on(1);
    assert!(law == on(2) && law == on(7));
    assert_stationary(&dense, &law, 1e-13);
    assert_all_close(&sparse.stationary().unwrap(), &law, 1e-13);
    let times = sparse.mean_first_passage_times().unwrap();
    for target in [0, 449, 450, 899] {
        assert_all_close(
            &times.column(target).to_vec(),
            &sparse.hitting_times(&[target]).unwrap(),
            1e-12,
        );
    }
}

#[test]
fn iteration_takes_over_past_the_memory_limit_and_says_so() {
    let ring = Chain::from_weights(
        900,
        (0..900).flat_map(|k| {
            [
                (k, (k + 1) % 900, 1.0),
                (k, (k + 870) % 900, 1.0 + k as f64),
            ]
        }),
    );
    for chain in [random_chain(1000, 5, 2), ring.unwrap()] {
        let (exact, iterated) = (
            chain.stationary().unwrap(),
            iterating(&chain).stationary().unwrap(),
        );
        assert_eq!(exact.method, Method::Elimination);
        assert!(matches!(iterated.method, Method::Iteration { residual, .. } if residual < 1e-13));
        assert_all_close(&iterated, &exact, 1e-9);

        let times = iterating(&chain).hitting_times(&[7]).unwrap();
        assert_ne!(times.method, Method::Elimination);
        assert_all_close(&times, &chain.hitting_times(&[7]).unwrap(), 1e-8);
        let wins = |chain: &Chain| chain.hitting_probabilities_before(&[7], &[500]).unwrap();
        assert_all_close(&wins(&iterating(&chain)), &wins(&chain), 1e-8);
        let values: Vec<f64> = (0..chain.states())
            .map(|state| (state % 7) as f64)
            .collect();
        let variance = |chain: &Chain| chain.asymptotic_variance(&values).unwrap();
        assert_close(variance(&iterating(&chain)), variance(&chain), 1e-8);
    }
}

#[test]
fn iteration_shares_mass_rightly_between_weakly_linked_parts() {
    let part = random_chain(500, 4, 3);
    let within = (0..1000).flat_map(|from| {
        part.row(from % 500)
            .map(move |(to, p)| (from, from / 500 * 500 + to, p))
    });
    let chain =
        Chain::from_triplets(1000, within.chain([(3, 700, 1e-20), (900, 8, 5e-20)])).unwrap();
    assert_all_close(
        &iterating(&chain).stationary().unwrap(),
        &chain.stationary().unwrap(),
        1e-10,
    );
    assert!(matches!(
        iterating(&chain).hitting_times(&[700]),
        Err(Error::NotConverged { .. })
    ));
}

#[test]
fn iteration_does_not_pass_off_a_small_residual_as_an_answer() {
    // Two wells behind a barrier of many moderate steps, with a ring that breaks detailed balance.
    let moves = (0..1200_usize).flat_map(|state| {
        let (x, ring) = (state % 120, state / 120 * 120);
        let (up, down) = if x < 60 { (0.2, 1.0) } else { (1.0, 0.21) };
        [
            (state, ring + (x + 1).min(119), up),
            (state, ring + x.saturating_sub(1), down),
            (state, (state + 120) % 1200, 1.0),
        ]
    });
    let chain = RateChain::from_triplets(1200, moves).unwrap();
    assert!(matches!(
        chain.with_memory_limit(20_000).stationary(),
        Err(Error::NotConverged { .. })
    ));
}

#[test]
fn a_reversible_chain_past_the_limit_is_still_right_in_every_entry() {
    let (sides, moves) = ([12, 12, 12], [(0.3, 1e-3), (0.1, 0.2), (0.199, 0.2)]);
    let law = iterating(&lattice(&sides, &moves)).stationary().unwrap();
    assert_ne!(law.method, Method::Elimination);
    assert_all_close(&law, &lattice_law(&sides, &moves), 1e-12);
}

#[test]
fn a_long_path_needs_neither_recursion_nor_a_dense_copy() {
    let states = 1_000_000;
    let chain = Chain::from_triplets(
        states,
        (0..states).map(|k| (k, (k + 1).min(states - 1), 1.0)),
    )
    .unwrap();
    assert_eq!(chain.classes().iter().len(), states);
    assert_eq!(chain.classes().of(0).period, None);
    assert_eq!(chain.stationary().unwrap()[states - 1], 1.0);
    assert_eq!(chain.absorption_times().unwrap()[0], 999_999.0);
}

#[test]
#[ignore = "a million states"]
fn birth_death_chains_of_a_million_states() {
    for moves in [
        (0.5, 0.5),
        (0.4999, 0.5001),
        (0.50013, 0.49987),
        (0.3, 0.7),
        (0.9, 0.1),
    ] {
        let chain = lattice(&[1_000_000], &[moves]).with_memory_limit(200 << 20);
        assert!(chain.classes().is_irreducible());
        let law = chain.stationary().unwrap();
        assert_eq!(law.method, Method::Elimination);
        assert_all_close(&law, &lattice_law(&[1_000_000], &[moves]), 1e-11);
    }
}

#[test]
#[ignore = "a million states"]
fn grids_of_a_million_states() {
    for moves in [[(0.26, 0.24), (0.245, 0.255)], [(0.05, 0.45), (0.4, 0.1)]] {
        let law = lattice(&[1000, 1000], &moves).stationary().unwrap();
        assert_eq!(law.method, Method::Elimination);
        assert_all_close(&law, &lattice_law(&[1000, 1000], &moves), 1e-11);
    }
}

#[test]
#[ignore = "a million states"]
fn a_random_chain_of_a_million_states() {
    let chain = random_chain(1_000_000, 10, 4);
    let law = chain.stationary().unwrap();
    assert!(matches!(law.method, Method::Iteration { residual, .. } if residual < 1e-14));
    assert_stationary(&chain, &law, 1e-11);
}

#[test]
fn a_chain_that_never_goes_back_needs_no_memory_to_solve() {
    // Each stage is a cycle of three states, one of which jumps to two scattered later stages.
    const STAGES: usize = 3000;
    let later = |stage: usize, salt: usize| stage + 1 + (stage * stage + salt) % (STAGES - stage);
    let moves = (0..STAGES).flat_map(|stage| {
        let (first, onward) = (3 * stage, [1, 777].map(|salt| 3 * later(stage, salt)));
        [
            (first, first + 1, 1.0),
            (first + 1, first + 2, 1.0),
            (first + 2, first, 0.5),
            (first + 2, onward[0], 0.25),
            (first + 2, onward[1], 0.25),
        ]
    });
    let end = 3 * STAGES;
    let chain = Chain::from_triplets(end + 1, moves.chain([(end, end, 1.0)])).unwrap();
    let times = chain.with_memory_limit(1000).absorption_times().unwrap();
    assert_eq!(times.method, Method::Elimination);
    let mut expected = vec![0.0; STAGES + 1];
    for stage in (0..STAGES).rev() {
        expected[stage] = 6.0 + 0.5 * (expected[later(stage, 1)] + expected[later(stage, 777)]);
    }
    assert_all_close(
        &Vec::from_iter(times.into_iter().step_by(3)),
        &expected,
        1e-13,
    );
}
