//! Samplers under `mpiexec`. Each test starts this program again as its own ranks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use mc_mcmc::diag::stan_csv;
use mc_mcmc::prelude::*;
use mc_mcmc::{Cancel, Cluster, GradientTarget};
use mc_testing::on_ranks;

/// A banana, which calls `hook` at each evaluation.
fn banana(hook: impl Fn() + Send + Sync) -> impl GradientTarget {
    target::from_gradient_fn(2, move |x, gradient| {
        hook();
        let bent = x[1] - 0.3 * x[0] * x[0];
        gradient.copy_from_slice(&[0.6 * x[0] * bent - x[0], -bent]);
        -0.5 * (x[0] * x[0] + bent * bent)
    })
}

#[test]
fn every_rank_gets_the_bits_of_a_run_without_mpi() {
    on_ranks(&[1, 2, 3], |_| {
        let cluster = Cluster::new().unwrap();
        let (calls, threads) = (AtomicU64::new(0), 1 + cluster.rank());
        let target = banana(|| _ = calls.fetch_add(1, Relaxed));
        let alone = sample(&target).run().unwrap();
        let calls_alone = calls.swap(0, Relaxed);
        assert_eq!(
            sample(&target)
                .cluster(&cluster)
                .threads(threads)
                .run()
                .unwrap()
                .draws(),
            alone.draws()
        );
        assert!(calls.load(Relaxed) < calls_alone * 3 / 2 / cluster.ranks() as u64);

        let driver = Driver::on_target(AdaptiveMixture::new(), &target)
            .chains(2)
            .warmup(500)
            .until_ess(200.0);
        assert_eq!(
            driver
                .clone()
                .cluster(&cluster)
                .threads(threads)
                .run()
                .unwrap()
                .draws(),
            driver.run().unwrap().draws()
        );

        let smc =
            Smc::new(Independent::new(Normal::new(0.0, 9.0).unwrap(), 2), &target).particles(800);
        let (shared, alone) = (
            smc.clone()
                .cluster(&cluster)
                .threads(threads)
                .run()
                .unwrap(),
            smc.run().unwrap(),
        );
        assert!(shared.draws() == alone.draws() && shared.evidence() == alone.evidence());
    });
}

#[test]
fn a_failure_on_one_rank_ends_all_with_its_message() {
    on_ranks(&[3], |_| {
        let cluster = Cluster::new().unwrap();
        let calls = AtomicU64::new(0);
        let target = banana(|| {
            assert!(
                cluster.rank() != 1 || calls.fetch_add(1, Relaxed) < 1000,
                "no licence here"
            )
        });
        let message = sample(&target)
            .cluster(&cluster)
            .run()
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("no licence here") && message.contains("chain"),
            "{message}"
        );
    });
}

#[test]
fn a_stop_on_one_rank_is_agreed_and_resumes_into_the_same_files() {
    on_ranks(&[2], |folder| {
        let cluster = Cluster::new().unwrap();
        let (cancel, calls) = (Cancel::new(), AtomicU64::new(0));
        let target = banana(|| {
            if calls.fetch_add(1, Relaxed) == 6000 && cluster.rank() == 1 {
                cancel.cancel();
            }
        });
        let stem = folder.join("draws");
        let run = || {
            sample(&target)
                .draws(1000)
                .cluster(&cluster)
                .checkpoint(folder.join("run"))
                .stream_to(&stem)
        };
        assert!(run().cancel_with(&cancel).run().unwrap().is_partial());
        let unbroken = sample(&target).draws(1000).run().unwrap();
        assert_eq!(run().run().unwrap().draws(), unbroken.draws());
        let files = stan_csv::read((0..8).map(|chain| stan_csv::chain_path(&stem, chain))).unwrap();
        assert_eq!(files.draws.pooled(), unbroken.pooled());
    });
}
