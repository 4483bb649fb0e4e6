//! The time that VEGAS takes to reach an error of 0.1% in 8 dimensions, on the worst of three
//! integrands.

use std::f64::consts::PI;

use harness::{Better, Python, json, median, report, timed};
use mc_is::classic::simd::slice;
use mc_is::prelude::*;
use mc_is::special::normal_cdf;

use crate::squared_error;

const EVALUATIONS: u64 = 1_000_000;
const RUNS: u64 = 24;

/// Adds each point's squared distance from the point with every coordinate at `centre`.
fn add_distances(points: Points<'_>, centre: f64, sums: &mut [f64]) {
    for coordinate in points.coordinates() {
        sums.iter_mut()
            .zip(coordinate)
            .for_each(|(sum, x)| *sum += (x - centre) * (x - centre));
    }
}

fn peak(points: Points<'_>, centre: f64, values: &mut [f64]) {
    add_distances(points, centre, values);
    values.iter_mut().for_each(|value| *value *= -100.0);
    slice::exp(values);
}

fn two_peaks(points: Points<'_>, values: &mut [f64]) {
    let mut other = vec![0.0; values.len()];
    peak(points, 1.0 / 3.0, values);
    peak(points, 2.0 / 3.0, &mut other);
    values
        .iter_mut()
        .zip(other)
        .for_each(|(value, other)| *value += other);
}

fn ball(points: Points<'_>, values: &mut [f64]) {
    add_distances(points, 0.5, values);
    values
        .iter_mut()
        .for_each(|value| *value = f64::from(*value < 0.16));
}

type Batch = fn(Points<'_>, &mut [f64]);

pub fn compare(python: &mut Python) {
    let inside = |centre: f64| {
        normal_cdf((1.0 - centre) * 200f64.sqrt()) - normal_cdf(-centre * 200f64.sqrt())
    };
    let mass = |centre: f64| (PI / 100.0).powi(4) * inside(centre).powi(8);
    let problems: [(_, Batch, _); 3] = [
        (
            "peak",
            |points, values| peak(points, 0.5, values),
            mass(0.5),
        ),
        ("two_peaks", two_peaks, 2.0 * mass(1.0 / 3.0)),
        ("ball", ball, PI.powi(4) / 24.0 * 0.4f64.powi(8)),
    ];
    let times = problems.map(|(name, function, exact)| {
        let mut runs = [Vec::new(), Vec::new()];
        for seed in 0..RUNS {
            let run = Vegas::new(&[(0.0, 1.0); 8], integrand::from_block_fn(8, function));
            runs[0].push(timed(|| {
                run.evaluations(EVALUATIONS)
                    .seed(seed)
                    .threads(1)
                    .run()
                    .unwrap()
                    .estimate
                    .value()
            }));
            let (seconds, value) = python.call(
                "integrate",
                json!({ "name": name, "evaluations": EVALUATIONS, "seed": seed }),
            );
            runs[1].push((seconds, value.as_f64().unwrap()));
        }
        runs.map(|runs| {
            let (seconds, values): (Vec<f64>, Vec<f64>) = runs.into_iter().unzip();
            let (milliseconds, error) = (median(seconds) * 1e3, squared_error(&values, exact));
            assert!(error < 1e-3, "{name} is wrong");
            eprintln!(
                "vegas: {name} takes {milliseconds:.1} ms for an error of {:.2e}",
                error.sqrt()
            );
            milliseconds * error / 1e-6
        })
    });
    let [ours, peer] = times
        .into_iter()
        .min_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])))
        .unwrap();
    report("vegas", ours, peer, "ms to 0.1%", "vegas", Better::Lower);
}
