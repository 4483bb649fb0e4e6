//! Watching, stopping, resuming and extending every method.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use mc_is::prelude::*;
use mc_is::{Cancel, Checkpoint, Error, Failures};

use crate::methods::*;
use crate::support::*;

fn saved<'a>(method: &'a str, path: &Path) -> Run<'a> {
    Run {
        checkpoint: Some(Checkpoint::new(path)),
        ..Run::new(method)
    }
}

/// Cancels `run` after so many calls, and counts all that it makes.
fn cancelled_after(run: &Run<'_>, calls: u64) -> (Result<(Estimate, Failures), Error>, u64) {
    let (cancel, made) = (Cancel::new(), AtomicU64::new(0));
    let extra = |x: &[f64]| {
        if made.fetch_add(1, Relaxed) == calls {
            cancel.cancel();
        }
        (run.extra)(x)
    };
    let outcome = Run {
        extra: &extra,
        cancel: Some(cancel.clone()),
        ..run.clone()
    }
    .run();
    (outcome, made.into_inner())
}

#[test]
fn a_stopped_run_returns_its_work_marked_as_partial() {
    for method in METHODS {
        let run = Run::new(method);
        let estimate = cancelled_after(&run, 12_000).0.unwrap().0;
        assert!(estimate.warnings().contains(&Warning::Partial), "{method}");
        assert!(
            (10_000..20_000).contains(&estimate.evaluations()),
            "{method}"
        );
        assert_agrees(&estimate, run.exact(), run.exact());
        if method != "subset" {
            assert!(
                cancelled_after(&run, 40)
                    .0
                    .is_ok_and(|found| found.0.evaluations() < 400),
                "{method}"
            );
        }
        assert_refused(
            Run {
                time_limit: Some(Duration::ZERO),
                ..run
            }
            .run(),
            "time limit",
        );
    }
}

#[test]
fn an_observer_sees_the_end_and_changes_nothing() {
    for method in METHODS {
        let seen = Arc::default();
        let estimate = Run {
            seen: Some(Arc::clone(&seen)),
            ..Run::new(method)
        }
        .estimate();
        assert_eq!(estimate, Run::new(method).estimate());
        let last = *seen.lock().unwrap().last().unwrap();
        assert!(
            last.finished && last.total == Some(last.done) && last.done >= estimate.evaluations()
        );
        assert_eq!(
            last.estimate,
            Some((estimate.value(), estimate.standard_error()))
        );
    }
}

#[test]
fn a_run_stopped_many_times_ends_with_the_bits_of_an_unbroken_one() {
    let failing = |x: &[f64]| {
        if (x[1].to_bits() >> 20).is_multiple_of(499) {
            f64::NAN
        } else {
            0.0
        }
    };
    for method in METHODS {
        let folder = tempfile::tempdir().unwrap();
        let run = Run {
            extra: &failing,
            keep_going: true,
            evaluations: 50_001,
            ..saved(method, &folder.path().join("run"))
        };
        let (unbroken, failures) = Run {
            checkpoint: None,
            ..run.clone()
        }
        .run()
        .unwrap();
        for (threads, calls) in [1, 3]
            .into_iter()
            .cycle()
            .zip([0, 300, 700, 2500, 5000, 9000, 9000])
        {
            let (stopped, _) = cancelled_after(
                &Run {
                    threads,
                    ..run.clone()
                },
                calls,
            );
            assert!(!stopped.is_ok_and(|found| found.0 == unbroken), "{method}");
        }
        let (resumed, calls) = cancelled_after(&run, u64::MAX);
        let (resumed, resumed_failures) = resumed.unwrap();
        assert_eq!(
            (&resumed, resumed_failures.listed.len()),
            (&unbroken, failures.listed.len()),
            "{method}"
        );
        // Subset simulation saves quick evaluations only between whole runs down the levels.
        let redone = if method == "subset" { 50_000 } else { 40_000 };
        assert!(calls < redone, "{method} lost its work");

        // A finished run evaluates only the points that show its function to be unchanged.
        let (again, calls) = cancelled_after(&run, u64::MAX);
        assert!(again.unwrap().0 == unbroken && calls <= 256, "{method}");
    }
}

#[test]
fn a_finished_run_can_be_extended() {
    for method in METHODS {
        let folder = tempfile::tempdir().unwrap();
        let run = saved(method, &folder.path().join("run"));
        let short = run.estimate();
        Run {
            evaluations: 50_000,
            ..run.clone()
        }
        .estimate();
        let longer = Run {
            evaluations: 200_000,
            ..run.clone()
        };
        let (long, calls) = cancelled_after(&longer, u64::MAX);
        let long = long.unwrap().0;
        assert_agrees(&long, run.exact(), 0.45 * short.standard_error());
        assert!(calls < 185_000 && long.evaluations() > 170_000, "{method}");
        if METHODS[..3].contains(&method) {
            assert_eq!(
                long,
                Run {
                    checkpoint: None,
                    ..longer
                }
                .estimate()
            );
        }
        assert_refused(run.run(), "may only grow");
    }
}

#[test]
fn another_runs_checkpoint_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    for (index, method) in METHODS.into_iter().enumerate() {
        let path = folder.path().join(method);
        let run = saved(method, &path);
        run.estimate();
        let contents = std::fs::read(&path).unwrap();
        assert_refused(
            Run {
                seed: 2,
                ..run.clone()
            }
            .run(),
            "the seed has changed",
        );
        assert_refused(
            Run {
                extra: &|_| 0.01,
                ..run.clone()
            }
            .run(),
            "or its data have changed",
        );
        assert_refused(
            Run {
                keep_going: true,
                ..run.clone()
            }
            .run(),
            "keep_going has changed",
        );
        assert_refused(
            Run {
                method: METHODS[(index + 1) % 8],
                ..run
            }
            .run(),
            "has changed",
        );
        assert_eq!(std::fs::read(&path).unwrap(), contents);
    }
    let path = folder.path().join("proposal");
    let from = |mean| {
        importance_integral(normal(mean, 1.0, 1), |x| x[0])
            .checkpoint(&path)
            .run()
    };
    from(0.0).unwrap();
    assert_refused(from(0.1), "the proposal");
}

/// The adaptive mixture has no file, since it resumes only on the kind of processor that saved it.
#[test]
fn stored_checkpoints_resume() {
    for method in METHODS.into_iter().filter(|&method| method != "adaptive") {
        let write = |path: &Path| {
            let run = Run {
                evaluations: 5001,
                ..saved(method, path)
            };
            cancelled_after(&run, 3000).0.unwrap();
        };
        let (_folder, path) = mc_testing::stored_checkpoint(&format!("{method}-v1"), write);
        let run = Run {
            evaluations: 5001,
            ..saved(method, &path)
        };
        assert_eq!(
            run.estimate(),
            Run {
                checkpoint: None,
                ..run
            }
            .estimate(),
            "{method}"
        );
    }
}
