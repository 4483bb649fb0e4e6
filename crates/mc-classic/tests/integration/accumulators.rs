use mc_classic::ParetoFit;
use mc_classic::prelude::*;

use crate::{assert_agrees, assert_close, check};

fn uniforms(seed: u64, count: usize) -> Vec<f64> {
    let mut values = vec![0.0; count];
    Open01.fill(&mut SimdRng::seed_from_u64(seed), &mut values);
    values
}

fn estimate_of(values: impl IntoIterator<Item = f64>) -> Estimate {
    values
        .into_iter()
        .collect::<Accumulator>()
        .estimate()
        .unwrap()
}

#[test]
fn any_split_and_merge_matches_two_passes() {
    fn property(seed: u64, first: u16, second: u16) -> bool {
        let values = uniforms(
            seed,
            2 + usize::from(first % 3000) + usize::from(second % 3000),
        );
        let (head, tail) = values.split_at(usize::from(first % 3000));
        let (mut merged, mut other) = (
            head.iter().copied().collect::<Accumulator>(),
            Accumulator::new(),
        );
        other.push_block(tail);
        merged.merge(other);
        let (estimate, count) = (merged.estimate().unwrap(), values.len() as f64);
        let mean = values.iter().sum::<f64>() / count;
        let error =
            (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count / (count - 1.0)).sqrt();
        (estimate.value() - mean).abs() < 1e-13
            && (estimate.standard_error() / error - 1.0).abs() < 1e-12
    }
    check(property as fn(_, _, _) -> _);
}

