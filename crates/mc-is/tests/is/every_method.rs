//! What every method promises: its bits, its cost, its threads and its handling of failures.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use mc_is::Error;
use mc_is::prelude::*;

use crate::methods::*;
use crate::support::*;

/// Fails at about one point in 500, whatever the order of the calls.
fn sometimes(value: f64) -> impl Fn(&[f64]) -> f64 + Sync {
    move |x| {
        if (x[1].to_bits() >> 20).is_multiple_of(499) {
            value
        } else {
            0.0
        }
    }
}

#[test]
fn one_seed_gives_one_answer_on_any_threads_and_instructions() {
    for method in METHODS {
        let run = Run::new(method);
        let estimate = run.estimate();
        assert_agrees(&estimate, run.exact(), 0.15 * run.exact());
        assert_ne!(
            Run {
                seed: 2,
                ..run.clone()
            }
            .estimate(),
            estimate
        );
        for threads in [2, 7] {
            assert_eq!(
                Run {
                    threads,
                    ..run.clone()
                }
                .estimate(),
                estimate,
                "{method}"
            );
        }
        assert!(
            mc_simd::at_each_level(|| run.estimate())
                .iter()
                .all(|other| *other == estimate),
            "{method}"
        );
    }
}

#[test]
fn seeded_results_are_pinned() {
    let pinned = [
        3.1550893023795292,
        0.49899357902683444,
        3.1419928204348047,
        0.5004679059651106,
        3.135144351559513,
        0.5000740442918324,
        0.0013433429500639082,
        0.0012597727002389763,
    ];
    let values = METHODS.map(|method| Run::new(method).estimate().value());
    for ((method, value), expected) in METHODS.into_iter().zip(values).zip(pinned) {
        // Its matrices go through faer, and a last bit can turn its search another way.
        let tolerance = if method == "adaptive" { 1e-2 } else { 0.0 };
        assert!(
            (value - expected).abs() <= tolerance,
            "{method}: {values:?}"
        );
    }
}

#[test]
fn the_callers_own_generator_serves() {
    for method in METHODS {
        let run = Run {
            own_rng: true,
            ..Run::new(method)
        };
        assert_agrees(&run.estimate(), run.exact(), 0.15 * run.exact());
        assert_eq!(
            Run {
                seed: 2,
                threads: 3,
                ..run.clone()
            }
            .estimate(),
            run.estimate()
        );
    }
}

#[test]
fn a_few_slow_evaluations_use_both_threads_and_no_more_calls() {
    let few = ["integral", "expectation", "sample"].map(|method| (method, 16, 10));
    for (method, evaluations, milliseconds) in few
        .into_iter()
        .chain(METHODS.map(|method| (method, 500, 1)))
    {
        let (callers, busy, together) =
            (Mutex::new(Vec::new()), AtomicU64::new(0), AtomicU64::new(0));
        let extra = |_: &[f64]| {
            callers.lock().unwrap().push(std::thread::current().id());
            together.fetch_add(busy.fetch_add(1, Relaxed), Relaxed);
            std::thread::sleep(Duration::from_millis(milliseconds));
            busy.fetch_sub(1, Relaxed);
            0.0
        };
        let estimate = Run {
            extra: &extra,
            evaluations,
            threads: 2,
            ..Run::new(method)
        }
        .estimate();
        let callers = callers.into_inner().unwrap();
        assert_eq!(estimate.evaluations(), callers.len() as u64, "{method}");
        assert!(callers.len() as u64 == evaluations || method == "subset" && callers.len() < 500);
        assert!(
            HashSet::<_>::from_iter(callers).len() == 2 && together.into_inner() > 0,
            "{method}"
        );
    }
}

