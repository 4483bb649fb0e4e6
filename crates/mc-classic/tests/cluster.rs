//! Integrals under `mpiexec`. Each test starts this program again as its own ranks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use mc_classic::prelude::*;
use mc_classic::{Cancel, Cluster};
use mc_testing::on_ranks;

fn line<'a>(function: impl Fn(f64) -> f64 + Send + Sync + 'a) -> MonteCarlo<'a> {
    integrate(&[(0.0, 1.0); 2], move |x| function(x[0] / (0.1 + x[1]))).evaluations(1_000_001)
}

#[test]
fn every_rank_gets_the_bits_of_a_run_without_mpi() {
    let runs = || {
        [
            line(|x| x),
            line(|x| x).relative_tolerance(5e-3),
            line(|x| x).method(Method::Sobol).evaluations(1 << 18),
            line(|x| x).method(Method::LatinHypercube).evaluations(5000),
            simulate(|rng| rng.random()).evaluations(200_001),
        ]
    };
    on_ranks(&[1, 2, 3], |_| {
        let cluster = Cluster::new().unwrap();
        for (shared, alone) in runs().into_iter().zip(runs()) {
            assert_eq!(
                shared
                    .cluster(&cluster)
                    .threads(1 + cluster.rank())
                    .run()
                    .unwrap(),
                alone.run().unwrap()
            );
        }
    });
}

#[test]
fn the_work_is_divided_and_the_traffic_grows_as_its_logarithm() {
    on_ranks(&[2], |_| {
        let cluster = Cluster::new().unwrap();
        for evaluations in [16, 1_000_000] {
            let calls = AtomicU64::new(0);
            let counted = line(|x| {
                calls.fetch_add(1, Relaxed);
                x
            });
            counted
                .evaluations(evaluations)
                .cluster(&cluster)
                .threads(1)
                .run()
                .unwrap();
            assert!(calls.into_inner().abs_diff(evaluations / 2) <= evaluations / 10);
        }
        let received = |function: fn(f64) -> f64, bits: u32| {
            let before = cluster.bytes_received();
            let run = line(function).evaluations(1 << bits);
            run.cluster(&cluster).threads(1).run().unwrap();
            cluster.bytes_received() - before
        };
        let traffic = [20, 24, 28].map(|bits| received(|x| x, bits));
        println!("bytes received for 2^20, 2^24 and 2^28 draws: {traffic:?}");
        assert!(traffic[2] - traffic[1] < 2 * (traffic[1] - traffic[0]));

        // A constant has no extremes to send, which leaves what each rank adds.
        let overhead = [24, 28].map(|bits| received(|_| 1.0, bits));
        println!("bytes received for a constant, at 2^24 and 2^28 draws: {overhead:?}");
        assert!(overhead[1] - overhead[0] < 5000);
    });
}

#[test]
fn a_fault_on_one_rank_ends_all_with_its_message() {
    on_ranks(&[3], |_| {
        let cluster = Cluster::new().unwrap();
        let is_faulty = cluster.rank() == 1;
        let message = |run: MonteCarlo<'_>| run.cluster(&cluster).run().unwrap_err().to_string();
        // In a block that the ranks share, and in one that is this rank's alone.
        for after in [0, 50_000] {
            let calls = AtomicU64::new(0);
            let function = integrand::try_from_fn(1, |x| match calls.fetch_add(1, Relaxed) {
                count if is_faulty && count >= after => Err(Failure::fatal("no licence here")),
                _ => Ok(x[0]),
            });
            assert!(
                message(MonteCarlo::over(&[(0.0, 1.0)], function).evaluations(1 << 40))
                    .ends_with("no licence here")
            );
        }
        assert!(
            message(line(|x| x).seed(u64::from(is_faulty)))
                .starts_with("rank 1 failed: its seed is 1")
        );
        assert!(
            message(line(|x| x).evaluations(if is_faulty { 0 } else { 100 }))
                .contains("evaluations must be")
        );
        let panicking = || message(line(|x| if is_faulty { panic!("out of luck") } else { x }));
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(panicking)) {
            Ok(message) => assert_eq!(message, "rank 1 failed: it panicked: out of luck"),
            Err(_) => assert!(is_faulty),
        }
        if !is_faulty {
            assert!(message(line(|x| x)).starts_with("rank 1 failed: it left the program"));
        }
    });
}

#[test]
fn a_stop_on_one_rank_is_agreed_and_resumes_to_the_same_bits() {
    on_ranks(&[2], |folder| {
        let cluster = Cluster::new().unwrap();
        let path = folder.join("run");
        let (cancel, calls) = (Cancel::new(), AtomicU64::new(0));
        let stopping = line(|x| {
            if calls.fetch_add(1, Relaxed) == 100_000 && cluster.rank() == 1 {
                cancel.cancel();
            }
            x
        });
        let partial = stopping
            .cancel_with(&cancel)
            .cluster(&cluster)
            .checkpoint(&path)
            .run()
            .unwrap();
        assert_eq!(partial.warnings(), [Warning::Partial]);
        assert_eq!(
            partial.value(),
            line(|x| x)
                .evaluations(partial.evaluations())
                .run()
                .unwrap()
                .value()
        );
        assert_eq!(
            line(|x| x)
                .cluster(&cluster)
                .checkpoint(&path)
                .run()
                .unwrap(),
            line(|x| x).run().unwrap()
        );

        let changed = line(|x| 2.0 * x)
            .cluster(&cluster)
            .checkpoint(&path)
            .run()
            .unwrap_err();
        assert!(
            changed
                .to_string()
                .contains("the integrand or its data have changed")
        );
    });
}
