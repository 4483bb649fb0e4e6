//! Watching, stopping, resuming and streaming.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mc_mcmc::diag::stan_csv;
use mc_mcmc::prelude::*;
use mc_mcmc::run::Stop;
use mc_mcmc::{Cancel, Checkpoint, Draws, RunWarning};
use serde::{Deserialize, Serialize};
use tempfile::{TempDir, tempdir};

use crate::{assert_refused, normal, run_warnings, standard_normal};

type Hook<'a> = &'a (dyn Fn(f64) -> f64 + Sync);

fn new_file() -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.checkpoint");
    (folder, path)
}

fn banana(x: &[f64]) -> f64 {
    standard_normal(&[x[0], x[1] - x[0] * x[0]])
}

fn parameters() -> [Parameter; 2] {
    [
        Parameter::between("a", -5.0, 5.0),
        Parameter::between("b", -5.0, 30.0),
    ]
}

/// Runs `run`, cancelling it after each `period` calls of its hook, until it finishes.
fn in_many_goes<T>(period: u64, run: impl Fn(Hook<'_>, &Cancel, &Path, usize) -> Option<T>) -> T {
    let (_folder, path) = new_file();
    for stops in 0.. {
        let (cancel, calls) = (Cancel::new(), AtomicU64::new(0));
        let hook = |value| {
            if calls.fetch_add(1, Relaxed) == period {
                cancel.cancel();
            }
            value
        };
        if let Some(result) = run(&hook, &cancel, &path, [1, 2, 7][stops % 3]) {
            assert!(stops >= 5, "it was stopped only {stops} times");
            return result;
        }
    }
    unreachable!()
}

#[test]
fn the_default_call_resumes_to_the_same_bits() -> Result<(), Error> {
    let resumed = in_many_goes(500, |hook, cancel, path, threads| {
        let driver = sample_fn(parameters(), |x| hook(banana(x)))
            .warmup(700)
            .thin(3)
            .until_ess(300.0);
        Some(
            driver
                .threads(threads)
                .cancel_with(cancel)
                .checkpoint(path)
                .run()
                .unwrap(),
        )
        .filter(|fit| !fit.is_partial())
    });
    let unbroken = sample_fn(parameters(), banana)
        .warmup(700)
        .thin(3)
        .until_ess(300.0)
        .run()?;
    assert!(resumed.draws() == unbroken.draws() && resumed.states() == unbroken.states());
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mixed {
    up: bool,
    x: Vec<f64>,
}

/// A kernel of the user's own, which learns in warm-up.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Flip {
    ups: u32,
}

impl<T> Kernel<Mixed, T> for Flip {
    fn step(&mut self, _: &mut T, state: &mut Mixed, rng: &mut AnyRng<'_>) -> Result<Step, Error> {
        state.up ^= rng.random_ratio(1, 2 + self.ups % 5);
        Ok(Step::ACCEPTED)
    }

    fn warmup_step(
        &mut self,
        target: &mut T,
        state: &mut Mixed,
        rng: &mut AnyRng<'_>,
    ) -> Result<Step, Error> {
        self.ups += u32::from(state.up);
        self.step(target, state, rng)
    }
}

/// A scan of several kinds of kernel on a state of the user's own, with a run's last options.
fn mixed_run(
    hook: Hook<'_>,
    (warmup, draws): (usize, usize),
    saving: Option<(Checkpoint, &Cancel)>,
    stem: Option<PathBuf>,
    threads: usize,
) -> Result<(Draws, bool), Error> {
    let scan = Gibbs::random()
        .block(Flip::default())
        .block(Metropolis::new(|_: &Mixed, to, rng| to.x[0] += normal(rng)))
        .block(Block::field(
            |state: &Mixed| &state.x[1..],
            |state| &mut state.x[1..],
            |state, x| hook(banana(&[state.x[0], x[0]])),
            Slice::adaptive(),
        ));
    let target = density::from_fn(|state: &Mixed| hook(banana(&state.x)));
    let mut driver = Driver::new(
        scan,
        target,
        [Mixed {
            up: true,
            x: vec![0.5; 2],
        }],
    )
    .record(["up", "a", "b"], |state, values| {
        values.copy_from_slice(&[state.up.into(), state.x[0], state.x[1]])
    })
    .chains(3)
    .warmup(warmup)
    .draws(draws)
    .thin(3)
    .threads(threads);
    if let Some((checkpoint, cancel)) = saving {
        driver = driver.checkpoint(checkpoint).cancel_with(cancel);
    }
    if let Some(stem) = stem {
        driver = driver.stream_to(stem);
    }
    driver
        .run()
        .map(|fit| (fit.draws().clone(), fit.is_partial()))
}

fn unbroken(sizes: (usize, usize)) -> Draws {
    mixed_run(&|value| value, sizes, None, None, 1).unwrap().0
}

fn read_files(stem: &Path) -> Draws {
    stan_csv::read((0..3).map(|chain| stan_csv::chain_path(stem, chain)))
        .unwrap()
        .draws
}

#[test]
fn a_state_of_ones_own_resumes_and_streams_to_the_same_bits() {
    let (folder, sizes) = (tempdir().unwrap(), (400, 300));
    for stem in [None, Some(folder.path().join("draws"))] {
        let resumed = in_many_goes(200, |hook, cancel, path, threads| {
            let (draws, is_partial) = mixed_run(
                hook,
                sizes,
                Some((path.into(), cancel)),
                stem.clone(),
                threads,
            )
            .unwrap();
            if is_partial {
                assert_eq!(
                    run_warnings(&draws),
                    [RunWarning::Partial {
                        stop: Stop::Cancelled
                    }]
                );
                assert_eq!(
                    draws.pooled(),
                    unbroken((400, draws.chain_lengths()[0])).pooled()
                );
            }
            (!is_partial).then_some(draws)
        });
        assert_eq!(resumed, unbroken(sizes));
    }
    assert_eq!(read_files(&folder.path().join("draws")), unbroken(sizes));
}

#[test]
fn a_finished_run_is_not_repeated_and_can_be_extended() -> Result<(), Error> {
    let ((folder, path), calls, cancel) = (new_file(), AtomicU64::new(0), Cancel::new());
    let hook = |value| {
        calls.fetch_add(1, Relaxed);
        value
    };
    let stem = folder.path().join("draws");
    let run = |draws| {
        mixed_run(
            &hook,
            (400, draws),
            Some(((&path).into(), &cancel)),
            Some(stem.clone()),
            2,
        )
    };
    let first = run(130)?;
    calls.store(0, Relaxed);
    assert_eq!(run(130)?, first);
    assert!(calls.load(Relaxed) < 100);
    assert_eq!(run(400)?.0, unbroken((400, 400)));
    assert_eq!(read_files(&stem), unbroken((400, 400)));
    assert_refused(
        run(399),
        "draws, which may only grow, has changed from 400 to 399",
    );

    fs::write(stan_csv::chain_path(&stem, 1), "edited").unwrap();
    assert_refused(run(500), "draws_2.csv");
    Ok(())
}

#[test]
fn a_changed_run_is_refused_and_its_checkpoint_left_alone() -> Result<(), Error> {
    let (_folder, path) = new_file();
    let run = |step_size: f64, scale: f64, shift: f64| {
        // The shift changes the target only far from the start.
        let target = density::from_fn(move |x: &[f64]| {
            -(x[0] - 100.0).abs() / scale + if x[0] > 50.0 { shift } else { 0.0 }
        });
        Driver::new(RandomWalk::new(step_size).unwrap(), target, [vec![0.0]])
            .draws(10)
            .checkpoint(&path)
    };
    run(1.0, 1.0, 0.0).run()?;
    let saved = fs::read(&path).unwrap();
    assert_refused(
        run(1.0, 1.0, 0.0).seed(1).run(),
        "the seed has changed from 0 to 1",
    );
    assert_refused(
        run(1.0, 1.0, 0.0).chains(2).run(),
        "chains has changed from 1 to 2",
    );
    assert_refused(run(1.0, 1.0, 0.0).warmup(5).run(), "warmup has changed");
    assert_refused(run(1.0, 1.0, 0.0).thin(2).run(), "thin has changed");
    assert_refused(
        run(1.0, 1.0, 0.0).summarise_only().run(),
        "where the draws go has changed",
    );
    assert_refused(
        run(1.0, 1.0, 0.0).run_with(&mut SimdRng::seed_from_u64(1)),
        "needs a run from a seed",
    );
    assert_refused(
        run(2.0, 1.0, 0.0).run(),
        "the kernel, the start or its data have changed",
    );
    assert_refused(run(1.0, 1.001, 0.0).run(), "or its data have changed");
    assert_refused(
        run(1.0, 1.0, 1e-6).run(),
        "the target or its data have changed",
    );
    assert_eq!(fs::read(&path).unwrap(), saved);
    Ok(())
}

#[test]
fn files_are_overwritten_only_when_asked() -> Result<(), Error> {
    let folder = tempdir().unwrap();
    let (stem, target) = (
        folder.path().join("draws"),
        target::from_fn(1, standard_normal),
    );
    let run = || {
        Driver::on_target(Slice::adaptive(), &target)
            .chains(3)
            .draws(5)
            .stream_to(&stem)
    };
    fs::write(stan_csv::chain_path(&stem, 2), "precious").unwrap();
    assert_refused(run().run(), "draws_3.csv exists");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(run().overwrite(true).run()?.into_draws(), read_files(&stem));
    assert_refused(
        run()
            .warmup(1 << 40)
            .stream_to(folder.path().join("missing/draws"))
            .run(),
        "missing",
    );
    Ok(())
}

#[test]
fn a_time_limit_ends_a_run_and_the_observer_sees_it_through() -> Result<(), Error> {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let target = target::from_fn(1, standard_normal);
    let run = || {
        let reports = Arc::clone(&reports);
        Driver::on_target(Slice::adaptive(), &target)
            .warmup(100)
            .observe(move |progress| reports.lock().unwrap().push(*progress))
    };
    run().draws(50).thin(2).run()?;
    let last = *reports.lock().unwrap().last().unwrap();
    assert_eq!(
        (last.done, last.total, last.finished, last.divergences),
        (1600, Some(1600), true, None)
    );

    let started = Instant::now();
    let fit = run()
        .thin(1_000_000_000)
        .time_limit(Duration::from_millis(50))
        .run()?;
    assert!(fit.is_partial() && fit.is_empty() && started.elapsed() < Duration::from_secs(60));
    assert!(fit.summary().to_string().contains("time limit"));
    Ok(())
}

#[test]
fn running_statistics_summarise_every_draw() -> Result<(), Error> {
    let target = target::from_fn(1, standard_normal);
    let run = || Driver::on_target(RandomWalk::adaptive(), &target).draws(5000);
    let (all, running) = (
        run().run()?.summary(),
        run().summarise_only().run()?.summary(),
    );
    let (all, running) = (all.row("x[1]").unwrap(), running.row("x[1]").unwrap());
    assert!((all.mean? - running.mean?).abs() < 1e-12 && (all.sd? - running.sd?).abs() < 1e-12);

    let precise = run()
        .draws(1_000_000)
        .summarise_only()
        .until_ess(40_000.0)
        .run()?
        .summary();
    assert!(
        (0.004..0.005).contains(&precise.row("x[1]").unwrap().mcse_mean?),
        "{precise}"
    );
    Ok(())
}

#[test]
#[ignore = "a hundred million draws"]
fn a_hundred_million_draws_stay_under_200_mb() {
    let kernel = Update::from_fn(|x: &mut f64, rng| *x = 0.6 * *x + 0.8 * normal(rng));
    let memory = allocation_counter::measure(|| {
        let fit = Driver::new(kernel, (), [0.0; 4])
            .draws(25_000_000)
            .summarise_only()
            .threads(1)
            .run()
            .unwrap();
        let summary = fit.summary_on(1).unwrap();
        assert!(summary.row("x").unwrap().mean.unwrap().abs() < 5.0 * 2e-4);
        assert_eq!(summary.chain_lengths(), [25_000_000; 4]);
    });
    assert!(memory.bytes_max < 30_000_000, "{} bytes", memory.bytes_max);
}

#[test]
#[ignore = "starts fifty processes"]
fn a_run_killed_at_fifty_moments_loses_and_repeats_no_draw() {
    const NAME: &str = "long_runs::a_run_killed_at_fifty_moments_loses_and_repeats_no_draw";
    const SIZES: (usize, usize) = (300, 30_000);
    let run = |hook: Hook<'_>, folder: &Path| {
        // With no interval, much of the time goes on writing.
        let checkpoint = Checkpoint::new(folder.join("run.checkpoint")).every(Duration::ZERO);
        mixed_run(
            hook,
            SIZES,
            Some((checkpoint, &Cancel::new())),
            Some(folder.join("draws")),
            2,
        )
        .unwrap()
    };
    if let Some(folder) = std::env::var_os("MC_TEST_FOLDER") {
        // The sleep keeps the run from finishing, however fast the machine is.
        let slow = |value| {
            std::thread::sleep(Duration::from_micros(20));
            value
        };
        run(&slow, folder.as_ref());
        return;
    }
    let (folder, mut rng) = (tempdir().unwrap(), SimdRng::seed_from_u64(1));
    let contents = || fs::read(folder.path().join("run.checkpoint")).ok();
    for _ in 0..50 {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args([NAME, "--exact", "--ignored"])
            .env("MC_TEST_FOLDER", folder.path());
        let (before, mut child) = (contents(), command.stdout(Stdio::null()).spawn().unwrap());
        while contents() == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..80_000)));
        child.kill().unwrap();
        assert_eq!(
            child.wait().unwrap().code(),
            None,
            "the run ended by itself"
        );
    }
    assert!(
        folder.path().join("draws_1.csv").exists(),
        "no kill came after warm-up"
    );
    let in_one_go = tempdir().unwrap();
    assert_eq!(
        run(&|value| value, folder.path()),
        run(&|value| value, in_one_go.path())
    );
    assert_eq!(read_files(&folder.path().join("draws")), unbroken(SIZES));
}

