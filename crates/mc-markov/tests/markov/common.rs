//! Chains with known answers, and ways to compare.

use mc_markov::rng::RngExt;
use mc_markov::{Chain, MarkovChain, Result, SeedableRng, SimdRng, Time};

/// Entries below 1e-300 need only be as small.
#[track_caller]
pub fn assert_close(got: f64, expected: f64, tolerance: f64) {
    let close = got == expected
        || expected.is_finite() && (got - expected).abs() <= tolerance * expected.abs()
        || expected.abs() < 1e-300 && got.abs() < 2e-300;
    assert!(
        close,
        "got {got:e}, expected {expected:e} within {tolerance:e}"
    );
}

#[track_caller]
pub fn assert_all_close(got: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(got.len(), expected.len());
    for (&got, &expected) in got.iter().zip(expected) {
        assert_close(got, expected, tolerance);
    }
}

#[track_caller]
pub fn message<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

pub fn both_storages<T: Time>(chain: &MarkovChain<T>) -> [MarkovChain<T>; 2] {
    [chain.to_dense().unwrap(), chain.to_sparse()]
}

pub fn weather() -> Chain {
    Chain::from_rows(&[[0.4, 0.6], [0.2, 0.8]]).unwrap()
}

pub fn flip() -> Chain {
    Chain::from_rows(&[[0.0, 1.0], [1.0, 0.0]]).unwrap()
}

/// A walk on a box, with the chances of moving up and down along each axis. It stays put at walls.
pub fn lattice(sides: &[usize], moves: &[(f64, f64)]) -> Chain {
    let states = sides.iter().product();
    let from = |state: usize| {
        let mut stride = 1;
        sides
            .iter()
            .zip(moves)
            .flat_map(move |(&side, &(up, down))| {
                let (place, step) = (state / stride % side, stride);
                stride *= side;
                let above = if place + 1 < side {
                    state + step
                } else {
                    state
                };
                [
                    (state, above, up),
                    (state, if place > 0 { state - step } else { state }, down),
                ]
            })
    };
    Chain::from_triplets(states, (0..states).flat_map(from)).unwrap()
}

pub fn lattice_law(sides: &[usize], moves: &[(f64, f64)]) -> Vec<f64> {
    sides
        .iter()
        .zip(moves)
        .fold(vec![1.0], |law, (&side, &(up, down))| {
            let slope = ((up - down) / down).ln_1p();
            let peak = if slope > 0.0 { side - 1 } else { 0 };
            let total = if slope == 0.0 {
                side as f64
            } else {
                (-slope.abs() * side as f64).exp_m1() / (-slope.abs()).exp_m1()
            };
            let along = (0..side).map(|place| (slope * (place as f64 - peak as f64)).exp() / total);
            along
                .flat_map(|mass| law.iter().map(move |other| mass * other))
                .collect()
        })
}

/// An irreducible chain with random successors and weights.
pub fn random_chain(states: usize, successors: usize, seed: u64) -> Chain {
    let mut rng = SimdRng::seed_from_u64(seed);
    let edges = (0..states * successors).map(|edge| {
        let from = edge / successors;
        let to = if edge % successors == 0 {
            (from + 1) % states
        } else {
            rng.random_range(0..states)
        };
        (from, to, rng.random::<f64>() + 0.01)
    });
    Chain::from_weights(states, edges).unwrap()
}

/// Fails a true law once in a million or so: each count must be within five standard errors.
pub fn agrees_with(draws: impl IntoIterator<Item = usize>, law: &[f64]) -> bool {
    let mut counts = vec![0.0; law.len()];
    draws.into_iter().for_each(|state| counts[state] += 1.0);
    let total: f64 = counts.iter().sum();
    let near = |(count, mass): (&f64, &f64)| {
        (count - total * mass).abs() <= 5.0 * (total * mass * (1.0 - mass)).sqrt()
    };
    total >= 1000.0 && counts.iter().zip(law).all(near)
}
