//! The weather, gambler and flip chains, against their closed forms.

use mc_markov::{Chain, Error, total_variation};

use crate::common::{assert_all_close, assert_close, both_storages, flip, weather};

#[test]
fn weather_powers() {
    let powers = [
        [1.0, 0.0, 0.0, 1.0],
        [0.4, 0.6, 0.2, 0.8],
        [0.28, 0.72, 0.24, 0.76],
        [0.256, 0.744, 0.248, 0.752],
        [0.2512, 0.7488, 0.2496, 0.7504],
        [0.25024, 0.74976, 0.24992, 0.75008],
    ];
    for chain in both_storages(&weather()) {
        for (steps, expected) in (0..)
            .zip(powers)
            .chain([(u64::MAX, [0.25, 0.75, 0.25, 0.75])])
        {
            let power = chain.power(steps).unwrap();
            assert_eq!(power.is_sparse(), chain.is_sparse());
            assert_all_close(
                power.to_array().unwrap().as_slice().unwrap(),
                &expected,
                1e-14,
            );
        }
    }
}

#[test]
fn weather_laws_and_distances() {
    for chain in both_storages(&weather()) {
        assert_all_close(&chain.evolve(&[0.3, 0.7], 1).unwrap(), &[0.26, 0.74], 1e-15);
        assert_all_close(
            &chain.evolve(&[0.3, 0.7], 2).unwrap(),
            &[0.252, 0.748],
            1e-15,
        );
        assert_all_close(
            &chain.evolve(&[0.3, 0.7], 1 << 60).unwrap(),
            &[0.25, 0.75],
            1e-14,
        );
        assert_all_close(
            &chain.mean_return_times().unwrap(),
            &[4.0, 4.0 / 3.0],
            1e-15,
        );
        for (steps, distance) in (0..).zip(chain.distance_curve(6).unwrap()) {
            assert_close(distance, 0.75 * 0.2_f64.powi(steps), 1e-10);
        }
        let bound = chain.geometric_bound().unwrap();
        assert_all_close(&[bound.constant, bound.ratio], &[0.75, 0.2], 1e-14);
        assert_eq!(chain.mixing_time_from(&[1.0, 0.0], 0.01), Ok(3));
        assert_eq!(chain.mixing_time(0.01), Ok(3));
    }
}

#[test]
fn a_gambler_wins_in_proportion_to_the_purse() {
    let goal = 1000;
    let bets = (1..goal).flat_map(|k| [(k, k - 1, 0.5), (k, k + 1, 0.5)]);
    let game =
        Chain::from_triplets(goal + 1, bets.chain([(0, 0, 1.0), (goal, goal, 1.0)])).unwrap();
    for game in both_storages(&game) {
        assert_eq!(game.stationary(), Err(Error::NotUnique { classes: 2 }));
        assert_eq!(game.classes().of(5).period, Some(2));
        let (wins, times) = (
            game.hitting_probabilities(&[goal]).unwrap(),
            game.absorption_times().unwrap(),
        );
        let doubling = game.hitting_probabilities_before(&[30], &[10]).unwrap();
        for k in 0..=goal {
            assert_close(wins[k], k as f64 / goal as f64, 1e-12);
            assert_close(times[k], (k * (goal - k)) as f64, 1e-12);
        }
        assert_all_close(
            &[doubling[5], doubling[10], doubling[15], doubling[30]],
            &[0.0, 0.0, 0.25, 1.0],
            1e-14,
        );
    }
}

#[test]
fn the_flip_chain_settles_only_on_average() {
    for chain in both_storages(&flip()) {
        assert_eq!(*chain.stationary().unwrap(), [0.5, 0.5]);
        assert_eq!(chain.mixing_time(0.25), Err(Error::Periodic { period: 2 }));
        assert_eq!(chain.lazy().mixing_time(0.25), Ok(1));
        for steps in [1, 2, 7, 100, 1_000_001, 1 << 40] {
            let odd = (steps % 2) as f64;
            assert_eq!(chain.evolve(&[1.0, 0.0], steps).unwrap(), [1.0 - odd, odd]);
            // One step moves the average by 1/n at odd n, the most that any chain can.
            let average = chain.cesaro_average(&[1.0, 0.0], steps).unwrap();
            let moved = chain.evolve(&average, 1).unwrap()[1] - average[1];
            assert!((moved - odd / steps as f64).abs() < 1e-15);
        }
    }
}

#[test]
fn a_symmetric_chain_balances_the_uniform_law() {
    let chain = Chain::from_rows(&[[0.2, 0.5, 0.3], [0.5, 0.4, 0.1], [0.3, 0.1, 0.6]]).unwrap();
    assert_eq!(chain.detailed_balance_gap(&[1.0 / 3.0; 3]), Ok(0.0));
    assert_eq!(chain.detailed_balance_gap(&[0.0, 1.0, 0.0]), Ok(0.5));
    let cycle = Chain::from_triplets(3, [(0, 1, 1.0), (1, 2, 1.0), (2, 0, 1.0)]).unwrap();
    assert_eq!(cycle.detailed_balance_gap(&[1.0 / 3.0; 3]), Ok(1.0 / 3.0));
    assert_eq!(cycle.reversed().unwrap().get(0, 2), 1.0);
}

#[test]
fn total_variation_runs_from_equal_to_disjoint() {
    assert_eq!(total_variation(&[0.5, 0.5, 0.0], &[0.5, 0.5, 0.0]), Ok(0.0));
    assert_eq!(total_variation(&[0.5, 0.5, 0.0], &[0.0, 0.0, 1.0]), Ok(1.0));
    assert!(total_variation(&[0.5, 0.5], &[1.0]).is_err());
}