#[test]
fn any_values_give_an_error_or_a_mean_between_them() {
    fn property(values: Vec<f64>) -> bool {
        let (least, most) = values
            .iter()
            .fold((f64::MAX, f64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
        match values.iter().copied().collect::<Accumulator>().estimate() {
            Ok(mean) => (least..=most).contains(&mean.value()) && mean.standard_error() >= 0.0,
            Err(_) => values.len() < 2 || values.iter().any(|x| !x.is_finite()),
        }
    }
    check(property as fn(_) -> _);
}

#[test]
fn a_large_offset_or_scale_keeps_the_digits() {
    let values = uniforms(1, 50_000);
    let plain = estimate_of(values.iter().copied());
    assert_close(
        estimate_of(values.iter().map(|u| u + 1e9)).standard_error(),
        plain.standard_error(),
        1e-7,
    );
    for scale in [1e-300, 1e-170, 1e170, 1e308] {
        let scaled = estimate_of(values.iter().map(|u| u * scale));
        assert_close(scaled.value(), plain.value() * scale, 1e-14);
        assert_close(scaled.relative_error(), plain.relative_error(), 1e-12);
        assert_eq!(scaled.warnings(), []);
    }
}

#[test]
fn log_weights_survive_underflow() {
    let values = uniforms(2, 5000);
    let weighted = |shift: f64| {
        let mut accumulator = Accumulator::new();
        for block in values.chunks(700) {
            accumulator
                .push_weighted_block(block, &block.iter().map(|u| u + shift).collect::<Vec<_>>());
        }
        // A huge weight on a value of 0 changes nothing.
        accumulator.push_weighted_block(&[0.0, 1.0], &[1e6, shift]);
        accumulator.estimate().unwrap()
    };
    let (plain, shifted) = (weighted(0.0), weighted(-1500.0));
    assert_agrees(&plain, 1.0, 0.02);
    assert_close(shifted.log_value(), plain.log_value() - 1500.0, 1e-14);
    assert_close(shifted.relative_error(), plain.relative_error(), 1e-10);
}

#[test]
fn differences_and_ratios_use_the_covariance() {
    let values = uniforms(3, 20_000);
    let mut both = Accumulator::with_outputs(2).unwrap();
    values
        .iter()
        .for_each(|&u| both.push_outputs(&[u.exp(), -1.0 - u]));
    let means = both.estimates().unwrap();

    let (sum, direct) = (
        means.combination(&[(0, 1.0), (1, 2.0)]).unwrap(),
        estimate_of(values.iter().map(|u| u.exp() - 2.0 - 2.0 * u)),
    );
    assert_close(sum.value(), direct.value(), 1e-12);
    assert_close(sum.standard_error(), direct.standard_error(), 1e-10);
    assert_eq!(means.difference(0, 0).unwrap().standard_error(), 0.0);

    let ratio = means.ratio(0, 1).unwrap();
    let residuals = values
        .iter()
        .map(|u| (u.exp() + ratio.value() * (1.0 + u)) / means[1].value());
    assert_close(
        ratio.standard_error(),
        estimate_of(residuals).standard_error(),
        1e-9,
    );
    assert_agrees(&ratio, -1f64.exp_m1() / 1.5, 1e-3);
    assert_eq!(
        means.ratio(0, 2).unwrap_err().to_string(),
        "an output's index must be from 0 to 1, got 2"
    );
}

#[test]
fn few_draws_get_a_student_interval() {
    let (low, high) = estimate_of([1.0, 3.0]).interval();
    assert_close(high - 2.0, 12.706_204_736_174_7, 1e-10);
    assert_close(2.0 - low, high - 2.0, 1e-14);
    assert!(estimate_of([1.0, 3.0]).interval_at(1.0).is_err());
}

#[test]
fn estimates_print_the_digits_that_their_errors_support() {
    let text = |value, error| Estimate::new(value, error, 100).to_string();
    assert_eq!(text(1.234_567, 0.012_34), "1.235 ± 0.012");
    assert_eq!(text(-98_765.4, 432.1), "-98770 ± 430");
    assert_eq!(text(2.3739e-40, 8.3e-43), "(2.3739 ± 0.0083)e-40");
    assert_eq!(text(0.25, 0.0), "0.25 ± 0");
    let tiny = Estimate::new(3.0, 0.02, 100).scaled_by_exp(-886.0 * std::f64::consts::LN_10);
    assert_eq!(format!("{tiny:>22}"), "   (3.000 ± 0.020)e-886"[1..]);
    assert_eq!(
        format!("{:#}", Estimate::no_hits(1_000_000)),
        "0 (95% bound 3.0e-6)"
    );
    assert!(
        Estimate::no_hits(100)
            .to_string()
            .contains("warning: every value was 0")
    );
}

#[test]
fn the_pareto_fit_finds_known_shapes() {
    for shape in [-0.5, 0.2, 0.9] {
        let mut excesses: Vec<f64> = uniforms(4, 10_000)
            .iter()
            .map(|u| 3.0 * (u.powf(-shape) - 1.0) / shape)
            .collect();
        let fit = ParetoFit::new(&mut excesses).unwrap();
        assert!(
            (fit.shape - shape).abs() < 5.0 * (1.0 + shape) / 100.0,
            "{fit:?}"
        );
        assert_close(fit.scale, 3.0, 0.1);
    }
    assert_eq!(ParetoFit::new(&mut [1.0; 4]), None);
}

#[test]
fn binning_finds_the_error_of_a_correlated_series() {
    let series = |memory: f64, count| {
        let mut binned = BinnedAccumulator::new();
        binned.extend(uniforms(5, count).iter().scan(0.0, |x, u| {
            *x = memory * *x + u - 0.5;
            Some(*x)
        }));
        binned.estimate().unwrap()
    };
    let long = series(0.9, 250_000);
    // Its 61 batches give the error to 9%. Independent draws would claim 23% of it.
    assert_close(
        long.standard_error(),
        (100.0 / 12.0 / 250_000f64).sqrt(),
        0.45,
    );
    assert_eq!(long.warnings(), []);
    assert_eq!(series(0.999, 20_000).warnings(), [Warning::Correlated]);
}

#[test]
fn bad_input_is_reported_with_its_place() {
    let message = |values: &[f64]| {
        values
            .iter()
            .copied()
            .collect::<Accumulator>()
            .estimate()
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        message(&[1.0, 2.0, f64::NAN]),
        "values[2] must be finite, got NaN"
    );
    assert_eq!(
        message(&[1.0]),
        "the number of draws must be at least 2, got 1"
    );
    let mut pairs = Accumulator::with_outputs(2).unwrap();
    pairs.push(1.0);
    assert_eq!(
        pairs.estimates().unwrap_err().to_string(),
        "the number of values must be 2, got 1"
    );
}

#[test]
fn estimates_iterate_and_debug_on_their_own_scale() {
    let mut accumulator = Accumulator::with_outputs(2).unwrap();
    accumulator.push_block(&[3.0, 5.0, 10.0, 14.0]);
    let estimates = accumulator.estimates().unwrap();
    let values = (&estimates).into_iter().map(Estimate::value);
    assert!(values.eq([4.0, 12.0]));
    let text = format!("{:?}", estimates.into_iter().next_back().unwrap());
    assert!(text.contains("value: 12.0, standard_error: 2.0"), "{text}");
}