#[test]
fn smc_resumes_to_the_same_bits() -> Result<(), Error> {
    let resumed = in_many_goes(500, |hook, cancel, path, threads| {
        let smc = Smc::from_fn(parameters(), |x| hook(banana(x)))
            .particles(400)
            .threads(threads);
        match smc.cancel_with(cancel).checkpoint(path).run() {
            Ok(fit) => Some(fit).filter(|fit| {
                !fit.evidence()
                    .warnings()
                    .contains(&mc_mcmc::classic::Warning::Partial)
            }),
            Err(Error::Run(mc_mcmc::run::Error::Stopped(_))) => None,
            Err(error) => panic!("{error}"),
        }
    });
    let unbroken = Smc::from_fn(parameters(), banana).particles(400).run()?;
    assert!(resumed.draws() == unbroken.draws() && resumed.evidence() == unbroken.evidence());

    let (_folder, path) = new_file();
    let run = |scale: f64| {
        Smc::from_fn(parameters(), move |x| scale * banana(x))
            .particles(100)
            .checkpoint(&path)
    };
    run(1.0).run()?;
    assert_refused(run(1.01).run(), "or its data have changed");
    assert_refused(
        run(1.0).particles(200).run(),
        "particles has changed from 100 to 200",
    );
    assert_refused(
        run(1.0).kernel(Slice::adaptive()).run(),
        "the kernel must be set before the checkpoint",
    );
    Ok(())
}

