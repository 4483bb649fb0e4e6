//! The driver: counting, starting, stopping and failing.

use std::sync::atomic::{AtomicUsize, Ordering};

use mc_mcmc::prelude::*;
use mc_mcmc::{RunWarning, Warmup};

use crate::{assert_moments, assert_refused, normal, run_warnings, seeded, standard_normal};

fn counter() -> impl Kernel<u64> + Clone + Send {
    Update::from_fn(|count: &mut u64, _| *count += 1)
}

#[test]
fn warm_up_and_thinning_count_steps() -> Result<(), Error> {
    let fit = Driver::new(counter(), (), [0, 100])
        .warmup(7)
        .thin(3)
        .draws(2)
        .names(["n"])
        .run()?;
    assert_eq!(
        fit.trace("n")?.pooled().to_vec(),
        [10.0, 13.0, 110.0, 113.0]
    );
    assert_eq!(fit.states(), [13, 113]);
    let next = Driver::new(counter(), (), fit.states().to_vec())
        .warmup(0)
        .draws(1)
        .run()?;
    assert_eq!(next.states(), [14, 114]);
    Ok(())
}

#[test]
fn bad_options_are_refused() {
    let driver = || Driver::new(counter(), (), [0, 1]);
    assert_refused(
        driver().chains(3).run(),
        "the number of starts must be 3, got 2",
    );
    assert_refused(
        driver().starts([]).run(),
        "the number of starts must be 1, got 0",
    );
    assert_refused(
        driver().starts([0]).chains(0).run(),
        "chains must be from 1 to 1048576, got 0",
    );
    assert_refused(driver().thin(0).run(), "thin must be");
    assert_refused(driver().threads(0).run(), "threads must be");
    assert_refused(
        driver().draws(usize::MAX).run(),
        "draws, with this many chains and variables in memory, must",
    );
    assert_refused(
        driver().until_ess(f64::NAN).run(),
        "the target ESS must be finite and positive, got NaN",
    );
    assert_refused(
        driver().names(["a", "b"]).run(),
        "the number of names must be 1, got 2",
    );
    assert_refused(driver().record(["a", "a"], |_, _| ()).run(), "`a` twice");
    assert_refused(
        RandomWalk::new(-0.1),
        "step_size must be finite and positive, got -0.1",
    );
    assert_refused(Gibbs::weighted([1.0, f64::NAN]), "weights[1]");
    assert_refused(Gibbs::weighted([]), "weights");
    assert_refused(
        Driver::new(Gibbs::random(), (), [0]).run(),
        "the number of blocks must be from 1",
    );
    let short = Gibbs::weighted([1.0, 2.0]).unwrap().block(counter());
    assert_refused(
        Driver::new(short, (), [0]).run(),
        "the number of blocks must be 2, got 1",
    );
    let endless = InPlace::sweep(0.., |_: &mut u8, _: u64, _, trial| _ = trial.accepts(0));
    assert_refused(Driver::new(endless, (), [0]).run(), "the number of sites");

    let target = density::from_fn(standard_normal);
    for (coordinates, words) in [
        (vec![0, 2], "coordinates[1]"),
        (vec![1, 1], "coordinates[1]"),
        (vec![], "got 0"),
    ] {
        let block = Block::coordinates(coordinates, Slice::adaptive());
        assert_refused(
            Driver::new(block, target.clone(), [vec![0.0; 2]]).run(),
            words,
        );
    }
    let ragged = Driver::new(Slice::adaptive(), target, [vec![0.0; 2], vec![0.0; 3]]);
    assert_refused(
        ragged.run(),
        "chain 1 failed: the number of variables must be 2, got 3",
    );
}

#[test]
fn a_bad_start_names_its_chain_and_coordinate() {
    let target = target::from_fn(2, |x| x[0].ln() + standard_normal(x));
    let run = |start: Vec<f64>| {
        Driver::on_target(Slice::adaptive(), &target)
            .starts([vec![1.0; 2], start])
            .run()
    };
    assert_refused(
        run(vec![-1.0, 0.5]),
        "chain 1 cannot start at [-1.0, 0.5]: the log density must be finite, got NaN",
    );
    assert_refused(
        run(vec![1.0, f64::INFINITY]),
        "coordinate 1 of the position must be finite, got inf",
    );
    assert_refused(run(vec![1.0]), "the length of the state must be 2, got 1");
    let nowhere = target::from_fn(1, |_| f64::NEG_INFINITY);
    assert_refused(
        Driver::on_target(Slice::adaptive(), nowhere).run(),
        "chain 0 cannot start in 200 attempts",
    );
}

