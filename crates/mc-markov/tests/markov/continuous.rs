//! Chains in continuous time, against closed forms.

use mc_markov::RateChain;

use crate::common::{agrees_with, assert_all_close, assert_close, both_storages};

fn switch(on: f64, off: f64) -> RateChain {
    RateChain::from_rows(&[[-on, on], [off, -off]]).unwrap()
}

#[test]
fn a_switch() {
    for chain in both_storages(&switch(1.0, 3.0)) {
        assert_eq!(chain.get(1, 1), -3.0);
        assert_all_close(&chain.stationary().unwrap(), &[0.75, 0.25], 1e-15);
        assert_all_close(&chain.mean_return_times().unwrap(), &[4.0 / 3.0; 2], 1e-15);
        assert_all_close(
            &chain.hitting_times(&[0]).unwrap(),
            &[0.0, 1.0 / 3.0],
            1e-15,
        );
        assert_close(
            chain.mean_first_passage_times().unwrap()[[1, 0]],
            1.0 / 3.0,
            1e-15,
        );
        assert_close(
            chain.asymptotic_variance(&[0.0, 1.0]).unwrap(),
            2.0 * 3.0 / 64.0,
            1e-15,
        );
        assert_close(chain.spectrum().unwrap().gap, 4.0, 1e-14);
        assert_close(
            chain.distance_at(0.5).unwrap(),
            0.75 * (-2.0_f64).exp(),
            1e-13,
        );
        assert_close(chain.mixing_time(0.25).unwrap(), 3.0_f64.ln() / 4.0, 1e-13);
        assert_eq!(chain.jump_chain().classes().of(0).period, Some(2));
        for time in [0.0, 1e-200, 1e-9, 0.3, 50.0, 1e4, 1e200] {
            let on = chain.evolve(&[1.0, 0.0], time).unwrap()[1];
            assert_close(on, -0.25 * (-4.0 * time).exp_m1(), 1e-13);
        }
        for time in [-1.0, f64::NAN, f64::INFINITY, f64::MAX] {
            assert!(chain.evolve(&[1.0, 0.0], time).is_err());
        }
    }
}

#[test]
fn a_counting_process_is_poisson_far_into_both_tails() {
    let chain = RateChain::from_triplets(2000, (0..1999).map(|k| (k, k + 1, 2.0))).unwrap();
    let law = chain.evolve(&chain.point_mass(0).unwrap(), 250.0).unwrap();
    let mut exact = (-500.0_f64).exp();
    for (count, &mass) in law.iter().enumerate() {
        assert_close(mass, exact, 1e-11);
        exact *= 500.0 / (count + 1) as f64;
    }
}

#[test]
fn a_stiff_chain_keeps_its_slow_rate() {
    // A fast switch that fails at 1e-9 while it is on, which is half of the time.
    let chain = RateChain::from_triplets(3, [(0, 1, 1e9), (1, 0, 1e9), (1, 2, 1e-9)]).unwrap();
    let law = chain.evolve(&[1.0, 0.0, 0.0], 2e11).unwrap();
    assert_close(law[0] + law[1], (-100.0_f64).exp(), 1e-11);
    assert_close(chain.spectrum().unwrap().gap, 0.5e-9, 1e-12);
}

#[test]
fn timed_paths_have_the_law_that_uniformisation_gives() {
    let chain = RateChain::from_triplets(
        4,
        [
            (0, 1, 2.0),
            (1, 0, 1.0),
            (1, 2, 3.0),
            (2, 0, 0.5),
            (2, 3, 0.5),
        ],
    )
    .unwrap();
    for chain in both_storages(&chain) {
        let paths = chain.simulate_many(0, 2.0, 20_000).seed(1).run().unwrap();
        for time in [0.4, 2.0] {
            let at = || paths.iter().map(|path| path.state_at(time).unwrap());
            let law = |time| chain.evolve(&[1.0, 0.0, 0.0, 0.0], time).unwrap();
            assert!(agrees_with(at(), &law(time)));
            assert!(!agrees_with(at(), &law(1.2 * time)));
        }
        assert_close(paths[0].stays().map(|(_, stay)| stay).sum(), 2.0, 1e-14);
        assert_eq!(
            (paths[0].state_at(-0.1), paths[0].state_at(2.1)),
            (None, None)
        );
    }
}

#[test]
fn an_endless_timed_path_stops_at_the_memory_limit() {
    assert!(
        switch(1e300, 1e300)
            .with_memory_limit(1 << 20)
            .simulate(0, 1.0)
            .run()
            .is_err()
    );
}
