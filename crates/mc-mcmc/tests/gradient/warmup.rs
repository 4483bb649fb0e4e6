//! What the default call learns.

use mc_mcmc::RunWarning;
use mc_mcmc::prelude::*;

use crate::targets::*;

#[test]
fn the_default_picks_the_form_of_the_mass_matrix() {
    macro_rules! check {
        ($target:expr, $form:ident) => {
            let fit = sample($target).seed(1).run().unwrap();
            assert_eq!(fit.tuned().mass_matrix.form(), MassForm::$form);
            assert_moments(&fit, |_| (0.0, 1.0));
            assert!(fit.summary().least_ess().unwrap() > 1500.0);
            assert!(mean_of(&fit, "n_leapfrog__") < 16.0);
            assert!(fit.tuned().warmup_steps < 300);
        };
    }
    check!(standard(20), Diagonal);
    check!(chained(50, 0.99), Dense);
    check!(exchangeable(200, 0.95), LowRank);
}

#[test]
fn a_normal_targets_covariance_is_learnt_exactly() {
    let fit = sample(chained(6, 0.9))
        .mass_form(MassForm::Dense)
        .draws(0)
        .run()
        .unwrap();
    for ((i, j), entry) in fit.tuned().mass_matrix.covariance().unwrap().indexed_iter() {
        assert!((entry - 0.9_f64.powi(i.abs_diff(j) as i32)).abs() < 1e-8);
    }
}

#[test]
fn every_algorithm_and_form_gives_the_right_moments() {
    for algorithm in [Algorithm::Nuts, Algorithm::Hmc, Algorithm::Mala] {
        for form in [MassForm::Diagonal, MassForm::LowRank, MassForm::Dense] {
            let run = sample(exchangeable(4, 0.7))
                .algorithm(algorithm)
                .mass_form(form);
            let fit = run.draws(2000).seed(1).run().unwrap();
            assert_eq!(fit.tuned().mass_matrix.form(), form);
            assert_moments(&fit, |_| (0.0, 1.0));
            let miss = mean_of(&fit, "accept_stat__") - fit.tuned().target_acceptance;
            assert!(miss.abs() < 0.1, "{algorithm:?}, {form:?}: {miss}");
        }
    }
}

#[test]
fn hmc_adapts_its_length_to_the_widest_direction() {
    let steps = |sd: f64| {
        let run = sample(normals(vec![(0.0, 1.0), (0.0, sd)])).mass_matrix(MassMatrix::default());
        mean_of(
            &run.algorithm(Algorithm::Hmc).warmup(200).run().unwrap(),
            "n_leapfrog__",
        )
    };
    assert!(
        steps(1.0) < 3.0 && steps(50.0) > 15.0,
        "{} and {}",
        steps(1.0),
        steps(50.0)
    );
}

#[test]
fn divergences_raise_the_target_unless_it_was_set() {
    let run = || sample(funnel(4, 1.5)).thin(1).seed(1);
    let (raised, fixed) = (
        run().run().unwrap(),
        run().target_acceptance(0.7).run().unwrap(),
    );
    assert!(raised.tuned().target_acceptance >= 0.9);
    assert_eq!(fixed.tuned().target_acceptance, 0.7);
    assert!(mean_of(&raised, "divergent__") < mean_of(&fixed, "divergent__") / 4.0);
    assert_eq!(
        sample(standard(4)).run().unwrap().tuned().target_acceptance,
        0.8
    );
}

#[test]
fn only_a_target_that_mixes_slowly_is_thinned() {
    let banana = target::from_gradient_fn(2, |x, gradient| {
        let bend = 2.0 * (x[1] - x[0] * x[0]);
        gradient.copy_from_slice(&[4.0 * bend * x[0] - x[0], -2.0 * bend]);
        -0.5 * (x[0] * x[0] + bend * bend)
    });
    let run = || sample(&banana).seed(1);
    let fits = [run().run().unwrap(), run().thin(1).run().unwrap()];
    let [thinned, plain] = fits
        .each_ref()
        .map(|fit| fit.summary().least_ess().unwrap());
    assert!(thinned > 1000.0 && plain < 700.0, "{thinned} and {plain}");
    assert_moments(&fits[0], |axis| [(0.0, 1.0), (1.0, 1.5)][axis]);
    assert_eq!(sample(chained(9, 0.99)).run().unwrap().tuned().thin, 1);
}

