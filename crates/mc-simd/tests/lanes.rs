//! Lane functions against libm, over their whole range and at every level.

use mc_simd::{
    Real, at_each_level, digamma, dispatch, filter_lanes, log_add_exp, map_lanes, normal_ln_cdf,
    normal_ln_cdf_slope, normal_quantile, slice, softplus,
};
use quickcheck::{Gen, QuickCheck};

/// Special values, evenly spread bit patterns, and dense grids where reduction matters.
fn arguments() -> Vec<f64> {
    let mut x = vec![
        0.0,
        1.0,
        5e-324,
        f64::MIN_POSITIVE,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    x.extend([709.782_712_893_384, 709.782_712_893_384_1, 745.13, 745.14]);
    for step in 1..20_000u64 {
        let word = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let unit = (word >> 11) as f64 / (1u64 << 53) as f64;
        x.extend([
            f64::from_bits(word >> 1),
            unit,
            3.0 * unit,
            750.0 * unit,
            1e9 * unit,
        ]);
        x.push(step as f64 * std::f64::consts::FRAC_PI_2);
    }
    x.iter().flat_map(|&x| [x, -x]).collect()
}

fn ulps(a: f64, b: f64) -> u64 {
    if a.is_nan() && b.is_nan() {
        0
    } else {
        a.to_bits().abs_diff(b.to_bits())
    }
}

fn check(lanes: impl Fn(&mut [f64]), reference: impl Fn(f64) -> f64, allowed: u64) {
    check_with(lanes, reference, |_, ours, expected| {
        ulps(ours, expected) <= allowed
    });
}

/// `close` takes the argument, our value and the reference.
fn check_with(
    lanes: impl Fn(&mut [f64]),
    reference: impl Fn(f64) -> f64,
    close: impl Fn(f64, f64, f64) -> bool,
) {
    let x = arguments();
    let results = at_each_level(|| {
        let mut values = x.clone();
        lanes(&mut values);
        values
    });
    for (index, &x) in x.iter().enumerate() {
        let (ours, expected) = (results[0][index], reference(x));
        assert!(
            ulps(ours, expected) == 0 || close(x, ours, expected),
            "at {x:e}: {ours:e} against {expected:e}"
        );
        assert!(
            results.iter().all(|level| ulps(level[index], ours) == 0),
            "levels differ at {x:e}"
        );
    }
}

macro_rules! in_lanes {
    (|$x:ident| $body:expr) => {
        |values: &mut [f64]| dispatch!(simd => map_lanes(simd, values, #[inline(always)] |$x| $body))
    };
}

#[test]
fn exponentials_match_libm() {
    check(slice::exp, libm::exp, 1);
    check(in_lanes!(|x| x.exp_m1()), libm::expm1, 2);
}

#[test]
fn a_single_exponential_matches_libm_and_is_nearly_always_the_nearest() {
    let single = |values: &mut [f64]| values.iter_mut().for_each(|x| *x = mc_simd::exp(*x));
    check(single, libm::exp, 1);
    // Rounded from 40 decimal digits.
    let nearest = [
        1.2254088054640357e-156,
        4.5707088310838915e-143,
        1.7048497713901412e-129,
        6.358997806298176e-116,
        2.371871925555801e-102,
        8.846954508567083e-89,
        3.299866372772836e-75,
        1.2308323805228466e-61,
        4.590938473882946e-48,
        1.7123953191762365e-34,
        6.387142293058423e-21,
        2.382369667501818e-07,
        8886110.520507872,
        3.314471354291638e20,
        1.236279959951699e34,
        4.6112576516891295e47,
        1.7199742630376623e61,
        6.41541134538059e74,
        2.392913871731391e88,
        8.925439834263385e101,
        3.329140976453747e115,
        1.2417516499922832e129,
        4.631666760778223e142,
        1.72758675078315e156,
    ];
    for (step, nearest) in (0..).zip(nearest) {
        assert_eq!(mc_simd::exp(f64::from(step) * 31.25 - 359.0), nearest);
    }
}

#[test]
fn logarithms_match_libm() {
    check(slice::ln, libm::log, 1);
    check(in_lanes!(|x| x.ln_1p()), libm::log1p, 2);
}

#[test]
fn sine_and_cosine_match_libm() {
    check(in_lanes!(|x| x.sin_cos().0), libm::sin, 2);
    check(in_lanes!(|x| x.sin_cos().1), libm::cos, 2);
}

#[test]
fn normal_quantile_inverts_the_cdf() {
    check(slice::normal_quantile, normal_quantile, 8);
    for p in arguments()
        .into_iter()
        .filter(|p| (1e-300..=0.5).contains(p))
    {
        let x = normal_quantile(p);
        let back = 0.5 * libm::erfc(-x / std::f64::consts::SQRT_2);
        // A relative error in x grows by about x² in the CDF.
        assert!((back / p - 1.0).abs() < 2e-15 * (1.0 + x * x), "at {p:e}");
    }
    assert_eq!(normal_quantile(0.0), f64::NEG_INFINITY);
    assert_eq!(normal_quantile(1.0), f64::INFINITY);
    assert!(normal_quantile(1.5).is_nan() && normal_quantile(-0.5).is_nan());
}

#[test]
fn ln_gamma_matches_libm() {
    check_with(
        in_lanes!(|x| x.ln_gamma()),
        libm::lgamma,
        |_, ours, expected| (ours - expected).abs() < 1.5e-14 * expected.abs().max(1.0),
    );
}

#[test]
fn digamma_meets_closed_forms() {
    let euler = 0.577_215_664_901_532_9;
    let at_half = -euler - 2.0 * std::f64::consts::LN_2;
    for (start, mut expected) in [(1.0, -euler), (-1.5, at_half + 2.0 + 2.0 / 3.0)] {
        for x in (0..30).map(|step| start + f64::from(step)) {
            assert!((digamma(x) - expected).abs() < 4e-15, "at {x}");
            expected += 1.0 / x;
        }
    }
    assert!((digamma(1e-200) / -1e200 - 1.0).abs() < 1e-15);
    assert_eq!(digamma(1e200), libm::log(1e200));
}

#[test]
fn normal_ln_cdf_matches_erfc() {
    let reference = |x: f64| {
        let tail = 0.5 * libm::erfc(x.abs() / std::f64::consts::SQRT_2);
        match x {
            ..-37.0 => normal_ln_cdf(x),
            ..0.0 => libm::log(tail),
            _ => libm::log1p(-tail),
        }
    };
    check_with(
        in_lanes!(|x| x.normal_ln_cdf()),
        reference,
        |x, ours, expected| {
            // Above 0, a relative error in x grows by about x².
            let growth = 1.0 + x.clamp(0.0, 40.0) * x;
            (ours - expected).abs() <= 2e-15 * growth * expected.abs() + 1e-300
        },
    );
    // Far down, Φ(x)/φ(x) = (1 − 1/x² + 3/x⁴ − …)/|x|.
    let series = (1.0 - 1e-6 + 3e-12) / 1e3;
    let ln_density = |x: f64| -0.5 * (x * x + libm::log(std::f64::consts::TAU));
    assert!((normal_ln_cdf(-1e3) - ln_density(1e3) - libm::log(series)).abs() < 1e-9);
    assert!((normal_ln_cdf_slope(-1e3) * series - 1.0).abs() < 1e-15);
    for x in [-5.0, -0.3, 0.0, 2.0, 6.0] {
        let expected = libm::exp(ln_density(x) - reference(x));
        assert!((normal_ln_cdf_slope(x) / expected - 1.0).abs() < 2e-14);
    }
}

#[test]
fn softplus_survives_the_extremes() {
    assert_eq!(softplus(1e4), 1e4);
    assert_eq!(softplus(0.0), std::f64::consts::LN_2);
    assert_eq!(softplus(-100.0), libm::exp(-100.0));
}

#[test]
fn log_sums_survive_the_extremes() {
    let (none, all) = (f64::NEG_INFINITY, f64::INFINITY);
    let two = std::f64::consts::LN_2;
    for (a, b, sum) in [
        (-1500.0, -1500.0, two - 1500.0),
        (none, none, none),
        (none, 3.0, 3.0),
        (all, all, all),
    ] {
        assert_eq!(log_add_exp(a, b), sum);
        assert_eq!(slice::log_sum_exp(&[a, b]), sum);
    }
    assert_eq!(slice::log_sum_exp(&[]), none);
    assert!(slice::log_sum_exp(&[f64::NAN, 1.0]).is_nan());
    assert!(log_add_exp(1.0, f64::NAN).is_nan());
}

#[test]
fn reductions_match_plain_loops_at_any_length() {
    fn property(whole_numbers: Vec<i16>) -> bool {
        let x: Vec<f64> = whole_numbers.into_iter().map(f64::from).collect();
        slice::sum(&x) == x.iter().sum::<f64>()
            && slice::dot(&x, &x) == x.iter().map(|x| x * x).sum::<f64>()
            && slice::max(&x) == x.iter().copied().fold(f64::NEG_INFINITY, f64::max)
            && positive(&x) == x.iter().copied().filter(|&x| x > 0.0).collect::<Vec<_>>()
    }
    fn positive(values: &[f64]) -> Vec<f64> {
        let mut kept = Vec::new();
        dispatch!(simd => {
            let keep = |run: &[f64]| kept.extend_from_slice(run);
            filter_lanes(simd, values, 0.0, |x| (x, x.constant(0.0).less(x)), keep);
        });
        kept
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(600, 1))
        .quickcheck(property as fn(_) -> _);
}
