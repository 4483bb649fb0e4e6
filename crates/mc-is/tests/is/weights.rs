//! Weights from any source: smoothing, estimates and resampling.

use mc_is::ndarray::Array2;
use mc_is::prelude::*;
use mc_testing::Stuck;
use quickcheck::{Gen, QuickCheck};
use serde_json::Value;

use crate::support::*;

const NONE: f64 = f64::NEG_INFINITY;
const SCHEMES: [Resampling; 4] = [
    Resampling::Multinomial,
    Resampling::Stratified,
    Resampling::Systematic,
    Resampling::Residual,
];

/// Values from ArviZ 0.23.4.
fn reference() -> Value {
    serde_json::from_str(include_str!("../fixtures/psis.json")).unwrap()
}

/// Uniform draws, weighted towards the density ∝ x^`power`.
fn tilted(seed: u64, count: usize, power: f64) -> (Vec<f64>, Vec<f64>) {
    let mut x = vec![0.0f64; count];
    Open01.fill(&mut SimdRng::seed_from_u64(seed), &mut x);
    let logs = x.iter().map(|x| power * x.ln()).collect();
    (x, logs)
}

#[test]
fn smoothing_matches_arviz() {
    for case in reference()["cases"].as_array().unwrap() {
        let number = |key: &str| case[key].as_f64().unwrap();
        let raw = Weights::new(numbers(&case["log_weights"])).unwrap();
        let raw = raw.with_relative_efficiency(number("r_eff")).unwrap();
        assert_close(raw.ess() / number("ess_raw"), 1.0, 1e-9);
        let smoothed = raw.smoothed();
        assert_close(smoothed.ess() / number("ess_smoothed"), 1.0, 1e-9);
        match case["k_hat"].as_f64() {
            Some(k) => {
                assert_close(smoothed.pareto_k().unwrap(), k, 1e-9);
                assert_eq!(smoothed.warning().is_some(), k > 0.7);
            }
            None => assert_eq!(smoothed.warning(), Some(Warning::TailNotEstimable)),
        }
        for (ours, theirs) in smoothed
            .into_normalised_logs()
            .iter()
            .zip(numbers(&case["smoothed"]))
        {
            assert_close(*ours, theirs, 1e-9);
        }
    }
}

#[test]
fn estimates_match_closed_forms() {
    let (x, logs) = tilted(1, 100_000, 2.0);
    let weights = Weights::new(logs).unwrap();
    assert_agrees(&weights.normaliser(), 1.0 / 3.0, 1e-3);
    assert_close(
        weights.log_normaliser(),
        weights.normaliser().log_value(),
        1e-12,
    );
    assert_agrees(&weights.expectation(&x).unwrap(), 0.75, 1e-3);
    assert_agrees(&weights.quantile(&x, 0.125).unwrap(), 0.5, 2e-3);
    assert_close(weights.ess() / 1e5, 5.0 / 9.0, 0.01);
    assert!(!weights.quantile(&x, 1.0).unwrap().warnings().is_empty());

    let planted = Weights::new(tilted(1, 100_000, 1.9).1).unwrap();
    assert!(!agrees(&planted.expectation(&x).unwrap(), 0.75));
}

#[test]
fn intervals_cover() {
    let mut covered = [0; 3];
    for seed in 0..400 {
        let (x, logs) = tilted(seed, 1000, 2.0);
        let weights = Weights::new(logs).unwrap();
        let cases = [
            (weights.normaliser(), 1.0 / 3.0),
            (weights.expectation(&x).unwrap(), 0.75),
            (weights.quantile(&x, 0.125).unwrap(), 0.5),
        ];
        for (count, (estimate, exact)) in covered.iter_mut().zip(cases) {
            let (low, high) = estimate.interval();
            *count += i32::from((low..=high).contains(&exact));
        }
    }
    // 380 ± 4.4 of 400.
    assert!(
        covered.iter().all(|count| (360..=396).contains(count)),
        "{covered:?}"
    );
}

#[test]
fn a_common_shift_changes_nothing() {
    let (x, logs) = tilted(2, 2000, -0.4);
    let shifted = Weights::new(logs.iter().map(|log| log - 1500.0).collect::<Vec<_>>()).unwrap();
    let weights = Weights::new(logs).unwrap();
    let mean = |weights: &Weights| weights.expectation(&x).unwrap().value();
    assert_close(mean(&shifted), mean(&weights), 1e-12);
    assert_close(shifted.ess(), weights.ess(), 1e-8);
    assert_close(
        shifted.pareto_k().unwrap(),
        weights.pareto_k().unwrap(),
        1e-9,
    );
    assert_close(
        shifted.normaliser().log_value() + 1500.0,
        weights.log_normaliser(),
        1e-11,
    );
}

