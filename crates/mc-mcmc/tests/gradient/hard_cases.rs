//! Targets and settings on which samplers have gone wrong.

use mc_mcmc::prelude::*;
use mc_mcmc::{GradientTarget, RunWarning};

use crate::targets::*;

/// A standard normal, on which `spoil` acts above 1.
fn spoilt(spoil: fn(&mut f64) -> Result<f64, Failure>) -> impl GradientTarget {
    target::try_from_gradient_fn(1, move |x, gradient| {
        gradient[0] = -x[0];
        if x[0] > 1.0 {
            spoil(&mut gradient[0])
        } else {
            Ok(-0.5 * x[0] * x[0])
        }
    })
}

#[test]
fn an_undefined_proposal_is_rejected_and_counted() {
    type Spoiler = fn(&mut f64) -> Result<f64, Failure>;
    let spoilers: [Spoiler; 4] = [
        |_| Ok(f64::NAN),
        |_| Ok(f64::INFINITY),
        |_| Err(Failure::recoverable("no solution")),
        |slope| {
            *slope = f64::NAN;
            Ok(0.0)
        },
    ];
    for spoil in spoilers {
        let run = |algorithm| {
            sample(spoilt(spoil))
                .thin(1)
                .algorithm(algorithm)
                .draws(2000)
                .seed(1)
                .run()
        };
        let fits = [
            run(Algorithm::Nuts).unwrap().into_draws(),
            run(Algorithm::Hmc).unwrap().into_draws(),
            sample(InLanes(spoilt(spoil)))
                .thin(1)
                .draws(2000)
                .run()
                .unwrap()
                .into_draws(),
            Driver::on_target(Mala::new(1.0).unwrap(), spoilt(spoil))
                .run()
                .unwrap()
                .into_draws(),
        ];
        for fit in fits {
            assert!(fit.pooled().iter().all(|&x| x <= 1.0));
            assert_moments(&fit, |_| (-0.287_600, 0.793_528));
            let count = (mean_of(&fit, "divergent__") * fit.len() as f64).round() as u64;
            assert_eq!(run_warnings(&fit), [RunWarning::Undefined { count }]);
        }
    }
}

#[test]
fn a_density_that_is_flat_or_linear_up_to_a_wall_is_sampled() {
    let target = target::from_gradient_fn(2, |x, gradient| {
        gradient[0] = -1.0;
        if x[0] > 0.0 && x[1].abs() < 3.0 {
            -x[0]
        } else {
            f64::NEG_INFINITY
        }
    });
    let fit = sample(&target).draws(2000).seed(1).run().unwrap();
    assert_moments(&fit, |axis| [(1.0, 1.0), (0.0, 3.0_f64.sqrt())][axis]);
    assert!(run_warnings(&fit).is_empty());
}

#[test]
fn a_start_where_the_gradient_is_zero_samples_normally() {
    let fit = sample(standard(3))
        .starts([[0.0; 3]])
        .chains(8)
        .run()
        .unwrap();
    assert_moments(&fit, |_| (0.0, 1.0));
}

#[test]
fn an_improper_target_ends_with_the_reason() {
    let flat = sample(target::from_gradient_fn(2, |_, _| 0.0))
        .run()
        .unwrap_err();
    assert!(flat.to_string().contains("flat, and so improper"), "{flat}");

    type LogDensity = fn(&[f64], &mut [f64]) -> f64;
    // Flat along an axis, rising for ever, and flat along a diagonal.
    let densities: [LogDensity; 3] = [
        |x, gradient| {
            gradient[0] = -x[0];
            -0.5 * x[0] * x[0]
        },
        |x, gradient| {
            gradient.copy_from_slice(&[-x[0], 1.0]);
            x[1] - 0.5 * x[0] * x[0]
        },
        |x, gradient| {
            gradient.fill(-x[0] - x[1]);
            -0.5 * (x[0] + x[1]).powi(2)
        },
    ];
    for density in densities {
        let said = match sample(target::from_gradient_fn(2, density))
            .max_tree_depth(7)
            .run()
        {
            Ok(fit) => fit.summary().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(said.contains("improper"), "{said}");
    }
}

#[test]
fn extreme_scales_and_a_far_mode_need_no_settings() {
    for mean in [0.0, 1e6] {
        let laws: Vec<_> = (-6..=6).map(|power| (mean, 10.0_f64.powi(power))).collect();
        let fit = sample(normals(laws.clone())).seed(1).run().unwrap();
        assert_moments(&fit, |axis| laws[axis]);
        assert_eq!(fit.summary().warnings(), []);
    }
}

#[test]
fn every_short_warmup_runs() {
    let target = chained(3, 0.9);
    for steps in 0..=200 {
        let algorithm = [Algorithm::Nuts, Algorithm::Hmc, Algorithm::Mala][steps % 3];
        for chains in [1, 8] {
            let run = sample(&target)
                .algorithm(algorithm)
                .chains(chains)
                .warmup(steps);
            let fit = run.draws(5).threads(1).run().unwrap();
            assert_eq!((fit.tuned().warmup_steps, fit.len()), (steps, 5 * chains));
            assert!(
                fit.tuned()
                    .step_sizes
                    .iter()
                    .all(|step| (0.02..4.0).contains(step)),
                "{steps}: {:?}",
                fit.tuned()
            );
        }
        let driver = Driver::on_target(Nuts::adaptive(), &target).warmup(steps);
        driver.draws(5).threads(1).run().unwrap();
    }
}

#[test]
fn nuts_finds_its_u_turn_in_200_dimensions() {
    let mut density = density::from_target(standard(200));
    let mut rng = AnyRng::from(SimdRng::seed_from_u64(1));
    let mut state = vec![0.0; 200];
    StandardNormal.fill(&mut rng, &mut state);
    for hundredths in 5..=100 {
        let step_size = f64::from(hundredths) / 100.0;
        let mut kernel = Nuts::new(step_size).unwrap();
        let driver = Driver::new(kernel.clone(), density.clone(), [state.clone()]);
        let fit = driver.warmup(0).draws(30).run_with(&mut rng).unwrap();
        // The period is 2π, and doubling can overshoot a turn by no more than a factor of 2.
        let lengths = fit.trace("n_leapfrog__").unwrap();
        assert!(
            lengths.pooled().iter().all(|steps| steps * step_size < 8.0),
            "{step_size}"
        );
        kernel.step(&mut density, &mut state, &mut rng).unwrap();
    }
}

#[test]
fn neals_funnel_is_never_wrong_in_silence() {
    for seed in 0..4 {
        let fit = sample(funnel(10, 3.0)).seed(seed).run().unwrap();
        let summary = fit.summary();
        assert!(!summary.warnings().is_empty() && summary.to_string().contains("reparameteris"));
    }
}

#[test]
fn two_far_modes_that_the_starts_reach_give_a_warning() {
    let fit = sample(two_modes([(0.0, -10.0, 0.5), (0.0, 10.0, 0.5)]))
        .seed(1)
        .run()
        .unwrap();
    assert!(fit.summary().to_string().contains("several modes"));
}
