//! Builders, and the messages that bad input gets.

use mc_markov::ndarray::{array, s};
use mc_markov::{Chain, Error, RateChain};

use crate::common::{lattice, message, weather};

#[test]
fn every_builder_gives_the_same_chain() {
    let p = array![[0.25, 0.75], [1.0, 0.0]];
    let moves = |&state: &char| {
        if state == 'a' {
            vec![('b', 0.75), ('a', 0.25), ('z', 0.0)]
        } else {
            vec![('a', 1.0)]
        }
    };
    let (explored, states) = Chain::from_successors('a', moves).unwrap();
    assert_eq!(states, ['a', 'b']);
    let padded = array![[9.0, 9.0], [0.25, 0.75], [1.0, 0.0], [9.0, 9.0]];
    for chain in [
        Chain::from_rows(&[vec![0.25, 0.75], vec![1.0, 0.0]]).unwrap(),
        Chain::from_array(p.view()).unwrap(),
        Chain::from_array(&p).unwrap(),
        Chain::from_array(array![[0.25, 1.0], [0.75, 0.0]].reversed_axes()).unwrap(),
        Chain::from_array(padded.slice_move(s![1..3, ..])).unwrap(),
        Chain::from_triplets(2, [(1, 0, 1.0), (0, 1, 0.5), (0, 0, 0.25), (0, 1, 0.25)]).unwrap(),
        Chain::from_weights(2, [(0, 0, 1.0), (0, 1, 3.0), (1, 0, 7.0)]).unwrap(),
        explored,
    ] {
        assert_eq!(chain.to_array().unwrap(), p);
        assert!(chain.row(1).eq([(0, 1.0)]));
    }
}

#[test]
fn row_sums_are_checked_and_the_likely_mistake_is_named() {
    assert!(Chain::from_rows(&[[0.5, 0.5 + 2.5e-16], [0.5, 0.5 - 2.5e-16]]).is_ok());
    assert_eq!(
        message(Chain::from_rows(&[[0.5, 0.5], [0.9, 0.07]])),
        "row 1 of the transition matrix sums to 0.97, expected 1 within 1e-10"
    );
    assert!(message(Chain::from_rows(&[[0.4, 0.2], [0.6, 0.8]])).contains("transpose it"));
    assert!(message(RateChain::from_rows(&[[-1.0, 2.0], [1.0, -2.0]])).contains("transpose it"));
    for rates in [
        [[-1.0, 1.0], [2.0, -2.0]],
        [[0.0, 3.0], [2.0, 0.0]],
        [[0.0, 0.1], [0.2, 0.0]],
    ] {
        assert!(message(Chain::from_rows(&rates)).contains("RateChain"));
        assert!(RateChain::from_rows(&rates).is_ok());
    }
    assert_eq!(
        RateChain::from_rows(&[[0.4, 0.6], [0.2, 0.8]]).err(),
        Some(Error::NotRates)
    );
    assert_eq!(
        message(RateChain::from_rows(&[[-1.0, 1.0], [2.0, -3.0]])),
        "entry (1, 1) of the generator must be 0 or minus the row's other rates, -2, got -3.0"
    );
}

