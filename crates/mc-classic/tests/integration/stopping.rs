use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use mc_classic::prelude::*;
use mc_classic::{Cancel, Progress};

use crate::{METHODS, assert_agrees};

const ENDLESS: u64 = 1 << 36;

#[test]
fn a_cancelled_run_sees_each_slow_evaluation_and_keeps_its_work() {
    for (is_simulation, threads) in [(false, 1), (false, 2), (true, 1), (true, 2)] {
        let (cancel, calls) = (Cancel::new(), AtomicU64::new(0));
        let slow = |value| {
            sleep(Duration::from_millis(5));
            if calls.fetch_add(1, Ordering::Relaxed) == 29 {
                cancel.cancel();
            }
            value
        };
        let run = if is_simulation {
            simulate(|rng| slow(rng.random()))
        } else {
            integrate(&[(0.0, 1.0)], |x| slow(x[0]))
        };
        let mean = run.threads(threads).cancel_with(&cancel).run().unwrap();
        assert!(mean.warnings().contains(&Warning::Partial));
        // A busy machine can make a call of a few evaluations look no slower than a call of one.
        assert!(
            calls.into_inner() <= 40 && mean.evaluations() >= 20,
            "{mean:?}"
        );
    }
}

#[test]
fn a_time_limit_returns_a_sound_partial_estimate() {
    for method in [Method::Plain, Method::Sobol, Method::LatinHypercube] {
        let run = integrate(&[(0.0, 1.0); 2], |x| x[0] * x[1])
            .method(method)
            .evaluations(ENDLESS);
        let mean = run.time_limit(Duration::from_millis(150)).run().unwrap();
        assert_eq!(mean.warnings(), [Warning::Partial]);
        assert_agrees(&mean, 0.25, 0.1);
    }
    let error = simulate(|_| 1.0)
        .time_limit(Duration::ZERO)
        .run()
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the run reached its time limit before it had done enough for a result"
    );
}

#[test]
fn watching_changes_no_bit_and_ends_with_the_result() {
    let runs = || {
        METHODS
            .map(|method| integrate(&[(0.0, 1.0)], |x| x[0]).method(method))
            .into_iter()
            .chain([simulate(|rng| rng.random())])
    };
    for (plain, watched) in runs().zip(runs()) {
        let last = Arc::new(Mutex::new(Progress::default()));
        let seen = Arc::clone(&last);
        let watched = watched
            .evaluations(1 << 18)
            .observe(move |progress| *seen.lock().unwrap() = *progress);
        let (estimate, last) = (watched.run().unwrap(), *last.lock().unwrap());
        assert_eq!(estimate, plain.evaluations(1 << 18).run().unwrap());
        assert_eq!(
            (last.finished, last.done, last.total),
            (true, 1 << 18, Some(1 << 18))
        );
        assert_eq!(
            last.estimate,
            Some((estimate.value(), estimate.standard_error()))
        );
    }
}

#[test]
fn an_observer_sees_the_running_estimate_and_the_time_left() {
    let cancel = Cancel::new();
    let stop = cancel.clone();
    let run = integrate(&[(0.0, 1.0)], |x| x[0])
        .evaluations(ENDLESS)
        .cancel_with(&cancel)
        .observe(move |progress| {
            if let (Some((value, error)), false) = (progress.estimate, progress.finished) {
                stop.cancel();
                assert!((value - 0.5).abs() < 5.0 * error && progress.done > 0);
                assert!(progress.remaining.unwrap() > progress.elapsed);
            }
        });
    assert_eq!(
        run.run_with(&mut SimdRng::seed_from_u64(1))
            .unwrap()
            .warnings(),
        [Warning::Partial]
    );
}
