//! One seed, one answer.

use mc_mcmc::Draws;
use mc_mcmc::prelude::*;

use crate::{assert_moments, normal, standard_normal};

fn banana(x: &[f64]) -> f64 {
    standard_normal(&[x[0], x[1] - x[0] * x[0]])
}

/// Runs that use no matrix.
fn plain_runs(threads: usize) -> [Draws; 3] {
    let metropolis = Metropolis::new(|_: &Vec<f64>, y, rng| y[0] += normal(rng));
    let scan = Gibbs::random()
        .block(metropolis)
        .block(Block::coordinates([1], Slice::adaptive()));
    let flips = InPlace::sweep(0..40, |up: &mut bool, _, _, trial| {
        *up ^= trial.accepts(if *up { -0.3 } else { 0.3 })
    });
    let flips = Driver::new(flips.with_acceptance(Acceptance::Barker), (), [true; 3]);
    let line = sample_fn([Parameter::positive("s")], standard_normal);
    let scan = Driver::on_target(scan, target::from_fn(2, banana));
    macro_rules! draws {
        ($driver:expr) => {
            $driver
                .draws(50)
                .seed(1)
                .threads(threads)
                .run()
                .unwrap()
                .into_draws()
        };
    }
    [draws!(scan), draws!(flips), draws!(line.warmup(0))]
}

fn fitted_runs(threads: usize) -> (Draws, Draws, u64) {
    let parameters = ["a", "b"].map(|name| Parameter::between(name, -9.0, 9.0));
    let fit = sample_fn(parameters.clone(), banana)
        .warmup(400)
        .until_ess(200.0)
        .threads(threads)
        .run()
        .unwrap();
    let smc = Smc::from_fn(parameters, banana)
        .particles(300)
        .threads(threads)
        .run()
        .unwrap();
    (
        fit.into_draws(),
        smc.draws().clone(),
        smc.evidence().value().to_bits(),
    )
}

#[test]
fn threads_and_instruction_levels_change_no_bit() {
    let expected = (plain_runs(1), fitted_runs(1));
    for threads in [2, 7] {
        assert!((plain_runs(threads), fitted_runs(threads)) == expected);
    }
    assert!(
        mc_simd::at_each_level(|| (plain_runs(1), fitted_runs(1)) == expected)
            .iter()
            .all(|&same| same)
    );
}

#[test]
fn seeded_draws_are_pinned() {
    let digest = |draws: &Draws| {
        let acceptance = draws.trace("accept_stat__").unwrap();
        let (values, acceptance) = (draws.pooled(), acceptance.pooled());
        values
            .iter()
            .chain(acceptance)
            .fold(0u64, |digest, x| digest.rotate_left(7) ^ x.to_bits())
    };
    assert_eq!(
        plain_runs(1).each_ref().map(digest),
        [3760847820877211198, 4882338259368810684, 531796116793241470]
    );
}

#[test]
fn a_chain_depends_on_neither_the_other_chains_nor_the_length() -> Result<(), Error> {
    let target = target::from_fn(2, banana);
    let run = |chains, draws| {
        Driver::on_target(RandomWalk::new(1.0)?, &target)
            .chains(chains)
            .draws(draws)
            .run()
    };
    let (short, long) = (run(2, 130)?, run(5, 400)?);
    assert!(
        short
            .chain(1)?
            .rows()
            .into_iter()
            .eq(long.chain(1)?.rows().into_iter().take(130))
    );
    Ok(())
}

#[test]
fn the_callers_generator_drives_a_serial_run() -> Result<(), Error> {
    let target = target::from_fn(1, standard_normal);
    let run = |rng: &mut Lcg| Driver::on_target(Slice::adaptive(), &target).run_with(rng);
    let mut rng = Lcg::minstd(1).unwrap();
    let (again, first, second) = (run(&mut rng.clone())?, run(&mut rng)?, run(&mut rng)?);
    assert!(first.draws() == again.draws() && first.draws() != second.draws());
    assert_moments(&first, "x[1]", 0.0, 1.0);

    let smc =
        Smc::from_fn([Parameter::between("x", -9.0, 9.0)], standard_normal).run_with(&mut rng)?;
    assert_moments(&smc, "x", 0.0, 1.0);
    Ok(())
}
