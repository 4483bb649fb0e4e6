use std::collections::HashSet;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use mc_classic::prelude::*;
use mc_classic::simd::{at_each_level, exp};

use crate::METHODS;

fn runs() -> Vec<MonteCarlo<'static>> {
    let bounds = [(0.0, 1.0), (1.0, f64::INFINITY), (-1.0, 1.0)];
    let mut runs: Vec<_> = METHODS
        .iter()
        .map(|&method| integrate(&bounds, |x| exp(x[0] * x[2] - x[1])).method(method))
        .collect();
    let paths = || Brownian::new(&[0.1, 0.2, 0.4, 0.8, 1.0]).unwrap();
    runs.push(expect(paths(), |w| exp(w[2] + w[4])).relative_tolerance(0.02));
    runs.push(
        expect(paths(), |w| exp(w[2] + w[4]))
            .method(Method::Sobol)
            .antithetic(),
    );
    runs.push(simulate(|rng| rng.random::<f64>() * rng.random::<f64>()));
    runs.into_iter()
        .map(|run| run.evaluations(100_001).seed(9))
        .collect()
}

#[test]
fn pinned_outputs_hold_on_any_threads_and_level() {
    let on = |threads| {
        runs()
            .into_iter()
            .map(|run| run.threads(threads).run().unwrap())
            .collect::<Vec<_>>()
    };
    let expected = on(1);
    assert!(
        [on(2), on(7)]
            .into_iter()
            .chain(at_each_level(|| on(2)))
            .all(|estimates| estimates == expected)
    );
    let values: Vec<f64> = expected.iter().map(Estimate::value).collect();
    assert_eq!(
        values,
        [
            0.7777738603811563,
            0.7778830907856036,
            0.778678519113242,
            0.7778034510122793,
            2.9265511999443037,
            3.000907334830825,
            0.25121674239983827
        ]
    );
}

#[test]
fn sixteen_slow_evaluations_use_both_threads_and_no_extra_calls() {
    let callers = Mutex::new(Vec::new());
    let slow = |value: f64| {
        callers.lock().unwrap().push(thread::current().id());
        thread::sleep(Duration::from_millis(20));
        value
    };
    let mut runs =
        Vec::from(METHODS.map(|method| integrate(&[(0.0, 1.0)], |x| slow(x[0])).method(method)));
    runs.push(simulate(|rng| slow(rng.random())));
    for run in runs {
        run.evaluations(16).threads(2).run().unwrap();
        let callers = std::mem::take(&mut *callers.lock().unwrap());
        assert_eq!(
            (callers.len(), callers.iter().collect::<HashSet<_>>().len()),
            (16, 2)
        );
    }
}
