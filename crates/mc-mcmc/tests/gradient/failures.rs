//! Bad settings, starts, gradients and targets give errors that name the cause.

use std::sync::atomic::{AtomicUsize, Ordering};

use mc_mcmc::prelude::*;
use mc_mcmc::{Draws, Fit, GradientTarget, Metric, check_gradient};
use quickcheck::{Gen, QuickCheck};

use crate::targets::*;

#[test]
fn bad_settings_are_refused() {
    for bad in [0.0, -0.1, f64::NAN, f64::INFINITY] {
        let message = format!("step_size must be finite and positive, got {bad:?}");
        assert_refused(Hmc::new(bad, 1), &message);
        assert_refused(Mala::new(bad), &message);
        assert_refused(Nuts::new(bad), &message);
        assert_refused(
            RiemannianHmc::new(Metric::new(|_, _| (), |_, _| ()), bad, 1),
            &message,
        );
        assert_refused(
            MassMatrix::diagonal(&[1.0, bad]),
            "masses[1] must be finite and positive",
        );
        assert_refused(
            MassMatrix::dense(&[[1.0, 0.0], [0.0, bad]]),
            "diagonal[1] must be",
        );
        assert_refused(
            sample(standard(1)).target_acceptance(bad).run(),
            "above 0 and below 1",
        );
    }
    assert_refused(Hmc::new(0.1, 0), "steps must be from 1");
    assert_refused(
        Nuts::adaptive().with_max_tree_depth(31),
        "max_tree_depth must be from 1 to 30, got 31",
    );
    assert_refused(
        sample(standard(1)).max_tree_depth(0).run(),
        "max_tree_depth",
    );
    assert_refused(sample(standard(1)).chains(0).run(), "chains must be from 1");
    assert_refused(sample(standard(0)).run(), "the dimension must be from 1");
    assert_refused(
        sample(target::from_gradient_fn(usize::MAX, |_, _| 0.0)).run(),
        "the dimension",
    );
    assert_refused(
        sample(standard(5000)).mass_form(MassForm::Dense).run(),
        "to 4096, got 5000",
    );
    assert_refused(
        sample(standard(2)).starts([[0.0]]).run(),
        "length of a start must be 2, got 1",
    );
}

#[test]
fn a_bad_mass_matrix_or_metric_is_refused() {
    assert_refused(MassMatrix::diagonal(&[]), "the number of masses");
    assert_refused(
        MassMatrix::dense(&[[1.0, 0.0]]),
        "columns of the mass matrix must be 1, got 2",
    );
    assert_refused(
        MassMatrix::dense(&[[1.0, 0.5], [0.4, 1.0]]),
        "0.5 at (0, 1) and 0.4 at (1, 0)",
    );
    assert_refused(
        MassMatrix::dense(&[[1.0, f64::NAN], [f64::NAN, 1.0]]),
        "NaN at (0, 1)",
    );
    assert_refused(
        MassMatrix::dense(&[[1.0, 2.0], [2.0, 1.0]]),
        "positive definite",
    );
    assert_refused(
        MassMatrix::from_covariance(&[[1.0, 1.0], [1.0, 1.0]]),
        "positive definite",
    );
    let kernel = Hmc::new(0.1, 1)
        .unwrap()
        .with_mass_matrix(MassMatrix::diagonal(&[1.0]).unwrap());
    assert_refused(
        Driver::on_target(kernel, standard(2)).run(),
        "mass matrix must be 2, got 1",
    );
    let kernel = RiemannianHmc::new(Metric::new(|_, mut g| g.fill(-1.0), |_, _| ()), 0.1, 1);
    assert_refused(
        Driver::on_target(kernel.unwrap(), standard(1)).run(),
        "the metric must be symmetric and positive definite",
    );
}

#[test]
fn odd_numbers_give_an_error_or_finite_draws() {
    fn property(seed: u64) -> bool {
        const ODD: [f64; 10] = [
            f64::NAN,
            f64::INFINITY,
            f64::NEG_INFINITY,
            0.0,
            -1.0,
            5e-324,
            1e-300,
            0.5,
            1.0,
            f64::MAX,
        ];
        let mut rng = SimdRng::seed_from_u64(seed);
        let [step, rate, start, a, b, c] = [(); 6].map(|()| match rng.random_range(0..30) {
            place @ 0..10 => ODD[place],
            _ => rng.random(),
        });
        let is_sound = |draws: Result<Draws, Error>| match draws {
            Ok(draws) => draws.pooled().iter().all(|x| x.is_finite()),
            Err(error) => !error.to_string().contains("panicked"),
        };
        let masses = [
            MassMatrix::diagonal(&[a, b]),
            MassMatrix::dense(&[[a, c], [c, b]]),
            MassMatrix::from_covariance(&[[a, c], [c, b]]),
        ];
        masses.into_iter().flatten().all(|mass| {
            let run = sample(standard(2))
                .mass_matrix(mass.clone())
                .target_acceptance(rate)
                .max_tree_depth(4);
            let run = run.starts([[start, 0.0]]).draws(5).threads(1).run();
            let by_kernel = Hmc::new(step, 3).and_then(|kernel| {
                let driver = Driver::on_target(kernel.with_mass_matrix(mass), standard(2));
                driver.warmup(3).draws(5).threads(1).run()
            });
            is_sound(run.map(Fit::into_draws)) && is_sound(by_kernel.map(Fit::into_draws))
        })
    }
    let mut checker = QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(1000);
    checker.quickcheck(property as fn(u64) -> bool);
}