#[test]
fn a_failure_stops_the_run_with_its_point_and_the_work_so_far() {
    for method in METHODS {
        for place in [150, 3000, 17_000] {
            let (calls, point) = (AtomicU64::new(0), Mutex::new(Vec::new()));
            let extra = |x: &[f64]| {
                if calls.fetch_add(1, Relaxed) != place {
                    return 0.0;
                }
                *point.lock().unwrap() = x.to_vec();
                f64::NAN
            };
            let run = Run {
                extra: &extra,
                ..Run::new(method)
            };
            let Err(Error::Evaluation {
                failed,
                partial,
                sample,
            }) = run.run()
            else {
                panic!("{method} did not fail");
            };
            assert_eq!(
                (failed.index, &failed.point),
                (place, &*point.lock().unwrap()),
                "{method}"
            );
            assert_eq!(
                sample.map(|sample| sample.points().nrows() as u64),
                ["sample", "adaptive"].contains(&method).then_some(place)
            );
            if method != "subset" || place > 150 {
                assert!(partial[0].warnings().contains(&Warning::Partial));
                assert!(
                    place < 17_000 || agrees(&partial[0], run.exact()),
                    "{method}: {}",
                    partial[0]
                );
            }
        }
    }
}

#[test]
fn the_same_failure_is_reported_on_any_threads() {
    for method in METHODS {
        let extra = sometimes(f64::NAN);
        let message = |threads| {
            Run {
                extra: &extra,
                threads,
                ..Run::new(method)
            }
            .run()
            .unwrap_err()
            .to_string()
        };
        assert_eq!(message(1), message(7));
    }
    let extra = sometimes(f64::INFINITY);
    for method in &METHODS[..6] {
        assert_refused(
            Run {
                extra: &extra,
                ..Run::new(method)
            }
            .run(),
            "must be finite, got inf",
        );
    }
}

#[test]
fn on_request_failures_are_passed_over_and_listed() {
    for method in METHODS {
        let extra = sometimes(f64::NAN);
        let run = Run {
            extra: &extra,
            keep_going: true,
            ..Run::new(method)
        };
        let (estimate, failures) = run.run().unwrap();
        assert!(
            (15..80).contains(&failures.count) && failures.listed.len() as u64 == failures.count,
            "{method}"
        );
        assert!(
            failures
                .listed
                .iter()
                .all(|failed| extra(&failed.point).is_nan())
        );
        assert!(failures.listed.is_sorted_by(|a, b| a.index < b.index));
        assert!(estimate.warnings().contains(&Warning::FailedEvaluations {
            count: failures.count
        }));
        assert_close(
            estimate.value(),
            run.exact(),
            5.0 * estimate.standard_error() + 0.005 * run.exact(),
        );
        assert_eq!(Run { threads: 3, ..run }.estimate(), estimate);
    }
}

#[test]
fn a_fatal_failure_ends_even_a_run_that_keeps_going() {
    let function = integrand::try_from_fn(1, |x| {
        if x[0] > 3.0 {
            Err(Failure::fatal("no licence"))
        } else {
            Ok(1.0)
        }
    });
    assert_refused(
        RareEvent::new(normal(0.0, 1.0, 1), function)
            .keep_going()
            .run(),
        "no licence",
    );
}

#[test]
fn memory_does_not_grow_with_the_draws() {
    for method in METHODS
        .into_iter()
        .filter(|method| !["sample", "adaptive"].contains(method))
    {
        let run = Run {
            evaluations: 10_000_000,
            ..Run::new(method)
        };
        let held = allocation_counter::measure(|| {
            assert_agrees(&run.estimate(), run.exact(), 0.01 * run.exact())
        });
        // One number for each draw would take 80 MB.
        assert!(held.bytes_max < 40_000_000, "{method}: {held:?}");
    }
}

#[test]
#[ignore = "a billion draws"]
fn a_billion_draws_fit_in_a_few_megabytes() {
    let run = Run {
        evaluations: 1_000_000_000,
        ..Run::new("integral")
    };
    let held = allocation_counter::measure(|| assert_agrees(&run.estimate(), run.exact(), 2e-4));
    assert!(held.bytes_max < 5_000_000, "{held:?}");
}

#[test]
fn a_run_can_be_prepared_on_one_thread_and_made_on_another() {
    fn is_send<T: Send>() {}
    is_send::<(Importance<'_, mc_is::Integral>, Sampling<'_>, Adaptive<'_>)>();
    is_send::<(Descent<'_>, RareEvent<'_>, MonteCarlo<'_>)>();
    let run = vegas(&[(0.0, 1.0)], |x| x[0]).evaluations(1000);
    let here = run.run().unwrap().estimate;
    let there = std::thread::spawn(move || run.run().unwrap().estimate);
    assert_eq!(there.join().unwrap(), here);
}