#[test]
fn errors_keep_their_digits_at_any_offset_and_scale() {
    let (x, logs) = tilted(3, 2000, 2.0);
    let weights = Weights::new(logs).unwrap();
    let error = |offset: f64, scale: f64| {
        let values: Vec<f64> = x.iter().map(|x| offset + scale * x).collect();
        weights.expectation(&values).unwrap().standard_error() / scale
    };
    for (offset, scale) in [(1e9, 1.0), (0.0, 1e-300), (0.0, 1e308)] {
        assert_close(error(offset, scale) / error(0.0, 1.0), 1.0, 1e-6);
    }
}

#[test]
fn bad_weights_and_values_are_refused() {
    assert_refused(Weights::new([NONE; 3]), "none among 3 draws");
    assert_refused(Weights::new([]), "none among 0 draws");
    assert_refused(Weights::new([0.0, f64::NAN]), "log_weights[1]");
    assert_refused(Weights::new([0.0, 0.0, f64::INFINITY]), "log_weights[2]");
    let weights = Weights::new([0.0, NONE, 0.0]).unwrap();
    assert_eq!(
        weights.expectation(&[1.0, f64::NAN, 3.0]).unwrap().value(),
        2.0
    );
    assert_refused(weights.expectation(&[1.0, 2.0, f64::NAN]), "values[2]");
    assert_refused(weights.expectation(&[1.0]), "must be 3, got 1");
    assert_refused(weights.quantile(&[1.0; 3], f64::NAN), "probability");
    assert_refused(weights.with_relative_efficiency(0.0), "relative_efficiency");
}

#[test]
fn the_tail_check_knows_when_it_cannot_fit() {
    let verdict = |logs: Vec<f64>| {
        let weights = Weights::new(logs).unwrap();
        assert_eq!(
            weights.normaliser().warnings(),
            weights.warning().as_slice()
        );
        (weights.pareto_k(), weights.warning())
    };
    let with_top = |count: usize, top: f64| {
        let mut logs = tilted(4, 1000, 1.0).1;
        logs[..count].fill(top);
        logs
    };
    for harmless in [
        vec![-3.0; 1000],
        vec![0.0; 10],
        with_top(300, 0.5),
        with_top(60, 0.5),
    ] {
        assert_eq!(verdict(harmless), (None, None));
    }
    for unknown in [
        vec![0.0],
        tilted(4, 20, 1.0).1,
        with_top(3, 30.0),
        with_top(1, 3000.0),
    ] {
        assert_eq!(verdict(unknown), (None, Some(Warning::TailNotEstimable)));
    }
    let heavy = verdict(tilted(4, 10_000, -0.9).1);
    assert!(matches!(heavy.1, Some(Warning::HeavyTail { .. })));
}

#[test]
fn a_heavy_tailed_function_or_one_without_hits_warns() {
    let (x, _) = tilted(5, 10_000, 0.0);
    let weights = Weights::new(vec![0.0; x.len()]).unwrap();
    let heavy: Vec<f64> = x.iter().map(|x| -x.powf(-0.9)).collect();
    let estimate = weights.expectation(&heavy).unwrap();
    assert!(matches!(estimate.warnings(), [Warning::HeavyTail { .. }]));
    let none = weights.expectation(&vec![0.0; x.len()]).unwrap();
    assert_close(none.interval().1, 3e-4, 1e-5);
}

#[test]
fn resampling_is_unbiased_and_multinomial_is_noisiest() {
    let shares = [0.0, 0.13, 0.0, 0.52, 0.35, 0.0];
    let weights = Weights::new(shares.map(f64::ln)).unwrap();
    let mut rng = SimdRng::seed_from_u64(6);
    let errors = SCHEMES.map(|scheme| {
        let mut counts = Accumulator::with_outputs(shares.len()).unwrap();
        for _ in 0..10_000 {
            let mut row = [0.0; 6];
            for index in weights.resample(scheme, 10, &mut rng).unwrap() {
                row[index] += 1.0;
            }
            counts.push_outputs(&row);
        }
        let counts = counts.estimates().unwrap();
        for (count, share) in counts.iter().zip(shares) {
            assert_agrees(count, 10.0 * share, 0.02);
        }
        counts[3].standard_error() * 100.0
    });
    assert_close(errors[0], (10.0f64 * 0.52 * 0.48).sqrt(), 0.06);
    assert!(errors[1..].iter().all(|&error| error < 0.5 * errors[0]));
}