#[test]
fn bad_entries_and_shapes_are_errors() {
    for bad in [f64::NAN, f64::INFINITY, -0.5] {
        for rows in [
            [[1.0 - bad, bad], [0.0, 1.0]],
            [[bad, 1.0 - bad], [0.0, 1.0]],
        ] {
            assert!(matches!(
                Chain::from_rows(&rows),
                Err(Error::Entry { from: 0, .. })
            ));
        }
        assert!(matches!(
            RateChain::from_triplets(2, [(0, 1, bad)]),
            Err(Error::Entry { .. })
        ));
        assert!(matches!(
            Chain::from_weights(1, [(0, 0, bad)]),
            Err(Error::Entry { .. })
        ));
        assert!(Chain::from_successors(0, |_| [(1, bad)]).is_err());
    }
    assert_eq!(
        message(Chain::from_successors("a", |&at| [(
            "b",
            if at == "a" { 1.0 } else { 0.5 }
        )])),
        "in the successors of \"b\": row 1 of the transition matrix sums to 0.5, expected 1 within 1e-10"
    );
    assert_eq!(Chain::from_rows(&[[0.0; 0]; 0]).err(), Some(Error::Empty));
    assert_eq!(
        message(Chain::from_rows(&[vec![1.0, 0.0], vec![1.0]])),
        "the matrix must be square, but row 1 of 2 has length 1"
    );
    assert_eq!(
        Chain::from_triplets(2, [(0, 2, 1.0)]).err(),
        Some(Error::State {
            state: 2,
            states: 2
        })
    );
    assert_eq!(
        Chain::from_weights(2, [(0, 1, 1.0)]).err(),
        Some(Error::Total {
            state: 1,
            total: 0.0
        })
    );
    assert!(RateChain::from_triplets(3, [(0, 1, f64::MAX), (0, 2, f64::MAX)]).is_err());
}

#[test]
fn bad_arguments_are_errors() {
    let chain = weather();
    assert_eq!(
        message(chain.evolve(&[0.5, 0.4], 1)),
        "the sum of the law must be 1 within 1e-10, got 0.9"
    );
    assert!(chain.evolve(&[1.0], 1).is_err());
    assert!(chain.evolve(&[f64::NAN, 1.0], 1).is_err());
    assert!(chain.cesaro_average(&[1.0, 0.0], 0).is_err());
    assert!(chain.hitting_times(&[2]).is_err());
    assert!(chain.hitting_probabilities_before(&[0], &[0]).is_err());
    assert!(chain.asymptotic_variance(&[0.0, f64::NAN]).is_err());
    assert!(chain.mixing_time(f64::NAN).is_err());
    assert!(chain.distance_curve(usize::MAX).is_err());
    assert!(chain.simulate(2, 1).run().is_err());
    assert!(chain.simulate(0, usize::MAX).run().is_err());
    assert!(chain.simulate_many(0, 1, usize::MAX).run().is_err());
    assert!(chain.clone().with_threads(0).is_err());
    assert!(chain.clone().with_names(["a", "a"]).is_err());
    assert!(chain.clone().with_names(0..).is_err());
    assert_eq!(message(chain.state("fog")), "no state is named \"fog\"");
}

#[test]
fn questions_with_huge_answers_are_refused_with_the_limit() {
    assert_eq!(
        message(Chain::from_triplets(1_000_000_000_000, [])),
        "the chain needs 1e12 states or more, and the limit is 3e7"
    );
    let chain = lattice(&[100_000], &[(0.5, 0.5)]);
    assert_eq!(
        message(chain.to_array()),
        "a dense matrix needs 74.6 GiB of memory, and the limit is 3"
    );
    for refusal in [
        chain.mean_first_passage_times().err(),
        chain.to_array().err(),
        chain.to_dense().err(),
        chain.mixing_time(0.25).err(),
        chain.geometric_bound().err(),
        chain.distance_curve(1000).err(),
        chain.evolve(&chain.point_mass(0).unwrap(), u64::MAX).err(),
        chain.clone().with_memory_limit(1 << 20).power(64).err(),
    ] {
        assert!(
            matches!(refusal, Some(Error::TooLarge { .. })),
            "{refusal:?}"
        );
    }
}

#[test]
fn public_types_can_be_shown_cloned_and_shared() {
    use mc_markov::*;
    fn ordinary<T: std::fmt::Debug + Clone + Send + Sync>() {}
    ordinary::<(
        Chain,
        RateChain,
        Classes,
        Class<'_>,
        Fit,
        Loaded,
        Error,
        RunError,
    )>();
    ordinary::<(
        Solution,
        Spectrum,
        GeometricBound,
        StationaryLaws<'_, Discrete>,
    )>();
    ordinary::<(Simulation<'_, TimedPath>, Start<'_>)>();
}
