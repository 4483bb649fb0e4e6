//! Identities that every chain obeys, on random chains of every shape.

use mc_markov::rng::RngExt;
use mc_markov::{Chain, MarkovChain, RateChain, SeedableRng, SimdRng, Time, TimedPath};
use quickcheck::{Gen, QuickCheck, Testable};

use crate::common::{assert_all_close, assert_close, both_storages, random_chain};

fn check(property: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(100)
        .quickcheck(property);
}

/// Often reducible or periodic, with weights down to 1e-30.
fn any_chain(seed: u64) -> Chain {
    let mut rng = SimdRng::seed_from_u64(seed);
    let (states, extra) = (rng.random_range(1..60), rng.random_range(0..3));
    let edges = (0..states * (1 + extra)).map(|edge| {
        let from = if edge < states {
            edge
        } else {
            rng.random_range(0..states)
        };
        (
            from,
            rng.random_range(0..states),
            10.0_f64.powf(-30.0 * rng.random::<f64>().powi(3)),
        )
    });
    Chain::from_weights(states, edges).unwrap()
}

#[test]
fn classes_are_the_states_that_reach_each_other() {
    check(
        (|seed| {
            let chain = any_chain(seed);
            let states = chain.states();
            let mut reaches = chain.to_array().unwrap().mapv(|chance| chance > 0.0);
            for (via, from, to) in
                (0..states.pow(3)).map(|k| (k / states / states, k / states % states, k % states))
            {
                reaches[[from, to]] |= from == to || reaches[[from, via]] && reaches[[via, to]];
            }
            for from in 0..states {
                let class = chain.classes().of(from);
                assert!(
                    (0..states)
                        .filter(|&to| reaches[[from, to]] && reaches[[to, from]])
                        .eq(class.states.iter().copied())
                );
                assert_eq!(
                    class.closed,
                    reaches.row(from).iter().filter(|&&reached| reached).count()
                        == class.states.len()
                );
            }
        }) as fn(u64),
    );
}

#[test]
fn a_step_keeps_every_entry_of_a_stationary_law() {
    check(
        (|seed| {
            for chain in both_storages(&any_chain(seed)) {
                for law in chain.stationary_laws().unwrap().iter() {
                    assert_all_close(&chain.evolve(&law, 1).unwrap(), &law, 1e-13);
                }
            }
        }) as fn(u64),
    );
}

#[test]
fn passage_times_satisfy_the_first_step_equations() {
    check(
        (|seed| {
            for chain in both_storages(&any_chain(seed)) {
                let (all, returns) = (
                    chain.mean_first_passage_times().unwrap(),
                    chain.mean_return_times().unwrap(),
                );
                for target in 0..chain.states() {
                    let times = chain.hitting_times(&[target]).unwrap();
                    assert_all_close(&all.column(target).to_vec(), &times, 1e-12);
                    for from in 0..chain.states() {
                        let after_a_step = 1.0
                            + chain
                                .row(from)
                                .map(|(to, chance)| chance * times[to])
                                .sum::<f64>();
                        assert_close(
                            if from == target {
                                returns[from]
                            } else {
                                times[from]
                            },
                            after_a_step,
                            1e-12,
                        );
                    }
                }
            }
        }) as fn(u64),
    );
}

#[test]
fn absorption_is_hitting_each_closed_class() {
    check(
        (|seed| {
            let chain = any_chain(seed);
            let chances = chain.absorption_probabilities().unwrap();
            chances
                .outer_iter()
                .for_each(|row| assert_close(row.sum(), 1.0, 1e-13));
            for (class, column) in chain.classes().closed().zip(chances.columns()) {
                assert_all_close(
                    &column.to_vec(),
                    &chain.hitting_probabilities(class.states).unwrap(),
                    1e-13,
                );
            }
        }) as fn(u64),
    );
}

#[test]
fn reversal_keeps_the_law_the_spectrum_and_the_variance() {
    check(
        (|seed: u64| {
            let chain = random_chain(2 + seed as usize % 30, 3, seed);
            let reversed = chain.reversed().unwrap();
            assert_all_close(
                &reversed.stationary().unwrap(),
                &chain.stationary().unwrap(),
                1e-13,
            );
            let values: Vec<f64> = (0..chain.states()).map(|state| state as f64).collect();
            assert_close(
                reversed.asymptotic_variance(&values).unwrap(),
                chain.asymptotic_variance(&values).unwrap(),
                1e-11,
            );
            assert!(
                (reversed.spectrum().unwrap().gap - chain.spectrum().unwrap().gap).abs() < 1e-7
            );
            assert!(chain.then(&reversed).unwrap().is_reversible());
        }) as fn(u64),
    );
}

#[test]
fn squaring_and_stepping_agree() {
    check(
        (|seed: u64| {
            let chain = random_chain(1 + seed as usize % 4, 2, seed)
                .to_dense()
                .unwrap();
            let (start, steps) = (chain.point_mass(0).unwrap(), 1000 + seed % 500);
            let (mut law, mut total) = (start.clone(), vec![0.0; chain.states()]);
            for _ in 0..steps {
                total
                    .iter_mut()
                    .zip(&law)
                    .for_each(|(total, mass)| *total += mass / steps as f64);
                law = chain.evolve(&law, 1).unwrap();
            }
            assert_all_close(&chain.evolve(&start, steps).unwrap(), &law, 1e-11);
            assert_all_close(&chain.cesaro_average(&start, steps).unwrap(), &total, 1e-11);
        }) as fn(u64),
    );
}

