use std::f64::consts::PI;

use mc_classic::prelude::*;

use crate::{METHODS, assert_agrees, assert_close, check};

fn smooth() -> MonteCarlo<'static> {
    integrate(&[(0.0, 1.0), (-1.0, 2.0)], |x| (x[0] + x[1] / 2.0).exp())
}

fn smooth_exact() -> f64 {
    1f64.exp_m1() * 2.0 * (1f64.exp() - (-0.5f64).exp())
}

#[test]
fn each_method_is_right_and_beats_independent_draws() {
    for (method, cap) in METHODS.into_iter().zip([0.016, 2e-5, 0.005, 4e-4]) {
        assert_agrees(&smooth().method(method).run().unwrap(), smooth_exact(), cap);
        assert_agrees(
            &smooth().method(method).antithetic().run().unwrap(),
            smooth_exact(),
            (2.0 * cap).min(0.008),
        );
        assert_agrees(
            &smooth()
                .method(method)
                .run_with(&mut Lcg::minstd(1).unwrap())
                .unwrap(),
            smooth_exact(),
            cap,
        );
    }
}

#[test]
fn any_budget_is_kept_and_nearly_used() {
    fn property(evaluations: u16, method: u8, antithetic: bool) -> bool {
        let evaluations = 4 + u64::from(evaluations % 5000);
        let run = smooth()
            .method(METHODS[usize::from(method % 4)])
            .evaluations(evaluations);
        let used = if antithetic { run.antithetic() } else { run }
            .run()
            .unwrap()
            .evaluations();
        used <= evaluations && used + 1 >= evaluations * 16 / 17
    }
    check(property as fn(_, _, _) -> _);
}

#[test]
fn infinite_ranges_are_mapped() {
    let (below, above) = (f64::NEG_INFINITY, f64::INFINITY);
    let bounds = [(below, above), (1.0, above), (below, 2.0)];
    for method in METHODS {
        let integral =
            integrate(&bounds, |x| (-x[0] * x[0] + x[2]).exp() / x[1].powi(3)).method(method);
        assert_agrees(&integral.run().unwrap(), PI.sqrt() * 0.5 * 2f64.exp(), 0.03);
    }
}

#[test]
fn a_volume_beyond_f64_keeps_its_logarithm() {
    let integral = integrate(&[(0.0, 10.0); 400], |x| x[0])
        .evaluations(1000)
        .run()
        .unwrap();
    assert!(
        (integral.log_value() - 400.0 * 10f64.ln() - 5f64.ln()).abs()
            < 5.0 * integral.relative_error()
    );
    assert_eq!(
        integrate(&[(0.0, 3.0); 2], |_| 0.5).run().unwrap().value(),
        4.5
    );
}

#[test]
fn a_product_law_mixes_its_marginals() {
    let law = Independent::new(Normal::new(1.0, 2.0).unwrap(), 2).and(Exp::new(4.0).unwrap(), 1);
    for method in METHODS {
        assert_agrees(
            &expect(&law, |x| x[0] * x[1] + x[2])
                .method(method)
                .run()
                .unwrap(),
            1.25,
            0.02,
        );
    }
    let mut normals = [-9.0, 9.0, 9.0];
    law.map_normals(&mut normals);
    assert_close(normals[0] + normals[1], 2.0, 1e-12);
    assert_close(normals[2], 43.628_149_113_332_12 / 4.0, 1e-12);
}

