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
    let chosen = std::env::var("MC_ROWS").unwrap_or_default();
    if !name.contains(&chosen) {
        return;
    }
    // A row that is named in full runs long enough to profile.
    let round = if name == chosen { 0.1 } else { 0.02 };
    let (found, expected) = (ours(), hand());
    assert!(
        (found - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{name}: {found}, but the loop gives {expected}"
    );
    let (ours_once, hand_once) = (timed(&mut ours).0, timed(&mut hand).0);
    let [ours, hand] = race([
        &mut |_| microseconds(round / ours_once, &mut ours),
        &mut |_| microseconds(round / hand_once, &mut hand),
    ]);
    report(name, ours, hand, "µs", "hand loop", Better::Lower);
}

/// The mean time of about so many `calls`.
fn microseconds(calls: f64, work: &mut impl FnMut() -> f64) -> f64 {
    let calls = calls.ceil().min(1e6);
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
