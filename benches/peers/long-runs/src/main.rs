//! What ranks, checkpoints and an observer cost, each beside the same run without.

use std::process::{Command, Stdio};
use std::time::Duration;

use harness::{Better, race, report, timed, wanted};
use mc_is::prelude::*;
use mc_is::{Checkpoint, Cluster, Integral};

const DIMENSION: usize = 100;
const SHARED_DRAWS: u64 = 20_000_000;
/// The argument with which `mpiexec` starts this program again as the ranks.
const AS_RANK: &str = "--as-rank";

fn ball(draws: u64, seed: u64) -> Importance<'static, Integral> {
    let variance = 1.0 / (DIMENSION as f64 + (2.0 * DIMENSION as f64).sqrt());
    let proposal = Independent::new(Normal::new(0.0, variance.sqrt()).unwrap(), DIMENSION);
    let inside = |x: &[f64]| f64::from(x.iter().map(|x| x * x).sum::<f64>() <= 1.0);
    importance_integral(proposal, inside)
        .evaluations(draws)
        .seed(seed)
}

fn seconds(run: Importance<'_, Integral>) -> f64 {
    let (seconds, volume) = timed(|| run.run().unwrap().estimate);
    let error = volume.log_value() - mc_is::special::ln_unit_ball_volume(DIMENSION);
    assert!(error.abs() < 5.0 * volume.relative_error());
    seconds
}

fn main() {
    if let [_, flag, seed] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == AS_RANK
    {
        let cluster = Cluster::new().unwrap();
        let run = |draws| {
            seconds(
                ball(draws, seed.parse().unwrap())
                    .threads(1)
                    .cluster(&cluster),
            )
        };
        // The first run lines the ranks up, so that their start is not timed.
        let [_, seconds] = [100_000, SHARED_DRAWS].map(run);
        if cluster.rank() == 0 {
            println!("{seconds}");
        }
        return;
    }
    if wanted("mpi") {
        let mut on_ranks = |seed: u64| {
            let mut command = Command::new("mpiexec");
            command
                .args(["-n", "2"])
                .arg(std::env::current_exe().unwrap())
                .args([AS_RANK, &seed.to_string()]);
            let output = command
                .stdin(Stdio::null())
                .stderr(Stdio::inherit())
                .output()
                .unwrap();
            String::from_utf8(output.stdout)
                .unwrap()
                .trim()
                .parse()
                .unwrap()
        };
        let [ranks, threads] = race([&mut on_ranks, &mut |seed| {
            seconds(ball(SHARED_DRAWS, seed).threads(2))
        }]);
        report("mpi", ranks, threads, "s", "mc on 2 threads", Better::Lower);
    }
    if wanted("checkpoint") {
        let draws = (10.0 * 1e6 / seconds(ball(1_000_000, 0).threads(1))) as u64;
        let path = std::env::current_exe()
            .unwrap()
            .with_extension(format!("{}.checkpoint", std::process::id()));
        let mut saving = |seed| {
            let seconds = seconds(
                ball(draws, seed)
                    .threads(1)
                    .checkpoint(Checkpoint::new(&path).every(Duration::from_secs(1))),
            );
            std::fs::remove_file(&path).unwrap();
            seconds
        };
        let [saved, unsaved] = race([&mut saving, &mut |seed| {
            seconds(ball(draws, seed).threads(1))
        }]);
        report(
            "checkpoint",
            saved,
            unsaved,
            "s",
            "mc, unsaved",
            Better::Lower,
        );
    }
    if wanted("progress") {
        let run = |seed| ball(5_000_000, seed).threads(1);
        let [observed, unobserved] = race([
            &mut |seed| seconds(run(seed).observe(|_| ())),
            &mut |seed| seconds(run(seed)),
        ]);
        report(
            "progress",
            observed,
            unobserved,
            "s",
            "mc, unobserved",
            Better::Lower,
        );
    }
}
