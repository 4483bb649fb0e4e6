use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use mc_classic::prelude::*;
use mc_classic::{Cancel, Checkpoint, Error};
use tempfile::{TempDir, tempdir};

use crate::METHODS;

fn new_file() -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.checkpoint");
    (folder, path)
}

/// Each way of running, on a function that passes its values through `hook`.
fn runs<'a>(hook: &'a (dyn Fn(f64) -> f64 + Sync)) -> Vec<MonteCarlo<'a>> {
    let integral =
        |method| integrate(&[(0.0, 1.0), (0.0, 2.0)], |x| hook(x[0] / (0.1 + x[1]))).method(method);
    let mut runs = Vec::from(METHODS.map(|method| integral(method).evaluations(300_001)));
    runs.extend(
        METHODS
            .into_iter()
            .zip([6e-3, 2e-5, 4e-3, 3e-4])
            .map(|(method, tolerance)| integral(method).relative_tolerance(tolerance)),
    );
    runs.push(simulate(|rng| hook(rng.random())).evaluations(300_001));
    runs
}

#[test]
fn a_run_stopped_again_and_again_ends_with_the_same_bits() {
    for (number, unbroken) in runs(&|value| value).into_iter().enumerate() {
        let ((_folder, path), mut stops) = (new_file(), 0);
        let resumed = loop {
            let (cancel, calls) = (Cancel::new(), AtomicU64::new(0));
            let hook = |value| {
                if calls.fetch_add(1, Relaxed) == 40_000 {
                    cancel.cancel();
                }
                value
            };
            let run = runs(&hook)
                .swap_remove(number)
                .threads([1, 2, 7][stops % 3])
                .cancel_with(&cancel);
            match run.checkpoint(&path).run() {
                Ok(estimate) if !estimate.warnings().contains(&Warning::Partial) => break estimate,
                Ok(_) | Err(Error::Run(mc_classic::run::Error::Stopped(_))) => stops += 1,
                Err(error) => panic!("{error}"),
            }
        };
        assert!(stops >= 2, "run {number} was stopped {stops} times");
        assert_eq!(resumed, unbroken.run().unwrap());
    }
}

#[test]
fn a_finished_run_is_not_repeated_and_can_be_extended() {
    let calls = AtomicU64::new(0);
    let hook = |value| {
        calls.fetch_add(1, Relaxed);
        value
    };
    type Extend = fn(MonteCarlo<'_>) -> MonteCarlo<'_>;
    let extensions: [(usize, Extend); 4] = [
        (0, |run| run.evaluations(500_000)),
        (1, |run| run.evaluations(600_002)),
        (4, |run| run.relative_tolerance(4e-3)),
        (8, |run| run.evaluations(500_000)),
    ];
    for (number, extend) in extensions {
        let (_folder, path) = new_file();
        let run = || runs(&hook).swap_remove(number);
        let first = run().checkpoint(&path).run().unwrap();
        calls.store(0, Relaxed);
        assert_eq!(run().checkpoint(&path).run().unwrap(), first);
        assert!(calls.swap(0, Relaxed) <= 256);

        let extended = extend(run()).checkpoint(&path).run().unwrap();
        assert!(calls.load(Relaxed) <= extended.evaluations() - first.evaluations() + 2048 + 256);
        assert_eq!(extended, extend(run()).run().unwrap());
        assert!(
            run()
                .checkpoint(&path)
                .run()
                .unwrap_err()
                .to_string()
                .contains("which may only")
        );
    }
}

#[test]
fn slow_evaluations_are_kept_one_by_one() {
    for is_simulation in [false, true] {
        let ((_folder, path), calls) = (new_file(), AtomicU64::new(0));
        let run = |stop_at: u64| {
            let cancel = Cancel::new();
            let slow = |value| {
                // The first two become probes, and are slow enough to be the only ones.
                let count = calls.fetch_add(1, Relaxed);
                std::thread::sleep(Duration::from_millis(if count < 3 { 30 } else { 1 }));
                if count == stop_at {
                    cancel.cancel();
                }
                value
            };
            let run = if is_simulation {
                simulate(|rng| slow(rng.random()))
            } else {
                integrate(&[(0.0, 1.0)], |x| slow(x[0]))
            };
            run.evaluations(300)
                .threads(2)
                .cancel_with(&cancel)
                .checkpoint(&path)
                .run()
                .unwrap()
        };
        assert!(run(200).warnings().contains(&Warning::Partial));
        let resumed = run(u64::MAX);
        assert!(calls.load(Relaxed) <= 320, "{calls:?}");
        let unbroken = if is_simulation {
            simulate(|rng| rng.random())
        } else {
            integrate(&[(0.0, 1.0)], |x| x[0])
        };
        assert_eq!(resumed, unbroken.evaluations(300).run().unwrap());
    }
}

fn line(slope: f64, end: f64) -> MonteCarlo<'static> {
    integrate(&[(0.0, end)], move |x| slope * x[0]).evaluations(5000)
}

/// Asserts that `run` refuses the file for the reason given, and leaves it as it was.
#[track_caller]
fn assert_refused(run: MonteCarlo<'_>, path: &Path, reason: &str) {
    let before = fs::read(path).unwrap();
    let error = run.checkpoint(path).run().unwrap_err().to_string();
    assert!(error.contains(reason), "{error}");
    assert_eq!(fs::read(path).unwrap(), before);
}