#[test]
fn controls_remove_the_variance_that_they_explain() {
    let run = |method, known: &[f64]| {
        let outputs =
            integrand::from_vector_fn(1, ["exp", "line", "same line", "constant"], |x, out| {
                out.copy_from_slice(&[x[0].exp(), x[0], 2.0 * x[0], 1.0]);
            });
        MonteCarlo::over(&[(0.0, 2.0)], outputs)
            .method(method)
            .controls(known)
            .run()
            .unwrap()
    };
    // Var eˣ = (e² − 1)/2 and Cov(eˣ, x) = 1 for x uniform on (0, 2), where Var x = 1/3.
    let error = 2.0 * ((2f64.exp_m1() / 2.0 - 3.0) / 65_536.0).sqrt();
    for method in METHODS {
        assert_agrees(&run(method, &[2.0, 4.0, 2.0]), 2f64.exp_m1(), 1.02 * error);
    }
    assert_close(
        run(Method::Plain, &[2.0, 4.0, 2.0]).standard_error(),
        error,
        0.02,
    );
    assert!(matches!(
        run(Method::Plain, &[2.2, 4.4, 2.0]).warnings(),
        [Warning::ControlMismatch { .. }]
    ));
}

#[test]
fn a_tolerance_is_met_without_much_waste() {
    for method in METHODS {
        let estimate = smooth()
            .method(method)
            .relative_tolerance(1e-3)
            .run()
            .unwrap();
        let (low, high) = estimate.interval();
        assert!(high - low <= 2e-3 * estimate.value() && estimate.warnings().is_empty());
        assert_agrees(&estimate, smooth_exact(), 0.004);
        // Independent draws need 1.1 million.
        assert!(
            estimate.evaluations() < 1_500_000,
            "{method:?} took {}",
            estimate.evaluations()
        );

        let short = smooth()
            .method(method)
            .absolute_tolerance(1e-12)
            .evaluations(50_000)
            .run()
            .unwrap();
        assert_eq!(short.warnings(), [Warning::ToleranceNotMet]);
        assert!((25_000..=50_000).contains(&short.evaluations()));
    }
}

#[test]
fn infinite_variance_is_flagged_and_never_meets_a_tolerance() {
    for (sign, power) in [(1.0, -0.6), (1.0, -0.9), (-1.0, -0.9)] {
        for (method, seed) in METHODS
            .into_iter()
            .flat_map(|method| [(method, 1), (method, 2)])
        {
            let run = || {
                integrate(&[(0.0, 1.0)], move |x| sign * x[0].powf(power))
                    .method(method)
                    .seed(seed)
            };
            let warnings = run().run().unwrap().warnings().to_vec();
            assert!(
                warnings
                    .iter()
                    .any(|warning| matches!(warning, Warning::HeavyTail { .. })),
                "{method:?} {power}"
            );
            let loose = run()
                .absolute_tolerance(100.0)
                .evaluations(300_000)
                .run()
                .unwrap();
            assert!(
                loose.warnings().contains(&Warning::ToleranceNotMet),
                "{method:?} {power}"
            );
        }
    }
    assert_eq!(
        integrate(&[(0.0, 1.0)], |x| x[0].powf(-0.25))
            .run()
            .unwrap()
            .warnings(),
        []
    );
}

#[test]
fn many_outputs_cost_no_covariances() {
    let names = (0..3000).map(|output| format!("x + {output}"));
    let outputs = integrand::from_vector_fn(1, names, |x, out| {
        out.iter_mut()
            .enumerate()
            .for_each(|(output, value)| *value = x[0] + output as f64);
    });
    let means = MonteCarlo::over(&[(0.0, 1.0)], outputs)
        .evaluations(2000)
        .all_outputs()
        .run()
        .unwrap();
    assert_agrees(&means[2999], 2999.5, 0.007);
    assert!(means.difference(0, 1).is_err());
}

#[test]
fn replicates_that_agree_on_a_step_still_have_an_error() {
    // The step cuts one cell of 4,096 so near its edge that most runs see only one side of it.
    let edge = 1228.98 / 4096.0;
    for method in &crate::METHODS[1..] {
        for height in [1.0, 0.7] {
            let step = || integrate(&[(0.0, 1.0)], |x| height * f64::from(x[0] < edge));
            for seed in 0..5 {
                let estimate = step().method(*method).seed(seed).run().unwrap();
                crate::assert_agrees(&estimate, height * edge, 1e-4);
                assert_eq!(estimate.warnings(), []);
            }
        }
    }
}
