//! Lane functions against libm, over their whole range and at every level.

use mc_simd::{Real, at_each_level, dispatch, log_add_exp, map_lanes, normal_quantile, slice};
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
    let x = arguments();
    let results = at_each_level(|| {
        let mut values = x.clone();
        lanes(&mut values);
        values
    });
    for (index, &x) in x.iter().enumerate() {
        let (ours, expected) = (results[0][index], reference(x));
        assert!(
            ulps(ours, expected) <= allowed,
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
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(150, 1))
        .quickcheck(property as fn(_) -> _);
}
