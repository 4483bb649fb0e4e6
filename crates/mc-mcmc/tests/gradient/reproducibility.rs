//! One seed gives one answer.

use mc_mcmc::classic::simd::at_each_level;
use mc_mcmc::prelude::*;
use mc_mcmc::{Draws, GradientTarget};

use crate::targets::*;

fn draws(
    target: &impl GradientTarget,
    algorithm: Algorithm,
    chains: usize,
    threads: usize,
) -> Draws {
    let run = sample(target)
        .algorithm(algorithm)
        .chains(chains)
        .draws(40)
        .seed(7);
    run.threads(threads).run().unwrap().into_draws()
}

#[test]
fn threads_lanes_and_instruction_levels_leave_the_bits_alone() {
    fn check(target: impl GradientTarget, algorithm: Algorithm, chains: usize) {
        let first = draws(&target, algorithm, chains, 1);
        // The threads decide how a closure's chains are grouped, and so each one's lane.
        for threads in [2, 7] {
            assert_eq!(draws(&target, algorithm, chains, threads), first);
        }
        assert_eq!(draws(&InLanes(&target), algorithm, chains, 2), first);
        let levels = at_each_level(|| draws(&target, algorithm, chains, 1));
        assert!(levels.iter().all(|draws| *draws == first));
    }
    check(funnel(3, 1.0), Algorithm::Nuts, 8);
    check(chained(6, 0.9), Algorithm::Nuts, 11);
    check(chained(6, 0.9), Algorithm::Hmc, 8);
    check(chained(6, 0.9), Algorithm::Mala, 3);
    check(exchangeable(70, 0.9), Algorithm::Nuts, 8);
}

#[test]
fn a_longer_run_begins_with_the_shorter_one() {
    let run = |draws| sample(chained(3, 0.5)).draws(draws).run().unwrap();
    let (short, long) = (run(100), run(400));
    for chain in 0..8 {
        let long = long.chain(chain).unwrap();
        assert_eq!(
            short.chain(chain).unwrap(),
            long.slice(mc_mcmc::ndarray::s![..100, ..])
        );
    }
}

#[test]
fn seeded_results_are_pinned() {
    let default = |dimension, algorithm| {
        let run = sample(chained(dimension, 0.5))
            .algorithm(algorithm)
            .mass_form(MassForm::Diagonal);
        run.draws(10).seed(1).run().unwrap().states()[7][0].to_bits()
    };
    let driver = Driver::on_target(Hmc::new(0.4, 3).unwrap(), chained(3, 0.5)).warmup(0);
    let found = [
        default(3, Algorithm::Nuts),
        default(50, Algorithm::Nuts),
        default(3, Algorithm::Hmc),
        driver.draws(10).seed(1).run().unwrap().states()[0][0].to_bits(),
    ];
    assert_eq!(
        found,
        [
            4602784322839588917,
            4588326720697501392,
            13831721674321203399,
            13826441709365230944
        ]
    );
}
