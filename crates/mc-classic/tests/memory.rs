//! Peak memory, in a process of its own.

#![cfg(target_os = "linux")]

use mc_classic::prelude::*;

#[test]
#[ignore = "three runs of 10⁹ draws"]
fn a_billion_draws_stay_under_fifty_megabytes() {
    let line = || integrate(&[(0.0, 1.0)], |x| x[0]);
    for run in [
        line(),
        line().method(Method::LatinHypercube),
        simulate(|rng| rng.random()),
    ] {
        let mean = run.evaluations(1_000_000_000).run().unwrap();
        assert!((mean.value() - 0.5).abs() <= 5.0 * mean.standard_error());
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    let kilobytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kilobytes < 50_000, "{kilobytes} kB");
}
