//! Steps allocate nothing, and warm-up holds no more memory for being long.

use allocation_counter::measure;
use mc_mcmc::prelude::*;

use crate::{normal, seeded, standard_normal};

#[track_caller]
fn assert_steps_allocate_nothing<T: Clone + Send>(
    kernel: impl Kernel<Vec<f64>, T> + Clone + Send,
    mut target: T,
) {
    let fit = Driver::new(kernel, target.clone(), [vec![0.5; 12]])
        .warmup(600)
        .draws(1)
        .run()
        .unwrap();
    let (mut kernel, mut state, mut rng) =
        (fit.tuned().clone(), fit.states()[0].clone(), seeded(1));
    let mut steps = |count| {
        (0..count).for_each(|_| assert!(kernel.step(&mut target, &mut state, &mut rng).is_ok()))
    };
    steps(50);
    assert_eq!(measure(|| steps(500)).count_total, 0);
}

#[test]
fn steps_allocate_nothing() {
    let target = density::from_target(target::from_fn(12, standard_normal));
    let metropolis = Metropolis::new(|_: &Vec<f64>, y, rng| y[3] += normal(rng));
    let sweep = InPlace::sweep(0..2000, |x: &mut Vec<f64>, site: usize, _, trial| {
        if trial.accepts(0) {
            x[site % 12] *= -1.0;
        }
    });
    assert_steps_allocate_nothing(RandomWalk::adaptive(), target.clone());
    assert_steps_allocate_nothing(Slice::adaptive(), target.clone());
    assert_steps_allocate_nothing(
        Block::bounded([(-9.0, 9.0); 12], AdaptiveMixture::new()),
        target.clone(),
    );
    let scan = Gibbs::random()
        .block(metropolis)
        .block(sweep)
        .block(Block::coordinates(0..3, Slice::adaptive()))
        .block(Block::field(
            |x: &Vec<f64>| &x[5..],
            |x| &mut x[5..],
            |_, x| standard_normal(x),
            RandomWalk::adaptive(),
        ));
    assert_steps_allocate_nothing(scan, target);
}

#[test]
fn the_driver_allocates_nothing_for_a_step() {
    let target = target::from_fn(3, standard_normal);
    let allocations = |thin| {
        let driver = Driver::on_target(Slice::adaptive(), &target)
            .warmup(0)
            .draws(100)
            .thin(thin)
            .threads(1);
        measure(|| drop(driver.run().unwrap())).count_total
    };
    assert_eq!(allocations(1), allocations(20));
}

#[test]
fn a_long_warm_up_holds_no_more_memory() {
    let target = target::from_fn(2, standard_normal);
    let peak = |warmup| {
        let driver = Driver::on_target(AdaptiveMixture::new(), &target)
            .chains(1)
            .warmup(warmup)
            .draws(1);
        measure(|| assert!(driver.threads(1).run().is_ok())).bytes_max
    };
    let (short, long) = (peak(50_000), peak(1_000_000));
    assert!(
        long < 2 * short && long < 4_000_000,
        "{short} and {long} bytes"
    );
}

#[test]
fn ten_thousand_dimensions_need_no_matrix() {
    let target = target::from_fn(10_000, standard_normal);
    let driver = Driver::on_target(AdaptiveMixture::new(), &target)
        .chains(1)
        .warmup(300)
        .draws(5)
        .thin(1);
    assert!(measure(|| assert!(driver.threads(1).run().is_ok())).bytes_max < 80_000_000);
}
