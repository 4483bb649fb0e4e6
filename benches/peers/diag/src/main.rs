//! The summary of 4 chains × 1,000 draws × 500 parameters, beside ArviZ's.

use std::cell::RefCell;

use harness::{Better, Python, json, race, report, timed, wanted};
use mc_diag::ndarray::Array3;
use mc_diag::{Draws, Row};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const SHAPE: [usize; 3] = [4, 1000, 500];

/// Stationary autoregressions, with correlations from −0.5 to 0.99.
fn autoregressions() -> Array3<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut array = Array3::from_shape_simple_fn(SHAPE, || rng.sample(StandardNormal));
    for (chain, draw, parameter) in mc_diag::ndarray::indices((SHAPE[0], SHAPE[1] - 1, SHAPE[2])) {
        let rho = -0.5 + 1.49 * parameter as f64 / (SHAPE[2] - 1) as f64;
        let (last, noise) = (
            array[[chain, draw, parameter]],
            array[[chain, draw + 1, parameter]],
        );
        array[[chain, draw + 1, parameter]] = rho * last + (1.0 - rho * rho).sqrt() * noise;
    }
    array
}

/// The columns of ArviZ's table. Ours has three quantiles and the warnings besides.
fn columns(row: &Row) -> [f64; 9] {
    let (low, high) = row.hdi_94.expect("the draws are finite");
    [
        row.mean,
        row.sd,
        Ok(low),
        Ok(high),
        row.mcse_mean,
        row.mcse_sd,
        row.ess_bulk,
        row.ess_tail,
        row.rhat,
    ]
    .map(|value| value.expect("the chains move"))
}

fn main() {
    if !wanted("summary") {
        return;
    }
    let array = autoregressions();
    let path = std::env::temp_dir().join(format!("mc-summary-{}", std::process::id()));
    let bytes: Vec<u8> = array.iter().flat_map(|value| value.to_ne_bytes()).collect();
    std::fs::write(&path, bytes).expect("the temporary folder is writable");

    // Our time includes copying the array into `Draws`.
    let summarise = || {
        let names = (1..=SHAPE[2]).map(|index| format!("x[{index}]"));
        let draws = Draws::from_array(names, array.view()).expect("the names differ");
        draws.summary_on(1).expect("one thread is allowed")
    };
    let answer = summarise();
    let python = RefCell::new(Python::start(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/arviz_summary.py"
    )));
    let arviz = |numba: bool| {
        let arguments = json!({"path": path, "shape": SHAPE, "numba": numba});
        let (seconds, table) = python.borrow_mut().call("summary", arguments);
        for (index, row) in answer.rows().iter().enumerate() {
            for (column, ours) in columns(row).into_iter().enumerate() {
                let peer = table[index][column].as_f64().expect("ArviZ gives a number");
                assert!(
                    (ours - peer).abs() <= 1e-9 * peer.abs(),
                    "{}, column {column}: {ours} for {peer}",
                    row.name
                );
            }
        }
        seconds
    };
    let [ours, plain, compiled] = race([
        &mut |_| timed(summarise).0,
        &mut |_| arviz(false),
        &mut |_| arviz(true),
    ]);
    std::fs::remove_file(&path).expect("the file is ours");

    let peer = if compiled < plain {
        "ArviZ with Numba"
    } else {
        "ArviZ"
    };
    report(
        "summary",
        ours,
        plain.min(compiled),
        "s",
        peer,
        Better::Lower,
    );
}