#[test]
fn any_resampling_picks_only_draws_with_weight() {
    fn property(sizes: Vec<u8>, count: u8, seed: u64) -> bool {
        let mut logs = vec![NONE, 0.3];
        logs.extend(sizes.iter().map(|&size| f64::from(size % 7).ln()));
        logs.push(NONE);
        let weights = Weights::new(logs.clone()).unwrap();
        let rngs: [&mut dyn Rng; 3] = [
            &mut Stuck(0),
            &mut Stuck(u64::MAX),
            &mut SimdRng::seed_from_u64(seed),
        ];
        rngs.into_iter().all(|rng| {
            SCHEMES.iter().all(|&scheme| {
                let picks = weights.resample(scheme, count.into(), rng).unwrap();
                picks.len() == usize::from(count)
                    && picks.is_sorted()
                    && picks.iter().all(|&index| logs[index] > NONE)
            })
        })
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .quickcheck(property as fn(Vec<u8>, u8, u64) -> bool);
}

#[test]
fn any_smoothing_keeps_order_and_bounds() {
    fn property(levels: Vec<i16>, scale: u8) -> bool {
        let scale = f64::from(scale).powi(2) / 1e5;
        let logs: Vec<f64> = levels
            .iter()
            .map(|&level| f64::from(level) * scale)
            .chain([0.0])
            .collect();
        let smoothed = Weights::new(logs.clone()).unwrap().smoothed();
        let mut pairs: Vec<_> = logs.iter().zip(smoothed.log_weights()).collect();
        pairs.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let (raw_top, top) = pairs[pairs.len() - 1];
        let mean = smoothed.expectation(&logs).unwrap();
        pairs.is_sorted_by(|a, b| *a.1 <= b.1 + 1e-9)
            && top <= raw_top
            && (1.0 - 1e-12..=logs.len() as f64 + 1e-9).contains(&smoothed.ess())
            && (smoothed.normalised().iter().sum::<f64>() - 1.0).abs() < 1e-12
            && mean.standard_error().is_finite()
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(400, 2))
        .quickcheck(property as fn(Vec<i16>, u8) -> bool);
}

#[test]
fn cross_validation_matches_arviz() {
    let case = &reference()["loo"];
    let rows: Vec<Vec<f64>> = case["log_lik"]
        .as_array()
        .unwrap()
        .iter()
        .map(numbers)
        .collect();
    let mut table = Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap();
    let fit = leave_one_out(table.view()).run().unwrap();
    assert_close(fit.elpd.value(), case["elpd_loo"].as_f64().unwrap(), 1e-9);
    assert_close(
        fit.elpd.standard_error(),
        case["se"].as_f64().unwrap(),
        1e-9,
    );
    assert_close(
        fit.effective_parameters,
        case["p_loo"].as_f64().unwrap(),
        1e-9,
    );
    for (observation, (elpd, k)) in numbers(&case["elpd_i"])
        .into_iter()
        .zip(numbers(&case["k_hat"]))
        .enumerate()
    {
        assert_close(fit.pointwise[observation], elpd, 1e-9);
        assert_close(fit.pareto_k[observation].unwrap(), k, 1e-9);
        assert_eq!(fit.unreliable.contains(&observation), k > 0.7);
    }
    assert_eq!(leave_one_out(table.view()).threads(7).run().unwrap(), fit);

    let worse = leave_one_out((&table - 0.5).view()).run().unwrap();
    let gap = fit.difference(&worse).unwrap();
    assert!((gap.value() - 6.0).abs() < 1e-9 && gap.standard_error() < 1e-9);
    assert_ne!(
        leave_one_out(table.view())
            .relative_efficiencies(&[0.5; 12])
            .run()
            .unwrap(),
        fit
    );

    table.column_mut(3).mapv_inplace(|log| 30.0 * log);
    let outlier = leave_one_out(table.view()).run().unwrap();
    assert!(outlier.unreliable.contains(&3) && !outlier.elpd.warnings().is_empty());
    table[[5, 2]] = f64::NAN;
    assert_refused(
        leave_one_out(table.view()).run(),
        "NaN for draw 5 and observation 2",
    );
}