#[test]
fn uniformisation_and_squaring_agree() {
    check(
        (|seed: u64| {
            let chain = random_chain(8 + seed as usize % 8, 2, seed);
            let moves = (0..chain.states())
                .flat_map(|from| chain.row(from).map(move |(to, p)| (from, to, p * p)));
            let rates = RateChain::from_triplets(chain.states(), moves).unwrap();
            let (start, time) = (
                chain.point_mass(0).unwrap(),
                10.0_f64.powi((seed % 7) as i32 - 5),
            );
            let squared = rates
                .sampled_every(time)
                .unwrap()
                .evolve(&start, 1)
                .unwrap();
            assert_all_close(&rates.evolve(&start, time).unwrap(), &squared, 1e-12);
        }) as fn(u64),
    );
}

#[test]
fn no_text_makes_a_reader_panic() {
    const PIECES: [&str; 20] = [
        "0", "1", "0.5", "2", ",", ",", ",", "\n", "\n", ";", " ", "\"", "#", "a", "from", "to",
        "%", "-", "é", "\t",
    ];
    let property = |picks: Vec<u8>, cut: u8| {
        let text: String = picks
            .iter()
            .take(usize::from(cut % 32))
            .map(|&pick| PIECES[usize::from(pick) % 20])
            .collect();
        let _ = RateChain::read_from(text.as_bytes(), None);
        Chain::read_from(text.as_bytes(), None)
            .map_or(true, |loaded| loaded.chain.stationary_laws().is_ok())
    };
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(10_000)
        .max_tests(10_000)
        .quickcheck(property as fn(Vec<u8>, u8) -> bool);
}

#[test]
fn odd_numbers_give_an_error_or_a_sound_chain() {
    const NUMBERS: [f64; 12] = [
        0.0,
        -0.0,
        0.0,
        1.0,
        1.0,
        0.5,
        -1.0,
        5e-324,
        1e-300,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    const SIZES: [usize; 6] = [0, 1, 2, 3, 3, usize::MAX];
    let property = |seed: u64| {
        let mut rng = SimdRng::seed_from_u64(seed);
        let states = SIZES[rng.random_range(0..6)];
        let side = states.min(3);
        let mut number = || NUMBERS[rng.random_range(0..12).min(rng.random_range(0..24))];
        let rows: Vec<Vec<f64>> = (0..side)
            .map(|_| (0..side).map(|_| number()).collect())
            .collect();
        let triplets =
            || (0..side * side).map(|at| (at / side, at % side, rows[at / side][at % side]));
        let successors = |&from: &usize| {
            rows.get(from)
                .cloned()
                .unwrap_or_default()
                .into_iter()
                .enumerate()
        };
        let (time, law) = (number(), rows.first().cloned().unwrap_or_default());
        let explored = Chain::from_successors(0, successors).map(|found| found.0);
        let chains = [
            Chain::from_rows(&rows),
            Chain::from_triplets(states, triplets()),
            Chain::from_weights(states, triplets()),
            explored,
        ];
        for chain in chains.into_iter().flatten() {
            assert_sound(&chain);
            chain
                .evolve(&law, u64::MAX)
                .iter()
                .for_each(|law| assert_law(law));
            assert!(
                chain
                    .geometric_bound()
                    .map_or(true, |bound| bound.at(3) >= 0.0)
            );
            let _ = (
                chain.mixing_time(time),
                chain.simulate_many(&law, 3, 9).run(),
            );
        }
        for chain in [
            RateChain::from_rows(&rows),
            RateChain::from_triplets(states, triplets()),
        ]
        .into_iter()
        .flatten()
        {
            assert_sound(&chain);
            chain
                .evolve(&law, time)
                .iter()
                .for_each(|law| assert_law(law));
            assert!(chain.mixing_time(0.25).map_or(true, |time| time >= 0.0));
            let _ = chain.with_memory_limit(1 << 16).simulate(0, time).run();
        }
        let path = TimedPath {
            states: (0..side).collect(),
            times: law,
            end: time,
        };
        RateChain::fit(states, [path])
            .iter()
            .for_each(|fit| assert_sound(&fit.chain_absorbing_unobserved()));
    };
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(3000)
        .quickcheck(property as fn(u64));
}

fn assert_law(law: &[f64]) {
    assert!(law.iter().all(|&mass| mass >= 0.0), "{law:?}");
    assert_close(law.iter().sum(), 1.0, 1e-12);
}

/// No answer is NaN or negative.
fn assert_sound<T: Time>(chain: &MarkovChain<T>) {
    chain
        .stationary_laws()
        .unwrap()
        .iter()
        .for_each(|law| assert_law(&law));
    let spectrum = chain.spectrum().unwrap();
    let answers = [
        chain
            .mean_first_passage_times()
            .unwrap()
            .into_iter()
            .collect(),
        chain
            .absorption_probabilities()
            .unwrap()
            .values
            .into_iter()
            .collect(),
        chain.hitting_times(&[0]).unwrap().values,
        chain.mean_return_times().unwrap().values,
        chain
            .asymptotic_variance(&chain.point_mass(0).unwrap())
            .into_iter()
            .collect(),
        vec![spectrum.gap, spectrum.second_modulus, spectrum.error],
    ];
    assert!(
        answers.iter().flatten().all(|&answer| answer >= 0.0),
        "{chain:?} gave {answers:?}"
    );
}