#[test]
fn pooling_does_not_hide_a_chain_in_another_mode() {
    // The lone chain's mode is as wide as the other, far narrower, far wider, or of no mass.
    for (log_weight, sd) in [(0.0, 1.0), (0.0, 1e-3), (0.0, 30.0), (-300.0, 1.0)] {
        let target = two_modes([(0.0, 0.0, 1.0), (log_weight, 1000.0, sd)]);
        let starts = (0..8).map(|chain| [if chain == 5 { 1000.0 } else { 0.0 }]);
        let fit = sample(&target)
            .starts(starts)
            .max_tree_depth(8)
            .seed(1)
            .run()
            .unwrap();
        let is_rhat = |warning: &Warning| matches!(warning, Warning::HighRhat { .. });
        assert!(fit.summary().warnings().iter().any(is_rhat));
        let lone = fit.chain(5).unwrap();
        assert!((lone.mean().unwrap() - 1000.0).abs() < sd);
        assert!(
            (lone.std(1.0) / sd - 1.0).abs() < 0.3,
            "the lone chain must keep moving"
        );
        assert!(fit.tuned().mass_matrix.covariance().unwrap()[[0, 0]] < 3.0);
    }
}

#[test]
fn a_random_start_in_a_mode_of_no_mass_is_replaced_and_reported() {
    let start = |rng: &mut AnyRng<'_>| {
        vec![if rng.random::<f64>() < 0.15 {
            100.0
        } else {
            0.0
        }]
    };
    let run = |log_weight| {
        let target = two_modes([(0.0, 0.0, 1.0), (log_weight, 100.0, 1.0)]);
        sample(target)
            .random_starts(start)
            .chains(16)
            .seed(1)
            .run()
            .unwrap()
    };
    let (minor, real) = (run(-300.0), run(-20.0));
    assert_moments(&minor, |_| (0.0, 1.0));
    assert!(matches!(
        run_warnings(&minor)[0],
        RunWarning::Restarted { .. }
    ));
    assert!(matches!(
        run_warnings(&real)[..],
        [RunWarning::Unsettled { .. }]
    ));
}

#[test]
fn a_target_in_lanes_keeps_them_full() {
    for dimension in [10, 100] {
        CALLS.set(0);
        let fit = sample(InLanes(funnel(dimension, 0.3)))
            .thin(1)
            .draws(2000)
            .threads(1)
            .run()
            .unwrap();
        // Trajectories differ in length, yet the calls are few more than one chain's gradients.
        let lengths = fit.trace("n_leapfrog__").unwrap();
        assert!(lengths.sd().unwrap() > 0.2 * lengths.mean().unwrap());
        let calls = CALLS.get();
        assert!(
            (calls as f64) < 1.25 * 2000.0 * lengths.mean().unwrap(),
            "{calls}"
        );
        assert_moments(&fit, |axis| {
            (
                0.0,
                if axis == 0 {
                    0.3
                } else {
                    (0.09_f64 / 4.0).exp()
                },
            )
        });
    }
}

#[test]
fn draws_hold_what_the_target_reports() {
    let target = target::reporting(standard(1), ["scale", "twice"], |x, out| {
        (out[0], out[1]) = (x[0].exp(), 2.0 * x[0]);
    });
    let fit = sample(&target)
        .until_ess(3000.0)
        .thin(3)
        .seed(1)
        .run()
        .unwrap();
    assert_eq!(fit.names(), ["scale", "twice"]);
    assert!(fit.summary().least_ess().unwrap() >= 3000.0);
    let log_densities = fit.trace("lp__").unwrap();
    for (row, log_density) in fit.pooled().rows().into_iter().zip(log_densities.pooled()) {
        assert_eq!(
            (row[0], -row[1] * row[1] / 8.0),
            ((row[1] / 2.0).exp(), *log_density)
        );
    }
}

#[test]
#[ignore = "many seeds"]
fn error_bars_cover_on_a_skewed_target() {
    // The logs of exponentials, whose mean is minus Euler's constant.
    let target = target::from_gradient_fn(5, |x, gradient| {
        gradient
            .iter_mut()
            .zip(x)
            .for_each(|(slope, x)| *slope = 1.0 - x.exp());
        x.iter().map(|x| x - x.exp()).sum()
    });
    for algorithm in [Algorithm::Nuts, Algorithm::Hmc] {
        let mut covered = 0.0;
        for seed in 0..400 {
            let fit = sample(&target)
                .algorithm(algorithm)
                .seed(seed)
                .run()
                .unwrap();
            for (_, trace) in fit.traces() {
                let error = trace.mean().unwrap() + 0.577_215_664_901_532_9;
                covered += f64::from(error.abs() < 1.96 * trace.mcse_mean().unwrap()) / 2000.0;
            }
        }
        assert!(
            (covered - 0.95).abs() < 5.0 * (0.95 * 0.05 / 2000.0_f64).sqrt(),
            "{covered}"
        );
    }
}