#[test]
fn random_starts_look_for_the_support() -> Result<(), Error> {
    for (dimension, low, high) in [(1, 500.0, 9000.0), (1, 0.0, 1e-6), (30, 0.0, 1.0)] {
        let inside = |x: &[f64]| x.iter().all(|x| (low..high).contains(x));
        let target = target::from_fn(
            dimension,
            |x| if inside(x) { 0.0 } else { f64::NEG_INFINITY },
        );
        let fit = Driver::on_target(Slice::adaptive(), target)
            .warmup(0)
            .draws(0)
            .run()?;
        assert!(fit.states().iter().all(|x| inside(x)) && fit.states()[0] != fit.states()[1]);
    }
    Ok(())
}

#[test]
fn nan_and_failures_at_proposals_are_rejected_and_counted() -> Result<(), Error> {
    let undefined = AtomicUsize::new(0);
    let target = density::try_from_fn(|x: &[f64]| {
        undefined.fetch_add(usize::from(x[0] < 0.0), Ordering::Relaxed);
        if x[0] < -1.0 {
            Err(Failure::recoverable("no convergence"))
        } else {
            Ok(x[0].sqrt() * 0.0 - x[0])
        }
    });
    let starts = vec![vec![1.0]; 4];
    let metropolis = Metropolis::new(|_: &Vec<f64>, y, rng| y[0] += 2.0 * normal(rng));
    for draws in [
        Driver::new(Slice::adaptive(), target.clone(), starts.clone())
            .warmup(0)
            .run()?
            .into_draws(),
        Driver::new(metropolis, target.clone(), starts)
            .warmup(0)
            .thin(10)
            .run()?
            .into_draws(),
    ] {
        assert_moments(&draws, "x[1]", 1.0, 1.0);
        let [RunWarning::Undefined { count }] = run_warnings(&draws)[..] else {
            panic!("no count")
        };
        undefined.fetch_sub(count as usize, Ordering::Relaxed);
    }
    assert_eq!(undefined.into_inner(), 0);

    let sweep = InPlace::sweep(0..100, |x: &mut u8, _, _, trial| {
        *x |= u8::from(trial.accepts(f64::NAN))
    });
    let fit = Driver::new(sweep, (), [0]).draws(3).run()?;
    assert_eq!(
        (fit.states(), run_warnings(&fit)),
        (&[0][..], vec![RunWarning::Undefined { count: 300 }])
    );
    Ok(())
}

#[test]
fn an_infinite_density_is_an_error() {
    let target = target::from_fn(1, |x| {
        if x[0] > 3.0 {
            f64::INFINITY
        } else {
            standard_normal(x)
        }
    });
    assert_refused(
        Driver::on_target(Slice::adaptive(), target).run(),
        "must be finite, got inf",
    );
}

#[test]
fn a_failure_or_panic_names_its_chain_and_keeps_the_draws() {
    for (threads, panics) in [(1, false), (3, false), (1, true), (3, true)] {
        let kernel = Update::try_from_fn(move |count: &mut u64, _| {
            *count += 1;
            match *count {
                10_201 if panics => panic!("out of range"),
                10_201 => Err(Failure::fatal("out of range")),
                _ => Ok(()),
            }
        });
        let error = Driver::new(kernel, (), [0, 10_000, 0])
            .warmup(0)
            .threads(threads)
            .run()
            .unwrap_err();
        let message = error.to_string();
        assert!(
            message.starts_with("chain 1 failed: ") && message.contains("out of range"),
            "{message}"
        );
        let Error::Chain {
            partial: Some(draws),
            ..
        } = error
        else {
            panic!("the draws were lost")
        };
        assert_eq!(draws.chain_lengths(), [250, 200, 125]);
    }
}

#[test]
fn a_run_stops_at_its_target_ess_or_says_why_not() -> Result<(), Error> {
    let target = target::from_fn(3, standard_normal);
    let driver = Driver::on_target(RandomWalk::adaptive(), &target);
    let fit = driver.clone().until_ess(1000.0).run()?;
    let ess = fit.summary().least_ess().unwrap();
    assert!(
        (1000.0..1600.0).contains(&ess) && run_warnings(&fit).is_empty(),
        "{ess}"
    );
    assert_eq!(
        fit.draws(),
        driver.clone().draws(fit.chain_lengths()[0]).run()?.draws()
    );

    let fit = driver.until_ess(1e4).draws(300).run()?;
    assert_eq!(
        run_warnings(&fit),
        [RunWarning::EssNotReached {
            target: 1e4,
            draws: 300
        }]
    );
    Ok(())
}

#[test]
fn every_short_warm_up_runs() -> Result<(), Error> {
    let target = target::from_fn(2, standard_normal);
    for warmup in 0..=200 {
        let scan = Gibbs::random()
            .block(Slice::adaptive())
            .block(Block::coordinates([1], RandomWalk::adaptive()));
        let fits = [
            Driver::on_target(scan, &target)
                .chains(2)
                .warmup(warmup)
                .draws(9)
                .run()?
                .into_draws(),
            Driver::on_target(AdaptiveMixture::new(), &target)
                .chains(1 + warmup % 3)
                .warmup(warmup)
                .draws(9)
                .run()?
                .into_draws(),
        ];
        assert!(
            fits.iter()
                .all(|draws| draws.pooled().iter().all(|x| x.abs() < 6.0))
        );
    }
    Ok(())
}