#[test]
fn another_runs_checkpoint_is_refused_by_name() {
    let (_folder, path) = new_file();
    line(1.0, 1.0).checkpoint(&path).run().unwrap();
    assert_refused(
        line(1.0, 1.0).seed(4),
        &path,
        "the seed has changed from 0 to 4",
    );
    assert_refused(
        line(1.0, 2.0),
        &path,
        "the box has changed from [(0.0, 1.0)] to [(0.0, 2.0)]",
    );
    assert_refused(
        line(1.0, 1.0).method(Method::Sobol),
        &path,
        "the method has changed",
    );
    assert_refused(
        line(1.0, 1.0).antithetic(),
        &path,
        "antithetic has changed from false to true",
    );
    assert_refused(
        line(1.000_001, 1.0),
        &path,
        "the integrand or its data have changed",
    );

    let (_folder, path) = new_file();
    simulate(|rng| rng.random())
        .checkpoint(&path)
        .run()
        .unwrap();
    assert_refused(
        simulate(|rng| f64::from(rng.random::<f32>())),
        &path,
        "the simulation or its data have changed",
    );

    let (_folder, path) = new_file();
    let normal = |sd| expect(Independent::new(Normal::new(0.0, sd).unwrap(), 1), |x| x[0]);
    normal(1.0).checkpoint(&path).run().unwrap();
    assert_refused(normal(2.0), &path, "the law");
    assert!(
        normal(1.0)
            .checkpoint(&path)
            .run_with(&mut Lcg::mmix(1))
            .is_err()
    );
}

#[test]
fn a_damaged_or_foreign_file_is_refused_by_cause() {
    let (_folder, path) = new_file();
    line(1.0, 1.0).checkpoint(&path).run().unwrap();
    let good = fs::read(&path).unwrap();
    let changed = |place: usize| {
        good.iter()
            .enumerate()
            .map(|(index, byte)| byte ^ if index == place { 2 } else { 0 })
            .collect()
    };
    for (bytes, reason) in [
        (Vec::new(), "truncated"),
        (good[..good.len() - 1].to_vec(), "truncated"),
        (changed(good.len() / 2), "altered"),
        ([&good[..], b"\n"].concat(), "altered"),
        (
            changed(8),
            "its format is version 3, and this release reads versions up to 1",
        ),
        (b"x,y\n1,2\n".to_vec(), "is not a checkpoint"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_refused(line(1.0, 1.0), &path, reason);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_stops_the_run_and_keeps_the_last_checkpoint() {
    let (_folder, path) = new_file();
    line(1.0, 1.0).checkpoint(&path).run().unwrap();
    std::os::unix::fs::symlink("/dev/full", path.with_extension("checkpoint.partial")).unwrap();
    let error = line(1.0, 1.0)
        .evaluations(1 << 40)
        .checkpoint(Checkpoint::new(&path).every(Duration::ZERO))
        .run()
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("could not be written: No space left"),
        "{error}"
    );
    let longer = || line(1.0, 1.0).evaluations(1 << 20);
    assert_eq!(
        longer().checkpoint(&path).run().unwrap(),
        longer().run().unwrap()
    );
}

#[test]
fn a_missing_folder_shows_before_any_work() {
    let run = integrate(&[(0.0, 1.0)], |_| unreachable!()).checkpoint(new_file().1);
    assert!(
        run.run()
            .unwrap_err()
            .to_string()
            .contains("could not be written")
    );
}

#[test]
fn the_stored_files_of_each_version_still_resume() {
    for (name, number) in [("plain-v1", 0), ("sobol-v1", 1), ("simulation-v1", 8)] {
        let run = |evaluations| {
            runs(&|value| value)
                .swap_remove(number)
                .evaluations(evaluations)
        };
        let (_folder, path) = mc_testing::stored_checkpoint(name, |path| {
            run([2100, 1 << 16][number % 2])
                .checkpoint(path)
                .run()
                .unwrap();
        });
        // The tail fit sums in an order that the standard library's selection decides.
        let [resumed, unbroken] =
            [run(1 << 17).checkpoint(&path), run(1 << 17)].map(|run| run.run().unwrap());
        assert!((resumed.pareto_k().unwrap() - unbroken.pareto_k().unwrap()).abs() < 1e-12);
        assert_eq!(resumed.with_pareto_k(None), unbroken.with_pareto_k(None));
    }
}

#[test]
#[ignore = "starts and kills fifty processes"]
fn a_run_killed_at_fifty_moments_ends_with_the_same_bits() {
    const NAME: &str = "checkpoints::a_run_killed_at_fifty_moments_ends_with_the_same_bits";
    // The sleep keeps the run from finishing, however fast the machine is.
    let run = |pause: Duration| {
        let function = integrand::from_block_fn(2, move |x, values| {
            std::thread::sleep(pause);
            values
                .iter_mut()
                .zip(x.coordinate(1))
                .for_each(|(value, x)| *value = x * x);
        });
        MonteCarlo::over(&[(0.0, 1.0); 2], function).evaluations(500_000_000)
    };
    if let Some(path) = std::env::var_os("MC_TEST_CHECKPOINT") {
        // With no interval, most of the time goes on writing.
        run(Duration::from_micros(100))
            .checkpoint(Checkpoint::new(path).every(Duration::ZERO))
            .run()
            .unwrap();
        return;
    }
    let ((_folder, path), mut rng) = (new_file(), SimdRng::seed_from_u64(1));
    for _ in 0..50 {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command
            .args([NAME, "--exact", "--ignored"])
            .env("MC_TEST_CHECKPOINT", &path);
        let before = fs::read(&path).ok();
        let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
        // Each run saves at least once, however busy the machine is.
        while fs::read(&path).ok() == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..20_000)));
        child.kill().unwrap();
        assert_eq!(
            child.wait().unwrap().code(),
            None,
            "the run ended by itself"
        );
    }
    assert_eq!(
        run(Duration::ZERO).checkpoint(&path).run().unwrap(),
        run(Duration::ZERO).run().unwrap()
    );
}
