//! Lane functions against the correctly rounded ones of pxfm, over their whole range and at every level.

use std::f64::consts::{PI, SQRT_2};

use mc_simd::{
    Real, at_each_level, digamma, dispatch, exp, filter_lanes, ln, ln_1p, ln_gamma, log_add_exp,
    map_lanes, normal_ln_cdf_slope, normal_quantile, slice, transpose,
};
use pxfm::{
    f_cos, f_digamma, f_erfc, f_erfcinv, f_erfcx, f_exp, f_expm1, f_lgamma, f_log, f_log1p, f_sin,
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

/// The distance in units in the last place of the larger of `expected` and `floor`. Zeros,
/// infinities and NaN have to agree exactly.
fn ulps(ours: f64, expected: f64, floor: f64) -> f64 {
    if ours.to_bits() == expected.to_bits() || (ours.is_nan() && expected.is_nan()) {
        return 0.0;
    }
    let size = expected.abs().max(floor);
    match (ours - expected).abs() / (size.next_up() - size) {
        distance if distance > 0.0 => distance,
        _ => f64::INFINITY,
    }
}

fn check(lanes: impl Fn(&mut [f64]), reference: impl Fn(f64) -> f64, allowed: f64) {
    check_with(lanes, reference, allowed, |_, _| 0.0);
}

/// `floor` gives, from the argument and the reference, the least size that an ulp is taken of.
fn check_with(
    lanes: impl Fn(&mut [f64]),
    reference: impl Fn(f64) -> f64,
    allowed: f64,
    floor: impl Fn(f64, f64) -> f64,
) {
    let x = arguments();
    let results = at_each_level(|| {
        let mut values = x.clone();
        lanes(&mut values);
        values
    });
    let mut worst = (0.0, 0.0);
    for (index, &x) in x.iter().enumerate() {
        let (ours, expected) = (results[0][index], reference(x));
        let distance = ulps(ours, expected, floor(x, expected));
        if distance > worst.0 {
            worst = (distance, x);
        }
        let agrees = |level: &Vec<f64>| ulps(level[index], ours, 0.0) == 0.0;
        assert!(results.iter().all(agrees), "levels differ at {x:e}");
    }
    println!("{} ulps at {:e}", worst.0, worst.1);
    assert!(worst.0 <= allowed);
}

macro_rules! in_lanes {
    (|$x:ident| $body:expr) => {
        |values: &mut [f64]| dispatch!(simd => map_lanes(simd, values, #[inline(always)] |$x| $body))
    };
}

#[test]
fn exponentials_are_within_some_ulps() {
    check(slice::exp, f_exp, 1.0);
    check(in_lanes!(|x| x.exp_m1()), f_expm1, 2.0);
}

#[test]
fn a_single_exponential_is_nearly_always_the_nearest() {
    check(
        |values| values.iter_mut().for_each(|x| *x = exp(*x)),
        f_exp,
        1.0,
    );
    let grid = (-50_000..50_000).map(|step| f64::from(step) * 0.012_347);
    assert!(grid.filter(|&x| exp(x) != f_exp(x)).count() < 1000);
}

#[test]
fn logarithms_are_within_some_ulps() {
    check(slice::ln, f_log, 1.0);
    check(in_lanes!(|x| x.ln_1p()), f_log1p, 1.0);
}

#[test]
fn a_single_logarithm_is_nearly_always_the_nearest() {
    type Function = fn(f64) -> f64;
    let pairs: [(Function, Function); 2] = [(ln, f_log), (ln_1p, f_log1p)];
    for (ours, reference) in pairs {
        check(
            |values| values.iter_mut().for_each(|x| *x = ours(*x)),
            reference,
            1.0,
        );
        // Both have their roots here, where a table's error would show most.
        let near = |root: f64| {
            let gaps = (0..25_000).map(|step| exp(f64::from(step) * -0.001_51));
            gaps.flat_map(move |gap| [root + gap, root - gap / 2.0])
        };
        let missed = near(0.0)
            .chain(near(1.0))
            .map(|x| ulps(ours(x), reference(x), 0.0));
        assert!(missed.clone().all(|distance| distance <= 1.0));
        assert!(missed.filter(|&distance| distance > 0.0).count() < 1000);
    }
}

#[test]
fn sine_and_cosine_are_within_some_ulps() {
    check(in_lanes!(|x| x.sin_cos().0), f_sin, 1.0);
    check(in_lanes!(|x| x.sin_cos().1), f_cos, 1.0);
}

#[test]
fn the_normal_quantile_is_within_some_ulps() {
    // Adding 0 makes the median's zero positive.
    let reference = |p: f64| -SQRT_2 * f_erfcinv(2.0 * p) + 0.0;
    check(slice::normal_quantile, reference, 6.0);
    check(
        |values| values.iter_mut().for_each(|p| *p = normal_quantile(*p)),
        reference,
        7.0,
    );
}

#[test]
fn ln_gamma_is_within_some_ulps() {
    check_with(in_lanes!(|x| x.ln_gamma()), f_lgamma, 30.0, |_, _| 1.0);
    let one_by_one = |values: &mut [f64]| values.iter_mut().for_each(|x| *x = ln_gamma(x.abs()));
    check(one_by_one, |x| f_lgamma(x.abs()), 3.0);
    let grid = (3000..20_000).map(|step| f64::from(step) * 0.001_000_1);
    assert!(
        grid.into_iter()
            .all(|x| ulps(ln_gamma(x), f_lgamma(x), 0.0) <= 2.0)
    );
}

#[test]
fn digamma_is_within_some_ulps() {
    check_with(
        in_lanes!(|x| digamma(x.abs())),
        |x| f_digamma(x.abs()),
        12.0,
        |_, _| 1.0,
    );
    assert!((digamma(-1.5) - f_digamma(-1.5)).abs() < 4e-15);
}

#[test]
fn the_normal_log_cdf_is_within_some_ulps() {
    let reference = |x: f64| {
        let scaled = x.abs() / SQRT_2;
        match x {
            ..-1e10 => -0.5 * x * x,
            -1e10..0.0 => f_log(0.5 * f_erfcx(scaled)) - 0.5 * x * x,
            _ => f_log1p(-0.5 * f_erfc(scaled)),
        }
    };
    // Above 0, a relative error in x grows by about x².
    let floor = |x: f64, value: f64| (1.0 + x.clamp(0.0, 40.0) * x) * value.abs() + 1e-290;
    check_with(in_lanes!(|x| x.normal_ln_cdf()), reference, 9.0, floor);
    for x in [-1e3, -5.0, -0.3, 0.0, 2.0, 6.0] {
        let expected = (2.0 / PI).sqrt() / f_erfcx(-x / SQRT_2);
        assert!((normal_ln_cdf_slope(x) / expected - 1.0).abs() < 2e-14);
    }
}

#[test]
fn softplus_is_within_some_ulps() {
    check(
        in_lanes!(|x| x.softplus()),
        |x| x.max(0.0) + f_log1p(f_exp(-x.abs())),
        2.0,
    );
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
fn a_table_of_any_shape_is_transposed_and_nothing_else_is_written() {
    let sizes = [0, 1, 7, 8, 9, 16, 67, 130];
    for [rows, columns] in sizes
        .iter()
        .flat_map(|&rows| sizes.map(|columns| [rows, columns]))
    {
        let (from_stride, to_stride) = (columns + 3, rows + 1);
        let from: Vec<f64> = (0..rows * from_stride).map(|place| place as f64).collect();
        let expected = (0..columns * to_stride).map(|place| match place % to_stride {
            row if row < rows => from[row * from_stride + place / to_stride],
            _ => -1.0,
        });
        let expected: Vec<f64> = expected.collect();
        at_each_level(|| {
            let mut to = vec![-1.0; expected.len()];
            transpose((&from, from_stride), (&mut to, to_stride), [rows, columns]);
            assert_eq!(to, expected);
        });
    }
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
