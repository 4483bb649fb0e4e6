//! Small chains solved in rational arithmetic, through both kinds of storage.

use mc_markov::{Chain, Error};
use serde_json::{Value, json};

use crate::common::{assert_close, both_storages};

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        other => other.as_f64().into_iter().collect(),
    }
}

fn for_each_chain(check: impl Fn(&Chain, &Value)) {
    let file: Value = serde_json::from_str(include_str!("../fixtures/exact_chains.json")).unwrap();
    for case in file["cases"].as_array().unwrap() {
        let rows: Vec<Vec<f64>> = case["p"].as_array().unwrap().iter().map(numbers).collect();
        for chain in both_storages(&Chain::from_rows(&rows).unwrap()) {
            println!("{}, sparse: {}", case["name"], chain.is_sparse());
            check(&chain, case);
        }
    }
}

/// Compares with the expected numbers, if the case has any.
#[track_caller]
fn relative<I: IntoIterator<Item = f64>>(
    expected: &Value,
    tolerance: f64,
    got: impl FnOnce() -> I,
) {
    if expected.is_null() {
        return;
    }
    let (got, expected): (Vec<f64>, _) = (got().into_iter().collect(), numbers(expected));
    assert_eq!(got.len(), expected.len());
    for (got, expected) in got.into_iter().zip(expected) {
        if expected == 0.0 {
            assert!(got.abs() <= 1e-12, "got {got:e}, expected 0");
        } else {
            assert_close(got, expected, tolerance);
        }
    }
}

#[test]
fn classes_and_periods() {
    for_each_chain(|chain, case| {
        let classes = chain.classes();
        assert_eq!(
            classes.iter().map(|class| class.states).collect::<Value>(),
            case["communicating_classes"]
        );
        assert_eq!(
            classes
                .closed()
                .map(|class| class.states)
                .collect::<Value>(),
            case["recurrent_classes"]
        );
        assert_eq!(
            classes
                .closed()
                .map(|class| class.period)
                .collect::<Value>(),
            case["periods"]
        );
        assert_eq!(
            json!(classes.is_irreducible().then(|| chain.is_reversible())),
            case["reversible"]
        );
    });
}

#[test]
fn stationary_laws() {
    for_each_chain(|chain, case| {
        let laws = chain.stationary_laws().unwrap();
        relative(&case["stationary"], 1e-12, || {
            laws.iter().flat_map(|law| law.values)
        });
    });
}

#[test]
fn times_and_variances() {
    for_each_chain(|chain, case| {
        let states = chain.states();
        relative(&case["mean_first_passage"], 1e-10, || {
            chain.mean_first_passage_times().unwrap()
        });
        relative(&case["mean_first_passage"], 1e-10, || {
            (0..states * states).map(|at| chain.hitting_times(&[at % states]).unwrap()[at / states])
        });
        let index: Vec<f64> = (0..states).map(|state| state as f64).collect();
        relative(&case["asymptotic_variance"], 1e-10, || {
            [chain.asymptotic_variance(&index).unwrap()]
        });
        relative(&case["absorption_probability"], 1e-10, || {
            chain.absorption_probabilities().unwrap().values
        });
        relative(&case["absorption_time"], 1e-10, || {
            chain.absorption_times().unwrap().values
        });
    });
}

#[test]
fn distances_and_mixing_times() {
    for_each_chain(|chain, case| {
        for (steps, expected) in numbers(&case["tv"]).into_iter().enumerate() {
            assert!((chain.distance_curve(20).unwrap()[steps] - expected).abs() <= 1e-13);
            assert!((chain.distance_at(steps as u64).unwrap() - expected).abs() <= 1e-13);
        }
        match (chain.mixing_time(0.25), case["mixing_time"].as_f64()) {
            (Ok(got), Some(expected)) => assert_close(got as f64, expected, 1e-10),
            (Err(Error::Periodic { .. } | Error::NotUnique { .. }), None) => {}
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn the_geometric_bound_holds() {
    for_each_chain(|chain, case| {
        let Ok(bound) = chain.geometric_bound() else {
            return assert!(case["mixing_time"].is_null());
        };
        assert!(bound.ratio > 0.0 && bound.ratio < 1.0);
        for steps in (0..40).chain((6..50).map(|power| 1 << power)) {
            assert!(chain.distance_at(steps).unwrap() <= bound.at(steps) + 1e-14);
        }
    });
}

#[test]
fn spectra() {
    for_each_chain(|chain, case| {
        let spectrum = chain.spectrum().unwrap();
        assert!(spectrum.error < 1e-12);
        assert!((spectrum.second_modulus - case["slem"].as_f64().unwrap_or(0.0)).abs() <= 1e-12);
        relative(&case["absolute_gap"], 1e-9, || [spectrum.gap]);
    });
}