/// A hook that cancels at its `calls`-th call.
fn cancelling(cancel: &Cancel, calls: u64) -> impl Fn(f64) -> f64 + Sync {
    let count = AtomicU64::new(0);
    move |value| {
        if count.fetch_add(1, Relaxed) == calls {
            cancel.cancel();
        }
        value
    }
}

#[test]
fn stored_checkpoints_resume() -> Result<(), Error> {
    let cancel = Cancel::new();
    let (_folder, path) = mc_testing::stored_checkpoint("kernel-v1", |path| {
        assert!(
            mixed_run(
                &cancelling(&cancel, 1000),
                (300, 20),
                Some((path.into(), &cancel)),
                None,
                1
            )
            .unwrap()
            .1
        );
    });
    let resumed = mixed_run(
        &|value| value,
        (300, 20),
        Some((path.into(), &Cancel::new())),
        None,
        1,
    )?;
    assert_eq!(resumed.0, unbroken((300, 20)));

    let run = |hook: Hook<'_>, cancel: &Cancel, path: Option<&Path>| {
        let likelihood = target::from_fn(1, |x| hook(-50.0 * x[0] * x[0]));
        let smc = Smc::new(Independent::new(StandardNormal, 1), likelihood)
            .particles(80)
            .kernel(RandomWalk::adaptive());
        path.into_iter()
            .fold(smc, Smc::checkpoint)
            .cancel_with(cancel)
            .threads(1)
            .run()
    };
    let cancel = Cancel::new();
    let (_folder, path) = mc_testing::stored_checkpoint("smc-v1", |path| {
        assert!(
            run(&cancelling(&cancel, 300), &cancel, Some(path))
                .unwrap()
                .powers()
                .last()
                < Some(&1.0)
        );
    });
    let finish = |path| run(&|value| value, &Cancel::new(), path).map(|fit| fit.into_draws());
    assert_eq!(finish(Some(&path))?, finish(None)?);
    Ok(())
}
