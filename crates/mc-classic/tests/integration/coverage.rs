//! Error bars against Genz's six families and Keister's integral, over many seeds.

use std::f64::consts::{PI, TAU};

use mc_classic::prelude::*;
use mc_classic::simd::{Real, dispatch, map_lanes, slice};
use serde_json::Value;

use crate::{METHODS, assert_agrees};

struct Case {
    family: String,
    dimension: usize,
    a: Vec<f64>,
    u: Vec<f64>,
    value: f64,
    variance: f64,
}

fn cases() -> Vec<Case> {
    let file: Value = serde_json::from_str(include_str!("../fixtures/integrals.json")).unwrap();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let numbers = |value: &Value| list(value).iter().filter_map(Value::as_f64).collect();
    let case = |case: &Value| Case {
        family: case["family"].as_str().unwrap_or("keister").into(),
        dimension: case["d"].as_u64().unwrap() as usize,
        a: numbers(&case["a"]),
        u: numbers(&case["u"]),
        value: case["value"].as_f64().unwrap(),
        variance: case["variance"].as_f64().unwrap(),
    };
    list(&file["genz"])
        .iter()
        .chain(&list(&file["keister"]))
        .map(case)
        .collect()
}

fn cosines(values: &mut [f64]) {
    dispatch!(simd => map_lanes(simd, values, #[inline(always)] |x| x.sin_cos().1));
}

impl Case {
    /// Folds `term(value, a, u, x)` over the coordinates of each point.
    fn fold(
        &self,
        points: Points<'_>,
        values: &mut [f64],
        start: f64,
        term: impl Fn(f64, f64, f64, f64) -> f64,
    ) {
        values.fill(start);
        for (axis, x) in points.coordinates().enumerate() {
            let (a, u) = (
                self.a.get(axis).map_or(0.0, |a| *a),
                self.u.get(axis).map_or(0.0, |u| *u),
            );
            values
                .iter_mut()
                .zip(x)
                .for_each(|(value, &x)| *value = term(*value, a, u, x));
        }
    }

    fn evaluate(&self, points: Points<'_>, values: &mut [f64]) {
        let linear = |sum, a, _, x| sum + a * x;
        match self.family.as_str() {
            "oscillatory" => {
                self.fold(points, values, TAU * self.u[0], linear);
                cosines(values);
            }
            "product_peak" => {
                self.fold(points, values, 1.0, |product, a, u, x| {
                    product * (a.powi(-2) + (x - u).powi(2))
                });
                values.iter_mut().for_each(|value| *value = value.recip());
            }
            "corner_peak" => {
                self.fold(points, values, 1.0, linear);
                slice::ln(values);
                values
                    .iter_mut()
                    .for_each(|value| *value *= -(self.dimension as f64 + 1.0));
                slice::exp(values);
            }
            "gaussian" => {
                self.fold(points, values, 0.0, |sum, a, u, x| {
                    sum - (a * (x - u)).powi(2)
                });
                slice::exp(values);
            }
            "continuous" => {
                self.fold(points, values, 0.0, |sum, a, u, x| sum - a * (x - u).abs());
                slice::exp(values);
            }
            "discontinuous" => {
                self.fold(points, values, 0.0, linear);
                slice::exp(values);
                for ((value, &x), &y) in values
                    .iter_mut()
                    .zip(points.coordinate(0))
                    .zip(points.coordinate(1))
                {
                    *value *= f64::from((x <= self.u[0]) & (y <= self.u[1]));
                }
            }
            _ => {
                self.fold(points, values, 0.0, |sum, _, _, x| sum + x * x / 2.0);
                values.iter_mut().for_each(|value| *value = value.sqrt());
                cosines(values);
                let scale = PI.powf(self.dimension as f64 / 2.0);
                values.iter_mut().for_each(|value| *value *= scale);
            }
        }
    }

    fn run<'a>(&self, integrand: impl Integrand + 'a) -> MonteCarlo<'a> {
        match self.family.as_str() {
            "keister" => {
                MonteCarlo::under(Independent::new(StandardNormal, self.dimension), integrand)
            }
            _ => MonteCarlo::over(&vec![(0.0, 1.0); self.dimension], integrand),
        }
    }

    fn plain(&self) -> MonteCarlo<'_> {
        self.run(integrand::from_block_fn(
            self.dimension,
            |points, values| self.evaluate(points, values),
        ))
    }

    fn controlled(&self) -> MonteCarlo<'_> {
        let known = if self.family == "keister" {
            0.0
        } else {
            self.dimension as f64 / 2.0
        };
        self.run(WithSum(self)).controls(&[known])
    }

    fn is_tame(&self) -> bool {
        ["oscillatory", "product_peak", "gaussian", "keister"].contains(&self.family.as_str())
    }
}