/// Counts its warm-up steps, and learns the sum over all chains.
#[derive(Clone, Default)]
struct Pooling {
    own: usize,
    pooled: Vec<(Warmup, usize)>,
}

impl Kernel<u8> for Pooling {
    fn step(&mut self, _: &mut (), _: &mut u8, _: &mut AnyRng<'_>) -> Result<Step, Error> {
        Ok(Step::new(false, 0.25))
    }

    fn warmup_step(&mut self, _: &mut (), _: &mut u8, _: &mut AnyRng<'_>) -> Result<Step, Error> {
        self.own += 1;
        Ok(Step::ACCEPTED)
    }

    fn pool(kernels: &mut [&mut Self], warmup: Warmup) -> Result<(), Error> {
        let sum = kernels.iter().map(|kernel| kernel.own).sum();
        kernels[0].pooled.push((warmup, sum));
        Ok(())
    }
}

#[test]
fn chains_meet_after_each_round_and_stop_tuning_before_they_sample() -> Result<(), Error> {
    let fit = Driver::new(Pooling::default(), (), [0; 3])
        .warmup(80)
        .run()?;
    let expected: Vec<_> = (0..=40)
        .map(|round| {
            (
                Warmup {
                    done: 2 * round,
                    total: 80,
                },
                6 * round,
            )
        })
        .collect();
    assert_eq!((fit.tuned().own, &fit.tuned().pooled), (80, &expected));
    assert_eq!(fit.trace("accept_stat__")?.mean()?, 0.25);
    Ok(())
}

#[test]
fn a_kernel_stepped_by_hand_shows_its_proposal() -> Result<(), Error> {
    let (mut target, mut rng) = (density::from_fn(standard_normal), seeded(1));
    let (mut kernel, mut x) = (
        Metropolis::new(|_: &Vec<f64>, y, rng| y[0] += normal(rng)),
        vec![0.0],
    );
    for _ in 0..100 {
        let before = x.clone();
        let step = kernel.step(&mut target, &mut x, &mut rng)?;
        let proposal = kernel.last_proposal().unwrap();
        assert_eq!(&x, if step.accepted { proposal } else { &before });
        let ratio = (standard_normal(proposal) - standard_normal(&before)).exp();
        assert!((step.acceptance_probability - ratio.min(1.0)).abs() < 1e-14);
    }
    Ok(())
}

#[test]
fn a_scan_evaluates_each_proposal_once() -> Result<(), Error> {
    let calls = AtomicUsize::new(0);
    let target = density::from_fn(|x: &[f64]| {
        calls.fetch_add(1, Ordering::Relaxed);
        standard_normal(x)
    });
    let walk = RandomWalk::new(1.0)?;
    let scan =
        Gibbs::systematic().blocks((0..5).map(|axis| Block::coordinates([axis], walk.clone())));
    Driver::new(scan, target, [vec![0.0; 5]])
        .warmup(0)
        .draws(100)
        .run()?;
    assert_eq!(calls.into_inner(), 502);
    Ok(())
}

#[test]
fn blocks_tune_themselves_in_both_scans() -> Result<(), Error> {
    let target = target::from_fn(3, |x| {
        standard_normal(&[x[0] * 1e3, x[1] - 1e3 * x[0], (x[2] - 5e4) / 1e3])
    });
    for scan in [Gibbs::systematic(), Gibbs::weighted([1.0, 2.0])?] {
        let scan = scan
            .block(Block::coordinates([0, 1], RandomWalk::adaptive()))
            .block(Block::coordinates([2], Slice::adaptive()));
        let fit = Driver::on_target(scan, &target).thin(10).run()?;
        assert_moments(&fit, "x[1]", 0.0, 1e-3);
        assert_moments(&fit, "x[2]", 0.0, 2f64.sqrt());
        assert_moments(&fit, "x[3]", 5e4, 1e3);
    }
    Ok(())
}

#[test]
fn the_random_walk_learns_the_covariance() -> Result<(), Error> {
    let target = target::from_fn(2, |x| standard_normal(&[x[0], 10.0 * (x[1] - 3.0 * x[0])]));
    let fit = Driver::on_target(RandomWalk::adaptive(), target).run()?;
    let covariance = fit.tuned().step_covariance().unwrap();
    assert!(
        (covariance[[0, 1]] / covariance[[0, 0]] - 3.0).abs() < 0.05,
        "{covariance}"
    );
    assert!((fit.trace("accept_stat__")?.mean()? - 0.337).abs() < 0.06);
    Ok(())
}
