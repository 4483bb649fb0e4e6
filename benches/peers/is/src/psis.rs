//! Pareto smoothing of 500 sets of 4,000 weights.

use harness::{Better, Python, json, race, report, timed};
use mc_is::prelude::*;

const SETS: usize = 500;
const DRAWS: usize = 4000;

pub fn compare(python: &mut Python) {
    // Log weights with tails from light to heavy.
    let mut sets = vec![vec![0.0; DRAWS]; SETS];
    for (index, set) in sets.iter_mut().enumerate() {
        let spread = Normal::new(0.0, 0.2 + 3.0 * index as f64 / SETS as f64).unwrap();
        spread.fill(&mut SimdRng::stream(1, &[index as u64]), set);
    }
    python.call("keep_log_weights", json!({ "sets": sets }));
    let smooth = |(set, logs): (&Vec<f64>, &mut Vec<f64>)| {
        let weights = Weights::new(&set[..]).unwrap().smoothed();
        let shape = weights.pareto_k().unwrap();
        *logs = weights.into_normalised_logs();
        shape
    };
    // Each round replaces the results of the one before.
    let mut smoothed = vec![Vec::new(); SETS];
    let shapes: Vec<f64> = sets.iter().zip(&mut smoothed).map(smooth).collect();
    let expected: Vec<_> = smoothed.iter().cloned().zip(shapes).collect();
    let [ours, peer] = race([
        &mut |_| {
            timed(|| {
                sets.iter()
                    .zip(&mut smoothed)
                    .map(smooth)
                    .collect::<Vec<_>>()
            })
            .0
        },
        &mut |_| {
            let (seconds, answer) = python.call("smooth", json!({}));
            let [shapes, largest]: [Vec<f64>; 2] = serde_json::from_value(answer).unwrap();
            for (index, (logs, shape)) in expected.iter().enumerate() {
                let most = logs.iter().copied().fold(f64::MIN, f64::max);
                assert!(
                    (shape - shapes[index]).abs() < 1e-9 && (most - largest[index]).abs() < 1e-9
                );
            }
            seconds
        },
    ]);
    report("psis", ours * 1e3, peer * 1e3, "ms", "ArviZ", Better::Lower);
}
