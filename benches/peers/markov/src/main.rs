//! Stationary laws and simulation, beside QuantEcon and SciPy.

use std::cell::RefCell;
use std::fs::File;
use std::path::PathBuf;

use harness::{Better, Python, Value, json, race, report, timed, wanted};
use mc_markov::ndarray::{Array2, Axis};
use mc_markov::rng::RngExt;
use mc_markov::{Chain, Format, Method, SeedableRng, SimdRng};

fn main() {
    let python = RefCell::new(Python::start(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/chains.py"
    )));
    let call = |function: &str, arguments| python.borrow_mut().call(function, arguments);
    if wanted("stationary-dense") {
        stationary_dense(&call);
    }
    if wanted("stationary-sparse") {
        stationary_sparse(&call);
    }
    if wanted("chain-simulate") {
        let cases = [10, 1000].map(|states| (states, simulate(&call, states)));
        for (states, [ours, peer]) in cases {
            eprintln!("chain-simulate, {states} states: {ours:.2} against {peer:.2} ns a step");
        }
        let ratio = |(_, [ours, peer]): &(usize, [f64; 2])| peer / ours;
        let (states, [ours, peer]) = if ratio(&cases[0]) < ratio(&cases[1]) {
            cases[0]
        } else {
            cases[1]
        };
        report(
            "chain-simulate",
            ours,
            peer,
            "ns/step",
            &format!("QuantEcon, {states} states"),
            Better::Lower,
        );
    }
}

type Call<'a> = &'a dyn Fn(&str, Value) -> (f64, Value);

fn stationary_dense(call: Call<'_>) {
    let chain = random_dense(2000);
    let (file, law) = (Saved::new(&chain), chain.stationary().unwrap());
    assert!(worst_error(&chain.evolve(&law, 1).unwrap(), &law) < 1e-12);
    let [ours, peer] = race([
        &mut |_| time_stationary(chain.to_dense().unwrap(), &law),
        &mut |_| {
            let (seconds, answer) = call("stationary_dense", json!({"path": file.0}));
            assert!(worst_error(&numbers(&answer), &law) < 1e-10);
            seconds
        },
    ]);
    report(
        "stationary-dense",
        1e3 * ours,
        1e3 * peer,
        "ms",
        "QuantEcon gth_solve",
        Better::Lower,
    );
}

fn stationary_sparse(call: Call<'_>) {
    const SIDE: usize = 300;
    let (up, down) = ([0.2, 0.15], [0.3, 0.35]);
    let moves = (0..SIDE * SIDE).flat_map(|state| {
        [(0, 1), (1, SIDE)]
            .into_iter()
            .flat_map(move |(axis, stride)| {
                let place = state / stride % SIDE;
                let above = if place + 1 < SIDE {
                    state + stride
                } else {
                    state
                };
                let below = if place > 0 { state - stride } else { state };
                [(state, above, up[axis]), (state, below, down[axis])]
            })
    });
    let chain = Chain::from_triplets(SIDE * SIDE, moves).unwrap();
    let along = |axis: usize, place: usize| {
        let ratio: f64 = up[axis] / down[axis];
        ratio.powi(place as i32) * (1.0 - ratio) / (1.0 - ratio.powi(SIDE as i32))
    };
    let law: Vec<f64> = (0..SIDE * SIDE)
        .map(|state| along(0, state % SIDE) * along(1, state / SIDE))
        .collect();
    let file = Saved::new(&chain);
    // SciPy is held only to an absolute error, and gets the quicker of its orderings.
    let scipy = |ordering: &str| {
        let (seconds, answer) = call(
            "stationary_sparse",
            json!({"path": file.0, "pinned": 0, "ordering": ordering}),
        );
        assert!(
            numbers(&answer)
                .iter()
                .zip(&law)
                .all(|(got, exact)| (got - exact).abs() < 1e-10)
        );
        seconds
    };
    let [ours, default, symmetric] = race([
        &mut |_| time_stationary(chain.to_sparse(), &law),
        &mut |_| scipy("COLAMD"),
        &mut |_| scipy("MMD_AT_PLUS_A"),
    ]);
    report(
        "stationary-sparse",
        1e3 * ours,
        1e3 * default.min(symmetric),
        "ms",
        "SciPy spsolve",
        Better::Lower,
    );
}

/// Takes a fresh chain, so that finding its classes is timed too.
fn time_stationary(chain: Chain, expected: &[f64]) -> f64 {
    let chain = chain.with_threads(1).unwrap();
    let (seconds, law) = timed(|| chain.stationary().unwrap());
    assert!(law.method == Method::Elimination && worst_error(&law, expected) < 1e-10);
    seconds
}

/// Nanoseconds for each step of one path. Both sides build their tables in the warm-up round.
fn simulate(call: Call<'_>, states: usize) -> [f64; 2] {
    const STEPS: usize = 10_000_000;
    let chain = random_dense(states);
    let file = Saved::new(&chain);
    let values: Vec<f64> = (0..states).map(|state| state as f64).collect();
    let exact: f64 = chain
        .stationary()
        .unwrap()
        .iter()
        .zip(&values)
        .map(|(mass, value)| mass * value)
        .sum();
    let error = (chain.asymptotic_variance(&values).unwrap() / STEPS as f64).sqrt();
    let checked = |seconds: f64, mean: f64| {
        assert!((mean - exact).abs() < 5.0 * error);
        1e9 * seconds / STEPS as f64
    };
    race([
        &mut |seed| {
            let (seconds, path) = timed(|| {
                chain
                    .simulate(0, STEPS)
                    .seed(seed)
                    .threads(1)
                    .run()
                    .unwrap()
            });
            checked(
                seconds,
                path.iter().sum::<usize>() as f64 / path.len() as f64,
            )
        },
        &mut |seed| {
            let (seconds, mean) = call(
                "simulate",
                json!({"path": file.0, "steps": STEPS, "seed": seed}),
            );
            checked(seconds, mean.as_f64().unwrap())
        },
    ])
}

fn random_dense(states: usize) -> Chain {
    let mut rng = SimdRng::seed_from_u64(1);
    let weights = Array2::from_shape_simple_fn((states, states), || rng.random::<f64>());
    Chain::from_array(&weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))).unwrap()
}

fn numbers(answer: &Value) -> Vec<f64> {
    answer
        .as_array()
        .unwrap()
        .iter()
        .map(|number| number.as_f64().unwrap())
        .collect()
}

fn worst_error(got: &[f64], expected: &[f64]) -> f64 {
    assert!(got.len() == expected.len() && got.iter().all(|mass| mass.is_finite()));
    got.iter()
        .zip(expected)
        .map(|(got, expected)| (got / expected - 1.0).abs())
        .fold(0.0, f64::max)
}

/// A chain in a temporary file, for the peer to read.
struct Saved(PathBuf);

impl Saved {
    fn new(chain: &Chain) -> Self {
        let name = format!("peers-markov-{}-{}.mtx", std::process::id(), chain.states());
        let path = std::env::temp_dir().join(name);
        chain
            .write(File::create_new(&path).unwrap(), Format::MatrixMarket)
            .unwrap();
        Self(path)
    }
}

impl Drop for Saved {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
