//! Agreement with values that ArviZ 0.23.4 computed.

use mc_diag::{Trace, Undefined, autocorrelation, bfmi};
use serde_json::Value;

fn reference() -> Value {
    serde_json::from_str(include_str!("../fixtures/diagnostics.json")).unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    value
        .as_array()
        .unwrap()
        .iter()
        .map(|number| number.as_f64().unwrap())
        .collect()
}

fn matrix(value: &Value) -> Vec<Vec<f64>> {
    value.as_array().unwrap().iter().map(numbers).collect()
}

#[test]
fn every_statistic_matches_arviz() {
    let reference = reference();
    for case in reference["cases"].as_array().unwrap() {
        let name = &case["name"];
        let tolerance = if name == "offset_1e9" { 1e-5 } else { 1e-9 };
        let check = |key: &str, got: Result<f64, Undefined>, expected: &Value| {
            let Some(expected) = expected.as_f64() else {
                return assert_eq!(got, Err(Undefined::OneChain), "{name} {key}");
            };
            let allowed = if expected == 0.0 {
                1e-12
            } else {
                tolerance * expected.abs()
            };
            let got = got.unwrap();
            assert!(
                (got - expected).abs() <= allowed,
                "{name} {key}: {got} for {expected}"
            );
        };
        let chains = matrix(&case["draws"]);
        let trace = Trace::new(&chains);
        for (key, got) in [
            ("mean", trace.mean()),
            ("sd", trace.sd()),
            ("rhat_rank", trace.rhat()),
            ("rhat_split", trace.rhat_split()),
            ("ess_bulk", trace.ess_bulk()),
            ("ess_tail", trace.ess_tail()),
            ("ess_mean", trace.ess_mean()),
            ("mcse_mean", trace.mcse_mean()),
            ("mcse_sd", trace.mcse_sd()),
        ] {
            check(key, got, &case[key]);
        }
        for (index, probability) in numbers(&reference["probs"]).into_iter().enumerate() {
            for (key, got) in [
                ("quantile", trace.quantile(probability)),
                ("ess_quantile", trace.ess_quantile(probability)),
                ("mcse_quantile", trace.mcse_quantile(probability)),
            ] {
                check(key, got, &case[key][index]);
            }
        }
        for (key, probability) in [("hdi_50", 0.5), ("hdi_94", 0.94)] {
            let (low, high) = trace.hdi(probability).unwrap();
            assert_eq!([low, high], numbers(&case[key])[..], "{name} {key}");
        }
        let (got, expected) = (
            autocorrelation(&chains[0], 10).unwrap(),
            numbers(&case["autocorr"]),
        );
        assert_eq!(got.len(), expected.len(), "{name}");
        for (got, expected) in got.iter().zip(expected) {
            assert!(
                (got - expected).abs() <= tolerance,
                "{name} autocorr: {got} for {expected}"
            );
        }
    }
}

#[test]
fn bfmi_matches_arviz() {
    let case = &reference()["bfmi"];
    for (energy, expected) in matrix(&case["energy"]).iter().zip(numbers(&case["bfmi"])) {
        crate::assert_close(bfmi(energy).unwrap(), expected, 1e-9);
    }
}