/// A case with the sum of the coordinates as a control.
struct WithSum<'a>(&'a Case);

impl Integrand for WithSum<'_> {
    type Workspace = ();

    fn dimension(&self) -> usize {
        self.0.dimension
    }

    fn outputs(&self) -> usize {
        2
    }

    fn workspace(&self) {}

    fn evaluate(&self, (): &mut (), points: Points<'_>, values: &mut [f64]) -> Result<(), Failure> {
        let (values, sums) = values.split_at_mut(points.len());
        self.0.evaluate(points, values);
        self.0.fold(points, sums, 0.0, |sum, _, _, x| sum + x);
        Ok(())
    }
}

#[derive(Debug)]
struct Record {
    /// The share of runs whose interval covers the truth or that warn.
    honest: f64,
    warned: f64,
    /// The root mean square of the reported errors over that of the true ones.
    error_ratio: f64,
}

fn record(exact: f64, runs: u64, run: impl Fn(u64) -> Estimate) -> Record {
    let (mut honest, mut warned, mut reported, mut actual) = (0.0, 0.0, 0.0, 0.0);
    for estimate in (0..runs).map(run) {
        let ((low, high), warns) = (estimate.interval(), !estimate.warnings().is_empty());
        honest += f64::from(warns || (low..=high).contains(&exact));
        warned += f64::from(warns);
        reported += estimate.standard_error().powi(2);
        actual += (estimate.value() - exact).powi(2);
    }
    Record {
        honest: honest / runs as f64,
        warned: warned / runs as f64,
        error_ratio: (reported / actual).sqrt(),
    }
}

/// Holds one way of running to its promises, at the default size and when stopped by a tolerance.
fn assert_honest(name: &str, make: impl Fn(&Case) -> MonteCarlo<'_>) {
    let mut faults = Vec::new();
    for to_tolerance in [false, true] {
        let mut overall = 0.0;
        for (number, case) in cases().iter().enumerate() {
            // What the default size reaches, loosened so that runs stop after a few checks.
            let tolerance = 6.0 * make(case).seed(u64::MAX).run().unwrap().standard_error();
            let record = record(case.value, 1000, |seed| {
                let run = make(case).seed(1000 * number as u64 + seed).threads(1);
                if to_tolerance {
                    run.absolute_tolerance(tolerance)
                } else {
                    run
                }
                .run()
                .unwrap()
            });
            let line = format!(
                "{name} {} {} to_tolerance={to_tolerance} {record:.3?}",
                case.family, case.dimension
            );
            println!("{line}");
            if record.honest < 0.9
                || !(1.0 / 1.5..=1.5).contains(&record.error_ratio)
                || (case.is_tame() && record.warned > 0.01)
            {
                faults.push(line);
            }
            overall += record.honest / 20.0;
        }
        println!("{name} overall to_tolerance={to_tolerance} {overall:.4}");
        if overall < 0.94 {
            faults.push(format!("{overall} overall"));
        }
    }
    assert_eq!(faults, [""; 0]);
}

macro_rules! honest {
    ($($name:ident: $make:expr,)*) => {$(
        #[test]
        #[ignore = "40,000 runs"]
        fn $name() {
            assert_honest(stringify!($name), $make);
        }
    )*};
}

honest! {
    plain_intervals: Case::plain,
    antithetic_intervals: |case| case.plain().antithetic(),
    controlled_intervals: Case::controlled,
    sobol_intervals: |case| case.plain().method(Method::Sobol),
    latin_intervals: |case| case.plain().method(Method::LatinHypercube),
    stratified_intervals: |case| case.plain().method(Method::Stratified),
}

#[test]
fn every_method_finds_every_integral() {
    for case in cases() {
        let cap = 2.0 * (case.variance / 65_536.0).sqrt();
        for run in METHODS
            .map(|method| case.plain().method(method))
            .into_iter()
            .chain([case.controlled()])
        {
            assert_agrees(&run.run().unwrap(), case.value, cap);
        }
    }
}

#[test]
fn the_coverage_check_catches_an_error_bar_that_is_too_small() {
    let case = &cases()[0];
    let run = |seed| {
        case.plain()
            .evaluations(500)
            .seed(seed)
            .threads(1)
            .run()
            .unwrap()
    };
    assert!(record(case.value, 1000, run).honest > 0.92);
    let shrunk =
        |estimate: Estimate| Estimate::new(estimate.value(), estimate.standard_error() / 1.5, 500);
    assert!(record(case.value, 1000, |seed| shrunk(run(seed))).honest < 0.9);
}
