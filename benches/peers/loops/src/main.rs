//! The work on which a bare hand loop comes nearest, beside that loop.
//!
//! The loops use this library's generator and variates, so a row shows only the cost of the layer
//! above. `MC_ROWS` keeps the rows whose names contain it.

mod classic;
mod diag;
mod markov;
mod mcmc;
mod model;

use std::hint::black_box;

use harness::{Better, race, report, timed, wanted};

fn main() {
    let cases: [(_, fn()); 5] = [
        ("loops-classic", classic::compare),
        ("loops-markov", markov::compare),
        ("loops-diag", diag::compare),
        ("loops-model", model::compare),
        ("loops-mcmc", mcmc::compare),
    ];
    for (case, compare) in cases {
        if wanted(case) {
            compare();
        }
    }
}

/// The tolerance for two results that differ by rounding alone.
const ROUNDING: f64 = 1e-9;

/// Prints a row. Each side returns one figure of its result, and the two must agree within
/// `tolerance`, which is relative for a figure above 1.
fn row(name: &str, tolerance: f64, mut ours: impl FnMut() -> f64, mut hand: impl FnMut() -> f64) {
    if !name.contains(&std::env::var("MC_ROWS").unwrap_or_default()) {
        return;
    }
    let ((ours_once, found), (hand_once, expected)) = (timed(&mut ours), timed(&mut hand));
    assert!(
        (found - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{name}: {found}, but the loop gives {expected}"
    );
    let [ours, hand] = race([&mut |_| microseconds(ours_once, &mut ours), &mut |_| {
        microseconds(hand_once, &mut hand)
    }]);
    report(name, ours, hand, "µs", "hand loop", Better::Lower);
}

/// The mean time of some calls, given that the first took `once` seconds.
fn microseconds(once: f64, work: &mut impl FnMut() -> f64) -> f64 {
    const ROUND: f64 = 0.02;
    let calls = (ROUND / once.max(1e-7)).ceil();
    let (seconds, ()) = timed(|| {
        for _ in 0..calls as usize {
            black_box(work());
        }
    });
    1e6 * seconds / calls
}

/// Passes on a figure of `result`, all of which must have been computed.
fn figure<T>(result: T, read: impl FnOnce(&T) -> f64) -> f64 {
    read(black_box(&result))
}
