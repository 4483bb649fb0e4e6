//! Spectra of chains too large for all their eigenvalues to be computed.

use std::f64::consts::PI;

use mc_markov::{Chain, MarkovChain, RateChain, Time};

use crate::common::{assert_close, lattice, random_chain};

#[track_caller]
fn assert_gap<T: Time>(chain: &MarkovChain<T>, expected: f64) {
    let spectrum = chain.spectrum().unwrap();
    assert_close(spectrum.gap, expected, 1e-8);
    assert!(spectrum.error < 1e-6 * expected, "{spectrum:?}");
}

fn one_minus_cos(angle: f64) -> f64 {
    2.0 * (angle / 2.0).sin().powi(2)
}

#[test]
fn reversible_walks() {
    assert_gap(
        &lattice(&[2000], &[(0.1, 0.9)]),
        1.0 - 0.6 * (PI / 2000.0).cos(),
    );
    assert_gap(
        &lattice(&[40, 30], &[(0.25, 0.25); 2]).lazy(),
        0.25 * one_minus_cos(PI / 40.0),
    );
    assert_gap(
        &lattice(&[20_000], &[(0.5, 0.5)]).lazy(),
        0.5 * one_minus_cos(PI / 20_000.0),
    );
}

#[test]
fn an_odd_cycle_is_slowest_near_minus_one() {
    let chain = Chain::from_weights(
        501,
        (0..501).flat_map(|k| [(k, (k + 1) % 501, 1.0), ((k + 1) % 501, k, 1.0)]),
    );
    assert_gap(&chain.unwrap(), one_minus_cos(PI / 501.0));
}

#[test]
fn chains_that_are_not_reversible() {
    let chain = random_chain(400, 4, 5);
    assert_gap(&chain, chain.to_dense().unwrap().spectrum().unwrap().gap);
    let moves = (0..400).flat_map(|from| chain.row(from).map(move |(to, p)| (from, to, 3.0 * p)));
    let rates = RateChain::from_triplets(400, moves).unwrap();
    assert_gap(&rates, rates.to_dense().unwrap().spectrum().unwrap().gap);
}

#[test]
fn a_transient_class_can_be_the_slowest() {
    let steps = (1..1000).flat_map(|k| [(k, k - 1, 0.25), (k, k, 0.5), (k, (k + 1) % 1000, 0.25)]);
    let chain = Chain::from_triplets(1000, steps.chain([(0, 0, 1.0)])).unwrap();
    assert_gap(&chain, 0.5 * one_minus_cos(PI / 1000.0));
}

#[test]
fn eigenvalues_that_rounding_can_move_come_with_a_large_error() {
    // A winning streak forgets its start in 30 steps, so every other eigenvalue is 0.
    let moves = (0..30).flat_map(|k| [(k, 0, 0.5), (k, (k + 1).min(29), 0.5)]);
    let spectrum = Chain::from_triplets(30, moves).unwrap().spectrum().unwrap();
    assert!(
        spectrum.second_modulus <= 3.0 * spectrum.error,
        "{spectrum:?}"
    );
}
