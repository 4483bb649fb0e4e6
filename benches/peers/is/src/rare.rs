//! Evaluations × squared relative error on three rare events. Nothing is timed.

use harness::{Better, Python, json, report};
use mc_is::prelude::*;

use crate::squared_error;

const EVALUATIONS: u64 = 100_000;
const RUNS: u64 = 20;

fn four_branch(x: &[f64]) -> f64 {
    let (u, v) = ((x[0] + x[1]) / 2f64.sqrt(), (x[0] - x[1]) / 2f64.sqrt());
    (5.0 + 0.2 * v * v - u.abs()).min(5.25 - v.abs())
}

type LimitState = fn(&[f64]) -> f64;

pub fn compare(python: &mut Python) {
    let problems: [(_, _, LimitState, _); 3] = [
        (
            "normal_sum",
            100,
            |x| 60.0 - x.iter().sum::<f64>(),
            9.865_876_450_376_98e-10,
        ),
        ("four_branch", 2, four_branch, 4.771_136_955_820_138e-7),
        (
            "paraboloid",
            10,
            |x| 4.0 + 0.25 * x[1..].iter().map(|x| x * x).sum::<f64>() - x[0],
            1.460_264_508_373_774e-7,
        ),
    ];
    let (mut ours, mut peer) = (1.0, 1.0);
    for (name, dimension, limit_state, exact) in problems {
        let cost = |method: &str, runs: Vec<(f64, f64)>| {
            let (values, calls): (Vec<f64>, Vec<f64>) = runs.into_iter().unzip();
            let (calls, error) = (
                calls.iter().sum::<f64>() / RUNS as f64,
                squared_error(&values, exact),
            );
            eprintln!(
                "rare-event: {name} by {method} has an error of {:.4} from {calls:.0} evaluations",
                error.sqrt()
            );
            calls * error
        };
        let run = |seed| {
            let event = rare_event(Independent::new(StandardNormal, dimension), limit_state);
            let estimate = event
                .evaluations(EVALUATIONS)
                .seed(seed)
                .threads(1)
                .run()
                .unwrap()
                .estimate;
            (estimate.value(), estimate.evaluations() as f64)
        };
        ours *= cost("mc-is", (0..RUNS).map(run).collect());
        let theirs = ["subset", "cross-entropy"].map(|method| {
            let arguments =
                json!({ "name": name, "method": method, "evaluations": EVALUATIONS, "runs": RUNS });
            cost(
                method,
                serde_json::from_value(python.call("rare_event", arguments).1).unwrap(),
            )
        });
        peer *= theirs.into_iter().fold(f64::INFINITY, f64::min);
    }
    report(
        "rare-event",
        ours.cbrt(),
        peer.cbrt(),
        "evaluations × error²",
        "OpenTURNS",
        Better::Lower,
    );
}
