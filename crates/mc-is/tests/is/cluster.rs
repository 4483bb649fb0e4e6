//! Every method under `mpiexec`. The test starts this program again as its own ranks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use mc_is::Cluster;

use crate::methods::*;
use crate::support::*;

fn as_one_rank(cluster: &Cluster) {
    let sometimes = |x: &[f64]| {
        if (x[1].to_bits() >> 20).is_multiple_of(499) {
            f64::NAN
        } else {
            0.0
        }
    };
    for method in METHODS {
        let calls = AtomicU64::new(0);
        let counted = |x: &[f64]| {
            calls.fetch_add(1, Relaxed);
            sometimes(x)
        };
        let alone = Run {
            extra: &sometimes,
            keep_going: true,
            evaluations: 100_001,
            ..Run::new(method)
        };
        let shared = Run {
            extra: &counted,
            threads: 1 + cluster.rank(),
            cluster: Some(cluster.clone()),
            ..alone.clone()
        };
        assert_eq!(shared.estimate(), alone.estimate(), "{method}");
        assert!(
            calls.load(Relaxed) <= 140_000 / cluster.ranks() as u64,
            "{method}"
        );

        let is_faulty = cluster.rank() + 1 == cluster.ranks();
        let faulty = |_: &[f64]| {
            if is_faulty && calls.fetch_add(1, Relaxed) > 10_000 {
                f64::NAN
            } else {
                0.0
            }
        };
        calls.store(0, Relaxed);
        assert_refused(
            Run {
                extra: &faulty,
                keep_going: false,
                ..shared
            }
            .run(),
            "got NaN",
        );
    }
    let traffic = [18, 21, 24].map(|bits| {
        let before = cluster.bytes_received();
        Run {
            evaluations: 1 << bits,
            cluster: Some(cluster.clone()),
            ..Run::new("expectation")
        }
        .estimate();
        cluster.bytes_received() - before
    });
    assert!(
        traffic[2] - traffic[1] <= 3 * (traffic[1] - traffic[0]),
        "{traffic:?}"
    );
}

#[test]
fn ranks_share_the_work_the_answer_and_any_error() {
    mc_testing::on_ranks(&[1, 2, 3], |_| as_one_rank(&Cluster::new().unwrap()));
}
