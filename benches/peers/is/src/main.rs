//! Importance sampling beside rand_distr, ArviZ, vegas and OpenTURNS.

mod ball;
mod psis;
mod rare;
mod vegas;

use harness::{Python, wanted};

fn main() {
    if wanted("ball-volume") {
        ball::compare("ball-volume", 1);
    }
    if wanted("ball-volume-threads") {
        ball::compare("ball-volume-threads", rayon::current_num_threads());
    }
    let cases: [(_, fn(&mut Python)); 3] = [
        ("psis", psis::compare),
        ("vegas", vegas::compare),
        ("rare-event", rare::compare),
    ];
    for (case, compare) in cases {
        if wanted(case) {
            compare(&mut Python::start(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/peers.py"
            )));
        }
    }
}

/// The mean squared error of `values`, relative to `exact`.
fn squared_error(values: &[f64], exact: f64) -> f64 {
    values
        .iter()
        .map(|value| (value / exact - 1.0).powi(2))
        .sum::<f64>()
        / values.len() as f64
}