#[test]
fn a_bad_start_names_its_chain_and_coordinate() {
    // The gradient of −√|x| is not finite at 0.
    let cusp = target::from_gradient_fn(2, |x, gradient| {
        gradient.copy_from_slice(&[-x[0], -0.5 * x[1].signum() / x[1].abs().sqrt()]);
        -0.5 * x[0] * x[0] - x[1].abs().sqrt()
    });
    for (start, words) in [
        (
            [1.0, 0.0],
            "coordinate 1 of the gradient must be finite, got -inf",
        ),
        (
            [f64::NAN, 1.0],
            "coordinate 0 of the position must be finite",
        ),
        ([1e200, 1.0], "the log density must be finite, got -inf"),
    ] {
        let starts = [vec![1.0, 1.0], vec![1.0, 1.0], start.to_vec()];
        for words in [words, "chain 2 cannot start"] {
            assert_refused(sample(&cusp).starts(starts.clone()).run(), words);
            assert_refused(
                Driver::on_target(Nuts::adaptive(), &cusp)
                    .starts(starts.clone())
                    .run(),
                words,
            );
        }
    }
}

/// Normals of these scales, with one coordinate of the gradient multiplied by `factor`.
fn miswritten(scales: Vec<f64>, wrong: usize, factor: f64) -> impl GradientTarget {
    target::from_gradient_fn(scales.len(), move |x, gradient| {
        for ((slope, x), scale) in gradient.iter_mut().zip(x).zip(&scales) {
            *slope = -x / (scale * scale);
        }
        let log_density = x
            .iter()
            .zip(&*gradient)
            .map(|(x, slope)| x * slope / 2.0)
            .sum();
        gradient[wrong] *= factor;
        log_density
    })
}

#[test]
fn a_wrong_gradient_is_caught_before_sampling() {
    for (scales, wrong, factor) in [
        (vec![1.0; 3], 1, -1.0),
        (vec![1.0; 3], 2, 0.0),
        (vec![1.0; 3], 0, 1.02),
        (vec![1.0; 2000], 1234, 2.0),
        // At the start, rounding in the first term hides the second.
        (vec![1e-6, 1e3], 1, 2.0),
    ] {
        let error = sample(miswritten(scales, wrong, factor))
            .seed(1)
            .run()
            .unwrap_err();
        let Error::WrongGradient {
            coordinate,
            given,
            estimated,
            ..
        } = error
        else {
            panic!("{error}");
        };
        assert_eq!(coordinate, wrong);
        assert!((given / estimated - factor).abs() < 1e-4);
    }
    let rough = sample(miswritten(vec![1.0; 3], 0, 1.3)).check_gradient(false);
    assert_moments(&rough.run().unwrap(), |_| (0.0, 1.0));
}

#[test]
fn a_right_gradient_is_not_refused_for_kinks_noise_or_size() {
    let densities: [fn(f64) -> (f64, f64); 6] = [
        |x| (-x.abs(), -x.signum()),
        |x| (f64::from((1e4 - x * x) as f32), -2.0 * x),
        |x| (-x * x + 1e-6 * (1e9 * x).sin(), -2.0 * x),
        |x| (1e14 - x * x, -2.0 * x),
        |x| (-(1e3 * x).cosh().ln(), -1e3 * (1e3 * x).tanh()),
        |x| (-x * x - f64::from(x > 0.0), -2.0 * x),
    ];
    let mut rng = SimdRng::seed_from_u64(1);
    for (case, density) in densities.into_iter().enumerate() {
        let target = target::from_gradient_fn(1, |x, gradient| {
            gradient[0] = density(x[0]).1;
            density(x[0]).0
        });
        for trial in 0..2000 {
            let x = (rng.random::<f64>() - 0.5) * 0.1_f64.powi(trial % 8) * f64::from(trial > 0);
            let outcome = check_gradient(&target, &[x]);
            assert!(outcome.is_ok(), "case {case}: {outcome:?}");
        }
    }
}

#[test]
fn a_failure_or_panic_names_its_chain_and_keeps_the_draws() {
    // Only chain 5 is near 1000, and its 3,000th evaluation comes during sampling.
    for panics in [false, true] {
        for (in_lanes, threads) in [(false, 1), (false, 2), (true, 1)] {
            let calls = AtomicUsize::new(0);
            let target = target::try_from_gradient_fn(1, |x, gradient| {
                if x[0] > 500.0 && calls.fetch_add(1, Ordering::Relaxed) >= 3000 {
                    assert!(!panics, "lost the licence server");
                    return Err(Failure::fatal("lost the licence server"));
                }
                gradient[0] = if x[0] > 500.0 { 1000.0 } else { 0.0 } - x[0];
                Ok(-0.5 * gradient[0] * gradient[0])
            });
            let starts = || (0..8).map(|chain| [if chain == 5 { 1000.0 } else { 0.0 }]);
            let error = match in_lanes {
                true => sample(InLanes(&target))
                    .starts(starts())
                    .warmup(50)
                    .draws(5000)
                    .run(),
                false => sample(&target)
                    .starts(starts())
                    .warmup(50)
                    .draws(5000)
                    .threads(threads)
                    .run(),
            };
            let Err(Error::Chain {
                chains,
                cause,
                partial,
            }) = error
            else {
                panic!("{error:?}");
            };
            assert_eq!(chains, if in_lanes && panics { 0..8 } else { 5..6 });
            assert!(cause.to_string().contains("lost the licence server"));
            assert!(partial.unwrap().chain(5).unwrap().nrows() > 500);
        }
    }
}
